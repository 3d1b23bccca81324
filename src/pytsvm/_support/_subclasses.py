"""What a user's subclass, or an object that was patched, does in a way of its own."""

from functools import lru_cache

_PREDICTING = {
    "predict",
    "decision_function",
    "plane_values",
    "predict_proba",
    "predict_log_proba",
    "score_samples",
}
_STATING = {"_objectives", "_check_parameters", "get_params", "set_params"}


@lru_cache(maxsize=64)
def _split_classes(cls: type) -> tuple[list[type], list[type]]:
    """Return the classes that it inherits from pytsvm and scikit-learn, and the others."""
    kinds = cls.__mro__[:-1]
    known = [kind for kind in kinds if kind.__module__.partition(".")[0] in ("pytsvm", "sklearn")]
    return known, [kind for kind in kinds if kind not in known]


def replaced_methods(estimator: object) -> set[str]:
    """Return the methods of pytsvm and scikit-learn that other code has replaced in it."""
    cls: type = type(estimator)
    known, foreign = _split_classes(cls)
    names = [name for kind in foreign for name in vars(kind)]
    if any(map(callable, vars(estimator).values())):
        names += [name for name, value in vars(estimator).items() if callable(value)]
    return {
        name
        for name in names
        # scikit-learn gives every subclass its own set_fit_request and the like.
        if not name.endswith(("__", "_request"))
        and any(hasattr(vars(kind).get(name), "__get__") for kind in known)
    }


def has_own_fit(estimator: object) -> bool:
    """Return whether it may fit otherwise than by solving the problems that it states."""
    return bool(replaced_methods(estimator) - _STATING - _PREDICTING - {"score"})


def has_own_rule(estimator: object) -> bool:
    """Return whether it may predict otherwise than its `Model` does."""
    return bool(replaced_methods(estimator) - _STATING - {"fit", "score"})
