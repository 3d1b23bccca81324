"""The map from a regressor's targets to the numbers that its last step learns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._support import Floats

# A normal distribution's standard deviation, over its mean absolute deviation.
_DEVIATIONS = 1.2533


@dataclass(frozen=True)
class TargetMap:
    """An affine map of a target, or of its logarithm.

    Attributes
    ----------
    log : bool
        Whether the logarithm is taken first.
    shift, scale : float
        What is then subtracted, and the divisor.
    floor : float
        A smaller target is raised to this before its logarithm is taken.

    Examples
    --------
    >>> from pytsvm.auto import TargetMap
    >>> target_map = TargetMap(log=False, shift=100.0, scale=20.0, floor=0.0)
    >>> target_map.forward([90, 140]).tolist(), target_map.inverse([1]).tolist()
    ([-0.5, 2.0], [120.0])
    """

    log: bool
    shift: float
    scale: float
    floor: float

    @classmethod
    def of(cls, y: Floats, log: bool) -> "TargetMap":
        """Return the map that gives these targets a median of 0 and a spread of about 1."""
        values = np.log(y) if log else y
        # Dividing by a power of two is exact, and keeps the sums from overflowing.
        unit = float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1]))
        median = float(np.median(values / unit))
        spread = min(_DEVIATIONS * float(np.mean(np.abs(values / unit - median))), 1.0)
        return cls(log, median * unit, spread * unit or 1.0, float(y.min()) if log else 0.0)

    def forward(self, y: ArrayLike) -> Floats:
        """Return targets as the last step learns them."""
        values = np.asarray(y, dtype=np.float64)
        if self.log:
            values = np.log(np.maximum(values, self.floor))
        return (values - self.shift) / self.scale

    def inverse(self, predictions: ArrayLike) -> Floats:
        """Return the last step's predictions in the target's own units."""
        values = np.asarray(predictions, dtype=np.float64) * self.scale + self.shift
        return np.exp(values) if self.log else values


def suits_logarithm(y: Floats) -> bool:
    """Whether the targets are positive, with a long upper tail that the logarithm shortens."""
    if y.min() <= 0 or y.min() == y.max():
        return False
    skew, log_skew = (_skew(TargetMap.of(y, log).forward(y)) for log in (False, True))
    return skew > 1 and abs(log_skew) < skew / 2


def _skew(values: Floats) -> float:
    centred = values - values.mean()
    variance = float(np.mean(centred**2))
    return float(np.mean(centred**3)) / variance**1.5 if variance > 0 else 0.0
