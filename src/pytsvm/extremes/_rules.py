"""Where each rule puts its threshold."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytsvm._support import Floats
from pytsvm.extremes._checks import is_finite_number

RULES = ("worst", "svm", "feng", "sqrt", "pitman", "oracle")


@dataclass(frozen=True)
class Rule:
    """A threshold s, from the lowest positive row x and the highest negative row −w.

    Every rule is a weighted exponential mean of the two rows,

        exp(κ·s) = positive·exp(κ·x) + negative·exp(−κ·w),

    multiplied by `stretch`. At κ = 0 that is the fixed ratio s = λx − (1 − λ)w. The weights add
    up to 1, and both are kept because either may be tiny. They may be arrays.
    """

    positive: Any
    negative: Any
    kappa: float = 0.0
    stretch: float = 1.0

    def mirrored(self) -> "Rule":
        """Return the same rule with the axis reversed, so that the classes change places."""
        return Rule(self.negative, self.positive, -self.kappa, self.stretch)

    def rise(self, gap: Any) -> Floats:
        """Return how far the mean lies above the negative row, when the rows are `gap` apart."""
        if self.kappa == 0:
            return self.positive * gap
        power = self.kappa * gap
        large = np.logaddexp(np.log(self.positive) + power, np.log(self.negative))
        # Near 0 the sum of exponentials cancels; far from 0 expm1 overflows or saturates.
        with np.errstate(over="ignore"):
            excess = self.positive * np.expm1(power)
        small = np.log1p(np.clip(excess, -0.5, 1))
        return np.where((excess > -0.5) & (excess < 1), small, large) / self.kappa

    def gap_for_rise(self, rise: Any) -> Floats:
        """Return the inverse of `rise`; infinite where no gap is wide enough."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.kappa == 0:
                return np.divide(rise, self.positive)
            # Three forms of ln[(exp(power) − negative)/positive], each free of overflow and of
            # cancellation in its own range.
            power = self.kappa * rise
            low = np.log(np.maximum(np.exp(power) - self.negative, 0) / self.positive)
            middle = np.log1p(np.maximum(np.expm1(power) / self.positive, -1))
            high = power + np.log((1 - self.negative * np.exp(-np.abs(power))) / self.positive)
        return np.select([power < -1, power > 1], [low, high], middle) / self.kappa

    def mean(self, x: Any, w: Any) -> Floats:
        # Measured from the nearer row, since the other may be orders of magnitude away.
        above, below = self.rise(x + w), self.mirrored().rise(x + w)
        return np.where(np.abs(above) < np.abs(below), above - w, x - below)

    def threshold(self, x: Any, w: Any) -> Floats:
        return self.stretch * self.mean(x, w)


def make_rule(rule: Any, t: int, L: float) -> Rule:
    """Return the rule that a name or a ratio stands for."""
    if is_finite_number(rule) and 0 <= rule <= 1:
        return Rule(float(rule), 1 - float(rule))
    if not isinstance(rule, str) or rule not in RULES:
        names = ", ".join(map(repr, RULES))
        raise ValueError(f"rule must be one of {names}, or a ratio in [0, 1]; got {rule!r}.")
    root = math.sqrt(L)
    return {
        "worst": Rule(1.0, 0.0),
        "svm": Rule(0.5, 0.5),
        "feng": Rule(L / (1 + L), 1 / (1 + L)),
        "sqrt": Rule(root / (1 + root), 1 / (1 + root)),
        # The quantile 1/(1 + L) of the boundary's likelihood, exp(κ·s) between the two rows.
        "pitman": Rule(1 / (1 + L), L / (1 + L), kappa=t * (L - 1) / L),
        # s = (x − w/L)/2
        "oracle": Rule(L / (1 + L), 1 / (1 + L), stretch=(1 + L) / (2 * L)),
    }[rule]
