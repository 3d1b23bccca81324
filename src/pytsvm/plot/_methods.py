"""Several certificates side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pytsvm._support import public_in
from pytsvm.certificates import Certificate, CertifiedClassifier, percent_up
from pytsvm.plot._axes import (
    GIBBS,
    RISK,
    TEST_ERROR,
    Display,
    legend_above,
    literal,
    show_as_percent,
)


def error_on(model: BaseEstimator, X_test: Any, y_test: ArrayLike | None) -> float:
    """Return the error rate on the test rows, or NaN if there are none."""
    if (X_test is None) != (y_test is None):
        raise ValueError("Give both X_test and y_test, or neither.")
    return np.nan if X_test is None else 1 - float(model.score(X_test, y_test))


def check_certified(estimator: BaseEstimator) -> None:
    if not isinstance(estimator, CertifiedClassifier):
        raise ValueError(f"A CertifiedClassifier is needed, not a {type(estimator).__name__}.")


def _note(certificate: Certificate) -> str:
    limit = percent_up(certificate.risk_bound)
    return f"{limit}, predicts one class" if certificate.record.predicts_one_class else limit


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class MethodsDisplay(Display):
    """The bounds of several certificates, with the test errors beside them.

    Each certificate holds alone. Picking the shortest bar is a choice that none has paid for.

    Parameters
    ----------
    certificates : mapping of str to Certificate
        The certificates, by the name to show.
    test_errors : sequence of float, default=None
        One for each certificate; NaN where there is none.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, CertifiedClassifier, TwinSVC
    >>> from pytsvm.plot import MethodsDisplay
    >>> X, y = make_moons(600, noise=0.15, random_state=0)
    >>> kinds = {"svm": SVC, "twin": TwinSVC}
    >>> models = {n: CertifiedClassifier(kind()).fit(X[:400], y[:400]) for n, kind in kinds.items()}
    >>> list(MethodsDisplay.from_estimators(models, X[400:], y[400:]).certificates)
    ['svm', 'twin']
    """

    certificates: Mapping[str, Certificate]
    test_errors: Sequence[float] | None = None

    @classmethod
    def from_estimators(
        cls, estimators: Any, X_test: Any = None, y_test: ArrayLike | None = None, *, ax: Any = None
    ) -> "MethodsDisplay":
        """Draw the certificates of fitted models.

        Parameters
        ----------
        estimators : list or dict of CertifiedClassifier
            The fitted models. The keys of a dict are their names.
        X_test, y_test : array-like, default=None
            Rows that none of the models has seen, and their labels.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        MethodsDisplay
        """
        is_named = isinstance(estimators, Mapping)
        certificates, errors = {}, []
        for key, model in estimators.items() if is_named else enumerate(estimators, start=1):
            check_certified(model)
            check_is_fitted(model)
            certificate = model.certificate_
            name = str(key) if is_named else f"{certificate.record.model}, {certificate.method}"
            certificates[f"{name} ({key})" if name in certificates else name] = certificate
            errors.append(error_on(model, X_test, y_test))
        if not certificates:
            raise ValueError("There are no estimators to show.")
        return cls(certificates, errors).plot(ax)

    def _draw(self, ax: Any) -> None:
        certificates = list(self.certificates.values())
        places = np.arange(len(certificates))
        bars = ax.barh(places, [each.risk_bound for each in certificates], 0.6, alpha=0.45, **RISK)
        notes = [_note(each) for each in certificates]
        for text in ax.bar_label(bars, notes, padding=6, fontsize="small"):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1})
        gibbs = [each.gibbs_bound for each in certificates]
        for values, marker, style in [(gibbs, "D", GIBBS), (self.test_errors, "o", TEST_ERROR)]:
            points = np.array(values, dtype=float)
            if not np.isnan(points).all():
                ax.plot(points, places, marker, markersize=5, clip_on=False, zorder=4, **style)
        widest = max(each.risk_bound for each in certificates)
        majority = {each.record.majority_error or 0.0 for each in certificates}
        if len(majority) == 1 and min(majority) < 1.2 * widest:
            ax.axvline(*majority, color="0.4", linestyle=":", label="Always the commonest class")
        is_marked = any(each.record.predicts_one_class for each in certificates)
        ax.set_xlim(0, widest * (1.6 if is_marked else 1.2))
        ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(1, ax.get_xlim()[1])])
        ax.set_yticks(places, map(literal, self.certificates))
        ax.set(ylim=(len(places) - 0.4, -0.6), xlabel="Error rate")
        show_as_percent(ax.xaxis)
        legend_above(ax)
