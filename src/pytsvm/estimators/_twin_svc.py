"""The twin SVM of Jayadeva, Khemchandani and Chandra (2007), with a ridge (Shao et al., 2011)."""

from typing import Any

from sklearn.base import ClassifierMixin

from pytsvm._support import NOT_NEGATIVE, public_in
from pytsvm.estimators import _classes, _twin_pairs, _twin_planes
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._parameters import TWIN_CLASSIFIER_RULES


@public_in("pytsvm")
@with_shared_docs
class TwinSVC(ClassifierMixin, KernelEstimator):
    """Twin support vector classifier.

    Each class gets a plane ``g`` that lies along it and keeps the other class at 1 or beyond, by
    minimising ``(ridge/2)‖w‖² + ½ Σ_own s·g(x)² + C Σ_other s·max(0, 1 − g(x))``, where ``s`` is a
    row's weight. A row goes to the class whose plane is nearer. The kernel must be positive
    semi-definite, which rules out "sigmoid", and "poly" with ``coef0 < 0``.

    Parameters
    ----------
    {twin_parameters}
    epsilon : float, default=0.0
        The own class's loss is ``½·s·max(0, |g(x)| − epsilon)²``, so that rows which lie within
        `epsilon` of their plane drop out of it. At 1 or above the planes are constants.
    {kernel_parameters}
    {solver_parameters}

    Attributes
    ----------
    {twin_attributes}
    {shared_attributes}

    Examples
    --------
    >>> from pytsvm import TwinSVC
    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], ["even", "even", "odd", "odd"]
    >>> model = TwinSVC().fit(X, y)
    >>> model.predict([[0.1, 0.1], [0.1, 0.9]]).tolist()
    ['even', 'odd']
    >>> model.plane_values([[0.1, 0.1]]).shape
    (1, 2)
    """

    _task = "classification"
    _parameter_rules = TWIN_CLASSIFIER_RULES | {"epsilon": NOT_NEGATIVE}
    _attribute_groups = (_classes, _twin_planes, _twin_pairs)
    _needs_definite_kernel = True

    def __init__(
        self,
        *,
        C1: float = 1.0,
        C2: float | None = None,
        ridge: float = 1.0,
        ridge2: float | None = None,
        epsilon: float = 0.0,
        penalty: str = "rkhs",
        distance: str = "raw",
        rank: int | None = None,
        multi_class: str = "ovo",
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        cache_size: float | str = "auto",
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.C1 = C1
        self.C2 = C2
        self.ridge = ridge
        self.ridge2 = ridge2
        self.epsilon = epsilon
        self.penalty = penalty
        self.distance = distance
        self.rank = rank
        self.multi_class = multi_class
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

    support_ = property(_twin_planes.support_)
    dual_coef_ = property(_twin_planes.dual_coef_)
    decision_function = _classes.decision_function
    plane_values = _twin_pairs.plane_values
    _objectives = _classes.objectives
    _problem = _twin_pairs.problem
    _stored_rule = _twin_pairs.stored_rule

    def _objective_table(self, n_classes: int) -> ObjectiveTable:
        costs, ridges = (self.C1, self.C2), (self.ridge, self.ridge2)
        table = _twin_pairs.objective_table("twin", n_classes, self.multi_class, costs, ridges)
        return table._replace(epsilon=self.epsilon)
