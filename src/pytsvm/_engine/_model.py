"""A fitted model: its planes, and the rule by which the core reads their values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._expansion import KernelExpansion
from pytsvm._lowering import CannotLower
from pytsvm._predictor import Planes, Rule, floats, integers, stored_matrix
from pytsvm._support import Floats, Indices, Matrix, cached_attribute, usable_threads


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """How the planes' values become scores and classes. decision_rule.hpp explains the fields."""

    kind: Literal["svm", "twin", "regression"]
    n_classes: int
    n_planes: int
    plane_scales: Floats | None = None
    against_rest: bool = False
    takes_part: NDArray[np.bool_] | None = None
    break_ties: bool = True
    scores_pairs: bool = False
    earlier_wins_boundary: bool = False
    tie_ranks: Indices | None = None

    def score(self, values: Floats) -> Floats:
        """Return one score for each row of values, or one for each class if there are over two."""
        return _core.DecisionRule(self).score(values)

    def choose(self, values: Floats) -> Indices:
        """Return the number of the class that each row of values stands for."""
        return _core.DecisionRule(self).choose(values)

    def scaled(self, values: Floats) -> Floats:
        """Return the values in the units in which the rule compares them."""
        return values if self.plane_scales is None else values * self.plane_scales

    def half_spaces(self) -> Floats:
        """Return columns that mix the planes into functions whose signs multiply to the score's."""
        return np.reshape(_core.DecisionRule(self).half_spaces(), (self.n_planes, -1))


@dataclass(frozen=True, eq=False)
class Model:
    """The function that a fitted estimator computes. It takes rows that have been checked."""

    expansion: KernelExpansion
    rule: DecisionRule

    def decision_function(self, X: Matrix, n_threads: int | None = None) -> Floats:
        return self._apply(self.native.decision_function, X, n_threads)

    def classify(self, X: Matrix, n_threads: int | None = None) -> Indices:
        """Return the number of each row's class."""
        return self._apply(self.native.classify, X, n_threads)

    def lowered(self) -> Planes:
        """Return it as a part of a `Predictor`."""
        expansion, kernel, rule = self.expansion, self.expansion.kernel, self.rule
        if kernel.name == "callable":
            raise CannotLower("A callable kernel is Python code, which no other program can run.")
        scales, takes_part = rule.plane_scales, rule.takes_part
        # A model that was saved and loaded has arrays where a new one may have None.
        is_scaled = scales is not None and (scales != 1).any()
        lacks_classes = rule.against_rest and takes_part is not None and not takes_part.all()
        return Planes(
            kernel=kernel.name,
            gamma=float(kernel.gamma),
            degree=int(kernel.degree),
            coef0=float(kernel.coef0),
            rows=stored_matrix(expansion.rows),
            coef=None if expansion.holds_weights else stored_matrix(expansion.coef),
            intercept=floats(expansion.intercept),
            rule=Rule(
                kind=rule.kind,
                n_classes=int(rule.n_classes),
                plane_scales=floats(scales) if is_scaled else None,
                against_rest=bool(rule.against_rest),
                takes_part=takes_part if lacks_classes else None,
                break_ties=bool(rule.break_ties),
                scores_pairs=bool(rule.scores_pairs),
                earlier_wins_boundary=bool(rule.earlier_wins_boundary),
                tie_ranks=None if rule.tie_ranks is None else integers(rule.tie_ranks),
            ),
        )

    @cached_attribute
    def native(self) -> _core.Model:
        return _core.Model(self.expansion.native, _core.DecisionRule(self.rule))

    def _apply(
        self, function: Callable[[Matrix, int], NDArray[Any]], X: Matrix, n_threads: int | None
    ) -> NDArray[Any]:
        return self.expansion.map_inputs(function, X, usable_threads(n_threads))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.expansion, self.rule)
