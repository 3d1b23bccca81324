"""What the twin classifiers share: two planes for each binary problem, and the nearer one wins."""

import re
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pytsvm._engine import CONVERGED, DecisionRule, Fit, Planes, RowLoss
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    Rule,
    StateReader,
    one_of,
    rows_checksum,
    warn_caller,
)
from pytsvm.estimators._classifier import KernelClassifier
from pytsvm.estimators._convergence import Remedy
from pytsvm.estimators._objectives import ObjectiveTable, class_pairs
from pytsvm.estimators._parameters import SHARED_RULES, TWIN_RULES
from pytsvm.estimators._twin_planes import TwinEstimator
from pytsvm.estimators._weights import TrainingSummary
from pytsvm.exceptions import Caution, Option

# A solver that stops at `tol` leaves a constant plane with a spread of a few times `tol`.
_SPREAD_IN_TOLS = 10
_WIDEST_CONSTANT = 0.05
_ROUNDING = 1e-12


class CollapsedPlaneWarning(Caution):
    """A twin plane is a constant, so it says nothing about a row."""


class TwinClassifier(TwinEstimator, KernelClassifier):
    """Two planes for each binary problem: along its negative side, then along its positive side."""

    _loss: ClassVar[str]
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        **SHARED_RULES,
        **TWIN_RULES,
        "distance": one_of("raw", "perpendicular"),
        "multi_class": one_of("ovo", "ovr"),
    }

    C1: float
    C2: float | None
    distance: str
    multi_class: str

    plane_norms_: Floats
    # Where an exact kernel model has dropped training rows, `certify` recognises them by this.
    _rows_checksum: str | None = None

    def plane_values(self, X: Any) -> Floats:
        """The values of a binary model's two planes, not divided by their norms.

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
        return self._apply(self._two_values, X)

    def _objective_table(self, n_classes: int) -> ObjectiveTable:
        classes: Indices
        is_positive: NDArray[np.bool_]
        if self.multi_class == "ovr" and n_classes > 2:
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

        C, ridge = by_plane(self.C1, self.C2), by_plane(self.ridge, self.ridge2)
        return ObjectiveTable(np.full(n, self._loss), classes.repeat(2, axis=0), is_first, C, ridge)

    def _rule(self, n_classes: int, takes_part: NDArray[np.bool_]) -> DecisionRule:
        against_rest = self.multi_class == "ovr" and n_classes > 2
        n_planes = 2 * n_classes if against_rest else n_classes * (n_classes - 1)
        return DecisionRule("twin", n_classes, n_planes, None, against_rest, takes_part)

    def _refine(self, fit: Fit) -> Fit:
        if self.distance == "raw":
            return fit
        # A raw value cannot be compared with a distance, so a pair stays raw as a whole.
        stays_raw = self._has_collapsed(fit.planes).reshape(-1, 2).any(axis=1).repeat(2)
        scales = 1 / np.where(stays_raw, 1.0, fit.planes.norms)
        return replace(fit, rule=replace(fit.rule, plane_scales=scales))

    def _attributes(self, fit: Fit, summary: TrainingSummary) -> dict[str, Any]:
        norms = fit.planes.norms
        by_problem = norms if len(norms) == 2 else norms.reshape(-1, 2)
        attributes = super()._attributes(fit, summary)
        attributes["plane_norms_"] = by_problem
        data, kernel = fit.planes.data, attributes["_model"].expansion.kernel
        keeps_rows = kernel.name in ("rbf", "laplace", "poly")
        if data is not None and keeps_rows and not fit.planes.space.n_weights:
            rows = np.flatnonzero(data.weights)
            if len(fit.planes.support.rows) < len(rows):
                weighted = data.X if data.weights.all() else data.X[rows]
                attributes["_rows_checksum"] = rows_checksum(weighted)
        return attributes

    def _has_collapsed(self, planes: Planes) -> NDArray[np.bool_]:
        """Return whether each g is constant on the training rows, as far as the solver can tell.

        `tol` blurs g only through rows on the hinge, at g = 1. Elsewhere a small spread, such as a
        small C gives, is exact and shows a true direction.
        """
        lowest, highest = planes.summary["lowest"], planes.summary["highest"]
        is_flat = highest - lowest <= _ROUNDING * np.maximum(-lowest, highest)
        blur = min(_SPREAD_IN_TOLS * self.tol, _WIDEST_CONSTANT)
        is_on_hinge = (1 - blur <= lowest) & (highest <= 1 + blur)
        has_hinge = planes.problems.has_loss(RowLoss.AT_LEAST)
        return (planes.norms == 0) | is_flat | (has_hinge & is_on_hinge)

    def _warn(self, planes: Planes) -> None:
        super()._warn(planes)
        was_solved = (planes.summary["n_iter"] > 0) & (planes.summary["status"] == CONVERGED)
        if n_collapsed := np.count_nonzero(self._has_collapsed(planes) & was_solved):
            fallback = " Raw values replace its distances." if self.distance != "raw" else ""
            fault = (
                f"A twin plane collapsed to a constant ({n_collapsed} of {len(was_solved)} did), "
                f"so it says nothing about a row.{fallback} "
            )
            warn_caller(CollapsedPlaneWarning(fault, *self._collapse_remedy()))

    def _collapse_remedy(self) -> Remedy:
        smaller = ("Try a smaller ", Option("C1"), " and ", Option("C2"), ", a smaller ")
        balanced = Option("class_weight", "balanced")
        return (*smaller, Option("ridge"), ", ", balanced, " or another ", Option("kernel"), ".")

    def _two_values(self, X: Matrix) -> Floats:
        if len(self.classes_) > 2:
            raise ValueError(
                f"plane_values needs a model of two classes, and this has {len(self.classes_)}."
            )
        return self._model.expansion(X, self.n_threads)

    def _get_state(self) -> dict[str, Any]:
        state, rule = super()._get_state(), self._model.rule
        if self._rows_checksum is not None:
            state["rows_checksum"] = self._rows_checksum
        return state | {
            "against_rest": rule.against_rest,
            "takes_part": rule.takes_part,
            "plane_scales": rule.scaled(np.ones(rule.n_planes)),
            "plane_norms": self.plane_norms_,
        }

    def _read_rule(self, reader: StateReader, n_classes: int) -> DecisionRule:
        against_rest = reader.scalar("against_rest", bool)
        n_planes = 2 * n_classes if against_rest else n_classes * (n_classes - 1)
        takes_part = reader.array("takes_part", "b", (n_classes,))
        scales = reader.array("plane_scales", "f", (n_planes,))
        if against_rest and n_classes == 2:
            reader.refuse("against_rest", "is set for two classes")
        if takes_part.sum() < 2:
            reader.refuse("takes_part", "names fewer than two classes")
        if scales.min() <= 0:
            reader.refuse("plane_scales", "is not positive")
        return DecisionRule(
            "twin",
            n_classes,
            n_planes,
            scales,
            against_rest,
            takes_part,
            earlier_wins_boundary=True,
        )

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes = super()._read_state(reader)
        n_planes = attributes["_model"].rule.n_planes
        if "rows_checksum" in reader:
            attributes["_rows_checksum"] = checksum = reader.scalar("rows_checksum", str)
            if not re.fullmatch(r"[0-9]{1,10}:[0-9a-f]{16}", checksum):
                reader.refuse("rows_checksum", "is not a count and a hash")
        shape = (2,) if n_planes == 2 else (n_planes // 2, 2)
        return attributes | {"plane_norms_": reader.array("plane_norms", "f", shape)}
