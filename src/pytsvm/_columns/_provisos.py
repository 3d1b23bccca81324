"""The conditions that a column puts on a certificate, whether or not the model reads it."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._counters import are_all_different, tells_time, text_numbers
from pytsvm._columns._identifiers import FEWEST_NAMES
from pytsvm._columns._names import is_identifier_name, is_row_name, is_site_name, names_periods
from pytsvm._columns._text import quoted
from pytsvm._columns._values import are_whole, distinct_codes, is_present

_FIRST_ROWS = 100
_OF_TWO_SPLITS = [0.08, 0.72, 0.16, 0.64, 0.1875, 0.5625]
_ROUND_SHARES = np.r_[np.arange(1, 20) / 20, 1 / 3, 0.33, 2 / 3, 0.67, _OF_TWO_SPLITS]
_ROUND_COUNT = 50
_MOST_ROWS, _MOST_NAMED, _MOST_MEASURED = 2000, 200, 12


def counter_proviso(name: str, values: NDArray[Any]) -> str | None:
    """Return the condition that holes in a column which numbers the rows put on a certificate."""
    # Texts are slow to read, so the first of them are tried alone.
    first = _as_numbers(values[:_FIRST_ROWS])
    is_named = (is_identifier_name(name) or is_row_name(name)) and are_all_different(first)
    if not (is_named or _counts_rows(first)) or tells_time(name, values):
        return None
    numbers = _as_numbers(values)
    # Identifiers that were drawn at random fill less of their range.
    if is_named and np.ptp(numbers) < 2 * len(numbers) and not may_be_a_random_part(numbers):
        numbers = np.sort(numbers)
    if not _counts_rows(numbers):
        return None
    # Each site may count from a thousand of its own, which leaves a few wide holes.
    steps = abs(np.diff(numbers))
    is_sieved = np.mean((steps > 1) & (steps < 20)) > 0.01
    return filter_proviso(numbers, quoted(name)) if is_sieved else None


def unread_units_proviso(
    name: str, values: NDArray[Any], features: Iterable[NDArray[Any]], groups: Any
) -> str | None:
    """Leaving out the sites does not make a model hold at others. Periods are a matter of drift."""
    proviso = units_proviso(name, values, features)
    if proviso is None or tells_time(name, values) or _stays_within(values, groups):
        return None
    return proviso


def filter_proviso(numbers: NDArray[Any], where: str = "the index") -> str | None:
    """Return the condition that holes among the numbers of the rows put on a certificate."""
    is_whole = np.isfinite(numbers).all() and are_whole(numbers)
    if len(numbers) < 50 or not is_whole or len(np.unique(numbers)) < len(numbers):
        return None
    span = int(numbers.max()) - int(numbers.min()) + 1
    if not 1.02 * len(numbers) < span < 200 * len(numbers):
        return None
    return f"new rows would pass the filter that left {len(numbers):,} of {span:,} in {where}"


def may_be_a_random_part(numbers: NDArray[Any]) -> bool:
    """Return whether rows with these numbers are as many, and as shuffled, as a split leaves them.

    A split takes a round share of a table, or a round number of rows.
    """
    n_rows, span = len(numbers), float(numbers.max()) - float(numbers.min()) + 1
    # In a random order, half of the steps rise, with a variance of a twelfth of the rows.
    if abs(np.sum(numbers[1:] > numbers[:-1]) - n_rows / 2) > 1 + 4 * np.sqrt(n_rows / 12):
        return False
    # The first and the last rows of the table may have gone to the other part.
    excess = n_rows - _ROUND_SHARES * span
    is_round_share = (excess > -2) & (excess <= 1 + 7 * (1 - _ROUND_SHARES))
    return bool(n_rows % _ROUND_COUNT == 0 or is_round_share.any())


def period_proviso(name: str) -> str:
    return f"{quoted(name)} lies in the period of the given rows in new rows too"


def units_proviso(name: str, values: NDArray[Any], features: Iterable[NDArray[Any]]) -> str | None:
    """Return the condition that a few sites, periods or machines put on it."""
    count = _count_sites_or_periods(name, values) or _count_units(values, features)
    return f"{quoted(name)} has one of its {count} given values in new rows too" if count else None


def _counts_rows(numbers: NDArray[np.float64]) -> bool:
    """Return whether numbers go up or down, and often by just one."""
    if len(numbers) < 2 or not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers) * np.sign(numbers[-1] - numbers[0])
    return bool((steps > 0).all() and np.sum(steps == 1) > len(steps) / 10)


def _as_numbers(values: NDArray[Any]) -> NDArray[np.float64]:
    """Read codes such as P0017 as numbers too."""
    if values.dtype.kind == "f":
        return values
    has_digits = len(values) and re.search(r"\d", str(values[0]))
    return text_numbers(values, as_ranks=False) if has_digits else np.empty(0)


def _stays_within(values: NDArray[Any], groups: Any) -> bool:
    """Return whether each value has one group, so that the bound is about new values already."""
    if groups is None:
        return False
    rows = is_present(values)
    own, of_groups = distinct_codes(values[rows])[1], distinct_codes(groups[rows])[1]
    return bool(len(np.unique(own * len(own) + of_groups)) == own.max() + 1)


def _count_sites_or_periods(name: str, values: NDArray[Any]) -> int:
    present = values[is_present(values)]
    is_numbered = values.dtype.kind == "O" and re.search(r"\d", str(present[:1]))
    is_measured = values.dtype.kind == "f" and not are_whole(present)
    if is_measured or not (is_site_name(name) or is_numbered):
        return 0
    distinct = distinct_codes(present)[0]
    if not 2 < len(distinct) <= min(_MOST_NAMED, len(present) / 5):
        return 0
    return len(distinct) if is_site_name(name) or names_periods(name, distinct) else 0


def _count_units(values: NDArray[Any], features: Iterable[NDArray[Any]]) -> int:
    """Count the values of a text if each has its rows in one run, or much alike, as a pump has."""
    if values.dtype.kind != "O":
        return 0
    rows = np.flatnonzero(is_present(values))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    distinct, codes = distinct_codes(values[rows])
    if not FEWEST_NAMES <= len(distinct) <= min(_MOST_NAMED, len(rows) / 5):
        return 0
    numeric = list(islice((each for each in features if each.dtype.kind == "f"), _MOST_MEASURED))
    n_alike = 0
    for each in numeric:
        places = distinct_codes(each[rows])[1]
        means = np.bincount(codes, places) / np.bincount(codes)
        n_alike += np.var(means[codes]) > 0.4 * np.var(places)
    is_in_runs = np.count_nonzero(np.diff(codes)) < len(distinct)
    is_alike = is_in_runs or n_alike >= max(2, len(numeric) / 2)
    return len(distinct_codes(values[is_present(values)])[0]) if is_alike else 0
