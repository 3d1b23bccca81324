"""The support vector classifier."""

from typing import Any

from sklearn.base import ClassifierMixin

from pytsvm._engine import Problem
from pytsvm._support import POSITIVE_OR_INFINITE, public_in
from pytsvm.estimators import _classes, _pairwise, _probabilities, _support_vectors
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._parameters import PAIRWISE_RULES
from pytsvm.estimators._weights import TrainingSummary


@public_in("pytsvm")
@with_shared_docs
class SVC(ClassifierMixin, KernelEstimator):
    """Support vector classifier, with the interface of `sklearn.svm.SVC`.

    It minimises ``‖w‖²/2 + C Σ s·max(0, 1 − y·g(x))`` for each pair of classes, where ``s`` is a
    row's weight, and the pairs vote.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. ``inf`` asks for a hard margin.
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
    >>> from pytsvm import SVC
    >>> model = SVC(kernel="linear").fit([[0.0], [1.0], [3.0], [4.0]], ["no", "no", "yes", "yes"])
    >>> model.predict([[0.5], [2.5]]).tolist()
    ['no', 'yes']
    >>> model.support_.tolist()
    [1, 2]
    """

    _task = "classification"
    _parameter_rules = PAIRWISE_RULES | {"C": POSITIVE_OR_INFINITE}
    _attribute_groups = (_classes, _probabilities, _support_vectors)

    def __init__(
        self,
        *,
        C: float = 1.0,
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
        self.C = C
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
        return _pairwise.objective_table(n_classes, self.C)

    def _problem(self, summary: TrainingSummary) -> Problem:
        n_classes = len(summary.classes)
        planes = _classes.plane_problems(self, n_classes)
        return Problem(planes, _pairwise.voting_rule(self, n_classes))
