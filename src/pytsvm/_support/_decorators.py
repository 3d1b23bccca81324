"""Decorators for classes and their attributes."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Named = TypeVar("_Named", bound=Callable[..., Any])
_Value = TypeVar("_Value")


def public_in(module: str) -> Callable[[_Named], _Named]:
    """Make pickles name a class or function by its public module, so that its file can move."""

    def rename(named: _Named) -> _Named:
        named.__module__ = module
        return named

    return rename


class cached_attribute(Generic[_Value]):
    """A property that is computed on first use, and then kept in the object.

    Before Python 3.12, `functools.cached_property` holds one lock for all objects of a class, and a
    process that forks meanwhile leaves its child waiting for ever. This holds none: two threads may
    both compute the value, and both then get the first that was stored.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
