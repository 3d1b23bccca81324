"""Dates as people write them, in any order of day, month and year."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

# The unit of a time of day or a duration, which is read in days, as a spreadsheet stores it.
CLOCK = "h:mm"
SECONDS_PER_DAY = 86_400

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
_OFFSET = re.compile(r":\d\d(\.\d+)?( ?[ap]m)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}-(\d\d)-(\d\d)")
_FEWEST_SIGNS = 5
HALF_CONVERTED = "seem to have their day and month swapped where the day is 12 or less"
_THREE_PAIRS = re.compile(r"(\d\d)[/.](\d\d?)[/.](\d\d)(?!\d)")
# Each rewrites the way of some program as one that `_DATE` knows.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in [
        (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
        (r"(?<=\d)(?:st|nd|rd|th)\b| (?:at|of)(?= )", ""),
        (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3"),
        (r"^(\d\d)/?([a-z]{3})/?(\d{4}|\d\d)\b:?", r"\1 \2 \3 "),  # SAS, Stata and web servers
        (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6"),  # ISO's basic form
        (r"(?<=\d\d)[ -](\d\d?)\.(\d\d)\.(\d\d)", r" \1:\2:\3"),  # Oracle and DB2
        (r"^([a-z]{3} +\d\d?) ([\d:]{8}(?: [a-z]{3,4})?) (\d{4})$", r"\1 \3 \2"),  # Unix
        (r"(?:GMT|UTC)([+-])(\d)\b", r"\g<1>0\2"),
        (r"(?:GMT|UTC)(?=[+-])", ""),
        (r"(?<=:\d\d)( [ap]m)? [a-z]{2,3}t$", r"\1"),  # a zone's name, which may stand for several
        (r" +(?= |$)", ""),
    ]
]
_HAS_A_YEAR = re.compile(r"\d{4}|\d\d[-/. ]?\w{2,3}[-/. ]?\d\d")
_LONGEST = 60


def plain_date(text: str) -> str:
    """Return a date in a common form, or else the text as it is."""
    if len(text) > _LONGEST or not _HAS_A_YEAR.search(text) or _DATE.fullmatch(text):
        return text
    plain = text
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    return plain if _DATE.fullmatch(plain) else text


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text) or _DATE.fullmatch(plain_date(text)))


def has_offset(text: str) -> bool:
    return bool(_OFFSET.search(plain_date(text)))


def has_short_year(text: str) -> bool:
    return bool(_SHORT_YEAR.match(plain_date(text)))


def orders_of(text: str) -> set[str]:
    """Return which of "dmy" and "mdy" a date may be in; neither if the order does not matter."""
    if not (match := _YEAR_LAST.match(text := plain_date(text))):
        return set()
    first, second = int(match[1]), int(match[2] or match[3] or match[4])
    if first > 12 or "." in text[1:3]:  # with points, the day is always first
        return {"dmy"}
    if second > 12:
        return {"mdy"}
    return set() if first == second else {"dmy", "mdy"}


def may_have_year_first(texts: Iterable[str]) -> bool:
    """Return whether dates such as 24/03/17 lie closer together if the year comes first."""
    matches = [_THREE_PAIRS.match(plain_date(text)) for text in texts]
    if not matches or not all(matches):
        return False
    days = list({match[0] for match in matches if match})
    year_first, year_last = parse_dates(days, "ymd"), parse_dates(days, None)
    if np.isnat(year_first).any() or np.isnat(year_last).any():
        return False
    return bool(np.ptp(year_last) > max(np.ptp(year_first), np.timedelta64(366, "D")))


def are_half_converted(texts: Iterable[str]) -> bool:
    """A spreadsheet that expects the other order converts days up to 12, and leaves the rest."""
    n_converted = n_left = 0
    for day in {text[:10] for text in texts}:
        if match := _YEAR_FIRST.match(day):
            if int(match[2]) > 12:
                return False
            n_converted += match[1] != match[2]
        elif match := _YEAR_LAST.match(day):
            if max(map(int, filter(None, match.groups()))) <= 12:
                return False
            n_left += 1
    return min(n_converted, n_left) >= _FEWEST_SIGNS


def have_swapped_days(instants: NDArray[np.datetime64]) -> bool:
    """Return whether dates jump about, but are in order once days up to 12 are months again."""
    days = instants.astype("M8[D]")
    years, months = np.divmod(days.astype("M8[M]").astype(np.int64), 12)
    places = (days - days.astype("M8[M]")).astype(np.int64)
    mended = np.where(places < 12, 31 * places + months, 31 * months + places) + 372 * years

    def n_jumps(numbers: NDArray[np.int64]) -> int:
        steps = np.diff(numbers)
        return int(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))

    return n_jumps(days.astype(np.int64)) >= max(_FEWEST_SIGNS, 4 * n_jumps(mended))


def _full_year(digits: str) -> str:
    """Add the century by POSIX's pivot, where pandas has one that moves with today's date."""
    return f"{19 if digits >= '69' else 20}{digits}"


def parse_dates(texts: Sequence[str], form: str | None) -> NDArray[np.datetime64]:
    """Return the instants in UTC, or NaT. Without a form, each date must show its own order."""
    import pandas as pd

    def month_first(text: str) -> str:
        if not _DATE.fullmatch(text := plain_date(text)):
            return ""
        if form == "ymd" and _YEAR_LAST.match(text):
            match = _THREE_PAIRS.match(text)
            if not match or int(match[2]) > 12:
                return ""
            return f"{match[2]}/{match[3]}/{_full_year(match[1])}{text[match.end() :]}"
        text = _SHORT_YEAR.sub(lambda match: match[1] + _full_year(match[2]), text)
        if not _YEAR_LAST.match(text):
            return text
        month, day, rest = re.split(r"[/.-]", text, maxsplit=2)
        if (form or min(orders_of(text), default="dmy")) == "dmy":
            month, day = day, month
        return f"{month}/{day}/{rest}" if int(month) <= 12 else ""

    if form in (None, "dmy", "mdy", "ymd"):
        texts, form = [month_first(text) for text in texts], "mixed"
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return dates.tz_localize(None).to_numpy(dtype="datetime64[us]", copy=True)
