"""Goals that weigh the classes. The prior part alone sets the threshold, so nothing is paid."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._support import Floats
from pytsvm.certificates._bounds import Bound, find
from pytsvm.certificates._criteria import Criterion, cost_criterion
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import BALANCED_ERROR, COST, RECALL, Predictions
from pytsvm.certificates._scores import BELOW_ALL, just_below
from pytsvm.certificates._tally import Tally
from pytsvm.certificates.goals._base import Goal, Rate, position_of
from pytsvm.exceptions import Option

_N_THRESHOLDS = 200


class _Weighted(Goal):
    assumptions = ("The source has no class other than those that were seen.",)

    @property
    def needs_scores(self) -> bool:
        return len(self.classes) == 2

    def settled(
        self, prior: Predictions, certifying: Predictions, delta: float, n_samples: int
    ) -> Goal:
        """Take the threshold of least loss on the prior rows; among equals, the nearest to zero."""
        if not self.needs_scores:
            return self
        values = np.unique(prior.given_scores)
        gaps = values[:-1] / 2 + values[1:] / 2
        unmoved = just_below(np.zeros(1), prior.given_scores)  # so that no score is right on it
        thresholds = np.r_[unmoved, gaps[:: len(gaps) // _N_THRESHOLDS + 1], BELOW_ALL, -BELOW_ALL]
        losses = [self._loss(prior.cut_at(threshold, self.classes)) for threshold in thresholds]
        best = np.lexsort([np.abs(thresholds), losses])[0]
        return dataclasses.replace(self, threshold=float(thresholds[best]))

    def _loss(self, rows: Predictions) -> float:
        tallies = (self.tally(rate, rows) for rate in self.claimed_rates())
        return sum(tally.loss / max(tally.n, 1) for tally in tallies)


class BalancedError(_Weighted):
    name = "balanced"

    def class_weight(self, y_prior: np.ndarray) -> str:
        return "balanced"

    def criterion(self, y_tuning: np.ndarray) -> Criterion:
        return cost_criterion(y_tuning)

    def claimed_rates(self) -> list[Rate]:
        return [Rate(RECALL, at) for at in range(len(self.classes))]

    def claimed(self, bounds: Sequence[Bound]) -> list[Bound]:
        return [find(bounds, BALANCED_ERROR), *super().claimed(bounds)]

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        guess = 1 - 1 / len(self.classes)
        if claimed[0].high < guess:
            return None
        return f"guessing, whose balanced error is {guess:.1%}"

    @property
    def remedy(self) -> tuple[str | Option, ...]:
        return (*self._option_for_one_class, ", better features or more rows")


class MeanCost(_Weighted):
    name = "cost"

    @classmethod
    def stated(cls, value: Mapping[Any, float], classes: np.ndarray) -> Goal:
        costs = [1.0] * len(classes)
        for label, cost in value.items():
            costs[position_of(label, classes, cls.name)] = float(cost)
        return cls(classes, costs=costs)

    def class_weight(self, y_prior: np.ndarray) -> Floats:
        """Scale the costs to a mean weight of 1, so that their unit does not change C."""
        costs = np.array(self.costs)
        return costs / costs[np.searchsorted(self.classes, y_prior)].mean()

    def criterion(self, y_tuning: np.ndarray) -> Criterion:
        present = np.searchsorted(self.classes, np.unique(y_tuning))
        return cost_criterion(y_tuning, np.array(self.costs)[present])

    def rates(self) -> list[Rate]:
        return [*super().rates(), Rate(COST)]

    def claimed_rates(self) -> list[Rate]:
        return [Rate(COST)]

    def about(self, rate: Rate) -> Any:
        return (self.classes, np.array(self.costs)) if rate.risk is COST else super().about(rate)

    def limit(self, rate: Rate, tally: Tally, delta: float, n_paid: int) -> Bound:
        """A loss is a row's cost over the largest cost, and a bound is in the units of costs."""
        bound = super().limit(rate, tally, delta, n_paid)
        if rate.risk is not COST:
            return bound
        unit = float(np.max(np.array(self.costs)))
        figures = {name: getattr(bound, name) for name in ("low", "high", "observed", "pooled")}
        scaled = {name: unit * value for name, value in figures.items() if value is not None}
        return dataclasses.replace(bound, **scaled)

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        totals = np.array(self.costs) * record.source_sizes / sum(record.source_sizes)
        least, label = totals.sum() - totals.max(), self.label_at(totals.argmax())
        if claimed[0].high < least:
            return None
        return (
            f"always predicting {label!r}, whose mean cost on {record.source_rows} is {least:.3g}"
        )

    @property
    def remedy(self) -> tuple[str | Option, ...]:
        return ("a higher cost for it, better features or more rows",)
