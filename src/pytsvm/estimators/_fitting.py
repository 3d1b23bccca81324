"""Fits estimators on the same rows, with as few calls to the engine as they allow.

An estimator checks its parameters, says how it is to be fitted (`_setup`) and what its planes
minimise (`_problem`), and is handed the result (`_adopt`).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._engine import Growth, Kernel, Problem, SharedDistances, SharedFit
from pytsvm._support import Matrix, cache_megabytes, usable_threads
from pytsvm.estimators._infinite_cost import fit_unless_hopeless
from pytsvm.estimators._inputs import TrainingData, check_training_data
from pytsvm.estimators._setup import Setup
from pytsvm.estimators._warnings import warn_about
from pytsvm.estimators._weights import TrainingSummary, weigh

if TYPE_CHECKING:
    from pytsvm.estimators._base import KernelEstimator


class Batch(NamedTuple):
    """The fits of those estimators that share their features, weights and solver's options."""

    positions: list[int]  # of the estimator that each of `shared.fits` belongs to
    shared: SharedFit
    summary: TrainingSummary
    setup: Setup


def fit_together(
    estimators: Sequence[KernelEstimator],
    X: Any,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    starts: Sequence[KernelEstimator | None] | None = None,
    growth: Growth | None = None,
) -> list[KernelEstimator]:
    """Fit estimators in place and return them. They share kernels, factors and warm starts.

    `starts` may give each estimator a fitted one to start from, whose training rows must be the
    first rows of X. A series of such fits that share a `growth` also keep residuals and factors.
    """
    for estimator in estimators:
        estimator._check_parameters()
    for group in group_by_input(estimators):
        members = {position: estimators[position] for position in group}
        data = check_training_data(members[group[0]], X, y, sample_weight)
        for batch in solve_in_batches(members, data, starts, growth):
            for position, fit in zip(batch.positions, batch.shared.fits, strict=True):
                members[position]._adopt(fit, batch.summary)
                warn_about(type(members[position]).__name__, fit, batch.setup)
    return list(estimators)


def group_by_input(estimators: Sequence[KernelEstimator]) -> Iterable[list[int]]:
    """Return the positions of those that read y alike, and X: as rows, kernel values or objects."""
    groups: dict[Hashable, list[int]] = {}
    for position, estimator in enumerate(estimators):
        key = (estimator._task, callable(estimator.kernel), estimator.kernel == "precomputed")
        groups.setdefault(key, []).append(position)
    return groups.values()


def solve_in_batches(
    estimators: dict[int, KernelEstimator],
    data: TrainingData,
    starts: Sequence[KernelEstimator | None] | None = None,
    growth: Growth | None = None,
) -> Iterator[Batch]:
    """Solve the problems of estimators with checked parameters, and change none of them."""
    setups = {position: estimator._setup() for position, estimator in estimators.items()}
    groups: dict[Hashable, list[int]] = {}
    for position, setup in setups.items():
        groups.setdefault(setup.sharing_key(), []).append(position)
    distances = None
    if len(groups) > 1:
        distances = _shared_distances([setups[group[0]] for group in groups.values()], data.X)

    for positions in groups.values():
        first, setup = estimators[positions[0]], setups[positions[0]]
        rows, summary = weigh(setup.class_weight, data)
        problems = [estimators[position]._problem(summary) for position in positions]
        if starts:
            pairs = zip(problems, positions, strict=True)
            problems = [_started_from(starts[at], problem, data) for problem, at in pairs]
        kernel = Kernel.resolve(setup.kernel, setup.gamma, setup.degree, setup.coef0, data.X)
        label = f"Fitting {type(first).__name__}" if first.verbose else None
        features = setup.features(kernel)
        backend = setup.backend(rows, features, setup.options, label, distances, growth)
        yield Batch(positions, fit_unless_hopeless(problems, backend), summary, setup)


def sharing_key(estimator: KernelEstimator) -> Hashable:
    """Return a value that estimators have in common if they can be solved in one batch."""
    return estimator._setup().sharing_key()


def _started_from(
    previous: KernelEstimator | None, problem: Problem, data: TrainingData
) -> Problem:
    """Return the problem with a start from `previous`, unless that solved other problems."""
    start = getattr(previous, "_warm_start", None)
    if start is None or not start.suits(problem.planes, len(data.labels)):
        return problem
    if not np.array_equal(getattr(previous, "classes_", ()), data.classes):
        return problem
    return problem._replace(start=start)


def _shared_distances(setups: Sequence[Setup], X: Matrix) -> SharedDistances | None:
    sharing = [s.options for s in setups if (s.kernel, s.penalty, s.rank) == ("rbf", "rkhs", None)]
    budget = min((cache_megabytes(options.cache_size) for options in sharing), default=0.0)
    if not SharedDistances.pay_off(X, len(sharing), budget):
        return None
    return SharedDistances(X, usable_threads(sharing[0].n_threads))
