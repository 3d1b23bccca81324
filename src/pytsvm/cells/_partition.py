"""Which rows each cell learns from. cells/partition.hpp states the rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from pytsvm import _core
from pytsvm._support import (
    Floats,
    Matrix,
    canonical_csr,
    check_weights,
    is_sparse,
    public_in,
    usable_threads,
)

# A small cell takes further rows from outside, until it has this many.
_LEAST_ROWS = 200
# More copies of one row than this are merged. Enough stay for folds, and for quantiles of y.
MOST_COPIES = 128


@public_in("pytsvm.cells")
@dataclass(frozen=True, eq=False)
class Partition:
    """The rows that each cell learns from: its own, and half as many again from just outside it.

    Attributes
    ----------
    margins : ndarray of shape (n_cells,)
        A row also serves its second and third nearest cell, if that cell's centre is farther
        away than its own by at most that cell's margin.
    starts : ndarray of shape (n_cells + 1,)
        Where each cell's rows start in `members`.
    members : ndarray
        The numbers of the rows, cell by cell.

    Examples
    --------
    >>> import numpy as np
    >>> from pytsvm.cells import Partition
    >>> partition = Partition.of(np.arange(1000.0)[:, None], centres=[[249.5], [749.5]])
    >>> partition.sizes.tolist(), partition.rows(1)[[0, -1]].tolist()
    ([750, 750], [250, 999])
    """

    margins: Floats
    starts: NDArray[np.int64]
    members: NDArray[np.int32]

    @classmethod
    def of(
        cls,
        X: Any,
        centres: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        n_rows: int | None = None,
        n_threads: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> "Partition":
        """Share out rows among cells.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        centres : array-like of shape (n_cells, n_features)
            The centres of the cells.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight 0 is left out.
        n_rows : int, default=None
            If `X` is a random sample, the number of rows that the margins are meant for.
        n_threads : int, default=None
            None uses every core.
        progress : callable, default=None
            Called now and then with the share of the work that is done.

        Returns
        -------
        Partition
            It depends on the rows and the centres alone.
        """
        X = check_rows(X)
        weights = np.empty(0) if sample_weight is None else check_weights(sample_weight, X.shape[0])
        least_rows = round(_LEAST_ROWS * sampled_share(X.shape[0], n_rows))
        router = _core.Router(check_centres(centres, X.shape[1]))
        return cls(*router.partition(X, weights, least_rows, usable_threads(n_threads), progress))

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of rows that each cell learns from."""
        return np.diff(self.starts)

    def rows(self, cell: int) -> NDArray[np.int32]:
        """Return the rows that one cell learns from.

        Parameters
        ----------
        cell : int
            The number of its centre.

        Returns
        -------
        ndarray
            Their numbers, in rising order.
        """
        return self.members[self.starts[cell] : self.starts[cell + 1]]


@public_in("pytsvm.cells")
def serving_cells(
    X: Any, centres: ArrayLike, margins: ArrayLike, *, n_threads: int | None = None
) -> NDArray[np.int32]:
    """Find the cells that learn from each row. The answer for a row depends on no other row.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    centres : array-like of shape (n_cells, n_features)
        The centres of the cells.
    margins : array-like of shape (n_cells,)
        Those of a `Partition`.
    n_threads : int, default=None
        None uses every core.

    Returns
    -------
    ndarray of shape (n_samples, 3)
        Each row's own cell, and then two more that it serves, or −1 in their place.

    Examples
    --------
    >>> from pytsvm.cells import serving_cells
    >>> serving_cells([[1.0], [4.5]], centres=[[0.0], [10.0]], margins=[2.0, 2.0]).tolist()
    [[0, -1, -1], [0, 1, -1]]
    """
    X = check_rows(X)
    router = _core.Router(check_centres(centres, X.shape[1]))
    return router.serving(np.asarray(margins, np.float64), X, usable_threads(n_threads))


def check_rows(X: Any) -> Matrix:
    if is_sparse(X):
        X = canonical_csr(X, "X")
    with np.errstate(over="ignore", invalid="ignore"):
        return check_array(X, accept_sparse="csr", dtype=np.float64, order="C", input_name="X")


def check_centres(centres: ArrayLike, n_features: int | None = None) -> Floats:
    """Return a copy of the centres."""
    with np.errstate(over="ignore", invalid="ignore"):
        checked = check_array(centres, dtype=np.float64, order="C", copy=True, input_name="centres")
    if n_features not in (None, checked.shape[1]):
        raise ValueError(
            f"The centres have {checked.shape[1]} columns, but the rows have {n_features}."
        )
    return checked


def sampled_share(n_sampled: int, n_rows: int | None) -> float:
    if n_rows is None:
        return 1.0
    if not n_rows >= n_sampled:
        raise ValueError(f"n_rows is {n_rows}, but the sample alone has {n_sampled} rows.")
    return n_sampled / n_rows
