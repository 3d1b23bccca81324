"""Other tables on the same sheet, which stand past an empty column and have rows of their own.

As features, their gaps would tell a model where a row stands in the file.
"""

from collections.abc import Callable, Collection

import numpy as np

from pytsvm._columns import listed, quoted
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Table
from pytsvm.io.tables.settle._target import names_target


def apart_from_any_target(table: Table) -> set[Column]:
    """Return the columns of shorter tables, among which no target is sought."""
    n_rows = len(table.columns[0].values)
    return _at_the_ends(table, lambda c: _is_short(c, n_rows) and not names_target(c.name))


def apart_from(target: Column | None, table: Table) -> set[Column]:
    """Return the columns of tables that are shorter than the target's, or than the longest."""
    n_rows = len(table.columns[0].values) if target is None else _end(target)
    return _at_the_ends(table, lambda column: column is not target and _is_short(column, n_rows))


def check_no_rival(guess: Column, table: Table) -> None:
    """A shorter table may be the one that is meant, or labels that someone has not finished."""
    apart, n_rows = apart_from_any_target(table), len(guess.values)
    rivals = [c for c in table.columns if c in apart and not _has_few_rows(c, n_rows)]
    if rivals and not names_target(guess.name):
        raise ValueError(
            f"the target could be {quoted(guess.name)}, or {quoted(rivals[-1].name)}, which stands "
            "apart and ends early. Say which with --target"
        )


def check_no_longer_table(
    target: Column, features: Collection[Column], table: Table, reading: Reading
) -> None:
    """Refuse features that go on below the target's own table, past an empty column."""
    n_rows, own = len(target.values), next(b for b in _blocks(table) if target in b)
    if _has_few_rows(target, n_rows) and not reading.options.skip_unlabeled:
        return  # the rows without a label are refused
    if not (table.past_empty and _is_short(target, n_rows)):
        return
    longer = [quoted(c.name) for c in features if c not in own and not _is_short(c, n_rows)]
    if longer and any(c is not target and _end(c) == _end(target) for c in own):
        raise ValueError(
            f"the table with the target, {quoted(target.name)}, ends early, and another goes on "
            f"beside it: {listed(longer)}. Leave those columns out with --drop, or if they are "
            "about the same rows, say --keep. If that table is the one meant, say --target"
        )


def _blocks(table: Table) -> list[list[Column]]:
    blocks: list[list[Column]] = [[]]
    for column in table.columns:
        if column in table.past_empty:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _at_the_ends(table: Table, is_apart: Callable[[Column], bool]) -> set[Column]:
    """Return the outer blocks that hold such columns alone, as long as two columns remain."""
    blocks, apart = _blocks(table), set[Column]()
    for inwards in (blocks[:-1], blocks[:0:-1]):
        n_left = len(table.columns)
        for block in inwards:
            n_left -= len(block)
            if n_left < 2 or not all(map(is_apart, block)):
                break
            apart.update(block)
    return apart


def _end(column: Column) -> int:
    """Return the number of rows down to its last value."""
    is_gap = column.text.missing[column.text.codes] if column.n_words else np.isnan(column.values)
    return len(is_gap) - int(is_gap[::-1].argmin())


def _has_few_rows(column: Column, n_rows: int) -> bool:
    return column.n_filled < n_rows / 5


def _is_short(column: Column, n_rows: int) -> bool:
    """Return whether it fills few of so many rows, or ends where there is room for ten more."""
    if _has_few_rows(column, n_rows):
        return True
    end = _end(column)
    return (n_rows - end) * column.n_filled >= 10 * end
