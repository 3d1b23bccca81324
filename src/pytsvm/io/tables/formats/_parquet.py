"""Parquet files, and folders of them. Their columns keep the types that they are stored with."""

import contextlib
import dataclasses
import os
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from pytsvm._columns import clean, quoted
from pytsvm._support import require_memory
from pytsvm.io.tables._reading import CELLS_IN_A_PART, Reading, check_limit
from pytsvm.io.tables._table import Table
from pytsvm.io.tables.formats._arrow import arrow_column
from pytsvm.io.tables.settle._names import distinct_names

SIGNATURE = b"PAR1"
FORMAT = "Parquet"
_BYTES_PER_CELL = 48  # to read a table, and then fit and certify a model on it
_CELLS_IN_A_PIECE = 4_000_000
_SAMPLED_PIECES = 20
_SAMPLED_CELLS = 1_000_000
_ROWS_OF_SOME_VALUES = 20_000

# The columns that a file does not store: one text for all its rows, or their consecutive numbers.
Implied = dict[str, str | range]


def parts_in(folder: str | os.PathLike[str]) -> list[Path]:
    """Return a folder's parts, with part 9 before part 10, and without _SUCCESS and the like."""
    parts = []
    for path in Path(folder).rglob("*"):
        is_hidden = any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            with path.open("rb") as file:
                if file.read(4) != SIGNATURE:
                    name = quoted(path.relative_to(folder))
                    raise ValueError(f"a folder must hold Parquet files alone, and {name} is none")
            parts.append(path)
    if not parts:
        raise ValueError("it is a folder with no Parquet file in it")
    return sorted(parts, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.as_posix()))


def read_parquet(source: IO[bytes] | Path, reading: Reading) -> Iterator[Table]:
    """Yield the table in a stream or a folder, whole or in parts."""
    with _arrow_errors():
        yield from _tables(_Parts(source), reading)


@contextlib.contextmanager
def _arrow_errors() -> Iterator[None]:
    try:
        import pyarrow
    except ImportError as error:
        raise ValueError("reading Parquet needs pyarrow: pip install 'pytsvm[parquet]'") from error
    try:
        yield
    except pyarrow.ArrowException as error:
        raise ValueError(f"it is not valid Parquet, or its parts do not agree ({error})") from error


class _Parts:
    """The files of one table."""

    def __init__(self, source: IO[bytes] | Path) -> None:
        import pyarrow.parquet

        files: list[tuple[Any, Implied]] = [(source, {})]
        if isinstance(source, Path) and source.is_dir():
            files = [(part, _keys(part.relative_to(source))) for part in parts_in(source)]
        self._files: list[tuple[Any, Implied]] = []
        self.n_rows, schemas = 0, []
        for file, keys in files:
            with pyarrow.parquet.ParquetFile(file) as opened:
                n_rows, schema = opened.metadata.num_rows, opened.schema_arrow
            implied = _counted_index(schema, n_rows) | keys
            self._files.append((file, {k: v for k, v in implied.items() if k not in schema.names}))
            self.n_rows += n_rows
            schemas.append(schema)
            if {*schema.names, *implied} != {*schemas[0].names, *self._files[0][1]}:
                raise ValueError(f"its part {quoted(file.name)} has other columns than the first")
        self.implied = self._files[0][1]
        self.width = len(self.implied) + len(schemas[0])
        self.index = [name for name in _index_columns(schemas[0]) if name in schemas[0].names]

    def for_workers(self) -> Iterator["Piece"]:
        import pyarrow.parquet

        start = 0
        for file, implied in self._files:
            metadata = pyarrow.parquet.read_metadata(file)
            groups, n_rows = [], 0
            for group in range(metadata.num_row_groups):
                groups.append(group)
                n_rows += metadata.row_group(group).num_rows
                is_last = group == metadata.num_row_groups - 1
                if n_rows and (is_last or n_rows * self.width >= _CELLS_IN_A_PIECE):
                    yield Piece(file, groups, start, implied, self.index)
                    implied = _after(implied, n_rows)
                    groups, n_rows, start = [], 0, start + n_rows

    def pieces(self, n_rows: int) -> Iterator[Any]:
        """Yield Arrow tables of at most so many rows."""
        import pyarrow.parquet

        for file, implied in self._files:
            with pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**16) as opened:
                for batch in opened.iter_batches(n_rows, use_threads=False):
                    yield _completed(batch, implied)
                    implied = _after(implied, len(batch))


def _index_columns(schema: Any) -> list[Any]:
    return (schema.pandas_metadata or {}).get("index_columns", [])


def _counted_index(schema: Any, n_rows: int) -> Implied:
    """pandas stores an index of evenly spaced numbers as its ends, even one with a name."""
    for index in _index_columns(schema):
        if isinstance(index, dict) and index.get("kind") == "range" and index.get("name"):
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == n_rows:  # or else another program has filtered the rows
                return {str(index["name"]): numbers}
    return {}


def _after(implied: Implied, n_rows: int) -> Implied:
    return {name: own[n_rows:] if isinstance(own, range) else own for name, own in implied.items()}


def _completed(batch: Any, implied: Implied) -> Any:
    import pyarrow

    # Parts may differ in the categories that they declare.
    columns, names = list(map(_decoded, batch.columns)), batch.schema.names
    for column in (batch.schema.pandas_metadata or {}).get("columns", ()):
        name, kind = column.get("field_name"), str(column.get("numpy_type"))
        if kind.startswith("period[") and name in names:
            columns[names.index(name)] = _first_days(columns[names.index(name)], kind)
    arrow = pyarrow.table(columns, names)
    for name, own in implied.items():
        if isinstance(own, range):
            cells = pyarrow.array(own.start + own.step * np.arange(len(arrow)))
        else:
            cells = pyarrow.repeat(own, len(arrow))
        arrow = arrow.append_column(name, cells)
    return arrow


def _first_days(periods: Any, kind: str) -> Any:
    """pandas stores a month or a quarter as its number since 1970, and its type beside them."""
    import pandas as pd
    import pyarrow

    numbers = getattr(periods, "storage", periods)
    if not pyarrow.types.is_int64(numbers.type):  # another program has rewritten the column
        return periods
    ordinals = numbers.fill_null(pd.NaT.value).to_numpy()
    starts = pd.arrays.PeriodArray(ordinals, pd.api.types.pandas_dtype(kind)).to_timestamp()
    return pyarrow.array(pd.Series(starts))


@dataclasses.dataclass(frozen=True)
class Piece:
    """Some row groups of one file, which a worker can read by itself."""

    file: Path
    row_groups: list[int]
    start: int  # the rows before it, in the whole table
    implied: Implied
    index: list[str]

    def rows(self, most: int | None = None) -> tuple[Any, Any]:
        """Return all of its rows, or the first so many, and their lines."""
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(self.file, pre_buffer=False) as opened:
            if most is None:
                batch = opened.read_row_groups(self.row_groups, use_threads=False)
                batch = batch.combine_chunks().to_batches()[0]
            else:
                batch = next(opened.iter_batches(most, self.row_groups, use_threads=False))
        return _completed(batch, self.implied), self.start + 1 + np.arange(len(batch))

    def of_some_values(self, places: list[int], n_rows: int) -> list[tuple[Any, Any]]:
        """For each of these columns, return the rows whose value has a low hash, and their lines.

        Every piece picks the same values, which together have a sample's worth of all `n_rows`.
        """
        from pandas.util import hash_array

        arrow, lines = self.rows()
        share, found = _ROWS_OF_SOME_VALUES / n_rows, []
        for at in places:
            cells = _in_order(arrow, self)[at][1]
            rows = np.flatnonzero(cells.is_valid().to_numpy())
            rows = rows[hash_array(cells.take(rows).to_numpy()) / 2**64 < share]
            rows = rows[: int(4 * share * len(lines)) + 100]  # one value may be most of them
            found.append((arrow.take(rows), lines[rows]))
        return found

    def table(self, reading: Reading) -> Table:
        with _arrow_errors():
            return _table(*_unskipped(*self.rows(), reading), self, False, reading)


@dataclasses.dataclass(frozen=True)
class Pieces:
    all: list[Piece]
    width: int
    n_rows: int

    @classmethod
    def of(cls, path: Path) -> "Pieces":
        if not path.is_dir():
            with path.open("rb") as file:
                if file.read(4) != SIGNATURE:
                    raise ValueError("only Parquet can be read by a cluster, and it is not Parquet")
        with _arrow_errors():
            parts = _Parts(path)
            check_limit("columns", parts.width)
            pieces = list(parts.for_workers())
        if not pieces or not parts.width:
            raise ValueError("it has no rows of data")
        return cls(pieces, parts.width, parts.n_rows)

    def sample(self, reading: Reading) -> Table:
        """Return the first rows of pieces from all over the table, which may be sorted."""
        places = np.unique(np.linspace(0, len(self.all) - 1, _SAMPLED_PIECES).astype(int))
        most = max(64, _SAMPLED_CELLS // self.width // len(places))
        with _arrow_errors():
            return self.joined([self.all[at].rows(most) for at in places], reading)

    def joined(self, parts: Iterable[tuple[Any, Any]], reading: Reading) -> Table:
        """Make one table of some rows of several pieces, each with their lines."""
        import pyarrow

        with _arrow_errors():
            arrows, lines = zip(*parts, strict=True)
            arrow = pyarrow.concat_tables(arrows, promote_options="permissive")
            rows = _unskipped(arrow, np.concatenate(lines), reading)
            return _table(*rows, self.all[0], True, reading)


def _unskipped(arrow: Any, lines: Any, reading: Reading) -> tuple[Any, Any]:
    if not reading.options.skip_lines:
        return arrow, lines
    is_kept = ~np.isin(lines, reading.options.skip_lines)
    return arrow.filter(is_kept), lines[is_kept]


def _keys(path: Path) -> Implied:
    """Spark and others keep a column in the names of folders: year=2024/part-0.parquet."""
    keys: Implied = {}
    for folder in path.parts[:-1]:
        key, is_pair, value = map(urllib.parse.unquote, folder.partition("="))
        if is_pair:
            keys[key] = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
    return keys


def _decoded(array: Any) -> Any:
    return array.dictionary_decode() if hasattr(array, "dictionary_decode") else array


def _tables(parts: _Parts, reading: Reading) -> Iterator[Table]:
    import pyarrow

    check_limit("columns", parts.width)
    if not reading.in_parts:
        require_memory(
            _BYTES_PER_CELL * parts.n_rows * parts.width,
            f"working on its {parts.n_rows:,} rows of {parts.width:,} columns",
            "With --scheduler, or as a Dask DataFrame in Python, it is read a part at a time",
        )
    if not parts.n_rows or not parts.width:
        raise ValueError("it has no rows of data")
    size = max(64, CELLS_IN_A_PART // parts.width)
    pieces, done, n_rows = [], 0, 0
    for piece in parts.pieces(size):
        pieces.append(piece)
        n_rows += len(piece)
        is_last = n_rows == parts.n_rows
        if is_last or (reading.in_parts and n_rows - done >= size):
            arrow = pieces[0]
            if len(pieces) > 1:
                arrow = pyarrow.concat_tables(pieces, promote_options="permissive")
            lines = np.arange(done, n_rows) + 1
            pieces, done = [], n_rows
            arrow, lines = _unskipped(arrow, lines, reading)
            if len(lines):
                yield _table(arrow, lines, parts, is_last, reading)


def _in_order(arrow: Any, parts: _Parts | Piece) -> list[tuple[str, Any]]:
    """A frame's index and a folder's keys are stored last, where they would pass for the target."""
    leading = {*parts.index, *parts.implied}
    return sorted(
        zip(arrow.column_names, arrow.columns, strict=True), key=lambda pair: pair[0] not in leading
    )


def _table(arrow: Any, lines: Any, parts: _Parts | Piece, is_last: bool, reading: Reading) -> Table:
    stored = _in_order(arrow, parts)
    names = distinct_names([clean(name) for name, _ in stored], reading)
    table = Table(FORMAT, [], has_header=True, is_last_part=is_last)
    for j, (name, array) in enumerate(stored):
        column, notation = arrow_column(array, lines, reading)
        column.name = names[j]
        table.columns.append(column)
        if notation is None:
            table.unreadable[j] = str(array.type)
        elif not isinstance(parts.implied.get(name), str):
            table.declared[j] = notation
        if name.startswith("__") and name in parts.index:
            table.declared_unused[j] = "the index of a data frame"
    return table
