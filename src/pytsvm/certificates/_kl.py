"""The inverse of the divergence between two coins."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytsvm import _core


def kl_inverse(q: ArrayLike, c: ArrayLike) -> Any:
    """Return the largest p with ``kl(q‖p) <= c``.

    Here ``kl(q‖p) = q·ln(q/p) + (1 − q)·ln((1 − q)/(1 − p))``. The result is never below the true
    value, and is within 1e-12 of it.

    Parameters
    ----------
    q : array-like
        Observed rates, from 0 to 1.
    c : array-like
        Divergences, from 0 to infinity. Broadcast against `q`.

    Returns
    -------
    float or ndarray
        A float if both arguments are scalars.

    Raises
    ------
    ValueError
        If a value is NaN or out of range.

    Examples
    --------
    With 30 errors on 1000 unseen rows, and 99% confidence:

    >>> from math import log
    >>> from pytsvm import kl_inverse
    >>> print(f"{kl_inverse(30 / 1000, log(1 / 0.01) / 1000):.4f}")
    0.0493
    """
    if np.iscomplexobj(q) or np.iscomplexobj(c):
        raise ValueError("kl_inverse needs real numbers, not complex ones.")
    rates, divergences = np.broadcast_arrays(np.asarray(q, dtype=float), np.asarray(c, dtype=float))
    return _core.kl_inverse(rates.ravel(), divergences.ravel()).reshape(rates.shape)[()]
