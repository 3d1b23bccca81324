"""The models that the last step can be, and the parameters that are tried for each."""

from collections.abc import Mapping
from typing import Any

from pytsvm._engine import KERNELS_WITH_GAMMA
from pytsvm.estimators import SVC, SVR, KernelEstimator, LeastSquaresTwinSVC, TwinSVC, TwinSVR
from pytsvm.exceptions import Option, Refusal

Params = dict[str, Any]

CLASSIFIERS: dict[str, type[KernelEstimator]] = {
    "svm": SVC,
    "twin": TwinSVC,
    "ls-twin": LeastSquaresTwinSVC,
}
REGRESSORS: dict[str, type[KernelEstimator]] = {"svr": SVR, "twin-svr": TwinSVR}

# A kernel, a multiple of its gamma="scale", and values of C or of 1 / ridge for rows of weight 1.
# Of equally good candidates the earliest wins, so the first suits most tables.
_Grid = tuple[tuple[Any, float, tuple[float, ...]], ...]
_GRID_FOR_CLASSES: _Grid = (
    ("laplace", 0.5, (3, 10, 1, 30, 100)),
    ("rbf", 0.25, (3, 30)),
    ("rbf", 1.5, (1, 10)),
)
_GRID_FOR_NUMBERS: _Grid = (
    ("laplace", 0.2, (10, 3, 30)),
    ("laplace", 1.4, (3, 1)),
    ("rbf", 0.25, (3, 1, 10, 100)),
)
# The same for a kernel that the caller has fixed.
_FACTORS, _STRENGTHS = (0.3, 1.4), (10, 1, 100)
_TUBE = 0.01  # an SVR's epsilon, in spreads of the target


def check_fixed(kind: type[KernelEstimator], fixed: Mapping[str, Any], own: list[str]) -> None:
    """Refuse fixed parameters that the model lacks, or that its owner sets."""
    known = kind._get_param_names()
    for name in fixed:
        if name in own:
            raise Refusal("Give ", Option(name), " by itself, not in ", Option("model_params"), ".")
        if name not in known:
            others = ", ".join(other for other in known if other not in own)
            raise ValueError(f"{kind.__name__} has no parameter {name!r}. It has {others}.")
    if fixed.get("kernel") == "precomputed":
        raise ValueError("The table model computes its own kernel, which cannot be 'precomputed'.")
    kind(**fixed)._check_parameters()


def list_candidates(
    kind: type[KernelEstimator], fixed: Params, variance: float, mean_weight: float
) -> list[Params]:
    """List the parameters to try, on rows whose columns have this variance in all."""
    grid = _GRID_FOR_CLASSES if kind in CLASSIFIERS.values() else _GRID_FOR_NUMBERS
    if "kernel" in fixed:
        grid = tuple((fixed["kernel"], factor, _STRENGTHS) for factor in _FACTORS)
    candidates = []
    for kernel, factor, strengths in grid:
        for strength in strengths:
            params = {"kernel": kernel} | _regularisation(kind, strength / mean_weight)
            if kernel in KERNELS_WITH_GAMMA:
                scale = 1 / (variance or 1.0)
                params["gamma"] = _rounded(factor * (scale**0.5 if kernel == "laplace" else scale))
            if params | fixed not in candidates:
                candidates.append(params | fixed)
    return candidates


def _regularisation(kind: type[KernelEstimator], strength: float) -> Params:
    if kind is SVC:
        return {"C": _rounded(strength)}
    if kind is SVR:
        return {"C": _rounded(strength), "epsilon": _TUBE}
    return {"ridge": _rounded(1 / strength)}


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
