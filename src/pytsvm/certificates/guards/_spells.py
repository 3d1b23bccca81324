"""Finds losses that come in spells, as when the rows of one day share its weather."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pytsvm._support import Floats

_FEWEST_BLOCKS, _LOSSES_IN_A_BLOCK = 8, 3
# The blocks must vary so many times as much as independent rows would, and clearly so.
_LEAST_EXCESS, _FALSE_ALARMS = 1.5, 1e-3
# A slow spell shows only in blocks that are so many times as long.
_SCALES = (1, 4, 16)


class Spells(NamedTuple):
    excess: float  # how many times as much as by chance the losses vary
    length: int  # of the blocks in which they do


def find_spells(losses: np.ndarray, times: Floats) -> Spells | None:
    """`losses` lie from 0 to 1.

    Each block of rows is compared with the next, so that a trend or one change does not count.
    """
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    losses, times = losses[order].astype(np.float64), times[order]
    if not len(losses) or not np.ptp(losses):
        return None
    # A block holds whole dates, and enough rows for a few of the rarer outcome.
    shortest = _LOSSES_IN_A_BLOCK / min(losses.mean(), 1 - losses.mean())
    for scale in reversed(_SCALES):
        places = np.searchsorted(times, times) // (scale * shortest)
        blocks = np.unique(places, return_inverse=True)[1]
        sizes = np.bincount(blocks)
        if len(sizes) < _FEWEST_BLOCKS:
            continue
        steps = np.diff(np.bincount(blocks, losses) / sizes)
        squares = steps**2 / (losses.var() * (1 / sizes[1:] + 1 / sizes[:-1]))
        excess = float(np.sort(squares)[:-1].mean())
        freedom = 2 * (len(squares) - 1) / 3  # neighbouring steps share a block
        if excess > _LEAST_EXCESS and chdtrc(freedom, freedom * excess) < _FALSE_ALARMS:
            return Spells(excess, len(losses) // len(sizes))
    return None
