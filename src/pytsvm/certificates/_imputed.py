"""Finds gaps that a regression filled from the other columns and the target.

Such cells have many decimals among measurements that have few. Once the other columns are allowed
for, the target tells nearly all that is left of them, and far less of the measured ones.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from pytsvm._support import Floats
from pytsvm.certificates._sample import ColumnKey

_MOST_ROWS, _MOST_COLUMNS = 4000, 60
_SPARE_ROWS = 20  # beyond those that a linear fit uses up
_LEAST_SHARE = 0.8
_DIGITS = 5  # significant ones, of a measurement


def imputed_from_target(columns: Mapping[ColumnKey, np.ndarray], y: Floats) -> Iterator[ColumnKey]:
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    numbers = {
        key: values[some]
        for key, values in columns.items()
        if values.dtype.kind == "f" and np.all(abs(values[some]) < 1e50)
    }
    keys = list(numbers)[:_MOST_COLUMNS]
    for key in keys:
        is_long = _has_many_digits(numbers[key])
        n_values = len(np.unique(numbers[key][is_long]))
        if min(n_values, np.sum(~is_long)) < len(keys) + _SPARE_ROWS:
            continue
        others = [np.ones(len(is_long)), *(numbers[each] for each in keys if each != key)]
        table = np.column_stack([*others, numbers[key], y[some]])
        of_long, of_short = _told_by_target(table[is_long]), _told_by_target(table[~is_long])
        if of_long > _LEAST_SHARE and 1 - of_long < (1 - of_short) / 4:
            yield key


def _has_many_digits(values: Floats) -> np.ndarray:
    scaled = values * 10.0 ** (_DIGITS - np.ceil(np.log10(abs(values).max() + 1e-50)))
    return abs(scaled - scaled.round()) > 0.02  # single precision errs by less


def _told_by_target(table: Floats) -> float:
    """Return the squared partial correlation of the last two columns, given all the others."""
    table = table / np.maximum(abs(table).max(axis=0), 1e-50)
    others, both = table[:, :-2], table[:, -2:]
    left = both - others @ np.linalg.lstsq(others, both, rcond=None)[0]
    # What the other columns fix, as an imputer without the target makes them, leaves mere rounding.
    if np.any(left.std(axis=0) <= 1e-3 * both.std(axis=0) + 1e-12):
        return 0.0
    return float(np.corrcoef(left.T)[0, 1] ** 2)
