"""Finds losses that come in spells, as when the rows of one day share its weather."""

import numpy as np
from scipy.special import chdtrc

from pytsvm._support import Floats

_FEWEST_BLOCKS, _LOSSES_IN_A_BLOCK = 8, 3
# The blocks must vary so many times as much as independent rows would, and clearly so.
_LEAST_EXCESS, _FALSE_ALARMS = 2, 2e-3


def excess_variance(losses: np.ndarray, times: Floats) -> float | None:
    """Return how many times as much as by chance the losses vary over time, if that is harmful.

    Each block of rows is compared with the next, so that a trend or one change does not count.
    """
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    losses, times = losses[order].astype(np.float64), times[order]
    if not len(losses) or not np.ptp(losses):
        return None
    # A block holds whole dates, and enough rows for a few of the rarer outcome.
    length = _LOSSES_IN_A_BLOCK / min(losses.mean(), 1 - losses.mean())
    blocks = np.unique(np.searchsorted(times, times) // length, return_inverse=True)[1]
    sizes = np.bincount(blocks)
    if len(sizes) < _FEWEST_BLOCKS:
        return None
    steps = np.diff(np.bincount(blocks, losses) / sizes)
    squares = steps**2 / (losses.var() * (1 / sizes[1:] + 1 / sizes[:-1]))
    excess = float(np.sort(squares)[:-1].mean())
    freedom = 2 * (len(squares) - 1) / 3  # neighbouring steps share a block
    is_clear = chdtrc(freedom, freedom * excess) < _FALSE_ALARMS
    return excess if excess > _LEAST_EXCESS and is_clear else None
