"""From the rows of a table to its columns, through pandas' C parser, a batch at a time."""

import csv
import functools
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import is_missing
from pytsvm.io.tables._fields import Row
from pytsvm.io.tables._grammar import parse_number
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, NumberColumn, TextColumn

# What shows that a mark does not group thousands, among plain numbers with one on each line.
_DECIMALS = re.compile(r"([.,])(?:(?<![0-9].)|(?<=[-\n]0.)|(?<=[0-9]{4}.)|(?![0-9]{3}\n))")
_WORDS = re.compile(r"(?m)^[0-9eE.,+-]*[^0-9eE.,+\n-].*|^[.-]+$")
# What pandas has made of a column, in rising order of generality.
_WHOLE, _FLOAT, _OTHER = range(3)


class Batch(NamedTuple):
    """Some rows, and if they have one width, their lines: unquoted, with "\\r" for a line break."""

    rows: Iterable[Row]
    lines: Any = ()
    content: bytes = b""
    separator: str = "\x1f"


def rows_per_batch(width: int) -> int:
    """Return enough rows to hide what pandas spends on each column, but take little memory."""
    cells = min(max(2500 * width, 80_000), 320_000)
    return max(64, cells // width)


def in_batches(rows: Iterator[Row], width: int) -> Iterator[Batch]:
    while some := list(itertools.islice(rows, rows_per_batch(width))):
        yield Batch(some)


def joined(rows: Sequence[Row]) -> Batch:
    """Return rows of one width as a batch that pandas can parse."""
    text = "".join("\0".join(row.cells).replace("\n", "\r") + "\n" for row in rows)
    if len(rows[0].cells) == 1:  # pandas sees no row in an empty line
        text = re.sub("(?m)^(?=\n)", " ", text)
    content = text.replace("\x1f", " ").replace("\0", "\x1f").encode()
    return Batch((), np.array([row.line for row in rows]), content)


def read_columns(
    batches: Callable[[], Iterable[Batch]], sample: Sequence[Row], width: int, reading: Reading
) -> list[Column]:
    """Return columns of plain numbers as such, and the others as text.

    `sample` says what to try first. `batches` is called again for a column that proves it wrong.
    """
    parser = _Parser(batches, sample, width, reading)
    columns = parser.parse(range(width), parser.likely_texts)
    if failed := [j for j in range(width) if j not in columns]:
        columns |= parser.parse(failed, failed)
    return [columns[j] for j in range(width)]


class _Parser:
    def __init__(
        self,
        batches: Callable[[], Iterable[Batch]],
        sample: Sequence[Row],
        width: int,
        reading: Reading,
    ) -> None:
        self._batches, self._width, self._reading = batches, width, reading
        self._texts: dict[int, Any] = {}
        self._gaps = {"", "NA", "?"}
        self._marks: dict[int, str] = {}  # the decimal mark of each column that shows one
        self.likely_texts: list[int] = []
        for j, cells in enumerate(zip(*(row.cells for row in sample), strict=True)):
            self._inspect(j, cells)
        shown = list(self._marks.values())
        self._mark = reading.options.decimal or max(".,", key=shown.count)
        self.likely_texts += [j for j, mark in self._marks.items() if mark != self._mark]

    def _inspect(self, j: int, cells: Sequence[str]) -> None:
        distinct = "\n".join(["", *set(map(str.strip, cells)), ""])
        words = set(_WORDS.findall(distinct))
        # Labels are wanted as they are written, and a second pass for them is thus spared.
        may_be_labels = j in (0, self._width - 1) and len(set(cells)) <= len(cells) / 2
        if may_be_labels or not all(is_missing(word, among_numbers=True) for word in words):
            self.likely_texts.append(j)
            return
        if words:
            self._gaps |= words
            distinct = re.sub(r"(?m)^\D*\n", "\n", distinct)
        if match := _DECIMALS.search(distinct):
            self._marks[j] = match[1]

    def parse(self, used: Sequence[int], as_text: Sequence[int]) -> dict[int, Column]:
        """Return the `used` columns, but for any that is not `as_text` and not plain numbers."""
        # Looking a cell up in one of these gives its code, and a new code to a new text.
        codes: dict[int, Any] = {j: defaultdict(itertools.count().__next__) for j in as_text}
        converters = {j: codes[j].__getitem__ for j in as_text}
        lines, parts, types = [], [], np.full(len(used), _WHOLE)
        for batch in self._batches():
            frame = self._frame(batch, used, converters)
            found = np.array([{"i": _WHOLE, "f": _FLOAT}.get(t.kind, _OTHER) for t in frame.dtypes])
            types = np.maximum(types, found)
            is_numeric = found < _OTHER
            if not is_numeric.all():
                frame = frame.loc[:, is_numeric]
            parts.append(np.zeros((len(used), len(batch.lines))))
            parts[-1][is_numeric] = frame.to_numpy().T
            lines.append(batch.lines)
        if not parts:
            raise ValueError("it has column names but no rows of data")
        values, all_lines = np.hstack(parts), np.concatenate(lines)
        # A cell's text decides whether it is the user's mark for a gap, and makes the message.
        marks_for_gaps = [v for text in self._reading.missing for v in parse_number(text)[:2]]
        types[np.isin(values, [np.inf, -np.inf, *marks_for_gaps]).any(axis=1)] = _OTHER

        columns: dict[int, Column] = {}
        for j, row, found in zip(used, values, types, strict=True):
            if j in codes:
                columns[j] = TextColumn(row.astype(np.intp), [*codes[j]], all_lines, self._reading)
            elif found < _OTHER:
                mark = self._mark if found == _FLOAT else None
                reread = functools.partial(self._text_of, j)
                columns[j] = NumberColumn(row, all_lines, reread, mark, j in self._marks)
        return columns

    def _frame(self, batch: Batch, used: Sequence[int], converters: dict[int, Any]) -> Any:
        import pandas as pd

        # From version 3.1 on, pandas always rounds correctly.
        is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        return pd.read_csv(
            io.BytesIO(batch.content),
            sep=batch.separator,
            header=None,
            usecols=used if len(used) < self._width else None,
            converters=converters,
            decimal=self._mark,
            na_values=self._gaps,
            keep_default_na=False,
            skipinitialspace=batch.separator != " " and b" " in batch.content,  # which is slower
            skip_blank_lines=False,
            lineterminator="\n",
            quoting=csv.QUOTE_NONE,
            low_memory=False,
            **({"float_precision": "round_trip"} if is_old else {}),
        )

    def _text_of(self, j: int) -> TextColumn:
        if j not in self._texts:
            wanted = [j]
            if len(self._texts) > 5:  # after a few passes over the file, one more reads the rest
                wanted = [k for k in range(self._width) if k not in self._texts]
            self._texts |= self.parse(wanted, wanted)
        return self._texts[j]
