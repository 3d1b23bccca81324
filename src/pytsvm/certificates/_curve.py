"""The PAC-Bayes bounds as functions of u, the length of the posterior's mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._support import Rows, final_step
from pytsvm.certificates._certify import certify
from pytsvm.certificates._classifier import CertifiedClassifier
from pytsvm.certificates._geometry import Geometry
from pytsvm.certificates._limits import confidence_nats
from pytsvm.certificates._models import features_of, kernel_machine
from pytsvm.certificates._planning import check_applies
from pytsvm.certificates._rows import check_labelled, take
from pytsvm.certificates._scores import ThresholdClassifier
from pytsvm.certificates.methods import PacBayes, PacBayesEvidence, best_posteriors, moved_posterior

_N_POINTS = 81
# The curve runs from the best u over this to the best u times this.
_REACH = 30.0


class BoundCurve(NamedTuple):
    """For a twin model u is u_a, with u_b at its best value."""

    u: np.ndarray
    empirical_loss: np.ndarray  # the Gibbs error on the certifying rows
    gibbs_bound: np.ndarray
    risk_bound: np.ndarray
    best_u: float  # for the Gibbs bound


def bound_against_u(
    fitted: BaseEstimator, X: Rows, y: ArrayLike, delta: float = 0.01
) -> BoundCurve:
    """Trace the bounds of a binary kernel model, or of a `CertifiedClassifier` on its rows.

    If the latter has a PAC-Bayes certificate, each curve's minimum is that certificate's bound.
    Otherwise the prior has zero mean.
    """
    X, y = check_labelled(X, y)
    if isinstance(fitted, CertifiedClassifier):
        evidence, n_certified = fitted.certificate_.evidence, fitted.certificate_.n_samples
        if len(y) != n_certified:
            raise ValueError(f"The model was certified on {n_certified} rows, not {len(y)}.")
        if evidence.n_groups is not None:
            raise ValueError("The PAC-Bayes bounds do not apply to a model certified by group.")
        model = fitted.estimator_
        if isinstance(final_step(model), ThresholdClassifier):
            raise ValueError("The PAC-Bayes bounds do not apply to a model with a moved threshold.")
        check_applies(PacBayes(), model, len(fitted.classes_))
        rows = fitted.certifying_indices_
        features = features_of(model, take(fitted._own_columns(X), rows))
        geometry = Geometry(kernel_machine(model), features, y[rows])
        if not isinstance(evidence, PacBayesEvidence):
            evidence = best_posteriors(geometry, "zero-mean", evidence.n_choices, delta)
    else:
        evidence = certify(fitted, X, y, PacBayes.name, delta).evidence
        geometry = Geometry(fitted, X, y)
    assert isinstance(evidence, PacBayesEvidence)
    if evidence.gibbs is None or evidence.risk is None:
        raise ValueError("The model has no direction, so its bound is 1 for every u.")
    best = [evidence.gibbs.u[0], evidence.risk.u[0]]
    u = np.union1d(np.geomspace(min(best) / _REACH, max(best) * _REACH, _N_POINTS), best)
    m = geometry.n_rows
    confidence = confidence_nats(m, evidence.n_choices, delta)
    gibbs, risk = (
        [
            moved_posterior(geometry, evidence.prior, stored, [scale, *stored.u[1:]])
            for scale in u.tolist()
        ]
        for stored in (evidence.gibbs, evidence.risk)
    )
    return BoundCurve(
        u,
        np.array([posterior.empirical_loss for posterior in gibbs]),
        np.array([posterior.loss_bound(m, confidence) for posterior in gibbs]),
        np.array([posterior.vote_bound(m, confidence) for posterior in risk]),
        best[0],
    )
