"""Refuses rows that are evidently not independent draws, or leaves out the column at fault."""

from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import (
    as_pandas,
    follows_row_order,
    is_frame,
    is_repeating_identifier,
    plain_columns,
    quoted,
)
from pytsvm._support import Rows, warn_caller
from pytsvm.certificates._parts import expects_columns
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import Sample
from pytsvm.exceptions import Caution, Option, Refusal
from pytsvm.population import read_column

_MOST_ROWS = 2000
# A column by its name, or in an array by its position.
ColumnKey = str | int


def refuse_repeating_identifier(sample: Sample, keep: Collection[ColumnKey]) -> None:
    """The rows depend on each other whether or not the model reads that column."""
    if not column_names(sample.X):
        return
    columns = _named_columns(sample.X)
    index = as_pandas(sample.X).index
    if levels := [name for name in index.names if isinstance(name, str)]:
        columns = plain_columns(index.to_frame(index=False)[levels]) | columns
    for name, values in columns.items():
        if name in keep or _is_time(sample, name):
            continue
        if is_repeating_identifier(name, values, sample.groups, columns.values()):
            raise Refusal(
                f"Column {quoted(name)} looks like an identifier, but repeats. Rows of one person "
                "or thing are not independent, and no bound holds for them. Give that column as ",
                Option("groups"),
                ". If it is a category and the rows are independent, say ",
                Option("keep", [name]),
                ".",
            )


def ordered_columns(
    sample: Sample, keep: Collection[ColumnKey], has_classes: bool
) -> list[ColumnKey]:
    """List the dates and counters that follow the order of the rows, and the column of times."""
    labels = sample.y if has_classes else None
    X = as_pandas(sample.X)
    if column_names(X):
        return [
            name
            for name, values in _named_columns(X).items()
            if _is_time(sample, name)
            or (name not in keep and follows_row_order(name, values, labels))
        ]
    X = X.to_numpy() if is_frame(X) else X
    # A single column that is evenly spaced is a grid of settings, and no counter.
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.dtype.kind not in "iuf" or X.shape[1] < 2:
        return []
    first = np.asarray(X[:_MOST_ROWS], dtype=np.float64)
    rises, falls = (first[1:] > first[:-1]).sum(axis=0), (first[1:] < first[:-1]).sum(axis=0)
    is_suspect = (10 * np.minimum(rises, falls) < rises + falls) & (first == first.round()).all(0)
    return [
        position
        for position in np.flatnonzero(is_suspect).tolist()
        if position not in keep and follows_row_order("", np.asarray(X[:, position], float), labels)
    ]


def names_to_leave_out(ordered: Collection[ColumnKey], *recipe: object) -> list[str]:
    """Return those with names, unless the model or its grid picks columns itself."""
    names = [key for key in ordered if isinstance(key, str)]
    return names if names and not expects_columns(list(recipe)) else []


def leave_out(sample: Sample, names: list[str]) -> Sample:
    """Return the sample without these columns, and say so of any but the column of times."""
    if len(names) == len(column_names(sample.X)):
        raise _refusal(names[0])
    for name in names:
        if not _is_time(sample, name):
            warn_caller(Caution(_about(name), " It was left out.", *_remedies(name)))
    return sample.without(names)


def refuse_if_used(model: BaseEstimator, X: Rows, keys: list[ColumnKey]) -> None:
    """Refuse a model whose answers change when one of these columns is turned upside down."""
    rows = np.unique(np.linspace(0, X.shape[0] - 1, _MOST_ROWS).astype(np.intp)) if keys else None
    answer = getattr(model, "decision_function", model.predict)
    for key in keys:
        changed = take(X, rows)
        if isinstance(key, int):
            changed = np.array(changed)
            changed[:, key] = changed[::-1, key]
        else:
            changed = _with_reversed_column(changed, key)
        if not np.array_equal(answer(take(X, rows)), answer(changed)):
            raise _refusal(key)


def _is_time(sample: Sample, name: str) -> bool:
    """Times without a name are called "time", and so may be a feature such as a duration."""
    if sample.time is None or name != sample.time.name:
        return False
    if name != "time" or name not in column_names(sample.X):
        return True
    return np.array_equal(read_column(as_pandas(sample.X)[name]).numbers, sample.time.numbers)


def _with_reversed_column(X: Any, name: str) -> Rows:
    frame = narwhals.from_native(X, eager_only=True)
    return frame.with_columns(frame[name][::-1]).to_native()


def _named_columns(X: Rows) -> dict[str, np.ndarray]:
    try:
        return plain_columns(X)
    except ValueError:  # some cells are lists, which only the user's own transformer reads
        return plain_columns(as_pandas(X).map(lambda cell: cell if np.isscalar(cell) else None))


def _about(key: ColumnKey) -> str:
    return (
        f"Column {quoted(key) if isinstance(key, str) else key} is a date or a counter that "
        "follows the order of the rows, so later rows will lie beyond all of them."
    )


def _remedies(key: ColumnKey) -> tuple[str | Option, ...]:
    return (
        " To certify on the latest rows, give it as ",
        Option("time"),
        ". If new rows will have values like these, say ",
        Option("keep", [key]),
        ".",
    )


def _refusal(key: ColumnKey) -> Refusal:
    lead = " No bound holds for a model that reads it, so leave it out."
    return Refusal(_about(key), lead, *_remedies(key))
