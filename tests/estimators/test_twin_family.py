"""The sparse twin, GEPSVC and TwinSVR in use, and the support vectors of every twin model."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from estimators.primal import gram
from estimators.samples import blobs, planes_may_collapse, row_weights
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from pytsvm import (
    GEPSVC,
    CertifiedClassifier,
    LeastSquaresTwinSVC,
    TwinSVC,
    TwinSVR,
    WarmGridSearchCV,
    certify,
    load,
    save,
)
from pytsvm._support import _memory
from pytsvm.estimators import model_of

X, y = blobs(80, n_classes=3)
X6 = np.arange(6.0)[:, None]
SPARSE = TwinSVC(epsilon=0.2, ridge2=0.5)
STORED = Path(__file__).parents[1] / "released" / "format_1"

each_kernel = pytest.mark.parametrize("kernel", ["linear", "rbf"])


def targets_for(model):
    return y + X[:, 0] if is_regressor(model) else y


def assert_is_a_sum_over_its_support(model, K, values, atol=1e-9):
    assert (np.diff(model.support_) > 0).all()
    assert_allclose(K[:, model.support_] @ model.dual_coef_.T + model.intercept_, values, atol=atol)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (model, options)
        for model in (SPARSE, LeastSquaresTwinSVC(), GEPSVC(ridge=0.1), TwinSVR())
        for options in (
            {},
            {"rank": 10},
            {"penalty": "coef"},
            {"kernel": "linear"},
            {"kernel": "linear", "penalty": "coef"},
            {"kernel": "precomputed"},
            {"kernel": "precomputed", "rank": 10},
            {"kernel": gram},
            {"kernel": gram, "rank": 10},
        )
        if not isinstance(model, GEPSVC)
        or ("penalty" not in options and "linear" not in options.values())
    ],
)
def test_planes_are_sums_over_the_support(model, options, tmp_path):
    model = clone(model).set_params(gamma=0.5, tol=1e-8, **options)
    K, weights = gram(X, X, "linear" if model.kernel == "linear" else "rbf"), row_weights(80)
    weights[::9] = 0
    rows = K if model.kernel == "precomputed" else X
    model.fit(rows, targets_for(model), weights)
    assert_is_a_sum_over_its_support(model, K, model_of(model).expansion(rows), atol=1e-6)
    assert weights[model.support_].all()
    assert np.abs(model.dual_coef_).max(axis=0).all()
    copies = [pickle.loads(pickle.dumps(model))]
    if not callable(model.kernel):
        save(model, tmp_path / "model")
        copies.append(load(tmp_path / "model"))
    for copy in copies:
        assert copy.get_params() == model.get_params()
        assert_array_equal(copy.predict(rows), model.predict(rows))
        assert_array_equal(copy.support_, model.support_)
        assert_array_equal(copy.dual_coef_, model.dual_coef_)


@planes_may_collapse
@each_kernel
def test_many_classes_have_sparse_coefficients(kernel):
    rows, labels = blobs(66, n_classes=11)
    model = TwinSVC(kernel=kernel, gamma=0.5, tol=1e-8).fit(rows, labels)
    assert sp.issparse(model.dual_coef_)
    values = model_of(model).expansion(rows)
    assert_is_a_sum_over_its_support(model, gram(rows, rows, kernel), values, atol=1e-6)


def test_support_after_a_fit_on_dask():
    da = pytest.importorskip("dask.array")
    chunks, weights = da.from_array(X, chunks=(17, 3)), np.arange(80) % 5.0
    lazy, eager = (LeastSquaresTwinSVC(rank=12, ridge2=3).fit(r, y, weights) for r in (chunks, X))
    assert_array_equal(lazy.support_, eager.support_)
    assert_allclose(lazy.dual_coef_, eager.dual_coef_, atol=1e-8)
    for model in LeastSquaresTwinSVC(kernel="linear"), GEPSVC(kernel="linear"):
        with pytest.raises(AttributeError, match="no multipliers"):
            _ = model.fit(chunks, y).support_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("twin", {"dual_coef_"}),
        ("twin_rank", {"dual_coef_"}),
        ("twin_linear", set()),
        ("twin_precomputed", {"dual_coef_", "support_"}),
        ("twin_callable", {"dual_coef_", "support_"}),
    ],
)
def test_released_pickles_give_what_they_hold(name, attributes):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 1 may not open the arrays of NumPy 2")
    model = pickle.loads((STORED / f"{name}.pickle").read_bytes())
    assert {each for each in ("dual_coef_", "support_") if hasattr(model, each)} == attributes
    assert (model.get_params()["ridge2"], model.get_params()["epsilon"]) == (None, 0)


@pytest.mark.parametrize("kernel", ["precomputed", gram])
def test_support_is_recovered_from_a_state_without_positions(kernel):
    rows = gram(X, X) if kernel == "precomputed" else X
    model = clone(SPARSE).set_params(kernel=kernel).fit(rows, y)
    restored, state = clone(model), model._get_state()
    del state["row_positions"]
    restored._set_state(state)
    assert_array_equal(restored.support_, model.support_)


@pytest.mark.parametrize(
    ("entry", "change"),
    [
        ("row_positions", lambda old: old[1:]),
        ("row_positions", lambda old: old - 99),
        ("multipliers", lambda old: old[:, 1:]),
        ("multipliers", lambda old: old * np.nan),
    ],
)
def test_the_support_of_a_state_is_checked(entry, change):
    state = TwinSVR(kernel="linear").fit(X, y)._get_state()
    with pytest.raises(ValueError, match=f"inconsistent: '{entry}'"):
        TwinSVR()._set_state(state | {entry: change(state[entry])})


def test_rows_inside_the_band_drop_out():
    rows, labels = blobs(400)
    model = TwinSVC(epsilon=0.2, tol=1e-8).fit(rows, labels)
    own, other = (model.plane_values(rows)[np.arange(400), side] for side in (labels, 1 - labels))
    assert set(model.support_) == set(np.flatnonzero((abs(own) > 0.2) | (other < 1 + 1e-7)))
    assert len(model_of(model).expansion.rows) == len(model.support_) < 150
    assert len(TwinSVC().fit(rows, labels).support_) > 380


@each_kernel
def test_a_band_that_holds_both_classes_leaves_no_plane(kernel, tmp_path):
    with pytest.warns(UserWarning, match="collapsed.*epsilon"):
        model = TwinSVC(kernel=kernel, epsilon=1.5, distance="perpendicular").fit(X, y)
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").dual_coef_.shape == (6, 0)
    assert np.isfinite(load(tmp_path / "model").decision_function(X)).all()


@pytest.mark.parametrize("Twin", [TwinSVC, LeastSquaresTwinSVC])
def test_each_plane_has_its_own_ridge(Twin):
    both, first, second = (
        Twin(tol=1e-8, **ridges).fit(X, y == 1).plane_values(X)
        for ridges in ({"ridge": 0.1, "ridge2": 5}, {"ridge": 0.1}, {"ridge": 5})
    )
    assert_allclose(both, np.c_[second[:, 0], first[:, 1]], atol=1e-6)


def test_a_subclass_keeps_the_band_and_can_change_it():
    class HalfSparse(TwinSVC):
        def _objectives(self, n_classes):
            along_negative, along_positive = super()._objectives(n_classes)
            return [along_negative._replace(C=3.0), along_positive._replace(epsilon=0.0)]

    half, sparse, dense = (
        model.set_params(ridge2=2, tol=1e-8).fit(X, y == 1).plane_values(X)
        for model in (HalfSparse(epsilon=0.2), TwinSVC(epsilon=0.2, C2=3), TwinSVC())
    )
    assert_allclose(half, np.c_[sparse[:, 0], dense[:, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (TwinSVC(), {"m__epsilon": [0, 0.1, 0.3], "m__ridge2": [0.1, 10]}),
        (GEPSVC(), {"m__ridge": [1e-4, 1], "m__distance": ["raw", "perpendicular"]}),
        (GEPSVC(), {"m": [GEPSVC(), LeastSquaresTwinSVC(penalty="coef")], "m__ridge": [10]}),
        (TwinSVR(), {"m__C1": [0.1, 10], "m__epsilon2": [0, 0.5], "m__rank": [None, 9]}),
    ],
)
def test_a_warm_search_equals_a_cold_one(model, grid):
    scoring = "r2" if is_regressor(model) else "roc_auc"
    labels = targets_for(model) if is_regressor(model) else X[:, 0] + X[:, 2] ** 2 + y > 4
    warm, cold = (
        Search(Pipeline([("m", model.set_params(tol=1e-8))]), grid, cv=2, scoring=scoring)
        .fit(X, labels)
        .cv_results_["mean_test_score"]
        for Search in (WarmGridSearchCV, GridSearchCV)
    )
    assert_allclose(warm, cold, atol=1e-6)


@pytest.mark.parametrize("method", ["pac-bayes", "prior-pac-bayes", "pick-to-learn"])
@pytest.mark.parametrize(
    "model",
    [TwinSVC(epsilon=0.2), LeastSquaresTwinSVC(ridge2=10), GEPSVC(), GEPSVC(kernel="linear")],
    ids=str,
)
def test_the_automatic_grid_gives_a_true_and_useful_bound(model, method):
    certified = CertifiedClassifier(model, method=method, param_grid="auto").fit(*blobs(400))
    error = 1 - certified.score(*blobs(3000, seed=1))
    assert error < certified.certificate_.risk_bound < 0.5


@pytest.mark.parametrize("model", [SPARSE, GEPSVC(ridge=10)], ids=str)
def test_pac_bayes_of_a_fitted_model(model):
    rows, labels = blobs(400)
    model = clone(model).fit(rows, labels)
    assert 1 - model.score(*blobs(3000, seed=1)) < certify(model, rows, labels).risk_bound < 1


@pytest.mark.parametrize("model", [TwinSVC(), SPARSE, GEPSVC()], ids=str)
@pytest.mark.parametrize("spacing", [1e-6, 3])
def test_hold_out_refuses_the_training_rows_in_any_order(model, spacing):
    def sample(seed):
        rows, labels = blobs(120, seed=seed)
        return np.round(rows / spacing) * spacing, labels

    rows, labels = sample(0)
    model = pickle.loads(pickle.dumps(clone(model).fit(rows, labels)))
    for given in (rows, labels), (rows[::-1], labels[::-1]), (sp.csr_matrix(rows), labels):
        with pytest.raises(ValueError, match="rows that it was given"):
            certify(model, *given, method="holdout")
    assert certify(model, *sample(1), method="holdout").risk_bound < 0.5


def test_gep_on_wide_rows_keeps_small_columns_beside_a_large_one():
    rows, labels = blobs(60, 510, apart=0.5)
    rows[:, 0] += 1e9
    model = GEPSVC(kernel="linear", ridge=1e-2).fit(rows[:30], labels[:30])
    assert model.score(rows[:30], labels[:30]) == 1
    assert model.score(rows[30:], labels[30:]) > 0.9


def test_gep_reports_its_limit_of_steps():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert not GEPSVC(max_iter=2).fit(X, y).converged_


@pytest.mark.parametrize(
    ("options", "rows", "way_out"),
    [
        ({}, blobs(100_000)[0], "smaller rank"),
        ({"rank": 1000}, blobs(100_000)[0], "smaller rank"),
        ({"kernel": "linear"}, sp.identity(100_000, format="csr"), "fewer features"),
    ],
    ids=["exact", "rank", "linear"],
)
def test_gep_too_large_for_memory(options, rows, way_out, monkeypatch):
    monkeypatch.setattr(_memory, "total_memory", lambda: 2**29)
    with pytest.raises(ValueError, match=rf"would take [\d.,]+ GB.*{way_out}"):
        GEPSVC(**options).fit(rows, np.arange(100_000) % 2)


@pytest.mark.parametrize(
    ("rows", "targets", "weights", "cause"),
    [
        (np.where(X6 == 2, np.nan, X6), X6.ravel(), None, "NaN"),
        (X6, [0, 1, np.inf, 3, 4, 5], None, "infinity"),
        (X6[:0], [], None, "0 sample"),
        (X6, [1, 2], None, "6 rows and y has 2"),
        (X6, X6.ravel(), [0] * 6, "zero"),
        (X6, X6.ravel(), [1, 1, -1, 1, 1, 1], "negative"),
    ],
)
def test_twin_regression_of_bad_arrays(rows, targets, weights, cause):
    with pytest.raises(ValueError, match=cause):
        TwinSVR().fit(rows, targets, weights)


@pytest.mark.parametrize("name", TwinSVR().get_params())
def test_twin_regression_names_a_bad_parameter(name):
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        TwinSVR(**{name: np.nan}).fit(X6, X6.ravel())


@each_kernel
@pytest.mark.parametrize("options", [{}, {"rank": 3}, {"penalty": "coef"}])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_twin_regression_of_degenerate_rows(kernel, options):
    model = TwinSVR(kernel=kernel, **options)
    for rows in np.hstack([X6, X6]) * 1e8, X6 * 1e6, X6 % 3, np.ones((6, 2)), sp.csr_matrix((6, 2)):
        assert np.abs(model.fit(rows, [0, 1, 0, 1, 2, 2]).predict(rows) - 1).max() < 2
    if "penalty" not in options:
        assert_allclose(model.fit(X6, [7.0] * 6).predict(X6), 7, atol=1e-3)
        assert_allclose(model.fit(X6[:1], [7.0]).predict(X6), 7, atol=1e-3)


def test_twin_regression_ignores_offsets():
    targets = np.sin(X6.ravel())
    near = TwinSVR(tol=1e-8).fit(X6, targets).predict(X6)
    assert_allclose(TwinSVR(tol=1e-8).fit(X6 + 1e9, targets).predict(X6 + 1e9), near, atol=1e-6)
    assert_allclose(TwinSVR(tol=1e-6).fit(X6, targets + 1e6).predict(X6) - 1e6, near, atol=1e-4)


def test_a_long_linear_regression():
    rows = blobs(100_000, 2)[0]
    model = TwinSVR(kernel="linear").fit(rows, rows @ [2, -1] + np.sin(np.arange(100_000)))
    assert model.converged_
    assert_allclose(model.coef_, [[2, -1], [2, -1]], atol=0.02)
