"""Finds gaps that a regression filled from the other columns and the target.

Such cells have many decimals among measurements that have few. Once the other columns are allowed
for, the target tells nearly all that is left of them, and far less of the measured ones.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from pytsvm._support import Floats
from pytsvm.certificates._sample import ColumnKey

_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 4000, 60, 12
_SPARE_ROWS = 20  # beyond those that a linear fit uses up
_LEAST_SHARE = 0.8
_DIGITS = 5  # significant ones, of a measurement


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
        is_long = _has_many_digits(numbers[key])
        n_values = len(np.unique(numbers[key][is_long]))
        if min(n_values, np.sum(~is_long)) < len(keys) + target.shape[1] + _SPARE_ROWS:
            continue
        others = [np.ones(len(is_long)), *(numbers[each] for each in keys if each != key)]
        table = np.column_stack(others)
        of_long, of_short = (
            _told_by_target(numbers[key][rows], table[rows], target[rows])
            for rows in (is_long, ~is_long)
        )
        if of_long > _LEAST_SHARE and 1 - of_long < (1 - of_short) / 4:
            yield key


def _has_many_digits(values: Floats) -> np.ndarray:
    scaled = values * 10.0 ** (_DIGITS - np.ceil(np.log10(abs(values).max() + 1e-50)))
    return abs(scaled - scaled.round()) > 0.02  # single precision errs by less


def _told_by_target(values: Floats, others: Floats, target: Floats) -> float:
    """Return the share of what the other columns leave of the values that the target explains."""
    left = _unexplained(values, others)
    # What the other columns fix, as an imputer without the target makes them, leaves mere rounding.
    if left <= 1e-6 * values.var() + 1e-24 * np.mean(values**2):
        return 0.0
    return 1 - _unexplained(values, np.column_stack([others, target])) / left


def _unexplained(values: Floats, table: Floats) -> float:
    table = table / np.maximum(abs(table).max(axis=0), 1e-50)
    return float(np.var(values - table @ np.linalg.lstsq(table, values, rcond=None)[0]))
