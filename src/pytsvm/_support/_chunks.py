"""Training rows that stay on Dask's workers, with their targets and weights."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pytsvm._support._alignment import check_chunk_order
from pytsvm._support._arrays import (
    Floats,
    Indices,
    Rows,
    count_rows,
    stack_rows,
    take_rows,
)
from pytsvm._support._dask import (
    call,
    compute,
    lazily,
    parts_beside,
    row_parts,
    share,
)
from pytsvm._support._labels import check_labels, check_targets, check_weights
from pytsvm._support._memory import require_memory
from pytsvm._support._progress import progress_bar
from pytsvm._support._threads import usable_threads

_Result = TypeVar("_Result")

READ_AGAIN = (
    "The Dask collection gave other rows when it was read again. Seed whatever it draws at "
    "random, and persist or store it after a shuffle or a merge."
)


@dataclasses.dataclass(frozen=True)
class Chunk:
    """Some rows in memory. There may be none."""

    X: Rows
    y: NDArray[Any]
    weights: Floats | None
    positions: Indices  # among all the rows of the collection

    def __len__(self) -> int:
        return len(self.positions)

    def __sizeof__(self) -> int:
        """Dask goes by this to place tasks near their rows, and to spill rows to disk."""
        from dask.sizeof import sizeof

        return sum(map(sizeof, (self.X, self.y, self.weights, self.positions)))

    def at(self, rows: Indices | NDArray[np.bool_]) -> "Chunk":
        places = np.arange(len(self))[rows]
        weights = None if self.weights is None else self.weights[places]
        return Chunk(take_rows(self.X, places), self.y[places], weights, self.positions[places])

    @classmethod
    def joined(cls, chunks: list["Chunk"]) -> "Chunk":
        chunks = [chunk for chunk in chunks if len(chunk)] or chunks[:1]
        weights = [chunk.weights for chunk in chunks if chunk.weights is not None]
        return cls(
            stack_rows([chunk.X for chunk in chunks]),
            np.concatenate([chunk.y for chunk in chunks]),
            np.concatenate(weights) if weights else None,
            np.concatenate([chunk.positions for chunk in chunks]),
        )


@dataclasses.dataclass(frozen=True)
class Chunks:
    """The lazy `Chunk` values of a Dask array or frame, in order."""

    parts: list[Any]
    sizes: list[int]  # as they were given, before any rows were left out
    n_columns: int
    has_classes: bool
    verbose: bool = False
    n_threads: int | None = None  # of this machine, if there is no cluster

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, has_classes: bool) -> "Chunks":
        if X.ndim != 2 or X.shape[1] == 0:
            raise ValueError("X must be a 2D table with at least one column.")
        rows, sizes = row_parts(X)
        if not any(sizes):
            raise ValueError("X has no rows: at least one sample is needed.")
        targets = parts_beside(X, y, "y", sizes)
        weights = parts_beside(X, sample_weight, "sample_weight", sizes)
        starts = np.cumsum([0, *sizes]).tolist()
        parts = [
            lazily(_checked, rows[at], targets[at], weights[at], starts[at], size, has_classes)
            for at, size in enumerate(sizes)
            if size
        ]
        return cls(parts, [size for size in sizes if size], int(X.shape[1]), has_classes)

    @classmethod
    def of_rows(cls, X: Any) -> "Chunks":
        """Return the chunks of rows, or of one column, that have no targets."""
        rows, sizes = row_parts(X)
        starts = np.cumsum([0, *sizes]).tolist()
        parts = [
            lazily(_without_targets, rows[at], starts[at]) for at, size in enumerate(sizes) if size
        ]
        return cls(parts, [size for size in sizes if size], 1, has_classes=False)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    def tasks(self, function: Callable[..., Any], *shared: Any) -> list[Any]:
        """Return the lazy `function(*shared, chunk)` of each chunk."""
        job = share(functools.partial(function, *shared))
        return [lazily(call, job, part) for part in self.parts]

    def map(self, function: Callable[..., Chunk], *shared: Any) -> "Chunks":
        return dataclasses.replace(self, parts=self.tasks(function, *shared))

    def compute(self, description: str, tasks: list[Any]) -> list[Any]:
        with progress_bar(description, len(tasks), self.verbose) as bar:
            return compute(tasks, bar, usable_threads(self.n_threads))

    def gather(
        self, description: str, function: Callable[..., _Result], *shared: Any
    ) -> list[_Result]:
        return self.compute(description, self.tasks(function, *shared))

    def load(self, what: str = "Loading this Dask collection", *way_out: Any) -> Chunk:
        """Return all the rows, if there is room for them."""
        require_memory(8 * self.n_rows * self.n_columns, what, *way_out)
        return Chunk.joined(self.compute("Loading the rows", self.parts))

    def fetch(self, description: str, positions: Indices) -> Chunk:
        """Return the rows at these rising positions. Only the chunks that hold some are read."""
        wanted = np.split(positions, np.searchsorted(positions, np.cumsum(self.sizes)[:-1]))
        tasks = [
            lazily(_at_positions, part, share(own))
            for part, own in zip(self.parts, wanted, strict=True)
            if len(own)
        ]
        return Chunk.joined(self.compute(description, tasks))


def _at_positions(chunk: Chunk, positions: Indices) -> Chunk:
    return chunk.at(np.searchsorted(chunk.positions, positions))


def _without_targets(X: Rows, start: int) -> Chunk:
    return Chunk(X, np.zeros(count_rows(X)), None, start + np.arange(count_rows(X)))


def _checked(X: Rows, y: Any, weights: Any, start: int, size: int, has_classes: bool) -> Chunk:
    if count_rows(X) != size or len(y) != size:
        raise ValueError(READ_AGAIN)
    check_chunk_order(X, y=y, sample_weight=weights)
    return Chunk(
        X,
        check_labels(y) if has_classes else check_targets(y),
        None if weights is None else check_weights(weights, size),
        np.arange(start, start + size),
    )
