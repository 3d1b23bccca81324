"""Certificates for any other model, from a column of its output."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._columns import is_prediction_name, quoted
from pytsvm._support import (
    NONE,
    Rows,
    check_labels,
    check_order,
    check_parameters,
    check_targets,
    in_memory,
)
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._flow import certificate_of
from pytsvm.certificates._limits import PROBABILITY
from pytsvm.certificates._options import ROW_RULES
from pytsvm.certificates._plan import Options
from pytsvm.certificates._planning import plan_for_fitted
from pytsvm.certificates._rows import given_labels
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.guards import (
    guard_predictions,
    provisos_beside,
    refuse_drift,
    unread_dates,
)
from pytsvm.certificates.methods import HoldOut
from pytsvm.exceptions import Option, Refusal

_COVERAGE = 0.9
# Fewer rows of a class may all get an answer that is no class by chance.
_ENOUGH_ROWS = 10


class _Column(BaseEstimator):
    """A model whose rows are their own numbers, and which looks its predictions up."""

    def __init__(self, predicted: np.ndarray) -> None:
        self.predicted = predicted

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predicted[X[:, 0]]


def certify_predictions(
    y: ArrayLike,
    predicted: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    by: Any = None,
    delta: float = 0.01,
    coverage: float | None = None,
    X: Rows | None = None,
    allow_copies: bool = False,
    assume: list[str] | None = None,
    keep: list[str] | None = None,
) -> Certificate:
    """Prove limits on the error of any model, from its predictions for rows that it has not seen.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The true labels or numbers.
    predicted : array-like of shape (n_samples,)
        What the model said. It must have been neither fitted nor tuned on these rows.
    groups : array-like of shape (n_samples,), default=None
        Each row's patient, site or other unit, if these and not the rows are independent.
    by : Series or data frame, default=None
        Columns in whose categories or bands each rate is limited too.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    coverage : float, default=None
        For numbers, the least share of new rows within the interval about the prediction. If y
        has fractions it is 0.9 by default; whole numbers are classes unless it is given.
    X : array-like or data frame, default=None
        The rows' other columns. They are only searched for copies, identifiers and leaks.
    allow_copies, assume, keep
        As for `CertifiedClassifier`.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> from pytsvm import certify_predictions
    >>> y, predicted = ["sick"] * 100 + ["well"] * 300, ["sick"] * 90 + ["well"] * 310
    >>> certify_predictions(y, predicted).bound("recall", "sick").text
    'at least 79.8% (observed 90.0%, on 100)'
    """
    rules = ROW_RULES | {"coverage": NONE | PROBABILITY}
    values = {"delta": delta, "allow_copies": allow_copies, "assume": assume, "keep": keep}
    check_parameters("certify_predictions", rules, values | {"coverage": coverage})
    y, predicted, X = in_memory(y), in_memory(predicted), in_memory(X)
    check_order(X=X, y=y, predicted=predicted)
    _refuse_swapped(y, predicted)
    if coverage is not None or _has_fractions(y) or np.asarray(y).dtype.kind == "m":
        truth, said = check_targets(y), check_targets(predicted)
        goal: Goal = Interval(coverage=float(coverage or _COVERAGE))
    else:
        truth = given_labels(y)
        goal = Goal(np.unique(truth))
        said = _labels(predicted)
    if len(said) != len(truth):
        raise ValueError(f"y has {len(truth):,} rows, but predicted has {len(said):,}.")
    if goal.has_classes:
        _refuse_other_coding(said, truth)
    indexed = y if hasattr(y, "iloc") else predicted
    places = np.arange(len(said))[:, None]
    rows = Sample.of(places[:, :0] if X is None else X, truth, indexed, groups=groups, by=by)
    options = Options(float(delta), allow_copies=allow_copies, assume=assume, keep=keep)
    guard_predictions(said, rows, options, goal.has_classes)
    plan = plan_for_fitted(options, _Column(said), dataclasses.replace(rows, X=places), goal)
    fit = HoldOut().run_on_fitted(plan)
    certificate = certificate_of(plan, fit, provisos_beside(rows, goal.has_classes))
    refuse_drift(plan, fit, certificate, unread_dates(rows, has_model=False))
    record = dataclasses.replace(certificate.record, model="model", data_digest=None)
    return dataclasses.replace(certificate, record=record)


def _refuse_swapped(y: object, predicted: object) -> None:
    """Each class's precision would be signed as its recall."""
    of_y, other = (getattr(each, "name", None) for each in (y, predicted))
    are_named = isinstance(of_y, str) and isinstance(other, str)
    if are_named and is_prediction_name(str(of_y)) and not is_prediction_name(str(other)):
        raise ValueError(
            f"y is named {quoted(of_y)} and predicted {quoted(other)}, as if they were swapped. "
            "Give the true values first, or if y holds them, rename it."
        )


def _has_fractions(values: ArrayLike) -> bool:
    array = np.asarray(values)
    return array.dtype.kind == "f" and bool(np.any(array > np.floor(array)))


def _labels(predicted: ArrayLike) -> np.ndarray:
    if _has_fractions(predicted):
        raise Refusal(
            "The predictions have fractions, and y has classes. Turn scores into classes at a "
            "threshold that was chosen beforehand, or for an interval about a number give ",
            Option("coverage"),
            ".",
        )
    import pandas as pd

    if np.any(pd.isna(np.asarray(predicted, dtype=object))):
        raise ValueError("Some predictions are missing. Give each row one, or a class for none.")
    try:
        return check_labels(predicted)
    except ValueError as error:
        raise ValueError(f"The predictions are no labels. Taken for y: {error}") from error


def _refuse_other_coding(said: np.ndarray, truth: np.ndarray) -> None:
    """A prediction that is no class counts as an error, unless it seems to stand for a class."""
    answers, given = np.unique(said, return_inverse=True)
    classes, own = np.unique(truth, return_inverse=True)
    found, known = answers.tolist(), classes.tolist()
    if len(known) < 2 or set(known) <= set(found):
        return
    is_foreign = np.array([answer not in known for answer in found])[given]
    n_foreign, n_rows = np.bincount(own, is_foreign), np.bincount(own)
    if is_foreign.all() or np.any((2 * n_foreign > n_rows) & (n_rows >= _ENOUGH_ROWS)):
        raise ValueError(
            f"The predictions are {found[:10]}, and y has the classes {known[:10]}. Write both in "
            "the same way."
        )
