"""scikit-learn's CalibratedClassifierCV, as a predictor whose members are calibrated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import sklearn
from sklearn.utils.fixes import parse_version

from pytsvm._lowering._outputs import inside
from pytsvm._lowering._transform import (
    CannotLower,
    Transform,
    columns_of,
    side_by_side,
)
from pytsvm._predictor import Calibration, Classes, Member, Notes, Predictor, floats, width_after
from pytsvm._support import Floats

if TYPE_CHECKING:
    from sklearn.calibration import CalibratedClassifierCV

# For each method, the attributes of a calibrator, which are stacked into its curve.
CURVE_ATTRIBUTES = {
    "sigmoid": ("a_", "b_"),
    "isotonic": ("X_thresholds_", "y_thresholds_"),
    "temperature": ("beta_",),
}
# From this version on, scikit-learn calibrates an estimator's probabilities if it has any.
_PREFERS_PROBABILITIES = parse_version(sklearn.__version__).release >= (1, 10)


def calibration_curves(member: Any) -> list[Floats]:
    """Return the curves of an entry of `calibrated_classifiers_`, which act on its scores."""
    name = type(member.estimator).__name__
    if member.method not in CURVE_ATTRIBUTES:
        raise CannotLower(f"A CalibratedClassifierCV has the unknown method {member.method!r}.")
    if not hasattr(member.estimator, "decision_function"):
        raise CannotLower(f"A CalibratedClassifierCV holds a {name}, with no decision_function.")
    has_probabilities = hasattr(member.estimator, "predict_proba")
    if has_probabilities and _PREFERS_PROBABILITIES and not hasattr(member, "reads_scores"):
        raise CannotLower(
            f"A CalibratedClassifierCV calibrates the probabilities of a {name}, in a way that "
            "depends on scikit-learn's version. Give that model probability=False."
        )
    attributes = CURVE_ATTRIBUTES[member.method]
    return [floats([getattr(each, key) for key in attributes]) for each in member.calibrators]


def calibrated(model: CalibratedClassifierCV, lower: Callable[[Any], Predictor]) -> Predictor:
    fitted, output = model.calibrated_classifiers_, Classes.of(model.classes_)
    curves = [calibration_curves(member) for member in fitted]
    predictors = [lower(member.estimator) for member in fitted]
    count = columns_of(model).count
    if any(each.columns.count != count for each in predictors):
        raise CannotLower(
            "A CalibratedClassifierCV's folds each have a kernel matrix of their own."
        )
    parts = [(np.arange(count), Transform(each.columns, each.steps)) for each in predictors]
    kinds, shared, branches = side_by_side(count, parts)

    members = []
    for member, predictor, steps, own in zip(fitted, predictors, branches, curves, strict=True):
        predictor = inside(replace(predictor, steps=steps), width_after(shared, count))
        members.append(Member(predictor, _targets(member, model.classes_, len(own)), tuple(own)))
    output = replace(output, calibration=Calibration(fitted[0].method, tuple(members)))
    notes = Notes(source=predictors[0].notes.source)
    return Predictor(columns_of(model, kinds), shared, None, (), output, notes)


def _targets(member: Any, classes: Any, n_curves: int) -> tuple[int, ...]:
    """Return the place of the class whose probability scikit-learn takes from each curve."""
    own = member.estimator.classes_
    if member.method == "temperature":
        if len(own) != len(classes):
            raise CannotLower("A fold of a CalibratedClassifierCV lacks a class.")
        return ()
    if len(classes) == 2:
        return (1,)
    return tuple(np.searchsorted(classes, own[:n_curves]).tolist())
