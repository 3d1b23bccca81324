"""Refuses a time whose greatest values are evidently not those of the latest rows."""

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, SECONDS_PER_DAY, follows_row_order, name_words, quoted
from pytsvm._support import Floats
from pytsvm.certificates._sample import Sample, stale_column
from pytsvm.certificates.guards._dates import calendar_dates
from pytsvm.certificates.guards._examined import ranks
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import Column

_PARTS_OF_A_YEAR = {"month": 12, "mo": 12, "week": 53, "quarter": 4, "day": 366}
_WEEKDAYS = {"weekday", "wday", "dow", "dayofweek"}


def refuse_false_time(sample: Sample) -> None:
    time = sample.time
    if time is None:
        return
    if time.kind == "date":
        _refuse_stale_dates(time, sample)
        return
    if sign := _against_dates(time, sample) or _against_years(time, sample) or _as_cycle(time):
        raise Refusal(
            Option("time"),
            f" must rise towards the latest rows, but {quoted(time.name)} {sign}. Give whole "
            "dates, such as 2024-03-17 or 2024-03.",
        )


def _refuse_stale_dates(time: Column, sample: Sample) -> None:
    ordered = np.sort(time.numbers)
    for name, numbers in calendar_dates(sample):
        if np.array_equal(np.sort(numbers), ordered) and not np.array_equal(numbers, time.numbers):
            raise stale_column("time", f"dates, {name},")


def _against_dates(time: Column, sample: Sample) -> str | None:
    for name, numbers in calendar_dates(sample):
        is_dated = ~np.isnan(numbers)
        own, others = ranks(time.numbers[is_dated]), ranks(numbers[is_dated])
        if len(own) < ENOUGH_VALUES or not (own.any() and others.any()):
            continue
        correlation = np.corrcoef(own, others)[0, 1]
        if correlation < -0.9:
            return f"falls as {name} rises"
        # Another date, such as that of signing up, need not go with the time of a row.
        if correlation < 0.5 and follows_row_order("", others.astype("M8[s]")):
            return f"does not rise with {name}, which the rows follow"
    return None


def _against_years(time: Column, sample: Sample) -> str | None:
    """`sale_month` starts afresh with each `sale_year`, in whatever order the rows are."""
    words = name_words(time.name)
    if time.numbers.max() > max((_PARTS_OF_A_YEAR.get(word, 0) for word in words), default=0):
        return None
    stem = [word for word in words if word not in _PARTS_OF_A_YEAR]
    for name, years in sample.columns().items():
        own = name_words(str(name))
        is_year = len(own) > len(stem) and [w for w in own if w not in ("year", "yr")] == stem
        if is_year and years.dtype.kind == "f" and _starts_afresh(time.numbers, years):
            return f"starts afresh with each value of {quoted(name)}"
    return None


def _starts_afresh(numbers: Floats, years: Floats) -> bool:
    is_last = years == np.fmax.reduce(years)
    is_earlier = years < np.fmax.reduce(years)
    return bool(is_earlier.any() and numbers[is_earlier].max() > numbers[is_last].min())


def _as_cycle(time: Column) -> str | None:
    """Rows that are in its order may all be from one turn of a clock or a week."""
    steps = np.diff(time.numbers)
    if (steps >= 0).all() or (steps <= 0).all():
        return None
    words = name_words(time.name)
    if _WEEKDAYS & {*words, "".join(words[-3:])} and time.numbers.max() <= 7:
        return "is a day of the week, without its date"
    return "is a time of day, without its date" if _is_clock(time.numbers) else None


def _is_clock(days: Floats) -> bool:
    """A file's time of day is a share of a day, in whole seconds, and so no round decimal."""
    if days.min() < 0 or days.max() >= 1 or np.allclose(days, days.round(4), rtol=0, atol=1e-9):
        return False
    seconds = days * SECONDS_PER_DAY
    return np.allclose(seconds, seconds.round(), rtol=0, atol=1e-6)
