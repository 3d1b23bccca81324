"""What all the estimators share: stating their problems, predicting, and the fitted state."""

import sys
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pytsvm._engine import (
    CONVERGED,
    DecisionRule,
    Fit,
    InMemory,
    Kernel,
    Model,
    Planes,
    Problem,
    RowLoss,
    SolverOptions,
    WarmStart,
    expansion_state,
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
    map_row_chunks,
    progress_bar,
    row_chunks,
    take_rows,
    with_whole_rows,
)
from pytsvm.estimators._convergence import warn_unless_converged
from pytsvm.estimators._fitting import fit_together
from pytsvm.estimators._infinite_cost import INFINITE_COST_ADVICE, has_infinite_cost
from pytsvm.estimators._inputs import Task, check_new_rows
from pytsvm.estimators._weights import TrainingSummary

_CENTRE_SAMPLE = 63
_Self = TypeVar("_Self", bound="KernelEstimator")


class KernelEstimator(StatefulEstimator, metaclass=ABCMeta):
    """An estimator that turns its parameters into a `Problem`, and predicts by the `Model`."""

    _task: ClassVar[Task]
    _backend: ClassVar[type[InMemory]] = InMemory
    _parameter_rules: ClassVar[Mapping[str, Rule]]

    kernel: Any
    gamma: float | str
    degree: int
    coef0: float
    tol: float
    max_iter: int
    cache_size: float | str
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

    # From parameters to a problem

    @abstractmethod
    def _problem(self, summary: TrainingSummary) -> Problem:
        """Return what its planes minimise, and how their values are read."""

    def _kernel(self, X: Matrix) -> Kernel:
        return Kernel.resolve(self.kernel, self.gamma, self.degree, self.coef0, X)

    def _feature_options(self) -> tuple[str, int | None, int]:
        """Return the penalty, rank and seed of its `FeatureMap`."""
        return "rkhs", None, 0

    def _options(self) -> SolverOptions:
        shrinking = getattr(self, "shrinking", True)
        return SolverOptions(self.tol, self.max_iter, self.cache_size, shrinking, self.n_threads)

    def _check_parameters(self) -> None:
        values = {name: getattr(self, name) for name in self._parameter_rules}
        check_parameters(type(self).__name__, self._parameter_rules, values)

    # From the engine's fit to attributes

    def _refine(self, fit: Fit) -> Fit:
        """Return the fit with any change to its biases or its rule that the solution calls for."""
        return fit

    def _adopt(self, fit: Fit, summary: TrainingSummary) -> None:
        self._set_fitted(self._attributes(fit, summary))

    def _attributes(self, fit: Fit, summary: TrainingSummary) -> dict[str, Any]:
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
        return attributes | summary.column_attributes()

    def _warn(self, planes: Planes) -> None:
        if self.converged_:
            return
        advice = [INFINITE_COST_ADVICE] if has_infinite_cost(planes.problems) else []
        warn_unless_converged(type(self).__name__, planes.summary, *advice)

    def _unfitted_copy(self: _Self) -> _Self:
        """Return a copy that shares the parameters' values, which is far cheaper than a clone."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self._other_attributes())
        return copy

    # Predicting

    def _current_model(self) -> Model:
        """Return the model, under any parameter that can be changed without fitting again."""
        return self._model

    def _scores(self, X: Matrix) -> Floats:
        return self._current_model().decision_function(X, self.n_threads)

    def _apply(self, method: Callable[[Matrix], NDArray[Any]], X: Any) -> NDArray[Any]:
        """Check the rows, and give them to one of this estimator's methods."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if is_dask_array(X):
            X = with_whole_rows(X)
            no_rows = np.empty((0, X.shape[1]))
            check_new_rows(self, np.zeros((1, X.shape[1])))
            return map_row_chunks(_apply_named, (self, method.__name__), X, method(no_rows))
        if self._width_is_open and (width := np.shape(X)[-1:]) > (self.n_features_in_,):
            wider = self._with_width(*width)
            return wider._apply(getattr(wider, method.__name__), X)
        X = check_new_rows(self, X)
        n_rows, n_planes = count_rows(X), self._model.rule.n_planes
        if not self.verbose or len(chunks := list(row_chunks(n_rows, n_planes))) == 1:
            return method(X)
        parts = []
        with progress_bar("Predicting", n_rows, True) as bar:
            for chunk in chunks:
                parts.append(method(take_rows(X, chunk)))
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

    def _linear_weights(self) -> Matrix:
        """Return `coef_`, read-only since changing it would not change the predictions."""
        check_is_fitted(self)
        if self._model.expansion.kernel.name != "linear":
            raise AttributeError("coef_ is only available with the linear kernel.")
        weights = self._model.expansion.weights
        if not isinstance(weights, np.ndarray):
            return weights.copy()
        weights = weights.view()
        weights.flags.writeable = False
        return weights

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
        return state | self._column_state()

    @abstractmethod
    def _stored_rule(self, reader: StateReader) -> DecisionRule:
        """Return the rule of a state."""

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        rule, columns = self._stored_rule(reader), reader.columns()
        expansion = read_expansion(reader, columns.get("n_features_in_"), rule.n_planes)
        if expansion.kernel.is_radial and not reader.is_pickle and _fills_in(expansion.rows):
            reader.refuse("rows", "would take too much memory")
        if "width_is_open" in reader:
            columns["_width_is_open"] = reader.scalar("width_is_open", bool)
        if "first_index" in reader:
            columns["_first_index"] = reader.scalar("first_index", int)
            if columns["_first_index"] not in (0, 1):
                reader.refuse("first_index", "is neither 0 nor 1")
        return columns | {
            "_model": Model(expansion, rule),
            "_has_row_weights": reader.scalar("has_row_weights", bool),
            "n_iter_": reader.array("n_iter", "iu", (rule.n_planes,)),
            "converged_": reader.scalar("converged", bool),
            "kkt_violation_": reader.scalar("kkt_violation", float),
        }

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


def _fills_in(rows: Matrix) -> bool:
    """Whether sparse rows would grow out of all proportion when a radial kernel centres them.

    The core subtracts the medians of an even sample of rows (kernel/layout.cpp). If those rows are
    dense and the rest empty, a small file asks for gigabytes. The limit is the C++ loader's.
    """
    if not sp.issparse(rows) or (n_rows := rows.shape[0]) <= _CENTRE_SAMPLE:
        return False
    sample = rows[(2 * np.arange(_CENTRE_SAMPLE) + 1) * n_rows // (2 * _CENTRE_SAMPLE)]
    counts = np.unique(sample.indices, return_counts=True)[1]
    return int(np.sum(2 * counts >= _CENTRE_SAMPLE)) * n_rows > 64 * rows.nnz + 2**20


def _apply_named(method: tuple[KernelEstimator, str], X: Matrix) -> NDArray[Any]:
    estimator, name = method
    return estimator._apply(getattr(estimator, name), X)
