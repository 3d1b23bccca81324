"""The compression bounds of an SVR and of a one-class SVM, after Campi and Garatti (JMLR, 2021).

Removing rows strictly inside the tube, or inside the boundary, leaves the solution as it is. Both
problems are restated as margins of at least 1, so that they are checked and counted as an SVC's.
"""

import dataclasses
import math

import numpy as np
from sklearn import svm
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor

from pytsvm._engine import TargetUnits, TrainingRows
from pytsvm._support import Floats, Rows, final_step, replaced_methods, to_dense
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._intervals import Width
from pytsvm.certificates._models import kernel_machine
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._targets import TargetScaling
from pytsvm.certificates.goals import Interval
from pytsvm.certificates.methods._base import CertifiedFit, Recount
from pytsvm.certificates.methods._hold_out import HoldOut
from pytsvm.certificates.methods._selection import kernel_obstacle
from pytsvm.certificates.methods._support_count import (
    EXACT_OPTIMUM,
    DualSolution,
    SupportCount,
    SupportCountEvidence,
)
from pytsvm.estimators import SVR, OneClassSVM, check_new_rows, model_of

_ROUNDING = 16 * float(np.finfo(float).eps)


class TubeCount(SupportCount):
    """Limits the share of new rows outside an SVR's own tube."""

    assumptions = (EXACT_OPTIMUM,)

    def obstacle(self, estimator: BaseEstimator, n_classes: int) -> str | None:
        model = final_step(estimator)
        if isinstance(model, TransformedTargetRegressor):
            return (
                "it takes a TransformedTargetRegressor only with transformer=StandardScaler() in "
                "every candidate, and after no step that learns from y"
            )
        if isinstance(model, AutoEstimator):
            return "it needs an SVR whose tube you have chosen, and the table model chooses its own"
        return super().obstacle(estimator, n_classes)

    def machine_obstacle(self, model: BaseEstimator, n_classes: int) -> str | None:
        return _obstacle(model, (SVR, svm.SVR), "an SVR, whose tube is fixed in advance")

    def counted(
        self, plan: Plan, model: BaseEstimator, features: Rows, n_paid: int
    ) -> SupportCountEvidence:
        targets = plan.targets(slice(None))
        unit = TargetUnits.of(_with_targets(features, targets), has_free_bias=True).unit
        evidence = self.checked(plan, model, _tube_solution(model, features, targets, unit), n_paid)
        return dataclasses.replace(evidence, tol=evidence.tol * unit, epsilon=float(model.epsilon))

    def run(self, plan: Plan) -> CertifiedFit:
        """State the tube in the units of the target."""
        fit = super().run(plan)
        width = Width(float(kernel_machine(fit.model).epsilon))
        if plan.scaling is not None:
            said = plan.predictions(fit.model, plan.split.certifying, fit.trained_on)
            width = width.with_factor(width.factor * plan.scaling.unit, said, np.ones(len(said.y)))
        if not math.isfinite(width.factor):
            raise ValueError("epsilon overflows in the units of y.")
        return dataclasses.replace(fit, goal=Interval(half_width=width.factor), width=width)

    def recount(self, plan: Plan, evidence: SupportCountEvidence) -> Recount:
        scaling = TargetScaling.of_fitted(plan.estimator.estimator_)
        return super().recount(dataclasses.replace(plan, scaling=scaling), evidence)


class BoundaryCount(SupportCount):
    """Limits the share of new rows on or outside the boundary of a fitted one-class SVM."""

    assumptions = (EXACT_OPTIMUM,)
    paid_settings = "nu, the kernel and its parameters"

    def machine_obstacle(self, model: BaseEstimator, n_classes: int) -> str | None:
        return _obstacle(model, (OneClassSVM, svm.OneClassSVM), "a OneClassSVM")

    def checked_solution(
        self, fitted: BaseEstimator, X: Rows, y: np.ndarray, n_candidates: int | None
    ) -> DualSolution:
        self.check_training_fit(fitted, X, len(y), n_candidates)
        multipliers = _multipliers(fitted, len(y))
        if not math.isclose(multipliers.sum(), fitted.nu * len(y), rel_tol=1e-6):
            raise self.refusal(
                "the model was fitted with row weights (sample_weight), or nu was changed since"
            )
        margins = 1 + _values(fitted, X)
        return DualSolution(margins, multipliers, np.ones(len(y), bool), float(fitted.tol))

    def refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"method={self.name!r} does not apply: {reason}. method={HoldOut.name!r} takes any "
            "outlier detector, on rows that it has not seen."
        )


def _obstacle(model: BaseEstimator, kinds: tuple[type, ...], wanted: str) -> str | None:
    if not isinstance(model, kinds):
        return f"it needs {wanted}, not a {type(model).__name__}"
    if replaced_methods(model) - {"score"}:
        return f"this {type(model).__name__} has its own methods, so it may solve another problem"
    return kernel_obstacle(model)


def _tube_solution(model: BaseEstimator, X: Rows, y: Floats, unit: float) -> DualSolution:
    """Give each row the margin 1 + (epsilon − |y − g(x)|)/unit, on the side of its multiplier.

    The unit is the one in which the solver takes `tol`: 1, unless the targets are tiny or huge.
    """
    values, multipliers = _values(model, X), _multipliers(model, len(y))
    residuals = y - values
    sides = np.where(multipliers != 0, np.sign(multipliers), np.sign(residuals))
    margins = 1 + (model.epsilon - sides * residuals) / unit
    # Under an infinite C, every multiplier that is not zero is inside its range.
    shares = (multipliers != 0) / 2 if np.isinf(model.C) else np.abs(multipliers) / model.C
    tol = model.tol + _ROUNDING * np.abs(values).max() / unit
    return DualSolution(margins, shares, sides > 0, float(tol))


def _with_targets(X: Rows, y: Floats) -> TrainingRows:
    return TrainingRows(X, np.zeros(len(y), np.int32), np.ones(len(y)), y)


def _values(model: BaseEstimator, X: Rows) -> Floats:
    """Return g(x) in double precision, whichever library fitted the model."""
    rows = check_new_rows(model, X)
    return model_of(model).expansion(rows, getattr(model, "n_threads", None))[:, 0]


def _multipliers(model: BaseEstimator, n_rows: int) -> Floats:
    multipliers = np.zeros(n_rows)
    multipliers[model.support_] = to_dense(model.dual_coef_).ravel()
    return multipliers
