"""Fits and predicts on a Dask array, of which only a few chunks exist at a time."""

import numpy as np
from sklearn.base import BaseEstimator, clone

from pytsvm._support import (
    Indices,
    Rows,
    apply_transformers,
    compute,
    fetch_rows,
    final_step,
    lazily,
    row_blocks,
    row_sizes,
    share,
)
from pytsvm.certificates._rows import take
from pytsvm.estimators import fit_blocks, landmarks_for


def predict_in_chunks(model: BaseEstimator, X: Rows, rows: Indices) -> np.ndarray:
    """Return the predictions for these rows, in their order."""
    shared = share(model)
    tasks = [lazily(_predict, shared, chunk, mask) for chunk, _, mask in _blocks(X, None, rows)]
    return np.concatenate(compute(tasks))[np.argsort(np.argsort(rows))]


def fit_in_chunks(
    model: BaseEstimator, features: Rows, X: Rows, y: np.ndarray, rows: Indices
) -> BaseEstimator:
    """Fit the last step on these rows. `model` holds fitted transformers, which gave `features`."""
    final, shared = clone(final_step(model)), share(model)
    # Drawn from the rows in the order of the split, as they are in memory.
    drawn = landmarks_for(final, y[rows])
    landmarks = None if drawn is None else apply_transformers(model, fetch_rows(X, rows[drawn]))
    blocks = [
        (lazily(_features, shared, chunk, mask), labels[mask], None)
        for chunk, labels, mask in _blocks(X, y, rows)
    ]
    columns = getattr(features, "columns", None)
    names = None if columns is None else np.asarray(columns, dtype=object)
    fit_blocks(final, blocks, features.shape[1], landmarks, names)
    return final


def _blocks(X: Rows, y: np.ndarray | None, rows: Indices) -> list[tuple[Rows, Rows, Rows]]:
    """Return the lazy rows, labels and mask of each chunk that has some of these rows."""
    is_wanted = np.bincount(rows, minlength=X.shape[0]) > 0
    is_needed = np.logical_or.reduceat(is_wanted, np.cumsum([0, *row_sizes(X)[:-1]]))
    blocks = row_blocks(X, y=y, wanted=is_wanted)
    return [blocks[at] for at in np.flatnonzero(is_needed)]


def _features(model: BaseEstimator, X: Rows, is_wanted: np.ndarray) -> Rows:
    return apply_transformers(model, take(X, np.flatnonzero(is_wanted)))


def _predict(model: BaseEstimator, X: Rows, is_wanted: np.ndarray) -> np.ndarray:
    return np.asarray(model.predict(take(X, np.flatnonzero(is_wanted))))
