"""Worst-case limits on the rounding errors of a model's values and inner products."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pytsvm import _core
from pytsvm._engine import Kernel, KernelExpansion
from pytsvm._support import count_rows, squared_norms, to_dense
from pytsvm.estimators import KernelClassifier

_EPS = float(np.finfo(float).eps)
# For the exponential, the square roots and the divisions.
_FIXED_ULPS = 32
# Products below 1e-308 lose digits that no relative error accounts for.
_UNDERFLOW = 1e-290


@dataclasses.dataclass(frozen=True)
class Rounding:
    """For each side g = Σ βⱼ k(zⱼ, ·) + b, sums in which nothing cancels."""

    size: np.ndarray  # Σ |βⱼ|·√k(zⱼ, zⱼ)
    error: np.ndarray  # the same, each term times its relative error
    intercept_size: np.ndarray
    intercept_error: np.ndarray

    @classmethod
    def of(cls, model: BaseEstimator, planes: KernelExpansion, mixing: np.ndarray) -> "Rounding":
        kernel, rows, coef = planes.kernel, planes.rows, planes.coef
        if kernel.name == "linear" and not isinstance(model, KernelClassifier):
            # scikit-learn predicts by the dual form, whose terms can be far larger than w's.
            rows, coef = model.support_vectors_, model.dual_coef_.T
        lengths = np.sqrt(np.abs(kernel.diagonal(rows)))
        of_sum = _EPS * (count_rows(rows) + _FIXED_ULPS)
        errors = of_sum + _kernel_errors(kernel, rows)
        coef, mixing = abs(coef).T, np.abs(mixing)
        intercept_size = np.abs(planes.intercept) @ mixing
        return cls(
            (coef @ lengths) @ mixing,
            (coef @ (lengths * errors)) @ mixing,
            intercept_size,
            of_sum * intercept_size,
        )

    def of_value(self, rho: float) -> np.ndarray:
        """A limit on the error of g(x)/‖φ̃(x)‖, for every x."""
        return self.error + self.intercept_error / rho

    def of_product(self, other: "Rounding", rho: float) -> np.ndarray:
        """A limit on the error of ⟨w̃, w̃′⟩, which is one side summed over the other's rows."""
        size, other_size = (each.size + each.intercept_size / rho for each in (self, other))
        return size * other.of_value(rho) + other_size * self.of_value(rho) + _UNDERFLOW


def _kernel_errors(kernel: Kernel, rows: Any) -> np.ndarray | float:
    """For each row z and every x, a limit on the error of k(z, x) over √(k(z,z)·k(x,x))."""
    if not kernel.is_native:
        return 0.0
    of_dot = _EPS * (rows.shape[1] + 4)
    if not kernel.is_radial:
        return of_dot * (max(kernel.degree, 1) if kernel.name == "poly" else 1)
    if kernel.name == "laplace":
        # Write a, b and r for gamma times ‖z‖, ‖x‖ and ‖x − z‖, about a centre. Dot products give
        # r² to within 2·of_dot·(a² + b²), and the core keeps them only if they put r above
        # √(a² + b²)/16 (kNear in loops.hpp). So r is right to 32·of_dot·(a + b), and far better if
        # it comes from differences. The rounding of the coordinates adds 2 to that 32. As
        # b ≤ a + r and r·exp(−r) < 1, the error that this leaves in k does not grow with x.
        return 35 * of_dot * (2 * kernel.gamma * np.sqrt(_squared_distances_to_centre(rows)) + 1)
    # About a centre, ‖x − z‖² is formed from ‖x‖², ‖z‖² and x·z. As ‖x‖² ≤ 2‖z‖² + 2‖x − z‖² and
    # t·exp(−t) < ½, the error that this leaves in k does not grow with x.
    return of_dot * (3 * kernel.gamma * _squared_distances_to_centre(rows) + 1)


def _squared_distances_to_centre(rows: Any) -> np.ndarray:
    columns, centre = _core.radial_centre(rows)
    if not sparse.issparse(rows):
        shifted = rows.copy()
        shifted[:, columns] -= centre
        return squared_norms(shifted)
    # The centre's columns are mostly filled, so making them dense costs little.
    others = rows.copy()
    others.data[np.isin(others.indices, columns)] = 0
    return squared_norms(others) + squared_norms(to_dense(rows[:, columns]) - centre)
