"""A regressor whose target is scaled by scikit-learn's `TransformedTargetRegressor`."""

import dataclasses
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from pytsvm._support import Floats, final_prefix, final_step, transformers, with_final_step
from pytsvm.certificates._parts import reads_targets

_INNER = "regressor__"
# Outside these sizes, the squares of the targets could leave the range of a double.
_SMALLEST, _LARGEST = 1e-100, 1e100


def with_scaled_target(regressor: BaseEstimator) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(regressor=regressor, transformer=StandardScaler())


def without_target_transformer(model: BaseEstimator) -> BaseEstimator:
    """Put the regressor, fitted or not, in the place of a last step that transforms its target."""
    final = final_step(model)
    if type(final) is not TransformedTargetRegressor or final.regressor is None:
        return model
    return with_final_step(model, getattr(final, "regressor_", final.regressor))


def regressor_prefix(model: BaseEstimator) -> str:
    """Return what `set_params` wants before the name of a parameter of the innermost regressor."""
    if without_target_transformer(model) is model:
        return final_prefix(model)
    return final_prefix(model) + _INNER + final_prefix(final_step(model).regressor)


@dataclasses.dataclass(frozen=True)
class TargetScaling:
    """Takes the target's scaler out of a model, and puts it back once the rest is fitted.

    The prior rows fit the scaler, which is then a constant. In between, the candidates are plain
    models of the scaled target, so they share their kernels, and an SVR's tube can be counted.
    """

    model: BaseEstimator  # as it was given
    scaler: StandardScaler | None = None  # once it is fitted

    @classmethod
    def of(cls, model: BaseEstimator, candidates: list[dict[str, Any]]) -> "TargetScaling | None":
        """Return None unless every candidate scales its target alike, in its last step alone."""
        if without_target_transformer(model) is model:
            return None
        final, prefix = final_step(model), final_prefix(model)
        is_scaler = type(final.transformer) is StandardScaler
        changes_step = any(
            (name.startswith(prefix) and not name.startswith(prefix + _INNER))
            or prefix.startswith(f"{name}__")
            or name.rpartition("__")[2] == "steps"
            for params in candidates
            for name in params
        )
        others = [{k: v for k, v in c.items() if not k.startswith(prefix)} for c in candidates]
        if not is_scaler or final.func or final.inverse_func or changes_step:
            return None
        return None if reads_targets([transformers(model), others]) else cls(model)

    @classmethod
    def of_fitted(cls, model: BaseEstimator) -> "TargetScaling | None":
        scaling = cls.of(model, [])
        return scaling and cls(model, final_step(model).transformer_)

    @property
    def unit(self) -> float:
        """What a step of 1 in the scaled target is in the target's own units."""
        assert self.scaler is not None
        return float(self.scaler.scale_[0]) if self.scaler.with_std else 1.0

    def scaled(self, y: Floats) -> Floats:
        assert self.scaler is not None
        return np.ravel(self.scaler.transform(y[:, None].copy())) if len(y) else y

    def unscaled(self, predicted: Floats) -> Floats:
        assert self.scaler is not None
        return np.ravel(self.scaler.inverse_transform(predicted[:, None].copy()))

    def inner_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """Rename parameters of the given model to those of the model without the scaler."""
        prefix = final_prefix(self.model)
        return _renamed(params, prefix + _INNER, prefix)

    def outer_params(self, params: dict[str, Any]) -> dict[str, Any]:
        prefix = final_prefix(self.model)
        return _renamed(params, prefix, prefix + _INNER)

    def fitted(self, y_prior: Floats) -> "TargetScaling":
        scaler, size = clone(final_step(self.model).transformer), np.abs(y_prior).max()
        if size == 0 or _SMALLEST < size < _LARGEST or not scaler.with_std:
            return TargetScaling(self.model, scaler.fit(y_prior[:, None]))
        scaler.fit(y_prior[:, None] / size)
        with np.errstate(over="ignore", under="ignore"):
            scaler.var_ = scaler.var_ * size * size
        scaler.mean_, scaler.scale_ = scaler.mean_ * size, scaler.scale_ * size
        return TargetScaling(self.model, scaler)

    def put_back(self, fitted: BaseEstimator) -> BaseEstimator:
        """Return the whole fitted model, from the one that was fitted on the scaled target."""
        place = final_prefix(self.model).removesuffix("__")
        regressor = fitted.get_params()[place] if place else fitted
        step = clone(final_step(self.model)).set_params(regressor=clone(regressor))
        set_fitted_parts(step, regressor, self.scaler, training_dim=1)
        return (
            with_final_step(fitted, final_step(fitted)).set_params(**{place: step})
            if place
            else step
        )


def set_fitted_parts(
    step: TransformedTargetRegressor,
    regressor: BaseEstimator,
    scaler: StandardScaler,
    training_dim: int,
) -> None:
    """Set the attributes that the step's own `fit` would."""
    step.regressor_, step.transformer_, step._training_dim = regressor, scaler, training_dim
    if hasattr(regressor, "feature_names_in_"):
        step.feature_names_in_ = regressor.feature_names_in_


def _renamed(params: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new + k[len(old) :] if k.startswith(old) else k: v for k, v in params.items()}
