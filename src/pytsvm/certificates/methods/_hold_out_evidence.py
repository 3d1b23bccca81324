"""The evidence of a hold-out: tallies of rows that the model never saw."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._risks import ERROR, RISKS
from pytsvm.certificates._subgroups import SubgroupTally
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms, from_terms, terms_of
from pytsvm.certificates.goals import Goal, Measured, Rate

_TABLES = ("subgroups", "suspects", "by_period")


@dataclasses.dataclass(frozen=True, kw_only=True)
class HoldOutEvidence(Evidence):
    method = "holdout"
    fitted_proviso = "the model was neither fitted nor tuned on the given rows"

    measured: Measured
    n_errors: int | None = None
    confusion: Sequence[Sequence[int]] = ()  # a row for each true class
    n_candidates: int | None = None
    subgroups: Sequence[SubgroupTally] = ()
    suspects: Sequence[SubgroupTally] = ()  # where the prior part looked for weak spots
    by_period: Sequence[SubgroupTally] = ()

    def bounds(self, goal: Goal) -> list[Bound]:
        overall = goal.bounds(self.measured, self.delta, self.n_paid)
        return overall + [each.bound(goal, self.n_paid) for each in self.subgroups]

    def weak_spots(self, goal: Goal) -> list[Bound]:
        """Return the suspects whose limits lie wholly on the wrong side of the sentence's."""
        found = []
        for suspect in self.suspects:
            bound = suspect.bound(goal, self.n_paid)
            if bound.excludes(goal.bound(suspect.rate, self.measured, self.delta, self.n_paid)):
                found.append(bound)
        return found

    def periods(self, goal: Goal) -> list[Bound]:
        return [each.bound(goal, self.n_paid) for each in self.by_period]

    def formula(self, goal: Goal) -> str:
        name, tally = goal.main_risk.name, Rate(goal.main_risk).tally_in(self.measured)
        if tally.is_count:
            limit = "binomial(n_errors, m, {d}), the Clopper-Pearson limit"
        elif tally.losses:
            limit = f"betting(losses, counts, stake, {{d}}), with those of losses[{name!r}]"
        else:
            limit = (
                f"kl_inverse(loss/n, -ln({{d}})/n), with the loss and the n of measured[{name!r}]"
            )
        return f"risk_bound = {goal.formula(limit)}"

    def grown(self, factor: int) -> Evidence:
        measured = {
            name: [tally.scaled_to(tally.n * factor) for tally in tallies]
            for name, tallies in self.measured.items()
        }
        m = self.n_certifying * factor
        return dataclasses.replace(self, n_certifying=m, measured=measured, subgroups=())

    def terms(self) -> dict[str, Any]:
        terms = terms_of(self)
        terms["measured"], losses = {}, {}
        for name, tallies in self.measured.items():
            terms["measured"][name] = [[tally.loss, tally.n] for tally in tallies]
            if any(further := [tally.further_terms() for tally in tallies]):
                losses[name] = further
        if losses:
            terms["losses"] = losses
        for name in terms.keys() & _TABLES:
            terms[name] = [each.terms() for each in terms[name]]
        return terms

    @classmethod
    def from_terms(cls, terms: Terms) -> Evidence:
        by_group = "n_groups" in terms
        # Format 1 counted all classes together.
        totals = terms.get("measured") or {ERROR.name: [(terms["n_errors"], terms["n_certifying"])]}
        measured = {}
        for name, pairs in totals.items():
            further = terms.get("losses", {}).get(name, [{}] * len(pairs))
            is_count = RISKS[name].is_rate and not by_group
            measured[name] = [
                Tally.from_terms(pair, is_count, rest)
                for pair, rest in zip(pairs, further, strict=True)
            ]
        tables = {
            name: [SubgroupTally.from_terms(each, by_group) for each in terms.get(name, ())]
            for name in _TABLES
        }
        return from_terms(cls, terms, measured=measured, **tables)
