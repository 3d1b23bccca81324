"""The rows of a text whose fields are set apart by commas, semicolons, tabs, bars or spaces."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from pytsvm.io.tables._fields import Line, Row, first_lines, split
from pytsvm.io.tables.apply._cells import Batch, in_batches, rows_per_batch
from pytsvm.io.tables.formats._content import Text
from pytsvm.io.tables.settle._dialect import Dialect, unpadded, unwrapped


class Delimited:
    hidden = ()

    def __init__(self, text: Text, dialect: Dialect) -> None:
        self._text = text
        self.dialect = dialect

    def head(self, header: int) -> list[Row]:
        """Return the first rows, counted from the line of the header if that is known."""
        lines = self._lines(self._unpadded(self._text.blocks(self.dialect.first_line)))
        return list(split(first_lines(lines, header), self.dialect.separator, lines))

    def most_cells(self, start: int, width: int) -> int:
        return min((self._text.n_lines - start) * width, self._text.n_bytes)

    def batches(self, start: int, width: int) -> Iterator[Batch]:
        """Yield the rows from line `start` on, with their bytes wherever pandas can parse those."""
        text, mark = self._text, self.dialect.separator
        in_fields = bytes(set(range(256)) - set(f"\n{mark}".encode()))
        size = min(rows_per_batch(width) * (text.n_bytes // text.n_lines + 1), 2**24)
        blocks = self._unpadded(text.blocks(start, size))
        for first, block in blocks:
            if '"' in block:  # a quotation may run on into the next block
                rest = self._lines(itertools.chain([(first, block)], blocks))
                yield from in_batches(split(rest, mark), width)
                return
            is_plain = mark.isascii()
            if mark == " ":
                is_plain = block.isascii() and "'" not in block
                if is_plain:
                    block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
            content = f"{block}\n".encode()
            marks = content.translate(None, in_fields)
            lines = np.arange(first, first + len(marks) // width)
            is_regular = (
                is_plain
                and marks == f"{mark * (width - 1)}\n".encode() * len(lines)
                and text.skipped.isdisjoint(lines.tolist())
            )
            rows = split(self._lines([(first, block)]), mark)
            yield Batch(rows, lines, content if is_regular else b"", mark)

    def _unpadded(self, blocks: Iterator[Line]) -> Iterator[Line]:
        return unpadded(blocks) if self.dialect.is_padded else blocks

    def _lines(self, blocks: Iterable[Line]) -> Iterator[Line]:
        lines = self._text.lines(blocks, self.dialect.keeps_empty_lines)
        return unwrapped(lines) if self.dialect.is_wrapped else lines
