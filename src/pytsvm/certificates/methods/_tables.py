"""Counts a model's losses on unseen rows: in all, in subgroups, at weak spots and by period."""

import dataclasses

import numpy as np

from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._rows import take
from pytsvm.certificates._sample import Division
from pytsvm.certificates._subgroups import (
    QUARTILES,
    Subgroup,
    SubgroupTally,
    bands,
    has_categories,
    round_edges,
    subgroups_of,
)
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._tuning import Fold
from pytsvm.certificates._weak_spots import Suspect, find_suspects, members, shares_of_delta
from pytsvm.certificates.goals import Goal, Interval, Rate
from pytsvm.certificates.methods._hold_out_evidence import HoldOutEvidence
from pytsvm.population import Column

# With more classes than this, a confusion matrix would be most of the certificate.
_MOST_TABULATED = 100


def count_unseen(
    plan: Plan, goal: Goal, unseen: Predictions, guides: Fold | None
) -> HoldOutEvidence:
    """`guides` are prior rows with out-of-fold predictions, which choose stakes and suspects."""
    counter = _Counter(plan, goal, unseen, guides)
    measured: dict[str, list[Tally]] = {}
    for rate in goal.rates():
        tally = counter.tally(rate, plan.delta / goal.share(rate))
        measured.setdefault(rate.risk.name, []).append(tally)
    by = plan.sample.by
    return HoldOutEvidence(
        delta=plan.delta,
        n_certifying=len(unseen.y),
        n_groups=None if unseen.groups is None else unseen.n_units,
        measured=measured,
        n_errors=None if isinstance(goal, Interval) else int(np.sum(unseen.predicted != unseen.y)),
        confusion=_confusion(unseen, goal.classes),
        subgroups=[each for one in by for each in counter.in_subgroups(one, plan.delta / len(by))],
        suspects=counter.at_suspects(),
        by_period=counter.by_period(),
    )


def divided(plan: Plan, division: Division) -> tuple[list[Subgroup], np.ndarray]:
    """Return a column's subgroups, and which rows count in them.

    Without a prior part, the rows that set the bands do not.
    """
    free_rows, is_counted = plan.split.prior, np.ones(len(plan.y), dtype=bool)
    if not len(free_rows):
        free_rows = plan.split.certifying
        if division.edges is None and not has_categories(division.column):
            free_rows = plan.free_split().prior
            is_counted[free_rows] = False
    return subgroups_of(division, free_rows), is_counted


def suspects_of(plan: Plan, goal: Goal, guides: Fold | None) -> list[Suspect]:
    if guides is None or plan.pairwise:
        return []
    return find_suspects(take(plan.X, guides.rows), guides.predictions, goal)


@dataclasses.dataclass(frozen=True)
class _Counter:
    plan: Plan
    goal: Goal
    unseen: Predictions
    guides: Fold | None

    def tally(self, rate: Rate, delta: float, is_member: np.ndarray | None = None) -> Tally:
        """Count all certifying rows, or those of a mask over the given rows."""
        unseen = self.unseen
        if is_member is not None:
            unseen = unseen.at(is_member[self.plan.split.certifying])
        tally = self.goal.tally(rate, unseen)
        if tally.is_count or self.guides is None:
            return tally
        rows, prior = self.guides
        if is_member is not None:
            prior = prior.at(is_member[rows])
        return tally.guided_by(self.goal.tally(rate, prior), delta)

    def in_subgroups(self, division: Division, delta: float) -> list[SubgroupTally]:
        subgroups, is_counted = divided(self.plan, division)
        rates = self.goal.tabulated_rates()
        return self._table(division.column, subgroups, rates, delta, is_counted)

    def by_period(self) -> list[SubgroupTally]:
        time, certifying = self.plan.sample.time, self.plan.split.certifying
        if time is None:
            return []
        periods = bands(time, round_edges(time.at(certifying), QUARTILES))
        is_counted = np.ones(len(self.plan.y), dtype=bool)
        return self._table(time, periods, self.goal.claimed_rates(), self.plan.delta, is_counted)

    def at_suspects(self) -> list[SubgroupTally]:
        """The prior part chose them, and their shares of δ, so they pay for nothing else."""
        suspects, tallies = suspects_of(self.plan, self.goal, self.guides), []
        for suspect, share in zip(suspects, shares_of_delta(suspects), strict=True):
            delta = share * self.plan.delta
            name, is_member = members(suspect, self.plan.X)
            tally = self.tally(suspect.rate, delta, is_member)
            tallies.append(
                SubgroupTally((name, suspect.subgroup.label), suspect.rate, tally, delta)
            )
        return tallies

    def _table(
        self,
        column: Column,
        subgroups: list[Subgroup],
        rates: list[Rate],
        delta: float,
        is_counted: np.ndarray,
    ) -> list[SubgroupTally]:
        """Both sides of every entry hold together at `delta`."""
        share, table = delta / (2 * len(subgroups) * len(rates)), []
        for subgroup in subgroups:
            is_member = subgroup.holds(column) & is_counted
            for rate in rates:
                tally = self.tally(rate, share, is_member)
                table.append(SubgroupTally((column.name, subgroup.label), rate, tally, share))
        return table


def _confusion(unseen: Predictions, classes: np.ndarray) -> list[list[int]]:
    if len(classes) > _MOST_TABULATED:
        return []
    said = (unseen.predicted[unseen.y == label] for label in classes)
    return [[int(np.count_nonzero(row == label)) for label in classes] for row in said]
