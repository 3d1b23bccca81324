"""Goals that require a rate. The certifying rows set the threshold, and that is paid for.

Thresholds are tested in an order that the prior rows fix, as in Learn then Test (Angelopoulos,
Bates, Candès, Jordan and Lei, 2021).
"""

import abc
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator

from pytsvm._support import Floats, Rows
from pytsvm.certificates._bounds import Bound, one_sided
from pytsvm.certificates._criteria import Criterion, abstention_criterion, ranking_criterion
from pytsvm.certificates._limits import groups_needed, rows_needed
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import (
    ACCEPTED,
    ACCEPTED_ERROR,
    ACCEPTED_IN_CLASS,
    PRECISION,
    RECALL,
    Predictions,
    Risk,
)
from pytsvm.certificates._scores import best_less_second, just_below, leads
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms, from_terms, terms_of
from pytsvm.certificates.goals._base import Goal, Measured, Rate, position_of
from pytsvm.certificates.goals._shortage import rows_in_all
from pytsvm.exceptions import Option, Refusal

_MOST_THRESHOLDS = 50
# If no threshold has this chance to pass, the tests start at the one that comes nearest.
_SLIM_CHANCE = 0.1
# A refusal looks for the threshold that would pass on this many times the rows,
_FORESEEN_GROWTH = 10
# and allows for a true rate so high that one as low as the rate seen has this chance.
_HEDGE = 0.2


@dataclasses.dataclass(frozen=True)
class ThresholdTests:
    """The listed thresholds, and the total loss and the n of each test that was made."""

    n_thresholds: int
    n_passed: int
    thresholds: Sequence[float]
    tested: Sequence[Sequence[float]]


@dataclasses.dataclass(frozen=True)
class RequiredRate(Goal, abc.ABC):
    """The required rate takes half of δ, and its partner in the sentence takes the other half."""

    risk: ClassVar[Risk]
    counted: ClassVar[str]  # in words, the rows that the rate is about

    required: float = 0.0
    tests: ThresholdTests | None = None

    @property
    def needs_scores(self) -> bool:
        return True

    @property
    def rate(self) -> Rate:
        return Rate(self.risk, self.at)

    @property
    @abc.abstractmethod
    def partner(self) -> Rate:
        """The rate that is given up for the required one."""

    @property
    def allowed_loss(self) -> float:
        return 1 - self.required if self.risk.is_success else self.required

    @abc.abstractmethod
    def listed(self, prior: Predictions, n_certifying: int, delta: float) -> Floats:
        """List the thresholds in the order of their tests. `n_certifying` counts rows or groups."""

    def with_threshold(self, threshold: float) -> "RequiredRate":
        return dataclasses.replace(self, threshold=float(threshold))

    def settled(
        self, prior: Predictions, certifying: Predictions, delta: float, n_samples: int
    ) -> Goal:
        """Keep the last threshold before the first that fails. A later one may not be kept."""
        thresholds = self.listed(prior, certifying.n_units, delta)
        tested, n_passed = [], 0
        for threshold in thresholds:
            tally = self._tally_at(threshold, certifying)
            tested.append((tally.loss, tally.n))
            tally = tally.guided_by(self._tally_at(threshold, prior), delta / 2)
            if tally.upper(delta / 2) > self.allowed_loss:
                break
            n_passed += 1
        if n_passed == 0:
            raise self._failure(thresholds[0], prior, certifying, delta, n_samples)
        tests = ThresholdTests(len(thresholds), n_passed, thresholds.tolist(), tested)
        return dataclasses.replace(self.with_threshold(thresholds[n_passed - 1]), tests=tests)

    def frozen(self) -> Goal:
        return dataclasses.replace(self, tests=None)

    def claimed_rates(self) -> list[Rate]:
        return [self.rate, self.partner]

    def share(self, rate: Rate) -> float:
        return 2 if rate in self.claimed_rates() else super().share(rate)

    def limit(self, rate: Rate, tally: Tally, delta: float, n_paid: int) -> Bound:
        n_listed = 1 if self.tests is None else self.tests.n_thresholds
        return super().limit(rate, tally, delta, n_paid * n_listed)

    def bound(self, rate: Rate, measured: Measured, delta: float, n_paid: int) -> Bound:
        """The tests prove the required rate at δ/2. With less of δ, it pays for the whole list."""
        bound = super().bound(rate, measured, delta, n_paid)
        if rate == self.rate and self.tests is not None and n_paid == 1:
            return one_sided(bound, self.required)
        return bound

    def is_met(self, measured: Measured, delta: float) -> bool:
        return self.rate.tally_in(measured).upper(delta / 2) <= self.allowed_loss

    def formula(self, limit: str) -> str:
        return limit.format(d="d" if self.tests is None else "d/n_thresholds")

    @property
    def remedy(self) -> tuple[str | Option, ...]:
        return ("a lower requirement, better features or more rows",)

    def terms(self) -> dict[str, Any]:
        terms = super().terms()
        if self.tests is not None:
            terms["goal"] |= terms_of(self.tests)
        return terms

    @classmethod
    def from_terms(cls, terms: Terms) -> Goal:
        goal = super().from_terms(terms)
        assert isinstance(goal, RequiredRate)
        if "n_thresholds" not in terms["goal"]:
            return goal
        return dataclasses.replace(goal, tests=from_terms(ThresholdTests, terms["goal"]))

    def _tally_at(self, threshold: float, rows: Predictions) -> Tally:
        return self.tally(self.rate, self.with_threshold(threshold).applied(rows))

    def _from_best_start(
        self, prior: Predictions, thresholds: Floats, n_certifying: int, delta: float
    ) -> Floats:
        """Start where the tests can be expected to select the most rows, going by the prior rows.

        The least limit alone is a poor guide. It is often that of a few rows without an error,
        where one error among the certifying rows ends the tests.
        """
        growth = n_certifying / prior.n_units
        tallies = [self._tally_at(threshold, prior) for threshold in thresholds]
        sizes = np.array([tally.n for tally in tallies])
        limits = np.array([tally.forecast(growth, delta / 2) for tally in tallies])
        # Both the prior rows' rate and the certifying rows' differ from the true one by chance.
        variances = self.required * (1 - self.required) * (1 + 1 / growth) / np.maximum(sizes, 1)
        chances = ndtr((self.allowed_loss - limits) / np.sqrt(variances))
        if chances.max() < _SLIM_CHANCE:
            return thresholds[np.argmin(limits) :]
        # The tests share most of their rows, so a run of them passes about as often as its weakest.
        expected = [
            np.minimum.accumulate(chances[start:]) @ np.diff(sizes[start:], prepend=0)
            for start in range(len(thresholds))
        ]
        return thresholds[np.argmax(expected) :]

    def _failure(
        self,
        threshold: float,
        prior: Predictions,
        certifying: Predictions,
        delta: float,
        n_samples: int,
    ) -> Refusal:
        """Say how many rows it would take, judging by all rows at their most hopeful threshold."""
        every = Predictions.joined([prior, certifying])
        tested, seen = self._tally_at(threshold, certifying), ""
        if tested.n:
            wrong = tested.loss / tested.n
            seen = f"At the first threshold the model is wrong on {wrong:.1%} of them. "
        threshold = self.listed(every, _FORESEEN_GROWTH * every.n_units, delta)[0]
        overall = self._tally_at(threshold, every)
        rate = (overall.loss + 0.5) / (overall.n + 0.5)  # no error in a few rows is no rate of 0
        # Nearer than this to the requirement, the number of rows is past any use.
        if rate < 0.99 * self.allowed_loss:
            count = rows_needed if certifying.groups is None else groups_needed
            hedged = min(overall.upper(_HEDGE), (overall.loss / overall.n + self.allowed_loss) / 2)
            needed = max(count(hedged, self.allowed_loss, delta / 2), 2 * tested.n)
            advice = self._more_rows(needed, threshold, every, certifying, n_samples)
            return self._refusal(certifying, f"{seen}Proof would take", tested.n, needed, advice)
        needed = rows_needed(0, self.allowed_loss, delta / 2)
        if tested.n >= needed:  # fewer rows than that say little about the model
            seen += "More rows are unlikely to help, but a better model may. "
            advice = ""
        else:
            advice = self._in_all(needed, threshold, every, certifying, n_samples)
        lead = f"{seen}Even a model that made no mistake would take"
        return self._refusal(certifying, lead, tested.n, needed, advice)

    def _more_rows(
        self,
        needed: int,
        threshold: float,
        every: Predictions,
        certifying: Predictions,
        n_samples: int,
    ) -> str:
        """Say how many rows in all will probably do, and what the partner rate would then be."""
        in_all = self._in_all(needed, threshold, every, certifying, n_samples)
        if not in_all:
            return ""
        title, expected = self._partner_at(threshold, every)
        return (
            f"{in_all}. That many will probably do, and the {title} would then be about "
            f"{expected:.0%}"
        )

    def _in_all(
        self,
        needed: int,
        threshold: float,
        every: Predictions,
        certifying: Predictions,
        n_samples: int,
    ) -> str:
        n_counted = self._tally_at(threshold, every).n
        if n_counted == 0:
            return ""
        units = rows_in_all(needed, n_counted, every.n_units)
        return f", which is about {round(units * n_samples / certifying.n_units):,} rows in all"

    def _partner_at(self, threshold: float, rows: Predictions) -> tuple[str, float]:
        tally = self.tally(self.partner, self.with_threshold(threshold).applied(rows))
        title = self.partner.risk.title.format(label=self.label_at(self.partner.at))
        return title[0].lower() + title[1:], 1 - tally.loss / max(tally.n, 1)

    def _refusal(self, rows: Predictions, lead: str, n: int, needed: int, advice: str) -> Refusal:
        value = self.required if self.at is None else {self.label: self.required}
        counted = self.counted.format(label=self.label)
        unit, among = ("rows", "") if rows.groups is None else ("groups", "groups with ")
        return Refusal(
            Option(self.name, value),
            f" cannot be proved on these data. There are {n:,} certifying {among}{counted}. "
            f"{lead} {needed:,} such {unit}{advice}.",
        )


class OfOneClass(RequiredRate):
    """A required rate of one of two classes. The model is tuned to rank the rows well."""

    at: int

    @classmethod
    def stated(cls, value: Mapping[Any, float], classes: np.ndarray) -> Goal:
        if len(classes) != 2:
            raise Refusal(
                "Only binary classification is supported. ",  # scikit-learn's checks look for this
                Option(cls.name),
                f" needs two classes, not {len(classes)}. Merge the other classes, or use ",
                Option("cost"),
                ", which takes any number.",
            )
        ((label, required),) = value.items()
        return cls(classes, position_of(label, classes, cls.name), float(required))

    def class_weight(self, y_prior: np.ndarray) -> str | Floats:
        return "balanced"

    def criterion(self, y_tuning: np.ndarray) -> Criterion:
        return ranking_criterion(self.classes)

    @property
    def _sign(self) -> int:
        """A score times this is high for the class of the goal."""
        return 1 if self.at == 1 else -1

    def _own_scores(self, rows: Predictions) -> Floats:
        return self._sign * rows.given_scores[rows.y == self.classes[self.at]]


class MinPrecision(OfOneClass):
    name = "min_precision"
    risk = PRECISION
    counted = "rows that the model puts in class {label!r}"

    @property
    def partner(self) -> Rate:
        return Rate(RECALL, self.at)

    def class_weight(self, y_prior: np.ndarray) -> str | Floats:
        """A kernel's scores level off past the margin, so the boundary must lie near the threshold.

        Balanced weights would put it where a rare class is far less likely than is required.
        """
        share = float(np.mean(y_prior == self.classes[self.at]))
        if share >= (1 - share) * self.required:
            return "balanced"
        weights = np.where(np.arange(2) == self.at, 1, self.required)
        return weights / (share + (1 - share) * self.required)

    def listed(self, prior: Predictions, n_certifying: int, delta: float) -> Floats:
        """Take even steps in the class's recall, since its rows may be a small share of all."""
        own = self._own_scores(prior)
        steps = _falling_quantiles(own if len(own) else self._sign * prior.given_scores)
        return self._from_best_start(prior, self._sign * steps, n_certifying, delta)

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        share, rows = record.source_sizes[self.at] / sum(record.source_sizes), record.source_rows
        if claimed[0].low > share:
            return None
        return f"always predicting {self.label!r}, which is right on {share:.1%} of {rows}"


class MaxError(RequiredRate):
    name = "max_error"
    risk = ACCEPTED_ERROR
    counted = "rows that the model accepts"

    @classmethod
    def stated(cls, value: float, classes: np.ndarray) -> Goal:
        return cls(classes, required=float(value))

    @property
    def partner(self) -> Rate:
        return Rate(ACCEPTED)

    def criterion(self, y_tuning: np.ndarray) -> Criterion:
        return abstention_criterion()

    def scores(self, model: BaseEstimator, X: Rows) -> Floats:
        return leads(model, X)

    def scores_from(self, class_scores: Floats) -> Floats:
        return best_less_second(class_scores)

    def with_threshold(self, threshold: float) -> RequiredRate:
        return dataclasses.replace(self, min_lead=float(threshold))

    def listed(self, prior: Predictions, n_certifying: int, delta: float) -> Floats:
        """End at a lead of 0, which accepts every row."""
        steps = _falling_quantiles(prior.given_scores)[:-1]
        return self._from_best_start(prior, np.append(steps[steps > 0], 0.0), n_certifying, delta)

    def rates(self) -> list[Rate]:
        in_classes = [Rate(ACCEPTED_IN_CLASS, at) for at in range(len(self.classes))]
        return [*super().rates(), *self.claimed_rates(), *in_classes]

    @property
    def remedy(self) -> tuple[str | Option, ...]:
        # Not every model has class weights.
        return (Option("cost", "balanced"), " in place of ", Option(self.name))


def _falling_quantiles(scores: Floats) -> Floats:
    quantiles = np.quantile(scores, np.arange(_MOST_THRESHOLDS) / _MOST_THRESHOLDS)
    return np.unique(just_below(quantiles, scores))[::-1]
