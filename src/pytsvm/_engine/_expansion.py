"""The one kind of object that every fitted plane is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._kernel import Kernel
from pytsvm._support import (
    Floats,
    Matrix,
    cached_attribute,
    count_rows,
    row_chunks,
    take_rows,
    to_canonical,
    to_dense,
    usable_threads,
)

# Up to this many functions, multiplying by the zeros of a dense identity costs nothing.
_LARGEST_DENSE_IDENTITY = 8


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """The functions g_c(x) = Σⱼ coef[j, c]·k(rows[j], x) + intercept[c].

    Under the linear kernel `rows` are usually the weight vectors, and `coef` is the identity.
    """

    kernel: Kernel
    rows: Matrix
    coef: Matrix
    intercept: Floats
    holds_weights: bool = False

    @classmethod
    def linear(cls, weights: Matrix, intercept: Floats) -> KernelExpansion:
        """Return the functions weights[c]·x + intercept[c]."""
        n = len(intercept)
        identity = np.eye(n) if n <= _LARGEST_DENSE_IDENTITY else sp.identity(n, format="csr")
        return cls(Kernel("linear"), to_canonical(weights), identity, intercept, True)

    @property
    def weights(self) -> Matrix:
        """Under the linear kernel, the weights of each function."""
        if self.holds_weights:
            return self.rows
        return (sp.csr_matrix(self.coef.T) if sp.issparse(self.rows) else self.coef.T) @ self.rows

    def __call__(self, X: Matrix, n_threads: int | None = None) -> Floats:
        """Return g_c(xᵢ) as rows × functions. The bits of a value depend on its own row alone."""
        return self.map_inputs(self.native.evaluate, X, usable_threads(n_threads))

    def map_inputs(
        self, function: Callable[[Matrix, int], NDArray[Any]], X: Matrix, n_threads: int
    ) -> NDArray[Any]:
        """Apply a function of the core to what `native` takes: the rows, or their kernel values."""
        if self.kernel.is_native:
            return function(X, n_threads)
        chunks = list(row_chunks(count_rows(X), self.coef.shape[0])) or [slice(0)]
        blocks = (self.kernel.matrix(take_rows(X, chunk), self.rows) for chunk in chunks)
        return np.concatenate([function(block, n_threads) for block in blocks])

    def inner(self, other: KernelExpansion, n_threads: int | None = None) -> Floats:
        """Return ⟨w_c, w'_d⟩ in the kernel's space, for each c and d. No intercept takes part."""
        if self.kernel != other.kernel:
            raise ValueError("An inner product needs two expansions with the same kernel.")
        if self.kernel.name == "precomputed":
            raise ValueError("A precomputed kernel does not give inner products between models.")
        unbiased = KernelExpansion(other.kernel, other.rows, other.coef, 0 * other.intercept)
        values = unbiased(self.rows, n_threads)
        if sp.issparse(self.coef):
            return self.coef.T @ values
        # Unlike BLAS, einsum gives the same bits on any number of threads.
        return np.einsum("jc,jd->cd", self.coef, values)

    def combine(self, matrix: Matrix) -> KernelExpansion:
        """Return the functions Σ_c matrix[c, d]·g_c, intercepts included."""
        matrix = to_dense(matrix)
        coef, intercept = self.coef @ matrix, self.intercept @ matrix
        sums = KernelExpansion(self.kernel, self.rows, coef, intercept)
        return self.linear(sums.weights, intercept) if self.kernel.name == "linear" else sums

    @cached_attribute
    def native(self) -> _core.Expansion:
        if self.kernel.is_native:
            return _core.Expansion(self.kernel.native(), self.rows, self.coef, self.intercept)
        # The functions are linear in the kernel values, which Python supplies.
        return KernelExpansion.linear(self.coef.T, self.intercept).native

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))
