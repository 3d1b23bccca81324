"""Refuses a certificate that the latest of its own rows contradict."""

import numpy as np

from pytsvm._support import Floats, Indices
from pytsvm.certificates._bounds import Bound, measured_bound
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._dates import Dates
from pytsvm.certificates._examined import ranks
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._split import is_sorted_by
from pytsvm.certificates._subgroups import SubgroupTally
from pytsvm.certificates._tally import Tally
from pytsvm.certificates.goals import Rate
from pytsvm.certificates.methods import CertifiedFit, PickToLearn
from pytsvm.exceptions import Option, Refusal

_LATEST_SHARE = 0.25
_LEAST_TREND = 0.4
# Rows from one source are refused with at most this chance, if their bounds are true.
_FALSE_ALARMS = 1e-3


def refuse_drift(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, dates: Dates | None
) -> None:
    """`dates` are those of the given rows, if they have any that the sentence does not limit."""
    if dates is None or plan.sample.time is not None or not certificate.is_useful:
        return
    if _came_in_order(plan.y[np.argsort(dates.numbers, kind="stable")], plan.goal.has_classes):
        return
    numbers = dates.numbers[plan.split.certifying]
    places = np.flatnonzero(numbers >= np.nanquantile(dates.numbers, 1 - _LATEST_SHARE))
    sign = _contradiction(plan, fit, certificate, places) or _trend(fit, numbers)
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
    plan: Plan, fit: CertifiedFit, certificate: Certificate, places: Indices
) -> str | None:
    # A precision for another prevalence is not that of any of these rows.
    if certificate.prevalence is not None:
        return None
    for latest in _bounds_at(plan, fit, certificate, places):
        signed = certificate.bound(latest.name, latest.label)
        if latest.excludes(signed):
            return (
                f"{signed.title}: over all of them it would be certified as {signed.text}, but in "
                f"the latest quarter it is {latest.range}"
            )
    return None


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


def _bounds_at(
    plan: Plan, fit: CertifiedFit, certificate: Certificate, places: Indices
) -> list[Bound]:
    """Limit the sentence's rates on these certifying rows, if the method shows how they fared."""
    goal = fit.goal
    if fit.unseen is not None:
        rates, rows = [*goal.claimed_rates(), Rate(goal.main_risk)], fit.unseen.at(places)
        delta = _FALSE_ALARMS / len(rates)
        tallies = [SubgroupTally(("", ""), rate, goal.tally(rate, rows), delta) for rate in rates]
        return [tally.bound(goal, 1) for tally in tallies]
    if certificate.method != PickToLearn.name or not len(places):
        return []
    certifying = plan.split.certifying[places]
    is_wrong = goal.main_risk.loss(plan.predictions(fit.model, certifying, fit.trained_on), None)
    n_lost = int(np.sum(is_wrong | np.isin(certifying, fit.trained_on)))  # a picked row counts too
    return [measured_bound(goal.main_risk, None, Tally(n_lost, len(places)), _FALSE_ALARMS, 1)]
