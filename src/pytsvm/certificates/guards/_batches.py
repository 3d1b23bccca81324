"""Refuses a model whose answer for a row depends on the other rows of its batch."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pytsvm._support import (
    Floats,
    Indices,
    Rows,
    apply_transformers,
    count_rows,
    select_columns,
    transformers,
)
from pytsvm.certificates._parts import has_users_code
from pytsvm.certificates._rows import take
from pytsvm.population import as_numbers

_BATCH_ROWS, _SINGLE_ROWS = 200, 30
# Iterative transformers stop at a point that depends a little on the batch.
_MOST_CHANGE = 0.05


def refuse_batch_dependence(model: BaseEstimator, X: Rows, certifying: Indices) -> None:
    """Such a model learns from the certifying rows, and is another function for each new batch."""
    if not has_users_code(model):
        return
    batch = take(X, certifying[:: len(certifying) // _BATCH_ROWS + 1])
    functions = [getattr(model, "decision_function", model.predict)]
    if transformers(model):
        functions.append(functools.partial(apply_transformers, model))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if any(_depends_on_batch(function, batch) for function in functions):
            raise ValueError(
                "The model treats a row differently in different batches, so no certificate can "
                "hold for it. Use transformers that learn in fit alone, such as StandardScaler in "
                "place of FunctionTransformer(scale), or OrdinalEncoder in place of pandas' codes."
            )


def _depends_on_batch(function: Callable[[Rows], Any], batch: Rows) -> bool:
    whole = _as_matrix(function(take(batch)))
    if whole is None:  # features that are no table, such as texts
        return False
    rows = np.arange(count_rows(batch))[:: count_rows(batch) // _SINGLE_ROWS + 1]
    try:
        singles = [_as_matrix(function(take(batch, row))) for row in rows[:, None]]
        values = _stacked([whole, *singles])
    except ValueError:  # as when one row gives fewer indicators
        return True
    together, apart = np.split(np.nan_to_num(values, posinf=0, neginf=0), [whole.shape[0]])
    # Each column is judged by its own range, and a constant one by its rounding.
    size = abs(together).max(axis=0)
    tolerance = _MOST_CHANGE * np.ptp(together, axis=0) + 1e-5 * size + 1e-12 * size.max(initial=0)
    return bool(np.any(abs(together[rows] - apart) > tolerance))


def _as_matrix(output: Any) -> Any:
    is_vector = isinstance(output, np.ndarray) and output.ndim == 1
    return as_numbers(output[:, None] if is_vector else output)


def _stacked(parts: list[Any]) -> Floats:
    """Of sparse parts, keep the columns that are in use."""
    if not any(map(sparse.issparse, parts)):
        return np.vstack(parts, dtype=np.float64)
    stacked = sparse.vstack([sparse.csr_matrix(part, dtype=np.float64) for part in parts], "csr")
    return select_columns(stacked, np.unique(stacked.indices)).toarray()
