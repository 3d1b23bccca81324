"""The bounds, written from their definitions and sharing no code with the package."""

import numpy as np
from scipy import optimize, special, stats


def kl_inverse(q, c):
    def excess(p):
        return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p) - c

    top = 1 - 1e-15
    return 1.0 if q >= top or excess(top) < 0 else optimize.brentq(excess, q, top, xtol=1e-14)


def binomial(k, m, delta):
    if k == m:
        return 1.0
    return optimize.brentq(lambda p: stats.binom.cdf(k, m, p) - delta, 0, 1, xtol=1e-14)


def compression(k, m, delta):
    if k == m:
        return 1.0
    j = np.arange(k, m)
    log_ratios = special.gammaln(j + 1) - special.gammaln(j - k + 1)
    log_ratios -= special.gammaln(m + 1) - special.gammaln(m - k + 1)

    def log_sum(risk):
        return np.log(delta / m) + special.logsumexp(log_ratios - (m - j) * np.log1p(-risk))

    top = 1 - 1e-15
    return 1.0 if log_sum(top) < 0 else optimize.brentq(log_sum, k / m, top, xtol=1e-14)


def gaussian_losses(margins, scales, theta):
    z = np.asarray(margins) * scales
    if z.shape[1] == 1:
        return special.ndtr(theta - z[:, 0])
    return 1 - special.ndtr(z - theta).prod(axis=1) - special.ndtr(-z - theta).prod(axis=1)


def gaussian_loss(margins, scales, theta):
    return gaussian_losses(margins, scales, theta).mean()


def divergence(details, posterior):
    u = np.array(posterior["u"])
    if details["prior"] == "zero-mean":
        return np.sum(u**2) / 2
    c = np.array(posterior["cosine"])
    if details["prior"] == "spherical":
        eta = np.array(posterior["eta"])
        return np.sum(u**2 + eta**2 - 2 * u * eta * c) / 2
    tau, c = details["tau"], np.maximum(c, 0)
    return np.sum(np.log(tau**2) - 1 + 1 / tau**2 + (u * c / tau) ** 2 + u**2 * (1 - c**2)) / 2


def bounds(method, details):
    """The risk bound and the Gibbs bound."""
    m, delta = details["n_certifying"], details["delta"] / details["n_compared"]
    if method == "holdout":
        return binomial(details["n_errors"], m, delta / details["n_choices"]), None
    if method == "disagreement":
        changes = binomial(details["n_disagreements"], details["n_unlabeled"], delta / 2)
        return min(1, binomial(details["n_errors"], m, delta / 2) + changes), None
    if method == "pick-to-learn":
        return compression(details["n_picked"] + details["n_still_wrong"], m, delta), None
    if method == "support-count":
        k = min(m, details["n_support"] + details["n_pins"])
        return compression(k, m, delta / details["n_candidates"]), None
    if details["risk"] is None:
        return 1.0, 1.0
    n = float(details["n_candidates"]) * details["n_rho"] * details["n_theta"] * details["n_eta"]
    confidence = np.log((2 * np.sqrt(m) if m >= 8 else m + 1) * n / delta)

    def mean_loss(posterior):
        loss = min(1, posterior["empirical_loss"] + posterior["rounding"])
        return kl_inverse(loss, (divergence(details, posterior) + confidence) / m)

    risk = details["risk"]
    vote = (mean_loss(risk) + risk["rounding"]) / special.ndtr(risk["theta"])
    return min(1, vote), mean_loss(details["gibbs"])
