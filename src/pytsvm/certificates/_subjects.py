"""Finds several rows of one person or thing, where no column says whose they are.

Such rows agree exactly in several columns, such as age, height and weight, and differ in others.
That does harm if they also share their target, and rows with nearly the same values do not: a model
then scores by recognising the person. Columns that merely go together fail that second test.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pytsvm._support import Floats, Indices

# The search takes a table's first rows and columns.
MOST_EXAMINED = 20_000
MOST_COLUMNS = 64
_MOST_PAIRS = 1000
_MOST_STARTS = 3
# The search starts from a column with at least so many values.
_FEWEST_VALUES = 20
# This share of the rows must agree with an earlier one, and in at least so many sets.
_LEAST_REPEATS, _FEWEST_SETS = 0.25, 20
# Sets that are larger on average are kinds, such as hospitals or products.
_LARGEST_SETS = 30
# A column belongs to a set if its rows agree in it this many times as often as any two rows do.
_LEAST_LIFT = 1.5
# Two numbers differ as targets if more than this share of all values lies between them.
_NEAR_RANKS = 0.1
# Targets differ within a set at most this share as often as between neighbouring sets,
_MOST_DIFFERENCE = 0.5
# and less often by so many standard errors.
_LEAST_CLARITY = 4


class Subjects(NamedTuple):
    columns: list[int]  # the positions of those in which each one's rows agree
    n_repeats: int  # the rows that agree with an earlier one


def find_subjects(
    table: Floats, y: np.ndarray, has_classes: bool, groups: Indices | None
) -> Subjects | None:
    """Look among distinct rows. Those of one group do no harm, since a group is never divided."""
    # In the file's own order, neighbours would be alike in whatever it is sorted by.
    order = np.random.default_rng(0).permutation(len(y))
    codes = np.column_stack([_ranks(column) for column in table[order].T])
    targets, owners = _ranks(y[order]), order if groups is None else groups[order]
    sizes = [np.bincount(column) for column in codes.T]
    chances = np.array([each @ each for each in sizes]) / len(y) ** 2

    most_values = (1 - _LEAST_REPEATS) * len(y)
    starts = [at for at, each in enumerate(sizes) if _FEWEST_VALUES <= len(each) <= most_values]
    starts.sort(key=lambda at: -_surprises(codes, codes[:, at], [at], chances).max())
    for start in starts[:_MOST_STARTS]:
        columns, sets = _shared_columns(codes, start, chances)
        n_sets = sets.max() + 1
        # One column and another that follows from it are a category and its description.
        is_category = len(columns) < 3 and n_sets == max(len(sizes[at]) for at in columns)
        if is_category or len(y) > _LARGEST_SETS * n_sets:
            continue
        rows = np.sort(np.unique(sets * (owners.max() + 1) + owners, return_index=True)[1])
        n_repeats = len(rows) - n_sets
        if n_repeats >= _LEAST_REPEATS * len(rows) and _share_their_target(
            codes[rows][:, columns], sets[rows], targets[rows], has_classes
        ):
            return Subjects(sorted(columns), int(n_repeats))
    return None


def _ranks(values: np.ndarray) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def _pairs(sets: Indices) -> tuple[Indices, Indices]:
    """Pair each row with the next one of its set."""
    order = np.argsort(sets, kind="stable")
    at = np.flatnonzero(np.diff(sets[order]) == 0)
    return order[at], order[at + 1]


def _surprises(codes: Indices, sets: Indices, taken: list[int], chances: Floats) -> Floats:
    """Return how much it tells of each further column that two rows are of one set."""
    first, second = (rows[:: len(rows) // _MOST_PAIRS + 1] for rows in _pairs(sets))
    shares = np.mean(codes[first] == codes[second], axis=0)
    shares[taken] = 0
    lifts = shares / chances
    return shares * np.log(np.where(lifts >= _LEAST_LIFT, lifts, 1))


def _shared_columns(codes: Indices, start: int, chances: Floats) -> tuple[list[int], Indices]:
    """Add columns for as long as enough rows agree in all. Return them, and each row's set."""
    columns, sets, n_rows = [start], codes[:, start], len(codes)
    while (surprises := _surprises(codes, sets, columns, chances)).any():
        best = int(np.argmax(surprises))
        finer = _ranks(sets * n_rows + codes[:, best])
        if finer.max() + 1 > (1 - _LEAST_REPEATS) * n_rows:
            break
        columns, sets = [*columns, best], finer
    return columns, sets


def _share_their_target(
    shared: Indices, sets: Indices, targets: Indices, has_classes: bool
) -> bool:
    """Compare a row's target with that of another row of its set, and of the nearest other set."""
    first, second = _pairs(sets)
    some = np.unique(sets[first], return_index=True)[1]  # one pair from each set
    some = some[:: len(some) // _MOST_PAIRS + 1]
    if len(some) < _FEWEST_SETS:
        return False
    first, second = first[some], second[some]
    points = shared / np.maximum(shared.std(axis=0), 1e-9)
    one_of_each = np.unique(sets, return_index=True)[1]
    neighbours = one_of_each[KDTree(points[one_of_each]).query(points[first], k=2)[1][:, 1]]

    slack = 0 if has_classes else _NEAR_RANKS * targets.max()

    def differences(others: Indices) -> Floats:
        return (np.abs(targets[first] - targets[others]) > slack).astype(np.float64)

    within, between = differences(second), differences(neighbours)
    gains = between - within
    is_clear = gains.sum() > _LEAST_CLARITY * np.sqrt(gains @ gains)
    return bool(is_clear and within.sum() <= _MOST_DIFFERENCE * between.sum())
