"""What classifiers share: planes stated by class, scores, and the classes' `AttributeGroup`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytsvm._engine import DecisionRule, Fit, PlaneProblems
from pytsvm._support import Floats, StateReader
from pytsvm.estimators._base import Attributes, KernelEstimator, scores
from pytsvm.estimators._objectives import Objective, ObjectiveTable
from pytsvm.estimators._weights import TrainingSummary


def decision_function(self: KernelEstimator, X: Any) -> Floats:
    """Score rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

    Returns
    -------
    ndarray of shape (n_samples,) or (n_samples, n_classes)
        With two classes, positive for ``classes_[1]``. With more, one score for each class.
    """
    return self._apply(scores, X)


def objectives(self: KernelEstimator, n_classes: int) -> Sequence[Objective]:
    """List what each plane minimises. A user's subclass may change the list, in `_objectives`."""
    return self._objective_table(n_classes).as_list()


def plane_problems(estimator: KernelEstimator, n_classes: int) -> PlaneProblems:
    """Return the problems of `_objectives`. Unless it was replaced, they need no list."""
    if getattr(estimator._objectives, "__func__", None) is objectives:
        return estimator._objective_table(n_classes).problems()
    return ObjectiveTable.of(estimator._objectives(n_classes)).problems()


def with_stored_ties(rule: DecisionRule, reader: StateReader) -> DecisionRule:
    """Return the rule with a state's way of breaking ties. Format 1 has none, and keeps its own."""
    if "tie_ranks" in reader:
        ranks = reader.array("tie_ranks", "iu", (rule.n_classes,))
        if sorted(ranks) != list(range(rule.n_classes)):
            reader.refuse("tie_ranks", "is not an order of the classes")
        rule = replace(rule, tie_ranks=ranks)
    if "earlier_wins_boundary" in reader:
        rule = replace(rule, earlier_wins_boundary=reader.scalar("earlier_wins_boundary", bool))
    return rule


def from_fit(
    estimator: KernelEstimator, fit: Fit, summary: TrainingSummary, known: Attributes
) -> Attributes:
    return {"classes_": summary.classes, "class_weight_": summary.class_weight}


def to_state(estimator: KernelEstimator) -> dict[str, Any]:
    rule = estimator._model.rule
    state = {
        "earlier_wins_boundary": rule.earlier_wins_boundary,
        "classes": estimator.classes_,
        "class_weight": estimator.class_weight_,
    }
    if rule.tie_ranks is not None:
        state["tie_ranks"] = rule.tie_ranks
    return state


def from_state(estimator: KernelEstimator, reader: StateReader, known: Attributes) -> Attributes:
    classes = reader.classes()
    return {"classes_": classes, "class_weight_": reader.array("class_weight", "f", classes.shape)}
