"""Knows dates and counters that tell where a row stands among the others.

A model can learn from such a column, and what it learns tells nothing about a later row.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._names import (
    counts_periods,
    is_birth_name,
    is_counter_name,
    is_date_name,
    is_identifier_name,
    is_measurement_name,
    is_progress_name,
    is_row_name,
    is_year_name,
    names_periods,
)
from pytsvm._columns._values import (
    ENOUGH_VALUES,
    are_whole,
    distinct_codes,
    is_present,
)

Key = TypeVar("Key")

_NEARLY_ALL = 0.99
_PERIOD = re.compile(r"(19|20)\d\d([-/. ]?[QWMqwm]?\d\d?)([-/. T].*)?")
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_WRITTEN_DATE = re.compile(
    r"(?<![\w.])\d\d?[/.-]\d\d?[/.-](\d\d){1,2}(?![.\d])|\b(\d\d?/|Q\d )(19|20)\d\d\b"
    rf"|\b{_MONTH}[ .-]+\d|\b\d\d?[ .-]+{_MONTH}\b|^{_PERIOD.pattern}$",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d")
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?")


def follows_row_order(name: str, values: NDArray[Any], labels: NDArray[Any] | None = None) -> bool:
    """Return whether a column is a date or a counter in order, or has serial numbers in any order.

    If the rows are sorted by their `labels`, it may start afresh with each class. A measurement by
    which the rows are sorted is told from a counter by its name, and by its uneven steps.
    """
    present = is_present(values)
    if present.sum() < 10 or values.dtype.kind == "b":
        return False
    is_date, is_named = values.dtype.kind == "M", is_counter_name(name)
    if is_date and is_birth_name(name):
        return False
    is_number = values.dtype.kind in "iuf"
    if is_number and not is_named and not is_row_name(name) and is_measurement_name(name):
        return False
    values = values[present]
    labels = None if labels is None else np.asarray(labels)[present]
    if is_number and are_serial_numbers(name, values, labels):
        return True
    if is_number and _is_jumbled(values):
        return False
    if values.dtype.kind not in "iufM":
        if not all(re.search(r"\d", str(text)) for text in set(values)):
            return False
        texts, codes = distinct_codes(values)
        if _are_in_runs(codes) and are_written_dates(name, texts):
            return True
        is_date = all(_PERIOD.fullmatch(str(text)) for text in texts)
        is_named = is_named or all(_CLOCK.fullmatch(str(text)) for text in texts)
        values = text_numbers(texts, is_date or is_named)[codes]
    numbers = (values.view(np.int64) if values.dtype.kind == "M" else values).astype(np.float64)
    if not (abs(numbers) < 1e30).all():  # no counter is so large, and its square might overflow
        return False
    starts = _class_starts(labels)
    if is_date or _are_time_stamps(numbers):
        return _is_in_order(numbers, starts, slack=0.1) or _drifts(numbers)
    if is_named and len(np.unique(numbers)) > 2:
        return _is_in_order(numbers, starts, slack=0.02) or _drifts(numbers)
    if not _is_in_order(numbers, starts, slack=0.02) and not _drifts(numbers):
        return False
    return _counts(numbers) or _counts(max(np.split(numbers, starts), key=len))


def goes_with_dates(
    ordered: Mapping[Any, NDArray[Any]], others: Mapping[Key, NDArray[Any]]
) -> list[Key]:
    """List the columns, such as a fiscal year, that only move on as the rows' dates do.

    `ordered` has the columns that follow the order of the rows, among which dates may be.
    """
    dates = [values for name, values in ordered.items() if tells_time(str(name), values)]
    # Dates that start afresh with each site do not make the site a date.
    if not any(each.dtype.kind == "O" or _drifts(each.astype(np.float64)) for each in dates):
        return []
    found = []
    for key, values in others.items():
        values = values[is_present(values)]
        n_runs = 1 + np.count_nonzero(values[1:] != values[:-1])
        # A single change may be that of a rule, which will stay as it is.
        if 3 <= n_runs <= len(values) / 10 and n_runs == len(distinct_codes(values)[0]):
            found.append(key)
    return found


def tells_time(name: str, values: NDArray[Any]) -> bool:
    """Return whether a column that follows the order of the rows is a time, and no mere number."""
    present = values[is_present(values)]
    if values.dtype.kind == "M" or is_date_name(name) or is_progress_name(name):
        return True
    if not len(present):
        return False
    if values.dtype.kind == "O":
        return are_written_dates(name, present) or names_periods(name, present)
    return values.dtype.kind == "f" and (are_dates(name, present) or _are_days_of_a_sheet(present))


def follows_time(name: str, values: NDArray[Any], labels: NDArray[Any] | None = None) -> bool:
    """Return whether the rows are in the order of this time. Unread stamps are taken to be so."""
    if not tells_time(name, values):
        return False
    are_stamps = values.dtype.kind == "O" and are_written_dates(name, values[is_present(values)])
    if are_stamps and len(set(values)) >= max(ENOUGH_VALUES, _NEARLY_ALL * len(values)):
        return True
    return follows_row_order(name, values, labels)


def are_written_dates(name: str, texts: Collection[Any]) -> bool:
    """Return whether texts are dates by their look or their name, though in no known form."""
    sign = _DIGITS if is_date_name(name) else _WRITTEN_DATE
    return len(texts) > 0 and all(sign.search(str(text)) for text in texts)


def are_all_different(numbers: NDArray[Any]) -> bool:
    """Return whether there are many whole numbers, and nearly each row has its own."""
    first = numbers[:50]
    if len(first) < 50 or not are_whole(first) or len(set(first.tolist())) < 48:
        return False
    is_whole = are_whole(numbers) and (abs(numbers) < 2.0**64).all()
    return bool(is_whole and len(np.unique(numbers)) >= _NEARLY_ALL * len(numbers))


def are_serial_numbers(
    name: str, numbers: NDArray[Any], labels: NDArray[Any] | None = None
) -> bool:
    """Return whether these number the rows, in any order. A telling name needs less proof."""
    if not are_all_different(numbers):
        return False
    if is_identifier_name(name) or is_row_name(name):
        return True
    # Two draws would be equal half as often as they are next to each other.
    order = np.argsort(numbers)
    steps = np.diff(numbers[order])
    were_sorted = labels is not None and len(_class_starts(labels[order])) > 0
    fewest = 20 if were_sorted or is_counter_name(name) else max(len(steps) / 2, 60)
    return bool(steps.all() and np.sum(steps == 1) >= fewest)


def _is_jumbled(numbers: NDArray[Any]) -> bool:
    """Tell at a glance that a column both rises and falls, from row to row and from end to end."""
    first, spread = numbers[:65], numbers[:: len(numbers) // 128 + 1]
    half = len(spread) // 2
    return all(
        min(np.count_nonzero(earlier < later), np.count_nonzero(earlier > later)) >= 16
        for earlier, later in [(first[:-1], first[1:]), (spread[:half], spread[-half:])]
    )


def are_dates(name: str, numbers: NDArray[np.float64]) -> bool:
    """Return whether finite numbers stand for points in time, by their name or their values."""
    return not is_measurement_name(name) and (is_date_name(name) or _are_time_stamps(numbers))


def may_be_times(name: str, numbers: NDArray[np.float64]) -> bool:
    """Return whether numbers may stand for points in time: by their name, values or order."""
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers) or is_measurement_name(name):
        return False
    if are_dates(name, numbers) or counts_periods(name):
        return True
    if is_year_name(name) and numbers.min() >= 1900 and numbers.max() < 2100:
        return True
    n_rises = int(np.count_nonzero(numbers[1:] > numbers[:-1]))
    n_falls = int(np.count_nonzero(numbers[1:] < numbers[:-1]))
    return max(n_rises, n_falls) >= max(ENOUGH_VALUES, 50 * min(n_rises, n_falls))


def _are_in_runs(codes: NDArray[np.intp]) -> bool:
    """Return whether the rows of each value stand together, as those of one day do in a log."""
    n_values = codes.max() + 1
    n_repeats = len(codes) - n_values
    return bool(n_values > 2 and np.sum(np.diff(codes) == 0) >= max(10, 0.9 * n_repeats))


def text_numbers(texts: NDArray[Any], as_ranks: bool) -> NDArray[Any]:
    """Return ranks in which "B9" comes before "B10", or else the numbers in codes of one form."""
    if as_ranks:
        padded = [re.sub(r"\d+", lambda match: match[0].zfill(20), str(text)) for text in texts]
        return np.unique(padded, return_inverse=True)[1]
    if len({re.sub(r"\d+", "0", str(text)) for text in texts}) > 1:
        return np.full(len(texts), np.nan)
    return np.array([float(re.sub(r"\D", "", str(text))) for text in texts])


def _class_starts(labels: NDArray[Any] | None) -> NDArray[np.intp]:
    """Return the rows at which a new class starts, if the rows are sorted by class."""
    if labels is not None:
        starts = np.flatnonzero(labels[1:] != labels[:-1]) + 1
        if len(starts) < len(labels) / 5 and len(starts) < len(set(labels[starts])) + 1:
            return starts
    return np.empty(0, dtype=np.intp)


def _is_in_order(numbers: NDArray[np.float64], starts: NDArray[np.intp], slack: float) -> bool:
    """Return whether steps against the trend are at most `slack` times as many as by chance."""
    steps = np.diff(numbers)
    n_against = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    steps[starts - 1] = 0
    n_against = min(n_against, np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    if n_against > slack * len(steps) / 2:
        return False
    shares = np.unique(numbers, return_counts=True)[1] / len(numbers)
    n_by_chance = (len(steps) - len(starts)) * (1 - shares @ shares) / 2
    return bool(n_by_chance >= 4 and n_against <= slack * n_by_chance)


def _drifts(numbers: NDArray[np.float64]) -> bool:
    """Return whether the values rise or fall on the whole, as in a log that is a little mixed."""
    sample = numbers[:: len(numbers) // 200 + 1]
    if len(sample) < 30 or sample.min() == sample.max():
        return False
    ranks = np.searchsorted(np.sort(sample), sample)
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > 0.9)


def _are_time_stamps(numbers: NDArray[np.float64]) -> bool:
    """Return whether all are dates like 20240317, or Unix times of the years 1989 to 2096."""
    low, high = numbers.min(), numbers.max()
    if any(6e8 * unit < low and high < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        return True
    for unit in (1, 100):  # 202403 and 20240317
        if 1900_00 * unit < low and high < 2100_00 * unit and are_whole(numbers):
            months = numbers // unit % 100
            return bool(((months >= 1) & (months <= 12)).all())
    return False


def _are_days_of_a_sheet(numbers: NDArray[np.float64]) -> bool:
    """Return whether they may be a spreadsheet's days from 1990 to 2050, and number no rows."""
    is_in_range = numbers.min() > 32_873 and numbers.max() < 55_000
    return bool(is_in_range and np.any(abs(np.diff(numbers)) != 1))


def _counts(numbers: NDArray[np.float64]) -> bool:
    """Return whether numbers are spread more evenly than independent draws can be."""
    from scipy.special import chdtr

    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) < ENOUGH_VALUES:
        return False
    # Between sorted draws, the variance of a step is at least the square of its mean.
    steps = np.diff(np.sort(numbers))
    # Fractions in equal steps are a grid of settings, which new rows will lie within.
    if not are_whole(distinct) and (len(distinct) < 100 or steps.std() < 0.05 * steps.mean()):
        return False
    if steps.var() < steps.mean() ** 2 * np.exp(-8 / np.sqrt(len(steps))):
        return True
    span = distinct[-1] - distinct[0]
    # Sorted draws stray from a straight line: Cramér and von Mises's statistic is over 0.01.
    strays = (np.sort(numbers) - distinct[0]) / span - np.linspace(0, 1, len(numbers))
    if len(numbers) >= 50 and strays @ strays < 0.01:
        return True
    if span > 2**53 or not are_whole(distinct):
        return False
    # Draws fall on the possible values at least as unevenly as Poisson counts: a chi-squared test.
    n_places = span / np.gcd.reduce(np.diff(distinct).astype(np.int64)) + 1
    dispersion = n_places * (counts @ counts) / len(numbers) - len(numbers)
    if chdtr(n_places - 1, max(dispersion, 0)) < 1e-4:
        return True
    # Serial numbers fill a narrow range far from zero, and fill it evenly.
    is_even = np.corrcoef(np.sort(numbers), np.arange(len(numbers)))[0, 1] > 0.99
    return bool(is_even and distinct[0] > max(3000, 3 * span))
