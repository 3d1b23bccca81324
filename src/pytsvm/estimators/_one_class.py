"""The one-class SVM (Schölkopf, Platt, Shawe-Taylor, Smola and Williamson, 2001)."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from pytsvm._engine import DecisionRule, PlaneProblems, Problem, RowLoss
from pytsvm._support import Floats, StateReader, public_in
from pytsvm.estimators import _support_vectors
from pytsvm.estimators._base import KernelEstimator, scores
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._fitting import fit_together
from pytsvm.estimators._parameters import NU, ONE_PLANE_RULES
from pytsvm.estimators._weights import TrainingSummary

# Outliers are the earlier of two classes.
_RULE = DecisionRule("svm", n_classes=2, n_planes=1)


@public_in("pytsvm")
@with_shared_docs
class OneClassSVM(OutlierMixin, KernelEstimator):
    """Detector of unusual rows, with the interface of `sklearn.svm.OneClassSVM`.

    It minimises ``‖w‖²/2 + Σ s·(max(0, ρ − w·φ(x)) − nu·ρ)`` over ``w`` and ``ρ``, where ``s`` is a
    row's weight. A row is an outlier if ``w·φ(x)`` is below ``ρ``.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the training rows lies outside the boundary, and at least this share
        are support vectors. It is above 0 and at most 1.
    {kernel_parameters}
    {cache_parameters}
    {stopping_parameters}

    Attributes
    ----------
    {one_plane_attributes}
    offset_ : ndarray of shape (1,)
        ``ρ``, so that ``decision_function = score_samples - offset_``.

    Examples
    --------
    >>> from pytsvm import OneClassSVM
    >>> model = OneClassSVM(nu=0.1, gamma=0.1).fit([[0.0], [0.4], [0.5], [1.0]])
    >>> model.predict([[0.6], [3.0]]).tolist()
    [1, -1]
    """

    _task = "novelty"
    _parameter_rules = ONE_PLANE_RULES | {"nu": NU}
    _attribute_groups = (_support_vectors,)

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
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
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_threads = n_threads

    def fit(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> "OneClassSVM":
        """Find the boundary of the rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or their square kernel matrix under ``kernel="precomputed"``.
        y : ignored
            Accepted so that the model can end a Pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss. A row of weight 0 takes no part.

        Returns
        -------
        self
            The fitted estimator.
        """
        fit_together([self], X, None, sample_weight)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Score rows against the boundary.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative for an outlier.
        """
        return self._apply(scores, X)

    def score_samples(self, X: Any) -> Floats:
        """Score rows, without the offset.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            ``w·φ(x)``, which is lower for more unusual rows.
        """
        return self.decision_function(X) + self.offset_

    @property
    def offset_(self) -> Floats:
        return -self._model.expansion.intercept

    def _problem(self, summary: TrainingSummary) -> Problem:
        plane = PlaneProblems.of([[0]], loss=RowLoss.AT_LEAST, cost=1.0, nu=self.nu)
        return Problem(plane, _RULE)

    def _get_state(self) -> dict[str, Any]:
        state = super()._get_state()
        return state | {"earlier_wins_boundary": self._model.rule.earlier_wins_boundary}

    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        is_strict = reader.scalar("earlier_wins_boundary", bool)
        return replace(_RULE, earlier_wins_boundary=is_strict)
