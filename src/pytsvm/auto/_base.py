"""What `AutoSVC` and `AutoSVR` share: learning the features, and the fitted state."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pytsvm._encoding import TableEncoder
from pytsvm._engine import landmark_seed, resolve_gamma
from pytsvm._lowering import lower, quickly
from pytsvm._predictor import Predictor
from pytsvm._support import (
    NONE,
    RANDOM_STATE,
    VERBOSE,
    Floats,
    Indices,
    Rule,
    StatefulEstimator,
    StateReader,
    apply_transformers,
    check_parameters,
    final_step,
    integer_rule,
    one_of,
    usable_threads,
    with_final_step,
)
from pytsvm.auto._candidates import Params, check_fixed, list_candidates
from pytsvm.auto._curves import WarpCurve, warp_curves
from pytsvm.auto._features import Features, column_variances, learn_features
from pytsvm.auto._table import Table
from pytsvm.auto._tuning import Folded, OutOfFold
from pytsvm.auto._warper import ColumnWarper
from pytsvm.cells import LocalEstimator, Partition
from pytsvm.estimators import KernelEstimator

_TUNING_CELLS = 3

SHARED_RULES = {
    "cell_rows": one_of("auto") | integer_rule(2) | NONE,
    "model_params": Rule(lambda value: isinstance(value, Mapping), "a dict") | NONE,
    "source": Rule(lambda value: isinstance(value, dict), "a dict") | NONE,
    "random_state": RANDOM_STATE,
    "verbose": VERBOSE,
}

_Auto = TypeVar("_Auto", bound="AutoEstimator")


class Choice(NamedTuple):
    """What tuning has found."""

    params: Params
    results: list[dict[str, Any]]
    cv_error: float | None = None
    out_of_fold: OutOfFold | None = None

    @classmethod
    def untuned(cls, params: Params) -> "Choice":
        return cls(params, [{"params": params, "cv_error": None}])


class AutoEstimator(StatefulEstimator):
    """The base of :class:`pytsvm.AutoSVC` and :class:`pytsvm.AutoSVR`."""

    _models: ClassVar[dict[str, type[KernelEstimator]]]
    _local_model: ClassVar[type[LocalEstimator]]
    _parameter_rules: ClassVar[dict[str, Rule]]

    model: str
    cell_rows: int | str | None
    model_params: Mapping[str, Any] | None
    source: dict[str, Any] | None
    n_threads: int | None
    random_state: Any
    verbose: bool

    pipeline_: Pipeline
    feature_importances_: Floats
    best_params_: Params
    search_results_: list[dict[str, Any]]
    cv_error_: float | None
    out_of_fold_: OutOfFold | None

    def warp_curves(self) -> list[WarpCurve]:
        """Return each column's warp in the column's own units, the most important first.

        Returns
        -------
        list of pytsvm.auto.WarpCurve
            It is empty for sparse rows of more than 20,000 columns, which are not warped.
        """
        check_is_fitted(self)
        steps = self.pipeline_.named_steps
        if "warper" not in steps:
            return []
        return warp_curves(steps["encoder"], steps["warper"], self.feature_importances_)

    # Fitting

    def _check_parameters(self) -> None:
        check_parameters(type(self).__name__, self._parameter_rules, vars(self))
        usable_threads(self.n_threads)
        own = [name for name in self._get_param_names() if name != "model"]
        check_fixed(self._models[self.model], self.model_params or {}, own)

    def _learn_features(self, table: Table, targets: NDArray[Any], has_classes: bool) -> Features:
        seed = landmark_seed(self.random_state)
        task = "classification" if has_classes else "regression"
        encoder, warper = TableEncoder(source=self.source), ColumnWarper(task, self.n_threads, seed)
        return learn_features(table, targets, encoder, warper, self.cell_rows, self.verbose)

    def _fold(self, table: Table, features: Features, labels: Indices | None) -> Folded:
        """Divide a sample of the rows that have weight, or a sample of each of a few cells."""
        random, X = np.random.RandomState(landmark_seed(self.random_state)), features.X
        cells: Iterable[Indices] = [np.flatnonzero(table.weights)]
        if features.centres is not None:
            partition = Partition.of(X, features.centres, table.weights, n_threads=self.n_threads)
            cells = map(partition.rows, random.permutation(len(features.centres)))
        # A cell of one class has no folds, and is passed over.
        divided = filter(None, (table.folds(X, rows, labels, random) for rows in cells))
        folds = [fold for of_cell in islice(divided, _TUNING_CELLS) for fold in of_cell]
        return Folded(X, table.weights, folds, self.n_threads, self.verbose)

    def _candidates(self, folded: Folded) -> list[Params]:
        rows = np.flatnonzero(folded.weights)
        mean_weight = float(np.sum(folded.weights[rows] / len(rows)))
        # The rows of one cell are nearer to each other than those of the whole table.
        samples = [fold.train for fold in folded.folds] or [rows[:: len(rows) // 1000 + 1]]
        variance = float(np.mean([column_variances(folded.X[each]).sum() for each in samples]))
        kind, fixed = self._models[self.model], dict(self.model_params or {})
        if isinstance(fixed.get("gamma"), str):
            kernel = fixed.setdefault("kernel", "laplace")
            fixed["gamma"] = resolve_gamma(kernel, fixed["gamma"], folded.X)
        candidates = list_candidates(kind, fixed, variance, mean_weight)
        return candidates if folded.folds else candidates[:1]

    def _new_model(self, params: Params, **others: Any) -> KernelEstimator:
        kind = self._models[self.model]
        if "random_state" in kind._get_param_names():
            others["random_state"] = landmark_seed(self.random_state)
        return kind(**params, **others)

    def _last_step(self, features: Features, params: Params, **others: Any) -> BaseEstimator:
        running: dict[str, Any] = {"n_threads": self.n_threads, "verbose": self.verbose}
        if features.centres is None:
            return self._new_model(params, **others, **running)
        return self._local_model(self._new_model(params, **others), features.centres, **running)

    def _fitted_attributes(
        self, features: Features, last: BaseEstimator, choice: Choice
    ) -> dict[str, Any]:
        pipeline = Pipeline([*features.steps, ("model", last)])
        return pipeline["encoder"]._column_attributes() | {
            "pipeline_": pipeline,
            "feature_importances_": features.importances,
            "best_params_": choice.params,
            "search_results_": choice.results,
            "cv_error_": choice.cv_error,
            "out_of_fold_": choice.out_of_fold,
        }

    # Predicting

    def _apply(self, method: str, X: Any) -> NDArray[Any]:
        """Call a method of the last step on the transformed rows."""
        check_is_fitted(self)
        if (found := quickly(self.pipeline_, method, X)) is not None:
            return found
        return getattr(final_step(self.pipeline_), method)(apply_transformers(self.pipeline_, X))

    # State

    def _lower(self) -> Predictor:
        return lower(self.pipeline_)

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        return {
            "pipeline": self.pipeline_,
            "importances": self.feature_importances_,
            "best_params": self.best_params_,
            "search_results": self.search_results_,
            "cv_error": self.cv_error_,
        }

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        pipeline = reader.scalar("pipeline", Pipeline)
        encoder = pipeline.named_steps.get("encoder")
        if not isinstance(encoder, TableEncoder):
            reader.refuse("pipeline", "has no encoder")
        is_tuned = reader.entry("cv_error") is not None
        return encoder._column_attributes() | {
            "pipeline_": pipeline,
            "feature_importances_": reader.array("importances", "f", (encoder.n_features_in_,)),
            "best_params_": reader.scalar("best_params", dict),
            "search_results_": reader.scalar("search_results", list),
            "cv_error_": reader.scalar("cv_error", float, 0) if is_tuned else None,
            "out_of_fold_": None,
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def with_last_step(model: _Auto, fitted: BaseEstimator) -> _Auto:
    """Return a copy of a fitted table model whose pipeline ends in another fitted estimator.

    That one must have learnt from rows that the transformers gave, and from mapped targets.
    """
    check_is_fitted(model)
    other = object.__new__(type(model))
    other.__dict__.update(vars(model), pipeline_=with_final_step(model.pipeline_, fitted))
    return other
