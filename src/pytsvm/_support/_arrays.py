"""Types and small tools for matrices that may be dense or sparse."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import csr_matrix, spmatrix

    # One row for each sample, in whatever form the caller's estimator takes.
    Rows: TypeAlias = NDArray[Any] | spmatrix | DataFrame
    # Rows that have been checked. Under a callable kernel, any sequence of samples stands for it.
    Matrix: TypeAlias = NDArray[Any] | csr_matrix
else:
    Rows = Matrix = object  # naming the types would import their libraries

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]

# 16 MB of doubles: long enough to hide a call's overhead, and no burden on memory.
_CHUNK_VALUES = 1 << 21

# Up to this many, a mask costs less than setting aside the warnings of a sum.
_FEW_VALUES = 4096

# Relative to the largest entry. It lets through a matrix that was computed in single precision.
_ASYMMETRY = 1e-5


def is_sparse(X: object) -> "TypeGuard[csr_matrix]":
    """Return whether X is one of SciPy's sparse matrices, and import SciPy only if it may be."""
    if not hasattr(type(X), "tocsr"):
        return False
    import scipy.sparse

    return scipy.sparse.issparse(X)


def count_rows(X: Matrix) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Matrix, rows: Indices | slice) -> Matrix:
    if isinstance(X, np.ndarray) or is_sparse(X):
        return X[rows]
    from sklearn.utils import _safe_indexing

    return _safe_indexing(X, rows)


def stack_rows(parts: list[Matrix]) -> Matrix:
    if hasattr(parts[0], "iloc"):
        import pandas

        return pandas.concat(parts)
    if not is_sparse(parts[0]):
        return np.concatenate(parts)
    import scipy.sparse

    return scipy.sparse.vstack(parts, format="csr")


def row_chunks(n_rows: int, values_per_row: int) -> Iterator[slice]:
    """Yield consecutive ranges of rows, each with a bounded number of values."""
    step = max(1, _CHUNK_VALUES // max(1, values_per_row))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def to_dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if is_sparse(X) else X, dtype=np.float64)


def to_canonical(X: Matrix) -> Matrix:
    """Return a product of matrices in the form that the core reads. It may sort X in place."""
    if not is_sparse(X):
        return np.ascontiguousarray(X, dtype=np.float64)
    import scipy.sparse

    X = scipy.sparse.csr_matrix(X)
    X.sum_duplicates()
    return X


def squared_norms(X: Matrix) -> Floats:
    if is_sparse(X):
        return np.asarray(X.multiply(X).sum(axis=1), dtype=np.float64).ravel()
    X = np.ascontiguousarray(X, dtype=np.float64)
    return np.einsum("ij,ij->i", X, X)


def all_finite(values: Floats) -> bool:
    """Return whether there is no NaN or infinity, found with no large mask."""
    if values.size <= _FEW_VALUES:
        return bool(np.isfinite(values).all())
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()):
            return True
    return bool(np.isfinite(values.min()) and np.isfinite(values.max()))


def is_symmetric(K: Floats, stride: int = 1) -> bool:
    """Return whether every `stride`-th row of a square matrix equals its column."""
    rows, columns = K[::stride], K.T[::stride]
    allowed = _ASYMMETRY * max(rows.max(), -rows.min())
    with np.errstate(over="ignore"):
        return all(
            np.abs(rows[chunk] - columns[chunk]).max() <= allowed
            for chunk in row_chunks(len(rows), len(K))
        )


def is_dask(X: object) -> bool:
    """Return whether X is an array, a frame or a series of Dask's."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "to_delayed")


def is_dask_array(X: object) -> bool:
    return is_dask(X) and hasattr(type(X), "chunks")
