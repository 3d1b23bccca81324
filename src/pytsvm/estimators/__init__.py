"""The classifiers, and the solver that they are built on."""

from pytsvm.estimators._non_symmetric import NonSymmetricSVC
from pytsvm.estimators._qp import QPResult, solve_qp
from pytsvm.estimators._svc import SVC
from pytsvm.estimators._twin import LeastSquaresTwinSVC, TwinSVC

__all__ = ["SVC", "LeastSquaresTwinSVC", "NonSymmetricSVC", "QPResult", "TwinSVC", "solve_qp"]
