"""The base of all the estimators: fitting, predicting, and the fitted state."""

import math
import sys
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pytsvm._engine import (
    CONVERGED,
    DecisionRule,
    Fit,
    Kernel,
    Model,
    Problem,
    RowLoss,
    SolverOptions,
    WarmStart,
    expansion_state,
    landmark_seed,
    read_expansion,
)
from pytsvm._lowering import columns_of
from pytsvm._predictor import Classes, Notes, Numbers, Predictor, floats
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    Rule,
    StatefulEstimator,
    StateReader,
    check_parameters,
    count_rows,
    is_dask_array,
    is_sparse,
    map_row_chunks,
    progress_bar,
    row_chunks,
    take_rows,
    with_whole_rows,
)
from pytsvm.estimators._fitting import fit_together
from pytsvm.estimators._inputs import Task, check_new_rows
from pytsvm.estimators._released_pickles import upgrade
from pytsvm.estimators._setup import Setup
from pytsvm.estimators._weights import TrainingSummary
from pytsvm.exceptions import Option, Refusal

_Self = TypeVar("_Self", bound="KernelEstimator")

Attributes = dict[str, Any]


class AttributeGroup(Protocol):
    """A module that provides some fitted attributes, and their entries in a state.

    `known` holds the attributes of the base and of the earlier groups.
    """

    def from_fit(
        self, estimator: "KernelEstimator", fit: Fit, summary: TrainingSummary, known: Attributes
    ) -> Attributes: ...

    def to_state(self, estimator: "KernelEstimator") -> dict[str, Any]: ...

    def from_state(
        self, estimator: "KernelEstimator", reader: StateReader, known: Attributes
    ) -> Attributes: ...


class KernelEstimator(StatefulEstimator, metaclass=ABCMeta):
    """An estimator that turns its parameters into a `Problem`, and predicts by the `Model`.

    Each estimator derives from this class directly. It sets the class attributes below, and writes
    `_problem` and `_stored_rule`. What only some estimators share is in modules of functions, from
    which each takes the methods that it has.
    """

    _task: ClassVar[Task]
    _parameter_rules: ClassVar[Mapping[str, Rule]]
    _attribute_groups: ClassVar[Sequence[AttributeGroup]]
    _needs_definite_kernel: ClassVar[bool] = False

    kernel: Any
    gamma: float | str
    degree: int
    coef0: float
    tol: float
    max_iter: int
    n_threads: int | None
    verbose: bool

    _model: Model
    # A LIBSVM file shows only the columns that its support vectors use, so rows may have more.
    _width_is_open = False
    # The index that such a file gives to column 0.
    _first_index: int | None = None
    _has_row_weights: bool
    n_iter_: Indices | int
    converged_: bool
    kkt_violation_: float

    def fit(self: _Self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> _Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or their square kernel matrix under ``kernel="precomputed"``.
        y : array-like of shape (n_samples,)
            Their labels, or for a regressor their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss. A row of weight 0 takes no part.

        Returns
        -------
        self
            The fitted estimator.
        """
        fit_together([self], X, y, sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the labels or the targets of rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            A classifier's labels from ``classes_``, or a regressor's numbers. A one-class model
            gives -1 for an outlier, and 1 for a row inside or on its boundary.
        """
        return self._apply(_predictions, X)

    @property
    def coef_(self) -> Matrix:
        check_is_fitted(self)
        if self._model.expansion.kernel.name != "linear":
            raise AttributeError("coef_ is only available with the linear kernel.")
        # Changing it would not change the predictions, so it is read-only or a copy.
        weights = self._model.expansion.weights
        vectors: Matrix = getattr(self, "support_vectors_", None)
        if is_sparse(vectors):
            weights = type(vectors)(weights, copy=True)
            weights.data.flags.writeable = False
        elif is_sparse(weights):
            weights = weights.copy()
        else:
            weights = weights.view()
            weights.flags.writeable = False
        return weights

    # Fitting

    def _check_parameters(self) -> None:
        name = type(self).__name__
        values = {parameter: getattr(self, parameter) for parameter in self._parameter_rules}
        check_parameters(name, self._parameter_rules, values)
        if not self._needs_definite_kernel:
            return
        if not Kernel(self.kernel, coef0=self.coef0).is_positive_semidefinite:
            which = "'sigmoid'" if self.kernel == "sigmoid" else "'poly' with coef0 < 0"
            raise Refusal(
                f"{name} needs a positive semi-definite kernel, and {which} is not one. Use "
                "another ",
                Option("kernel"),
                ": 'rbf', 'laplace', 'linear', or 'poly' with coef0 >= 0.",
            )

    def _setup(self) -> Setup:
        """Return how it is to be fitted. A parameter that it lacks has its neutral value."""
        rank, seed = None, 0
        if getattr(self, "rank", None) is not None and self.kernel != "linear":
            rank, seed = int(self.rank), landmark_seed(self.random_state)
        cache_size = getattr(self, "cache_size", "auto")
        shrinking = getattr(self, "shrinking", True)
        return Setup(
            self.kernel,
            self.gamma,
            self.degree,
            self.coef0,
            getattr(self, "class_weight", None),
            getattr(self, "penalty", "rkhs"),
            rank,
            seed,
            SolverOptions(self.tol, self.max_iter, cache_size, shrinking, self.n_threads),
            is_hard_margin=getattr(self, "C", None) == math.inf,
        )

    @abstractmethod
    def _problem(self, summary: TrainingSummary) -> Problem:
        """Return what its planes minimise, and how their values are read."""

    def _adopt(self, fit: Fit, summary: TrainingSummary) -> None:
        """Take the solution of its problem as its fitted attributes."""
        planes = fit.planes
        attributes = {
            "_model": fit.model(),
            "_has_row_weights": summary.has_row_weights,
            "n_iter_": planes.summary["n_iter"].copy(),
            "converged_": not np.count_nonzero(planes.summary["status"] != CONVERGED),
            "kkt_violation_": float(planes.summary["kkt_violation"].max()),
        }
        # Squared losses alone make a linear system, which needs no start.
        if np.count_nonzero(planes.problems.terms["loss"] != RowLoss.SQUARED.value):
            attributes["_warm_start"] = WarmStart(planes.problems, planes.multipliers)
        attributes |= summary.column_attributes()
        for group in self._attribute_groups:
            attributes |= group.from_fit(self, fit, summary, attributes)
        self._set_fitted(attributes)

    def _unfitted_copy(self: _Self) -> _Self:
        """Return a copy that shares the parameters' values, which is far cheaper than a clone."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self._other_attributes())
        return copy

    # Predicting

    def _current_model(self) -> Model:
        """Return the model, under any parameter that can be changed without fitting again."""
        return self._model

    def _apply(self, function: "RowFunction", X: Any) -> NDArray[Any]:
        """Check the rows, and return `function(self, rows)`. On a Dask array it is lazy."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if is_dask_array(X):
            X = with_whole_rows(X)
            check_new_rows(self, np.zeros((1, X.shape[1])))
            no_rows = function(self, np.empty((0, X.shape[1])))
            return map_row_chunks(_apply_to_chunk, (self, function), X, no_rows)
        if self._width_is_open and np.ndim(X) == 2 and np.shape(X)[1] > self.n_features_in_:
            return self._with_width(np.shape(X)[1])._apply(function, X)
        X = check_new_rows(self, X)
        if not self.verbose:
            return function(self, X)
        chunks = list(row_chunks(count_rows(X), self._model.rule.n_planes))
        if len(chunks) == 1:
            return function(self, X)
        parts = []
        with progress_bar("Predicting", count_rows(X), True) as bar:
            for chunk in chunks:
                parts.append(function(self, take_rows(X, chunk)))
                bar.update(chunk.stop)
        return np.concatenate(parts)

    def _with_width(self: _Self, n_features: int) -> _Self:
        """Return a copy whose support vectors have further columns, all zero."""
        state, wider = self._get_state(), self._unfitted_copy()
        rows = sp.csr_matrix(state["rows"], copy=True)
        rows.resize(rows.shape[0], n_features)
        wider._set_state(state | {"rows": rows, "n_features": n_features})
        return wider

    def _lower(self) -> Predictor:
        planes = self._current_model().lowered()
        sigmoids = getattr(self, "_sigmoids", None)
        if sigmoids is not None and hasattr(self, "predict_proba"):
            planes = replace(planes, sigmoids=floats(sigmoids))
        output: Classes | Numbers = Numbers()
        if planes.rule.kind != "regression":
            output = Classes.of(np.asarray(getattr(self, "classes_", [-1, 1])))
        source = None if self._first_index is None else {"first_index": self._first_index}
        columns = columns_of(self, is_open=self._width_is_open)
        return Predictor(columns, (), None, (planes,), output, Notes(source=source))

    # State

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        state = expansion_state(self._model.expansion) | {
            "has_row_weights": self._has_row_weights,
            "n_iter": np.atleast_1d(self.n_iter_),
            "converged": self.converged_,
            "kkt_violation": min(self.kkt_violation_, sys.float_info.max),
        }
        if self._width_is_open:
            state["width_is_open"] = True
        if self._first_index is not None:
            state["first_index"] = self._first_index
        for group in self._attribute_groups:
            state |= group.to_state(self)
        return state | self._column_state()

    @abstractmethod
    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        """Return the rule of a state."""

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        rule, columns = self._stored_rule(reader), reader.columns()
        expansion = read_expansion(reader, columns.get("n_features_in_"), rule.n_planes)
        if "width_is_open" in reader:
            columns["_width_is_open"] = reader.scalar("width_is_open", bool)
        if "first_index" in reader:
            columns["_first_index"] = reader.scalar("first_index", int)
            if columns["_first_index"] not in (0, 1):
                reader.refuse("first_index", "is neither 0 nor 1")
        attributes = columns | {
            "_model": Model(expansion, rule),
            "_has_row_weights": reader.scalar("has_row_weights", bool),
            "n_iter_": reader.array("n_iter", "iu", (rule.n_planes,)),
            "converged_": reader.scalar("converged", bool),
            "kkt_violation_": reader.scalar("kkt_violation", float),
        }
        for group in self._attribute_groups:
            attributes |= group.from_state(self, reader, attributes)
        return attributes

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        if "_planes" in attributes:
            upgrade(attributes)
        super().__setstate__(attributes)

    # scikit-learn's protocol

    def __sklearn_clone__(self: _Self) -> _Self:
        """Skip the deep copies where there is nothing to copy: tuning clones many times over."""
        copy = self._unfitted_copy()
        is_plain = (
            type(self).__module__ == "pytsvm"
            and len(vars(copy)) == len(self._get_param_names())
            and {*map(type, vars(copy).values())} <= {type(None), bool, int, float, str}
        )
        return copy if is_plain else super().__sklearn_clone__()

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        # Reading the signature is most of the cost of `clone` and `set_params`.
        return super()._get_param_names()


RowFunction = Callable[[KernelEstimator, Matrix], NDArray[Any]]


def scores(estimator: KernelEstimator, X: Matrix) -> Floats:
    return estimator._current_model().decision_function(X, estimator.n_threads)


def _predictions(estimator: KernelEstimator, X: Matrix) -> NDArray[Any]:
    if estimator._task == "regression":
        return scores(estimator, X)
    places = estimator._current_model().classify(X, estimator.n_threads)
    if estimator._task == "novelty":
        return 2 * places.astype(np.intp) - 1
    return estimator.classes_.take(places)


def _apply_to_chunk(job: tuple[KernelEstimator, RowFunction], X: Matrix) -> NDArray[Any]:
    estimator, function = job
    return estimator._apply(function, X)
