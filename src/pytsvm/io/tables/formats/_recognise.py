"""Recognising a file's format by its content, whatever its name."""

import contextlib
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TypeAlias

from pytsvm._columns import listed, on_lines, quoted
from pytsvm.exceptions import Refusal
from pytsvm.io.tables._fields import SEPARATOR_NAMES, first_lines
from pytsvm.io.tables._reading import Reading, check_limit
from pytsvm.io.tables._table import EXCEL, NumericRows, Table
from pytsvm.io.tables.formats import _parquet
from pytsvm.io.tables.formats._arff import is_arff, read_arff
from pytsvm.io.tables.formats._content import ZIP_SIGNATURE, Text, opened, read_blocks
from pytsvm.io.tables.formats._delimited import Delimited
from pytsvm.io.tables.formats._excel import Sheet
from pytsvm.io.tables.formats._grid import read_grid
from pytsvm.io.tables.formats._libsvm import is_libsvm, read_libsvm
from pytsvm.io.tables.formats._npz import read_npz
from pytsvm.io.tables.settle._dialect import settle_dialect

Parts: TypeAlias = Iterable[Table | NumericRows]

_FOREIGN_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Excel workbook",
    b"ARROW1": "an Arrow (Feather) file",
    b"%PDF": "a PDF document",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite format": "an SQLite database",
    b"\x93NUMPY": "a single NumPy array",
}


@contextlib.contextmanager
def parsing(path: str | os.PathLike[str], reading: Reading) -> Iterator[Parts]:
    """Yield the table or matrix in a file, as one part unless `reading` asks for several.

    The file stays open in the block, and errors in it get the file's name.
    """
    if skipped := reading.options.skip_lines:
        reading.remark(f"Left out {on_lines(sorted(skipped))}, as asked")
    with naming_errors(path):
        if path != "-" and os.path.isdir(path):
            yield _parquet.read_parquet(Path(path), reading)
        else:
            with opened(path) as stream:
                yield _parse(stream, reading)


@contextlib.contextmanager
def naming_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    start = f"Cannot read {os.fspath(path)}: "
    try:
        yield
    except Refusal as refusal:
        raise Refusal(start, *refusal.args) from None
    except ValueError as error:
        raise Refusal(f"{start}{error}") from error.__cause__


def check_options(part: Table | NumericRows, reading: Reading) -> None:
    """Refuse an option that cannot act on this format, and must not seem to have done so."""
    unusable = ["n_features"]
    if isinstance(part, NumericRows):
        unusable = ["drop", "text", "predictions"]
        unusable.append("target" if part.format == "LIBSVM" else "skip_lines")
        if not reading.schema:
            unusable.append("missing")
        if reading.options.beside:
            raise ValueError(f"the columns of a {part.format} file cannot be named in an option")
    for name in unusable:
        if getattr(reading.options, name) not in (None, ()):
            raise ValueError(f"--{name.replace('_', '-')} does not apply to a {part.format} file")


def _parse(stream: IO[bytes], reading: Reading) -> Parts:
    start = stream.read(20)
    for signature, what in _FOREIGN_FORMATS.items():
        if start.startswith(signature):
            raise ValueError(f"it is {what}. Save it as CSV, Parquet, .xlsx or .npz")
    # A text may start with a column named PAR1, but has no control character after it.
    is_parquet = start.startswith(_parquet.SIGNATURE) and bool(re.search(rb"[\0-\x08\x15]", start))
    if not is_parquet and not start.startswith(ZIP_SIGNATURE):
        return _parse_text(stream, reading)
    if not isinstance(stream, io.BufferedReader | io.BufferedRandom):
        stream = io.BytesIO(start + b"".join(read_blocks(stream)))  # to be read in any order
    return _parquet.read_parquet(stream, reading) if is_parquet else _parse_zip(stream, reading)


def _parse_zip(stream: IO[bytes], reading: Reading) -> Parts:
    archive = zipfile.ZipFile(stream)
    check_limit("bytes", sum(member.file_size for member in archive.infolist()))
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if "xl/workbook.xml" in names:
        sheet = Sheet(stream, reading)
        return read_grid(sheet, f"{EXCEL}, sheet {quoted(sheet.title)}", reading)
    if all(name.endswith(".npy") for name in names):
        return [read_npz(archive, reading)]
    if len(names) == 1:
        return _parse_text(archive.open(names[0]), reading)
    if "model.json" in names:
        raise ValueError("it is a saved model, not a data file")
    files = listed([quoted(name) for name in names], 3)
    raise ValueError(f"it is an archive of several files ({files}). Unpack it, or save it as CSV")


def _parse_text(stream: IO[bytes], reading: Reading) -> Parts:
    text = Text(stream, reading)
    top = list(first_lines(text.lines()))
    start = "\n".join(line[:200] for _, line in top[:2]).lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<?xml", '{"', "[{", "{\n", "[\n")):
        raise ValueError("it is HTML, XML or JSON, not a table. Save the table as CSV")
    if is_arff(text):
        return [read_arff(text, reading)]
    dialect = settle_dialect(top, reading)
    if not dialect.is_known and is_libsvm(text, reading):
        return [read_libsvm(text, reading)]
    name = SEPARATOR_NAMES.get(dialect.separator, repr(dialect.separator))
    return read_grid(Delimited(text, dialect), f"{name}-separated text", reading)
