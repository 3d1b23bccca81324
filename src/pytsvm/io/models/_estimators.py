"""Estimators as JSON: the part of a model file that only Python reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from pytsvm.certificates import Certificate
from pytsvm.io.models._stored_models import STORED_MODELS
from pytsvm.io.models._values import ValueReader, ValueWriter

_NAMES = {stored.cls: name for name, stored in STORED_MODELS.items()}
_SELECTOR_FIELDS = ("pattern", "dtype_include", "dtype_exclude")


def is_model(value: object) -> bool:
    # By exact class: a subclass may predict in another way, and would not come back as itself.
    return type(value) in _NAMES


def is_fitted(model: BaseEstimator) -> bool:
    if isinstance(model, FrozenEstimator):
        return is_fitted(model.estimator)
    if isinstance(model, Pipeline):
        return all(is_fitted(step) for _, step in model.steps if hasattr(step, "fit"))
    return any(name.endswith("_") and not name.startswith("_") for name in vars(model))


class EstimatorWriter(ValueWriter):
    has_certificate = False  # whether anything that it has written holds one

    def other(self, value: Any, where: str) -> Any:
        if is_model(value):
            stored = STORED_MODELS[_NAMES[type(value)]]
            return {
                "type": _NAMES[type(value)],
                "params": self.fields(stored.get_params(value), where),
                "state": self.fields(stored.get_state(value), where) if is_fitted(value) else None,
            }
        if isinstance(value, Certificate):
            self.has_certificate = True
            return {"type": "Certificate", "fields": value.to_dict(), "sentence": value.sentence}
        if isinstance(value, np.random.RandomState):
            return {"type": "RandomState", "state": self.encode(value.get_state(), where)}
        if type(value) is make_column_selector:
            fields = {name: getattr(value, name) for name in _SELECTOR_FIELDS}
            return {"type": "column_selector", "fields": self.fields(fields, where)}
        if type(value).__module__.startswith("pandas") and getattr(value, "ndim", None) == 1:
            # An Index of names, or a Series that says which columns to take.
            return self.encode(value.tolist(), where)
        kind = f"{type(value).__module__}.{type(value).__qualname__}"
        raise ValueError(
            f"Cannot save {where}, which is {'a callable' if callable(value) else f'a {kind}'}. "
            f"A model file holds no code, and only these models: {', '.join(STORED_MODELS)}. "
            "Use pickle for others."
        )


class EstimatorReader(ValueReader):
    """Builds no class but those that this package names."""

    def other(self, node: Mapping[str, Any]) -> Any:
        match node["type"]:
            case "Certificate":
                return Certificate.from_dict(node["fields"])
            case "RandomState":
                return _random_state(self.decode(node["state"]))
            case "column_selector":
                return make_column_selector(**self.fields(node["fields"]))
            case name if name in STORED_MODELS:
                model = STORED_MODELS[name].cls(**self.fields(node["params"]))
                if node["state"] is not None:
                    STORED_MODELS[name].set_state(model, self.fields(node["state"]))
                    if not is_fitted(model):
                        raise ValueError(f"a step of a fitted {name} is not fitted")
                return model
        return super().other(node)


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    # NumPy does not check the position, and would read outside the key.
    if not 0 <= state[2] <= len(state[1]) == 624:
        raise ValueError("a random state is out of range")
    random = np.random.RandomState()
    random.set_state(state)
    return random
