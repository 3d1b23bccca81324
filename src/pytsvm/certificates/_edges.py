"""The edges at which a user divides a column, in the unit of its numbers."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm._columns import SECONDS_PER_DAY, column_numbers, holds_durations, quoted
from pytsvm._support import Floats
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import Column

_FAR = 4  # times beyond all of a column's values


def given_edges(column: Column, edges: Sequence[Any]) -> Floats:
    import pandas as pd

    try:
        if column.kind == "text":
            raise ValueError("it holds text")
        given = pd.Series(list(np.atleast_1d(edges)), name=column.name)
        if column.kind == "date":
            numbers = np.array([_day(edge, column) for edge in given])
        else:
            numbers = _numbers(given, column)
        if not np.isfinite(numbers).all():
            raise ValueError("an edge is not finite")
    except (TypeError, ValueError) as error:
        message = f" cannot divide {quoted(column.name)} at {edges!r}: {error}."
        raise Refusal(Option("by"), message) from error
    return np.unique(numbers)


def _numbers(edges: Any, column: Column) -> Floats:
    if len(edges) and holds_durations(edges) != column.is_duration:
        if column.is_duration:
            raise ValueError("it holds durations, so give a timedelta, or in the command 0:20:00")
        raise ValueError("it holds plain numbers")
    numbers = column_numbers(edges, "number")
    values = column.numbers[np.isfinite(column.numbers)]
    if not column.is_duration and len(numbers) and len(values) and _are_far(numbers, values):
        raise ValueError(
            f"as it was read, it runs from {values.min():g} to {values.max():g}, so they "
            "divide nothing, and seem to be in another unit"
        )
    return numbers


def _are_far(edges: Floats, values: Floats) -> bool:
    """Return whether they divide nothing, as 0, 20 and 60 do a column that holds 12% as 0.12."""
    if np.any((values.min() < edges) & (edges <= values.max())):
        return False
    largest = abs(edges).max()
    return bool(largest / _FAR > abs(values).max() > 0 or 0 < largest < values.min() / _FAR)


def _day(edge: Any, column: Column) -> float:
    """As in pandas, an edge without a time zone is in that of the column."""
    import pandas as pd

    if not isinstance(edge, str | datetime.date | np.datetime64):
        raise TypeError("write each edge like '2024-03-17'")
    moment = pd.to_datetime(edge, format="ISO8601")
    if moment.tz is None:
        moment = moment.tz_localize(column.zone, ambiguous=True, nonexistent="shift_forward")
    elif column.zone is None:
        raise ValueError("its dates have no time zone")
    return moment.timestamp() / SECONDS_PER_DAY
