"""Refuses a certificate that the dates of its own rows speak against."""

import numpy as np

from pytsvm._columns import is_ending_name, quoted
from pytsvm._support import Floats, Indices
from pytsvm.certificates._assumptions import SAME_PERIOD
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._periods import moving_rates
from pytsvm.certificates._plan import Plan
from pytsvm.certificates.guards._dates import Dates, came_in_turn, unread_dates
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._forward import rise_forward
from pytsvm.certificates.guards._latest import (
    Losses,
    fading_class,
    losses_of,
    of_units,
    worse_end,
)
from pytsvm.certificates.guards._spells import find_spells
from pytsvm.certificates.methods import CertifiedFit
from pytsvm.exceptions import Option, Refusal

_QUARTER = 0.25
_LEAST_TREND = 0.4
_IF_SAME_DAYS = (
    ". If new rows will be from these same days, say ",
    Option("assume", [SAME_PERIOD]),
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
    losses = losses_of(plan, fit, certificate)
    main = next(own for own in losses if own.bound.name == fit.goal.main_risk.name)
    for each in dates:
        if time is None:
            if plan.goal.has_classes and came_in_turn(plan.y, each.numbers):
                continue  # the sentence is limited to their period
            _refuse_drift_along(plan, fit, each, losses)
        if not plan.options.assumes(SAME_PERIOD):
            _refuse_spells(plan, fit, main.values, each)
            if time is not None:
                _refuse_worse_end(plan, certificate, losses, each)
            _refuse_fading_class(plan, each)


def _refuse_spells(plan: Plan, fit: CertifiedFit, losses: np.ndarray, dates: Dates) -> None:
    times, groups = dates.numbers[plan.split.certifying], plan.groups(plan.split.certifying)
    if groups is not None and not _are_stretches(groups, times):
        return
    signs = [losses]
    if (residuals := _residuals(fit)) is not None:
        # Few rows leave an interval, but all show how far from the prediction they lie.
        signs.append(ranks(residuals) / len(residuals))
    for sign in signs:
        if spells := find_spells(of_units(sign, groups), of_units(times, groups)):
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


def _refuse_worse_end(
    plan: Plan, certificate: Certificate, losses: list[Losses], dates: Dates
) -> None:
    """A rate that moves may stay within its limit, but not end beyond it."""
    certifying, sign, share = plan.split.certifying, None, _QUARTER
    for latest in moving_rates(certificate.periods):
        signed = certificate.bound(latest.name, latest.label)
        if sign is None and signed.is_broken_by(latest):
            sign = (
                f"{signed.title}: over all of them it would be certified as {signed.text}, but in "
                f"their last period it is {latest.range}"
            )
    if sign is None and (end := worse_end(plan, losses, dates.numbers)):
        sign, share = end
    if sign is not None:
        raise Refusal(
            f"Even the latest rows change with {dates.name}. {sign}. No bound holds while the "
            "change goes on. If it has ended, certify on that period alone, with ",
            Option("prior_fraction", round(1 - share * len(certifying) / plan.sample.n_given, 3)),
            *_IF_SAME_DAYS,
        )


def _refuse_fading_class(plan: Plan, dates: Dates) -> None:
    """Recent loans have not defaulted yet, so the model seems to miss fewer than it will."""
    # A date such as `last_purchase` is no date of the row, and may well tell its class.
    if not is_ending_name(dates.name) and (sign := fading_class(plan, dates.numbers)):
        raise Refusal(
            f"The classes change with {dates.name}. {sign}, so no error rate or precision holds "
            "for later rows. If the latest outcomes are not all known yet, leave those rows out",
            *_IF_SAME_DAYS,
        )


def _are_stretches(groups: Indices, times: Floats) -> bool:
    in_order = groups[np.lexsort((groups, times))]
    return bool(np.count_nonzero(np.diff(in_order)) < 1.1 * len(np.unique(groups)))


def _residuals(fit: CertifiedFit) -> Floats | None:
    if fit.unseen is None or fit.unseen.interval is None:
        return None
    return fit.unseen.y - fit.unseen.predicted


def _refuse_drift_along(plan: Plan, fit: CertifiedFit, dates: Dates, losses: list[Losses]) -> None:
    sign = _trend(fit, dates.numbers[plan.split.certifying])
    if sign is None and (end := worse_end(plan, losses, dates.numbers)):
        sign = end.sign
    sign = sign or rise_forward(plan, fit, losses, dates.numbers)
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
