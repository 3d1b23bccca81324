"""A bound as a function of u, and of the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed

from pytsvm._support import public_in
from pytsvm.certificates import Certificate, bound_against_u, check_labelled, take
from pytsvm.plot._axes import (
    GIBBS,
    RISK,
    TEST_ERROR,
    Display,
    legend_above,
    show_as_percent,
    use_log_scale,
)
from pytsvm.plot._methods import check_certified, error_on

_MOST_SPARE_ROWS = 5000


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class BoundCurveDisplay(Display):
    """The PAC-Bayes bounds against u, the length of the posterior's mean.

    A small u makes the randomised model a coin, and a large one costs divergence. For a twin model
    u belongs to the difference of the planes, and that of their sum stays at its best value.

    Parameters
    ----------
    u : ndarray of shape (n_points,)
        The lengths.
    empirical_loss : ndarray of shape (n_points,)
        The randomised model's error on the certifying rows.
    gibbs_bound, risk_bound : ndarray of shape (n_points,)
        The bounds on the randomised model's error and on that of `predict`.
    predicts_one_class : bool, default=False
        Whether the model gives every row the same class, which the picture then says.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import TwinSVC, certify
    >>> from pytsvm.plot import BoundCurveDisplay
    >>> X, y = make_moons(400, noise=0.15, random_state=0)
    >>> model = TwinSVC().fit(X, y)
    >>> display = BoundCurveDisplay.from_estimator(model, X, y)
    >>> bool(abs(display.gibbs_bound.min() - certify(model, X, y).gibbs_bound) < 1e-4)
    True
    """

    u: np.ndarray
    empirical_loss: np.ndarray
    gibbs_bound: np.ndarray
    risk_bound: np.ndarray
    predicts_one_class: bool = False

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Any,
        y: ArrayLike,
        *,
        delta: float | None = None,
        ax: Any = None,
    ) -> "BoundCurveDisplay":
        """Draw the curves of a fitted model.

        Parameters
        ----------
        estimator : classifier
            A fitted binary SVM or twin model, or a `CertifiedClassifier` of one. Unless it has a
            PAC-Bayes certificate, the curves are those of a prior with zero mean.
        X : array-like, sparse matrix or data frame
            The rows that it was fitted on.
        y : array-like of shape (n_samples,)
            Their labels.
        delta : float, default=None
            The chance that the bounds are wrong. None means the certificate's, or else 0.01.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        BoundCurveDisplay
        """
        if delta is None:
            delta = estimator.certificate_.delta if hasattr(estimator, "certificate_") else 0.01
        curve = bound_against_u(estimator, X, y, delta)
        values = curve.u, curve.empirical_loss, curve.gibbs_bound, curve.risk_bound
        return cls(*values, len(np.unique(estimator.predict(X))) == 1).plot(ax)

    def _draw(self, ax: Any) -> None:
        for bound, style in [(self.risk_bound, RISK), (self.gibbs_bound, GIBBS)]:
            ax.plot(self.u, bound, marker="o", markevery=[int(np.argmin(bound))], **style)
        ax.plot(self.u, self.empirical_loss, "--", color="0.4", label="Gibbs error on the rows")
        if self.predicts_one_class:
            ax.text(0.02, 0.03, "The model predicts one class", color="C3", transform=ax.transAxes)
        ax.set(xlabel="u", ylabel="Error rate", ylim=(0, 1.02))
        use_log_scale(ax)
        show_as_percent(ax.yaxis)
        legend_above(ax)


def _certify_on(
    estimator: BaseEstimator, X: Any, y: np.ndarray, test: tuple[Any, Any], X_unlabeled: Any
) -> tuple[Certificate, float]:
    model = clone(estimator).fit(X, y, X_unlabeled=X_unlabeled)
    return model.certificate_, error_on(model, *test)


def _row_counts(train_sizes: ArrayLike, n_rows: int) -> list[int]:
    sizes = np.atleast_1d(train_sizes)
    if sizes.dtype.kind == "f" and np.all((sizes > 0) & (sizes <= 1)):
        sizes = np.round(sizes * n_rows).astype(int)
    if sizes.dtype.kind not in "iu" or not sizes.size or sizes.min() < 2 or sizes.max() > n_rows:
        raise ValueError(
            f"train_sizes must be shares in (0, 1] or whole numbers that give from 2 to {n_rows} "
            f"rows; got {train_sizes!r}."
        )
    return np.unique(sizes).tolist()


def certify_sizes(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    train_sizes: ArrayLike,
    test: tuple[Any, Any] = (None, None),
    X_unlabeled: Any = None,
    n_jobs: int | None = None,
) -> tuple[list[Certificate], list[float]]:
    """A certificate and a test error for each of some nested random subsets."""
    check_certified(estimator)
    signed = getattr(estimator, "certificate_", None)
    if signed is not None and (signed.evidence.n_groups or signed.record.time):
        raise ValueError(
            "This model was certified by group or by time, and random subsets of its rows would "
            "give other bounds. Its certificate's outlook() estimates what more rows would prove."
        )
    X, y = check_labelled(X, y)
    order = np.random.RandomState(0).permutation(len(y))

    def job(size: int) -> Any:
        rows, spare = np.sort(order[:size]), order[size:][-_MOST_SPARE_ROWS:]
        uses_spare = test[0] is None and test[1] is None and len(spare)
        held_out = (take(X, spare), y[spare]) if uses_spare else test
        return delayed(_certify_on)(estimator, take(X, rows), y[rows], held_out, X_unlabeled)

    results = Parallel(n_jobs)(map(job, _row_counts(train_sizes, len(y))))
    return [each[0] for each in results], [each[1] for each in results]


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class TrainingSizeDisplay(Display):
    """A certificate's bounds, and the test error, against the number of rows.

    Parameters
    ----------
    certificates : sequence of Certificate
        One for each number of rows, from the smallest.
    test_errors : sequence of float
        One for each certificate; NaN where there is none.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import CertifiedClassifier
    >>> from pytsvm.plot import TrainingSizeDisplay
    >>> X, y = make_moons(400, noise=0.15, random_state=0)
    >>> display = TrainingSizeDisplay.from_estimator(CertifiedClassifier(), X, y)
    >>> [certificate.n_samples for certificate in display.certificates]
    [40, 80, 160, 280, 400]
    """

    certificates: Sequence[Certificate]
    test_errors: Sequence[float]

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Any,
        y: ArrayLike,
        *,
        train_sizes: ArrayLike = (0.1, 0.2, 0.4, 0.7, 1.0),
        X_test: Any = None,
        y_test: ArrayLike | None = None,
        X_unlabeled: Any = None,
        n_jobs: int | None = None,
        ax: Any = None,
    ) -> "TrainingSizeDisplay":
        """Fit copies of a model on nested random subsets, and draw their certificates.

        Parameters
        ----------
        estimator : CertifiedClassifier
            The model. It need not be fitted, and is not changed.
        X : array-like, sparse matrix or data frame
            The rows.
        y : array-like of shape (n_samples,)
            Their labels.
        train_sizes : array-like, default=(0.1, 0.2, 0.4, 0.7, 1.0)
            Shares of the rows, or whole numbers of them.
        X_test, y_test : array-like, default=None
            Test rows and their labels. Without them, each copy is tested on rows that it left out.
        X_unlabeled : array-like, default=None
            The unlabelled rows, for a method that needs them.
        n_jobs : int, default=None
            The number of joblib's workers.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        TrainingSizeDisplay
        """
        test = (X_test, y_test)
        return cls(*certify_sizes(estimator, X, y, train_sizes, test, X_unlabeled, n_jobs)).plot(ax)

    def _draw(self, ax: Any) -> None:
        sizes = np.array([each.n_samples for each in self.certificates])
        risk = np.array([each.risk_bound for each in self.certificates])
        gibbs = [each.gibbs_bound for each in self.certificates]
        for values, style in [(risk, RISK), (gibbs, GIBBS), (self.test_errors, TEST_ERROR)]:
            points = np.array(values, dtype=float)
            if not np.isnan(points).all():
                ax.plot(sizes, points, "o-", markersize=4, **style)
        constant = [bool(each.record.predicts_one_class) for each in self.certificates]
        if any(constant):
            ax.plot(sizes[constant], risk[constant], "x", color="C3", label="Predicts one class")
        ax.set(xlabel="Rows", ylabel="Error rate")
        ax.set_ylim(0, 1.08 * ax.dataLim.ymax)
        use_log_scale(ax)
        show_as_percent(ax.yaxis)
        legend_above(ax)
