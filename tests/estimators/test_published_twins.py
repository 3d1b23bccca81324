"""Each call in the manual's table of published names solves that paper's own primal problem.

The problems are written as the papers write them, with H = [K(A, X) e] for the positive class,
G = [K(B, X) e] for the negative one, and the first plane at −1 or below on the other class.
"""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from estimators.primal import explicit_features, gram, minimise, with_ones
from estimators.samples import blobs, row_weights
from numpy.testing import assert_allclose

import pytsvm
from pytsvm import GEPSVC, TwinSVC, TwinSVR

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "models.md"
SYMBOLS = {"c1": 0.3, "c2": 0.1, "c3": 0.5, "c4": 2.0, "delta": 1e-2, "eps1": 0.1, "eps2": 0.3}
c1, c2, c3, c4, delta, eps1, eps2 = SYMBOLS.values()

X, y = blobs(70, apart=1)
NEW = blobs(30, seed=1, apart=1)[0]
TARGETS = np.sin(X[:, 0]) + X[:, 1] / 2 + 0.4 * np.random.RandomState(0).normal(size=70) + 1

each_kernel = pytest.mark.parametrize("kernel", ["linear", "rbf"])


def published(name, kernel):
    (call,) = re.findall(rf"^\| {name} .*`(\w+\(.*\))` \|$", PAGE.read_text("utf-8"), re.MULTILINE)
    return eval(call, vars(pytsvm) | SYMBOLS).set_params(kernel=kernel, gamma=0.5, tol=1e-6)


def features(rows, kernel):
    return with_ones(rows if kernel == "linear" else gram(rows, X))


def with_slacks(P, q, A, b, costs):
    """Minimise ½vᵀPv + qᵀv + costs·ξ subject to Av ≤ b + ξ and ξ ≥ 0."""
    n, d = A.shape
    rows = np.block([[A, -np.eye(n)], [np.zeros((n, d)), -np.eye(n)]])
    P = sp.block_diag([P, sp.csc_matrix((n, n))])
    return minimise(P, np.r_[q, costs * np.ones(n)], rows, np.r_[b, np.zeros(n)])[0][:d]


@each_kernel
@pytest.mark.parametrize(("name", "ridges"), [("TWSVM", (delta, delta)), ("TBSVM", (c3, c4))])
def test_twin_svm(name, ridges, kernel):
    H, G = features(X[y == 1], kernel), features(X[y == 0], kernel)
    eye, zero = np.eye(H.shape[1]), np.zeros(H.shape[1])
    first = with_slacks(H.T @ H + ridges[0] * eye, zero, G, -np.ones(len(G)), c1)
    second = with_slacks(G.T @ G + ridges[1] * eye, zero, -H, -np.ones(len(H)), c2)
    found = published(name, kernel).fit(X, y).plane_values(NEW)
    assert_allclose(found, features(NEW, kernel) @ np.c_[second, -first], atol=1e-3)


def test_a_vanishing_ridge_gives_the_twin_svm_without_one():
    H, G = features(X[y == 1], "linear"), features(X[y == 0], "linear")
    first = with_slacks(H.T @ H, np.zeros(4), G, -np.ones(len(G)), c1)
    model = published("TWSVM", "linear").set_params(ridge=1e-6).fit(X, y)
    assert_allclose(model.plane_values(NEW)[:, 1], -with_ones(NEW) @ first, atol=1e-3)


@each_kernel
def test_least_squares_twin_svm(kernel):
    H, G = features(X[y == 1], kernel), features(X[y == 0], kernel)

    def plane(own, other, c, level):
        """½‖own·v‖² + (c/2)‖ξ‖² subject to other·v + ξ = level."""
        n, d = other.shape
        P = sp.block_diag([own.T @ own + c * delta * np.eye(d), c * sp.identity(n)])
        return minimise(P, np.zeros(d + n), np.c_[other, np.eye(n)], np.full(n, level), n)[0][:d]

    expected = features(NEW, kernel) @ np.c_[plane(G, H, c2, 1.0), -plane(H, G, c1, -1.0)]
    found = published("LSTSVM", kernel).fit(X, y).plane_values(NEW)
    assert_allclose(found, expected, atol=1e-3)
    # The closed form, with delta where programs for this model put it.
    first = -np.linalg.solve(G.T @ G + H.T @ H / c1 + delta * np.eye(H.shape[1]), G.sum(axis=0))
    assert_allclose(found[:, 1], -features(NEW, kernel) @ first, atol=1e-3)


def eigenvector(own, other, ridge, own_weights=1.0, other_weights=1.0):
    numerator = own.T * own_weights @ own + ridge * np.eye(own.shape[1])
    v = scipy.linalg.eigh(other.T * other_weights @ other, numerator)[1][:, -1]
    values, weights = other @ v, other_weights * np.ones(len(other))
    return v * np.sign(weights @ values) / np.sqrt(np.average(values**2, weights=weights))


@each_kernel
def test_gepsvm(kernel):
    H, G = features(X[y == 1], kernel), features(X[y == 0], kernel)
    planes = np.c_[eigenvector(G, H, delta), eigenvector(H, G, delta)]
    model, expected = published("GEPSVM", kernel).fit(X, y), features(NEW, kernel) @ planes
    assert_allclose(model.plane_values(NEW), expected, atol=1e-8)
    metric = np.eye(3) if kernel == "linear" else gram(X, X)
    distances = np.abs(expected) / np.sqrt(np.diag(planes[:-1].T @ metric @ planes[:-1]))
    assert_allclose(model.decision_function(NEW), distances @ [1, -1], atol=1e-8)


@pytest.mark.parametrize(
    ("options", "n_rows", "n_features", "storage"),
    [
        ({}, 150, 3, np.asarray),
        ({"kernel": "poly", "coef0": 1, "multi_class": "ovr"}, 90, 3, sp.csr_matrix),
        ({"rank": 20}, 300, 3, np.asarray),
        ({"kernel": "linear"}, 600, 70, sp.csr_matrix),
        ({"kernel": "linear", "multi_class": "ovr"}, 45, 510, sp.csr_matrix),
    ],
)
def test_eigenvectors_with_weights_and_three_classes(options, n_rows, n_features, storage):
    rows, labels = blobs(n_rows, n_features, 3, apart=0.5)
    weights = row_weights(n_rows) * (np.arange(n_rows) % 7 > 0)
    model = GEPSVC(ridge=1e-2, gamma=0.3, **options).fit(storage(rows), labels, weights)
    if model.kernel == "linear":
        F, found = with_ones(rows), np.c_[sp.csr_matrix(model.coef_).toarray(), model.intercept_]
    else:
        F = with_ones(gram(rows, rows[model.support_], model.kernel, 0.3, 3, model.coef0))
        found = np.c_[model.dual_coef_, model.intercept_]
        assert len(model.support_) == (model.rank or np.count_nonzero(weights))
    sides = [(labels == a, labels == b) for a, b in [(0, 1), (0, 2), (1, 2)]]
    if model.multi_class == "ovr":
        sides = [(labels != label, labels == label) for label in range(3)]
    expected = [
        eigenvector(F[own], F[other], 1e-2, weights[own], weights[other])
        for pair in sides
        for own, other in (pair, pair[::-1])
    ]
    assert model.converged_
    assert_allclose(F @ found.T, F @ np.transpose(expected), atol=1e-6)


def regression_planes(F, penalised, weights):
    def plane(c, ridge, epsilon, sign):
        """(ridge/2)‖v‖² + ½‖Y − Fv‖² + c·Σξ subject to sign·(Y − Fv) ≥ −ε − ξ."""
        P = F.T * weights @ F + ridge * np.diag(penalised)
        return with_slacks(
            P, -(weights * TARGETS) @ F, sign * F, sign * TARGETS + epsilon, c * weights
        )

    return np.c_[plane(c1, c3, eps1, 1), plane(c2, c4, eps2, -1)]


@each_kernel
def test_epsilon_twin_regression(kernel):
    F = features(X, kernel)
    expected = features(NEW, kernel) @ regression_planes(F, np.ones(F.shape[1]), np.ones(len(F)))
    model = published("ε-TSVR", kernel).fit(X, TARGETS)
    assert_allclose(model.plane_values(NEW), expected, atol=1e-3)
    assert_allclose(model.predict(NEW), expected.mean(axis=1), atol=1e-3)


@each_kernel
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_twin_regression_in_the_kernels_norm(kernel, storage):
    F, weights = with_ones(explicit_features(gram(X, X, kernel))), row_weights(70)
    expected = F @ regression_planes(F, np.r_[np.ones(F.shape[1] - 1), 0], weights)
    model = TwinSVR(C1=c1, C2=c2, ridge=c3, ridge2=c4, epsilon1=eps1, epsilon2=eps2, tol=1e-6)
    model.set_params(kernel=kernel, gamma=0.5).fit(storage(X), TARGETS, weights)
    assert_allclose(model.plane_values(X), expected, atol=1e-3)


@each_kernel
@pytest.mark.parametrize("penalty", ["rkhs", "coef"])
def test_sparse_twin(kernel, penalty):
    weights, epsilon = row_weights(70), 0.15
    F = features(X, kernel)
    if penalty == "rkhs":
        F = with_ones(explicit_features(gram(X, X, kernel)))
    d = F.shape[1]

    def plane(own, C, ridge):
        """The variables are v and a slack for each row: |g| ≤ ε + ξ, or g ≥ 1 − ξ with ξ ≥ 0."""
        slack = np.eye(len(F))
        P = np.diag(np.r_[np.full(d - 1, ridge), ridge * (penalty == "coef"), weights * own])
        A = np.r_[np.c_[-F, -slack], np.c_[F * own[:, None], -slack]]
        b = np.r_[np.where(own, epsilon, -1.0), epsilon * own]
        return F @ minimise(P, np.r_[np.zeros(d), C * weights * ~own], A, b)[0][:d]

    model = TwinSVC(C1=c1, C2=c2, ridge=c3, ridge2=c4, epsilon=epsilon, penalty=penalty, tol=1e-6)
    model.set_params(kernel=kernel, gamma=0.5).fit(X, y, weights)
    expected = np.c_[plane(y == 0, c2, c4), plane(y == 1, c1, c3)]
    assert_allclose(model.plane_values(X), expected, atol=1e-3)
