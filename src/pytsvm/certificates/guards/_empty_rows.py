"""Finds rows that hold nothing but a target, as when a formula is filled down past a table."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats, Indices, Rows, is_sparse
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import as_numbers

_FEWEST, _LEAST_SHARE = 8, 0.02
_ALLOWANCE = 4  # times as many as chance gives
_SOME_ROWS = 500


def refuse_empty_rows(
    rows_at: Callable[[Indices], Rows], hashes: NDArray[np.uint64], y: np.ndarray
) -> None:
    """They are easier than any real row. Empty rows that differ in their targets are real."""
    distinct, counts = np.unique(hashes, return_counts=True)
    is_equal = hashes == distinct[counts.argmax()]
    rows, others = np.flatnonzero(is_equal), np.flatnonzero(~is_equal)
    if min(len(rows), len(others)) < max(_FEWEST, _LEAST_SHARE * len(y)):
        return
    if np.any(y[rows] != y[rows[0]]):
        return
    table = as_numbers(rows_at(np.r_[rows[0], others[:: len(others) // _SOME_ROWS + 1]]))
    if table is None or is_sparse(table) or not _is_filler(np.asarray(table), rows, len(y)):
        return
    raise Refusal(
        f"{len(rows):,} of the {len(y):,} rows, from row {rows[0] + 1:,} (counted from 1), hold "
        "only gaps or zeros and all have one target, as if that had been filled in below the "
        "table. They would make the bound too low, so leave them out. If new rows will be empty "
        "as often, say ",
        Option("allow_copies", True),
        ".",
    )


def _is_filler(table: Floats, rows: Indices, n_rows: int) -> bool:
    """`table` has the row that stands in `rows`, and then some others in their order."""
    row, others = table[0], table[1:]
    is_blank = np.isnan(others) | (others == 0)
    if len(row) < 2 or np.nan_to_num(row).any():
        return False
    if len(rows) < _ALLOWANCE * n_rows * is_blank.mean(axis=0).prod():
        return False
    if np.isnan(row).mean() > 0.5:
        return True
    # Zeros are real, as those of a customer who bought nothing, unless they were added at the end.
    steps = np.diff(others, axis=0)
    is_sorted = np.any((steps > 0).any(axis=0) != (steps < 0).any(axis=0))
    return bool(rows[0] + len(rows) == n_rows and not is_sorted)
