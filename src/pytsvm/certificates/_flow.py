"""The one way through certifying, for every kind of model and wherever the rows are.

rows → guards → split → learn on the prior part → Method.run → Evidence → Certificate
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from pytsvm._support import warn_caller
from pytsvm.certificates import _assumptions, guards
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._intervals import constant_half_width
from pytsvm.certificates._models import model_name
from pytsvm.certificates._parts import has_frozen_part
from pytsvm.certificates._plan import Options, Plan, Selection
from pytsvm.certificates._planning import make_plan, plan_for_fitted
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import RECALL, Predictions
from pytsvm.certificates._rows import take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import is_sorted_by, seed_origin
from pytsvm.certificates._subgroups import value_text
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.methods import METHODS, CertifiedFit, HoldOut, Method


class Certified(NamedTuple):
    plan: Plan
    fit: CertifiedFit
    certificate: Certificate


def fit_and_certify(
    method: Method, options: Options, estimator: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    sample, unwanted = guards.admit_columns(sample, options, estimator, goal.has_classes)
    plan = make_plan(method, options, estimator, sample, goal)
    guards.guard_rows(plan)
    fit = method.run(plan)
    guards.guard_fit(plan, fit, unwanted)
    certificate = certificate_of(plan, fit)
    guards.refuse_drift(plan, fit, certificate)
    return Certified(plan, fit, certificate)


def certify_fitted(
    method: Method, options: Options, fitted: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    """Certify a model that came fitted, on all rows."""
    certified = certify_whole_period(method, options, fitted, sample, goal)
    guards.refuse_drift(*certified)
    return certified


def certify_whole_period(
    method: Method, options: Options, fitted: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    """Do the same with every guard but that against drift, which is left to the caller."""
    # Among all columns, and not just those that a certified model was given.
    guards.refuse_repeating_identifier(sample, options.keep or (), goal.has_classes)
    guards.refuse_outliers(sample, goal, options)
    if hasattr(fitted, "certificate_"):
        sample = guards.as_given_to(fitted, sample)
    plan = plan_for_fitted(options, fitted, sample, goal)
    fit = method.run_on_fitted(plan)
    if isinstance(fitted, FrozenEstimator):  # a certified estimator's own, with a split of no rows
        fit = dataclasses.replace(fit, selection=Selection.untuned({}))
    if isinstance(method, HoldOut):
        guards.refuse_seen_rows(plan, fitted)
    guards.guard_fitted(plan, fit, fitted)
    return Certified(plan, fit, certificate_of(plan, fit))


def certificate_of(plan: Plan, fit: CertifiedFit, scope: list[str] | None = None) -> Certificate:
    """Put the evidence together with what is known of the rows and the model.

    `scope` has the provisos about new rows. By default, the plan's own rows give them.
    """
    if scope is None:
        scope = guards.scope_provisos(plan.sample, plan.goal.has_classes)
    goal, given = fit.goal, _on_given_rows(plan, fit)
    if isinstance(goal, Interval):
        share = goal.coverage or 1 - fit.evidence.bounds(goal)[0].high
        source = given if plan.sample.time is None or fit.unseen is None else fit.unseen
        goal = dataclasses.replace(goal, constant_half_width=constant_half_width(source, share))
    record = Record(
        model=model_name(fit.model),
        formula=f"{fit.evidence.formula(goal)}; m = n_certifying; d = delta/(n_choices*n_compared)",
        n_given_groups=None if given.groups is None else given.n_units,
        group=plan.sample.group_column,
        left_out=plan.sample.left_out,
        data_digest=plan.sample.digest(goal.has_classes),
        provisos=[
            *_provisos(plan, fit),
            *_assumed(plan, fit),
            *scope,
        ],
        **({"seed": None} if fit.selection is None else _of_fitting(plan, fit.selection)),
        **(_of_classes(plan.sample, given, fit.unseen, goal) if goal.has_classes else {}),
    )
    training_error = float(np.mean(goal.main_risk.loss(given, None)))
    assumptions = _assumptions_of(plan, fit, record)
    certificate = Certificate.of(
        fit.evidence, goal, record, plan.sample.n_given, training_error, assumptions
    )
    if record.predicts_one_class:
        warn_caller(
            "The certified model predicts one class for every given row. Its certificate holds, "
            "but the model has learnt nothing from X."
        )
    return certificate


def outer_selection(plan: Plan, selection: Selection) -> Selection:
    """Give a search on a scaled target the names and the units that the caller uses."""
    if (scaling := plan.scaling) is None:
        return selection

    def restated(result: dict[str, Any]) -> dict[str, Any]:
        result = result | {"params": scaling.outer_params(result["params"])}
        if result.get("cv_error") is not None:
            result["cv_error"] *= scaling.unit
        return result

    chosen = restated({"params": selection.params, "cv_error": selection.cv_error})
    return dataclasses.replace(selection, results=[*map(restated, selection.results)], **chosen)


def _on_given_rows(plan: Plan, fit: CertifiedFit) -> Predictions:
    """Return the model's predictions for all given rows, in any order."""
    if fit.given is not None:
        return fit.given
    rows = np.arange(len(plan.y)) if fit.unseen is None else plan.split.prior
    parts = [] if fit.unseen is None else [fit.unseen]
    if len(rows):
        said = plan.predictions(fit.model, rows, fit.trained_on)
        if fit.width is not None:
            said = fit.width.applied(said, fit.width.scales(fit.model, take(plan.X, rows)))
        parts.append(said)
    return Predictions.joined(parts)


def _of_fitting(plan: Plan, selection: Selection) -> dict[str, Any]:
    """Return the fields of a `Record` that are about the split and the search."""
    sample, prior, selection = plan.sample, plan.split.prior, outer_selection(plan, selection)
    fields: dict[str, Any] = {
        "seed": plan.seed,
        "seed_origin": seed_origin(plan.options.random_state),
        "n_prior": sample.n_given - len(plan.split.certifying),
        "n_loaded": None if sample.whole is None else len(sample.y),
        "params": selection.params,
        "n_searched": len(selection.results),
        "n_tuning": selection.n_tuning,
        "tuned_by": selection.tuned_by,
        "cv_error": selection.cv_error,
        "is_weighted": None if sample.weights is None else True,
    }
    if (time := sample.time) is not None:
        latest = time.numbers[plan.split.certifying]
        dates = [
            value_text(time, value) for value in (time.numbers.min(), latest.min(), latest.max())
        ]
        return fields | {"time": time.name, "dates": dates}
    # The split deals out the groups in the order of their names.
    y = plan.y if sample.groups is None else plan.y[np.unique(sample.groups, True)[1]]
    if len(prior) and is_sorted_by(y, plan.goal.has_classes):
        fields["sorted"] = True
    return fields


def _of_classes(
    sample: Sample, given: Predictions, unseen: Predictions | None, goal: Goal
) -> dict[str, Any]:
    """A class is judged by its unseen rows if it has some, and otherwise by all of them."""

    def counts(rows: Predictions) -> tuple[np.ndarray, np.ndarray]:
        rows = rows.at(np.isin(rows.y, goal.classes))
        codes, n_classes = np.searchsorted(goal.classes, rows.y), len(goal.classes)
        misses = np.bincount(codes, rows.predicted != rows.y, n_classes)
        return misses, np.bincount(codes, minlength=n_classes)

    misses, sizes = counts(given)
    is_missed = misses > sizes / 2
    if unseen is not None:
        tallies = [RECALL.measure(unseen, label) for label in goal.classes]
        is_missed = [
            t.loss > t.n / 2 if t.n else old for t, old in zip(tallies, is_missed, strict=True)
        ]
    if sample.whole is not None:
        sizes = sample.whole.census.sizes
    latest = None if sample.time is None or unseen is None else counts(unseen)[1]
    majority = sizes.max() / sample.n_given if latest is None else latest.max() / latest.sum()
    return {
        "class_sizes": sizes.tolist(),
        "latest_class_sizes": () if latest is None else latest.tolist(),
        "majority_error": 1 - majority,
        "predicts_one_class": len(np.unique(given.predicted)) == 1 and np.count_nonzero(sizes) > 1,
        "mostly_missed": list(goal.classes[np.array(is_missed, dtype=bool)]),
    }


def _has_frozen_part(plan: Plan, fit: CertifiedFit) -> bool:
    return fit.selection is not None and has_frozen_part([plan.estimator, plan.candidates])


def _provisos(plan: Plan, fit: CertifiedFit) -> list[str]:
    # With groups these are needed even if each has one given row, for it may have others.
    if _has_frozen_part(plan, fit):
        rows = "row of the given groups" if plan.sample.has_groups else "given row"
        return [f"the model's frozen parts were not fitted on any {rows}"]
    if fit.selection is None and plan.sample.has_groups:
        return [_assumptions.NO_ROW_OF_GROUPS]
    return []


def _assumed(plan: Plan, fit: CertifiedFit) -> list[str]:
    words = [word for word in _assumptions.PROVISO_OF if plan.options.assumes(word)]
    # Only a hold-out of all the given rows needs a model that has seen none of them.
    if _assumptions.UNSEEN in words and (fit.unseen is None or len(plan.split.prior)):
        words.remove(_assumptions.UNSEEN)
    return [_assumptions.PROVISO_OF[word] for word in words]


def _assumptions_of(plan: Plan, fit: CertifiedFit, record: Record) -> list[str]:
    goal, by_group = plan.goal, plan.sample.groups is not None
    over = _assumptions.OVER_SAMPLE
    if record.n_prior and record.time is None:
        over = (
            _assumptions.OVER_HASH if record.seed_origin == "data" else _assumptions.OVER_SEED_TOO
        )
    has_coverage = isinstance(fit.goal, Interval) and fit.goal.coverage is not None
    applying = {
        _assumptions.INDEPENDENT_GROUPS if by_group else _assumptions.INDEPENDENT_ROWS: True,
        _assumptions.ONLY_LATEST: record.time is not None,
        _assumptions.NO_COPIES: plan.options.allow_copies,
        _assumptions.CHOSEN_BEFORE: True,
        _assumptions.GOAL_BEFORE: bool(goal.name) and goal.has_classes,
        _assumptions.SEEN_CLASSES: goal.has_classes
        and RECALL.name in METHODS[fit.evidence.method].risks,
        _assumptions.COVERAGE_BEFORE: has_coverage,
        _assumptions.NOT_PREPARED: True,
        over: True,
        _assumptions.NOT_TUNED: fit.selection is not None,
        _assumptions.OWN_WEIGHTS: plan.sample.weights is not None,
        _assumptions.FROZEN: _has_frozen_part(plan, fit),
    }
    common = [text for text, applies in applying.items() if applies]
    return [*common, *goal.assumptions, *fit.assumptions]
