"""How far a threshold reaches into one class, by quadrature.

Lengths are in units of 1/t of that class's width, so that its nearest row x has a law close to
Exp(1). The other class's nearest row is at −w, and w/width has the same law.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from pytsvm._support import Floats, cached_attribute
from pytsvm.extremes._rules import Rule

# Integrals stop where a row's survival function has fallen by exp(−45), or 3e-20.
_CUT = 45.0
# The number of values of an integrand that are held at once.
_BLOCK = 2**16


@dataclass(frozen=True)
class NearestRow:
    """t times the smallest of t uniform rows. An infinite t gives the limit, Exp(1)."""

    t: float

    def sf(self, x: Any, fewer: int = 0) -> Floats:
        if self.t == math.inf:
            return np.exp(-x)
        inside = np.exp(special.xlog1py(self.t - fewer, -np.minimum(x / self.t, 1)))
        return np.where(x <= self.t, inside, 0.0)

    def pdf(self, x: Any) -> Floats:
        return self.sf(x, fewer=1)

    def at_hazard(self, hazard: Any, start: Any = 0.0) -> Floats:
        """Return how far from `start` the survival function has fallen by exp(−hazard)."""
        if self.t == math.inf:
            return hazard + np.zeros_like(start)
        return (start - self.t) * np.expm1(-hazard / self.t)


@dataclass(frozen=True)
class Overshoot:
    """The law of the rule's mean s, before stretching, on s > 0."""

    rule: Rule
    width: float
    row: NearestRow

    @cached_attribute
    def _nodes(self) -> tuple[Floats, Floats]:
        """The tanh-sinh rule on (0, 1), which resolves layers and powers at both ends."""
        # Pitman's integrands have layers as thin as the ratio of the two widths.
        depth = abs(math.log(self.width)) if self.rule.kappa else 0.0
        step = 1 / (16 + 2 * depth)
        count = math.ceil(math.asinh((_CUT + 2 * depth) / math.pi) / step)
        tau = step * np.arange(-count, count + 1)
        logit = math.pi * np.sinh(tau)
        nodes = special.expit(logit)
        return nodes, step * math.pi * np.cosh(tau) * nodes * special.expit(-logit)

    def largest(self) -> float:
        """Return the upper end of the support."""
        return float(self.rule.rise(self.row.t))

    def sf(self, s: Floats) -> Floats:
        return self._in_blocks(s, density=False)

    def pdf(self, s: Floats) -> Floats:
        return self._in_blocks(s, density=True)

    def moment(self, k: int, factor: float, cap: float) -> float:
        """Return the mean of min(factor·s, cap)^k over s > 0."""
        # An overshoot as rare as 1/width can still carry much of the moment.
        hazard = _CUT + 3 * k + abs(math.log(self.width))
        top = min(cap / factor, float(self.rule.rise(self.row.at_hazard(hazard))))
        edges = [0.0, top]
        if self.row.t < _CUT:
            # The law has a kink where both rows are at the far ends of their classes.
            far = self.row.t
            edges.insert(1, min(max(self.rule.mean(far, self.width * far).item(), 0), top))
        nodes, weights = self._nodes
        total = 0.0
        for low, high in pairwise(edges):
            s = low + (high - low) * nodes
            slope = k * factor * (factor * s) ** (k - 1)
            total += (high - low) * float(slope * self.sf(s) @ weights)
        return total

    def _in_blocks(self, s: Floats, density: bool) -> Floats:
        result = np.zeros(s.shape)
        flat = s.ravel()
        # Past exp(−750) nothing is left of a double.
        reached = np.flatnonzero(self.rule.gap_for_rise(flat) < min(self.row.t, 750.0))
        size = max(1, _BLOCK // len(self._nodes[0]))
        for begin in range(0, len(reached), size):
            block = reached[begin : begin + size]
            result.flat[block] = self._along_level(flat[block, None], density)
        return result

    def _along_level(self, s: Floats, density: bool) -> Floats:
        """Integrate along the curve of pairs (x, w) whose mean is s.

        The curve starts at (x₀, 0). Seen from there it is the curve of mean 0 for a rule with
        shifted weights, which splits a gap γ = (x − x₀) + w in two. The map from (s, γ) to
        (x, w) has Jacobian 1, so the density is ∫ f(x)·f(w) dγ, and P(mean > s) is
        ∫ P(X > x)·f(w) dw.
        """
        rule, row = self.rule, self.row
        start = rule.gap_for_rise(s)
        with np.errstate(divide="ignore"):
            log_positive = np.log(rule.positive) + rule.kappa * (start - s)
            log_negative = np.log(rule.negative) - rule.kappa * s
        positive, negative = np.maximum(np.exp([log_positive, log_negative]), np.finfo(float).tiny)
        shifted = Rule(positive, negative, rule.kappa)
        end = np.minimum(
            shifted.gap_for_rise(self.width * row.at_hazard(_CUT)),
            shifted.mirrored().gap_for_rise(row.at_hazard(_CUT, start)),
        )
        edges = [np.zeros_like(end), end]
        if rule.kappa:
            # Here the growth of the gap passes from one row to the other.
            edges.insert(1, np.clip((log_negative - log_positive) / rule.kappa, 0, end))

        nodes, weights = self._nodes
        total = np.zeros(len(s))
        for low, high in pairwise(edges):
            gap = low + (high - low) * nodes
            x = start + shifted.mirrored().rise(gap)
            values = row.pdf(shifted.rise(gap) / self.width) * ((high - low) / self.width)
            if density:
                values *= row.pdf(x)
            else:
                dw_by_dgap = special.expit(log_positive - log_negative + rule.kappa * gap)
                values *= row.sf(x) * dw_by_dgap
            total += values @ weights
        return total
