"""Support vector regression (Vapnik, 1995)."""

from typing import Any

from sklearn.base import RegressorMixin

from pytsvm._engine import DecisionRule, PlaneProblems, Problem, RowLoss
from pytsvm._support import NOT_NEGATIVE, POSITIVE_OR_INFINITE, StateReader, public_in
from pytsvm.estimators import _support_vectors
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._parameters import ONE_PLANE_RULES
from pytsvm.estimators._weights import TrainingSummary

_RULE = DecisionRule("regression", n_classes=0, n_planes=1)


@public_in("pytsvm")
@with_shared_docs
class SVR(RegressorMixin, KernelEstimator):
    """Support vector regressor, with the interface of `sklearn.svm.SVR`.

    It minimises ``‖w‖²/2 + C Σ s·max(0, |y − g(x)| − epsilon)``, where ``s`` is a row's weight.
    `C` and `epsilon` are in the units of ``y``.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the loss. ``inf`` asks for every row to lie in the tube.
    epsilon : float, default=0.1
        The half-width of the tube, within which an error costs nothing.
    {kernel_parameters}
    {cache_parameters}
    {stopping_parameters}

    Attributes
    ----------
    {one_plane_attributes}

    Examples
    --------
    >>> from pytsvm import SVR
    >>> model = SVR(kernel="linear", C=10, epsilon=0.5).fit([[0], [1], [2], [4]], [0, 2, 4, 8])
    >>> model.predict([[0], [4]]).round(2).tolist()
    [0.5, 7.5]
    >>> model.support_.tolist()
    [0, 3]
    """

    _task = "regression"
    _parameter_rules = ONE_PLANE_RULES | {"C": POSITIVE_OR_INFINITE, "epsilon": NOT_NEGATIVE}
    _attribute_groups = (_support_vectors,)

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float | str = 200,
        verbose: bool = False,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_threads = n_threads

    def _problem(self, summary: TrainingSummary) -> Problem:
        planes = PlaneProblems.of([[0]], loss=RowLoss.ABSOLUTE, cost=self.C, epsilon=self.epsilon)
        return Problem(planes, _RULE)

    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        return _RULE
