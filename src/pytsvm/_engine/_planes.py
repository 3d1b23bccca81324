"""What a back end found for some planes, as arrays with an entry for each plane."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._expansion import KernelExpansion
from pytsvm._engine._problems import PlaneProblems, TrainingRows
from pytsvm._support import Floats, Indices, Matrix, cached_attribute

if TYPE_CHECKING:
    from pytsvm._engine._spaces import Space

# Why a solver stopped, numbered as in settings.hpp.
CONVERGED, ITERATION_LIMIT, STALLED, UNBOUNDED = range(4)

# Below this share of non-zero coefficients, a sparse matrix is the faster one to predict with.
_SPARSE_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Planes:
    """The planes g(x) = w·φ(x) + bias that solve some problems."""

    space: Space
    data: TrainingRows | None  # None if the planes were found without multipliers
    problems: PlaneProblems
    summary: NDArray[np.void]  # of the type `_core.PLANE_SUMMARY`
    term_means: Floats  # the weighted mean of g over the rows of each term
    weights: Floats  # w, where the space has explicit features
    pool: NDArray[np.void]  # multipliers, of which the summary gives each plane's range

    @property
    def bias(self) -> Floats:
        return self.summary["bias"]

    @property
    def norms(self) -> Floats:
        """‖w‖ in the kernel's space."""
        return np.sqrt(np.maximum(self.space.squared_norms(self), 0.0))

    def take(self, numbers: Indices, problems: PlaneProblems) -> Planes:
        """Return the planes with these numbers, which solve `problems`."""
        if problems is self.problems:
            return self
        means = self.term_means[numbers, : problems.terms.shape[1]]
        own = (self.summary.take(numbers), means, self.weights[numbers], self.pool)
        return Planes(self.space, self.data, problems, *own)

    def with_bias(self, bias: Floats | float) -> Planes:
        summary = self.summary.copy()
        summary["bias"] = bias
        return replace(self, summary=summary)

    def expansion(self) -> KernelExpansion:
        return self.space.expansion(self)

    @property
    def multipliers(self) -> NDArray[np.void]:
        """The multipliers of these planes that are not zero, plane by plane."""
        return self._support[0]

    @property
    def support(self) -> SupportVectors:
        multipliers, rows, position = self._support
        return SupportVectors(rows, position, multipliers["plane"], multipliers["beta"])

    @cached_attribute
    def _support(self) -> tuple[NDArray[np.void], Indices, Indices]:
        subsets = () if self.data is None else self.data.subsets
        return _core.find_support(self.summary, self.pool, subsets)


class SupportVectors(NamedTuple):
    """The non-zero multipliers of several planes, as the entries of one matrix."""

    rows: Indices  # the training rows that any plane uses, by subset and then in order
    position: Indices  # of each entry's row, in `rows`
    plane: Indices
    beta: Floats

    def matrix(self, n_planes: int) -> Matrix:
        """Return the multipliers as rows × planes."""
        shape = (len(self.rows), n_planes)
        if len(self.beta) < _SPARSE_SHARE * shape[0] * shape[1]:
            return sp.csr_matrix((self.beta, (self.position, self.plane)), shape=shape)
        matrix = np.zeros(shape)
        matrix.ravel()[self.position.astype(np.intp) * n_planes + self.plane] = self.beta
        return matrix
