"""Rows of any kind that scikit-learn accepts."""

import numbers
from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing, check_consistent_length, indexable
from sklearn.utils.validation import check_array

from pytsvm._columns import is_frame, listed, quoted
from pytsvm._support import (
    Indices,
    Rows,
    canonical_csr,
    check_labels,
    count_rows,
    fetch_rows,
    in_memory,
    is_dask_array,
    with_whole_rows,
)


def given_labels(y: ArrayLike | None) -> np.ndarray:
    if y is None:
        raise ValueError("A certificate requires y to be passed, but the target y is None.")
    labels = check_labels(y)
    if len(labels) == 0:
        raise ValueError("Found 0 sample(s): there are no rows to certify.")
    return labels


def ordinary_labels(X: Rows) -> np.ndarray:
    """Return the labels of rows that a detector should not flag."""
    return given_labels(np.ones(count_rows(as_rows(X)), dtype=int))


def check_labelled(X: Rows, y: ArrayLike | None) -> tuple[Rows, np.ndarray]:
    """Check lengths and labels. X stays as it is, for it may hold text or missing values."""
    labels = given_labels(y)
    return as_rows(X, labels), labels


def as_rows(X: Any, y: np.ndarray | None = None) -> Rows:
    """Return X in a form whose rows can be selected, and check that y is as long."""
    if X is None or isinstance(X, str | bytes | numbers.Number):
        raise ValueError(f"X must hold one row for each sample, not be a {type(X).__name__}.")
    if not is_dask_array(X):
        X = in_memory(X)
    if isinstance(narwhals.from_native(X, pass_through=True), narwhals.LazyFrame):
        raise ValueError("X is a lazy frame, which holds no rows yet. Pass X.collect().")
    if sparse.issparse(X):
        # Repeated entries become their sum, which is what they mean.
        canonical = canonical_csr(X, "X")
        X = sparse.csr_array(canonical) if isinstance(X, sparse.csr_array) else canonical
    if is_dask_array(X):
        X = with_whole_rows(X)
    X = indexable(X)[0] if hasattr(X, "shape") or hasattr(X, "__getitem__") else np.asarray(X)
    if y is not None:
        if is_dask_array(X) and len(y) != X.shape[0]:
            raise ValueError(f"y has {len(y)} labels, but X has {X.shape[0]} rows.")
        check_consistent_length(X, y)
    return X


def take(X: Rows, rows: Indices | None = None, columns: Indices | None = None) -> Rows:
    """Copy some rows, so that a transformer that works in place harms nobody."""
    rows = np.arange(count_rows(X)) if rows is None else rows
    if type(X) is np.ndarray:
        X = X[rows]  # asking which data-frame library X is from takes longer than this
    else:
        X = fetch_rows(X, rows) if is_dask_array(X) else _safe_indexing(X, rows)
    return X if columns is None else check_array(X, accept_sparse="csr")[:, columns]


def column_names(X: Any) -> list[str]:
    """Return the names of a frame's columns, if they are all texts."""
    if isinstance(X, np.ndarray):
        return []
    names = list(getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def index_names(X: Any) -> list[Any]:
    """Return the names of the levels of a pandas frame's index."""
    return list(getattr(X.index, "names", ())) if is_frame(X) else []


def without_columns(X: Any, names: Collection[str]) -> Rows:
    """Return a frame of the same library without those of these columns that it has."""
    present = [name for name in column_names(X) if name in names]
    return narwhals.from_native(X).drop(present).to_native() if present else X


def as_certified(model: Any, X: Any) -> Rows:
    """Return the columns that a certified model was given, in their order then.

    A model may find its columns by name, but its record of its rows goes by their places.
    """
    return with_given_columns(list(getattr(model, "feature_names_in_", ())), X)


def with_given_columns(names: list[str], X: Any) -> Rows:
    present = set(column_names(X))
    if is_frame(X) and set(names) <= set(X.columns):  # beside labels that are no texts
        present = set(X.columns)
    if not (names and present) or names == column_names(X):
        return X
    if missing := [name for name in names if name not in present]:
        raise ValueError(f"X lacks {listed([*map(quoted, missing)])}, which the model was given.")
    return narwhals.from_native(X).select(narwhals.col(names)).to_native()


def count_by_class(y: np.ndarray, classes: np.ndarray) -> list[int]:
    return np.bincount(np.searchsorted(classes, y), minlength=len(classes)).tolist()


def first_of_each(values: np.ndarray) -> Indices:
    """Return the places at which each distinct value first stands, in rising order."""
    return np.sort(np.unique(values, return_index=True)[1])
