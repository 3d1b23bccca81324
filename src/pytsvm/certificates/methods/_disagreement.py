"""A model of all rows errs only where the prior part's model errs, or where the two differ."""

import dataclasses

import numpy as np

from pytsvm._support import count_rows
from pytsvm.certificates._assumptions import ROW_BY_ROW
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._limits import binomial_bound
from pytsvm.certificates._overlap import unlabeled_overlap
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import ERROR
from pytsvm.certificates._rows import take
from pytsvm.certificates.goals import Goal
from pytsvm.certificates.methods._base import CertifiedFit, CrossValidated, Recount
from pytsvm.certificates.methods._hold_out import HoldOut
from pytsvm.certificates.methods._pick_to_learn import PickToLearn
from pytsvm.exceptions import Option, Refusal

_UNLABELED = (
    "The unlabelled rows are further independent draws from the same source, and none of them is "
    "among the labelled rows."
)
_NEED_NONE = (
    Option("method", PickToLearn.name),
    " and ",
    Option("method", HoldOut.name),
    " need none.",
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class DisagreementEvidence(Evidence):
    method = "disagreement"

    n_errors: int
    n_unlabeled: int
    n_disagreements: int

    def bounds(self, goal: Goal) -> list[Bound]:
        half = self.delta / self.n_paid / 2
        errors = binomial_bound(self.n_errors, self.n_certifying, half)
        changes = binomial_bound(self.n_disagreements, self.n_unlabeled, half)
        return self._only_bound(goal, min(1.0, errors + changes))

    def formula(self, goal: Goal) -> str:
        return (
            "risk_bound = binomial(n_errors, m, d/2) + binomial(n_disagreements, n_unlabeled, d/2)"
            ", two Clopper-Pearson limits"
        )


class Disagreement(CrossValidated):
    name = DisagreementEvidence.method
    evidence = DisagreementEvidence

    def run(self, plan: Plan) -> CertifiedFit:
        X_unlabeled = plan.sample.X_unlabeled
        if X_unlabeled is None or count_rows(X_unlabeled) == 0:
            needs = " needs further rows without labels, as "
            raise Refusal(
                Option("method", self.name), needs, Option("X_unlabeled"), ". ", *_NEED_NONE
            )
        if overlap := unlabeled_overlap(plan.X, X_unlabeled):
            raise Refusal(
                f"{overlap}. It must hold other rows, on which no model is fitted. ", *_NEED_NONE
            )
        return super().run(plan)

    def certify(self, plan: Plan, learner: Learner) -> CertifiedFit:
        prior, every, unlabeled = plan.split.prior, np.arange(len(plan.y)), plan.sample.X_unlabeled
        first, model = learner.model_with(learner.first), learner.model_with(learner.refit(every))
        before = first.predict(plan.narrow(take(unlabeled), prior))
        evidence = DisagreementEvidence(
            delta=plan.delta,
            n_certifying=len(plan.split.certifying),
            n_errors=int(ERROR.measure(plan.predictions(first, plan.split.certifying, prior)).loss),
            n_unlabeled=count_rows(unlabeled),
            n_disagreements=int(np.sum(model.predict(take(unlabeled)) != before)),
        )
        assumptions = (ROW_BY_ROW, _UNLABELED)
        return CertifiedFit(model, every, learner.selection, plan.goal, evidence, assumptions)

    def recount(self, plan: Plan, evidence: DisagreementEvidence) -> Recount:
        return Recount({}, "both counts, which are those of a model that was not kept")
