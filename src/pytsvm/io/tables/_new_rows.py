"""Reading rows for a model that exists, in the way that was settled for its training rows."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._columns import CLOCK, Kind, counted, days_as_durations, listed, on_lines, quoted
from pytsvm.io.tables._dataset import Dataset, Notes, Schema
from pytsvm.io.tables._options import ReadOptions
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Notation, NumericRows, Table
from pytsvm.io.tables.apply._totals import Totals
from pytsvm.io.tables.apply._values import apply_notations, as_frame, check_percentages
from pytsvm.io.tables.formats._recognise import check_options, parsing
from pytsvm.io.tables.settle._doubts import check_centuries
from pytsvm.io.tables.settle._independence import Identifiers
from pytsvm.io.tables.settle._labels import mark_gaps_among_labels, read_groups
from pytsvm.io.tables.settle._matching import Matching, settle_matching
from pytsvm.io.tables.settle._notation import settle_kinds, settle_notations, stored_notations
from pytsvm.io.tables.settle._task import ENOUGH_ROWS
from pytsvm.io.tables.settle._unread import check_ordinary, note_dates


def read_new_rows(
    path: str | os.PathLike[str], options: ReadOptions, schema: Schema, copy: Sequence[str] = ()
) -> Dataset:
    """Read every row of a file for a model, in the way that its training rows were read.

    Parameters
    ----------
    path : str or path
        A file, a folder of Parquet files, or "-" for standard input.
    options : ReadOptions
        Options that override what the model has stored.
    schema : Schema
        The columns that the model takes.
    copy : sequence of str
        Columns to return in `Dataset.copied`, as they are written.

    Returns
    -------
    Dataset
        Its `y` is None if the file has no target. Otherwise it holds the labels as text, with None
        for a gap, or the numbers, with NaN.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm.io import ReadOptions, Schema, read_new_rows
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "new.csv")
    ...     _ = path.write_text("Home;Rate\\nown;1,5\\n")
    ...     data = read_new_rows(path, ReadOptions(), Schema(["number", "text"], ["rate", "home"]))
    >>> data.X.to_dict("list")
    {'rate': [1.5], 'home': ['own']}
    """
    (data,) = _read(path, Reading(options, schema), schema, copy)
    return data


def read_new_batches(
    path: str | os.PathLike[str], options: ReadOptions, schema: Schema, copy: Sequence[str] = ()
) -> Iterator[Dataset]:
    """Read the rows that :func:`read_new_rows` gives, a batch at a time.

    Delimited text and Parquet take bounded memory. Any other format comes as one batch. A faulty
    line is refused when its turn comes, so some batches may come before a refusal.

    Parameters
    ----------
    path, options, schema, copy : object
        As for :func:`read_new_rows`.

    Yields
    ------
    Dataset
        The next rows. Its notes are those that no earlier batch had.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm.io import ReadOptions, Schema, read_new_batches
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "new.csv")
    ...     _ = path.write_text("1.5,2\\n3,4\\n")
    ...     sum(len(batch.X) for batch in read_new_batches(path, ReadOptions(), Schema(2)))
    2
    """
    return _read(path, Reading(options, schema, in_parts=True), schema, copy)


def _read(
    path: str | os.PathLike[str], reading: Reading, schema: Schema, copy: Sequence[str]
) -> Iterator[Dataset]:
    reader, said = NewRowsReader(reading, schema, copy), set[str]()
    with parsing(path, reading) as parts:
        for part in parts:
            check_options(part, reading)
            data = reader.read_table(part) if isinstance(part, Table) else reader.read_matrix(part)
            data.notes, reading.notes = reading.notes, Notes()
            data.notes.remarks = _unsaid(data.notes.remarks, said)
            yield data


def _unsaid(remarks: list[str], said: set[str]) -> list[str]:
    """Return the remarks that differ from all earlier ones in more than their figures."""
    keys = [re.sub(r"\d[\d., ]*|and \d+ more", "", remark) for remark in remarks]
    new = [remark for remark, key in zip(remarks, keys, strict=True) if key not in said]
    said.update(keys)
    return new


def _holds_days(column: Column, table: Table) -> bool:
    """Return whether a column's numbers were durations in the file. A sheet holds those as days."""
    if declared := table.declared_notation(column):
        return declared.unit == CLOCK
    return table.separator is None or set(column.text.units[column.text.numbers]) == {CLOCK}


class NewRowsReader:
    """Settles what is left to settle on a file's first part, and applies it to every part."""

    def __init__(self, reading: Reading, schema: Schema, copy: Sequence[str]) -> None:
        self._reading, self._schema, self._copy = reading, schema, copy
        self._totals = Totals(reading)
        self._matching: Matching | None = None
        self._settled: dict[str, Notation] = {}  # of columns for which the model stores nothing
        self._n_rows = 0
        self._filled: set[str] = set()

    def read_matrix(self, rows: NumericRows) -> Dataset:
        schema, width = self._schema, rows.X.shape[1]
        if self._copy:
            raise ValueError(f"--copy does not apply to a {rows.format} file")
        if any(
            schema.kind(j) != "number" and schema.uses(j) for j in range(len(schema.names or ()))
        ):
            raise ValueError("it holds numbers alone, and the model needs columns of text or dates")
        may_be_wider = schema.further_columns == "keep"
        if width < schema.n_features or (width > schema.n_features and not may_be_wider):
            raise ValueError(
                f"it has {counted(width, 'column')}, and the model takes {schema.n_features}"
            )
        y = self._target(rows.labels, Table(rows.format, []))
        has_groups = schema.source.get("group") or self._reading.options.group is not None
        groups = read_groups(rows.groups) if rows.groups and has_groups else None
        options = self._reading.options
        check_ordinary(filter(None, [rows.labels]), self._reading)
        if options.independent and rows.groups and rows.groups.name not in options.keep:
            Identifiers([rows.groups], [], np.ones(rows.X.shape[0], bool)).check_within(groups)
        return Dataset(rows.format, rows.X, y, groups=groups)

    def read_table(self, table: Table) -> Dataset:
        schema, reading = self._schema, self._reading
        table = self._totals.leave_out(table)
        columns, n_rows = table.columns, len(table.columns[0].values)
        copied = {}
        for wanted in self._copy:
            column = table.find(wanted, "--copy").text
            codes, cells = column.written
            copied[column.name] = [cells[code].replace("\r", "\n") for code in codes]
        beside = {wanted: table.find(wanted, "The name") for wanted in reading.options.beside}
        kept = table.find_all(reading.options.keep, "--keep")
        matching = self._matching = self._matching or settle_matching(table, schema, reading)

        # From here on, columns go by the model's names.
        kinds: dict[Column, Kind] = {}
        for j, name, place in matching.features:
            columns[place].name = name
            kinds[columns[place]] = schema.kind(j)
            if j in schema.like_gaps:
                columns[place].text.keep_categories(schema.like_gaps[j])
        used = [columns[place] for j, _, place in matching.features if schema.uses(j)]
        target = None if matching.target is None else columns[matching.target]
        if target is not None:
            target.name = matching.target_name
        self._check_empty_columns(used, kept, table)

        if "notation" not in reading.source:
            for j, _, place in matching.features:
                is_settled = j in schema.fractions or columns[place] in kept
                if schema.kind(j) == "number" and not is_settled:
                    check_percentages(columns[place])
        values = self._values(kinds, table, kept)
        meant = {*reading.source.get("kept", ()), *(column.name for column in kept)}
        check_centuries({column: values[column] for column in used if column.name not in meant})
        X = as_frame(values, n_rows)
        for j, name, place in matching.features:
            if j in schema.durations and _holds_days(columns[place], table):
                X[name] = days_as_durations(X[name])
        are_numbers = schema.count("number") == schema.n_features and not schema.durations
        if not schema.names and are_numbers:
            X = np.ascontiguousarray(X)
        elif not schema.names:
            X.columns = schema.labels or range(schema.n_features)
        if schema.names and used and (blank := X.isna().all(axis=1).to_numpy()).any():
            reading.remark(f"Took {on_lines(columns[0].lines[blank])} for a row of gaps")
        data = Dataset(table.format, X, self._target(target, table), copied=copied)
        if matching.group is not None:
            data.groups = read_groups(columns[matching.group].text)
        for option, other in beside.items():
            if other not in values:
                values |= self._values(settle_kinds([other], table, reading), table, {other})
            data.beside[option] = as_frame({other: values[other]}, n_rows)[other.name]
        if reading.options.independent:
            # What a model takes, or was told to keep, was judged when it was trained.
            exempt = {*used, *kept, target}
            names = set(reading.source.get("kept", ()))
            suspects = [c for c in columns if c not in exempt and c.name not in names]
            every = np.ones(n_rows, dtype=bool)
            Identifiers(suspects, used, every).check_within(data.groups)
            check_ordinary(suspects, reading)
            note_dates(suspects, set(), every, None, reading)
        return data

    def _values(
        self, kinds: Mapping[Column, Kind], table: Table, kept: set[Column]
    ) -> dict[Column, Any]:
        """Apply the stored notations. A model that was fitted in Python has none."""
        reading = self._reading
        stored = reading.source.get("notation")
        if stored is not None:
            notations = stored_notations(kinds, stored, table, reading)
            return apply_notations(notations, table, reading, kept)
        is_open = {c: k for c, k in kinds.items() if c.name not in self._settled}
        notations = stored_notations(kinds, self._settled, table, reading)
        for column, (kind, form, _) in settle_notations(is_open, table, reading).items():
            notations[column] = Notation(kind, form)
            if form is not None:
                self._settled[column.name] = notations[column]
        return apply_notations(notations, table, reading, kept)

    def _target(self, target: Column | None, table: Table) -> Any:
        if target is None:
            return None
        reading = self._reading
        is_numeric = reading.options.numeric_target or reading.source.get("numeric_target")
        if not is_numeric and reading.schema and len(reading.schema.classes):
            mark_gaps_among_labels(target.text, reading.schema.classes)
        try:
            return self._values({target: "number" if is_numeric else "text"}, table, set())[target]
        except ValueError as error:  # labels never stop a prediction
            reading.caution(f"Did not read the target, because of {error}")
            return None

    def _check_empty_columns(self, features: list[Column], kept: set[Column], table: Table) -> None:
        """Refuse a feature that was lost, which the model would fill with a constant."""
        self._n_rows += len(table.columns[0].values)
        self._filled.update(column.name for column in features if column.n_filled)
        if not table.is_last_part:
            return
        empty = [column for column in features if column.name not in self._filled]
        often_empty = set(self._reading.source.get("often_empty", ()))
        lost = [quoted(c.name) for c in empty if c not in kept and c.name not in often_empty]
        if lost and self._n_rows >= ENOUGH_ROWS:
            raise ValueError(
                f"it has no values in {listed(lost)}, which the model needs. To predict without "
                f"them, say --keep {lost[0]}"
            )
        if empty:
            self._reading.remark(
                f"There are no values in {listed([quoted(c.name) for c in empty])}"
            )
