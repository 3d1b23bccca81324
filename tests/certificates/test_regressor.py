import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from certificates import reference
from certificates.samples import check_recomputes, checks_that_cannot_pass
from scipy import sparse, stats
from sklearn import svm
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pytsvm import SVC, SVR, Certificate, CertifiedRegressor, NuSVR, TwinSVR, certify, load, save
from pytsvm.certificates import auto_candidates, best_of, with_scaled_target

COUNT = "support-count"
METHODS = ["holdout", COUNT]


def waves(n=200, seed=0):
    random = np.random.RandomState(seed)
    X = random.uniform(-2, 2, (n, 2))
    return X, np.sin(2 * X[:, 0]) + 0.2 * random.randn(n)


def certifying(model):
    return np.setdiff1d(np.arange(model.certificate_.n_samples), model.prior_indices_)


X, y = waves()


# The checks fit on ten or twenty rows, which cannot prove the default coverage.
@parametrize_with_checks(
    [CertifiedRegressor(coverage=0.5, delta=0.2), CertifiedRegressor(SVR(), method=COUNT)],
    expected_failed_checks=checks_that_cannot_pass,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("coverage", "delta"), [(0.9, 0.01), (0.5, 0.2), (0.955, 0.05)])
def test_the_half_width_is_an_order_statistic_of_unseen_residuals(coverage, delta):
    model = CertifiedRegressor(Ridge(), coverage=coverage, delta=delta).fit(X, y)
    prior, rows, certificate = model.prior_indices_, certifying(model), model.certificate_
    predicted = Ridge().fit(X[prior], y[prior]).predict(X)
    k = np.flatnonzero(stats.binom.cdf(np.arange(100), 100, 1 - coverage) <= delta).max()
    width = np.sort(np.abs(y - predicted)[rows])[::-1][k]
    assert width < model.half_width_ == pytest.approx(width, rel=1e-8)
    np.testing.assert_allclose(
        model.predict_interval(X), predicted[:, None] + [-width, width], 0, 1e-8
    )
    assert certificate.risk_bound == pytest.approx(reference.binomial(k, 100, delta))
    check_recomputes(certificate)
    (bound,) = certificate.bounds
    assert bound == certificate.bound("outside")
    assert (bound.low, bound.high, bound.observed, bound.n) == (
        0,
        certificate.risk_bound,
        k / 100,
        100,
    )
    assert certificate.training_error == np.mean(np.abs(y - predicted) > model.half_width_)


def test_the_sentence_states_the_coverage_and_rounds_the_half_width_up():
    model = CertifiedRegressor(SVR()).fit(X, y)
    pattern = r"With 99% confidence, at least 90% of new rows lie within ±(\S+) of this SVR's pred"
    printed = float(re.match(pattern, model.certificate_.sentence)[1])
    assert model.half_width_ <= printed < 1.001 * model.half_width_
    assert not model.certificate_.cautions
    assert "class" not in model.certificate_.sentence
    noted = model.certificate_.annotated(target="height", provisos=["nobody grows"])
    assert re.search("prediction .target 'height'.*and that nobody grows", noted.sentence)
    assert Certificate.from_dict(json.loads(json.dumps(noted.to_dict()))) == noted
    with pytest.raises(ValueError, match="is its 'outside' bound"):
        noted.bound("error")


def test_comparing_certificates_lowers_the_stated_coverage():
    best = best_of([CertifiedRegressor(each).fit(X, y).certificate_ for each in [Ridge()] * 10])
    check_recomputes(best)
    assert (
        float(re.search(r"at least (\S+)%", best.sentence)[1]) <= 100 * (1 - best.risk_bound) < 90
    )


def test_groups_are_split_whole_and_count_once():
    X, y = waves(900)
    groups = np.random.RandomState(1).geometric(0.01, 900)
    model = CertifiedRegressor(Ridge(), coverage=0.8, param_grid={"alpha": [1, 9]})
    certificate, rows = model.fit(X, y, groups=groups).certificate_, certifying(model)
    assert not set(groups[rows]) & set(groups[model.prior_indices_])
    residuals = pd.Series(np.abs(y - model.predict(X))[rows])

    def limit(width):
        losses = (residuals > width).groupby(groups[rows]).mean()
        return reference.betting(losses, 0.01, certificate.details["losses"]["outside"][0]["stake"])

    assert (
        limit(model.half_width_) <= certificate.risk_bound <= 0.2 < limit(model.half_width_ - 1e-6)
    )
    check_recomputes(certificate)
    assert "each group counting once" in certificate.sentence


@pytest.mark.parametrize(("fraction", "in_all"), [("auto", 87), (0.8, 216)])
@pytest.mark.parametrize("size", [1, 2])
def test_too_few_rows_are_refused_with_the_number_that_is_enough(fraction, in_all, size):
    def fit(n):
        model = CertifiedRegressor(Ridge(), prior_fraction=fraction)
        return model.fit(*waves(n * size), groups=np.arange(n * size) // size)

    unit = "rows" if size == 1 else "groups"
    with pytest.raises(ValueError, match=f"takes 44 of them, which is {in_all} {unit} in all"):
        fit(in_all - 1)
    assert fit(in_all).certificate_.risk_bound <= 0.1


def test_tied_residuals_stay_inside_and_do_not_lower_the_bound():
    targets = np.resize([0.1, 0.7], 200)
    model = CertifiedRegressor(DummyRegressor(strategy="constant", constant=0.4)).fit(X, targets)
    low, high = model.predict_interval(X).T
    assert np.all((low <= targets) & (targets <= high))
    assert model.certificate_.bound("outside").observed == 0
    assert model.certificate_.risk_bound == pytest.approx(reference.binomial(3, 100, 0.01))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [0.0, 0.1, -3e150])
def test_a_constant_target_is_covered_and_cautioned(method, value):
    model = CertifiedRegressor(with_scaled_target(SVR()), method=method, param_grid="auto")
    model.fit(X, np.full(200, value))
    assert model.certificate_.training_error == 0
    assert "no better than always predicting one number" in model.certificate_.sentence


def test_an_interval_no_narrower_than_a_constants_is_cautioned():
    model = CertifiedRegressor(Ridge(), random_state=0).fit(X[:, 1:], y)
    ordered = np.sort(y)
    narrowest = np.min(ordered[179:] - ordered[:21]) / 2
    assert model.certificate_.details["constant_half_width"] == pytest.approx(narrowest)
    assert not model.certificate_.is_useful
    order = np.argsort(y)
    assert "sorted by their target" in model.fit(X[order], y[order]).certificate_.sentence


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-250, 0), (1e-9, 0), (1e250, 0), (1, 1e11)])
def test_a_scaled_target_makes_the_units_immaterial(method, scale, shift):
    model = CertifiedRegressor(with_scaled_target(SVR(epsilon=0.5)), method=method, random_state=0)
    plain, moved = clone(model).fit(X, y), model.fit(X, y * scale + shift)
    assert moved.half_width_ / scale == pytest.approx(plain.half_width_, rel=0.01)
    assert moved.certificate_.risk_bound == pytest.approx(plain.certificate_.risk_bound, abs=0.02)
    assert moved.certificate_.is_useful


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_a_bare_svr_is_certified_at_any_scale(scale):
    def fit(scale, **options):
        model = SVR(C=scale, epsilon=0.4 * scale)
        return CertifiedRegressor(model, random_state=0, **options).fit(X, y * scale)

    bounds = [fit(each, method=COUNT).certificate_.risk_bound for each in (1, scale)]
    assert bounds[1] == pytest.approx(bounds[0], abs=0.03)
    errors = [fit(s, param_grid="auto").certificate_.details["cv_error"] / s for s in (1, scale)]
    assert errors[1] == pytest.approx(errors[0], rel=0.02)


def test_predictions_that_are_no_numbers_lie_outside():
    class Gaps(Ridge):
        def predict(self, X):
            return np.where(X[:, 1] > self.alpha, np.nan, super().predict(X))

    assert CertifiedRegressor(Gaps(1.5), coverage=0.5).fit(X, y).certificate_.training_error > 0.2
    with pytest.raises(ValueError, match="No interval of finite width"):
        CertifiedRegressor(Gaps(1.5)).fit(X, y)


SCALED = {
    "alone": with_scaled_target(SVR(epsilon=0.5)),
    "last": make_pipeline(StandardScaler(), with_scaled_target(SVR(epsilon=0.5))),
    "around": with_scaled_target(make_pipeline(StandardScaler(), SVR(epsilon=0.5))),
    "after y": make_pipeline(SelectFromModel(LinearRegression()), with_scaled_target(SVR())),
    "twin": with_scaled_target(TwinSVR(random_state=0)),
    "nu": with_scaled_target(NuSVR()),
}


@pytest.mark.parametrize("name", SCALED)
def test_the_automatic_grid_works_through_a_scaled_target(name):
    targets = 50 * y + 1000
    model = CertifiedRegressor(SCALED[name], param_grid="auto").fit(X, targets)
    prior, results = model.prior_indices_, model.search_results_
    assert [each["params"] for each in results] == auto_candidates(
        SCALED[name], X[prior], targets[prior]
    )
    by_hand = clone(SCALED[name]).set_params(**model.best_params_)
    folds = [(prior[np.arange(100) % 5 != fold], prior[fold::5]) for fold in range(5)]
    scores = cross_val_score(by_hand, X, targets, cv=folds, scoring="neg_mean_absolute_error")
    assert min(each["cv_error"] for each in results) == pytest.approx(-scores.mean(), rel=0.03)
    np.testing.assert_allclose(model.predict(X), by_hand.fit(X[prior], targets[prior]).predict(X))
    assert repr(model.estimator_) == repr(by_hand)


@pytest.mark.parametrize("kind", [SVR, svm.SVR])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_support_count_is_the_rows_on_or_outside_the_tube(kind, form):
    model = CertifiedRegressor(kind(epsilon=0.4), method=COUNT, param_grid={"C": [1, 3]})
    certificate, rows = model.fit(form(X), y).certificate_, certifying(model)
    by_hand = svm.SVR(epsilon=0.4, gamma=0.5 / X[model.prior_indices_].var(), **model.best_params_)
    residuals = np.abs(y - by_hand.fit(X, y).predict(X))[rows]
    count = certificate.details["n_compression"]
    assert np.isin(rows, by_hand.support_).sum() <= count <= np.sum(residuals > 0.397)
    np.testing.assert_allclose(model.predict(form(X)), by_hand.predict(X), atol=5e-3)
    assert (model.half_width_, certificate.details["n_choices"], len(rows)) == (0.4, 2, 180)
    check_recomputes(certificate)
    assert certificate.bound("outside").observed is None
    assert "lie within ±0.4 of" in certificate.sentence
    assert "class" not in certificate.sentence + " ".join(certificate.assumptions[1:])


@pytest.mark.parametrize("estimator", [SVR(kernel="linear"), SVR(gamma=1), svm.SVR(gamma=1)])
def test_a_tube_without_support_vectors_counts_the_rows_that_place_it(estimator):
    model = CertifiedRegressor(clone(estimator).set_params(epsilon=5), method=COUNT).fit(X, y)
    assert model.predict(X) == pytest.approx((y.min() + y.max()) / 2)
    assert (model.certificate_.details["n_compression"], len(model.prior_indices_)) == (2, 0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_tube_that_did_not_converge_proves_nothing():
    model = CertifiedRegressor(SVR(epsilon=0.4, max_iter=2), method=COUNT).fit(X, y)
    assert model.certificate_.risk_bound == 1


@pytest.mark.parametrize("name", ["alone", "last", "around"])
def test_the_tube_is_in_the_targets_units_which_the_prior_rows_fix(name):
    model = CertifiedRegressor(SCALED[name], method=COUNT, param_grid="auto", max_tuning_rows=30)
    X, y = waves(400)
    model.fit(X, 50 * y)
    assert model.half_width_ == pytest.approx(0.5 * np.std(50 * y[model.prior_indices_]))
    assert len(model.training_indices_) == 400
    low, high = model.predict_interval(X).T
    n_outside = np.sum(((50 * y < low) | (50 * y > high))[certifying(model)])
    assert 0 < n_outside <= model.certificate_.details["n_compression"] < 200


class Shifted(SVR):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (NuSVR(), {"method": COUNT}, "not a NuSVR. method='holdout' takes any regressor"),
        (with_scaled_target(TwinSVR()), {"method": COUNT}, "not a TwinSVR. method='holdout'"),
        (None, {"method": COUNT}, "the table model chooses its own"),
        (Shifted(), {"method": COUNT}, "has its own methods"),
        (SVR(kernel="sigmoid"), {"method": COUNT}, "positive semi-definite"),
        (SCALED["after y"], {"method": COUNT}, "no step that learns from y"),
        (
            SCALED["alone"],
            {"method": COUNT, "param_grid": {"transformer": [MinMaxScaler()]}},
            "only with transformer=StandardScaler",
        ),
        (
            with_scaled_target(SVR(gamma=1)),
            {"method": COUNT, "prior_fraction": 0},
            "leaves no prior rows",
        ),
        (SVC(), {}, "a scikit-learn regressor"),
        (None, {"method": "pick-to-learn"}, "'method'"),
        (None, {"coverage": 90}, "'coverage'"),
        (Ridge(), {"param_grid": "auto"}, "Give Ridge a grid"),
        (FrozenEstimator(Ridge().fit(X, y)), {"method": COUNT}, "not a FrozenEstimator"),
    ],
)
def test_what_has_no_proof_is_refused(estimator, options, message):
    with pytest.raises(ValueError, match=message):
        CertifiedRegressor(estimator, **options).fit(X, y)


def test_the_support_count_refuses_groups():
    with pytest.raises(ValueError, match=r"no proof for groups.*'holdout' has one"):
        CertifiedRegressor(SVR(), method=COUNT).fit(X, y, groups=np.arange(200) // 2)


@pytest.mark.parametrize("estimator", [SCALED["around"], svm.SVR(), TwinSVR()])
def test_a_fitted_regressor_is_certified_on_all_the_new_rows(estimator):
    fitted = clone(estimator).fit(*waves(seed=1))
    with pytest.raises(ValueError, match=r"CertifiedRegressor\(sklearn.frozen.FrozenEstimator"):
        certify(fitted, X, y, method="holdout")
    model = CertifiedRegressor(FrozenEstimator(fitted)).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), fitted.predict(X))
    assert model.certificate_.n_certifying == 200
    assert re.search("SVR's prediction.*frozen parts were not fitted", model.certificate_.sentence)
    model.set_params(prior_fraction=0).fit(X, y, groups=np.arange(200) // 2)
    assert "any row of the given groups" in model.certificate_.sentence
    with pytest.raises(ValueError, match="rows that it was given"):
        model.fit(*waves(seed=1))


def test_a_precomputed_kernel_gives_the_same_interval():
    linear = CertifiedRegressor(SVR(kernel="linear"), random_state=0).fit(X, y)
    model = CertifiedRegressor(SVR(kernel="precomputed"), random_state=0).fit(X @ X.T, y)
    np.testing.assert_allclose(
        model.predict_interval(X[:9] @ X.T), linear.predict_interval(X[:9]), 0, 0.01
    )


@pytest.mark.parametrize(
    ("name", "method"), [("last", COUNT), ("around", "holdout"), ("twin", "holdout")]
)
def test_saving_and_pickling_keep_the_interval(name, method, tmp_path):
    table = pd.DataFrame(X, columns=["a", "b"])
    model = CertifiedRegressor(SCALED[name], method=method).fit(table, 50 * y)
    save(model, tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_interval(table), model.predict_interval(table))
        assert copy.certificate_ == model.certificate_
        assert list(copy.feature_names_in_) == ["a", "b"]
    assert not re.search(rb"pytsvm\.\w*\.?_", pickle.dumps(model))
    with pytest.raises(ValueError, match="not the one that was certified"):
        clone(model)._set_state(model._get_state() | {"half_width": 0.1})


@pytest.mark.parametrize(
    ("regressor", "options", "message"),
    [
        (SVR(), {"transformer": MinMaxScaler()}, "by a MinMaxScaler"),
        (SVR(), {"func": np.arcsinh, "inverse_func": np.sinh}, "by a function"),
        (LinearRegression(), {"transformer": StandardScaler()}, "LinearRegression"),
    ],
)
def test_other_transformed_targets_are_certified_but_not_saved(
    regressor, options, message, tmp_path
):
    model = CertifiedRegressor(TransformedTargetRegressor(regressor, **options)).fit(X, y)
    with pytest.raises(ValueError, match=message):
        save(model, tmp_path / "model")


def fanning(n, seed):
    """The noise grows with the first column."""
    random = np.random.RandomState(seed)
    X = random.uniform(0, 2, (n, 2))
    return X, X[:, 1] + (0.05 + X[:, 0] ** 2) * random.randn(n)


def test_an_adaptive_interval_follows_the_noise():
    (X, y), (new, truth) = fanning(1000, 0), fanning(4000, 1)
    widths, coverages = {}, {}
    for kind in ("constant", "adaptive"):
        model = CertifiedRegressor(Ridge(), interval=kind).fit(X, y)
        low, high = model.predict_interval(new).T
        widths[kind] = np.mean(high - low)
        coverages[kind] = np.mean(((low <= truth) & (truth <= high))[new[:, 0] > 1.6])
        check_recomputes(model.certificate_)
    assert coverages["adaptive"] > coverages["constant"] + 0.05
    assert widths["adaptive"] < 0.9 * widths["constant"]
    low, high = model.predict_interval(X[model.prior_indices_]).T
    assert model.half_width_ == pytest.approx(np.median(high - low) / 2)
    assert "whose width varies by row" in model.certificate_.sentence


@pytest.mark.parametrize("estimator", [None, Ridge()], ids=["table", "ridge"])
def test_an_adaptive_interval_of_a_positive_target_stays_positive(estimator):
    prices = np.exp(X[:, 0] + y)
    model = CertifiedRegressor(estimator, interval="adaptive").fit(X, prices)
    interval = model.predict_interval(2 * X)
    assert interval.min() > 0
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_interval(2 * X), interval)
    assert model.set_params(interval="constant").fit(X, prices).predict_interval(X).min() < 0


def test_a_certifying_target_far_below_all_prior_ones_is_inside():
    model = CertifiedRegressor(Ridge(), interval="adaptive", random_state=0)
    targets = np.linspace(1, 2, 90)
    rows = certifying(model.fit(X[:90], targets))
    targets[rows[0]] = 0.01
    assert model.fit(X[:90], targets).certificate_.bound("outside").observed == 0
    targets[rows[0]] = -3
    with pytest.raises(ValueError, match=r"lie lower, down to -3\. Use interval='constant'"):
        model.fit(X[:90], targets)
