"""Twin support vector machines.

They are those of Jayadeva, Khemchandani and Chandra (2007), with the ridge of Shao and others
(2011). The least-squares form is Kumar and Gopal's (2009).
"""

from typing import Any, ClassVar

from numpy.typing import ArrayLike

from pytsvm._support import NOT_NEGATIVE, Rule, is_dask_array, public_in
from pytsvm.estimators._convergence import Remedy
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._objectives import ObjectiveTable
from pytsvm.estimators._out_of_core import fit_in_chunks
from pytsvm.estimators._twin_classifier import TwinClassifier
from pytsvm.exceptions import Option


@public_in("pytsvm")
@with_shared_docs
class TwinSVC(TwinClassifier):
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

    _loss = "twin"
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        **TwinClassifier._parameter_rules,
        "epsilon": NOT_NEGATIVE,
    }

    epsilon: float = 0.0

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

    def _collapse_remedy(self) -> Remedy:
        if self.epsilon >= 1:
            return ("Use an ", Option("epsilon"), " below 1.")
        return super()._collapse_remedy()

    def _objective_table(self, n_classes: int) -> ObjectiveTable:
        return super()._objective_table(n_classes)._replace(epsilon=self.epsilon)


@public_in("pytsvm")
@with_shared_docs
class LeastSquaresTwinSVC(TwinClassifier):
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

    _loss = "least_squares_twin"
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
