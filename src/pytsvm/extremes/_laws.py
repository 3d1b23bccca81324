"""The distribution of the generalisation error."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import integrate, special, stats

from pytsvm._support import Floats, public_in
from pytsvm.extremes._checks import check_count, check_width
from pytsvm.extremes._overshoot import NearestRow, Overshoot
from pytsvm.extremes._rules import Rule, make_rule

# Integrals are cut where the survival function takes these values, and end at the last.
_LEVELS = np.r_[1 - np.logspace(-4, -1, 4), 0.5, np.logspace(-1, -30, 30)]


class _ExponentialOvershoot(Overshoot):
    """A fixed ratio for large t: an exponential row forgets how far it has come."""

    def _share(self) -> float:
        return self.rule.positive / (self.rule.positive + self.rule.negative * self.width)

    def sf(self, s: Floats) -> Floats:
        return self._share() * np.exp(-self.rule.gap_for_rise(s))

    def pdf(self, s: Floats) -> Floats:
        return self.sf(s) / self.rule.positive

    def moment(self, k: int, factor: float, cap: float) -> float:
        return self._share() * special.factorial(k) * np.float64(factor * self.rule.positive) ** k


class _FrozenLaw:
    """Comes out of a pickle as the result of `error_distribution` for the same problem."""

    def __init__(self, law: "ErrorLaw") -> None:
        self.dist = law

    def __reduce__(self) -> tuple[Any, ...]:
        return error_distribution, tuple(self.dist._problem.values())


class ErrorLaw(stats.rv_continuous):
    """The law of t × error. The threshold errs on one class or on the other, never on both."""

    def __init__(self, t: int, L: float, rule: Any, exact: bool, **options: Any) -> None:
        self._problem = {"t": t, "L": L, "rule": rule, "exact": exact}
        self._row = NearestRow(t if exact else math.inf)
        self._rule = make_rule(rule, 1, L)
        # Half of all rows is the most that a threshold can get wrong; only "oracle" gets there.
        self._cap = 0.5 / (1 / t) if exact else math.inf

        kind = Overshoot if exact or self._rule.kappa else _ExponentialOvershoot
        up, down = self._rule, self._rule.mirrored()
        down = Rule(down.positive, down.negative, down.kappa * L)
        sides = kind(up, L, self._row), kind(down, 1 / L, self._row)
        self._sides = [side for side in sides if side.rule.positive > 0]
        # t × error for an overshoot of 1.
        self._factor = up.stretch / 2
        top = min(self._cap, self._factor * max(side.largest() for side in self._sides))
        super().__init__(**{**options, "a": 0.0, "b": top, "name": "generalisation error"})

    def _updated_ctor_param(self) -> dict[str, Any]:
        # SciPy freezes a distribution by building it again from these.
        return {**super()._updated_ctor_param(), **self._problem}

    def __reduce__(self) -> tuple[Any, ...]:
        """Come back through the public function, so that no pickle names a private class."""
        return (
            operator.attrgetter("dist"),
            (_FrozenLaw(self),),
            {"_random_state": self.random_state},
        )

    def _sf(self, z: Floats) -> Floats:
        return np.minimum(sum(side.sf(np.asarray(z / self._factor)) for side in self._sides), 1)

    def _cdf(self, z: Floats) -> Floats:
        return 1 - self._sf(z)

    def _pdf(self, z: Floats) -> Any:
        return sum(side.pdf(np.asarray(z / self._factor)) for side in self._sides) / self._factor

    def _isf(self, q: Floats) -> Floats:
        # Positive doubles are ordered as their bits are, so 63 halvings find any quantile.
        low = np.zeros(np.shape(q), dtype=np.int64)
        high = low + np.float64(min(self.b, 1e300)).view(np.int64)
        for _ in range(63):
            middle = low + (high - low) // 2
            with np.errstate(over="ignore"):
                beyond = self._sf(middle.view(np.float64)) <= q
            low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
        return high.view(np.float64)

    def _ppf(self, q: Floats) -> Floats:
        return self._isf(1 - q)

    def _munp(self, k: Any) -> float:
        if k == 0:
            return 1.0
        return sum(side.moment(int(k), self._factor, self._cap) for side in self._sides)

    def _integral(
        self, integrand: Callable[[Any], Any], low: float, high: float, **options: Any
    ) -> float:
        """Integrate between quantiles, since SciPy misses mass in a tiny part of the support."""
        cuts = self._isf(_LEVELS)
        low, high = max(low, 0), min(high, cuts[-1])
        if low >= high:
            return 0.0
        options = {"points": cuts, "limit": 500, "epsabs": 0, "epsrel": 1e-7, **options}
        return integrate.quad(integrand, low, high, **options)[0]

    def _entropy(self) -> float:
        return self._integral(lambda z: special.entr(self._pdf(z)), 0, math.inf)

    def expect(
        self,
        func: Any = None,
        args: Any = (),
        loc: float = 0,
        scale: float = 1,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **options: Any,
    ) -> float:
        """Return the mean of `func` of the error, as in SciPy."""
        func = func or (lambda error: error)
        low = -math.inf if lb is None else (lb - loc) / scale
        high = math.inf if ub is None else (ub - loc) / scale
        total = self._integral(lambda z: func(loc + scale * z) * self._pdf(z), low, high, **options)
        if low < self._cap <= high and self._cap < math.inf:
            total += func(loc + scale * self._cap) * float(self._sf(np.asarray(self._cap)))
        return total / (self.sf(low) - self.sf(high)) if conditional else total

    def _rvs(self, size: Any = None, random_state: Any = None) -> Floats:
        L = self._problem["L"]
        x, y = (self._row.at_hazard(random_state.standard_exponential(size)) for _ in range(2))
        s = self._rule.threshold(x, L * y)
        return np.minimum(np.maximum(s, -s / L) / 2, self._cap)


@public_in("pytsvm.extremes")
def error_distribution(
    t: int, L: float = 1.0, rule: str | float = "svm", exact: bool = False
) -> Any:
    """Return the distribution of a rule's generalisation error over training samples.

    The sample has `t` positive rows from U(0, 1) and `t` negative rows from U(−L, 0). Write X for
    the lowest positive row and −L·Y for the highest negative one. A rule with ratio λ puts its
    threshold at ``λ·X − (1 − λ)·L·Y``. Every rule is told the true `L`.

    Parameters
    ----------
    t : int
        The number of rows in each class.
    L : float, default=1.0
        The width of the negative class.
    rule : str or float, default="svm"
        A ratio λ in [0, 1], or one of these:

        - ``"svm"``: the middle of the gap, λ = ½.
        - ``"worst"``: on the lowest positive row, λ = 1.
        - ``"feng"``: the paper's Eq. 9, λ = L/(1 + L).
        - ``"sqrt"``: the best fixed ratio for large `t`, λ = √L/(1 + √L).
        - ``"pitman"``: for large `t`, the best rule that moves with a shift of the rows.
        - ``"oracle"``: (X − Y)/2, from the paper's section 5. It needs the true boundary.
    exact : bool, default=False
        Whether to give the law at this `t`, or the limit for large `t`, scaled by 1/t.

    Returns
    -------
    frozen SciPy distribution
        With ``mean``, ``var``, ``std``, ``moment``, ``pdf``, ``cdf``, ``sf``, ``ppf``, ``isf``,
        ``rvs`` and the rest.

    Notes
    -----
    With L < ½ the oracle's threshold can fall below the whole negative class. Its exact law then
    has a point mass at ½, which ``pdf`` leaves out.

    Examples
    --------
    >>> from pytsvm.extremes import error_distribution
    >>> law = error_distribution(100)
    >>> print(f"{law.mean():.5f} {law.std():.5f} {law.ppf(0.99):.5f}")
    0.00250 0.00250 0.01151
    >>> print(f"{error_distribution(20, L=100, rule='sqrt', exact=True).mean():.5f}")
    0.00378
    """
    t = check_count(t, "t")
    return ErrorLaw(t, check_width(L), rule, bool(exact))(scale=1 / t)
