"""What a user may ask of a classifier beyond a low error rate. See docs/reference/proofs.md."""

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import check_class_count
from pytsvm.certificates._bounds import Details
from pytsvm.certificates.goals._base import Criterion, Goal, cost_criterion
from pytsvm.certificates.goals._costs import BalancedError, MeanCost
from pytsvm.certificates.goals._required import MaxError, MinPrecision, MinRecall
from pytsvm.certificates.goals._tasks import MEAN_ABSOLUTE_ERROR, MOST_ROWS, FalseAlarms, Interval

__all__: list[str] = []

GOALS = {kind.name: kind for kind in (BalancedError, MeanCost, MinRecall, MinPrecision, MaxError)}
# A certificate that is no classifier's names one of these as its "task".
_TASKS = {kind.name: kind for kind in (Interval, FalseAlarms)}
# The parameters of CertifiedClassifier that state a goal.
GOAL_PARAMETERS = (MeanCost.name, MinRecall.name, MinPrecision.name, MaxError.name)


def stated_goal(model: BaseEstimator, classes: np.ndarray) -> Goal:
    """Return the goal that the model's parameters state, for data of these classes."""
    stated = [name for name in GOAL_PARAMETERS if getattr(model, name) is not None]
    if len(stated) > 1:
        raise ValueError(f"A model can be tuned for one goal, not for {' and '.join(stated)}.")
    if not stated:
        return Goal(classes)
    check_class_count(classes)
    value = getattr(model, stated[0])
    return GOALS[value if isinstance(value, str) else stated[0]].stated(value, classes)


def certified_goal(details: Details) -> Goal:
    """Return the goal of a certificate."""
    if "task" in details:
        return _TASKS[details["task"]](np.empty(0))
    terms, classes = details.get("goal"), np.array(details.get("classes", ()), dtype=object)
    if terms is None:
        return Goal(classes)
    at = None if terms["label"] is None else details["classes"].index(terms["label"])
    return GOALS[terms["name"]](classes, at, terms["required"], terms["costs"])
