"""Intervals about a regressor's predictions, and the rule that sets their width.

Without groups it is Wilks's (1941) tolerance limit, or split conformal prediction with Vovk's
(2012) confidence. With groups it is a risk-controlling set (Bates, Angelopoulos, Lei, Malik and
Jordan, 2021).
"""

import bisect
import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._support import Floats, Rows, count_rows, final_step
from pytsvm.auto import AutoSVR
from pytsvm.certificates._models import features_of
from pytsvm.certificates._risks import OUTSIDE, Predictions
from pytsvm.certificates._tally import Tally
from pytsvm.certificates.goals import Interval
from pytsvm.estimators import SVR

# How far, in units of its last place, a prediction may move with its batch or its machine.
_PREDICTION_ULPS = 32
# The least scale of an adaptive interval, in mean absolute residuals.
FLOOR = 0.5
# Residuals are mostly noise, so their model is a smooth one, and a few thousand are enough for it.
_SPREAD_COST = 0.5
MOST_SPREAD_ROWS = 3000
# An interval stays above this share of the least prior target, which new rows hardly ever pass.
_LOWEST = 1e-6


@dataclasses.dataclass(frozen=True)
class Width:
    """The interval is the prediction ± factor·scale, where the scale is 1 or max(h(x), 0) + ½."""

    factor: float
    spread: BaseEstimator | None = None  # h, a regressor of the model's own features
    of_logarithm: bool = False  # whether it is an interval for the logarithm of the target
    lowest: float | None = None  # both ends are raised to this

    @classmethod
    def adaptive(cls, model: BaseEstimator, X: Rows, prior: Predictions, y_least: float) -> "Width":
        """Learn the scale from prior rows and their out-of-fold predictions. The factor is open."""
        final = final_step(model)
        if isinstance(final, AutoSVR) and final.target_map_.log:
            width = cls(1.0, of_logarithm=True)
        else:
            width = cls(1.0, lowest=float(y_least) * _LOWEST if y_least >= 0 else None)
        residuals = np.abs(width._modelled(prior.y) - width._modelled(prior.predicted))
        residuals = np.nan_to_num(residuals, posinf=0.0)
        unit = float(np.sum(residuals / len(residuals))) or 1.0
        n_threads = getattr(final, "n_threads", None)
        spread = SVR(kernel="laplace", C=_SPREAD_COST, n_threads=n_threads)
        return dataclasses.replace(
            width, spread=spread.fit(features_of(model, X), residuals / unit)
        )

    def scales(self, model: BaseEstimator, X: Rows) -> Floats:
        if self.spread is None:
            return np.ones(count_rows(X))
        return np.maximum(self.spread.predict(features_of(model, X)), 0) + FLOOR

    def ends(self, predicted: ArrayLike, scales: Floats) -> Floats:
        """Return each row's lower and upper end, in double precision."""
        centres = self._modelled(np.ravel(predicted))
        with np.errstate(over="ignore", invalid="ignore"):
            ends = centres[:, None] + np.outer(self.factor * scales, [-1, 1])
            ends = np.exp(ends) if self.of_logarithm else ends
        return ends if self.lowest is None else np.maximum(ends, self.lowest)

    def applied(self, rows: Predictions, scales: Floats) -> Predictions:
        return dataclasses.replace(rows, interval=self.ends(rows.predicted, scales))

    def needed_factors(self, rows: Predictions, scales: Floats) -> Floats:
        """Return the least factor that puts each row inside, which may be infinite."""
        with np.errstate(over="ignore", invalid="ignore"):
            factors = np.abs(self._modelled(rows.y) - self._modelled(rows.predicted)) / scales
        return np.where(np.isnan(factors) | self.is_out_of_reach(rows.y), np.inf, factors)

    def is_out_of_reach(self, y: Floats) -> np.ndarray:
        """Return whether each target is below the lower end, however large the factor."""
        if self.of_logarithm:
            return y <= 0
        return y < (-np.inf if self.lowest is None else self.lowest)

    def with_factor(self, factor: float, rows: Predictions, scales: Floats) -> "Width":
        """Add a margin for rounding, so that rows which tie with the factor stay inside."""
        is_inside = self.needed_factors(rows, scales) <= factor
        sizes = (np.abs(self._modelled(rows.predicted)) + self.of_logarithm) / scales
        ulp = np.finfo(rows.predicted.dtype if rows.predicted.dtype.kind == "f" else float).eps
        margin = _PREDICTION_ULPS * float(ulp) * float(sizes[is_inside].max(initial=0))
        return dataclasses.replace(self, factor=factor * (1 + 1e-9) + margin)

    def _modelled(self, values: np.ndarray) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(values.astype(float)) if self.of_logarithm else values.astype(float)


def least_factor(
    goal: Interval, needed: Floats, rows: Predictions, guide: Tally | None, delta: float
) -> float:
    """Return the least factor that proves the coverage. `guide` has the prior rows' losses."""
    factors = np.sort(needed)
    if rows.groups is None:
        return float(factors[-1 - goal.most_outside(len(factors), delta)])

    def tally_at(factor: float) -> Tally:
        ends = np.broadcast_to([0, factor], (len(needed), 2))
        tally = OUTSIDE.measure(dataclasses.replace(rows, y=needed, interval=ends))
        return tally if guide is None else tally.guided_by(guide, delta)

    # Near the fewest groups that can prove it, only Hoeffding's limit does. No loss decides that.
    can_bet = tally_at(math.inf).upper(delta) <= goal.allowed_share

    def proves(factor: float) -> bool:
        tally = tally_at(factor) if can_bet else tally_at(factor).unlisted()
        return tally.upper(delta) <= goal.allowed_share

    return float(factors[bisect.bisect_left(factors[:-1], True, key=proves)])


def constant_half_width(rows: Predictions, share: float) -> float:
    """Return the least half-width within which some one number has this share of the targets."""
    weights = np.ones(len(rows.y))
    if rows.groups is not None:
        weights /= np.bincount(rows.groups)[rows.groups]
    order = np.argsort(rows.y)
    halves, totals = rows.y[order] / 2, np.r_[0, np.cumsum(weights[order])]
    # From each target upwards, the last one that is needed to make up the share.
    last = np.searchsorted(totals[1:], totals[:-1] + share * totals[-1] * (1 - 1e-9))
    first = np.flatnonzero(last < len(halves))
    return max(0.0, float(np.min(halves[last[first]] - halves[first])))
