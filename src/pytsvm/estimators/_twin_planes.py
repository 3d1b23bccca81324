"""What twin classifiers and regressors share: their features, and the attributes of the planes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from pytsvm._engine import Fit, Kernel, landmark_seed
from pytsvm._support import Floats, Indices, Matrix, StateReader, count_rows, to_dense
from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._weights import TrainingSummary
from pytsvm.exceptions import Option, Refusal

# Only pairs of many classes make more planes than this, and then most coefficients are zero.
_MOST_DENSE_PLANES = 100


class TwinEstimator(KernelEstimator):
    """Planes that are sums over some training rows: all that matter, or the landmarks."""

    penalty: str
    rank: int | None
    random_state: Any
    ridge: float
    ridge2: float | None = None

    # Where the rows of the sums were among the training rows, if that is known.
    _row_positions: Indices | None = None
    # The coefficients of the sums, as rows × planes, where the model keeps weights in their place.
    _multipliers: Matrix = None

    @property
    def coef_(self) -> Matrix:
        return self._linear_weights()

    @property
    def intercept_(self) -> Floats:
        return self._model.expansion.intercept.copy()

    @property
    def support_(self) -> Indices:
        used = self._sums()[1]
        if self._row_positions is None:
            raise AttributeError(
                "support_ is not available: this model does not record where its rows were among "
                "the training rows. Fit it again, in memory."
            )
        return self._row_positions[used]

    @property
    def dual_coef_(self) -> Matrix:
        coef, used = self._sums()
        coef = coef[used].T
        return to_dense(coef) if coef.shape[0] <= _MOST_DENSE_PLANES else sp.csr_matrix(coef)

    def _sums(self) -> tuple[Matrix, Indices]:
        """Return the coefficients, and those of their rows that are not zero, in training order."""
        check_is_fitted(self)
        expansion = self._model.expansion
        coef = self._multipliers if expansion.holds_weights else expansion.coef
        if coef is None:
            raise AttributeError(
                "support_ and dual_coef_ are not available: this linear model has no multipliers. "
                "Its planes are coef_ and intercept_."
            )
        used = np.flatnonzero((coef != 0).sum(axis=1))
        positions = self._row_positions
        return coef, used if positions is None else used[np.argsort(positions[used])]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not Kernel(self.kernel, coef0=self.coef0).is_positive_semidefinite:
            which = "'sigmoid'" if self.kernel == "sigmoid" else "'poly' with coef0 < 0"
            raise Refusal(
                f"{type(self).__name__} needs a positive semi-definite kernel, and {which} is not "
                "one. Use another ",
                Option("kernel"),
                ": 'rbf', 'laplace', 'linear', or 'poly' with coef0 >= 0.",
            )

    def _feature_options(self) -> tuple[str, int | None, int]:
        if self.rank is None or self.kernel == "linear":
            return self.penalty, None, 0
        return self.penalty, int(self.rank), landmark_seed(self.random_state)

    def _attributes(self, fit: Fit, summary: TrainingSummary) -> dict[str, Any]:
        attributes, planes = super()._attributes(fit, summary), fit.planes
        if (positions := planes.space.positions(planes)) is not None:
            attributes["_row_positions"] = positions.astype(np.int64)
            if attributes["_model"].expansion.holds_weights:
                attributes["_multipliers"] = planes.support.matrix(len(planes.problems))
        return attributes

    def _get_state(self) -> dict[str, Any]:
        known = {"row_positions": self._row_positions, "multipliers": self._multipliers}
        return super()._get_state() | {key: v for key, v in known.items() if v is not None}

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes = super()._read_state(reader)
        expansion = attributes["_model"].expansion
        coef = expansion.coef
        if expansion.holds_weights:
            if "multipliers" not in reader:
                return attributes
            coef = attributes["_multipliers"] = reader.matrix("multipliers", (None, coef.shape[1]))
        if "row_positions" in reader:
            positions = reader.array("row_positions", "i", coef.shape[:1])
            if positions.min(initial=0) < 0:
                reader.refuse("row_positions", "points outside the training rows")
        elif expansion.kernel.name == "precomputed":
            positions = expansion.rows.indices
        elif expansion.kernel.name == "callable" and (self.penalty, self.rank) == ("rkhs", None):
            positions = np.arange(count_rows(expansion.rows))
        else:
            return attributes
        return attributes | {"_row_positions": positions.astype(np.int64)}
