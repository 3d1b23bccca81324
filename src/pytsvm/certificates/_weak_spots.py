"""Finds, in the prior part alone, the subgroups of one column in which a model does worst."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytsvm._support import Floats, Indices, Rows
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._subgroups import (
    MISSING,
    Subgroup,
    band,
    category,
    has_categories,
    round_edges,
)
from pytsvm.certificates.goals import Goal, Rate
from pytsvm.population import Column, dense_columns

_N_SUSPECTS = 3
_DECILES = tuple(tenths / 10 for tenths in range(1, 10))
_FEWEST_ROWS = 10
_MOST_RATES = 10
# Suspects that are worse by this many standard errors are all taken to be real.
_CLEAR = 5.0


class Suspect(NamedTuple):
    """A subgroup whose out-of-fold rate is worse than that of all rows."""

    clarity: float  # by how many of its standard errors
    ratio: float  # its mean loss over that of all rows
    column: Column  # among the rows in which it was found
    subgroup: Subgroup
    rate: Rate


class _Losses(NamedTuple):
    """The losses of the rows that count in one rate."""

    rate: Rate
    rows: Indices
    values: Floats
    mean: float
    deviation: float


def find_suspects(X: Rows, said: Predictions, goal: Goal) -> list[Suspect]:
    """Return those that are most clearly worse, with at most one for each column and rate."""
    losses: list[_Losses] = []
    for rate in goal.claimed_rates():
        rows = np.flatnonzero(rate.risk.counted(said, goal.about(rate)))
        values = rate.risk.loss(said, goal.about(rate))[rows].astype(float)
        if len(rows) >= 2 * _FEWEST_ROWS and values.std() > 0:
            losses.append(_Losses(rate, rows, values, values.mean(), values.std()))
    losses = sorted(losses, key=lambda each: -each.values.sum())[:_MOST_RATES]
    columns = dense_columns(X) if losses else []
    suspects = [suspect for column in columns for suspect in _worst_in(column, losses)]
    return sorted(suspects, key=lambda suspect: -suspect.clarity)[:_N_SUSPECTS]


def shares_of_delta(suspects: list[Suspect]) -> list[float]:
    """Return shares that add up to 1. Little is spent on a suspect that is probably chance."""
    weights = [math.exp(min(suspect.clarity, _CLEAR)) for suspect in suspects]
    return [weight / sum(weights) for weight in weights]


@functools.lru_cache
def _runs(n_bins: int, is_banded: bool) -> tuple[Indices, Indices]:
    """Return the first and the last bin of each run. The gaps have one more bin, alone."""
    first, last = np.triu_indices(n_bins) if is_banded else np.diag_indices(n_bins)
    return np.append(first, n_bins), np.append(last, n_bins)


def _worst_in(column: Column, losses: list[_Losses]) -> Iterator[Suspect]:
    """The subgroups are runs of bins: one category, the gaps, or any band between deciles."""
    is_banded = not has_categories(column)
    if is_banded:
        starts = np.concatenate([[-math.inf], round_edges(column, _DECILES)])
    else:
        starts = np.unique(column.numbers[~np.isnan(column.numbers)])
    first, last = _runs(len(starts), is_banded)
    bins = np.searchsorted(starts, column.numbers, side="right") - 1
    bins[np.isnan(column.numbers)] = len(starts)

    def in_runs(rows: Indices, values: Floats | None) -> Floats:
        totals = np.bincount(bins[rows] + 1, values, len(starts) + 2).cumsum()  # from 0
        return totals[last + 1] - totals[first]

    for rate, rows, values, mean, deviation in losses:
        sizes = in_runs(rows, None)
        means = in_runs(rows, values) / np.maximum(sizes, 1)
        clarities = np.where(sizes >= _FEWEST_ROWS, (means - mean) * np.sqrt(sizes), 0)
        best = int(np.argmax(clarities))
        if clarities[best] < 1e-9:
            continue
        if first[best] == len(starts):
            subgroup = Subgroup(MISSING, math.nan)
        elif is_banded:
            ends = [*starts.tolist(), math.inf]
            subgroup = band(column, ends[first[best]], ends[last[best] + 1])
        else:
            subgroup = category(column, float(starts[first[best]]))
        yield Suspect(clarities[best] / deviation, means[best] / mean, column, subgroup, rate)


def members(suspect: Suspect, X: Rows) -> tuple[str, np.ndarray]:
    """Return the name of the suspect's column, and which rows of X are in its subgroup."""
    (column,) = dense_columns(X, [suspect.column.position])
    subgroup = suspect.subgroup
    if column.kind != suspect.column.kind:  # some other row has text among the numbers
        return column.name, np.zeros(len(column.numbers), dtype=bool)
    if column.kind == "text" and not math.isnan(subgroup.low):  # other rows give other codes
        is_member = np.array([text == subgroup.label for text in column.texts] + [False])
        return column.name, is_member[np.nan_to_num(column.numbers, nan=-1).astype(np.intp)]
    return column.name, subgroup.holds(column)
