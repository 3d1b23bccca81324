"""The back end for rows in Dask chunks, of which only a few exist at a time.

One pass fetches the landmarks, and one sums each subset's moments. Squared losses need no more,
and the result is the model that the same rows give in memory.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._engine._landmarks import LandmarkFeatures, draw_landmarks
from pytsvm._engine._moments import Moments, merge_by_subset, solve_from_moments
from pytsvm._engine._planes import Planes
from pytsvm._engine._problems import FeatureMap, PlaneProblems, SolverOptions, TrainingRows
from pytsvm._engine._spaces import LandmarkSpace, LinearSpace, Space
from pytsvm._support import (
    Indices,
    Matrix,
    compute,
    lazily,
    require_memory,
    row_chunks,
    share,
    single_threaded_blas,
    stack_rows,
    to_dense,
    usable_threads,
)
from pytsvm.exceptions import Option

# How many chunks' moments one task adds up.
_FAN_IN = 4


@dataclass(frozen=True, eq=False)
class OutOfCore:
    chunks: list[Any]  # each a delayed `TrainingRows`, without targets
    sizes: Indices  # chunks × subsets: the number of rows with a weight above 0
    lengths: Indices  # the number of rows in each chunk
    n_columns: int
    features: FeatureMap  # with the linear kernel or a rank
    options: SolverOptions

    def solve(self, problems: PlaneProblems, start: NDArray[np.void]) -> Planes:
        space, n_subsets = self._choose_space(), self.sizes.shape[1]
        require_memory(
            8 * (_FAN_IN + 1) * n_subsets * space.n_weights**2,
            f"The {space.n_weights:,} × {space.n_weights:,} Gram matrices of {n_subsets} classes",
            "Use fewer features or a smaller ",
            Option("rank"),
            ".",
        )
        shared = share(space)
        tasks = [lazily(_moments_of_chunk, chunk, shared) for chunk in self.chunks]
        while len(tasks) > 1:
            starts = range(0, len(tasks), _FAN_IN)
            tasks = [lazily(merge_by_subset, tasks[at : at + _FAN_IN]) for at in starts]
        (moments,) = compute(tasks)
        with single_threaded_blas:
            return solve_from_moments(problems, moments, space, self.options.tol)

    def _choose_space(self) -> Space:
        kernel, penalty, rank, seed = self.features
        if rank is None:
            return LinearSpace(self.n_columns, has_bias=penalty == "rkhs")
        rows, positions = self._fetch_landmarks(rank, seed)
        everyone, n_threads = np.arange(rows.shape[0]), usable_threads(self.options.n_threads)
        with single_threaded_blas:
            features = LandmarkFeatures.of(kernel, rows, everyone, penalty == "rkhs", n_threads)
        return LandmarkSpace(features, positions[features.positions])

    def _fetch_landmarks(self, rank: int, seed: int) -> tuple[Matrix, Indices]:
        """Return the rows that a fit in memory would draw, in its order, and their positions."""
        drawn, ends = draw_landmarks(self.sizes.sum(axis=0), rank, seed), self.sizes.cumsum(axis=0)
        offsets, tasks = (self.lengths.cumsum() - self.lengths).tolist(), []
        for chunk, offset, starts, stops in zip(
            self.chunks, offsets, ends - self.sizes, ends, strict=True
        ):
            wanted = [
                at[(start <= at) & (at < stop)] - start
                for at, start, stop in zip(drawn, starts, stops, strict=True)
            ]
            if any(map(len, wanted)):
                tasks.append(lazily(_pick_rows, chunk, offset, share(wanted)))
        picked = [part for parts in zip(*compute(tasks), strict=True) for part in parts]
        return stack_rows([rows for rows, _ in picked]), np.concatenate([at for _, at in picked])


def _rows_with_weight(chunk: TrainingRows, subset: int) -> Indices:
    return np.flatnonzero((chunk.subsets == subset) & (chunk.weights > 0))


def _pick_rows(
    chunk: TrainingRows, offset: int, wanted: list[Indices]
) -> list[tuple[Matrix, Indices]]:
    picked = [_rows_with_weight(chunk, subset)[at] for subset, at in enumerate(wanted)]
    return [(chunk.X[rows], offset + rows) for rows in picked]


def _moments_of_chunk(chunk: TrainingRows, space: Space) -> dict[int, Moments]:
    total: dict[int, Moments] = {}
    # Dask runs one task on each core.
    with single_threaded_blas, np.errstate(over="ignore", invalid="ignore"):
        for subset in np.unique(chunk.subsets).tolist():
            members = _rows_with_weight(chunk, subset)
            for piece in row_chunks(len(members), space.n_weights):
                features = to_dense(space.solver_input(chunk.X[members[piece]], n_threads=1)[1])
                moments = Moments.of(features, chunk.weights[members[piece]])
                total = merge_by_subset([total, {subset: moments}])
    return total
