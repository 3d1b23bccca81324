"""Which name belongs to which column."""

from collections.abc import Sequence

import numpy as np

from pytsvm._columns import clean, positional_name, quoted
from pytsvm.io.tables._fields import Row, wrong_width
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, has_fractions
from pytsvm.io.tables.settle._dialect import Dialect
from pytsvm.io.tables.settle._layout import Layout
from pytsvm.io.tables.settle._task import has_few_classes


def settle_names(
    layout: Layout, columns: list[Column], dialect: Dialect | None, reading: Reading
) -> dict[int, str]:
    """Return the places of the table's columns, each with its name."""
    width, schema = layout.width, reading.schema
    names = [""] * width
    if layout.header is not None:
        names = _header_names(layout.header, columns, dialect, reading)
        _check_blocks(names, layout.header.line)
    # A separator at the end of each line, or a margin in a sheet, makes a column of nothing.
    used = [j for j, c in enumerate(columns) if names[j] or c.n_filled or any(c.text.texts)] or [0]
    if layout.header is None:
        may_have_margin = dialect is None or dialect.separator == "|"
        # In rows for a model, an empty column may be a feature.
        if schema and width <= schema.n_features + 1:
            may_have_margin = False
        end = width if schema else used[-1] + 1
        used = list(range(used[0] if may_have_margin else 0, end))
        if end < width:
            reading.remark(f"Left out what follows {positional_name(end - 1)}: it is empty")
    return dict(zip(used, distinct_names([names[j] for j in used], reading), strict=True))


def _check_blocks(names: list[str], line: int) -> None:
    """Refuse a table that goes on to the right, as it is laid out to fit a page."""
    written = [name for name in names if name]
    width = len(set(written))
    if 1 < width < len(written) and written == written[:width] * (len(written) // width):
        raise ValueError(
            f"line {line} has the same names {len(written) // width} times over, as if the table "
            "went on to the right. Put its blocks below each other, or if they are different "
            "columns, give each its own name"
        )


def distinct_names(names: Sequence[str], reading: Reading) -> list[str]:
    """Return a name for each column, no two alike."""
    taken: dict[str, None] = {}
    for j, written in enumerate(names):
        name = written or positional_name(j)
        while name in taken:
            name += f" ({positional_name(j)})"
        if written and name != written:
            reading.remark(f"A second column named {quoted(written)} is called {quoted(name)}")
        taken[name] = None
    return list(taken)


def _header_names(
    header: Row, columns: list[Column], dialect: Dialect | None, reading: Reading
) -> list[str]:
    names = [clean(header.cells[0]).removeprefix("# "), *map(clean, header.cells[1:])]
    n_unnamed, n_rows = len(columns) - len(names), len(columns[0].values)
    if n_unnamed >= 0 and all(column.n_filled < n_rows / 2 for column in columns[len(names) :]):
        return names + [""] * n_unnamed
    separator = dialect.separator if dialect else None
    if n_unnamed != 1:
        raise wrong_width(header, len(columns), separator)

    # With commas, a decimal comma between two whole numbers makes a header too short as well.
    is_whole = [not column.n_words and not has_fractions(column) for column in columns]
    may_be_split = separator == "," and any(map(min, is_whole, is_whole[1:]))
    # R's write.table gives the column of row names no name.
    first = columns[0]
    is_quoted = dialect is not None and dialect.quotes_first_column
    is_numbering = is_quoted or not may_be_split or (np.diff(first.values) == 1).all()
    if (first.n_words or (is_whole[0] and is_numbering)) and len(first.text.texts) == n_rows:
        return ["", *names]
    if may_be_split:
        raise wrong_width(header, len(columns), separator)
    is_first = _is_first_unnamed(header, columns, reading)
    end = "first" if is_first else "last"
    reading.remark(f"Line {header.line} has one name too few: took it to be the {end} column's")
    return ["", *names] if is_first else [*names, ""]


def _is_first_unnamed(header: Row, columns: list[Column], reading: Reading) -> bool:
    """Return which end lacks its name. It is the labels that go without, if anything does."""
    learnt = reading.source.get("columns", ())
    if len(learnt) == len(columns) and positional_name(0) in learnt:
        return True
    if len(learnt) == len(columns) and positional_name(len(columns) - 1) in learnt:
        return False
    first, last = (bool(c.n_words) or has_few_classes(c) for c in (columns[0], columns[-1]))
    if first != last:
        return first
    if reading.options.target in (0, "1"):
        return True
    if reading.options.target in (-1, "-1", len(columns) - 1, str(len(columns))):
        return False
    raise ValueError(
        f"line {header.line} has one name too few. Add it, or if the column without a name is the "
        f"target, say --target 1 or --target {len(columns)}"
    )
