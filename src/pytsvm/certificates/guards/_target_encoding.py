"""Finds a column that was computed from the given targets of each category.

A category's mean target is off from its true mean by the luck of its rows. A column from other rows
cannot know that luck, so it must leave at least that much of the means unexplained.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import fdtr

from pytsvm._columns import are_whole, distinct_codes
from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import ColumnKey
from pytsvm.certificates.guards._examined import equal_pairs, ranks
from pytsvm.certificates.guards._own_means import (
    FEWEST_CATEGORIES,
    FEWEST_SUMS,
    ROUNDING,
    is_own_mean,
)

_SOME_ROWS, _MOST_CLASSES = 2000, 4
_FEWEST_PAIRS, _MOST_PAIRS = 30, 200
_FEWEST_OTHERS, _MOST_TRIED = 12, 16
_MOST_BANDS = 5
_LEAST_CORRELATION = 0.15  # with the target. A weaker leak hardly moves a bound
# The column leaves less than this share of the luck, and would do so by accident with this chance.
_MOST_LEFT, _NO_ACCIDENT = 0.6, 1e-7
_LEFT_BY_ROUNDING = 0.005


def encoded_by_target(
    columns: Mapping[ColumnKey, np.ndarray],
    y: Floats,
    has_classes: bool,
    are_rows_single: bool,
    groups: Indices | None,
) -> Iterator[ColumnKey]:
    """For classes, `y` numbers them from 0. Rows are single if none has copies or a group."""
    some = slice(None, None, len(y) // _SOME_ROWS + 1)
    ranked = {key: _with_words_ranked(own, y, some) for key, own in columns.items()}
    numbers = {key: own for key, own in ranked.items() if _may_be_made(own[some])}
    if not numbers:
        return
    targets = [y]
    if has_classes:  # any of them may be the one that was counted
        commonest = np.argsort(-np.bincount(y.astype(np.intp)))[:_MOST_CLASSES]
        indicators = [(y == label).astype(np.float64) for label in commonest]
        targets += [each for each in indicators if not np.array_equal(each, y)]
    table = np.column_stack([own[some] for own in numbers.values()])
    table = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
    keys = list(numbers)
    suspects = [np.flatnonzero(_goes_with(table, target[some])) for target in targets]

    for key, values in numbers.items():
        known = ~np.isnan(values)
        if any(_hides_a_left_out_mean(values[known], target[known], some) for target in targets):
            yield key
    of_groups = [] if groups is None else [(None, groups)]
    for category, cells in [*columns.items(), *of_groups]:
        first, second = _pairs_of_one_value(cells[some])
        if len(first) < _FEWEST_PAIRS:
            continue
        steps = table[first] - table[second]
        is_of_category = ~steps.any(axis=0)
        for target, own in zip(targets, suspects, strict=True):
            for key in (keys[at] for at in own[is_of_category[own]]):
                if key == category and has_classes and are_whole(numbers[key]):
                    continue
                values, codes, of_known = _without_gaps(numbers[key], cells, target)
                is_alone = key == category and cells.dtype.kind == "f"
                if np.ptp(of_known) and (
                    (has_classes and _is_count(values, codes, of_known))
                    or (has_classes and _marks_any_case(values, codes, of_known))
                    or _knows_the_luck(values, codes, of_known)
                    or (is_alone and is_own_mean(values, of_known, are_rows_single))
                ):
                    yield key
            rises = target[some][first] - target[some][second]
            if np.count_nonzero(rises) < _FEWEST_PAIRS / 2:
                continue
            always_falls = np.all(steps[rises != 0] * rises[rises != 0, None] < 0, axis=0)
            for key in (keys[at] for at in np.flatnonzero(always_falls)):
                if _leaves_each_row_out(*_without_gaps(numbers[key], cells, target)):
                    yield key


def _with_words_ranked(cells: np.ndarray, y: Floats, some: slice) -> np.ndarray:
    """A few words, such as low, mid and high, may be bands of a mean."""
    if cells.dtype.kind != "O" or len(set(cells[some])) > _MOST_BANDS:
        return cells
    codes = _codes(cells)
    return ranks(np.bincount(codes, y) / np.bincount(codes))[codes].astype(np.float64)


def _may_be_made(values: np.ndarray) -> bool:
    if values.dtype.kind != "f" or np.isnan(values).mean() > 0.5:
        return False
    known = values[~np.isnan(values)]
    return bool(np.all(abs(known) < 1e100) and np.ptp(known))


def _without_gaps(values: Floats, cells: np.ndarray, y: Floats) -> tuple[Floats, Indices, Floats]:
    """Return the values, categories and targets of the rows that have a value.

    A row without a category gets no mean from pandas, and gives none.
    """
    known = ~np.isnan(values)
    return values[known], _codes(cells[known]), y[known]


def _is_count(values: Floats, categories: Indices, y: Floats) -> bool:
    is_sum = np.array_equal(np.bincount(categories, y)[categories], values)
    return is_sum and len(np.unique(values)) >= FEWEST_SUMS


def _marks_any_case(values: Floats, categories: Indices, y: Floats) -> bool:
    """A true mark of risk would also be on some categories that happen to have no case."""
    has_case = np.bincount(categories, y) > 0
    if y.max() > 1 or not np.array_equal(has_case[categories], values):
        return False
    sizes, rate = np.bincount(categories)[has_case], y[values > 0].mean()
    return bool(np.log1p(-((1 - rate) ** sizes)).sum() < np.log(_NO_ACCIDENT))


def _goes_with(table: Floats, y: Floats) -> np.ndarray:
    covariances = (y - y.mean()) @ (table - table.mean(axis=0)) / len(y)
    # A rare class correlates little with a column that sets it well apart.
    rarity = 2 * y.std() if np.isin(y, (0, 1)).all() else 1
    return abs(covariances) > _LEAST_CORRELATION * rarity * y.std() * table.std(axis=0)


def _codes(values: np.ndarray) -> Indices:
    return distinct_codes(values)[1]


def _pairs_of_one_value(cells: np.ndarray) -> tuple[Indices, Indices]:
    first, second = equal_pairs(_codes(cells))
    step = len(first) // _MOST_PAIRS + 1
    return first[::step], second[::step]


def _leaves_each_row_out(values: Floats, categories: Indices, y: Floats) -> bool:
    """The mean of a category's other rows gives the row's own target away too."""
    sizes, sums = (np.bincount(categories, weights)[categories] for weights in (None, y))
    has_others = sizes > 1
    if not (has_others.any() and np.ptp(y)):
        return False
    means = (sums - y)[has_others] / (sizes[has_others] - 1)
    if np.all(abs(values[has_others] - means) < 1e-3 * y.std()):
        return True
    # A smoothed one still falls in a straight line with the target, and less steeply.
    own, theirs = (each - np.bincount(categories, each)[categories] / sizes for each in (values, y))
    squares, products = (
        np.bincount(categories, theirs * each)[categories] for each in (theirs, own)
    )
    slopes = products / np.maximum(squares, 1e-12 * y.var())
    is_straight = np.sum((own - slopes * theirs) ** 2) < 0.02 * own @ own
    return bool(is_straight and sizes.mean() > 3 and np.all(slopes * (sizes - 1) > -1.1))


def _hides_a_left_out_mean(values: Floats, y: Floats, some: slice) -> bool:
    """Without its category, such a mean shows in n rows whose (n − 1)·value + y is their sum."""
    order = np.argsort(values[some], kind="stable")
    own, targets = values[some][order], y[some][order]
    if own[0] < y.min() or own[-1] > y.max():
        return False
    steps, falls = np.diff(own), -np.diff(targets)
    with np.errstate(all="ignore"):
        n_others = falls / steps
        is_whole = (n_others >= _FEWEST_OTHERS) & (abs(n_others - n_others.round()) < 0.01)
    pairs = np.flatnonzero(is_whole & (n_others < len(y)))
    for at in pairs[:: len(pairs) // _MOST_TRIED + 1]:
        count = round(n_others[at])
        total, allowed = count * own[at] + targets[at], 1e-3 * y.std()
        rows = abs(count * values + y - total) < allowed
        # In an honest risk that is rounded, the counts may fit too, but a value fixes no target.
        is_fixed = rows[np.isin(values, own[at : at + 2])].all()
        if is_fixed and rows.sum() == count + 1 and abs(y[rows].sum() - total) < allowed:
            return True
    return False


def _knows_the_luck(values: Floats, categories: Indices, y: Floats) -> bool:
    sizes = np.bincount(categories)
    means = np.bincount(categories, y) / sizes
    squares = np.bincount(categories, (y - means[categories]) ** 2)
    encodings = np.bincount(categories, values) / sizes
    is_used = (sizes > 1) & np.isfinite(encodings)
    sizes, means, encodings = sizes[is_used], means[is_used], encodings[is_used]
    variances = squares[is_used] / (sizes - 1)
    if np.count_nonzero(variances > 1e-12 * y.var()) < FEWEST_CATEGORIES:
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
    if left(ones) < _MOST_LEFT:
        return False
    # Where a rounded column joins some of a grid's categories, the sizes are multiples.
    are_multiples = np.gcd.reduce(sizes) > 2 and np.mean(sizes == sizes.min()) > 0.5
    if are_multiples or 4 * sizes.var() < sizes.mean() - 1:
        # Only the means themselves count then, as they are or drawn towards their centre.
        centre = np.average(encodings - means, weights=sizes)
        is_on_scale = abs(centre) < ROUNDING * y.std() and encodings.std() < 1.01 * means.std()
        return bool(is_on_scale and left(ones, encodings) < _LEFT_BY_ROUNDING)
    # Smoothing draws the mean of a small category towards the overall mean.
    share = min(
        left(ones, each, 1 / sizes, each / sizes)
        for each in (encodings, ranks(encodings).astype(np.float64))
    )
    return share < _MOST_LEFT and fdtr(n_effective, n_effective, share) < _NO_ACCIDENT
