"""From a model, however it is wrapped, to its planes' values on some rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pytsvm.certificates import (
    CertifiedClassifier,
    check_labelled,
    features_of,
    is_kernel_model,
    is_twin,
    kernel_machine,
    take,
)
from pytsvm.estimators import model_of
from pytsvm.plot._axes import literal, load

# More points than this only hide each other.
MOST_POINTS = 2000
_MOST_NAMED_CLASSES = 10


class BinaryModel(NamedTuple):
    """A binary model's last step, and the model whose transformers lead to it."""

    model: BaseEstimator
    final: BaseEstimator

    def values(self, X: Any) -> np.ndarray:
        """Return one column for an SVM, or a twin model's two as `predict` scales them."""
        X = features_of(self.model, X)
        if is_twin(self.final):
            return model_of(self.final).rule.scaled(self.final.plane_values(X))
        return self.final.decision_function(X)[:, None]


def planes_of(estimator: BaseEstimator) -> BinaryModel | None:
    """Find the binary SVM or twin model inside a search, certified model or Pipeline, if any."""
    check_is_fitted(estimator)
    model = estimator.estimator_ if isinstance(estimator, CertifiedClassifier) else estimator
    model = getattr(model, "best_estimator_", model)
    final = kernel_machine(model)
    return (
        BinaryModel(model, final) if is_kernel_model(final) and len(final.classes_) == 2 else None
    )


def some_rows(X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
    """As many rows as a picture can show, chosen at random with a fixed seed."""
    X, y = check_labelled(X, y)
    rows = np.sort(np.random.RandomState(0).permutation(len(y))[:MOST_POINTS])
    return take(X, rows), y[rows]


def class_colors(n_classes: int) -> Any:
    if n_classes <= _MOST_NAMED_CLASSES:
        return load("colors").to_rgba_array([f"C{number}" for number in range(n_classes)])
    return load("cm").turbo(np.linspace(0, 1, n_classes))


def class_label(label: Any) -> str:
    return f"Class {literal(label)}"


def check_known(y: np.ndarray, classes: np.ndarray) -> None:
    if not set(y.tolist()) <= set(classes.tolist()):
        raise ValueError(f"y has labels other than the model's, {classes.tolist()}.")


def scatter_classes(ax: Any, points: np.ndarray, y: np.ndarray, classes: np.ndarray) -> None:
    """In the order of the rows, so that no class lies on top of the others."""
    colors = class_colors(len(classes))
    size = 20 if len(y) <= 500 else 9
    style = {"edgecolors": "white", "linewidths": 0.3, "s": size}
    ax.scatter(*points.T, c=colors[np.searchsorted(classes, y)], rasterized=True, **style)
    if len(classes) <= _MOST_NAMED_CLASSES:
        for label, color in zip(classes, colors, strict=True):
            ax.plot([], [], "o", markersize=4, color=color, label=class_label(label))
