"""What a user may ask of a model beyond a low error rate. See docs/reference/proofs.md."""

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import check_class_count
from pytsvm.certificates._terms import Terms
from pytsvm.certificates.goals._base import MOST_NAMED, Goal, Measured, Rate, claims, position_of
from pytsvm.certificates.goals._costs import BalancedError, MeanCost
from pytsvm.certificates.goals._recall import MinRecall
from pytsvm.certificates.goals._required import MaxError, MinPrecision, RequiredRate
from pytsvm.certificates.goals._tasks import MOST_ROWS, FalseAlarms, Interval
from pytsvm.exceptions import Option, Refusal

__all__: list[str] = []

GOALS: dict[str, type[Goal]] = {
    kind.name: kind
    for kind in (
        *(Goal, BalancedError, MeanCost, MinRecall, MinPrecision, MaxError),
        *(Interval, FalseAlarms),
    )
}
# The parameters of CertifiedClassifier that state a goal.
GOAL_PARAMETERS = (MeanCost.name, MinRecall.name, MinPrecision.name, MaxError.name)


def stated_goal(model: BaseEstimator, classes: np.ndarray) -> Goal:
    """Return the goal that the model's parameters state, for data of these classes."""
    stated = [name for name in GOAL_PARAMETERS if getattr(model, name) is not None]
    if len(stated) > 1:
        first, second = map(Option, stated[:2])
        raise Refusal("A model can be tuned for one goal, not for ", first, " and ", second, ".")
    if not stated:
        return Goal(classes)
    check_class_count(classes)
    value = getattr(model, stated[0])
    return GOALS[value if isinstance(value, str) else stated[0]].stated(value, classes)


def goal_from_terms(terms: Terms) -> Goal:
    name = terms.get("task") or terms.get("goal", {}).get("name", Goal.name)
    return GOALS[name].from_terms(terms)
