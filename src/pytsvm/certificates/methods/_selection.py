"""The methods for SVMs, which fit every candidate on all rows and keep the least bound."""

import abc
import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from pytsvm._engine import Kernel
from pytsvm._support import Rows, final_step, has_own_fit, progress_bar, transformers
from pytsvm.auto import AutoEstimator
from pytsvm.cells import LocalEstimator
from pytsvm.certificates._assumptions import ROW_BY_ROW, TWO_CLASSES
from pytsvm.certificates._candidates import FrozenFamily, frozen_families, settle_candidates
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._models import has_gamma, has_own_methods, is_kernel_model, kernel_machine
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._rows import take
from pytsvm.certificates._split import SMALL_PRIOR, Split
from pytsvm.certificates._tuning import for_few_rows
from pytsvm.certificates.methods._base import CertifiedFit, Method
from pytsvm.exceptions import Option, Refusal

FITTED_PROVISO = "the given rows decided no setting of the model that the bound has not paid for"
_ONE_MACHINE = "its proof is about one kernel machine, and this model has one for each cell"
_POSITIVE_DOUBLES = 2**63
_CALLABLE_KERNEL = (
    "The kernel function is positive semi-definite, accurate to double precision, and was not "
    "built from these rows."
)


def kernel_obstacle(model: BaseEstimator) -> str | None:
    if model.kernel == "precomputed":
        return "it needs k(x, x) on new rows, which kernel='precomputed' does not give"
    if not Kernel(model.kernel, coef0=model.coef0).is_positive_semidefinite:
        kernel = "'sigmoid'" if model.kernel == "sigmoid" else "'poly' with coef0 < 0"
        return f"it needs a positive semi-definite kernel, which {kernel} is not"
    return None


def _has_too_many_rows(plan: Plan) -> bool:
    """Whether a search would pass `max_tuning_rows`, and the prior part is enough to stand in."""
    most = plan.options.max_tuning_rows
    return most is not None and len(plan.y) > most and 2 * len(plan.split.prior) >= most


class SelectionByBound(Method):
    """The certifying rows choose the candidate, so δ is shared among the candidates."""

    paid_settings: ClassVar[str]  # in words, the settings that must be listed in advance
    assumptions: ClassVar[tuple[str, ...]] = (TWO_CLASSES,)

    @abc.abstractmethod
    def evidence_for(
        self, plan: Plan, family: FrozenFamily, features: Rows, n_paid: int
    ) -> Iterator[tuple[BaseEstimator, Evidence]]:
        """Yield each member's final step, fitted on `features`, and the evidence for it."""

    def count_choices(self, families: list[FrozenFamily]) -> int:
        return sum(len(family.members) for family in families)

    def obstacle(self, estimator: BaseEstimator, n_classes: int) -> str | None:
        model = kernel_machine(estimator)
        if isinstance(model, LocalEstimator):
            return _ONE_MACHINE
        return self.machine_obstacle(model, n_classes)

    def machine_obstacle(self, model: BaseEstimator, n_classes: int) -> str | None:
        """Say why the method does not apply to this last step, if it does not."""
        name = type(model).__name__
        if has_own_methods(model):
            return f"this {name} has its own methods, so it may not predict by planes"
        if not is_kernel_model(model):
            return f"it needs an SVM or a twin SVM, not a {name}"
        if n_classes != 2:
            return f"it needs two classes, not {n_classes}"
        return kernel_obstacle(model)

    def prior_fraction(self, needs_prior: bool, may_spare: bool, n_rows: int) -> float:
        return SMALL_PRIOR if needs_prior else 0.0

    def run(self, plan: Plan) -> CertifiedFit:
        if isinstance(final_step(plan.estimator), AutoEstimator):
            return self._run_table_model(plan)
        fit = self._select(settle_candidates(plan, by_bound=True))
        return dataclasses.replace(fit, model=plan.whole(fit.model))

    def charge(self, plan: Plan) -> tuple[int, tuple[str, ...]]:
        """Return how many choices a model that came fitted pays for, and what that assumes."""
        fitted, n_candidates = plan.estimator, plan.options.n_candidates
        # A subclass's own fit may have taken gamma from the rows.
        is_gamma_open = has_gamma(fitted) and (
            n_candidates is None or isinstance(fitted.gamma, str) or has_own_fit(fitted)
        )
        n_paid = n_candidates or 1
        how = f"chosen from {n_paid} candidates that were " if n_paid > 1 else ""
        text = f"{self.paid_settings} were {how}fixed in advance."
        if is_gamma_open:
            n_paid *= _POSITIVE_DOUBLES
            text = (
                f"{self.paid_settings}, gamma apart, were {how}fixed in advance. The bound pays "
                "for any gamma, however it was chosen."
            )
        return n_paid, (text, *self._assumptions_of(fitted))

    def _assumptions_of(self, model: BaseEstimator) -> tuple[str, ...]:
        return (*self.assumptions, _CALLABLE_KERNEL) if callable(model.kernel) else self.assumptions

    def _select(self, plan: Plan) -> CertifiedFit:
        if len(plan.candidates) > 1 and _has_too_many_rows(plan):
            return self._select_on_few_rows(plan)
        families = frozen_families(plan)
        options, n_paid = plan.options, self.count_choices(families)
        results: dict[int, dict[str, Any]] = {}
        best: tuple[Any, ...] | None = None
        with progress_bar("Bounding candidates", len(plan.candidates), options.verbose) as bar:
            for family in families:
                fits = self.evidence_for(plan, family, family.space.transform(take(plan.X)), n_paid)
                for number, (model, evidence) in zip(family.members, fits, strict=True):
                    risk, gibbs = evidence.bounds(plan.goal)[0].high, evidence.gibbs_bound
                    params = plan.candidates[number]
                    results[number] = {"params": params, "risk_bound": risk, "gibbs_bound": gibbs}
                    rank = (gibbs, risk) if options.optimize == "gibbs" else (risk, gibbs)
                    if best is None or (rank, number) < best[:2]:
                        best = (rank, number, family.space.model_with(model), evidence)
                    bar.advance()
        assert best is not None
        _, number, model, evidence = best
        selection = Selection(plan.candidates[number], [results[at] for at in sorted(results)])
        assumptions = self._assumptions_of(final_step(model))
        if transformers(model):
            assumptions += (ROW_BY_ROW,)
        every = np.arange(len(plan.y))
        return CertifiedFit(model, every, selection, plan.goal, evidence, assumptions)

    def _select_on_few_rows(self, plan: Plan) -> CertifiedFit:
        """Search on some prior rows alone. The choice is then free, and one model is fitted."""
        rows = plan.tuning_rows
        # Rows of one class cannot choose. The given parameters then stay, if the method takes them.
        takes_given = self.obstacle(plan.estimator, n_classes=2) is None
        params, results, n_tuning = {} if takes_given else plan.candidates[0], [], 0
        if len(np.unique(plan.y[rows])) >= 2:
            split = Split.draw(len(rows), len(plan.split.prior) / len(plan.y), plan.seed)
            estimator = for_few_rows(plan.estimator, len(rows), plan.candidates)
            small = dataclasses.replace(plan.of_rows(rows, split), estimator=estimator)
            found = self._select(small).selection
            assert found is not None
            params, results, n_tuning = found.params, found.results, len(rows)
        fit = self._select(dataclasses.replace(plan, candidates=[params]))
        assert fit.selection is not None
        selection = Selection(params, results or fit.selection.results, n_tuning)
        return dataclasses.replace(fit, selection=selection)

    def _run_table_model(self, plan: Plan) -> CertifiedFit:
        """The prior part fixes the warp and the parameters, so there is one candidate to bound."""
        learner = Learner(plan)
        if isinstance(learner.final, AutoEstimator):
            raise Refusal(
                "The prior rows hold one class, so they cannot teach the table model its warp. "
                "Use a larger ",
                Option("prior_fraction"),
                ".",
            )
        if isinstance(learner.final, LocalEstimator):
            raise Refusal(
                Option("method", self.name),
                f" does not apply: {_ONE_MACHINE}. Set cell_rows to None, or use ",
                Option("method", "auto"),
                ".",
            )
        frozen = FunctionTransformer(lambda X: learner.transform(X))  # a copy shares the learner
        estimator = Pipeline([("frozen", frozen), ("model", learner.final)])
        fit = self._select(dataclasses.replace(plan, estimator=estimator, candidates=[{}]))
        model = learner.model_with(final_step(fit.model))
        return dataclasses.replace(fit, model=model, selection=learner.selection)
