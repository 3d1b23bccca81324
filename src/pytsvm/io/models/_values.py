"""Python's values as JSON, with each array set aside under a name.

A JSON object is never a plain mapping: its "type" says what it stands for.
"""

import datetime
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._predictor import STRINGS
from pytsvm._support import check_compressed, is_sparse
from pytsvm.io.models._container import ArrayWriter

_ARRAY_KINDS = "biufUSmM"
# The classes that a parameter may name, as `dtype=float` does.
_CLASSES: dict[str, type] = {
    **{kind.__name__: kind for kind in (object, bool, int, float, str)},
    **{
        f"numpy.{name}": getattr(np, name)
        for name in ("number", "integer", "floating", "bool_", "object_", "str_", "datetime64")
    },
    **{f"numpy.{np.dtype(code).name}": np.dtype(code).type for code in "bhilBHILefd"},
}
_CLASS_NAMES = {kind: name for name, kind in _CLASSES.items()}


class ValueWriter:
    """Turns values into JSON. A subclass adds further types in `other`."""

    def __init__(self, arrays: ArrayWriter) -> None:
        self._arrays = arrays

    def encode(self, value: Any, where: str) -> Any:
        """`where` names the value in a refusal."""
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = float(value) if value.dtype.kind == "f" else value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | range):
            return [self.encode(entry, where) for entry in value]
        if isinstance(value, tuple):
            return {"type": "tuple", "items": self.encode(list(value), where)}
        if isinstance(value, slice):
            ends = [value.start, value.stop, value.step]
            return {"type": "slice", "items": self.encode(ends, where)}
        if isinstance(value, Mapping):
            return self._mapping(value, where)
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT" and value.ndim == 1:
            name = "objects" if value.dtype == object else "strings"
            return {"type": name, "items": self.encode(value.tolist(), where)}
        if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
            return self._arrays.add(value)
        if is_sparse(value) and value.format == "csr":
            parts = {name: getattr(value, name) for name in ("data", "indices", "indptr")}
            shape = self.encode(list(value.shape), where)
            return {"type": "csr", "shape": shape, **self.fields(parts, where)}
        if isinstance(value, np.dtype) and value.kind in "biufO":
            return {"type": "dtype", "name": value.name}
        if isinstance(value, type) and value in _CLASS_NAMES:
            return {"type": "class", "name": _CLASS_NAMES[value]}
        return self.other(value, where)

    def fields(self, values: Mapping[str, Any], where: str) -> dict[str, Any]:
        return {name: self.encode(value, f"{where}'s {name}") for name, value in values.items()}

    def other(self, value: Any, where: str) -> Any:
        raise ValueError(f"Cannot save {where}, which is a {type(value).__name__}.")

    def _mapping(self, value: Mapping[Any, Any], where: str) -> Any:
        if all(isinstance(key, str) for key in value):
            return {"type": "dict", "fields": self.fields(value, where)}
        keys = [self._key(key, where) for key in value]
        return {"type": "pairs", "keys": keys, "values": self.encode(list(value.values()), where)}

    def _key(self, key: Any, where: str) -> Any:
        """A key is usually a label, which may be a time or bytes. JSON has neither; NumPy does."""
        if isinstance(key, datetime.date) and getattr(key, "tzinfo", None) is None:
            key = getattr(key, "asm8", np.datetime64(key))  # pandas' own form keeps nanoseconds
        elif isinstance(key, datetime.timedelta):
            key = getattr(key, "asm8", np.timedelta64(key))
        if isinstance(key, bytes | np.datetime64 | np.timedelta64):
            return {"type": "scalar", "array": self._arrays.add(np.array([key]))}
        return self.encode(key, where)


class ValueReader:
    """Turns JSON into values. A subclass adds further types in `other`."""

    def __init__(self, read_array: Callable[[str], NDArray[Any]]) -> None:
        self._read_array = read_array

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(entry) for entry in node]
        if not isinstance(node, dict):
            return node
        match node["type"]:
            case "float":
                return float(node["value"])
            case "tuple":
                return tuple(self.decode(node["items"]))
            case "slice":
                return slice(*self.decode(node["items"]))
            case "dict":
                return self.fields(node["fields"])
            case "pairs":
                keys, values = self.decode(node["keys"]), self.decode(node["values"])
                return dict(zip(keys, values, strict=True))
            case "objects":
                return np.fromiter(self.decode(node["items"]), dtype=object)
            case "strings":
                return np.array(node["items"], dtype=STRINGS)
            case "array":
                return self._read_array(node["member"])
            case "scalar":
                return self._read_array(node["array"]["member"]).reshape(())[()]
            case "csr":
                return self._sparse_matrix(node)
            case "dtype":
                return np.dtype(node["name"])
            case "class":
                return _CLASSES[node["name"]]
        return self.other(node)

    def fields(self, nodes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}

    def other(self, node: Mapping[str, Any]) -> Any:
        raise ValueError(f"the type {node['type']!r} is unknown")

    def _sparse_matrix(self, node: Mapping[str, Any]) -> Any:
        import scipy.sparse

        parts = tuple(self.decode(node[name]) for name in ("data", "indices", "indptr"))
        matrix = scipy.sparse.csr_matrix(parts, shape=tuple(node["shape"]))
        check_compressed(matrix, "A sparse matrix")
        return matrix
