"""Xie and Sun's Theorems 2.2, 2.3, 3.1 and 3.2."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

from pytsvm._engine import KernelExpansion
from pytsvm._support import Floats, to_canonical
from pytsvm.certificates import kl_inverse
from pytsvm.estimators import KernelClassifier, check_new_rows, model_of

# The paper's range for u. The bound can have several minima in it, so bisection will not do.
_SCALES = np.geomspace(0.1, 100, 121)

# The signs of the planes along classes −1 and +1 in the paper's regions 1 to 4.
_REGION_SIGNS = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])


@dataclass(frozen=True)
class _Regions:
    """A classifier as one half-space for each region of the input space; an SVM has one region."""

    half_spaces: KernelExpansion
    norms: Floats  # with the bias as the weight of a constant feature of 1
    shares: Floats  # of the rows
    scores: Floats  # Eq. 26 without the label

    def mean_cosine(self, other: "_Regions") -> float:
        """Return the double sum of Eq. 30."""
        cosines = _inner(self.half_spaces, other.half_spaces) / np.outer(self.norms, other.norms)
        return float(self.shares @ cosines @ other.shares)


def _inner(first: KernelExpansion, second: KernelExpansion) -> Floats:
    return first.inner(second) + np.outer(first.intercept, second.intercept)


def _regions(fitted: BaseEstimator, X: Any) -> _Regions:
    model = model_of(fitted)
    planes = model.expansion
    if len(fitted.classes_) != 2:
        raise ValueError(f"The theorems need two classes; the model has {len(fitted.classes_)}.")
    if planes.kernel.name == "precomputed" or not planes.kernel.is_positive_semidefinite:
        raise ValueError(
            "The theorems need k(x, x) of a positive semi-definite kernel, which rules out "
            "'precomputed', 'sigmoid', and 'poly' with coef0 < 0."
        )
    if isinstance(fitted, KernelClassifier):
        X = check_new_rows(fitted, X)
    else:
        X = to_canonical(validate_data(fitted, X, reset=False, accept_sparse="csr", dtype=float))

    values, mixing = planes(X), model.rule.half_spaces()
    if model.rule.kind == "twin":
        # Eq. 20: within a region, the score is one of the two half-spaces, or its negative.
        mixing = np.hstack([mixing, -mixing])
        signs = np.where(values >= 0, 1, -1)
        region = (signs @ _REGION_SIGNS.T).argmax(axis=1)
    else:
        region = np.zeros(len(values), dtype=int)
    half_spaces = planes.combine(mixing)
    norms = np.sqrt(np.maximum(_inner(half_spaces, half_spaces).diagonal(), 0))
    # A zero vector has no direction: its margins and cosines count as 0.
    norms[norms == 0] = np.inf
    decisions = model.rule.score(values)
    return _Regions(
        half_spaces,
        norms,
        np.bincount(region, minlength=len(norms)) / len(region),
        decisions / (norms[region] * np.sqrt(planes.kernel.diagonal(X) + 1)),
    )


def _margins(fitted: BaseEstimator, regions: _Regions, y: ArrayLike) -> Floats:
    labels = column_or_1d(y)
    if len(labels) != len(regions.scores):
        raise ValueError(f"X has {len(regions.scores)} rows, but y has {len(labels)} labels.")
    if not set(labels.tolist()) <= set(fitted.classes_.tolist()):
        raise ValueError(f"y has labels other than the model's, {fitted.classes_.tolist()}.")
    return np.where(labels == fitted.classes_[1], regions.scores, -regions.scores)


def _lowest_bound(margins: Floats, eta: float, cosine: float, delta: float) -> float:
    if not isinstance(delta, Real) or not 0 < delta <= 1:
        raise ValueError(f"delta must be a number above 0 and at most 1; got {delta!r}.")
    m = len(margins)

    def bound(u: float) -> float:
        divergence = max(u * u + eta * eta - 2 * u * eta * cosine, 0) / 2
        error = special.ndtr(-u * margins).mean()
        return float(kl_inverse(error, (divergence + math.log(m + 1) - math.log(delta)) / m))

    values = [bound(u) for u in _SCALES]
    best = int(np.argmin(values))
    around = _SCALES[max(best - 1, 0)], _SCALES[min(best + 1, len(_SCALES) - 1)]
    refined = optimize.minimize_scalar(bound, bounds=around, method="bounded")
    return min(values[best], float(refined.fun))


def coin_bound(m: int, delta: float) -> float:
    """Return what the theorems give for a fair coin: their limit as u and η tend to 0."""
    return float(kl_inverse(0.5, math.log((m + 1) / delta) / m))


def printed_bound(fitted: BaseEstimator, X: Any, y: ArrayLike, delta: float = 0.01) -> float:
    """Xie and Sun's Theorem 2.2 for an SVM, or Theorem 3.1 for a twin model. Not a guarantee.

    Theorem 3.1 is false in general. Theorem 2.2 is true only of a kernel and a scaling that were
    fixed before the rows were seen. The bias is the weight of a constant feature of 1, and u is the
    best in the paper's range, from 0.1 to 100.

    Parameters
    ----------
    fitted : estimator
        A binary pytsvm classifier or ``sklearn.svm.SVC``. A twin model's planes are scaled as its
        `predict` scales them; the paper's Eq. 20 is ``distance="perpendicular"``.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        Its training rows.
    y : array-like of shape (n_samples,)
        Their labels.
    delta : float, default=0.01
        The theorem's δ.

    Returns
    -------
    float
        The printed limit on the Gibbs error. The paper doubles it for the classifier's own error.

    Examples
    --------
    >>> from pytsvm import TwinSVC
    >>> from pytsvm.papers.xie_sun import printed_bound
    >>> X, y = [[-1.0], [-0.9], [0.9], [1.0]] * 100, [0, 0, 1, 1] * 100
    >>> model = TwinSVC(distance="perpendicular").fit(X, y)
    >>> printed_bound(model, X, y) < 0.1
    True
    """
    return _lowest_bound(_margins(fitted, _regions(fitted, X), y), 0.0, 0.0, delta)


def printed_prior_bound(
    fitted: BaseEstimator,
    prior: BaseEstimator,
    X_prior: Any,
    X: Any,
    y: ArrayLike,
    eta: float,
    delta: float = 0.01,
) -> float:
    """Xie and Sun's Theorem 2.3 for SVMs, or Theorem 3.2 for twin models. Not a guarantee.

    Theorem 3.2 is false in general. Its divergence is Eq. 30: an average over pairs of regions,
    weighted by the shares of the rows that fall in each. See :func:`printed_bound` for the rest.

    Parameters
    ----------
    fitted : estimator
        The model at the centre of the posterior.
    prior : estimator
        A model of the same family and kernel, with the same numeric gamma, fitted on `X_prior`.
    X_prior : array-like or sparse matrix of shape (n_prior, n_features)
        The prior's training rows.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The other rows.
    y : array-like of shape (n_samples,)
        Their labels.
    eta : float
        The distance of the prior's centre from the origin.
    delta : float, default=0.01
        The theorem's δ.

    Returns
    -------
    float
        The printed limit on the Gibbs error.

    Examples
    --------
    >>> from pytsvm import SVC
    >>> from pytsvm.papers.xie_sun import printed_prior_bound
    >>> X, y = [[-1.0], [-0.9], [0.9], [1.0]] * 100, [0, 0, 1, 1] * 100
    >>> prior = SVC(gamma=1.0).fit(X[:200], y[:200])
    >>> model = SVC(gamma=1.0).fit(X[200:], y[200:])
    >>> printed_prior_bound(model, prior, X[:200], X[200:], y[200:], eta=10) < 0.06
    True
    """
    if not isinstance(eta, Real) or not 0 <= float(eta) < math.inf:
        raise ValueError(f"eta must be a finite number, not negative; got {eta!r}.")
    posterior_regions, prior_regions = _regions(fitted, X), _regions(prior, X_prior)
    if len(posterior_regions.shares) != len(prior_regions.shares):
        raise ValueError("fitted and prior must both be SVMs, or both be twin models.")
    if fitted.classes_.tolist() != prior.classes_.tolist():
        raise ValueError("fitted and prior must have the same classes.")
    if posterior_regions.half_spaces.kernel != prior_regions.half_spaces.kernel:
        raise ValueError(
            "fitted and prior must have the same kernel. Give both one number for gamma, since "
            "gamma='scale' depends on the rows."
        )
    cosine = prior_regions.mean_cosine(posterior_regions)
    return _lowest_bound(_margins(fitted, posterior_regions, y), float(eta), cosine, delta)
