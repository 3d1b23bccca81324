"""Refuses columns that were made from the target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import ENOUGH_VALUES, distinct_codes, name_words, word_set
from pytsvm._support import Floats
from pytsvm.certificates._column_guards import called, reads, spelling_aside
from pytsvm.certificates._examined import ranks
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._target_encoding import encoded_by_target
from pytsvm.exceptions import Option, Refusal

_TARGET_WORDS = word_set("target label class outcome response")
_END_COLUMNS, _MOST_ROWS = 50, 10_000
_FEWEST_FILLED = 10
_MOST_FILLERS = 4  # of one class, as when gaps are filled by class and sex
_TARGET_IS_FILLED = (
    "Many rows have the target's mean or median as their target, or that of their category, as if "
    "gaps had been filled. "
    "They are easier than any new row. Leave out the rows whose target is not known."
)
_IS_TARGET = "of X is the target itself, which a new row will not have. Leave it out of X."
_IS_MEAN = (
    "follows the mean target of each category more closely than any other rows could tell it, so "
    "it holds each row's own target. Give the category itself, or a TargetEncoder in the model."
)
_IS_FILLED = (
    "has gaps that were filled with the mean or the median of each row's class, which is not "
    "known for a new row. Give it with its gaps."
)
_IS_CARRIED_DOWN = (
    "often repeats the row above, in rows that are sorted by class, as if its gaps had been filled "
    "from other rows of their class. Give it with its gaps."
)
_IF_MEASURED = (" If those values were measured, say ", Option("allow_copies", True), ".")


def refuse_leaks(
    model: BaseEstimator, sample: Sample, has_classes: bool, allow_copies: bool
) -> None:
    """Refuse a model that reads a column which a new row, without its target, cannot have."""
    if not (has_classes or allow_copies) and _has_filled_target(sample):
        raise Refusal(_TARGET_IS_FILLED, *_IF_MEASURED)
    for key, *words in _leaks(sample, has_classes, allow_copies):
        if reads(model, sample.X, key):
            raise Refusal(f"{called(key)} ", *words)


def _leaks(sample: Sample, has_classes: bool, allow_copies: bool) -> Iterator[tuple[Any, ...]]:
    """Yield each such column, with the words of its refusal."""
    columns = sample.columns()
    for name in _copies_of_target(columns, sample, has_classes):
        yield name, _IS_TARGET
    target = (ranks(sample.y) if has_classes else sample.y).astype(np.float64)
    if not 1e-50 < np.ptp(target) < 1e50:  # or else its fourth powers would not be floats
        return
    # Columns that were made afterwards mostly stand last.
    items = list(columns.items())
    columns = dict(items[:_END_COLUMNS] + items[-_END_COLUMNS:])
    are_rows_single = sample.groups is None and not allow_copies
    for key in encoded_by_target(columns, target, has_classes, are_rows_single):
        yield key, _IS_MEAN
    if not has_classes or allow_copies:
        return
    some = slice(None, None, len(target) // _MOST_ROWS + 1)
    commonest = np.argsort(-np.bincount(target.astype(np.intp)))[:2]
    classes = [target[some] == label for label in commonest]
    for key, values in columns.items():
        if values.dtype.kind == "f" and all(_is_filled_in(values[some], own) for own in classes):
            yield key, _IS_FILLED, *_IF_MEASURED
    if are_rows_single and np.count_nonzero(np.diff(target)) == target.max():
        for key, values in columns.items():
            if values.dtype.kind == "f" and _is_carried_down(values[:_MOST_ROWS]):
                yield key, _IS_CARRIED_DOWN, *_IF_MEASURED


def _is_carried_down(values: Floats) -> bool:
    """Return whether a column that is not sorted repeats the row above far beyond chance."""
    values = values[~np.isnan(values)]
    shares = np.unique(values, return_counts=True)[1] / max(len(values), 1)
    if len(shares) < ENOUGH_VALUES:
        return False
    earlier, later = values[:-1], values[1:]
    n_rises, n_falls = np.sum(later > earlier), np.sum(later < earlier)
    is_jumbled = min(n_rises, n_falls) >= max(ENOUGH_VALUES, (n_rises + n_falls) / 3)
    return bool(is_jumbled and np.mean(later == earlier) > 0.25 + 2 * shares @ shares)


def _copies_of_target(
    columns: dict[Any, np.ndarray], sample: Sample, has_classes: bool
) -> Iterator[str]:
    """Yield the columns that spell the target, if their name or their many values say so too."""
    y = sample.y
    if not column_names(sample.X):
        return
    labels = np.unique(y).tolist() if y.dtype.kind in "OU" else []
    words = {word for text in [sample.target_name or "", *labels] for word in name_words(str(text))}
    telling = _TARGET_WORDS | {word for word in words if not word.isdecimal()}
    for name, values in columns.items():
        is_named = not telling.isdisjoint(name_words(name))
        is_number = values.dtype.kind == "f"
        if has_classes:
            is_copy = is_named and (
                np.array_equal(spelling_aside(values), spelling_aside(y))
                or (is_number and _indicates_a_class(values, y))
            )
        else:
            is_suspect = is_number and (is_named or np.array_equal(values, y))
            is_copy = is_suspect and _rises_with(values, y, is_named)
            is_copy = is_copy or (is_named and _is_cut_from(values, y))
        if is_copy:
            yield name


def _is_cut_from(values: np.ndarray, y: np.ndarray) -> bool:
    """Return whether each value is a band of the target, and the bands leave no room between."""
    order = np.argsort(y, kind="stable")
    codes, ordered = spelling_aside(values)[order], y[order].astype(np.float64)
    cuts, n_bands = np.flatnonzero(np.diff(codes)), len(np.unique(codes))
    if len(cuts) != n_bands - 1 or not 1 < n_bands <= len(np.unique(y)) / 5:
        return False
    distinct = np.unique(ordered)
    places = np.searchsorted(distinct, ordered[cuts]).clip(max=len(distinct) - 2)
    steps = np.diff(distinct)
    usual = np.array([np.median(steps[max(at - 10, 0) : at + 11]) for at in places])
    is_even = np.bincount(codes).max() <= 0.95 * len(y)
    return bool(is_even and np.median(steps[places] / usual) < 10)


def _indicates_a_class(values: Floats, y: np.ndarray) -> bool:
    is_set = values == 1
    if not is_set.any() or not np.array_equal(is_set, values):
        return False
    return np.array_equal(is_set, y == y[is_set][0])


def _rises_with(values: Floats, y: np.ndarray, is_named: bool) -> bool:
    """Return whether the target is these values, or a rising function such as their logarithm."""
    n_values = min(len(np.unique(values)), len(np.unique(y)))
    if n_values < ENOUGH_VALUES:
        return is_named and n_values > 1 and np.array_equal(ranks(values), ranks(y))
    ordered = y[np.lexsort((y, values))]
    return bool(np.all(ordered[1:] >= ordered[:-1]))


def _has_filled_target(sample: Sample) -> bool:
    """The gaps may have been filled in all rows at once, or in each category."""
    y = sample.y.astype(np.float64)
    if _is_filled(y):
        return True
    counts = np.unique(y, return_counts=True)[1]
    if counts.max() < max(_FEWEST_FILLED, 10 * np.median(counts)):
        return False
    for values in list(sample.columns().values())[:_END_COLUMNS]:
        codes = distinct_codes(values[:_MOST_ROWS])[1]
        largest = np.argsort(-np.bincount(codes))[:2]
        if all(_is_filled(y[:_MOST_ROWS][codes == code]) for code in largest):
            return True
    return False


def _is_filled(target: Floats) -> bool:
    """Return whether one value at the centre of the others is far commoner than any of them."""
    distinct, counts = np.unique(target, return_counts=True)
    *_, second, most = np.sort(np.r_[0, counts])
    if len(distinct) < ENOUGH_VALUES or most < max(_FEWEST_FILLED, len(target) / 30, 10 * second):
        return False
    filler = distinct[counts.argmax()]
    others = (target[target != filler] - filler) / np.ptp(target)
    miss = min(abs(others.mean()), abs(np.median(others)))
    return bool(filler != 0 and miss < 0.05 * others.std())


def _is_filled_in(values: Floats, is_own: np.ndarray) -> bool:
    """Return whether one class has many rows at a few central values, and the others have few."""
    own = np.sort(values[is_own])
    fewest = max(_FEWEST_FILLED, len(own) // 20)
    # So many equal values in a row, with measured ones on both sides.
    middle = own[len(own) // 10 : -len(own) // 10]
    spikes = np.unique(middle[fewest:][middle[fewest:] == middle[:-fewest]])
    if not 1 <= len(spikes) <= _MOST_FILLERS:
        return False
    distinct, counts = np.unique(own, return_counts=True)
    is_spike = np.isin(distinct, spikes)
    # On a coarse scale, the values beside a common one are common too.
    if len(distinct) < ENOUGH_VALUES or counts[is_spike].max() < 4 * counts[~is_spike].max():
        return False
    is_there = np.isin(values, spikes)
    with np.errstate(over="ignore", invalid="ignore"):
        misses = abs(values[is_there & is_own].mean() - np.array([own.mean(), np.median(own)]))
        is_central = misses.min() < 0.1 * own.std()
    n_own, n_others = np.sum(is_there & is_own), np.sum(is_there & ~is_own)
    return bool(is_central and n_own * np.sum(~is_own) > 4 * n_others * len(own))
