"""Subgroups: sets of rows that are fixed before the losses of the certifying rows are seen."""

import dataclasses
import datetime
import itertools
import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import SECONDS_PER_DAY, quoted
from pytsvm._support import Floats, Indices
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._edges import given_edges
from pytsvm.certificates._risks import RISKS
from pytsvm.certificates._sample import Division
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms
from pytsvm.certificates.goals import Goal, Rate
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import Column

MISSING = "(missing)"
QUARTILES = (0.25, 0.5, 0.75)
# A column of numbers with no more values than this is one of categories.
_FEW_VALUES = 10
_MOST_CATEGORIES = 200
_LAST_BITS = 2.0**-50


class Subgroup(NamedTuple):
    """The rows whose value in a column is `low` alone, or from `low` up to but not `high`."""

    label: Any
    low: float  # NaN for the gaps
    high: float | None = None

    def holds(self, column: Column) -> np.ndarray:
        if math.isnan(self.low):
            return np.isnan(column.numbers)
        if self.high is None:
            return column.numbers == self.low
        is_below = ~_reach(column, self.high) | (self.high == math.inf)
        return _reach(column, self.low) & is_below


def _reach(column: Column, edge: float) -> np.ndarray:
    """Mark the values from an edge on, and those that are the edge but for how they are stored.

    5.6 / 100 falls short of 0.056, and 5.7 is 5.6999998 once it has been in single precision.
    """
    with np.errstate(over="ignore"):
        stored = np.float16(edge) if column.is_half else np.float32(edge)
    is_edge = column.kind == "number" and float(str(stored)) == edge
    least = edge - min(_LAST_BITS * abs(edge), 0.1)
    return (column.numbers >= least) | (column.numbers == (float(stored) if is_edge else edge))


@dataclasses.dataclass(frozen=True)
class SubgroupTally:
    """One rate in one subgroup, with the share of δ that each side of its bound has."""

    subgroup: tuple[str, Any]
    rate: Rate
    tally: Tally
    delta: float

    def bound(self, goal: Goal, n_paid: int) -> Bound:
        bound = goal.limit(self.rate, self.tally, self.delta, n_paid)
        return dataclasses.replace(bound, subgroup=self.subgroup)

    def terms(self) -> dict[str, Any]:
        rate = {"risk": self.rate.risk.name, "at": self.rate.at}
        total = {"total": [self.tally.loss, self.tally.n], **self.tally.further_terms()}
        return {"subgroup": self.subgroup, **rate, **total, "delta": self.delta}

    @classmethod
    def from_terms(cls, terms: Terms, by_group: bool) -> "SubgroupTally":
        risk, (column, value) = RISKS[terms["risk"]], terms["subgroup"]
        tally = Tally.from_terms(terms["total"], risk.is_rate and not by_group, terms)
        return cls((column, value), Rate(risk, terms["at"]), tally, terms["delta"])


def has_categories(column: Column) -> bool:
    """Among a few rows any column has few values, so those must also repeat."""
    present = column.numbers[~np.isnan(column.numbers)]
    return column.kind == "text" or len(np.unique(present)) <= min(_FEW_VALUES, len(present) / 2)


def subgroups_of(division: Division, free_rows: Indices) -> list[Subgroup]:
    """Divide a column into its categories, or into bands that the user or `free_rows` set."""
    column = division.column
    if division.edges is not None:
        subgroups = bands(column, given_edges(column, division.edges))
    elif has_categories(column.at(free_rows)):
        subgroups = categories(column)
    else:
        subgroups = bands(column, round_edges(column.at(free_rows), QUARTILES))
    if len(subgroups) > _MOST_CATEGORIES:
        raise Refusal(
            Option("by"),
            f" takes a column of at most {_MOST_CATEGORIES} categories, and {quoted(column.name)} "
            f"has {len(subgroups):,}. Merge some.",
        )
    if np.isnan(column.numbers).any():
        subgroups.append(Subgroup(MISSING, math.nan))
    return subgroups


def categories(column: Column) -> list[Subgroup]:
    values = np.unique(column.numbers[~np.isnan(column.numbers)]).tolist()
    return sorted((category(column, value) for value in values), key=lambda each: each.label)


def category(column: Column, value: float) -> Subgroup:
    if column.kind == "text":
        return Subgroup(column.texts[int(value)], value)
    if column.kind == "date" or column.is_duration:
        return Subgroup(value_text(column, value), value)
    return Subgroup(int(value) if value.is_integer() else value, value)


def bands(column: Column, edges: Floats) -> list[Subgroup]:
    ends = [-math.inf, *edges.tolist(), math.inf]
    return [band(column, low, high) for low, high in itertools.pairwise(ends)]


def band(column: Column, low: float, high: float) -> Subgroup:
    is_date = column.kind == "date"
    under = f"{'before' if is_date else 'under'} {value_text(column, high)}"
    if low == -math.inf:
        label = "present" if high == math.inf else under
    elif high == math.inf:
        label = f"{value_text(column, low)} or {'later' if is_date else 'more'}"
    else:
        label = f"{value_text(column, low)} to {under}"
    return Subgroup(label, low, high)


def round_edges(column: Column, levels: Sequence[float]) -> Floats:
    """Return quantiles with few enough digits to be quoted exactly."""
    ordered = np.sort(column.numbers[np.isfinite(column.numbers)])
    if not len(ordered):
        return ordered
    # This runs for every column, and on so few values NumPy is slower than plain Python.
    least, most = ordered.item(0), ordered.item(-1)
    edges = [ordered.item(int(level * len(ordered))) for level in levels]
    if least == most:
        return np.empty(0)
    neighbours = itertools.pairwise(sorted({least, *edges, most}))
    step = 2 * statistics.median(high / 2 - low / 2 for low, high in neighbours)
    if column.kind == "date":
        per_day = 1 if step >= 2 else SECONDS_PER_DAY
        edges = [math.floor(edge * per_day + 1e-3) / per_day for edge in edges]
    else:
        unit = SECONDS_PER_DAY if column.is_duration else 1
        decimals = 1 - math.floor(math.log10(min(max(step * unit, 1e-290), 1e290)))
        edges = [round(edge * unit, decimals) / unit + 0.0 for edge in edges]  # never −0
    return np.array(sorted({edge for edge in edges if edge > least}))


def value_text(column: Column, value: float) -> str:
    if column.is_duration and math.isfinite(value):
        seconds = float(f"{value * SECONDS_PER_DAY:.15g}")
        is_clock = seconds >= 60 and seconds.is_integer()
        return str(datetime.timedelta(seconds=seconds)) if is_clock else f"{seconds:.15g} s"
    if column.kind != "date" or math.isinf(value):
        return f"{value:.15g}"
    moment = np.datetime64(round(value * SECONDS_PER_DAY), "s")
    if column.zone is not None:
        import pandas as pd

        return str(pd.Timestamp(moment, tz="UTC").tz_convert(column.zone))
    return str(moment).removesuffix("T00:00:00").replace("T", " ")
