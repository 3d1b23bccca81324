"""The warning of a fit that stopped before it met `tol`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from pytsvm._engine import CONVERGED, STALLED
from pytsvm._support import warn_caller
from pytsvm.exceptions import Caution, Option

Remedy = Sequence[str | Option]

_USUAL_REMEDY = (
    "The usual cure is stronger regularisation, or scaling features that are unscaled.",
)


def warn_unconverged(*parts: str | Option) -> None:
    """Give scikit-learn's `ConvergenceWarning`. Its one argument is a `Caution` of the parts."""
    warn_caller(ConvergenceWarning(Caution(*parts)))


def warn_unless_converged(
    name: str, summaries: NDArray[np.void], remedy: Remedy = _USUAL_REMEDY
) -> None:
    """Warn about the worst of the planes whose summaries these are, if any is unfinished."""
    unfinished = summaries[summaries["status"] != CONVERGED]
    if len(unfinished) == 0:
        return
    worst = unfinished[unfinished["kkt_violation"].argmax()]
    cause: str | Option = Option("max_iter", int(worst["n_iter"]))
    if worst["status"] == STALLED:
        cause = "stalled by rounding"
    fault = f"{name} violates the optimality conditions by {worst['kkt_violation']:.3g}. "
    warn_unconverged("Solver terminated early (", cause, "). ", fault, *remedy)
