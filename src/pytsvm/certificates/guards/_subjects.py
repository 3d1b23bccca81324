"""Finds several rows of one person or thing, where no column says whose they are.

Such rows agree exactly in several columns, such as age, height and weight, and differ in others.
That does harm if they also share their target, and rows with nearly the same values do not: a model
then scores by recognising the person. Columns that merely go together fail that second test.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pytsvm._support import Floats, Indices
from pytsvm.certificates._rows import first_of_each
from pytsvm.certificates.guards._answers import lasting_columns
from pytsvm.certificates.guards._copies import are_copies
from pytsvm.certificates.guards._examined import FEWEST_SETS, Examined, equal_pairs, ranks

_MOST_PAIRS, _PAIRS_OF_A_SET = 1000, 10
_MOST_STARTS = 3
# The search starts from a column with at least so many values.
_FEWEST_VALUES = 20
# Columns with fewer values tell rows apart only if there are so many of them.
_FEWEST_TRAITS = 4
# This share of the rows must agree with an earlier one.
_LEAST_REPEATS = 0.25
# Sets that are larger on average are kinds, such as products, unless they all but fix the target.
_LARGEST_SETS = 30
_FEWEST_LARGE = 8
# A column belongs to a set if its rows agree in it this many times as often as any two rows do.
_LEAST_LIFT = 1.5


class Subjects(NamedTuple):
    columns: list[int]  # the positions of those in which each one's rows agree
    n_repeats: int  # the rows that agree with an earlier one


def find_subjects(examined: Examined, is_personal: NDArray[np.bool_]) -> Subjects | None:
    """`is_personal` marks the columns, such as age, that describe persons and never products."""
    n_rows, n_values = len(examined.y), examined.n_values
    is_start = (n_values >= _FEWEST_VALUES) & (n_values <= _most_sets(examined))
    is_coarse = (n_values > 1) & (n_values < _FEWEST_VALUES)
    has_profiles = is_coarse.sum() >= _FEWEST_TRAITS
    if not (is_start.any() or has_profiles):
        return None
    # In the table's own order, neighbours would be alike in whatever it is sorted by.
    order = np.random.default_rng(0).permutation(n_rows)
    codes = np.column_stack([ranks(column) for column in examined.table[order].T])
    chances = np.array([each @ each for each in map(np.bincount, codes.T)]) / n_rows**2
    # A value that many rows have, such as a gap or 0, explains their agreement by itself.
    commonest = np.array([np.bincount(column).max() for column in codes.T])
    is_measured = ~examined.is_text & (commonest < _LEAST_REPEATS * n_rows)

    starts = np.flatnonzero(is_start).tolist()
    starts.sort(key=lambda at: -_surprises(_agreement(codes, codes[:, at], [at]), chances).max())
    for start in starts[:_MOST_STARTS]:
        columns, sets = _shared_columns(codes, start, chances, _most_sets(examined))
        if _is_category(examined, columns, sets.max() + 1):
            continue
        if not examined.has_targets and _are_measured_once(examined, columns, order, sets):
            return Subjects(sorted(columns), n_rows - int(sets.max()) - 1)
        are_persons = bool(is_personal[columns].any())
        shared = codes[:, columns]
        # The nearest other set may be the same person, a year older. That has the same height.
        lasting = [at for at in (0, 1) if len(columns) > 1 and is_measured[columns[at]]]
        for apart in [None, *lasting]:
            if n_repeats := _harmful_repeats(examined, order, shared, sets, are_persons, apart):
                return Subjects(sorted(columns), n_repeats)
    if not has_profiles:
        return None
    # Rows that agree in every column are copies, which have a guard of their own.
    has_others = n_values.max() >= _FEWEST_VALUES
    if has_others and (found := _with_one_profile(examined, order, codes, is_coarse)):
        return found
    for is_lasting in lasting_columns(codes[:, is_coarse], _FEWEST_TRAITS):
        is_trait = is_coarse.copy()
        is_trait[is_coarse] = is_lasting
        if not is_lasting.all() and (found := _with_one_profile(examined, order, codes, is_trait)):
            return found
    return None


def _are_measured_once(
    examined: Examined, columns: list[int], order: Indices, sets: Indices
) -> bool:
    """With no target to ask, most rows must repeat several measurements that are their own."""
    is_fine = ~examined.is_text & (examined.n_values >= _FEWEST_VALUES)
    fine, owners = [at for at in columns if is_fine[at]], examined.owners[order]
    n_sets, n_units = sets.max() + 1, len(np.unique(sets * (owners.max() + 1) + owners))
    if (
        len(fine) < max(_FEWEST_TRAITS, is_fine.sum() / 2)
        or not FEWEST_SETS <= n_sets <= n_units / 2
    ):
        return False
    # Columns that follow from one, as its powers do, run smoothly in its order.
    table = examined.table[order[first_of_each(sets)]][:, fine]
    places = np.column_stack([*map(ranks, table[np.argsort(table[:, 0])].T)])
    jumps = abs(np.diff(places, axis=0)).mean(axis=0) > places.max(axis=0) / 8
    return bool(jumps.sum() >= _FEWEST_TRAITS - 1)


def _least_repeats(examined: Examined) -> float:
    is_part = examined.share < 1 and not examined.are_mostly_zeros
    return _LEAST_REPEATS * (examined.share if is_part else 1)


def _most_sets(examined: Examined) -> float:
    return (1 - _least_repeats(examined)) * len(examined.y)


def _with_one_profile(
    examined: Examined, order: Indices, codes: Indices, is_coarse: NDArray[np.bool_]
) -> Subjects | None:
    """Look for rows that agree in all their categories, though each of those is common."""
    traits = codes[:, is_coarse]
    weights = np.random.default_rng(0).integers(2**56, size=traits.shape[1], dtype=np.uint64)
    _, first, sets = np.unique(traits.astype(np.uint64) @ weights, True, True)
    if len(first) > _most_sets(examined) or len(first) < FEWEST_SETS:
        return None
    # Rows of common categories agree by nature, and a rule on those fixes their target.
    if not are_copies(traits[first].astype(np.float64) + 1, np.bincount(sets), len(sets)):
        return None
    n_repeats = _harmful_repeats(examined, order, traits, sets)
    return Subjects(np.flatnonzero(is_coarse).tolist(), n_repeats) if n_repeats else None


def _harmful_repeats(
    examined: Examined,
    order: Indices,
    shared: Indices,
    sets: Indices,
    are_persons: bool = False,
    apart: int | None = None,
) -> int:
    """Count the rows that repeat a set, if they are many and share its target. Else return 0."""
    owners, n_sets = examined.owners[order], int(sets.max()) + 1
    rows = first_of_each(sets * (owners.max() + 1) + owners)
    n_repeats = len(rows) - n_sets
    if n_repeats < _least_repeats(examined) * len(rows):
        return 0
    is_large = len(sets) > _LARGEST_SETS * n_sets
    compared = _kin_and_strangers(shared[rows], sets[rows], apart)
    own, kin, strangers = order[rows[compared]]
    if apart is not None and not examined.often_differ(own, strangers):  # as along a threshold
        return 0
    if len(own) < FEWEST_SETS:
        # A few large sets among many single rows are no kinds, if each has one target throughout.
        are_few_of_many = len(own) >= _FEWEST_LARGE and n_sets >= 5 * FEWEST_SETS
        is_shared = are_few_of_many and examined.kin_share_targets(own, kin, strangers, 0.02, 2.2)
        return n_repeats if is_shared else 0
    # Sets of many rows are few, and no chance gives one target to all their rows.
    has_many_rows = np.bincount(sets)[sets].mean() > _LARGEST_SETS / 3
    is_shared = has_many_rows and examined.kin_share_targets(own, kin, strangers, 0.15, clarity=3)
    if not is_shared and are_persons:
        is_shared = examined.kin_share_targets(own, kin, strangers, 0.7, clarity=3)
    elif not is_shared and not is_large:
        is_shared = examined.kin_share_targets(own, kin, strangers)
    return n_repeats if is_shared else 0


def _is_category(examined: Examined, columns: list[int], n_sets: int) -> bool:
    """Return whether these are one column, or a code and a description that follows from it."""
    finest = columns[np.argmax(examined.n_values[columns])]
    values = np.nan_to_num(examined.table[:, finest])
    is_code = examined.is_text[finest] or np.array_equal(values, np.floor(values))
    return bool(n_sets == examined.n_values[finest] and len(columns) <= (2 if is_code else 1))


def _agreement(codes: Indices, sets: Indices, taken: list[int]) -> Floats:
    """Return how often two rows of one set agree in each further column."""
    first, second = (rows[:: len(rows) // _MOST_PAIRS + 1] for rows in equal_pairs(sets))
    shares = np.mean(codes[first] == codes[second], axis=0)
    shares[taken] = 0
    return shares


def _surprises(shares: Floats, chances: Floats) -> Floats:
    """Return how much it tells of each column that two rows are of one set."""
    lifts = shares / chances
    return shares * np.log(np.where(lifts >= _LEAST_LIFT, lifts, 1))


def _shared_columns(
    codes: Indices, start: int, chances: Floats, most_sets: float
) -> tuple[list[int], Indices]:
    """Add columns for as long as enough rows agree in all. Return them, and each row's set."""
    columns, sets, n_rows = [start], codes[:, start], len(codes)
    last_share = 0.0
    while True:
        shares = _agreement(codes, sets, columns)
        # Purer sets agree more often, but not in a column that changes a little with each visit.
        surprises = _surprises(np.where(shares < last_share / 2, 0, shares), chances)
        if not surprises.any():
            break
        best = int(np.argmax(surprises))
        finer = ranks(sets * n_rows + codes[:, best])
        if finer.max() + 1 > most_sets:
            break
        columns, sets, last_share = [*columns, best], finer, shares[best]
    return columns, sets


def _kin_and_strangers(shared: Indices, sets: Indices, apart: int | None) -> Indices:
    """Return some rows of each set, others of that set, and some of the nearest other sets.

    Those differ in the column `apart`, if it is given.
    """
    order = np.argsort(sets, kind="stable")
    _, starts, sizes = np.unique(sets[order], return_index=True, return_counts=True)
    some = np.flatnonzero(sizes > 1)
    some = some[:: len(some) // _MOST_PAIRS + 1]
    points = shared[order[starts]] / np.maximum(shared.std(axis=0), 1e-9)
    # Where most sets have one row, several strangers are as near as the next set of kin is.
    turns, n_near = np.arange(_PAIRS_OF_A_SET), len(sizes) // int(np.sum(sizes > 1))
    n_near = min(n_near, len(turns))
    n_spare = 0 if apart is None else len(turns)
    near = KDTree(points).query(points[some], k=1 + n_near + n_spare)[1][:, 1:]
    near = near.clip(max=len(points) - 1)
    if apart is not None:
        is_level = points[near, apart] == points[some, apart, None]
        near = np.take_along_axis(near, np.argsort(is_level, axis=1, kind="stable"), axis=1)
    near = near[:, turns % n_near]

    def members(chosen: Indices, shift: int) -> Indices:
        return order[starts[chosen] + (turns + shift) % sizes[chosen]]

    return np.array([members(some[:, None], 0), members(some[:, None], 1), members(near, 0)])
