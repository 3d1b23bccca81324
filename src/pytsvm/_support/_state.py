"""A fitted model as a flat dict of arrays and scalars, which is checked on the way back in."""

import math
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from pytsvm._support._arrays import Matrix, is_sparse
from pytsvm._support._sparse import check_compressed

# The version of the states, in model files and in pickles alike.
FORMAT = 3

Shape = tuple[int | None, ...]  # None stands for any length


class StateReader:
    """Hands out the entries of a state, each with its type and shape checked."""

    def __init__(self, state: Mapping[str, Any], is_pickle: bool = False) -> None:
        self._state = state
        self.is_pickle = is_pickle

    def __contains__(self, key: str) -> bool:
        return key in self._state

    def refuse(self, key: str, fault: str) -> NoReturn:
        raise ValueError(f"The model's state is inconsistent: {key!r} {fault}.")

    def scalar(self, key: str, kind: type, lowest: float = -math.inf) -> Any:
        value = self.entry(key)
        if kind is float and type(value) is int and abs(value) < 2**63:
            value = float(value)
        if type(value) is not kind:
            self.refuse(key, f"is not of type {kind.__name__}")
        if isinstance(value, (int, float)) and not lowest <= value < math.inf:
            self.refuse(key, "is out of range")
        return value

    def array(self, key: str, kinds: str, shape: Shape) -> NDArray[Any]:
        value = self.entry(key)
        if not isinstance(value, np.ndarray) or value.dtype.kind not in kinds:
            self.refuse(key, "is not an array of the right type")
        self._check_shape(key, value, shape)
        if kinds == "f":
            value = np.ascontiguousarray(value, dtype=np.float64)
            self._check_finite(key, value)
        return value

    def matrix(self, key: str, shape: Shape) -> Matrix:
        value = self.entry(key)
        if not is_sparse(value):
            return self.array(key, "f", shape)
        if value.format != "csr" or value.dtype != np.float64:
            self.refuse(key, "is not a CSR matrix of doubles")
        self._check_shape(key, value, shape)
        check_compressed(value, f"The model's {key!r}")
        self._check_finite(key, value.data)
        if not value.has_canonical_format:
            self.refuse(key, "has unsorted or repeated indices")
        return value

    def classes(self) -> NDArray[Any]:
        classes = self.array("classes", "biufUSOmMT", (None,))
        try:
            is_sorted = len(classes) >= 2 and bool((classes[:-1] < classes[1:]).all())
        except TypeError:
            is_sorted = False
        # A pickle keeps whatever labels its owner has put in their place.
        if not (is_sorted or self.is_pickle):
            self.refuse("classes", "is not two or more distinct labels in order")
        return classes

    def columns(self) -> dict[str, Any]:
        """Return those of `n_features_in_` and `feature_names_in_` that the state has."""
        found = {}
        if "n_features" in self:
            found["n_features_in_"] = self.scalar("n_features", int, 1)
        if "feature_names" in self:
            names = self.array("feature_names", "UO", (found.get("n_features_in_"),))
            found["feature_names_in_"] = names.astype(object)
        return found

    def column_labels(self) -> list[str] | None:
        """Return the labels of a frame's columns that were no names, if the state has them."""
        if "column_labels" not in self:
            return None
        return list(map(str, self.scalar("column_labels", list)))

    def entry(self, key: str) -> Any:
        if key not in self._state:
            self.refuse(key, "is missing")
        return self._state[key]

    def _check_shape(self, key: str, value: Matrix, shape: Shape) -> None:
        if len(value.shape) != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, value.shape, strict=True)
        ):
            self.refuse(key, f"has shape {value.shape}, not {shape}")

    def _check_finite(self, key: str, values: NDArray[Any]) -> None:
        if not np.isfinite(values).all():
            self.refuse(key, "holds NaN or infinity")
