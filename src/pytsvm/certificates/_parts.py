"""Looks through the parts of a model, at any depth."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags


def reads_targets(value: object) -> bool:
    """Return whether some transformer in it declares that it learns from y."""
    parts = (part for part in _estimators_in(value) if hasattr(part, "__sklearn_tags__"))
    return any(get_tags(part).target_tags.required for part in parts)


def has_frozen_part(value: object) -> bool:
    """Return whether some part of it was fitted elsewhere and ignores `fit`."""
    return any(isinstance(part, FrozenEstimator) for part in _estimators_in(value))


def with_own_parts(value: Any) -> Any:
    """Return a deep copy. A frozen model that has its own way of copying would lose its wrapper."""
    frozen = (part for part in _estimators_in(value) if isinstance(part, FrozenEstimator))
    memo = {id(part): FrozenEstimator(with_own_parts(part.estimator)) for part in frozen}
    return copy.deepcopy(value, memo)


def expects_columns(value: object) -> bool:
    """Return whether some part of it may look for a column by its name or its place."""
    kinds = (ColumnTransformer, FrozenEstimator)
    return any(isinstance(part, kinds) or hasattr(part, "func") for part in _estimators_in(value))


def has_users_code(value: object) -> bool:
    """Return whether some part of it is a function, or a class of neither library."""
    return any(
        getattr(part, "func", None) is not None
        or not type(part).__module__.startswith(("sklearn.", "pytsvm"))
        for part in _estimators_in(value)
    )


def calibrates(model: BaseEstimator) -> bool:
    """Return whether the model was asked for calibrated probabilities."""
    return any(
        isinstance(part, CalibratedClassifierCV) or getattr(part, "probability", False) is True
        for part in _estimators_in(model)
    )


def _estimators_in(value: object) -> Iterator[object]:
    """Walk through parameters, and through lists and grids of them, which `get_params` does not."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        value = value.get_params(deep=False)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for entry in value:
            yield from _estimators_in(entry)
