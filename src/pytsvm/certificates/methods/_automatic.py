"""Chooses between the hold-out and pick-to-learn. They share one split, so the choice is free."""

from pytsvm._support import final_step
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._plan import Plan
from pytsvm.certificates.methods._base import CertifiedFit
from pytsvm.certificates.methods._hold_out import HoldOut, joined_folds
from pytsvm.certificates.methods._pick_to_learn import PickToLearn, fold_error
from pytsvm.certificates.methods._tables import suspects_of

# On noisier data than this, picked rows teach the model little and loosen the bound much. They
# teach the table model less than others, since its warp stays that of the prior part.
_MOST_ERROR = 0.2
_MOST_ERROR_OF_TABLE_MODEL = 0.12
# Only a hold-out can prove a weak spot. That is worth more than picked rows if a subgroup errs this
# many times as often, by so many standard errors. With fewer prior rows than this, the table model
# needs the picked ones more, and gives them up only for a plain case.
_LEAST_RATIO = 1.5
_LEAST_CLARITY = 3.5
_ENOUGH_ROWS = 1500
_PLAIN_CLARITY = 8


class Automatic(PickToLearn):
    name = "auto"

    def certify(self, plan: Plan, learner: Learner) -> CertifiedFit:
        method = HoldOut() if prefers_hold_out(plan, learner) else PickToLearn()
        return method.certify(plan, learner)


def prefers_hold_out(plan: Plan, learner: Learner) -> bool:
    """Go by the prior part's out-of-fold predictions, and by nothing else."""
    folds = learner.out_of_fold()
    if not folds:
        return False
    if not isinstance(final_step(plan.estimator), AutoEstimator):
        return fold_error(folds) > _MOST_ERROR
    if fold_error(folds) > _MOST_ERROR_OF_TABLE_MODEL:
        return True
    least = _LEAST_CLARITY if len(plan.split.prior) >= _ENOUGH_ROWS else _PLAIN_CLARITY
    suspects = suspects_of(plan, plan.goal, joined_folds(folds))
    return any(each.ratio > _LEAST_RATIO and each.clarity > least for each in suspects)
