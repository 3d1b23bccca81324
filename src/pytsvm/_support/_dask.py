"""Dask arrays and frames, as chunks of whole rows. Dask is optional, so it is imported late."""

import functools
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._support._alignment import check_order
from pytsvm._support._arrays import Indices, Matrix, count_rows, is_dask, is_dask_array, stack_rows
from pytsvm._support._memory import require_memory
from pytsvm._support._progress import Bar


def row_parts(X: Any) -> tuple[list[Any], list[int]]:
    """Return the lazy chunks, and their numbers of rows. A frame is read to find those."""
    if not is_dask(X):
        return [share(X)], [count_rows(X)]
    if is_dask_array(X):
        X = _with_known_chunks(X)
        X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        return list(X.to_delayed().ravel()), list(X.chunks[0])
    parts = X.to_delayed()
    return parts, compute([lazily(len, part) for part in parts])


def parts_beside(X: Any, column: Any, name: str, sizes: list[int]) -> list[Any]:
    """Return the values that stand beside each chunk of X, of these sizes. They go by position."""
    if column is None:
        return [None] * len(sizes)
    own_sizes = None
    if is_dask(column) and not is_dask_array(column):
        if column.ndim == 2 and len(column.columns) == 1:
            column = column[column.columns[0]]
        parts, own_sizes = row_parts(column)
        if column.ndim == 1 and own_sizes == sizes:
            return parts  # each keeps its index, for a worker to compare
    check_order(X=X, **{name: column})
    if own_sizes is not None:
        column = column.to_dask_array(lengths=own_sizes)
    values: Any = _with_known_chunks(column) if is_dask(column) else np.asarray(column)
    if values.shape != (sum(sizes),):
        raise ValueError(f"{name} has shape {values.shape}, but X has {sum(sizes)} rows.")
    if is_dask(values):
        return list(values.rechunk((tuple(sizes),)).to_delayed())
    return [share(part) for part in np.split(values, np.cumsum(sizes)[:-1])]


def row_blocks(X: Any, **columns: Any) -> list[tuple[Any, ...]]:
    """Return for each chunk with rows the lazy X, and the same rows of each column (or None)."""
    parts, sizes = row_parts(with_whole_rows(X))
    beside = [parts_beside(X, column, name, sizes) for name, column in columns.items()]
    blocks = zip(parts, *beside, strict=True)
    return [block for size, block in zip(sizes, blocks, strict=True) if size]


def row_sizes(X: Any) -> list[int]:
    """Return the number of rows in each of the chunks that `row_blocks` gives."""
    return [size for size in with_whole_rows(X).chunks[0] if size]


def fetch_rows(X: Any, rows: Indices) -> Matrix:
    """Load some rows of a Dask array into memory, in the order given."""
    require_memory(
        8 * len(rows) * X.shape[1],
        f"Loading {len(rows):,} rows of the Dask array",
        "Give fewer rows.",
    )
    order, starts = np.argsort(rows), np.cumsum([0, *row_sizes(X)])
    by_chunk = np.split(rows[order], np.searchsorted(rows[order], starts[1:-1]))
    tasks = [
        chunk[wanted - start]
        for (chunk,), wanted, start in zip(row_blocks(X), by_chunk, starts[:-1], strict=True)
        if len(wanted)
    ]
    return stack_rows(compute(tasks))[np.argsort(order)]


def share(value: Any) -> Any:
    """Make a value that many tasks use one node of the graph."""
    import dask

    return dask.delayed(value, traverse=False)


def lazily(function: Callable[..., Any], *arguments: Any) -> Any:
    import dask

    return dask.delayed(function)(*arguments)


def dask_client(scheduler: str) -> Any:
    """Return a `Client` of the scheduler whose address a user of the command has given."""
    if not find_spec("distributed"):
        raise ValueError("--scheduler needs Dask: pip install 'pytsvm[dask]'.")
    from distributed import Client

    try:
        return Client(scheduler)
    except OSError as error:
        raise ValueError(f"No Dask scheduler answers at {scheduler}.") from error


def current_client() -> Any:
    """Return the `Client` to which Dask would send work, or None if it would use this machine."""
    from dask.base import get_scheduler

    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "gather") else None


def compute(tasks: list[Any], bar: Bar | None = None, n_threads: int | None = None) -> list[Any]:
    """Return each task's result, and advance the bar for each. `n_threads` is for this machine."""
    import dask

    bar = bar or Bar()
    if (client := current_client()) is not None:
        return _compute_on_cluster(client, tasks, bar)
    keys = {getattr(task, "key", None) for task in tasks}

    def after_task(key: Any, *_: Any) -> None:
        if key in keys:
            bar.advance()

    callbacks = [(None, None, None, after_task, None)]
    return list(dask.compute(*tasks, num_workers=n_threads, callbacks=callbacks))


def _compute_on_cluster(client: Any, tasks: list[Any], bar: Bar) -> list[Any]:
    """Fetch each result as it comes, so that no worker has to keep them all."""
    from distributed import as_completed

    futures = client.compute(tasks)
    places = {id(future): place for place, future in enumerate(futures)}
    results: list[Any] = [None] * len(tasks)
    try:
        for batch in as_completed(futures, loop=client.loop).batches():
            for future, result in zip(batch, client.gather(batch), strict=True):
                results[places[id(future)]] = result
                future.release()
            bar.advance(len(batch))
    finally:
        # After an error or Ctrl-C, the cluster drops the work that nobody waits for.
        for future in futures:
            future.release()
    return results


def with_whole_rows(X: Any) -> Any:
    X = _with_known_chunks(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be a 2D array with rows and columns, but its shape is {X.shape}.")
    return X.rechunk({1: -1})


def _with_known_chunks(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def in_memory(X: Any) -> Any:
    """Load a Dask collection, if there is room for it."""
    if not is_dask(X):
        return X
    is_array = is_dask_array(X)
    require_memory(
        8 * (_with_known_chunks(X).size if is_array else X.size.compute()),
        f"Loading this Dask {'array' if is_array else 'frame'}",
        "AutoSVC and AutoSVR fit it chunk by chunk, as does LeastSquaresTwinSVC with the linear "
        "kernel or a rank.",
    )
    return X.compute()


def map_row_chunks(
    function: Callable[[Any, Matrix], NDArray[Any]], shared: Any, X: Any, no_rows: NDArray[Any]
) -> Any:
    """Return `function(shared, chunk)` as a Dask array. `no_rows` is that of an empty chunk."""
    import dask.array as da

    sizes: list[Any]
    if is_dask_array(X):
        parts, sizes = row_parts(with_whole_rows(X))
    else:
        parts, sizes = X.to_delayed(), [np.nan] * X.npartitions
    job = share(functools.partial(_unless_empty, function, shared, no_rows))
    return da.concatenate(
        [
            da.from_delayed(lazily(call, job, part), (size, *no_rows.shape[1:]), meta=no_rows)
            for part, size in zip(parts, sizes, strict=True)
        ]
    )


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _unless_empty(
    function: Callable[[Any, Matrix], NDArray[Any]], shared: Any, no_rows: NDArray[Any], X: Matrix
) -> NDArray[Any]:
    return function(shared, X) if count_rows(X) else no_rows
