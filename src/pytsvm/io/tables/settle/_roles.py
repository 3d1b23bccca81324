"""What each column of a training file is for: target, feature, group, or nothing."""

import re
from dataclasses import dataclass

import numpy as np

from pytsvm._columns import (
    is_date,
    is_identifier_name,
    is_prediction_name,
    listed,
    name_words,
    positional_name,
    quoted,
    word_set,
)
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Table, has_fractions
from pytsvm.io.tables.settle import _side_tables
from pytsvm.io.tables.settle._target import check_target, guess_target
from pytsvm.io.tables.settle._task import ENOUGH_ROWS, settle_task

_ROW_NAME = re.compile(
    r"(?i:id|index|row[ _]?(id|no|number|names?)?|no\.?|nr\.?|#|Unnamed: 0)"
    r"|.*([ _.](?i:id)|[a-z]I[dD])"
)

_PREDICTORS = word_set("model vendor forecast")


@dataclass
class Roles:
    target: Column | None
    is_numeric: bool
    features: list[Column]
    group: Column | None
    predictions: Column | None
    kept: set[Column]  # by --keep

    def leave_out(self, column: Column, why: str, reading: Reading) -> None:
        if column in self.features:
            self.features.remove(column)
            reading.remark(f"Left out column {quoted(column.name)}, {why}")


def settle_roles(table: Table, reading: Reading) -> Roles:
    columns, options = table.columns, reading.options
    kept = table.find_all(options.keep, "--keep")
    unused = {columns[j]: why for j, why in table.declared_unused.items()}
    unused |= _stray_columns(table)
    unused = {column: why for column, why in unused.items() if column not in kept}
    unused |= dict.fromkeys(table.find_all(options.drop, "--drop"), "as asked")
    group = predictions = None
    if options.group is not None:
        group = table.find(options.group, "--group")
        unused[group] = "which names the groups"
    if options.predictions is not None:
        predictions = table.find(options.predictions, "--predictions")
        unused[predictions] = "which holds the predictions"

    target, is_numeric = None, False
    if options.target is not None:
        target = table.find(options.target, "--target")
    elif table.declared_target is not None and options.has_target:
        target = columns[table.declared_target]
    elif options.has_target:
        taken = unused.keys() | table.find_all(options.beside, "The name")
        taken |= set(_side_tables.apart_from_any_target(table)) - kept
        target, annotations = guess_target(
            [c for c in columns if c not in taken] or columns, reading
        )
        _check_guess(target, table)
        if predictions is not None and (
            is_prediction_name(target.name) or _PREDICTORS.intersection(name_words(target.name))
        ):
            raise ValueError(
                f"the last column, {quoted(target.name)}, seems to hold predictions too. Name the "
                "true values with --target"
            )
        why = "which follows the target and annotates it (see --keep and --target)"
        unused |= {column: why for column in annotations if column not in kept}
    if target is not None:
        if target is group or target is predictions:
            flag = "--group" if target is group else "--predictions"
            raise ValueError(f"column {quoted(target.name)} cannot be both --target and {flag}")
        table.check_readable([target])
        is_numeric = settle_task(target, table.declared_notation(target), reading)
        check_target(target, [column for column in columns if column is not target], is_numeric)
    if predictions is not None:
        return Roles(target, is_numeric, [], group, predictions, kept)

    why = "which stands apart from the table (see --keep and --target)"
    unused = dict.fromkeys(_side_tables.apart_from(target, table) - kept, why) | unused
    candidates = [column for column in columns if column is not target and column not in unused]
    table.check_readable(candidates)
    for column in candidates:
        is_needed = column in kept or (len(candidates) == 1 and column.n_filled)
        if not is_needed and (reason := _why_not_a_feature(column, table)):
            unused[column] = f"{reason} (--keep keeps it)"
    for column in columns:
        if column in unused and column is not target:
            reading.remark(f"Left out column {quoted(column.name)}, {unused[column]}")
    features = [column for column in candidates if column not in unused]
    unsettled = [column for column in features if column not in kept]
    if target is None:
        _side_tables.check_no_wider_table(unsettled, table)
    else:
        _side_tables.check_no_longer_table(target, unsettled, table, reading)
    if hidden := [quoted(column.name) for column in features if column in table.hidden]:
        reading.remark(f"Read what the sheet hides as features too: {listed(hidden)} (see --drop)")
    return Roles(target, is_numeric, features, group, None, kept)


def _check_guess(target: Column, table: Table) -> None:
    if target in table.hidden:
        raise ValueError(
            f"the target could be {quoted(target.name)}, but that column is hidden in the "
            "sheet. Name the target with --target"
        )
    _side_tables.check_no_rival(target, table)


def _stray_columns(table: Table) -> dict[Column, str]:
    """Return the last columns that have no name and a few cells: remarks, or overflowing text."""
    strays = {}
    for j in range(len(table.columns) - 1, 1, -1):
        column = table.columns[j]
        most = len(column.values) / (2 if table.has_header else 10)
        if column.name != positional_name(j) or not 0 < column.n_filled < most:
            break
        strays[column] = "which has no name and holds a few stray cells (see --keep and --target)"
    return strays


def counts_rows(column: Column) -> bool:
    """Return whether the column counts up by one: from 0 or 1, or for many rows from anywhere."""
    values = column.values
    can_start = len(values) > 2 and (values[0] in (0, 1) or len(values) >= ENOUGH_ROWS)
    return can_start and bool((values == values[0] + np.arange(len(values))).all())


def _why_not_a_feature(column: Column, table: Table) -> str | None:
    """Return the reason for leaving out a column that can tell a model nothing about a new row."""
    n_rows = len(column.values)
    if not column.n_filled:
        return "which is empty"
    if column is table.columns[0] and counts_rows(column):
        return "which numbers the rows"
    is_named = (
        _ROW_NAME.fullmatch(column.name)
        or (table.has_header and column.name == positional_name(0))
        or (n_rows >= ENOUGH_ROWS and is_identifier_name(column.name))
    )
    if is_named and not has_fractions(column):
        n_distinct = np.count_nonzero(~column.text.missing)
        if n_distinct >= 0.99 * column.n_filled > n_rows / 2:
            return "which identifies the rows"
    is_prose = column.n_words == n_rows >= ENOUGH_ROWS and len(column.text.texts) == n_rows
    if is_prose and not column.text.mask(is_date).any():
        return "a text that differs in every row"
    return None
