"""A last row that holds the sums of the others, though nothing in it says so."""

import dataclasses
import math

import numpy as np

from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Table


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
