"""The pictures of the HTML report, each with its heading and caption."""

import io
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from pytsvm._support import final_step
from pytsvm.certificates import (
    CertifiedClassifier,
    CertifiedRegressor,
    Rows,
    bare_model,
    outlook,
    transform_for,
)
from pytsvm.plot._axes import load, new_figure
from pytsvm.plot._bound_curves import BoundCurveDisplay, TrainingSizeDisplay, certify_sizes
from pytsvm.plot._boundary import BoundaryDisplay
from pytsvm.plot._grid_search import GridSearchDisplay
from pytsvm.plot._methods import MethodsDisplay
from pytsvm.plot._plane_values import PlaneValuesDisplay
from pytsvm.plot._report_comparison import Certified, Comparison
from pytsvm.plot._report_curves import draw_abstention, draw_curves, unseen_rows
from pytsvm.plot._report_regression import draw_coverage, draw_errors
from pytsvm.plot._rows import some_rows

# The smaller fits behind the picture of the training size stay cheap on any data.
_LARGEST_REFIT = 2000
_SMALLEST_REFIT = 30

# Text stays text, for the browser's fonts to draw, and the same run gives the same bytes.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "pytsvm", "svg.image_inline": True}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Picture(NamedTuple):
    heading: str
    caption: str
    svg: bytes | None  # None if it cannot be drawn; the caption then says why


def pictures_of_unseen_rows(comparison: Comparison, X: Rows, y: np.ndarray) -> Iterator[Picture]:
    model = comparison.model
    is_regressor = isinstance(model, CertifiedRegressor)
    heading = "The errors" if is_regressor else "ROC and precision-recall curves"
    try:
        unseen = unseen_rows(comparison, X, y)
    except ValueError as error:
        yield Picture(heading, str(error), None)
        return
    if is_regressor:
        yield _render(heading + unseen.heading, 3.8, draw_errors, unseen, n_panels=2)
        yield _render(f"Where the interval holds{unseen.heading}", 3.0, draw_coverage, unseen)
        return
    if "min_lead" in model.certificate_.details:
        yield _render("The error against the share accepted", 3.2, draw_abstention, unseen)
    yield _render(heading + unseen.heading, 3.6, draw_curves, unseen, n_panels=2)
    if not outlook(model.certificate_):
        yield _render("The bound against the number of rows", 3.6, _training_size, model, X, y)


def pictures_of_model(model: Certified, X: Rows, y: np.ndarray) -> Iterator[Picture]:
    if isinstance(model, CertifiedClassifier):
        yield _render("The boundary", 4.2, _boundary, model, X, y)
    yield _render("The search", 3.4, _search, model)


def pictures_of_methods(comparison: Comparison, X: Rows, y: np.ndarray) -> Iterator[Picture]:
    """These show limits on the error rate, so they have no place beside another goal."""
    results = comparison.results
    if len(results) > 1 and comparison.is_of_error_rates:
        yield _render("The methods side by side", 1.5 + 0.32 * len(results), _methods, comparison)
    if any(model.certificate_.gibbs_bound is not None for _, model in results):
        yield _render("The PAC-Bayes bound against u", 3.6, _against_u, comparison, X, y)


def _render(
    heading: str, height: float, draw: Callable[..., str], *arguments: Any, n_panels: int = 1
) -> Picture:
    # Warnings about small refits or missing glyphs say nothing about the reported models.
    with warnings.catch_warnings(), load("style").context(["default", _SVG_SETTINGS]):
        warnings.simplefilter("ignore")
        figure = new_figure(7.6, height)
        try:
            caption = draw(figure.subplots(1, n_panels), *arguments)
        except ValueError as error:
            return Picture(heading, str(error), None)
        file = io.BytesIO()
        figure.savefig(file, format="svg", dpi=160, metadata=_NO_METADATA)
    return Picture(heading, caption, file.getvalue())


def _methods(ax: Any, comparison: Comparison) -> str:
    certificates = {
        f"{name}, {model.certificate_.method}": model.certificate_
        for name, model in comparison.results
    }
    seen = (each.bound("error").observed for each in certificates.values())
    errors = [np.nan if error is None else error for error in seen]
    MethodsDisplay(certificates, errors).plot(ax)
    return (
        "A bar is a bound on the error of the model's predictions. Only the hold-out method keeps "
        "rows that the model never saw, so it alone has a test error."
    )


def _boundary(ax: Any, model: CertifiedClassifier, X: Rows, y: np.ndarray) -> str:
    X_shown, y_shown = some_rows(X, y)
    features = transform_for(model.estimator_, X_shown)
    rows = "the given rows" if len(y_shown) == len(y) else f"{len(y_shown):,} of the given rows"
    caution = "The model has learnt from some or all of them, so new rows will look worse."
    final = final_step(model.estimator_)
    if np.shape(features)[1:] == (2,):
        BoundaryDisplay.from_estimator(final, features, y_shown, grid_resolution=150, ax=ax)
        return f"The model's regions over {rows}, in its two prepared features. {caution}"
    if final is not bare_model(final):
        raise ValueError("The goal has moved it off the model's own planes.")
    PlaneValuesDisplay.from_estimator(final, features, y_shown, ax=ax)
    return f"The values that the model gives to {rows}. {caution}"


def _training_size(ax: Any, model: CertifiedClassifier, X: Rows, y: np.ndarray) -> str:
    largest = min(len(y) // 2, _LARGEST_REFIT)
    sizes = [size for size in (largest // 4, largest // 2, largest) if size >= _SMALLEST_REFIT]
    if not sizes:
        raise ValueError("There are too few rows to certify a part of them.")
    certificates, errors = certify_sizes(clone(model).set_params(verbose=False), X, y, sizes)
    TrainingSizeDisplay([*certificates, model.certificate_], [*errors, np.nan]).plot(ax)
    return (
        "The last point is the certificate above. The others repeat its method on random parts of "
        "the data, and are tested on the rows left out."
    )


def _search(ax: Any, model: Certified) -> str:
    GridSearchDisplay.from_search(model, ax=ax)
    loss = model.certificate_.details.get("tuned_by")
    caption = "The candidates for the certified model, with the chosen one outlined."
    return f"{caption} The measure of error is: {loss}." if loss else caption


def _against_u(ax: Any, comparison: Comparison, X: Rows, y: np.ndarray) -> str:
    """The curve of a PAC-Bayes certificate, if possible the kept one, or one of its kind."""
    results, kept = comparison.results, comparison.kept

    def preference(index: int) -> tuple[bool, ...]:
        name, model = results[index]
        return model.certificate_.gibbs_bound is not None, index == kept, name == results[kept][0]

    name, model = results[max(range(len(results)), key=preference)]
    BoundCurveDisplay.from_estimator(model, X, y, ax=ax)
    return (
        f"For {name}, {model.certificate_.method}. The Gibbs bound is about a randomised version "
        "of the model, and u sets how close that stays to the model itself. Every u holds at once, "
        "so each curve's lowest point counts."
    )
