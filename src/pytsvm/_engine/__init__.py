"""Fits planes, and holds them as a `Model`. It knows no estimator."""

from pytsvm._engine._distances import SharedDistances
from pytsvm._engine._eigenvectors import Eigenvectors
from pytsvm._engine._expansion import KernelExpansion
from pytsvm._engine._fit import Fit, Problem, SharedFit, fit
from pytsvm._engine._growth import Growth
from pytsvm._engine._in_memory import InMemory
from pytsvm._engine._kernel import (
    KERNEL_NAMES,
    KERNELS_WITH_GAMMA,
    Kernel,
    resolve_gamma,
    scale_gamma,
    variance,
)
from pytsvm._engine._landmarks import landmark_seed
from pytsvm._engine._model import DecisionRule, Model
from pytsvm._engine._moments import Moments
from pytsvm._engine._out_of_core import OutOfCore
from pytsvm._engine._planes import CONVERGED, STALLED, Planes, SupportVectors
from pytsvm._engine._probability import Sigmoids, fit_sigmoids
from pytsvm._engine._problems import (
    FeatureMap,
    PlaneProblems,
    RowLoss,
    SolverOptions,
    TrainingRows,
    WarmStart,
)
from pytsvm._engine._state import expansion_state, read_expansion
from pytsvm._engine._targets import TargetUnits
