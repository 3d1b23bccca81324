"""Refuses columns that were made from the target, or that say that a model has seen the rows."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import as_pandas, name_words, word_set
from pytsvm._support import Floats, Indices
from pytsvm.certificates._column_guards import called, columns_beside, reads, spelling_aside
from pytsvm.certificates._examined import ranks
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.exceptions import Refusal

# A join adds these to the names of the columns that both tables have.
_SUFFIXES = word_set("x y left right copy dup old orig original 1 2")
_MOST_COLUMNS, _MOST_ROWS = 64, 10_000
_FEWEST_FILLED = 10
_IS_TARGET = "of X is the target itself, which a new row will not have. Leave it out of X."
_IS_MEAN = (
    "is the mean of the target over the rows of each category, so it holds each row's own target, "
    "as it will not in a new row. Give the category itself."
)
_IS_FILLED = (
    "has gaps that were filled with the mean or the median of each row's class, which is not "
    "known for a new row. Give it with its gaps."
)

_TRAINING = word_set("train training derivation development")
_TESTING = word_set("test testing val valid validation holdout hold eval dev oot")
_SPLIT_NAMES = word_set("split set subset dataset partition fold sample cohort role usage")
_MOST_PARTS = 6


def refuse_leaks(model: BaseEstimator, sample: Sample, has_classes: bool) -> None:
    """Refuse a model that reads a column which a new row, without its target, cannot have."""
    for key, found in _leaks(sample, has_classes):
        if reads(model, sample.X, key):
            raise Refusal(f"{called(key)} {found}")


def _leaks(sample: Sample, has_classes: bool) -> Iterator[tuple[ColumnKey, str]]:
    for name in _copies_of_target(sample):
        yield name, _IS_TARGET
    classes = ranks(sample.y) if has_classes else None
    target = (sample.y if classes is None else classes).astype(np.float64)
    if not np.ptp(target):
        return
    step = len(target) // _MOST_ROWS + 1
    for key, values in list(sample.columns().items())[:_MOST_COLUMNS]:
        if values.dtype.kind != "f":
            continue
        if _is_mean_of(target, values) or (has_classes and _is_mean_of(1 - target, values)):
            yield key, _IS_MEAN
        if classes is not None and _is_filled_by_class(values[::step], classes[::step]):
            yield key, _IS_FILLED


def _stem(name: str) -> list[str]:
    words = list(name_words(name))
    return words[:-1] if len(words) > 1 and words[-1] in _SUFFIXES else words


def _copies_of_target(sample: Sample) -> Iterator[str]:
    """Yield the columns with the target's values, and its name but for a suffix."""
    names, y = column_names(sample.X), sample.y
    for name in names if sample.target_name else ():
        if _stem(name) != _stem(str(sample.target_name)) or names.count(name) > 1:
            continue
        cells = np.asarray(as_pandas(sample.X)[name])
        is_copy = np.array_equal(spelling_aside(cells), spelling_aside(y))
        if is_copy and y.dtype.kind == "f" and cells.dtype.kind in "iuf":
            # Arithmetic passes a name on, and all columns of distinct numbers match so far.
            is_copy = np.array_equal(cells.argsort(kind="stable"), y.argsort(kind="stable"))
        if is_copy:
            yield name


def _is_mean_of(target: Floats, values: Floats) -> bool:
    """Return whether each value is the mean target of the rows that have it, up to rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        tolerance = 0.011 * target.std()
        if not abs(values.mean() - target.mean()) < tolerance:
            return False
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    means = np.bincount(codes, target) / counts
    # A copy of the target has these means too, and so has a true rate among very many rows.
    is_mixed = np.any(abs(target - values) > tolerance) and np.median(counts) < 1000
    return bool(len(distinct) >= 8 and is_mixed and abs(means - distinct).max() < tolerance)


def _is_filled_by_class(values: Floats, classes: Indices) -> bool:
    """Return whether two classes each have many rows at their own centre, and others hardly any."""
    n_filled = 0
    for label in np.argsort(-np.bincount(classes))[:2]:
        is_own = classes == label
        own = np.sort(values[is_own])
        fewest = max(_FEWEST_FILLED, len(own) // 30)
        # So many equal values in a row, with measured ones on both sides.
        middle = own[len(own) // 10 : -len(own) // 10]
        spikes = np.unique(middle[fewest:][middle[fewest:] == middle[:-fewest]])
        if len(spikes) != 1 or len(np.unique(own)) < 20:
            return False
        with np.errstate(over="ignore", invalid="ignore"):
            misses = abs(spikes[0] - np.array([own.mean(), np.median(own)]))
            is_centre = misses.min() < 0.05 * own.std()
        is_there = values == spikes[0]
        n_filled += is_centre and is_there[is_own].mean() > 4 * is_there[~is_own].mean()
    return n_filled == 2


def refuse_training_rows(sample: Sample) -> None:
    """Refuse rows for a fitted model if a column says that some of them trained it."""
    for key, values in (columns_beside(sample) | sample.columns()).items():
        if _marks_training_rows(list(name_words(str(key))), values):
            raise Refusal(
                f"{called(key)} marks some rows as training rows. A bound holds only on rows that "
                "the model has not seen, so give the test rows alone. If it has seen none of them, "
                "remove that column."
            )


def _marks_training_rows(words: list[str], values: np.ndarray) -> bool:
    if words[:1] in (["is"], ["in"]) and words[1:] in (["train"], ["training"], ["test"]):
        return len(set(values.tolist())) == 2
    if values.dtype.kind != "O" or len(texts := set(values) - {None}) > _MOST_PARTS:
        return False
    parts = {next(iter(name_words(text)), "") for text in texts}
    is_split = _SPLIT_NAMES.intersection(words) or parts <= _TRAINING | _TESTING
    return bool(is_split and parts & _TRAINING and parts & _TESTING)
