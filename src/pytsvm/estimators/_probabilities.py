"""The probabilities of `SVC` and `NuSVC`, and the `AttributeGroup` of their sigmoids."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from pytsvm._engine import (
    CONVERGED,
    FeatureMap,
    Fit,
    InMemory,
    Sigmoids,
    fit_sigmoids,
    landmark_seed,
)
from pytsvm._support import Floats, Matrix, StateReader
from pytsvm.estimators._base import Attributes, KernelEstimator
from pytsvm.estimators._infinite_cost import for_trial, has_infinite_cost
from pytsvm.estimators._warnings import warn_unless_converged
from pytsvm.estimators._weights import TrainingSummary


def _wants_probabilities(estimator: KernelEstimator) -> bool:
    return bool(estimator.probability) and estimator.probability != "deprecated"


def _check_probability(estimator: KernelEstimator) -> bool:
    if not _wants_probabilities(estimator):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


@available_if(_check_probability)
def predict_proba(self: KernelEstimator, X: Any) -> Floats:
    """Estimate the probability of each class. It needs ``probability=True``.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        In the order of ``classes_``. The largest need not be that of the class that `predict`
        gives, which reads the planes alone.
    """
    return self._apply(_probabilities, X)


@available_if(_check_probability)
def predict_log_proba(self: KernelEstimator, X: Any) -> Floats:
    """Return the logarithms of `predict_proba`.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows. Under ``kernel="precomputed"``, their kernel values against the training rows.

    Returns
    -------
    ndarray of shape (n_samples, n_classes)
        They are finite, since no probability is 0.
    """
    return np.log(self.predict_proba(X))


def _probabilities(estimator: KernelEstimator, X: Matrix) -> Floats:
    if estimator._sigmoids is None:
        raise NotFittedError(
            "predict_proba is not available when fitted with probability=False. Fit it again."
        )
    return estimator._sigmoids.probabilities(estimator._model, X, estimator.n_threads)


def from_fit(
    estimator: KernelEstimator, fit: Fit, summary: TrainingSummary, known: Attributes
) -> Attributes:
    if not _wants_probabilities(estimator):
        return _attributes(None)
    rows, kernel = fit.planes.data, known["_model"].expansion.kernel
    assert rows is not None
    label = "Fitting probabilities" if estimator.verbose else None
    backend = InMemory(rows, FeatureMap(kernel), estimator._setup().options, label)
    if not known["converged_"] and has_infinite_cost(fit.planes.problems):
        backend = for_trial(backend)
    # As in LIBSVM, the probabilities are those of the classes as they occur, unweighted.
    of_classes = np.where(summary.class_weight > 0, summary.class_weight, 1.0)
    weights, seed = rows.weights / of_classes[rows.subsets], landmark_seed(estimator.random_state)
    sigmoids, folds = fit_sigmoids(fit.planes, backend, len(of_classes), weights, seed)
    attributes = _attributes(sigmoids)
    if known["converged_"] and (folds["status"] != CONVERGED).any():
        warn_unless_converged(f"A fold of {type(estimator).__name__}'s probabilities", folds)
        attributes |= {"converged_": False, "kkt_violation_": float(folds["kkt_violation"].max())}
    return attributes


def to_state(estimator: KernelEstimator) -> dict[str, Any]:
    if estimator._sigmoids is None:
        return {}
    return {"probA": estimator._sigmoids.a, "probB": estimator._sigmoids.b}


def from_state(estimator: KernelEstimator, reader: StateReader, known: Attributes) -> Attributes:
    if "probA" not in reader and "probB" not in reader:
        return _attributes(None)
    shape = (known["_model"].rule.n_planes,)
    return _attributes(
        Sigmoids(reader.array("probA", "f", shape), reader.array("probB", "f", shape))
    )


def _attributes(sigmoids: Sigmoids | None) -> Attributes:
    if sigmoids is None:
        return {"_sigmoids": None, "probA_": np.empty(0), "probB_": np.empty(0)}
    return {"_sigmoids": sigmoids, "probA_": sigmoids.a, "probB_": sigmoids.b}
