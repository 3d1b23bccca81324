"""scikit-learn's transformers of numbers, as steps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pytsvm._lowering._transform import CannotLower, Transform, columns_of
from pytsvm._predictor import (
    Affine,
    Branches,
    Clip,
    Fill,
    Gaps,
    Project,
    Select,
    Step,
    floats,
    integers,
)

if TYPE_CHECKING:
    from sklearn.decomposition import PCA
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import MinMaxScaler, StandardScaler


def standard_scaler(scaler: StandardScaler) -> Transform:
    step = Affine(
        subtract=floats(scaler.mean_) if scaler.with_mean else None,
        divide=floats(scaler.scale_) if scaler.with_std else None,
    )
    return Transform(columns_of(scaler), (step,))


def min_max_scaler(scaler: MinMaxScaler) -> Transform:
    steps: list[Step] = [Affine(multiply=floats(scaler.scale_), add=floats(scaler.min_))]
    if scaler.clip:
        steps.append(Clip(*map(float, scaler.feature_range)))
    return Transform(columns_of(scaler), tuple(steps))


def pca(model: PCA) -> Transform:
    # scikit-learn computes the offset and the divisors in the type of the training rows.
    offset = (model.mean_.reshape(1, -1) @ model.components_.T)[0]
    steps: list[Step] = [Project(floats(model.components_), floats(model.mean_), floats(offset))]
    if model.whiten:
        scale = np.sqrt(model.explained_variance_)
        steps.append(Affine(divide=floats(np.maximum(scale, np.finfo(scale.dtype).eps))))
    return Transform(columns_of(model), tuple(steps))


def is_gap(value: object) -> bool:
    """Return whether a value is None, NaN or pandas' NA."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ == "NAType"


def imputer(model: SimpleImputer) -> Transform:
    if any(isinstance(each, str) for each in (model.missing_values, *model.statistics_)):
        raise CannotLower("A SimpleImputer of text is not followed by an encoder.")
    marker = None if is_gap(model.missing_values) else float(model.missing_values)
    statistics = floats([np.nan if is_gap(each) else each for each in model.statistics_])
    kept = np.flatnonzero(~np.isnan(statistics) | model.keep_empty_features)
    # scikit-learn rounds a statistic to the type of the rows that it was fitted on.
    values = floats(statistics[kept].astype(getattr(model, "_fill_dtype", float)))
    steps: tuple[Step, ...] = (Fill(values, marker),)
    if len(kept) < len(statistics):
        steps = (Select(integers(kept)), *steps)
    if model.add_indicator and len(model.indicator_.features_):
        steps = (Branches((steps, (Select(integers(model.indicator_.features_)), Gaps(marker)))),)
    if marker is not None and (single := _in_single_precision(model)) != marker:
        steps = (Fill(np.full(len(statistics), marker), single), *steps)
    return Transform(columns_of(model), steps)


def _in_single_precision(model: SimpleImputer) -> float:
    """Return the marker as scikit-learn finds it in float32 rows, unless that is a plain number."""
    marker = float(model.missing_values)
    with np.errstate(over="ignore"):
        single = np.array([marker], np.float32)
        is_found = np.isfinite(single[0]) and (single == model.missing_values)[0]
    # 99999999 would become 100000000, which rows of doubles may mean as it stands.
    is_plain = marker.is_integer() and getattr(model, "_fill_dtype", float) != np.float32
    return float(single[0]) if is_found and not is_plain else marker
