"""Makes an estimator's methods for new rows lazy on Dask collections."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_outlier_detector
from sklearn.utils.validation import check_is_fitted

from pytsvm._support._arrays import Rows, is_dask
from pytsvm._support._dask import map_row_chunks
from pytsvm._support._pipelines import final_step

_Method = TypeVar("_Method", bound=Callable[..., NDArray[Any]])


def lazy_on_dask(method: _Method) -> _Method:
    """Given a Dask array or frame, the method returns a Dask array and computes nothing."""

    @functools.wraps(method)
    def answer(model: Any, X: Any) -> Any:
        if not is_dask(X):
            return method(model, X)
        check_is_fitted(model)
        name = method.__name__
        return map_row_chunks(_answer_chunk, (model, name), X, _no_answers(model, name))

    return cast(_Method, answer)


def _answer_chunk(job: tuple[Any, str], X: Rows) -> NDArray[Any]:
    model, name = job
    return np.asarray(getattr(model, name)(X))


def _no_answers(model: Any, name: str) -> NDArray[Any]:
    """Return an empty array with the type and the columns of a method's result."""
    classes = getattr(model, "classes_", np.empty(0))
    width = len(classes)
    if name == "predict":
        return np.empty(0, dtype=int) if is_outlier_detector(model) else classes[:0]
    if name == "accepts":
        return np.empty(0, dtype=bool)
    if name == "predict_interval":
        return np.empty((0, 2))
    if name == "decision_function":
        if width <= 2:
            return np.empty(0)
        last = final_step(getattr(model, "estimator_", model))
        if getattr(last, "decision_function_shape", None) == "ovo" and len(last.classes_) > 2:
            width = len(last.classes_) * (len(last.classes_) - 1) // 2
    return np.empty((0, width))
