"""Parquet files, and folders of them. Their columns keep the types that they are stored with."""

import functools
import os
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from pytsvm._columns import clean, quoted
from pytsvm.io.tables._grammar import CLOCK, parse_number
from pytsvm.io.tables._reading import CELLS_IN_A_PART, Reading, check_limit
from pytsvm.io.tables._table import Column, Notation, NumberColumn, Table, TextColumn
from pytsvm.io.tables.settle._names import distinct_names

SIGNATURE = b"PAR1"
FORMAT = "Parquet"
_NUMBER = Notation("number", ".")
_PER_DAY = {"s": 86400, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}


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
    try:
        import pyarrow
    except ImportError as error:
        raise ValueError("reading Parquet needs pyarrow: pip install 'pytsvm[parquet]'") from error
    try:
        yield from _tables(_Parts(source), reading)
    except pyarrow.ArrowException as error:
        raise ValueError(f"it is not valid Parquet, or its parts do not agree ({error})") from error


class _Parts:
    """The files of one table."""

    def __init__(self, source: IO[bytes] | Path) -> None:
        import pyarrow.parquet

        # Spark and others keep a column in the names of folders: year=2024/part-0.parquet.
        self._files: list[tuple[Any, dict[str, str]]] = [(source, {})]
        if isinstance(source, Path):
            self._files = [(part, _keys(part.relative_to(source))) for part in parts_in(source)]
        self.n_rows, schemas = 0, []
        for file, keys in self._files:
            with pyarrow.parquet.ParquetFile(file) as opened:
                self.n_rows += opened.metadata.num_rows
                schemas.append(opened.schema_arrow)
            if {*schemas[-1].names, *keys} != {*schemas[0].names, *self._files[0][1]}:
                raise ValueError(f"its part {quoted(file.name)} has other columns than the first")
        self.keys = [key for key in self._files[0][1] if key not in schemas[0].names]
        self.width = len(self.keys) + len(schemas[0])
        described = (schemas[0].pandas_metadata or {}).get("index_columns", ())
        self.index = [name for name in described if name in schemas[0].names]

    def pieces(self, n_rows: int) -> Iterator[Any]:
        """Yield Arrow tables of at most so many rows."""
        import pyarrow.parquet

        for file, keys in self._files:
            with pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**16) as opened:
                for batch in opened.iter_batches(n_rows, use_threads=False):
                    # Parts may differ in the categories that they declare.
                    piece = pyarrow.table(list(map(_decoded, batch.columns)), batch.schema.names)
                    for key in self.keys:
                        piece = piece.append_column(key, pyarrow.repeat(keys[key], len(piece)))
                    yield piece


def _keys(path: Path) -> dict[str, str]:
    keys = {}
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
        check_limit("cells", parts.n_rows * parts.width)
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
            if reading.options.skip_lines:
                is_kept = ~np.isin(lines, reading.options.skip_lines)
                arrow, lines = arrow.filter(is_kept), lines[is_kept]
            if len(lines):
                yield _table(arrow, lines, parts, is_last, reading)


def _table(arrow: Any, lines: Any, parts: _Parts, is_last: bool, reading: Reading) -> Table:
    # A frame's index and a folder's keys are stored last, where they would pass for the target.
    leading = {*parts.index, *parts.keys}
    stored = sorted(
        zip(arrow.column_names, arrow.columns, strict=True), key=lambda pair: pair[0] not in leading
    )
    names = distinct_names([clean(name) for name, _ in stored], reading)
    table = Table(FORMAT, [], has_header=True, is_last_part=is_last)
    for j, (name, array) in enumerate(stored):
        column, notation = _column(array, lines, reading)
        column.name = names[j]
        table.columns.append(column)
        if notation is None:
            table.unreadable[j] = str(array.type)
        elif name not in parts.keys:
            table.declared[j] = notation
        if name.startswith("__") and name in parts.index:
            table.declared_unused[j] = "the index of a data frame"
    return table


def _column(array: Any, lines: Any, reading: Reading) -> tuple[Column, Notation | None]:
    """Return a column with its notation, which is None for lists, bytes and the like."""
    import pyarrow
    from pyarrow import types

    kind, instants = array.type, None
    as_text = functools.partial(_text_column, array, lines, reading)
    if types.is_string(kind) or types.is_large_string(kind) or str(kind) == "string_view":
        return as_text(), Notation("text")
    notation: Notation | None = _NUMBER
    if types.is_timestamp(kind) or types.is_date(kind):
        instants = array.cast(pyarrow.timestamp("us"), safe=False).to_numpy()
        values = (instants - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        notation = Notation("date")
    elif types.is_time(kind) or types.is_duration(kind):
        ticks = array.cast(pyarrow.int32() if types.is_time32(kind) else pyarrow.int64())
        values = _floats(ticks) / _PER_DAY[kind.unit]
        notation = Notation("number", ".", CLOCK)
    elif types.is_decimal(kind):  # its digits give the nearest float, and a direct cast may not
        values = _floats(array.cast(pyarrow.string()))
    elif types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        values = _floats(array)
    elif str(kind) == "extension<arrow.uuid>":
        return as_text(), Notation("text")
    else:
        values = np.full(len(lines), np.nan)
        as_text = functools.partial(TextColumn.of, "", [""] * len(lines), lines, reading)
        notation = _NUMBER if types.is_null(kind) else None
    if notation == _NUMBER:
        marks_for_gaps = [parse_number(text)[0] for text in reading.missing]
        if np.isin(values, [np.inf, -np.inf, *marks_for_gaps]).any():
            return as_text(), notation
    return NumberColumn(values, lines, as_text, instants=instants), notation


def _floats(array: Any) -> Any:
    return array.cast("float64", safe=False).to_numpy()


def _text_column(array: Any, lines: Any, reading: Reading) -> TextColumn:
    import pyarrow

    if pyarrow.types.is_decimal(array.type):
        array = array.cast(pyarrow.string())
    if isinstance(array.type, pyarrow.BaseExtensionType):
        array = pyarrow.chunked_array([[str(value or "") for value in array.to_pylist()]])
    encoded = array.combine_chunks().dictionary_encode(null_encoding="encode")
    texts = ["" if value is None else str(value) for value in encoded.dictionary.to_pylist()]
    return TextColumn(encoded.indices.to_numpy().astype(np.intp), texts, lines, reading)
