"""One SVM plane for each pair of classes (Cortes and Vapnik, 1995), and the pairs' votes."""

from dataclasses import replace
from typing import Any

import numpy as np

from pytsvm._engine import DecisionRule, Model
from pytsvm._support import StateReader
from pytsvm.estimators import _classes
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._objectives import ObjectiveTable, class_pairs


def objective_table(n_classes: int, C: float) -> ObjectiveTable:
    pairs = class_pairs(n_classes)
    n = len(pairs)
    # The positive side is the later of two classes, but with more it is a pair's earlier one.
    is_first = np.full((n, 2), [n_classes > 2, n_classes == 2])
    return ObjectiveTable(np.full(n, "svm"), pairs, is_first, np.full(n, C, float), np.ones(n))


def voting_rule(estimator: KernelEstimator, n_classes: int) -> DecisionRule:
    """Return the rule of an estimator with scikit-learn's parameters for the votes."""
    n_pairs = n_classes * (n_classes - 1) // 2
    return DecisionRule(
        "svm", n_classes, n_pairs, earlier_wins_boundary=n_classes > 2, **_voting(estimator)
    )


def current_model(self: KernelEstimator) -> Model:
    """Return the model under those parameters, which can be changed without fitting again."""
    model, voting = self._model, _voting(self)
    if voting.items() <= vars(model.rule).items():
        return model
    return replace(model, rule=replace(model.rule, **voting))


def stored_rule(self: KernelEstimator, reader: StateReader) -> DecisionRule:
    return _classes.with_stored_ties(voting_rule(self, len(reader.classes())), reader)


def _voting(estimator: KernelEstimator) -> dict[str, Any]:
    by_pairs = estimator.decision_function_shape == "ovo"
    return {"break_ties": bool(estimator.break_ties), "scores_pairs": by_pairs}
