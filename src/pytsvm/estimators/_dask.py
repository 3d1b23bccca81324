"""Dask arrays, seen as chunks of whole rows. Only this module imports Dask."""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

from pytsvm.estimators._arrays import Indices, Matrix, is_dask_array, stack_rows
from pytsvm.estimators._memory import require_memory


def row_blocks(X: Any, **columns: Any) -> list[tuple[Any, ...]]:
    """For each chunk that has rows, the lazy X and the same rows of each column (or None)."""
    X = with_whole_rows(X)
    blocks = [X.to_delayed().ravel()]
    for name, column in columns.items():
        if column is None:
            blocks.append([None] * X.numblocks[0])
            continue
        is_lazy = is_dask_array(column)
        values: Any = _with_known_chunks(column) if is_lazy else np.asarray(column)
        if values.shape != X.shape[:1]:
            raise ValueError(f"{name} has shape {values.shape}, but X has {X.shape[0]} rows.")
        if is_lazy:
            blocks.append(values.rechunk(X.chunks[:1]).to_delayed())
        else:
            blocks.append([share(part) for part in np.split(values, np.cumsum(X.chunks[0])[:-1])])
    return [
        block for size, block in zip(X.chunks[0], zip(*blocks, strict=True), strict=True) if size
    ]


def row_sizes(X: Any) -> list[int]:
    """Of the chunks that `row_blocks` gives."""
    return [size for size in with_whole_rows(X).chunks[0] if size]


def fetch_rows(X: Any, rows: Indices) -> Matrix:
    """Some rows, in the order given, in memory."""
    require_memory(
        8 * len(rows) * X.shape[1],
        f"Loading {len(rows):,} rows of the Dask array",
        "Use a smaller rank or max_tuning_rows.",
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
    """A value that many tasks use, as one node of the graph."""
    return dask.delayed(value, traverse=False)


def lazily(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function)(*arguments)


def compute(tasks: list[Any]) -> list[Any]:
    return list(dask.compute(*tasks))


def map_row_chunks(model: Any, rule: str, X: Any) -> Any:
    """One of a fitted model's rules on every chunk, as a Dask array."""
    X = with_whole_rows(X)
    if X.shape[1] != model.n_features_in_:
        raise ValueError(
            f"X has {X.shape[1]} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input."
        )
    no_rows = getattr(model, rule)(np.empty((0, model._planes.n_functions)))
    shared = share(model)
    return da.concatenate(
        [
            da.from_delayed(
                lazily(_apply, shared, rule, chunk), (size, *no_rows.shape[1:]), meta=no_rows
            )
            for size, (chunk,) in zip(row_sizes(X), row_blocks(X), strict=True)
        ]
    )


def _apply(model: Any, rule: str, X: Any) -> Any:
    return model._apply(getattr(model, rule), X)


def with_whole_rows(X: Any) -> Any:
    X = _with_known_chunks(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be a 2D array with rows and columns, but its shape is {X.shape}.")
    return X.rechunk({1: -1})


def _with_known_chunks(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array
