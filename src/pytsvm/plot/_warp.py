"""How the table model sees one column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pytsvm._support import public_in
from pytsvm.auto import AutoEstimator, WarpCurve
from pytsvm.certificates import bare_model
from pytsvm.plot._axes import Display, literal, load

_MOST_CATEGORIES = 8


def table_model_in(estimator: BaseEstimator) -> AutoEstimator | None:
    """Find the `AutoSVC` or `AutoSVR` in a fitted model, which may be certified."""
    final = bare_model(getattr(estimator, "estimator_", estimator))
    return final if isinstance(final, AutoEstimator) else None


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class WarpDisplay(Display):
    """A column's learnt warp: where it is steep, a change of the value matters to the model.

    A column of text gets a bar for each of the categories that the model sets furthest apart.

    Parameters
    ----------
    curve : pytsvm.auto.WarpCurve
        An entry of ``warp_curves()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import AutoSVC
    >>> from pytsvm.plot import WarpDisplay
    >>> model = AutoSVC().fit(*load_iris(return_X_y=True, as_frame=True))
    >>> WarpDisplay.from_estimator(model).curve.name
    'petal ...'
    """

    curve: WarpCurve

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, column: str | None = None, *, ax: Any = None
    ) -> "WarpDisplay":
        """Draw one column of a fitted table model.

        Parameters
        ----------
        estimator : AutoSVC, AutoSVR, or a certified model of one
            The fitted model.
        column : str, default=None
            The column's name. None means the most important.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        WarpDisplay
        """
        check_is_fitted(estimator)
        model = table_model_in(estimator)
        curves = [] if model is None else model.warp_curves()
        if not curves:
            raise ValueError("Only an AutoSVC or AutoSVR that has warped its columns has a warp.")
        for curve in curves:
            if column in (None, curve.name):
                return cls(curve).plot(ax)
        names = [curve.name for curve in curves[:20]]
        raise ValueError(f"The model has no column {column!r}. Its most important are {names}.")

    def _draw(self, ax: Any) -> None:
        name, kind, importance, x, values = self.curve
        ax.set_title(f"{literal(name)} ({importance:.0%})", fontsize="medium")
        if kind == "text":
            shown = np.argsort(-values, kind="stable")[:_MOST_CATEGORIES]
            labels = [literal(category or "(missing)", longest=16) for category in x[shown]]
            ax.barh(range(len(shown)), values[shown], height=0.6, tick_label=labels)
            ax.invert_yaxis()
            return
        ax.plot(x, values, marker=".", markersize=3)
        if kind == "date":
            dates = load("dates")
            locator = dates.AutoDateLocator(minticks=2, maxticks=5)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        else:
            ax.locator_params(axis="x", nbins=4)
