"""Refuses columns that were made from the target."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import ENOUGH_VALUES, distinct_codes, name_words, word_set
from pytsvm._support import Floats, Indices
from pytsvm.certificates._assumptions import MEASURED
from pytsvm.certificates._plan import Options
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._carried import carried_within_target
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._filled import IF_MEASURED, filled_by_band, filled_by_class
from pytsvm.certificates.guards._filled_target import (
    refuse_computed_targets,
    refuse_filled_target,
    refuse_predicted_target,
)
from pytsvm.certificates.guards._imputed import imputed_from_target
from pytsvm.certificates.guards._probing import reads
from pytsvm.certificates.guards._target_encoding import encoded_by_target
from pytsvm.certificates.guards._telling_columns import called, spelling_aside
from pytsvm.exceptions import Option, Refusal

_TARGET_WORDS = word_set("target label class outcome response")
_RANK_WORDS = word_set("rank ranking ranked standing percentile quantile decile quartile")
_END_COLUMNS, _SOME_ROWS, _MOST_CATEGORIES = 50, 2000, 10
_IS_TARGET = "of X is the target itself, which a new row will not have. Leave it out of X."
_IS_MEAN = (
    "follows the mean target of each category more closely than any other rows could tell it, so "
    "it holds each row's own target. Give the category itself, or a TargetEncoder in the model."
)
_IS_CARRIED = (
    "often repeats the row above, or lies halfway between its neighbours, among rows of much the "
    "same target, as if its gaps had been filled from those. Give it with its gaps."
)
_IS_IMPUTED = (
    "has cells of more decimals than the rest, which follow the target far more closely, as if an "
    "imputer had been given the target too. Give it with its gaps."
)


def refuse_leaks(model: BaseEstimator, sample: Sample, has_classes: bool, options: Options) -> None:
    """Refuse a model that reads a column which a new row, without its target, cannot have."""
    if not (has_classes or options.assumes(MEASURED)):
        refuse_filled_target(sample)
    copies = ((name, _IS_TARGET) for name in _copies_of_target(sample, has_classes))
    of_whole = sample.whole.leaks if sample.whole else ()
    for key, *words in chain(copies, of_whole, find_leaks(sample, has_classes, options)):
        if reads(model, sample.X, key):
            raise Refusal(f"{called(key)} ", *words)


def refuse_leaks_beside(
    predicted: np.ndarray, sample: Sample, has_classes: bool, options: Options
) -> None:
    """The model may have read any column. But a table of results often spells its target twice."""
    if not (has_classes or options.assumes(MEASURED)):
        refuse_filled_target(sample)
        refuse_predicted_target(sample.y, predicted)
        refuse_computed_targets(sample.y, predicted)
    for key, *words in find_leaks(sample, has_classes, options):
        raise Refusal(f"{called(key)} ", *words, " If the model did not read it, leave it out.")


def find_leaks(sample: Sample, has_classes: bool, options: Options) -> Iterator[tuple[Any, ...]]:
    """Yield each column that draws on the given targets, with the words of its refusal."""
    if options.assumes(MEASURED):
        return
    columns = sample.columns()
    target = (ranks(sample.y) if has_classes else sample.y).astype(np.float64)
    if not 1e-50 < np.ptp(target) < 1e50:  # or else its fourth powers would not be floats
        return
    columns = _likeliest(columns)
    # Among rows that repeat, a value of one or two rows says less.
    are_rows_single = sample.groups is None and not options.allow_copies
    for key in encoded_by_target(columns, target, has_classes, are_rows_single, sample.groups):
        yield key, _IS_MEAN, " If it comes from other rows, say ", Option("assume", [MEASURED]), "."
    for key in imputed_from_target(columns, target, has_classes):
        yield key, _IS_IMPUTED, *IF_MEASURED
    yield from (filled_by_class if has_classes else filled_by_band)(columns, target)
    owners = np.arange(len(target)) if sample.groups is None else sample.groups
    for key in carried_within_target(columns, target, has_classes, owners, options.allow_copies):
        yield key, _IS_CARRIED, *IF_MEASURED


def _likeliest(columns: dict[Any, np.ndarray]) -> dict[Any, np.ndarray]:
    """A category, its mean and a filled column have values that repeat, and more than two."""
    if len(columns) <= 3 * _END_COLUMNS:
        return columns

    def n_equal_pairs(key: Any) -> int:
        counts = np.bincount(distinct_codes(columns[key][:_SOME_ROWS])[1])
        return int(counts @ (counts - 1)) if len(counts) > 2 else 0

    # Columns that were made afterwards mostly stand last.
    keys = list(columns)
    between = sorted(keys[_END_COLUMNS:-_END_COLUMNS], key=n_equal_pairs)[-_END_COLUMNS:]
    return {key: columns[key] for key in keys[:_END_COLUMNS] + between + keys[-_END_COLUMNS:]}


def _copies_of_target(sample: Sample, has_classes: bool) -> Iterator[str]:
    """Yield the columns that spell the target, if their name or their many values say so too."""
    y = sample.y
    if not column_names(sample.X):
        return
    labels = np.unique(y).tolist() if y.dtype.kind in "OU" else []
    words = {word for text in [sample.target_name or "", *labels] for word in name_words(str(text))}
    telling = _TARGET_WORDS | {word for word in words if not word.isdecimal()}
    columns, categories = sample.columns(), []
    if not has_classes and any(_RANK_WORDS.intersection(name_words(name)) for name in columns):
        telling |= _RANK_WORDS
        categories = _categories(columns)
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
            is_copy = is_suspect and any(
                _rises_with(each, y, is_named) for each in (values, -values)
            )
            is_copy = is_copy or (is_named and _is_cut_from(values, y))
            if is_number and not _RANK_WORDS.isdisjoint(name_words(name)):
                is_copy = is_copy or _ranks_within(values, y, categories)
        if is_copy:
            yield name


def _categories(columns: dict[Any, np.ndarray]) -> list[Indices]:
    coded = (distinct_codes(cells)[1] for cells in list(columns.values())[:_END_COLUMNS])
    few: list[Indices] = [own for own in coded if own.max() < len(own) / 5]
    return sorted(few, key=lambda own: int(own.max()))[:_MOST_CATEGORIES]


def _ranks_within(values: Floats, y: np.ndarray, categories: list[Indices]) -> bool:
    """Return whether these rank the target within each year, region or other category."""
    for codes in categories:
        for own in (values, -values):
            order = np.lexsort((y, own, codes))
            is_pair = (np.diff(codes[order]) == 0) & (np.diff(own[order]) > 0)
            steps = np.diff(y[order].astype(np.float64))[is_pair]
            if np.sum(steps > 0) >= max(ENOUGH_VALUES, len(y) / 4) and (steps >= 0).all():
                return True
    return False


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
