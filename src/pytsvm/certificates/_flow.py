"""The one way through certifying, for every kind of model and wherever the rows are.

rows → guards → split → learn on the prior part → Method.run → Evidence → Certificate
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from pytsvm._support import warn_caller
from pytsvm.certificates import _assumptions
from pytsvm.certificates._batches import refuse_batch_dependence
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._column_guards import (
    group_columns,
    leave_out,
    names_to_leave_out,
    ordered_columns,
    refuse_if_used,
    refuse_repeating_identifier,
)
from pytsvm.certificates._dates import as_given_to, unread_dates
from pytsvm.certificates._drift import refuse_drift
from pytsvm.certificates._filled import refuse_predicted_target
from pytsvm.certificates._intervals import constant_half_width
from pytsvm.certificates._leaks import refuse_leaks
from pytsvm.certificates._models import model_name
from pytsvm.certificates._overlap import has_seen, has_seen_groups
from pytsvm.certificates._parts import has_frozen_part
from pytsvm.certificates._plan import Options, Plan, Selection
from pytsvm.certificates._planning import make_plan, plan_for_fitted
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import RECALL, Predictions
from pytsvm.certificates._row_guards import (
    refuse_dependent_rows,
    refuse_kin_in_used_columns,
    refuse_kin_in_words,
    refuse_shuffled_stretches,
)
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import Sample, order_error
from pytsvm.certificates._scope import scope_provisos
from pytsvm.certificates._split import is_sorted_by, seed_origin
from pytsvm.certificates._subgroups import value_text
from pytsvm.certificates._time_guards import refuse_false_time
from pytsvm.certificates._training_marks import refuse_training_rows
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.methods import CertifiedFit, HoldOut, Method, PickToLearn


class Certified(NamedTuple):
    plan: Plan
    fit: CertifiedFit
    certificate: Certificate


def fit_and_certify(
    method: Method, options: Options, estimator: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    refuse_false_time(sample)
    if sample.whole is None:
        refuse_repeating_identifier(sample, options.keep or (), goal.has_classes)
        ordered = ordered_columns(sample, options.keep or (), goal.has_classes)
    else:  # the guards have seen more of a collection than this sample holds
        ordered = list(sample.whole.ordered)
    naming = group_columns(sample, options.keep or ())
    names = names_to_leave_out([*ordered, *naming], estimator, options.param_grid)
    if names and column_names(sample.X):
        sample, ordered = leave_out(sample, names), []
    plan = make_plan(method, options, estimator, sample, goal)
    _refuse_copies(plan)
    if not options.allow_copies:
        refuse_shuffled_stretches(plan.sample, goal.has_classes)
    fit = method.run(plan)
    if not plan.pairwise:
        refuse_batch_dependence(fit.model, plan.X, plan.split.certifying)
    refuse_if_used(fit.model, plan.X, [] if plan.pairwise else ordered)
    _refuse_for_what_is_read(plan, fit)
    certificate = certificate_of(plan, fit)
    refuse_drift(plan, fit, certificate, unread_dates(plan.sample))
    return Certified(plan, fit, certificate)


def certify_fitted(
    method: Method, options: Options, fitted: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    """Certify a model that came fitted, on all rows."""
    certified = certify_whole_period(method, options, fitted, sample, goal)
    refuse_drift(*certified, unread_dates(certified.plan.sample))
    return certified


def certify_whole_period(
    method: Method, options: Options, fitted: BaseEstimator, sample: Sample, goal: Goal
) -> Certified:
    """Do the same with every guard but that against drift, which is left to the caller."""
    refuse_repeating_identifier(sample, options.keep or (), goal.has_classes)
    if is_certified := hasattr(fitted, "certificate_"):
        sample = as_given_to(fitted, sample)
    plan = plan_for_fitted(options, fitted, sample, goal)
    fit = method.run_on_fitted(plan)
    if isinstance(fitted, FrozenEstimator):  # a certified estimator's own, with a split of no rows
        fit = dataclasses.replace(fit, selection=Selection.untuned({}))
    if isinstance(method, HoldOut) and has_seen(fitted, plan.X, len(plan.y)):
        remedy = "To use those, let a certified estimator do the fitting."
        if is_certified:
            remedy = "Leave those out, or to confirm its certificate from them, use verify."
        raise ValueError(
            "A hold-out needs rows that the model has not seen, and these are, or include, rows "
            f"that it was given, or their near twins. {remedy}"
        )
    if isinstance(method, HoldOut):
        refuse_training_rows(sample)
        if has_seen_groups(fitted, plan.X, sample.groups):
            raise ValueError(
                "The model has learnt from near twins of these rows, as from other rows of their "
                "groups. Split the table by group, and fit it again, or let a certified estimator "
                "do both."
            )
    _refuse_copies(plan)
    if not is_certified:  # its own certifying has settled which columns it reads
        refuse_batch_dependence(fitted, plan.X, plan.split.certifying)
        refuse_if_used(
            fitted, plan.X, ordered_columns(sample, options.keep or (), goal.has_classes)
        )
    _refuse_for_what_is_read(plan, fit)
    if not (goal.has_classes or options.allow_copies) and fit.unseen is not None:
        refuse_predicted_target(fit.unseen.y, fit.unseen.predicted)
    return Certified(plan, fit, certificate_of(plan, fit))


def _refuse_for_what_is_read(plan: Plan, fit: CertifiedFit) -> None:
    """Look for leaks and for kin, in the columns that the fitted model goes by."""
    options, has_classes = plan.options, plan.goal.has_classes
    refuse_leaks(fit.model, plan.sample, has_classes, options.allow_copies)
    if options.allow_copies:
        return
    refuse_kin_in_used_columns(fit.model, plan)
    refuse_kin_in_words(fit.model, plan)


def certificate_of(plan: Plan, fit: CertifiedFit) -> Certificate:
    """Put the evidence together with what is known of the rows and the model."""
    goal, given = fit.goal, _on_given_rows(plan, fit)
    if isinstance(goal, Interval):
        share = goal.coverage or 1 - fit.evidence.bounds(goal)[0].high
        goal = dataclasses.replace(goal, constant_half_width=constant_half_width(given, share))
    record = Record(
        model=model_name(fit.model),
        formula=f"{fit.evidence.formula(goal)}; m = n_certifying; d = delta/(n_choices*n_compared)",
        n_given_groups=None if given.groups is None else given.n_units,
        left_out=plan.sample.left_out,
        data_digest=plan.sample.digest(goal.has_classes),
        provisos=[*_provisos(plan, fit), *scope_provisos(plan.sample, goal.has_classes)],
        **({"seed": None} if fit.selection is None else _of_fitting(plan, fit.selection)),
        **(_of_classes(plan.sample, given, fit.unseen, goal) if goal.has_classes else {}),
    )
    training_error = float(np.mean(goal.main_risk.loss(given, None)))
    assumptions = _assumptions_of(plan, fit, record)
    certificate = Certificate.of(
        fit.evidence, goal, record, plan.sample.n_given, training_error, assumptions
    )
    # Labels go by position, as in scikit-learn. If they then tell nothing, their index was meant.
    is_tight = certificate.method in (HoldOut.name, PickToLearn.name)
    if plan.sample.is_y_shuffled and is_tight and not certificate.is_useful:
        raise order_error("y")
    if record.predicts_one_class:
        warn_caller(
            f"The certified {record.model} predicts one class for every given row. Its certificate "
            "holds, but the model has learnt nothing from X."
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


def _refuse_copies(plan: Plan) -> None:
    if not plan.options.allow_copies:
        refuse_dependent_rows(plan.sample, plan.options.keep or (), plan.goal.has_classes)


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
    return {
        "class_sizes": sizes.tolist(),
        "majority_error": 1 - sizes.max() / sample.n_given,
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
        _assumptions.COVERAGE_BEFORE: has_coverage,
        _assumptions.NOT_PREPARED: True,
        over: True,
        _assumptions.NOT_TUNED: fit.selection is not None,
        _assumptions.OWN_WEIGHTS: plan.sample.weights is not None,
        _assumptions.FROZEN: _has_frozen_part(plan, fit),
    }
    common = [text for text, applies in applying.items() if applies]
    return [*common, *goal.assumptions, *fit.assumptions]
