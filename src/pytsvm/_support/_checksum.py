"""A checksum of a set of rows, by which a model can recognise rows that it did not keep."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from pytsvm._support._arrays import Matrix, is_sparse, row_chunks


def rows_checksum(X: Matrix) -> str:
    """Return "count:hash", which ignores the order of the rows and whether they are sparse."""
    n_rows, width = X.shape
    chunks = row_chunks(n_rows, X.nnz // max(n_rows, 1) if is_sparse(X) else width)
    total = sum(_sum_of_hashes(sp.csr_matrix(X[chunk])) for chunk in chunks)
    return f"{n_rows}:{total % 2**64:016x}"


def _sum_of_hashes(rows: sp.csr_matrix) -> int:
    # Adding 0 turns −0 into 0, whose bits mix to 0, so that a stored zero adds nothing.
    bits = (rows.data + 0.0).view(np.uint64)
    sums = np.zeros(len(bits) + 1, np.uint64)
    np.cumsum(_mix(_mix(bits) * (2 * rows.indices.astype(np.uint64) + 1)), out=sums[1:])
    return int(_mix(np.diff(sums[rows.indptr])).sum())


def _mix(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spread each bit over the word, by a product with 2⁶⁴ over the golden ratio."""
    words = (words ^ (words >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return words ^ (words >> np.uint64(29))
