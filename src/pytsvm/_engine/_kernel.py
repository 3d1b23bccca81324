"""A kernel with all its parameters resolved."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from pytsvm import _core
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    all_finite,
    count_rows,
    is_sparse,
    require_memory,
    row_chunks,
    squared_norms,
    take_rows,
    to_dense,
    usable_threads,
)

KERNEL_NAMES = ("linear", "rbf", "laplace", "poly", "sigmoid", "precomputed")
KERNELS_WITH_GAMMA = ("rbf", "laplace", "poly", "sigmoid")

# A callable gives only whole blocks, so its diagonal costs this many values per row.
_DIAGONAL_BLOCK = 64


@dataclass(frozen=True)
class Kernel:
    """Return k(x, z). The name is one of `KERNEL_NAMES`, or "callable".

    Under "precomputed" a sample x is its row of kernel values against the training rows, and a
    training row z is the one-hot vector that picks its column (see `basis`).
    """

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    function: Callable[[Any, Any], Any] | None = None

    @classmethod
    def resolve(cls, kernel: Any, gamma: Any, degree: int, coef0: float, X: Matrix) -> Kernel:
        """Take an estimator's parameters. Those that the kernel ignores keep their defaults."""
        if callable(kernel):
            return cls("callable", function=kernel)
        if kernel not in KERNELS_WITH_GAMMA:
            return cls(str(kernel))
        return cls(
            str(kernel),
            resolve_gamma(kernel, gamma, X),
            int(degree) if kernel == "poly" else cls.degree,
            float(coef0) if kernel in ("poly", "sigmoid") else cls.coef0,
        )

    @property
    def is_positive_semidefinite(self) -> bool:
        """False where it is known not to be. A callable or a given matrix is taken on trust."""
        return self.name != "sigmoid" and not (self.name == "poly" and self.coef0 < 0)

    @property
    def is_radial(self) -> bool:
        """Whether it is a function of the distance between two rows, with k(x, x) = 1."""
        return self.name in ("rbf", "laplace")

    @property
    def is_native(self) -> bool:
        """Whether the core computes its values from the rows."""
        return self.name not in ("precomputed", "callable")

    def native(self) -> _core.Kernel:
        """Return the core's kernel, which takes a callable's values as a precomputed matrix."""
        name = self.name if self.is_native else "precomputed"
        return _core.Kernel(name, self.gamma, self.degree, self.coef0)

    def basis(self, X: Matrix, rows: Indices) -> Matrix:
        """Copy some training rows, in the form that `matrix` takes as Z."""
        if self.name != "precomputed":
            return take_rows(X, rows)
        one_hot = (np.ones(len(rows)), rows, np.arange(len(rows) + 1))
        return sp.csr_matrix(one_hot, shape=(len(rows), X.shape[1]))

    def matrix(self, X: Matrix, Z: Matrix, n_threads: int | None = None) -> Floats:
        """Return k(xᵢ, zⱼ) for every row of X and of Z."""
        shape = (count_rows(X), count_rows(Z))
        if 0 in shape:
            return np.zeros(shape)
        if self.name == "precomputed":
            assert is_sparse(Z)  # each row marks one training row
            return np.take(X, Z.indices, axis=1)
        if self.function is None:
            return _core.kernel_matrix(self.native(), X, Z, usable_threads(n_threads))
        values = to_dense(self.function(X, Z))
        if values.shape != shape:
            raise ValueError(
                f"The kernel function returned shape {values.shape} for {shape[0]} and {shape[1]} "
                f"rows. It must return one value for each pair of rows, shape {shape}."
            )
        if not all_finite(values):
            raise ValueError("The kernel function returned NaN or infinity.")
        return np.ascontiguousarray(values)

    def gram(self, X: Matrix) -> Floats:
        """Return the whole kernel matrix of the rows, which only a callable kernel needs."""
        n_rows = count_rows(X)
        require_memory(
            8 * n_rows**2,
            f"The {n_rows:,} × {n_rows:,} matrix of a callable kernel",
            "Use a built-in kernel, which needs no such matrix, or a twin model with rank=1000.",
        )
        return self.matrix(X, X)

    def diagonal(self, X: Matrix) -> Floats:
        """Return k(x, x) for every row of X."""
        n_rows = count_rows(X)
        if self.name == "precomputed":
            raise ValueError("A precomputed kernel does not give k(x, x) for new rows.")
        if self.is_radial or n_rows == 0:
            return np.ones(n_rows)
        if self.name == "callable":
            starts = range(0, n_rows, _DIAGONAL_BLOCK)
            blocks = (take_rows(X, slice(at, at + _DIAGONAL_BLOCK)) for at in starts)
            return np.concatenate([self.matrix(block, block).diagonal() for block in blocks])
        if self.name == "linear":
            return squared_norms(X)
        inner = self.gamma * squared_norms(X) + self.coef0
        return inner**self.degree if self.name == "poly" else np.tanh(inner)


def resolve_gamma(kernel: Any, gamma: float | str, X: Matrix) -> float:
    """Return the number that "scale" or "auto" stands for, as in scikit-learn."""
    if not isinstance(gamma, str):
        return float(gamma)
    X = X if is_sparse(X) else to_dense(X)
    if gamma == "auto":
        return scale_gamma(kernel, X.shape[1], 1.0)
    with np.errstate(over="ignore", invalid="ignore"):
        return scale_gamma(kernel, X.shape[1], variance(X))


def scale_gamma(kernel: Any, n_features: int, variance_of_entries: float) -> float:
    """Return the gamma that makes the kernel's values independent of the rows' unit."""
    spread = n_features * variance_of_entries
    if spread == 0:
        return 1.0
    if not (math.isfinite(spread) and math.isfinite(1.0 / spread)):
        raise ValueError(
            "gamma='scale' is not finite: X has very small or very large values. Scale the "
            "features, for example with StandardScaler."
        )
    if kernel == "laplace":
        # Its gamma multiplies a distance, where the others multiply a square.
        return 1.0 / math.sqrt(spread)
    return 1.0 / spread


def variance(X: Matrix) -> float:
    """Return the variance of all the entries, in two passes and with no copy of X."""
    n_entries = X.shape[0] * X.shape[1]
    stored = to_dense(X.tocsr().data) if is_sparse(X) else X.ravel(order="K")
    mean = stored.sum() / n_entries
    squares = (n_entries - len(stored)) * mean * mean
    # Pieces that stay in the processor's cache.
    for chunk in row_chunks(len(stored), 32):
        deviations = stored[chunk] - mean
        squares += np.square(deviations, out=deviations).sum()
    return float(squares / n_entries)
