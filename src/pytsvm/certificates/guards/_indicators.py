"""Finds the categories that a matrix without names spells as runs of indicator columns."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, frame_numbers, is_frame
from pytsvm._support import Floats, is_sparse
from pytsvm.certificates._rows import column_names

_MOST_ENTRIES, _FIRST_ROWS = 20_000_000, 1000


def encoded_categories(X: Any) -> Iterator[tuple[int, int, Floats]]:
    """Yield the first and last of many indicators of which nearly each row has one, and its own."""
    if is_frame(X) and not column_names(X) and X.size <= _MOST_ENTRIES:
        X = frame_numbers(X)
    if not _may_have_indicators(X):
        return
    rows, columns = X.nonzero()  # row by row
    used, places = np.unique(columns, return_inverse=True)
    # A run ends before a column that shares a row with one of its own.
    earlier = np.full(len(used), -1)
    is_next = rows[1:] == rows[:-1]
    np.maximum.at(earlier, places[1:][is_next], places[:-1][is_next])
    starts = [0]
    for place, other in enumerate(earlier.tolist()):
        if other >= starts[-1]:
            starts.append(place)
    totals = np.append(0, np.bincount(places).cumsum())
    for start, end in pairwise([*starts, len(used)]):
        if end - start >= ENOUGH_VALUES and totals[end] - totals[start] >= 0.9 * X.shape[0]:
            is_own, codes = (start <= places) & (places < end), np.zeros(X.shape[0])
            codes[rows[is_own]] = places[is_own] + 1
            yield int(used[start]), int(used[end - 1]), codes


def _may_have_indicators(X: Any) -> bool:
    is_matrix = (is_sparse(X) or isinstance(X, np.ndarray)) and X.ndim == 2
    if not is_matrix or X.dtype.kind not in "biuf" or X.size > _MOST_ENTRIES:
        return False
    if is_sparse(X):
        return bool(X.nnz)
    return bool(np.sum(np.mean(X[:_FIRST_ROWS] == 0, axis=0) > 0.8) >= ENOUGH_VALUES)
