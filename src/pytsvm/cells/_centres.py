"""Finds the centres of the cells from a sample."""

import math
from typing import Any

import numpy as np

from pytsvm import _core
from pytsvm._engine import landmark_seed
from pytsvm._support import (
    COUNT,
    RANDOM_STATE,
    Floats,
    check_parameters,
    public_in,
    require_memory,
    to_dense,
    usable_threads,
)
from pytsvm.cells._partition import MOST_COPIES, check_rows, sampled_share

# With this many sampled rows to a cell, its size is known to about a tenth.
SAMPLED_PER_CELL = 80
_LEAST_SAMPLE = 10_000


@public_in("pytsvm.cells")
def find_centres(
    X: Any,
    cell_rows: int = 2000,
    *,
    n_rows: int | None = None,
    random_state: Any = 0,
    n_threads: int | None = None,
) -> Floats:
    """Find centres whose cells are alike in size, by k-means on a sample of the rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows, scaled as the model will see them.
    cell_rows : int, default=2000
        About how many rows each cell should own. At most 128 copies of one row count.
    n_rows : int, default=None
        If `X` is itself a random sample, the number of rows that the cells are meant for.
    random_state : int, RandomState or None, default=0
        Draws the sample. None is the same as 0.
    n_threads : int, default=None
        None uses every core. The result does not depend on it.

    Returns
    -------
    ndarray of shape (n_cells, n_features)
        The centres.

    Examples
    --------
    >>> from pytsvm.cells import find_centres
    >>> find_centres([[0.0], [1.0], [8.0], [9.0]], cell_rows=2).round(1).tolist()
    [[8.5], [0.5]]
    """
    rules = {"cell_rows": COUNT, "random_state": RANDOM_STATE}
    check_parameters("find_centres", rules, {"cell_rows": cell_rows, "random_state": random_state})
    X = check_rows(X)
    n_given, n_features = X.shape
    n_whole = n_given / sampled_share(n_given, n_rows)
    size = min(n_given, max(_LEAST_SAMPLE, math.ceil(SAMPLED_PER_CELL * n_whole / cell_rows)))
    require_memory(
        2 * 8 * size * n_features,
        f"Finding centres from {size:,} rows of {n_features:,} columns",
        "Use fewer columns, or a linear model.",
    )
    generator = np.random.default_rng(landmark_seed(random_state))
    sample = to_dense(X[np.sort(generator.choice(n_given, size, replace=False))])
    share = size / n_whole
    # A cell merges the copies of a row, so here too only those that would stay may count.
    weights, _ = _core.merge_copies(
        sample, np.zeros(size), np.ones(size), np.empty(0), math.ceil(MOST_COPIES * share)
    )
    rows_per_cell = max(1.0, cell_rows * share)
    return _core.find_centres(sample[weights > 0], rows_per_cell, usable_threads(n_threads))
