"""The state of scikit-learn's CalibratedClassifierCV. See docs/reference/model-format.md."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn import calibration
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.isotonic import IsotonicRegression

from pytsvm._lowering import CURVE_ATTRIBUTES, CannotLower, calibration_curves
from pytsvm._support import Floats, StateReader, public_in

_SHAPES = {"sigmoid": (2,), "isotonic": (2, None), "temperature": (1,)}


@public_in("pytsvm.io")
class ScoreCalibration(calibration._CalibratedClassifier):
    """A member of a loaded ensemble, which calibrates scores under any version of scikit-learn.

    From version 1.10, scikit-learn's own would read the estimator's probabilities if it has any.
    """

    reads_scores = True

    def predict_proba(self, X: Any) -> Floats:
        member = calibration._CalibratedClassifier(
            _ScoresAlone(self.estimator), self.calibrators, classes=self.classes, method=self.method
        )
        return member.predict_proba(X)


class _ScoresAlone(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.classes_ = estimator.classes_

    def decision_function(self, X: Any) -> Floats:
        return self.estimator.decision_function(X)


def calibrated_state(model: CalibratedClassifierCV) -> dict[str, Any]:
    members = model.calibrated_classifiers_
    try:
        curves = [calibration_curves(member) for member in members]
    except CannotLower as reason:
        raise ValueError(f"Cannot save this model. {reason}") from reason
    state = {
        "n_features": getattr(model, "n_features_in_", None),
        "feature_names": getattr(model, "feature_names_in_", None),
        "classes": model.classes_,
        "method": members[0].method,
        # A frozen model is among the parameters already.
        "estimators": [None if m.estimator is model.estimator else m.estimator for m in members],
        "calibrators": curves,
    }
    return {name: value for name, value in state.items() if value is not None}


def set_calibrated_state(model: CalibratedClassifierCV, state: Mapping[str, Any]) -> None:
    reader = StateReader(state)
    classes, method = reader.classes(), reader.scalar("method", str)
    if method not in CURVE_ATTRIBUTES:
        reader.refuse("method", "is unknown")
    estimators, calibrators = reader.scalar("estimators", list), reader.scalar("calibrators", list)
    if not 0 < len(estimators) == len(calibrators):
        reader.refuse("calibrators", "does not have an entry for each of the estimators")
    members = []
    for estimator, arrays in zip(estimators, calibrators, strict=True):
        estimator = model.estimator if estimator is None else estimator
        if not hasattr(estimator, "classes_"):
            reader.refuse("estimators", "holds something other than a fitted classifier")
        # A fold may lack a class. Under temperature scaling it may know the classes by number.
        known = estimator.classes_
        if method != "temperature" and not set(known.tolist()) <= set(classes.tolist()):
            reader.refuse("classes", "lacks a class of an estimator")
        if len(arrays) != (1 if method == "temperature" or len(known) == 2 else len(known)):
            reader.refuse("calibrators", "does not have one for each score")
        own = [_calibrator(method, StateReader({"calibrators": array})) for array in arrays]
        members.append(ScoreCalibration(estimator, own, classes=classes, method=method))
    vars(model).update(reader.columns(), classes_=classes, calibrated_classifiers_=members)


def _calibrator(method: str, reader: StateReader) -> BaseEstimator:
    numbers = reader.array("calibrators", "f", _SHAPES[method])
    if method == "isotonic":
        scores, shares = numbers
        if len(scores) == 0 or (np.diff(scores) <= 0).any():
            reader.refuse("calibrators", "has thresholds that are not in order")
        calibrator = IsotonicRegression(out_of_bounds="clip")
        vars(calibrator).update(X_min_=scores[0], X_max_=scores[-1], increasing_=True)
        calibrator._build_f(scores, shares)
    elif method == "sigmoid":
        calibrator = calibration._SigmoidCalibration()
    elif hasattr(calibration, "_TemperatureScaling"):
        calibrator = calibration._TemperatureScaling()
    else:
        raise ImportError("its method='temperature' needs scikit-learn 1.8 or later")
    vars(calibrator).update(zip(CURVE_ATTRIBUTES[method], numbers, strict=True))
    return calibrator
