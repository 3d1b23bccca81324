"""Splitting lines of text into rows of fields."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pytsvm._columns import counted
from pytsvm.io.tables._reading import LIMITS

# A line's number and its text; or the first one's number, and the text of several.
Line: TypeAlias = tuple[int, str]

# In order of preference: a comma is often part of a number, and a space part of a text.
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SPACED_FIELD = re.compile(r""""((?:[^"]|"")*)"(?![^ \t])|'([^']*)'(?![^ \t])|([^ \t]+)""")


class Row(NamedTuple):
    line: int
    cells: list[str]


def first_lines(lines: Iterator[Line], start: int = 0) -> Iterator[Line]:
    """Yield the lines up to the 300th from line `start`, or fewer if they are very long."""
    size = count = 0
    for number, text in lines:
        yield number, text
        size += len(text)
        if number >= start:
            count += 1
        if count == 300 or (size >= 10**6 and count >= 10):
            return


def usual_width(rows: Sequence[Row]) -> int:
    """Return the number of fields in the rows that hold most of the cells."""
    counts = Counter(len(row.cells) for row in rows)
    # A single long row is a fault in that row, or a title, and never the norm.
    return max(counts, key=lambda width: (width * (counts[width] - 1), width), default=0)


def split(lines: Iterable[Line], separator: str, more: Iterable[Line] = ()) -> Iterator[Row]:
    """Yield the fields of each line. A quotation that is open at the end goes on in `more`."""
    lines = iter(lines)
    for number, line in lines:
        if separator == " " and line.isascii() and '"' not in line and "'" not in line:
            cells = line.split(None, LIMITS["columns"])
        elif separator == " ":
            cells = ["".join(parts).replace('""', '"') for parts in _SPACED_FIELD.findall(line)]
        elif '"' not in line:
            cells = line.split(separator, LIMITS["columns"])
        else:
            following = itertools.chain([(number, line)], lines, more)
            cells = _quoted_fields(following, separator, number)
        yield Row(number, cells or [""])


def _quoted_fields(lines: Iterator[Line], separator: str, number: int) -> list[str]:
    """Return the fields of the first row, taking only as many lines as that row spans."""
    texts, again = itertools.tee(text + "\n" for _, text in lines)
    try:
        cells = next(csv.reader(texts, delimiter=separator, skipinitialspace=True))
        # A space after a closing quote is harmless, but not a quote that swallows lines.
        if "\n" in "".join(cells):
            next(csv.reader(again, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise ValueError(
            f"line {number} has a quotation mark that is not closed, or too long a field "
            f"({error}). Correct it, or leave it out with --skip-lines {number}"
        ) from error
    return cells


def wrong_width(row: Row, width: int, separator: str | None) -> ValueError:
    name = SEPARATOR_NAMES.get(separator or "", separator)
    return ValueError(
        f"line {row.line} has {counted(len(row.cells), 'field')} where the other rows have "
        f"{width:,} (separator: {name}). Correct it, leave it out with --skip-lines "
        f"{row.line}, or name another separator with --separator"
    )
