"""Compares a model's losses on the latest certifying rows with those on the earlier ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr
from scipy.stats import hypergeom

from pytsvm._support import Floats, Indices
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import COST, RECALL
from pytsvm.certificates.goals import Interval, Rate
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.methods import CertifiedFit, PickToLearn, divided

# A late change fills too little of the latest quarter to show there.
_LATEST_SHARES = {"quarter": 0.25, "tenth": 0.1}
_FADING_SHARES = {"half": 0.5} | _LATEST_SHARES
_MOST_RECALLS = 10
# That of a false alarm, in each share of the rows. Each rate of the sentence has it, the other
# recalls have it together, and so do the subgroups.
_CHANCE = 1e-3
_FEWEST_LOSSES = 6


class Losses(NamedTuple):
    """Each certifying row's loss in one rate, in the unit of that rate's bound."""

    bound: Bound
    values: Floats
    is_counted: NDArray[np.bool_]
    chance: float

    def text(self, mean: float) -> str:
        if self.bound.name == COST.name:
            return f"{mean:.3g}"
        return f"{1 - mean if self.bound.is_success else mean:.1%}"


class WorseEnd(NamedTuple):
    sign: str  # for a message
    share: float  # of the certifying rows


def losses_of(plan: Plan, fit: CertifiedFit, certificate: Certificate) -> list[Losses]:
    """List those of the sentence, of `risk_bound`, of each class's recall and of the subgroups.

    Even the losses of training rows must not follow the dates.
    """
    goal, said = fit.goal, fit.on_certifying_rows(plan)
    chances = dict.fromkeys([*goal.claimed_rates(), Rate(goal.main_risk)], _CHANCE)
    if any(bound.name == RECALL.name for bound in certificate.bounds):
        n_recalls = min(len(goal.classes), _MOST_RECALLS)
        for at in range(n_recalls):
            chances.setdefault(Rate(RECALL, at), _CHANCE / n_recalls)
    is_picked = np.isin(plan.split.certifying, fit.trained_on)
    losses = []
    for rate, chance in chances.items():
        if isinstance(goal, Interval) and fit.unseen is None:
            values = abs(said.y - said.predicted) > goal.half_width
        else:
            values = rate.risk.loss(said, goal.about(rate))
        if certificate.method == PickToLearn.name:  # whose bounds count a picked row too
            values = values | is_picked
        unit = max(goal.costs or ()) if rate.risk is COST else 1.0
        bound = certificate.bound(rate.risk.name, goal.label_at(rate.at))
        is_counted = rate.risk.counted(said, goal.about(rate))
        losses.append(Losses(bound, unit * values, is_counted, chance))
    return losses + _in_subgroups(plan, certificate, losses[: len(goal.claimed_rates())])


def _in_subgroups(plan: Plan, certificate: Certificate, claimed: list[Losses]) -> list[Losses]:
    bounds = {(b.subgroup, b.name, repr(b.label)): b for b in certificate.subgroups}
    found = []
    for division in plan.sample.by:
        column = division.column.at(plan.split.certifying)
        for subgroup in divided(plan, division)[0]:
            is_member = subgroup.holds(column)
            for own in claimed:
                bound = bounds[(column.name, subgroup.label), own.bound.name, repr(own.bound.label)]
                found.append(own._replace(bound=bound, is_counted=own.is_counted & is_member))
    return [own._replace(chance=_CHANCE / len(found)) for own in found]


def worse_end(plan: Plan, losses: list[Losses], dates: Floats) -> WorseEnd | None:
    """Find a rate that is beyond its limit on the latest rows, and clearly worse than before."""
    groups = plan.groups(plan.split.certifying)
    for part, share, is_latest in _ends(dates[plan.split.certifying], _LATEST_SHARES):
        every = _units(groups, is_latest)
        for own in losses:
            bound, rows = own.bound, own.is_counted
            units = None if every is None else every[rows]
            values = of_units(own.values[rows], units)
            is_late = of_units(is_latest[rows], units) > 0.5
            limit = 1 - bound.low if bound.is_success else bound.high
            if has_risen(values, is_late, limit, own.chance):
                late, early = own.text(values[is_late].mean()), own.text(values[~is_late].mean())
                sign = (
                    f"{bound.title}: over all of them it would be certified as {bound.text}, but "
                    f"it is {late} in the latest {part} and {early} before"
                )
                return WorseEnd(sign, share)
    return None


def fading_class(plan: Plan, dates: Floats) -> str | None:
    """Say which class has under half of its earlier share among the latest rows, beyond chance."""
    y, groups = plan.y[plan.split.certifying], plan.groups(plan.split.certifying)
    n_classes = min(len(plan.goal.classes), _MOST_RECALLS)
    for part, _, is_latest in _ends(dates[plan.split.certifying], _FADING_SHARES):
        units = _units(groups, is_latest)
        is_late = of_units(is_latest, units) > 0.5
        for at in range(n_classes if not is_late.all() else 0):
            shares = of_units(y == plan.goal.classes[at], units)
            early, late = shares[~is_late].mean(), shares[is_late].mean()
            if has_risen(1 - shares, is_late, 1 - early / 2, _CHANCE / n_classes):
                return (
                    f"Class {plan.goal.label_at(at)!r} is {late:.1%} of the latest {part} and "
                    f"{early:.1%} of the rows before"
                )
    return None


def _ends(
    dates: Floats, shares: dict[str, float]
) -> Iterator[tuple[str, float, NDArray[np.bool_]]]:
    for part, share in shares.items() if not np.isnan(dates).all() else ():
        yield part, share, dates >= np.nanquantile(dates, 1 - share)


def _units(groups: Indices | None, is_latest: NDArray[np.bool_]) -> Indices | None:
    """A group that spans the period counts once in each part of it."""
    return None if groups is None else 2 * groups + is_latest


def has_risen(
    losses: Floats, is_latest: NDArray[np.bool_], limit: float, chance: float = _CHANCE
) -> bool:
    """Return whether the latest losses pass the limit, and the others by more than chance gives."""
    late, early = losses[is_latest], losses[~is_latest]
    if np.count_nonzero(late) < _FEWEST_LOSSES or not len(early):
        return False
    if late.mean() <= max(limit, early.mean()):
        return False
    if np.isin(losses, (0, 1)).all():  # Fisher's exact test
        return bool(hypergeom.sf(late.sum() - 1, len(losses), losses.sum(), len(late)) < chance)
    pooled = losses.var() * (1 / len(late) + 1 / len(early))
    # The latest may be means of fewer rows, which vary more.
    variance = max(pooled, late.var() / len(late) + early.var() / len(early))
    # Losses are skewed, so the normal law understates the chance several times.
    return bool(4 * ndtr((early.mean() - late.mean()) / np.sqrt(variance)) < chance)


def of_units(values: np.ndarray, groups: Indices | None) -> Floats:
    """Return each row's value, or the mean of each group's."""
    if groups is None:
        return values.astype(np.float64)
    codes = ranks(groups)
    return np.bincount(codes, values) / np.bincount(codes)
