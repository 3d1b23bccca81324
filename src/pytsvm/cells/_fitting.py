"""Fits one cell, or all the cells of a partition."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from pytsvm import _core
from pytsvm._engine import CONVERGED, landmark_seed, resolve_gamma
from pytsvm._support import (
    Floats,
    check_labels,
    check_targets,
    check_weights,
    is_sparse,
    label_positions,
    map_in_threads,
    progress_bar,
    public_in,
    single_threaded_blas,
    take_rows,
)
from pytsvm.cells._partition import MOST_COPIES, Partition, check_rows
from pytsvm.estimators import (
    SVC,
    SVR,
    KernelEstimator,
    LeastSquaresTwinSVC,
    NuSVR,
    TrainingData,
    TwinSVC,
    TwinSVR,
    class_weights,
    fit_part,
    warn_unless_converged,
    weigh,
)

# NuSVC's nu would be infeasible in a lopsided cell, and the other classifiers need both classes.
CLASSIFIERS = (SVC, TwinSVC, LeastSquaresTwinSVC)
REGRESSORS = (SVR, NuSVR, TwinSVR)


class FittedCell(NamedTuple):
    model: KernelEstimator
    worst: NDArray[np.void]  # the solver's summary of the plane that is farthest from its optimum


def check_estimator(estimator: Any, kinds: tuple[type, ...]) -> None:
    if type(estimator) not in kinds:
        names = ", ".join(kind.__name__ for kind in kinds)
        raise ValueError(f"The estimator of a cell must be one of pytsvm's {names}: {estimator!r}.")
    estimator._check_parameters()
    if callable(estimator.kernel) or estimator.kernel == "precomputed":
        raise ValueError("Cells need a built-in kernel, and not a callable or 'precomputed'.")


def settled(estimator: KernelEstimator, data: TrainingData) -> KernelEstimator:
    """Return a copy that takes nothing from a cell's own rows, so that all cells are alike."""
    params: dict[str, Any] = {"n_threads": 1, "verbose": False, "gamma": 1.0}
    if estimator.kernel != "linear":
        params["gamma"] = resolve_gamma(estimator.kernel, estimator.gamma, data.X)
    if getattr(estimator, "class_weight", None) is not None:
        weights = weigh(estimator.class_weight, data)[1].class_weight
        params["class_weight"] = dict(zip(data.classes, weights.tolist(), strict=True))
    if hasattr(estimator, "random_state"):
        params["random_state"] = landmark_seed(estimator.random_state)
    return clone(estimator).set_params(**params)


def with_copies_merged(estimator: KernelEstimator, data: TrainingData) -> TrainingData:
    """Return the data with a weight for each row, which is 0 for the rows that take no part."""
    weights = np.ones(len(data.labels)) if data.sample_weight is None else data.sample_weight
    if getattr(estimator, "class_weight", None) is not None:
        sizes = np.bincount(data.labels, minlength=len(data.classes))
        has_weight = class_weights(estimator.class_weight, data.classes, sizes) > 0
        weights = np.where(has_weight[data.labels], weights, 0.0)
    targets = np.empty(0) if data.targets is None else data.targets
    weights, targets = _core.merge_copies(data.X, data.labels, weights, targets, MOST_COPIES)
    return replace(data, sample_weight=weights, targets=None if data.targets is None else targets)


def fit_cells(
    estimator: KernelEstimator,
    data: TrainingData,
    centres: Floats,
    known: Mapping[bytes, FittedCell],
    n_threads: int,
    verbose: bool,
) -> tuple[Floats, list[KernelEstimator | None], dict[bytes, FittedCell]]:
    """Return the margins, each cell's model, and the fits by the digest of all that made them.

    `estimator` is settled. A fit whose digest is among the `known` is not made again.
    """
    data = with_copies_merged(estimator, data)
    with progress_bar("Finding each row's cell", 1.0, verbose) as bar:
        partition = Partition.of(
            data.X, centres, data.sample_weight, n_threads=n_threads, progress=bar.update
        )
    # The largest go first, so that no thread is left with one of them at the end.
    order = np.argsort(-partition.sizes, kind="stable")[: np.count_nonzero(partition.sizes)]
    recipe = repr((type(estimator), estimator.get_params(), data.classes.dtype, list(data.classes)))

    def fit_one(cell: int) -> tuple[bytes, FittedCell]:
        part = _take(data, partition.rows(cell))
        digest = _digest(recipe, part)
        fitted = known[digest] if digest in known else _fit(estimator, part)
        bar.advance()
        return digest, fitted

    with single_threaded_blas, progress_bar("Fitting the cells", len(order), verbose) as bar:
        fits = map_in_threads(fit_one, order.tolist(), n_threads)
    models: list[KernelEstimator | None] = [None] * len(centres)
    for cell, (_, fitted) in zip(order, fits, strict=True):
        models[cell] = fitted.model
    worst = np.array([fitted.worst for _, fitted in fits])
    warn_unless_converged(f"A cell's {type(estimator).__name__}", worst)
    return partition.margins, models, dict(fits)


@public_in("pytsvm.cells")
def fit_cell(
    estimator: KernelEstimator,
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> KernelEstimator | None:
    """Fit the model of one cell, for `LocalSVC.assemble` or `LocalSVR.assemble`.

    Parameters
    ----------
    estimator : estimator
        As in `LocalSVC` or `LocalSVR`. Since one cell cannot know all the rows, its ``gamma``
        must not be "scale", nor its ``class_weight`` "balanced".
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows that serve the cell. There may be none.
    y : array-like of shape (n_samples,)
        Their labels or targets.
    sample_weight : array-like of shape (n_samples,), default=None
        A factor on each row's loss.
    classes : array-like, default=None
        For a classifier, the classes of all the cells.

    Returns
    -------
    estimator or None
        A fitted copy of `estimator`, or None if no row has weight.

    Examples
    --------
    >>> from pytsvm import SVC
    >>> from pytsvm.cells import fit_cell
    >>> cell = fit_cell(SVC(gamma=1.0), [[0.0], [1.0]], ["b", "b"], classes=["a", "b", "c"])
    >>> cell.predict([[5.0]]).tolist(), cell.decision_function([[5.0]]).shape
    (['b'], (1, 3))
    """
    check_estimator(estimator, CLASSIFIERS + REGRESSORS)
    has_scale = estimator.gamma == "scale" and estimator.kernel != "linear"
    if has_scale or getattr(estimator, "class_weight", None) == "balanced":
        raise ValueError(
            "gamma='scale' and class_weight='balanced' would differ from cell to cell. "
            "Give a number and a dict."
        )
    y = check_targets(y) if isinstance(estimator, REGRESSORS) else check_labels(y)
    if np.shape(X)[0] != len(y):
        raise ValueError(f"X has {np.shape(X)[0]} rows and y has {len(y)}.")
    if len(y) == 0:
        return None
    data = _cell_data(estimator, check_rows(X), y, sample_weight, classes)
    data = with_copies_merged(estimator, data)
    assert data.sample_weight is not None
    rows = np.flatnonzero(data.sample_weight)
    if len(rows) == 0:
        return None
    fitted = _fit(settled(estimator, replace(data, is_part=True)), _take(data, rows))
    warn_unless_converged(f"A cell's {type(estimator).__name__}", np.array([fitted.worst]))
    return fitted.model


def _cell_data(
    estimator: KernelEstimator,
    X: Any,
    y: NDArray[Any],
    sample_weight: ArrayLike | None,
    classes: ArrayLike | None,
) -> TrainingData:
    n_rows, n_features = X.shape
    weights = None if sample_weight is None else check_weights(sample_weight, n_rows)
    if isinstance(estimator, REGRESSORS):
        labels = np.zeros(n_rows, np.int32)
        return TrainingData(X, labels, np.empty(0), y, weights, n_features, None)
    classes = np.empty(0) if classes is None else np.unique(check_labels(classes))
    if len(classes) < 2:
        raise ValueError("A classifier's cell needs `classes`: the two or more of all the cells.")
    present, places = np.unique(y, return_inverse=True)
    positions = label_positions(present, classes)
    if None in positions:
        raise ValueError(f"The label {present[positions.index(None)]} is not among `classes`.")
    labels = np.array(positions, np.int32)[places]
    return TrainingData(X, labels, classes, None, weights, n_features, None)


def _take(data: TrainingData, rows: NDArray[np.integer]) -> TrainingData:
    assert data.sample_weight is not None
    return replace(
        data,
        X=take_rows(data.X, rows),
        labels=data.labels[rows],
        targets=None if data.targets is None else data.targets[rows],
        sample_weight=data.sample_weight[rows],
        feature_names=None,
    )


def _digest(recipe: str, part: TrainingData) -> bytes:
    X = part.X
    digest = hashlib.sha256(f"{recipe} {X.shape} {is_sparse(X)}".encode())
    stored = [X.indptr, X.indices, X.data] if is_sparse(X) else [X]
    for array in [*stored, part.labels, part.targets, part.sample_weight]:
        if array is not None:
            digest.update(array.data)
    return digest.digest()


def _fit(estimator: KernelEstimator, part: TrainingData) -> FittedCell:
    model = estimator._unfitted_copy()
    summaries = fit_part(model, part)
    order = np.lexsort((summaries["kkt_violation"], summaries["status"] != CONVERGED))
    return FittedCell(model, summaries[order[-1]].copy())
