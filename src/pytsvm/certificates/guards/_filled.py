"""Finds columns that were filled, clipped or scaled by way of the given targets."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, are_whole
from pytsvm._support import Floats
from pytsvm.certificates._assumptions import MEASURED
from pytsvm.certificates._sample import ColumnKey
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._piles import inner_counts, is_filled_in_each
from pytsvm.exceptions import Option

_MOST_ROWS = 10_000
FEWEST_FILLED = 10
_MOST_FILLERS = 24  # of one class, as when gaps are filled by class, sex and town
_SHARES_OF_A_FILLER = (1 / 20, 1 / 80)  # on a coarse scale, honest values reach the second
_IS_FILLED = (
    "has gaps that were filled with the mean or the median of each row's class, which is not "
    "known for a new row. Give it with its gaps."
)
_IS_FILLED_BY_BAND = (
    "has one common value for each band of the target, as if its gaps had been filled from that "
    "band, which is not known for a new row. Give it with its gaps."
)
_IS_CLIPPED = (
    "was cut off at other limits in each class, which is not known for a new row. Give it as it "
    "was measured."
)
_IS_SCALED = (
    "was scaled within each class, which is not known for a new row. Give it as it was measured."
)
_IS_CONSTANT = (
    "has one value in all rows of a class, and many others in the rest, as if it had been filled "
    "in for a file that lacked it, or had followed from the outcome. Leave it out."
)
IF_MEASURED = (" If those values were measured, say ", Option("assume", [MEASURED]), ".")


def filled_by_class(
    columns: Mapping[ColumnKey, np.ndarray], y: Floats
) -> Iterator[tuple[Any, ...]]:
    """Yield each such column, with the words of its refusal. `y` numbers the classes from 0."""
    numbers = {key: values for key, values in columns.items() if values.dtype.kind == "f"}
    commonest = np.argsort(-np.bincount(y.astype(np.intp)))[:2]
    classes = [y == label for label in commonest]
    # Each class is thinned by itself, so that a rare one keeps its rows.
    parts = [*map(np.flatnonzero, classes), np.flatnonzero(~np.isin(y, commonest))]
    some = np.concatenate([rows[:: len(rows) // _MOST_ROWS + 1] for rows in parts])
    cells = ranks(y[some])
    for key, values in numbers.items():
        has_spikes = any(
            all(_is_filled_in(values[some], own[some], share) for own in classes)
            for share in _SHARES_OF_A_FILLER
        )
        if (
            has_spikes
            or any(_has_own_centre(values, own) for own in classes)
            or is_filled_in_each(values[some], cells)
        ):
            yield key, _IS_FILLED, *IF_MEASURED
        elif all(_is_clipped_in(values, own) for own in classes):
            yield key, _IS_CLIPPED, *IF_MEASURED
        elif len(classes) == 2 and _are_scaled_apart(*(values[own] for own in classes)):
            yield key, _IS_SCALED, *IF_MEASURED
        elif any(_is_constant_in(values, own) for own in classes):
            yield key, _IS_CONSTANT, *IF_MEASURED


def filled_by_band(columns: Mapping[ColumnKey, np.ndarray], y: Floats) -> Iterator[tuple[Any, ...]]:
    """Do the same for a regressor, whose target may have been cut into bands for it."""
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    for key, values in columns.items():
        if values.dtype.kind == "f" and _has_spike_for_each_band(values[some], y[some]):
            yield key, _IS_FILLED_BY_BAND, *IF_MEASURED


def _has_spike_for_each_band(values: Floats, y: Floats) -> bool:
    """Return whether a few common values, among many rare ones, divide all targets among them."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # The ends of a scale may be its floor and its ceiling.
    fewest = np.maximum(4 * np.maximum(counts[:-2], counts[2:]), max(FEWEST_FILLED, len(y) / 100))
    spikes = distinct[1:-1][counts[1:-1] >= fewest]
    if not 2 <= len(spikes) <= _MOST_FILLERS:
        return False
    # A few rows were measured at such a value, and may have any target.
    bands = np.array(sorted(np.quantile(y[values == each], [0.1, 0.9]).tolist() for each in spikes))
    is_inside = (bands[:, :1] <= y) & (y <= bands[:, 1:])
    is_measured = ~np.isin(values, spikes)
    return bool(
        np.all(bands[1:, 0] > bands[:-1, 1]) and is_inside[:, is_measured].any(axis=0).mean() > 0.6
    )


def _is_clipped_in(values: Floats, is_own: np.ndarray) -> bool:
    """Return whether many rows of a class lie at its very end, which other classes pass freely."""
    is_known = ~np.isnan(values)
    distinct, counts = np.unique(values[is_own & is_known], return_counts=True)
    if len(distinct) < ENOUGH_VALUES:
        return False
    others = values[~is_own]
    for at, beyond in [(0, others < distinct[0]), (-1, others > distinct[-1])]:
        fewest = max(FEWEST_FILLED, counts.sum() / 50, 3 * counts[1:-1].max())
        is_passed = np.sum(beyond) >= max(FEWEST_FILLED, 4 * np.sum(others == distinct[at]))
        if counts[at] >= fewest and is_passed:
            return True
    return False


def _is_constant_in(values: Floats, is_own: np.ndarray) -> bool:
    own, others = values[is_own], values[~is_own]
    if len(own) < ENOUGH_VALUES or not np.all(own == own[0]):
        return False
    return len(np.unique(others)) >= ENOUGH_VALUES and bool(np.mean(others == own[0]) < 0.1)


def _are_scaled_apart(one: Floats, other: Floats) -> bool:
    """The classes of a designed study may be on one scale too, but then they share their values."""
    return _is_scaled(one) and _is_scaled(other) and bool(np.isin(one, other).mean() < 0.2)


def _is_scaled(values: Floats) -> bool:
    """Return whether these are standard scores, or end at just 1, with no pile at either end."""
    values = values[~np.isnan(values)]
    if len(values) < ENOUGH_VALUES or abs(values).max() > len(values):
        return False
    if abs(values.max() - 1) < 1e-6:
        counts = np.unique(values, return_counts=True)[1]
        return bool(len(counts) >= ENOUGH_VALUES and counts[[0, -1]].max() <= counts[1:-1].max())
    return abs(values.mean()) < 1e-6 and any(abs(values.std(ddof=d) - 1) < 1e-6 for d in (0, 1))


def stray_mean(values: Floats) -> float | None:
    """Return a common value that is the others' mean, and lies between the steps of their scale."""
    if not len(values) or not np.all(abs(values) < 1e100):
        return None
    filler = values[abs(values - values.mean()).argmin()]
    measured = values[values != filler]
    if len(values) - len(measured) < max(FEWEST_FILLED, len(values) / 30):
        return None
    if len(others := np.unique(measured)) < 2:
        return None
    halves = 2 * abs(others - filler).min() / np.diff(others).min()
    # A fraction among whole numbers counts even if it was rounded, or other rows gave it too.
    is_odd = are_whole(others) and not are_whole(2 * filler)
    allowed = min(0.01 * len(others), 0.1) if is_odd else 1e-6
    is_mean = abs(filler - measured.mean()) < allowed * measured.std()
    return float(filler) if is_mean and abs(halves - np.round(halves)) > 1e-3 else None


def _has_own_centre(values: Floats, is_own: np.ndarray) -> bool:
    is_known = ~np.isnan(values)
    values, is_own = values[is_known], is_own[is_known]
    return not is_own.all() and (_has_own_mean(values, is_own) or _has_own_median(values, is_own))


def _has_own_mean(values: Floats, is_own: np.ndarray) -> bool:
    """The mean of all rows would be an honest filler, even if just one class had gaps."""
    filler = stray_mean(values[is_own])
    if filler is None:
        return False
    is_there = values == filler
    of_own, of_all = (abs(values[rows].mean() - filler) for rows in (is_own & ~is_there, ~is_there))
    return bool(of_own < of_all / 2 and is_there[is_own].mean() > 4 * is_there[~is_own].mean())


def _has_own_median(values: Floats, is_own: np.ndarray) -> bool:
    """Return whether a class alone has a pile, which halves its other values and not all rows'."""
    own = values[is_own]
    if len(own) < ENOUGH_VALUES:
        return False
    filler = np.partition(own, len(own) // 2)[len(own) // 2]
    n_own, n_others = np.sum(own == filler), np.sum(values[~is_own] == filler)
    if filler == 0 or n_own < max(FEWEST_FILLED, len(own) / 10):
        return False
    distinct, counts = np.unique(own, return_counts=True)
    n_ties = inner_counts(distinct, counts)[distinct != filler].max(initial=0)
    if len(distinct) < ENOUGH_VALUES or n_own < 10 * n_ties:
        return False
    if n_others > 2 + 2 * n_ties * np.sum(~is_own) / len(own):
        return False
    of_own, of_all = (
        abs(np.sum(each > filler) - np.sum(each < filler)) / np.sqrt(np.sum(each != filler))
        for each in (own, values)
    )
    return bool(of_own < 2 + n_ties / np.sqrt(len(own)) and of_all > 2 + of_own)


def _is_filled_in(values: Floats, is_own: np.ndarray, share: float) -> bool:
    """Return whether one class has many rows at a few central values, and the others have few."""
    own = np.sort(values[is_own])
    fewest = max(FEWEST_FILLED, int(share * len(own)))
    # So many equal values in a row, with measured ones on both sides.
    middle = own[len(own) // 10 : -len(own) // 10]
    spikes = np.unique(middle[fewest:][middle[fewest:] == middle[:-fewest]])
    spikes = spikes[(np.fmin.reduce(values) < spikes) & (spikes < np.fmax.reduce(values))]
    if len(spikes) > 1:  # beside a filler, a pile of zeros is there by nature
        spikes = spikes[spikes != 0]
    if not 1 <= len(spikes) <= _MOST_FILLERS:
        return False
    distinct, counts = np.unique(own, return_counts=True)
    is_spike = np.isin(distinct, spikes)
    # On a coarse scale, the values beside a common one are common too.
    if len(distinct) < ENOUGH_VALUES or is_spike.all():
        return False
    is_beside = np.convolve(is_spike, [1, 0, 1], "same") > 0
    usual = np.where(is_beside, counts, inner_counts(distinct, counts))[~is_spike].max()
    if counts[is_spike].max() < 4 * usual:
        return False
    is_there = np.isin(values, spikes)
    with np.errstate(over="ignore", invalid="ignore"):
        misses = abs(values[is_there & is_own].mean() - np.array([own.mean(), np.median(own)]))
        is_central = misses.min() < 0.1 * own.std()
    n_own, n_others = np.sum(is_there & is_own), np.sum(is_there & ~is_own)
    return bool(
        is_central and n_own >= len(own) / 20 and n_own * np.sum(~is_own) > 4 * n_others * len(own)
    )
