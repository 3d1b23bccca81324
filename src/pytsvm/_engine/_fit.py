"""The engine's one entry: from the problems of some models to the fitted models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._model import DecisionRule, Model
from pytsvm._engine._planes import Planes
from pytsvm._engine._problems import PlaneProblems, WarmStart
from pytsvm._support import Floats, Indices, Matrix


class Problem(NamedTuple):
    """What one model's planes minimise, and how the model will read them."""

    planes: PlaneProblems
    rule: DecisionRule
    start: WarmStart | None = None
    # Makes any change to the biases or to the rule that the solution calls for.
    refine: "Callable[[Fit], Fit] | None" = None


class Backend(Protocol):
    """Training rows, wherever they are kept, and a way to solve problems on them."""

    def solve(self, problems: PlaneProblems, start: NDArray[np.void]) -> Planes: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """One model's planes, with what the solver found out about them, and its rule."""

    planes: Planes
    rule: DecisionRule
    columns: Indices  # where its planes are among those of the `SharedFit`

    def model(self) -> Model:
        return Model(self.planes.expansion(), self.rule)

    def values_from(self, shared_values: Floats) -> Floats:
        """Return the values of its own planes, given those of `SharedFit.values`."""
        return shared_values.take(self.columns, axis=1) + self.planes.bias


class SharedFit(NamedTuple):
    planes: Planes  # each once, however many of the models have it
    fits: list[Fit]

    def values(self, X: Matrix, n_threads: int | None) -> Floats:
        """Evaluate all the planes, without their biases, finding each kernel value once."""
        return self.planes.with_bias(0.0).expansion()(X, n_threads)


def fit(problems: Sequence[Problem], backend: Backend) -> SharedFit:
    """Fit models on the same rows. They share kernel values, factors, starts and equal planes."""
    distinct, places = PlaneProblems.merge([problem.planes for problem in problems])
    starts = [np.empty(0, _core.MULTIPLIER)]
    for problem, columns in zip(problems, places, strict=True):
        if problem.start is not None:
            starts.append(problem.start.multipliers.copy())
            starts[-1]["plane"] = columns[starts[-1]["plane"]]
    planes = backend.solve(distinct, np.concatenate(starts) if len(starts) > 1 else starts[0])
    fits = []
    for problem, columns in zip(problems, places, strict=True):
        own = Fit(planes.take(columns, problem.planes), problem.rule, columns)
        fits.append(own if problem.refine is None else problem.refine(own))
    return SharedFit(planes, fits)
