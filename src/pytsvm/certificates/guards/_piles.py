"""Finds the values that many rows have, as those do with which gaps were filled."""

import numpy as np

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats, Indices
from pytsvm.certificates.guards._examined import ranks


def inner_counts(distinct: Floats, counts: Indices) -> Indices:
    """Return the counts, with 0 where rows crowd by nature: at 0, the floor and the ceiling."""
    return np.where(
        (distinct == 0) | (distinct == distinct[0]) | (distinct == distinct[-1]), 0, counts
    )


def tallest_pile(distinct: Floats, counts: Indices) -> tuple[float, int, int]:
    """Return the commonest inner value, its count, and that of the next commonest."""
    inner = inner_counts(distinct, counts)
    *_, second, first = np.argsort(inner)
    return float(distinct[first]), int(inner[first]), int(inner[second])


def is_filled_in_each(values: Floats, cells: Indices) -> bool:
    """Return whether a value that stands out in a cell is nearly always its mean or its median.

    A small cell tells little, and many of them tell much.
    """
    is_known = abs(values) < 1e100
    if cells.max() + 1 < ENOUGH_VALUES or not is_known.any():
        return False
    values, cells = values[is_known], ranks(cells[is_known])
    pairs, first, counts = np.unique(cells * len(values) + ranks(values), True, return_counts=True)
    owners = pairs // len(values)
    by_count, ends = np.lexsort((counts, owners)), np.cumsum(np.bincount(owners)) - 1
    modes, n_next = by_count[ends], counts[by_count[ends - 1]]
    # On a coarse scale the next value is common too, and the commonest is central by nature.
    is_fine = 4 * n_next <= np.bincount(cells) - counts[modes]
    is_clear = is_fine & (counts[modes] > 2 * n_next)
    misses = values - values[first[modes]][cells]
    # Some of the rows at a median may have been measured, and count on either side.
    is_centre = abs(np.bincount(cells, np.sign(misses))) < n_next
    is_centre |= abs(np.bincount(cells, misses)) < 1e-4 * np.bincount(cells, abs(misses))
    return bool(is_clear.sum() >= ENOUGH_VALUES and is_centre[is_clear].mean() >= 0.9)
