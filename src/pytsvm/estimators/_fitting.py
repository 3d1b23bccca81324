"""Fits estimators on the same rows, with as few calls to the engine as they allow."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._engine import (
    FeatureMap,
    Growth,
    SharedDistances,
    SharedFit,
)
from pytsvm._support import Matrix, cache_megabytes, usable_threads
from pytsvm.estimators._infinite_cost import fit_unless_hopeless
from pytsvm.estimators._inputs import TrainingData, check_training_data
from pytsvm.estimators._weights import TrainingSummary, weigh

if TYPE_CHECKING:
    from pytsvm.estimators._base import KernelEstimator


class Batch(NamedTuple):
    """The fits of those estimators that share their features, weights and solver's options."""

    positions: list[int]  # of the estimator that each of `shared.fits` belongs to
    shared: SharedFit
    summary: TrainingSummary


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
                members[position]._warn(fit.planes)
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
    groups: dict[Hashable, list[int]] = {}
    for position, estimator in estimators.items():
        groups.setdefault(sharing_key(estimator), []).append(position)
    leaders = [estimators[positions[0]] for positions in groups.values()]
    distances = _shared_distances(leaders, data.X) if len(leaders) > 1 else None

    for leader, positions in zip(leaders, groups.values(), strict=True):
        rows, summary = weigh(getattr(leader, "class_weight", None), data)
        problems = []
        for position in positions:
            problem = estimators[position]._problem(summary)
            # A start is only a hint, so one that was fitted to other problems is passed over.
            previous = starts[position] if starts else None
            start = getattr(previous, "_warm_start", None)
            if start is not None and start.suits(problem.planes, len(rows.subsets)):
                is_alike = np.array_equal(getattr(previous, "classes_", ()), data.classes)
                problem = problem._replace(start=start if is_alike else None)
            problems.append(problem)
        features = FeatureMap(leader._kernel(data.X), *leader._feature_options())
        label = f"Fitting {type(leader).__name__}" if leader.verbose else None
        backend = leader._backend(rows, features, leader._options(), label, distances, growth)
        shared = fit_unless_hopeless(problems, backend)
        fits = [estimators[at]._refine(fit) for at, fit in zip(positions, shared.fits, strict=True)]
        yield Batch(positions, shared._replace(fits=fits), summary)


def sharing_key(estimator: KernelEstimator) -> Hashable:
    """Return a value that estimators have in common if they can be solved in one batch."""
    kernel, weight = estimator.kernel, getattr(estimator, "class_weight", None)
    return (
        id(kernel) if callable(kernel) else kernel,
        estimator.gamma if kernel != "linear" else None,
        estimator.degree if kernel == "poly" else None,
        estimator.coef0 if kernel in ("poly", "sigmoid") else None,
        frozenset(weight.items()) if isinstance(weight, dict) else weight,
        getattr(estimator, "C", None) == math.inf,
        estimator._feature_options(),
        estimator._options(),
        estimator._backend.__name__,
    )


def _shared_distances(leaders: Sequence[KernelEstimator], X: Matrix) -> SharedDistances | None:
    sharing = [
        e for e in leaders if e.kernel == "rbf" and e._feature_options() == ("rkhs", None, 0)
    ]
    budget = min((cache_megabytes(each.cache_size) for each in sharing), default=0.0)
    if not SharedDistances.pay_off(X, len(sharing), budget):
        return None
    return SharedDistances(X, usable_threads(sharing[0].n_threads))
