"""Kernels and expansions, beside plain matrix arithmetic."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from estimators.primal import gram
from estimators.samples import blobs, each_classifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.naive_bayes import GaussianNB

from pytsvm._engine._expansion import KernelExpansion
from pytsvm._engine._kernel import Kernel, resolve_gamma
from pytsvm._support import _arrays
from pytsvm.estimators._convert import model_of

X, y = blobs(70)
each_storage = pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])


def reference(kernel, A, B):
    name = "rbf" if kernel.name == "callable" else kernel.name
    return gram(A, B, name, kernel.gamma if kernel.is_native else 0.5, kernel.degree, kernel.coef0)


@each_storage
@pytest.mark.parametrize(
    "kernel",
    [
        Kernel("linear"),
        Kernel("rbf", 0.2),
        Kernel("poly", 0.2, 3, 1.0),
        Kernel("sigmoid", 0.1, 3, -0.5),
        Kernel("callable", function=gram),
    ],
    ids=lambda kernel: kernel.name,
)
def test_arithmetic(kernel, storage):
    generator = np.random.RandomState(0)
    A, B = generator.normal(size=(10, 2)), generator.normal(size=(60, 3))
    f = KernelExpansion(kernel, storage(X[:10]), storage(A), np.array([1.0, -2.0]))
    g = KernelExpansion(kernel, storage(X[10:]), B, np.ones(3))
    K, mixing = reference(kernel, X, X), generator.normal(size=(2, 4))
    assert_allclose(kernel.matrix(storage(X), storage(X)), K, atol=1e-12)
    assert_allclose(kernel.diagonal(storage(X)), K.diagonal(), atol=1e-12)
    assert_allclose(f(storage(X)), K[:, :10] @ A + f.intercept, atol=1e-10)
    assert_allclose(f.inner(g), A.T @ K[:10, 10:] @ B, atol=1e-9)
    assert_allclose(f.combine(mixing)(X), f(X) @ mixing, atol=1e-10)
    assert_array_equal(pickle.loads(pickle.dumps(f))(X), f(X))


def test_inner_products_need_one_known_kernel():
    f, g, h = (
        KernelExpansion(kernel, X, np.ones((70, 1)), np.zeros(1))
        for kernel in (Kernel("rbf", 1.0), Kernel("rbf", 2.0), Kernel("precomputed"))
    )
    with pytest.raises(ValueError, match="same kernel"):
        f.inner(g)
    with pytest.raises(ValueError, match="precomputed"):
        h.inner(h)


@each_storage
def test_gamma(storage):
    rows = np.maximum(blobs(30_000, 5)[0], 0)
    assert resolve_gamma("rbf", "scale", storage(rows)) == pytest.approx(
        1 / (5 * rows.var()), rel=1e-12
    )
    assert resolve_gamma("rbf", "auto", storage(rows)) == 0.2
    assert resolve_gamma("rbf", "scale", storage(np.ones((3, 2)))) == 1.0


@each_classifier
@pytest.mark.parametrize("n_classes", [2, 10])
def test_a_rows_scores_do_not_depend_on_the_other_rows(Classifier, n_classes, monkeypatch):
    X, y = blobs(150, n_classes=n_classes)
    model = Classifier().fit(X, y)
    together = model.decision_function(X)
    assert_array_equal(
        np.concatenate([model.decision_function([x]) for x in X[:20]]), together[:20]
    )
    monkeypatch.setattr(_arrays, "_CHUNK_VALUES", 97)
    assert_array_equal(model.set_params(verbose=True).decision_function(X), together)


@each_storage
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid", "precomputed", gram])
def test_expansion_of_scikit_learns_svc(kernel, storage):
    rows = gram(X, X) if kernel == "precomputed" else storage(X)
    model = sklearn.svm.SVC(kernel=kernel, coef0=0.3).fit(rows, y)
    assert_allclose(
        model_of(model).decision_function(rows), model.decision_function(rows), atol=1e-9
    )


def test_models_that_have_no_single_expansion():
    with pytest.raises(ValueError, match="GaussianNB"):
        model_of(GaussianNB().fit(X, y))
    with pytest.raises(ValueError, match="two classes"):
        model_of(sklearn.svm.SVC().fit(*blobs(n_classes=3)))
