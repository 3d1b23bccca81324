"""A polynomial kernel on skewed rows is nearly singular, and must not make the solver crawl."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel

from pytsvm import SVC, SVR, NuSVR, solve_qp

KERNEL = {"kernel": "poly", "gamma": 0.5, "coef0": 1}


def skewed(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 2, (n_rows, 2))
    return 40 * X / X.max(), rng.normal(size=n_rows)


@pytest.mark.parametrize("model", [SVR(C=30), NuSVR(C=30), SVC(C=1000)], ids=repr)
@pytest.mark.parametrize(("n_rows", "seed"), [(30, 0), (30, 2), (100, 1), (300, 3)])
def test_the_steps_are_in_proportion_to_the_rows(model, n_rows, seed):
    X, y = skewed(n_rows, seed)
    model.set_params(**KERNEL).fit(X, y > 0 if isinstance(model, SVC) else y)
    assert model.converged_
    assert np.max(model.n_iter_) < 5000 * n_rows


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize("seed", [0, 2])
def test_the_duality_gap_closes(seed, has_bias):
    X, y = skewed(30, seed)
    found = solve_qp(X, y, -30, 30, epsilon=0.1, has_bias=has_bias, **KERNEL)
    Kb = polynomial_kernel(X, gamma=0.5, coef0=1) @ found.beta
    primal = found.beta @ Kb / 2 + 30 * np.maximum(abs(y - Kb - found.bias) - 0.1, 0).sum()
    dual = y @ found.beta - found.beta @ Kb / 2 - 0.1 * abs(found.beta).sum()
    assert found.status == "converged"
    assert 30_000 < found.n_iter < 150_000
    assert abs(found.beta).max() <= 30
    assert found.equality_residual < 1e-8
    assert primal == pytest.approx(dual, rel=1e-3)
