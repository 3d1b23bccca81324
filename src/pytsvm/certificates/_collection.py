"""Splits a Dask collection, and brings its certifying rows and some prior rows into memory.

From there on the flow is that of any sample, except that the `Learner` fits its last step on all
the prior rows, which stay on the workers.
"""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.frozen import FrozenEstimator

from pytsvm._support import (
    READ_AGAIN,
    Chunk,
    Chunks,
    Indices,
    check_order,
    final_step,
    has_index,
    is_dask,
    lazily,
    require_memory,
    share,
)
from pytsvm.auto import AutoEstimator, Census, can_spread, draw_sample, is_small, load
from pytsvm.certificates._candidates import configure, list_candidates
from pytsvm.certificates._plan import Options
from pytsvm.certificates._rows import with_given_columns, without_columns
from pytsvm.certificates._sample import Sample, Whole
from pytsvm.certificates._split import Split, draw_certifying, settle_seed, sparing_fraction
from pytsvm.certificates._survey import checksum, survey
from pytsvm.certificates.guards import names_to_leave_out, refuse_repeats, screen_columns
from pytsvm.certificates.methods import Automatic, HoldOut
from pytsvm.estimators import can_fit_in_chunks
from pytsvm.exceptions import Option


def given_sample(
    certified: BaseEstimator,
    X: Any,
    y: Any,
    check_targets: Callable[[Any], np.ndarray],
    **beside: Any,
) -> Sample:
    """Return the sample that was given to the `fit` of a certified classifier or regressor."""
    estimator, options = certified._given_estimator(), Options.of(certified)
    if not is_dask(X) or y is None or isinstance(estimator, FrozenEstimator):
        return Sample.of(X, check_targets(y), y, **beside)

    given_y = None if has_index(X) else y  # the chunks keep the index of X, and lose that of y
    check_order(y=given_y, sample_weight=beside["sample_weight"])
    chunks = Chunks.of(X, y, beside.pop("sample_weight"), is_classifier(certified))
    n_threads = getattr(final_step(estimator), "n_threads", None)
    chunks = dataclasses.replace(chunks, verbose=bool(options.verbose), n_threads=n_threads)
    demands = {name: beside[name] for name in ("groups", "time")}
    if certified.method not in (Automatic.name, HoldOut.name):
        demands["method"] = certified.method
    is_plain = all(value is None for value in demands.values()) and options.prior_fraction != 0
    if is_plain and not is_small(chunks) and _can_learn_from(chunks, estimator, options):
        return _split_sample(X, given_y, chunks, estimator, options, beside["by"])

    rows = load(chunks, **demands)
    return Sample.of(rows.X, check_targets(rows.y), given_y, sample_weight=rows.weights, **beside)


def _can_learn_from(chunks: Chunks, estimator: BaseEstimator, options: Options) -> bool:
    grid = None if isinstance(options.param_grid, str) else options.param_grid
    for params in list_candidates(grid):
        last = final_step(configure(estimator, params, 0))
        if isinstance(last, AutoEstimator):
            last._check_parameters()
            if not can_spread(last, chunks):
                return False
        elif not can_fit_in_chunks(last):
            return False
    return True


def _split_sample(
    X: Any, y: Any, chunks: Chunks, estimator: BaseEstimator, options: Options, by: Any
) -> Sample:
    n_rows, fraction = chunks.n_rows, options.prior_fraction
    if fraction is None or isinstance(fraction, str):
        fraction = sparing_fraction(n_rows)
    n_certifying = n_rows - min(max(int(n_rows * fraction), 1), n_rows - 1)
    require_memory(
        8 * n_certifying * chunks.n_columns,
        f"Loading {n_certifying:,} certifying rows",
        "Use a larger ",
        Option("prior_fraction"),
        ".",
    )
    ordered, leaks, naming = screen_columns(chunks, options)
    left_out = names_to_leave_out(ordered, estimator, options.param_grid)
    features, census = chunks.map(_without_columns, left_out), Census.of(chunks)
    digest, repeats = survey(features, census)
    if not options.allow_copies:
        refuse_repeats(repeats, partial(_rows_at, features))
        if naming := [name for name in naming if name not in left_out]:
            unnamed = features.map(_without_columns, naming)
            refuse_repeats(survey(unnamed, census)[1], partial(_rows_at, unnamed))

    seed = settle_seed(options.random_state, digest)
    drawn = draw_certifying(n_rows, n_certifying, seed)
    certifying = chunks.fetch("Fetching the certifying rows", np.sort(drawn))
    prior = _prior_part(chunks, certifying)
    prior_census = Census.of(prior)
    rows = Chunk.joined([certifying, draw_sample(prior, prior_census, seed)])
    rows = rows.at(np.argsort(rows.positions))
    is_prior = ~np.isin(rows.positions, drawn)
    split = Split(
        np.random.RandomState(seed).permutation(np.flatnonzero(is_prior)),
        np.searchsorted(rows.positions, drawn),
    )
    prior = prior.map(_without_columns, left_out)
    leaks = [leak for leak in leaks if leak[0] not in left_out]
    whole = Whole(
        n_rows, census, digest, seed, rows.positions, split, ordered, prior, prior_census, leaks
    )
    by = _subgroups_at(by, X, y, rows, n_rows)
    sample = Sample.of(rows.X, rows.y, sample_weight=rows.weights, by=by)
    return dataclasses.replace(sample, whole=whole)


def certifying_sample(model: BaseEstimator, X: Any, y: Any) -> Sample:
    """Return the certifying rows of a model that was fitted on a collection, from all its rows."""
    chunks = Chunks.of(X, y, None, is_classifier(model))
    if chunks.n_rows != model.certificate_.n_samples:
        raise ValueError(
            f"The model was certified on {model.certificate_.n_samples:,} rows, and these are "
            f"{chunks.n_rows:,}."
        )
    chunks = chunks.map(_with_given_columns, list(getattr(model, "feature_names_in_", ())))
    census, seed = Census.of(chunks), model.certificate_.record.seed
    rows = chunks.fetch("Fetching the certifying rows", model.certifying_indices_)
    split, digest = Split(np.arange(0), np.arange(len(rows))), survey(chunks, census)[0]
    whole = Whole(chunks.n_rows, census, digest, seed, rows.positions, split)
    return dataclasses.replace(Sample.of(rows.X, rows.y), whole=whole)


def _with_given_columns(names: list[str], chunk: Chunk) -> Chunk:
    return dataclasses.replace(chunk, X=with_given_columns(names, chunk.X))


def _without_columns(names: list[str], chunk: Chunk) -> Chunk:
    return dataclasses.replace(chunk, X=without_columns(chunk.X, names))


def _rows_at(chunks: Chunks, positions: Indices) -> tuple[Any, np.ndarray]:
    rows = chunks.fetch("Looking at repeated rows", np.sort(positions))
    rows = rows.at(np.searchsorted(rows.positions, positions))
    return rows.X, rows.y


def _prior_part(chunks: Chunks, certifying: Chunk) -> Chunks:
    ends = np.searchsorted(certifying.positions, np.cumsum([0, *chunks.sizes]))
    parts = []
    for at, part in enumerate(chunks.parts):
        own = certifying.at(np.arange(ends[at], ends[at + 1]))
        if len(own) < chunks.sizes[at]:
            parts.append(lazily(_without_rows, part, share(own.positions), checksum(own.X)))
    return dataclasses.replace(chunks, parts=parts)


def _without_rows(chunk: Chunk, positions: Indices, expected: bytes) -> Chunk:
    """Had the rows moved since they were fetched, the model would learn from certifying ones."""
    is_certifying = np.isin(chunk.positions, positions)
    if checksum(chunk.at(is_certifying).X) != expected:
        raise ValueError(READ_AGAIN)
    return chunk.at(~is_certifying)


def _subgroups_at(by: Any, X: Any, y: Any, rows: Chunk, n_rows: int) -> Any:
    """Return the parameter `by` for these rows of X. Columns go by position."""
    if by is None or isinstance(by, str | Mapping):
        return by
    if isinstance(by, tuple) and len(by) == 2 and isinstance(by[1], list | tuple):
        return (_subgroups_at(by[0], X, y, rows, n_rows), by[1])
    if isinstance(by, list | tuple) and len(by) != n_rows:
        return [_subgroups_at(each, X, y, rows, n_rows) for each in by]
    column = Chunks.of_rows(by if hasattr(by, "shape") else np.array(by, dtype=object))
    if column.n_rows != n_rows:
        raise ValueError(f"by has {column.n_rows} values, but X has {n_rows} rows.")
    check_order(y=y, by=by)
    found: Any = column.fetch("Fetching the subgroups", rows.positions).X
    table: Any = rows.X
    if has_index(found) and has_index(table) and not found.index.equals(table.index):
        check_order(X=X, by=by)  # which reads both indexes whole
        return found.set_axis(table.index)
    return found
