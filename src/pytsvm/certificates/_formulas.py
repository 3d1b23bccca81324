"""Each method's bound as a function of the terms in `details`, and of nothing else."""

import math
from collections.abc import Mapping
from typing import Any

from scipy import optimize, special, stats

from pytsvm.certificates._kl import kl_inverse

# Far above the relative error of SciPy's special functions, and far below any printed digit.
_ROUND_UP = 1 + 1e-11


def binomial_bound(k: int, m: int, delta: float) -> float:
    """The Clopper-Pearson upper limit on a rate, after k events in m trials."""
    if k >= m:
        return 1.0
    limit = float(stats.beta.isf(delta, k + 1, m - k)) * _ROUND_UP
    return limit if limit < 1 else 1.0


def compression_bound(k: int, m: int, delta: float) -> float:
    """Campi and Garatti's (JMLR, 2023) limit on the risk, when k of m rows decide the model.

    It is the root ε of (δ/m)·Σ_{j=k}^{m−1} [C(j,k)/C(m,k)]·(1 − ε)^−(m−j) = 1. Summing over the
    trial that brings success number k + 1 turns this into δ·P(S > k) = m·ε·P(S = k), with S
    binomial(m, ε), which costs the same for any m.
    """
    if k >= m or delta == 0:
        return 1.0
    log_ways = math.lgamma(m + 1) - math.lgamma(k + 1) - math.lgamma(m - k + 1)
    rounding = 1e-14 * (1 + math.lgamma(m + 1) - math.log(delta))

    def log_ratio(risk: float) -> float:
        log_mass = log_ways + k * math.log(risk) + (m - k) * math.log1p(-risk)
        tail = special.betainc(k + 1, m - k, risk)
        return math.log(delta) + math.log(tail / (m * risk)) - log_mass - rounding

    low, high = max(k, 1e-9) / m, 1 - 1e-15
    if log_ratio(high) <= 0:
        return 1.0
    root = low if log_ratio(low) >= 0 else optimize.brentq(log_ratio, low, high, xtol=1e-300)
    return min(1.0, root * _ROUND_UP)


def confidence_nats(m: int, n_choices: int, delta: float) -> float:
    """ln(2√m·N/δ), with m + 1 for 2√m where Maurer's inequality does not reach."""
    moment = 2 * math.sqrt(m) if m >= 8 else m + 1
    return math.log(moment) + math.log(n_choices) - math.log(delta)


def posterior_bound(posterior: Mapping[str, Any] | None, m: int, confidence: float) -> float:
    """B(θ): a limit on the mean loss, over new rows, of models drawn from the posterior."""
    if posterior is None:
        return 1.0
    loss = min(1.0, posterior["empirical_loss"] + posterior["rounding"])
    return float(kl_inverse(loss, (posterior["kl"] + confidence) / m * _ROUND_UP))


def vote_bound(posterior: Mapping[str, Any] | None, m: int, confidence: float) -> float:
    """B(θ)/Φ(θ): a limit on the error of the model at the centre of the posterior."""
    if posterior is None:
        return 1.0
    loss = posterior_bound(posterior, m, confidence) + posterior["rounding"]
    return min(1.0, loss / float(special.ndtr(posterior["theta"])) * _ROUND_UP)


def bounds_of(method: str, details: Mapping[str, Any]) -> tuple[float, float | None]:
    """Return the risk bound and the Gibbs bound."""
    m = details["n_certifying"]
    n_shares = details["n_choices"] * details["n_compared"]
    if method in ("pac-bayes", "prior-pac-bayes"):
        confidence = confidence_nats(m, n_shares, details["delta"])
        return (
            vote_bound(details["risk"], m, confidence),
            posterior_bound(details["gibbs"], m, confidence),
        )
    delta = details["delta"] / n_shares
    if method == "holdout":
        return binomial_bound(details["n_errors"], m, delta), None
    if method == "disagreement":
        errors = binomial_bound(details["n_errors"], m, delta / 2)
        changes = binomial_bound(details["n_disagreements"], details["n_unlabeled"], delta / 2)
        return min(1.0, errors + changes), None
    return compression_bound(details["n_compression"], m, delta), None
