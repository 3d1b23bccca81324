"""The pictures of the page, each with its heading and caption."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pytsvm.auto import WarpCurve
from pytsvm.certificates import Bound, Certificate, features_of, kernel_machine
from pytsvm.plot import (
    BoundaryDisplay,
    BoundCurveDisplay,
    MethodsDisplay,
    PlaneValuesDisplay,
    SubgroupsDisplay,
    WarpDisplay,
    bounds_in_subgroups,
    load,
    new_figure,
    some_rows,
    table_model_in,
)
from pytsvm.report._certificate_tables import subgroup_rates
from pytsvm.report._comparison import Comparison, is_of_error_rates
from pytsvm.report._curves import draw_abstention, draw_curves
from pytsvm.report._regression import draw_errors
from pytsvm.report._subject import Subject, is_regression

_WIDTH = 8.4
_MOST_RATES = 3
_MOST_WARPS = 9
_WARPS_IN_A_ROW = 3
_LEAST_IMPORTANCE = 0.02

# Text stays text, for the browser's fonts to draw, and the same run gives the same bytes.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "pytsvm", "svg.image_inline": True}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Picture(NamedTuple):
    heading: str
    caption: str
    svg: bytes


def pictures_of_subgroups(certificate: Certificate) -> Iterator[Picture]:
    rates = subgroup_rates(certificate)[:_MOST_RATES]
    if rates:
        n_subgroups = len({bound.subgroup for bound in bounds_in_subgroups(certificate)})
        height = 1.2 + 0.26 * n_subgroups
        yield from _render("The subgroups", height, len(rates), _subgroups, certificate, rates)


def pictures_of_unseen_rows(subject: Subject) -> Iterator[Picture]:
    unseen, goal = subject.unseen(), subject.certificate.goal
    if unseen is None:
        return
    if is_regression(subject.certificate):
        yield from _render("Where the interval holds", 3.8, 2, draw_errors, unseen)
    if goal.min_lead is not None:
        yield from _render("The error against the share accepted", 3.2, 1, draw_abstention, unseen)
    if goal.has_classes:
        yield from _render("ROC and precision-recall curves", 3.8, 2, draw_curves, unseen)


def pictures_of_model(subject: Subject) -> Iterator[Picture]:
    if subject.model is None:
        return
    table_model = table_model_in(subject.model)
    has_rows = subject.X is not None and subject.y is not None
    if table_model is not None:
        curves = table_model.warp_curves()[:_MOST_WARPS]
        curves = [curve for curve in curves if curve.importance >= _LEAST_IMPORTANCE]
        if curves:
            height = 2.1 * math.ceil(len(curves) / _WARPS_IN_A_ROW)
            yield from _render("How the model reads its main columns", height, 1, _warps, curves)
    elif has_rows and subject.certificate.goal.has_classes:
        yield from _render("The boundary", 4.2, 1, _boundary, subject)
    if has_rows and subject.certificate.gibbs_bound is not None:
        yield from _render("The PAC-Bayes bound against u", 3.6, 1, _against_u, subject)


def pictures_of_comparison(comparison: Comparison) -> Iterator[Picture]:
    """It shows limits on the error rate, so it has no place beside another goal."""
    if len(comparison.results) > 1 and is_of_error_rates(comparison):
        height = 1.5 + 0.32 * len(comparison.results)
        yield from _render("The methods side by side", height, 1, _methods, comparison)


def _render(
    heading: str, height: float, n_panels: int, draw: Callable[..., str], *arguments: Any
) -> list[Picture]:
    """Return the picture, or nothing if `draw` finds that the model has no such thing."""
    # A warning of a missing glyph says nothing about the model, and the browser may have it.
    with warnings.catch_warnings(), load("style").context(["default", _SVG_SETTINGS]):
        warnings.simplefilter("ignore")
        figure = new_figure(_WIDTH, height)
        try:
            caption = draw(figure.subplots(1, n_panels), *arguments)
        except ValueError:
            return []
        file = io.BytesIO()
        figure.savefig(file, format="svg", dpi=160, metadata=_NO_METADATA)
    return [Picture(heading, caption, file.getvalue())]


def _subgroups(axes: Any, certificate: Certificate, rates: list[Bound]) -> str:
    """Each rate has a panel, and all panels have the same lines."""
    bounds = bounds_in_subgroups(certificate)
    subgroups = list(dict.fromkeys(bound.subgroup for bound in bounds))
    for ax, rate in zip(np.atleast_1d(axes), rates, strict=True):
        own = [bound for bound in bounds if (bound.name, bound.label) == (rate.name, rate.label)]
        SubgroupsDisplay(rate, own, subgroups).plot(ax)
        ax.tick_params("y", labelleft=rate is rates[0])
    return (
        "A bar runs between a subgroup's two limits, and its dot is the rate that was seen. The "
        "dashed line is the limit over all rows. A red bar lies wholly on the wrong side of it."
    )


def _warps(placeholder: Any, curves: list[WarpCurve]) -> str:
    figure = placeholder.figure
    placeholder.remove()
    n_rows = math.ceil(len(curves) / _WARPS_IN_A_ROW)
    highest = 1.05 * max(curve.values.max(initial=0) for curve in curves)
    for place, curve in enumerate(curves, start=1):
        ax = WarpDisplay(curve).plot(figure.add_subplot(n_rows, _WARPS_IN_A_ROW, place)).ax_
        if curve.kind == "text":
            ax.set(xlim=(0, highest), xticks=[])
        else:
            ax.set(ylim=(0, highest), yticks=[])
    return (
        "The model stretches each column by its curve before it compares rows, so it tells values "
        "apart where the curve is steep, and not where it is flat. A longer bar sets a category "
        "further from the others. All have one scale. They do not show which way a value moves "
        "the answer. The titles give each column's importance."
    )


def _methods(ax: Any, comparison: Comparison) -> str:
    certificates = {f"{name}, {each.method}": each for name, each in comparison.results}
    seen = (each.bound("error").observed for each in certificates.values())
    MethodsDisplay(certificates, [np.nan if error is None else error for error in seen]).plot(ax)
    return (
        "A bar is a bound on the error of the model's predictions. Only the hold-out method keeps "
        "rows that the model never saw, so it alone has a test error."
    )


def _boundary(ax: Any, subject: Subject) -> str:
    assert subject.y is not None
    model, (X, y) = subject.model.estimator_, some_rows(subject.X, subject.y)
    if subject.certificate.goal.threshold is not None or subject.certificate.record.left_out:
        raise ValueError("The model's planes are not its boundary, or not in these columns.")
    features, machine = features_of(model, X), kernel_machine(model)
    rows = "the given rows" if len(y) == len(subject.y) else f"{len(y):,} of the given rows"
    caution = "The model has learnt from some or all of them, so new rows will look worse."
    if np.shape(features)[1:] == (2,):
        BoundaryDisplay.from_estimator(machine, features, y, grid_resolution=150, ax=ax)
        return f"The model's regions over {rows}, in its two prepared features. {caution}"
    PlaneValuesDisplay.from_estimator(machine, features, y, ax=ax)
    return f"The values that the model gives to {rows}. {caution}"


def _against_u(ax: Any, subject: Subject) -> str:
    assert subject.y is not None
    BoundCurveDisplay.from_estimator(subject.model, subject.X, subject.y, ax=ax)
    return (
        "The Gibbs bound is about a randomised version of the model, and u sets how close that "
        "stays to the model itself. Every u holds at once, so each curve's lowest point counts."
    )
