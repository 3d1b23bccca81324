"""The parts of a predictor as a tree of JSON values and arrays, and the digest of such a tree."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

# The metadata of a field that the digest leaves out, and of one that is no part of the tree at all.
NOT_IN_DIGEST = {"in_digest": False}
NOT_IN_TREE = {"in_tree": False}


class Part:
    """A frozen dataclass whose fields are the keys of one `type` in the model file."""

    type_name: ClassVar[str]
    by_type_name: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls, type_name: str | None = None) -> None:
        if type_name is not None:
            cls.type_name = type_name
            Part.by_type_name[type_name] = cls


def _tree_fields(part: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(part) if field.metadata.get("in_tree", True)]


def to_tree(value: Any, convert: Callable[[NDArray[Any]], Any], for_digest: bool = False) -> Any:
    """Return a value as dicts, lists and scalars, with what `convert` makes of each array."""
    if isinstance(value, Part):
        tree = {"type": value.type_name}
        for field in _tree_fields(value):
            if not for_digest or field.metadata.get("in_digest", True):
                tree[field.name] = to_tree(getattr(value, field.name), convert, for_digest)
        return tree
    if isinstance(value, tuple):
        return [to_tree(entry, convert, for_digest) for entry in value]
    if isinstance(value, np.ndarray):
        return convert(value)
    return value


def from_tree(tree: Any, read_array: Callable[[str], NDArray[Any]]) -> Any:
    """Return the parts that a file's tree stands for. The core checks that they fit together."""
    if isinstance(tree, list):
        return tuple(from_tree(entry, read_array) for entry in tree)
    if not isinstance(tree, Mapping):
        return tree
    if tree["type"] == "array":
        return read_array(tree["member"])
    if tree["type"] not in Part.by_type_name:
        raise ValueError(f"the type {tree['type']!r} is unknown")
    kind = Part.by_type_name[tree["type"]]
    names = [field.name for field in _tree_fields(kind)]
    if set(tree) != {"type", *names}:
        raise ValueError(f"a {tree['type']!r} does not have the keys {', '.join(names)}")
    return kind(**{name: from_tree(tree[name], read_array) for name in names})


def digest(part: Part) -> str:
    tree = to_tree(part, _summary, for_digest=True)
    text = json.dumps(tree, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _summary(array: NDArray[Any]) -> list[Any]:
    dtype = "<i8" if array.dtype.kind == "i" else array.dtype.newbyteorder("<")
    content = np.ascontiguousarray(array, dtype=dtype)
    return [list(array.shape), hashlib.sha256(content.data).hexdigest()]


def floats(values: Any) -> NDArray[np.float64]:
    return np.ascontiguousarray(values, dtype=np.float64)


def integers(values: Any) -> NDArray[np.int64]:
    return np.ascontiguousarray(values, dtype=np.int64)
