"""Finds the columns that a fitted model goes by, by turning them upside down."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import is_frame
from pytsvm._support import Floats, Indices, Rows, count_rows, is_sparse
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import ColumnKey

_MOST_ROWS = 2000
_FEWEST_TURNED, _MOST_TURNED = 10, 40


def reads(model: BaseEstimator, X: Rows, key: ColumnKey) -> bool:
    """Return whether a model's answers change with this column."""
    rows = take(X, np.unique(np.linspace(0, count_rows(X) - 1, _MOST_ROWS).astype(np.intp)))
    turned = _reordered(rows, {key: np.arange(count_rows(rows))[::-1]})
    return not np.array_equal(_answers(model, rows), _answers(model, turned))


def sensitivities(model: BaseEstimator, X: Rows, among: Indices) -> Floats:
    """Return how far its answers for some of these rows move with each column."""
    count = np.clip(_MOST_ROWS // X.shape[1], _FEWEST_TURNED, _MOST_TURNED)
    some = among[:: len(among) // count + 1]
    keys: list[Any] = column_names(X) or list(range(X.shape[1]))
    # One batch holds the rows once for each column, and at last as they are.
    blocks, orders = np.arange((len(keys) + 1) * len(some)).reshape(-1, len(some)), {}
    for at, key in enumerate(keys):
        orders[key] = blocks.flatten()
        orders[key][blocks[at]] = blocks[at, ::-1]
    batch = _reordered(take(X, np.tile(some, len(blocks))), orders)
    answers = _answers(model, batch).reshape(len(blocks), -1)
    moved, usual = answers[:-1], answers[-1]
    return np.mean((moved - usual) ** 2 if usual.dtype.kind == "f" else moved != usual, axis=1)


def _answers(model: BaseEstimator, X: Rows) -> np.ndarray:
    return np.asarray(getattr(model, "decision_function", model.predict)(X))


def _reordered(X: Any, orders: Mapping[Any, Indices]) -> Rows:
    """Return a copy in which each of these columns has its cells in an order of its own."""
    is_by_position = isinstance(next(iter(orders)), int)
    if is_by_position and is_sparse(X):
        entries = X.tocoo(copy=True)
        for at, order in orders.items():
            is_own = entries.col == at
            entries.row[is_own] = np.argsort(order)[entries.row[is_own]]
        X = entries.tocsr()
    elif is_by_position and isinstance(X, list):
        X = _reordered(np.array(X, dtype=object), orders).tolist()
    elif is_by_position:
        X = X.copy()
        cells = X.iloc if is_frame(X) else X
        for at, order in orders.items():
            cells[:, at] = np.asarray(cells[:, at])[order]
    elif isinstance(X, list):  # of dicts
        for name, order in orders.items():
            pairs = zip(X, [X[at] for at in order], strict=True)
            X = [{**row, name: other[name]} if name in other else row for row, other in pairs]
    else:
        frame = narwhals.from_native(X, eager_only=True)
        X = frame.with_columns(frame[name][order] for name, order in orders.items()).to_native()
    return X
