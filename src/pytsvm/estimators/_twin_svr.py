"""The ε-twin support vector regression of Shao, Zhang, Yang, Jing and Deng (2013)."""

from typing import Any

from sklearn.base import RegressorMixin

from pytsvm._engine import DecisionRule, PlaneProblems, Problem, RowLoss
from pytsvm._support import NONE, NOT_NEGATIVE, Floats, StateReader, public_in
from pytsvm.estimators import _twin_planes
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._parameters import TWIN_RULES
from pytsvm.estimators._weights import TrainingSummary

_RULE = DecisionRule("regression", n_classes=0, n_planes=2)


@public_in("pytsvm")
@with_shared_docs
class TwinSVR(RegressorMixin, KernelEstimator):
    """Twin support vector regressor, which predicts the mean of a lower and an upper plane.

    The lower plane minimises
    ``(ridge/2)‖w‖² + ½ Σ s·(y − g(x))² + C1 Σ s·max(0, g(x) − y − epsilon1)``, where ``s`` is a
    row's weight. The upper one has `ridge2`, `C2` and ``y − g(x) − epsilon2`` in their places. The
    Cs and the epsilons are in the units of ``y``. The kernel must be positive semi-definite.

    Parameters
    ----------
    C1 : float, default=1.0
        The weight of the loss of the lower plane where it lies above a target.
    C2 : float, default=None
        The same for the upper plane, where it lies below one. None means `C1`.
    epsilon1 : float, default=0.1
        How far the lower plane may lie above a target before that loss begins.
    epsilon2 : float, default=None
        The same for the upper plane. None means `epsilon1`.
    {penalty_parameters}
    {rank_parameters}
    {kernel_parameters}
    {stopping_parameters}

    Attributes
    ----------
    {twin_plane_attributes}
    n_iter_ : ndarray of shape (2,)
        The solver's steps for each plane.
    {fit_attributes}

    Examples
    --------
    >>> from pytsvm import TwinSVR
    >>> model = TwinSVR(kernel="linear", ridge=1e-3).fit([[0], [0], [2], [2]], [0, 2, 4, 6])
    >>> model.predict([[1]]).round(2).tolist()
    [3.0]
    >>> model.plane_values([[1]]).round(2).tolist()
    [[2.5, 3.5]]
    """

    _task = "regression"
    _parameter_rules = TWIN_RULES | {"epsilon1": NOT_NEGATIVE, "epsilon2": NOT_NEGATIVE | NONE}
    _attribute_groups = (_twin_planes,)
    _needs_definite_kernel = True

    def __init__(
        self,
        *,
        C1: float = 1.0,
        C2: float | None = None,
        epsilon1: float = 0.1,
        epsilon2: float | None = None,
        ridge: float = 1.0,
        ridge2: float | None = None,
        penalty: str = "rkhs",
        rank: int | None = None,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int = -1,
        cache_size: float | str = "auto",
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.C1 = C1
        self.C2 = C2
        self.epsilon1 = epsilon1
        self.epsilon2 = epsilon2
        self.ridge = ridge
        self.ridge2 = ridge2
        self.penalty = penalty
        self.rank = rank
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    support_ = property(_twin_planes.support_)
    dual_coef_ = property(_twin_planes.dual_coef_)

    def plane_values(self, X: Any) -> Floats:
        """Return the values of the two planes. They are no interval with any stated coverage.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower plane, then the upper one.
        """
        return self._apply(_twin_planes.plane_values, X)

    def _problem(self, summary: TrainingSummary) -> Problem:
        C2 = self.C1 if self.C2 is None else self.C2
        epsilon2 = self.epsilon1 if self.epsilon2 is None else self.epsilon2
        planes = PlaneProblems.of(
            [[0, 0], [0, 0]],
            [self.ridge, self.ridge if self.ridge2 is None else self.ridge2],
            loss=[[RowLoss.SQUARED, RowLoss.AT_MOST], [RowLoss.SQUARED, RowLoss.AT_LEAST]],
            target=[[0, self.epsilon1], [0, -float(epsilon2)]],
            cost=[[1, self.C1], [1, C2]],
        )
        return Problem(planes, _RULE)

    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        return _RULE
