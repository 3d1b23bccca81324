"""Reads the numbers and dates that a frame holds as objects, or as texts among placeholders."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._counters import are_written_dates
from pytsvm._columns._frames import column_kind, column_numbers
from pytsvm._columns._times import as_times
from pytsvm._columns._values import ENOUGH_VALUES, are_whole

_SOME_ROWS = 200
# A cell without such a digit, as "unknown", "-" or 0000-00-00, is a placeholder.
_OF_A_NUMBER, _OF_A_DATE = re.compile("[0-9]"), re.compile("[1-9]")
_LEAST_NUMBERS, _LEAST_DATES = 0.7, 0.2  # as shares of the filled cells


def as_meant(X: Any) -> Any:
    """Return a pandas frame with such numbers as floats, and with gaps for those placeholders."""
    X = X.copy(deep=False)
    for at, dtype in enumerate(X.dtypes):
        if dtype.kind in "biufmM":
            continue
        column = X.iloc[:, at]
        if (kind := column_kind(column)) == "number":
            X.isetitem(at, column_numbers(column, kind))
        elif kind == "text" and (numbers := written_numbers(column)) is not None:
            X.isetitem(at, numbers)
        elif kind == "text" and _spells_dates(column, str(column.name)):
            X.isetitem(at, column.where(_have(_OF_A_DATE, column)))
    return X


def written_numbers(column: Any) -> NDArray[np.float64] | None:
    """Return a pandas column of texts as floats, if those spell many numbers.

    Whole ones may be codes, unless a placeholder shows why they have become texts.
    """
    some = _some(column)
    is_spelt = _have(_OF_A_NUMBER, some)
    if not len(some) or is_spelt.mean() < _LEAST_NUMBERS:
        return None
    try:
        first = column_numbers(some[is_spelt].astype(object), "number")
        if are_whole(first) and _have(_OF_A_NUMBER, column.dropna().drop_duplicates()).all():
            return None
        if _spells_dates(column):
            return None
        values = column_numbers(column.astype(object).where(_have(_OF_A_NUMBER, column)), "number")
    except (TypeError, ValueError):
        return None
    return values if len(np.unique(values[np.isfinite(values)])) >= ENOUGH_VALUES else None


def _spells_dates(column: Any, name: str = "") -> bool:
    some = _some(column)
    dates = some[_have(_OF_A_DATE, some)]
    if dates.empty or len(dates) < _LEAST_DATES * len(some):
        return False
    try:
        return are_written_dates(name, dates) or column_kind(as_times(dates)) == "date"
    except ValueError:  # they can be read as dates in two ways
        return True


def _some(column: Any) -> Any:
    filled = column.dropna()
    return filled.iloc[:: len(filled) // _SOME_ROWS + 1]


def _have(digit: re.Pattern[str], column: Any) -> NDArray[np.bool_]:
    return np.array([bool(digit.search(str(cell))) for cell in column.tolist()], dtype=bool)
