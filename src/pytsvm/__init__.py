"""Fast SVMs and twin SVMs that come with a proven bound on their error."""

from pytsvm.estimators import SVC, LeastSquaresTwinSVC, NonSymmetricSVC, QPResult, TwinSVC, solve_qp
from pytsvm.search import WarmGridSearchCV

__version__ = "0.1.0"

__all__ = [
    "SVC",
    "LeastSquaresTwinSVC",
    "NonSymmetricSVC",
    "QPResult",
    "TwinSVC",
    "WarmGridSearchCV",
    "solve_qp",
]
