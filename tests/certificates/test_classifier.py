import pickle

import numpy as np
import pandas as pd
import pytest
from certificates.samples import (
    FOR_ANY_CLASSIFIER,
    METHODS,
    blobs,
    certifying_rows,
    checks_that_cannot_pass,
)
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pytsvm import SVC, AutoSVC, CertifiedClassifier, NonSymmetricSVC, TwinSVC

ignore_constant = pytest.mark.filterwarnings("ignore:.*predicts one class")


@ignore_constant
@parametrize_with_checks(
    [CertifiedClassifier(), CertifiedClassifier(SVC(), method="pac-bayes")],
    expected_failed_checks=checks_that_cannot_pass,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("gap", "method"), [(3.5, "pick-to-learn"), (0.7, "holdout")])
def test_the_default_is_the_table_model_by_the_method_that_suits_its_noise(gap, method):
    model = CertifiedClassifier().fit(*blobs(gap=gap))
    assert isinstance(model.estimator_, AutoSVC)
    assert (model.certificate_.method, model.certificate_.delta) == (method, 0.01)
    assert model.best_params_ == model.estimator_.best_params_ != {}


@pytest.mark.parametrize("method", ["holdout", "disagreement"])
def test_counts_equal_those_of_models_fitted_by_hand(method):
    (X, y), unlabeled = blobs(n_classes=3, gap=1.5), blobs(300, seed=1, n_classes=3, gap=1.5)[0]
    model = CertifiedClassifier(RidgeClassifier(), method=method).fit(X, y, X_unlabeled=unlabeled)
    prior, rows, details = model.prior_indices_, certifying_rows(model), model.certificate_.details
    expected = prior_model = RidgeClassifier().fit(X[prior], y[prior])
    assert details["n_errors"] == np.sum(prior_model.predict(X[rows]) != y[rows]) > 0
    if method == "disagreement":
        expected = RidgeClassifier().fit(X, y)
        changes = expected.predict(unlabeled) != prior_model.predict(unlabeled)
        assert details["n_disagreements"] == changes.sum() > 0
    np.testing.assert_allclose(model.decision_function(X), expected.decision_function(X))


@pytest.mark.parametrize(
    ("method", "optimize", "key"),
    [
        ("pac-bayes", "gibbs", "gibbs_bound"),
        ("prior-pac-bayes", "risk", "risk_bound"),
        ("support-count", "gibbs", "risk_bound"),
        ("holdout", "gibbs", "cv_error"),
    ],
)
def test_the_best_candidate_is_kept(method, optimize, key):
    X, y = blobs(300)
    options = {"method": method, "optimize": optimize, "param_grid": "auto"}
    model = CertifiedClassifier(make_pipeline(StandardScaler(), SVC()), **options).fit(X, y)
    scores = [result[key] for result in model.search_results_]
    assert len(set(scores)) > 2
    assert model.best_params_ == model.search_results_[np.argmin(scores)]["params"]
    assert model.best_params_.items() <= model.estimator_.get_params().items()
    assert getattr(model.certificate_, key, model.certificate_.details.get(key)) == min(scores)
    by_hand = clone(model.estimator_[-1]).fit(
        model.estimator_[0].transform(X[model.training_indices_]), y[model.training_indices_]
    )
    expected = by_hand.decision_function(model.estimator_[0].transform(X))
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_tuning_on_few_rows_ignores_the_other_rows(method):
    X, y = blobs(300)
    options = {"prior_fraction": 0.5, "param_grid": {"C": [0.3, 3]}, "max_tuning_rows": 60}
    first = CertifiedClassifier(SVC(), method=method, random_state=0, **options).fit(
        X, y, X_unlabeled=X + 1
    )
    assert first.certificate_.details["n_tuning"] == 60
    assert first.certificate_.details.get("n_candidates", 1) == 1
    others = np.setdiff1d(np.arange(300), first.prior_indices_[:60])
    X[others], y[others] = blobs(240, seed=1)
    assert clone(first).fit(X, y, X_unlabeled=X + 1).search_results_ == first.search_results_


@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
def test_a_small_prior_part_chooses_if_it_has_half_of_the_tuning_rows(method):
    X, y = blobs(400)
    options = {"prior_fraction": 0.1, "param_grid": {"gamma": [0.3, 3]}}
    first = CertifiedClassifier(SVC(), method=method, random_state=0, **options)
    details = first.set_params(max_tuning_rows=81).fit(X, y).certificate_.details
    assert details["n_candidates"] == 2
    details = first.set_params(max_tuning_rows=80).fit(X, y).certificate_.details
    assert (details["n_candidates"], details["n_tuning"]) == (1, 40)
    X[certifying_rows(first)], y[certifying_rows(first)] = blobs(360, seed=1)
    assert clone(first).fit(X, y).search_results_ == first.search_results_


@pytest.mark.parametrize("method", ["pick-to-learn", "holdout", "pac-bayes"])
@pytest.mark.parametrize(
    ("settings", "grid", "most_rows", "is_exact"),
    [
        ({}, {}, 60, True),
        ({}, {}, 61, False),
        ({"rank": 40}, {}, None, False),
        ({"penalty": "coef"}, {}, 60, False),
        ({}, {"twinsvc__rank": [10]}, 60, False),
    ],
)
def test_a_search_on_few_rows_leaves_out_a_rank_that_is_large_beside_them(
    method, settings, grid, most_rows, is_exact
):
    def certified(grid, **settings):
        model = make_pipeline(StandardScaler(), TwinSVC(**settings))
        options = {"param_grid": grid | {"twinsvc__gamma": [1, 8]}, "max_tuning_rows": most_rows}
        fitted = CertifiedClassifier(
            model, method=method, prior_fraction=0.5, random_state=0, **options
        )
        fitted.fit(*blobs(300, gap=1.5))
        return fitted.estimator_[-1].rank, [r | {"params": 0} for r in fitted.search_results_]

    settings = {"rank": 10} | settings
    rank, results = certified(grid, **settings)
    assert rank == settings["rank"]
    assert (results == certified({}, **settings | {"rank": None})[1]) == is_exact


@pytest.mark.parametrize("method", METHODS)
def test_a_frame_with_text_and_missing_values(method):
    X, y = blobs(120, gap=4)
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.where(X[:, 1] > 2, "big", "small")})
    frame.loc[::9, "size"] = np.nan
    frame.index = frame.index[::-1]
    labels = pd.Series(np.array(["no", "yes"])[y], frame.index, dtype="category")
    before = frame.copy()
    encoder = make_column_transformer(
        (SimpleImputer(), ["size"]), (OneHotEncoder(handle_unknown="ignore"), ["kind"])
    )
    model = CertifiedClassifier(make_pipeline(encoder, SVC()), method=method)
    model.fit(frame, labels, X_unlabeled=frame.assign(size=X[:, 2]))
    assert model.score(frame, labels) > 0.9
    assert model.feature_names_in_.tolist() == ["size", "kind"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_list_of_texts():
    texts, y = ["good fine", "bad poor", "fine day", "poor show"] * 15, [1, 0] * 30
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
    model = CertifiedClassifier(pipeline, allow_copies=True).fit(texts, y)
    assert model.predict(["good", "bad"]).tolist() == [1, 0]


@pytest.mark.parametrize("method", METHODS)
def test_storage_and_labels_do_not_matter(method):
    X, y = blobs(100)
    model = CertifiedClassifier(SVC(), method=method)
    expected = model.fit(X, y, X_unlabeled=X + 1).certificate_.risk_bound
    for container, labels in [(sparse.coo_matrix, y == 1), (np.ndarray.tolist, y.astype(str))]:
        model.fit(container(X), labels, X_unlabeled=container(X + 1))
        assert model.certificate_.risk_bound == pytest.approx(expected, abs=1e-3)
        assert model.predict(container(X)).dtype == labels.dtype


@pytest.mark.parametrize("method", METHODS)
def test_an_in_place_transformer_changes_nothing(method):
    X, y = blobs(100)
    rows, unlabeled = X.copy(), X + 1
    models = [make_pipeline(StandardScaler(copy=copy), SVC()) for copy in (True, False)]
    safe, in_place = (CertifiedClassifier(each, method=method) for each in models)
    assert (
        in_place.fit(rows, y, X_unlabeled=unlabeled).certificate_
        == safe.fit(X, y, X_unlabeled=X + 1).certificate_
    )
    assert np.array_equal(rows, X)
    assert np.array_equal(unlabeled, X + 1)


@pytest.mark.parametrize("method", FOR_ANY_CLASSIFIER)
def test_a_precomputed_kernel_gives_the_same_model(method):
    (X, y), new = blobs(100), blobs(50, seed=1)[0]
    options = {"method": method, "param_grid": {"C": [0.1, 1]}, "random_state": 0}
    plain = CertifiedClassifier(SVC(kernel="linear", tol=1e-8), **options).fit(
        X, y, X_unlabeled=new
    )
    given = CertifiedClassifier(SVC(kernel="precomputed", tol=1e-8), **options)
    given.fit(X @ X.T, y, X_unlabeled=new @ X.T)
    assert given.certificate_.risk_bound == plain.certificate_.risk_bound
    scores = given.decision_function(new @ X.T)
    np.testing.assert_allclose(scores, plain.decision_function(new), atol=1e-4)
    with pytest.raises(ValueError, match="100 features"):
        given.predict(new)


def test_open_random_states_get_the_seed():
    X, y = blobs(100, gap=1.5)
    model = CertifiedClassifier(ExtraTreesClassifier(2), method="holdout", random_state=None)
    seed = model.fit(X, y).certificate_.details["seed"]
    again = clone(model).set_params(random_state=seed).fit(X, y)
    assert again.certificate_.bounds == model.certificate_.bounds
    assert np.array_equal(again.predict_proba(X), model.predict_proba(X))
    assert model.estimator.random_state is None


@ignore_constant
@pytest.mark.parametrize("method", METHODS)
def test_a_prior_part_of_one_class(method):
    X, y = blobs(100)
    model = CertifiedClassifier(SVC(), method=method, param_grid={"C": [2.0, 3.0]}, random_state=0)
    prior = model.fit(X, y, X_unlabeled=X + 1).prior_indices_
    X[prior], y[prior] = np.random.default_rng(0).normal([0, 2.5, 0], size=(len(prior), 3)), 1
    details = model.fit(X, y, X_unlabeled=X + 1).certificate_.details
    assert np.array_equal(model.prior_indices_, prior)
    assert np.array_equal(model.decision_function(X) > 0, model.predict(X))
    assert details["predicts_one_class"] == (method == "holdout")
    assert details["model"] == ("constant model" if method == "holdout" else "SVC")
    assert details.get("prior", "zero-mean") == "zero-mean"
    if method in FOR_ANY_CLASSIFIER:
        assert model.best_params_ == {}
    restored = clone(model)
    restored._set_state(model._get_state())
    assert np.array_equal(restored.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize("method", ["holdout", "pick-to-learn"])
def test_a_class_that_the_prior_part_lacks(method):
    X, y = blobs(120, n_classes=3, gap=6)
    model = CertifiedClassifier(LogisticRegression(), method=method, random_state=0)
    prior = model.fit(X, y).prior_indices_
    X[prior], y[prior] = blobs(60, seed=1, gap=6)
    labels = np.array(["a", "c", "b"])[y]
    model.fit(X, labels)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert ("b" in model.predict(X)) == (method == "pick-to-learn")
    for scores in (model.decision_function(X), model.predict_proba(X)):
        assert np.array_equal(model.classes_[scores.argmax(axis=1)], model.predict(X))


def test_a_model_that_is_too_large_for_a_fold_is_still_certified():
    model = CertifiedClassifier(KNeighborsClassifier(9), method="pick-to-learn", random_state=0)
    model.fit(*blobs(20, gap=8))
    assert model.certificate_.details["n_tuning"] == 0


def test_pickle_and_state_keep_everything():
    X, y = blobs(80)
    model = CertifiedClassifier(NonSymmetricSVC(), param_grid={"C": [1, 2]}).fit(X, y)
    restored = clone(model)
    restored._set_state(model._get_state())
    for copy in (restored, pickle.loads(pickle.dumps(model))):
        assert vars(copy).keys() == vars(model).keys()
        assert (copy.certificate_, copy.search_results_) == (
            model.certificate_,
            model.search_results_,
        )
        assert np.array_equal(copy.decision_function(X), model.decision_function(X))
    for change in [
        {"certificate": {}},
        {"estimator_": SVC()},
        {"classes": np.array([3, 4])},
        {"training_indices": np.array([80])},
        {"constant_class": 2},
    ]:
        with pytest.raises(ValueError, match="inconsistent"):
            clone(model)._set_state(model._get_state() | change)


def test_progress_goes_to_standard_error_only_when_asked(capsys):
    CertifiedClassifier(SVC()).fit(*blobs(60))
    assert capsys.readouterr() == ("", "")
    CertifiedClassifier(SVC(), method="pick-to-learn", verbose=True).fit(*blobs(60))
    printed = capsys.readouterr()
    assert (printed.out, "Picking rows" in printed.err) == ("", True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "bayes"}, "'method'"),
        ({"delta": 0}, "'delta'"),
        ({"delta": "small"}, "'delta'"),
        ({"prior_fraction": 1}, "'prior_fraction'"),
        ({"prior_fraction": 0}, "no prior rows"),
        ({"prior_fraction": 0, "method": "pac-bayes"}, "no prior rows"),
        ({"prior": "flat"}, "'prior'"),
        ({"optimize": "speed"}, "'optimize'"),
        ({"max_tuning_rows": 0}, "'max_tuning_rows'"),
        ({"random_state": -1}, "'random_state'"),
        ({"n_jobs": 0}, "'n_jobs'"),
        ({"param_grid": "wide"}, "'param_grid'"),
        ({"param_grid": []}, "no candidate"),
        ({"param_grid": {"ridge": 1}}, "scikit-learn's form"),
        ({"param_grid": {"C": [1]}}, "Invalid parameter 'C'"),
        ({"param_grid": {"ridge": [1, -1]}}, "'ridge'"),
        ({"estimator": SVC}, "'estimator'"),
        ({"estimator": LinearRegression()}, "'estimator'"),
        ({"estimator": RidgeClassifier(), "param_grid": "auto"}, "RidgeClassifier a grid"),
        ({"estimator": RidgeClassifier(), "method": "pac-bayes"}, "RidgeClassifier.*holdout"),
        ({"method": "support-count"}, "TwinSVC.*holdout"),
        ({"method": "disagreement"}, "X_unlabeled.*holdout"),
        ({"estimator": SVC(kernel="precomputed")}, "square"),
        (
            {
                "estimator": SVC(),
                "method": "pac-bayes",
                "param_grid": {"kernel": ["rbf", "sigmoid"]},
            },
            "sigmoid.*holdout",
        ),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        CertifiedClassifier(**{"estimator": TwinSVC()} | options).fit(*blobs(30))


def test_bad_data_leaves_the_fitted_model_whole():
    X, y = blobs(60)
    model = CertifiedClassifier(TwinSVC(), method="disagreement").fit(X, y, X_unlabeled=X + 1)
    certificate = model.certificate_
    for (rows, labels, unlabeled), cause in [
        ((X, y, X.copy()), "X itself"),
        ((X, y, X[:0]), "X_unlabeled"),
        ((X, y, X[:, :2]), "features"),
        ((X[:, :2], 0 * y, X), "one class"),
        ((X, X[:, 0], X + 1), "continuous"),
        ((X, y[1:], X + 1), "inconsistent"),
        ((np.where(X > 4, np.nan, X), y, X + 1), "NaN"),
        ((None, y, X + 1), "one row for each sample"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(rows, labels, X_unlabeled=unlabeled)
    assert (model.certificate_, model.n_features_in_) == (certificate, 3)


@pytest.mark.parametrize("given", [SVC(kernel="sigmoid"), NonSymmetricSVC()], ids=str)
def test_too_few_tuning_rows_never_keep_a_model_that_the_method_does_not_take(given):
    grid = {"model": [SVC(), SVC(kernel="linear")]}
    model = CertifiedClassifier(
        Pipeline([("model", given)]), method="support-count", param_grid=grid, max_tuning_rows=1
    ).fit(*blobs())
    assert (type(model.estimator_[-1]), model.estimator_[-1].kernel) == (SVC, "rbf")


def test_unlabelled_rows_that_include_labelled_ones_are_refused():
    (X, y), others = blobs(300, gap=1), blobs(300, seed=1, gap=1)[0]
    model = CertifiedClassifier(KNeighborsClassifier(1), method="disagreement")
    for unlabeled in (X[::-1], X[:100], np.r_[others, X]):
        with pytest.raises(ValueError, match="rows of X_unlabeled are in X"):
            model.fit(X, y, X_unlabeled=unlabeled)
    # Where rows repeat by chance, so do unlabelled ones.
    for step in (0.3, 0.6, 3):
        assert model.fit(np.round(X / step), y, X_unlabeled=np.round(others / step)).certificate_


@pytest.mark.parametrize("method", FOR_ANY_CLASSIFIER)
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (SVC(class_weight={2: 5}), None),
        (make_pipeline(StandardScaler(), SVC(class_weight={2: 5})), "auto"),
        (LogisticRegression(), {"class_weight": [{2: 5}, {2: 6}]}),
        (Pipeline([("model", SVC())]), {"model": [SVC(class_weight={2: 5})]}),
    ],
    ids=["as given", "auto", "weights in the grid", "model in the grid"],
)
def test_a_weight_for_a_class_that_the_prior_part_lacks(estimator, grid, method):
    X, y = blobs(120, n_classes=3, gap=6)
    prior = CertifiedClassifier(SVC(), method="holdout", random_state=0).fit(X, y).prior_indices_
    X[prior], y[prior] = blobs(60, seed=1, gap=6)
    before = repr((estimator, grid))
    model = CertifiedClassifier(estimator, method=method, param_grid=grid, random_state=0).fit(
        X, y, X_unlabeled=X + 1
    )
    final = model.estimator_[-1] if isinstance(estimator, Pipeline) else model.estimator_
    assert final.class_weight == {0: 1, 1: 1, 2: 5}
    assert (2 in model.predict(X)) == (method != "holdout")
    assert repr((estimator, grid)) == before
    assert grid or model.best_params_ == {}


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_for_a_class_that_y_lacks_is_named(method):
    X, y = blobs(60)
    model = CertifiedClassifier(SVC(class_weight={"yes": 5}), method=method, param_grid="auto")
    with pytest.raises(ValueError, match=r"^class_weight names 'yes', which is not a class"):
        model.fit(X, y, X_unlabeled=X + 1)


@pytest.mark.parametrize("kind", [SVC, svm.SVC])
def test_balanced_weights_for_labels_that_are_digits(kind):
    X, y = blobs(100)
    model = CertifiedClassifier(kind(class_weight="balanced"), method="holdout")
    expected = model.fit(X, y).estimator_.class_weight_
    assert model.fit(X, y.astype(str)).estimator_.class_weight_.tolist() == expected.tolist()
