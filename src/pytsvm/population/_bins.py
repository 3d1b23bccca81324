"""A table's columns one by one, and bins that divide a column's values."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm._columns import (
    Kind,
    alias_places,
    as_pandas,
    category_key,
    column_kind,
    column_numbers,
    column_texts,
    holds_durations,
    is_frame,
    text_key,
    time_zone,
)
from pytsvm._support import Floats, Indices, Rows, is_sparse, to_dense

_DECILES = np.arange(1, 10) / 10
_ROUNDING = 2.0**-22
_LARGEST = np.finfo(np.float64).max
_MOST_CATEGORIES = 20
# Of a wider table, only this many columns are looked at.
_MOST_DENSE_COLUMNS = 1000
_MOST_SPARSE_COLUMNS = 200


@dataclasses.dataclass(frozen=True)
class Column:
    """One column of a table."""

    name: str
    position: int
    kind: Kind
    # NaN is a gap. A date is in days since 1970, and a text is its place in `texts`.
    numbers: Floats
    texts: Sequence[str] = ()
    zone: Any = None  # of dates that have one. Their numbers are in UTC.
    is_duration: bool = False  # whether the numbers are days that stand for durations
    is_half: bool = False  # whether the numbers were stored in half precision

    def at(self, rows: Indices) -> "Column":
        return dataclasses.replace(self, numbers=self.numbers[rows])


def read_column(series: Any, position: int = 0) -> Column:
    """Read a pandas Series."""
    name, kind = str(series.name), column_kind(series)
    if kind == "date":
        return Column(name, position, kind, column_numbers(series, kind), zone=time_zone(series))
    if kind == "number":
        return Column(
            name,
            position,
            kind,
            column_numbers(series, kind),
            is_duration=holds_durations(series),
            is_half=series.dtype.name in ("float16", "halffloat[pyarrow]"),
        )
    codes, texts, _ = column_texts(series)
    return Column(name, position, kind, np.where(codes < 0, np.nan, codes), texts[:-1])


def dense_columns(X: Rows, positions: Sequence[int] | None = None) -> list[Column]:
    """Return the columns at these positions, or all up to a limit; none if X is no table."""
    table = as_pandas(X)
    if not (is_frame(table) or is_sparse(table)):
        try:
            table = np.asarray(table)
        except ValueError:  # samples of unequal lengths
            return []
        if table.ndim != 2 or table.dtype.kind == "c":
            return []
    if is_frame(table) or table.dtype.kind not in "biuf":
        return _frame_columns(table, positions)
    if positions is None:
        positions = _busiest(table)
    values = _sparse_at(table, positions) if is_sparse(table) else to_dense(table[:, positions])
    is_half = table.dtype == np.float16
    return [
        Column(f"x{j}", j, "number", values[:, at], is_half=is_half)
        for at, j in enumerate(positions)
    ]


def _frame_columns(table: Any, positions: Sequence[int] | None) -> list[Column]:
    import pandas as pd

    if not is_frame(table):
        table = pd.DataFrame(table).add_prefix("x")
    if positions is None:
        positions = range(min(table.shape[1], _MOST_DENSE_COLUMNS))
    columns = []
    for position in positions:
        series = table.iloc[:, position]
        try:
            columns.append(read_column(series, position))
        except ValueError:  # cells such as lists, which only the user's own transformer reads
            columns.append(read_column(series.map(repr), position))
    return columns


def _busiest(matrix: Any) -> list[int]:
    """Return the columns that are most often not zero."""
    if is_sparse(matrix):
        used, counts = np.unique(matrix.tocsr().indices, return_counts=True)
        most = _MOST_SPARSE_COLUMNS
    else:
        used, counts = np.arange(matrix.shape[1]), np.count_nonzero(matrix, axis=0)
        most = _MOST_DENSE_COLUMNS
    return np.sort(used[np.argsort(-counts, kind="stable")[:most]]).tolist()


def _sparse_at(matrix: Any, positions: Sequence[int]) -> Floats:
    """SciPy's own indexing takes memory in proportion to the width, which may be billions."""
    entries, values = matrix.tocoo(), np.zeros((matrix.shape[0], len(positions)))
    is_wanted = np.isin(entries.col, positions, kind="sort")
    places = np.searchsorted(positions, entries.col[is_wanted])
    np.add.at(values, (entries.row[is_wanted], places), entries.data[is_wanted])
    return values


@dataclasses.dataclass(frozen=True)
class Bins:
    """Divides numbers at edges, or texts into categories and the rest. The last bin is for gaps."""

    name: str
    position: int
    edges: Sequence[float] = ()  # a value on an edge is in the bin below it
    categories: Sequence[str] = ()  # as `text_key` writes them

    @classmethod
    def of(cls, column: Column) -> "Bins":
        present = column.numbers[np.isfinite(column.numbers)]
        if not len(present):
            return cls(column.name, column.position)
        if column.kind == "text":
            counts = np.bincount(present.astype(np.intp))
            commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
            # A text that occurs once may be somebody's name, and tells nothing of a share.
            keys = (text_key(column.texts[at]) for at in commonest if counts[at] > 1)
            return cls(column.name, column.position, categories=list(dict.fromkeys(keys)))
        ordered = np.sort(present)
        deciles = ordered[(_DECILES * (len(ordered) - 1)).astype(np.intp)]
        # The ends show values beyond the range, where most rows have one value.
        values = np.concatenate([ordered[:1], deciles, ordered[-1:]])
        # Many rows may share the value at an edge. Rounding, as in another batch or in single
        # precision, must not move them all across it, so each edge keeps a little distance.
        slacks = np.maximum(_ROUNDING * np.maximum(np.abs(values), np.abs(deciles).max()), 1e-300)
        slacks[0] *= -1
        with np.errstate(over="ignore"):
            edges = (values + slacks).clip(-_LARGEST, _LARGEST)
        return cls(column.name, column.position, edges=sorted(set(edges.tolist())))

    @property
    def n_bins(self) -> int:
        return len(self.edges) + len(self.categories) + 2

    def places(self, column: Column) -> Indices:
        """Return each row's bin."""
        places = np.full(len(column.numbers), self.n_bins - 1)
        is_present = ~np.isnan(column.numbers)
        present = column.numbers[is_present]
        if self.edges and column.kind != "text":
            places[is_present] = np.searchsorted(self.edges, present)
        elif not self.edges:
            distinct, codes = np.unique(present, return_inverse=True)
            find = functools.partial(self._place_of_category, column, alias_places(self.categories))
            places[is_present] = np.array([*map(find, distinct.tolist())], dtype=np.intp)[codes]
        return places

    def _place_of_category(self, column: Column, aliases: dict[str, int], number: float) -> int:
        key = text_key(column.texts[int(number)] if column.kind == "text" else str(number))
        if key in self.categories:
            return self.categories.index(key)
        place = aliases.get(category_key(key), -1)
        return place if place >= 0 else len(self.categories)

    def events(self, shares: Floats) -> Floats:
        """Return the share of each bin, and then that of each half-line."""
        return np.r_[shares, np.cumsum(shares[: len(self.edges)])]
