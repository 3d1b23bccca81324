"""Explicit features from a kernel's values against a few training rows.

Whitened, they are the Nyström features of Williams and Seeger (2001). As they are, they are the
reduced kernel of Lee and Mangasarian (2001).
"""

import copy
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from pytsvm._engine._kernel import Kernel
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    count_rows,
    require_memory,
    row_chunks,
    take_rows,
)
from pytsvm.exceptions import Option

# A landmark whose squared sine to the span of the others is below this adds only rounding errors.
DEPENDENT = 1e-10

# The whitening matrix is triangular; multiplying by panels of this width skips most of its zeros.
_PANEL = 128


def landmark_seed(random_state: Any) -> int:
    """Return the same seed each time: 0 for None, and for a generator its next, from a copy."""
    if isinstance(random_state, np.random.RandomState):
        return int(copy.deepcopy(random_state).randint(2**31 - 1))
    return 0 if random_state is None else int(random_state)


def draw_landmarks(subset_sizes: Indices, rank: int, seed: int) -> list[Indices]:
    """Return for each subset the positions among its rows of those that become landmarks.

    Shares follow the square root of the sizes, so that a rare class is still well covered.
    """
    turns = [np.arange(min(size, rank)) / np.sqrt(max(size, 1)) for size in subset_sizes]
    owners = np.repeat(np.arange(len(turns)), [len(turn) for turn in turns])
    chosen = owners[np.argsort(np.concatenate(turns), kind="stable")[:rank]]
    shares = np.bincount(chosen, minlength=len(turns))
    generator = np.random.default_rng(seed)
    return [
        np.sort(generator.choice(size, share, replace=False))
        for size, share in zip(subset_sizes, shares, strict=True)
    ]


def landmark_rows(subsets: Indices, row_weights: Floats, rank: int, seed: int) -> Indices:
    rows = np.flatnonzero(row_weights)
    sizes = np.bincount(subsets[rows])
    by_subset = np.split(rows[np.argsort(subsets[rows], kind="stable")], np.cumsum(sizes)[:-1])
    drawn = draw_landmarks(sizes, rank, seed)
    return np.concatenate([members[at] for members, at in zip(by_subset, drawn, strict=True)])


class LandmarkFeatures(NamedTuple):
    """x ↦ k(x, Z)·whitening, or (k(x, Z), 1) where there is no whitening."""

    kernel: Kernel
    landmarks: Matrix  # Z
    gram: Floats  # k(Z, Z)
    whitening: Floats | None  # upper triangular, with whiteningᵀ·gram·whitening = I
    positions: Indices  # of the landmarks, among the rows that they were taken from

    @classmethod
    def of(
        cls, kernel: Kernel, X: Matrix, rows: Indices, whiten: bool, n_threads: int
    ) -> "LandmarkFeatures":
        require_memory(
            8 * 3 * len(rows) ** 2,
            f"The kernel matrix of {len(rows):,} landmarks",
            "Set a smaller rank, such as ",
            Option("rank", 1000),
            ".",
        )
        gram = kernel.matrix(take_rows(X, rows), kernel.basis(X, rows), n_threads)
        if not whiten:
            return cls(kernel, kernel.basis(X, rows), gram, None, rows)
        kept, whitening = _whiten(gram)
        rows = rows[kept]
        return cls(kernel, kernel.basis(X, rows), gram[np.ix_(kept, kept)], whitening, rows)

    @property
    def n_features(self) -> int:
        return len(self.gram) + 1 if self.whitening is None else len(self.gram)

    def transform(self, X: Matrix, n_threads: int) -> Floats:
        n_rows = count_rows(X)
        require_memory(
            8 * n_rows * self.n_features,
            f"{n_rows:,} rows of {self.n_features:,} kernel features",
            "Set a smaller ",
            Option("rank"),
            ". From Python, LeastSquaresTwinSVC also fits Dask arrays.",
        )
        features = np.empty((n_rows, self.n_features))

        def fill(chunk: slice) -> None:
            self._fill(take_rows(X, chunk), features[chunk])

        chunks = list(row_chunks(n_rows, 2 * self.n_features))
        # A caller's function may not be safe to call from several threads.
        if n_threads == 1 or len(chunks) <= 1 or self.kernel.function is not None:
            for chunk in chunks:
                fill(chunk)
        else:
            with ThreadPoolExecutor(n_threads) as pool:
                try:
                    list(pool.map(fill, chunks))
                finally:
                    pool.shutdown(cancel_futures=True)
        return features

    def _fill(self, X: Matrix, features: Floats) -> None:
        values = self.kernel.matrix(X, self.landmarks, 1)
        if self.whitening is None:
            features[:, :-1] = values
            features[:, -1] = 1.0
            return
        for start in range(0, self.n_features, _PANEL):
            stop = start + _PANEL
            np.matmul(values[:, :stop], self.whitening[:stop, start:stop], features[:, start:stop])


def _whiten(gram: Floats) -> tuple[Indices, Floats]:
    """Return the independent landmarks, and the inverse Cholesky factor of their kernel matrix."""
    if not np.isfinite(gram).all():
        raise ValueError("The kernel's values are not finite: scale down the large values of X.")
    diagonal = gram.diagonal()
    lengths = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    factor, pivots, rank, _ = lapack.dpstrf(gram / lengths / lengths[:, None], tol=DEPENDENT)
    if rank == 0:
        # Every landmark is the zero vector, and so is the one feature.
        return np.zeros(1, dtype=np.intp), np.zeros((1, 1))
    kept = pivots[:rank] - 1
    inverse, _ = lapack.dtrtri(factor[:rank, :rank])
    return kept, np.ascontiguousarray(np.triu(inverse) / lengths[kept, None])
