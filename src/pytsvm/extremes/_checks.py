"""Checks of the arguments that the functions of this package share."""

import math
from numbers import Real
from typing import Any

# Beyond this, L² and 1/L² leave the range of a double.
_LARGEST_WIDTH = 1e150


def is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) < math.inf


def check_count(value: Any, name: str, least: int = 1) -> int:
    if not is_finite_number(value) or value < least or value != int(value):
        raise ValueError(f"{name} must be a whole number, at least {least}; got {value!r}.")
    return int(value)


def check_width(L: Any) -> float:
    if not is_finite_number(L) or not 1 / _LARGEST_WIDTH <= float(L) <= _LARGEST_WIDTH:
        raise ValueError(
            "L, the width of the negative class, must be a positive number between "
            f"{1 / _LARGEST_WIDTH:g} and {_LARGEST_WIDTH:g}; got {L!r}."
        )
    return float(L)
