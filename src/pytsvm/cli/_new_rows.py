"""What `predict` can see of new rows without their labels: another unit, or another source."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm import Predictor
from pytsvm._columns import listed, quoted
from pytsvm.cli._console import warn
from pytsvm.io import Dataset
from pytsvm.population import Counts, Population

# By Chebyshev's inequality at most 1% of a source's rows lie so many deviations from its mean. So
# of five such rows, three or more do so with a chance under 0.00001.
_DISTANT, _FEWEST_ROWS = 10, 5
_MOST_ROWS = 1000


def check_units(predictor: Predictor, X: Any, kept: Sequence[str | int]) -> None:
    """Refuse columns in which most values lie far from the training rows'."""
    names = predictor.feature_names
    if names is None:
        return
    distant: list[str] = []
    stray: list[str] = []
    for position, (mean, deviation) in predictor.column_scales.items():
        name = names[position]
        if name in kept or name not in getattr(X, "columns", ()):
            continue
        values = X[name].to_numpy()[:: len(X) // _MOST_ROWS + 1]
        values = (
            values / np.timedelta64(1, "D") if values.dtype.kind == "m" else values.astype(float)
        )
        values = values[~np.isnan(values)]
        if 2 * np.count_nonzero(np.abs(values - mean) > _DISTANT * deviation) > len(values):
            (distant if len(values) >= _FEWEST_ROWS else stray).append(quoted(name))
    if distant:
        raise ValueError(
            f"Most values in {listed(distant)} lie far from those that the model learnt from. "
            "Check their unit, their decimal mark and the order of the columns. If they are right, "
            f"say --keep {distant[0]}"
        )
    if stray:
        warn(f"A value in {listed(stray)} lies far from those that the model learnt from.")


class DriftWatch:
    """Counts the rows in the bins of the population that certified a model, if it has one."""

    def __init__(self, predictor: Predictor) -> None:
        stored = predictor.population
        self._population = None if stored is None else Population.from_dict(stored)
        details = (predictor.certificate or {}).get("details", {})
        if self._population is not None and "prevalence" in details:
            self._population = self._population.at_shares(details["prevalence"]["shares"])
        self._counts: Counts | None = None

    def add(self, rows: Dataset) -> None:
        if self._population is None:
            return
        counts = self._population.count(rows.X, rows.groups)
        self._counts = counts if self._counts is None else self._counts + counts

    def finding(self) -> str | None:
        """Say how the rows differ from those that certified the model, if that is proved."""
        if self._population is None or self._counts is None:
            return None
        columns = [quoted(name) for name in self._population.drifted(self._counts)]
        if not columns:
            return None
        return f"These rows differ from those that certified the model, in {listed(columns)}."
