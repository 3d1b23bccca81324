"""From a fitted estimator to its `Predictor`.

pytsvm's own classes have a method `_lower`, which returns a `Predictor`, or a `Transform` if the
class is a transformer. scikit-learn's classes are in the table here.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pytsvm._lowering import _calibration, _categories, _numeric
from pytsvm._lowering._outputs import constant_predictor, with_scaled_target
from pytsvm._lowering._transform import (
    CannotLower,
    Transform,
    before,
    columns_of,
    side_by_side,
    with_names_of,
)
from pytsvm._predictor import Affine, Branches, Columns, Predictor
from pytsvm._support import has_own_rule

if TYPE_CHECKING:
    from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
    from sklearn.dummy import DummyClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import (
        FunctionTransformer,
    )


def lower(model: Any) -> Predictor:
    """Return the function that a fitted model computes, or raise `CannotLower`."""
    lowered = _lower(model)
    if not isinstance(lowered, Predictor):
        raise CannotLower(f"A {type(model).__name__} transforms rows, and predicts nothing.")
    return lowered


def refuse_uncertified_steps(model: Any) -> None:
    """A file would state the certificate of a Pipeline's last step as that of all its steps."""
    steps = _flat_steps(model)
    if len(steps) > 1 and hasattr(steps[-1], "certificate_"):
        outer, name = type(steps[0]).__name__, type(steps[-1]).__name__
        raise ValueError(
            f"The certificate of this {name} does not cover the {outer} before it, which may have "
            f"learnt from the certifying rows. Put the steps inside, as {name}(make_pipeline("
            f"{outer}(), model)), and fit that."
        )


def lower_transformer(transformer: Any) -> Transform:
    lowered = _lower(transformer)
    if not isinstance(lowered, Transform):
        raise CannotLower(f"A {type(transformer).__name__} does not transform rows.")
    return lowered


def _lower(estimator: Any) -> Predictor | Transform:
    name = type(estimator).__name__
    lowering = _LOWERINGS.get(known_name(estimator), getattr(type(estimator), "_lower", None))
    if lowering is None and hasattr(estimator, "best_estimator_"):
        raise CannotLower(f"A {name} is a search. Use its best_estimator_.")
    if lowering is None:
        known = ", ".join(each for each in _LOWERINGS if each != "DummyClassifier")
        raise CannotLower(f"A {name} is not one of pytsvm's classes, nor one of {known}.")
    if has_own_rule(estimator):
        raise CannotLower(f"This {name} computes its results by Python code of its own.")
    if lowering is not _pipeline:
        check_is_fitted(estimator)
    return lowering(estimator)


def known_name(estimator: object) -> str:
    """Return the name of its class if that is scikit-learn's own, and no user's subclass.

    Going by name spares every fit the import of all these classes.
    """
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else ""


def _flat_steps(estimator: Any) -> list[Any]:
    if known_name(estimator) == "FrozenEstimator":
        return _flat_steps(estimator.estimator)
    if known_name(estimator) == "Pipeline":
        return [step for _, inner in estimator.steps for step in _flat_steps(inner)]
    return [] if estimator is None or estimator == "passthrough" else [estimator]


def _pipeline(pipeline: Pipeline) -> Predictor | Transform:
    steps = _flat_steps(pipeline)
    if not steps:
        raise CannotLower("A Pipeline has no step but 'passthrough'.")
    lowered: Any = _lower(steps.pop())
    for step in reversed(steps):
        if known_name(step) == "SimpleImputer" and lowered.columns.has("text"):
            lowered = _categories.after_imputer(step, lowered)
        else:
            lowered = before(lower_transformer(step), lowered)
    return lowered


def _column_transformer(transformer: ColumnTransformer) -> Transform:
    parts, weights = [], transformer.transformer_weights or {}
    for name, fitted, _ in transformer.transformers_:
        columns = transformer._transformer_to_input_indices[name]
        if fitted == "drop" or len(columns) == 0:
            continue
        part = Transform(Columns(len(columns)), ())
        if _flat_steps(fitted):
            part = lower_transformer(fitted)
        if weights.get(name) is not None:
            weighting = Affine(multiply=np.full(part.n_outputs, weights[name], dtype=float))
            part = replace(part, steps=(*part.steps, weighting))
        parts.append((columns, part))
    kinds, shared, branches = side_by_side(transformer.n_features_in_, parts)
    durations = tuple(int(own[j]) for own, part in parts for j in part.columns.durations)
    zones = tuple((int(own[j]), has) for own, part in parts for j, has in part.columns.zones)
    whole = replace(columns_of(transformer, kinds), durations=durations, zones=zones)
    return Transform(whole, (*shared, Branches(tuple(branches))))


def _identity(transformer: FunctionTransformer) -> Transform:
    """A ColumnTransformer puts one of these in the place of "passthrough"."""
    if transformer.func is not None:
        raise CannotLower("A FunctionTransformer's function is Python code.")
    return Transform(columns_of(transformer), ())


def _scaled_target(model: TransformedTargetRegressor) -> Predictor:
    scaler = model.transformer_
    if known_name(scaler) != "StandardScaler":
        raise CannotLower(
            f"A TransformedTargetRegressor transforms its target by a {type(scaler).__name__}, "
            "and not by a StandardScaler."
        )
    scale = scaler.scale_[0] if scaler.with_std else 1.0
    centre = scaler.mean_[0] if scaler.with_mean else 0.0
    return with_names_of(model, with_scaled_target(lower(model.regressor_), scale, centre))


def _dummy(model: DummyClassifier) -> Predictor:
    if len(model.classes_) > 1:
        raise CannotLower("A DummyClassifier of several classes is not one of pytsvm's models.")
    return constant_predictor(Columns(1, open=True), model.classes_)


_LOWERINGS: dict[str, Callable[[Any], Predictor | Transform]] = {
    "Pipeline": _pipeline,
    "FrozenEstimator": _pipeline,
    "ColumnTransformer": _column_transformer,
    "FunctionTransformer": _identity,
    "OneHotEncoder": _categories.one_hot_encoder,
    "SimpleImputer": _numeric.imputer,
    "StandardScaler": _numeric.standard_scaler,
    "MinMaxScaler": _numeric.min_max_scaler,
    "PCA": _numeric.pca,
    "TransformedTargetRegressor": _scaled_target,
    "CalibratedClassifierCV": functools.partial(_calibration.calibrated, lower=lower),
    "DummyClassifier": _dummy,
}
