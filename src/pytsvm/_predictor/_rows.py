"""Rows as a caller has them, taken apart into the numbers and the texts that the core reads."""

import datetime
import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import (
    Texts,
    as_pandas,
    check_column_order,
    check_durations,
    check_zone,
    column_numbers,
    column_texts,
    frame_numbers,
    is_frame,
    listed,
    named_rows_as_dicts,
    quoted,
)
from pytsvm._predictor._steps import ColumnKind, Columns
from pytsvm._support import canonical_csr, in_memory, is_sparse

# Up to this many rows, a loop over the cells beats what pandas spends on each column.
FEW_ROWS = 128
_EPOCH = datetime.datetime(1970, 1, 1)
_DAY = datetime.timedelta(days=1)


class Cells(NamedTuple):
    numbers: Any  # an array or a CSR matrix, in which the columns of text are 0
    texts: dict[int, Texts]  # for each column of text. A gap is "".


def read_cells(columns: Columns, X: Any) -> Cells:
    """Read an array, a sparse matrix, a data frame, a dict or a list of dicts."""
    X = named_rows_as_dicts(in_memory(X), columns.names or ())
    if isinstance(X, Mapping) and not is_sparse(X):
        X = [X]
    if isinstance(X, list | tuple):
        if all(isinstance(row, Mapping) for row in X):
            return _from_objects(columns, _record_cells(columns, X))
        X = np.array(X, dtype=object if columns.kinds or columns.durations else None)
    if is_sparse(X):
        if columns.has("text"):
            raise ValueError("A sparse matrix cannot hold this model's columns of text.")
        _check_shape(columns, X.shape)
        return Cells(canonical_csr(X, "X").astype(np.float64, copy=False), {})
    if is_frame(X := as_pandas(X)):
        return _from_frame(columns, X)
    X = np.asarray(X)
    _check_shape(columns, X.shape)
    if X.dtype.kind in "biuf" and not columns.has("text"):
        return Cells(np.ascontiguousarray(X, dtype=np.float64), {})
    return _from_objects(columns, X.tolist() if X.dtype.kind not in "mM" else list(map(list, X)))


def _check_shape(columns: Columns, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"X must have rows and columns, but its shape is {shape}.")
    if shape[1] < columns.count or (shape[1] > columns.count and not columns.open):
        raise ValueError(f"X has {shape[1]} columns, but the model takes {columns.count}.")


def _refuse_lacking(columns: Columns, given: Any, holder: str) -> None:
    lacking = [
        quoted(name)
        for column, name in enumerate(columns.names or ())
        if name not in given and columns.kind(column) != "unused"
    ]
    if lacking:
        raise ValueError(f"{holder} lacks the columns {listed(lacking)}.")


def _record_cells(columns: Columns, records: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    if columns.names is None and records:
        raise ValueError("The model's columns have no names, so give each row as a list.")
    names = set(columns.names or ())
    for number, record in enumerate(records):
        if not names <= record.keys():
            _refuse_lacking(columns, record, f"Row {number}")
    return [list(map(record.get, columns.names or ())) for record in records]


def _frame_places(columns: Columns, X: Any) -> list[int]:
    """Return the place in the frame of each of the model's columns; any place for an unused one."""
    if columns.names is None:
        _check_shape(columns, X.shape)
        check_column_order(X, columns.labels)
        return list(range(X.shape[1]))
    given = X.columns.tolist()
    places = {name: place for place, name in enumerate(given)}
    _refuse_lacking(columns, places, "X")
    if len(places) < len(given):
        repeated = {name for place, name in enumerate(given) if places[name] != place}
        if twice := [quoted(name) for name in columns.names if name in repeated]:
            raise ValueError(f"X has several columns named {listed(twice)}.")
    return [places.get(name, 0) for name in columns.names]


def _reads_only_numbers(columns: Columns) -> bool:
    return set(columns.kinds or ()) <= {"number"} and not columns.durations


def _from_frame(columns: Columns, X: Any) -> Cells:
    places = _frame_places(columns, X)
    if _reads_only_numbers(columns) and (numbers := frame_numbers(X)) is not None:
        return Cells(np.ascontiguousarray(numbers[:, places]), {})
    if len(X) <= FEW_ROWS:
        rows = X.to_numpy(dtype=object)[:, places].tolist()
        if (cells := _from_plain_objects(columns, rows, len(places))) is not None:
            return cells
    return _from_series(columns, [X.iloc[:, place] for place in places])


def _from_objects(columns: Columns, rows: list[list[Any]]) -> Cells:
    width = len(rows[0]) if rows else columns.count
    if (cells := _from_plain_objects(columns, rows, width)) is not None:
        return cells
    import pandas as pd

    names = columns.names or range(width)
    by_column = zip(names, zip(*rows, strict=True), strict=True)
    return _from_series(
        columns, [pd.Series(own, dtype=object, name=name) for name, own in by_column]
    )


def _from_series(columns: Columns, series: list[Any]) -> Cells:
    cells = Cells(np.zeros((len(series[0]), len(series))), {})
    for column, values in enumerate(series):
        kind = columns.kind(column)
        if column in columns.durations:
            check_durations(values)
        if kind == "text":
            cells.texts[column] = column_texts(values)
        elif kind != "unused":
            cells.numbers[:, column] = column_numbers(values, kind)
    for column, had_zone in columns.zones:
        check_zone(series[column], had_zone)
    return cells


def _from_plain_objects(columns: Columns, rows: list[list[Any]], width: int) -> Cells | None:
    """Return None if any cell is of a type that takes pandas to read."""
    if rows and (columns.durations or any(had_zone for _, had_zone in columns.zones)):
        return None
    if _reads_only_numbers(columns) and set(map(type, chain(*rows))) <= {float, int, bool}:
        return Cells(np.array(rows, dtype=np.float64).reshape(len(rows), width), {})
    kinds = [columns.kind(column) for column in range(width)]
    values = [list(map(_plain_cell, kinds, row)) for row in rows]
    if any(None in row for row in values):
        return None
    texts, places = {}, np.arange(len(rows))
    for column, kind in enumerate(kinds):
        if kind == "text":
            texts[column] = (places, [str(row[column]) for row in values], True)
            for row in values:
                row[column] = 0.0
    return Cells(np.array(values, dtype=np.float64).reshape(len(rows), width), texts)


def _plain_cell(kind: ColumnKind, cell: Any) -> float | str | None:
    if kind == "unused":
        return 0.0
    if cell is None or (type(cell) is float and math.isnan(cell)):
        return "" if kind == "text" else math.nan
    if kind == "text":
        return cell if type(cell) is str else None
    if kind == "number":
        return float(cell) if type(cell) in (float, int, bool) else None
    if type(cell).__name__ == "Timestamp" and cell.nanosecond == 0:
        cell = cell.to_pydatetime()
    if type(cell) is datetime.datetime and cell.tzinfo is None:
        # In microseconds and then as floats, as NumPy divides them.
        return float((cell - _EPOCH) // _DAY.resolution) / float(_DAY // _DAY.resolution)
    return None
