"""The values that each parameter may take."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from pytsvm.estimators._kernel import KERNEL_NAMES


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    description: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.accepts(value) or other.accepts(value),
            f"{self.description}, or {other.description}",
        )


def one_of(*options: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in options, ", ".join(map(repr, options))
    )


def _number(in_range: Callable[[Any], bool], description: str) -> Rule:
    # Naming the built-in types first spares most calls the slow check of an abstract class.
    return Rule(
        lambda value: isinstance(value, (float, int, Real)) and in_range(value), description
    )


def _integer(lowest: int, bits: int = 63) -> Rule:
    return Rule(
        lambda value: isinstance(value, (int, Integral)) and lowest <= int(value) < 2**bits,
        f"an integer from {lowest} to 2**{bits} - 1",
    )


def _is_weight_table(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_NOT_NEGATIVE.accepts, value.values()))


NONE = Rule(lambda value: value is None, "None")
BOOLEAN = Rule(lambda value: isinstance(value, (bool, np.bool_)), "True or False")
POSITIVE = _number(lambda value: 0 < value < math.inf, "a finite number above 0")
POSITIVE_OR_INFINITE = _number(lambda value: value > 0, "a number above 0")
COUNT = _integer(1)
_NOT_NEGATIVE = _number(lambda value: 0 <= value < math.inf, "a finite number not below 0")

KERNEL_RULES = {
    "kernel": one_of(*KERNEL_NAMES) | Rule(callable, "a callable"),
    "gamma": one_of("scale", "auto") | _NOT_NEGATIVE,
    "degree": _integer(0, bits=31),
    "coef0": _number(lambda value: -math.inf < value < math.inf, "a finite number"),
}

SOLVER_RULES = {
    "tol": POSITIVE,
    "max_iter": _integer(-1),
    "cache_size": POSITIVE | one_of("auto"),
    "n_threads": NONE | COUNT | _number(lambda value: value == -1, "-1"),
    "verbose": BOOLEAN | _integer(0),
}

SHARED_RULES = {
    **KERNEL_RULES,
    **SOLVER_RULES,
    "class_weight": NONE
    | one_of("balanced")
    | Rule(_is_weight_table, "a dict of finite weights that are not negative"),
    "random_state": NONE
    | _integer(0, bits=32)
    | Rule(lambda value: isinstance(value, np.random.RandomState), "a RandomState"),
}


def check_parameters(owner: str, rules: Mapping[str, Rule], values: Mapping[str, Any]) -> None:
    for name, rule in rules.items():
        if not rule.accepts(values[name]):
            raise ValueError(
                f"The {name!r} parameter of {owner} must be {rule.description}. "
                f"Got {values[name]!r} instead."
            )
