"""The Laplace kernel, against its definition and scikit-learn's precomputed kernel."""

import dask.array as da
import mpmath
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.base import clone

import pytsvm
from pytsvm._engine import Kernel, KernelExpansion
from pytsvm.certificates._rounding import _kernel_errors
from pytsvm.io import export


def laplace(X, Z, gamma=0.5):
    return np.exp(-gamma * cdist(X, Z))


def rows_with_neighbours(n_columns, density=1.0, n_rows=60, seed=0):
    """Return rows, each followed later by a neighbour from 1e-13 to 1 away, and by a copy."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < density)
    steps = np.logspace(-13, 0, n_rows)[:, None] * rng.normal(size=X.shape)
    return np.vstack([X, X + steps * (X != 0), X])


def problem(n_rows=400):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_rows, 4))
    X[n_rows // 2 :] = X[: n_rows // 2] + np.logspace(-9, 0, n_rows // 2)[:, None]
    target = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=n_rows)
    return X, target, rng.normal(size=(100, 4))


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("shape", [(1, 1), (7, 1), (70, 1), (90, 0.1), (400, 0.1), (3000, 0.004)])
@pytest.mark.parametrize("gamma", [0.01, 0.5, 300])
def test_values_are_right_for_near_and_equal_rows(storage, shape, gamma):
    X = rows_with_neighbours(*shape)
    kernel = Kernel("laplace", gamma)
    values = kernel.matrix(storage(X), storage(X))
    assert_allclose(values, laplace(X, X, gamma), rtol=0, atol=1e-13 * max(1, gamma))
    assert_array_equal(values[:60, 120:].diagonal(), 1)

    expansion = KernelExpansion(kernel, storage(X), np.cos(X[:, :1] + 1), np.zeros(1))
    alone = [expansion(storage(X[[row]]))[0] for row in range(len(X))]
    assert_array_equal(alone, expansion(storage(X)))


@pytest.mark.parametrize("gamma", [0.01, 1, 100])
@pytest.mark.parametrize("spread", [1, 1e6])
def test_the_limit_on_rounding_holds(gamma, spread):
    X = rows_with_neighbours(3, n_rows=12)
    X[::2] += spread
    kernel = Kernel("laplace", gamma)
    values, limits = kernel.matrix(X, X), _kernel_errors(kernel, X)
    with mpmath.workdps(50):
        for i, j in np.ndindex(values.shape):
            distance = mpmath.norm(mpmath.matrix(X[i]) - mpmath.matrix(X[j]))
            assert abs(mpmath.exp(-gamma * distance) - values[i, j]) <= limits[j]
    assert limits.max() < 1e-12 * (1 + gamma * spread)


@pytest.mark.parametrize("tol", [1e-3, 1e-8])  # single precision, and double
@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_models_match_scikit_learn_on_the_precomputed_kernel(name, tol):
    X, target, new = problem()
    y = target > 0 if name.endswith("SVC") else target
    ours = getattr(pytsvm, name)(kernel="laplace", gamma=0.5, tol=tol).fit(X, y)
    theirs = getattr(svm, name)(kernel="precomputed", tol=1e-8).fit(laplace(X, X), y)
    method = "predict" if name.endswith("SVR") else "decision_function"
    expected = getattr(theirs, method)(laplace(new, X))
    assert_allclose(getattr(ours, method)(new), expected, atol=max(5 * tol, 1e-5))


@pytest.mark.parametrize(
    "model",
    [
        pytsvm.TwinSVC(tol=1e-8),
        pytsvm.TwinSVC(tol=1e-8, rank=50),
        pytsvm.TwinSVC(tol=1e-8, penalty="coef"),
        pytsvm.LeastSquaresTwinSVC(tol=1e-8),
        pytsvm.TwinSVR(tol=1e-8),
        pytsvm.GEPSVC(),
        pytsvm.NonSymmetricSVC(tol=1e-8),
    ],
    ids=repr,
)
def test_other_models_match_a_callable_and_survive_a_file(model, tmp_path):
    X, target, new = problem(120)
    is_regressor = isinstance(model, pytsvm.TwinSVR)
    y, method = (target, "predict") if is_regressor else (target > 0, "decision_function")
    ours = clone(model).set_params(kernel="laplace", gamma=0.5).fit(X, y)
    expected = getattr(clone(model).set_params(kernel=laplace).fit(X, y), method)(new)
    assert_allclose(getattr(ours, method)(new), expected, atol=1e-5)
    pytsvm.save(ours, tmp_path / "model")
    loaded = pytsvm.load(tmp_path / "model")
    assert_array_equal(getattr(loaded, method)(new), getattr(ours, method)(new))


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_out_of_core_resolves_gamma_alike(gamma):
    X, target, new = problem(120)
    model = pytsvm.LeastSquaresTwinSVC(kernel="laplace", gamma=gamma, rank=120, tol=1e-8)
    chunked = clone(model).fit(da.from_array(3 * X, (50, 4)), da.from_array(target > 0, 50))
    expected = model.fit(3 * X, target > 0).decision_function(new)
    assert_allclose(chunked.decision_function(new), expected, atol=1e-5)


def test_scale_makes_the_model_independent_of_unit_and_origin():
    X, target, new = problem()
    model = pytsvm.SVC(kernel="laplace", tol=1e-8)
    expected = model.fit(X, target > 0).decision_function(new)
    moved = model.fit(1000 * X + 1e9, target > 0).decision_function(1000 * new + 1e9)
    assert_allclose(moved, expected, atol=1e-5)


@pytest.mark.parametrize(
    "method", ["holdout", "pick-to-learn", "pac-bayes", "prior-pac-bayes", "support-count"]
)
def test_certificates_do_not_depend_on_the_unit(method):
    X, target, _ = problem()
    model = pytsvm.CertifiedClassifier(
        pytsvm.SVC(kernel="laplace"), method=method, param_grid="auto", random_state=0
    )
    bounds = [model.fit(unit * X, target > 0).certificate_.risk_bound for unit in (1, 1024)]
    assert bounds[0] == pytest.approx(bounds[1])
    assert bounds[0] < 0.8


def test_libsvm_export_refuses_it_by_name(tmp_path):
    X, target, _ = problem(20)
    model = pytsvm.SVC(kernel="laplace").fit(X, target > 0)
    with pytest.raises(ValueError, match="cannot hold the Laplace kernel"):
        export(model, tmp_path / "model.libsvm", format="libsvm")
