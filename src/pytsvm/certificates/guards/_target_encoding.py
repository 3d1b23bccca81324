"""Finds a column that was computed from the given targets of each category.

A category's mean target is off from its true mean by the luck of its rows. A column from other rows
cannot know that luck, so it must leave at least that much of the means unexplained.
"""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import fdtr, log_ndtr

from pytsvm._columns import are_whole, distinct_codes
from pytsvm._support import Floats, Indices
from pytsvm.certificates._sample import ColumnKey
from pytsvm.certificates.guards._examined import ranks

_SOME_ROWS, _MOST_CLASSES = 2000, 4
_FEWEST_PAIRS, _MOST_PAIRS = 30, 200
_FEWEST_CATEGORIES, _FEWEST_SUMS = 10, 4
_FEWEST_OTHERS, _MOST_TRIED = 12, 16
_MOST_BANDS = 5
_LEAST_CORRELATION = 0.15  # with the target. A weaker leak hardly moves a bound
# The column leaves less than this share of the luck, and would do so by accident with this chance.
_MOST_LEFT, _NO_ACCIDENT = 0.6, 1e-7
_LEFT_BY_ROUNDING = 0.005
# Logarithms of the odds against chance. Few honest columns even have the target's scale and centre.
_CLEAR_ALONE, _CLEAR_ON_ONE_SIDE = np.log(1e4), np.log(100)
_ROUNDING = 0.012  # of a mean, in standard deviations of the target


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
                is_alone = key == category and are_rows_single and cells.dtype.kind == "f"
                if np.ptp(of_known) and (
                    (has_classes and _is_count(values, codes, of_known))
                    or (has_classes and _marks_any_case(values, codes, of_known))
                    or _knows_the_luck(values, codes, of_known)
                    or (is_alone and _is_own_mean_but_for_fillers(values, of_known))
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
    return is_sum and len(np.unique(values)) >= _FEWEST_SUMS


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
    codes = _codes(cells)
    order = np.argsort(codes, kind="stable")
    at = np.flatnonzero(np.diff(codes[order]) == 0)
    at = at[:: len(at) // _MOST_PAIRS + 1]
    return order[at], order[at + 1]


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


def _is_own_mean_but_for_fillers(values: Floats, y: Floats) -> bool:
    """Rows without a category may have been given 0, or a value that some categories have too."""
    distinct, counts = np.unique(values, return_counts=True)
    others = (values != 0) & (values != distinct[counts.argmax()])
    has_others = len(distinct) > _FEWEST_CATEGORIES and np.ptp(y[others]) > 0
    return _is_own_mean(values, y) or bool(has_others and _is_own_mean(values[others], y[others]))


def _is_own_mean(values: Floats, y: Floats) -> bool:
    """Judge a column whose category is gone, by the rows that share each of its values."""
    distinct, codes = np.unique(values, return_inverse=True)
    if _are_just_the_centres(distinct, codes, y) or _are_log_odds(distinct, codes, y):
        return True
    if _has_pure_ends(values, y) or _has_means_of_one_row(values, y):
        return True
    of_ratios, of_sides = _simple_ratios(codes, y), _sides(distinct, codes, y)
    if of_sides is None:
        return of_ratios > _CLEAR_ALONE
    return of_sides + max(of_ratios, 0) > _CLEAR_ON_ONE_SIDE


def _has_pure_ends(values: Floats, y: Floats) -> bool:
    """Among halves and thirds, a share of 0 or 1 is that of a few rows, and yet is never wrong.

    Unlike a whole category's luck, that shows in a part of the table too.
    """
    is_end, is_third = (values == 0) | (values == 1), abs(abs(values - 0.5) - 1 / 6) < 0.005
    if not (is_third.any() and set(y[values == 0.5]) == {0, 1}):
        return False
    sizes = np.bincount(y[is_end] > 0, minlength=2)
    if sizes.sum() < _FEWEST_PAIRS or sizes.min() < 5 or np.any(values[is_end] != y[is_end]):
        return False
    # A strong predictor is pure at its ends too, but then nearly so beside them.
    sureness = abs(values[~is_end] - 0.5).round(6)
    is_next = sureness >= np.sort(sureness)[-sizes.sum() :][0]
    return bool(np.mean(((values > 0.5) != y)[~is_end][is_next]) > 0.1)


def _has_means_of_one_row(values: Floats, y: Floats) -> bool:
    """Most values have more decimals than any target, and many others are the row's own target."""
    # A price that repeats, and not just by rounding, is often just as it was before.
    gaps = np.diff(distinct := np.unique(y))
    if 2 * len(distinct) < len(y) and np.median(gaps) > 1.5 * gaps.min():
        return False
    places = next((at for at in range(5) if np.array_equal(y.round(at), y)), None)
    if places is None or (is_finer := values.round(places) != values).mean() < 0.3:
        return False
    is_near = abs(np.searchsorted(distinct, values) - ranks(y)) <= 3
    if is_near[is_finer].mean() > 0.5:  # the target may be this measurement, rounded
        return False
    # An estimate that happens to be round is as often a step or two off.
    n_near = np.sum(is_near & ~is_finer & (values != y))
    return bool(len(np.unique(y[values == y])) >= max(_FEWEST_CATEGORIES, 2 * n_near))


def _are_just_the_centres(distinct: Floats, codes: Indices, y: Floats) -> bool:
    """Return whether each value is its own rows' mean or median, more nearly than luck allows."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, y) / sizes
    errors = np.sqrt(np.bincount(codes, (y - means[codes]) ** 2)) / sizes
    is_mixed = errors > 1e-9 * y.std()
    centres = [means] if np.count_nonzero(is_mixed & (sizes >= 10)) >= _FEWEST_SUMS else []
    # Of a few whole numbers, the median is the expected one by nature.
    if np.count_nonzero(is_mixed) >= _FEWEST_CATEGORIES and 2 * len(np.unique(y)) > len(y):
        ordered, starts = y[np.lexsort((y, codes))], np.cumsum(sizes) - sizes
        centres.append((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)
    allowed = np.where(is_mixed, 0.05 * errors, _ROUNDING * y.std())
    return any(np.all(abs(each - distinct) <= allowed) for each in centres)


def _are_log_odds(distinct: Floats, codes: Indices, y: Floats) -> bool:
    """Return whether many values are their own rows' weight of evidence, as in credit scoring."""
    if not np.isin(y, (0, 1)).all():
        return False
    cases, others = (np.bincount(codes, each).astype(np.intp) for each in (y, 1 - y))
    is_mixed = (cases > 0) & (others > 0) & (cases != others)
    distinct, cases, others = distinct[is_mixed], cases[is_mixed], others[is_mixed]
    fewest = max(_FEWEST_SUMS, len(distinct) // 4) + 1
    if len(distinct) < fewest:
        return False
    # Categories with equal counts share a value, so its counts may be a multiple of theirs.
    for shared, added, sign in itertools.product([1, np.gcd(cases, others)], [0, 0.5, 1], [1, -1]):
        odds = (cases / shared + added) / (others / shared + added)
        shifts = np.sort(distinct + sign * np.log(odds))
        if np.any(shifts[fewest - 1 :] - shifts[: 1 - fewest] < 1.1e-3):
            return True
    return False


def _sides(distinct: Floats, codes: Indices, y: Floats) -> float | None:
    """A smoothed mean lies between the overall mean and its rows' own, however their luck fell.

    If every value does, return minus the logarithm of the chance of that, and otherwise None.
    """
    sizes = np.bincount(codes)
    means = np.bincount(codes, y) / sizes
    squares = np.bincount(codes, (y - means[codes]) ** 2)
    if np.count_nonzero(squares > 1e-12 * y.var()) < _FEWEST_CATEGORIES:
        return None
    margins = np.sign(distinct - y.mean()) * (means - distinct)
    is_off_centre = abs(distinct - y.mean()) > _ROUNDING * y.std()
    if np.any(margins[is_off_centre] < -_ROUNDING * y.std()):
        return None
    is_used = is_off_centre & (squares > 1e-12 * y.var())
    errors = np.sqrt(squares.sum() / (len(y) - len(sizes)) / sizes[is_used])
    return float(-log_ndtr(margins[is_used] / errors).sum())


def _simple_ratios(values: Indices, y: Floats) -> float:
    """Categories of equal size and equal count of a class share their value, and so their ratio.

    By chance, the root of the greatest common divisor of two counts has the mean 1.6. Return the
    logarithm of the product of such roots over that mean, which Markov's inequality limits.
    """
    if not np.isin(y, (0, 1)).all():
        return 0
    sizes, counts = np.bincount(values), np.bincount(values, y).astype(np.intp)
    is_used = (counts > 0) & (counts < sizes) & (sizes >= 10)
    sizes, counts = sizes[is_used], counts[is_used]
    evidence = np.sum(np.log(np.gcd(sizes, counts)) / 2 - np.log(1.6))
    is_designed = len(set(sizes)) < 5 or len(set(counts / sizes)) < 5
    return 0 if is_designed else float(evidence)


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
    if left(ones) < _MOST_LEFT:
        return False
    # Where a rounded column joins some of a grid's categories, the sizes are multiples.
    are_multiples = np.gcd.reduce(sizes) > 2 and np.mean(sizes == sizes.min()) > 0.5
    if are_multiples or 4 * sizes.var() < sizes.mean() - 1:
        # Only the means themselves count then, as they are or drawn towards their centre.
        centre = np.average(encodings - means, weights=sizes)
        is_on_scale = abs(centre) < _ROUNDING * y.std() and encodings.std() < 1.01 * means.std()
        return bool(is_on_scale and left(ones, encodings) < _LEFT_BY_ROUNDING)
    # Smoothing draws the mean of a small category towards the overall mean.
    share = min(
        left(ones, each, 1 / sizes, each / sizes)
        for each in (encodings, ranks(encodings).astype(np.float64))
    )
    return share < _MOST_LEFT and fdtr(n_effective, n_effective, share) < _NO_ACCIDENT
