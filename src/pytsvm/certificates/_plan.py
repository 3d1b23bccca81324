"""What a method is given to work on."""

import dataclasses
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import Floats, Indices, Rows, compute, is_dask_array, lazily, row_blocks, share
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._rows import take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import SMALL_PRIOR, Split, seed_origin
from pytsvm.certificates._targets import TargetScaling
from pytsvm.certificates.goals import Goal

Params = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Options:
    """The parameters of a certified estimator, or of `certify`, that planning and methods read."""

    delta: float
    param_grid: Any = None
    prior_fraction: float | str | None = "auto"
    prior: str = "elongated"
    optimize: str = "risk"
    max_tuning_rows: int | None = None
    allow_copies: bool = False
    assume: Collection[str] | None = None
    keep: Collection[str | int] | None = None
    random_state: Any = "auto"
    n_jobs: int | None = None
    verbose: bool = False
    n_candidates: int | None = None  # from how many a model that came fitted was chosen

    @classmethod
    def of(cls, estimator: BaseEstimator) -> "Options":
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(**{name: getattr(estimator, name) for name in names if hasattr(estimator, name)})

    def assumes(self, word: str) -> bool:
        return word in (self.assume or ())


@dataclasses.dataclass(frozen=True)
class Plan:
    """The rows, their split, the candidates and the options: all that is settled before a fit."""

    options: Options
    sample: Sample
    goal: Goal
    estimator: BaseEstimator
    split: Split
    seed: int
    candidates: list[Params] = dataclasses.field(default_factory=lambda: [{}])
    pairwise: bool = False  # whether the columns of X stand for its rows
    # If the caller's model scales its target, `estimator` and `candidates` are those without that.
    scaling: TargetScaling | None = None

    @property
    def X(self) -> Rows:
        return self.sample.X

    @property
    def y(self) -> np.ndarray:
        return self.sample.y

    @property
    def delta(self) -> float:
        return float(self.options.delta)

    @property
    def tuning_rows(self) -> Indices:
        return self.split.prior[: self.options.max_tuning_rows]

    def targets(self, rows: Indices | slice) -> np.ndarray:
        """Return what `estimator` learns to predict for these rows."""
        return self.y[rows] if self.scaling is None else self.scaling.scaled(self.y[rows])

    def weights(self, rows: Indices) -> Floats | None:
        return None if self.sample.weights is None else self.sample.weights[rows]

    def groups(self, rows: Indices) -> Indices | None:
        return None if self.sample.groups is None else self.sample.groups[rows]

    def whole(self, fitted: BaseEstimator) -> BaseEstimator:
        """Return a fitted `estimator` as the model that the caller asked for."""
        return fitted if self.scaling is None else self.scaling.put_back(fitted)

    def rows(self, rows: Indices, trained_on: Indices | None = None) -> Rows:
        """Return rows of X for a model that is fitted on `trained_on`, or else on these rows."""
        return self.narrow(take(self.X, rows), rows if trained_on is None else trained_on)

    def narrow(self, X: Rows, trained_on: Indices) -> Rows:
        """Keep only the training rows' columns, if X holds kernel values."""
        return take(X, columns=trained_on) if self.pairwise else X

    def of_rows(self, rows: Indices, split: Split) -> "Plan":
        """Return the plan for these rows alone."""
        time = self.sample.time and self.sample.time.at(rows)
        groups, weights = self.groups(rows), self.weights(rows)
        sample = Sample(self.rows(rows), self.y[rows], groups, weights=weights, time=time)
        return dataclasses.replace(self, sample=sample, split=split)

    def free_split(self) -> Split:
        """Return the split, or without a prior part one that sets a few rows aside in its place."""
        if len(self.split.prior) or len(self.y) < 2:
            return self.split
        if self.sample.groups is not None and self.sample.groups.max() == 0:
            return self.split
        groups = self.sample.groups_to_deal(seed_origin(self.options.random_state))
        return Split.of(len(self.y), SMALL_PRIOR, self.seed, groups)

    def predictions(self, model: BaseEstimator, rows: Indices, trained_on: Indices) -> Predictions:
        if is_dask_array(self.X):
            predicted = _predict_in_chunks(model, self.X)[rows]
        else:
            predicted = model.predict(self.rows(rows, trained_on))
        return Predictions.of(self.y[rows], predicted, self.groups(rows))

    def scored(self, model: BaseEstimator, rows: Indices, trained_on: Indices) -> Predictions:
        """Return the model's predictions, with any scores that the goal needs."""
        predictions = self.predictions(model, rows, trained_on)
        if not self.goal.needs_scores:
            return predictions
        scores = self.goal.scores(model, self.rows(rows, trained_on))
        return dataclasses.replace(predictions, scores=scores)


def _predict_in_chunks(model: BaseEstimator, X: Rows) -> np.ndarray:
    """Only a model that came fitted meets a Dask array here, and then all of its rows certify."""
    shared = share(model)
    return np.concatenate(compute([lazily(_predict, shared, chunk) for (chunk,) in row_blocks(X)]))


def _predict(model: BaseEstimator, X: Rows) -> np.ndarray:
    return np.asarray(model.predict(take(X)))


@dataclasses.dataclass(frozen=True)
class Selection:
    """The chosen candidate, and how each candidate did."""

    params: Params
    results: list[dict[str, Any]]
    n_tuning: int | None = None
    tuned_by: str | None = None
    cv_error: float | None = None

    @classmethod
    def untuned(cls, params: Params) -> "Selection":
        return cls(params, [{"params": params, "cv_error": None}], n_tuning=0)
