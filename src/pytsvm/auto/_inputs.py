"""Checks what a caller gives beside the rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import Floats, all_finite, check_weights


def require_targets(estimator: BaseEstimator, y: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")


def check_row_weights(sample_weight: Any, n_rows: int, n_targets: int) -> Floats:
    """Return a weight for each row, once the rows are known to have a target each."""
    if n_targets != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows and y has "
            f"{n_targets}."
        )
    if n_rows == 0:
        raise ValueError("X has no rows: at least one sample is needed.")
    weights = np.ones(n_rows) if sample_weight is None else check_weights(sample_weight, n_rows)
    if not weights.any():
        raise ValueError("All weights are zero: at least one row needs a weight above zero.")
    return weights


def check_times(time: Any, n_rows: int) -> Floats | None:
    if time is None:
        return None
    times = np.asarray(time)
    if times.shape != (n_rows,):
        raise ValueError(f"time has shape {times.shape}, but X has {n_rows} rows.")
    if times.dtype.kind in "mM":
        times = np.where(np.isnat(times), np.nan, times.astype(np.int64))
    if times.dtype.kind not in "biuf" or not all_finite(times.astype(np.float64)):
        raise ValueError("time must hold numbers or NumPy's dates, with no gaps.")
    return times.astype(np.float64)
