"""Scores candidates, from their planes' values wherever the metric needs no more."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from pytsvm._engine import DecisionRule
from pytsvm._support import Floats, cached_attribute, warn_caller
from pytsvm.estimators import KernelEstimator, replaced_methods
from pytsvm.search._candidates import as_arguments

Score = float | dict[str, float]


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The training or the test rows of a fold."""

    take_X: Callable[[], Any]  # a new copy each time, since a step may work in place
    y: Any
    count: int
    score_params: dict[str, Any]

    def positions_in(self, classes: NDArray[Any]) -> NDArray[np.intp]:
        """Return the position of each label, or −1 for one that the training rows lack."""
        position = {label: at for at, label in enumerate(classes.tolist())}
        return np.array([position.get(label, -1) for label in np.ravel(self.y).tolist()])


@dataclass(frozen=True)
class Scoring:
    scorers: Any  # one scorer, or a dict of them
    is_accuracy: bool  # for a classifier, as the default is
    error_score: float | str

    @cached_attribute
    def needs_only_predictions(self) -> bool:
        """Whether every scorer reads `predict` or `decision_function`, and nothing else."""
        scorers = self.scorers.values() if isinstance(self.scorers, dict) else [self.scorers]
        return self.is_accuracy or all(map(_reads_predictions, scorers))

    def can_use_values(self, estimator: KernelEstimator) -> bool:
        """Return whether the values of its planes can stand for the fitted estimator."""
        return (
            self.needs_only_predictions
            and estimator._task != "novelty"
            and replaced_methods(estimator) <= {"_objectives"}
        )

    def of_model(self, model: BaseEstimator, X: Any, rows: ScoredRows) -> Score:
        if not isinstance(self.scorers, dict):
            return self._call(self.scorers, model, X, rows)
        return {name: self._call(scorer, model, X, rows) for name, scorer in self.scorers.items()}

    def of_values(
        self,
        classes: NDArray[Any],
        rule: DecisionRule,
        values: Floats,
        rows: ScoredRows,
        positions: NDArray[Any] | None,
    ) -> Score:
        """Score a model by its planes' values. `positions` are those of the true labels."""
        if rule.kind == "regression":
            return self.of_model(_ValueRegressor(rule), values, rows)
        if not self.is_accuracy:
            return self.of_model(_ValueClassifier(classes, rule), values, rows)
        hits = rule.choose(values) == positions
        weights = rows.score_params.get("sample_weight")
        if weights is None:
            return np.count_nonzero(hits) / len(hits)
        return float(np.average(hits, weights=weights))

    def _call(self, scorer: Any, model: BaseEstimator, X: Any, rows: ScoredRows) -> Any:
        try:
            score = scorer(model, X, *as_arguments(rows.y), **_accepted(scorer, rows.score_params))
        except Exception:
            if self.error_score == "raise":
                raise
            warn_caller(
                f"Scoring failed, so this candidate scores {self.error_score} on this fold:\n"
                f"{traceback.format_exc()}",
            )
            return self.error_score
        for value in score.values() if isinstance(score, dict) else [score]:
            if not isinstance(value.item() if hasattr(value, "item") else value, Number):
                raise ValueError(f"scoring must return a number, but {scorer} gave {value!r}.")
        return score


def _reads_predictions(scorer: Any) -> bool:
    """Return whether it is one of scikit-learn's scorers that calls no other method of a model."""
    if type(scorer) is not type(get_scorer("accuracy")):
        return False
    # Of several methods, it calls the first that the model has.
    return np.ravel(getattr(scorer, "_response_method", ""))[0] in ("predict", "decision_function")


def _accepted(scorer: Any, score_params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters for this scorer: none, if it takes no weights."""
    accepts = getattr(scorer, "_accept_sample_weight", None)
    return score_params if not score_params or accepts is None or accepts() else {}


class _ValueClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for scikit-learn's scorers, whose input is its planes' values."""

    def __init__(self, classes_: NDArray[Any], rule: DecisionRule) -> None:
        self.classes_ = classes_
        self.rule = rule

    def predict(self, values: Floats) -> NDArray[Any]:
        return self.classes_[self.rule.choose(values)]

    def decision_function(self, values: Floats) -> Floats:
        return self.rule.score(values)


class _ValueRegressor(RegressorMixin, BaseEstimator):
    """A regressor for scikit-learn's scorers, whose input is its planes' values."""

    def __init__(self, rule: DecisionRule) -> None:
        self.rule = rule

    def predict(self, values: Floats) -> Floats:
        return self.rule.score(values)
