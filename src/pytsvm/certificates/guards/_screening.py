"""Runs the guards on those parts of a Dask collection in which each fault would show.

A random sample would hide an identifier that repeats, and a category's mean target, since it seldom
holds all the rows of one value. So those are sampled by a hash of the value.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import are_whole, distinct_codes, is_identifier_name, is_present, plain_columns
from pytsvm._support import Chunk, Chunks, Indices, affordable_rows, is_dask_array
from pytsvm.certificates._plan import Options
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates.guards._dependent_rows import refuse_dependent_rows
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._excerpts import Excerpts
from pytsvm.certificates.guards._leaks import find_leaks
from pytsvm.certificates.guards._telling_columns import ordered_columns, refuse_repeating_identifier

_PREVIEW_ROWS = 20_000
_MOST_OF_ONE_VALUE = 100  # from each chunk
_MANY_VALUES, _MOST_COLUMNS = 1000, 3


class Screened(NamedTuple):
    ordered: list[ColumnKey]  # the columns that follow the order of the rows
    leaks: list[tuple[Any, ...]]
    naming: list[str]  # the columns that differ in every row, and would hide copies


def previews(sample: Sample) -> list[Sample]:
    """Return a sample that is in memory, or else some parts of its Dask array."""
    if not is_dask_array(sample.X):
        return [sample]
    parts = _previewed(*sample.X.shape)
    every = np.unique(np.concatenate(parts))
    X, groups = take(sample.X, every), sample.groups
    return [
        Sample(
            X[np.searchsorted(every, rows)],
            sample.y[rows],
            None if groups is None else ranks(groups[rows]),
        )
        for rows in parts
    ]


def _previewed(n_rows: int, n_columns: int) -> list[Indices]:
    """Return the places of the first rows, and of as many at even steps."""
    most = min(_PREVIEW_ROWS, affordable_rows(n_columns))
    first, spaced = np.arange(min(n_rows, most)), np.arange(0, n_rows, n_rows // most + 1)
    return [first] if n_rows <= most else [first, spaced]


def refuse_previewed_rows(
    preview: Sample, options: Options, has_classes: bool, share: float = 1
) -> None:
    refuse_repeating_identifier(preview, options.keep or (), has_classes)
    if not options.allow_copies:
        refuse_dependent_rows(preview, options.keep or (), has_classes, share)


def screen_columns(chunks: Chunks, options: Options) -> Screened:
    """Refuse dependent rows, and say what else the columns show."""
    keep = options.keep or ()
    parts = _previewed(chunks.n_rows, chunks.n_columns)
    rows = chunks.fetch("Looking at the columns", np.unique(np.concatenate(parts)))
    ordered: list[ColumnKey] = []
    for positions in parts:
        preview = rows.at(np.isin(rows.positions, positions))
        sample = Sample(preview.X, preview.y)
        refuse_previewed_rows(sample, options, chunks.has_classes)
        ordered += ordered_columns(sample, keep, chunks.has_classes)

    leaks: list[tuple[Any, ...]] = []
    for sample in _whole_categories(chunks, _codes_among(rows.X, keep)):
        refuse_repeating_identifier(sample, keep, chunks.has_classes)
        leaks += find_leaks(sample, chunks.has_classes, options)
    if (names := _means_among(rows, chunks.has_classes)) and chunks.n_rows <= affordable_rows(8):
        whole = Chunk.joined(chunks.gather("Looking at averages", _with_columns, names))
        leaks += find_leaks(Sample(whole.X, whole.y), chunks.has_classes, options)
    return Screened(list(dict.fromkeys(ordered)), leaks, _naming(sample, chunks.has_classes))


def _naming(sample: Sample, has_classes: bool) -> list[str]:
    names = column_names(sample.X)
    excerpts = Excerpts.of(sample, has_classes) if names else None
    if excerpts is None or len(names) < len(excerpts.naming) + 2:
        return []
    return [names[at] for at in excerpts.naming]


def _codes_among(X: Any, keep: Collection[ColumnKey]) -> list[str]:
    """List the identifiers, and a few other columns of codes whose categories a sample parts."""
    if not column_names(X):
        return []
    named = [name for name in column_names(X) if is_identifier_name(name) and name not in keep]
    n_values = {}
    for name, cells in plain_columns(X).items():
        present = cells[is_present(cells)]
        if cells.dtype.kind == "O" or (cells.dtype.kind == "f" and are_whole(present)):
            n_values[name] = len(distinct_codes(present)[0])
    repeating = [name for name, count in n_values.items() if _MANY_VALUES <= count < len(X)]
    repeating.sort(key=lambda name: -n_values[name])
    return list(dict.fromkeys([*named, *repeating[:_MOST_COLUMNS]]))


def _whole_categories(chunks: Chunks, names: list[str]) -> Iterator[Sample]:
    """Yield, for each of these columns, the rows that have one of a fixed share of its values."""
    if not names:
        return
    share = _PREVIEW_ROWS / chunks.n_rows
    parts = chunks.gather("Looking at codes", _rows_of_some_values, names, share)
    for of_name in zip(*parts, strict=True):
        if len(rows := Chunk.joined(list(of_name))):
            yield Sample(rows.X, rows.y)


def _rows_of_some_values(names: list[str], share: float, chunk: Chunk) -> list[Chunk]:
    import pandas as pd

    found = []
    for cells in plain_columns(chunk.X[names]).values():
        hashes = pd.util.hash_array(cells)
        rows = np.flatnonzero(hashes / 2**64 < share)
        ranks = pd.Series(rows).groupby(hashes[rows]).cumcount().to_numpy()
        found.append(chunk.at(rows[ranks < _MOST_OF_ONE_VALUE]))
    return found


def _means_among(rows: Chunk, has_classes: bool) -> list[str]:
    """List a few columns of fractions that repeat, and have the target's own mean."""
    if not column_names(rows.X):
        return []
    target = ranks(rows.y) if has_classes else rows.y
    names = []
    for name, cells in plain_columns(rows.X).items():
        if cells.dtype.kind != "f" or not np.isfinite(cells).all() or are_whole(cells):
            continue
        is_centred = abs(cells.mean() - target.mean()) < 0.05 * target.std()
        if is_centred and len(np.unique(cells)) < 0.9 * len(cells):
            names.append(name)
    return names[-_MOST_COLUMNS:]


def _with_columns(names: list[str], chunk: Chunk) -> Chunk:
    return Chunk(chunk.X[names], chunk.y, None, chunk.positions)
