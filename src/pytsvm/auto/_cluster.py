"""The table model on a Dask collection: fitted on a sample, and its last step on all the rows."""

import dataclasses
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from pytsvm._engine import KERNELS_WITH_GAMMA, landmark_seed
from pytsvm._lowering import lower
from pytsvm._predictor import Planes
from pytsvm._support import (
    Chunk,
    Chunks,
    Floats,
    Matrix,
    apply_transformers,
    check_class_count,
    final_step,
    in_memory,
    progress_bar,
    require_memory,
    stack_rows,
    with_final_step,
)
from pytsvm.auto._features import CELL_ROWS, WIDEST_WARPED, column_variances
from pytsvm.auto._sampling import Census, draw_sample, is_small, sampled
from pytsvm.cells import (
    SAMPLED_PER_CELL,
    LocalEstimator,
    Partition,
    find_centres,
    fit_on_workers,
)
from pytsvm.estimators import class_weights
from pytsvm.exceptions import Option

if TYPE_CHECKING:
    from pytsvm.auto._base import AutoEstimator

_Auto = TypeVar("_Auto", bound="AutoEstimator")

# The sample that places the centres has at least so many rows, and at most about so many values.
_LEAST_FOR_CENTRES = 10_000
_MOST_VALUES_FOR_CENTRES = 1 << 28
_MEASURED_CELLS = 100


def can_spread(model: BaseEstimator, chunks: Chunks) -> bool:
    """Return whether a table model would divide these rows into cells."""
    cell_rows = CELL_ROWS if model.cell_rows == "auto" else model.cell_rows
    if cell_rows is None or chunks.n_columns > WIDEST_WARPED:
        return False
    return bool(chunks.n_rows >= 2 * cell_rows)


def load(chunks: Chunks, **demands: object) -> Chunk:
    """Return all the rows. A refusal names the first of these parameters that is given."""
    for name, value in demands.items():
        if value is not None:
            return chunks.load(
                "Loading this Dask collection",
                "With ",
                Option(name),
                " all rows must be in memory, so give a sample of them.",
            )
    return chunks.load(
        "Loading this Dask collection",
        "AutoSVC and AutoSVR fit it in cells, and LeastSquaresTwinSVC with the linear kernel or a "
        "rank fits it chunk by chunk. Either can be certified by a hold-out.",
    )


def fit_collection(
    model: _Auto, X: Any, y: Any, sample_weight: Any, groups: Any, time: Any, **tuning: Any
) -> _Auto:
    chunks = Chunks.of(X, y, sample_weight, is_classifier(model))
    chunks = dataclasses.replace(chunks, verbose=bool(model.verbose), n_threads=model.n_threads)
    is_plain = groups is None and time is None
    if is_small(chunks) or not (is_plain and can_spread(model, chunks)):
        rows = load(chunks, groups=groups, time=time)
        groups, time = in_memory(groups), in_memory(time)
        return model.fit(rows.X, rows.y, rows.weights, groups, time=time, **tuning)

    census = Census.of(chunks)
    if chunks.has_classes:
        check_class_count(census.classes)
    sample = draw_sample(chunks, census, landmark_seed(model.random_state))
    fitted = clone(model).fit(sample.X, sample.y, sample.weights, **tuning)
    spread_last_step(fitted, sample, chunks, census)
    if (tested := fitted.out_of_fold_) is not None:
        fitted.out_of_fold_ = tested._replace(rows=sample.positions[tested.rows])
    model._set_fitted({name: value for name, value in vars(fitted).items() if name[-1] == "_"})
    return model


def spread_last_step(model: "AutoEstimator", sample: Chunk, chunks: Chunks, census: Census) -> None:
    """Give a model that was fitted on a sample a last step that has learnt from all the chunks."""
    seed, n_rows = landmark_seed(model.random_state), int(census.weighted_sizes.sum())
    last, params = final_step(model.pipeline_), dict(model.best_params_)
    estimator = clone(last.estimator if isinstance(last, LocalEstimator) else last)
    if getattr(model, "target", None) == "log":
        model._target_maps(np.array([census.lowest]))  # it refuses a target with no logarithm
    if getattr(model, "class_weight", None) is not None:
        totals = np.where(census.totals > 0, census.totals, census.totals.max())
        weights = class_weights(model.class_weight, census.classes, totals).tolist()
        estimator.set_params(class_weight=dict(zip(census.classes.tolist(), weights, strict=True)))

    _require_room(last, n_rows / len(sample))
    encoding = _Encoding(
        with_final_step(model.pipeline_, "passthrough"), getattr(model, "target_map_", None)
    )
    cell_rows = CELL_ROWS if model.cell_rows == "auto" else int(model.cell_rows or n_rows)
    size = max(_LEAST_FOR_CENTRES, SAMPLED_PER_CELL * n_rows / cell_rows)
    size = min(size, _MOST_VALUES_FOR_CENTRES / last.n_features_in_)
    shares = np.full(len(census.classes), size / n_rows)
    spots = _features_of(chunks.map(sampled, census, shares, seed).map(_encoded, encoding))
    with progress_bar("Placing the cells", None, chunks.verbose):
        running: dict[str, Any] = {"n_rows": n_rows, "n_threads": model.n_threads}
        centres = find_centres(spots, cell_rows, random_state=seed, **running)
        partition = Partition.of(spots, centres, **running)

    if params["kernel"] in KERNELS_WITH_GAMMA and "gamma" not in (model.model_params or {}):
        # It was tuned on the sample's cells, which are wider than those of all the rows.
        tuned_on = _encoded(encoding, sample).X
        wide = Partition.of(tuned_on, getattr(last, "centres_", np.zeros_like(centres[:1])))
        narrowing = _cell_variance(tuned_on, wide) / _cell_variance(spots, partition)
        gamma = params["gamma"] * (narrowing**0.5 if params["kernel"] == "laplace" else narrowing)
        params["gamma"] = float(f"{gamma:.2g}")
        estimator.set_params(gamma=params["gamma"])
    local = model._local_model(estimator, centres, n_threads=model.n_threads, verbose=model.verbose)
    classes = census.classes if chunks.has_classes else None
    fitted = fit_on_workers(local, chunks.map(_encoded, encoding), partition.margins, classes)
    model.pipeline_, model.best_params_ = with_final_step(model.pipeline_, fitted), params


@dataclasses.dataclass(frozen=True)
class _Encoding:
    """All that a worker needs of the model, to give rows to its last step."""

    pipeline: BaseEstimator
    target_map: Any


def _encoded(encoding: _Encoding, chunk: Chunk) -> Chunk:
    if not len(chunk):
        return chunk
    y = chunk.y if encoding.target_map is None else encoding.target_map.forward(chunk.y)
    return dataclasses.replace(chunk, X=apply_transformers(encoding.pipeline, chunk.X), y=y)


def _features_of(chunks: Chunks) -> Matrix:
    parts = chunks.compute("Sampling for the cells", chunks.parts)
    return stack_rows([part.X for part in parts if len(part)])


def _cell_variance(X: Matrix, partition: Partition) -> float:
    """Return the mean variance of the rows that a cell learns from, or 1 if there is none."""
    cells = np.flatnonzero(partition.sizes > 1)
    measured = cells[:: len(cells) // _MEASURED_CELLS + 1].tolist()
    variances: Floats = np.array([column_variances(X[partition.rows(at)]).sum() for at in measured])
    return float(variances.mean()) if variances.any() else 1.0


def _require_room(last: BaseEstimator, growth: float) -> None:
    """The cells' models come to this machine, so refuse before the work if they cannot."""
    kept = [model.rows for model in lower(last).models if isinstance(model, Planes)]
    n_values = sum(rows.size if isinstance(rows, np.ndarray) else len(rows.data) for rows in kept)
    require_memory(
        8 * n_values * growth,
        "To judge by a sample, the model of all these rows",
        "Give fewer rows or columns, or fit LeastSquaresTwinSVC with a rank, whose size is fixed.",
    )
