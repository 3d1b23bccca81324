"""From the rows of a text or a sheet, which declare nothing, to a table."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Protocol

from pytsvm.io.tables._fields import Row
from pytsvm.io.tables._reading import CELLS_IN_A_PART, Reading, check_limit
from pytsvm.io.tables._table import Table
from pytsvm.io.tables.apply._body import Body
from pytsvm.io.tables.apply._cells import Batch, read_columns
from pytsvm.io.tables.settle._dialect import Dialect
from pytsvm.io.tables.settle._layout import settle_layout
from pytsvm.io.tables.settle._names import settle_names
from pytsvm.io.tables.settle._side_tables import check_own_names


class Grid(Protocol):
    @property
    def dialect(self) -> Dialect | None: ...

    @property
    def hidden(self) -> Collection[int]:
        """The places of the columns that the file's author does not see."""

    def head(self, header: int) -> list[Row]: ...

    def most_cells(self, start: int, width: int) -> int: ...

    def batches(self, start: int, width: int) -> Iterator[Batch]: ...


def read_grid(grid: Grid, format: str, reading: Reading) -> Iterator[Table]:
    """Yield the table, whole or in parts."""
    separator = grid.dialect.separator if grid.dialect else None
    layout = settle_layout(grid.head(reading.options.header or 0), reading)
    body = Body(layout, separator, reading)

    def batches() -> Iterator[Batch]:
        return body.rows_of(grid.batches(layout.start, layout.width))

    # Each part is a function that yields its batches, and may be called again.
    parts: Iterable[tuple[Callable[[], Iterable[Batch]], bool]]
    if reading.in_parts:
        parts = (
            (functools.partial(iter, part), is_last)
            for part, is_last in _in_parts(batches(), layout.width)
        )
    else:
        check_limit("cells", grid.most_cells(layout.start, layout.width))
        parts = [(batches, True)]

    names = None
    for part, is_last in parts:
        columns = read_columns(part, layout.sample, layout.width, reading)
        body.report_left_out()
        if names is None:
            names = settle_names(layout, columns, grid.dialect, reading)
        for j, name in names.items():
            columns[j].name = name
        named = [columns[j] for j in names]
        table = Table(format, named, layout.header is not None, separator, is_last_part=is_last)
        table.past_empty = {columns[j] for j in list(names)[1:] if j - 1 not in names}
        table.hidden = {columns[j] for j in names if j in grid.hidden}
        check_own_names(table)
        yield table


def _in_parts(batches: Iterable[Batch], width: int) -> Iterator[tuple[list[Batch], bool]]:
    """Yield runs of batches, each with whether it is the last."""
    part: list[Batch] = []
    n_cells = 0
    for batch in batches:
        if n_cells >= CELLS_IN_A_PART:
            yield part, False
            part, n_cells = [], 0
        part.append(batch)
        n_cells += len(batch.lines) * width
    yield part, True
