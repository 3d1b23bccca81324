"""The generalised eigenvalue proximal SVM of Mangasarian and Wild (2006)."""

from typing import Any, ClassVar

from pytsvm._engine import Eigenvectors
from pytsvm._support import Rule, public_in
from pytsvm.estimators._convergence import Remedy
from pytsvm.estimators._docstrings import with_shared_docs
from pytsvm.estimators._twin_classifier import TwinClassifier
from pytsvm.exceptions import Option


@public_in("pytsvm")
@with_shared_docs
class GEPSVC(TwinClassifier):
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

    _backend = Eigenvectors
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        name: rule
        for name, rule in TwinClassifier._parameter_rules.items()
        if name not in ("C1", "C2", "ridge2", "penalty", "class_weight", "cache_size")
    }
    # The back end divides the two squared losses, so the weight of a whole class would cancel.
    _loss = "least_squares_twin"
    C1, C2, class_weight = 1.0, None, None
    penalty, cache_size = "coef", "auto"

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

    def _collapse_remedy(self) -> Remedy:
        return ("Try another ", Option("ridge"), " or another ", Option("kernel"), ".")
