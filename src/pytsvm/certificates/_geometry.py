"""A binary model as one half-space, or as the product of two, in the kernel's feature space.

A constant ρ is appended to the features, so ‖φ̃(x)‖² = k(x,x) + ρ² and ‖w̃‖² = ‖w‖² + b²/ρ².
Norms are rounded up and cosines down, each by a worst-case limit on its rounding error. That
matters when large coefficients, or the two planes of a twin model, nearly cancel.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm.certificates._rounding import Rounding
from pytsvm.estimators import check_new_rows, model_of

_NOT_DEFINITE = (
    "The kernel is not positive semi-definite on these rows, so PAC-Bayes does not apply. "
    "method='pick-to-learn' and method='holdout' take any kernel."
)


class Sides(NamedTuple):
    """The half-spaces of one model at one ρ. Each array has one entry, or column, for each."""

    margins: np.ndarray  # normalised, with the label on the first side
    margin_errors: np.ndarray  # limits on the rounding of the margin of any row, new ones too
    cosines: np.ndarray | None  # with the prior model's sides


class HalfSpaces:
    """The functions whose signs, multiplied, give the model's prediction."""

    def __init__(self, model: BaseEstimator) -> None:
        self.model = model
        function = model_of(model)
        self.planes, self.mixing = function.expansion, function.rule.half_spaces()
        if not self.planes.kernel.is_positive_semidefinite:
            raise ValueError(_NOT_DEFINITE)
        self.intercepts = self.planes.intercept @ self.mixing
        self.squared_norms = self.inner(self)
        self.rounding = Rounding.of(model, self.planes, self.mixing)
        if np.any(self.squared_norms < -self.rounding.of_product(self.rounding, np.inf)):
            raise ValueError(_NOT_DEFINITE)

    def inner(self, other: "HalfSpaces") -> np.ndarray:
        """⟨w, w′⟩ of each side with the same side of the other model."""
        # Cloning an estimator copies a callable kernel, and the copies need not compare equal.
        planes = dataclasses.replace(other.planes, kernel=self.planes.kernel)
        products = self.planes.inner(planes, getattr(self.model, "n_threads", None))
        return np.diag(self.mixing.T @ products @ other.mixing)

    def norms(self, rho: float) -> np.ndarray:
        """‖w̃‖ rounded up, or 0 where it is lost in rounding."""
        squares = self.squared_norms + (self.intercepts / rho) ** 2
        slack = self.rounding.of_product(self.rounding, rho)
        return np.sqrt(np.where(squares > slack, squares + slack, 0.0))


class Geometry:
    """A model's margins on the certifying rows, and its angles with a prior model."""

    def __init__(
        self, model: BaseEstimator, X: Any, y: np.ndarray, prior_model: BaseEstimator | None = None
    ) -> None:
        self._own = own = HalfSpaces(model)
        self._prior = None if prior_model is None else HalfSpaces(prior_model)
        self._products = None if self._prior is None else own.inner(self._prior)
        rows = check_new_rows(model, X)
        self.kernel = own.planes.kernel
        self._diagonal = self.kernel.diagonal(rows)
        if np.any(self._diagonal < 0):
            raise ValueError(_NOT_DEFINITE)
        self.plane_values = own.planes(rows, getattr(model, "n_threads", None))
        self._values = self.plane_values @ own.mixing
        self._values[:, 0] *= np.where(y == model.classes_[1], 1.0, -1.0)
        self.n_rows, self.n_sides = self._values.shape
        self.has_prior = prior_model is not None

    def at(self, rho: float) -> Sides | None:
        """None if a side is zero or overflows, for then it has no direction."""
        norms = self._own.norms(rho)
        if not (np.all(norms > 0) and np.all(np.isfinite(norms))):
            return None
        margins = self._values / np.outer(np.sqrt(self._diagonal + rho**2), norms)
        errors = self._own.rounding.of_value(rho) / norms
        largest = np.abs(margins).max()
        if not np.isfinite(largest):
            return None
        if largest > 1 + 1e-6 + errors.max():  # against Cauchy and Schwarz
            raise ValueError(_NOT_DEFINITE)
        return Sides(margins, errors, self._cosines(rho, norms))

    def _cosines(self, rho: float, norms: np.ndarray) -> np.ndarray | None:
        own, prior = self._own, self._prior
        if prior is None or self._products is None:
            return None
        products = self._products + own.intercepts * prior.intercepts / rho**2
        products -= own.rounding.of_product(prior.rounding, rho)
        lengths = norms * prior.norms(rho)
        # A prior side without a direction is the zero vector, whose cosine is 0.
        usable = (lengths > 0) & np.isfinite(lengths)
        cosines = np.divide(products, lengths, out=np.zeros(self.n_sides), where=usable)
        return np.clip(cosines, -1, 1)
