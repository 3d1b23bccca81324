"""The PAC-Bayes bound of a half-space, or of the product of two, with Gaussian posteriors.

The theorem is Langford and Seeger's with Maurer's constant. The learnt priors are those of
Parrado-Hernández, Ambroladze, Shawe-Taylor and Sun (JMLR, 2012).
"""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator

from pytsvm import _core
from pytsvm._support import Rows
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._candidates import FrozenFamily
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._geometry import Geometry, Sides
from pytsvm.certificates._limits import ROUND_UP, confidence_nats, kl_inverse
from pytsvm.certificates._models import features_of, kernel_machine
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._rows import take
from pytsvm.certificates._split import USUAL_PRIOR
from pytsvm.certificates._terms import Terms, from_terms, terms_of
from pytsvm.certificates.goals import Goal
from pytsvm.certificates.methods._base import CertifiedFit, Recount
from pytsvm.certificates.methods._selection import FITTED_PROVISO, SelectionByBound
from pytsvm.estimators import KernelClassifier, model_of

# The grids are fixed in advance, and each multiplies the number of choices paid for.
THETAS = (0.0, 1.0, 2.0, 3.0)
RHOS_RBF = (0.25, 0.5, 1.0, 2.0)
RHOS_OTHER = tuple(2.0**power for power in range(-4, 9))
ETAS = tuple(2 ** (half / 2) for half in range(17))
TAU = 50.0
# Φ changes by at most this times the change in its argument.
_STEEPEST = 0.4


@dataclasses.dataclass(frozen=True, kw_only=True)
class Posterior:
    """A Gaussian about the model, with its loss on the certifying rows and its divergence."""

    rho: float
    theta: float
    u: Sequence[float]
    cosine: Sequence[float] = ()
    eta: Sequence[float] = ()
    kl: float
    empirical_loss: float
    rounding: float

    def loss_bound(self, m: int, confidence: float) -> float:
        """Return B(θ), a limit on the mean loss, over new rows, of models drawn from it."""
        loss = min(1.0, self.empirical_loss + self.rounding)
        return float(kl_inverse(loss, (self.kl + confidence) / m * ROUND_UP))

    def vote_bound(self, m: int, confidence: float) -> float:
        """Return B(θ)/Φ(θ), a limit on the error of the model at its centre."""
        loss = self.loss_bound(m, confidence) + self.rounding
        return min(1.0, loss / float(ndtr(self.theta)) * ROUND_UP)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PacBayesEvidence(Evidence):
    method = "pac-bayes"
    fitted_proviso = FITTED_PROVISO

    prior: str
    tau: float | None = None
    n_candidates: int
    n_rho: int
    n_theta: int
    n_eta: int
    # The posteriors with the least Gibbs bound and the least risk bound; None without a direction.
    gibbs: Posterior | None
    risk: Posterior | None

    @property
    def confidence(self) -> float:
        return confidence_nats(self.n_certifying, self.n_paid, self.delta)

    @property
    def gibbs_bound(self) -> float:
        return self.gibbs.loss_bound(self.n_certifying, self.confidence) if self.gibbs else 1.0

    def bounds(self, goal: Goal) -> list[Bound]:
        limit = self.risk.vote_bound(self.n_certifying, self.confidence) if self.risk else 1.0
        return self._only_bound(goal, limit)

    def formula(self, goal: Goal) -> str:
        return (
            "B = kl_inverse(empirical_loss + rounding, (kl + ln(2*sqrt(m)/d))/m), with m + 1 for "
            "2*sqrt(m) if m < 8; gibbs_bound = B of 'gibbs'; risk_bound = (B + rounding)/"
            "Phi(theta) of 'risk'"
        )

    def terms(self) -> dict[str, Any]:
        terms = terms_of(self)
        return terms | {name: terms[name] and terms_of(terms[name]) for name in ("gibbs", "risk")}

    @classmethod
    def from_terms(cls, terms: Terms) -> Evidence:
        posteriors = {
            name: terms[name] and from_terms(Posterior, terms[name]) for name in ("gibbs", "risk")
        }
        return from_terms(cls, terms, **posteriors)


class PriorPacBayesEvidence(PacBayesEvidence):
    method = "prior-pac-bayes"
    fitted_proviso = ""


class PacBayes(SelectionByBound):
    name = PacBayesEvidence.method
    evidence = PacBayesEvidence
    paid_settings = "The kernel and its parameters"

    def count_choices(self, families: list[FrozenFamily]) -> int:
        """Under a fixed prior the bound holds for every posterior at once, so C is free."""
        return sum(len(family.feature_maps) for family in families)

    def evidence_for(
        self, plan: Plan, family: FrozenFamily, features: Rows, n_paid: int
    ) -> Iterator[tuple[BaseEstimator, Evidence]]:
        models, certifying = family.fit(features, plan.y), plan.split.certifying
        X, y = take(features, certifying), plan.y[certifying]
        for model, prior_model in zip(models, self._prior_models(plan, family), strict=True):
            geometry = Geometry(model, X, y, prior_model)
            yield (
                model,
                best_posteriors(geometry, plan.options.prior, n_paid, plan.delta, self.evidence),
            )

    def run_on_fitted(self, plan: Plan) -> CertifiedFit:
        n_paid, assumptions = self.charge(plan)
        geometry = Geometry(plan.estimator, plan.X, plan.y)
        evidence = best_posteriors(geometry, "zero-mean", n_paid, plan.delta)
        given = None
        if isinstance(plan.estimator, KernelClassifier):  # scikit-learn's sums round otherwise
            places = model_of(plan.estimator).rule.choose(geometry.plane_values)
            given = Predictions.of(plan.y, plan.estimator.classes_[places], plan.sample.groups)
        return CertifiedFit(
            plan.estimator, plan.split.prior, None, plan.goal, evidence, assumptions, given=given
        )

    def recount(self, plan: Plan, evidence: PacBayesEvidence) -> Recount:
        model, rows = plan.estimator.estimator_, plan.split.certifying
        features = features_of(model, take(plan.X, rows))
        geometry = Geometry(kernel_machine(model), features, plan.y[rows])
        terms = {
            name: terms_of(moved_posterior(geometry, evidence.prior, stored, stored.u))
            for name, stored in [("gibbs", evidence.gibbs), ("risk", evidence.risk)]
            if stored is not None
        }
        has_prior = evidence.prior != "zero-mean"
        return Recount(terms, "the angle with the prior part's model" if has_prior else "")

    def _prior_models(self, plan: Plan, family: FrozenFamily) -> Sequence[BaseEstimator | None]:
        return [None] * len(family.members)


class PriorPacBayes(PacBayes):
    """The same bound, with a prior that is built from the prior part's model."""

    name = PriorPacBayesEvidence.method
    evidence = PriorPacBayesEvidence

    def count_choices(self, families: list[FrozenFamily]) -> int:
        return SelectionByBound.count_choices(self, families)

    def prior_fraction(self, needs_prior: bool, may_spare: bool, n_rows: int) -> float:
        return USUAL_PRIOR

    def _prior_models(self, plan: Plan, family: FrozenFamily) -> Sequence[BaseEstimator | None]:
        y_prior = plan.y[plan.split.prior]
        if len(np.unique(y_prior)) < 2:
            return super()._prior_models(plan, family)
        return family.fit(family.space.prior_features, y_prior)


class _Choice(NamedTuple):
    rho: float
    theta: float
    scales: list[float]
    estimate: float


def best_posteriors(
    geometry: Geometry,
    prior: str,
    n_candidates: int,
    delta: float,
    kind: type[PacBayesEvidence] = PacBayesEvidence,
) -> PacBayesEvidence:
    """Find the posteriors with the least Gibbs bound and the least risk bound."""
    prior = prior if geometry.has_prior else "zero-mean"
    rhos = RHOS_RBF if geometry.kernel.is_radial else RHOS_OTHER
    n_etas = len(ETAS) ** geometry.n_sides if prior == "spherical" else 1
    n_choices = n_candidates * len(rhos) * len(THETAS) * n_etas
    confidence = confidence_nats(geometry.n_rows, n_choices, delta)

    sides = {rho: found for rho in rhos if (found := geometry.at(rho)) is not None}
    choices = [
        _Choice(rho, theta, scales, estimate)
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
        gibbs = posterior_at(sides[best.rho], prior, best.rho, 0.0, best.scales)
        best = min((c for c in choices if c.theta > 0), key=lambda c: c.estimate / ndtr(c.theta))
        raised = posterior_at(sides[best.rho], prior, best.rho, best.theta, best.scales)
        risk = min(gibbs, raised, key=lambda each: each.vote_bound(geometry.n_rows, confidence))
    return kind(
        delta=delta,
        n_certifying=geometry.n_rows,
        prior=prior,
        tau=TAU if prior == "elongated" else None,
        n_candidates=n_candidates,
        n_rho=len(rhos),
        n_theta=len(THETAS),
        n_eta=n_etas,
        n_choices=n_choices,
        gibbs=gibbs,
        risk=risk,
    )


def posterior_at(
    sides: Sides, prior: str, rho: float, theta: float, scales: Sequence[float]
) -> Posterior:
    """Compute a posterior's loss on every certifying row, and its divergence from the prior."""
    costs = [
        [k0 + u * (k1 + u * k2) for k0, k1, k2 in quadratics]
        for quadratics, u in zip(_divergences(prior, sides), scales, strict=True)
    ]
    return Posterior(
        rho=rho,
        theta=theta,
        u=scales,
        cosine=() if sides.cosines is None else sides.cosines.tolist(),
        eta=[ETAS[np.argmin(by_eta)] for by_eta in costs] if prior == "spherical" else (),
        kl=max(0.0, sum(min(by_prior) for by_prior in costs)),
        empirical_loss=_core.gaussian_loss(sides.margins, list(scales), theta),
        rounding=_STEEPEST * float(sides.margin_errors @ scales),
    )


def moved_posterior(
    geometry: Geometry, prior: str, stored: Posterior, scales: Sequence[float]
) -> Posterior:
    """Compute a stored posterior again, at these lengths. Its cosines are taken as they are."""
    sides = geometry.at(stored.rho)
    if sides is None:
        raise ValueError("The model has no direction, so its bound is 1 for every u.")
    if stored.cosine:
        sides = sides._replace(cosines=np.array(stored.cosine))
    return posterior_at(sides, prior, stored.rho, stored.theta, scales)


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
