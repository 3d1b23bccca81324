"""Ends a fit with an infinite C early if no plane that meets its constraints is within reach.

Such a dual has no minimum, or one that is very far away, and the solver would walk towards it until
its limit on steps. A short trial shows that, whatever the kernel.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytsvm import _engine
from pytsvm._engine import CONVERGED, InMemory, PlaneProblems, Planes, Problem, SharedFit
from pytsvm.exceptions import Option

INFINITE_COST_ADVICE = (
    "C is infinite, which needs classes that the kernel separates, or targets that a tube of "
    "half-width epsilon holds, and these seem not to be. Use a finite ",
    Option("C"),
    ".",
)

_TRIAL_STEPS = 300_000
_TRIAL_STEPS_PER_ROW = 20
# The solver's own limit is this many trials.
_TRIALS_IN_LIMIT = 100


def has_infinite_cost(problems: PlaneProblems) -> bool:
    terms = problems.terms
    return not np.count_nonzero(np.isfinite(terms["cost"][terms["subset"] >= 0]))


def for_trial(backend: InMemory) -> InMemory:
    """Return the back end with few steps, unless the user has set their number."""
    if backend.options.max_iter >= 0:
        return backend
    steps = _TRIAL_STEPS + _TRIAL_STEPS_PER_ROW * len(backend.data.subsets)
    return replace(backend, options=backend.options._replace(max_iter=steps))


def fit_unless_hopeless(problems: Sequence[Problem], backend: InMemory) -> SharedFit:
    """Fit as the engine does, but keep the trial's result if further steps could not finish."""
    if backend.options.max_iter < 0 and all(has_infinite_cost(each.planes) for each in problems):
        trial = _engine.fit(problems, for_trial(backend))
        if all(_is_settled(fit.planes) for fit in trial.fits):
            return trial
    return _engine.fit(problems, backend)


def _is_settled(planes: Planes) -> bool:
    """Return whether all planes have converged, or one of them cannot within the solver's limit.

    The dual objective is L − ‖w‖²/2, with L = Σ (β·target − ε|β|). Without bounds any multiple of β
    is feasible, and the best one reaches L²/(2‖w‖²). The trial has gained less than L, and later
    steps gain less than early ones, so the optimum is at least L/(2‖w‖²) trials away.
    """
    unfinished = planes.summary["status"] != CONVERGED
    if not unfinished.any():
        return True
    assert planes.data is not None
    plane, row, beta = (planes.multipliers[name] for name in ("plane", "row", "beta"))
    terms = planes.problems.terms
    term = terms[plane, (terms["subset"][plane] == planes.data.subsets[row, None]).argmax(axis=1)]
    target = term["target"] + (0 if planes.data.targets is None else planes.data.targets[row])
    gain = np.bincount(plane, beta * target - term["epsilon"] * np.abs(beta), len(terms))
    is_far = gain > 2 * _TRIALS_IN_LIMIT * planes.summary["squared_norm"]
    return bool((unfinished & is_far).any())
