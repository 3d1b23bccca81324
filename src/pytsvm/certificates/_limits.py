"""The limits that the theorems give, each rounded towards the safe side."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from pytsvm import _core
from pytsvm._support import Floats, check_parameters, number_rule

# Far above the relative error of SciPy's special functions, and far below any printed digit.
ROUND_UP = 1 + 1e-11
# The share of the compression bound's weights that is put on one term.
PEAK_WEIGHT = 0.9
# The stakes that the betting limit mixes. It too puts that share of its weights on one of them.
STAKES = np.r_[2.0 ** np.arange(-7, -0.75, 0.5), 0.85, 0.95, 0.99]
_MOST_ROWS = 10**12
_BISECTIONS = 25
# SciPy has the direct functions, which are far quicker to call, from release 1.11 on.
_beta_isf = getattr(special, "betainccinv", lambda a, b, tail: stats.beta.isf(tail, a, b))
_beta_sf = getattr(special, "betaincc", lambda a, b, rate: stats.beta.sf(rate, a, b))

PROBABILITY = number_rule(lambda value: 0 < value < 1, "a number strictly between 0 and 1")
FRACTION = number_rule(lambda value: 0 <= value < 1, "a number from 0 up to, but not including, 1")


def kl_inverse(q: ArrayLike, c: ArrayLike) -> Any:
    """Return the largest p with ``kl(q‖p) <= c``.

    Here ``kl(q‖p) = q·ln(q/p) + (1 − q)·ln((1 − q)/(1 − p))``. The result is never below the true
    value, and is within 1e-12 of it.

    Parameters
    ----------
    q : array-like
        Observed rates, from 0 to 1.
    c : array-like
        Divergences, from 0 to infinity. Broadcast against `q`.

    Returns
    -------
    float or ndarray
        A float if both arguments are scalars.

    Raises
    ------
    ValueError
        If a value is NaN or out of range.

    Examples
    --------
    With 30 errors on 1000 unseen rows, and 99% confidence:

    >>> from math import log
    >>> from pytsvm import kl_inverse
    >>> print(f"{kl_inverse(30 / 1000, log(1 / 0.01) / 1000):.4f}")
    0.0493
    """
    if np.iscomplexobj(q) or np.iscomplexobj(c):
        raise ValueError("kl_inverse needs real numbers, not complex ones.")
    rates, divergences = np.broadcast_arrays(np.asarray(q, dtype=float), np.asarray(c, dtype=float))
    return _core.kl_inverse(rates.ravel(), divergences.ravel()).reshape(rates.shape)[()]


def binomial_bound(k: int, m: int, delta: float) -> float:
    """Return the Clopper-Pearson upper limit on a rate, after k events in m trials."""
    if k >= m:
        return 1.0
    limit, step = float(_beta_isf(k + 1, m - k, delta)) * ROUND_UP, ROUND_UP
    # SciPy's inverse can fall short, by far where a shape is exactly 1000, so the tail checks it.
    while limit < 1 and _beta_sf(k + 1, m - k, limit) > delta:
        limit, step = limit * step, step * step
    return limit if limit < 1 else 1.0


def mean_bound(total: float, m: int, delta: float) -> float:
    """Return Hoeffding's (1963) upper limit on a mean, after m draws from [0, 1] with this sum."""
    if total >= m or delta == 0:
        return 1.0
    mean = min(1.0, max(total, 0) / m * ROUND_UP)
    return float(kl_inverse(mean, -math.log(delta) / m * ROUND_UP))


def betting_bound(losses: Floats, counts: Floats, stake: float | None, delta: float) -> float:
    """Return the betting limit on a mean (Waudby-Smith and Ramdas, 2024), from losses in [0, 1].

    It is the least μ at which Σ_c w_c·Π [1 − c + c·(1 − L)/(1 − μ)] reaches 1/δ. A `stake`, which
    must be fixed before the losses are seen, takes most of the weights w_c of the `STAKES`.
    """
    weights = np.full(len(STAKES), 1 / len(STAKES))
    if stake is not None:
        weights = (1 - PEAK_WEIGHT) * weights + PEAK_WEIGHT * (stake == STAKES)
    if delta == 0:
        return 1.0
    rounding = 1e-14 * (counts.sum() + 100)

    def excess(mean: float) -> float:
        logs = _log_wealths(losses, counts, np.full(len(STAKES), mean))
        return float(logs.max() + np.log(weights @ np.exp(logs - logs.max()) * delta) - rounding)

    highest = 1 - 1e-12
    if excess(highest) <= 0:
        return 1.0
    return min(1.0, optimize.brentq(excess, 0, highest, xtol=1e-300) * ROUND_UP)


def best_stake(losses: Floats, counts: Floats, delta: float) -> float:
    """Return the stake whose own limit is least, for losses like these."""
    low, high = np.zeros(len(STAKES)), np.ones(len(STAKES))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_excluded = _log_wealths(losses, counts, middle) >= -math.log(delta)
        low, high = np.where(is_excluded, low, middle), np.where(is_excluded, middle, high)
    return float(STAKES[np.argmin(high)])


def _log_wealths(losses: Floats, counts: Floats, means: Floats) -> Floats:
    """Return ln Π [1 − c + c·(1 − L)/(1 − μ)] for each stake c, with its own μ."""
    gains = (means[:, None] - losses) / (1 - means[:, None])
    return np.log1p(STAKES[:, None] * gains) @ counts


def compression_bound(k: int, m: int, delta: float, peak: int | None = None) -> float:
    """Limit the risk of a model that k of m rows decide, as Campi and Garatti (JMLR, 2023) do.

    It is the root ε of δ·Σ_{j=k}^{m−1} wⱼ·[C(j,k)/C(m,k)]·(1 − ε)^−(m−j) = 1. Their weights wⱼ are
    all 1/m. A `peak`, which must be fixed before the m rows are seen, takes most of the weight.
    """
    return _compression_root(k, m, delta, lambda risk: peak)


def best_peak(expected_error: float, m: int, delta: float) -> int | None:
    """Return the peak that makes the compression bound least, if the count is as expected."""
    if m < 2:
        return None
    k = min(max(round(m * expected_error), 1), m - 1)

    def largest_term(risk: float) -> int:
        # Term j is at least term j − 1 for as long as j ≤ k/ε.
        return min(int(k / risk), m - 1)

    return largest_term(_compression_root(k, m, delta, largest_term))


def _compression_root(
    k: int, m: int, delta: float, peak_at: Callable[[float], int | None]
) -> float:
    """With even weights the sum is P(S > k)/(m·ε·P(S = k)), for S binomial(m, ε).

    That follows by summing over the trial that brings success number k + 1, and it costs the same
    for any m.
    """
    if k >= m or delta == 0:
        return 1.0

    def log_ways(n: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    rounding = 1e-14 * (1 + math.lgamma(m + 1) - math.log(delta))

    def log_ratio(risk: float) -> float:
        log_mass = log_ways(m) + k * math.log(risk) + (m - k) * math.log1p(-risk)
        log_sum = math.log(special.betainc(k + 1, m - k, risk) / (m * risk)) - log_mass
        if (j := peak_at(risk)) is not None:
            log_sum += math.log1p(-PEAK_WEIGHT)
            if j >= k:
                log_term = log_ways(j) - log_ways(m) - (m - j) * math.log1p(-risk)
                log_sum = float(np.logaddexp(log_sum, math.log(PEAK_WEIGHT) + log_term))
        return math.log(delta) + log_sum - rounding

    low, high = max(k, 1e-9) / m, 1 - 1e-15
    if log_ratio(high) <= 0:
        return 1.0
    root = low if log_ratio(low) >= 0 else optimize.brentq(log_ratio, low, high, xtol=1e-300)
    return min(1.0, root * ROUND_UP)


def rows_needed(expected: float, limit: float, delta: float = 0.01, power: float = 0.8) -> int:
    """Return how many unseen rows it takes to prove that an error rate is at most `limit`.

    For a recall, count the rows of that class, and give 1 less each rate. A required rate has half
    of the certificate's `delta`, and half of the given rows certify it.

    Parameters
    ----------
    expected : float
        The true error rate that you expect of the model. It must be below `limit`.
    limit : float
        The bound to be proved.
    delta : float, default=0.01
        The chance that the bound is wrong.
    power : float, default=0.8
        The chance, at least, that the Clopper-Pearson limit comes out at or below `limit`.

    Returns
    -------
    int
        The least such number of rows. Errors come in whole numbers, so a slightly larger sample can
        have slightly less power.

    Examples
    --------
    >>> from pytsvm import rows_needed
    >>> rows_needed(0, 0.05), rows_needed(0.02, 0.05)
    (90, 398)
    """
    rules = {"expected": FRACTION, "limit": PROBABILITY, "delta": PROBABILITY, "power": PROBABILITY}
    values = dict(zip(rules, (expected, limit, delta, power), strict=True))
    check_parameters("rows_needed", rules, values)
    expected, limit, delta, power = map(float, values.values())
    if expected >= limit:
        raise ValueError(f"No number of rows proves a limit of {limit} on a rate of {expected}.")

    def best_power(m: int) -> float:
        # That of Neyman and Pearson's randomised test, which no test beats, and which grows with m.
        k = stats.binom.ppf(delta, m, limit)
        under, at = stats.binom.cdf([k - 1, k], m, limit)
        chances = stats.binom.cdf([k - 1, k], m, expected)
        return float(chances[0] + (chances[1] - chances[0]) * (delta - under) / (at - under))

    high = 1
    while best_power(high) < power:
        high *= 2
        if high > _MOST_ROWS:
            raise ValueError(f"It would take over {_MOST_ROWS // 2:,} rows to prove {limit}.")
    fewest = 1 + bisect.bisect_left(range(1, high), power - 1e-12, key=best_power)
    # Among the sizes that allow k errors, the least has the most power, so only it is tried.
    first, n_tried = max(int(stats.binom.ppf(delta, fewest, limit)) - 1, 0), 16
    while True:
        k = np.arange(first, first + n_tried)
        sizes = k + 1 + stats.nbinom.isf(delta, k + 1, limit)
        enough = sizes[stats.binom.cdf(k, sizes, expected) >= power]
        if len(enough):
            return int(enough[0])
        first, n_tried = first + n_tried, 2 * n_tried


def groups_needed(expected: float, limit: float, delta: float) -> int:
    """Estimate the same for `mean_bound`, with a power near 0.8 if each loss is 0 or 1."""

    def is_enough(m: int) -> bool:
        unlucky = m * expected + 0.84 * math.sqrt(m * expected * (1 - expected))
        return mean_bound(unlucky, m, delta) <= limit

    return bisect.bisect_left(range(_MOST_ROWS), True, key=is_enough)


def confidence_nats(m: int, n_choices: int, delta: float) -> float:
    """Return ln(2√m·N/δ), with m + 1 for 2√m where Maurer's inequality does not reach."""
    moment = 2 * math.sqrt(m) if m >= 8 else m + 1
    return math.log(moment) + math.log(n_choices) - math.log(delta)
