"""Finds gaps that a regression or neighbours filled from the other columns and the target.

Such cells have more decimals than the measured ones. Once the other columns are allowed for, the
target tells far more of what is left of them. Of an honest imputer's cells it tells less.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.stats import rankdata

from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import ColumnKey
from pytsvm.exceptions import Option, Refusal

_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 4000, 60, 12
_SPARE_ROWS = 20  # beyond those that a linear fit uses up
_LEAST_SHARE = 0.8
_DIGITS, _DIGITS_OF_A_PRICE = 5, 9  # significant ones, of what was measured
_BANDS = 10
_EASIER = 0.72  # of two normal misses, one of half the spread is the smaller with a chance of 0.7


def imputed_from_target(
    columns: Mapping[ColumnKey, np.ndarray], y: Floats, has_classes: bool
) -> Iterator[ColumnKey]:
    """For classes, `y` numbers them from 0. The imputer may have had them in any order."""
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    target = y[some, None]
    if has_classes:
        target = 1.0 * (target == np.arange(1, min(y.max() + 1, _MOST_CLASSES)))
    numbers = {
        key: values[some]
        for key, values in columns.items()
        if values.dtype.kind == "f" and np.all(abs(values[some]) < 1e50)
    }
    keys = list(numbers)[:_MOST_COLUMNS]
    for key in keys:
        values, others = numbers[key], [numbers[each] for each in keys if each != key]
        if _is_regressed(values, others, target) or _is_averaged(values, others, target):
            yield key


def refuse_computed_targets(y: Floats, predicted: Floats) -> None:
    """A regressor's target that a formula has filled lacks the noise of the measured ones."""
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    y, predicted = y[some].astype(np.float64), predicted[some]
    misses = abs(y - predicted)
    # Small targets may have more decimals and smaller misses, so like is compared with like.
    bands = (_BANDS * (rankdata(predicted) - 1) // len(y)).astype(np.intp)
    # A floor, a ceiling and large amounts are round by nature. Noise is so on both sides.
    is_inside = (y.min() < y) & (y < y.max())
    sides = [is_inside & (y < predicted), is_inside & (y > predicted)]
    for digits in range(1, _DIGITS_OF_A_PRICE + 1):
        is_long = _has_more_digits(y, digits)
        long, shorts = _distinct_rows(y, is_long), (np.flatnonzero(~is_long & own) for own in sides)
        if all(_miss_by_less(misses, long, short, bands) for short in shorts):
            raise Refusal(
                "Many targets have more decimals than the rest, and lie far nearer to their "
                "predictions, as if a formula had filled gaps. They are easier than any new row. "
                "Leave out the rows whose target is not known. If those values were measured, say ",
                Option("allow_copies", True),
                ".",
            )


def _miss_by_less(misses: Floats, long: Indices, short: Indices, bands: Indices) -> bool:
    """Compare the pairs of a long and a short row in each band, by van Elteren's rank test."""
    n_less = n_pairs = variance = 0.0
    for band in range(_BANDS):
        own, others = (np.sort(misses[rows[bands[rows] == band]]) for rows in (long, short))
        n_less += np.searchsorted(own, others).sum()
        n_pairs += len(own) * len(others)
        variance += len(own) * len(others) * (len(own) + len(others) + 1) / 12
    return bool(n_less > max(_EASIER * n_pairs, n_pairs / 2 + 3.5 * np.sqrt(variance)))


def _is_regressed(values: Floats, others: list[Floats], target: Floats) -> bool:
    is_long = _has_more_digits(values, _DIGITS)
    long, short = _distinct_rows(values, is_long), np.flatnonzero(~is_long)
    if min(len(long), len(short)) < _fewest_rows(others, target):
        return False
    of_long, of_short = (_told_by_target(values, others, target, rows) for rows in (is_long, short))
    return of_long > _LEAST_SHARE and 1 - of_long < (1 - of_short) / 4


def _is_averaged(values: Floats, others: list[Floats], target: Floats) -> bool:
    """The mean of five neighbours has just one more decimal. Ranks keep outliers from deciding."""
    places = rankdata(values)
    for digits in range(1, _DIGITS + 1):
        is_long = _has_more_digits(values, digits)
        # The mean of a category is an honest filler, and counts once.
        parts = _distinct_rows(values, is_long), np.flatnonzero(~is_long)
        n_spare = np.array([len(rows) for rows in parts]) - len(others)
        if min(map(len, parts)) < _fewest_rows(others, target) or not _lie_amid(places, is_long):
            continue
        ranked = places, list(map(rankdata, others)), rankdata(target, axis=0)
        shares = np.clip([_told_by_target(*ranked, rows) for rows in parts], 0, 0.999)
        of_long, of_short = np.arctanh(np.sqrt(shares))  # Fisher's z
        if of_long - of_short > (4 + np.sqrt(target.shape[1])) * np.sqrt(np.sum(1 / n_spare)):
            return True
    return False


def _fewest_rows(others: list[Floats], target: Floats) -> int:
    return 1 + len(others) + target.shape[1] + _SPARE_ROWS


def _distinct_rows(values: Floats, is_wanted: np.ndarray) -> Indices:
    return np.flatnonzero(is_wanted)[np.unique(values[is_wanted], return_index=True)[1]]


def _has_more_digits(values: Floats, digits: int) -> np.ndarray:
    scaled = values * 10.0 ** (digits - np.ceil(np.log10(abs(values).max() + 1e-50)))
    return abs(scaled - scaled.round()) > 0.02  # single precision errs by less


def _lie_amid(places: Floats, is_long: np.ndarray) -> bool:
    """Means are less spread than what was measured, and have measured values among them."""
    long, short = places[is_long], places[~is_long]
    low, high = np.quantile(long, [0.25, 0.75])
    return bool(long.std() < 0.9 * short.std() and np.mean((low < short) & (short < high)) > 0.15)


def _told_by_target(
    values: Floats, others: list[Floats], target: Floats, rows: np.ndarray
) -> float:
    """Return the share of what the other columns leave of the values that the target explains."""
    table = np.column_stack([np.ones(len(values)), *others])[rows]
    values = values[rows]
    left = _unexplained(values, table)
    # What the other columns fix, as an imputer without the target makes them, leaves mere rounding.
    if left <= 1e-6 * values.var() + 1e-24 * np.mean(values**2):
        return 0.0
    return 1 - _unexplained(values, np.column_stack([table, target[rows]])) / left


def _unexplained(values: Floats, table: Floats) -> float:
    table = table / np.maximum(abs(table).max(axis=0), 1e-50)
    return float(np.var(values - table @ np.linalg.lstsq(table, values, rcond=None)[0]))
