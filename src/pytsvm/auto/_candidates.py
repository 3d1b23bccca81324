"""The models that the last step can be, and the parameters that are tried for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.sparsefuncs import mean_variance_axis

from pytsvm._engine import KERNELS_WITH_GAMMA, resolve_gamma
from pytsvm._support import Floats, Matrix, is_sparse
from pytsvm.estimators import SVC, SVR, KernelEstimator, LeastSquaresTwinSVC, TwinSVC, TwinSVR
from pytsvm.exceptions import Option, Refusal

Params = dict[str, Any]

CLASSIFIERS: dict[str, type[KernelEstimator]] = {
    "svm": SVC,
    "twin": TwinSVC,
    "ls-twin": LeastSquaresTwinSVC,
}
REGRESSORS: dict[str, type[KernelEstimator]] = {"svr": SVR, "twin-svr": TwinSVR}

# Multiples of gamma="scale". Of equally good candidates the earliest wins.
_GAMMA_FACTORS = {"laplace": (0.4, 1.4), "rbf": (0.25, 1.0)}
# Values of C, or of 1 / ridge, for rows of weight 1.
_STRENGTHS = (1.0, 10.0, 100.0)
_UNTUNED_STRENGTH = 10.0
_TUBE = 0.05  # an SVR's epsilon, in spreads of the target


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
    kind: type[KernelEstimator],
    fixed: Mapping[str, Any],
    X: Matrix,
    mean_weight: float,
    can_tune: bool,
) -> list[Params]:
    """List the parameters to try on rows like X. Where they cannot be compared, list one set."""
    candidates = []
    for kernel in [fixed["kernel"]] if "kernel" in fixed else _GAMMA_FACTORS:
        for width in _widths(kernel, fixed, X):
            for strength in _STRENGTHS if can_tune else [_UNTUNED_STRENGTH]:
                tuned = {"kernel": kernel} | _regularisation(kind, strength / mean_weight)
                params = tuned | dict(fixed) | width
                if params not in candidates:
                    candidates.append(params)
    return candidates if can_tune else candidates[:1]


def _widths(kernel: Any, fixed: Mapping[str, Any], X: Matrix) -> list[Params]:
    if callable(kernel) or kernel not in KERNELS_WITH_GAMMA:
        return [{}]
    if "gamma" in fixed:
        return [{"gamma": resolve_gamma(kernel, fixed["gamma"], X)}]
    squared = 2 / (_mean_squared_distance(X) or 1.0)
    unit = np.sqrt(squared) if kernel == "laplace" else squared
    factors = _GAMMA_FACTORS.get(kernel, _GAMMA_FACTORS["rbf"])
    return [{"gamma": _rounded(unit * factor)} for factor in factors]


def _regularisation(kind: type[KernelEstimator], strength: float) -> Params:
    if kind is SVC:
        return {"C": _rounded(strength)}
    if kind is SVR:
        return {"C": _rounded(strength), "epsilon": _TUBE}
    return {"ridge": _rounded(1 / strength)}


def _mean_squared_distance(X: Matrix) -> float:
    return 2 * float(column_variances(X).sum())


def column_variances(X: Matrix) -> Floats:
    return mean_variance_axis(X, axis=0)[1] if is_sparse(X) else X.var(axis=0)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
