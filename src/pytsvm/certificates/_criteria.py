"""What tuning minimises, as scikit-learn's scorers."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, is_regressor
from sklearn.metrics import make_scorer

from pytsvm._support import Floats, Rows, final_step
from pytsvm.certificates._scores import as_class_scores, best_less_second, leads, signed_scores


class Criterion(NamedTuple):
    """How far the score of a scorer is below its best."""

    name: str
    scorer: Any
    best_score: float = 1.0
    loss: Callable[[np.ndarray, Floats], Floats] | None = None  # the same, for `AutoSVC.fit`


ERROR_RATE = Criterion("error rate", "accuracy")
MEAN_ABSOLUTE_ERROR = Criterion("mean absolute error", "neg_mean_absolute_error", best_score=0.0)


def cost_criterion(y: np.ndarray, costs: Floats | None = None) -> Criterion:
    """Weigh an error by the cost of the row's class in y, or else so that classes count alike."""
    classes, sizes = np.unique(y, return_counts=True)
    weights = sizes.mean() / sizes if costs is None else costs
    scorer = _scorer_for(_weighted_accuracy, classes, weights=weights)
    return Criterion("balanced error" if costs is None else "cost", scorer)


def ranking_criterion(classes: np.ndarray) -> Criterion:
    scorer = _scorer_for(_area_under_roc, classes, reads_scores=True)
    return Criterion("1 - area under the ROC curve", scorer, loss=_misranked)


def abstention_criterion() -> Criterion:
    """An error counts by the share of rows that are rejected before it.

    The mean is the area under the generalised risk-coverage curve (Traub and others, 2024).
    """

    return Criterion("area under the risk-coverage curve", _sureness, loss=_ranked_errors)


def is_balanced(estimator: BaseEstimator) -> bool:
    """Return whether the model, or one inside it, weighs its classes so that they count alike."""
    return any(
        name.endswith("class_weight") and isinstance(value, str) and value.startswith("balanced")
        for name, value in final_step(estimator).get_params().items()
    )


def tuning_scorer(estimator: BaseEstimator, y: np.ndarray) -> Any:
    """Return the scorer for a search on these labels. Accuracy would undo balanced weights."""
    if is_regressor(estimator):
        return MEAN_ABSOLUTE_ERROR.scorer
    return cost_criterion(y).scorer if is_balanced(estimator) else ERROR_RATE.scorer


def _scorer_for(
    metric: Callable[..., float], classes: np.ndarray, reads_scores: bool = False, **terms: Any
) -> Any:
    """Make a scorer of `metric(y, answers, classes, ...)`, on a model's labels or its scores."""
    if isinstance(classes[0], bytes):  # scikit-learn's scorers, which share more work, refuse them
        return functools.partial(_score, metric, classes, reads_scores, terms)
    methods = ("decision_function", "predict_proba", "predict") if reads_scores else "predict"
    return make_scorer(metric, response_method=methods, classes=classes, **terms)


def _score(
    metric: Callable[..., float],
    classes: np.ndarray,
    reads_scores: bool,
    terms: dict[str, Any],
    model: BaseEstimator,
    X: Rows,
    y: np.ndarray,
) -> float:
    answers = signed_scores(model, X, classes) if reads_scores else model.predict(X)
    return metric(y, answers, classes, **terms)


def _weighted_accuracy(
    y: np.ndarray,
    predicted: np.ndarray,
    classes: np.ndarray,
    weights: Floats,
    sample_weight: Floats | None = None,
) -> float:
    # The weights come from all folds together, since a rare class may be missing from one.
    losses = (predicted != y) * weights[np.searchsorted(classes, y)]
    return 1 - float(np.average(losses, weights=sample_weight))


def _ranked_errors(is_wrong: np.ndarray, scores: Floats) -> Floats:
    return is_wrong * _shares_below(best_less_second(as_class_scores(scores)))


def _misranked(is_wrong: np.ndarray, scores: Floats) -> Floats:
    """Return the share of the other class that each row is on the wrong side of.

    Over either class, the mean is 1 − the area under the ROC curve.
    """
    is_second = (scores > 0) != is_wrong
    shares = np.zeros(len(scores))
    for own, sign in ((is_second, -1), (~is_second, 1)):
        n_passed = rankdata(sign * scores)[own] - rankdata(sign * scores[own])
        shares[own] = n_passed / max(np.count_nonzero(~own), 1)
    return shares


def _sureness(model: BaseEstimator, X: Rows, y: np.ndarray) -> float:
    return 1 - float(np.mean((model.predict(X) != y) * _shares_below(leads(model, X))))


def _shares_below(values: Floats) -> Floats:
    return rankdata(values) / len(values)


def _area_under_roc(
    y: np.ndarray, scores: np.ndarray, classes: np.ndarray, sample_weight: Floats | None = None
) -> float:
    """Return Mann and Whitney's statistic, or ½ for a fold that lacks a class.

    The required rate counts each row once, so this does too.
    """
    is_second = y == classes[1]
    n_second, n_first = is_second.sum(), (~is_second).sum()
    if n_first == 0 or n_second == 0:
        return 0.5
    ranks = rankdata(scores if scores.dtype.kind == "f" else scores == classes[1])
    return float((ranks[is_second].sum() - n_second * (n_second + 1) / 2) / (n_second * n_first))
