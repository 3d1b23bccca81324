"""Other tables on the same sheet, which stand past an empty column and have rows of their own.

As features, their gaps would tell a model where a row stands in the file.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import listed, positional_name, quoted
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Table, gap_rows
from pytsvm.io.tables.settle._target import is_annotation, names_target
from pytsvm.io.tables.settle._task import ENOUGH_ROWS

_MOST_TOTALS = 3  # cells far below a short table


def apart_from_any_target(table: Table) -> list[Column]:
    """Return the columns of shorter tables, among which no target is sought."""
    blocks = [b for b in _short_blocks(table) if not any(names_target(c.name) for c in b)]
    return [column for block in blocks for column in block]


def apart_from(target: Column | None, table: Table) -> set[Column]:
    """Return the columns of tables that are shorter than the target's, or than the longest."""
    if target is None:
        return {column for block in _short_blocks(table) for column in block}
    if not table.past_empty:
        return set()
    apart, start, n_rows = set[Column](), int(_filled_rows(target)[0]), _end(target)
    for block in _blocks(table):
        if target not in block:
            is_short = all(_is_short(c, n_rows) or _starts_late(c, start) for c in block)
            apart.update(c for c in block if is_short or _ends_early(c, n_rows))
    return apart if len(table.columns) - len(apart) > 1 else set()


def check_no_rival(guess: Column, table: Table) -> None:
    """A shorter table may be the one that is meant, or labels that someone has not finished."""
    rivals = list(filter(_could_be_data, apart_from_any_target(table)))
    if rivals and not names_target(guess.name):
        raise ValueError(
            f"the target could be {quoted(guess.name)}, or {quoted(rivals[-1].name)}, which stands "
            "apart and ends early. Say which with --target"
        )


def check_no_wider_table(features: Collection[Column], table: Table) -> None:
    """Without a target, a shorter table with as many columns may be the one that is meant."""
    for block in _short_blocks(table):
        if features and sum(map(_could_be_data, block)) >= len(features):
            raise ValueError(
                f"two tables stand side by side, with {listed(_names(block))} and with "
                f"{listed(_names(features))}. Put the one that is meant in a file of its own, "
                "or if it is the longer, name its columns with --keep"
            )


def check_no_longer_table(
    target: Column, features: Collection[Column], table: Table, reading: Reading
) -> None:
    """Refuse features that go on below the target's own table, past an empty column."""
    if not table.past_empty:
        return
    n_rows, own = len(target.values), next(set(b) for b in _blocks(table) if target in b)
    if _has_few_rows(target, n_rows) and not reading.options.skip_unlabeled:
        return  # the rows without a label are refused
    if not _is_short(target, n_rows):
        return
    longer = _names([c for c in features if c not in own and not _is_short(c, n_rows)])
    mates = [column for column in own if column is not target and not is_annotation(column)]
    if longer and _end(target) in map(_end, mates):
        raise ValueError(
            f"the table with the target, {quoted(target.name)}, ends early, and another goes on "
            f"beside it: {listed(longer)}. Leave those columns out with --drop, or if they are "
            "about the same rows, say --keep. If that table is the one meant, say --target"
        )


def check_own_names(table: Table) -> None:
    """The first column of a name keeps it, so a summary on the left would stand in for the data."""
    apart = apart_from(None, table)
    taken = {column.name for column in apart}
    for j, column in enumerate(table.columns):
        name = column.name.removesuffix(f" ({positional_name(j)})")
        if name in taken and column not in apart:
            raise ValueError(
                f"a shorter table on the left has a column {quoted(name)} too. Rename that one, or "
                "move that table to another sheet"
            )


def _names(columns: Collection[Column]) -> list[str]:
    return [quoted(column.name) for column in columns]


def _blocks(table: Table) -> list[list[Column]]:
    blocks: list[list[Column]] = [[]]
    for column in table.columns:
        if column in table.past_empty:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _short_blocks(table: Table) -> list[list[Column]]:
    """Return the blocks whose columns are all short, if two other columns remain."""
    if not table.past_empty:
        return []
    short = [b for b in _blocks(table) if all(_is_short(c, len(c.values)) for c in b)]
    return short if len(table.columns) - sum(map(len, short)) > 1 else []


def _filled_rows(column: Column) -> NDArray[np.intp]:
    return np.flatnonzero(~gap_rows(column))


def _end(column: Column) -> int:
    """Return the number of rows down to its last value."""
    return int(_filled_rows(column).max(initial=-1)) + 1


def _has_few_rows(column: Column, n_rows: int) -> bool:
    return column.n_filled < n_rows / 5


def _could_be_data(column: Column) -> bool:
    return column.n_filled >= ENOUGH_ROWS or not _has_few_rows(column, len(column.values))


def _ends_early(column: Column, n_rows: int) -> bool:
    """Return whether its gaps leave room for ten more values, or above a few totals for twenty."""
    rows = _filled_rows(column)
    for n_values, least in ((len(rows), 10), (len(rows) - _MOST_TOTALS, 20)):
        # A single cell, such as a first row's, shows no spacing.
        if n_values > 1 and n_rows * n_values >= (least + n_values) * (rows[n_values - 1] + 1):
            return True
    return False


def _starts_late(column: Column, start: int) -> bool:
    """Return whether there is room for ten more values between this row and its first."""
    rows = _filled_rows(column)
    return len(rows) > 1 and bool((rows[0] - start) * len(rows) >= 10 * (rows[-1] - rows[0] + 1))


def _is_short(column: Column, n_rows: int) -> bool:
    return _has_few_rows(column, n_rows) or _ends_early(column, n_rows)
