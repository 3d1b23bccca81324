"""Refuses a certificate that the latest of its own rows contradict."""

import numpy as np

from pytsvm._columns import quoted
from pytsvm._support import Indices
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._limits import binomial_bound
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import is_sorted_by
from pytsvm.certificates.methods import CertifiedFit, PickToLearn
from pytsvm.exceptions import Option, Refusal

_LATEST_SHARE = 0.25
# Rows from one source are refused with at most this chance, if their bound is true.
_FALSE_ALARMS = 1e-3


def refuse_drift(plan: Plan, fit: CertifiedFit, certificate: Certificate) -> None:
    """The rows must have dates that the model does not read, and `time` must not be given."""
    sample, certifying = plan.sample, plan.split.certifying
    dated = _dates(sample)
    if dated is None or sample.time is not None or sample.groups is not None:
        return
    name, dates = dated
    # Where the classes came one after the other, the latest rows only show the last one's errors.
    order = np.argsort(dates, kind="stable")
    if not certificate.is_useful or is_sorted_by(plan.y[order], plan.goal.has_classes):
        return
    is_latest = dates[certifying] >= np.nanquantile(dates, 1 - _LATEST_SHARE)
    is_lost = _losses(plan, fit, certificate, np.flatnonzero(is_latest))
    n_rows, n_lost = len(is_lost), int(is_lost.sum())
    if (
        n_lost
        and 1 - binomial_bound(n_rows - n_lost, n_rows, _FALSE_ALARMS) > certificate.risk_bound
    ):
        raise Refusal(
            f"The rows change with {name}. Over all of them the model would be certified to fail "
            f"on at most {certificate.risk_bound:.1%}, but it fails on {n_lost / n_rows:.1%} of "
            "the latest quarter. To certify on the latest rows, give the dates as ",
            Option("time"),
            ". If new rows will be from the whole period, remove the dates.",
        )


def _dates(sample: Sample) -> tuple[str, np.ndarray] | None:
    for column in sample.stamps:
        if column.kind == "date":
            return quoted(column.name), column.numbers
    index = sample.index
    if index is None or index.dtype.kind != "M" or index.isna().all():
        return None
    name = quoted(index.name) if isinstance(index.name, str) else "their index"
    return name, np.where(index.isna(), np.nan, index.asi8)


def _losses(plan: Plan, fit: CertifiedFit, certificate: Certificate, places: Indices) -> np.ndarray:
    """Return whether each of these certifying rows counted against the bound, where that shows."""
    risk = fit.goal.main_risk
    if fit.unseen is not None:
        return risk.loss(fit.unseen.at(places), None)
    if certificate.method != PickToLearn.name or not len(places):
        return np.zeros(0, dtype=bool)
    rows = plan.split.certifying[places]
    is_wrong = risk.loss(plan.predictions(fit.model, rows, fit.trained_on), None)
    return is_wrong | np.isin(rows, fit.trained_on)
