"""Certified models on Dask collections that stay on the workers."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from cluster.lazy_rows import QUICK, lazy, only_on_workers, rings, table
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm import SVC, AutoSVC, AutoSVR, CertifiedClassifier, CertifiedRegressor
from pytsvm import LeastSquaresTwinSVC as Twin
from pytsvm._support import _memory
from pytsvm.certificates import _survey
from pytsvm.certificates._split import draw_certifying
from pytsvm.certificates.guards import _screening
from pytsvm.exceptions import Caution

X, y = rings(5000, noise=0.05)
TWIN = CertifiedClassifier(Twin(rank=20, gamma=3.0))


def test_the_certificate_counts_the_certifying_rows_of_all_that_were_given(on_cluster, tmp_path):
    model = CertifiedClassifier(AutoSVC(**QUICK))
    model.fit(only_on_workers(lazy(X, 1700)), only_on_workers(lazy(y, 1700)))
    certificate, rows = model.certificate_, model.certifying_indices_
    assert (certificate.n_samples, certificate.n_certifying) == (5000, 2262)
    assert "the 5,000 given rows" in certificate.claim
    assert certificate.record.class_sizes == np.bincount(y).tolist()
    assert certificate.record.n_loaded == 2262 + len(model.prior_indices_) < 2700
    n_errors = np.sum(model.predict(X[rows]) != y[rows])
    assert certificate.risk_bound == pytest.approx(
        stats.beta.ppf(0.99, n_errors + 1, 2262 - n_errors)
    )
    assert certificate.risk_bound < 0.13  # the sample alone gives far more

    pytsvm.save(model, tmp_path / "model")
    verified = pytsvm.verify(pytsvm.load(tmp_path / "model"), lazy(X, 999), lazy(y, 5000))
    assert "predicting the certifying rows gives the counts" in verified.confirmed
    assert_array_equal(model.predict(lazy(X, 1700)).compute(), model.predict(X))


def test_the_seed_comes_from_all_the_data_and_not_from_the_chunks(monkeypatch):
    monkeypatch.setattr(_survey, "_BLOCK_ROWS", 700)
    model = clone(TWIN).fit(lazy(X, 5000), y)
    other = clone(TWIN).fit(lazy(X, (1, 0, 2000, 2999)), lazy(np.array(["b", "a"])[y], 1234))
    assert model.certificate_.record.data_digest == other.certificate_.record.data_digest
    assert_array_equal(model.certifying_indices_, other.certifying_indices_)
    pytsvm.verify(model, X, y)
    unloaded = np.setdiff1d(np.arange(5000), np.r_[model.prior_indices_, model.certifying_indices_])
    changed = X.copy()
    changed[unloaded[-1], 0] += 1e-9
    with pytest.raises(ValueError, match="digest is not the certificate's"):
        pytsvm.verify(model, changed, y)
    with pytest.raises(ValueError, match="5,000 rows, and these are 4,999"):
        pytsvm.verify(model, X[1:], y[1:])


@pytest.mark.parametrize(
    "model",
    [
        CertifiedClassifier(AutoSVC(class_weight="balanced", **QUICK)),
        CertifiedClassifier(make_pipeline(StandardScaler(), Twin(rank=20)), cost="balanced"),
        CertifiedRegressor(AutoSVR(**QUICK)),
    ],
)
def test_the_model_learns_from_every_prior_row_and_from_no_other(model):
    def scores(rows, targets):
        fitted = clone(model).set_params(random_state=1).fit(lazy(rows, 1700), lazy(targets, 1700))
        inner = fitted.estimator_
        inner = getattr(inner[-1], "estimator_", inner[-1]) if hasattr(inner, "steps") else inner
        return fitted, getattr(inner, "decision_function", inner.predict)(X)

    first, expected = scores(X, y)
    certifying, other_rows, other_targets = first.certifying_indices_, X.copy(), y.copy()
    other_rows[certifying] *= 1.5
    other_targets[certifying] = 1
    assert_array_equal(scores(other_rows, other_targets)[1], expected)

    unloaded = np.setdiff1d(np.arange(5000), np.r_[first.prior_indices_, certifying])
    other_targets[unloaded[-1]] ^= 1
    assert not np.array_equal(scores(other_rows, other_targets)[1], expected)


def test_the_bound_holds_as_often_as_it_says_on_sorted_rows():
    """A split that favoured some positions would miss the errors, which come last."""
    n_runs, n_failed = 16, 0
    for seed in range(n_runs):
        random = np.random.default_rng(seed)
        labels = random.integers(0, 2, 700)
        rows = (2 * labels - 1 + random.normal(size=700))[:, None]
        order = np.argsort(-rows[:, 0] * (2 * labels - 1))
        model = clone(TWIN).set_params(delta=0.1).fit(lazy(rows[order], 700), labels[order])
        assert model.certificate_.record.n_loaded is not None
        grid = np.linspace(-6, 6, 4001)
        is_positive = model.predict(grid[:, None]) == 1
        risk = (
            np.where(is_positive, stats.norm.pdf(grid + 1), stats.norm.pdf(grid - 1)).sum() * 0.0015
        )
        n_failed += risk > model.certificate_.risk_bound
        assert model.certificate_.risk_bound < risk + 0.1
    assert n_failed <= stats.binom.ppf(0.99, n_runs, 0.1)


def test_every_subset_is_as_likely_to_certify():
    drawn = [tuple(sorted(draw_certifying(6, 3, seed))) for seed in range(1000)]
    counts = [drawn.count(subset) for subset in itertools.combinations(range(6), 3)]
    assert sum(counts) == 1000
    assert stats.chisquare(counts).pvalue > 0.01
    assert len(set(draw_certifying(10**12, 1000, 0))) == 1000


def test_a_goal_with_subgroups_weights_and_a_date_that_follows_the_rows():
    frame, target = table(3000)
    frame["logged"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(3000), "h")
    labels, shop = (target > 2.5).map({True: "yes", False: "no"}), pd.Series(["a", "b"] * 1500)
    model = CertifiedClassifier(AutoSVC(**QUICK), min_recall={"yes": 0.9})
    by, weights = ["town", lazy(shop.rename("shop"), 700)], lazy(np.ones(3000), 800)
    with pytest.warns(Caution, match="'logged' is a date"):
        model.fit(lazy(frame, 1000), lazy(labels, 1000), by=by, sample_weight=weights)
    assert model.certificate_.bound("recall", "yes").low >= 0.9
    assert model.certificate_.bound("recall", "yes", subgroup=("shop", "b")).low > 0.8
    assert list(model.feature_names_in_) == ["size", "town", "born"]
    pytsvm.verify(model, lazy(frame, 1100), lazy(labels, 1100))


def test_an_interval_covers_new_rows():
    frame, target = table(3000)
    model = CertifiedRegressor(AutoSVR(**QUICK)).fit(lazy(frame, 1000), lazy(target, 1000))
    new, truth = table(3000, seed=1)
    low, high = model.predict_interval(lazy(new, 1000)).compute().T
    assert 0.89 < np.mean((low <= truth) & (truth <= high)) < 0.96


def test_copies_and_identifiers_that_no_sample_would_show(monkeypatch):
    monkeypatch.setattr(_screening, "_PREVIEW_ROWS", 40)
    monkeypatch.setattr(_survey, "MOST_ROWS", 200)
    with pytest.raises(ValueError, match=r"rows of class 0 repeat an earlier row"):
        clone(TWIN).fit(lazy(np.r_[X, X], 900), np.r_[y, y])
    patients = np.tile(np.random.default_rng(0).permutation(2500), 2)
    frame = pd.DataFrame({"x": X[:, 0], "patient": patients})
    with pytest.raises(ValueError, match="'patient' looks like an identifier, but repeats"):
        clone(TWIN).fit(lazy(frame, 900), y)
    few_values = np.random.default_rng(0).integers(0, 5, (5000, 3))
    few_values = few_values[np.lexsort(few_values.T)]
    assert (
        clone(TWIN).fit(lazy(few_values, 900), few_values[:, 0] > 1).certificate_.n_samples == 5000
    )


@pytest.mark.parametrize("has_category", [True, False])
def test_a_mean_target_that_no_sample_would_show(has_category, monkeypatch):
    monkeypatch.setattr(_screening, "_PREVIEW_ROWS", 1500)
    monkeypatch.setattr(_screening, "_MANY_VALUES", 100)
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(1000, size=5000), pd.Series(rng.integers(2, size=5000))
    frame = pd.DataFrame({"x": X[:, 0], "area": codes} if has_category else {"x": X[:, 0]})
    own = frame.assign(rate=labels.groupby(codes).transform("mean"))
    with pytest.raises(ValueError, match="'rate' follows the mean target of each category"):
        clone(TWIN).fit(lazy(own, 900), labels.to_numpy())
    earlier = frame.assign(rate=(rng.binomial(5, 0.5, 1000) / 5)[codes])
    assert clone(TWIN).fit(lazy(earlier, 900), labels.to_numpy()).certificate_.risk_bound > 0.5


def test_rows_that_move_between_readings_are_refused():
    seeds = itertools.count()

    def shuffled(chunk):
        return np.random.default_rng(next(seeds)).permutation(chunk)

    with pytest.raises(ValueError, match="other rows when it was read again"):
        clone(TWIN).fit(lazy(X, 900).map_blocks(shuffled, meta=X[:0]), y)


def test_what_needs_all_rows_loads_them_or_is_refused_by_name(monkeypatch):
    rows, labels, groups = X[:700], y[:700], np.arange(700) // 2
    expected = clone(TWIN).fit(rows, labels, groups=groups)
    found = clone(TWIN).fit(lazy(rows, 300), lazy(labels, 200), groups=lazy(groups, 100))
    assert_allclose(found.decision_function(X), expected.decision_function(X))
    assert found.certificate_.risk_bound == expected.certificate_.risk_bound
    monkeypatch.setattr(_memory, "total_memory", lambda: rows.nbytes // 2)
    for model, beside, cause in [
        (clone(TWIN), {"groups": groups}, "With groups all rows"),
        (clone(TWIN), {"time": groups}, "With time all rows"),
        (clone(TWIN).set_params(method="pac-bayes"), {}, "With method all rows"),
        (CertifiedClassifier(SVC()), {}, "AutoSVC and AutoSVR fit it in cells"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(lazy(rows, 300), labels, **beside)


@pytest.mark.parametrize("n_rows", [500, 3000], ids=["loaded", "spread"])
@pytest.mark.parametrize("chunk_rows", [None, 250, 333], ids=["pandas", "alike", "unlike"])
@pytest.mark.parametrize("name", ["y", "by", "sample_weight"])
def test_a_series_beside_a_frame_must_have_its_index_in_its_order(n_rows, chunk_rows, name):
    frame, target = table(n_rows)
    shops = pd.Series(["a", "b"] * (n_rows // 2), name="shop")
    columns = {"y": target > 2.5, "by": shops, "sample_weight": pd.Series(np.ones(n_rows))}
    order = np.random.default_rng(0).permutation(n_rows)
    aligned = {key: values.iloc[order] for key, values in columns.items()}

    def fit(given):
        given = {key: lazy(own, chunk_rows) if chunk_rows else own for key, own in given.items()}
        return CertifiedClassifier(AutoSVC(**QUICK)).fit(lazy(frame.iloc[order], 250), **given)

    with pytest.raises(ValueError, match=f"index of {name} is in another order"):
        fit(aligned | {name: columns[name].iloc[::-1]})
    if name == "by":
        model = fit(aligned)
        n_in_shop = np.sum(aligned["by"].iloc[model.certifying_indices_] == "a")
        assert model.certificate_.bound("error", subgroup=("shop", "a")).n == n_in_shop


@pytest.mark.parametrize("n_rows", [500, 3000], ids=["loaded", "spread"])
@pytest.mark.parametrize("name", ["by", "sample_weight"])
def test_beside_an_array_the_index_of_y_gives_the_order(n_rows, name):
    frame, target = table(n_rows)
    X, y = lazy(frame.select_dtypes("number").to_numpy(float), 250), lazy(target > 2.5, 250)
    values = pd.Series(1 + np.arange(n_rows) % 2, name="shop")
    model = CertifiedClassifier(AutoSVC(**QUICK))
    with pytest.raises(ValueError, match=f"index of {name} is in another order than that of y"):
        model.fit(X, y, **{name: values[::-1]})
    assert model.fit(X, y, **{name: values}).certificate_.n_samples == n_rows


def test_later_rows_and_their_subgroups_may_be_lazy():
    frame, target = table(600)
    model = CertifiedClassifier(method="holdout").fit(frame, target > 2.5)
    frame, target = table(600, seed=1)
    rows, labels = lazy(frame, 250), target > 2.5
    for judge in (pytsvm.check, functools.partial(pytsvm.certify, method="holdout")):
        expected = judge(model, frame, labels, by="town")
        assert judge(model, rows, labels, by="town") == expected
        assert judge(model, rows, lazy(labels, 250), by=rows["town"]) == expected


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_fitted_model_is_not_certified_on_kin_in_a_dask_array(monkeypatch, shuffled):
    monkeypatch.setattr(_screening, "_PREVIEW_ROWS", 1000)
    rng = np.random.default_rng(0)
    people = rng.normal(size=(7000, 4))
    labels = people[:, 0] + rng.normal(size=7000) > 0
    model = Twin(kernel="linear").fit(people[6000:], labels[6000:])
    whose = np.arange(6000) // 100
    whose = rng.permutation(whose) if shuffled else whose
    visits = lazy(people[whose] + 0.01 * rng.normal(size=(6000, 4)), 1700)
    with pytest.raises(ValueError, match="Rows of one person"):
        pytsvm.certify(model, visits, labels[whose], "holdout")
    assert pytsvm.certify(model, visits, labels[whose], "holdout", groups=whose).risk_bound > 0.25
    assert (
        pytsvm.certify(model, lazy(people[:6000], 1700), labels[:6000], "holdout").n_samples == 6000
    )


def test_copies_are_found_though_each_has_a_key_of_its_own(monkeypatch):
    import dask.dataframe as dd

    monkeypatch.setattr(_screening, "_PREVIEW_ROWS", 100)
    rng = np.random.default_rng(0)
    keys = [f"k{key:x}" for key in rng.integers(2**62, size=5000)]
    model = CertifiedClassifier(AutoSVC(**QUICK))

    def fit(rows):
        frame = pd.DataFrame(X[rows]).add_prefix("x").assign(key=keys)
        return model.fit(dd.from_pandas(frame, npartitions=3), y[rows])

    assert fit(np.arange(5000)).certificate_.n_samples == 5000
    with pytest.raises(ValueError, match="repeat an earlier row"):
        fit(rng.permutation(5000) // 2)
