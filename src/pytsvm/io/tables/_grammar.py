"""Numbers and dates as people write them: either decimal mark, thousands, units, any order."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    # Groups of two before the last three are the Indian way: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"{plain}|(?:{grouped})(?:[{mark}]\d*)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PARTS = re.compile(
    r"(?P<sign>[+-]?) ?(?P<currency>[$€£¥₹]?) ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][+-]?\d+)?)(?P<last_sign>-?)"
    r"(?P<unit> ?[%$€£¥₹]| ?°[CF]?|[km]g|lbs?|oz|[kcm]m|ft|m[ls]|min|hrs?|yrs?|mph|kWh?"
    r"| [^\W\d][\w/]{0,9})?"
)
_AS_EXCEL_TEXT = re.compile(r"""^(?:="(.*)"|'(.*))$""")
_FORTRAN = re.compile(r"(\.\d+)[dD](?=[+-]\d+$)")
_PLAIN = re.compile(r"-?[0-9]+(?:([.,])[0-9]+)?(?:[eE][+-]?[0-9]+)?")
# 1.234 is a little over one, or over a thousand.
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

# A time of day or a duration, which is read as a number of days, as a spreadsheet stores it.
CLOCK = "h:mm"
_CLOCK = re.compile(
    r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?"
    r"|()([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)()|()(\d\d?)h([0-5]\d)()()",
    re.IGNORECASE,
)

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


def parse_number(text: str) -> tuple[float, float, str]:
    """Return the value with a decimal point and with a decimal comma, or NaN, and the unit."""
    if (plain := _PLAIN.fullmatch(text)) and not TWO_READINGS.fullmatch(text):
        value = float(text.replace(",", "."))
        return math.nan if plain[1] == "," else value, math.nan if plain[1] == "." else value, ""
    if not text.isascii():
        # NFKC turns full-width digits into plain ones, and would turn 10² into 102.
        text = "".join(c if c in "²³¹" else unicodedata.normalize("NFKC", c) for c in text)
        text = text.replace("−", "-").replace("–", "-")
    if clock := _CLOCK.fullmatch(text):
        days = _days_on(clock)
        return days, days, CLOCK
    text = _FORTRAN.sub(r"\1e", _AS_EXCEL_TEXT.sub(r"\1\2", text))
    if text.lstrip("+-").casefold() in ("inf", "infinity", "∞"):
        return math.inf, math.inf, ""
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    parts = _PARTS.fullmatch(text) if len(text) <= 400 else None
    if not parts or len(sign := parts["sign"] + parts["inner_sign"] + parts["last_sign"]) > 1:
        return math.nan, math.nan, ""
    digits, unit = parts["digits"], parts["currency"] + (parts["unit"] or "").strip()
    point, comma = (_value(sign, digits, mark) for mark in ".,")
    return (point / 100, comma / 100, unit) if unit == "%" else (point, comma, unit)


def _value(sign: str, digits: str, mark: str) -> float:
    if not _GRAMMARS[mark].fullmatch(digits):
        return math.nan
    return float(sign + re.sub(rf"[^\deE+{mark}-]", "", digits).replace(",", "."))


def _days_on(clock: re.Match[str]) -> float:
    # Each of the pattern's forms has the same five groups, of which the first always takes part.
    groups = clock.groups()
    first = next(i for i, group in enumerate(groups) if group is not None)
    sign, hours, minutes, seconds, half = groups[first : first + 5]
    hours = int(hours)
    if half and hours <= 12:
        hours = hours % 12 + (12 if half in "pP" else 0)
    total = 3600 * hours + 60 * int(minutes) + float((seconds or "0").replace(",", "."))
    return -total / 86400 if sign else total / 86400


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) or not all(map(math.isnan, parse_number(text)[:2]))


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text)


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
