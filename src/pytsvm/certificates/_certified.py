"""What `CertifiedClassifier` and `CertifiedRegressor` share: the record of a split and a search."""

from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin

from pytsvm._support import StateReader
from pytsvm.certificates import _wording
from pytsvm.certificates._candidates import configure
from pytsvm.certificates._cautions import has_frozen_part, is_sorted_by_class, is_sorted_by_target
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._lowered import CertifiedFunction
from pytsvm.certificates._plan import CertifiedFit, Plan, Terms


class CertifiedEstimator(MetaEstimatorMixin, CertifiedFunction):
    """Holds a fitted model, its certificate, and how the rows and the candidates were used."""

    def _fit_attributes(
        self, plan: Plan, fit: CertifiedFit, certificate: Certificate
    ) -> dict[str, Any]:
        return {
            **self._column_attributes(),
            "estimator_": fit.model,
            "certificate_": certificate,
            "best_params_": dict(fit.selection.params),
            "search_results_": fit.selection.results,
            "prior_indices_": plan.split.prior,
            "training_indices_": fit.trained_on,
            "_is_pairwise": plan.pairwise,
        }

    def _pickled_state(self) -> dict[str, Any]:
        return {
            "estimator_": self.estimator_,
            "certificate": self.certificate_,
            "best_params": self.best_params_,
            "search_results": self.search_results_,
            "prior_indices": self.prior_indices_,
            "training_indices": self.training_indices_,
            "pairwise": self._is_pairwise,
            **self._column_state(),
        }

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        """Return every attribute of `_fit_attributes` but the model."""
        certificate = reader.scalar("certificate", Certificate)
        attributes = {
            "certificate_": certificate,
            "best_params_": reader.scalar("best_params", dict),
            "search_results_": reader.scalar("search_results", list),
            "_is_pairwise": reader.scalar("pairwise", bool),
        }
        for key in ("prior_indices", "training_indices"):
            rows = attributes[f"{key}_"] = reader.array(key, "iu", (None,))
            if ((rows < 0) | (rows >= certificate.n_samples)).any():
                reader.refuse(key, "points outside the certified rows")
        return attributes | reader.columns()


def terms_and_assumptions(
    plan: Plan, fit: CertifiedFit, has_groups: bool
) -> tuple[Terms, tuple[str, ...]]:
    """Put the split and the search, which every method has, beside the method's own."""
    terms = {"seed": plan.seed, "params": fit.selection.params}
    terms |= {"n_searched": len(fit.selection.results), **fit.selection.terms}
    terms |= {"n_prior": len(plan.split.prior), "n_certifying": len(plan.split.certifying)}
    # The split deals out the groups in the order of their names.
    y = plan.y if plan.groups is None else plan.y[np.unique(plan.groups, True)[1]]
    is_sorted = is_sorted_by_class if plan.goal.has_classes else is_sorted_by_target
    if len(plan.split.prior) and is_sorted(y):
        terms |= {"sorted": True, "seed_is_random": plan.options.random_state is None}
    terms |= fit.terms
    assumptions = (_wording.NOT_TUNED, *plan.goal.assumptions, *fit.assumptions)
    tried = [*plan.candidates, fit.selection.params]
    if has_frozen_part([configure(plan.estimator, each, plan.seed) for each in tried]):
        assumptions += (_wording.FROZEN,)
        rows = "row of the given groups" if has_groups else "given row"
        terms["provisos"] = [f"the model's frozen parts were not fitted on any {rows}"]
    return terms, assumptions
