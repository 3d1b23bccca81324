"""Finds a column that was computed from the given targets of each category.

A category's mean target is off from its true mean by the luck of its rows. A column from other rows
cannot know that luck, so it must leave at least that much of the means unexplained.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import fdtr

from pytsvm._support import Floats, Indices
from pytsvm.certificates._examined import ranks
from pytsvm.certificates._sample import ColumnKey

_FIRST_ROWS = 2000
_FEWEST_CATEGORIES = 10
_LEAST_CORRELATION = 0.15  # with the target. A weaker leak hardly moves a bound
# The column leaves less than this share of the luck, and would do so by accident with this chance.
_MOST_LEFT, _NO_ACCIDENT = 0.6, 1e-7


def encoded_by_target(columns: Mapping[ColumnKey, np.ndarray], y: Floats) -> Iterator[ColumnKey]:
    first = slice(None, None, len(y) // _FIRST_ROWS + 1)
    suspects = [key for key, own in columns.items() if _goes_with(own[first], y[first])]
    if not suspects:
        return
    for category, cells in columns.items():
        if cells.dtype.kind != "O" and category not in suspects and not _are_codes(cells[first]):
            continue
        some = _codes(cells[first])
        if not _FEWEST_CATEGORIES <= some.max() < 0.98 * len(some):
            continue
        one_of_each = np.unique(some, return_index=True)[1]
        for key in suspects:
            values = columns[key]
            is_of_category = np.array_equal(values[first][one_of_each][some], values[first])
            if is_of_category and _knows_the_luck(values, _codes(cells), y):
                yield key
        if category in suspects and _has_simple_ratios(_codes(cells), y):
            yield category


def _goes_with(values: np.ndarray, y: Floats) -> bool:
    if values.dtype.kind != "f" or not np.all(abs(values) < 1e100) or not np.ptp(values):
        return False
    return bool(np.ptp(y) and abs(np.corrcoef(values, y)[0, 1]) > _LEAST_CORRELATION)


def _are_codes(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and np.array_equal(values, np.floor(values))


def _codes(values: np.ndarray) -> Indices:
    return ranks(values.astype(str) if values.dtype.kind == "O" else values)


def _has_simple_ratios(values: Indices, y: Floats) -> bool:
    """Categories of equal size and equal count of a class share their value, and so their ratio.

    That shows where the category itself is gone. By chance, the root of the greatest common divisor
    of two counts has the mean 1.6, and Markov's inequality limits a product of such roots.
    """
    if not np.isin(y, (0, 1)).all():
        return False
    sizes, counts = np.bincount(values), np.bincount(values, y).astype(np.intp)
    is_used = (counts > 0) & (counts < sizes) & (sizes >= 10)
    sizes, counts = sizes[is_used], counts[is_used]
    evidence = np.sum(np.log(np.gcd(sizes, counts)) / 2 - np.log(1.6))
    is_designed = len(set(sizes)) < 5 or len(set(counts / sizes)) < 5
    return bool(evidence > np.log(1e4) and not is_designed)


def _knows_the_luck(values: Floats, categories: Indices, y: Floats) -> bool:
    sizes = np.bincount(categories)
    means = np.bincount(categories, y) / sizes
    squares = np.bincount(categories, (y - means[categories]) ** 2)
    encodings = np.bincount(categories, values) / sizes
    is_used = (sizes > 1) & np.isfinite(encodings)
    sizes, means, encodings = sizes[is_used], means[is_used], encodings[is_used]
    variances = squares[is_used] / (sizes - 1)
    if np.count_nonzero(variances > 1e-12 * y.var()) < _FEWEST_CATEGORIES:
        return False
    # Where a few categories hold most of the variance, they count as few.
    n_effective = variances.sum() ** 2 / (variances @ variances)

    def left(*terms: Floats) -> float:
        """The share of the luck that a weighted least-squares fit of the means leaves."""
        design = np.column_stack(terms) * np.sqrt(sizes)[:, None]
        misses = means * np.sqrt(sizes)
        misses = misses - design @ np.linalg.lstsq(design, misses, rcond=None)[0]
        return float(misses @ misses / variances.sum() * len(sizes) / (len(sizes) - len(terms)))

    ones = np.ones(len(sizes))
    # A design leaves no luck: a grid has equal categories, and matched sets have equal means.
    if 4 * sizes.var() < sizes.mean() - 1 or left(ones) < _MOST_LEFT:
        return False
    # Smoothing draws the mean of a small category towards the overall mean.
    share = min(
        left(ones, each, 1 / sizes, each / sizes)
        for each in (encodings, ranks(encodings).astype(np.float64))
    )
    return share < _MOST_LEFT and fdtr(n_effective, n_effective, share) < _NO_ACCIDENT
