"""The least-squares twin SVM of Kumar and Gopal (2009)."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from pytsvm._support import is_dask_array, public_in
from pytsvm.estimators import _classes, _twin_pairs, _twin_planes
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._out_of_core import fit_in_chunks
from pytsvm.estimators._parameters import TWIN_CLASSIFIER_RULES


@public_in("pytsvm")
@with_shared_docs
class LeastSquaresTwinSVC(ClassifierMixin, KernelEstimator):
    """Twin classifier with a squared loss on both classes, so that a fit is a linear system.

    Each plane minimises ``(ridge/2)‖w‖² + ½ Σ_own s·g(x)² + (C/2) Σ_other s·(1 − g(x))²``, where
    ``s`` is a row's weight. A row goes to the class whose plane is nearer. With the linear kernel
    or a `rank`, `fit` also takes a Dask array that is larger than memory.

    Parameters
    ----------
    {twin_parameters}
    {kernel_parameters}
    {solver_parameters}

    Attributes
    ----------
    {twin_attributes}
    {shared_attributes}

    Examples
    --------
    >>> from pytsvm import LeastSquaresTwinSVC
    >>> model = LeastSquaresTwinSVC(kernel="linear").fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    >>> model.predict([[0.5], [3.5]]).tolist()
    [0, 1]
    """

    _task = "classification"
    _parameter_rules = TWIN_CLASSIFIER_RULES
    _attribute_groups = (_classes, _twin_planes, _twin_pairs)
    _needs_definite_kernel = True
    _fits_in_chunks = True

    def __init__(
        self,
        *,
        C1: float = 1.0,
        C2: float | None = None,
        ridge: float = 1.0,
        ridge2: float | None = None,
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
        return _twin_pairs.objective_table(
            "least_squares_twin", n_classes, self.multi_class, costs, ridges
        )

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "LeastSquaresTwinSVC":
        """Fit the model.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The training rows, or their square kernel matrix under ``kernel="precomputed"``. A Dask
            array is read chunk by chunk, which needs the linear kernel or a `rank`.
        y : array-like or Dask array of shape (n_samples,)
            Their labels.
        sample_weight : array-like or Dask array of shape (n_samples,), default=None
            A factor on each row's loss. A row of weight 0 takes no part.

        Returns
        -------
        self
            The fitted estimator.
        """
        if not is_dask_array(X):
            return super().fit(X, y, sample_weight)
        fit_in_chunks(self, X, y, sample_weight)
        return self
