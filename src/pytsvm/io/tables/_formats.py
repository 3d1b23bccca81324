"""Recognising a file's format by its content, whatever its name."""

import contextlib
import io
import os
import zipfile
from collections.abc import Iterator
from typing import IO

from pytsvm._columns import listed, on_lines, quoted
from pytsvm.io.tables._arff import is_arff, read_arff
from pytsvm.io.tables._columns import NumericRows, Table
from pytsvm.io.tables._content import ZIP_SIGNATURE, Text, opened, read_blocks
from pytsvm.io.tables._delimited import SEPARATOR_NAMES, Delimited, first_lines
from pytsvm.io.tables._excel import read_sheet
from pytsvm.io.tables._layout import build_table
from pytsvm.io.tables._libsvm import is_libsvm, read_libsvm
from pytsvm.io.tables._npz import read_npz
from pytsvm.io.tables._records import Reading, check_limit

_FOREIGN_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Excel workbook",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF document",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite format": "an SQLite database",
    b"\x93NUMPY": "a single NumPy array",
}


@contextlib.contextmanager
def parsing(path: str | os.PathLike[str], reading: Reading) -> Iterator[Table | NumericRows]:
    """The table or matrix in a file, which stays open. Errors in the block get the file's name."""
    if skipped := reading.options.skip_lines:
        reading.remark(f"Left out {on_lines(sorted(skipped))}, as asked")
    try:
        with opened(path) as stream:
            parsed = _parse(stream, reading)
            # An option that cannot act must not seem to have done so.
            unusable = ["drop", "text", "target" if parsed.format == "LIBSVM" else "skip_lines"]
            unusable += [] if reading.schema else ["missing"]
            for name in unusable if isinstance(parsed, NumericRows) else ["n_features"]:
                if getattr(reading.options, name) not in (None, ()):
                    flag = name.replace("_", "-")
                    raise ValueError(f"--{flag} does not apply to a {parsed.format} file")
            yield parsed
    except ValueError as error:
        raise ValueError(f"Cannot read {os.fspath(path)}: {error}") from error.__cause__


def _parse(stream: IO[bytes], reading: Reading) -> Table | NumericRows:
    start = stream.read(20)
    if foreign := [what for mark, what in _FOREIGN_FORMATS.items() if start.startswith(mark)]:
        raise ValueError(f"it is {foreign[0]}. Save it as CSV, .xlsx or .npz")
    if not start.startswith(ZIP_SIGNATURE):
        return _parse_text(stream, reading)
    if not isinstance(stream, io.BufferedReader | io.BufferedRandom):
        stream = io.BytesIO(start + b"".join(read_blocks(stream)))  # to be read in any order
    archive = zipfile.ZipFile(stream)
    check_limit("bytes", sum(member.file_size for member in archive.infolist()))
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if "xl/workbook.xml" in names:
        rows, sheet = read_sheet(stream, reading)
        return build_table(rows, f"Excel, sheet {quoted(sheet)}", reading)
    if all(name.endswith(".npy") for name in names):
        return read_npz(archive, reading)
    if len(names) == 1:
        return _parse_text(archive.open(names[0]), reading)
    if "model.json" in names:
        raise ValueError("it is a saved model, not a data file")
    files = listed([*map(quoted, names)], 3)
    raise ValueError(f"it is an archive of several files ({files}). Unpack it, or save it as CSV")


def _parse_text(stream: IO[bytes], reading: Reading) -> Table | NumericRows:
    top = list(first_lines((text := Text(stream, reading)).lines()))
    start = "\n".join(line[:200] for _, line in top[:2]).lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<?xml", '{"', "[{", "{\n", "[\n")):
        raise ValueError("it is HTML, XML or JSON, not a table. Save the table as CSV")
    if is_arff(text):
        return read_arff(text, reading)
    delimited = Delimited(text, top, reading)
    if not delimited.is_known and is_libsvm(text, reading):
        return read_libsvm(text, reading)
    name = SEPARATOR_NAMES.get(delimited.separator, repr(delimited.separator))
    return build_table(delimited, f"{name}-separated text", reading)
