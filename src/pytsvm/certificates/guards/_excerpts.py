"""Takes the rows and columns of a sample that the guards look at, however it is stored."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import ENOUGH_VALUES, are_all_different, is_frame, is_identifier_name, quoted
from pytsvm._support import (
    Floats,
    Indices,
    cached_attribute,
    is_dask_array,
    is_sparse,
    select_columns,
)
from pytsvm.certificates._rows import column_names, first_of_each
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._examined import Examined, ranks
from pytsvm.population import as_numbers, short_hashes

MOST_ROWS = 10_000
MOST_COLUMNS = 64
_MOST_SLABS = 7
_NEARLY_ALL = 0.99


@dataclasses.dataclass(frozen=True)
class Excerpts:
    sample: Sample
    has_classes: bool
    table: Any  # a pandas frame, an array, or a sparse matrix's busiest columns
    names: list[str]  # of the table's columns, for a message
    is_text: NDArray[np.bool_]
    order: Indices  # of the columns, with indicators last, since they tell few rows apart
    naming: list[int]  # the columns that differ in every row, and measure nothing
    unused: Sequence[int] = ()  # further columns to pass over
    centred_by: Indices | None = None  # if only what differs within each of these sets is to count
    share: float = 1  # as for `Examined`

    @classmethod
    def of(cls, sample: Sample, has_classes: bool) -> "Excerpts | None":
        """Return None if the samples are no rows of a table in memory."""
        if is_dask_array(sample.X):
            return None
        table: Any = sample.X if is_sparse(sample.X) else sample.table
        if isinstance(table, np.ndarray) and table.ndim > 2:  # such as pictures
            table = table.reshape(len(table), -1)
        table = table if is_frame(table) else as_numbers(table)
        if table is None:
            return None
        if is_sparse(table):
            used, counts = np.unique(table.indices, return_counts=True)
            places = np.sort(used[np.argsort(-counts, kind="stable")[:MOST_COLUMNS]])
            table = select_columns(table, places)
        else:
            places = np.arange(table.shape[1])
        is_text = np.zeros(table.shape[1], dtype=bool)
        if is_frame(table):
            is_text = np.array([dtype.kind not in "biufmM" for dtype in table.dtypes])
        names = column_names(table)
        order = _indicators_last(table)
        first = np.sort(order[:MOST_COLUMNS])
        numbers = _numbers(table, slice(MOST_ROWS), first)
        is_naming = _name_rows(
            numbers, is_text[first], [names[at] if names else "" for at in first]
        )
        shown = [*map(quoted, names)] or [*map(str, places)]
        return cls(sample, has_classes, table, shown, is_text, order, first[is_naming].tolist())

    @property
    def columns(self) -> Indices:
        left = self.order[~np.isin(self.order, [*self.naming, *self.unused])]
        return np.sort(left[:MOST_COLUMNS])

    def without_naming(self) -> Floats | None:
        """Return the whole table but for the `naming` columns, if it has those and two more."""
        others = np.delete(np.arange(self.table.shape[1]), self.naming)
        if not self.naming or len(others) < 2 or is_sparse(self.table):
            return None
        return _numbers(self.table, slice(None), others)

    def first(self, order: Indices) -> Examined:
        """Return the first distinct rows in this order."""
        rows, groups = order[:MOST_ROWS], self.sample.groups
        hashes = short_hashes(self.sample.row_digests[rows])
        rows = rows[first_of_each(hashes)]
        owners = np.arange(len(rows)) if groups is None else groups[rows]
        numbers, is_text = _numbers(self.table, rows, self.columns), self.is_text[self.columns]
        if self.centred_by is not None:
            numbers = _less_medians(numbers, self.centred_by[rows])
        return Examined(numbers, is_text, self.sample.y[rows], self.has_classes, owners, self.share)

    @cached_attribute
    def examined(self) -> tuple[Examined, Examined]:
        """The earliest rows, and rows that lie near each other. Of a small table, both are all."""
        n_rows, time = len(self.sample.y), self.sample.time
        first = self.first(
            np.arange(n_rows) if time is None else time.numbers.argsort(kind="stable")
        )
        return first, first if n_rows <= MOST_ROWS else self.slab(self._by_fineness(first)[0])

    def other_slabs(self) -> Iterator[Examined]:
        """Yield rows that are near in coarser columns, since the finest may differ among kin."""
        if len(self.sample.y) > MOST_ROWS:
            columns = self._by_fineness(self.examined[0])[1:]
            for column in columns[:: len(columns) // _MOST_SLABS + 1]:
                yield self.slab(column, MOST_ROWS // 4)

    def for_clumps(self) -> Iterator[Examined]:
        """Yield the parts of the table in which clumps may show."""
        first, near = self.examined
        yield near
        if len(self.sample.y) > MOST_ROWS:
            yield self.first(self._from_all_over())
        if len(self.sample.y) > 2 * MOST_ROWS:  # the middle then is too thin and too dense a slab
            yield self.slab(self._by_fineness(first)[0], is_lowest=True)

    def _from_all_over(self) -> Indices:
        """Return a random sample, for large clumps, and with it the rows of rare classes."""
        rows = np.random.default_rng(0).permutation(len(self.sample.y))[: MOST_ROWS // 5]
        if not self.has_classes:
            return rows
        classes = ranks(self.sample.y)
        rare = np.flatnonzero(np.bincount(classes)[classes] <= MOST_ROWS // 3)
        by_class = rare[np.argsort(classes[rare], kind="stable")]
        return np.union1d(rows, by_class[: MOST_ROWS // 2])

    def slab(self, column: int, size: int = MOST_ROWS, is_lowest: bool = False) -> Examined:
        """Return rows with the middle values of one column. A random sample would part kin."""
        values = _numbers(self.table, slice(None), np.array([column]))[:, 0]
        size = min(size, len(values))
        start = 0 if is_lowest else (len(values) - size) // 2
        return self.first(np.argpartition(values, [start, start + size - 1])[start : start + size])

    def _by_fineness(self, first: Examined) -> list[int]:
        """List the columns of many values, the finest measurement first."""
        order = np.argsort(-first.n_values * ~first.is_text, kind="stable")
        is_fine = first.n_values[order] >= ENOUGH_VALUES
        return self.columns[order[is_fine | (order == order[0])]].tolist()


def _numbers(table: Any, rows: Indices | slice, columns: Indices) -> Floats:
    part = table.iloc[rows] if is_frame(table) else table[rows]
    if len(columns) < table.shape[1]:
        part = part.iloc[:, columns] if is_frame(part) else part[:, columns]
    return np.asarray(part.toarray() if is_sparse(part) else as_numbers(part), dtype=np.float64)


def _less_medians(numbers: Floats, sets: Indices) -> Floats:
    import pandas as pd

    with np.errstate(invalid="ignore"):
        return numbers - pd.DataFrame(numbers).groupby(sets).transform("median").to_numpy()


def _indicators_last(table: Any) -> Indices:
    every = np.arange(table.shape[1])
    if len(every) <= MOST_COLUMNS:
        return every
    some = np.sort(_numbers(table, slice(None, None, table.shape[0] // 200 + 1), every), axis=0)
    return np.argsort(np.count_nonzero(some[1:] > some[:-1], axis=0) < 2, kind="stable")


def _name_rows(table: Floats, is_text: np.ndarray, names: list[str]) -> NDArray[np.bool_]:
    """Mark the columns of texts or serial numbers in which hardly any value repeats."""
    naming = []
    for at, column in enumerate(table.T):
        present = column[np.isfinite(column)]
        if is_text[at]:
            is_naming = len(np.unique(present)) >= max(_NEARLY_ALL * len(column), 3)
        else:
            is_naming = are_all_different(present) and (
                is_identifier_name(names[at])
                # Measurements are seldom spread so evenly.
                or np.corrcoef(np.sort(present), np.arange(len(present)))[0, 1] > _NEARLY_ALL
            )
        naming.append(is_naming)
    return np.array(naming, dtype=bool)
