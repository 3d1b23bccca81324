import numpy as np
import pytest
import scipy.sparse as sp
from estimators import primal
from estimators.samples import blobs
from numpy.testing import assert_allclose
from scipy.special import huber

from pytsvm import solve_qp

N = 30
X = blobs(N)[0]
K = primal.gram(X, X)


def random_problem(seed):
    generator = np.random.RandomState(seed)
    is_free = generator.uniform(size=N) < 0.3
    lower = np.where(is_free, -np.inf, -generator.uniform(size=N))
    upper = np.where(is_free, np.inf, generator.uniform(size=N))
    return generator.normal(size=N), lower, upper, is_free * generator.uniform(0.1, 1, N)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize(
    ("given", "options"),
    [
        (K, {}),
        (X, {"kernel": "rbf", "gamma": 0.5}),
        (sp.coo_matrix(X), {"kernel": "rbf", "gamma": 0.5}),
        (X, {"kernel": primal.gram}),
    ],
    ids=["matrix", "rows", "sparse", "callable"],
)
def test_beside_clarabel(seed, has_bias, given, options):
    p, lower, upper, diagonal = random_problem(seed)
    Q, bounded = K + np.diag(diagonal), np.isfinite(lower)
    A = np.vstack([np.ones((int(has_bias), N)), np.eye(N)[bounded], -np.eye(N)[bounded]])
    b = np.r_[np.zeros(int(has_bias)), upper[bounded], -lower[bounded]]
    beta, duals = primal.minimise(Q, -p, A, b, int(has_bias))

    result = solve_qp(given, p, lower, upper, diagonal, 1e-9, has_bias=has_bias, **options)
    assert result.status == "converged"
    assert result.kkt_violation <= 1e-9
    assert result.equality_residual < 1e-10
    assert_allclose(result.beta, beta, atol=1e-5)
    assert result.bias == pytest.approx(duals[0] if has_bias else 0, abs=1e-5)
    assert result.objective == pytest.approx(beta @ Q @ beta / 2 - p @ beta)
    assert_allclose(result.values, K @ beta + result.bias, atol=1e-5)


def test_statuses():
    result = solve_qp(K, random_problem(0)[0], -1, 1, max_iter=2)
    assert (result.status, result.n_iter) == ("iteration_limit", 2)
    assert result.kkt_violation > 1e-3
    assert solve_qp(np.ones((2, 2)), [1, -1], -np.inf, np.inf).status == "unbounded"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"K": X}, "square"),
        ({"K": np.triu(K)}, "symmetric"),
        ({"K": K * np.nan}, "NaN"),
        ({"K": sp.csr_matrix(K)}, "dense"),
        ({"p": np.ones(3)}, "p must be"),
        ({"p": np.inf}, "infinity"),
        ({"lower": np.nan}, "lower contains NaN"),
        ({"lower": 2}, "lower"),
        ({"lower": 0.5}, "feasible|sum"),
        ({"diagonal": -1}, "diagonal"),
        ({"tol": 0}, "tol"),
        ({"kernel": "cubic"}, "kernel"),
    ],
)
def test_bad_problems(changes, cause):
    with pytest.raises(ValueError, match=cause):
        solve_qp(**{"K": K, "p": 1.0, "lower": -1, "upper": 1, **changes})


@pytest.mark.parametrize(
    ("diagonal", "lower", "upper", "loss"),
    [
        (0, 0, 2, lambda u: 2 * np.maximum(0, u)),
        (0, -2, 0, lambda u: 2 * np.maximum(0, -u)),
        (0.5, -np.inf, np.inf, lambda u: u**2),
        (0.5, 0, np.inf, lambda u: np.maximum(0, u) ** 2),
        (0, -0.6, 2, lambda u: 2 * np.maximum(u, -0.3 * u)),
        (0.5, -0.8, 0.8, lambda u: 2 * huber(0.4, u)),
    ],
    ids=["hinge", "other hinge", "squared", "squared hinge", "pinball", "huber"],
)
def test_the_documented_losses_leave_no_duality_gap(diagonal, lower, upper, loss):
    targets = np.random.RandomState(0).normal(size=N)
    result = solve_qp(K, targets, lower, upper, diagonal, 1e-9, has_bias=False)
    primal_value = result.beta @ K @ result.beta / 2 + loss(targets - K @ result.beta).sum()
    assert primal_value > 1
    assert primal_value == pytest.approx(-result.objective, abs=1e-6)
