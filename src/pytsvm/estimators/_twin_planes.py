"""The `AttributeGroup` of twin models, whose planes are sums over training rows or landmarks.

`_row_positions` says where the rows of the sums were among the training rows, if that is known.
`_multipliers` holds the sums' coefficients, as rows × planes, where the model keeps weights..
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from pytsvm._engine import Fit
from pytsvm._support import Floats, Indices, Matrix, StateReader, count_rows, to_dense
from pytsvm.estimators._base import Attributes, KernelEstimator
from pytsvm.estimators._weights import TrainingSummary

# Only pairs of many classes make more planes than this, and then most coefficients are zero.
_MOST_DENSE_PLANES = 100


def support_(self: KernelEstimator) -> Indices:
    used = _sums(self)[1]
    if self._row_positions is None:
        raise AttributeError(
            "support_ is not available: this model does not record where its rows were among "
            "the training rows. Fit it again, in memory."
        )
    return self._row_positions[used]


def dual_coef_(self: KernelEstimator) -> Matrix:
    coef, used = _sums(self)
    coef = coef[used].T
    return to_dense(coef) if coef.shape[0] <= _MOST_DENSE_PLANES else sp.csr_matrix(coef)


def plane_values(estimator: KernelEstimator, X: Matrix) -> Floats:
    return estimator._model.expansion(X, estimator.n_threads)


def _sums(estimator: KernelEstimator) -> tuple[Matrix, Indices]:
    """Return the coefficients, and those of their rows that are not zero, in training order."""
    check_is_fitted(estimator)
    expansion = estimator._model.expansion
    coef = estimator._multipliers if expansion.holds_weights else expansion.coef
    if coef is None:
        raise AttributeError(
            "support_ and dual_coef_ are not available: this linear model has no multipliers. "
            "Its planes are coef_ and intercept_."
        )
    used = np.flatnonzero((coef != 0).sum(axis=1))
    positions = estimator._row_positions
    return coef, used if positions is None else used[np.argsort(positions[used])]


def from_fit(
    estimator: KernelEstimator, fit: Fit, summary: TrainingSummary, known: Attributes
) -> Attributes:
    planes, multipliers = fit.planes, None
    positions = planes.space.positions(planes)
    if positions is not None and known["_model"].expansion.holds_weights:
        multipliers = planes.support.matrix(len(planes.problems))
    return _attributes(known, positions, multipliers)


def to_state(estimator: KernelEstimator) -> dict[str, Any]:
    entries = {"row_positions": estimator._row_positions, "multipliers": estimator._multipliers}
    return {key: value for key, value in entries.items() if value is not None}


def from_state(estimator: KernelEstimator, reader: StateReader, known: Attributes) -> Attributes:
    expansion = known["_model"].expansion
    coef, multipliers = expansion.coef, None
    if expansion.holds_weights:
        if "multipliers" not in reader:
            return _attributes(known, None, None)
        coef = multipliers = reader.matrix("multipliers", (None, coef.shape[1]))
    positions = None
    if "row_positions" in reader:
        positions = reader.array("row_positions", "i", coef.shape[:1])
        if positions.min(initial=0) < 0:
            reader.refuse("row_positions", "points outside the training rows")
    # Format 1 has no positions, but under these two kernels they follow from the rest.
    elif expansion.kernel.name == "precomputed":
        positions = expansion.rows.indices
    elif expansion.kernel.name == "callable":
        setup = estimator._setup()
        if setup.penalty == "rkhs" and setup.rank is None:
            positions = np.arange(count_rows(expansion.rows))
    return _attributes(known, positions, multipliers)


def _attributes(known: Attributes, positions: Indices | None, multipliers: Matrix) -> Attributes:
    return {
        "intercept_": known["_model"].expansion.intercept.copy(),
        "_row_positions": None if positions is None else positions.astype(np.int64),
        "_multipliers": multipliers,
    }
