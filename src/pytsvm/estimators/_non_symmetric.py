"""Feng's non-symmetric SVM."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from pytsvm._engine import DecisionRule, Fit, Problem
from pytsvm._support import POSITIVE_OR_INFINITE, StateReader, one_of, public_in
from pytsvm.estimators import _classes, _pairwise, _support_vectors
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._parameters import SHARED_RULES
from pytsvm.estimators._weights import TrainingSummary


@public_in("pytsvm")
@with_shared_docs
class NonSymmetricSVC(ClassifierMixin, KernelEstimator):
    """An SVM whose boundary is moved towards the class that lies closer to it.

    A class that is spread widely leaves more unseen room beyond its last training row. With ``d₊``
    and ``d₋`` the classes' weighted mean distances from the SVM's plane and ``L = d₋/d₊``, the
    boundary moves to the share ``λ`` of the way from the negative margin to the positive one. If
    either mean is not positive, it stays where it is. The theory is for separable classes.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the SVM's loss. ``inf`` asks for a hard margin.
    rule : {"sqrt", "feng"}, default="sqrt"
        "sqrt" is ``λ = √L/(1 + √L)``, the best fixed ratio for uniform classes. "feng" is
        ``λ = L/(1 + L)``, Eq. 9 of Feng's paper.
    {kernel_parameters}
    {solver_parameters}
    cache_size : float or "auto", default=200
        The budget in MB for kernel values. "auto" is a quarter of the machine's memory.
    random_state : int or RandomState, default=None
        Not used: the fit draws nothing at random.

    Attributes
    ----------
    {support_attributes}
    {shared_attributes}

    Examples
    --------
    >>> from pytsvm import NonSymmetricSVC
    >>> X, y = [[-17.0], [-1.0], [1.0], [1.0]], [0, 0, 1, 1]
    >>> model = NonSymmetricSVC(kernel="linear", C=100).fit(X, y)
    >>> round(float(-model.intercept_[0] / model.coef_[0, 0]), 2)
    0.5
    """

    _task = "classification"
    _parameter_rules = SHARED_RULES | {"C": POSITIVE_OR_INFINITE, "rule": one_of("sqrt", "feng")}
    _attribute_groups = (_classes, _support_vectors)

    def __init__(
        self,
        *,
        C: float = 1.0,
        rule: str = "sqrt",
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        cache_size: float | str = 200,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.rule = rule
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    decision_function = _classes.decision_function
    _objectives = _classes.objectives

    def _objective_table(self, n_classes: int) -> ObjectiveTable:
        return _pairwise.objective_table(n_classes, self.C)

    def _problem(self, summary: TrainingSummary) -> Problem:
        n_classes = len(summary.classes)
        planes = _classes.plane_problems(self, n_classes)
        return Problem(planes, _decision_rule(n_classes), refine=self._move_boundaries)

    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        rule = replace(_decision_rule(len(reader.classes())), earlier_wins_boundary=True)
        return _classes.with_stored_ties(rule, reader)

    def _move_boundaries(self, fit: Fit) -> Fit:
        """Subtract from each bias 2λ − 1, the SVM's value on the new boundary."""
        signs = fit.planes.problems.terms["target"]
        distances = signs * fit.planes.term_means
        positive = np.where(signs == 1, distances, 0.0).sum(axis=1)
        negative = np.where(signs == -1, distances, 0.0).sum(axis=1)
        moves = (positive > 0) & (negative > 0)
        ratio = np.divide(negative, positive, out=np.ones(len(moves)), where=moves)
        if self.rule == "sqrt":
            ratio = np.sqrt(ratio)
        bias = fit.planes.bias - (ratio - 1) / (ratio + 1)
        return replace(fit, planes=fit.planes.with_bias(bias))


def _decision_rule(n_classes: int) -> DecisionRule:
    return DecisionRule("svm", n_classes, n_classes * (n_classes - 1) // 2)
