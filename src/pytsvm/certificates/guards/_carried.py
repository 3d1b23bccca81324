"""Finds gaps that were filled from the rows above and below, which have much the same target."""

from collections.abc import Iterator, Mapping

import numpy as np

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import ColumnKey

_MOST_ROWS = 10_000


def carried_within_target(
    columns: Mapping[ColumnKey, np.ndarray],
    y: Floats,
    has_classes: bool,
    owners: Indices,
    may_repeat: bool,
) -> Iterator[ColumnKey]:
    """For classes, `y` numbers them from 0. Rows of one owner are alike by nature.

    Where rows `may_repeat`, sorting puts equal values together by nature too.
    """
    steps = np.diff(y)
    is_sorted = min(np.sum(steps > 0), np.sum(steps < 0)) == 0
    is_sorted = is_sorted or (has_classes and np.count_nonzero(steps) == y.max())
    y, owners = y[:_MOST_ROWS], owners[:_MOST_ROWS]
    is_other = np.diff(owners) != 0
    for key, values in columns.items():
        if values.dtype.kind != "f":
            continue
        first = values[:_MOST_ROWS]
        if is_sorted:
            repeats = not may_repeat and _repeats(first[:-1][is_other], first[1:][is_other])
            if repeats or is_interpolated(first[np.r_[True, is_other]]):
                yield key
        elif has_classes and _skips_other_classes(first, y, owners):
            yield key


def is_interpolated(y: Floats) -> bool:
    """Return whether many values are halfway between their neighbours, and others jump about."""
    y = y[~np.isnan(y)]
    if len(np.unique(y)) < ENOUGH_VALUES or not 1e-50 < y.max() / 2 - y.min() / 2 < 1e50:
        return False
    bends = (abs(np.diff(y, 2))[np.diff(y)[1:] != 0] / y.std()).round(6)
    # On a coarse scale, other bends are common too.
    by_chance = np.unique(bends[bends > 0], return_counts=True)[1].max(initial=0)
    fewest = max(ENOUGH_VALUES, len(y) / 20, 3 * by_chance)
    is_straight = np.sum(bends == 0) > fewest or _is_straight_but_for_rounding(y)
    return bool(is_straight and np.mean(bends > 0.3) > 0.3)


def _is_straight_but_for_rounding(y: Floats) -> bool:
    """Rounding bends a steep line by one last digit or none. Chance bends it by two as often."""
    digit = np.diff(np.unique(y)).min()
    bends = abs(np.diff(y, 2))[abs(np.diff(y)[1:]) > 8 * digit]
    n_straight = np.sum(bends < 1.5 * digit)
    n_beside = np.sum(bends < 4.5 * digit) - n_straight
    return bool(n_straight > max(ENOUGH_VALUES, len(y) / 20, 5 * n_beside))


def _repeats(earlier: Floats, later: Floats) -> bool:
    """Return whether these pairs of a column that is not sorted are equal far beyond chance."""
    n_rises, n_falls = np.sum(later > earlier), np.sum(later < earlier)
    n_equal = np.sum(later == earlier)
    is_jumbled = min(n_rises, n_falls) >= max(ENOUGH_VALUES, (n_rises + n_falls) / 3)
    if not is_jumbled or (share := n_equal / (n_equal + n_rises + n_falls)) <= 0.25:
        return False
    # Sites with a trait of their own follow each other in the same order in each class.
    changes = np.column_stack([earlier, later])[(later > earlier) | (later < earlier)]
    if share > 0.8 and len(np.unique(changes, axis=0)) < 0.7 * len(changes):
        return False
    counts = np.unique(earlier[~np.isnan(earlier)], return_counts=True)[1]
    chance = counts @ counts / counts.sum() ** 2
    return bool(len(counts) >= ENOUGH_VALUES and share > 0.25 + 2 * chance)


def _skips_other_classes(values: Floats, y: Floats, owners: Indices) -> bool:
    """Return whether a row often repeats the last of its class, and not the one right above it."""
    order = np.argsort(y, kind="stable")
    is_apart = (np.diff(order) > 1) & (np.diff(owners[order]) != 0)
    earlier, later = values[order[:-1][is_apart]], values[order[1:][is_apart]]
    if not _repeats(earlier, later):
        return False
    across = (values[1:] == values[:-1])[y[1:] != y[:-1]]
    return bool(across.mean() < np.mean(earlier == later) / 4)
