"""The primal problems, solved by Clarabel on explicit features."""

import clarabel
import numpy as np
import scipy.sparse as sp
from sklearn.metrics.pairwise import pairwise_kernels


def gram(X, Z, kernel="rbf", gamma=0.5, degree=3, coef0=0.0):
    return pairwise_kernels(
        X, Z, metric=kernel, filter_params=True, gamma=gamma, degree=degree, coef0=coef0
    )


def explicit_features(K):
    """Rows whose inner products are K."""
    eigenvalues, eigenvectors = np.linalg.eigh(K)
    kept = eigenvalues > 1e-14 * eigenvalues.max()
    return eigenvectors[:, kept] * np.sqrt(eigenvalues[kept])


def minimise(P, q, A, b, n_equalities=0):
    """½xᵀPx + qᵀx subject to Ax ≤ b, of which the first few rows are equalities."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    cones = [clarabel.ZeroConeT(n_equalities), clarabel.NonnegativeConeT(len(b) - n_equalities)]
    solver = clarabel.DefaultSolver(
        sp.triu(sp.coo_matrix(P), format="csc"), q, sp.csc_matrix(A), b, cones, settings
    )
    solution = solver.solve()
    assert "Solved" in str(solution.status)
    return np.array(solution.x), np.array(solution.z)


def _with_hinge(quadratic, signed_rows, costs):
    """½vᵀ·quadratic·v + Σ costs·max(0, 1 − signed_rows·v)"""
    n, d = signed_rows.shape
    A = np.block([[-signed_rows, -np.eye(n)], [np.zeros((n, d)), -np.eye(n)]])
    P = sp.block_diag([quadratic, sp.csc_matrix((n, n))])
    return minimise(P, np.r_[np.zeros(d), costs], A, np.r_[-np.ones(n), np.zeros(n)])[0][:d]


def with_ones(features):
    return np.column_stack([features, np.ones(len(features))])


def svm_plane(features, signs, C, weights):
    """(w, b)"""
    penalty = np.diag(np.r_[np.ones(features.shape[1]), 0.0])
    return _with_hinge(penalty, signs[:, None] * with_ones(features), C * weights)


def twin_plane(features, is_own, C, ridge, weights, squared=False, free_bias=True):
    """(w, b)"""
    rows = with_ones(features)
    own, other = rows[is_own], rows[~is_own]
    quadratic = ridge * np.diag(np.r_[np.ones(features.shape[1]), 0.0 if free_bias else 1.0])
    quadratic += own.T @ (weights[is_own, None] * own)
    costs = C * weights[~is_own]
    if squared:
        return np.linalg.solve(quadratic + other.T @ (costs[:, None] * other), costs @ other)
    return _with_hinge(quadratic, other, costs)
