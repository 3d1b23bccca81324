"""What `SVC` and `NuSVC` share: scikit-learn's options for the pairs' votes, and probabilities."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pytsvm._engine import (
    DecisionRule,
    FeatureMap,
    Fit,
    InMemory,
    Model,
    Sigmoids,
    fit_sigmoids,
    landmark_seed,
)
from pytsvm._support import BOOLEAN, Floats, Matrix, StateReader, one_of
from pytsvm.estimators._convergence import warn_unless_converged
from pytsvm.estimators._infinite_cost import for_trial, has_infinite_cost
from pytsvm.estimators._one_plane import OnePlaneClassifier
from pytsvm.estimators._parameters import SHARED_RULES
from pytsvm.estimators._weights import TrainingSummary

PAIRWISE_RULES = {
    **SHARED_RULES,
    "shrinking": BOOLEAN,
    # scikit-learn's own default, so that SVC(**theirs.get_params()) works.
    "probability": BOOLEAN | one_of("deprecated"),
    "decision_function_shape": one_of("ovr", "ovo"),
    "break_ties": BOOLEAN,
}


def _wants_probabilities(estimator: "PairwiseSVC") -> bool:
    return bool(estimator.probability) and estimator.probability != "deprecated"


def _check_probability(estimator: "PairwiseSVC") -> bool:
    if not _wants_probabilities(estimator):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class PairwiseSVC(OnePlaneClassifier):
    probability: bool | str
    decision_function_shape: str
    break_ties: bool
    random_state: Any

    _sigmoids: Sigmoids | None = None

    @available_if(_check_probability)
    def predict_proba(self, X: Any) -> Floats:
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
        return self._apply(self._probabilities, X)

    @available_if(_check_probability)
    def predict_log_proba(self, X: Any) -> Floats:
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

    @property
    def probA_(self) -> Floats:
        check_is_fitted(self)
        return np.empty(0) if self._sigmoids is None else self._sigmoids.a

    @property
    def probB_(self) -> Floats:
        check_is_fitted(self)
        return np.empty(0) if self._sigmoids is None else self._sigmoids.b

    def _rule(self, n_classes: int, takes_part: Any = None) -> DecisionRule:
        n_pairs, has_votes = n_classes * (n_classes - 1) // 2, n_classes > 2
        return DecisionRule(
            "svm", n_classes, n_pairs, earlier_wins_boundary=has_votes, **self._voting()
        )

    def _read_rule(self, reader: StateReader, n_classes: int) -> DecisionRule:
        return self._rule(n_classes)

    def _current_model(self) -> Model:
        model, voting = self._model, self._voting()
        if voting.items() <= vars(model.rule).items():
            return model
        return replace(model, rule=replace(model.rule, **voting))

    def _voting(self) -> dict[str, Any]:
        by_pairs = self.decision_function_shape == "ovo"
        return {"break_ties": bool(self.break_ties), "scores_pairs": by_pairs}

    def _attributes(self, fit: Fit, summary: TrainingSummary) -> dict[str, Any]:
        attributes = super()._attributes(fit, summary)
        if not _wants_probabilities(self):
            return attributes
        rows, kernel = fit.planes.data, attributes["_model"].expansion.kernel
        assert rows is not None
        label = "Fitting probabilities" if self.verbose else None
        backend = InMemory(rows, FeatureMap(kernel), self._options(), label)
        if not attributes["converged_"] and has_infinite_cost(fit.planes.problems):
            backend = for_trial(backend)
        # As in LIBSVM, the probabilities are those of the classes as they occur, unweighted.
        of_classes = np.where(summary.class_weight > 0, summary.class_weight, 1.0)
        weights, seed = rows.weights / of_classes[rows.subsets], landmark_seed(self.random_state)
        sigmoids, folds = fit_sigmoids(fit.planes, backend, len(of_classes), weights, seed)
        if attributes["converged_"]:
            warn_unless_converged(f"A fold of {type(self).__name__}'s probabilities", folds)
        return attributes | {"_sigmoids": sigmoids}

    def _probabilities(self, X: Matrix) -> Floats:
        if self._sigmoids is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False. Fit it again."
            )
        return self._sigmoids.probabilities(self._model, X, self.n_threads)

    def _get_state(self) -> dict[str, Any]:
        state = super()._get_state()
        if self._sigmoids is None:
            return state
        return state | {"probA": self._sigmoids.a, "probB": self._sigmoids.b}

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes = super()._read_state(reader)
        if "probA" not in reader and "probB" not in reader:
            return attributes
        a, b = (
            reader.array(key, "f", attributes["intercept_"].shape) for key in ("probA", "probB")
        )
        return attributes | {"_sigmoids": Sigmoids(a, b)}
