"""Refuses a certificate that the dates of its own rows speak against."""

import math

import numpy as np
from scipy.special import bdtrc

from pytsvm._columns import quoted
from pytsvm._support import Floats, Indices
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._periods import moving_rates
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import COST, RECALL
from pytsvm.certificates._split import is_sorted_by
from pytsvm.certificates._subgroups import SubgroupTally
from pytsvm.certificates._tally import Tally
from pytsvm.certificates.goals import Interval, Rate
from pytsvm.certificates.guards._dates import Dates, unread_dates
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._forward import try_forward
from pytsvm.certificates.guards._spells import find_spells
from pytsvm.certificates.methods import CertifiedFit, PickToLearn
from pytsvm.exceptions import Option, Refusal

_QUARTER = 0.25
# A late change fills too little of the latest quarter to show there.
_LATEST_SHARES = {"quarter": _QUARTER, "tenth": 0.1}
_LEAST_TREND = 0.4
_MOST_RECALLS = 10
# Rows from one source are refused with at most this chance, if their bounds are true.
_FALSE_ALARMS = 1e-3
# A rise of so many standard errors, in so many losses, has about that chance too.
_CLEAR_RISE, _FEWEST_LOSSES = 3.5, 6
_IF_SAME_DAYS = (
    ". If new rows will be from these same days, say ",
    Option("allow_copies", True),
    ".",
)


def refuse_drift(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: list[Dates] | None = None
) -> None:
    """`dates` are those that the sentence does not limit; by default, those that no model reads."""
    time = plan.sample.time
    if time is not None:
        dates = [Dates(quoted(time.name), time.numbers)]
    elif dates is None:
        dates = unread_dates(plan.sample)
    if not dates:
        return
    losses = _losses(plan, fit, certificate)
    for each in dates:
        if _came_in_order(plan.y[np.argsort(each.numbers, kind="stable")], plan.goal.has_classes):
            continue
        if time is None:
            _refuse_drift_along(plan, fit, certificate, each, losses)
        if not plan.options.allow_copies:
            _refuse_spells(plan, fit, losses, each)
            _refuse_worse_end(plan, certificate, each)


def _losses(plan: Plan, fit: CertifiedFit, certificate: Certificate) -> np.ndarray:
    """Return each certifying row's loss. Even those of training rows must not follow the dates."""
    risk, certifying = fit.goal.main_risk, plan.split.certifying
    said = fit.on_certifying_rows(plan)
    if fit.unseen is not None:
        return risk.loss(said, None)
    if isinstance(fit.goal, Interval):
        return abs(said.y - said.predicted) > fit.goal.half_width
    losses = risk.loss(said, None)
    if certificate.method != PickToLearn.name:
        return losses
    return losses | np.isin(certifying, fit.trained_on)  # a picked row counts too


def _refuse_spells(plan: Plan, fit: CertifiedFit, losses: np.ndarray, dates: Dates) -> None:
    times, groups = dates.numbers[plan.split.certifying], plan.groups(plan.split.certifying)
    if groups is not None and not _are_stretches(groups, times):
        return
    signs = [losses]
    if (residuals := _residuals(fit)) is not None:
        # Few rows leave an interval, but all show how far from the prediction they lie.
        signs.append(ranks(residuals) / len(residuals))
    for sign in signs:
        if spells := find_spells(_of_units(sign, groups), _of_units(times, groups)):
            units = "rows" if groups is None else "groups"
            raise Refusal(
                f"The model's errors come in spells: along {dates.name} they vary "
                f"{spells.excess:.1f} times as much as those of independent {units} would, so no "
                f"bound holds for these. Give whole days or longer stretches, of well over "
                f"{spells.length:,} {units} each, as ",
                Option("groups"),
                *_IF_SAME_DAYS,
            )
    if plan.sample.time is not None and (trend := _trend(fit, times)):
        raise Refusal(
            f"Even the latest rows change with {dates.name}. {trend}, so later rows will leave the "
            "interval. Predict the change from an earlier value, or certify on a shorter period "
            "with a larger ",
            Option("prior_fraction"),
            *_IF_SAME_DAYS,
        )


def _refuse_worse_end(plan: Plan, certificate: Certificate, dates: Dates) -> None:
    """A rate that moves may stay within its limit, but not end beyond it."""
    for latest in moving_rates(certificate.periods):
        signed = certificate.bound(latest.name, latest.label)
        if signed.is_broken_by(latest):
            share = len(plan.split.certifying) / plan.sample.n_given * _QUARTER
            raise Refusal(
                f"Even the latest rows change with {dates.name}. {signed.title}: over all of them "
                f"it would be certified as {signed.text}, but in their last period it is "
                f"{latest.range}. No bound holds while the change goes on. If it has ended, "
                "certify on that period alone, with ",
                Option("prior_fraction", round(1 - share, 3)),
                *_IF_SAME_DAYS,
            )


def _are_stretches(groups: Indices, times: Floats) -> bool:
    in_order = groups[np.lexsort((groups, times))]
    return bool(np.count_nonzero(np.diff(in_order)) < 1.1 * len(np.unique(groups)))


def _of_units(values: np.ndarray, groups: Indices | None) -> Floats:
    """Return each row's value, or the mean of each group's."""
    if groups is None:
        return values.astype(np.float64)
    codes = ranks(groups)
    return np.bincount(codes, values) / np.bincount(codes)


def _residuals(fit: CertifiedFit) -> Floats | None:
    if fit.unseen is None or fit.unseen.interval is None:
        return None
    return fit.unseen.y - fit.unseen.predicted


def _refuse_drift_along(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: Dates, losses: np.ndarray
) -> None:
    numbers = dates.numbers[plan.split.certifying]
    groups, sign = plan.groups(plan.split.certifying), _trend(fit, numbers)
    for part, share in _LATEST_SHARES.items():
        is_latest = numbers >= np.nanquantile(dates.numbers, 1 - share)
        of_units = _of_units(losses, groups), _of_units(is_latest, groups) > 0.5
        sign = sign or _contradiction(fit, certificate, is_latest, part)
        sign = sign or _rise(certificate, *of_units, part)
    sign = sign or _rise_forward(plan, fit, certificate, dates.numbers)
    if sign is None:
        return
    remedy: tuple[str | Option, ...] = ("give the dates as ", Option("time"))
    if fit.selection is None:
        remedy = ("give those alone",)
    raise Refusal(
        f"The rows change with {dates.name}. {sign}. To certify on the latest rows, ",
        *remedy,
        ". No bound holds while the change goes on. If new rows will be from the whole period, "
        "take the dates out of the table.",
    )


def _contradiction(
    fit: CertifiedFit, certificate: Certificate, is_latest: np.ndarray, part: str
) -> str | None:
    """Limit the sentence's rates on the latest rows, if the method has left those unseen."""
    # A precision for another prevalence is not that of any of these rows.
    if fit.unseen is None or certificate.prevalence is not None:
        return None
    goal, rows = fit.goal, fit.unseen.at(is_latest)
    rates = [*goal.claimed_rates(), Rate(goal.main_risk)]
    # A cost blurs what the recall of a rare class shows plainly.
    recalls = [Rate(RECALL, at) for at in range(len(goal.classes))][:_MOST_RECALLS]
    early = fit.unseen.at(~is_latest)
    for rate in rates:
        tally = SubgroupTally(("", ""), rate, goal.tally(rate, rows), _FALSE_ALARMS / len(rates))
        latest = tally.bound(goal, 1)
        signed = certificate.bound(latest.name, latest.label)
        signs = [] if rate.risk is goal.main_risk else [rate]  # `_rise` judges that one
        signs += recalls if rate.risk is COST else []
        has_risen = any(_has_risen(goal.tally(r, early), goal.tally(r, rows)) for r in signs)
        if latest.excludes(signed) or (has_risen and signed.is_broken_by(latest)):
            return (
                f"{signed.title}: over all of them it would be certified as {signed.text}, but in "
                f"the latest {part} it is {latest.text}"
            )
    return None


def _has_risen(early: Tally, late: Tally) -> bool:
    """Return whether the latest rows have more than their share of the loss, beyond chance."""
    if not (early.n and late.n):
        return False
    n_late, n_all = int(late.loss), math.ceil(early.loss + late.loss)
    return bool(bdtrc(n_late - 1, n_all, late.n / (early.n + late.n)) < _FALSE_ALARMS / 4)


def _rise(certificate: Certificate, losses: Floats, is_latest: np.ndarray, part: str) -> str | None:
    """The latest rows may be too few to contradict the bound, and yet differ from the others."""
    late, early = losses[is_latest], losses[~is_latest]
    if np.count_nonzero(late) < _FEWEST_LOSSES or not len(early):
        return None
    noise = losses.std() * np.sqrt(1 / len(late) + 1 / len(early))
    if late.mean() <= max(certificate.risk_bound, early.mean() + _CLEAR_RISE * noise):
        return None
    return (
        f"{certificate.goal.main_risk.title}: {late.mean():.1%} in the latest {part} and "
        f"{early.mean():.1%} before, so a bound over all of them would not hold for later rows"
    )


def _rise_forward(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: Floats
) -> str | None:
    cut = float(np.nanquantile(dates, 1 - _QUARTER))
    trial = None if fit.selection is None else try_forward(plan, fit.selection, dates, cut)
    if trial is None:
        return None
    said = trial.said
    if isinstance(fit.goal, Interval):
        misses = abs(said.y - said.predicted)
        # Both sets place the edge, so that neither is favoured.
        losses = misses > np.quantile(misses, 1 - min(certificate.risk_bound, 0.5))
    else:
        losses = said.predicted != said.y
    if _rise(certificate, losses.astype(np.float64), trial.is_latest, "quarter") is None:
        return None
    late, early = losses[trial.is_latest].mean(), losses[~trial.is_latest].mean()
    return (
        f"Fitted on earlier rows alone, the model misses {late:.1%} of the latest quarter and "
        f"{early:.1%} of other early rows"
    )


def _trend(fit: CertifiedFit, dates: Floats) -> str | None:
    """A trend leaves an interval at both ends of the period, so the latest rows show only half."""
    if fit.unseen is None or (residuals := _residuals(fit)) is None:
        return None
    is_dated = ~np.isnan(dates)
    times, places = ranks(dates[is_dated]), ranks(residuals[is_dated])
    if not (times.any() and places.any()):
        return None
    correlation = np.corrcoef(times, places)[0, 1]
    if abs(correlation) < max(_LEAST_TREND, 4 / np.sqrt(fit.unseen.n_units)):
        return None
    return f"The model's errors follow the dates, with a rank correlation of {correlation:.2f}"


def _came_in_order(y: np.ndarray, has_classes: bool) -> bool:
    """If so, the latest rows only show the errors of the last class, or of the highest targets."""
    if has_classes:
        return bool(0 < np.count_nonzero(y[1:] != y[:-1]) < 2 * len(np.unique(y)))
    return is_sorted_by(y, has_classes=False)
