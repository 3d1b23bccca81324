"""Refuses a certificate that the dates of its own rows speak against."""

import numpy as np

from pytsvm._columns import quoted
from pytsvm._support import Floats
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._dates import Dates
from pytsvm.certificates._examined import ranks
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._spells import excess_variance
from pytsvm.certificates._split import is_sorted_by
from pytsvm.certificates._subgroups import SubgroupTally
from pytsvm.certificates.goals import Rate
from pytsvm.certificates.methods import CertifiedFit, PickToLearn
from pytsvm.exceptions import Option, Refusal

_LATEST_SHARE = 0.25
_LEAST_TREND = 0.4
# Rows from one source are refused with at most this chance, if their bounds are true.
_FALSE_ALARMS = 1e-3
# A rise of so many standard errors, in so many losses, has about that chance too.
_CLEAR_RISE, _FEWEST_LOSSES = 3.5, 6


def refuse_drift(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: list[Dates]
) -> None:
    """`dates` are those of the given rows that the sentence does not limit."""
    time = plan.sample.time
    if time is not None:
        dates = [Dates(quoted(time.name), time.numbers)]
    losses = _losses(plan, fit, certificate) if dates else None
    for each in dates:
        if _came_in_order(plan.y[np.argsort(each.numbers, kind="stable")], plan.goal.has_classes):
            continue
        if time is None:
            _refuse_drift_along(plan, fit, certificate, each, losses)
        if losses is not None and plan.sample.groups is None and not plan.options.allow_copies:
            _refuse_spells(fit, losses, each.numbers[plan.split.certifying], each.name)


def _losses(plan: Plan, fit: CertifiedFit, certificate: Certificate) -> np.ndarray | None:
    """Return each certifying row's loss, if the method shows how they fared."""
    risk, certifying = fit.goal.main_risk, plan.split.certifying
    if fit.unseen is not None:
        return risk.loss(fit.unseen, None)
    if certificate.method != PickToLearn.name:
        return None
    losses = risk.loss(plan.predictions(fit.model, certifying, fit.trained_on), None)
    return losses | np.isin(certifying, fit.trained_on)  # a picked row counts too


def _refuse_spells(fit: CertifiedFit, losses: np.ndarray, times: Floats, name: str) -> None:
    excess = excess_variance(losses, times)
    if excess is None and fit.unseen is not None and fit.unseen.interval is not None:
        # Few rows leave an interval, but all show on which side of the prediction they lie.
        excess = excess_variance(fit.unseen.y > fit.unseen.predicted, times)
    if excess:
        raise Refusal(
            f"The model's errors come in spells: along {name} they vary {excess:.1f} times as much "
            "as those of independent rows would, so no bound holds for single rows. Give each day, "
            "or a longer stretch, as ",
            Option("groups"),
            ". If new rows will be from these same days, say ",
            Option("allow_copies", True),
            ".",
        )


def _refuse_drift_along(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: Dates, losses: np.ndarray | None
) -> None:
    numbers = dates.numbers[plan.split.certifying]
    is_latest = numbers >= np.nanquantile(dates.numbers, 1 - _LATEST_SHARE)
    sign = _contradiction(fit, certificate, is_latest) or _trend(fit, numbers)
    if sign is None and losses is not None:
        sign = _rise(plan, certificate, losses, is_latest)
    if sign is None:
        return
    remedy: tuple[str | Option, ...] = ("give the dates as ", Option("time"))
    if fit.selection is None:
        remedy = ("give those alone",)
    raise Refusal(
        f"The rows change with {dates.name}. {sign}. To certify on the latest rows, ",
        *remedy,
        ". If new rows will be from the whole period, remove the dates.",
    )


def _contradiction(
    fit: CertifiedFit, certificate: Certificate, is_latest: np.ndarray
) -> str | None:
    """Limit the sentence's rates on the latest rows, if the method has left those unseen."""
    # A precision for another prevalence is not that of any of these rows.
    if fit.unseen is None or certificate.prevalence is not None:
        return None
    goal, rows = fit.goal, fit.unseen.at(is_latest)
    rates = [*goal.claimed_rates(), Rate(goal.main_risk)]
    for rate in rates:
        tally = SubgroupTally(("", ""), rate, goal.tally(rate, rows), _FALSE_ALARMS / len(rates))
        latest = tally.bound(goal, 1)
        signed = certificate.bound(latest.name, latest.label)
        if latest.excludes(signed):
            return (
                f"{signed.title}: over all of them it would be certified as {signed.text}, but in "
                f"the latest quarter it is {latest.range}"
            )
    return None


def _rise(
    plan: Plan, certificate: Certificate, losses: np.ndarray, is_latest: np.ndarray
) -> str | None:
    """The latest rows may be too few to contradict the bound, and yet differ from the others."""
    risk, certifying = plan.goal.main_risk, plan.split.certifying
    if plan.sample.groups is not None:
        groups = ranks(plan.sample.groups[certifying])
        sizes = np.bincount(groups)
        losses, is_latest = (
            np.bincount(groups, losses) / sizes,
            np.bincount(groups, is_latest) > sizes / 2,
        )
    late, early = losses[is_latest], losses[~is_latest]
    if np.count_nonzero(late) < _FEWEST_LOSSES or not len(early):
        return None
    noise = losses.std() * np.sqrt(1 / len(late) + 1 / len(early))
    if late.mean() <= max(certificate.risk_bound, early.mean() + _CLEAR_RISE * noise):
        return None
    return (
        f"{risk.title}: {late.mean():.1%} in the latest quarter and {early.mean():.1%} before, so "
        "a bound over all of them would not hold for later rows"
    )


def _trend(fit: CertifiedFit, dates: Floats) -> str | None:
    """A trend leaves an interval at both ends of the period, so the latest rows show only half."""
    if fit.unseen is None or fit.unseen.interval is None:
        return None
    is_dated = ~np.isnan(dates)
    times, residuals = (
        ranks(dates[is_dated]),
        ranks((fit.unseen.y - fit.unseen.predicted)[is_dated]),
    )
    if not (times.any() and residuals.any()):
        return None
    correlation = np.corrcoef(times, residuals)[0, 1]
    if abs(correlation) < max(_LEAST_TREND, 4 / np.sqrt(fit.unseen.n_units)):
        return None
    return f"The model's errors follow the dates, with a rank correlation of {correlation:.2f}"


def _came_in_order(y: np.ndarray, has_classes: bool) -> bool:
    """If so, the latest rows only show the errors of the last class, or of the highest targets."""
    if has_classes:
        return bool(0 < np.count_nonzero(y[1:] != y[:-1]) < 2 * len(np.unique(y)))
    return is_sorted_by(y, has_classes=False)
