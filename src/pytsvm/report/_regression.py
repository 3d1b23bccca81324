"""The tables and pictures of a certified interval."""

from typing import Any

import numpy as np
from scipy.stats import binom

from pytsvm.certificates import Certificate, Interval, number_up
from pytsvm.plot import MOST_POINTS, legend_above, literal, show_as_percent
from pytsvm.report._certificate_tables import BY_GROUP, MORE_ROWS, has_groups, limit_and_seen
from pytsvm.report._curves import GUESSING
from pytsvm.report._subject import Unseen
from pytsvm.report._table import Row, Table

_N_BANDS = 5
_GROWTHS = (2, 4, 10)


def _interval_of(certificate: Certificate) -> Interval:
    assert isinstance(certificate.goal, Interval)
    return certificate.goal


def half_width_of(certificate: Certificate) -> float:
    half_width = _interval_of(certificate).half_width
    assert half_width is not None
    return half_width


def interval_text(certificate: Certificate, half_width: float | None = None) -> str:
    width = number_up(half_width_of(certificate) if half_width is None else half_width)
    return f"varies; typically ±{width}" if _interval_of(certificate).is_adaptive else f"±{width}"


def interval_table(certificate: Certificate) -> Table:
    goal, width = _interval_of(certificate), number_up(half_width_of(certificate))
    interval = (
        f"varies by row; typically ±{width}" if goal.is_adaptive else f"the prediction ±{width}"
    )
    rows = [
        Row(["Interval", interval]),
        Row(["New rows outside it", limit_and_seen(certificate.bound("outside"))]),
    ]
    if goal.constant_half_width is not None:
        cells = ["Without a model", f"one number ±{number_up(goal.constant_half_width)}"]
        rows.append(Row(cells, "" if certificate.is_useful else "as narrow"))
    if goal.mean_absolute_error is not None:
        rows_seen = f"on {certificate.n_certifying:,} unseen rows (no guarantee)"
        rows.append(
            Row(["Mean absolute error", f"{figure(goal.mean_absolute_error)}, {rows_seen}"])
        )
    notes = ["The share is an average over new rows. Among rows of one kind it can be larger."]
    if has_groups(certificate):
        notes.append(BY_GROUP)
    return Table("The interval", [], rows, notes)


def figure(value: float) -> str:
    """Write four significant digits, and a whole number of ordinary size in full."""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def narrowing_table(unseen: Unseen) -> Table | None:
    """More rows let a larger share of them lie outside, which narrows the interval."""
    model, X, y = unseen
    certificate = model.certificate_
    if has_groups(certificate):
        return None
    n, width = certificate.n_samples, half_width_of(certificate)
    predicted, (lower, upper) = model.predict(X), model.predict_interval(X).T
    # Each row's error, as a share of the room that its interval gives on that side.
    room = np.where(y > predicted, upper - predicted, predicted - lower)
    shares = np.abs(y - predicted) / np.maximum(room, np.finfo(float).tiny ** 0.5)
    from_largest = np.sort(shares)[::-1]
    rows = [Row([f"{n:,} (now)", f"{len(y):,}", interval_text(certificate)])]
    for growth in _GROWTHS:
        m = growth * len(y)
        n_outside = int(binom.ppf(certificate.delta, m, 1 - model.coverage)) - 1
        narrower = width * min(from_largest[max(n_outside, 0) // growth], 1.0)
        rows.append(Row([f"{growth * n:,}", f"{m:,}", interval_text(certificate, narrower)]))
    notes = [
        "Estimates, if the errors on the certifying rows stay as they are.",
        "More rows often give a better model as well.",
    ]
    return Table(MORE_ROWS, ["Rows in all", "Certifying", "Interval"], rows, notes)


def draw_errors(axes: Any, unseen: Unseen) -> str:
    """Draw the targets with their intervals, and how often those hold for low and high rows."""
    (left, right), (model, X, y) = axes, unseen
    predicted, (lower, upper) = model.predict(X), model.predict_interval(X).T
    is_inside = (lower <= y) & (y <= upper)
    shown = np.random.RandomState(0).permutation(len(y))[:MOST_POINTS]
    x = predicted[shown]
    left.vlines(x, lower[shown], upper[shown], color="#d5e5f2", rasterized=True)
    left.plot([], [], color="#d5e5f2", linewidth=6, label="Interval")
    colors = np.where(is_inside[shown], "C0", "C3")
    left.scatter(x, y[shown], c=colors, s=8, linewidths=0, rasterized=True, zorder=3)
    left.plot([], [], "o", markersize=3, color="C3", label="Outside")
    left.set(xlabel="Prediction", ylabel=literal(model.certificate_.record.target or "Target"))
    left.locator_params(nbins=4)
    for axis in (left.xaxis, left.yaxis):
        axis.set_major_formatter(lambda value, _: figure(value))
    legend_above(left)

    bands = np.array_split(np.argsort(predicted), min(_N_BANDS, len(y)))
    shares = [is_inside[band].mean() for band in bands]
    names = [f"to\n{figure(predicted[band[-1]])}" for band in bands]
    bars = right.bar(range(len(bands)), shares, width=0.7, tick_label=names)
    right.bar_label(bars, [f"{share:.0%}" for share in shares], label_type="center", color="w")
    if not has_groups(model.certificate_):  # or else it is a mean over those
        certified = 1 - model.certificate_.risk_bound
        right.axhline(certified, label="Certified, over all rows", **GUESSING)
        legend_above(right)
    right.set(xlabel="Prediction", ylabel="Rows in the interval", ylim=(0, 1))
    right.tick_params("x", labelsize="small")
    show_as_percent(right.yaxis)
    unit = " Each row counts once here, and each group in the bound."
    return (
        f"Drawn from {len(y):,} rows that the model did not learn from, and that set the width. On "
        "the right they are in equal parts by their prediction. Nothing is proved of any one part."
    ) + unit * has_groups(model.certificate_)
