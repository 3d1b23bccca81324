"""Cross-validation inside the prior part, which costs a certificate nothing."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed

from pytsvm._support import Indices, final_prefix, final_step
from pytsvm.certificates._candidates import configure
from pytsvm.certificates._criteria import ERROR_RATE, Criterion, cost_criterion, is_balanced
from pytsvm.certificates._plan import Params, Plan, Selection
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._split import first_times
from pytsvm.estimators import TwinSVC
from pytsvm.search import WarmGridSearchCV

_N_FOLDS = 5
_MOST_ROWS_PER_LANDMARK = 6
_Folds = list[tuple[Indices, Indices]]


class Fold(NamedTuple):
    """Prior rows, and what a model that was fitted on others says of them."""

    rows: Indices
    predictions: Predictions


def stratified_folds(y: np.ndarray) -> _Folds:
    """Deal the rows out by class. A class of one row stays in, so each fit sees each class."""
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    by_class = np.argsort(classes, kind="stable")
    rows = by_class[(counts[classes[by_class]] > 1) & (len(counts) > 1)]
    held_out = [np.sort(rows[fold::_N_FOLDS]) for fold in range(min(_N_FOLDS, len(rows)))]
    return [(np.delete(np.arange(len(y)), test), test) for test in held_out]


def _folds(plan: Plan, rows: Indices) -> _Folds:
    """Divide prior rows. A group is never divided, and a classifier needs two classes."""
    y, groups, time = plan.y[rows], plan.groups(rows), plan.sample.time
    if groups is None and time is None and plan.goal.has_classes:
        return stratified_folds(y)
    if groups is None:
        groups = np.arange(len(y))
    if time is None:
        # The split has put the groups in a random order, and each group's rows side by side.
        fold_of = np.cumsum(np.diff(groups, prepend=groups[:1]) != 0) % _N_FOLDS
        masks = [(fold_of != fold, fold_of == fold) for fold in np.unique(fold_of)]
    else:
        starts = first_times(time.numbers[rows], groups)[groups]
        period_of = np.searchsorted(np.sort(starts), starts) * (_N_FOLDS + 1) // len(y)
        masks = [(period_of < period, period_of == period) for period in np.unique(period_of)]
    fewest = 2 if plan.goal.has_classes else 1
    return [
        (np.flatnonzero(train), np.flatnonzero(test))
        for train, test in masks
        if len(np.unique(y[train])) >= fewest
    ]


def _criterion(plan: Plan) -> Criterion:
    y = plan.y[plan.tuning_rows]
    if criterion := plan.goal.criterion(y):
        return criterion
    models = (configure(plan.estimator, params, plan.seed) for params in plan.candidates)
    return cost_criterion(y) if all(map(is_balanced, models)) else ERROR_RATE


def for_few_rows(
    estimator: BaseEstimator, n_rows: int, candidates: Sequence[Params] = ()
) -> BaseEstimator:
    """Return the model to search with, where a few rows stand in for many.

    A TwinSVC's rank pays on the many. If it is a large share of the few, the exact kernel orders
    the candidates alike, and is several times as fast.
    """
    final, prefix = final_step(estimator), final_prefix(estimator)
    tuned = {name for params in candidates for name in params}
    if (
        type(final) is TwinSVC
        and final.penalty == "rkhs"
        and n_rows <= _MOST_ROWS_PER_LANDMARK * (final.rank or 0)
        and all(name.startswith(prefix) for name in tuned)
        and not tuned & {f"{prefix}rank", f"{prefix}penalty"}
    ):
        return clone(estimator).set_params(**{f"{prefix}rank": None})
    return estimator


def for_tuning(plan: Plan) -> Plan:
    """Return the plan whose estimator is the one to fit on the tuning rows."""
    if len(plan.tuning_rows) == len(plan.split.prior):
        return plan
    estimator = for_few_rows(plan.estimator, len(plan.tuning_rows), plan.candidates)
    return dataclasses.replace(plan, estimator=estimator)


def tune(plan: Plan) -> Selection:
    """Choose the candidate of least cross-validated loss; the first, among equals.

    If the prior rows cannot be cross-validated, the estimator keeps the parameters it was given.
    """
    if len(plan.candidates) == 1:
        return Selection.untuned(plan.candidates[0])
    n_rows, folds = len(plan.tuning_rows), _folds(plan, plan.tuning_rows)
    if not folds:
        return Selection.untuned({})
    criterion = _criterion(plan)
    errors = _cross_validate(for_tuning(plan), folds, criterion)
    if np.isnan(errors).all():
        raise ValueError(f"No candidate could be cross-validated on the {n_rows} prior rows.")
    best = int(np.nanargmin(errors))
    results = [
        {"params": params, "cv_error": None if np.isnan(error) else float(error)}
        for params, error in zip(plan.candidates, errors, strict=True)
    ]
    return Selection(plan.candidates[best], results, n_rows, criterion.name, float(errors[best]))


def out_of_fold(plan: Plan, params: Params, rows: Indices) -> list[Fold]:
    """Score each fold of these prior rows with one candidate, fitted on the other folds."""
    jobs = [
        delayed(_score_fold)(plan, params, rows[train], rows[test])
        for train, test in _folds(plan, rows)
    ]
    try:
        return Parallel(n_jobs=plan.options.n_jobs)(jobs)
    except ValueError:
        # The model may need more rows than a fold has. It has been fitted on all prior rows.
        return []


def _score_fold(plan: Plan, params: Params, train: Indices, test: Indices) -> Fold:
    return Fold(test, plan.scored(fit_on(plan, params, train), test, train))


def fit_on(plan: Plan, params: Params, rows: Indices) -> BaseEstimator:
    model = configure(plan.estimator, params, plan.seed)
    model.fit(plan.rows(rows), plan.targets(rows), **_weights_for(model, plan, rows))
    return plan.whole(model)


def _weights_for(model: BaseEstimator, plan: Plan, rows: Indices) -> dict[str, Any]:
    weights = plan.weights(rows)
    return {} if weights is None else {f"{final_prefix(model)}sample_weight": weights}


def _cross_validate(plan: Plan, folds: _Folds, criterion: Criterion) -> np.ndarray:
    def seeded(value: object) -> object:
        return configure(value, {}, plan.seed) if hasattr(value, "fit") else value

    model, rows = configure(plan.estimator, {}, plan.seed), plan.tuning_rows
    search = WarmGridSearchCV(
        model,
        [{name: [seeded(value)] for name, value in each.items()} for each in plan.candidates],
        cv=folds,
        scoring=criterion.scorer,
        refit=False,
        n_jobs=plan.options.n_jobs,
        verbose=plan.options.verbose,
    )
    search.fit(plan.rows(rows), plan.targets(rows), **_weights_for(model, plan, rows))
    return criterion.best_score - search.cv_results_["mean_test_score"]
