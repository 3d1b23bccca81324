"""Checks a caller's sparse matrix, and brings it into the form that the core reads."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pytsvm._support._arrays import Matrix

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# The core numbers rows and columns with 32 bits.
_LARGEST_SIDE = 2**31 - 1


def canonical_csr(X: Any, name: str) -> Matrix:
    """Return X as CSR with sorted, distinct indices. It shares X's arrays if it can."""
    import scipy.sparse

    if X.ndim != 2 or max(X.shape) > _LARGEST_SIDE:
        raise ValueError(
            f"{name} must be a 2D matrix with at most {_LARGEST_SIDE:,} rows and columns, but its "
            f"shape is {X.shape}."
        )
    if X.format in ("csr", "csc"):
        check_compressed(X, name)
    X = X.tocsr()
    # A new object, because the caller's may remember that it was sorted when it no longer is.
    X = scipy.sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def select_columns(X: Any, columns: Any) -> "csr_matrix":
    """Return these columns, which are in order, of a CSR matrix.

    SciPy's own indexing takes memory in proportion to the width, however few the entries are.
    """
    import scipy.sparse

    places = np.searchsorted(columns, X.indices)
    is_kept = np.append(columns, -1)[places] == X.indices
    offsets = np.append(0, np.cumsum(is_kept))[X.indptr]
    content = X.data[is_kept], places[is_kept], offsets
    return scipy.sparse.csr_matrix(content, shape=(X.shape[0], len(columns)))


def check_compressed(X: Any, name: str) -> None:
    """Refuse a CSR or CSC matrix with wrong indices, on which SciPy would crash."""
    n_lines, length = X.shape if X.format == "csr" else X.shape[::-1]
    offsets = X.indptr
    is_sound = (
        len(offsets) == n_lines + 1
        and offsets[0] == 0
        and offsets[-1] <= min(len(X.indices), len(X.data))
        and (offsets[1:] >= offsets[:-1]).all()
    )
    if is_sound and offsets[-1] > 0:
        used = X.indices[: offsets[-1]]
        is_sound = used.min() >= 0 and used.max() < length
    if not is_sound:
        raise ValueError(f"{name} is a malformed sparse matrix: its indices do not fit its shape.")
