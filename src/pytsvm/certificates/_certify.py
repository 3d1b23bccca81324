"""Certificates for a model that is already fitted."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_outlier_detector, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from pytsvm._support import Rows, check_parameters, has_own_fit, in_memory
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._flow import certify_fitted
from pytsvm.certificates._models import check_stated_kernel, is_kernel_model, model_name
from pytsvm.certificates._options import CERTIFY_RULES
from pytsvm.certificates._plan import Options
from pytsvm.certificates._planning import choose_method
from pytsvm.certificates._rows import given_labels, ordinary_labels
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._scores import ThresholdClassifier
from pytsvm.certificates.goals import FalseAlarms, Goal
from pytsvm.certificates.methods import (
    METHODS,
    NOVELTY_METHODS,
    BoundaryCount,
    HoldOut,
    Method,
    PickToLearn,
)


def certify(
    fitted: BaseEstimator,
    X: Rows,
    y: ArrayLike | None = None,
    method: str = "pac-bayes",
    delta: float = 0.01,
    n_candidates: int | None = None,
    groups: ArrayLike | None = None,
    *,
    by: Any = None,
    allow_copies: bool = False,
    assume: list[str] | None = None,
    keep: list[str | int] | None = None,
) -> Certificate:
    """Prove a limit on the error of a model that is already fitted.

    The function cannot see how the model came about, so read the certificate's assumptions.
    `CertifiedClassifier` needs fewer, and gives tighter bounds.

    For an outlier detector, leave `y` out: the limit is then on its false alarms, by
    "support-count" for a `OneClassSVM` (pytsvm's or scikit-learn's) or by "holdout" for any. A
    regressor is refused; `CertifiedRegressor` takes a fitted one.

    Parameters
    ----------
    fitted : classifier or outlier detector
        The model. It is not changed.
    X : array-like, sparse matrix or data frame
        The rows: unseen ones for "holdout", the training rows in their order for "support-count",
        and either for "pac-bayes".
    y : array-like of shape (n_samples,), default=None
        Their labels, which only an outlier detector does without.
    method : {"pac-bayes", "support-count", "holdout"}, default="pac-bayes"
        "pac-bayes" takes a binary SVM or twin SVM, and "support-count" a binary SVC;
        `sklearn.svm.SVC` counts as one. "holdout" takes any classifier or Pipeline.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    n_candidates : int, default=None
        From how many candidates, listed in advance, the model was chosen with these rows; 1 if
        there was no choice. "pac-bayes" counts distinct kernels only, and "support-count" needs
        the number. Unless it is given and `gamma` is a number, the bound pays for every possible
        `gamma`, which costs 44 nats.
    groups : array-like of shape (n_samples,) or str, default=None
        For "holdout", each row's patient, site or other unit, if these and not the rows are
        independent. The model must have seen no row of any of them. Each group counts once.
    by, allow_copies, assume, keep
        As for `CertifiedClassifier`. Only "holdout" takes `by`.

    Returns
    -------
    Certificate
        Its `risk_bound` limits the error rate of ``fitted.predict``, or without `y` the share of
        new rows that it flags as outliers.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.svm import SVC
    >>> from pytsvm import certify
    >>> X, y = make_blobs(1000, centers=[[-3, 0], [3, 0]], random_state=0)
    >>> model = SVC(gamma=0.1).fit(X, y)
    >>> certify(model, X, y, n_candidates=1).risk_bound < 0.1
    True
    """
    values = {
        "delta": delta,
        "n_candidates": n_candidates,
        "allow_copies": allow_copies,
        "assume": assume,
        "keep": keep,
    }
    check_parameters("certify", CERTIFY_RULES, {"fitted": fitted, "method": method, **values})
    options = Options(
        float(delta),
        allow_copies=allow_copies,
        assume=assume,
        keep=keep,
        n_candidates=n_candidates and int(n_candidates),
    )
    if hasattr(fitted, "__sklearn_tags__") and is_regressor(fitted):
        raise ValueError(
            f"certify needs a classifier or an outlier detector, and {model_name(fitted)} is a "
            "regressor. On rows that it has not seen, use CertifiedRegressor("
            "sklearn.frozen.FrozenEstimator(fitted)).fit(X, y)."
        )
    is_detector = hasattr(fitted, "__sklearn_tags__") and is_outlier_detector(fitted)
    goal: Goal
    if y is None and is_detector:
        if method not in NOVELTY_METHODS:
            raise ValueError(
                f"method={method!r} has no proof for false alarms. Use method="
                f"{BoundaryCount.name!r} with a OneClassSVM's training rows and n_candidates, or "
                f"method={HoldOut.name!r} with rows that the model has not seen."
            )
        methods, labels, goal = NOVELTY_METHODS, ordinary_labels(X), FalseAlarms()
    else:
        methods, labels = METHODS, given_labels(y)
        goal = Goal(np.unique(labels))
    sample = Sample.of(X, labels, y, groups=groups, by=by)
    chosen = choose_method(method, methods, goal, sample, fitted)
    _check_model(fitted, chosen, goal)
    _check_labels(fitted, goal, chosen, is_detector)
    if isinstance(chosen, HoldOut) and goal.has_classes:
        goal = Goal(_with_known_classes(goal.classes, fitted))
    if not isinstance(chosen, HoldOut):
        sample = dataclasses.replace(sample, X=in_memory(sample.X))
    certified = certify_fitted(chosen, options, fitted, sample, goal)
    if (
        is_detector
        and (unseen := certified.fit.unseen)
        and not np.isin(unseen.predicted, (-1, 1)).all()
    ):
        raise ValueError(f"This {model_name(fitted)} must predict -1 for an outlier, and else 1.")
    return certified.certificate


def _with_known_classes(seen: np.ndarray, fitted: BaseEstimator) -> np.ndarray:
    """A class that these rows happen to lack still counts in the balanced error."""
    known = np.asarray(getattr(fitted, "classes_", ())).tolist()
    absent = [label for label in known if label not in seen.tolist()]
    return np.unique(np.concatenate([seen, absent])) if absent else seen


def _check_model(fitted: BaseEstimator, method: Method, goal: Goal) -> None:
    if hasattr(fitted, "__sklearn_tags__"):
        check_is_fitted(fitted)
        if is_outlier_detector(fitted) and goal.has_classes and not isinstance(method, HoldOut):
            raise ValueError("To certify an outlier detector's false alarms, leave y out.")
    if not method.evidence.fitted_proviso:
        *others, last = (
            repr(name) for name, each in METHODS.items() if each.evidence.fitted_proviso
        )
        raise ValueError(
            f"method={method.name!r} has to do the fitting itself: use CertifiedClassifier(method="
            f"{method.name!r}). A fitted model takes {', '.join(others)} or {last}."
        )
    if isinstance(method, HoldOut):
        return
    if isinstance(fitted, Pipeline | AutoEstimator):
        reason: str | None = "a Pipeline's transformers may have learnt from these rows"
    elif isinstance(fitted, ThresholdClassifier):
        reason = "a ThresholdClassifier does not predict by the sign of its model's planes"
    elif is_kernel_model(fitted) and fitted.kernel == "poly" and has_own_fit(fitted):
        reason = f"the fit of this {model_name(fitted)} may have chosen its degree or coef0"
    else:
        reason = method.obstacle(fitted, len(getattr(fitted, "classes_", ())))
    if reason is not None and isinstance(method, BoundaryCount):
        raise method.refusal(reason)
    if reason is not None:
        raise ValueError(
            f"method={method.name!r} does not apply: {reason}. Use certify with method="
            f"{HoldOut.name!r} on rows that the model has not seen, or fit it inside "
            f"CertifiedClassifier, whose method={PickToLearn.name!r} takes any classifier."
        )
    check_stated_kernel(fitted)


def _check_labels(fitted: BaseEstimator, goal: Goal, method: Method, is_detector: bool) -> None:
    """A hold-out bound counts a label that the model never saw as an error."""
    given = goal.classes.tolist()
    if is_detector and not set(given) <= {-1, 1}:
        raise ValueError(
            f"A detector predicts -1 for an outlier and 1 for an ordinary row, and y has "
            f"{given[:10]}. Write the labels so, or give ordinary rows and leave y out."
        )
    if is_detector or not hasattr(fitted, "classes_"):
        return
    known = np.asarray(fitted.classes_).tolist()
    unknown = [label for label in given if label not in known]
    if unknown and (not isinstance(method, HoldOut) or unknown == given):
        raise ValueError(
            f"y has the label {unknown[0]!r}, which is not among the model's classes, "
            f"{known[:10]}. Only method={HoldOut.name!r} takes further classes beside the "
            "model's."
        )
