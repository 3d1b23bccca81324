"""The losses that were seen on unseen rows or groups, and the limits on their mean."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm._support import Floats
from pytsvm.certificates._limits import best_stake, betting_bound, binomial_bound, mean_bound
from pytsvm.certificates._terms import Terms, from_terms, terms_of


@dataclasses.dataclass(frozen=True)
class Tally:
    """A total `loss` on n independent rows or groups, each with a loss from 0 to 1.

    A count has the binomial limit. Other losses have the betting limit if they are listed, and
    otherwise Hoeffding's.
    """

    loss: float
    n: int
    is_count: bool = True  # whether each loss is 0 or 1 by its definition
    losses: Sequence[float] = ()  # the distinct ones
    counts: Sequence[int] = ()  # how many rows or groups have each
    stake: float | None = None
    pooled: float | None = None  # with groups, the mean loss if each row counts once

    @classmethod
    def of_losses(cls, losses: Floats, pooled: float | None = None) -> "Tally":
        distinct, counts = np.unique(losses, return_counts=True)
        listed = {"losses": distinct.tolist(), "counts": counts.tolist()}
        return cls(float(np.sum(losses)), len(losses), False, pooled=pooled, **listed)

    def upper(self, delta: float) -> float:
        """Limit the mean loss from above."""
        if self.is_count:
            return binomial_bound(int(self.loss), self.n, delta)
        if self.losses:
            return betting_bound(np.array(self.losses), np.array(self.counts), self.stake, delta)
        return mean_bound(self.loss, self.n, delta)

    def opposite(self) -> "Tally":
        """Return the tally of 1 less each loss. The stake was not chosen for it."""
        losses = [1 - loss for loss in self.losses]
        pooled = None if self.pooled is None else 1 - self.pooled
        return Tally(self.n - self.loss, self.n, self.is_count, losses, self.counts, None, pooled)

    def rounded_up(self) -> "Tally":
        """Return one of the n + 1 tallies whose loss is a whole number, and no less than this."""
        return Tally(math.ceil(self.loss), self.n, self.is_count)

    def scaled_to(self, n: int) -> "Tally":
        """Return the tally of n rows or groups with the same losses in proportion."""
        growth = n / max(self.n, 1)
        loss = float(np.round(self.loss * growth)) if self.is_count else self.loss * growth
        counts: list[Any] = [count * growth for count in self.counts]
        return dataclasses.replace(self, loss=loss, n=n, counts=counts)

    def forecast(self, growth: float, delta: float) -> float:
        """Return the upper limit on `growth` times as many rows or groups like these."""
        n = int(np.round(growth * self.n))
        if self.is_count:
            return binomial_bound(int(np.round(growth * self.loss)), n, delta)
        return self.scaled_to(n).guided_by(self, delta).upper(delta) if n else 1.0

    def guided_by(self, prior: "Tally", delta: float) -> "Tally":
        """Take the stake that is best for the prior part's losses, and for this n.

        Where nearly all of those are 0 or 1, Hoeffding's limit is the lower, and is taken.
        """
        if not (self.losses and prior.losses):
            return self
        expected = prior.scaled_to(self.n)
        stake = best_stake(np.array(expected.losses), np.array(expected.counts), delta)
        by_betting = dataclasses.replace(expected, stake=stake).upper(delta)
        if by_betting < mean_bound(expected.loss, self.n, delta):
            return dataclasses.replace(self, stake=stake)
        return self.unlisted()

    def unlisted(self) -> "Tally":
        return dataclasses.replace(self, losses=(), counts=(), stake=None)

    def has_losses_of(self, other: "Tally") -> bool:
        is_alike = list(self.counts) == list(other.counts)
        return is_alike and np.allclose(self.losses, other.losses, rtol=1e-12, atol=0)

    def further_terms(self) -> dict[str, Any]:
        """Return what the limits need besides the total and its kind."""
        return terms_of(self, but=("loss", "n", "is_count"))

    @classmethod
    def from_terms(cls, total: Sequence[Any], is_count: bool, further: Terms) -> "Tally":
        loss, n = total
        return from_terms(cls, further, loss=loss, n=n, is_count=is_count)
