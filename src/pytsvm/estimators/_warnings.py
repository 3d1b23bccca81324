"""The warnings of a fit: that it stopped before it met `tol`, or that a plane is a constant."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from pytsvm._engine import CONVERGED, STALLED, Eigenvectors, Fit, PlaneProblems, Planes, RowLoss
from pytsvm._support import warn_caller
from pytsvm.estimators._infinite_cost import INFINITE_COST_ADVICE, has_infinite_cost
from pytsvm.estimators._setup import Setup
from pytsvm.exceptions import Caution, Option

# A solver that stops at `tol` leaves a constant plane with a spread of a few times `tol`.
_SPREAD_IN_TOLS = 10
_WIDEST_CONSTANT = 0.05
_ROUNDING = 1e-12


class CollapsedPlaneWarning(Caution):
    """A twin plane is a constant, so it says nothing about a row."""


def warn_about(name: str, fit: Fit, setup: Setup) -> None:
    """Give the warnings that the fit of an estimator with this name calls for."""
    warn_unless_converged(name, fit.planes.summary, fit.planes.problems)
    if fit.rule.kind == "twin":
        _warn_if_collapsed(fit, setup)


def warn_unconverged(*parts: str | Option) -> None:
    """Give scikit-learn's `ConvergenceWarning`. Its one argument is a `Caution` of the parts."""
    warn_caller(ConvergenceWarning(Caution(*parts)))


def warn_unless_converged(
    name: str, summaries: NDArray[np.void], problems: PlaneProblems | None = None
) -> None:
    """Warn about the worst plane, if any is unfinished. Its problems may suggest a remedy."""
    is_unfinished = summaries["status"] != CONVERGED
    if not np.count_nonzero(is_unfinished):
        return
    unfinished = summaries[is_unfinished]
    worst = unfinished[unfinished["kkt_violation"].argmax()]
    cause: str | Option = Option("max_iter", int(worst["n_iter"]))
    if worst["status"] == STALLED:
        cause = "stalled by rounding"
    fault = f"{name} violates the optimality conditions by {worst['kkt_violation']:.3g}. "
    remedy = _remedy(problems, has_stalled=STALLED in unfinished["status"])
    warn_unconverged("Solver terminated early (", cause, "). ", fault, *remedy)


def _remedy(problems: PlaneProblems | None, has_stalled: bool) -> Sequence[str | Option]:
    usual = ["The usual cure is stronger regularisation, or scaling features that are unscaled."]
    if problems is None:
        return usual
    if has_infinite_cost(problems):
        return INFINITE_COST_ADVICE
    nu = problems.terms["nu"].max()
    if nu == 0 or not has_stalled or problems.has_loss(RowLoss.ABSOLUTE).any():
        return usual
    if problems.has_loss(RowLoss.AT_MOST).any():
        return (
            f"With nu={nu}, a pair of classes has too narrow a margin to find, so its boundary may "
            "be arbitrary. If the classes overlap, use a larger ",
            Option("nu"),
            "; otherwise scale the features.",
        )
    return (
        "A linear or polynomial kernel finds no boundary if the rows surround the origin: use ",
        Option("kernel", "rbf"),
        ". Otherwise scale the features and the weights.",
    )


def has_collapsed(planes: Planes, tol: float) -> NDArray[np.bool_]:
    """Return whether each g is constant on the training rows, as far as the solver can tell.

    `tol` blurs g only through rows on the hinge, at g = 1. Elsewhere a small spread, such as a
    small C gives, is exact and shows a true direction.
    """
    lowest, highest = planes.summary["lowest"], planes.summary["highest"]
    is_flat = highest - lowest <= _ROUNDING * np.maximum(-lowest, highest)
    blur = min(_SPREAD_IN_TOLS * tol, _WIDEST_CONSTANT)
    is_on_hinge = (1 - blur <= lowest) & (highest <= 1 + blur)
    has_hinge = planes.problems.has_loss(RowLoss.AT_LEAST)
    return (planes.norms == 0) | is_flat | (has_hinge & is_on_hinge)


def _warn_if_collapsed(fit: Fit, setup: Setup) -> None:
    summary = fit.planes.summary
    was_solved = (summary["n_iter"] > 0) & (summary["status"] == CONVERGED)
    n_collapsed = np.count_nonzero(has_collapsed(fit.planes, setup.options.tol) & was_solved)
    if n_collapsed == 0:
        return
    parts: list[str | Option] = [
        f"A twin plane collapsed to a constant ({n_collapsed} of {len(summary)} did), so it says "
        "nothing about a row. "
    ]
    if fit.rule.plane_scales is not None:
        parts.append("Raw values replace its distances. ")
    if setup.backend is Eigenvectors:
        parts += ["Try another ", Option("ridge"), " or another ", Option("kernel"), "."]
    elif fit.planes.problems.terms["epsilon"].max() >= 1:
        parts += ["Use an ", Option("epsilon"), " below 1."]
    else:
        parts += ["Try a smaller ", Option("C1"), " and ", Option("C2"), ", a smaller "]
        parts += [Option("ridge"), ", ", Option("class_weight", "balanced"), " or another "]
        parts += [Option("kernel"), "."]
    warn_caller(CollapsedPlaneWarning(*parts))
