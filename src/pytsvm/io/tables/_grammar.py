"""Numbers as people write them: either decimal mark, thousands, units, times of day."""

import math
import re
import unicodedata

from pytsvm._columns import CLOCK, SECONDS_PER_DAY
from pytsvm._columns import is_date as is_date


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
_ACCOUNTED_LOSS = re.compile(r"^([$€£¥₹]?) ?\((.*)\)( ?[%$€£¥₹])?$")
_ACCOUNTED_ZERO = re.compile(r"^(?:([$€£¥₹]) ?-|- ?([$€£¥₹]))$")
_FORTRAN = re.compile(r"(\.\d+)[dD](?=[+-]\d+$)")
_PLAIN = re.compile(r"-?[0-9]+(?:([.,])[0-9]+)?(?:[eE][+-]?[0-9]+)?")
# 1.234 is a little over one, or over a thousand.
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

_WHOLE_DAYS = re.compile(r"(-?\d{1,6}) days?,? \+?")  # as pandas and Python write a duration
_CLOCK = re.compile(
    r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?"
    r"|()([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)()|()(\d\d?)h([0-5]\d)()()",
    re.IGNORECASE,
)
# A unit of its own, since 1:02 among these would be read as hours and minutes.
_LAP, _LAP_UNIT = re.compile(r"(\d{1,3}):([0-5]\d)[.,](\d{1,9})"), "m:ss.0"


def parse_number(text: str) -> tuple[float, float, str]:
    """Return the value with a decimal point and with a decimal comma, or NaN, and the unit."""
    if (plain := _PLAIN.fullmatch(text)) and not TWO_READINGS.fullmatch(text):
        value = float(text.replace(",", "."))
        return math.nan if plain[1] == "," else value, math.nan if plain[1] == "." else value, ""
    if not text.isascii():
        # NFKC turns full-width digits into plain ones, and would turn 10² into 102.
        text = "".join(c if c in "²³¹" else unicodedata.normalize("NFKC", c) for c in text)
        text = text.replace("−", "-").replace("–", "-")
    whole_days = _WHOLE_DAYS.match(text)
    if clock := _CLOCK.fullmatch(text, whole_days.end() if whole_days else 0):
        days = _days_on(clock) + (int(whole_days[1]) if whole_days else 0)
        return days, days, CLOCK
    if lap := _LAP.fullmatch(text):
        seconds = float(f"{60 * int(lap[1]) + int(lap[2])}.{lap[3]}")
        return seconds, seconds, _LAP_UNIT
    text = _FORTRAN.sub(r"\1e", _AS_EXCEL_TEXT.sub(r"\1\2", text))
    if text.lstrip("+-").casefold() in ("inf", "infinity", "∞"):
        return math.inf, math.inf, ""
    text = _ACCOUNTED_ZERO.sub(r"\1\g<2>0", _ACCOUNTED_LOSS.sub(r"-\1\2\3", text))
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
    return (-total if sign else total) / SECONDS_PER_DAY


def is_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) or not all(map(math.isnan, parse_number(text)[:2]))


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text)
