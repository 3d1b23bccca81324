"""The objective that a fitted model reaches, computed without pytsvm, to show equal accuracy."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel


def _dense(matrix: Any) -> Any:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)


def _dual(rows: Any, beta: Any, gamma: float) -> float:
    blocks = (slice(top, top + 1000) for top in range(0, len(beta), 1000))
    squared_norm = sum(beta[at] @ rbf_kernel(rows[at], rows, gamma) @ beta for at in blocks)
    return float(squared_norm / 2 - np.abs(beta).sum())


def dual_objective(svc: Any, X: Any, y: Any, gamma: float) -> float:
    """½βᵀKβ − Σ|β| of an RBF SVM, summed over the pairs of classes."""
    coef = _dense(svc.dual_coef_)
    labels = np.searchsorted(svc.classes_, y[svc.support_])
    total = 0.0
    for first, second in zip(*np.triu_indices(len(svc.classes_), 1), strict=True):
        beta = np.select([labels == first, labels == second], [coef[second - 1], coef[first]])
        total += _dual(X[svc.support_[beta != 0]], beta[beta != 0], gamma)
    return total


def primal_objective(svc: Any, X: Any, y: Any) -> float:
    """½‖w‖² + C Σ hinge of a linear SVM."""
    margins = np.where(y == svc.classes_[1], 1, -1) * svc.decision_function(X)
    return float((_dense(svc.coef_) ** 2).sum() / 2 + svc.C * np.maximum(0, 1 - margins).sum())
