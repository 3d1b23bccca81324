"""Typed values as the flat, plain terms that a certificate prints and stores."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

Terms = Mapping[str, Any]
_Value = TypeVar("_Value")
# A printed term shows this many entries of a list.
_MOST_SHOWN = 12


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it. Objects become their repr."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(name): plain(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    if value is None or isinstance(value, str | int):
        return value
    return getattr(value, "__qualname__", None) or repr(value)


def terms_of(value: Any, but: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return a dataclass's fields. An optional one is left out if it holds nothing."""
    terms = {}
    for field in dataclasses.fields(value):
        entry = getattr(value, field.name)
        is_absent = entry is None and field.default is None
        is_empty = isinstance(entry, list | tuple) and not entry and field.default == ()
        if field.name not in but and not (is_absent or is_empty):
            terms[field.name] = entry
    return terms


def from_terms(kind: type[_Value], terms: Terms, **converted: Any) -> _Value:
    """Make a dataclass from those of the terms that are its fields."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: terms[name] for name in names if name in terms} | converted)


def term_lines(terms: Terms) -> Iterator[tuple[str, str]]:
    """Yield each term's name and printed value."""
    for name, value in terms.items():
        yield name, _shown(value)


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={text}" for name, text in term_lines(value)) or "none"
    if isinstance(value, list):
        entries = [_shown(entry) for entry in value[:_MOST_SHOWN]]
        if len(value) > _MOST_SHOWN:
            entries.append("...")
        return f"[{', '.join(entries)}]"
    if isinstance(value, str) and not value.isprintable():
        return repr(value)
    return f"{value:.6g}" if isinstance(value, float) else str(value)
