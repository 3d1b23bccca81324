"""Reading the rows that a model learns from, and settling how their file is written."""

import os
from typing import Any

import numpy as np

from pytsvm._columns import CLOCK, Kind, quoted
from pytsvm.io.tables._dataset import Dataset
from pytsvm.io.tables._grammar import parse_number
from pytsvm.io.tables._options import ReadOptions
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Mask, Notation, NumberColumn, NumericRows, Table
from pytsvm.io.tables.apply._totals import Totals, leave_out_subtotals, leave_out_summary
from pytsvm.io.tables.apply._values import apply_notations, as_frame, check_ditto_marks
from pytsvm.io.tables.formats import _parquet
from pytsvm.io.tables.formats._recognise import check_options, parsing
from pytsvm.io.tables.settle import _doubts, _independence, _unread
from pytsvm.io.tables.settle._labels import (
    mark_gaps_among_labels,
    merge_categories,
    merge_none_with_gaps,
    read_labels,
    read_predicted_labels,
)
from pytsvm.io.tables.settle._notation import settle_kinds, settle_notations
from pytsvm.io.tables.settle._roles import Roles, settle_roles
from pytsvm.io.tables.settle._target import check_target
from pytsvm.io.tables.settle._task import settle_task

_IF_TARGET_IS_A_WORD = (
    "Correct it. Write a limit such as <0.4 as a number, and call an unknown target a gap with "
    "--missing"
)


def read_training_rows(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Dataset:
    """Read rows to learn from, with the notes that :func:`pytsvm.read_data` prints or warns of.

    Parameters
    ----------
    path : str or path
        A file, a folder of Parquet files, or "-" for standard input.
    options : ReadOptions, optional
        The answers to what the file leaves open.

    Returns
    -------
    Dataset
        Its `source` says how the file is written, for a `TableEncoder` to store.

    Raises
    ------
    pytsvm.exceptions.Refusal
        If the file is faulty or ambiguous, or its rows are not independent.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm.io import read_training_rows
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "flats.csv")
    ...     _ = path.write_text("rooms,rent\\n2,$610\\n3,$745\\n1,$480\\n")
    ...     data = read_training_rows(path)
    >>> data.source["numeric_target"], data.y.tolist()
    (True, [610.0, 745.0, 480.0])
    """
    reading = Reading(options or ReadOptions())
    with parsing(path, reading) as parts:
        (parsed,) = parts
        check_options(parsed, reading)
        if isinstance(parsed, NumericRows):
            return _read_matrix(parsed, reading)
        table = Totals(reading).leave_out(leave_out_subtotals(parsed, reading))
        return read_table(leave_out_summary(table, reading), reading)


def read_table(table: Table, reading: Reading) -> Dataset:
    roles = settle_roles(table, reading)
    beside = {wanted: table.find(wanted, "The name") for wanted in reading.options.beside}
    table.check_readable(beside.values())
    for column in filter(None, (roles.target, roles.group, roles.predictions)):
        check_ditto_marks(column, table, reading)
    kinds = settle_kinds(dict.fromkeys([*roles.features, *beside.values()]), table, reading)
    notations = settle_notations(kinds | _numeric_outputs(roles), table, reading)
    y, rows = _read_target(roles, notations, table, len(table.columns[0].values), reading)
    groups = _independence.settle_groups(table, roles, rows, reading)
    for column in roles.features:
        if kinds[column] == "text":
            merge_categories(column.text)
            if not table.declared_notation(column):
                merge_none_with_gaps(column.text)

    used = {column: notations[column] for column in [*roles.features, *beside.values()]}
    values = apply_notations(used, table, reading)
    if not rows.all():
        values = {column: cells[rows] for column, cells in values.items()}
    _note_periods(values, reading)
    _doubts.check_centuries({c: cells for c, cells in values.items() if c not in roles.kept})
    labels = None if roles.is_numeric else y
    _independence.leave_out_counters(values, notations, roles, labels, reading)
    unread = _unread.unread_columns(table, roles, reading)
    _unread.check_ordinary((c for c in table.columns if c not in roles.kept), reading)
    dropped = table.find_all(reading.options.drop, "--drop")
    _unread.note_dates(unread, dropped, rows, labels, reading)
    _unread.note_provisos(unread, values, rows, groups, table, reading)
    if not roles.features and roles.predictions is None:
        raise ValueError(f"no column is left to learn from. {'. '.join(reading.notes.remarks)}")
    numbers = [c for c in roles.features if kinds[c] == "number" and c not in roles.kept]
    _doubts.doubt_gap_codes({c: values[c] for c in numbers}, table.columns[0].lines[rows], reading)

    n_rows = int(rows.sum())
    X = as_frame({column: values[column] for column in roles.features}, n_rows)
    source = _source(roles, notations, table, reading) | {
        "columns": [column.name for column in table.columns],
        "has_header": table.has_header,
        "separator": table.separator,
        "kept": [column.name for column in table.columns if column in roles.kept],
        "often_empty": [c.name for c in roles.features if c.n_filled < len(c.values) / 2],
    }
    data = Dataset(table.format, X, y, reading.notes, source, groups)
    for wanted, column in beside.items():
        data.beside[wanted] = as_frame({column: values[column]}, n_rows)[column.name]
    if roles.predictions is not None:
        _check_one_unit({column: notations[column].unit for column in _numeric_outputs(roles)})
        data.predictions = _read_predictions(roles.predictions, y, rows, notations, table, reading)
        data.others = _other_columns(table, roles, rows)
    return data


def _other_columns(table: Table, roles: Roles, rows: Mask) -> Any:
    """Return what tells the rows apart. No cell needs to be understood for that."""
    taken = (roles.target, roles.predictions, roles.group)
    values = {
        column: _plain_cells(column)[rows]
        for j, column in enumerate(table.columns)
        if column not in taken and j not in table.unreadable
    }
    return as_frame(values, int(rows.sum())) if values else None


def _plain_cells(column: Column) -> Any:
    if isinstance(column, NumberColumn) and column.instants is not None:
        return column.instants
    return column.text.cells() if column.n_words else column.values


def _note_periods(values: dict[Column, Any], reading: Reading) -> None:
    for column, cells in values.items():
        if cells.dtype.kind == "M" and not np.isnat(cells).all():
            days = cells.astype("datetime64[D]")
            reading.notes.periods[column.name] = (str(np.nanmin(days)), str(np.nanmax(days)))


def _read_matrix(parsed: NumericRows, reading: Reading) -> Dataset:
    options, queries = reading.options, parsed.groups
    table = Table(parsed.format, [queries] if queries else [])
    _unread.check_ordinary(filter(None, [parsed.labels]), reading)
    target, is_numeric = parsed.labels if options.has_target else None, False
    if target is not None:
        is_numeric = settle_task(target, None, reading)
        check_target(target, [], is_numeric)
    elif options.has_target:
        raise ValueError("it has no labels (in .npz: an array y, or the one --target names)")
    group = None if options.group is None else queries
    kept: set[Column] = {c for c in (queries, target) if c and c.name in options.keep}
    roles = Roles(target, is_numeric, [], group, None, kept)

    notations = settle_notations(_numeric_outputs(roles), table, reading)
    y, rows = _read_target(roles, notations, table, parsed.X.shape[0], reading)
    groups = _independence.settle_groups(table, roles, rows, reading)
    X = parsed.X if rows.all() else parsed.X[rows]
    _independence.check_matrix(parsed, X, y, roles, groups, reading)
    source = _source(roles, notations, table, reading) | {"first_index": parsed.first_index}
    return Dataset(parsed.format, X, y, reading.notes, source, groups)


def _numeric_outputs(roles: Roles) -> dict[Column, Kind]:
    outputs = (roles.target, roles.predictions) if roles.is_numeric else ()
    return {column: "number" for column in outputs if column is not None}


def _read_target(
    roles: Roles, notations: dict[Column, Notation], table: Table, n_rows: int, reading: Reading
) -> tuple[Any, Mask]:
    """Return the labels or numbers, and which rows have one."""
    target = roles.target
    if target is None:
        return None, np.ones(n_rows, dtype=bool)
    if roles.is_numeric:
        if target.n_words:
            target.text.refuse(target.text.words, "is not a number", _IF_TARGET_IS_A_WORD)
        y = apply_notations({target: notations[target]}, table, reading)[target]
        rows = ~np.isnan(y)
        if target not in roles.kept:
            _doubts.check_numeric_target(target, y)
    else:
        if not table.declared:
            mark_gaps_among_labels(target.text)
            if target not in roles.kept:
                _doubts.check_labels_for_gaps(target.text)
        is_typed_text = table.declared_notation(target) == Notation("text")
        y = read_labels(target.text, as_text=is_typed_text and table.format == _parquet.FORMAT)
        rows = ~target.text.missing[target.text.codes]
        if not reading.is_sample:
            _doubts.remark_on_single_rows(y[rows], target.lines[rows], reading)
    if not reading.is_sample:
        _doubts.leave_out_unlabelled(target, rows, roles.is_numeric, reading)
    return y[rows], rows


def _read_predictions(
    column: Column,
    y: Any,
    rows: Mask,
    notations: dict[Column, Notation],
    table: Table,
    reading: Reading,
) -> Any:
    if y.dtype.kind == "f":
        predicted = apply_notations({column: notations[column]}, table, reading)[column]
        gaps = np.isnan(predicted)
    else:
        predicted = read_predicted_labels(column.text, y)
        gaps = column.text.missing[column.text.codes]
    if (gaps & rows).any():
        line = column.lines[(gaps & rows).argmax()]
        raise ValueError(
            f"line {line} has a label, but no prediction in {quoted(column.name)}. It may be a "
            "hard row, so write what is answered for it"
        )
    return predicted[rows]


def _check_one_unit(units: dict[Column, str | None]) -> None:
    """A unit that is merely left off changes no number."""
    if len(set(filter(None, units.values()))) > 1:
        written = " and ".join(f"{quoted(c.name)} is in {quoted(u)}" for c, u in units.items())
        raise ValueError(f"{written}. Write the target and the predictions in one unit")


def _source(
    roles: Roles, notations: dict[Column, Notation], table: Table, reading: Reading
) -> dict[str, Any]:
    """Return what was settled, as plain values."""
    stored = {}
    for column in [*roles.features, roles.target]:
        if column is not None and column in notations:
            kind, form, unit = notations[column]
            # A sheet or an ARFF file does not show how its author writes numbers as text.
            if form == "." and table.separator is None:
                form = None
            stored[column.name] = [kind, form, unit]
    return {
        "target": roles.target.name if roles.target else None,
        "numeric_target": roles.is_numeric,
        "group": roles.group.name if roles.group else None,
        "n_unlabelled": reading.notes.n_unlabelled,
        "notation": stored,
        "encoding": reading.options.encoding,
        "missing": list(reading.options.missing),
        "gap_codes": _gap_codes(roles, notations, reading),
        "exact_text": reading.exact_text,
        "spelt_labels": reading.spelt_labels,
    }


def _gap_codes(
    roles: Roles, notations: dict[Column, Notation], reading: Reading
) -> dict[str, list[float]]:
    """Return, for each feature of plain numbers, the values that --missing calls gaps."""
    codes = {}
    marks = [parse_number(mark) for mark in reading.missing]
    for column in roles.features if marks else ():
        kind, form, unit = notations[column]
        # 100% is 1 and 0:00 is 0, but neither is written like a mark.
        if kind == "number" and unit not in ("%", CLOCK):
            values = [
                comma if np.isnan(point) or (form == "," and not np.isnan(comma)) else point
                for point, comma, own_unit in marks
                if own_unit in ("", unit)
            ]
            # A frame of single precision has -999.9 as -999.900024.
            values += [float(np.float32(v)) for v in values if np.isfinite(v) and v % 1]
            codes[column.name] = sorted({value for value in values if np.isfinite(value)})
    return codes
