"""Whether a rate moves from one period of the certifying rows to the next."""

from collections.abc import Sequence

import numpy as np

from pytsvm.certificates._bounds import Bound


def moving_rates(periods: Sequence[Bound]) -> list[Bound]:
    """Return the latest bound of each rate that has a clear trend, or limits that do not meet."""
    by_rate: dict[tuple[str, str], list[Bound]] = {}
    for bound in periods:
        by_rate.setdefault((bound.name, repr(bound.label)), []).append(bound)
    return [
        own[-1]
        for own in by_rate.values()
        if min(each.high for each in own) < max(each.low for each in own) or _has_trend(own)
    ]


def _has_trend(periods: Sequence[Bound]) -> bool:
    """Cochran and Armitage's test, which a steady rate fails once in a hundred times."""
    sizes = np.array([each.n for each in periods])
    rates = np.array([each.observed or 0 for each in periods])
    if not sizes.any() or periods[0].name == "cost":  # which may vary more than a rate
        return False
    places = np.arange(len(sizes)) - np.average(np.arange(len(sizes)), weights=sizes)
    mean = np.average(rates, weights=sizes)
    rise, variance = sizes * places @ (rates - mean), mean * (1 - mean) * (sizes @ places**2)
    return bool(variance > 0 and rise**2 > 2.58**2 * variance)
