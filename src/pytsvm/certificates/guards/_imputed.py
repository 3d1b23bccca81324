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
_DIGITS, _MOST_DIGITS = 5, 9  # significant ones that a measurement may have: usually, and at most
_LEAST_MEASURED = 0.15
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
    keys = list(numbers)
    if len(keys) > _MOST_COLUMNS:
        keys = sorted(keys, key=lambda key: not _has_two_precisions(numbers[key]))[:_MOST_COLUMNS]
    if not keys:
        return
    table = np.column_stack([numbers[key] for key in keys])
    ranked = rankdata(table, axis=0), rankdata(target, axis=0)  # so that no outlier decides
    for at, key in enumerate(keys):
        for digits, is_long in precisions(table[:, at]):
            # The mean of a category is an honest filler, and counts once.
            parts = distinct_rows(table[:, at], is_long), np.flatnonzero(~is_long)
            if min(map(len, parts)) < len(keys) + target.shape[1] + _SPARE_ROWS:
                continue
            is_regressed = _is_regressed(table, target, at, parts, digits)
            if is_regressed or _is_averaged(*ranked, at, parts, is_long):
                yield key
                break


def precisions(values: Floats) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each count of digits that the measurements may have, and which values have more."""
    n_short = _LEAST_MEASURED * len(values)
    for digits in range(1, _MOST_DIGITS + 1):
        is_long = has_more_digits(values, digits)
        # A tenth of any numbers end in 0, so a further digit must bring in more than that.
        if np.sum(~is_long) > n_short:
            yield digits, is_long
            n_short = np.sum(~is_long) + _LEAST_MEASURED * np.sum(is_long)


def _has_two_precisions(values: Floats) -> bool:
    return any(
        has_more_digits(values, digits + 1).sum() >= _SPARE_ROWS for digits, _ in precisions(values)
    )


def _is_regressed(table: Floats, target: Floats, at: int, parts: _Parts, digits: int) -> bool:
    if has_more_digits(table[parts[0], at], max(digits + 1, _DIGITS)).mean() < 0.5:
        return False
    of_long, of_short = (_told_by_target(table[rows], target[rows], at) for rows in parts)
    return of_long > _LEAST_SHARE and 1 - of_long < (1 - of_short) / 4


def _is_averaged(
    ranks: Floats, target: Floats, at: int, parts: _Parts, is_long: np.ndarray
) -> bool:
    """Compare the partial correlations by Fisher's z."""
    if not _lie_amid(ranks[is_long, at], ranks[~is_long, at]):
        return False
    shares = np.clip([_told_by_target(ranks[rows], target[rows], at) for rows in parts], 0, 0.999)
    of_long, of_short = np.arctanh(np.sqrt(shares))
    error = np.sqrt(sum(1 / (len(rows) - ranks.shape[1]) for rows in parts))
    return bool(of_long - of_short > (4 + np.sqrt(target.shape[1])) * error)


def distinct_rows(values: Floats, is_wanted: np.ndarray) -> Indices:
    return np.flatnonzero(is_wanted)[np.unique(values[is_wanted], return_index=True)[1]]


def has_more_digits(values: Floats, digits: int) -> np.ndarray:
    scaled = values * 10.0 ** (digits - np.ceil(np.log10(abs(values).max() + 1e-50)))
    return abs(scaled - scaled.round()) > 0.02  # single precision errs by less


def _lie_amid(long: Floats, short: Floats) -> bool:
    """Means are less spread than what was measured, and have measured values among them."""
    if long.std() >= 0.9 * short.std() or len(np.unique(short)) < FEWEST_STEPS:
        return False
    low, high = np.quantile(long, [0.25, 0.75])
    return bool(np.mean((low < short) & (short < high)) > 0.15)


def _told_by_target(table: Floats, target: Floats, at: int) -> float:
    """Return the share of what the other columns leave of this one that the target explains."""
    values, others = table[:, at], np.delete(table, at, axis=1)
    left = _unexplained(values, others)
    # What the other columns fix, as an imputer without the target makes them, leaves mere rounding.
    if left <= 1e-6 * values.var() + 1e-24 * np.mean(values**2):
        return 0.0
    return 1 - _unexplained(values, np.column_stack([others, target])) / left


def _unexplained(values: Floats, table: Floats) -> float:
    table = table - table.mean(axis=0)
    table /= np.maximum(abs(table).max(axis=0), 1e-50)
    weights = np.linalg.lstsq(table.T @ table, (values - values.mean()) @ table, rcond=None)[0]
    return float(np.var(values - table @ weights))
