"""What `AutoSVC` and `AutoSVR` share: learning the features, and the fitted state."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pytsvm._columns import as_pandas, is_frame
from pytsvm._encoding import TableEncoder
from pytsvm._engine import landmark_seed
from pytsvm._lowering import lower, quickly
from pytsvm._predictor import Predictor
from pytsvm._support import (
    NONE,
    RANDOM_STATE,
    VERBOSE,
    Floats,
    Indices,
    Matrix,
    Rule,
    StatefulEstimator,
    StateReader,
    apply_transformers,
    check_parameters,
    count_rows,
    final_step,
    in_memory,
    integer_rule,
    is_sparse,
    one_of,
    take_rows,
    to_canonical,
    usable_threads,
    with_final_step,
)
from pytsvm.auto._candidates import Params, check_fixed, column_variances, list_candidates
from pytsvm.auto._curves import WarpCurve, warp_curves
from pytsvm.auto._folds import Fold, make_folds, periods
from pytsvm.auto._inputs import check_row_weights, check_times
from pytsvm.auto._tuning import Folded, OutOfFold
from pytsvm.auto._units import check_alignment, find_units, group_numbers
from pytsvm.auto._warper import ColumnWarper, shares_of
from pytsvm.cells import LocalEstimator, Partition, find_centres
from pytsvm.estimators import KernelEstimator

_MOST_TUNING_ROWS = 3000
_TUNING_CELLS = 3
_CELL_ROWS = 2000
_MOST_ROWS_IN_ONE_CELL = 6000
# With times, the warp leaves out one of so many periods at once.
_PERIODS = 20

SHARED_RULES = {
    "cell_rows": one_of("auto") | integer_rule(2) | NONE,
    "model_params": Rule(lambda value: isinstance(value, Mapping), "a dict") | NONE,
    "source": Rule(lambda value: isinstance(value, dict), "a dict") | NONE,
    "random_state": RANDOM_STATE,
    "verbose": VERBOSE,
}

_Auto = TypeVar("_Auto", bound="AutoEstimator")


@dataclass(frozen=True)
class Table:
    """The checked input of a fit, apart from its targets."""

    X: Any
    sample_weight: Floats | None
    weights: Floats  # of the rows' losses, with their classes' weights
    groups: Indices | None
    times: Floats | None

    @classmethod
    def checked(cls, X: Any, n_targets: int, sample_weight: Any, groups: Any, time: Any) -> "Table":
        X = as_pandas(in_memory(X))
        check_alignment(X, sample_weight=sample_weight, groups=groups, time=time)
        if not (is_frame(X) or is_sparse(X)):
            X = np.asanyarray(X)
        if not X.shape:
            raise ValueError(f"X must be a table of rows, not {X.item()!r}.")
        n_rows = count_rows(X)
        weights = check_row_weights(sample_weight, n_rows, n_targets)
        own = None if sample_weight is None else weights
        return cls(X, own, weights, group_numbers(groups, n_rows), check_times(time, n_rows))

    def folds(
        self, X: Matrix, rows: Indices, labels: Indices | None, random: np.random.RandomState
    ) -> list[Fold]:
        """Divide these of the transformed rows X, or a sample of them."""
        if len(rows) < 2:
            return []
        if len(rows) > _MOST_TUNING_ROWS:
            rows = np.sort(random.choice(rows, _MOST_TUNING_ROWS, replace=False))

        def of_rows(values: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if values is None else values[rows]

        units = find_units(X[rows], of_rows(self.groups))
        folds = make_folds(units, of_rows(labels), of_rows(self.times), random)
        return [Fold(rows[fold.train], rows[fold.test]) for fold in folds]


class Features(NamedTuple):
    """The fitted transformers, and the training rows as they leave them."""

    steps: list[tuple[str, BaseEstimator]]
    X: Matrix
    importances: Floats  # of the input's columns
    centres: Floats | None  # of the cells, if there are several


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
            It is empty for rows that are not warped, such as sparse text.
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
        encoder = TableEncoder(source=self.source)
        if table.weights.all():
            encoder.fit(table.X)
        else:
            rows = table.X.tocsr() if is_sparse(table.X) else table.X
            encoder.fit(take_rows(rows, np.flatnonzero(table.weights)))
        X, sources = to_canonical(encoder.transform(table.X)), encoder.column_sources()
        steps: list[tuple[str, BaseEstimator]] = [("encoder", encoder)]
        if is_sparse(X) and is_sparse(table.X):
            shares = column_variances(X)
        else:
            groups = table.groups
            if groups is None and table.times is not None:
                groups = periods(table.times, _PERIODS)
            task = "classification" if has_classes else "regression"
            warper = ColumnWarper(task, self.n_threads, landmark_seed(self.random_state))
            warper._set_fitted(
                warper._learn(X, targets, has_classes, table.weights, groups, sources, self.verbose)
            )
            steps.append(("warper", warper))
            X, shares = warper.transform(X), warper.feature_importances_
        importances = shares_of(np.bincount(sources, shares, encoder.n_features_in_))
        return Features(steps, X, importances, self._find_centres(X, table.weights))

    def _find_centres(self, X: Matrix, weights: Floats) -> Floats | None:
        n_rows = np.count_nonzero(weights)
        if self.cell_rows == "auto":
            cell_rows = _CELL_ROWS if n_rows > _MOST_ROWS_IN_ONE_CELL else n_rows
        else:
            cell_rows = int(self.cell_rows or n_rows)
        if n_rows < 2 * cell_rows:
            return None
        if n_rows < len(weights):
            X = X[weights > 0]
        seed = landmark_seed(self.random_state)
        return find_centres(X, cell_rows, random_state=seed, n_threads=self.n_threads)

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
        sample = folded.X[rows[:: len(rows) // _MOST_TUNING_ROWS + 1]]
        mean_weight = float(np.sum(folded.weights[rows] / len(rows)))
        kind, fixed = self._models[self.model], self.model_params or {}
        return list_candidates(kind, fixed, sample, mean_weight, can_tune=bool(folded.folds))

    def _new_model(self, params: Params, **others: Any) -> KernelEstimator:
        kind = self._models[self.model]
        if "random_state" in kind._get_param_names():
            others["random_state"] = landmark_seed(self.random_state)
        return kind(**params, **others)

    def _last_step(self, features: Features, params: Params, **others: Any) -> BaseEstimator:
        running = {"n_threads": self.n_threads, "verbose": self.verbose}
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

    Parameters
    ----------
    model : AutoSVC or AutoSVR
        It shares its transformers with the copy.
    fitted : estimator
        It has learnt from rows that those transformers gave, and from mapped targets.

    Returns
    -------
    AutoSVC or AutoSVR
        The copy.
    """
    check_is_fitted(model)
    other = object.__new__(type(model))
    vars(other).update(vars(model), pipeline_=with_final_step(model.pipeline_, fitted))
    return other
