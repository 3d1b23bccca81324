"""Checks the rows, labels and weights that a caller gives, and never changes them."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d, validate_data

from pytsvm.estimators._arrays import Floats, Matrix, all_finite, count_rows, is_dask_array
from pytsvm.estimators._memory import require_memory

# Half a million pairs of classes.
MOST_CLASSES = 1000

# The core numbers rows and columns with 32 bits.
_LARGEST_SIDE = 2**31 - 1


class SparseKernelError(ValueError, TypeError):
    """A ValueError like all bad input, and the TypeError that scikit-learn's SVC raises."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    X: Matrix
    labels: NDArray[np.int32]  # positions in `classes`
    classes: NDArray[Any]
    sample_weight: Floats | None
    n_features: int | None  # None for samples that are not rows of numbers
    feature_names: NDArray[Any] | None

    @cached_property
    def class_sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.labels, minlength=len(self.classes))


def check_training_data(estimator: Any, X: Any, y: Any, sample_weight: Any) -> TrainingData:
    """Leaves the estimator as it is, so that a fit that fails keeps the model it had."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    X, n_features, feature_names = check_training_rows(estimator, X)
    y = check_labels(y)
    n_rows = count_rows(X)
    if len(y) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows and y has {len(y)}."
        )
    if estimator.kernel == "precomputed" and n_features != n_rows:
        raise ValueError(
            f"A precomputed kernel must be a square matrix, but X is {n_rows} × {n_features}."
        )
    classes, labels = encode_labels(y)
    check_class_count(classes)
    weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
    return TrainingData(X, labels, classes, weights, n_features, feature_names)


def check_training_rows(estimator: Any, X: Any) -> tuple[Matrix, int | None, NDArray[Any] | None]:
    """The rows, their length and the names of their columns."""
    if callable(estimator.kernel) and not _holds_numbers(X):
        return _check_objects(X), None, None
    X = _prepare(estimator, X)
    if _is_ready(X):
        return X, X.shape[1], None
    recorder = copy.copy(estimator)
    X = _convert(recorder, X, reset=True)
    return X, X.shape[1], getattr(recorder, "feature_names_in_", None)


def check_new_rows(estimator: Any, X: Any) -> Matrix:
    """Rows for a fitted estimator to predict."""
    if not hasattr(estimator, "n_features_in_"):
        return _check_objects(X)
    X = _prepare(estimator, X)
    if (
        _is_ready(X)
        and X.shape[1] == estimator.n_features_in_
        and not hasattr(estimator, "feature_names_in_")
    ):
        return X
    return _convert(estimator, X, reset=False)


def check_labels(y: Any) -> NDArray[Any]:
    if sp.issparse(y):
        raise ValueError("y must be a dense array with one label for each row, not sparse.")
    y = np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels.")
    if y.dtype.kind in "mM" and np.isnat(y).any():
        raise ValueError("Input y contains a missing label.")
    if y.dtype.kind == "f":
        _check_whole_numbers(y)
    if y.dtype.kind == "O":
        _check_label_objects(y)
    return y


def check_class_count(classes: NDArray[Any]) -> None:
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {classes.tolist()[0]!r}; two are needed.")
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} distinct labels, and the limit is {MOST_CLASSES:,} classes. "
            "If y is a quantity or an identifier, group it into classes or use a regressor; "
            "otherwise merge the rare classes."
        )


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    try:
        weights = np.asarray(sample_weight).astype(np.float64, casting="same_kind", copy=False)
    except TypeError:
        weights = _objects_as_weights(sample_weight)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not all_finite(weights):
        raise ValueError("sample_weight contains NaN or infinity.")
    if n_rows and weights.min() < 0:
        raise ValueError(f"sample_weight is negative for row {weights.argmin()}.")
    return weights


def in_memory(X: Any) -> Any:
    """Loads a Dask array, if there is room for it."""
    if not is_dask_array(X):
        return X
    require_memory(
        8 * X.size,
        "Loading this Dask array",
        "LeastSquaresTwinSVC, with the linear kernel or a rank, fits it chunk by chunk.",
    )
    return X.compute()


def canonical_csr(X: Any, name: str) -> Matrix:
    """A sparse matrix as CSR with sorted, distinct indices. It shares X's arrays if it can."""
    if X.ndim != 2 or max(X.shape) > _LARGEST_SIDE:
        raise ValueError(
            f"{name} must be a 2D matrix with at most {_LARGEST_SIDE:,} rows and columns, but its "
            f"shape is {X.shape}."
        )
    if X.format in ("csr", "csc"):
        check_compressed(X, name)
    X = X.tocsr()
    # A new object, because the caller's may remember that it was sorted when it no longer is.
    X = sp.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def check_compressed(X: Any, name: str) -> None:
    """SciPy trusts the indices of a CSR or CSC matrix, and crashes on wrong ones."""
    n_lines, length = X.shape if X.format == "csr" else X.shape[::-1]
    offsets = X.indptr
    is_sound = (
        len(offsets) == n_lines + 1
        and offsets[0] == 0
        and offsets[-1] <= min(len(X.indices), len(X.data))
        and (offsets[1:] >= offsets[:-1]).all()
    )
    if is_sound and offsets[-1] > 0:
        used = X.indices[: offsets[-1]]
        is_sound = used.min() >= 0 and used.max() < length
    if not is_sound:
        raise ValueError(f"{name} is a malformed sparse matrix: its indices do not fit its shape.")


def _objects_as_weights(sample_weight: Any) -> Floats:
    try:
        return np.asarray(sample_weight, dtype=object).astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold real numbers.") from None


def _holds_numbers(X: Any) -> bool:
    if sp.issparse(X) or is_dask_array(X):
        return True
    try:
        array = np.asarray(X)
    except ValueError:
        return False
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _check_objects(X: Any) -> Any:
    """Samples that only a callable kernel understands, such as strings or graphs."""
    if not hasattr(X, "__len__") or len(X) == 0:
        raise ValueError("X must be a sequence with at least one sample.")
    return X


def _prepare(estimator: Any, X: Any) -> Any:
    X = in_memory(X)
    if not sp.issparse(X):
        return X
    if estimator.kernel == "precomputed":
        raise SparseKernelError("Sparse precomputed kernels are not supported: pass a dense array.")
    return canonical_csr(X, "X")


def _is_ready(X: Any) -> bool:
    """Whether X can go to the core as it is. Anything else takes scikit-learn's slower checks."""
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


def _convert(estimator: Any, X: Any, reset: bool) -> Matrix:
    is_table = type(X) is np.ndarray or hasattr(X, "columns")
    if callable(estimator.kernel) and is_table and len(X.shape) == 2 and 0 not in X.shape:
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


def _check_whole_numbers(y: Floats) -> None:
    if not np.isfinite(y).all():
        raise ValueError("Input y contains NaN or infinity.")
    if (y != np.floor(y)).any():
        raise ValueError(
            "Unknown label type: continuous. y must hold class labels, but some of its values are "
            "fractions, as in a regression target."
        )


def _check_label_objects(y: NDArray[Any]) -> None:
    try:
        distinct = set(y.tolist())
        _check_whole_numbers(np.array([label for label in distinct if isinstance(label, float)]))
        if None in distinct:
            raise ValueError("Input y contains a missing label, None.")
        sorted(distinct)
    except TypeError:
        kinds = ", ".join(sorted({type(label).__name__ for label in y}))
        raise ValueError(
            f"Unknown label type: y has missing labels, or labels that cannot be sorted ({kinds})."
        ) from None


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    if y.dtype.kind == "O":
        labels = y.tolist()
        codes = {label: code for code, label in enumerate(sorted(set(labels)))}
        classes = np.fromiter(codes, dtype=object, count=len(codes))
        return classes, np.array([codes[label] for label in labels], dtype=np.int32)
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y).astype(np.int32)
