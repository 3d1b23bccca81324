"""The estimators that give each cell a kernel model of its own."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pytsvm import _core
from pytsvm._lowering import columns_of, lower
from pytsvm._predictor import Predictor, floats
from pytsvm._support import (
    VERBOSE,
    Floats,
    StatefulEstimator,
    StateReader,
    check_parameters,
    map_in_threads,
    progress_bar,
    public_in,
    require_memory,
    take_rows,
    usable_threads,
)
from pytsvm.cells._centres import find_centres
from pytsvm.cells._fitting import (
    CLASSIFIERS,
    REGRESSORS,
    FittedCell,
    check_estimator,
    fit_cells,
    settled,
)
from pytsvm.cells._partition import check_centres
from pytsvm.estimators import KernelEstimator, check_new_rows, check_training_data, weigh

_Self = TypeVar("_Self", bound="LocalEstimator")

# Few enough rows for a task to end soon after Ctrl-C.
_ROWS_PER_TASK = 2048
# Below this many rows, starting threads takes longer than predicting.
_ROWS_FOR_THREADS = 500
# What a cell keeps for a plane, even for a constant one.
_BYTES_PER_PLANE = 40

_PARAMETERS = """centres : array-like of shape (n_cells, n_features), default=None
        A row belongs to the cell of its nearest centre. None calls `pytsvm.cells.find_centres`
        on the training rows, which makes cells of about 2,000 rows.
    n_threads : int, default=None
        The cells are spread over this many threads. None uses every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    centres_ : ndarray of shape (n_cells, n_features)
        The centres.
    margins_ : ndarray of shape (n_cells,)
        How far outside itself each cell took rows from. See `pytsvm.cells.Partition`.
    estimators_ : list
        Each cell's fitted model. A cell with no rows has that of the nearest cell with some.
    converged_ : bool
        Whether the solver reached ``tol`` in every cell.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the columns, if they had any."""


def _with_shared_docs(cls: type[_Self]) -> type[_Self]:
    if cls.__doc__ is not None:
        cls.__doc__ = cls.__doc__.replace("{shared}", _PARAMETERS)
    return cls


@public_in("pytsvm.cells")
class LocalEstimator(StatefulEstimator):
    """What `LocalSVC` and `LocalSVR` share. They explain the parameters.

    Examples
    --------
    >>> from pytsvm import LocalSVR
    >>> from pytsvm.cells import LocalEstimator
    >>> isinstance(LocalSVR(), LocalEstimator)
    True
    """

    _kinds: ClassVar[tuple[type[KernelEstimator], ...]]

    centres_: Floats
    margins_: Floats
    estimators_: list[KernelEstimator]
    converged_: bool
    _router: _core.Router
    _own_models: list[KernelEstimator | None]
    _fits: dict[bytes, FittedCell]  # for a later fit to reuse; they are not stored

    def __init__(
        self,
        estimator: KernelEstimator | None = None,
        centres: ArrayLike | None = None,
        *,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.centres = centres
        self.n_threads = n_threads
        self.verbose = verbose

    def fit(
        self: _Self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        previous: "LocalEstimator | None" = None,
    ) -> _Self:
        """Fit a model for each cell. It depends on the rows, their order and the parameters alone.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Their labels, or for a regressor their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss. A row of weight 0 takes no part.
        previous : estimator of the same class, default=None
            An earlier fit. Those of its cells whose rows and parameters have not changed are
            reused, which saves time and changes nothing in the result.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        if not (previous is None or isinstance(previous, LocalEstimator)):
            raise ValueError(f"previous must be a {type(self).__name__} or None: {previous!r}.")
        estimator, n_threads = self._estimator(), usable_threads(self.n_threads)
        data = check_training_data(estimator, X, y, sample_weight)
        summary = weigh(getattr(estimator, "class_weight", None), data)[1]
        if self.centres is not None:
            centres = check_centres(self.centres, data.n_features)
        elif data.sample_weight is None or data.sample_weight.all():
            centres = find_centres(data.X, n_threads=n_threads)
        else:
            centres = find_centres(data.X[data.sample_weight > 0], n_threads=n_threads)
        require_memory(
            _BYTES_PER_PLANE * len(centres) * len(data.classes) ** 2,
            f"{len(centres):,} cells of {len(data.classes):,} classes",
            "Use fewer classes or fewer centres.",
        )
        known = getattr(previous, "_fits", {})
        margins, models, fits = fit_cells(
            settled(estimator, data), data, centres, known, n_threads, bool(self.verbose)
        )
        attributes = self._assembled(centres, margins, models)
        self._set_fitted(attributes | summary.column_attributes() | {"_fits": fits})
        return self

    def assemble(self: _Self, cells: Sequence[KernelEstimator | None], margins: ArrayLike) -> _Self:
        """Become the fitted estimator of cells that were fitted elsewhere. It needs `centres`.

        Parameters
        ----------
        cells : sequence
            What `pytsvm.cells.fit_cell` returned for each centre.
        margins : array-like of shape (n_cells,)
            The margins by which the rows were sent to the cells.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        if self.centres is None:
            raise ValueError("To assemble cells, give the estimator their centres.")
        centres, margins = check_centres(self.centres), np.array(margins, np.float64)
        self._set_fitted(self._assembled(centres, margins, list(cells)))
        return self

    def apply(self, X: Any) -> NDArray[np.int32]:
        """Find each row's cell.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The number of the nearest centre, or the lowest number among equally near ones.
        """
        check_is_fitted(self)
        return self._router.route(check_new_rows(self, X), usable_threads(self.n_threads))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row by the model of its cell.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``, or for a regressor numbers.
        """
        return self._by_cell("predict", X)

    def _estimator(self) -> KernelEstimator:
        return self._kinds[0]() if self.estimator is None else self.estimator

    def _check_parameters(self) -> None:
        check_estimator(self._estimator(), self._kinds)
        check_parameters(type(self).__name__, {"verbose": VERBOSE}, {"verbose": self.verbose})
        usable_threads(self.n_threads)

    def _by_cell(self, method: str, X: Any) -> NDArray[Any]:
        """Call a method of each cell's model on that cell's rows."""
        check_is_fitted(self)
        X = check_new_rows(self, X)
        n_rows = X.shape[0]
        n_threads = usable_threads(self.n_threads) if n_rows >= _ROWS_FOR_THREADS else 1
        cells = self._router.route(X, n_threads)
        first = getattr(self.estimators_[cells[0]], method)(take_rows(X, slice(1)))
        if n_rows == 1:
            return first
        found = np.empty((n_rows, *first.shape[1:]), first.dtype)
        # NumPy sorts 16-bit integers in linear time.
        order = np.argsort(cells.astype(np.min_scalar_type(len(self.centres_))), kind="stable")
        ends = np.cumsum(np.bincount(cells))
        tasks = np.split(order, np.union1d(ends, np.arange(0, n_rows, _ROWS_PER_TASK)))

        def predict_rows(rows: NDArray[np.intp]) -> None:
            found[rows] = getattr(self.estimators_[cells[rows[0]]], method)(take_rows(X, rows))
            bar.advance(len(rows))

        is_long = bool(self.verbose) and n_rows > 100 * _ROWS_PER_TASK
        with progress_bar("Predicting", n_rows, is_long) as bar:
            map_in_threads(predict_rows, [rows for rows in tasks if len(rows)], n_threads)
        return found

    def _assembled(
        self, centres: Floats, margins: Floats, models: list[KernelEstimator | None]
    ) -> dict[str, Any]:
        """Return the fitted attributes."""
        if len(models) != len(centres) or margins.shape != (len(centres),):
            raise ValueError("There must be one cell and one margin for each centre.")
        present = {cell: model for cell, model in enumerate(models) if model is not None}
        if not present:
            raise ValueError("No cell has any rows.")
        first = next(iter(present.values()))
        for model in present.values():
            is_alike = (
                type(model) is type(self._estimator())
                and getattr(model, "n_features_in_", None) == centres.shape[1]
                and np.array_equal(getattr(model, "classes_", ()), getattr(first, "classes_", ()))
            )
            if not is_alike:
                raise ValueError(
                    f"Every cell must be a fitted {type(self._estimator()).__name__}, with the "
                    "same classes as the others and as many columns as the centres."
                )
        numbers = np.array(list(present))
        nearest = numbers[_core.Router(centres[numbers]).route(centres)].tolist()
        attributes = {
            "centres_": centres,
            "margins_": margins,
            "estimators_": [present.get(cell, present[near]) for cell, near in enumerate(nearest)],
            "converged_": all(model.converged_ for model in present.values()),
            "n_features_in_": centres.shape[1],
            "_router": _core.Router(centres),
            "_own_models": models,
        }
        if hasattr(first, "classes_"):
            attributes["classes_"] = first.classes_
        return attributes

    def _lower(self) -> Predictor:
        cells = [lower(model) for model in self.estimators_]
        models = tuple(cell.models[0] for cell in cells)
        return Predictor(columns_of(self), (), floats(self.centres_), models, cells[0].output)

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        state = {"centres": self.centres_, "margins": self.margins_, "cells": self._own_models}
        return state | self._column_state()

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        columns = reader.columns()
        centres = reader.array("centres", "f", (None, reader.scalar("n_features", int, 1)))
        margins = reader.array("margins", "f", centres.shape[:1])
        return self._assembled(centres, margins, reader.scalar("cells", list)) | columns

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _has_probabilities(local: "LocalSVC") -> bool:
    model = local.estimators_[0] if hasattr(local, "estimators_") else local._estimator()
    return hasattr(model, "predict_proba")


@public_in("pytsvm")
@_with_shared_docs
class LocalSVC(ClassifierMixin, LocalEstimator):
    """A kernel classifier for each cell of a partition, in time that is linear in the rows.

    Each cell learns from its own rows and half as many again from just outside it. All cells have
    the same parameters and the same classes, so their scores mean the same.

    Parameters
    ----------
    estimator : SVC, TwinSVC or LeastSquaresTwinSVC, default=None
        The unfitted model of a cell. None is ``SVC()``. Its ``gamma="scale"`` and
        ``class_weight="balanced"`` are taken from all the rows.
    {shared}
    classes_ : ndarray of shape (n_classes,)
        The labels, in order.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, LocalSVC
    >>> X, y = make_moons(10_000, noise=0.1, random_state=0)
    >>> model = LocalSVC(SVC(kernel="laplace")).fit(X, y)
    >>> len(model.estimators_), model.score(X, y) > 0.99
    (5, True)
    """

    _kinds = CLASSIFIERS
    classes_: NDArray[Any]

    def decision_function(self, X: Any) -> Floats:
        """Score each row by the model of its cell.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for ``classes_[1]``, and ±2 in a cell that has only one of
            them. With more, one score for each class.
        """
        return self._by_cell("decision_function", X)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class. It needs ``SVC(probability=True)``.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``. Each cell is calibrated on its own rows.
        """
        return self._by_cell("predict_proba", X)


@public_in("pytsvm")
@_with_shared_docs
class LocalSVR(RegressorMixin, LocalEstimator):
    """A kernel regressor for each cell of a partition, in time that is linear in the rows.

    Each cell learns from its own rows and half as many again from just outside it.

    Parameters
    ----------
    estimator : SVR, NuSVR or TwinSVR, default=None
        The unfitted model of a cell. None is ``SVR()``. Its ``gamma="scale"`` is taken from all
        the rows.
    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from pytsvm import SVR, LocalSVR
    >>> X = np.random.default_rng(0).uniform(-3, 3, (10_000, 2))
    >>> y = np.sin(X).sum(axis=1)
    >>> LocalSVR(SVR(kernel="laplace")).fit(X, y).score(X, y) > 0.99
    True
    """

    _kinds = REGRESSORS
