"""Fits LeastSquaresTwinSVC to a Dask array. One pass finds the classes, and the engine goes on."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from pytsvm import _engine
from pytsvm._engine import Kernel, Moments, OutOfCore, TrainingRows, scale_gamma, variance
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    canonical_csr,
    check_class_count,
    check_labels,
    check_weights,
    compute,
    encode_labels,
    lazily,
    progress_bar,
    row_blocks,
    share,
    with_whole_rows,
)
from pytsvm.estimators._warnings import warn_about
from pytsvm.estimators._weights import TrainingSummary, check_class_totals, class_weights

if TYPE_CHECKING:
    from pytsvm.estimators._base import KernelEstimator


# Workers may compute a chunk in single precision, and add it up in different orders.
_ROUNDING = 1e-6


class _Census(NamedTuple):
    """What one chunk holds."""

    classes: NDArray[Any]
    sizes: Indices
    weighted_sizes: Indices  # the rows of each class with a weight above 0
    entries: Moments  # of all the values of X, as one column
    has_row_weights: bool


def can_fit_in_chunks(estimator: BaseEstimator) -> bool:
    return getattr(estimator, "_fits_in_chunks", False) and (
        estimator.kernel == "linear"
        or (estimator.kernel != "precomputed" and estimator.rank is not None)
    )


def fit_in_chunks(estimator: KernelEstimator, X: Any, y: Any, sample_weight: Any) -> None:
    estimator._check_parameters()
    if not can_fit_in_chunks(estimator):
        raise ValueError(
            "A Dask array is fitted chunk by chunk, which needs kernel='linear', or a kernel on "
            "rows with a rank such as rank=1000. For an exact fit in memory, pass X.compute()."
        )
    if y is None:
        raise ValueError("LeastSquaresTwinSVC requires y to be passed, but the target y is None.")
    X = with_whole_rows(X)
    fit_blocks(estimator, row_blocks(X, y=y, sample_weight=sample_weight), int(X.shape[1]))


def fit_blocks(
    estimator: KernelEstimator,
    blocks: list[Any],
    n_features: int,
    feature_names: NDArray[Any] | None = None,
) -> None:
    """Fit on blocks that are each a lazy (X, y, weights or None)."""
    name, setup = type(estimator).__name__, estimator._setup()
    with progress_bar(f"Fitting {name}", 2, estimator.verbose) as bar:
        censuses = compute([lazily(_take_census, *block) for block in blocks])
        classes, sizes, weighted_sizes = _join_classes(censuses)
        of_classes = class_weights(estimator.class_weight, classes, sizes)
        weighted_sizes[:, of_classes == 0] = 0
        totals = weighted_sizes.sum(axis=0).astype(np.float64)
        check_class_totals(totals)
        has_row_weights = any(census.has_row_weights for census in censuses)
        summary = TrainingSummary(
            classes, of_classes, totals, has_row_weights, n_features, feature_names
        )
        bar.advance()
        backend = OutOfCore(
            [
                lazily(_training_rows, classes, of_classes, share(census), *block)
                for census, block in zip(censuses, blocks, strict=True)
            ],
            weighted_sizes,
            np.array([census.sizes.sum() for census in censuses]),
            n_features,
            setup.features(_kernel(estimator, censuses, n_features)),
            setup.options,
        )
        (fit,) = _engine.fit([estimator._problem(summary)], backend).fits
    estimator._adopt(fit, summary)
    warn_about(name, fit, setup)


def _check_rows(X: Any) -> Matrix:
    X = canonical_csr(X, "X") if sp.issparse(X) else X
    with np.errstate(over="ignore", invalid="ignore"):
        return check_array(X, accept_sparse="csr", dtype=np.float64, order="C", input_name="X")


def _read(X: Any, y: Any, weights: Any) -> tuple[Matrix, NDArray[Any], Floats]:
    if np.ma.is_masked(X):
        raise ValueError("X has masked entries. Fill or drop them first.")
    X = _check_rows(X)
    return X, check_labels(y), check_weights(1.0 if weights is None else weights, X.shape[0])


def _training_rows(
    classes: NDArray[Any], of_classes: Floats, census: _Census, *block: Any
) -> TrainingRows:
    X, y, weights = _read(*block)
    _check_unchanged(census, X, y)
    labels = np.searchsorted(classes, y).astype(np.int32)
    return TrainingRows(X, labels, weights * of_classes[labels])


def _check_unchanged(census: _Census, X: Matrix, y: NDArray[Any]) -> None:
    """Refuse a chunk whose labels or mean are not those that the first pass found."""
    classes, labels = encode_labels(y)
    first = census.entries
    with np.errstate(over="ignore", invalid="ignore"):
        size = abs(first.mean[0]) + np.sqrt(first.scatter[0, 0] / first.weight)
        has_moved = abs(X.sum() / first.weight - first.mean[0]) > _ROUNDING * size
    has_same_labels = np.array_equal(classes, census.classes) and np.array_equal(
        np.bincount(labels), census.sizes
    )
    if has_moved or not has_same_labels:
        raise ValueError(
            "The Dask array gave other rows when it was read again. Seed whatever it draws at "
            "random, or persist it."
        )


def _take_census(*block: Any) -> _Census:
    X, y, weights = _read(*block)
    classes, labels = encode_labels(y)
    n_entries = X.shape[0] * X.shape[1]
    with np.errstate(over="ignore", invalid="ignore"):
        scatter = np.array([[n_entries * variance(X)]])
        entries = Moments(n_entries, np.array([X.sum() / n_entries]), scatter)
    weighted_sizes = np.bincount(labels[weights > 0], minlength=len(classes))
    return _Census(classes, np.bincount(labels), weighted_sizes, entries, (weights != 1).any())


def _join_classes(censuses: list[_Census]) -> tuple[NDArray[Any], Indices, Indices]:
    """Return the classes, their sizes, and chunks × classes counts of the rows with weight."""
    classes = encode_labels(check_labels(np.concatenate([each.classes for each in censuses])))[0]
    check_class_count(classes)
    sizes = np.zeros(len(classes), dtype=np.int64)
    weighted_sizes = np.zeros((len(censuses), len(classes)), dtype=np.int64)
    for chunk, census in enumerate(censuses):
        labels = np.searchsorted(classes, census.classes)
        sizes[labels] += census.sizes
        weighted_sizes[chunk, labels] = census.weighted_sizes
    return classes, sizes, weighted_sizes


def _kernel(estimator: KernelEstimator, censuses: list[_Census], n_features: int) -> Kernel:
    gamma = estimator.gamma
    if gamma == "auto":
        gamma = scale_gamma(estimator.kernel, n_features, 1.0)
    elif gamma == "scale" and estimator.kernel != "linear":
        with np.errstate(over="ignore", invalid="ignore"):
            entries = reduce(Moments.merge, [census.entries for census in censuses])
        variance = float(entries.scatter[0, 0] / entries.weight)
        gamma = scale_gamma(estimator.kernel, n_features, variance)
    return Kernel.resolve(estimator.kernel, gamma, estimator.degree, estimator.coef0, None)
