"""What a summary or a page is about."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._support import Rows, count_rows
from pytsvm.certificates import Certificate, CertifiedEstimator, HoldOut, take


class Unseen(NamedTuple):
    """A certified model, and the given rows that it did not learn from."""

    model: Any
    X: Rows
    y: np.ndarray

    @property
    def origin(self) -> str:
        certificate = self.model.certificate_
        sentences = [f"Drawn from {len(self.y):,} rows that the model did not learn from."]
        if certificate.evidence.n_groups is not None:
            sentences.append("Each row counts once, whatever its group.")
        if is_regression(certificate) or certificate.goal.required is not None:
            sentences.append("They did set the chosen point, which the bounds pay for.")
        return " ".join([*sentences, "The certificate is about that point alone."])


class Subject(NamedTuple):
    """A certificate, with its model and its rows as far as they are at hand."""

    certificate: Certificate
    model: Any = None
    X: Rows | None = None
    y: np.ndarray | None = None

    @classmethod
    def of(
        cls, given: BaseEstimator | Certificate, X: Rows | None, y: ArrayLike | None
    ) -> "Subject":
        model = None if isinstance(given, Certificate) else given
        certificate = getattr(model, "certificate_", given)
        if not isinstance(certificate, Certificate):
            raise ValueError(
                "A fitted certified model, a Certificate or a Check is needed, not a "
                f"{type(given).__name__}."
            )
        if isinstance(model, CertifiedEstimator):
            model._check_unchanged()
        targets = None if y is None else np.ravel(y)
        for rows in (X, targets):
            if rows is not None and count_rows(rows) != certificate.n_samples:
                raise ValueError(
                    f"X and y must be the {certificate.n_samples:,} rows that were certified, and "
                    f"these are {count_rows(rows):,}."
                )
        return cls(certificate, model, X, targets)

    def unseen(self) -> Unseen | None:
        """Only a hold-out leaves rows that the model has not learnt from."""
        if self.model is None or self.X is None or self.y is None:
            return None
        if self.certificate.method != HoldOut.name:
            return None
        rows = self.model.certifying_indices_
        unseen = Unseen(self.model, take(self.X, rows), self.y[rows])
        if self.certificate.goal.name != "novelty":
            _check_order(unseen)
        return unseen


def _check_order(unseen: Unseen) -> None:
    """In another order, rows that the model has learnt from would be shown as unseen."""
    model, X, y = unseen
    certificate, predicted = model.certificate_, np.ravel(model.predict(X))
    if is_regression(certificate):
        found, stated = np.mean(abs(y - predicted)), certificate.goal.mean_absolute_error
    else:
        found, stated = np.sum(y != predicted), certificate.evidence.n_errors
    slack = 0 if is_regression(certificate) else 1  # for a score right on the threshold
    if stated is not None and abs(found - stated) > slack + 1e-3 * stated:
        raise ValueError(
            "X and y must be the rows that were certified, in the same order, and these do not "
            "give the certificate's errors."
        )


def is_regression(certificate: Certificate) -> bool:
    return certificate.goal.name == "regression"
