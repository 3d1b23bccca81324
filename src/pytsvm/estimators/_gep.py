"""The generalised eigenvalue proximal SVM of Mangasarian and Wild (2006)."""

from typing import Any

from sklearn.base import ClassifierMixin

from pytsvm._engine import Eigenvectors
from pytsvm._support import public_in
from pytsvm.estimators import _classes, _twin_pairs, _twin_planes
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._parameters import TWIN_CLASSIFIER_RULES
from pytsvm.estimators._setup import Setup

_RULES = {
    name: rule
    for name, rule in TWIN_CLASSIFIER_RULES.items()
    if name not in ("C1", "C2", "ridge2", "penalty", "class_weight", "cache_size")
}


@public_in("pytsvm")
@with_shared_docs
class GEPSVC(ClassifierMixin, KernelEstimator):
    """Twin classifier whose planes are generalised eigenvectors.

    Each class gets the plane ``g`` that minimises
    ``(Σ_own s·g(x)² + ridge·‖v‖²) / Σ_other s·g(x)²``, where ``s`` is a row's weight and ``v``
    holds the bias and the coefficients of the kernel values, or of the features under the linear
    kernel. It is scaled to a mean square of 1 on the other class. A row goes to the class whose
    plane is nearer. With a kernel, the time grows with the cube of the rows unless `rank` is set.

    Parameters
    ----------
    ridge : float, default=1e-4
        The weight of the penalty. It must be above 0.
    distance : {"perpendicular", "raw"}, default="perpendicular"
        "perpendicular" divides each plane's value by its norm before the two are compared.
    {multi_class_parameter}
    {rank_parameters}
    {kernel_parameters}
    {stopping_parameters}

    Attributes
    ----------
    {twin_attributes}
    {shared_attributes}

    Examples
    --------
    >>> from pytsvm import GEPSVC
    >>> X = [[-2, -2], [-1, -1], [1, 1], [2, 2], [-2, 2], [-1, 1], [1, -1], [2, -2]]
    >>> model = GEPSVC(kernel="linear").fit(X, ["rising"] * 4 + ["falling"] * 4)
    >>> model.predict([[-9, -8], [5, -6]]).tolist()
    ['rising', 'falling']
    """

    _task = "classification"
    _parameter_rules = _RULES
    _attribute_groups = (_classes, _twin_planes, _twin_pairs)
    _needs_definite_kernel = True

    # The back end divides the two squared losses, so the weight of a whole class would cancel.
    class_weight = None

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        ridge: float = 1e-4,
        rank: int | None = None,
        distance: str = "perpendicular",
        multi_class: str = "ovo",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int = -1,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.ridge = ridge
        self.rank = rank
        self.distance = distance
        self.multi_class = multi_class
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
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
        costs, ridges = (1.0, None), (self.ridge, None)
        return _twin_pairs.objective_table(
            "least_squares_twin", n_classes, self.multi_class, costs, ridges
        )

    def _setup(self) -> Setup:
        return super()._setup()._replace(penalty="coef", backend=Eigenvectors)
