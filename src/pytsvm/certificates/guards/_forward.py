"""Tries a model that has learnt from early rows alone, on other early rows and on the latest.

A random split hides that the model only fills in between the rows that it knows. If the rows are
independent draws, the two sets of tried rows fare alike, whatever the model.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from pytsvm._support import Floats, Indices
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._risks import OUTSIDE, RECALL, Predictions
from pytsvm.certificates._rows import first_of_each
from pytsvm.certificates._scores import signed_scores
from pytsvm.certificates._tuning import fit_on
from pytsvm.certificates.guards._examined import places_among_equals
from pytsvm.certificates.guards._latest import Losses, Parts, row_losses
from pytsvm.certificates.methods import CertifiedFit

_LATEST_SHARE = 0.25
# Of a late row and an early one, the late one has the smaller margin so often, if the latest rows
# pass the limit and if they do not yet.
_SMALLER_IF_BEYOND, _SMALLER_IF_WITHIN = 0.6, 0.7
_FEWEST_TRIED, _MOST_TRIED, _MOST_LEARNT = 30, 1000, 2000


class _Trial(NamedTuple):
    said: Predictions
    is_latest: NDArray[np.bool_]
    is_random: NDArray[np.bool_]  # the others are there for being of a rare class
    margins: Floats | None  # of two classes, how far each score is on the right side


def rise_forward(plan: Plan, fit: CertifiedFit, losses: list[Losses], dates: Floats) -> str | None:
    """Say which rate is beyond its limit on the latest rows, and clearly worse than before."""
    trial = None if fit.selection is None else _try_forward(plan, fit.selection, dates)
    if trial is None:
        return None
    said = _with_signed_edges(trial, plan, fit)
    for own in (each for each in losses if each.bound.subgroup is None):
        risk = own.rate.risk
        if risk is OUTSIDE:
            misses = abs(said.y - said.predicted)
            values = misses > np.quantile(misses, 1 - min(own.limit, 0.5))
        else:
            values = row_losses(fit.goal, own.rate, said)
        rows = risk.counted(said, fit.goal.about(own.rate)) & (trial.is_random | (risk is RECALL))
        parts = Parts(values[rows].astype(np.float64), trial.is_latest[rows], np.ones(rows.sum()))
        margins = trial.margins[rows] if risk is RECALL and trial.margins is not None else None
        start = f"{own.bound.title}: for a model fitted on earlier rows alone"
        if parts.have_risen(own.limit, own.chance):
            late, early = map(own.text, parts.means())
            return f"{start}, it is {late} in the latest quarter and {early} in other early rows"
        if _have_shrunk(margins, parts, own):
            return f"{start}, that class scores much more like the other in the latest quarter"
    return None


def _have_shrunk(margins: Floats | None, parts: Parts, own: Losses) -> bool:
    """A rare class has too few misses to show a change, and all of its rows have a margin."""
    if margins is None or parts.is_latest.all() or not parts.is_latest.any():
        return False
    late, early = margins[parts.is_latest], margins[~parts.is_latest]
    test = mannwhitneyu(early, late, alternative="greater")
    least = _SMALLER_IF_BEYOND if parts.means()[0] > own.limit else _SMALLER_IF_WITHIN
    return bool(test.pvalue < own.chance and test.statistic > least * len(late) * len(early))


def _with_signed_edges(trial: _Trial, plan: Plan, fit: CertifiedFit) -> Predictions:
    """Flag or accept the share of rows that the signed model does. Both sets place that edge."""
    said, goal = trial.said, fit.goal
    if (signed := goal.threshold if goal.min_lead is None else goal.min_lead) is None:
        return said
    share = np.mean(fit.on_certifying_rows(plan).given_scores < signed)
    edge = float(np.quantile(said.given_scores[trial.is_random], share))
    return said.cut_at(edge, goal.classes) if goal.min_lead is None else said.accepting(edge)


def _try_forward(plan: Plan, selection: Selection, dates: Floats) -> _Trial | None:
    """Return None if the rows are too few."""
    cut = np.nanquantile(dates, 1 - _LATEST_SHARE)
    rows: Indices = np.random.default_rng(0).permutation(len(dates))
    if plan.sample.groups is not None:  # one row stands for its group
        rows = rows[first_of_each(plan.sample.groups[rows])]
    early, latest = rows[dates[rows] < cut], rows[dates[rows] >= cut]
    tried, learnt = early[: len(early) // 3], early[len(early) // 3 :]
    if min(len(tried), len(latest)) < _FEWEST_TRIED:
        return None
    tried, latest = (_some(plan, own, _MOST_TRIED) for own in (tried, latest))
    learnt, both, margins = _some(plan, learnt, _MOST_LEARNT), np.r_[tried, latest], None
    # A table model also reports what it has tuned inside itself.
    settable = plan.estimator.get_params()
    params = {name: value for name, value in selection.params.items() if name in settable}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = fit_on(plan, params, learnt)
            said = plan.scored(model, both, learnt)
            if len(classes := plan.goal.classes) == 2:
                scores = signed_scores(model, plan.rows(both, learnt), classes)
                margins = np.where(said.y == classes[1], scores, -scores)
    except ValueError:  # the model needs more rows or classes than these
        return None
    places = np.r_[: len(tried), : len(latest)]
    return _Trial(said, np.arange(len(both)) >= len(tried), places < _MOST_TRIED, margins)


def _some(plan: Plan, rows: Indices, most: int) -> Indices:
    """Return so many first rows, and up to half as many further ones of the rarer classes."""
    is_taken = np.arange(len(rows)) < most
    if len(plan.goal.classes) > 1:
        is_taken |= places_among_equals(plan.y[rows]) < most / 2 / len(plan.goal.classes)
    return rows[is_taken]
