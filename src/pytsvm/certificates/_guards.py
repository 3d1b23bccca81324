"""Refuses rows that are evidently not independent draws, or leaves out the column at fault."""

from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import (
    as_pandas,
    column_kind,
    follows_row_order,
    is_frame,
    is_identifier_name,
    is_repeating_identifier,
    listed,
    plain_columns,
    quoted,
)
from pytsvm._support import Floats, Rows, is_dask_array, is_sparse, warn_caller
from pytsvm.certificates._copies import refuse_copies
from pytsvm.certificates._parts import expects_columns
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._subgroups import value_text
from pytsvm.certificates._subjects import MOST_COLUMNS, MOST_EXAMINED, find_subjects
from pytsvm.exceptions import Caution, Option, Refusal
from pytsvm.population import as_numbers, first_appearances, read_column, row_digests, short_hashes

_MOST_ROWS = 2000
_NEARLY_ALL = 0.99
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


def refuse_repeated_rows(sample: Sample, keep: Collection[ColumnKey], has_classes: bool) -> None:
    """Refuse copies, even if each has a number of its own, and rows that are evidently one's."""
    X, y, groups = sample.X, sample.y, sample.groups
    hashes = short_hashes(sample.row_digests)
    refuse_copies(lambda rows: take(X, rows), hashes, y, has_classes, groups)
    if is_sparse(X) or is_dask_array(X):
        return
    first = as_pandas(take(X, np.arange(min(len(y), MOST_EXAMINED))))
    table: Any = as_numbers(first)
    if table is None or table.shape[1] < 2:
        return

    naming = _columns_that_name_rows(first, table)
    if naming and table.shape[1] - len(naming) > 1:
        others = np.delete(np.asarray(as_numbers(X)), naming, axis=1)
        refuse_copies(others.__getitem__, short_hashes(row_digests(others)), y, has_classes, groups)

    rows = np.sort(np.unique(hashes[:MOST_EXAMINED], return_index=True)[1])
    owners = None if groups is None else groups[rows]
    subjects = find_subjects(table[rows, :MOST_COLUMNS], y[rows], has_classes, owners)
    if subjects is not None and not _keeps_an_identifier(sample, keep):
        names = [*map(quoted, column_names(X))] or range(table.shape[1])
        raise Refusal(
            f"{subjects.n_repeats:,} of {len(rows):,} rows agree with an earlier row"
            f"{'' if groups is None else ' of another group'} in the columns "
            f"{listed([names[at] for at in subjects.columns])}, and share its target as similar "
            "rows do not. Rows of one person or thing are not independent, and no bound holds for "
            "them. Say whose each row is, as ",
            Option("groups"),
            ". If they are separate observations that happen to agree, say ",
            Option("allow_copies", True),
            ".",
        )


def _columns_that_name_rows(X: Any, table: Floats) -> list[int]:
    """List the columns of texts or serial numbers in which hardly any value repeats."""
    names, naming = column_names(X), []
    for at, column in enumerate(table.T[:MOST_COLUMNS]):
        distinct = np.unique(column[np.isfinite(column)]).astype(np.float64)
        if len(distinct) < max(_NEARLY_ALL * len(column), 3):
            continue
        is_text = is_frame(X) and X.dtypes.iloc[at].kind not in "biufmM"
        if is_text or (names and is_identifier_name(names[at])) or _are_serial(distinct):
            naming.append(at)
    return naming


def _are_serial(distinct: Floats) -> bool:
    """Return whether sorted numbers are whole, and spread more evenly than measurements are."""
    if not np.all((distinct == np.floor(distinct)) & (np.abs(distinct) < 2.0**64)):
        return False
    return bool(np.corrcoef(distinct, np.arange(len(distinct)))[0, 1] > _NEARLY_ALL)


def _keeps_an_identifier(sample: Sample, keep: Collection[ColumnKey]) -> bool:
    """Return whether the user has said that the rows which some column ties are independent."""
    columns = _named_columns(sample.X) if column_names(sample.X) else {}
    return any(
        is_repeating_identifier(name, values, sample.groups, columns.values())
        for name, values in columns.items()
        if name in keep
    )


def refuse_target_as_feature(model: BaseEstimator, sample: Sample) -> None:
    """Refuse a model that reads the very column that it is to predict."""
    name = sample.target_name
    if name is None or column_names(sample.X).count(name) != 1:
        return
    cells = np.asarray(as_pandas(sample.X)[name])
    is_target = np.array_equal(_codes(cells), _codes(sample.y))
    if is_target and sample.y.dtype.kind == "f" and cells.dtype.kind in "iuf":
        # Arithmetic passes a column's name on, and all columns of distinct numbers match so far.
        is_target = np.array_equal(cells.argsort(kind="stable"), sample.y.argsort(kind="stable"))
    if is_target and _reads(model, sample.X, name):
        raise Refusal(
            f"Column {quoted(name)} of X is the target itself, which a new row will not have. "
            "Leave it out of X."
        )


def _codes(values: np.ndarray) -> np.ndarray:
    """Return what stays the same however the values are spelled."""
    return first_appearances(values.astype(str))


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


def date_provisos(X: Rows) -> list[str]:
    """Later rows are not from the source of these, if a model can tell them by their date."""
    if not column_names(X):
        return []
    provisos = []
    for name, column in as_pandas(X).items():
        if column_kind(column) == "date" and column.notna().any():
            dates = read_column(column)
            first, last = (value_text(dates, end(dates.numbers)) for end in (np.nanmin, np.nanmax))
            provisos.append(f"{quoted(name)} lies from {first} to {last} in new rows too")
    return provisos


def leave_out(sample: Sample, names: list[str]) -> Sample:
    """Return the sample without these columns, and say so of any but the column of times."""
    if len(names) == len(column_names(sample.X)):
        raise _refusal(names[0])
    for name in names:
        if not _is_time(sample, name):
            warn_caller(Caution(_about(name), " It was left out.", *_remedies(name)))
    return sample.without(names)


def refuse_if_used(model: BaseEstimator, X: Rows, keys: list[ColumnKey]) -> None:
    for key in keys:
        if _reads(model, X, key):
            raise _refusal(key)


def _reads(model: BaseEstimator, X: Rows, key: ColumnKey) -> bool:
    """Return whether a model's answers change when a column is turned upside down."""
    rows = np.unique(np.linspace(0, X.shape[0] - 1, _MOST_ROWS).astype(np.intp))
    answer = getattr(model, "decision_function", model.predict)
    changed = take(X, rows)
    if isinstance(key, int):
        changed = np.array(changed)
        changed[:, key] = changed[::-1, key]
    else:
        changed = _with_reversed_column(changed, key)
    return not np.array_equal(answer(take(X, rows)), answer(changed))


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
