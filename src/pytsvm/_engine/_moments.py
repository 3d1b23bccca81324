"""Planes with squared losses, from the first two moments of each subset's features."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._planes import CONVERGED, STALLED, Planes
from pytsvm._engine._problems import PlaneProblems, RowLoss
from pytsvm._engine._spaces import Space
from pytsvm._support import Floats


class Moments(NamedTuple):
    """Σs, Σs·x / Σs and Σs·(x − mean)(x − mean)ᵀ.

    Centred sums do not cancel when they are merged (Chan, Golub and LeVeque, 1979).
    """

    weight: float
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, features: Floats, weights: Floats) -> "Moments":
        weight = float(weights.sum())
        mean = weights @ features / weight
        centred = (features - mean) * np.sqrt(weights)[:, None]
        return cls(weight, mean, centred.T @ centred)

    def times(self, factor: float) -> "Moments":
        return Moments(factor * self.weight, self.mean, factor * self.scatter)

    def merge(self, other: "Moments") -> "Moments":
        weight, step = self.weight + other.weight, other.mean - self.mean
        share = other.weight / weight
        between = self.weight * share * np.outer(step, step)
        return Moments(weight, self.mean + share * step, self.scatter + other.scatter + between)


def merge_by_subset(parts: Sequence[dict[int, Moments]]) -> dict[int, Moments]:
    merged: dict[int, Moments] = {}
    for part in parts:
        for subset, moments in part.items():
            merged[subset] = merged[subset].merge(moments) if subset in merged else moments
    return merged


def solve_from_moments(
    problems: PlaneProblems, moments: dict[int, Moments], space: Space, tol: float
) -> Planes:
    """Solve each problem by one linear system. A subset without moments has no weight."""
    used = problems.terms[problems.terms["subset"] >= 0]
    if (used["loss"] != RowLoss.SQUARED).any() or used["epsilon"].any():
        raise ValueError("Only squared losses can be fitted chunk by chunk. Pass X.compute().")
    summary = np.zeros(len(problems), _core.PLANE_SUMMARY)
    weights = np.zeros((len(problems), space.n_weights))
    for plane, terms in enumerate(problems.terms):
        terms = terms[np.isin(terms["subset"], list(moments))]
        if len(set(terms["target"])) < 2:
            summary["bias"][plane] = terms["target"][0] if len(terms) else 0.0
            continue
        parts = [moments[term["subset"]].times(term["cost"]) for term in terms]
        ridge = problems.ridge[plane]
        found = _regress(parts, terms["target"], ridge, space.has_bias, summary[plane : plane + 1])
        weights[plane] = found[: space.n_weights]
    summary["status"] = np.where(summary["kkt_violation"] <= tol, CONVERGED, STALLED)
    no_means, no_multipliers = np.empty((len(problems), 0)), np.empty(0, _core.MULTIPLIER)
    return Planes(space, None, problems, summary, no_means, weights, no_multipliers)


def _regress(
    parts: list[Moments], targets: Floats, ridge: float, has_bias: bool, summary: NDArray[np.void]
) -> Floats:
    """Return a ridge regression's weights, with one target for each part, and fill `summary`."""
    every = reduce(Moments.merge, parts)
    shares = np.array([part.weight for part in parts])
    means, mean_target = np.array([part.mean for part in parts]), shares @ targets / every.weight
    if has_bias:
        matrix, side = every.scatter, (shares * (targets - mean_target)) @ (means - every.mean)
    else:
        matrix = every.scatter + every.weight * np.outer(every.mean, every.mean)
        side = (shares * targets) @ means
    weights, summary["kkt_violation"] = _solve(matrix + ridge * np.eye(len(side)), side)
    level = mean_target if has_bias else weights @ every.mean
    summary["bias"] = level - weights @ every.mean if has_bias else weights[-1]
    # The range of g is not known, so one standard deviation on each side stands in for it.
    deviation = np.sqrt(max(float(weights @ every.scatter @ weights), 0.0) / every.weight)
    summary["lowest"], summary["highest"] = level - deviation, level + deviation
    summary["n_iter"] = 1
    return weights


def _solve(matrix: Floats, target: Floats) -> tuple[Floats, float]:
    """Return the solution and its relative residual, both found with the diagonal scaled to 1."""
    if not np.isfinite(matrix).all():
        raise ValueError("The features' sums of squares are not finite: X has very large values.")
    scale = 1 / np.sqrt(matrix.diagonal())
    matrix, target = matrix * scale * scale[:, None], target * scale
    try:
        solution = scipy.linalg.cho_solve(scipy.linalg.cho_factor(matrix), target)
    except np.linalg.LinAlgError:
        # The ridge is lost in rounding beside columns that repeat each other.
        solution = scipy.linalg.lstsq(matrix, target, cond=len(target) * np.finfo(float).eps)[0]
    residual = np.abs(matrix @ solution - target).max() / (np.abs(target).max() or 1.0)
    return solution * scale, float(residual)
