"""The rows in which the guards look for kin: rows of one person or thing."""

import dataclasses

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import rankdata

from pytsvm._support import Floats, Indices, cached_attribute

# Fewer sets of kin are kinds, such as species or products.
FEWEST_SETS = 20
# A column with fewer values is a code or a count, whose rows lie in layers.
FEWEST_MEASURED = 20
# Two numbers differ as targets if more than this share of all values lies between them.
_NEAR_RANKS = 0.1
_FEW_GAPS = 0.05


@dataclasses.dataclass(frozen=True)
class Examined:
    """Some distinct rows, in the order in which they came."""

    table: Floats
    is_text: NDArray[np.bool_]  # for each column, whether its numbers only stand for texts
    y: np.ndarray
    has_classes: bool
    owners: Indices  # a group is never divided, so rows that have one owner do no harm
    share: float = 1  # of their table, if a random split has taken the other rows away

    @cached_attribute
    def targets(self) -> Indices:
        return ranks(self.y)

    @property
    def has_targets(self) -> bool:
        """A detector's rows have none. It gains from any kin, since they make a row look usual."""
        return bool(self.targets.any())

    @cached_attribute
    def classes(self) -> Indices:
        return self.targets if self.has_classes else np.zeros_like(self.targets)

    @cached_attribute
    def n_values(self) -> Indices:
        """How many each column has, with all gaps as one."""
        ordered = np.sort(self.table.T, axis=1)
        return 1 + np.sum((ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1]), axis=1)

    @property
    def is_measured(self) -> NDArray[np.bool_]:
        return ~self.is_text & (self.n_values >= FEWEST_MEASURED)

    @cached_attribute
    def gaps(self) -> NDArray[np.bool_]:
        """Marks those of the `measurements`."""
        return ~np.isfinite(self.table[:, self.is_measured])

    @cached_attribute
    def measurements(self) -> Floats:
        """The columns of many numbers, in standard deviations from the mean, which fills a gap."""
        points, is_gap = self.table[:, self.is_measured], self.gaps
        points[is_gap] = 0
        points /= abs(points).max(axis=0)  # squares must not overflow
        points -= points.sum(axis=0) / np.sum(~is_gap, axis=0)
        points[is_gap] = 0
        return points / np.sqrt(np.mean(points**2, axis=0))

    @property
    def has_many_gaps(self) -> bool:
        return bool(self.gaps.size and self.gaps.mean() > _FEW_GAPS)

    def of_columns(self, is_kept: NDArray[np.bool_]) -> "Examined":
        return dataclasses.replace(
            self, table=self.table[:, is_kept], is_text=self.is_text[is_kept]
        )

    @cached_attribute
    def ranked(self) -> "Examined":
        """The measurements alone, as the normal scores of their ranks, and without fillers."""
        cells = np.where(self.gaps, np.nan, self.measurements)
        for column in cells.T:
            column[column == _filler(column)] = np.nan
        places = rankdata(cells, axis=0, nan_policy="omit") / (1 + np.sum(~np.isnan(cells), axis=0))
        return dataclasses.replace(self, table=ndtri(places), is_text=np.zeros(len(cells.T), bool))

    def for_gaps(self, squares: Floats) -> Floats:
        """Return squared distances on the scale on which a gap between them is judged."""
        return squares

    @cached_attribute
    def are_mostly_zeros(self) -> bool:
        """Such rows, as counts of words are, often have near copies by nature."""
        points = self.measurements
        return bool(points.size and np.mean(points == np.median(points, axis=0)) > 0.5)

    def kin_share_targets(
        self, rows: Indices, kin: Indices, strangers: Indices, most: float = 0.5, clarity: float = 4
    ) -> bool:
        """Return whether targets clearly differ less between kin than between near strangers.

        The first difference may be `most` times the second, and lower by `clarity` standard errors.
        Several pairs of one set of kin stand in one line of the arrays, and count once.
        """
        within, between = (self._differences(rows, others) for others in (kin, strangers))
        if rows.ndim == 2:
            within, between = within.mean(axis=1), between.mean(axis=1)
        gains = between - within
        is_clear = gains.sum() > clarity * np.sqrt(gains @ gains)
        return bool(is_clear and within.sum() <= most * between.sum())

    def often_differ(self, rows: Indices, others: Indices) -> bool:
        """Return whether these pairs differ in their targets half as much as any two rows do."""
        anyone = np.random.default_rng(0).integers(len(self.y), size=rows.shape)
        return bool(
            2 * self._differences(rows, others).sum() > self._differences(rows, anyone).sum()
        )

    def _differences(self, rows: Indices, others: Indices) -> Floats:
        steps = abs(self.targets[rows] - self.targets[others])
        if self.has_classes:
            return (steps > 0).astype(np.float64)
        return np.clip(steps / max(self.targets.max(), 1) - _NEAR_RANKS, 0, 2 * _NEAR_RANKS)


def _filler(values: Floats) -> float:
    """Return a value that seems to stand for gaps, as a mean, 0 or −999 may, or else NaN."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= FEWEST_MEASURED:
        return np.nan
    *_, second, top = np.argsort(counts)
    if counts[top] < max(3 * counts[second], len(values) / 50):
        return np.nan
    # An amount that is often nothing runs right down to that.
    others = np.delete(distinct, top)
    is_end = top in (0, len(others)) and abs(others - distinct[top]).min() < others.std() / 2
    return np.nan if is_end else float(distinct[top])


def ranks(values: np.ndarray) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def places_among_equals(values: np.ndarray) -> Indices:
    """Return how many earlier rows have each row's value."""
    order = np.argsort(codes := ranks(values), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
    return places


def equal_pairs(values: np.ndarray) -> tuple[Indices, Indices]:
    """Pair each row with the next one that has its value."""
    order = np.argsort(values, kind="stable")
    at = np.flatnonzero(np.diff(values[order]) == 0)
    return order[at], order[at + 1]
