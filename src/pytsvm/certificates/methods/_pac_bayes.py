"""The PAC-Bayes bound of a half-space, or of the product of two, with Gaussian posteriors.

The theorem is Langford and Seeger's with Maurer's constant. The learnt priors are those of
Parrado-Hernández, Ambroladze, Shawe-Taylor and Sun (JMLR, 2012).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator

from pytsvm import _core
from pytsvm.certificates._bounds import Details
from pytsvm.certificates._candidates import FrozenFamily
from pytsvm.certificates._geometry import Geometry, Sides
from pytsvm.certificates._limits import confidence_nats, posterior_bound, vote_bound
from pytsvm.certificates._plan import Plan, Terms
from pytsvm.certificates._rows import Rows, take
from pytsvm.certificates.methods._selection import SelectionByBound

# The grids are fixed in advance, and each multiplies the number of choices paid for.
THETAS = (0.0, 1.0, 2.0, 3.0)
RHOS_RBF = (0.25, 0.5, 1.0, 2.0)
RHOS_OTHER = tuple(2.0**power for power in range(-4, 9))
ETAS = tuple(2 ** (half / 2) for half in range(17))
TAU = 50.0
# Φ changes by at most this times the change in its argument.
_STEEPEST = 0.4


class PacBayes(SelectionByBound):
    name = "pac-bayes"
    formula = (
        "B = kl_inverse(empirical_loss + rounding, (kl + ln(2*sqrt(m)/d))/m), with m + 1 for "
        "2*sqrt(m) if m < 8; gibbs_bound = B of 'gibbs'; risk_bound = (B + rounding)/Phi(theta) of "
        "'risk'"
    )
    paid_settings = "The kernel and its parameters"

    def count_choices(self, families: list[FrozenFamily]) -> int:
        """Under a fixed prior the bound holds for every posterior at once, so C is free."""
        if self.learns_from_prior_rows:
            return super().count_choices(families)
        return sum(len(family.feature_maps) for family in families)

    def terms_for(
        self, plan: Plan, family: FrozenFamily, features: Rows, n_paid: int
    ) -> Iterator[tuple[BaseEstimator, Terms]]:
        certifying, y_prior = plan.split.certifying, plan.y[plan.split.prior]
        models = family.fit(features, plan.y)
        prior_models = [None] * len(models)
        if self.learns_from_prior_rows and len(np.unique(y_prior)) == 2:
            prior_models = family.fit(family.space.prior_features, y_prior)
        prior, delta = plan.options.prior, plan.delta
        X, y = take(features, certifying), plan.y[certifying]
        for model, prior_model in zip(models, prior_models, strict=True):
            yield model, pac_bayes_terms(Geometry(model, X, y, prior_model), prior, n_paid, delta)

    def run_on_fitted(
        self, fitted: BaseEstimator, X: Rows, y: np.ndarray, delta: float, n_candidates: int | None
    ) -> tuple[Terms, list[str]]:
        n_paid, assumptions = self.charge(fitted, n_candidates)
        return pac_bayes_terms(Geometry(fitted, X, y), "zero-mean", n_paid, delta), assumptions

    def risk_bound(self, details: Details) -> float:
        return vote_bound(details["risk"], details["n_certifying"], _confidence(details))

    def gibbs_bound(self, details: Details) -> float:
        return posterior_bound(details["gibbs"], details["n_certifying"], _confidence(details))


class PriorPacBayes(PacBayes):
    """The same bound, with a prior that is built from the prior part's model."""

    name = "prior-pac-bayes"
    learns_from_prior_rows = True
    fitted_proviso = ""


def _confidence(details: Details) -> float:
    n_shares = details["n_choices"] * details["n_compared"]
    return confidence_nats(details["n_certifying"], n_shares, details["delta"])


class _Posterior(NamedTuple):
    rho: float
    theta: float
    scales: list[float]
    estimate: float


def pac_bayes_terms(geometry: Geometry, prior: str, n_candidates: int, delta: float) -> Terms:
    """Find the posteriors with the least Gibbs bound and the least risk bound, and their terms."""
    prior = prior if geometry.has_prior else "zero-mean"
    rhos = RHOS_RBF if geometry.kernel.is_radial else RHOS_OTHER
    n_etas = len(ETAS) ** geometry.n_sides if prior == "spherical" else 1
    n_choices = n_candidates * len(rhos) * len(THETAS) * n_etas
    confidence = confidence_nats(geometry.n_rows, n_choices, delta)

    sides = {rho: found for rho in rhos if (found := geometry.at(rho)) is not None}
    choices = [
        _Posterior(rho, theta, scales, estimate)
        for rho, found in sides.items()
        for theta, (scales, estimate) in zip(
            THETAS,
            _core.search_scales(found.margins, _divergences(prior, found), confidence, THETAS),
            strict=True,
        )
    ]
    gibbs = risk = None
    if choices:
        best = min((c for c in choices if c.theta == 0), key=lambda c: c.estimate)
        gibbs = posterior_terms(sides[best.rho], prior, best.rho, 0.0, best.scales)
        best = min((c for c in choices if c.theta > 0), key=lambda c: c.estimate / ndtr(c.theta))
        raised = posterior_terms(sides[best.rho], prior, best.rho, best.theta, best.scales)
        risk = min(gibbs, raised, key=lambda terms: vote_bound(terms, geometry.n_rows, confidence))
    return {
        "prior": prior,
        **({"tau": TAU} if prior == "elongated" else {}),
        "n_candidates": n_candidates,
        "n_rho": len(rhos),
        "n_theta": len(THETAS),
        "n_eta": n_etas,
        "n_choices": n_choices,
        "gibbs": gibbs,
        "risk": risk,
    }


def posterior_terms(
    sides: Sides, prior: str, rho: float, theta: float, scales: list[float]
) -> Terms:
    """Return a posterior's loss on every certifying row, and its divergence from the prior."""
    costs = [
        [k0 + u * (k1 + u * k2) for k0, k1, k2 in quadratics]
        for quadratics, u in zip(_divergences(prior, sides), scales, strict=True)
    ]
    terms: Terms = {"rho": rho, "theta": theta, "u": scales}
    if sides.cosines is not None:
        terms["cosine"] = sides.cosines.tolist()
    if prior == "spherical":
        terms["eta"] = [ETAS[np.argmin(by_eta)] for by_eta in costs]
    return terms | {
        "kl": max(0.0, sum(min(by_prior) for by_prior in costs)),
        "empirical_loss": _core.gaussian_loss(sides.margins, scales, theta),
        "rounding": _STEEPEST * float(sides.margin_errors @ scales),
    }


def _divergences(prior: str, sides: Sides) -> list[list[tuple[float, float, float]]]:
    """For each side and each prior on offer, give KL as the coefficients of 1, u and u²."""
    if sides.cosines is None:
        return [[(0.0, 0.0, 0.5)]] * sides.margins.shape[1]
    cosines = sides.cosines.tolist()
    if prior == "spherical":
        return [[(eta**2 / 2, -eta * c, 0.5) for eta in ETAS] for c in cosines]
    # A cosine is rounded down, so only a positive one limits its square from below.
    stretch = 1 - TAU**-2
    constant = math.log(TAU) - stretch / 2
    return [[(constant, 0.0, (1 - stretch * max(c, 0) ** 2) / 2)] for c in cosines]
