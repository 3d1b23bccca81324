import itertools

import mpmath
import numpy as np
import pytest
from certificates import reference
from scipy import stats

from pytsvm import rows_needed
from pytsvm.certificates._limits import (
    STAKES,
    best_peak,
    best_stake,
    betting_bound,
    binomial_bound,
    compression_bound,
)

CASES = [
    (k, m, delta)
    for m, delta in itertools.product([1, 2, 7, 300], [0.999, 0.3, 0.01, 1e-21])
    for k in sorted({0, 1, m // 10, m // 2, m - 1} - {m})
]


def test_binomial_bound_is_just_above_the_root():
    def tail(k, m, p):
        p = mpmath.mpf(p)
        return sum(mpmath.binomial(m, j) * p**j * (1 - p) ** (m - j) for j in range(k + 1))

    with mpmath.workdps(50):
        for k, m, delta in CASES:
            bound = binomial_bound(k, m, delta)
            assert tail(k, m, bound) <= delta <= tail(k, m, bound - 1e-10)


@pytest.mark.parametrize("m", [10**6, 10**7, 10**9])
def test_binomial_bound_holds_where_the_inverse_of_the_beta_function_falls_short(m):
    def tail(p):
        p = mpmath.mpf(p)
        return sum(mpmath.binomial(m, j) * p**j * (1 - p) ** (m - j) for j in range(1000))

    bound = binomial_bound(999, m, 1e-4)
    with mpmath.workdps(30):
        assert tail(bound) <= 1e-4 <= tail(bound / 1.05)


def test_compression_bound_is_just_above_the_root():
    def total(k, m, delta, risk):
        rest = 1 - mpmath.mpf(risk)
        terms = (mpmath.binomial(j, k) * rest ** (j - m) for j in range(k, m))
        return mpmath.mpf(delta) / m * sum(terms) / mpmath.binomial(m, k)

    with mpmath.workdps(50):
        for k, m, delta in CASES:
            bound = compression_bound(k, m, delta)
            assert bound == 1 or total(k, m, delta, bound) >= 1
            assert total(k, m, delta, bound - 1e-10) <= 1


@pytest.mark.parametrize(("k", "m"), [(0, 200_000), (3, 200_000), (60_000, 200_000)])
def test_large_samples(k, m):
    assert compression_bound(k, m, 0.01) == pytest.approx(reference.compression(k, m, 0.01), 1e-7)
    assert binomial_bound(k, m, 0.01) == pytest.approx(reference.binomial(k, m, 0.01), 1e-7)


@pytest.mark.parametrize("bound", [binomial_bound, compression_bound])
def test_vacuous_cases(bound):
    assert bound(5, 5, 0.01) == 1
    assert bound(1, 5, 0.0) == 1


def test_the_weighted_compression_bound_is_just_above_the_root():
    def total(k, m, delta, peak, risk):
        rest = 1 - mpmath.mpf(risk)
        weights = {j: mpmath.mpf(1) / (10 * m) + mpmath.mpf(9) / 10 * (j == peak) for j in range(m)}
        terms = (weights[j] * mpmath.binomial(j, k) * rest ** (j - m) for j in range(k, m))
        return delta * sum(terms) / mpmath.binomial(m, k)

    with mpmath.workdps(50):
        for k, m, delta in [case for case in CASES if case[1] < 300] + [(15, 300, 0.01)]:
            for peak in {0, 2 * m // 3, m - 1}:
                bound = compression_bound(k, m, delta, peak)
                assert bound == 1 or total(k, m, delta, peak, bound) >= 1
                assert total(k, m, delta, peak, bound - 1e-9) <= 1


@pytest.mark.parametrize(("error", "m", "k"), [(0.1, 60, 6), (0, 50, 1), (1, 9, 8), (0.3, 2, 1)])
def test_the_peak_is_the_best_for_the_expected_count(error, m, k):
    least = min(reference.compression(k, m, 0.01, j) for j in range(m))
    assert compression_bound(k, m, 0.01, best_peak(error, m, 0.01)) == pytest.approx(least)


@pytest.mark.parametrize(
    ("expected", "limit", "delta", "power"),
    [(0, 0.2, 0.005, 0.8), (0.02, 0.05, 0.01, 0.8), (0.3, 0.4, 0.2, 0.3), (0.5, 0.99, 0.5, 0.99)]
    + [(0.1, limit, 0.05, 0.9) for limit in (0.15, 0.2, 0.31, 0.7)],
)
def test_rows_needed_is_the_least_size_with_that_power(expected, limit, delta, power):
    def chance(m):
        k = np.arange(m)
        return stats.binom.pmf(k, m, expected)[stats.binom.cdf(k, m, limit) <= delta].sum()

    least = next(m for m in itertools.count(1) if chance(m) >= power)
    assert rows_needed(expected, limit, delta, power) == least


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0.1, 0.1), "No number of rows"),
        ((-0.1, 0.1), "'expected'"),
        ((0, 5), "'limit'"),
        ((0, 0.1, 0), "'delta'"),
        ((0, 0.1, 0.1, 1), "'power'"),
        ((0, 1e-15), "over 500,000,000,000 rows"),
    ],
)
def test_rows_needed_refuses(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        rows_needed(*arguments)


@pytest.mark.parametrize("delta", [0.5, 0.01, 1e-21])
@pytest.mark.parametrize("at", [None, 0, 9, 15])
@pytest.mark.parametrize(
    ("losses", "counts"),
    [([0], [1]), ([0], [10**6]), ([0, 0.1, 1], [50, 30, 2]), ([0.3, 0.4], [9999, 1]), ([1], [5])],
)
def test_the_betting_limit_is_just_above_the_root(losses, counts, at, delta):
    def wealth(mean):
        total, rest = 0, 1 - mpmath.mpf(mean)
        for place, stake in enumerate(map(mpmath.mpf, reference.STAKES)):
            weight = 1 / 16 if at is None else 0.1 / 16 + 0.9 * (place == at)
            factors = [1 - stake + stake * (1 - mpmath.mpf(loss)) / rest for loss in losses]
            total += weight * mpmath.fprod(map(pow, factors, counts))
        return total * delta

    stake = None if at is None else STAKES[at]
    bound = betting_bound(np.array(losses, float), np.array(counts), stake, delta)
    with mpmath.workdps(50):
        assert bound == 1 or wealth(bound) >= 1
        assert wealth(bound - 1e-9) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_the_stake_is_the_best_for_the_expected_losses(seed):
    losses = np.random.default_rng(seed).binomial(10, 0.02 + 0.1 * seed, 200) / 10
    stake = best_stake(*np.unique(losses, return_counts=True), 0.01)
    least = min(reference.betting(losses, 0.01, each) for each in reference.STAKES)
    assert reference.betting(losses, 0.01, stake) == pytest.approx(least, rel=1e-3)
    assert least < 0.9 * reference.hoeffding(losses.sum(), 200, 0.01)
