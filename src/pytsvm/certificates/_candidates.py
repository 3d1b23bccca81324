"""The candidates of a search, each in a feature space that the prior rows alone have fixed."""

import contextlib
import dataclasses
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.utils import check_array, get_tags

from pytsvm._engine import resolve_gamma
from pytsvm._support import (
    Rows,
    apply_transformers,
    final_prefix,
    final_step,
    has_own_fit,
    transformers,
    weights_from_table,
    with_final_step,
)
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._models import has_gamma, is_kernel_model, is_twin, uses_kernel_of
from pytsvm.certificates._plan import Params, Plan
from pytsvm.certificates._rows import as_rows, take
from pytsvm.certificates._targets import regressor_prefix, without_target_transformer
from pytsvm.estimators import GEPSVC, NuSVC, TwinSVR
from pytsvm.search import fit_candidates

_TUNED = ("C", "ridge", "gamma")
_GAMMA_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
# A bound rewards a wide margin, so it prefers more regularisation than cross-validation does.
_GRIDS_FOR_BOUND = {"C": (0.01, 0.1, 1.0), "ridge": (100.0, 10.0)}
_GRIDS_FOR_ERROR = {"C": (0.1, 1.0, 10.0), "ridge": (10.0, 1.0, 0.1)}
# The same for GEPSVC, whose ridge acts on coefficients and needs a wider range.
_GEP_RIDGES_FOR_BOUND = (1000.0, 100.0, 10.0)
_GEP_RIDGES_FOR_ERROR = (100.0, 1.0, 0.01)
# An SVR's C has the units of its target, so these are multiples of the target's spread.
_COSTS_FOR_REGRESSION = (0.3, 3.0, 30.0)


def configure(estimator: BaseEstimator, params: Mapping[str, Any], seed: int) -> BaseEstimator:
    """Return an unfitted copy with these parameters, and `seed` in each open random state."""
    model = clone(estimator)
    model.set_params(**clone(dict(params), safe=False))
    open_states = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(open_states, seed))
    return model  # not what set_params returns, which for a FrozenEstimator is None


def is_pairwise(estimator: BaseEstimator) -> bool:
    """Whether X holds kernel values or distances to the training rows."""
    return bool(get_tags(estimator).input_tags.pairwise)


def needs_prior_rows(model: BaseEstimator) -> bool:
    """Whether anything has to be learnt before the feature space is fixed."""
    final = final_step(model)
    return bool(transformers(model) or _data_dependent(final) or isinstance(final, AutoEstimator))


def _data_dependent(final: BaseEstimator) -> list[str]:
    names = ["gamma"] if has_gamma(final) and final.gamma == "scale" else []
    if is_kernel_model(final) and final.class_weight == "balanced":
        names.append("class_weight")
    return names


def transform_for(model: BaseEstimator, X: Rows) -> Rows:
    """Return the rows as the final step of a fitted model sees them."""
    return as_rows(apply_transformers(model, X))


class FeatureSpace:
    """A model's transformers, fitted on the prior rows and never again."""

    def __init__(self, model: BaseEstimator, X_prior: Rows, y_prior: np.ndarray) -> None:
        self._model = model
        self._steps = transformers(model)
        self._y_prior = y_prior
        X = take(X_prior) if self._steps else X_prior
        for step in self._steps:
            at_once = hasattr(step, "fit_transform")
            X = step.fit_transform(X, y_prior) if at_once else step.fit(X, y_prior).transform(X)
        self.prior_features = self.transform(take(X_prior)) if self._steps else X_prior

    def transform(self, X: Rows) -> Rows:
        return transform_for(self._model, X)

    def scale_gamma(self) -> float:
        X = check_array(self.prior_features, accept_sparse="csr", dtype=np.float64)
        kernel = getattr(final_step(self._model), "kernel", None)
        return float(resolve_gamma(kernel, "scale", X))

    def frozen_params(self, final: BaseEstimator) -> Params:
        """Compute from the prior rows what the final step would take from its training rows."""
        names = _data_dependent(final)
        params: Params = {"gamma": self.scale_gamma()} if "gamma" in names else {}
        if "class_weight" in names:
            classes, counts = np.unique(self._y_prior, return_counts=True)
            params["class_weight"] = weight_table(classes, counts.mean() / counts)
        return params

    def model_with(self, final: BaseEstimator) -> BaseEstimator:
        """Return the whole model, with `final` as its last step."""
        return with_final_step(self._model, final)


def list_candidates(param_grid: Any) -> list[Params]:
    try:
        candidates = list(ParameterGrid({} if param_grid is None else param_grid))
    except TypeError as error:
        raise ValueError(f"param_grid is not in scikit-learn's form: {error}") from error
    if not candidates:
        raise ValueError("param_grid holds no candidate.")
    return candidates


class AutoGrid(str):
    """Stands for ``param_grid="auto"``, less the last step's parameters that are to stay as given.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> from pytsvm.certificates import AutoGrid
    >>> model = CertifiedClassifier(SVC(C=3), param_grid=AutoGrid.without(["C"]))
    >>> list(model.fit(*load_iris(return_X_y=True)).best_params_)
    ['gamma']
    """

    fixed: tuple[str, ...] = ()

    @classmethod
    def without(cls, names: Iterable[str]) -> "AutoGrid":
        """Return the grid that leaves these parameters alone."""
        grid = cls("auto")
        grid.fixed = tuple(names)
        return grid

    def stated(self, searched: list[Params]) -> str | list[dict[str, list[Any]]] | None:
        """Return a public value of `param_grid` for the search that had these candidates."""
        if not set(self.fixed) & set(_TUNED):
            return "auto"
        grid = [
            {name: [value] for name, value in params.items() if name.rpartition("__")[2] in _TUNED}
            for params in searched
        ]
        return grid if any(grid) else None


def auto_candidates(
    model: BaseEstimator,
    X_prior: Rows,
    y_prior: np.ndarray,
    by_bound: bool = False,
    fixed: Collection[str] = (),
) -> list[Params]:
    """List the fixed grid, with gamma around its "scale" value on the prior rows."""
    given, prefix = model, regressor_prefix(model)
    model = without_target_transformer(clone(model))
    final = final_step(model)
    name = "ridge" if is_twin(final) or isinstance(final, TwinSVR) else "C"
    strengths = (_GRIDS_FOR_BOUND if by_bound else _GRIDS_FOR_ERROR)[name]
    if name == "C" and is_regressor(final):
        unit = _spread(y_prior) if type(final_step(given)) is type(final) else 1.0
        strengths = tuple(float(f"{cost * unit:.2g}") for cost in _COSTS_FOR_REGRESSION)
    if isinstance(final, GEPSVC):
        strengths = _GEP_RIDGES_FOR_BOUND if by_bound else _GEP_RIDGES_FOR_ERROR
    # NuSVC keeps its nu, since the values that are feasible depend on all the labels.
    grid = {} if isinstance(final, NuSVC) else {prefix + name: list(strengths)}
    if has_gamma(final):
        centre = FeatureSpace(model, X_prior, y_prior).scale_gamma()
        grid[prefix + "gamma"] = [centre * factor for factor in _GAMMA_FACTORS]
    return list_candidates({k: v for k, v in grid.items() if k.removeprefix(prefix) not in fixed})


def _spread(y: np.ndarray) -> float:
    """Return the targets' standard deviation, without overflow, or 1 if they are all alike."""
    size = np.abs(y).max() or 1.0
    return float(np.std(y / size) * size) or 1.0


class FrozenFamily:
    """Candidates that share their transformers, with all that the prior rows decide about them."""

    def __init__(self, plan: Plan, shared: Params) -> None:
        model = configure(plan.estimator, shared, plan.seed)
        prior = plan.split.prior
        self.space = FeatureSpace(model, plan.rows(prior), plan.targets(prior))
        self.members: dict[int, Params] = {}  # by number of candidate, the final step's parameters
        self.feature_maps: set[tuple[Any, ...]] = set()  # one key for each distinct kernel
        self._final, self._plan = final_step(model), plan

    def add(self, number: int, params: Params) -> None:
        model = configure(self._final, params, self._plan.seed)
        frozen = self.space.frozen_params(model)
        self.members[number] = params | frozen
        model.set_params(**frozen)
        # A kernel object can have parameters of its own, such as "kernel__length_scale".
        given = {"kernel": self._final.kernel} | params
        key = [
            (name, _identity(given[name])) for name in sorted(given) if name.startswith("kernel")
        ]
        key += [model.gamma] if has_gamma(model) else []
        key += [model.degree, model.coef0] if model.kernel == "poly" else []
        self.feature_maps.add((is_twin(model), *key))

    def fit(self, features: Rows, y: np.ndarray) -> list[BaseEstimator]:
        """Return the final step of each member, fitted on these rows."""
        candidates = list(self.members.values())
        models = fit_candidates(self._final, candidates, features, y, self._plan.options.n_jobs)
        for model, params in zip(models, candidates, strict=True):
            if has_own_fit(model) and not uses_kernel_of(model, configure(self._final, params, 0)):
                raise ValueError(
                    f"The fit of this {type(model).__name__} changes its kernel, which the bound "
                    "has not paid for. List the kernels to try in param_grid."
                )
        return models


def frozen_families(plan: Plan) -> list[FrozenFamily]:
    families: dict[tuple[Any, ...], FrozenFamily] = {}
    for number, params in enumerate(plan.candidates):
        prefix = final_prefix(configure(plan.estimator, params, plan.seed))
        own = {name[len(prefix) :]: v for name, v in params.items() if name.startswith(prefix)}
        shared = {name: v for name, v in params.items() if not name.startswith(prefix)}
        key = tuple((name, _identity(shared[name])) for name in sorted(shared))
        if key not in families:
            families[key] = FrozenFamily(plan, shared)
        families[key].add(number, own)
    return list(families.values())


def _identity(value: object) -> object:
    """Return a key that two values share only if they certainly act alike."""
    return (type(value), value) if isinstance(value, str | numbers.Number) else id(value)


def weight_table(classes: np.ndarray, weights: np.ndarray) -> dict[Any, float]:
    table = dict(zip(classes.tolist(), weights.tolist(), strict=True))
    # Some releases of scikit-learn look up the label "1" as the number 1.
    for label in [label for label in table if isinstance(label, str)]:
        with contextlib.suppress(ValueError):
            table[int(label)] = table[label]
    return table


def settle_candidates(plan: Plan, by_bound: bool) -> Plan:
    """Fill in what the prior rows decide: the automatic grid, and the tables of class weights."""
    grid, prior = plan.options.param_grid, plan.split.prior
    if isinstance(grid, str) and not isinstance(final_step(plan.estimator), AutoEstimator):
        model, fixed = configure(plan.estimator, {}, plan.seed), getattr(grid, "fixed", ())
        X, y = take(plan.X, prior), plan.targets(prior)
        plan = dataclasses.replace(plan, candidates=auto_candidates(model, X, y, by_bound, fixed))
    return _with_class_weights(plan) if plan.goal.has_classes else plan


def _with_class_weights(plan: Plan) -> Plan:
    """Give the goal's class weights to each model that has none, and complete the user's tables.

    scikit-learn refuses a partial table that names a class which the rows lack, and the prior rows
    or a fold of groups can lack any. So the weight 1 is spelt out where a table leaves it unsaid.
    No weight changes by that, so it does no harm that the classes come from all the rows.
    """
    classes, y_prior = plan.goal.classes, plan.y[plan.split.prior]
    of_goal: Any = plan.goal.class_weight(y_prior)
    of_goal = weight_table(classes, of_goal) if isinstance(of_goal, np.ndarray) else of_goal
    may_lack = plan.sample.groups is not None or len(np.unique(plan.y[plan.tuning_rows])) < len(
        classes
    )

    def completed(estimator: BaseEstimator, params: Params) -> Params:
        model = configure(estimator, params, plan.seed)
        name = f"{final_prefix(model)}class_weight"
        given = final_step(model).get_params(deep=False).get("class_weight", "no such parameter")
        if given is None and of_goal is not None and name not in params:
            return {**params, name: _as_taken_by(final_step(model), of_goal, classes)}
        table = _whole_table(final_step(model), classes)
        # Rows that lack one of two classes are given to no model.
        is_needed = table is not None and table != given and len(classes) > 2 and may_lack
        return {**params, name: table} if is_needed else dict(params)

    estimator = plan.estimator
    if changes := completed(estimator, {}) if of_goal or may_lack else {}:
        estimator = clone(estimator).set_params(**changes)
    candidates = [completed(estimator, params) for params in plan.candidates]
    return dataclasses.replace(plan, estimator=estimator, candidates=candidates)


def _as_taken_by(final: BaseEstimator, weights: Any, classes: np.ndarray) -> Any:
    """scikit-learn's histogram boosting numbers the classes before it looks their weights up."""
    if isinstance(weights, dict) and type(final).__name__ == "HistGradientBoostingClassifier":
        return dict(enumerate(weights_from_table(weights, classes).tolist()))
    return weights


def _whole_table(final: BaseEstimator, classes: np.ndarray) -> dict[Any, float] | None:
    given = final.get_params(deep=False).get("class_weight")
    if not isinstance(given, dict):
        return None
    try:
        return weight_table(classes, weights_from_table(given, classes))
    except ValueError as error:
        unknown = [label for label in given if label not in classes.tolist()]
        if not (unknown and is_kernel_model(final)):
            return None  # the model's own fit judges it
        raise ValueError(
            f"class_weight names {unknown[0]!r}, which is not a class. The classes in y are "
            f"{classes.tolist()[:10]}."
        ) from error
