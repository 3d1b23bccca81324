"""Knows a column that names persons or things, of which some have several rows."""

import heapq
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._names import (
    FEW_VALUES,
    is_identifier_name,
    is_measurement_name,
    may_be_a_count,
    most_categories,
)
from pytsvm._columns._text import quoted
from pytsvm._columns._values import (
    ENOUGH_VALUES,
    SAMPLE_ROWS,
    are_whole,
    distinct_codes,
    is_present,
)

_Rows = NDArray[np.intp]
_Pairs = tuple[_Rows, _Rows]

_MOST_WITNESSES = 12
_MOST_PAIRS, _MOST_OF_ONE_VALUE = 500, 40
# With fewer values, not even a column of codes is judged by its rows.
FEWEST_NAMES = 8
# With fewer values that repeat, a code or a measurement may be a category that fixes the target.
_FEWEST_CODES, _FEWEST_MEASURED = 50, 30
_PIECE = re.compile(r"[^\W\d_]*\d+|[^\W\d_]+")
_MOST_PIECES = 6


class Witnesses(NamedTuple):
    """What shows that the rows of one value belong together, whatever their column is called."""

    columns: Iterable[NDArray[Any]] = ()
    target: NDArray[Any] | None = None  # floats, or for classes integer codes
    groups: NDArray[Any] | None = None  # a value repeats only if it occurs in several of these


def is_repeating_identifier(name: str, values: NDArray[Any], witnesses: Witnesses) -> bool:
    """Return whether a column ties several rows together, by its name or by what they share."""
    if values.dtype.kind == "b":
        return False
    most, kind = most_categories(name), values.dtype.kind
    is_plain_number = most is None and kind == "f"
    if (
        is_plain_number
        and len(values)
        and 10 * np.count_nonzero(values == values.min()) > len(values)
    ):
        return False  # as the counts below would show, but without sorting each indicator
    is_sampled = is_present(values)
    if most is None and kind != "O" and np.count_nonzero(is_sampled) > SAMPLE_ROWS:
        # All rows of the lowest values are as good a sample as any, and spare sorting the rest.
        is_sampled = values <= np.partition(values, SAMPLE_ROWS)[SAMPLE_ROWS]  # gaps sort last
    rows = np.flatnonzero(is_sampled)
    if not len(rows) or (is_plain_number and _is_plainly_no_identifier(values[rows])):
        return False
    distinct, codes = distinct_codes(values[rows])
    groups = None if witnesses.groups is None else np.asarray(witnesses.groups)[rows]
    if groups is None:
        counts = np.bincount(codes)
    else:
        pairs = np.unique(distinct_codes(groups)[1] * len(distinct) + codes)
        counts = np.bincount(pairs % len(distinct))
    # Random identifiers collide now and then, and so few pairs move no bound by over a hundredth.
    if counts.max() <= 2 and counts.sum() - len(distinct) <= len(rows) / 100:
        return False

    is_code = kind in "OU" or (kind != "M" and are_whole(distinct))
    if is_code and most is not None and len(distinct) > most:
        if kind in "OU":
            # A few words under `subject` are "maths" and "art", and a few subjects are S1 and S2.
            return len(distinct) > FEW_VALUES or all(re.search(r"\d", str(v)) for v in distinct)
        # The few small values of a count fill most rows.
        is_count = distinct[0] in (0, 1) and np.mean(codes < FEW_VALUES) > 0.8
        return not (is_count and may_be_a_count(name))
    fewest = ENOUGH_VALUES if most is None and not is_code else FEWEST_NAMES
    if len(distinct) < fewest or counts.max() > 2 * len(rows) / fewest:
        return False
    # Measurements may be alike because they describe one product, so only the target tells there.
    may_name = kind == "M" or (is_code and not is_measurement_name(name))
    fewest = _FEWEST_CODES if may_name else _FEWEST_MEASURED
    has_many_sets = bool(np.count_nonzero(counts > 1) >= max(fewest, len(distinct) / 4))
    numeric = (each for each in witnesses.columns if each is not values and each.dtype.kind == "f")
    columns = list(itertools.islice(numeric, _MOST_WITNESSES))
    if len(columns) < 2 or not (may_name or has_many_sets):
        return False
    comparison = _comparison(rows, codes, groups, columns)
    if comparison is None:
        return False
    within, between, far = usual_distances(columns, comparison)
    n_tied, n_alike = (np.sum((within < r * between) & (between > 0.6 * far)) for r in (0.35, 0.85))
    enough = max(2, np.count_nonzero(far) / 2)
    if may_name and n_tied >= enough and len(distinct) >= ENOUGH_VALUES:
        return True
    # Where several measurements go together, none of them is the identifier.
    if witnesses.target is None or (n_tied and not may_name):
        return False
    is_suspect = has_many_sets or bool(n_alike >= enough and counts.mean() >= 2)
    # A category may explain much of a number. A measurement would do so smoothly.
    most_share = 0.2 if may_name or witnesses.target.dtype.kind != "f" else 0.5
    return is_suspect and _ties_the_target(witnesses.target, len(distinct), comparison, most_share)


def ties_rows(target: NDArray[np.float64], witnesses: Witnesses) -> bool:
    """Return whether a regressor's target is a number for each subject, and so names them."""
    distinct, codes = distinct_codes(target)
    numeric = (each for each in witnesses.columns if each.dtype.kind == "f")
    columns = list(itertools.islice(numeric, _MOST_WITNESSES))
    if not ENOUGH_VALUES <= len(distinct) <= len(target) / 2 or len(columns) < 2:
        return False
    comparison = _comparison(np.arange(len(target)), codes, witnesses.groups, columns)
    if comparison is None:
        return False
    within, between, far = usual_distances(columns, comparison)
    n_alike = np.sum((within < 0.6 * between) & (between > 0.6 * far))
    return bool(n_alike >= max(2, np.count_nonzero(far) / 2))


def _is_plainly_no_identifier(numbers: NDArray[np.float64]) -> bool:
    """Tell at a glance that hardly any number repeats, or that one fills a tenth of the rows."""
    ordered = np.sort(numbers)
    tenth = len(ordered) // 10 + 1
    n_repeats = np.count_nonzero(ordered[1:] == ordered[:-1])
    return bool(n_repeats <= len(ordered) / 100 or np.any(ordered[tenth:] == ordered[:-tenth]))


def _comparison(
    rows: _Rows, codes: _Rows, groups: NDArray[Any] | None, columns: list[NDArray[Any]]
) -> list[_Pairs] | None:
    """Return pairs of rows of one value, of neighbouring values, and of values far apart.

    An identifier makes only the first alike. A measurement makes the second alike too.
    """
    # In the file's own order, neighbours would be alike in whatever it is sorted by.
    shuffled = np.random.default_rng(0).permutation(len(codes))
    codes = codes.astype(np.min_scalar_type(len(codes)))  # short integers sort in linear time
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    # A few rows of each value leave room for many values. One that never repeats tells nothing.
    sizes = np.bincount(codes)
    places = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    most = min(_MOST_OF_ONE_VALUE, 2 * np.median(sizes[sizes > 1]))  # nor may a few values decide
    is_taken = (places < most) & np.repeat(sizes > 1, sizes)
    order, places = order[is_taken][:SAMPLE_ROWS], places[is_taken][:SAMPLE_ROWS]
    is_pair = places[1:] > 0
    if groups is not None:
        is_pair &= groups[order[1:]] != groups[order[:-1]]

    def pairs(first: _Rows, second: _Rows) -> _Pairs:
        step = len(first) // _MOST_PAIRS + 1
        return rows[order[first[::step]]], rows[order[second[::step]]]

    at = np.flatnonzero(is_pair)
    first, second = pairs(at, at + 1)
    # Copies of a row are another matter, even if each has a number of its own.
    one, other = (np.array([column[each] for column in columns]) for each in (first, second))
    differ = np.sum((one != other) & ~(np.isnan(one) & np.isnan(other)), axis=0) > 1
    if differ.sum() < max(ENOUGH_VALUES, 2 / 3 * len(differ)):
        return None
    # The same rows go with some row of the value before their own.
    later, half = at[at > places[at]], np.arange(len(order) // 2)
    before = later - places[later] - 1
    before -= places[later] % (places[before] + 1)
    if not len(later):
        return None
    return [(first[differ], second[differ]), pairs(before, later), pairs(half, half + len(half))]


def _distances(columns: Iterable[NDArray[Any]], pairs: _Pairs) -> NDArray[np.float64]:
    first, second = pairs
    with np.errstate(over="ignore", invalid="ignore"):
        steps = abs(np.array([column[first] - column[second] for column in columns]))
    steps[np.isnan(steps)] = 0  # for a gap
    return np.minimum(steps, 1e300)


def usual_distances(columns: list[NDArray[Any]], kinds: list[_Pairs]) -> list[NDArray[np.float64]]:
    """Return each column's mean distance within each kind of pair.

    They are capped at a usual one of the last kind, so that a few far values do not decide.
    """
    distances = [_distances(columns, pairs) for pairs in kinds]
    usual = np.sort(distances[-1])[:, 3 * distances[-1].shape[1] // 4, None]
    return [np.minimum(each, usual).mean(axis=1) for each in distances]


def _ties_the_target(
    target: NDArray[Any], n_values: int, comparison: list[_Pairs], most_share: float
) -> bool:
    if target.dtype.kind == "f":
        within, between, far = (each[0] for each in usual_distances([target], comparison))
    elif 4 * (target.max() + 1) > n_values:  # the column may just spell the classes another way
        return False
    else:
        within, between, far = (np.mean(target[a] != target[b]) for a, b in comparison)
        # If the column predicts the class, values far apart differ more often than any two rows.
        far = min(far, 1 - np.sum((np.bincount(target) / len(target)) ** 2))
    # With fewer pairs that should differ, a rare class might be missing from them by chance.
    n_expected = len(comparison[0][0]) * (1 if target.dtype.kind == "f" else between)
    is_tied = within < most_share * between and between > 0.6 * far
    return bool(is_tied and n_expected >= ENOUGH_VALUES)


def spread_identifier(columns: Mapping[Any, NDArray[Any]], witnesses: Witnesses) -> str | None:
    """Return the name of an identifier that repeats, and was encoded as a column for each value."""
    by_stem: dict[str, list[str]] = {}
    for name, values in columns.items():
        if isinstance(name, str) and values.dtype.kind == "f":
            by_stem.setdefault(name.rpartition("_")[0], []).append(name)
    for stem, names in by_stem.items():
        if not is_identifier_name(stem) or len(names) < 3:
            continue
        indicators = np.array([columns[name] for name in names])
        if np.isin(indicators, (0, 1)).all() and indicators.sum(axis=0).max() == 1:
            owners = np.array([name.rpartition("_")[2] for name in names], dtype=object)
            owners = np.where(indicators.any(axis=0), owners[indicators.argmax(axis=0)], "0")
            if is_repeating_identifier(stem, owners, witnesses):
                return stem
    return None


def implied_identifier(
    name: str, values: NDArray[Any], witnesses: Witnesses, are_groups: bool = False
) -> str | None:
    """Say how a column that does not repeat, or names the groups, shows whose each row is."""
    for description, owners in _possible_owners(name, values, are_groups):
        others = [column for column in witnesses.columns if column is not values]
        if is_repeating_identifier("", owners, witnesses._replace(columns=others)):
            return description
    return None


def _possible_owners(
    name: str, values: NDArray[Any], are_groups: bool
) -> Iterator[tuple[str, NDArray[Any]]]:
    if values.dtype.kind != "O" and not is_identifier_name(name):
        return
    present = is_present(values)
    if is_identifier_name(name) and 0 < present.mean() < 0.7:  # as merged cells are saved
        yield "names a person or thing on the first of its rows alone", present.cumsum() + 0.0
    first = values[:SAMPLE_ROWS]
    if values.dtype.kind != "O" or (len(set(first)) < len(first) / 2 and not are_groups):
        return
    # The texts that sort first hold all the rows of their owners.
    rows = heapq.nsmallest(SAMPLE_ROWS, np.flatnonzero(present).tolist(), key=values.__getitem__)
    texts = values[rows]
    if not rows:
        return
    # The folders that the first and the last path share are those of all.
    ends = (match.end() for match in re.finditer(r"[/\\]", texts[0]))
    start = max((end for end in ends if texts[-1].startswith(texts[0][:end])), default=0)
    pieces = [list(itertools.islice(_PIECE.finditer(text, start), _MOST_PIECES)) for text in texts]
    for at in range(len(pieces[len(pieces) // 2])):
        found = [own[at] if at < len(own) else None for own in pieces]
        alone = [piece and piece[0] for piece in found]
        starts = [piece and piece.string[: piece.end()] for piece in found]
        for parts in [alone] if at == 0 else [starts, alone]:
            example, whole = parts[len(parts) // 2], texts[len(parts) // 2]
            if example != whole:
                owners = np.full(len(values), None, dtype=object)
                owners[rows] = parts
                where = f"{quoted(example)} in {quoted(whole)}"
                yield f"holds an identifier that repeats, such as {where}", owners
