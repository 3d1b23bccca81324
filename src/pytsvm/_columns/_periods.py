"""Numbers of months, weeks or days that lack their year, and so do not order the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._text import name_words, word_set

# The last number of a year's months, weeks or days.
_PERIODS = {12: "month", 52: "week", 53: "week", 365: "day", 366: "day"}
_ELAPSED = word_set("since baseline elapsed follow followup visit age tenure months weeks days")


def period_without_year(
    name: str, numbers: NDArray[np.float64], groups: Any, years: list[NDArray[np.float64]]
) -> str | None:
    """Return "month", "week" or "day" if the rows' order shows numbers that restart each year.

    Months since a baseline restart too, but with each subject, who has a row or two in each.
    """
    period = _PERIODS.get(numbers.max(initial=0))
    if period is None or numbers.min() < (0 if period == "week" else 1) or (numbers % 1).any():
        return None
    steps = np.diff(numbers)
    steps *= 1 if np.sum(steps > 0) >= np.sum(steps < 0) else -1  # the latest may come first
    restarts = np.flatnonzero(steps <= -0.75 * numbers.max())
    if not len(restarts) or np.sum(steps < 0) > 2 * len(restarts):
        return None
    if any(np.array_equal(np.flatnonzero(np.abs(np.diff(year)) == 1), restarts) for year in years):
        return period
    if _ELAPSED.intersection(name_words(name)):
        return None
    if groups is not None:
        if np.mean(groups[restarts] == groups[restarts + 1]) > 0.5:
            return period
        if not steps[np.flatnonzero(np.diff(groups))].clip(0).any():  # each group starts afresh
            return None
    return period if period == "day" or np.mean(steps == 0) >= 2 / 3 else None
