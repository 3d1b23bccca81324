"""Finds the dates of the rows, however they are written and wherever they stand."""

import dataclasses
import itertools
import re
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import (
    are_dates,
    are_written_dates,
    as_times,
    counts_periods,
    follows_time,
    is_birth_name,
    is_frame,
    is_present,
    plain_columns,
    quoted,
)
from pytsvm._support import Floats
from pytsvm.certificates._rows import as_certified, column_names
from pytsvm.certificates._sample import Sample, is_default_index
from pytsvm.certificates.guards._telling_columns import columns_beside
from pytsvm.population import Column, first_appearances, read_column

_MOST_TEXTS = 2000


class Dates(NamedTuple):
    name: str  # for a message
    numbers: Floats  # which rise with time


def unread_dates(sample: Sample, has_model: bool = True) -> list[Dates]:
    """Return the dates that the model does not read. Without a model, any column may have them."""
    found = _unread(sample, has_model)
    columns = [(name, as_dates(series) or _as_progress(series)) for name, series in found]
    columns += [(quoted(column.name), column) for column, _ in sample.by if column.kind == "date"]
    return [Dates(name, _without_gaps(numbers)) for name, numbers in _without_births(columns)]


def unordered_periods(sample: Sample, has_model: bool) -> list[str]:
    """Name the unread weeks, or dates in an unknown form, that put the rows in no order."""
    return [
        series.name
        for _, series in _unread(sample, has_model)
        if isinstance(series.name, str)
        and not is_birth_name(series.name)
        and (counts_periods(series.name) or _looks_like_dates(series))
        and not (as_dates(series) or _as_progress(series))
    ]


def calendar_dates(sample: Sample) -> list[Dates]:
    """Return all dates that can be read as such, whether or not the model reads them."""
    found = _candidates(sample, with_features=True)
    return _without_births([(name, as_dates(series)) for name, series in found])


def as_given_to(certified: Any, sample: Sample) -> Sample:
    """Narrow X to the columns that a certified model was given, and keep other dates beside it."""
    X = as_certified(certified, sample.X)
    given = set(column_names(X))
    names = [name for name in column_names(sample.X) if name not in given]
    others = [sample.table[name] for name in names]
    stamps = [series for series in others if as_dates(series) or _as_progress(series)]
    return dataclasses.replace(sample, X=X, stamps=[*sample.stamps, *stamps])


def _without_births(columns: list[tuple[str, Column | None]]) -> list[Dates]:
    return [
        Dates(name, own.numbers) for name, own in columns if own and not is_birth_name(own.name)
    ]


def _without_gaps(dates: Floats) -> Floats:
    """If the rows are in the order of their dates, one without a date lies by its neighbours."""
    places = np.flatnonzero(~np.isnan(dates))
    if len(places) == len(dates) or not _direction(np.sign(np.diff(dates[places])), least=0.9):
        return dates
    return np.interp(np.arange(len(dates)), places, dates[places])


def _direction(steps: Floats, least: float) -> int:
    """Return 1 if this share of the steps that move are rises, −1 if falls, and otherwise 0."""
    n_rises, n_falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if max(n_rises, n_falls) < least * (n_rises + n_falls):
        return 0
    return 1 if n_rises >= n_falls else -1


def _looks_like_dates(series: Any) -> bool:
    first = series.dropna()[:20].tolist()
    return all(isinstance(cell, str) for cell in first) and are_written_dates(series.name, first)


def _unread(sample: Sample, has_model: bool) -> list[tuple[str, Any]]:
    found = _candidates(sample, with_features=not has_model)
    return found + [(quoted(series.name), series) for series in _periods_in_by(sample)]


def _candidates(sample: Sample, with_features: bool) -> list[tuple[str, Any]]:
    found = [(quoted(series.name), series) for series in sample.stamps]
    for series in _levels(sample.index):
        found.append(
            (quoted(series.name) if isinstance(series.name, str) else "their index", series)
        )
    if sample.group_names is not None:
        found.append(_of_groups(sample.group_names))
    if with_features and is_frame(sample.table):
        for key, series in sample.table.items():
            if isinstance(key, str):
                found.append((quoted(key), series))
            elif series.dtype.kind in "MO":
                found.append((f"column {key}", series))
    return found


def _levels(index: Any) -> list[Any]:
    if index is None or is_default_index(index):
        return []
    places = range(len(index))
    return [index.get_level_values(at).to_series(index=places) for at in range(index.nlevels)]


def _periods_in_by(sample: Sample) -> list[Any]:
    """Return the columns of `by` that no model reads, and that may be months or weeks."""
    names = [column.name for column, _ in sample.by if column.kind != "date"]
    if not (names := [name for name in names if name not in column_names(sample.X)]):
        return []
    import pandas as pd

    columns = columns_beside(sample)
    return [pd.Series(columns[name], name=name) for name in names]


def _of_groups(names: Any) -> tuple[str, Any]:
    import pandas as pd

    name = getattr(names, "name", None)
    series = pd.Series(np.ravel(names), name=name)
    return quoted(name) if isinstance(name, str) else "their groups", series


def _as_progress(series: Any) -> Column | None:
    """Return a counter such as `invoice no`, or dates in an unknown form, if the rows follow it."""
    name = str(series.name)
    try:
        values = plain_columns(series.to_frame(name))[name]
    except ValueError:  # its cells are lists
        return None
    if values.dtype.kind == "M" or not follows_time(name, values):
        return None
    if values.dtype.kind == "O":
        if not (direction := _direction_of_texts(values[is_present(values)])):
            return None
        places = direction * first_appearances(values.astype(str))
        values = np.where(is_present(values), places, np.nan)
    return Column(name, 0, "number", values)


def _direction_of_texts(texts: np.ndarray) -> int:
    """The numerals in 31-Jan or INV-5000 mostly rise from one text to the next, or mostly fall."""
    distinct = itertools.islice(dict.fromkeys(texts), _MOST_TEXTS)
    numerals = [[part.zfill(20) for part in re.findall(r"\d+", str(text))] for text in distinct]
    steps = [(new > old) - (new < old) for old, new in itertools.pairwise(numerals)]
    return _direction(np.array(steps), least=0.7)


def as_dates(series: Any) -> Column | None:
    """Return a pandas column as dates, or as numbers that stand for them, if it holds such."""
    present = series.notna().to_numpy()
    if not present.any() or not re.search(r"\d", str(series[present].iloc[0])):
        return None
    try:
        column = read_column(as_times(series[present]))
    except ValueError:  # its cells are lists, or dates that could be read in two ways
        return None
    is_dated = column.kind == "number" and are_dates(column.name, column.numbers)
    if column.kind != "date" and not is_dated:
        return None
    numbers = np.full(len(series), np.nan)
    numbers[present] = column.numbers
    return dataclasses.replace(column, numbers=numbers)


def came_in_turn(labels: np.ndarray, dates: Floats) -> bool:
    """If so, the latest rows only show the errors of the last class."""
    labels, dates = labels[~np.isnan(dates)], dates[~np.isnan(dates)]
    # The order of one day's rows tells nothing, since the file may have been sorted by class.
    labels = labels[np.lexsort((np.random.default_rng(0).random(len(labels)), dates))]
    return bool(0 < np.count_nonzero(labels[1:] != labels[:-1]) < 2 * len(np.unique(labels)))
