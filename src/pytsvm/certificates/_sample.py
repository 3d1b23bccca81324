"""The rows that a certificate is given, with all that stands beside them."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pytsvm._columns import (
    HALF_CONVERTED,
    as_meant,
    as_pandas,
    as_table,
    as_times,
    category_key,
    column_kind,
    column_numbers,
    first_without_time,
    frame_numbers,
    have_swapped_days,
    is_frame,
    listed,
    name_words,
    period_without_year,
    plain_columns,
    quoted,
)
from pytsvm._support import (
    Chunks,
    Floats,
    Indices,
    Rows,
    cached_attribute,
    check_order,
    check_weights,
    in_memory,
    is_dask_array,
    is_sparse,
    map_row_chunks,
    matrix_columns,
)
from pytsvm.auto import Census
from pytsvm.certificates._rows import as_rows, column_names, index_names, without_columns
from pytsvm.certificates._split import Split
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import Column, first_appearances, read_column, row_digests, table_digest

# A column by its name, or in an array by its position.
ColumnKey = str | int
_COUNTING_BACK = {"ago", "recency", "remaining", "countdown"}


class Division(NamedTuple):
    """A column that divides the rows into subgroups, at these edges if the user gave some."""

    column: Column
    edges: Sequence[Any] | None = None


@dataclasses.dataclass(frozen=True)
class Whole:
    """A Dask collection, of which a sample holds the certifying rows and some of the prior ones."""

    n_rows: int
    census: Census
    digest: str
    seed: int
    positions: Indices  # of the sample's rows in the collection
    split: Split  # of the sample's rows
    ordered: Sequence[str | int] = ()  # the columns that follow the order of the rows
    prior: Chunks | None = None  # all the prior rows, if a model is to be fitted
    prior_census: Census | None = None
    leaks: Sequence[tuple[Any, ...]] = ()  # what whole categories show, as `find_leaks` gives it


@dataclasses.dataclass(frozen=True)
class Sample:
    """Each array has an entry for each row of X."""

    X: Rows
    y: np.ndarray
    groups: Indices | None = None  # the number of each row's group, if any has several rows
    group_names: Any = None  # the groups as they were given
    weights: Floats | None = None
    time: Column | None = None
    by: Sequence[Division] = ()
    X_unlabeled: Rows | None = None
    left_out: Sequence[str] = ()  # columns that X had
    stamps: Sequence[Any] = ()  # those columns themselves, as pandas has them
    whole: Whole | None = None  # if these are only some of the given rows
    target_name: str | None = None  # if y came with one
    y_index: Any = None  # if y came with a pandas index
    provisos: Sequence[str] = ()  # those that `read_data` has attached to X
    read_group: str | None = None  # the column of groups that `read_data` took out of X

    @classmethod
    def of(
        cls,
        X: Rows,
        y: np.ndarray,
        given_y: Any = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Any = None,
        time: Any = None,
        X_unlabeled: Rows | None = None,
    ) -> "Sample":
        """Check what stands beside X. `given_y` is y as it came, with any index that it had."""
        rows = as_rows(X, y)
        beside = _Beside(rows, given_y, len(y))
        groups, sample_weight = in_memory(groups), in_memory(sample_weight)
        check_order(X=rows, y=given_y, groups=groups, sample_weight=sample_weight)
        if isinstance(groups, str):
            groups = beside.named(groups, "groups")
        group_numbers, notes = number_groups(groups, len(y)), getattr(X, "attrs", {})
        return cls(
            rows,
            y,
            group_numbers,
            groups,
            None if sample_weight is None else check_weights(sample_weight, len(y)),
            None if time is None else beside.times(time, group_numbers),
            beside.divisions(by),
            None if X_unlabeled is None else as_rows(in_memory(X_unlabeled)),
            target_name=_name_of(given_y) or notes.get("pytsvm_target"),
            y_index=given_y.index if hasattr(given_y, "iloc") else None,
            provisos=notes.get("pytsvm_provisos", ()),
            read_group=notes.get("pytsvm_group"),
        )

    @property
    def has_groups(self) -> bool:
        """Whether they were given at all, even if each has one row."""
        return self.group_names is not None

    @property
    def group_column(self) -> str | None:
        """The column of X that the groups are, if any has several rows."""
        name = getattr(self.group_names, "name", None)
        is_column = name in (*column_names(self.X), *self.left_out)
        return name if is_column and self.groups is not None else None

    @property
    def n_given(self) -> int:
        return len(self.y) if self.whole is None else self.whole.n_rows

    @property
    def index(self) -> Any:
        """The pandas index of the rows, or None."""
        table: Any = self.X
        if not is_frame(table):
            return self.y_index
        is_blank = is_default_index(table.index) and self.y_index is not None
        return self.y_index if is_blank else table.index

    @cached_attribute
    def table(self) -> Any:
        """X as a pandas frame if its columns have names or types of their own; else as it is."""
        table = self.X if is_dask_array(self.X) else as_table(self.X)
        return as_meant(table) if is_frame(table) else table

    def classes(self) -> np.ndarray:
        return np.unique(self.y) if self.whole is None else self.whole.census.classes

    def positions(self, rows: Indices) -> Indices:
        """Return where these rows stand among the given ones."""
        return rows if self.whole is None else self.whole.positions[rows]

    def without(self, names: Sequence[str]) -> "Sample":
        """Leave these columns out of X."""
        X, X_unlabeled = (without_columns(rows, names) for rows in (self.X, self.X_unlabeled))
        stamps = [self.table[name] for name in names]
        return dataclasses.replace(
            self, X=X, X_unlabeled=X_unlabeled, left_out=tuple(names), stamps=stamps
        )

    def columns(self) -> dict[Any, np.ndarray]:
        """Return the columns that the guards judge, each under its `ColumnKey`."""
        X = self.table
        if is_frame(X) and (column_names(X) or frame_numbers(X[:1]) is None):
            return _columns_of_frame(X)
        X = X.to_numpy(np.float64) if is_frame(X) else X
        is_matrix = (isinstance(X, np.ndarray) or is_sparse(X)) and X.ndim == 2
        return matrix_columns(X) if is_matrix and X.dtype.kind in "iuf" else {}

    @cached_attribute
    def row_digests(self) -> NDArray[np.uint8]:
        if getattr(self.X, "shape", ())[1:] == (0,):  # rows that show nothing are no copies
            return row_digests(np.arange(len(self.y))[:, None])
        if not is_dask_array(self.X):
            return row_digests(self.X)
        no_rows = row_digests(np.empty((0, 1)))
        return map_row_chunks(_digests_of_chunk, None, self.X, no_rows).compute()

    def digest(self, has_classes: bool) -> str:
        """Return the SHA-256 of the features, the targets and the groups."""
        if self.whole is not None:
            return self.whole.digest
        targets = first_appearances(self.y) if has_classes else self.y
        groups = None if self.groups is None else first_appearances(self.groups)
        return table_digest(self.row_digests, targets, groups)

    def groups_to_deal(self, seed_origin: str | None) -> Indices | None:
        """Number the groups for the split. Their names have no say in a split from the data."""
        if self.groups is None or seed_origin != "data":
            return self.groups
        return np.unique(first_appearances(self.groups), return_inverse=True)[1]


def is_default_index(index: Any) -> bool:
    """pandas makes a range of any evenly spaced numbers, such as days, and not only of its own."""
    return hasattr(index, "step") and index.name is None and index.start < 10**8


def _columns_of_frame(X: Any) -> dict[Any, np.ndarray]:
    if not column_names(X):
        named = X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)
        return dict(enumerate(_columns_of_frame(named).values()))
    try:
        return plain_columns(X)
    except ValueError:  # some cells are lists, which only the user's own transformer reads
        return plain_columns(X.map(lambda cell: cell if np.isscalar(cell) else None))


def _name_of(y: object) -> str | None:
    """Return the name of a Series, or of a frame's only column."""
    names = column_names(y)
    name = names[0] if names else getattr(y, "name", None)
    return name if isinstance(name, str) else None


def _digests_of_chunk(_: None, chunk: Rows) -> NDArray[np.uint8]:
    return row_digests(chunk)


def number_groups(groups: Any, n_rows: int) -> Indices | None:
    """Number each row's group, in the order of their names. None means that no row shares one."""
    if groups is None:
        return None
    # NumPy would turn a missing name in a list of strings into the text "nan".
    names = np.asarray(groups, dtype=object if isinstance(groups, list | tuple) else None)
    names = names[:, 0] if names.shape[1:] == (1,) else names
    if names.shape != (n_rows,):
        raise ValueError(f"groups must name one group for each of {n_rows} rows: {names.shape}.")
    try:
        is_missing = np.any(names != names) or (names.dtype == object and None in set(names))
        distinct, codes = np.unique(names, return_inverse=True)
    except TypeError:
        is_missing = True
    if is_missing:
        raise ValueError(
            "groups has missing values, or mixes numbers with texts. Give each row a group, and "
            "write all of them in one way."
        )
    if distinct.dtype.kind in "OU":  # "P07" and "p07 " are one patient, as is "P-7"
        keys = [_group_key(name) if isinstance(name, str) else name for name in distinct]
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(key, len(places)) for key in keys], np.intp)[codes]
    return None if codes.max(initial=-1) + 1 == n_rows else codes


def _group_key(name: str) -> str:
    return category_key(re.sub(r"(?<=[A-Za-z])[-_ ]0*(?=\d)|(?<![\d.])0+(?=\d)", "", name))


@dataclasses.dataclass(frozen=True)
class _Beside:
    """Reads a column that is named, or given beside X."""

    X: Rows
    given_y: object
    n_rows: int

    def times(self, time: Any, groups: Indices | None) -> Column:
        series = as_times(self._series(time, "time"))
        if (row := first_without_time(series)) is not None:
            value = "no value" if series.isna().iloc[row] else quoted(series.iloc[row])
            raise Refusal(
                Option("time"),
                " must be a number or a date in every row, all written alike, but row "
                f"{row + 1:,} (counted from 1) of {quoted(series.name)} has {value}. Give it a "
                "date such as 2024-03-17, or leave out the rows that have none.",
            )
        column = read_column(series)
        if column.kind == "date" and have_swapped_days(column.numbers.astype(int).astype("M8[D]")):
            raise Refusal(
                f"The dates in {quoted(column.name)} {HALF_CONVERTED}, as the order of the rows "
                "shows. Read them again with their format, for ",
                Option("time"),
                ".",
            )
        words = name_words(column.name)
        if column.kind == "number" and (_COUNTING_BACK & {*words} or "until" in words[:-1]):
            raise Refusal(
                Option("time"),
                f" must rise towards the latest rows, and {quoted(column.name)} counts back from "
                "them. Give the dates, or the negative of these numbers under another name.",
            )
        if period := period_without_year(column.name, column.numbers, groups, self._years()):
            raise Refusal(
                Option("time"),
                f" has {period} numbers that start afresh each year, as the order of the rows "
                f"shows, so the greatest in {quoted(column.name)} are not the latest. Give dates "
                "with their year, such as 2024-03-17 or 2024-03. If they count from a baseline, "
                f"name the column '{period}s_since_baseline'.",
            )
        return column

    def _years(self) -> list[Floats]:
        names = [name for name in column_names(self.X) if {"year", "yr"} & {*name_words(name)}]
        columns = [self.named(name, "time") for name in names]
        return [column_numbers(each, "number") for each in columns if column_kind(each) == "number"]

    def divisions(self, by: Any) -> list[Division]:
        divisions = self._divisions(by)
        names = [division.column.name for division in divisions]
        if len(set(names)) < len(names):
            raise Refusal(Option("by"), f" has two columns of one name, among {listed(names)}.")
        return divisions

    def _divisions(self, by: Any) -> list[Division]:
        if by is None:
            return []
        if isinstance(by, Mapping):
            return [Division(self._column(name, "by"), edges) for name, edges in by.items()]
        is_pair = isinstance(by, tuple) and len(by) == 2
        if is_pair and hasattr(by[0], "dtype") and isinstance(by[1], list | tuple):
            return [Division(self._column(by[0], "by"), by[1])]
        if isinstance(by, list | tuple) and len(by) != self.n_rows:
            return [division for each in by for division in self._divisions(each)]
        table = as_pandas(by := in_memory(by))
        if is_frame(table):
            return [Division(self._column(column, "by")) for _, column in table.items()]
        return [Division(self._column(by, "by"))]

    def named(self, name: str, parameter: str) -> Any:
        """Return the column of this name, or else the level of a pandas index."""
        names = column_names(self.X)
        if name not in names and name in index_names(self.X):
            index = as_pandas(self.X).index
            return index.get_level_values(name).to_series(index=index)
        if name not in names:
            has = f"has {listed([*map(quoted, names)])}" if names else "has no named columns"
            raise Refusal(Option(parameter), f" names {quoted(name)}, but X {has}.")
        return as_pandas(self.X)[name]

    def _column(self, given: Any, parameter: str) -> Column:
        series = self._series(given, parameter)
        are_long_codes = (
            series.dtype.kind in "iu" and series.astype(float).nunique() < series.nunique()
        )
        return read_column(series.astype("category") if are_long_codes else series)

    def _series(self, given: Any, parameter: str) -> Any:
        import pandas as pd

        if isinstance(given, str):
            return self.named(given, parameter)
        given = in_memory(given)
        check_order(X=self.X, y=self.given_y, **{parameter: given})
        if np.shape(given) != (self.n_rows,):
            raise ValueError(
                f"{parameter} must name a column of X, or have one value for each of "
                f"{self.n_rows} rows: {np.shape(given)}."
            )
        series = given if isinstance(given, pd.Series) else pd.Series(list(given))
        name = getattr(given, "name", None)
        series = series.rename(parameter if name in (None, "") else name)
        self._check_against_own_column(series, parameter)
        return series

    def _check_against_own_column(self, series: Any, parameter: str) -> None:
        """Without an index, only X's own copy of a column shows that X was sorted since."""
        name = series.name
        if name not in (*column_names(self.X), *index_names(self.X)):
            return
        if _is_reordered(self.named(name, parameter), series):
            raise stale_column(parameter, f"column {quoted(name)}")


def stale_column(parameter: str, where: str) -> Refusal:
    return Refusal(
        Option(parameter),
        f" has the values of X's {where} in another order, as if X had been sorted or shuffled "
        "since. Take it from X as that is now.",
    )


def _is_reordered(own: Any, given: Any) -> bool:
    if own.ndim != 1 or own.array.equals(given.array):  # several columns may have the name
        return False
    one, other = (plain_columns(each.to_frame("x"))["x"].astype(str) for each in (own, given))
    return not np.array_equal(one, other) and np.array_equal(np.sort(one), np.sort(other))
