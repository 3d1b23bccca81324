"""Tables of text, which a terminal and a page both show."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

# Of a longer table, a terminal shows this many lines.
_MOST_LINES = 30


class Row(NamedTuple):
    cells: list[str]
    remark: str = ""  # what is wrong with it


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[Row]
    notes: Sequence[str] = ()  # sentences


def aligned(rows: list[list[str]]) -> list[str]:
    """A label may hold anything, and a line of the table must stay one line."""
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "   ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def as_text(table: Table) -> str:
    rows = [[*row.cells, row.remark] for row in table.rows[:_MOST_LINES]]
    if table.header:
        rows.insert(0, [*table.header, ""])
    lines = [f"{table.title}:", *aligned(rows)]
    if len(table.rows) > _MOST_LINES:
        lines.append(f"  ... and {len(table.rows) - _MOST_LINES:,} more.")
    notes = textwrap.wrap(" ".join(table.notes), 98, break_on_hyphens=False)
    return "\n".join(lines + [f"  {line}" for line in notes])
