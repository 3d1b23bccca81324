"""Folds that never divide a unit."""

from typing import NamedTuple

import numpy as np

from pytsvm._support import Floats, Indices

_FOLDS = 3
# Few rows are quick to fit, and cannot spare a third.
_FOLDS_OF_FEW_ROWS = 5
_FEW_ROWS = 600


class Fold(NamedTuple):
    train: Indices
    test: Indices


def make_folds(
    units: Indices,
    labels: Indices | None,
    times: Floats | None,
    random: np.random.RandomState,
) -> list[Fold]:
    """Return the folds that can be fitted, which may be none."""
    n_folds = _FOLDS_OF_FEW_ROWS if len(units) <= _FEW_ROWS else _FOLDS
    if times is None:
        folds = _dealt_folds(units, labels, n_folds, random)
    else:
        folds = _folds_in_time(units, times, n_folds)
    folds = [fold for fold in folds if len(fold.train) and len(fold.test)]
    if labels is None:
        return folds
    return [fold for fold in folds if np.ptp(labels[fold.train]) > 0]


def periods(times: Floats, count: int) -> Indices:
    """Number the rows by period. The periods are about equally full, and divide no instant."""
    return np.searchsorted(np.sort(times), times) * count // len(times)


def _dealt_folds(
    units: Indices, labels: Indices | None, n_folds: int, random: np.random.RandomState
) -> list[Fold]:
    """Deal out the units, by class and size. The only unit of a class is never left out."""
    _, numbers, sizes = np.unique(units, return_inverse=True, return_counts=True)
    # A unit counts for the rarest class that it holds.
    rarities = np.zeros(len(sizes), dtype=np.intp)
    is_kept_in = np.zeros(len(sizes), dtype=bool)
    if labels is not None:
        ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        np.maximum.at(rarities, numbers, ranks[labels])
        for label in np.unique(labels):
            holders = numbers[labels == label]
            if np.ptp(holders) == 0:
                is_kept_in[holders[0]] = True
    order = np.lexsort((random.permutation(len(sizes)), sizes, rarities))
    dealt = order[~is_kept_in[order]]
    fold_of_unit = np.full(len(sizes), -1)
    fold_of_unit[dealt] = np.arange(len(dealt)) % n_folds
    fold_of = fold_of_unit[numbers]
    return [
        Fold(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(n_folds)
    ]


def _folds_in_time(units: Indices, times: Floats, n_folds: int) -> list[Fold]:
    """Predict each of the later periods from the earlier rows of other units."""
    period_of = periods(times, n_folds + 2)
    folds = []
    for period in range(2, n_folds + 2):
        is_tested = period_of == period
        is_fitted = (period_of < period) & ~np.isin(units, units[is_tested])
        folds.append(Fold(np.flatnonzero(is_fitted), np.flatnonzero(is_tested)))
    return folds
