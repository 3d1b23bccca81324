"""The hold-out bound: the prior part's model is tested on the certifying rows."""

import dataclasses

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from pytsvm._support import final_step, with_final_step
from pytsvm.certificates._assumptions import ROW_BY_ROW
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._models import is_stand_in
from pytsvm.certificates._overlap import has_training_rows
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import RISKS, Predictions
from pytsvm.certificates._rows import take
from pytsvm.certificates._scores import ThresholdClassifier
from pytsvm.certificates._split import USUAL_PRIOR, sparing_fraction
from pytsvm.certificates._tuning import Fold
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.methods._base import CertifiedFit, CrossValidated, Recount
from pytsvm.certificates.methods._hold_out_evidence import HoldOutEvidence
from pytsvm.certificates.methods._interval import (
    check_enough_rows,
    mean_absolute_error,
    settle_interval,
)
from pytsvm.certificates.methods._tables import count_unseen

# Unless they place a threshold, the out-of-fold predictions of this many prior rows are enough.
_ENOUGH_GUIDES = 4000
_UNSEEN = "The model was neither fitted nor tuned on the given rows, nor chosen by looking at them."
_ALL_UNSEEN = (
    "The model is one of {} candidates, none of which was fitted or tuned on the given rows."
)


class HoldOut(CrossValidated):
    name = HoldOutEvidence.method
    evidence = HoldOutEvidence
    risks = tuple(RISKS)

    def prior_fraction(self, needs_prior: bool, may_spare: bool, n_rows: int) -> float:
        return sparing_fraction(n_rows) if may_spare else USUAL_PRIOR

    def run(self, plan: Plan) -> CertifiedFit:
        check_enough_rows(plan)
        return super().run(plan)

    def certify(self, plan: Plan, learner: Learner) -> CertifiedFit:
        model, prior, goal = learner.model_with(learner.first), plan.split.prior, plan.goal
        guides = joined_folds(learner.out_of_fold(None if goal.needs_scores else _ENOUGH_GUIDES))
        if guides is None:
            # Rows that are too few for folds give optimistic scores, which can harm no bound.
            guides = Fold(prior, plan.scored(model, prior, prior))
        unseen, width = plan.scored(model, plan.split.certifying, prior), None
        if isinstance(goal, Interval):
            goal, width, unseen, guides = settle_interval(plan, model, unseen, guides)
        else:
            goal = goal.settled(guides.predictions, unseen, plan.delta, plan.sample.n_given)
            unseen = goal.applied(unseen)
            guides = Fold(guides.rows, goal.applied_to_prior(guides.predictions))
            model = _with_threshold(model, goal, unseen)
        evidence = count_unseen(plan, goal, unseen, guides)
        return CertifiedFit(
            model, prior, learner.selection, goal, evidence, (ROW_BY_ROW,), width, unseen
        )

    def run_on_fitted(self, plan: Plan) -> CertifiedFit:
        check_enough_rows(plan)
        goal, width = plan.goal, None
        unseen = _predictions_of_frozen(plan)
        if isinstance(goal, Interval) and goal.coverage is not None:
            goal, width, unseen, _ = settle_interval(plan, plan.estimator, unseen, None)
        elif isinstance(goal, Interval):
            goal = dataclasses.replace(goal, mean_absolute_error=mean_absolute_error(unseen))
        n_stated = plan.options.n_candidates or 1
        evidence = count_unseen(plan, goal, unseen, None)
        evidence = dataclasses.replace(evidence, n_candidates=n_stated, n_choices=n_stated)
        assumptions = (_ALL_UNSEEN.format(n_stated) if n_stated > 1 else _UNSEEN, ROW_BY_ROW)
        return CertifiedFit(
            plan.estimator, plan.split.prior, None, goal, evidence, assumptions, width, unseen
        )

    def recount(self, plan: Plan, evidence: HoldOutEvidence) -> Recount:
        rows = plan.split.certifying
        if has_training_rows(plan.estimator.estimator_, take(plan.X, rows), len(rows)):
            raise ValueError(
                "The model has learnt from rows that its certificate counts as unseen."
            )
        frozen = dataclasses.replace(plan, goal=plan.goal.frozen())
        found = count_unseen(frozen, plan.goal, _predictions_of_frozen(frozen), None)
        if not plan.goal.is_met(evidence.measured, evidence.delta):
            raise ValueError("The certificate's counts do not prove the rate that was required.")
        terms = {
            name: value
            for name, value in found.terms().items()
            if name in ("measured", "n_errors", "confusion") and name in evidence.terms()
        }
        for name, tallies in evidence.measured.items():
            for stored, own in zip(tallies, found.measured[name], strict=True):
                if stored.losses and not stored.has_losses_of(own):
                    raise ValueError(f"The certificate's losses for its {name!r} bound differ.")
        has_tables = evidence.subgroups or evidence.suspects or evidence.by_period
        return Recount(terms, "the counts within subgroups" if has_tables else "")


def joined_folds(folds: list[Fold]) -> Fold | None:
    if not folds:
        return None
    rows = np.concatenate([fold.rows for fold in folds])
    return Fold(rows, Predictions.joined([fold.predictions for fold in folds]))


def _predictions_of_frozen(plan: Plan) -> Predictions:
    """A certified model brings its own threshold, abstention and interval."""
    model, rows, goal = plan.estimator, plan.split.certifying, plan.goal
    said = plan.predictions(model, rows, rows)
    if goal.min_lead is not None:
        return dataclasses.replace(said, accepted=model.accepts(take(plan.X, rows)))
    if isinstance(goal, Interval) and goal.coverage is None:
        return dataclasses.replace(said, interval=model.predict_interval(take(plan.X, rows)))
    return said


def _with_threshold(model: BaseEstimator, goal: Goal, unseen: Predictions) -> BaseEstimator:
    if goal.threshold is None:
        return model
    if is_stand_in(model):  # every row has the same score, so the result is a constant again
        return with_final_step(model, DummyClassifier().fit([None], unseen.predicted[:1]))
    return with_final_step(model, ThresholdClassifier._of(final_step(model), goal.threshold))
