"""The values that the options of the certified estimators and of `certify` may take."""

from collections.abc import Mapping
from numbers import Integral

from sklearn.base import is_classifier, is_outlier_detector, is_regressor

from pytsvm._support import BOOLEAN, COUNT, NONE, POSITIVE, RANDOM_STATE, VERBOSE, Rule, one_of
from pytsvm.certificates._assumptions import PROVISO_OF
from pytsvm.certificates._limits import FRACTION, PROBABILITY
from pytsvm.certificates.methods import METHODS, REGRESSION_METHODS


def _is_estimator(value: object) -> bool:
    return hasattr(value, "__sklearn_tags__") and not isinstance(value, type)


def _is_table(value: object, rule: Rule) -> bool:
    return isinstance(value, Mapping) and len(value) > 0 and all(map(rule.accepts, value.values()))


_COSTS = Rule(
    lambda value: _is_table(value, POSITIVE), "a dict from labels to finite costs above 0"
)
_RATE_OF_CLASS = Rule(
    lambda value: _is_table(value, PROBABILITY) and len(value) == 1,
    "a dict from one label to a number strictly between 0 and 1, such as {'sick': 0.9}",
)

_COLUMNS = Rule(
    lambda value: (
        isinstance(value, list | tuple)
        and all(isinstance(column, str | Integral) for column in value)
    ),
    "a list of the names or the positions of columns",
)

_ASSUMED = Rule(
    lambda value: isinstance(value, list | tuple) and all(map(one_of(*PROVISO_OF).accepts, value)),
    f"a list of some of {', '.join(map(repr, PROVISO_OF))}",
)

CLASSIFIER_RULES = {
    "estimator": NONE
    | Rule(
        lambda value: _is_estimator(value) and is_classifier(value), "a scikit-learn classifier"
    ),
    "method": one_of("auto", *METHODS),
    "delta": PROBABILITY,
    "param_grid": NONE
    | one_of("auto")
    | Rule(lambda value: isinstance(value, Mapping | list | tuple), "a dict or a list of dicts"),
    "prior_fraction": NONE | one_of("auto") | FRACTION,
    "cost": NONE | one_of("balanced") | _COSTS,
    "min_recall": NONE | _RATE_OF_CLASS,
    "min_precision": NONE | _RATE_OF_CLASS,
    "max_error": NONE | PROBABILITY,
    "prior": one_of("elongated", "spherical"),
    "optimize": one_of("gibbs", "risk"),
    "max_tuning_rows": NONE | COUNT,
    "allow_copies": BOOLEAN,
    "assume": NONE | _ASSUMED,
    "keep": NONE | _COLUMNS,
    "random_state": one_of("auto") | RANDOM_STATE,
    "n_jobs": NONE
    | Rule(lambda value: isinstance(value, Integral) and value != 0, "an integer other than 0"),
    "verbose": VERBOSE,
}

ROW_RULES = {name: CLASSIFIER_RULES[name] for name in ("delta", "allow_copies", "assume", "keep")}
_OF_SPLIT = {name: CLASSIFIER_RULES[name] for name in ("prior_fraction", "random_state")}
_OF_SEARCH = {
    name: CLASSIFIER_RULES[name] for name in ("param_grid", "max_tuning_rows", "n_jobs", "verbose")
}

REGRESSOR_RULES = {
    "estimator": NONE
    | Rule(lambda value: _is_estimator(value) and is_regressor(value), "a scikit-learn regressor"),
    "method": one_of(*REGRESSION_METHODS),
    "coverage": PROBABILITY,
    "interval": one_of("auto", "adaptive", "constant"),
    **ROW_RULES,
    **_OF_SPLIT,
    **_OF_SEARCH,
}

DETECTOR_RULES = {
    "estimator": NONE
    | Rule(
        lambda value: _is_estimator(value) and is_outlier_detector(value), "an outlier detector"
    ),
    **ROW_RULES,
    **_OF_SPLIT,
}

CERTIFY_RULES = {
    "fitted": Rule(
        lambda value: hasattr(value, "predict"), "a fitted classifier or outlier detector"
    ),
    "method": one_of(*METHODS),
    **ROW_RULES,
    "n_candidates": NONE
    | Rule(lambda value: isinstance(value, Integral) and int(value) > 0, "an integer above 0"),
}
