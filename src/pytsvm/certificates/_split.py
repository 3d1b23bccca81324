"""The split of the rows into a prior part and certifying rows, and its seed."""

import dataclasses
import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from pytsvm._support import Floats, Indices
from pytsvm.certificates._rows import first_of_each
from pytsvm.exceptions import Option, Refusal

USUAL_PRIOR = 0.5
# This share of the rows is enough to fix a feature space, or the edges of some bins.
SMALL_PRIOR = 0.1
_CERTIFYING_PER_ROOT = 32
# Keeps the split's random stream apart from any that the caller's data drew from the same seed.
_SPLIT_STREAM = 0x5EED


@dataclasses.dataclass(frozen=True)
class Split:
    """The numbers of the rows in each part, in random order. A group's rows are side by side."""

    prior: Indices
    certifying: Indices

    @classmethod
    def draw(cls, n_samples: int, prior_fraction: float, seed: int) -> "Split":
        """The split depends on nothing but its arguments; it never sees a row."""
        n_prior = min(max(int(n_samples * prior_fraction), 1), n_samples - 1)
        order = np.random.RandomState([seed, _SPLIT_STREAM]).permutation(n_samples)
        return cls(*np.split(order, [n_prior if prior_fraction > 0 else 0]))

    @classmethod
    def of(
        cls,
        n_rows: int,
        prior_fraction: float,
        seed: int,
        groups: Indices | None = None,
        times: Floats | None = None,
    ) -> "Split":
        """Divide rows or whole groups, at random or so that the latest certify."""
        if groups is not None and groups.max() == 0:
            raise Refusal(
                Option("groups"), " holds one group. It takes one to fit on, and others to certify."
            )
        split = cls.draw(n_rows if groups is None else groups.max() + 1, prior_fraction, seed)
        if times is not None:
            split = split._by_time(times if groups is None else first_times(times, groups))
        return split if groups is None else split._of_rows(groups)

    def _by_time(self, times: Floats) -> "Split":
        """Cut where the parts are nearest to their sizes, and equal times stay on one side."""
        distinct, counts = np.unique(times, return_counts=True)
        if len(distinct) == 1:
            raise Refusal(
                "By ",
                Option("time"),
                " no row, or no group, starts later than the others. For new groups in the same "
                "period, leave it out. For later periods of these groups, give the periods as ",
                Option("groups"),
                " in their place.",
            )
        last_prior = distinct[np.argmin(np.abs(np.cumsum(counts[:-1]) - len(self.prior)))]
        order = np.concatenate([self.prior, self.certifying])
        return Split(order[times[order] <= last_prior], order[times[order] > last_prior])

    def _of_rows(self, groups: Indices) -> "Split":
        ranks = np.argsort(np.concatenate([self.prior, self.certifying]))[groups]
        order = np.argsort(ranks, kind="stable")
        return Split(*np.split(order, [np.count_nonzero(ranks < len(self.prior))]))


def draw_certifying(n_rows: int, n_certifying: int, seed: int) -> Indices:
    """Draw rows without replacement, in memory that grows with their number alone.

    They are the first distinct values among uniform draws, so every subset is equally likely.
    """
    random = np.random.RandomState([seed, _SPLIT_STREAM])
    drawn = np.empty(0, dtype=np.int64)
    while len(drawn) < n_certifying:
        drawn = np.r_[drawn, random.randint(n_rows, size=n_certifying, dtype=np.int64)]
        drawn = drawn[first_of_each(drawn)]
    return drawn[:n_certifying]


def first_times(times: Floats, groups: Indices) -> Floats:
    """Return the time of each group's earliest row."""
    first = np.full(groups.max() + 1, np.inf)
    np.minimum.at(first, groups, times)
    return first


def settle_seed(random_state: Any, data_digest: str) -> int:
    """Return the seed of the split.

    One fixed seed would split all sorted tables of one length at the same places, and a fresh one
    would invite running until the bound looks good. So by default the data give it.
    """
    if isinstance(random_state, str):
        return int(data_digest[:8], 16) // 2
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return int(random_state)


def seed_origin(random_state: Any) -> str:
    if isinstance(random_state, str):
        return "data"
    return "random" if random_state is None else "given"


def sparing_fraction(n_rows: int) -> float:
    """Past 32√n certifying rows, a further row does more for the model than for the bound."""
    n_certifying = int(_CERTIFYING_PER_ROOT * math.sqrt(n_rows))
    if n_certifying >= n_rows // 2:
        return USUAL_PRIOR
    return 1 - (n_certifying - 0.5) / n_rows  # the half row is for rounding down


def rows_for_certifying(n_certifying: int) -> int:
    """Return of how many rows `sparing_fraction` certifies this many."""
    return max(2 * n_certifying, math.ceil((n_certifying / _CERTIFYING_PER_ROOT) ** 2))


def is_sorted_by(y: np.ndarray, has_classes: bool) -> bool:
    """Return whether the label changes from row to row far less often than in a random order.

    The mean and the variance are those of Wald and Wolfowitz's runs test, for any classes.
    """
    if len(y) < 2:
        return False
    if not has_classes:
        is_monotone = bool(np.all(y[1:] >= y[:-1]) or np.all(y[1:] <= y[:-1]))
        return is_monotone and is_sorted_by(y >= y[len(y) // 2], has_classes=True)
    n, sizes = len(y), np.unique(y, return_counts=True)[1].astype(float)
    squares, cubes = np.sum(sizes**2), np.sum(sizes**3)
    expected, n_changes = n - squares / n, np.count_nonzero(y[1:] != y[:-1])
    variance = (squares * (squares + n * (n + 1)) - 2 * n * cubes - n**3) / (n**2 * (n - 1))
    return bool(n_changes < min(expected / 2, expected - 4 * math.sqrt(max(variance, 0))))
