"""How much each warped column moves the predictions."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from pytsvm._support import Floats, Matrix, is_sparse, to_dense

# A smooth fit, which follows the target and little of its noise.
_GAMMA = 0.5
_RIDGE = 1.0
_NEAREST = 1e-5  # nearer rows count as equal
_MOST_CLASSES = 20


def column_effects(X: Matrix, targets: NDArray[Any], has_classes: bool, weights: Floats) -> Floats:
    """Return each column's variance times the mean squared slope along it, on a few warped rows.

    The slopes are those of kernel ridge regression. The variance alone would mislead, since a
    column in which the target rises steadily needs little distance, however much it matters.
    """
    effects = np.zeros(X.shape[1])
    columns = np.unique(X.indices) if is_sparse(X) else np.arange(X.shape[1])
    weights = weights / weights.mean()
    points = to_dense(X[:, columns])
    points = points - np.average(points, axis=0, weights=weights)
    if has_classes:
        heaviest = np.argsort(-np.bincount(targets, weights), kind="stable")[:_MOST_CLASSES]
        outputs = (targets[:, None] == heaviest).astype(np.float64)
    else:
        outputs = targets[:, None]
    outputs = outputs - np.average(outputs, axis=0, weights=weights)

    products = points @ points.T
    norms = np.diag(products)
    distances = np.sqrt(np.abs(norms[:, None] + norms - 2 * products))
    kernel = np.exp(-_GAMMA * distances)
    factor = scipy.linalg.cho_factor(kernel + np.diag(_RIDGE / weights))
    pulls = kernel / np.where(distances > _NEAREST, distances, np.inf)
    for alpha in scipy.linalg.cho_solve(factor, outputs).T:
        # The slope at xᵢ is gamma·Σⱼ αⱼ·pullsᵢⱼ·(xⱼ − xᵢ).
        slopes = pulls @ (alpha[:, None] * points) - (pulls @ alpha)[:, None] * points
        effects[columns] += weights @ slopes**2
    effects[columns] *= weights @ points**2
    return effects
