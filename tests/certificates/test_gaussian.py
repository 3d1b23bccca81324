import itertools

import numpy as np
import pytest
from certificates import reference
from scipy.special import ndtr

from pytsvm import _core, kl_inverse

ZERO_MEAN = [(0.0, 0.0, 0.5)]


@pytest.mark.parametrize("n_sides", [1, 2])
@pytest.mark.parametrize("theta", [0.0, 2.0])
def test_loss_is_rounded_up(n_sides, theta):
    margins = np.random.default_rng(0).normal(0.1, 0.1, (50_000, n_sides))
    scales = [20.0, 7.0][:n_sides]
    loss = _core.gaussian_loss(margins, scales, theta)
    assert 0 < loss - reference.gaussian_loss(margins, scales, theta) < 1e-12
    assert _core.gaussian_loss(margins, scales, theta, n_threads=2) == loss


@pytest.mark.parametrize("theta", [0.0, 1.0, 2.0, 3.0])
def test_a_wrong_twin_prediction_loses_at_least_phi_of_theta(theta):
    sizes = [0, 1e-3, 0.3, 1, 2, 3, 5, 40]
    for a, b, sign in itertools.product(sizes, sizes, [1, -1]):
        assert _core.gaussian_loss([[-sign * a, sign * b]], [1, 1], theta) >= ndtr(theta)


@pytest.mark.parametrize("seed", range(12))
def test_search_is_as_good_as_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    n_sides, theta, m = 1 + seed % 2, float(seed % 3), 300
    size = 10 ** rng.uniform(-1.5, -0.7, n_sides)
    margins = size * rng.normal(1, rng.uniform(0.2, 1, n_sides), (m, n_sides))
    margins[rng.random(m) < 0.3] *= -1 if n_sides == 2 else 1
    learnt = [(eta**2 / 2, -0.99 * eta, 0.5) for eta in (3, 10, 30, 100)]
    priors = [ZERO_MEAN, learnt, [(3.4, 0.0, 0.01)]][seed // 4]

    def cost(u):
        return np.min([k0 + k1 * u + k2 * u**2 for k0, k1, k2 in priors], axis=0)

    [(scales, estimate)] = _core.search_scales(margins, [priors] * n_sides, 10.0, [theta])
    loss = reference.gaussian_loss(margins, scales, theta)
    found = kl_inverse(loss, (cost(np.array(scales)).sum() + 10) / m)

    u = np.geomspace(0.1, 2000, 300)
    a, b = np.outer(u, margins[:, 0]), np.outer(u, margins[:, -1])
    if n_sides == 1:
        losses, costs = ndtr(theta - a).mean(axis=1), cost(u)
    else:
        right = ndtr(a - theta) @ ndtr(b - theta).T + ndtr(-a - theta) @ ndtr(-b - theta).T
        losses, costs = np.clip(1 - right / m, 0, 1), cost(u)[:, None] + cost(u)
    assert found <= kl_inverse(losses, (costs + 10) / m).min() * 1.003
    assert estimate == pytest.approx(found, rel=0.01)


@pytest.mark.parametrize(
    ("margins", "scales", "theta"),
    [
        (np.empty((0, 1)), [1], 0),
        ([1.0], [1], 0),
        ([[0.1, 0.1, 0.1]], [1, 1, 1], 0),
        ([[np.nan]], [1], 0),
        ([[0.1]], [], 0),
        ([[0.1]], [np.inf], 0),
        ([[0.1]], [1], -1),
    ],
)
def test_loss_refuses_bad_input(margins, scales, theta):
    with pytest.raises(ValueError, match=r"margins|scales"):
        _core.gaussian_loss(margins, scales, theta)


@pytest.mark.parametrize(
    ("divergences", "confidence"),
    [([], 1), ([[]], 1), ([[(0, 0, 0)]], 1), ([[(np.nan, 0, 1)]], 1), ([ZERO_MEAN], np.nan)],
)
def test_search_refuses_bad_input(divergences, confidence):
    with pytest.raises(ValueError, match=r"divergence|prior|confidence"):
        _core.search_scales([[0.1]], divergences, confidence, [0.0])
