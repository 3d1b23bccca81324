"""What the displays share. matplotlib is loaded when something is drawn, and not before."""

from abc import ABC, abstractmethod
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="Display")

NEEDS_MATPLOTLIB = "Pictures need matplotlib: pip install 'pytsvm[plot]'."

# One look for each quantity, in every picture.
RISK: dict[str, Any] = {"color": "C0", "label": "Risk bound"}
GIBBS: dict[str, Any] = {"color": "C1", "label": "Gibbs bound"}
TEST_ERROR: dict[str, Any] = {"color": "k", "label": "Test error"}

_LONGEST_LABEL = 40


def has_matplotlib() -> bool:
    return find_spec("matplotlib") is not None


def load(module: str) -> Any:
    if not has_matplotlib():
        raise ImportError(NEEDS_MATPLOTLIB)
    return import_module(f"matplotlib.{module}")


def new_figure(width: float, height: float) -> Any:
    """A figure that pyplot does not know, so that it opens no window and needs no closing."""
    return load("figure").Figure(figsize=(width, height), layout="constrained")


def literal(value: Any, longest: int = _LONGEST_LABEL) -> str:
    """A user's text as one short line that matplotlib will not read as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    return text.replace("$", r"\$")


def legend_above(ax: Any) -> None:
    """Put the legend above the axes, narrow enough for one of two panels."""
    spacing = {"columnspacing": 1, "handletextpad": 0.4, "borderaxespad": 0}
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, **spacing)


def legend_beside(ax: Any) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def show_as_percent(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%")


def use_log_scale(ax: Any) -> None:
    """On the x axis, with plain numbers for labels."""
    ticker = load("ticker")
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())


class Display(ABC):
    """Values, and the way to draw them."""

    def plot(self: _Self, ax: Any = None) -> _Self:
        """Draw the picture.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        self
            The display, with its axes as ``ax_`` and its figure as ``figure_``.
        """
        self.ax_ = load("pyplot").subplots(layout="constrained")[1] if ax is None else ax
        self.figure_ = self.ax_.figure
        self._draw(self.ax_)
        return self

    @abstractmethod
    def _draw(self, ax: Any) -> None:
        """Put the values on the axes."""
