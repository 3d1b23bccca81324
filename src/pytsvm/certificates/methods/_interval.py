"""Lets the certifying rows of a hold-out set the width of a regressor's interval."""

import bisect
import dataclasses
import math

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm.certificates._intervals import MOST_SPREAD_ROWS, Width, least_factor
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import OUTSIDE, Predictions
from pytsvm.certificates._split import USUAL_PRIOR
from pytsvm.certificates._tuning import Fold
from pytsvm.certificates.goals import MOST_ROWS, Interval
from pytsvm.exceptions import Option, Refusal


def settle_interval(
    plan: Plan, model: BaseEstimator, unseen: Predictions, guides: Fold | None
) -> tuple[Interval, Width, Predictions, Fold | None]:
    """Return the goal and the width, and both sets of predictions with their intervals."""
    goal, prior, width, guide = plan.goal, plan.split.prior, Width(1.0), None
    assert isinstance(goal, Interval)
    assert goal.coverage is not None

    def scales_of(rows: np.ndarray) -> np.ndarray:
        return width.scales(model, plan.rows(rows, prior)) if width.spread else np.ones(len(rows))

    if guides is not None:
        rows, said = guides
        if goal.is_adaptive:
            few = np.arange(len(rows))[:: len(rows) // (MOST_SPREAD_ROWS + 1) + 1]
            width = Width.adaptive(model, plan.rows(rows[few]), said.at(few), plan.y[prior].min())
        prior_scales = scales_of(rows)
        needed = np.sort(width.needed_factors(said, prior_scales))
        expected = dataclasses.replace(width, factor=needed[int(goal.coverage * len(needed))])
        guides = Fold(rows, expected.applied(said, prior_scales))
        guide = OUTSIDE.measure(guides.predictions)

    scales = scales_of(plan.split.certifying)
    factor = least_factor(goal, width.needed_factors(unseen, scales), unseen, guide, plan.delta)
    width = width.with_factor(factor, unseen, scales)
    if not math.isfinite(width.factor) and width.is_out_of_reach(unseen.y).any():
        raise Refusal(
            "No prior row has a target below 0, so the adaptive interval stays above it. But too "
            f"many certifying rows lie lower, down to {unseen.y.min():.4g}. Use ",
            Option("interval", "constant"),
            ".",
        )
    if not math.isfinite(width.factor):
        raise ValueError(
            "No interval of finite width can be proved: on too many certifying rows the model "
            "predicts NaN or infinity, or its error overflows."
        )
    half_width = width.factor
    if guides is not None and goal.is_adaptive:
        ends = width.ends(guides.predictions.predicted, prior_scales)
        if plan.sample.time is not None:  # the earlier rows may be anything at all
            ends = width.ends(unseen.predicted, scales)
        half_width = float(np.median(ends[:, 1] / 2 - ends[:, 0] / 2))
    allowed = goal.most_outside(len(unseen.y), plan.delta) if unseen.groups is None else None
    goal = dataclasses.replace(
        goal,
        half_width=half_width,
        allowed_outside=allowed,
        mean_absolute_error=mean_absolute_error(unseen),
    )
    return goal, width, width.applied(unseen, scales), guides


def mean_absolute_error(rows: Predictions) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.nan_to_num(np.abs(rows.y - rows.predicted), nan=np.inf, posinf=np.inf)
    return float(np.sum(errors / len(errors)))


def check_enough_rows(plan: Plan) -> None:
    """Refuse, before any fit, too few rows or groups for any interval to be proved."""
    goal, groups = plan.goal, plan.groups(plan.split.certifying)
    if not isinstance(goal, Interval) or goal.coverage is None:
        return
    n = len(plan.split.certifying if groups is None else np.unique(groups))
    if goal.most_outside(n, plan.delta) >= 0:
        return
    in_all = needed = max(goal.fewest_certifying(plan.delta), n + 1)
    if len(plan.split.prior):
        given = plan.options.prior_fraction
        fraction = USUAL_PRIOR if given is None or isinstance(given, str) else given
        in_all = bisect.bisect_left(
            range(MOST_ROWS), needed, key=lambda total: total - max(int(total * fraction), 1)
        )
    unit = "rows" if groups is None else "groups"
    raise Refusal(
        Option("coverage", goal.coverage),
        " cannot be proved at ",
        Option("delta", plan.delta),
        f" on {n:,} certifying {unit} (n_samples={plan.sample.n_given}). It takes {needed:,} of "
        f"them, which is {in_all:,} {unit} in all. A lower coverage or a larger delta takes fewer.",
    )
