"""Checks the labels, targets and weights that a caller gives, and never changes them."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._support._arrays import Floats, all_finite, is_sparse
from pytsvm.exceptions import Option, Refusal

# Half a million pairs of classes.
MOST_CLASSES = 1000


def _as_column(y: Any, entry: str, entries: str) -> NDArray[Any]:
    """Return y as one dimension. The two words say, in any message, what it should hold."""
    if is_sparse(y):
        raise ValueError(f"y must be a dense array with one {entry} for each row, not sparse.")
    if np.ma.is_masked(y):
        raise ValueError("y has masked entries. Fill or drop them first.")
    y = np.asarray(y)
    if y.dtype.kind == "T":
        # NumPy's StringDType has no form in a file, and its gaps show only as objects.
        y = y.astype(object)
    if y.ndim != 1:
        from sklearn.utils.validation import column_or_1d

        y = column_or_1d(y, warn=True)
    if y.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: y must hold {entries}.")
    if y.dtype.kind in "mM" and np.isnat(y).any():
        raise ValueError(f"Input y contains a missing {entry}.")
    return y


def check_labels(y: Any) -> NDArray[Any]:
    y = _as_column(y, "label", "class labels")
    if y.dtype.kind == "f":
        _check_whole_numbers(y)
    if y.dtype.kind == "O":
        _check_label_objects(y)
    return y


def check_targets(y: Any) -> Floats:
    y = _as_column(y, "target", "real numbers")
    # NumPy would count them in whatever unit they are stored in.
    types = set(map(type, y)) if y.dtype.kind == "O" else {y.dtype.type}
    if types & {np.timedelta64, np.datetime64}:
        raise ValueError(
            "A regressor needs numbers in y, and these are durations or dates. Choose their unit: "
            "y / pandas.Timedelta(days=1) gives days. From dates, first subtract a start."
        )
    try:
        targets = y.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"A regressor needs numbers in y: {error}.") from None
    if not all_finite(targets):
        raise ValueError("Input y contains NaN or infinity.")
    return targets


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


def _objects_as_weights(sample_weight: Any) -> Floats:
    try:
        return np.asarray(sample_weight, dtype=object).astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold real numbers.") from None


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
    if y.dtype.kind in "biu" and len(y) and y.min() >= 0 and y.max() < len(y):
        # Counting small numbers is several times as fast as hashing them.
        numbers = y.astype(np.intp, copy=False)
        is_class = np.bincount(numbers) > 0
        places = is_class.cumsum(dtype=np.int32) - 1
        return is_class.nonzero()[0].astype(y.dtype), places.take(numbers)
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y).astype(np.int32)


def label_positions(labels: Iterable[Any], classes: NDArray[Any]) -> list[int | None]:
    """Return each label's position among the classes, or None for a label that is no class."""
    places = {label: at for at, label in enumerate(classes.tolist())}
    if classes.dtype.kind not in "mM":
        return [places.get(label) for label in labels]

    def place_of_time(label: Any) -> int | None:
        # NumPy, pandas and Python each have types for a time, and equal times hash apart.
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            time = classes.dtype.type(getattr(label, "asm8", label))
            return int(np.flatnonzero(classes == time).item())
        return None

    return [places.get(label) if type(label) is int else place_of_time(label) for label in labels]


def weights_from_table(table: Mapping[Any, float], classes: NDArray[Any]) -> Floats:
    """Return each class's weight, or 1. This is scikit-learn's rule, for labels of any type."""
    weights = np.full(len(classes), np.nan)
    for at, weight in zip(label_positions(table, classes), table.values(), strict=True):
        if at is not None:
            weights[at] = weight
    for at, label in enumerate(classes.tolist()):
        if isinstance(label, str) and label not in table:
            with contextlib.suppress(ValueError, KeyError):
                weights[at] = table[int(label)]  # scikit-learn lets 1 name the class "1"
    is_unnamed = np.isnan(weights)
    # A key that names no class is a slip, unless every class has its weight.
    if is_unnamed.any() and np.count_nonzero(~is_unnamed) < len(table):
        unnamed = classes[is_unnamed].tolist()
        raise Refusal(f"The classes, {unnamed}, are not in ", Option("class_weight"))
    return np.where(is_unnamed, 1.0, weights)
