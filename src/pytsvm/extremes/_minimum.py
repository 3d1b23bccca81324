"""The row nearest to the boundary (Lemma 1), and the margin (Theorem 3 and Eq. 8)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from pytsvm.extremes._checks import check_count, check_width, is_finite_number


def minimum_distribution(t: int, exact: bool = False) -> Any:
    """Return the law of the smallest of `t` rows from U(0, 1): Feng's Lemma 1.

    Parameters
    ----------
    t : int
        The number of rows.
    exact : bool, default=False
        Whether to give the law at this `t`, Beta(1, t), or the paper's law for large `t`, an
        exponential with mean 1/t.

    Returns
    -------
    frozen SciPy distribution

    Examples
    --------
    >>> from pytsvm.extremes import minimum_distribution
    >>> print(f"{minimum_distribution(9).mean():.3f} {minimum_distribution(9, True).mean():.3f}")
    0.111 0.100
    """
    t = check_count(t, "t")
    return stats.beta(1, t) if exact else stats.expon(scale=1 / t)


def minimum_moment(t: int, k: int = 1, alpha: float = 0.0, exact: bool = False) -> float:
    """Return the mean of ``X**k * exp(-alpha * t * X)`` for the smallest row X: Feng's Eq. 3.

    The paper prints the exponent without `t`; its value, ``k! / ((alpha + 1)**(k + 1) * t**k)``,
    and its proof both need it.

    Parameters
    ----------
    t : int
        The number of rows from U(0, 1).
    k : int, default=1
        The power, from 0.
    alpha : float, default=0.0
        The damping, not negative. With 0 the result is the plain moment.
    exact : bool, default=False
        Whether to give the value at this `t`, or the paper's value for large `t`.

    Returns
    -------
    float

    Examples
    --------
    >>> from pytsvm.extremes import minimum_moment
    >>> round(minimum_moment(10, k=1, alpha=1.0), 6)
    0.025
    """
    t, k = check_count(t, "t"), check_count(k, "k", least=0)
    if not is_finite_number(alpha) or alpha < 0:
        raise ValueError(f"alpha must be a finite number, not negative; got {alpha!r}.")
    if not exact:
        return float(np.exp(math.lgamma(k + 1) - (k + 1) * math.log1p(alpha) - k * math.log(t)))
    # Euler's integral for Kummer's function.
    return float(t * special.beta(k + 1, t) * special.hyp1f1(k + 1, k + 1 + t, -float(alpha) * t))


def mean_margin(t: int, L: float = 1.0, exact: bool = False) -> float:
    """Return the mean gap between the two classes' nearest rows.

    Parameters
    ----------
    t : int
        The number of rows in each class.
    L : float, default=1.0
        The width of the negative class.
    exact : bool, default=False
        Whether to give ``(1 + L) / (t + 1)``, or ``(1 + L) / t`` as the paper does for large `t`.

    Returns
    -------
    float

    Examples
    --------
    >>> from pytsvm.extremes import mean_margin
    >>> mean_margin(8, L=3)
    0.5
    """
    return (1 + check_width(L)) * float(minimum_distribution(t, exact).mean())


def error_from_margin(margin: ArrayLike, L: float = 1.0) -> Any:
    """Return the SVM's mean error from its mean margin, for large `t`: Feng's Theorem 3 and Eq. 8.

    Parameters
    ----------
    margin : float or array-like
        The mean gap between the two classes' nearest rows.
    L : float, default=1.0
        The width of the negative class.

    Returns
    -------
    float or ndarray
        ``margin / (4 * (1 + L))``.

    Examples
    --------
    >>> from pytsvm.extremes import error_from_margin, mean_margin
    >>> print(error_from_margin(mean_margin(8, L=3), L=3))
    0.03125
    """
    margin = np.asarray(margin, dtype=float)
    if not np.all(np.isfinite(margin) & (margin >= 0)):
        raise ValueError("margin must be finite and not negative.")
    return margin / (4 * (1 + check_width(L)))
