"""The table model: a learnt warp of each column, and a tuned kernel machine on the warped rows."""

from pytsvm.auto._base import AutoEstimator, with_last_step
from pytsvm.auto._classifier import AutoSVC
from pytsvm.auto._cluster import can_spread, load, spread_last_step
from pytsvm.auto._curves import WarpCurve
from pytsvm.auto._regressor import AutoSVR
from pytsvm.auto._sampling import Census, draw_sample, is_small
from pytsvm.auto._target import TargetMap
from pytsvm.auto._tuning import OutOfFold
from pytsvm.auto._warper import ColumnWarper

__all__ = [
    "AutoSVC",
    "AutoSVR",
    "ColumnWarper",
    "OutOfFold",
    "TargetMap",
    "WarpCurve",
]
