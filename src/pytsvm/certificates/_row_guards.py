"""Refuses rows that are evidently not independent draws, though no column says whose they are."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pytsvm._columns import (
    are_all_different,
    as_pandas,
    is_frame,
    is_identifier_name,
    listed,
    quoted,
)
from pytsvm._support import Floats, Indices, is_dask_array, is_sparse
from pytsvm.certificates._column_guards import repeating_identifiers
from pytsvm.certificates._copies import copies_refusal, refuse_copies
from pytsvm.certificates._examined import Examined, ranks
from pytsvm.certificates._interpolated import find_interpolated
from pytsvm.certificates._neighbours import find_clumps, has_runs
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates._subjects import find_subjects
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import as_numbers, row_digests, short_hashes

_MOST_ROWS, _MOST_COLUMNS = 10_000, 64
_NEARLY_ALL = 0.99
_FEWEST_COPIES = 8
_OF_ONE_SUBJECT = (
    " Rows of one person or thing are not independent, and no bound holds for them. Say whose each "
    "row is, as ",
    Option("groups"),
)
_NOT_OVERSAMPLED = (
    " No bound holds for rows that were made from others, since the model would be tested on what "
    "it has learnt. Give the original rows, and for a rare class use ",
    Option("cost", "balanced"),
)

_Words = tuple[str | Option, ...]


def refuse_dependent_rows(sample: Sample, keep: Collection[ColumnKey], has_classes: bool) -> None:
    """Refuse copies, even if each has a number of its own, and rows that are evidently kin."""
    X, y, groups = sample.X, sample.y, sample.groups
    hashes = short_hashes(sample.row_digests)
    refuse_copies(lambda rows: take(X, rows), hashes, y, has_classes, groups)
    _refuse_rows_drawn_twice(sample, hashes)
    if is_sparse(X) or is_dask_array(X):
        return
    table: Any = as_pandas(X)
    table = table if is_frame(table) else as_numbers(table)
    if table is None or table.shape[1] < 2:
        return

    is_text = np.zeros(table.shape[1], dtype=bool)
    if is_frame(table):
        is_text = np.array([dtype.kind not in "biufmM" for dtype in table.dtypes])
    columns = np.arange(min(table.shape[1], _MOST_COLUMNS))
    naming = _columns_that_name_rows(
        _numbers(table, slice(_MOST_ROWS), columns), is_text, column_names(X)
    )
    if naming and table.shape[1] - len(naming) > 1:
        others = _numbers(table, slice(None), np.delete(np.arange(table.shape[1]), naming))
        refuse_copies(others.__getitem__, short_hashes(row_digests(others)), y, has_classes, groups)
    columns = np.delete(columns, naming)
    if len(columns) < 2:
        return

    def examined(rows: Indices) -> Examined:
        rows = rows[np.sort(np.unique(hashes[rows], return_index=True)[1])]
        owners = np.arange(len(rows)) if groups is None else groups[rows]
        numbers = _numbers(table, rows, columns)
        return Examined(numbers, is_text[columns], y[rows], has_classes, owners)

    order = np.arange(len(y)) if sample.time is None else sample.time.numbers.argsort(kind="stable")
    first = near = examined(order[:_MOST_ROWS])
    if len(y) > _MOST_ROWS:
        finest = columns[[np.argmax(first.n_values * ~first.is_text)]]
        near = examined(_middle_rows(_numbers(table, slice(None), finest)[:, 0]))
    names = [quoted(name) for name in column_names(X)] or [*map(str, range(table.shape[1]))]
    words = _about_kin(first, near, [names[at] for at in columns], groups is not None)
    # Whoever keeps an identifier has said that the rows which it ties are independent.
    if words and not any(key in keep for key, _ in repeating_identifiers(sample, has_classes)):
        raise Refusal(
            *words,
            ". If they are separate observations that happen to agree, say ",
            Option("allow_copies", True),
            ".",
        )


def _numbers(table: Any, rows: Indices | slice, columns: Indices) -> Floats:
    part = table.iloc[rows].iloc[:, columns] if is_frame(table) else table[rows][:, columns]
    return np.asarray(as_numbers(part), dtype=np.float64)


def _refuse_rows_drawn_twice(sample: Sample, hashes: np.ndarray) -> None:
    """Resampling a frame repeats its index too, which shows copies that chance would hide."""
    index = getattr(sample.X, "index", None)
    if not is_frame(sample.X) or index is None or index.is_unique:
        return
    labels, contents = index.factorize()[0] + 1, ranks(hashes)
    rows = np.arange(len(labels))
    if sample.groups is not None:
        rows = np.unique(np.column_stack([labels, sample.groups]), return_index=True, axis=0)[1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    is_pair = np.diff(labels[rows]) == 0
    is_equal = np.diff(contents[rows]) == 0
    n_copies = np.sum(is_pair & is_equal)
    # Tables that were stacked share an index as well, and may be sorted alike.
    by_chance = is_pair.sum() * np.mean(is_equal[~is_pair]) if not is_pair.all() else np.inf
    if n_copies >= max(_FEWEST_COPIES, is_pair.sum() / 2, 4 * by_chance):
        raise copies_refusal(f"{n_copies:,} of the {len(labels):,} rows", sample.groups)


def _columns_that_name_rows(table: Floats, is_text: np.ndarray, names: list[str]) -> list[int]:
    """List the columns of texts or serial numbers in which hardly any value repeats."""
    naming = []
    for at, column in enumerate(table.T):
        present = column[np.isfinite(column)]
        if is_text[at]:
            is_naming = len(np.unique(present)) >= max(_NEARLY_ALL * len(column), 3)
        else:
            is_naming = are_all_different(present) and (
                is_identifier_name(names[at] if names else "")
                # Measurements are seldom spread so evenly.
                or np.corrcoef(np.sort(present), np.arange(len(present)))[0, 1] > _NEARLY_ALL
            )
        if is_naming:
            naming.append(at)
    return naming


def _middle_rows(column: Floats) -> Indices:
    """Return the rows with the middle values. Unlike a random sample, they keep kin together."""
    start = (len(column) - _MOST_ROWS) // 2
    return np.argpartition(column, [start, start + _MOST_ROWS - 1])[start : start + _MOST_ROWS]


def _about_kin(first: Examined, near: Examined, names: list[str], has_groups: bool) -> _Words:
    """Say what shows that rows are kin, and the remedy. Nothing is said if nothing does."""
    other = " of another group" if has_groups else ""
    if (row := find_interpolated(near)) is not None:
        found = f"Rows of class {_label(near, row)} lie between others, as SMOTE makes them."
        return (found, *_NOT_OVERSAMPLED)
    for rows in [first] if near is first else [first, near]:
        if subjects := find_subjects(rows):
            return (
                f"{subjects.n_repeats:,} of {len(rows.y):,} rows agree with an earlier row{other} "
                f"in the columns {listed([names[at] for at in subjects.columns])}, and share its "
                "target as similar rows do not.",
                *_OF_ONE_SUBJECT,
            )
    if clumps := find_clumps(near):
        of_class = "" if clumps.row is None else f" of class {_label(near, clumps.row)}"
        found = (
            f"About {clumps.share:.0%} of the rows{of_class} nearly equal a row{other}, and share "
            "its target as similar rows do not."
        )
        if clumps.row is None:
            return (found, *_OF_ONE_SUBJECT)
        return (found, *_NOT_OVERSAMPLED, ". For rows of one person, give ", Option("groups"))
    if has_runs(first):
        return (
            f"Rows are much like the next row{other}, and share its target as similar rows "
            "elsewhere do not. Rows of one person, thing or stretch of time are not independent, "
            "and no bound holds for them. Say whose each row is, or its day or run, as ",
            Option("groups"),
        )
    return ()


def _label(rows: Examined, row: int) -> str:
    return repr(rows.y[row : row + 1].tolist()[0])
