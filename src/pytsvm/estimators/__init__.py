"""The estimators, and the solver that they are built on."""

from pytsvm._support import has_own_fit, has_own_rule, replaced_methods
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._convert import model_of
from pytsvm.estimators._fitting import (
    Batch,
    fit_together,
    group_by_input,
    sharing_key,
    solve_in_batches,
)
from pytsvm.estimators._gep import GEPSVC
from pytsvm.estimators._inputs import (
    TrainingData,
    check_new_rows,
    check_training_data,
    check_training_rows,
)
from pytsvm.estimators._least_squares_twin import LeastSquaresTwinSVC
from pytsvm.estimators._non_symmetric import NonSymmetricSVC
from pytsvm.estimators._nu_svc import NuSVC
from pytsvm.estimators._nu_svr import NuSVR
from pytsvm.estimators._one_class import OneClassSVM
from pytsvm.estimators._out_of_core import can_fit_in_chunks, fit_blocks
from pytsvm.estimators._part import fit_part
from pytsvm.estimators._qp import QPResult, solve_qp
from pytsvm.estimators._svc import SVC
from pytsvm.estimators._svr import SVR
from pytsvm.estimators._twin_svc import TwinSVC
from pytsvm.estimators._twin_svr import TwinSVR
from pytsvm.estimators._warnings import warn_unconverged, warn_unless_converged
from pytsvm.estimators._weights import class_weights, weigh

TwinClassifier = TwinSVC | LeastSquaresTwinSVC | GEPSVC
KernelClassifier = SVC | NuSVC | NonSymmetricSVC | TwinClassifier

__all__ = [
    "GEPSVC",
    "SVC",
    "SVR",
    "LeastSquaresTwinSVC",
    "NonSymmetricSVC",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "QPResult",
    "TwinSVC",
    "TwinSVR",
    "solve_qp",
]
