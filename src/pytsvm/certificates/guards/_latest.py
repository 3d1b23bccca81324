"""Compares a model's losses on the latest certifying rows with those on the earlier ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr
from scipy.stats import hypergeom

from pytsvm._support import Floats, Indices
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import COST, RECALL, Predictions
from pytsvm.certificates.goals import Goal, Interval, Rate
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.methods import CertifiedFit, PickToLearn, divided

# A late change fills too little of the latest quarter to show there.
_LATEST_SHARES = {"quarter": 0.25, "tenth": 0.1}
_FADING_SHARES = {"half": 0.5} | _LATEST_SHARES
_MOST_CLASSES = 100
# That of a false alarm, in each share of the rows. Each rate of the sentence has it, the other
# recalls have it together, and so do the subgroups.
_CHANCE = 1e-3
_FEWEST_LOSSES = 6


class Losses(NamedTuple):
    """Each certifying row's loss in one rate, in the unit of that rate's bound."""

    rate: Rate
    bound: Bound
    values: np.ndarray
    is_counted: NDArray[np.bool_]
    chance: float

    @property
    def limit(self) -> float:
        return 1 - self.bound.low if self.bound.is_success else self.bound.high

    def text(self, mean: float) -> str:
        if self.bound.name == COST.name:
            return f"{mean:.3g}"
        return f"{1 - mean if self.bound.is_success else mean:.1%}"


class WorseEnd(NamedTuple):
    sign: str  # for a message
    share: float  # of the certifying rows


class Parts(NamedTuple):
    """The loss of each row, or of each group's earlier rows and of its latest ones."""

    losses: Floats
    is_latest: NDArray[np.bool_]
    weights: Floats  # the share of its group that each is

    def means(self) -> tuple[float, float]:
        """Return that of the latest, and that of the others. Without any it is NaN."""
        late, early = (
            float(np.average(self.losses[at], weights=self.weights[at])) if at.any() else np.nan
            for at in (self.is_latest, ~self.is_latest)
        )
        return late, early

    def have_risen(self, limit: float, chance: float) -> bool:
        """Return whether the latest pass the limit, and the others by more than chance gives."""
        losses, is_latest, weights = self
        late, early = self.means()
        is_worse = late > limit and late > early
        if not is_worse or np.count_nonzero(losses[is_latest]) < _FEWEST_LOSSES:
            return False
        if np.isin(losses, (0, 1)).all() and (weights == 1).all():  # Fisher's exact test
            counts = len(losses), losses.sum(), is_latest.sum()
            return bool(hypergeom.sf(losses[is_latest].sum() - 1, *counts) < chance)
        squares = (weights / np.where(is_latest, weights @ is_latest, weights @ ~is_latest)) ** 2
        # The latest may be means of fewer rows, which vary more.
        own = squares @ (losses - np.where(is_latest, late, early)) ** 2
        variance = max(losses.var() * squares.sum(), own)
        # Losses are skewed, so the normal law understates the chance several times.
        return bool(4 * ndtr((early - late) / np.sqrt(variance)) < chance)


class _End(NamedTuple):
    """The latest share of the certifying rows."""

    name: str
    share: float
    is_latest: NDArray[np.bool_]
    is_dated: NDArray[np.bool_]
    groups: Indices | None

    def parts(self, losses: np.ndarray, is_counted: NDArray[np.bool_]) -> Parts:
        rows = is_counted & self.is_dated
        losses, is_latest = losses[rows].astype(np.float64), self.is_latest[rows]
        if self.groups is None:
            return Parts(losses, is_latest, np.ones(len(losses)))
        # A large group is likelier to have some late row, so each part weighs only its share.
        groups = self.groups[rows]
        units = 2 * groups + is_latest
        weights = np.bincount(ranks(units)) / of_units(np.bincount(groups)[groups], units)
        return Parts(of_units(losses, units), of_units(is_latest, units) > 0.5, weights)


def losses_of(plan: Plan, fit: CertifiedFit, certificate: Certificate) -> list[Losses]:
    """List those of the sentence, of `risk_bound`, of each class's recall and of the subgroups.

    Even the losses of training rows must not follow the dates.
    """
    goal, said = fit.goal, fit.on_certifying_rows(plan)
    chances = dict.fromkeys([*goal.claimed_rates(), Rate(goal.main_risk)], _CHANCE)
    if any(bound.name == RECALL.name for bound in certificate.bounds):
        n_recalls = min(len(goal.classes), _MOST_CLASSES)
        for at in range(n_recalls):
            chances.setdefault(Rate(RECALL, at), _CHANCE / n_recalls)
    is_picked = np.isin(plan.split.certifying, fit.trained_on)
    losses = []
    for rate, chance in chances.items():
        if isinstance(goal, Interval) and fit.unseen is None:
            values = abs(said.y - said.predicted) > goal.half_width
        else:
            values = row_losses(goal, rate, said)
        if certificate.method == PickToLearn.name:  # whose bounds count a picked row too
            values = values | is_picked
        bound = certificate.bound(rate.risk.name, goal.label_at(rate.at))
        is_counted = rate.risk.counted(said, goal.about(rate))
        losses.append(Losses(rate, bound, values, is_counted, chance))
    return losses + _in_subgroups(plan, certificate, losses[: len(goal.claimed_rates())])


def row_losses(goal: Goal, rate: Rate, said: Predictions) -> np.ndarray:
    """Return them in the unit of the rate's bound."""
    values = rate.risk.loss(said, goal.about(rate))
    return values * max(goal.costs or ()) if rate.risk is COST else values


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
    for end in _ends(plan, dates, _LATEST_SHARES):
        for own in losses:
            bound, parts = own.bound, end.parts(own.values, own.is_counted)
            if parts.have_risen(own.limit, own.chance):
                late, early = map(own.text, parts.means())
                sign = (
                    f"{bound.title}: over all of them it would be certified as {bound.text}, but "
                    f"it is {late} in the latest {end.name} and {early} before"
                )
                return WorseEnd(sign, end.share)
    return None


def fading_class(plan: Plan, dates: Floats) -> str | None:
    """Say which class has under half of its earlier share among the latest rows, beyond chance."""
    y, classes = plan.y[plan.split.certifying], plan.goal.classes[:_MOST_CLASSES]
    for end in _ends(plan, dates, _FADING_SHARES):
        for at, label in enumerate(classes):
            others = end.parts(y != label, np.ones(len(y), dtype=bool))
            late, early = (1 - mean for mean in others.means())
            if others.have_risen(1 - early / 2, _CHANCE / len(classes)):
                return (
                    f"Class {plan.goal.label_at(at)!r} is {late:.1%} of the latest {end.name} and "
                    f"{early:.1%} of the rows before"
                )
    return None


def _ends(plan: Plan, dates: Floats, shares: dict[str, float]) -> list[_End]:
    dates, groups = dates[plan.split.certifying], plan.groups(plan.split.certifying)
    is_dated = ~np.isnan(dates)
    return [
        _End(name, share, dates >= np.quantile(dates[is_dated], 1 - share), is_dated, groups)
        for name, share in (shares.items() if is_dated.any() else ())
    ]


def of_units(values: np.ndarray, groups: Indices | None) -> Floats:
    """Return each row's value, or the mean of each group's."""
    if groups is None:
        return values.astype(np.float64)
    codes = ranks(groups)
    return np.bincount(codes, values) / np.bincount(codes)
