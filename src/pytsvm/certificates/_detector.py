"""An outlier detector that comes with a limit on its false alarms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.pipeline import Pipeline

from pytsvm._encoding import TableEncoder
from pytsvm._predictor import Predictor
from pytsvm._support import Floats, Rows, StateReader, lazy_on_dask, public_in
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._flow import fit_and_certify
from pytsvm.certificates._lowered import inner_function
from pytsvm.certificates._options import DETECTOR_RULES
from pytsvm.certificates._plan import Options
from pytsvm.certificates._rows import ordinary_labels
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.goals import FalseAlarms
from pytsvm.certificates.methods import HoldOut
from pytsvm.estimators import OneClassSVM


@public_in("pytsvm")
class CertifiedDetector(OutlierMixin, CertifiedEstimator):
    """Fit an outlier detector on ordinary rows, and prove a limit on its false alarms.

    The prior part fits it, and the other rows are a hold-out. Nothing is proved about how many
    true anomalies it catches.

    Parameters
    ----------
    estimator : outlier detector, default=None
        Any scikit-learn detector or Pipeline. None means a `TableEncoder` and then
        ``OneClassSVM(nu=0.05)``.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    prior_fraction : float, "auto" or None, default="auto"
        The share of rows in the prior part. "auto" and None mean half.
    allow_copies : bool, default=False
        Rows that repeat far more than chance gives are refused, since no bound holds for copies.
        True says that they are separate observations that happen to agree.
    assume : list of str, default=None
        As for `CertifiedClassifier`.
    keep : list, default=None
        Columns that are ordinary features, though they look like an identifier that repeats, which
        is refused, or like a date or a counter that follows the rows' order, which is left out.
    random_state : "auto", int, RandomState or None, default="auto"
        Seeds the split, and any ``random_state=None`` inside `estimator`. "auto" takes the seed
        from the SHA-256 of the data. Trying seeds until the result looks good voids the
        certificate.

    Attributes
    ----------
    certificate_ : Certificate
        Its `risk_bound` limits the share of new ordinary rows that `predict` flags.
    estimator_ : outlier detector
        The fitted model.
    population_ : pytsvm.population.Population
        What `check` compares later rows with.
    prior_indices_ : ndarray of int
        The rows of the prior part. All others certify.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from pytsvm import CertifiedDetector
    >>> X, _ = make_blobs(1000, random_state=0)
    >>> model = CertifiedDetector().fit(X)
    >>> model.certificate_.risk_bound < 0.15, model.predict([[50, 50]]).tolist()
    (True, [-1])
    """

    _parameter_rules = DETECTOR_RULES

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        delta: float = 0.01,
        prior_fraction: float | str | None = "auto",
        allow_copies: bool = False,
        assume: list[str] | None = None,
        keep: list[str | int] | None = None,
        random_state: Any = "auto",
    ) -> None:
        self.estimator = estimator
        self.delta = delta
        self.prior_fraction = prior_fraction
        self.allow_copies = allow_copies
        self.assume = assume
        self.keep = keep
        self.random_state = random_state

    def fit(
        self,
        X: Rows,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        by: Any = None,
        time: Any = None,
    ) -> "CertifiedDetector":
        """Fit and certify.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Ordinary rows.
        y : array-like, default=None
            Not learnt from. It is refused if it has several values, since some may mark outliers.
        groups, by, time
            As for `CertifiedClassifier.fit`.

        Returns
        -------
        self
            The fitted detector.
        """
        self._check_parameters()
        if y is not None and _count_values(y) > 1:
            raise ValueError(
                "y marks some rows as outliers, it seems, and false alarms can be counted only "
                "among ordinary rows. Give those alone, or if all are ordinary, leave y out."
            )
        X = self._as_recorded(X)
        sample = Sample.of(X, ordinary_labels(X), groups=groups, by=by, time=time)
        if len(sample.y) < 2:
            raise ValueError("Found 1 sample: that is too few rows to certify.")
        options, estimator = Options.of(self), self._given_estimator()
        self._keep(fit_and_certify(HoldOut(), options, estimator, sample, FalseAlarms()), {})
        return self

    @lazy_on_dask
    def predict(self, X: Rows) -> NDArray[np.int_]:
        """Return −1 for each row that is flagged, and 1 for each other."""
        X = self._model_input(X)
        return self._ask_model("predict", X)

    @lazy_on_dask
    def decision_function(self, X: Rows) -> Floats:
        """Return the model's scores, which are below 0 for rows that are flagged."""
        X = self._model_input(X)
        return self._ask_model("decision_function", X)

    def _given_estimator(self) -> BaseEstimator:
        if self.estimator is not None:
            return self.estimator
        return Pipeline([("encode", TableEncoder()), ("model", OneClassSVM(nu=0.05))])

    def _score_of(self, model: BaseEstimator, X: Rows) -> Floats:
        return getattr(model, "decision_function", model.predict)(X)

    def _function(self) -> Predictor:
        return inner_function(self)

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        return super()._read_state(reader) | {"estimator_": self._read_model(reader)}


def _count_values(y: ArrayLike) -> int:
    """Count the distinct ones, other than gaps of any kind."""
    import pandas as pd

    return int(pd.Series(np.ravel(y)).nunique())
