"""Reads the numbers and dates that a frame holds as objects, or as texts among placeholders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._counters import are_written_dates
from pytsvm._columns._frames import column_kind, column_numbers
from pytsvm._columns._times import as_times
from pytsvm._columns._values import ENOUGH_VALUES, are_whole

_SOME_ROWS = 200
_MOST_PLACEHOLDERS = 0.3


def as_meant(X: Any) -> Any:
    """Return a pandas frame with such numbers as floats, and with gaps for those placeholders."""
    X = X.copy(deep=False)
    for at, dtype in enumerate(X.dtypes):
        if dtype.kind in "biufmM":
            continue
        column = X.iloc[:, at]
        if (kind := column_kind(column)) == "number":
            X.isetitem(at, column_numbers(column, kind))
        elif kind == "text" and _spells_dates(column):
            X.isetitem(at, _without_placeholders(column, "[1-9]"))
        elif kind == "text" and (numbers := written_numbers(column)) is not None:
            X.isetitem(at, numbers)
    return X


def written_numbers(column: Any) -> NDArray[np.float64] | None:
    """Return a pandas column of texts as floats, if those spell many numbers with fractions."""
    if column.dtype.name == "category":
        return None
    try:
        some = column_numbers(_some(column, "[0-9]"), "number")
        if are_whole(some[np.isfinite(some)]) or _spells_dates(column):
            return None
        values = column_numbers(_without_placeholders(column, "[0-9]"), "number")
    except ValueError:
        return None
    return values if len(np.unique(values[np.isfinite(values)])) >= ENOUGH_VALUES else None


def _spells_dates(column: Any) -> bool:
    if (some := _some(column, "[1-9]")).empty:
        return False
    try:
        return are_written_dates(str(column.name), some) or column_kind(as_times(some)) == "date"
    except ValueError:  # they can be read as dates in two ways
        return True


def _some(column: Any, digit: str) -> Any:
    """Return cells from all over that have such a digit, or none if many others have not."""
    some = column.dropna()
    some = some.iloc[:: len(some) // _SOME_ROWS + 1].astype(str)
    kept = some[some.str.contains(digit)]
    return kept if len(kept) >= (1 - _MOST_PLACEHOLDERS) * len(some) else kept.iloc[:0]


def _without_placeholders(column: Any, digit: str) -> Any:
    """A cell without such a digit, as "unknown" or "-" is, stands for a gap."""
    return column.where(column.astype(str).str.contains(digit, na=False).to_numpy())
