"""ν-support vector regression (Schölkopf, Smola, Williamson and Bartlett, 2000)."""

from typing import Any

from sklearn.base import RegressorMixin

from pytsvm._engine import DecisionRule, PlaneProblems, Problem, RowLoss
from pytsvm._support import POSITIVE, StateReader, public_in
from pytsvm.estimators import _support_vectors
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._parameters import NU, ONE_PLANE_RULES
from pytsvm.estimators._weights import TrainingSummary

_RULE = DecisionRule("regression", n_classes=0, n_planes=1)


@public_in("pytsvm")
@with_shared_docs
class NuSVR(RegressorMixin, KernelEstimator):
    """Regressor that finds the width of its tube, with the interface of `sklearn.svm.NuSVR`.

    It minimises ``‖w‖²/2 + C Σ s·(nu·ε + max(0, |y − g(x)| − ε))`` over ``g`` and ``ε``, where
    ``s`` is a row's weight.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the rows lies outside the tube, and at least this share are support
        vectors. It is above 0 and at most 1.
    C : float, default=1.0
        The weight of the loss.
    {kernel_parameters}
    {cache_parameters}
    {stopping_parameters}

    Attributes
    ----------
    {one_plane_attributes}

    Examples
    --------
    >>> from pytsvm import NuSVR
    >>> model = NuSVR(kernel="linear", C=10).fit([[0], [1], [2], [4]], [0, 2, 4, 8])
    >>> model.predict([[3]]).round(2).tolist()
    [6.0]
    """

    _task = "regression"
    _parameter_rules = ONE_PLANE_RULES | {"nu": NU, "C": POSITIVE}
    _attribute_groups = (_support_vectors,)

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | str = 200,
        verbose: bool = False,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_threads = n_threads

    def _problem(self, summary: TrainingSummary) -> Problem:
        planes = PlaneProblems.of([[0]], loss=RowLoss.ABSOLUTE, cost=self.C, nu=self.nu)
        return Problem(planes, _RULE)

    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        return _RULE
