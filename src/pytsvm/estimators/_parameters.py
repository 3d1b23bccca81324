"""The values that each parameter may take."""

import math
from typing import Any

from pytsvm._engine import KERNEL_NAMES
from pytsvm._support import (
    BOOLEAN,
    COUNT,
    NONE,
    NOT_NEGATIVE,
    POSITIVE,
    RANDOM_STATE,
    VERBOSE,
    Rule,
    integer_rule,
    number_rule,
    one_of,
)


def _is_weight_table(value: Any) -> bool:
    return isinstance(value, dict) and all(map(NOT_NEGATIVE.accepts, value.values()))


KERNEL_RULES = {
    "kernel": one_of(*KERNEL_NAMES) | Rule(callable, "a callable"),
    "gamma": one_of("scale", "auto") | NOT_NEGATIVE,
    "degree": integer_rule(0, bits=31),
    "coef0": number_rule(lambda value: -math.inf < value < math.inf, "a finite number"),
}

SOLVER_RULES = {
    "tol": POSITIVE,
    "max_iter": integer_rule(-1),
    "cache_size": POSITIVE | one_of("auto"),
    "n_threads": NONE | COUNT | number_rule(lambda value: value == -1, "-1"),
    "verbose": VERBOSE,
}

NU = number_rule(lambda value: 0 < value <= 1, "a number above 0 and at most 1")

ONE_PLANE_RULES = {**KERNEL_RULES, **SOLVER_RULES, "shrinking": BOOLEAN}

TWIN_RULES = {
    **KERNEL_RULES,
    **SOLVER_RULES,
    "C1": POSITIVE,
    "C2": POSITIVE | NONE,
    "ridge": POSITIVE,
    "ridge2": POSITIVE | NONE,
    "penalty": one_of("rkhs", "coef"),
    "rank": NONE | COUNT,
    "random_state": RANDOM_STATE,
}

SHARED_RULES = {
    **KERNEL_RULES,
    **SOLVER_RULES,
    "class_weight": NONE
    | one_of("balanced")
    | Rule(_is_weight_table, "a dict of finite weights that are not negative"),
    "random_state": RANDOM_STATE,
}

PAIRWISE_RULES = {
    **SHARED_RULES,
    "shrinking": BOOLEAN,
    # scikit-learn's own default, so that SVC(**theirs.get_params()) works.
    "probability": BOOLEAN | one_of("deprecated"),
    "decision_function_shape": one_of("ovr", "ovo"),
    "break_ties": BOOLEAN,
}

TWIN_CLASSIFIER_RULES = {
    **SHARED_RULES,
    **TWIN_RULES,
    "distance": one_of("raw", "perpendicular"),
    "multi_class": one_of("ovo", "ovr"),
}
