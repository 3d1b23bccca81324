"""Writes columns of text as CSV that a spreadsheet or a terminal takes for text alone."""

import contextlib
import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence

from pytsvm._support import replacing
from pytsvm.cli._console import harmless

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@＝＋－＠-]")
_NUMBER = re.compile(r"\s*[+-]?[0-9.,]*[0-9](?:[eE][+-]?[0-9]+)?\s*|-inf")


def csv_text(columns: Sequence[Sequence[str]]) -> str:
    # Where semicolons separate fields, a spreadsheet would start a new cell after an unquoted one.
    has_separators = any(re.search("[;\t]", "".join(cells)) for cells in columns)
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if has_separators else csv.QUOTE_MINIMAL
    writer = csv.writer(text, lineterminator="\n", quoting=quoting)  # type: ignore[arg-type]
    writer.writerows(zip(*(map(_as_plain_text, cells) for cells in columns), strict=True))
    return text.getvalue()


def _as_plain_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


@contextlib.contextmanager
def writing_to(path: str | None) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes to a file, which appears whole or not at all, or to stdout."""
    if path is not None:
        with replacing(path) as file:
            if file.isatty():
                yield lambda text: file.write(harmless(text).encode())
            else:
                yield lambda text: file.write(text.encode())
        return
    if getattr(sys.stdout, "name", None) == os.devnull:
        raise ValueError("Standard output is closed. Name a file with --output.")
    is_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_terminal:
        sys.stdout.reconfigure(encoding="utf-8")

    def write(text: str) -> None:
        sys.stdout.write(harmless(text) if is_terminal else text)
        sys.stdout.flush()

    yield write
