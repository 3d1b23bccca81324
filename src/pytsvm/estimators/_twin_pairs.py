"""What twin classifiers share, and the `AttributeGroup` with their rule and their planes' norms.

Each binary problem has two planes, along its negative side and then along its positive side. The
nearer one wins.
"""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._engine import DecisionRule, Fit, Kernel, Planes, Problem
from pytsvm._support import Floats, Indices, Matrix, StateReader, rows_checksum
from pytsvm.estimators import _classes, _twin_planes
from pytsvm.estimators._base import Attributes, KernelEstimator
from pytsvm.estimators._objectives import ObjectiveTable, class_pairs
from pytsvm.estimators._warnings import has_collapsed
from pytsvm.estimators._weights import TrainingSummary


def plane_values(self: KernelEstimator, X: Any) -> Floats:
    """Return the values of a binary model's two planes, not divided by their norms.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples, 2)
        Column ``c`` is the plane along ``classes_[c]``: near 0 on that class, and near or
        above 1 on the other.
    """
    return self._apply(_two_values, X)


def _two_values(estimator: KernelEstimator, X: Matrix) -> Floats:
    n_classes = len(estimator.classes_)
    if n_classes > 2:
        raise ValueError(f"plane_values needs a model of two classes, and this has {n_classes}.")
    return _twin_planes.plane_values(estimator, X)


def objective_table(
    loss: str,
    n_classes: int,
    multi_class: str,
    costs: tuple[float, float | None],
    ridges: tuple[float, float | None],
) -> ObjectiveTable:
    """Take a cost and a ridge for the positive side's plane, and for the other unless the same."""
    classes: Indices
    is_positive: NDArray[np.bool_]
    if multi_class == "ovr" and n_classes > 2:
        classes = np.tile(np.arange(n_classes), (n_classes, 1))
        is_positive = np.eye(n_classes, dtype=bool)
    else:
        classes = class_pairs(n_classes)
        is_positive = np.full(classes.shape, [False, True])
    n = 2 * len(classes)
    is_first = is_positive.repeat(2, axis=0)
    is_first[0::2] = ~is_positive

    def by_plane(positive: float, negative: float | None) -> Floats:
        pair = [positive if negative is None else negative, positive]
        return np.full((n // 2, 2), pair, float).ravel()

    C, ridge = by_plane(*costs), by_plane(*ridges)
    return ObjectiveTable(np.full(n, loss), classes.repeat(2, axis=0), is_first, C, ridge)


def problem(self: KernelEstimator, summary: TrainingSummary) -> Problem:
    n_classes = len(summary.classes)
    against_rest = self.multi_class == "ovr" and n_classes > 2
    n_planes = _count_planes(n_classes, against_rest)
    rule = DecisionRule("twin", n_classes, n_planes, None, against_rest, summary.takes_part)
    refine = None if self.distance == "raw" else partial(_with_distances, tol=self.tol)
    return Problem(_classes.plane_problems(self, n_classes), rule, refine=refine)


def stored_rule(self: KernelEstimator, reader: StateReader) -> DecisionRule:
    n_classes = len(reader.classes())
    against_rest = reader.scalar("against_rest", bool)
    n_planes = _count_planes(n_classes, against_rest)
    takes_part = reader.array("takes_part", "b", (n_classes,))
    scales = reader.array("plane_scales", "f", (n_planes,))
    if against_rest and n_classes == 2:
        reader.refuse("against_rest", "is set for two classes")
    if takes_part.sum() < 2:
        reader.refuse("takes_part", "names fewer than two classes")
    if scales.min() <= 0:
        reader.refuse("plane_scales", "is not positive")
    rule = DecisionRule(
        "twin", n_classes, n_planes, scales, against_rest, takes_part, earlier_wins_boundary=True
    )
    return _classes.with_stored_ties(rule, reader)


def _count_planes(n_classes: int, against_rest: bool) -> int:
    return 2 * n_classes if against_rest else n_classes * (n_classes - 1)


def _with_distances(fit: Fit, tol: float) -> Fit:
    """Make the rule divide each plane's values by its norm."""
    # A raw value cannot be compared with a distance, so a pair stays raw as a whole.
    stays_raw = has_collapsed(fit.planes, tol).reshape(-1, 2).any(axis=1).repeat(2)
    scales = 1 / np.where(stays_raw, 1.0, fit.planes.norms)
    return replace(fit, rule=replace(fit.rule, plane_scales=scales))


def from_fit(
    estimator: KernelEstimator, fit: Fit, summary: TrainingSummary, known: Attributes
) -> Attributes:
    norms = fit.planes.norms
    return {
        "plane_norms_": norms if len(norms) == 2 else norms.reshape(-1, 2),
        "_rows_checksum": _checksum(fit.planes, known["_model"].expansion.kernel),
    }


def _checksum(planes: Planes, kernel: Kernel) -> str | None:
    """Return a checksum by which `certify` knows the rows, if an exact model has dropped some."""
    data = planes.data
    if data is None or planes.space.n_weights > 0 or kernel.name not in ("rbf", "laplace", "poly"):
        return None
    rows = np.flatnonzero(data.weights)
    if len(planes.support.rows) == len(rows):
        return None
    return rows_checksum(data.X if data.weights.all() else data.X[rows])


def to_state(estimator: KernelEstimator) -> dict[str, Any]:
    rule = estimator._model.rule
    state = {
        "against_rest": rule.against_rest,
        "takes_part": rule.takes_part,
        "plane_scales": rule.scaled(np.ones(rule.n_planes)),
        "plane_norms": estimator.plane_norms_,
    }
    if estimator._rows_checksum is not None:
        state["rows_checksum"] = estimator._rows_checksum
    return state


def from_state(estimator: KernelEstimator, reader: StateReader, known: Attributes) -> Attributes:
    checksum = None
    if "rows_checksum" in reader:
        checksum = reader.scalar("rows_checksum", str)
        if not re.fullmatch(r"[0-9]{1,10}:[0-9a-f]{16}", checksum):
            reader.refuse("rows_checksum", "is not a count and a hash")
    n_planes = known["_model"].rule.n_planes
    shape = (2,) if n_planes == 2 else (n_planes // 2, 2)
    return {"plane_norms_": reader.array("plane_norms", "f", shape), "_rows_checksum": checksum}
