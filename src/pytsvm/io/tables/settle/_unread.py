"""What the columns that no model reads still tell of the rows: dates, sites, a filter, outliers."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pytsvm._columns import (
    are_dates,
    are_written_dates,
    as_times,
    counter_proviso,
    counts_periods,
    distinct_codes,
    filter_proviso,
    follows_time,
    is_birth_name,
    is_date_name,
    is_ending_name,
    is_present,
    is_progress_name,
    may_be_a_random_part,
    orders_of,
    parse_dates,
    period_proviso,
    positional_name,
    refuse_marked_outliers,
    unread_units_proviso,
)
from pytsvm.io.tables._dataset import Notes
from pytsvm.io.tables._grammar import is_date
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import (
    Column,
    Mask,
    NumberColumn,
    Table,
    TextColumn,
)
from pytsvm.io.tables.settle._roles import Roles


def unread_columns(table: Table, roles: Roles, reading: Reading) -> list[Column]:
    """List the columns that serve nothing. They may still tell where the rows come from."""
    used = {roles.target, roles.group, roles.predictions, *roles.kept, *roles.features}
    used |= table.find_all(reading.options.beside, "The name")
    return [column for column in table.columns if column not in used]


def note_provisos(
    unread: list[Column],
    features: Mapping[Column, Any],
    rows: Mask,
    groups: Any,
    table: Table,
    reading: Reading,
) -> None:
    """pandas saves its index without a name, with the holes that `dropna` has left in it."""
    for column in unread:
        is_unnamed = table.has_header and column.name == positional_name(0)
        is_index = is_unnamed or column.name in ("Unnamed: 0", "__index_level_0__")
        if is_index and not may_be_a_random_part(column.values):
            proviso = filter_proviso(_first_run(column.values, column, reading))
        elif _holds_dates(column):  # `note_dates` judges those, and they are slow to read
            continue
        else:
            cells = _dates_or_numbers(column)
            # All rows count here, since those without a label have left no hole.
            proviso = counter_proviso(column.name, _first_run(cells, column, reading))
            proviso = proviso or unread_units_proviso(
                column.name, cells[rows], features.values(), groups
            )
        if proviso:
            reading.notes.of_unread.append(proviso)


def check_ordinary(columns: Iterable[Column], reading: Reading) -> None:
    """Refuse the rows for a detector's certificate if any column marks some as outliers."""
    if reading.options.independent and not reading.options.has_target:
        for column in columns:
            if column.name not in reading.options.keep:
                refuse_marked_outliers(column.name, _dates_or_numbers(column))


def _first_run(cells: Any, column: Column, reading: Reading) -> Any:
    """A sample is runs of rows from all over the table. What parts those is no filter."""
    leaps = np.flatnonzero(np.diff(column.lines) > 1)
    return cells[: leaps[0] + 1] if reading.is_sample and len(leaps) else cells


def note_dates(
    unused: list[Column], dropped: set[Column], rows: Mask, labels: Any, reading: Reading
) -> None:
    """Keep for the guards those dates, and those counters, by which rows may change."""
    for column in unused:
        is_typed = isinstance(column, NumberColumn) and column.instants is not None
        is_written = column.n_words and are_written_dates(column.name, column.text.texts[:3])
        counts_time = is_progress_name(column.name) or is_date_name(column.name)
        may_be_dates = column in dropped or is_typed or is_written or counts_time
        if may_be_dates and column.name not in reading.notes.stamps:
            cells = _dates_or_numbers(column)[rows]
            if follows_time(column.name, cells, labels):
                reading.notes.stamps[column.name] = cells
            elif not is_birth_name(column.name) and _is_mostly_present(cells, labels):
                _note_shuffled_dates(column.name, cells, reading.notes)


def _is_mostly_present(cells: Any, labels: Any) -> bool:
    """A date that a class mostly lacks is that of the outcome, and not of the row."""
    classes = np.zeros(len(cells), np.intp) if labels is None else distinct_codes(labels)[1]
    return bool(np.all(np.bincount(classes, is_present(cells)) > np.bincount(classes) / 2))


def _note_shuffled_dates(name: str, cells: Any, notes: Notes) -> None:
    """Dates that the guard against drift cannot judge limit the sentence to their period.

    Long stays end late, so along `discharge_date` the rows would seem to change though they do not.
    """
    import pandas as pd

    present = cells[is_present(cells)]
    if cells.dtype.kind == "O":
        with contextlib.suppress(ValueError):  # they can be read in two ways
            if (times := as_times(pd.Series(cells, name=name))).dtype.kind == "M":
                cells = times.to_numpy()
    is_read = cells.dtype.kind == "M" or (cells.dtype.kind == "f" and are_dates(name, present))
    is_written = cells.dtype.kind == "O" and are_written_dates(name, present)
    if is_read and not is_ending_name(name):
        notes.stamps[name] = cells
    elif is_read or is_written or counts_periods(name):
        notes.of_unread.append(period_proviso(name))


def _holds_dates(column: Column) -> bool:
    if isinstance(column, TextColumn):
        return any(map(is_date, column.texts[:3]))
    return column.instants is not None


def _dates_or_numbers(column: Column) -> Any:
    """Read a column without asking what it means. Among dates, any other cell is a gap."""
    if not isinstance(column, TextColumn):
        return column.values if column.instants is None else column.instants
    if not _holds_dates(column):
        return column.cells() if column.n_words else column.values
    is_month_first = any(orders_of(text) == {"mdy"} for text in column.texts)
    return parse_dates(column.texts, "mdy" if is_month_first else "dmy")[column.codes]
