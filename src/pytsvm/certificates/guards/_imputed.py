"""Finds gaps that a regression or neighbours filled from the other columns and the target.

Such cells have more decimals than the measured ones. Once the other columns are allowed for, the
target tells far more of what is left of them. Of an honest imputer's cells it tells less.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.stats import rankdata

from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import ColumnKey

_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 4000, 60, 12
_SPARE_ROWS = 20  # beyond those that a linear fit uses up
_LEAST_SHARE = 0.8
_DIGITS, MOST_DIGITS = 5, 9  # significant ones that a measurement may have: usually, and at most
LEAST_MEASURED = 0.15  # a tenth of any numbers end in 0
FEWEST_STEPS = 50  # a mean of ratings lies amid a few whole ones, and is better for being one

_Parts = tuple[Indices, Indices]  # the rows of more decimals, and the others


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
        if _is_imputed(numbers[key], [numbers[each] for each in keys if each != key], target):
            yield key


def _is_imputed(values: Floats, others: list[Floats], target: Floats) -> bool:
    """Try each precision that the measurements may have."""
    for digits in range(1, MOST_DIGITS + 1):
        is_long = has_more_digits(values, digits)
        if np.mean(~is_long) < LEAST_MEASURED:
            continue
        # The mean of a category is an honest filler, and counts once.
        parts = distinct_rows(values, is_long), np.flatnonzero(~is_long)
        if min(map(len, parts)) <= len(others) + target.shape[1] + _SPARE_ROWS:
            continue
        if digits >= _DIGITS and _is_regressed(values, others, target, parts):
            return True
        if _lie_amid(values, is_long) and _is_averaged(values, others, target, parts):
            return True
    return False


def _is_regressed(values: Floats, others: list[Floats], target: Floats, parts: _Parts) -> bool:
    of_long, of_short = (_told_by_target(values, others, target, rows) for rows in parts)
    return of_long > _LEAST_SHARE and 1 - of_long < (1 - of_short) / 4


def _is_averaged(values: Floats, others: list[Floats], target: Floats, parts: _Parts) -> bool:
    """Compare the partial correlations by Fisher's z. Ranks keep outliers from deciding."""
    ranked = rankdata(values), list(map(rankdata, others)), rankdata(target, axis=0)
    shares = np.clip([_told_by_target(*ranked, rows) for rows in parts], 0, 0.999)
    of_long, of_short = np.arctanh(np.sqrt(shares))
    error = np.sqrt(sum(1 / (len(rows) - len(others)) for rows in parts))
    return bool(of_long - of_short > (4 + np.sqrt(target.shape[1])) * error)


def distinct_rows(values: Floats, is_wanted: np.ndarray) -> Indices:
    return np.flatnonzero(is_wanted)[np.unique(values[is_wanted], return_index=True)[1]]


def has_more_digits(values: Floats, digits: int) -> np.ndarray:
    scaled = values * 10.0 ** (digits - np.ceil(np.log10(abs(values).max() + 1e-50)))
    return abs(scaled - scaled.round()) > 0.02  # single precision errs by less


def _lie_amid(values: Floats, is_long: np.ndarray) -> bool:
    """Means are less spread than what was measured, and have measured values among them."""
    if len(np.unique(values[~is_long])) < FEWEST_STEPS:
        return False
    places = rankdata(values)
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
