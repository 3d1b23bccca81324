"""Finds the columns from which a regressor's target follows exactly, as a total from its parts."""

from collections.abc import Mapping

import numpy as np

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats

_SOME_ROWS, _MOST_COLUMNS, _MOST_TERMS = 1000, 100, 6
# As shares of the target's standard deviation.
_ROUNDING, _LEAST_TERM = 2e-3, 0.01


def terms_of_target(columns: Mapping[str, np.ndarray], y: np.ndarray) -> list[str]:
    """Return a few columns of which the target is a weighted sum or a product, if there are any."""
    some = slice(None, None, len(y) // _SOME_ROWS + 1)
    numbers = {name: own[some] for name, own in columns.items() if own.dtype.kind == "f"}
    target = y[some].astype(np.float64)
    with np.errstate(all="ignore"):
        logarithms = {name: np.log(own) for name, own in numbers.items()}
        return _terms(numbers, target) or _terms(logarithms, np.log(target))


def _terms(columns: Mapping[str, Floats], y: Floats) -> list[str]:
    names = [name for name, own in columns.items() if np.mean(abs(own) < 1e50) > 0.9]
    names = names[-_MOST_COLUMNS:]
    table = np.column_stack([y, *(columns[name] for name in names)])
    table = table[np.all(abs(table) < 1e50, axis=1)]
    if not names or len(table) < len(names) + ENOUGH_VALUES or not np.ptp(table[:, 0]):
        return []
    table -= table.mean(axis=0)
    table /= np.maximum(table.std(axis=0), 1e-100)
    weights = np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=1e-6)[0]
    terms = [name for name, weight in zip(names, weights, strict=True) if abs(weight) > _LEAST_TERM]
    is_exact = np.std(table[:, 0] - table[:, 1:] @ weights) < _ROUNDING
    return terms if is_exact and len(terms) <= _MOST_TERMS else []
