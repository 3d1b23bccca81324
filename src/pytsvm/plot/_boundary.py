"""The decision regions of a model with two features."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from pytsvm._engine import DecisionRule
from pytsvm._support import public_in
from pytsvm.plot._axes import Display, legend_beside, literal, load
from pytsvm.plot._rows import (
    check_known,
    class_colors,
    planes_of,
    scatter_classes,
    some_rows,
)


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class BoundaryDisplay(Display):
    """A classifier's regions in two features, with both twin planes or an SVM's margins.

    Parameters
    ----------
    xx0, xx1 : ndarray of shape (n, n)
        The grid.
    regions : ndarray of shape (n, n)
        The position in `classes` of the label predicted at each point of the grid.
    plane_values : ndarray of shape (n, n, k)
        The planes on the grid: two for a binary twin model, one for a binary SVM, otherwise none.
    classes : ndarray
        The labels.
    X, y : ndarray
        The rows to show.
    feature_names : tuple of str
        The names of the axes.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import TwinSVC
    >>> from pytsvm.plot import BoundaryDisplay
    >>> X, y = make_moons(200, noise=0.15, random_state=0)
    >>> display = BoundaryDisplay.from_estimator(TwinSVC().fit(X, y), X, y)
    >>> display.plane_values.shape
    (200, 200, 2)
    """

    xx0: np.ndarray
    xx1: np.ndarray
    regions: np.ndarray
    plane_values: np.ndarray
    classes: np.ndarray
    X: np.ndarray
    y: np.ndarray
    feature_names: tuple[str, ...] = ("Feature 1", "Feature 2")

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Any,
        y: ArrayLike,
        *,
        grid_resolution: int = 200,
        ax: Any = None,
    ) -> "BoundaryDisplay":
        """Draw a fitted classifier over its rows.

        Parameters
        ----------
        estimator : classifier
            Any fitted classifier of two numeric features, a Pipeline or a search included.
        X : array-like of shape (n_samples, 2)
            The rows. At most 2,000 are shown.
        y : array-like of shape (n_samples,)
            Their labels.
        grid_resolution : int, default=200
            The number of points along each axis.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        BoundaryDisplay
        """
        planes = planes_of(estimator)
        X, y = some_rows(X, y)
        check_known(y, estimator.classes_)
        if np.shape(X)[1:] != (2,):
            raise ValueError(
                "BoundaryDisplay needs X with two features. PlaneValuesDisplay shows a binary "
                "model in any number of them."
            )
        if not isinstance(grid_resolution, Integral) or grid_resolution < 2:
            raise ValueError(f"grid_resolution must be at least 2; got {grid_resolution!r}.")
        points = check_array(X.toarray() if sparse.issparse(X) else X, dtype=float)
        border = np.where(np.ptp(points, axis=0) > 0, 0.08 * np.ptp(points, axis=0), 1.0)
        ticks = np.linspace(points.min(0) - border, points.max(0) + border, grid_resolution)
        xx0, xx1 = np.meshgrid(*ticks.T)
        grid, names = np.c_[xx0.ravel(), xx1.ravel()], cls.feature_names
        if narwhals.dependencies.is_into_dataframe(X):
            frame = narwhals.from_native(X, eager_only=True)
            names, columns = tuple(map(str, frame.columns)), zip(frame.columns, grid.T, strict=True)
            grid = narwhals.from_dict(dict(columns), backend=frame.implementation).to_native()
        regions = np.searchsorted(estimator.classes_, estimator.predict(grid)).reshape(xx0.shape)
        values = np.empty((xx0.size, 0)) if planes is None else planes.values(grid)
        values = values.reshape(*xx0.shape, values.shape[1])
        return cls(xx0, xx1, regions, values, estimator.classes_, points, y, names).plot(ax)

    def _draw(self, ax: Any) -> None:
        colors = class_colors(len(self.classes))
        ax.imshow(
            0.82 + 0.18 * colors[self.regions, :3],
            extent=(self.xx0.min(), self.xx0.max(), self.xx1.min(), self.xx1.max()),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        scatter_classes(ax, self.X, self.y, self.classes)
        planes = list(np.moveaxis(self.plane_values, 2, 0))
        if len(planes) == 1:
            self._line(ax, planes[0], [0], "Boundary", "k", "solid")
            self._line(ax, planes[0], [-1, 1], "Margins", "0.3", "dashed")
        elif planes:
            scores = DecisionRule("twin", 2, 2).score(self.plane_values.reshape(-1, 2))
            self._line(ax, scores.reshape(self.xx0.shape), [0], "Boundary", "k", "solid")
            for plane, label, color in zip(planes, self.classes, colors, strict=False):
                name = f"Plane along {literal(label)}"
                self._line(ax, plane, [0], name, load("colors").to_hex(0.8 * color[:3]), "dashed")
        ax.set(xlabel=literal(self.feature_names[0]), ylabel=literal(self.feature_names[1]))
        if ax.get_legend_handles_labels()[0]:
            legend_beside(ax)

    def _line(
        self, ax: Any, values: np.ndarray, levels: list[int], name: str, color: str, style: str
    ) -> None:
        levels = [level for level in levels if values.min() < level < values.max()]
        if levels:
            ax.contour(self.xx0, self.xx1, values, levels, colors=color, linestyles=style)
        label = name if levels else f"{name} (not in view)"
        ax.plot([], [], color=color, linestyle=style, label=label)
