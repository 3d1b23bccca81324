"""Times that would sort wrongly as they are written: months, and dates with the year last."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._frames import column_kind, column_numbers, column_texts
from pytsvm._columns._text import clean, quoted

_MONTH_FORMS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%m.%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y")


def as_times(column: Any) -> Any:
    """Return a pandas column of times as dates if it spells months or days, and else as it is."""
    import pandas as pd

    kind = column_kind(column)
    if kind == "date" or column.empty or column.isna().any():
        return column
    if kind == "text":
        codes, texts, _ = column_texts(column)
        readings = _readings(list(map(clean, texts[:-1])), _MONTH_FORMS)
    else:
        numbers, codes = np.unique(column_numbers(column, kind), return_inverse=True)
        readings = _number_readings(numbers, column.name)
    if not readings:
        return column
    return pd.Series(readings[0][codes], index=column.index, name=column.name)


def _readings(texts: list[str], forms: tuple[str, ...]) -> list[NDArray[np.datetime64]]:
    """Return the dates under each form that all the texts have."""
    import pandas as pd

    fitting = [form for form in forms if pd.notna(pd.to_datetime(texts[0], "coerce", format=form))]
    dates = [pd.to_datetime(texts, "coerce", format=form) for form in fitting]
    return [each.to_numpy("M8[us]") for each in dates if not each.hasnans]


def _number_readings(numbers: NDArray[np.float64], name: object) -> list[NDArray[np.datetime64]]:
    """Read 6.2024, 62024 and 17062024, which have lost their leading zeros. They come sorted."""
    if not 1 <= numbers[0] <= numbers[-1] < 32_000_000:
        return []
    are_whole = (numbers == np.floor(numbers)).all()
    scaled = numbers if are_whole else numbers * 10_000
    digits = np.round(scaled).astype(np.int64)
    heads, years = np.divmod(digits, 10_000)
    if np.abs(scaled - digits).max() > 0.01 or heads[0] == heads[-1]:
        return []
    if years.min() >= 1900 and years.max() < 2100:
        if are_whole and heads[0] > 100:
            texts = [f"{h // 100}.{h % 100}.{y}" for h, y in zip(heads, years, strict=True)]
            readings = _readings(texts, ("%d.%m.%Y", "%m.%d.%Y"))
        elif heads[0] >= 1 and heads[-1] <= 53:  # months, or weeks
            texts = [f"{head}.{year}" for head, year in zip(heads, years, strict=True)]
            readings = _readings(texts, ("%m.%Y",))
        else:
            return []
        if len(readings) == 1:
            return readings
    elif not (_are_short_days(digits) if are_whole else _are_short_months(heads, years / 100)):
        return []
    raise ValueError(
        f"The times in {quoted(name)}, such as {numbers[-1]:.15g}, seem to have the year last, and "
        "do not show which dates they are. As numbers they would sort wrongly. Write them as "
        "2024-03-17 or 2024-03."
    )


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
