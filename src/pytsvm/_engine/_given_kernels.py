"""Checks the kernel matrix that a caller gives, or that a caller's function makes.

The solver would end at some point on any matrix, and the model would mean nothing. Checking every
row would take longer than most fits, so an even sample stands for them.
"""

import numpy as np

from pytsvm._support import Floats, is_symmetric

_SAMPLED_ROWS = 64
# An eigenvalue may lie this far below 0, as a share of the most that one could be above it.
_ROUNDING = 1e-3


def check_kernel_matrix(K: Floats, needs_definite: bool) -> None:
    stride = max(1, len(K) // _SAMPLED_ROWS)
    if not is_symmetric(K, stride):
        raise ValueError(
            "The kernel matrix of the training rows is not symmetric. Its columns must be the same "
            "samples as its rows, in the same order. If they are, use (K + K.T) / 2."
        )
    sample = K[::stride, ::stride]
    if not K.diagonal().any() and sample.min() == 0 < sample.max():
        raise ValueError(
            "The kernel matrix of the training rows has a diagonal of zeros, like a matrix of "
            "distances. A kernel measures likeness: use one such as exp(-gamma * distance)."
        )
    if needs_definite and not _is_semidefinite(sample):
        raise ValueError(
            "A twin model needs a positive semi-definite kernel, and the matrix of the training "
            "rows has large negative eigenvalues. Use another kernel, or an SVM."
        )


def _is_semidefinite(K: Floats) -> bool:
    """Return whether it is so for multipliers that add up to 0, as they do under a free bias."""
    largest = np.abs(K).max()
    if largest == 0:
        return True
    centred = K / largest
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1)[:, None]
    try:
        np.linalg.cholesky(centred + _ROUNDING * len(K) * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return True
