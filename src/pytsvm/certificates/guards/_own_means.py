"""Finds a mean target whose category is gone, by the rows that share each of its values."""

import itertools

import numpy as np
from scipy.special import log_ndtr

from pytsvm._support import Floats, Indices
from pytsvm.certificates.guards._examined import ranks

FEWEST_CATEGORIES, FEWEST_SUMS = 10, 4
_FEWEST_PURE = 30
# Logarithms of the odds against chance. Few honest columns even have the target's scale and centre.
_CLEAR_ALONE, _CLEAR_ON_ONE_SIDE = np.log(1e4), np.log(100)
ROUNDING = 0.012  # of a mean, in standard deviations of the target


def is_own_mean(values: Floats, y: Floats, are_rows_single: bool) -> bool:
    """Rows without a category may have been given 0, or a value that some categories have too."""
    distinct, counts = np.unique(values, return_counts=True)
    others = (values != 0) & (values != distinct[counts.argmax()])
    has_others = len(distinct) > FEWEST_CATEGORIES and np.ptp(y[others]) > 0
    return _fits_its_rows(values, y, are_rows_single) or bool(
        has_others and _fits_its_rows(values[others], y[others], are_rows_single)
    )


def _fits_its_rows(values: Floats, y: Floats, are_rows_single: bool) -> bool:
    distinct, codes = np.unique(values, return_inverse=True)
    if _are_just_the_centres(distinct, codes, y) or _are_log_odds(distinct, codes, y):
        return True
    if not are_rows_single:  # the other signs count rows as independent pieces of luck
        return False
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
    if sizes.sum() < _FEWEST_PURE or sizes.min() < 5 or np.any(values[is_end] != y[is_end]):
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
    return bool(len(np.unique(y[values == y])) >= max(FEWEST_CATEGORIES, 2 * n_near))


def _are_just_the_centres(distinct: Floats, codes: Indices, y: Floats) -> bool:
    """Return whether each value is its own rows' mean or median, more nearly than luck allows."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, y) / sizes
    errors = np.sqrt(np.bincount(codes, (y - means[codes]) ** 2)) / sizes
    is_mixed = errors > 1e-9 * y.std()
    centres = [means] if np.count_nonzero(is_mixed & (sizes >= 10)) >= FEWEST_SUMS else []
    # Of a few whole numbers, the median is the expected one by nature.
    if np.count_nonzero(is_mixed) >= FEWEST_CATEGORIES and 2 * len(np.unique(y)) > len(y):
        ordered, starts = y[np.lexsort((y, codes))], np.cumsum(sizes) - sizes
        centres.append((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)
    allowed = np.where(is_mixed, 0.05 * errors, ROUNDING * y.std())
    return any(np.all(abs(each - distinct) <= allowed) for each in centres)


def _are_log_odds(distinct: Floats, codes: Indices, y: Floats) -> bool:
    """Return whether many values are their own rows' weight of evidence, as in credit scoring."""
    if not np.isin(y, (0, 1)).all():
        return False
    cases, others = (np.bincount(codes, each).astype(np.intp) for each in (y, 1 - y))
    is_mixed = (cases > 0) & (others > 0) & (cases != others)
    distinct, cases, others = distinct[is_mixed], cases[is_mixed], others[is_mixed]
    fewest = max(FEWEST_SUMS, len(distinct) // 4) + 1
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
    if np.count_nonzero(squares > 1e-12 * y.var()) < FEWEST_CATEGORIES:
        return None
    margins = np.sign(distinct - y.mean()) * (means - distinct)
    is_off_centre = abs(distinct - y.mean()) > ROUNDING * y.std()
    if np.any(margins[is_off_centre] < -ROUNDING * y.std()):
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
