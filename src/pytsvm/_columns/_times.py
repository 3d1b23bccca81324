"""Times that are written as text or digits, and might sort wrongly as they are."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._dates import (
    HALF_CONVERTED,
    are_half_converted,
    is_date,
    may_have_year_first,
    orders_of,
    parse_dates,
    plain_date,
)
from pytsvm._columns._frames import column_kind, column_numbers, column_texts
from pytsvm._columns._text import clean, is_missing, quoted

Dates: TypeAlias = NDArray[np.datetime64]

_FORMS = (
    *("%Y-%m", "%Y/%m", "%Y.%m", "%m/%Y", "%m-%Y", "%m.%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y"),
    *("%b-%y", "%b %y", "%b%Y", "%Ym%m", "%G-W%V-%u"),
)
_FORMS_BY_DIGITS = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ /-]?(\d{4})", re.IGNORECASE)
_WEEK = re.compile(r"(\d{4})[ -]?W(\d\d?)", re.IGNORECASE)
_MONTH_AND_NUMBER = re.compile(r"[A-Za-z]{3}[ -]\d\d")
_TIME_OF_DAY = re.compile(r"[ T,]+\d\d?:\d\d.*|$")
_NO_DATE, _EPOCH = np.datetime64("NaT", "us"), np.datetime64(0, "us")


def as_times(column: Any) -> Any:
    """Return a pandas column as dates if all its values spell dates, and else as it is.

    A gap stays a gap. A ValueError says that the values are times with more than one reading.
    """
    import pandas as pd

    if column.dtype.kind not in "biufmM" and _starts_with_words(column):
        return column
    kind = column_kind(column)
    if kind == "date":
        return column
    if kind == "text":
        codes, texts = _distinct_texts(column)
        dates = _text_dates(texts, column.name)
    else:
        codes, numbers = pd.factorize(column_numbers(column, kind), sort=True)
        dates = _number_dates(numbers, column.name)
    if dates is None or np.isnat(dates).any():
        return column
    return pd.Series(np.append(dates, _NO_DATE)[codes], index=column.index, name=column.name)


def first_without_time(column: Any) -> int | None:
    """Return the first row without a finite number or a date, in what `as_times` returned."""
    kind = column_kind(column)
    if kind != "text":
        faults = np.flatnonzero(~np.isfinite(column_numbers(column, kind)))
        return int(faults[0]) if len(faults) else None
    import pandas as pd

    codes, texts = _distinct_texts(column)
    dates = _text_dates(texts, column.name)
    is_read = np.isfinite(pd.to_numeric(texts, "coerce")) if dates is None else ~np.isnat(dates)
    return int(np.append(is_read, False)[codes].argmin())


def _starts_with_words(column: Any) -> bool:
    """Return whether the first text is no time, which spares reading all the others."""
    first = next((cell for cell in column.iloc[:100] if not is_missing(clean(str(cell)))), None)
    if not isinstance(first, str) or (text := clean(first)).isdecimal():
        return False
    return not (is_date(text) or (re.search(r"\d\d", text) and _forms_of(_first_day(text))))


def _forms_of(text: str) -> list[str]:
    return [form for form in _FORMS if not _n_unread(_read([text], form))]


def _distinct_texts(column: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Return each row's place among the texts, or -1 for a gap."""
    codes, texts, _ = column_texts(column)
    texts = list(map(clean, texts))
    is_filled = np.array([not is_missing(text) for text in texts])
    places = np.where(is_filled, is_filled.cumsum() - 1, -1)
    return places[codes], [text for text in texts if not is_missing(text)]


def _text_dates(texts: list[str], name: object) -> Dates | None:
    """Read texts in the manner of the first, with NaT for those that do not follow it."""
    if not texts:
        return None
    if is_date(texts[0]):
        return _days([*map(plain_date, texts)], name)
    if all(text.isdecimal() and len(text) <= 14 for text in texts):
        numbers, codes = np.unique(list(map(float, texts)), return_inverse=True)
        dates = _number_dates(numbers, name)
        return None if dates is None else dates[codes]
    texts = [_first_day(text) for text in texts]
    readings = [_read(texts, form) for form in _forms_of(texts[0])]
    if not readings:
        return None
    if all(map(_MONTH_AND_NUMBER.fullmatch, texts)):
        ends = [int(text[-2:]) for text in texts]
        if 1 <= min(ends) <= 7 and 25 <= max(ends) <= 31:
            raise _unclear(name, texts[0], "may end in a day or in a year")
    return min(readings, key=_n_unread)


def _days(texts: list[str], name: object) -> Dates:
    """Read whole dates, in the order of day and month that they show, as a file's are read."""
    # Far fewer days and times of day are distinct than pairs of them, and each is slow to read.
    parts = [(text[: at.start()], at[0]) for text in texts if (at := _TIME_OF_DAY.search(text))]
    (days, day_codes), (clocks, clock_codes) = map(_distinct, zip(*parts, strict=True))
    shown = [orders_of(day) for day in days]
    order = "mdy" if shown.count({"mdy"}) > shown.count({"dmy"}) else "dmy"
    since_midnight = parse_dates([f"1970-01-01{each}" for each in clocks], None) - _EPOCH
    dates = parse_dates(days, order)[day_codes] + since_midnight[clock_codes]
    if _n_unread(dates):
        return dates
    if {"dmy", "mdy"} in shown and {order} not in shown:
        example = days[shown.index({"dmy", "mdy"})]
        raise _unclear(name, example, "may have the day or the month first")
    if are_half_converted(days):
        raise _unclear(name, texts[0], HALF_CONVERTED)
    if may_have_year_first(days):
        raise _unclear(name, texts[0], "may have the year first or last")
    return dates


def _distinct(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    places: dict[str, int] = {}
    codes = [places.setdefault(text, len(places)) for text in texts]
    return list(places), codes


def _first_day(text: str) -> str:
    """Write a quarter as its first month, and an ISO week as its Monday."""
    if match := _WEEK.fullmatch(text):
        return f"{match[1]}-W{match[2]:0>2}-1"
    if not (match := _QUARTER.fullmatch(text)):
        return text
    return f"{match[1] or match[4]}-{3 * int(match[2] or match[3]) - 2}"


def _read(texts: list[str], form: str) -> Dates:
    import pandas as pd

    return pd.to_datetime(texts, "coerce", format=form).to_numpy("M8[us]")


def _n_unread(dates: Dates) -> int:
    return int(np.isnat(dates).sum())


def _unclear(name: object, example: str, doubt: str) -> ValueError:
    return ValueError(
        f"The times in {quoted(name)}, such as {quoted(example)}, {doubt}. Write them as "
        "2024-03-17 or 2024-03."
    )


def _number_dates(numbers: NDArray[np.float64], name: object) -> Dates | None:
    """Read distinct, sorted numbers as the dates that their digits spell, if they do."""
    if not len(numbers) or not 1 <= numbers[0] <= numbers[-1] < 1e14:
        return None
    are_whole = bool((numbers == np.floor(numbers)).all())
    first, last = f"{numbers[0]:.0f}", f"{numbers[-1]:.0f}"
    if len(first) == len(last) and first[:2] >= "19" and last[:2] <= "20":
        if are_whole and len(first) in _FORMS_BY_DIGITS:
            dates = _read([f"{number:.0f}" for number in numbers], _FORMS_BY_DIGITS[len(first)])
            if not _n_unread(dates):
                return dates
        if len(first) == 4 and _are_unpadded_months(numbers):
            doubt = "seem to be a year and a month or week, but as numbers .1 and .10 are the same"
            raise _unclear(name, f"{numbers[-1]:.6g}", doubt)
    if are_whole and _are_joined_months(numbers):
        doubt = "seem to be a year and a month without its zero, which sort wrongly"
        raise _unclear(name, first, doubt)
    return _year_last(numbers, are_whole, name) if numbers[-1] < 32_000_000 else None


def _are_joined_months(numbers: NDArray[np.float64]) -> bool:
    """Return whether whole numbers look like 20239 and 202310."""
    is_short = numbers < 100_000
    years, months = np.divmod(numbers, np.where(is_short, 10, 100))
    are_months = (months >= np.where(is_short, 1, 10)) & (months <= 12)
    are_years = (years >= 1900) & (years < 2100)
    return bool(is_short.any() and not is_short.all() and (are_months & are_years).all())


def _are_unpadded_months(numbers: NDArray[np.float64]) -> bool:
    """Return whether numbers look like 2023.1 to 2023.12, or to 2023.52, and not like decimals."""
    hundredths = numbers % 1 * 100
    if np.abs(hundredths - hundredths.round()).max() > 0.02:  # which allows for float32
        return False
    ends = set(hundredths.round().astype(int).tolist())
    two_digits = ends - set(range(10, 100, 10))
    if not two_digits:
        return {10, 90} <= ends
    return 11 <= min(two_digits) <= 12 and max(two_digits) < min(54, max(ends) - 1)


def _year_last(numbers: NDArray[np.float64], are_whole: bool, name: object) -> Dates | None:
    """Read 6.2024, 62024 and 17062024, which have lost their leading zeros."""
    doubt = "seem to have the year last, and do not show which dates they are"
    if are_whole and numbers[0] > 100 and _are_short_months(*np.divmod(numbers, 100)):
        raise _unclear(name, f"{numbers[-1]:.0f}", doubt)
    scaled = numbers if are_whole else numbers * 10_000
    digits = np.round(scaled).astype(np.int64)
    heads, years = np.divmod(digits, 10_000)
    if np.abs(scaled - digits).max() > 0.01 or heads[0] == heads[-1]:
        return None
    if years.min() >= 1900 and years.max() < 2100:
        if are_whole and heads[0] > 100:
            texts = [f"{h // 100}.{h % 100}.{y}" for h, y in zip(heads, years, strict=True)]
            readings = [_read(texts, "%d.%m.%Y"), _read(texts, "%m.%d.%Y")]
        elif heads[-1] <= 53 and (are_whole or heads[0] >= 1):  # months, or weeks from 0
            texts = [f"{head}.{year}" for head, year in zip(heads, years, strict=True)]
            readings = [_read(texts, "%m.%Y")]
        else:
            return None
        readings = [dates for dates in readings if not _n_unread(dates)]
        if len(readings) == 1:
            return readings[0]
    elif not (_are_short_days(digits) if are_whole else _are_short_months(heads, years / 100)):
        return None
    raise _unclear(name, f"{numbers[-1]:.15g}", doubt)


def _are_short_months(months: NDArray[Any], years: NDArray[np.float64]) -> bool:
    """Return whether numbers look like 6.24 or 624, with years that follow each other."""
    distinct = np.unique(years)
    in_a_row = 1 < len(distinct) <= 30 and (np.diff(distinct) == 1).all()
    return bool(in_a_row and distinct[0] > 12 and months.max() == 12)


def _are_short_days(digits: NDArray[np.int64]) -> bool:
    """Return whether numbers look like 170624 or 061724: many days and months, and few years."""
    first, second, years = digits // 10_000, digits // 100 % 100, digits % 100
    for days, months in [(first, second), (second, first)]:
        are_dates = ((days >= 1) & (days <= 31) & (months >= 1) & (months <= 12)).all()
        if are_dates and len(set(years)) <= 12 < len(set(days)) and len(set(months)) > 1:
            return True
    return False
