"""The columns of an array or a sparse matrix that are worth judging as a frame's are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._support._arrays import is_sparse
from pytsvm._support._sparse import select_columns

_MOST_ROWS_JUDGED_WIDELY = 200_000


def filled_columns(X: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the positions of a matrix's columns, and those as an array.

    Of a CSR matrix only the mostly filled ones count, so they take little more room than it does.
    """
    if not is_sparse(X):
        return np.arange(X.shape[1]), np.asarray(X)
    used, counts = np.unique(X.indices, return_counts=True)
    places = used[2 * counts >= X.shape[0]]
    return places, select_columns(X, places).toarray()


def matrix_columns(X: Any) -> dict[int, NDArray[np.float64]]:
    """Return the first and the last of those columns, and any others that rise or fall."""
    places, X = filled_columns(X)
    first = X[:2000]
    rises, falls = (first[1:] > first[:-1]).sum(axis=0), (first[1:] < first[:-1]).sum(axis=0)
    is_judged = 10 * np.minimum(rises, falls) < rises + falls
    n_first, n_last = (50, 50) if len(X) <= _MOST_ROWS_JUDGED_WIDELY else (12, 4)
    is_judged[:n_first] = is_judged[-n_last:] = True
    judged = np.flatnonzero(is_judged)
    return {int(places[at]): X[:, at].astype(np.float64, copy=False) for at in judged}
