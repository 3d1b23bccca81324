"""The spaces in which planes are fitted: what the solver sees, and the way back to an expansion."""

from typing import Protocol

import numpy as np
import scipy.sparse as sp

from pytsvm._engine._expansion import KernelExpansion
from pytsvm._engine._kernel import Kernel
from pytsvm._engine._landmarks import LandmarkFeatures
from pytsvm._engine._planes import Planes
from pytsvm._support import Floats, Indices, Matrix, is_sparse

# Sparse rows with more columns than this, and than entries, lose their empty columns for the fit.
_WIDE = 1 << 16


class Space(Protocol):
    # Without a free bias, the last feature is the constant 1, and its weight is the bias.
    has_bias: bool
    # The number of weights that a plane keeps. With none, it is a sum over training rows.
    n_weights: int

    def solver_input(self, X: Matrix, n_threads: int) -> tuple[Kernel, Matrix]: ...

    def squared_norms(self, planes: Planes) -> Floats: ...

    def expansion(self, planes: Planes) -> KernelExpansion: ...

    def positions(self, planes: Planes) -> Indices | None:
        """Return the positions of the training rows that the planes are sums over, if known."""


class KernelSpace:
    """The kernel's own space, in which a plane is a sum over training rows."""

    has_bias = True
    n_weights = 0

    def __init__(self, kernel: Kernel, gram: Floats | None = None) -> None:
        self._kernel = kernel
        self._gram = gram
        self._bases: dict[bytes, Matrix] = {}

    def solver_input(self, X: Matrix, n_threads: int) -> tuple[Kernel, Matrix]:
        # The planes outlive the fit, and must not keep an n × n matrix alive.
        kernel, gram, self._gram = self._kernel, self._gram, None
        if gram is not None:
            return Kernel("precomputed"), gram
        if kernel.is_native:
            return kernel, X
        return kernel, kernel.gram(X) if kernel.function else X

    def squared_norms(self, planes: Planes) -> Floats:
        return planes.summary["squared_norm"] - (0 if self.has_bias else planes.bias**2)

    def expansion(self, planes: Planes) -> KernelExpansion:
        assert planes.data is not None
        support = planes.support
        if self._kernel.name == "callable":
            # As in scikit-learn, the function is always given the whole training set.
            everyone = np.arange(len(planes.data.subsets))
            support = support._replace(rows=everyone, position=support.rows[support.position])
        # The twin models of a grid all use every row, and share one copy of them.
        key = support.rows.tobytes()
        if key not in self._bases:
            self._bases[key] = self._kernel.basis(planes.data.X, support.rows)
        coef = support.matrix(len(planes.problems))
        return KernelExpansion(self._kernel, self._bases[key], coef, planes.bias.copy())

    def positions(self, planes: Planes) -> Indices:
        assert planes.data is not None
        keeps_all = self._kernel.name == "callable"
        return np.arange(len(planes.data.subsets)) if keeps_all else planes.support.rows


class LinearSpace:
    """The rows themselves as features."""

    def __init__(self, n_columns: int, has_bias: bool, used_columns: Indices | None = None) -> None:
        self.has_bias = has_bias
        self.n_weights = n_columns if used_columns is None else len(used_columns)
        self._n_columns = n_columns
        self._used_columns = used_columns

    @classmethod
    def of(cls, X: Matrix, has_bias: bool) -> "LinearSpace":
        if is_sparse(X) and X.shape[1] > max(_WIDE, X.nnz) and X.nnz > 0:
            return cls(X.shape[1], has_bias, np.unique(X.indices))
        return cls(X.shape[1], has_bias, None)

    def solver_input(self, X: Matrix, n_threads: int) -> tuple[Kernel, Matrix]:
        if self._used_columns is not None:
            assert is_sparse(X)
            X = sp.csr_matrix((X.data, np.searchsorted(self._used_columns, X.indices), X.indptr))
        if not self.has_bias and is_sparse(X):
            X = sp.hstack([X, sp.csr_matrix(np.ones((X.shape[0], 1)))], format="csr")
        elif not self.has_bias:
            X = np.hstack([X, np.ones((len(X), 1))])
        return Kernel("linear"), X

    def squared_norms(self, planes: Planes) -> Floats:
        return np.einsum("pj,pj->p", planes.weights, planes.weights)

    def expansion(self, planes: Planes) -> KernelExpansion:
        weights: Matrix = planes.weights
        if self._used_columns is not None:
            narrow = sp.csr_matrix(weights)
            entries = (narrow.data, self._used_columns[narrow.indices], narrow.indptr)
            weights = sp.csr_matrix(entries, shape=(len(weights), self._n_columns))
        return KernelExpansion.linear(weights, planes.bias.copy())

    def positions(self, planes: Planes) -> Indices | None:
        return None if planes.data is None else planes.support.rows


class DualLinearSpace(KernelSpace):
    """A linear space whose planes stay sums over rows, since their weights would take more room."""

    def __init__(self, features: LinearSpace) -> None:
        super().__init__(Kernel("linear"))
        self.has_bias = features.has_bias
        self._features = features

    def solver_input(self, X: Matrix, n_threads: int) -> tuple[Kernel, Matrix]:
        return self._features.solver_input(X, n_threads)


class LandmarkSpace:
    """The span of some landmark rows, which the solver sees as explicit features."""

    def __init__(self, features: LandmarkFeatures, positions: Indices) -> None:
        self.has_bias = features.whitening is not None
        self.n_weights = len(features.gram)
        self._positions = positions
        self._features = features

    def solver_input(self, X: Matrix, n_threads: int) -> tuple[Kernel, Matrix]:
        return Kernel("linear"), self._features.transform(X, n_threads)

    def squared_norms(self, planes: Planes) -> Floats:
        # Whitened features are orthonormal. einsum gives the same bits on any number of threads.
        weights = planes.weights
        image = weights if self.has_bias else np.einsum("pj,jk->pk", weights, self._features.gram)
        return np.einsum("pj,pj->p", weights, image)

    def expansion(self, planes: Planes) -> KernelExpansion:
        kernel, landmarks, _, whitening, _ = self._features
        coef = planes.weights.T
        if whitening is not None:
            coef = np.einsum("jk,pk->jp", whitening, planes.weights)
        return KernelExpansion(kernel, landmarks, np.ascontiguousarray(coef), planes.bias.copy())

    def positions(self, planes: Planes) -> Indices | None:
        return self._positions
