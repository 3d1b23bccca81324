"""Finds values that were set by the given targets, in a regressor's target or in a column."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pytsvm._columns import ENOUGH_VALUES, are_whole, distinct_codes
from pytsvm._support import Floats
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates.guards._carried import is_interpolated
from pytsvm.exceptions import Option, Refusal

_MOST_COLUMNS, _MOST_ROWS = 50, 10_000
_FEWEST_FILLED = 10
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
_IF_MEASURED = (" If those values were measured, say ", Option("allow_copies", True), ".")


def refuse_filled_target(sample: Sample) -> None:
    if _has_filled_target(sample):
        raise _refusal("the target's mean or median as their target, or that of their category")
    if is_interpolated(sample.y[:_MOST_ROWS].astype(np.float64)):
        raise _refusal("a target just halfway between those above and below")


def refuse_predicted_target(y: Floats, predicted: Floats) -> None:
    """A model that is right by skill also misses by little, and by the same amount, often."""
    is_hit = np.isclose(y, predicted, rtol=1e-12, atol=0)  # the last bits depend on the batch
    fractions, powers = np.frexp((y - predicted)[~is_hit])
    rounded = np.ldexp(fractions.astype(np.float32).astype(np.float64), powers)
    misses = np.unique(rounded, return_counts=True)[1]
    fewest = max(len(y) / 30, 10 * misses.max(initial=0))
    if min(len(np.unique(y[is_hit])), len(misses)) >= ENOUGH_VALUES and is_hit.sum() >= fewest:
        raise _refusal("just their prediction as their target")


def _refusal(sign: str) -> Refusal:
    return Refusal(
        f"Many rows have {sign}, as if gaps had been filled. They are easier than any new row. "
        "Leave out the rows whose target is not known.",
        *_IF_MEASURED,
    )


def filled_by_class(
    columns: Mapping[ColumnKey, np.ndarray], y: Floats
) -> Iterator[tuple[Any, ...]]:
    """Yield each such column, with the words of its refusal. `y` numbers the classes from 0."""
    numbers = {key: values for key, values in columns.items() if values.dtype.kind == "f"}
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    commonest = np.argsort(-np.bincount(y.astype(np.intp)))[:2]
    classes = [y == label for label in commonest]
    for key, values in numbers.items():
        has_spikes = any(
            all(_is_filled_in(values[some], own[some], share) for own in classes)
            for share in _SHARES_OF_A_FILLER
        )
        if has_spikes or any(_has_own_mean(values, own) for own in classes):
            yield key, _IS_FILLED, *_IF_MEASURED
        elif all(_is_clipped_in(values, own) for own in classes):
            yield key, _IS_CLIPPED, *_IF_MEASURED
        elif len(classes) == 2 and _are_scaled_apart(*(values[own] for own in classes)):
            yield key, _IS_SCALED, *_IF_MEASURED


def filled_by_band(columns: Mapping[ColumnKey, np.ndarray], y: Floats) -> Iterator[tuple[Any, ...]]:
    """Do the same for a regressor, whose target may have been cut into bands for it."""
    some = slice(None, None, len(y) // _MOST_ROWS + 1)
    for key, values in columns.items():
        if values.dtype.kind == "f" and _has_spike_for_each_band(values[some], y[some]):
            yield key, _IS_FILLED_BY_BAND, *_IF_MEASURED


def _has_spike_for_each_band(values: Floats, y: Floats) -> bool:
    """Return whether a few common values, among many rare ones, divide all targets among them."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # The ends of a scale may be its floor and its ceiling.
    fewest = np.maximum(4 * np.maximum(counts[:-2], counts[2:]), max(_FEWEST_FILLED, len(y) / 100))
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
        fewest = max(_FEWEST_FILLED, counts.sum() / 50, 3 * counts[1:-1].max())
        is_passed = np.sum(beyond) >= max(_FEWEST_FILLED, 4 * np.sum(others == distinct[at]))
        if counts[at] >= fewest and is_passed:
            return True
    return False


def _are_scaled_apart(one: Floats, other: Floats) -> bool:
    """The classes of a designed study may be on one scale too, but then they share their values."""
    return _is_scaled(one) and _is_scaled(other) and bool(np.isin(one, other).mean() < 0.2)


def _is_scaled(values: Floats) -> bool:
    """Return whether these are standard scores, or run from 0 to 1 with no pile at either end."""
    values = values[~np.isnan(values)]
    if len(values) < ENOUGH_VALUES or abs(values).max() > len(values):
        return False
    if values.min() == 0 and abs(values.max() - 1) < 1e-6:
        counts = np.unique(values, return_counts=True)[1]
        return bool(len(counts) >= ENOUGH_VALUES and counts[[0, -1]].max() <= counts[1:-1].max())
    return abs(values.mean()) < 1e-6 and any(abs(values.std(ddof=d) - 1) < 1e-6 for d in (0, 1))


def _stray_mean(values: Floats) -> float | None:
    """Return a common value that is the others' mean, and lies between the steps of their scale."""
    if not len(values) or not np.all(abs(values) < 1e100):
        return None
    filler = values[abs(values - values.mean()).argmin()]
    measured = values[values != filler]
    if len(values) - len(measured) < max(_FEWEST_FILLED, len(values) / 30):
        return None
    if len(others := np.unique(measured)) < 2:
        return None
    halves = 2 * abs(others - filler).min() / np.diff(others).min()
    # A fraction among whole numbers counts even if it was rounded, or other rows gave it too.
    is_odd = are_whole(others) and not are_whole(2 * filler)
    allowed = min(0.01 * len(others), 0.1) if is_odd else 1e-6
    is_mean = abs(filler - measured.mean()) < allowed * measured.std()
    return float(filler) if is_mean and abs(halves - np.round(halves)) > 1e-3 else None


def _has_own_mean(values: Floats, is_own: np.ndarray) -> bool:
    """The mean of all rows would be an honest filler, even if just one class had gaps."""
    is_known = ~np.isnan(values)
    values, is_own = values[is_known], is_own[is_known]
    filler = _stray_mean(values[is_own])
    if filler is None or is_own.all():
        return False
    is_there = values == filler
    of_own, of_all = (abs(values[rows].mean() - filler) for rows in (is_own & ~is_there, ~is_there))
    return bool(of_own < of_all / 2 and is_there[is_own].mean() > 4 * is_there[~is_own].mean())


def _has_filled_target(sample: Sample) -> bool:
    """The gaps may have been filled in all rows at once, or in each category."""
    y = sample.y.astype(np.float64)
    with np.errstate(over="ignore"):  # a logarithm may have been taken afterwards
        scales = [y, np.exp(y), 10**y]
    if _is_filled(y) or any(_stray_mean(each) is not None for each in scales):
        return True
    counts = np.unique(y, return_counts=True)[1]
    if counts.max() < max(_FEWEST_FILLED, 10 * np.median(counts)):
        return False
    for values in list(sample.columns().values())[:_MOST_COLUMNS]:
        codes = distinct_codes(values[:_MOST_ROWS])[1]
        largest = np.argsort(-np.bincount(codes))[:2]
        if all(_is_filled(y[:_MOST_ROWS][codes == code]) for code in largest):
            return True
    return False


def _is_filled(target: Floats) -> bool:
    """Return whether one value at the centre of the others is far commoner than any of them."""
    distinct, counts = np.unique(target, return_counts=True)
    *_, second, most = np.sort(np.r_[0, counts])
    if len(distinct) < ENOUGH_VALUES or most < max(_FEWEST_FILLED, len(target) / 30, 10 * second):
        return False
    filler = distinct[counts.argmax()]
    others = (target[target != filler] - filler) / np.ptp(target)
    miss = min(abs(others.mean()), abs(np.median(others)))
    return bool(filler != 0 and miss < 0.05 * others.std())


def _is_filled_in(values: Floats, is_own: np.ndarray, share: float) -> bool:
    """Return whether one class has many rows at a few central values, and the others have few."""
    own = np.sort(values[is_own])
    fewest = max(_FEWEST_FILLED, int(share * len(own)))
    # So many equal values in a row, with measured ones on both sides.
    middle = own[len(own) // 10 : -len(own) // 10]
    spikes = np.unique(middle[fewest:][middle[fewest:] == middle[:-fewest]])
    spikes = spikes[(np.fmin.reduce(values) < spikes) & (spikes < np.fmax.reduce(values))]
    if not 1 <= len(spikes) <= _MOST_FILLERS:
        return False
    distinct, counts = np.unique(own, return_counts=True)
    is_spike = np.isin(distinct, spikes)
    # On a coarse scale, the values beside a common one are common too.
    if len(distinct) < ENOUGH_VALUES or is_spike.all():
        return False
    if counts[is_spike].max() < 4 * counts[~is_spike].max():
        return False
    is_there = np.isin(values, spikes)
    with np.errstate(over="ignore", invalid="ignore"):
        misses = abs(values[is_there & is_own].mean() - np.array([own.mean(), np.median(own)]))
        is_central = misses.min() < 0.1 * own.std()
    n_own, n_others = np.sum(is_there & is_own), np.sum(is_there & ~is_own)
    return bool(
        is_central and n_own >= len(own) / 20 and n_own * np.sum(~is_own) > 4 * n_others * len(own)
    )
