"""What is certified of a model that is no classifier: a regressor, or a one-class model."""

import bisect
import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm.certificates._bounds import Bound, nested_bound, one_sided
from pytsvm.certificates._criteria import MEAN_ABSOLUTE_ERROR, Criterion
from pytsvm.certificates._figures import number_up, percent, percent_down
from pytsvm.certificates._limits import binomial_bound
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import FALSE_ALARM, OUTSIDE
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms, from_terms, terms_of
from pytsvm.certificates.goals._base import Goal, Measured, Rate

# A search for a number of rows goes no further.
MOST_ROWS = 2**62


@dataclasses.dataclass(frozen=True)
class Interval(Goal):
    """An interval about a regressor's prediction that holds the share `coverage` of new rows."""

    name = "regression"
    has_classes = False
    main_risk = OUTSIDE
    limited = "the share of rows outside the interval"
    assumptions = (
        "Outside the certified model, the target was not scaled or trimmed using these rows.",
    )

    coverage: float | None = None  # None if the certifying rows had no say in the width
    is_adaptive: bool | None = None
    half_width: float | None = None  # of an adaptive one, its median on the prior or latest rows
    allowed_outside: float | None = None  # the total loss that the rule allows, if it has one
    constant_half_width: float | None = None  # what always predicting one number would need
    mean_absolute_error: float | None = None

    def criterion(self, y_tuning: np.ndarray) -> Criterion:
        return MEAN_ABSOLUTE_ERROR

    @property
    def allowed_share(self) -> float:
        """1 − coverage, kept below 1 since a limit of 1 proves no coverage, however small."""
        assert self.coverage is not None
        return min(1 - self.coverage, 1 - 1e-16)

    def most_outside(self, n: int, delta: float) -> int:
        """Return how many of n rows may lie outside, or −1 if even none would prove nothing."""
        n_counts = bisect.bisect_right(
            range(n), self.allowed_share, key=lambda k: binomial_bound(k, n, delta)
        )
        return n_counts - 1

    def fewest_certifying(self, delta: float) -> int:
        """Return how many rows or groups prove the coverage, if none of them lies outside."""
        return bisect.bisect_left(
            range(MOST_ROWS), True, key=lambda n: binomial_bound(0, n, delta) <= self.allowed_share
        )

    def frozen(self) -> Goal:
        return dataclasses.replace(self, coverage=None, allowed_outside=None)

    def limit(self, rate: Rate, tally: Tally, delta: float, n_paid: int) -> Bound:
        if self.coverage is None:
            return super().limit(rate, tally, delta, n_paid)
        most = None if self.allowed_outside is None else math.ceil(self.allowed_outside)
        return nested_bound(OUTSIDE, None, tally, delta, n_paid, most)

    def bound(self, rate: Rate, measured: Measured, delta: float, n_paid: int) -> Bound:
        """The limit rests on what the rule allows. Ties can make the observed loss less."""
        bound, tally = super().bound(rate, measured, delta, n_paid), rate.tally_in(measured)
        if self.allowed_outside is not None:
            allowed = Tally(self.allowed_outside, tally.n, tally.is_count)
            return one_sided(bound, allowed.upper(delta / n_paid))
        if self.coverage is not None and n_paid == 1:
            return one_sided(bound, self.allowed_share)
        return bound

    def is_met(self, measured: Measured, delta: float) -> bool:
        (tally,) = measured[OUTSIDE.name]
        if self.allowed_outside is not None:
            return tally.loss <= self.allowed_outside
        return min(tally.upper(delta), tally.unlisted().upper(delta)) <= self.allowed_share

    def formula(self, limit: str) -> str:
        if self.coverage is None:
            return limit.format(d="d")
        if self.allowed_outside is None:
            return f"1 - coverage, for the least width at which it is above {limit.format(d='d')}"
        return "binomial(allowed_outside, m, d), the Clopper-Pearson limit"

    def grown(self, factor: int) -> Goal:
        if self.allowed_outside is None:
            return self
        return dataclasses.replace(self, allowed_outside=self.allowed_outside * factor)

    def statement(self, record: Record, claimed: Sequence[Bound]) -> str:
        assert self.half_width is not None
        limit, width = claimed[0].high, number_up(self.half_width)
        if self.coverage is not None and limit <= self.allowed_share:
            share = percent(self.coverage)
        else:
            share = percent_down(1 - limit)
        if self.is_adaptive:
            return (
                f"at least {share} of new rows lie within this {record.model}'s interval, whose "
                f"width varies by row and is typically ±{width}"
            )
        return (
            f"at least {share} of new rows lie within ±{width} of this {record.model}'s prediction"
        )

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        assert self.half_width is not None
        if self.constant_half_width is None or self.half_width < self.constant_half_width:
            return None
        return (
            f"always predicting one number, which has that share of {record.source_rows} within "
            f"±{number_up(self.constant_half_width)}"
        )

    def terms(self) -> dict[str, Any]:
        return {"task": self.name, "coverage": self.coverage, **terms_of(self, but=("classes",))}

    @classmethod
    def from_terms(cls, terms: Terms) -> Goal:
        return from_terms(cls, terms)


class FalseAlarms(Goal):
    """Few alarms on ordinary rows. Each given row has the label 1, and an alarm is −1."""

    name = "novelty"
    has_classes = False
    main_risk = FALSE_ALARM
    limited = "the share of false alarms"
    assumptions = (
        "An ordinary row is one from the source of the given rows. Nothing is proved about how "
        "many rows from elsewhere are flagged.",
    )

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        return "flagging every row" if claimed[0].high >= 1 else None

    def terms(self) -> dict[str, Any]:
        return {"task": self.name}

    @classmethod
    def from_terms(cls, terms: Terms) -> Goal:
        return cls()
