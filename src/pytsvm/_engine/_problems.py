"""What the engine is asked: the rows, the features and what each plane minimises."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pytsvm import _core
from pytsvm._engine._kernel import Kernel
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    cache_megabytes,
    single_threaded_blas,
    task_poll,
    usable_threads,
)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Rows in numbered subsets, such as classes. A plane treats the rows of one subset alike."""

    X: Matrix
    subsets: NDArray[np.int32]
    weights: Floats  # a row of weight 0 takes no part
    targets: Floats | None = None  # None stands for all 0


class FeatureMap(NamedTuple):
    """The space in which the planes lie. `TwinSVC` explains the penalty and the rank."""

    kernel: Kernel
    penalty: str = "rkhs"
    rank: int | None = None
    seed: int = 0  # for drawing the landmarks


class SolverOptions(NamedTuple):
    tol: float = 1e-3
    max_iter: int = -1
    cache_size: float | str = "auto"
    shrinking: bool = True
    n_threads: int | None = None

    def native(self, progress: Callable[[float], object] | None) -> _core.Settings:
        return _core.Settings(
            tol=float(self.tol),
            max_iter=int(self.max_iter),
            cache_size=cache_megabytes(self.cache_size),
            shrinking=bool(self.shrinking),
            n_threads=usable_threads(self.n_threads),
            progress=progress or task_poll(),
            prepare_thread=single_threaded_blas.for_new_threads(),
        )


class RowLoss(IntEnum):
    """The loss of a row at which g should be t, numbered as in problems.hpp."""

    AT_LEAST = 0  # max(0, t − g)
    AT_MOST = 1  # max(0, g − t)
    SQUARED = 2  # ½ (g − t)²
    ABSOLUTE = 3  # |g − t|


@dataclass(frozen=True, eq=False)
class PlaneProblems:
    """For each plane g, minimise (ridge/2)‖w‖² plus the sum of its terms.

    A term is cost · Σ weight·loss over the rows of one subset, where t is the term's target plus
    the row's. A plane with fewer terms than the others fills its line with the subset −1.
    """

    terms: NDArray[np.void]  # planes × terms, of the type `_core.LOSS_TERM`
    ridge: Floats

    @classmethod
    def of(cls, subset: ArrayLike, ridge: ArrayLike = 1.0, **fields: ArrayLike) -> PlaneProblems:
        """Take `subset` as planes × terms, and broadcast the terms' other fields to it."""
        terms = np.zeros(np.shape(subset), _core.LOSS_TERM)
        for name, values in {"subset": subset, **fields}.items():
            terms[name] = values
        return cls(terms, np.full(len(terms), ridge, dtype=np.float64))

    @classmethod
    def merge(cls, many: Sequence[PlaneProblems]) -> tuple[PlaneProblems, list[Indices]]:
        """Return the distinct problems, and where each of the given ones is among them."""
        if len(many) == 1:
            return many[0], [np.arange(len(many[0]))]
        ends = np.cumsum([len(each) for each in many])
        width = max(each.terms.shape[1] for each in many)
        lines = np.zeros(ends[-1], [("terms", _core.LOSS_TERM, (width,)), ("ridge", np.float64)])
        lines["terms"]["subset"] = -1
        for each, own in zip(many, np.split(lines, ends[:-1]), strict=True):
            own["terms"][:, : each.terms.shape[1]], own["ridge"] = each.terms, each.ridge
        _, first, places = np.unique(
            lines.view(f"V{lines.itemsize}"), return_index=True, return_inverse=True
        )
        return cls(lines["terms"][first], lines["ridge"][first]), np.split(places, ends[:-1])

    def __len__(self) -> int:
        return len(self.ridge)

    def has_loss(self, loss: RowLoss) -> NDArray[np.bool_]:
        """Return for each plane whether one of its terms has this loss."""
        return ((self.terms["loss"] == loss.value) & (self.terms["subset"] >= 0)).any(axis=1)


class WarmStart(NamedTuple):
    """The multipliers that solved some problems on the first of the training rows."""

    problems: PlaneProblems
    multipliers: NDArray[np.void]  # of the type `_core.MULTIPLIER`

    def suits(self, problems: PlaneProblems, n_rows: int) -> bool:
        """Return whether the problems differ from its own in their costs and ridges alone."""
        return self.multipliers["row"].max(initial=0) < n_rows and all(
            np.array_equal(self.problems.terms[name], problems.terms[name])
            for name in ("subset", "loss", "target")
        )
