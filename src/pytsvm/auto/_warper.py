"""The transformer that learns a rising function of each column."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pytsvm import _core
from pytsvm._engine import SolverOptions, landmark_seed
from pytsvm._lowering import Transform, columns_of
from pytsvm._predictor import PiecewiseLinear, integers
from pytsvm._support import (
    RANDOM_STATE,
    Floats,
    Indices,
    Matrix,
    StatefulEstimator,
    StateReader,
    canonical_csr,
    check_class_count,
    check_labels,
    check_order,
    check_parameters,
    check_targets,
    encode_labels,
    is_sparse,
    one_of,
    progress_bar,
    public_in,
    single_threaded_blas,
    usable_threads,
)
from pytsvm.auto._importance import column_effects
from pytsvm.auto._inputs import check_row_weights, require_targets
from pytsvm.auto._target import TargetMap
from pytsvm.auto._units import find_units, group_numbers

# The warp is learnt on a sample of at most so many rows, and of about so many entries.
_MOST_ROWS = 100_000
_MOST_ENTRIES = 3_000_000
_FEWEST_SAMPLED_ROWS = 4000
_IMPORTANCE_ROWS = 500
# Ridge regression follows a wild target, so the loss sees none beyond so many spreads.
_WILDEST_TARGET = 8.0
_LEAST_WEIGHT = 1e-30  # beside a largest of 1


@public_in("pytsvm")
class ColumnWarper(OneToOneFeatureMixin, TransformerMixin, StatefulEstimator):
    """Stretch and squeeze each column so that distances tell which rows have like targets.

    Each column gets a rising, piecewise-linear function, which is constant beyond the training
    rows. It is steep where a change in the column matters, and nearly flat for a column that does
    not. The functions minimise the leave-one-out loss of kernel ridge regression with the Laplace
    kernel. Warped rows are about 1 apart, and sparse rows stay sparse.

    Parameters
    ----------
    task : {"auto", "classification", "regression"}, default="auto"
        Whether ``y`` holds classes or numbers. "auto" takes text and booleans for classes, and
        also whole numbers that have at most 10 values, or at most the root of the count of rows.
    n_threads : int, default=None
        The most threads to use. None means every core. The result does not depend on it.
    random_state : int, RandomState or None, default=0
        Draws the batches of rows. None is a fixed seed too.

    Attributes
    ----------
    knots_, values_ : list of ndarray
        Column ``j`` becomes ``np.interp(x, knots_[j], values_[j])``.
    feature_importances_ : ndarray of shape (n_features,)
        How much each column moves a smooth fit of the target on the warped rows. They sum to 1.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame whose names are strings.

    Examples
    --------
    >>> import numpy as np
    >>> from pytsvm import ColumnWarper
    >>> X = np.random.RandomState(0).normal(size=(300, 4))
    >>> int(ColumnWarper().fit(X, X[:, 2] > 0).feature_importances_.argmax())
    2
    """

    # The knots of all columns, end to end, and where each column's knots start.
    _knots: Floats
    _values: Floats
    _offsets: NDArray[np.int64]
    feature_importances_: Floats

    def __init__(
        self, task: str = "auto", n_threads: int | None = None, random_state: Any = 0
    ) -> None:
        self.task = task
        self.n_threads = n_threads
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "ColumnWarper":
        """Learn the functions.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, with no gaps.
        y : array-like of shape (n_samples,)
            Labels or numbers.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss, which may stand for its class's weight. A row of weight 0
            takes no part.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group, such as a patient, are left out together, so that the warp does not
            learn to recognise the group. So are the copies of a row.

        Returns
        -------
        self
            The fitted transformer.
        """
        self._check_parameters()
        require_targets(self, y)
        check_order(X=X, sample_weight=sample_weight, groups=groups)
        # scikit-learn's checks write the columns' names into the estimator that they are given.
        recorder = type(self)()
        X = recorder._check_rows(X, reset=True)
        n_rows = X.shape[0]
        has_classes = _holds_classes(y) if self.task == "auto" else self.task == "classification"
        targets: NDArray[Any]
        if has_classes:
            classes, targets = encode_labels(check_labels(y))
            check_class_count(classes)
        else:
            targets = check_targets(y)
        weights = check_row_weights(sample_weight, n_rows, len(targets))
        learnt = self._learn(X, targets, has_classes, weights, group_numbers(groups, n_rows))
        self._set_fitted(learnt | recorder._column_attributes())
        return self

    def _learn(
        self,
        X: Matrix,
        targets: NDArray[Any],
        has_classes: bool,
        weights: Floats,
        groups: Indices | None,
        sources: Indices | None = None,
        verbose: bool = False,
    ) -> dict[str, Any]:
        """Return the fitted attributes, from checked input.

        Columns that have the same number in `sources` share a part of their weight.
        """
        seed, n_columns = landmark_seed(self.random_state), X.shape[1]
        rows, weights = _sample(weights / weights.max(), _affordable_rows(X), seed)
        X, targets = X[rows], targets[rows]
        if not has_classes:
            standardised = TargetMap.of(targets, log=False).forward(targets)
            targets = np.clip(standardised, -_WILDEST_TARGET, _WILDEST_TARGET)
        units = find_units(X, None if groups is None else groups[rows])
        if sources is None:
            sources = np.arange(n_columns)
        sources = np.unique(sources, return_inverse=True)[1]
        with progress_bar("Warping the columns", 1.0, verbose) as bar, single_threaded_blas:
            settings = SolverOptions(n_threads=self.n_threads).native(bar.update)
            offsets, knots, values = _core.learn_warp(
                X, targets, has_classes, weights, units, sources, seed, settings
            )
            few, weights = _sample(weights, _IMPORTANCE_ROWS, seed ^ 1)
            warped = _warped(X[few], offsets, knots, values, 1)
            effects = column_effects(warped, targets[few], has_classes, weights)
        return {
            "_offsets": offsets,
            "_knots": knots,
            "_values": values,
            "feature_importances_": shares_of(effects),
            "n_features_in_": n_columns,
        }

    def transform(self, X: Any) -> Matrix:
        """Warp rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray or CSR matrix of shape (n_samples, n_features)
            The warped rows.
        """
        check_is_fitted(self)
        X = self._check_rows(X, reset=False)
        return _warped(X, self._offsets, self._knots, self._values, usable_threads(self.n_threads))

    @property
    def knots_(self) -> list[Floats]:
        check_is_fitted(self)
        return np.split(self._knots.copy(), self._offsets[1:-1])

    @property
    def values_(self) -> list[Floats]:
        check_is_fitted(self)
        return np.split(self._values.copy(), self._offsets[1:-1])

    def _check_rows(self, X: Any, reset: bool) -> Matrix:
        if is_sparse(X):
            X = canonical_csr(X, "X")
        with np.errstate(over="ignore", invalid="ignore"):
            return validate_data(
                self, X, reset=reset, accept_sparse="csr", dtype=np.float64, order="C"
            )

    def _check_parameters(self) -> None:
        rules = {
            "task": one_of("auto", "classification", "regression"),
            "random_state": RANDOM_STATE,
        }
        check_parameters(type(self).__name__, rules, vars(self))
        usable_threads(self.n_threads)

    def _lower(self) -> Transform:
        step = PiecewiseLinear(integers(self._offsets), self._knots, self._values)
        return Transform(columns_of(self), (step,))

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        return self._column_state() | {
            "offsets": self._offsets,
            "knots": self._knots,
            "values": self._values,
            "importances": self.feature_importances_,
        }

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        n_columns = reader.scalar("n_features", int, 1)
        offsets = reader.array("offsets", "iu", (n_columns + 1,)).astype(np.int64)
        if offsets[0] != 0 or (offsets[1:] <= offsets[:-1]).any():
            reader.refuse("offsets", "does not give each column a knot")
        knots, values = (reader.array(key, "f", (offsets[-1],)) for key in ("knots", "values"))
        if not np.delete(knots[1:] > knots[:-1], offsets[1:-1] - 1).all():
            reader.refuse("knots", "does not rise within each column")
        zeros = np.zeros((1, n_columns))
        if _core.piecewise_linear(zeros, offsets, knots, values).any():
            reader.refuse("values", "is not 0 at 0")
        return reader.columns() | {
            "_offsets": offsets,
            "_knots": knots,
            "_values": values,
            "feature_importances_": reader.array("importances", "f", (n_columns,)),
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def shares_of(amounts: Floats) -> Floats:
    """Return shares that sum to 1, and that are equal if there is nothing to share."""
    total = amounts.sum()
    return amounts / total if total > 0 else np.full(len(amounts), 1 / len(amounts))


def _holds_classes(y: Any) -> bool:
    values = np.asarray(y)
    if values.dtype.kind not in "iufO":
        return True
    if values.dtype.kind == "O" and any(isinstance(value, str) for value in values.flat):
        return True
    distinct = np.unique(check_targets(y))
    is_whole = bool((distinct == np.floor(distinct)).all())
    return is_whole and 2 <= len(distinct) <= max(10, math.isqrt(len(values)))


def _warped(X: Matrix, offsets: Indices, knots: Floats, values: Floats, n_threads: int) -> Matrix:
    warped = _core.piecewise_linear(X, offsets, knots, values, n_threads)
    if is_sparse(X):
        return sp.csr_matrix((warped, X.indices.copy(), X.indptr.copy()), shape=X.shape)
    return warped


def _affordable_rows(X: Matrix) -> int:
    n_entries = X.count_nonzero() if is_sparse(X) else np.count_nonzero(X)
    affordable = _MOST_ENTRIES * X.shape[0] // max(n_entries, 1)
    return min(max(affordable, _FEWEST_SAMPLED_ROWS), _MOST_ROWS)


def _sample(weights: Floats, size: int, seed: int) -> tuple[Indices, Floats]:
    """Return at most so many rows, and weights under which they stand for all the rows.

    This is priority sampling, as for the batches: a rare class of great weight is kept whole.
    """
    rows = np.flatnonzero(weights)
    weights = np.maximum(weights[rows], _LEAST_WEIGHT)
    if len(rows) <= size:
        return rows, weights
    keys = (1 - np.random.RandomState(seed).random_sample(len(rows))) / weights
    order = np.argpartition(keys, size)
    kept = np.sort(order[:size])
    return rows[kept], np.maximum(weights[kept], 1 / keys[order[size]])
