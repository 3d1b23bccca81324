"""Checks the rows, labels, targets and weights that a caller gives, and never changes them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from pytsvm._columns import records_as_frame
from pytsvm._support import (
    Floats,
    Matrix,
    all_finite,
    canonical_csr,
    check_class_count,
    check_labels,
    check_targets,
    check_weights,
    count_rows,
    encode_labels,
    in_memory,
    is_dask_array,
)

Task = Literal["classification", "regression", "novelty"]


class SparseKernelError(ValueError, TypeError):
    """A ValueError like all bad input, and the TypeError that scikit-learn's SVC raises."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    X: Matrix
    labels: NDArray[np.int32]  # positions in `classes`, or all 0 if there are none
    classes: NDArray[Any]
    targets: Floats | None  # of a regression
    sample_weight: Floats | None
    n_features: int | None  # None for samples that are not rows of numbers
    feature_names: NDArray[Any] | None
    is_part: bool = False  # of a larger set, so that all classes but one may be lacking


def check_training_data(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any
) -> TrainingData:
    """Leave the estimator as it is, so that a fit that fails keeps the model it had."""
    task = estimator._task
    if y is None and task != "novelty":
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    X, n_features, feature_names = check_training_rows(estimator, X)
    n_rows = count_rows(X)
    if task != "novelty":
        y = check_labels(y) if task == "classification" else check_targets(y)
    if task != "novelty" and len(y) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows and y has {len(y)}."
        )
    if estimator.kernel == "precomputed" and n_features != n_rows:
        raise ValueError(
            f"A precomputed kernel must be a square matrix, but X is {n_rows} × {n_features}."
        )
    classes, labels = np.empty(0), np.zeros(n_rows, np.int32)
    if task == "classification":
        classes, labels = encode_labels(y)
        check_class_count(classes)
    targets = y if task == "regression" else None
    weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
    return TrainingData(X, labels, classes, targets, weights, n_features, feature_names)


def check_training_rows(
    estimator: BaseEstimator, X: Any
) -> tuple[Matrix, int | None, NDArray[Any] | None]:
    """Return the rows, their length and the names of their columns."""
    if callable(estimator.kernel) and not _holds_numbers(X):
        return _check_objects(X), None, None
    X = _prepare(estimator, X)
    if _is_ready(X):
        return X, X.shape[1], None
    # scikit-learn's checks write the names into the estimator that they are given.
    recorder = object.__new__(type(estimator))
    vars(recorder).update(vars(estimator))
    X = _convert(recorder, X, reset=True)
    return X, X.shape[1], getattr(recorder, "feature_names_in_", None)


def check_new_rows(estimator: BaseEstimator, X: Any) -> Matrix:
    """Check rows for a fitted estimator to predict."""
    if not hasattr(estimator, "n_features_in_"):
        return _check_objects(X)
    X = _prepare(estimator, records_as_frame(X, getattr(estimator, "feature_names_in_", ())))
    if (
        _is_ready(X)
        and X.shape[1] == estimator.n_features_in_
        and not hasattr(estimator, "feature_names_in_")
    ):
        return X
    return _convert(estimator, X, reset=False)


def _holds_numbers(X: Any) -> bool:
    if sp.issparse(X) or is_dask_array(X):
        return True
    try:
        array = np.asarray(X)
    except ValueError:
        return False
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _check_objects(X: Any) -> Any:
    """Check samples that only a callable kernel understands, such as strings or graphs."""
    if not hasattr(X, "__len__") or len(X) == 0:
        raise ValueError("X must be a sequence with at least one sample.")
    return X


def _prepare(estimator: BaseEstimator, X: Any) -> Any:
    X = in_memory(X)
    if not sp.issparse(X):
        return X
    if getattr(estimator, "kernel", None) == "precomputed":
        raise SparseKernelError("Sparse precomputed kernels are not supported: pass a dense array.")
    return canonical_csr(X, "X")


def _is_ready(X: Any) -> bool:
    """Return whether X can go to the core as it is, without scikit-learn's slower checks."""
    if type(X) is np.ndarray:
        values = X if X.ndim == 2 and X.flags.c_contiguous and X.flags.aligned else None
    else:
        values = X.data if sp.issparse(X) else None
    return (
        values is not None
        and values.dtype == np.float64
        and 0 not in X.shape
        and all_finite(values)
    )


def _convert(estimator: BaseEstimator, X: Any, reset: bool) -> Matrix:
    is_table = type(X) is np.ndarray or hasattr(X, "columns")
    is_callable = callable(getattr(estimator, "kernel", None))
    if is_callable and is_table and len(X.shape) == 2 and 0 not in X.shape:
        # As in scikit-learn, the function may index by integers, name columns or allow for NaN.
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    if isinstance(X, np.matrix):
        X = np.asarray(X)
    if np.ma.is_masked(X):
        raise ValueError("X has masked entries. Fill or drop them first.")
    with np.errstate(over="ignore", invalid="ignore"):
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64, order="C"
        )
