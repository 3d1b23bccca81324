"""ν-support vector classification (Schölkopf, Smola, Williamson and Bartlett, 2000)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from pytsvm._engine import CONVERGED, STALLED, Fit, Problem
from pytsvm._support import Floats, public_in
from pytsvm.estimators import _classes, _pairwise, _probabilities, _support_vectors
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._parameters import NU, PAIRWISE_RULES
from pytsvm.estimators._weights import TrainingSummary
from pytsvm.exceptions import Option, Refusal

# The solver finds 1 − ρ, so a margin ρ below this cannot be told from rounding.
_LEAST_MARGIN = 1e-12
# Of a sum of weights, as the core allows for it.
_ROUNDING = 1e-11


@public_in("pytsvm")
@with_shared_docs
class NuSVC(ClassifierMixin, KernelEstimator):
    """Classifier that finds the width of its margin, with the interface of `sklearn.svm.NuSVC`.

    It minimises ``‖w‖²/2 + Σ s·(max(0, ρ − y·g(x)) − nu·ρ)`` over ``g`` and ``ρ`` for each pair of
    classes, where ``s`` is a row's weight, and divides ``g`` by ``ρ``. That is the `SVC` with
    ``C = 1/ρ``.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of a pair's rows lies inside the margin or beyond it, and at least this
        share are support vectors. It is above 0, and at most twice the smaller class's share of
        the weight of any pair.
    {kernel_parameters}
    {solver_parameters}
    {cache_parameters}
    {voting_parameters}

    Attributes
    ----------
    {support_attributes}
    {probability_attributes}
    {shared_attributes}

    Examples
    --------
    >>> from pytsvm import NuSVC
    >>> model = NuSVC(kernel="linear").fit([[0.0], [1.0], [3.0], [4.0]], ["no", "no", "yes", "yes"])
    >>> model.predict([[0.5], [2.5]]).tolist()
    ['no', 'yes']
    """

    _task = "classification"
    _parameter_rules = PAIRWISE_RULES | {"nu": NU}
    _attribute_groups = (_classes, _probabilities, _support_vectors)

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float | str = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_threads = n_threads

    decision_function = _classes.decision_function
    predict_proba = _probabilities.predict_proba
    predict_log_proba = _probabilities.predict_log_proba
    _objectives = _classes.objectives
    _current_model = _pairwise.current_model
    _stored_rule = _pairwise.stored_rule

    def _objective_table(self, n_classes: int) -> ObjectiveTable:
        # This is the weight of the loss before the plane is divided by its margin.
        return _pairwise.objective_table(n_classes, C=1.0)

    def _problem(self, summary: TrainingSummary) -> Problem:
        _check_feasible(self.nu, summary.class_totals)
        n_classes = len(summary.classes)
        planes = _classes.plane_problems(self, n_classes)
        planes.terms["nu"] = self.nu
        return Problem(planes, _pairwise.voting_rule(self, n_classes), refine=_stall_without_margin)


def _stall_without_margin(fit: Fit) -> Fit:
    """Count a plane without a margin as stalled, even if its violation has rounded to 0."""
    summary = fit.planes.summary.copy()
    is_lost = (summary["status"] == CONVERGED) & (1 - summary["tube"] < _LEAST_MARGIN)
    if not is_lost.any():
        return fit
    summary["status"][is_lost], summary["kkt_violation"][is_lost] = STALLED, 1.0
    return replace(fit, planes=replace(fit.planes, summary=summary))


def _check_feasible(nu: float, class_totals: Floats) -> None:
    # Each class of a pair supplies half of the multipliers' sum, so the lighter one limits nu.
    totals = class_totals[class_totals > 0]
    with np.errstate(invalid="ignore", over="ignore"):
        limit = 2 / (1 + totals.max() / totals.min())
    if nu > limit * (1 + _ROUNDING):
        shown = math.floor(1e6 * limit) / 1e6
        raise Refusal(
            f"specified nu is infeasible: it can be at most {shown:f} here, twice the smaller "
            "class's share of the weight of a pair of classes. Use a smaller ",
            Option("nu"),
            ", or ",
            Option("class_weight", "balanced"),
            ".",
        )
