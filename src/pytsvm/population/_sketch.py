"""Recognises rows that a model was given, from some of their hashes."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Indices

_MOST_HASHES = 2**15
_FEWEST_DISTINCT = 8


@dataclasses.dataclass(frozen=True)
class Sketch:
    """The least hashes of the rows that occurred once.

    A row that occurred several times is likely to come again, so seeing it again shows nothing.
    """

    hashes: NDArray[np.uint64]
    chance: float  # at most about this share of new rows have one of those hashes
    checksum: int  # of all rows, in any order

    @classmethod
    def of(cls, hashes: NDArray[np.uint64], groups: Indices | None = None) -> "Sketch":
        """Copies of a row within one group count as one row."""
        checksum = _checksum(hashes)
        if groups is not None:
            hashes = np.unique(np.column_stack([hashes, groups.astype(np.uint64)]), axis=0)[:, 0]
        distinct, counts = np.unique(hashes, return_counts=True)
        single = distinct[counts == 1]
        kept = single[:_MOST_HASHES]
        # Good and Turing: a new row equals one that occurred once with a chance of about 2·n₂/n,
        # where n₂ rows occurred twice. Three are added for luck.
        chance = 2 * (np.count_nonzero(counts == 2) + 3) / len(hashes)
        return cls(kept, chance * len(kept) / max(len(single), 1), checksum)

    def has_given_rows(self, hashes: NDArray[np.uint64]) -> bool:
        """Return whether more of these rows were given than chance explains."""
        # Two samples of very few distinct rows can hold each of them equally often.
        if _checksum(hashes) == self.checksum and len(np.unique(hashes)) >= _FEWEST_DISTINCT:
            return True
        # A new row is as likely to equal a given one as another new one. So many new rows that
        # never repeat show that the chance is smaller than the given rows alone could.
        distinct, counts = np.unique(hashes, return_counts=True)
        n_pairs = np.sum(counts * (counts - 1.0)) / 2
        chance = 2 * (n_pairs + 3) / max(len(hashes), 1) ** 2 * len(self.hashes)
        by_chance = min(self.chance, chance) * len(hashes)
        n_found = len(np.intersect1d(distinct, self.hashes))
        return n_found > 1.5 * by_chance + 4 * math.sqrt(by_chance) + 3


def _checksum(hashes: NDArray[np.uint64]) -> int:
    """It has 52 bits, so that any reader of JSON keeps it exactly."""
    return int(hashes.sum() >> np.uint64(12))
