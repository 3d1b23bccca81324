import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pytsvm.extremes import simulate


@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_a_seed_repeats_the_trials(seed):
    assert_array_equal(simulate(5, random_state=seed(1)), simulate(5, random_state=seed(1)))
    assert np.any(simulate(5, random_state=seed(1)) != simulate(5, random_state=seed(2)))


def test_a_million_trials_need_little_more_memory_than_their_result():
    tracemalloc.start()
    errors = simulate(10_000, 4, "pitman", n_trials=10**6, random_state=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert errors.shape == (10**6,)
    assert peak < 2.5 * errors.nbytes


def test_uniform_distributions_give_the_default():
    given = {"positive": stats.uniform(0, 1), "negative": stats.uniform(-3, 3)}
    default = simulate(9, 3, "sqrt", random_state=0)
    assert_allclose(simulate(9, 3, "sqrt", random_state=0, **given), default, atol=1e-14)


@pytest.mark.skipif(not hasattr(stats, "Uniform"), reason="SciPy's newer interface is absent")
def test_scipys_newer_distributions_are_taken():
    given = {"positive": stats.Uniform(a=0, b=1), "negative": stats.Uniform(a=-1, b=0)}
    assert_allclose(simulate(9, random_state=0, **given), simulate(9, random_state=0), atol=1e-14)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        (stats.expon(loc=2), stats.beta(2, 3, loc=-1, scale=3)),
        (stats.norm(2, 1), stats.norm(-2, 2)),
    ],
)
def test_other_distributions_agree_with_whole_samples(positive, negative):
    rng = np.random.default_rng(0)
    lowest = positive.rvs((20_000, 6), random_state=rng).min(axis=1)
    s = (lowest + negative.rvs((20_000, 6), random_state=rng).max(axis=1)) / 2
    expected = (positive.cdf(s) + negative.sf(s)) / 2
    errors = simulate(6, n_trials=20_000, random_state=1, positive=positive, negative=negative)
    assert stats.ks_2samp(errors, expected).pvalue > 1e-3


def test_a_quarter_over_t_is_not_universal():
    """With a density that falls linearly to 0, t × error tends to (√E₁ − √E₂)²/8."""
    thin = {"positive": stats.beta(2, 1), "negative": stats.beta(1, 2, loc=-1)}
    errors = 10**4 * simulate(10**4, n_trials=50_000, random_state=0, **thin)
    assert abs(errors.mean() - (2 - np.pi / 2) / 8) < 4 * stats.sem(errors)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_trials", 0),
        ("random_state", "seed"),
        ("random_state", -1),
        ("positive", "uniform"),
        ("positive", stats.beta),
        ("positive", stats.poisson(3)),
        ("negative", stats.norm(0, -1)),
        ("negative", stats.norm([0, 1])),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        simulate(5, **{name: value})
