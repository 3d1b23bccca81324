"""Which guards run at each stage. A guard that is called here is on every route past that stage.

To fit:       admit_columns → guard_rows → the fit → guard_fit
Fitted:       refuse_seen_rows → guard_fitted
Predictions:  guard_predictions

Drift shows only against the bounds, so each route ends with `refuse_drift`.
"""

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import refuse_marked_outliers
from pytsvm._support import is_dask_array
from pytsvm.certificates._assumptions import MEASURED, UNSEEN, UNSELECTED
from pytsvm.certificates._overlap import has_seen, has_seen_groups
from pytsvm.certificates._plan import Options, Plan
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates.goals import FalseAlarms, Goal, Interval
from pytsvm.certificates.guards._agreement import refuse_close_agreement
from pytsvm.certificates.guards._batches import refuse_batch_dependence
from pytsvm.certificates.guards._dependent_rows import (
    refuse_dependent_rows,
    refuse_kin_in_used_columns,
    refuse_kin_in_words,
    refuse_rows_drawn_twice,
    refuse_shuffled_stretches,
)
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._false_time import refuse_false_time
from pytsvm.certificates.guards._filled_target import (
    refuse_computed_targets,
    refuse_predicted_target,
)
from pytsvm.certificates.guards._leaks import refuse_leaks, refuse_leaks_beside
from pytsvm.certificates.guards._prepared import refuse_prepared_rows
from pytsvm.certificates.guards._screening import previews, refuse_previewed_rows
from pytsvm.certificates.guards._selected import refuse_supervised_columns
from pytsvm.certificates.guards._split_by_row import (
    refuse_parted_copies,
    refuse_parted_groups,
    refuse_parted_visits,
    share_of_table,
)
from pytsvm.certificates.guards._telling_columns import (
    columns_beside,
    group_columns,
    leave_out,
    names_to_leave_out,
    ordered_columns,
    refuse_if_used,
    refuse_repeating_identifier,
)
from pytsvm.certificates.guards._training_marks import refuse_training_rows
from pytsvm.certificates.methods import CertifiedFit


def admit_columns(
    sample: Sample, options: Options, estimator: BaseEstimator, has_classes: bool
) -> tuple[Sample, list[ColumnKey]]:
    """Leave out the columns that a model must not read. List those that cannot be left out."""
    keep = options.keep or ()
    refuse_false_time(sample)
    if sample.whole is None:
        refuse_repeating_identifier(sample, keep, has_classes)
        ordered = ordered_columns(sample, keep, has_classes)
    else:  # the guards have seen more of a collection than this sample holds
        ordered = list(sample.whole.ordered)
    unwanted = [*ordered, *group_columns(sample, keep)]
    names = names_to_leave_out(unwanted, estimator, options.param_grid)
    return (leave_out(sample, names), []) if names and column_names(sample.X) else (sample, ordered)


def guard_rows(plan: Plan) -> None:
    """Refuse rows that a split would not part into independent ones."""
    refuse_outliers(plan.sample, plan.goal, plan.options)
    _refuse_given_rows(plan.sample, plan.options, plan.goal.has_classes)
    if not plan.options.allow_copies:
        refuse_shuffled_stretches(plan.sample, plan.goal.has_classes)


def guard_fit(plan: Plan, fit: CertifiedFit, unwanted: list[ColumnKey]) -> None:
    """Refuse a model for how it answers, or for what it reads."""
    if not plan.pairwise:
        refuse_batch_dependence(fit.model, plan.X, plan.split.certifying)
        refuse_if_used(fit.model, plan.X, unwanted)
    _refuse_leaks_and_kin(plan, fit)


def refuse_outliers(sample: Sample, goal: Goal, options: Options) -> None:
    """Refuse a detector's rows if a column marks some as outliers."""
    if isinstance(goal, FalseAlarms):
        for key, values in (columns_beside(sample) | sample.columns()).items():
            if key not in (options.keep or ()):
                refuse_marked_outliers(str(key), values)


def refuse_seen_rows(plan: Plan, fitted: BaseEstimator) -> None:
    """Refuse a hold-out of rows that the model has evidently learnt from."""
    if has_seen(fitted, plan.X, len(plan.y)):
        remedy = "To use those, let a certified estimator do the fitting."
        if hasattr(fitted, "certificate_"):
            remedy = "Leave those out, or to confirm its certificate from them, use verify."
        raise ValueError(
            "A hold-out needs rows that the model has not seen, and these are, or include, rows "
            f"that it was given, or their near twins. {remedy}"
        )
    refuse_training_rows(plan.sample)
    if has_seen_groups(fitted, plan.X, plan.sample.groups):
        raise ValueError(
            "The model has learnt from near twins of these rows, as from other rows of their "
            "groups. Split the table by group, and fit it again, or let a certified estimator "
            "do both."
        )
    if not plan.options.assumes(UNSEEN):
        refuse_close_agreement(fitted, plan.sample, plan.goal.has_classes)


def guard_fitted(plan: Plan, fit: CertifiedFit, fitted: BaseEstimator) -> None:
    """Refuse the rows of a model that came fitted, or the model for what it reads."""
    sample, options, has_classes = plan.sample, plan.options, plan.goal.has_classes
    parts, is_certified = previews(sample), hasattr(fitted, "certificate_")
    # The user has split the table, and no guard has seen the model's part of it.
    is_split = fit.unseen is not None and not is_certified
    share = share_of_table(sample) if is_split else 1
    if is_dask_array(plan.X):  # the guards see none of its columns
        for part in parts:
            refuse_previewed_rows(part, options, has_classes, share)
            refuse_leaks(fit.model, part, has_classes, options)
    _refuse_given_rows(sample, options, has_classes, share)
    if fit.unseen is not None:
        if is_split:
            _refuse_faulty_split(sample, fit.unseen.predicted, options, has_classes)
        if not (has_classes or options.assumes(MEASURED)):
            refuse_predicted_target(fit.unseen.y, fit.unseen.predicted)
    if is_certified:  # its own certifying has settled which columns it reads
        _refuse_leaks_and_kin(plan, fit)
    else:
        keep = options.keep or ()
        ordered = [key for part in parts for key in ordered_columns(part, keep, has_classes)]
        guard_fit(plan, fit, ordered)


def guard_predictions(
    predicted: np.ndarray, sample: Sample, options: Options, has_classes: bool
) -> None:
    """There is no model to ask, so it may have read any column."""
    refuse_repeating_identifier(sample, options.keep or (), has_classes)
    refuse_training_rows(sample)
    _refuse_given_rows(sample, options, has_classes, share_of_table(sample))
    _refuse_faulty_split(sample, predicted, options, has_classes)
    # An index of a few values may be a category that fixes the answer.
    index = None if options.allow_copies else sample.index
    if index is not None and 10 * index.nunique() > len(predicted):
        answers = ranks(sample.y) * len(predicted) + ranks(predicted)
        refuse_rows_drawn_twice(sample, answers, has_classes)
    refuse_leaks_beside(predicted, sample, has_classes, options)


def _refuse_given_rows(
    sample: Sample, options: Options, has_classes: bool, share: float = 1
) -> None:
    if not options.allow_copies:
        refuse_dependent_rows(sample, options.keep or (), has_classes, share)
    if not options.assumes(UNSELECTED):
        refuse_supervised_columns(sample, has_classes)


def _refuse_faulty_split(
    sample: Sample, predicted: np.ndarray, options: Options, has_classes: bool
) -> None:
    if not options.assumes(UNSEEN):
        refuse_prepared_rows(sample)
        refuse_parted_groups(sample)
        refuse_parted_visits(sample, has_classes)
        refuse_parted_copies(sample, predicted, has_classes)


def _refuse_leaks_and_kin(plan: Plan, fit: CertifiedFit) -> None:
    refuse_leaks(fit.model, plan.sample, plan.goal.has_classes, plan.options)
    if isinstance(fit.goal, Interval) and not plan.options.assumes(MEASURED):
        said = fit.on_certifying_rows(plan)
        refuse_computed_targets(said.y, said.predicted)
    if not plan.options.allow_copies:
        refuse_kin_in_used_columns(fit.model, plan)
        refuse_kin_in_words(fit.model, plan)
