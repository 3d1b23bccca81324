"""Times that are written as text or digits, and might sort wrongly as they are."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._dates import is_date, orders_of, parse_dates
from pytsvm._columns._frames import column_kind, column_numbers, column_texts
from pytsvm._columns._text import clean, is_missing, name_words, quoted, word_set

Dates: TypeAlias = NDArray[np.datetime64]

_FORMS = (
    *("%Y-%m", "%Y/%m", "%Y.%m", "%m/%Y", "%m-%Y", "%m.%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y"),
    *("%b-%y", "%b %y", "%b%Y", "%d%b%Y", "%d%b%y", "%d%b%Y:%H:%M:%S", "%a %b %d %H:%M:%S %Y"),
)
_FORMS_BY_DIGITS = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ /-]?(\d{4})", re.IGNORECASE)
_MONTH_AND_NUMBER = re.compile(r"[A-Za-z]{3}[ -]\d\d")
_THREE_PAIRS = re.compile(r"\d\d[/.]\d\d[/.]\d\d(?!\d)")
_START_OF_A_TIME = re.compile(r"\d|(?:q|[a-z]{3,9}|[a-z]{3} [a-z]{3})\W{0,2}\d", re.IGNORECASE)
# The last number of a year's months, weeks or days.
_PERIODS = {12: "month", 52: "week", 53: "week", 365: "day", 366: "day"}
_ELAPSED = word_set("since baseline elapsed follow followup visit age tenure months weeks days")
_NO_DATE = np.datetime64("NaT", "us")


def as_times(column: Any) -> Any:
    """Return a pandas column as dates if all its values spell dates, and else as it is.

    A gap stays a gap. A ValueError says that the values are times with more than one reading.
    """
    import pandas as pd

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
    return period if np.mean(steps == 0) >= 2 / 3 else None


def _distinct_texts(column: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Return each row's place among the texts, or -1 for a gap. Words give no texts at all."""
    first = next((cell for cell in column if not is_missing(clean(str(cell)), True)), "")
    if not _START_OF_A_TIME.match(clean(str(first))):
        return np.full(len(column), -1), []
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
        return _days(texts, name)
    if all(text.isdecimal() and len(text) <= 14 for text in texts):
        numbers, codes = np.unique(list(map(float, texts)), return_inverse=True)
        dates = _number_dates(numbers, name)
        return None if dates is None else dates[codes]
    texts = [_quarter_as_month(text) for text in texts]
    readings = [_read(texts, form) for form in _FORMS if not np.isnat(_read(texts[:1], form)[0])]
    if not readings:
        return None
    if all(map(_MONTH_AND_NUMBER.fullmatch, texts)):
        ends = [int(text[-2:]) for text in texts]
        if 1 <= min(ends) <= 7 and 25 <= max(ends) <= 31:
            raise _unclear(name, texts[0], "may end in a day or in a year")
    return min(readings, key=_n_unread)


def _days(texts: list[str], name: object) -> Dates:
    """Read whole dates, in the order of day and month that they show, as a file's are read."""
    shown = [orders_of(text) for text in texts]
    order = "mdy" if shown.count({"mdy"}) > shown.count({"dmy"}) else "dmy"
    dates = parse_dates(texts, order)
    if _n_unread(dates):
        return dates
    if {"dmy", "mdy"} in shown and {order} not in shown:
        example = texts[shown.index({"dmy", "mdy"})]
        raise _unclear(name, example, "may have the day or the month first")
    if _THREE_PAIRS.match(texts[0]) and np.ptp(dates) > np.timedelta64(366, "D"):
        year_first = _read([text[:8].replace(".", "/") for text in texts], "%y/%m/%d")
        if not _n_unread(year_first) and np.ptp(year_first) < np.ptp(dates):
            raise _unclear(name, texts[0], "may have the year first or last")
    return dates


def _quarter_as_month(text: str) -> str:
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
    return _year_last(numbers, are_whole, name) if numbers[-1] < 32_000_000 else None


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
    scaled = numbers if are_whole else numbers * 10_000
    digits = np.round(scaled).astype(np.int64)
    heads, years = np.divmod(digits, 10_000)
    if np.abs(scaled - digits).max() > 0.01 or heads[0] == heads[-1]:
        return None
    if years.min() >= 1900 and years.max() < 2100:
        if are_whole and heads[0] > 100:
            texts = [f"{h // 100}.{h % 100}.{y}" for h, y in zip(heads, years, strict=True)]
            readings = [_read(texts, "%d.%m.%Y"), _read(texts, "%m.%d.%Y")]
        elif heads[0] >= 1 and heads[-1] <= 53:  # months, or weeks
            texts = [f"{head}.{year}" for head, year in zip(heads, years, strict=True)]
            readings = [_read(texts, "%m.%Y")]
        else:
            return None
        readings = [dates for dates in readings if not _n_unread(dates)]
        if len(readings) == 1:
            return readings[0]
    elif not (_are_short_days(digits) if are_whole else _are_short_months(heads, years / 100)):
        return None
    doubt = "seem to have the year last, and do not show which dates they are"
    raise _unclear(name, f"{numbers[-1]:.15g}", doubt)


def _are_short_months(months: NDArray[np.int64], years: NDArray[np.float64]) -> bool:
    """Return whether numbers look like 6.24, with years that follow each other."""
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
