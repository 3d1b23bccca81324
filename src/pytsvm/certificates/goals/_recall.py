"""A required recall, by the Neyman-Pearson rule of Tong, Feng and Li (Science Advances, 2018)."""

import bisect
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm._support import Floats
from pytsvm.certificates._bounds import Bound, derived_limits, nested_bound, one_sided
from pytsvm.certificates._limits import binomial_bound, rows_needed
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import ERROR, PRECISION, RECALL, Predictions
from pytsvm.certificates._scores import BELOW_ALL, just_below
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms
from pytsvm.certificates.goals._base import Goal, Measured, Rate
from pytsvm.certificates.goals._required import OfOneClass
from pytsvm.exceptions import Refusal

# A refusal also says what this many times the rows would give.
_GENEROUS = 4


@dataclasses.dataclass(frozen=True)
class MinRecall(OfOneClass):
    """With groups the rule has no proof, so the thresholds are listed and tested."""

    name = "min_recall"
    risk = RECALL
    counted = "rows of class {label!r}"

    at: int = 0
    n_missable: int | None = None  # how many rows of the class the rule lets the model miss

    @property
    def partner(self) -> Rate:
        return Rate(RECALL, 1 - self.at)

    def settled(
        self, prior: Predictions, certifying: Predictions, delta: float, n_samples: int
    ) -> Goal:
        """Miss the k lowest scores of the class, with k as large as the requirement allows."""
        k = self._most_missed(self.tally(self.rate, certifying).n, delta)
        if k < 0:
            raise self._too_few(prior, certifying, delta, n_samples)
        if certifying.groups is not None:
            return super().settled(prior, certifying, delta, n_samples)
        scores = np.sort(self._own_scores(certifying))
        threshold = float(self._sign * just_below(scores[k], scores))
        return dataclasses.replace(self, threshold=threshold, n_missable=k)

    def listed(self, prior: Predictions, n_certifying: int, delta: float) -> Floats:
        """Go from predicting the class everywhere to well past the required recall."""
        own, every = self._own_scores(prior), self._sign * prior.given_scores
        if len(own) == 0:
            own = every
        near = np.quantile(own, np.linspace(0, min(1, 2 * self.allowed_loss), 35))
        far = np.quantile(np.append(every[every < near[0]], near[0]), np.linspace(0, 1, 14))
        return self._sign * np.unique(np.r_[BELOW_ALL, just_below(np.r_[far, near], own)])

    def applied_to_prior(self, prior: Predictions) -> Predictions:
        """The rule's threshold is from no list, so the prior rows are cut at one of their own."""
        if self.n_missable is None:
            return super().applied_to_prior(prior)
        own = self._own_scores(prior)
        if len(own) == 0:
            return prior
        threshold = self._sign * just_below(np.quantile(own, self.allowed_loss), own)
        return prior.cut_at(float(threshold), self.classes)

    def frozen(self) -> Goal:
        return dataclasses.replace(self, tests=None, n_missable=None)

    def limit(self, rate: Rate, tally: Tally, delta: float, n_paid: int) -> Bound:
        """The rule's threshold has seen the rows of its own class, and none of the other."""
        if self.n_missable is not None and rate == self.rate:
            return nested_bound(RECALL, self.label, tally, delta, n_paid, self.n_missable)
        return super().limit(rate, tally, delta, n_paid)

    def bound(self, rate: Rate, measured: Measured, delta: float, n_paid: int) -> Bound:
        bound = super().bound(rate, measured, delta, n_paid)
        if self.n_missable is None or rate == self.partner:
            return bound
        sizes = [tally.n for tally in measured[RECALL.name]]
        # The rule's k, never the misses observed, which ties can make fewer.
        misses = [int(tally.loss) for tally in measured[RECALL.name]]
        misses[self.at] = self.n_missable

        def miss_limit(at: int, paid: float) -> float:
            return binomial_bound(misses[at], sizes[at], paid)

        if rate == self.rate:
            return one_sided(bound, 1 - miss_limit(self.at, bound.delta / n_paid))
        error, false_shares = derived_limits(sizes, miss_limit, delta / n_paid)
        if rate.risk is ERROR:
            return one_sided(bound, error)
        assert rate.risk is PRECISION
        assert rate.at is not None
        return one_sided(bound, 1 - false_shares[rate.at])

    def is_met(self, measured: Measured, delta: float) -> bool:
        if self.n_missable is None:
            return super().is_met(measured, delta)
        return self.rate.tally_in(measured).loss <= self.n_missable

    def formula(self, limit: str) -> str:
        if self.n_missable is None:
            return super().formula(limit)
        return (
            "the largest p*miss0 + (1 - p)*miss1, where miss is a class's binomial limit at d/3, "
            "with n_missable misses for the goal's class, and p is between the binomial limits at "
            "d/6 on the first class's share"
        )

    def grown(self, factor: int) -> Goal:
        if self.n_missable is None:
            return self
        return dataclasses.replace(self, n_missable=self.n_missable * factor)

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        if claimed[0].low + claimed[1].low > 1:
            return None
        return "guessing, whose two recalls add up to 100%"

    def terms(self) -> dict[str, Any]:
        terms = super().terms()
        if self.n_missable is not None:
            terms["goal"]["n_missable"] = self.n_missable
        return terms

    @classmethod
    def from_terms(cls, terms: Terms) -> Goal:
        goal = super().from_terms(terms)
        assert isinstance(goal, MinRecall)
        return dataclasses.replace(goal, n_missable=terms["goal"].get("n_missable"))

    def _most_missed(self, m: int, delta: float) -> int:
        """Return how many of m rows may be missed, or −1 if even none would prove nothing."""
        n_counts = bisect.bisect_right(
            range(m), self.allowed_loss, key=lambda k: binomial_bound(k, m, delta / 2)
        )
        return n_counts - 1

    def _too_few(
        self, prior: Predictions, certifying: Predictions, delta: float, n_samples: int
    ) -> Refusal:
        n = self.tally(self.rate, certifying).n
        needed = max(rows_needed(0, self.allowed_loss, delta / 2), n + 1)
        every = Predictions.joined([prior, certifying])
        own = self._own_scores(every)

        def usual_threshold(m: int) -> float:
            score = np.quantile(own, (self._most_missed(m, delta) + 1) / (m + 1), method="weibull")
            return float(self._sign * just_below(score, own))

        advice = ""
        if len(own):
            advice = self._more_rows(needed, usual_threshold(needed), every, certifying, n_samples)
            _, better = self._partner_at(usual_threshold(_GENEROUS * needed), every)
            advice += f". On {_GENEROUS} times as many it would be about {better:.0%}"
        return self._refusal(certifying, "Proof takes", n, needed, advice)
