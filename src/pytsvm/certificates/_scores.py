"""A model's scores, and a model that cuts them at another point than zero."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from pytsvm._lowering import lower, with_threshold
from pytsvm._predictor import Predictor
from pytsvm._support import Floats, Rows, StateReader, final_step, public_in

# Scores are kept within this size, and NaN counts as 0, so that any two can be compared.
_LARGEST_SCORE = 1e300
# A threshold that every score is above.
BELOW_ALL = -10 * _LARGEST_SCORE


def class_scores(model: BaseEstimator, X: Rows) -> Floats | None:
    """Return one column for each of the model's classes, if it has such scores."""
    n_classes = len(getattr(model, "classes_", ()))
    by_pairs = n_classes > 2 and getattr(final_step(model), "decision_function_shape", "") == "ovo"
    for name in ("predict_proba",) if by_pairs else ("decision_function", "predict_proba"):
        if n_classes > 1 and hasattr(model, name):
            scores = as_class_scores(getattr(model, name)(X))
            if scores.shape[1] == n_classes:
                return scores
    return None


def as_class_scores(answers: Any) -> Floats:
    """Give a model of two classes, which has one score, a column for each of them."""
    scores = np.asarray(answers, dtype=float)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def signed_scores(model: BaseEstimator, X: Rows, classes: np.ndarray) -> Floats:
    """Return the second class's score less the first's, or ±1 for a model without scores."""
    scores = class_scores(model, X)
    if scores is None:
        return np.where(np.asarray(model.predict(X)) == classes[1], 1.0, -1.0)
    # `classes` is sorted, and the model's may not be.
    return second_less_first(scores[:, np.argsort(model.classes_)])


def second_less_first(scores: Floats) -> Floats:
    return _gap(scores[:, 1], scores[:, 0])


def leads(model: BaseEstimator, X: Rows) -> Floats:
    """Return the best class's score less the second best, or 1 for a model without scores."""
    scores = class_scores(model, X)
    if scores is None:
        return np.ones(len(np.asarray(model.predict(X))))
    return best_less_second(scores)


def best_less_second(scores: Floats) -> Floats:
    ranked = np.sort(scores, axis=1)
    return _gap(ranked[:, -1], ranked[:, -2])


def _gap(higher: Floats, lower: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.clip(np.nan_to_num(higher - lower), -_LARGEST_SCORE, _LARGEST_SCORE)


def just_below(values: Floats | np.float64, scores: Floats) -> Floats:
    """Lower the values by more than rounding can move one of `scores`, even in single precision."""
    return values - 1e-6 * np.maximum(np.abs(values), np.median(np.abs(scores))) - 1e-12


@public_in("pytsvm.certificates")
class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """A fitted classifier of two classes, which predicts the second from `threshold_` up.

    It is the last step of a certified model whose goal moved the threshold. The fitted attributes
    of `estimator`, such as `support_`, can be read from it too. It cannot be fitted again.

    Attributes
    ----------
    estimator : classifier
        The fitted model, without the threshold.
    threshold_ : float
        What `decision_function` takes off that model's score.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> X, y = make_moons(400, noise=0.4, random_state=0)
    >>> step = CertifiedClassifier(SVC(), min_recall={1: 0.9}).fit(X, y).estimator_
    >>> type(step).__name__, step.threshold_ < 0
    ('ThresholdClassifier', True)
    """

    threshold_: float

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    @classmethod
    def _of(cls, fitted: BaseEstimator, threshold: float) -> "ThresholdClassifier":
        model = cls(fitted)
        model.threshold_ = float(threshold)
        return model

    @property
    def classes_(self) -> np.ndarray:
        """In the order in which the threshold was certified, whatever order `estimator` has."""
        return np.sort(self.estimator.classes_)

    def fit(self, X: Rows, y: Any = None) -> NoReturn:
        raise ValueError(
            "This model's threshold belongs to one fit. Fit the CertifiedClassifier again, or "
            "fit the model without a threshold, which is this step's `estimator`."
        )

    def decision_function(self, X: Rows) -> Floats:
        return signed_scores(self.estimator, X, self.classes_) - self.threshold_

    def predict(self, X: Rows) -> np.ndarray:
        return self.classes_[(self.decision_function(X) >= 0).astype(int)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Rows) -> Floats:
        """Return the model's own probabilities, which know nothing of the threshold."""
        return np.asarray(self.estimator.predict_proba(X))[:, np.argsort(self.estimator.classes_)]

    def __getattr__(self, name: str) -> Any:
        # The bare intercept, taken for this model's, would give other predictions than `predict`.
        if name.endswith("_") and not name.startswith("_") and name != "intercept_":
            return getattr(self.estimator, name)
        raise AttributeError(
            f"A ThresholdClassifier has no {name!r}. The model without the threshold is its "
            "`estimator`."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _lower(self) -> Predictor:
        return with_threshold(lower(self.estimator), self.threshold_)

    def _get_state(self) -> dict[str, Any]:
        return {"threshold": self.threshold_}

    def _set_state(self, state: Mapping[str, Any]) -> None:
        reader = StateReader(state)
        if len(getattr(self.estimator, "classes_", ())) != 2:
            reader.refuse("threshold", "is not that of a fitted classifier of two classes")
        self.threshold_ = reader.scalar("threshold", float, BELOW_ALL)
