"""Refuses a regressor's target whose gaps were filled, since such rows are easier than new ones."""

from fractions import Fraction

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, distinct_codes
from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._carried import is_interpolated
from pytsvm.certificates.guards._examined import equal_pairs, ranks
from pytsvm.certificates.guards._filled import FEWEST_FILLED, IF_MEASURED, stray_mean
from pytsvm.certificates.guards._imputed import (
    FEWEST_STEPS,
    distinct_rows,
    has_more_digits,
    precisions,
)
from pytsvm.certificates.guards._piles import is_filled_in_each, tallest_pile
from pytsvm.exceptions import Refusal

_MOST_COLUMNS, _MOST_ROWS = 50, 10_000
_MOST_IN_CELLS, _MOST_KEYS = 50_000, 3
_BANDS = 10
_EASIER = 0.72  # of two normal misses, one of half the spread is the smaller with a chance of 0.7


def refuse_filled_target(sample: Sample) -> None:
    if _has_filled_target(sample):
        raise _refusal("the target's mean or median as their target, or that of their category")
    if is_interpolated(sample.y[:_MOST_ROWS].astype(np.float64)) and not _has_sweep(sample):
        raise _refusal("a target just halfway between those above and below")


def _has_sweep(sample: Sample) -> bool:
    """Return whether the target runs straight just where a setting rises in even steps."""
    y = sample.y[:_MOST_ROWS].astype(np.float64)
    is_straight = abs(np.diff(y, 2)) < 0.1 * y.std()
    for values in sample.columns().values():
        if values.dtype.kind == "f" and np.all(abs(first := values[:_MOST_ROWS]) < 1e50):
            steps = np.diff(first)
            is_even = np.isclose(steps[1:], steps[:-1], atol=0) & (steps[1:] != 0)
            if is_even.mean() > 0.3 and is_straight[is_even].mean() > 0.8:
                return True
    return False


def refuse_predicted_target(y: Floats, predicted: Floats) -> None:
    """A model that is right by skill also misses by little, and by the same amount, often."""
    is_hit = np.isclose(y, predicted, rtol=1e-12, atol=0)  # the last bits depend on the batch
    fractions, powers = np.frexp((y - predicted)[~is_hit])
    rounded = np.ldexp(fractions.astype(np.float32).astype(np.float64), powers)
    misses = np.unique(rounded, return_counts=True)[1]
    fewest = max(len(y) / 30, 10 * misses.max(initial=0))
    if min(len(np.unique(y[is_hit])), len(misses)) >= ENOUGH_VALUES and is_hit.sum() >= fewest:
        raise _refusal("just their prediction as their target")


def refuse_computed_targets(y: Floats, predicted: Floats) -> None:
    """What a formula has filled in has far more decimals than what was measured, and no noise."""
    some = np.flatnonzero(np.isfinite(predicted))[:: len(y) // _MOST_ROWS + 1]
    y, predicted = y[some].astype(np.float64), predicted[some]
    if not _are_rates(y) and any(_are_long_ones_easier(own, y, predicted) for own in _scales(y)):
        raise _refusal("a target of more decimals than the rest, and far nearer to its prediction")


def _refusal(sign: str) -> Refusal:
    return Refusal(
        f"Many rows have {sign}, as if gaps had been filled. They are easier than any new row. "
        "Leave out the rows whose target is not known.",
        *IF_MEASURED,
    )


def _are_rates(y: Floats) -> bool:
    """A share or a mean rating has both more decimals and less noise the more it counts."""
    return all(
        0 <= value <= 100 and abs(Fraction(value).limit_denominator(100_000) - value) < 1e-13
        for value in y[:: len(y) // 100 + 1].tolist()
    )


def _scales(y: Floats) -> list[Floats]:
    """A logarithm may have been taken after the gaps were filled."""
    with np.errstate(over="ignore"):
        return [each for each in (y, np.exp(y), 10**y) if len(y) and np.isfinite(each).all()]


def _are_long_ones_easier(written: Floats, y: Floats, predicted: Floats) -> bool:
    # Small targets may have more decimals and smaller misses, so like is compared with like.
    bands = np.argsort(np.argsort(predicted)) * _BANDS // len(y)
    # A floor, a ceiling and large amounts are round by nature. Noise is so on both sides.
    is_inside = (y.min() < y) & (y < y.max())
    sides = [is_inside & (y < predicted), is_inside & (y > predicted)]
    for digits, is_long in precisions(written):
        if len(np.unique(y[~is_long])) < FEWEST_STEPS:
            continue
        long = distinct_rows(y, has_more_digits(written, digits + 2) & is_long)
        shorts = (np.flatnonzero(~is_long & side) for side in sides)
        if all(_miss_by_less(abs(y - predicted), long, short, bands) for short in shorts):
            return True
    return False


def _miss_by_less(misses: Floats, long: Indices, short: Indices, bands: Indices) -> bool:
    """Compare the pairs of a long and a short row in each band, by van Elteren's rank test."""
    n_less = n_pairs = variance = 0.0
    for band in range(_BANDS):
        own, others = (np.sort(misses[rows[bands[rows] == band]]) for rows in (long, short))
        n_less += np.searchsorted(own, others).sum()
        n_pairs += len(own) * len(others)
        variance += len(own) * len(others) * (len(own) + len(others) + 1) / 12
    return bool(n_less > max(_EASIER * n_pairs, n_pairs / 2 + 3.5 * np.sqrt(variance)))


def _has_filled_target(sample: Sample) -> bool:
    """The gaps may have been filled in all rows at once, or in each category."""
    y = sample.y.astype(np.float64)
    if _is_filled(y) or any(stray_mean(each) is not None for each in _scales(y)):
        return True
    y = y[:_MOST_IN_CELLS]
    counts = np.unique(y, return_counts=True)[1]
    if counts.max() < 3:
        return False
    columns = list(sample.columns().values())[:_MOST_COLUMNS]
    categories = [distinct_codes(values[: len(y)])[1] for values in columns]
    if _is_filled_in_cells(y, [codes for codes in categories if 0 < codes.max() < len(y) / 5]):
        return True
    if counts.max() < max(FEWEST_FILLED, 10 * np.median(counts)):
        return False
    for codes in categories:
        largest = [y[codes == code] for code in np.argsort(-np.bincount(codes))[:2]]
        if any(all(map(_is_filled, own)) for own in zip(*map(_scales, largest), strict=False)):
            return True
    return False


def _is_filled_in_cells(y: Floats, categories: list[Indices]) -> bool:
    """Small cells of up to three categories tell little each, and much if nearly all agree."""
    first, second = equal_pairs(y)

    def lift(codes: Indices) -> float:
        """How much more often rows of one target have one category than any two rows do."""
        chance = np.sum((np.bincount(codes) / len(codes)) ** 2)
        return float((np.mean(codes[first] == codes[second]) - chance) / (1 - chance))

    if len(y) - len(first) < ENOUGH_VALUES:
        return False
    cells: Indices = np.zeros(len(y), dtype=np.intp)
    for codes in sorted(categories, key=lift, reverse=True)[:_MOST_KEYS]:
        cells = ranks(cells * len(y) + codes)
        if is_filled_in_each(y, cells):
            return True
    return False


def _is_filled(target: Floats) -> bool:
    """Return whether one value at the centre of the others is far commoner than any of them."""
    distinct, counts = np.unique(target, return_counts=True)
    if len(distinct) < ENOUGH_VALUES:
        return False
    filler, count, next_count = tallest_pile(distinct, counts)
    if count < max(FEWEST_FILLED, len(target) / 30, 10 * next_count):
        return False
    others = (target[target != filler] - filler) / np.ptp(target)
    miss = min(abs(others.mean()), abs(np.median(others)))
    return bool(miss < 0.05 * min(others.std(), 2 * np.median(abs(others))))
