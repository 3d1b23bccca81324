"""Units: rows that are left out together, since one would give away another's target."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from pytsvm._support import Indices, Matrix

# If a table of independent columns would hold a row this often, its repeats are taken as chance.
_CHANCE_COUNT = 0.01


def group_numbers(groups: Any, n_rows: int) -> Indices | None:
    """Number the groups in the order in which they first occur."""
    if groups is None:
        return None
    names = np.asarray(groups)
    if names.shape != (n_rows,):
        raise ValueError(f"groups has shape {names.shape}, but X has {n_rows} rows.")
    numbers: dict[Any, int] = {}
    found = [numbers.setdefault(name, len(numbers)) for name in names.tolist()]
    if any(_is_missing(name) for name in numbers):
        raise ValueError("groups has missing values. Give every row a group.")
    return np.array(found, dtype=np.intp)


def _is_missing(name: Any) -> bool:
    try:
        return name is None or bool(name != name)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself
        return True


def find_units(X: Matrix, groups: Indices | None) -> Indices:
    """Number the rows so that those of a group, and the copies of a row, have one number."""
    copies = _copy_numbers(X)
    if groups is None:
        return copies
    # The units are the components of a graph in which each row joins its copies to its group.
    n_rows = len(copies)
    group_nodes = n_rows + np.unique(groups, return_inverse=True)[1]
    graph = sp.coo_matrix((np.ones(n_rows), (copies, group_nodes)), shape=(2 * n_rows, 2 * n_rows))
    return np.unique(connected_components(graph, directed=False)[1][copies], return_inverse=True)[1]


def _copy_numbers(X: Matrix) -> Indices:
    """Give each row the position of its first copy.

    Where the columns have few values, equal rows arise by chance, and new rows will equal them too.
    Those are no copies: leaving them out together would ask for more than the model has to do.
    """
    rows = sp.csr_matrix(X, copy=True)
    rows.eliminate_zeros()
    entry_hashes = mixed_bits(
        rows.data.view(np.uint64) + mixed_bits(rows.indices.astype(np.uint64) + 1)
    )
    row_hashes = _row_sums(entry_hashes, rows.indptr)
    _, firsts, numbers = np.unique(row_hashes, return_index=True, return_inverse=True)
    n_rows = len(numbers)
    if len(firsts) == n_rows:
        return np.arange(n_rows)

    _, values, counts = np.unique(entry_hashes, return_inverse=True, return_counts=True)
    columns, n_stored = np.unique(rows.indices, return_counts=True)
    log_zero_shares = np.log(np.maximum(n_rows - n_stored, 1) / n_rows)
    gains = np.log(counts[values] / n_rows) - log_zero_shares[columns.searchsorted(rows.indices)]
    log_chances = log_zero_shares.sum() + _row_sums(gains, rows.indptr)
    is_by_chance = log_chances > np.log(_CHANCE_COUNT / n_rows)
    return np.where(is_by_chance[firsts][numbers], np.arange(n_rows), firsts[numbers])


def mixed_bits(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _row_sums(entries: NDArray[Any], row_starts: Indices) -> NDArray[Any]:
    running = np.concatenate([np.zeros(1, entries.dtype), np.cumsum(entries)])
    return np.diff(running[row_starts])
