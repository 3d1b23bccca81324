"""Learns all that comes before the last step: the encoding, the warp and the cells' centres."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.sparsefuncs import mean_variance_axis

from pytsvm._encoding import TableEncoder
from pytsvm._support import Floats, Matrix, is_sparse, take_rows, to_canonical
from pytsvm.auto._folds import periods
from pytsvm.auto._table import Table
from pytsvm.auto._warper import ColumnWarper, shares_of
from pytsvm.cells import find_centres

# A batch of wider sparse rows is slow to learn from, and dense centres of them are large.
WIDEST_WARPED = 20_000
# With times, the warp leaves out one of so many periods at once.
_PERIODS = 20
# Gaps tell of the target if its mean on their rows is this many standard errors from the rest's.
_TELLING = 2.5

CELL_ROWS = 2000
_MOST_ROWS_IN_ONE_CELL = 6000
# Among many columns a row's neighbours lie in many cells, so wide rows are divided later.
_WIDE = 300
_MOST_WIDE_ROWS_IN_ONE_CELL = 30_000


class Features(NamedTuple):
    """The fitted transformers, and the training rows as they leave them."""

    steps: list[tuple[str, BaseEstimator]]
    X: Matrix
    importances: Floats  # of the input's columns
    centres: Floats | None  # of the cells, if there are several


def learn_features(
    table: Table,
    targets: NDArray[Any],
    encoder: TableEncoder,
    warper: ColumnWarper,
    cell_rows: int | str | None,
    verbose: bool,
) -> Features:
    """Fit the two transformers. The targets are numbers, or the positions of classes."""
    has_classes = warper.task == "classification"
    rows, own_targets = table.X, targets
    if not table.weights.all():
        counted = np.flatnonzero(table.weights)
        rows = take_rows(rows.tocsr() if is_sparse(rows) else rows, counted)
        own_targets = targets[counted]
    encoder.fit(rows)
    encoder._mark_gaps(rows, lambda gaps: _are_telling(gaps, own_targets, has_classes))
    X, sources = to_canonical(encoder.transform(table.X)), encoder.column_sources()

    steps: list[tuple[str, BaseEstimator]] = [("encoder", encoder)]
    if is_sparse(table.X) and X.shape[1] > WIDEST_WARPED:
        shares = column_variances(X)
    else:
        groups = table.groups
        if groups is None and table.times is not None:
            groups = periods(table.times, _PERIODS)
        learnt = warper._learn(X, targets, has_classes, table.weights, groups, sources, verbose)
        warper._set_fitted(learnt)
        steps.append(("warper", warper))
        X, shares = warper.transform(X), warper.feature_importances_
    importances = np.zeros(encoder.n_features_in_)
    np.add.at(importances, sources, shares)

    centres, n_rows = None, len(own_targets)
    size = _automatic_cell_rows(n_rows, X.shape[1]) if cell_rows == "auto" else cell_rows
    if size is not None and n_rows >= 2 * int(size):
        sample = X if table.weights.all() else X[table.weights > 0]
        seed, n_threads = warper.random_state, warper.n_threads
        centres = find_centres(sample, int(size), random_state=seed, n_threads=n_threads)
    return Features(steps, X, shares_of(importances), centres)


def column_variances(X: Matrix) -> Floats:
    return mean_variance_axis(X, axis=0)[1] if is_sparse(X) else X.var(axis=0)


def _automatic_cell_rows(n_rows: int, n_columns: int) -> int | None:
    most = _MOST_ROWS_IN_ONE_CELL if n_columns <= _WIDE else _MOST_WIDE_ROWS_IN_ONE_CELL
    return None if n_rows <= most or n_columns > WIDEST_WARPED else CELL_ROWS


def _are_telling(
    gaps: NDArray[np.bool_], targets: NDArray[Any], has_classes: bool
) -> NDArray[np.bool_]:
    """Say for each column whether its rows with a gap have other targets than the rest."""
    n_rows, counts = len(targets), gaps.sum(axis=0)
    are_telling = np.zeros(len(counts), dtype=bool)
    for column in np.flatnonzero((counts >= 2) & (counts < n_rows)):
        own, share = targets[gaps[:, column]], counts[column] / n_rows
        if has_classes:
            means = np.bincount(targets) / n_rows
            sums, variances = np.bincount(own, minlength=len(means)), means * (1 - means)
        else:
            means, sums, variances = targets.mean(), own.sum(), targets.var()
        errors = np.sqrt(variances * len(own) * (1 - share))
        are_telling[column] = np.any(np.abs(sums - len(own) * means) > _TELLING * errors)
    return are_telling
