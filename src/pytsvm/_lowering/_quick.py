"""A few rows through a Pipeline's predictor, which spares them milliseconds of pandas and checks.

This is only for Pipelines that it answers bit for bit as their own methods do.
"""

import operator
import weakref
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import is_frame
from pytsvm._lowering._lower import known_name, lower
from pytsvm._predictor import FEW_ROWS, Classes, Planes, Predictor

# scikit-learn's other classes sum in another order, or refuse rows that a predictor takes.
_EXACT_CLASSES = ("Pipeline", "FrozenEstimator", "StandardScaler", "TransformedTargetRegressor")


class _Shortcut(NamedTuple):
    predictor: Predictor | None
    methods: frozenset[str]
    classes: NDArray[Any] | None
    # Each collection of attributes or steps in the Pipeline, and what it held when it was lowered.
    contents: list[tuple[Collection[Any], list[Any]]]

    def is_current(self) -> bool:
        """Return whether no part has been refitted, replaced or given another parameter."""
        return all(
            len(now) == len(then) and all(map(operator.is_, now, then))
            for now, then in self.contents
        )


# They are kept outside the Pipelines, so that no copy or pickle has one.
_SHORTCUTS: weakref.WeakKeyDictionary[Any, _Shortcut] = weakref.WeakKeyDictionary()


def quickly(pipeline: Any, method: str, X: Any) -> NDArray[Any] | None:
    """Return what a method of a fitted Pipeline would, or None if that method has to be called."""
    is_table = is_frame(X) or (type(X) is np.ndarray and X.dtype.kind in "biuf" and X.ndim == 2)
    if not (is_table and 0 < len(X) <= FEW_ROWS and known_name(pipeline) == "Pipeline"):
        return None
    shortcut = _SHORTCUTS.get(pipeline)
    if shortcut is None or not shortcut.is_current():
        shortcut = _SHORTCUTS[pipeline] = _shortcut(pipeline)
    predictor = shortcut.predictor
    if predictor is None or method not in shortcut.methods:
        return None
    if (predictor.columns.kinds or predictor.columns.durations) and not is_frame(X):
        return None
    try:
        if method == "predict" and shortcut.classes is not None:
            return shortcut.classes.take(predictor.classify(X, n_threads=1))
        return getattr(predictor, method)(X, n_threads=1)
    except ValueError:
        return None  # the Pipeline says what is wrong with the rows, as it does for many


def _shortcut(pipeline: Any) -> _Shortcut:
    parts = list(_parts(pipeline))
    holders = [part if isinstance(part, list) else vars(part).values() for part in parts]
    contents = [(holder, list(holder)) for holder in holders]
    predictor = _exact_predictor(pipeline, parts)
    if predictor is None:
        return _Shortcut(None, frozenset(), None, contents)
    methods = {"predict"}
    if isinstance(predictor.output, Classes):
        methods.add("decision_function")
    if predictor.has_probabilities:
        methods.add("predict_proba")
    return _Shortcut(predictor, frozenset(methods), getattr(pipeline, "classes_", None), contents)


def _exact_predictor(pipeline: Any, parts: list[Any]) -> Predictor | None:
    # A TableEncoder reads a frame as a predictor does, and hands on doubles without gaps.
    if type(pipeline.steps[0][1]).__name__ != "TableEncoder":
        return None
    for part in parts:
        if known_name(part) not in ("", *_EXACT_CLASSES) or getattr(part, "_training_dim", 1) != 1:
            return None
    try:
        predictor = lower(pipeline)
    except ValueError:
        return None
    # Sparse rows are summed in another order, and NumPy's exponential is not the C library's.
    is_dense = all(
        isinstance(model, Planes) and isinstance(model.rows, np.ndarray)
        for model in predictor.models
    )
    is_exact = is_dense and not getattr(predictor.output, "exponential", False)
    return predictor if is_exact and not predictor.columns.open else None


def _parts(value: Any) -> Iterator[Any]:
    """Yield each estimator in a value, and each list that holds one."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        for attribute in vars(value).values():
            yield from _parts(attribute)
    elif isinstance(value, list | tuple):
        inner = [part for entry in value for part in _parts(entry)]
        if inner and isinstance(value, list):
            yield value
        yield from inner
