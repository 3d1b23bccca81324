"""Fits the cells on rows that stay on Dask's workers.

Each chunk packs its rows into one parcel for each batch of cells. Dask's shuffle delivers the
parcels, and each cell is then a task.
"""

import math
import pickle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from pytsvm._support import (
    Chunk,
    Chunks,
    Floats,
    Indices,
    current_client,
    lazily,
    share,
    single_threaded_blas,
    warn_caller,
)
from pytsvm.cells._fitting import fit_cell
from pytsvm.cells._local import LocalEstimator
from pytsvm.cells._partition import serving_cells
from pytsvm.estimators import KernelEstimator

# A worker holds a batch whole. It has about this many values, before the rows from outside.
_VALUES_IN_A_BATCH = 1 << 20
_MOST_CELLS_IN_A_BATCH = 64


class _Parcel(NamedTuple):
    """Rows, each with a cell that it serves."""

    rows: Chunk
    cells: Indices


def fit_on_workers(
    local: LocalEstimator, chunks: Chunks, margins: Floats, classes: NDArray[Any] | None
) -> LocalEstimator:
    """Return a fitted copy of `local`, which has its centres. The chunks hold its features."""
    centres = np.asarray(local.centres)
    cell_values = chunks.n_rows / len(centres) * centres.shape[1]
    batch_size = int(np.clip(_VALUES_IN_A_BATCH / cell_values, 1, _MOST_CELLS_IN_A_BATCH))
    parcels = chunks.tasks(_pack, centres, margins, batch_size)
    batches = [
        lazily(_unpack, delivered, number)
        for number, delivered in enumerate(_shuffled(parcels, math.ceil(len(centres) / batch_size)))
    ]
    recipe = share((local.estimator, classes))
    tasks = [lazily(_fit, recipe, batches[at // batch_size], at) for at in range(len(centres))]
    fitted = clone(local).assemble(chunks.compute("Fitting the cells", tasks), margins)
    if not fitted.converged_:
        warn_caller(ConvergenceWarning("In some cells the solver stopped before it reached tol."))
    return fitted


def _shuffled(parcels: list[Any], n_batches: int) -> list[Any]:
    import dask
    import dask.dataframe as dd

    method = "disk" if current_client() is None else "p2p"
    method = dask.config.get("dataframe.shuffle.method", None) or method
    frame = dd.from_delayed(parcels, meta=_as_frame([], []), verify_meta=False)
    divisions = list(range(n_batches + 1))
    return frame.set_index("batch", divisions=divisions, shuffle_method=method).to_delayed()


def _as_frame(batches: list[int], contents: list[bytes]) -> Any:
    import pandas as pd
    import pyarrow

    content = pd.arrays.ArrowExtensionArray(pyarrow.array(contents, pyarrow.large_binary()))
    return pd.DataFrame({"batch": np.array(batches, dtype=np.int64), "content": content})


def _release_arrow_memory() -> None:
    """Arrow keeps what the shuffle has freed, and Dask pauses a worker that seems to be full."""
    import pyarrow

    pyarrow.default_memory_pool().release_unused()


def _pack(centres: Floats, margins: Floats, batch_size: int, chunk: Chunk) -> Any:
    _release_arrow_memory()
    if not len(chunk):
        return _as_frame([], [])
    served = serving_cells(chunk.X, centres, margins, n_threads=1)
    rows, cells = np.nonzero(served >= 0)[0], served[served >= 0]
    order = np.argsort(cells, kind="stable")
    batches, starts = np.unique(cells[order] // batch_size, return_index=True)
    contents = [
        pickle.dumps(_Parcel(chunk.at(rows[own]), cells[own]), pickle.HIGHEST_PROTOCOL)
        for own in np.split(order, starts[1:])
    ]
    return _as_frame(batches.tolist(), contents)


def _unpack(delivered: Any, batch: int) -> _Parcel | None:
    import pyarrow

    _release_arrow_memory()
    if not len(delivered):
        return None
    if (delivered.index != batch).any():
        raise RuntimeError("Dask's shuffle has brought rows to the wrong batch of cells.")
    contents = pyarrow.array(delivered["content"])
    parcels = [pickle.loads(content.as_buffer()) for content in contents]
    rows = Chunk.joined([parcel.rows for parcel in parcels])
    return _Parcel(rows, np.concatenate([parcel.cells for parcel in parcels]))


def _fit(
    recipe: tuple[KernelEstimator, NDArray[Any] | None], batch: _Parcel | None, cell: int
) -> KernelEstimator | None:
    if batch is None:
        return None
    estimator, classes = recipe
    own = np.flatnonzero(batch.cells == cell)
    # The rows regain their order, so the model does not depend on when a parcel arrived.
    rows = batch.rows.at(own[np.argsort(batch.rows.positions[own])])
    with single_threaded_blas:
        return fit_cell(estimator, rows.X, rows.y, rows.weights, classes)
