"""The results of a search as a heat map."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pytsvm._support import public_in
from pytsvm.plot._axes import Display, literal

# With more cells than this, their figures would not be legible.
_MOST_FIGURES = 100


def _results_of(search: Any) -> tuple[list[dict[str, Any]], list[Any], str, bool]:
    """The candidates, their values, the values' name, and whether higher is better."""
    if hasattr(search, "search_results_"):
        results = search.search_results_
        if "cv_error" in results[0]:
            key, name = "cv_error", "Cross-validated error"
        elif results[0].get("gibbs_bound") is not None and search.optimize == "gibbs":
            key, name = "gibbs_bound", "Gibbs bound"
        else:
            key, name = "risk_bound", "Risk bound"
        if key != "cv_error" and search.certificate_.record.n_tuning:
            name += " on the tuning rows (no guarantee)"
        return [each["params"] for each in results], [each[key] for each in results], name, False
    if not hasattr(search, "cv_results_"):
        raise ValueError("search must be a fitted CertifiedClassifier or a fitted grid search.")
    results = search.cv_results_
    key = f"mean_test_{search.refit}"
    if key not in results:
        key = next(name for name in results if name.startswith("mean_test_"))
    return results["params"], results[key], f"Mean {key.removeprefix('mean_test_')}", True


def _levels(candidates: Sequence[dict[str, Any]], name: str | None) -> tuple[list[str], list[int]]:
    """The labels along one axis, and each candidate's place among them."""
    if name is None:
        return [""], [0] * len(candidates)
    values = [candidate.get(name, "default") for candidate in candidates]
    distinct = list({repr(value): value for value in values}.values())
    if all(isinstance(value, Real) for value in distinct):
        distinct.sort()
    places = {repr(value): place for place, value in enumerate(distinct)}
    labels = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in distinct]
    return labels, [places[repr(value)] for value in values]


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class GridSearchDisplay(Display):
    """A search's results over two parameters, with the chosen candidate's cell outlined.

    Parameters
    ----------
    values : ndarray of shape (len(y_labels), len(x_labels))
        The best result in each cell; NaN where there is none.
    x_labels, y_labels : sequence of str
        The parameters' values.
    x_name, y_name, value_name : str
        The names of the parameters and of the result.
    higher_is_better : bool
        True for a score, and False for an error or a bound.
    chosen : tuple of int, default=None
        The row and the column to outline.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, WarmGridSearchCV
    >>> from pytsvm.plot import GridSearchDisplay
    >>> search = WarmGridSearchCV(SVC(), {"C": [0.1, 1], "gamma": [0.01, 0.1, 1]})
    >>> GridSearchDisplay.from_search(search.fit(*load_iris(return_X_y=True))).values.shape
    (2, 3)
    """

    values: np.ndarray
    x_labels: Sequence[str]
    y_labels: Sequence[str]
    x_name: str
    y_name: str
    value_name: str
    higher_is_better: bool
    chosen: tuple[int, int] | None = None

    @classmethod
    def from_search(
        cls, search: Any, *, x: str | None = None, y: str | None = None, ax: Any = None
    ) -> "GridSearchDisplay":
        """Draw a fitted search. Each cell shows the best over the parameters that have no axis.

        Parameters
        ----------
        search : WarmGridSearchCV, GridSearchCV or CertifiedClassifier
            The fitted search.
        x, y : str, default=None
            The parameters of the axes. By default, those with the most values.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        GridSearchDisplay
        """
        candidates, results, value_name, higher_is_better = _results_of(search)
        names = sorted({name for candidate in candidates for name in candidate})
        if not names:
            raise ValueError("The search had no parameter to vary.")
        if not {x, y} <= {None, *names} or (x is not None and x == y):
            raise ValueError(f"x and y must be two different parameters among {names}.")
        free = [name for name in names if name not in (x, y)]
        free.sort(key=lambda name: len(_levels(candidates, name)[0]))
        x = x or (free.pop() if free else None)
        y = y or (free.pop() if free else None)
        (x_labels, columns), (y_labels, rows) = _levels(candidates, x), _levels(candidates, y)
        values = np.full((len(y_labels), len(x_labels)), np.nan)
        keep_best = np.fmax if higher_is_better else np.fmin
        keep_best.at(values, (rows, columns), np.array(results, dtype=float))
        if np.isnan(values).all():
            raise ValueError("No candidate of the search has a result.")
        x_name, y_name = ((name or "").rpartition("__")[2] for name in (x, y))
        if x_name == y_name:
            x_name, y_name = str(x), str(y)
        chosen = None
        for row, column, candidate in zip(rows, columns, candidates, strict=True):
            if repr(candidate) == repr(getattr(search, "best_params_", None)):
                chosen = row, column
        names_and_labels = x_labels, y_labels, x_name, y_name, value_name
        return cls(values, *names_and_labels, higher_is_better, chosen).plot(ax)

    def _draw(self, ax: Any) -> None:
        colors = "viridis" if self.higher_is_better else "viridis_r"
        image = ax.imshow(self.values, colors, aspect="auto", origin="lower", interpolation="none")
        ax.figure.colorbar(image, ax=ax, label=literal(self.value_name))
        if self.values.size <= _MOST_FIGURES:
            for (row, column), value in np.ndenumerate(self.values):
                if np.isfinite(value):
                    color = "black" if image.to_rgba(value)[1] > 0.55 else "white"
                    style = {"ha": "center", "va": "center", "color": color, "fontsize": "small"}
                    ax.text(column, row, f"{value:.3f}", **style)
        if self.chosen is not None:
            across = self.chosen[1] + 0.48 * np.array([-1, 1, 1, -1])
            up = self.chosen[0] + 0.48 * np.array([-1, -1, 1, 1])
            ax.fill(across, up, fill=False, edgecolor="C3", linewidth=2)
        ax.set_xticks(range(len(self.x_labels)), map(literal, self.x_labels))
        ax.set_yticks(range(len(self.y_labels)), map(literal, self.y_labels))
        if sum(map(len, self.x_labels)) > 45:
            ax.tick_params("x", labelrotation=90)
        ax.set(xlabel=literal(self.x_name), ylabel=literal(self.y_name))
