"""Runs the guards on those parts of a Dask collection in which each fault would show.

A random sample would hide an identifier that repeats, and a category's mean target, since it seldom
holds all the rows of one value. So those are sampled by a hash of the value.
"""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from pytsvm._columns import are_whole, distinct_codes, is_identifier_name, is_present, plain_columns
from pytsvm._support import Chunk, Chunks, affordable_rows
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates.guards._dependent_rows import refuse_dependent_rows
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._leaks import find_leaks
from pytsvm.certificates.guards._telling_columns import ordered_columns, refuse_repeating_identifier

_PREVIEW_ROWS = 20_000
_MOST_OF_ONE_VALUE = 100  # from each chunk
_MANY_VALUES, _MOST_COLUMNS = 1000, 3


def screen_columns(
    chunks: Chunks, keep: Collection[ColumnKey], allow_copies: bool
) -> tuple[list[ColumnKey], list[tuple[Any, ...]]]:
    """Refuse dependent rows. List the columns that follow their order, and the leaks."""
    first = np.arange(min(chunks.n_rows, _PREVIEW_ROWS))
    spaced = np.arange(0, chunks.n_rows, chunks.n_rows // _PREVIEW_ROWS + 1)
    rows = chunks.fetch("Looking at the columns", np.union1d(first, spaced))
    ordered: list[ColumnKey] = []
    for positions in (first, spaced):
        preview = rows.at(np.isin(rows.positions, positions))
        sample = Sample(preview.X, preview.y)
        refuse_repeating_identifier(sample, keep, chunks.has_classes)
        if positions is first and not allow_copies:
            refuse_dependent_rows(sample, keep, chunks.has_classes)
        ordered += ordered_columns(sample, keep, chunks.has_classes)

    leaks: list[tuple[Any, ...]] = []
    for sample in _whole_categories(chunks, _codes_among(rows.X, keep)):
        refuse_repeating_identifier(sample, keep, chunks.has_classes)
        leaks += find_leaks(sample, chunks.has_classes, allow_copies)
    if (names := _means_among(rows, chunks.has_classes)) and chunks.n_rows <= affordable_rows(8):
        whole = Chunk.joined(chunks.gather("Looking at averages", _with_columns, names))
        leaks += find_leaks(Sample(whole.X, whole.y), chunks.has_classes, allow_copies)
    return list(dict.fromkeys(ordered)), leaks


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
