"""The compression bound of an SVC: removing rows outside its margin leaves the solution as it is.

The theorem is Campi and Garatti's (JMLR, 2023).
"""

import dataclasses
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_class_weight

from pytsvm._support import Indices, Rows, to_dense
from pytsvm.certificates._assumptions import TWO_CLASSES
from pytsvm.certificates._candidates import FrozenFamily
from pytsvm.certificates._evidence import CompressionEvidence, Evidence
from pytsvm.certificates._models import features_of, has_own_methods, is_svc, kernel_machine
from pytsvm.certificates._overlap import holds_support_vectors
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import BALANCED_ERROR, ERROR, PRECISION, RECALL
from pytsvm.certificates._rows import take
from pytsvm.certificates.goals import Goal
from pytsvm.certificates.methods._base import CertifiedFit, Recount
from pytsvm.certificates.methods._pac_bayes import PacBayes
from pytsvm.certificates.methods._selection import FITTED_PROVISO, SelectionByBound
from pytsvm.estimators import check_new_rows, model_of, warn_unconverged

EXACT_OPTIMUM = (
    "The theorem is about the exact optimum of the SVM problem. The solver's result meets the "
    "optimality conditions only to a tolerance, and is taken to be that optimum."
)
# A multiplier within this share of an end of its range counts as being at that end.
_AT_END = 1e-9
# scikit-learn keeps kernel values in single precision, and so can miss a small tolerance.
_LEAST_TOL = 1e-3


@dataclasses.dataclass(frozen=True, kw_only=True)
class SupportCountEvidence(CompressionEvidence):
    method = "support-count"
    fitted_proviso = FITTED_PROVISO
    provisos = ("the solver's result is taken as the exact optimum",)

    n_candidates: int
    converged: bool
    tol: float
    n_support: int
    n_pins: int
    epsilon: float | None = None  # of an SVR

    def formula(self, goal: Goal) -> str:
        return "risk_bound = compression(n_compression, m, d), Campi and Garatti's limit"


class SupportCount(SelectionByBound):
    name = SupportCountEvidence.method
    evidence = SupportCountEvidence
    risks = (ERROR.name, RECALL.name, PRECISION.name, BALANCED_ERROR.name)
    paid_settings = "C, the class weights, the kernel and its parameters"
    assumptions: ClassVar[tuple[str, ...]] = (TWO_CLASSES, EXACT_OPTIMUM)

    def machine_obstacle(self, model: BaseEstimator, n_classes: int) -> str | None:
        if not (is_svc(model) or has_own_methods(model)):
            return f"it needs an SVC, not a {type(model).__name__}"
        return super().machine_obstacle(model, n_classes)

    def evidence_for(
        self, plan: Plan, family: FrozenFamily, features: Rows, n_paid: int
    ) -> Iterator[tuple[BaseEstimator, Evidence]]:
        for model in family.fit(features, plan.targets(slice(None))):
            yield model, self.counted(plan, model, features, n_paid)

    def counted(
        self, plan: Plan, model: BaseEstimator, features: Rows, n_paid: int
    ) -> SupportCountEvidence:
        """Return the evidence for a last step that was fitted on all rows."""
        return self.checked(plan, model, DualSolution.of(model, features, plan.y), n_paid)

    def checked(
        self, plan: Plan, model: BaseEstimator, solution: "DualSolution", n_paid: int
    ) -> SupportCountEvidence:
        """Count a solution, and warn if its solver only believes that it is done."""
        if model.fit_status_ == 0 and not solution.is_optimal:
            warn_unconverged(
                f"A candidate violates the optimality conditions by {solution.violation:.3g}, "
                f"although its solver finished, so its {self.name} bound is 1. Scale the features."
            )
        return solution.evidence(plan, n_paid, model.fit_status_ == 0)

    def run_on_fitted(self, plan: Plan) -> CertifiedFit:
        n_paid, assumptions = self.charge(plan)
        solution = self.checked_solution(plan.estimator, plan.X, plan.y, plan.options.n_candidates)
        if not solution.is_optimal:
            raise self.refusal(
                "the model is not the optimum for these rows. It was fitted with row weights "
                "(sample_weight), or on other training rows or labels, or did not converge"
            )
        assumptions += ("The given rows are exactly those that the model was fitted on.",)
        evidence = solution.evidence(plan, n_paid)
        return CertifiedFit(
            plan.estimator, plan.split.prior, None, plan.goal, evidence, assumptions
        )

    def recount(self, plan: Plan, evidence: SupportCountEvidence) -> Recount:
        model = plan.estimator.estimator_
        features = features_of(model, take(plan.X))
        found = self.counted(plan, kernel_machine(model), features, evidence.n_choices).terms()
        names = ("converged", "n_support", "n_pins", "n_compression", "measured")
        return Recount({name: found[name] for name in names if name in found})

    def checked_solution(
        self, fitted: BaseEstimator, X: Rows, y: np.ndarray, n_candidates: int | None
    ) -> "DualSolution":
        """Refuse a fitted model whose problem is not the one that the proof is about."""
        self.check_training_fit(fitted, X, len(y), n_candidates)
        if isinstance(fitted.class_weight, str):
            raise self.refusal("balanced class weights depend on every training row")
        classes = fitted.classes_
        stated = compute_class_weight(fitted.class_weight, classes=classes, y=classes)
        if not np.array_equal(stated, fitted.class_weight_):
            raise self.refusal("class_weight was changed after the model was fitted")
        return DualSolution.of(fitted, X, y)

    def check_training_fit(
        self, fitted: BaseEstimator, X: Rows, n_rows: int, n_candidates: int | None
    ) -> None:
        if n_candidates is None:
            raise self.refusal(
                "it needs n_candidates, the number of settings (C or nu included) that were tried "
                "on these rows, which is 1 if there was no search"
            )
        if fitted.fit_status_ != 0:
            raise self.refusal("the model did not converge")
        if getattr(fitted, "_has_row_weights", False):
            raise self.refusal("the model was fitted with row weights (sample_weight)")
        in_place = (
            n_rows == fitted.shape_fit_[0]
            if callable(fitted.kernel)
            else holds_support_vectors(fitted, X, n_rows)
        )
        if not in_place:
            raise self.refusal("these are not the model's training rows, in their order")

    def refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"method={self.name!r} does not apply: {reason}. "
            f"method={PacBayes.name!r} does not mind."
        )


@dataclasses.dataclass(frozen=True)
class DualSolution:
    """An SVM on its training rows, each of which should have a margin of at least 1."""

    margins: np.ndarray  # y·g(x)
    shares: np.ndarray  # each multiplier over its upper limit, negative if of the wrong sign
    is_positive: np.ndarray
    tol: float

    @classmethod
    def of(cls, model: BaseEstimator, X: Rows, y: np.ndarray) -> "DualSolution":
        is_positive = y == model.classes_[1]
        signs = np.where(is_positive, 1.0, -1.0)
        multipliers = np.zeros(len(y))
        multipliers[model.support_] = to_dense(model.dual_coef_)[0] * signs[model.support_]
        limits = model.C * np.asarray(model.class_weight_)[is_positive.astype(int)]
        shares = np.divide(multipliers, limits, out=np.ones(len(y)), where=limits > 0)
        if np.isinf(model.C):  # every multiplier that is not zero is then inside its range
            shares = np.sign(multipliers) / 2
        values = model_of(model).expansion(
            check_new_rows(model, X), getattr(model, "n_threads", None)
        )
        return cls(signs * values[:, 0], shares, is_positive, float(model.tol))

    @property
    def violation(self) -> float:
        """How far it is from the optimum of the problem with these rows and no row weights."""
        if self.shares.min() < 0 or self.shares.max() > 1 + _AT_END:
            return np.inf
        too_far = self.margins[self.shares > 0] - 1
        too_near = 1 - self.margins[self.shares < 1 - _AT_END]
        return float(np.concatenate([too_far, too_near, [0.0]]).max())

    @property
    def is_optimal(self) -> bool:
        """Judged in double precision, whatever the solver reported."""
        return self.violation <= 2 * max(self.tol, _LEAST_TOL)

    def evidence(self, plan: Plan, n_paid: int, converged: bool = True) -> SupportCountEvidence:
        """Count the compression. Without convergence the theorem is silent, so every row counts."""
        certifying, converged = plan.split.certifying, converged and self.is_optimal
        tol = max(self.tol, self.violation) if converged else self.tol
        is_counted = ((self.shares != 0) | ~(self.margins - 1 > tol) | (not converged))[certifying]
        has_free = np.any((self.shares > _AT_END) & (self.shares < 1 - _AT_END))
        n_pins = 0 if has_free else 2

        def compressed(rows: Indices | slice) -> tuple[int, int]:
            size = len(is_counted[rows])
            return min(int(is_counted[rows].sum()) + n_pins, size), size

        # The rows that pin b may be of either class.
        sides = (False, True) if plan.goal.has_classes else ()
        return SupportCountEvidence(
            delta=plan.delta,
            n_certifying=len(certifying),
            n_candidates=n_paid,
            n_choices=n_paid,
            converged=converged,
            tol=tol,
            n_support=int(is_counted.sum()),
            n_pins=n_pins,
            n_compression=compressed(slice(None))[0],
            by_class=[compressed(self.is_positive[certifying] == side) for side in sides],
        )
