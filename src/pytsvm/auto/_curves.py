"""Each input column's warp, in the column's own units."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._encoding import TableEncoder
from pytsvm._support import Floats
from pytsvm.auto._warper import ColumnWarper

_MICROSECONDS_IN_DAY = 86_400e6


class WarpCurve(NamedTuple):
    """How the table model sees one column.

    Attributes
    ----------
    name : str
        The column's name, or ``x0``, ``x1`` and so on.
    kind : {"number", "date", "text"}
        What it holds.
    importance : float
        Its entry in ``feature_importances_``.
    x : ndarray
        The knots, as numbers or dates. For text, the categories, where "" is the gap.
    values : ndarray
        The warped value at each knot, rising from 0. For text, how far each category lies from a
        value that is no category. All columns have one scale, on which rows are about 1 apart.

    Examples
    --------
    >>> import pandas as pd
    >>> from pytsvm import AutoSVC
    >>> X = pd.DataFrame({"age": range(20, 80)})
    >>> (curve,) = AutoSVC().fit(X, X["age"] >= 65).warp_curves()
    >>> curve.name, curve.x[[0, -1]].round().tolist()
    ('age', [20.0, 79.0])
    """

    name: str
    kind: str
    importance: float
    x: NDArray[Any]
    values: Floats


def warp_curves(
    encoder: TableEncoder, warper: ColumnWarper, importances: Floats
) -> list[WarpCurve]:
    """Return the curve of each column that the encoder uses, the most important first."""
    sources, knots, values = encoder.column_sources(), warper.knots_, warper.values_
    names = getattr(encoder, "feature_names_in_", None)
    categories, curves = iter(encoder.categories_), []
    text_columns = [at for at, kind in enumerate(encoder.kinds_ or ()) if kind == "text"]

    def add(source: int, kind: str, x: NDArray[Any], heights: Floats) -> None:
        name = f"x{source}" if names is None else str(names[source])
        curves.append(WarpCurve(name, kind, float(importances[source]), x, heights))

    # The encoder gives the numbers and dates first, and then the indicators.
    for place, scale in enumerate(encoder.scale_):
        source = int(sources[place])
        kind = "number" if encoder.kinds_ is None else encoder.kinds_[source]
        x = knots[place] * scale + (encoder.center_[place] if len(encoder.center_) else 0.0)
        if kind == "date":
            x = np.round(x * _MICROSECONDS_IN_DAY).astype(np.int64).astype("datetime64[us]")
        add(source, kind, x, values[place] - values[place][0])
    place = len(encoder.scale_)
    for source in text_columns:
        own = next(categories)
        heights = [np.ptp(of_category) for of_category in values[place : place + len(own)]]
        add(source, "text", np.array(own, dtype=object), np.array(heights))
        place += len(own)
    return sorted(curves, key=lambda curve: -curve.importance)
