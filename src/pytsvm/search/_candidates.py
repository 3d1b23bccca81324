"""Sorts candidates into families that can share work, and fits them."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeGuard

from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from pytsvm._support import final_prefix, final_step, transformers, with_final_step
from pytsvm.estimators import KernelEstimator, fit_together, has_own_fit, sharing_key

Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Family:
    """Candidates that differ only in their final step, which comes after the same transformers."""

    template: BaseEstimator  # unfitted; its final step stands for each member in turn
    members: dict[int, BaseEstimator] = field(default_factory=dict)  # unfitted, by position

    def fit_transformers(self, X: Any, y: Any) -> tuple[BaseEstimator, Any]:
        """Return the template with its transformers fitted, and the rows that they give."""
        if not transformers(self.template):
            return self.template, X
        fitted = clone(with_final_step(self.template, "passthrough"))
        return fitted, fitted.fit_transform(X, y)


def fit_candidates(
    estimator: BaseEstimator,
    candidates: Sequence[Parameters],
    X: Any,
    y: Any,
    n_jobs: int | None = None,
) -> list[BaseEstimator]:
    """Return a fitted clone of an estimator or Pipeline for each dict of parameters."""
    families = divide(sort_into_families(estimator, candidates), effective_n_jobs(n_jobs))
    fitted: dict[int, BaseEstimator] = {}
    for models in Parallel(n_jobs=n_jobs)(delayed(_fit_family)(each, X, y) for each in families):
        fitted.update(models)
    return [fitted[position] for position in range(len(candidates))]


def can_share(estimator: BaseEstimator) -> TypeGuard[KernelEstimator]:
    """Return whether the engine can fit it beside others, without calling its `fit`."""
    return isinstance(estimator, KernelEstimator) and not has_own_fit(estimator)


def joins_batches(estimator: BaseEstimator) -> TypeGuard[KernelEstimator]:
    """Return whether it can share work, and has no invalid parameter that would spoil a batch."""
    if not can_share(estimator):
        return False
    try:
        estimator._check_parameters()
    except ValueError:
        return False
    return True


def sort_into_families(estimator: BaseEstimator, candidates: Sequence[Parameters]) -> list[Family]:
    estimator = clone(estimator)
    prefix = final_prefix(estimator)
    templates: dict[Hashable, BaseEstimator] = {}
    families: dict[Hashable, Family] = {}
    for position, parameters in enumerate(candidates):
        shared = {name: v for name, v in parameters.items() if not name.startswith(prefix)}
        own = {name.removeprefix(prefix): v for name, v in parameters.items() if name not in shared}
        swapped = shared.pop(prefix.removesuffix("__"), None)
        key = _identity(shared)
        if key not in templates:
            templates[key] = _configure(estimator, shared)
        template = templates[key]
        if final_prefix(template) == prefix:
            member = _configure(final_step(template) if swapped is None else swapped, own)
        else:  # the candidate gives the Pipeline other steps
            key, template = position, _configure(estimator, parameters)
            member = final_step(template)
        # A square kernel matrix is split into folds by its columns too.
        family = families.setdefault((key, _is_pairwise(member)), Family(template))
        family.members[position] = member
    return list(families.values())


def divide(families: list[Family], n_pieces: int) -> list[Family]:
    """Make at least that many pieces if it can, without parting candidates that share a kernel."""
    if len(families) >= n_pieces or not families:
        return families
    pieces = []
    for family in families:
        groups: dict[Hashable, dict[int, BaseEstimator]] = {}
        for position, member in family.members.items():
            key = sharing_key(member) if joins_batches(member) else position
            groups.setdefault(key, {})[position] = member
        n_shares = math.ceil(n_pieces / len(families))
        shares: list[dict[int, BaseEstimator]] = [{} for _ in range(n_shares)]
        for turn, group in enumerate(groups.values()):
            shares[turn % len(shares)].update(group)
        pieces += [replace(family, members=members) for members in shares if members]
    return pieces


def as_arguments(y: Any) -> tuple[Any, ...]:
    """Return y as positional arguments. scikit-learn passes none where there is no y."""
    return () if y is None else (y,)


def fresh_copy(estimator: BaseEstimator) -> BaseEstimator:
    return estimator._unfitted_copy() if can_share(estimator) else clone(estimator)


def _fit_family(family: Family, X: Any, y: Any) -> dict[int, BaseEstimator]:
    template, X = family.fit_transformers(
        copy.deepcopy(X) if transformers(family.template) else X, y
    )
    models = {position: fresh_copy(member) for position, member in family.members.items()}
    fit_together([model for model in models.values() if can_share(model)], X, y)
    for model in models.values():
        if not can_share(model):
            model.fit(copy.deepcopy(X), *as_arguments(y))
    return {position: with_final_step(template, model) for position, model in models.items()}


def _configure(estimator: BaseEstimator, parameters: Parameters) -> BaseEstimator:
    if can_share(estimator) and not any("__" in name for name in parameters):
        return estimator._unfitted_copy().set_params(**parameters)
    return clone(estimator).set_params(**clone(dict(parameters), safe=False))


def _is_pairwise(estimator: BaseEstimator) -> bool:
    if isinstance(estimator, KernelEstimator):
        return estimator.kernel == "precomputed"
    return get_tags(estimator).input_tags.pairwise


def _identity(parameters: Parameters) -> Hashable:
    """Return a key that is equal for equal numbers and strings, and for the same other objects."""
    return frozenset(
        (name, type(value), value if isinstance(value, (str, int, float)) else id(value))
        for name, value in parameters.items()
    )
