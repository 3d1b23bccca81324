"""The planes of a classifier, stated by class, and the engine's problems that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._engine import PlaneProblems, RowLoss
from pytsvm._support import Floats, Indices

# For each loss of a plane: that of a row on its first side and on its second, and their targets.
_LOSSES = {
    "svm": (RowLoss.AT_LEAST, RowLoss.AT_MOST, 1, -1),
    "twin": (RowLoss.SQUARED, RowLoss.AT_LEAST, 0, 1),
    "least_squares_twin": (RowLoss.SQUARED, RowLoss.SQUARED, 0, 1),
}
_NAMES, _SIDES = np.array(list(_LOSSES)), np.array(list(_LOSSES.values()))


class Objective(NamedTuple):
    """One plane's problem, in the form that a subclass's `_objectives` lists."""

    loss: str  # "svm", "twin" or "least_squares_twin"
    first: tuple[int, ...]  # classes: an SVM's positive side, or those that a twin plane lies along
    second: tuple[int, ...]
    C: float
    ridge: float = 1.0
    epsilon: float = 0.0  # within which a twin plane's value on its own classes costs nothing


class ObjectiveTable(NamedTuple):
    """The objectives of many planes as arrays, with one line for each plane."""

    loss: NDArray[np.str_]
    classes: Indices  # those that the plane is fitted to; −1 fills a short line
    is_first: NDArray[np.bool_]  # the side of each of `classes`
    C: Floats
    ridge: Floats
    epsilon: Floats | float = 0.0

    @classmethod
    def of(cls, objectives: Sequence[Objective]) -> ObjectiveTable:
        loss, first, second, C, ridge, epsilon = zip(*objectives, strict=True)
        lines = [(*a, *b) for a, b in zip(first, second, strict=True)]
        width = max(map(len, lines))
        classes = np.array([line + (-1,) * (width - len(line)) for line in lines])
        is_first = np.arange(width) < np.array([[len(side)] for side in first])
        return cls(
            np.array(loss), classes, is_first, np.array(C), np.array(ridge), np.array(epsilon)
        )

    def as_list(self) -> list[Objective]:
        def side(classes: Indices) -> tuple[int, ...]:
            return tuple(classes[classes >= 0].tolist())

        numbers = np.column_stack(np.broadcast_arrays(self.C, self.ridge, self.epsilon)).tolist()
        lines = zip(self.loss, self.classes, self.is_first, numbers, strict=True)
        return [
            Objective(str(loss), side(line[first]), side(line[~first]), *own)
            for loss, line, first, own in lines
        ]

    def problems(self) -> PlaneProblems:
        matches = self.loss[:, None] == _NAMES
        if np.count_nonzero(matches) < len(matches):
            raise ValueError(f"A plane's loss must be one of {', '.join(_LOSSES)}.")
        kinds = matches.argmax(axis=1)
        sides, is_svm = _SIDES[kinds], kinds[:, None] == 0
        is_along = self.is_first & ~is_svm
        return PlaneProblems.of(
            self.classes,
            np.where(is_svm[:, 0], 1.0, self.ridge),
            loss=np.where(self.is_first, sides[:, 0:1], sides[:, 1:2]),
            target=np.where(self.is_first, sides[:, 2:3], sides[:, 3:4]),
            cost=np.where(is_along, 1.0, self.C[:, None]),
            epsilon=np.where(is_along, np.array(self.epsilon, float, ndmin=2).T, 0.0),
        )


@lru_cache(maxsize=4)
def class_pairs(n_classes: int) -> Indices:
    """Return the pairs (0, 1), (0, 2), …, (1, 2), …, in the order that `DecisionRule` reads."""
    pairs = np.column_stack(np.triu_indices(n_classes, 1))
    pairs.flags.writeable = False
    return pairs
