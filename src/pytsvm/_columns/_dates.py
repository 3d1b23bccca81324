"""Dates as people write them, in any order of day, month and year."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ T,]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_YEAR_LAST = re.compile(
    r"(\d\d?)(?:/(\d\d?)/(?:\d\d){1,2}|[.-](\d\d?)[.-]\d{4}"
    r"|(?<=0[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.\d\d(?![.\d]))"
)
_DATE = re.compile(
    rf"(?:\d{{4}}[/.-]\d\d?[/.-]\d\d?|{_YEAR_LAST.pattern}"
    rf"|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}",
    re.IGNORECASE,
)
_SHORT_YEAR = re.compile(r"^(\d\d?(?:/\d\d?/|\.\d\d\.|[ -][A-Za-z.]+[ -]))(\d\d)(?!\d)")


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def orders_of(text: str) -> set[str]:
    """Return which of "dmy" and "mdy" a date may be in; neither if the order does not matter."""
    if not (match := _YEAR_LAST.match(text)):
        return set()
    first, second = int(match[1]), int(match[2] or match[3] or match[4])
    if first > 12 or "." in text[1:3]:  # with points, the day is always first
        return {"dmy"}
    if second > 12:
        return {"mdy"}
    return set() if first == second else {"dmy", "mdy"}


def parse_dates(texts: Sequence[str], form: str | None) -> NDArray[np.datetime64]:
    """Return the instants in UTC, or NaT. Without a form, each date must show its own order."""
    import pandas as pd

    def month_first(text: str) -> str:
        if not is_date(text):
            return ""
        # POSIX's pivot, where pandas has one that moves with today's date.
        text = _SHORT_YEAR.sub(lambda m: f"{m[1]}{19 if m[2] >= '69' else 20}{m[2]}", text)
        if not _YEAR_LAST.match(text):
            return text
        month, day, rest = re.split(r"[/.-]", text, maxsplit=2)
        if (form or min(orders_of(text), default="dmy")) == "dmy":
            month, day = day, month
        return f"{month}/{day}/{rest}" if int(month) <= 12 else ""

    if form in (None, "dmy", "mdy"):
        texts, form = [month_first(text) for text in texts], "mixed"
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return dates.tz_localize(None).to_numpy(dtype="datetime64[us]", copy=True)
