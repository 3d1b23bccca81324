"""Rows that only their values show to hold the sums or means of others."""

import dataclasses
import math
import re

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, on_lines, quoted
from pytsvm._support import Indices
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Mask, Table, TextColumn, gap_rows

SUBTOTAL = re.compile(r"(sub-? ?|grand )total\b.*", re.IGNORECASE)
_MOST_STATISTICS = 11  # the rows of pandas' describe()


def leave_out_subtotals(table: Table, reading: Reading) -> Table:
    """Return a table to learn from without its subtotals, unless those are a category."""
    first = table.columns[0]
    if table.declared or not isinstance(first, TextColumn):
        return table
    is_named = first.mask(SUBTOTAL.fullmatch, first.words)
    rows = is_named[first.codes]
    if not rows.any() or rows.all():
        return table
    is_recurring = first.counts[is_named].max() > 1
    if is_recurring and not any(_sums_up(column, rows) for column in table.columns[1:]):
        return table
    lines, name = on_lines(first.lines[rows].tolist()), first.texts[first.codes[rows][0]]
    reading.remark(f"Left out {lines}, a total: {quoted(name)}")
    return dataclasses.replace(table, columns=[c.take(~rows) for c in table.columns])


def _sums_up(column: Column, rows: Mask) -> bool:
    """Return whether these rows alone are empty, or hold the sum or mean of the rows above each."""
    is_empty = gap_rows(column)
    if is_empty[rows].all():
        return bool(is_empty[~rows].mean() < 0.1)
    blocks: np.ndarray = (np.cumsum(rows) - rows)[~rows]
    values, n_totals = column.values[~rows], int(rows.sum())
    sums, sizes = (
        np.bincount(blocks, each, n_totals)[:n_totals]
        for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    own = column.values[rows]
    with np.errstate(over="ignore", invalid="ignore"):
        is_made = np.isclose(own, sums, rtol=1e-3) | np.isclose(own * sizes, sums, rtol=1e-3)
    return bool(np.mean(is_made & (sizes > 1)) > 0.5 and len(set(own)) > 1)


def leave_out_summary(table: Table, reading: Reading) -> Table:
    """Return a table to learn from without its last rows, if one of them holds its means."""
    n_rows = len(table.columns[0].values)
    numeric = [column for column in table.columns if column.n_filled and not column.n_words]
    if table.declared or len(numeric) < 2:
        return table
    for start in range(max(n_rows - _MOST_STATISTICS, 2 * _MOST_STATISTICS), n_rows):
        rows: Indices = np.arange(start, n_rows)
        for column in table.columns:
            rows = _rows_of_means(column, start, rows) if len(rows) and column.n_filled else rows
        # The centre of a designed experiment is a mean too, but of a few levels.
        if len(rows) and any(len(np.unique(c.values[:start])) >= ENOUGH_VALUES for c in numeric):
            lines = on_lines(table.columns[0].lines[start:].tolist())
            reading.remark(f"Left out {lines}, a summary with the means of the columns")
            return dataclasses.replace(table, columns=[c.take(slice(start)) for c in table.columns])
    return table


def _rows_of_means(column: Column, start: int, rows: Indices) -> Indices:
    """Return those of these rows that hold the mean of all before `start`. Words have none."""
    if column.n_words:
        return rows[column.text.missing[column.text.codes[rows]]]
    above = column.values[:start]
    with np.errstate(all="ignore"):
        mean = np.divide(_sum_of_present(above), np.count_nonzero(~np.isnan(above)))
        return rows[np.isclose(column.values[rows], mean, rtol=1e-9, atol=0)]


class Totals:
    """Adds up the columns of a table, part by part."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._sums = np.zeros(1)
        self._n_terms = np.zeros(1)

    def leave_out(self, table: Table) -> Table:
        """Return the table, without its last row if that is the file's row of totals."""
        if table.declared:  # a program wrote the file, and not a person
            return table
        above = slice(-1 if table.is_last_part else None)
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums = self._sums + [_sum_of_present(c.values[above]) for c in table.columns]
        terms = (np.count_nonzero(abs(column.values[above]) > 0) for column in table.columns)
        self._n_terms = self._n_terms + list(terms)
        if not table.is_last_part or len(table.columns[0].values) < 2:
            return table

        last = np.array([column.values[-1] for column in table.columns])
        counts = (self._n_terms >= 3) & np.isfinite(last) & np.isfinite(self._sums) & (last != 0)
        with np.errstate(over="ignore"):
            is_sum = counts & np.isclose(last, self._sums, rtol=1e-6, atol=0)
        # Among a few small numbers, one may be the sum of the others by chance.
        if self._n_terms[is_sum].sum() < 6 or is_sum.sum() < counts.sum() / 2:
            return table
        if all(_is_usual(table.columns[j].values) for j in np.flatnonzero(is_sum)):
            return table
        say = self._reading.caution if self._reading.schema else self._reading.remark
        say(f"Left out line {table.columns[0].lines[-1]}, which holds the totals of the columns")
        return dataclasses.replace(table, columns=[c.take(above) for c in table.columns])


def _sum_of_present(values: np.ndarray) -> float:
    """`nansum` copies the values, which most columns do not need."""
    total = values.sum()
    return np.nansum(values) if math.isnan(total) else total


def _is_usual(values: np.ndarray) -> bool:
    """Return whether the last value is no larger than some other, as where signs cancel."""
    return bool((abs(values[:-1]) >= abs(values[-1])).any())
