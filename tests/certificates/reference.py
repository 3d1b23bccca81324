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


def compression(k, m, delta, peak=None):
    if k == m:
        return 1.0
    j = np.arange(k, m)
    weights = np.full(len(j), 1 / m) if peak is None else 0.1 / m + 0.9 * (j == peak)
    log_ratios = special.gammaln(j + 1) - special.gammaln(j - k + 1) + np.log(weights)
    log_ratios -= special.gammaln(m + 1) - special.gammaln(m - k + 1)

    def log_sum(risk):
        return np.log(delta) + special.logsumexp(log_ratios - (m - j) * np.log1p(-risk))

    top = 1 - 1e-15
    return 1.0 if log_sum(top) < 0 else optimize.brentq(log_sum, k / m, top, xtol=1e-14)


def hoeffding(total, n, delta):
    return kl_inverse(total / n, np.log(1 / delta) / n) if n else 1.0


STAKES = [2 ** (-half / 2) for half in range(14, 1, -1)] + [0.85, 0.95, 0.99]


def betting(losses, delta, stake=None):
    """The least mean at which a mixture of gamblers has multiplied its wealth by 1/δ."""
    stakes = np.array(STAKES)
    weights = np.full(len(stakes), 1 / len(stakes))
    if stake is not None:
        weights = 0.1 * weights + 0.9 * np.isclose(stakes, stake)

    def log_wealth(mean):
        factors = 1 - stakes + np.outer((1 - np.asarray(losses)) / (1 - mean), stakes)
        return special.logsumexp(np.log(factors).sum(axis=0), b=weights) + np.log(delta)

    top = 1 - 1e-12
    return 1.0 if log_wealth(top) <= 0 else optimize.brentq(log_wealth, 0, top, xtol=1e-14)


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
        k = details["n_picked"] + details["n_still_wrong"]
        return compression(k, m, delta, details.get("weight_peak")), None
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


def all_bounds(method, details):
    """Every Bound on all rows, as (name, label) -> (low, high, delta)."""
    if method == "holdout":
        found = _unseen_bounds(details)
    else:
        name = {"regression": "outside", "novelty": "false-alarm"}.get(details.get("task"), "error")
        found = {(name, None): (0, bounds(method, details)[0], details["delta"])}
        if method in ("pick-to-learn", "support-count") and name == "error":
            found |= _compression_bounds(details)
    recalls = np.array([limits for (name, _), limits in found.items() if name == "recall"])
    if len(recalls):
        low, high, _ = 1 - recalls.mean(axis=0)
        found["balanced-error", None] = (high, low, details["delta"])
    return _at_prevalence(details, found) if "prevalence" in details else found


def table_bounds(details, table):
    """The Bounds of "subgroups", "suspects" or "by_period", by (name, label, subgroup)."""
    goal, found = details.get("goal", {}), {}
    for entry in details.get(table, ()):
        name, (loss, n) = entry["risk"], entry["total"]
        label = None if entry["at"] is None else details["classes"][entry["at"]]
        d = entry["delta"] / details["n_choices"] / details["n_compared"]
        if "n_missable" in goal and label == goal["label"]:
            limits = _wherever_it_was_cut(details, loss, n, d, goal["n_missable"])
        elif details.get("coverage") is not None:
            limits = _wherever_it_was_cut(details, loss, n, d, details.get("allowed_outside", n))
        else:
            limits = _limits(details, name, loss, n, entry, d / goal.get("n_thresholds", 1))
        key = name, label, tuple(entry["subgroup"])
        found[key] = (*_as_shown(details, name, *limits), entry["delta"])
    return found


def weak_spots(details):
    """The suspects whose limits both lie beyond the sentence's limit on that rate."""
    overall, found = _unseen_bounds(details), {}
    for (name, label, subgroup), limits in table_bounds(details, "suspects").items():
        low, high, _ = overall[name, label]
        if (limits[1] < low) if name in _SUCCESSES else (limits[0] > high):
            found[name, label, subgroup] = limits
    return found


_OF_CLASSES = ("recall", "precision", "accepted-in-class")
_SUCCESSES = (*_OF_CLASSES, "accepted")


def _limits(details, name, loss, n, further, d):
    """Both limits on a mean loss. `further` may list the losses, and name a stake for the upper."""
    if "losses" in further:
        losses = np.repeat(further["losses"], further["counts"])
        assert len(losses) == n
        assert np.isclose(losses.sum(), loss)
        return 1 - betting(1 - losses, d), betting(losses, d, further.get("stake"))
    upper = hoeffding if "n_groups" in details or name == "cost" else binomial
    return 1 - upper(n - loss, n, d), upper(loss, n, d)


def _wherever_it_was_cut(details, loss, n, d, most_loss):
    """A union over the whole numbers that the loss can be."""
    upper, d = hoeffding if "n_groups" in details else binomial, d / (1 + min(most_loss, n))
    return 1 - upper(np.ceil(n - loss), n, d), upper(np.ceil(loss), n, d)


def _as_shown(details, name, low, high):
    if name in _SUCCESSES:
        return 1 - high, 1 - low
    unit = max(details["goal"]["costs"]) if name == "cost" else 1
    return low * unit, high * unit


def _at_prevalence(details, found):
    classes, delta, shares = details["classes"], details["delta"], details["prevalence"]["shares"]
    recalls = [found["recall", label][0] for label in classes]
    missed = [share * (1 - recall) for share, recall in zip(shares, recalls, strict=True)]
    found = {key: value for key, value in found.items() if key[0] in ("recall", "balanced-error")}
    found["error", None] = (0, sum(missed), delta)
    for at, label in enumerate(classes):
        right = shares[at] * recalls[at]
        found["precision", label] = (right and right / (right + sum(missed) - missed[at]), 1, delta)
    if costs := details.get("goal", {}).get("costs"):
        found["cost", None] = (0, np.dot(missed, costs), delta)
    return found


def _paid(details):
    return details["delta"] / details["n_choices"] / details["n_compared"]


def _compression_bounds(details):
    classes, delta, d = details["classes"], details["delta"], _paid(details)
    peaks = details.get("class_peaks", [None] * len(classes))
    counts = [(*pair, j) for pair, j in zip(details["measured"]["recall"], peaks, strict=True)]
    found = {
        ("recall", label): (1 - compression(k, m, d / len(classes), j), 1, delta / len(classes))
        for label, (k, m, j) in zip(classes, counts, strict=True)
    }
    if len(classes) == 2:
        derived = _derived(details, [compression(k, m, d / 3, j) for k, m, j in counts])
        found |= {key: limits for key, limits in derived.items() if key[0] == "precision"}
    return found


def _derived(details, misses):
    """The worst case over a fine grid of the first class's share."""
    (_, first), (_, second) = details["measured"]["recall"]
    m, sixth, delta = first + second, _paid(details) / 6, details["delta"]
    share = np.linspace(1 - binomial(second, m, sixth), binomial(first, m, sixth), 50)
    right = share * (1 - misses[0]), (1 - share) * (1 - misses[1])
    wrong = share * misses[0], (1 - share) * misses[1]
    found = {("error", None): (0, np.max(wrong[0] + wrong[1]), delta)}
    for at, label in enumerate(details["classes"]):
        with np.errstate(invalid="ignore"):
            found["precision", label] = (
                np.nanmin(right[at] / (right[at] + wrong[1 - at])),
                1,
                delta,
            )
    return found


def _unseen_bounds(details):
    if details.get("coverage") is not None:
        return {("outside", None): (*_share_outside(details), details["delta"])}
    classes, delta, d = details.get("classes", []), details["delta"], _paid(details)
    goal, measured = details.get("goal", {}), dict(details["measured"])
    n_listed = goal.get("n_thresholds", 1)
    if "n_groups" not in details and np.sum(details.get("confusion", 0)) == details["n_certifying"]:
        table = np.array(details["confusion"])
        measured["error"] = [(table.sum() - table.trace(), table.sum())]
        for name, sizes in [("recall", table.sum(axis=1)), ("precision", table.sum(axis=0))]:
            measured[name] = list(zip(sizes - table.diagonal(), sizes, strict=True))
    required = {
        "min_recall": ("recall", goal.get("label")),
        "min_precision": ("precision", goal.get("label")),
        "max_error": ("accepted-error", None),
    }.get(goal.get("name"))

    found = {}
    for name, pairs in measured.items():
        labels = classes if name in _OF_CLASSES else [None]
        further = details.get("losses", {}).get(name, [{}] * len(labels))
        for label, (loss, n), rest in zip(labels, pairs, further, strict=True):
            is_half = (name, label) == required or name == "accepted"
            share = 1 / 2 if is_half else 1 / len(classes) if name == "recall" else 1
            limits = _limits(details, name, loss, n, rest, d * share / n_listed)
            found[name, label] = (*_as_shown(details, name, *limits), delta * share)

    if "n_missable" in goal:
        at, (k, r) = classes.index(goal["label"]), (goal["n_missable"], goal["required"])
        m = measured["recall"][at][1]
        assert stats.binom.cdf(k, m, 1 - r) <= delta / 2 < stats.binom.cdf(k + 1, m, 1 - r)
        assert measured["recall"][at][0] <= k
        found[required] = (1 - binomial(k, m, d / 2), 1, delta / 2)
        counts = [(k, m) if c == at else measured["recall"][c] for c in (0, 1)]
        found |= _derived(details, [binomial(*count, d / 3) for count in counts])
    elif "n_thresholds" in goal and d == delta:
        _check_tests(details, *required)
        value = goal["required"]
        found[required] = (0, value, delta / 2) if required[1] is None else (value, 1, delta / 2)
    return found


def _check_tests(details, name, label):
    """The kept threshold passed its test, and without groups so did every one before it."""
    goal, half = details["goal"], details["delta"] / 2
    n_passed, n_listed = goal["n_passed"], goal["n_thresholds"]
    allowed = 1e-12 + (goal["required"] if label is None else 1 - goal["required"])
    assert len(goal["thresholds"]) == n_listed <= 50
    assert len(goal["tested"]) == min(n_passed + 1, n_listed)
    kept = details.get("min_lead", details.get("threshold"))
    assert kept in (None, goal["thresholds"][n_passed - 1])
    at = 0 if label is None else details["classes"].index(label)
    total = details["measured"][name][at]
    assert goal["tested"][n_passed - 1] == total
    if "n_groups" in details:
        assert _limits(details, name, *total, details["losses"][name][at], half)[1] <= allowed
    else:
        passes = [binomial(*each, half) <= allowed for each in goal["tested"]]
        assert passes == [True] * n_passed + [False] * (n_passed < n_listed)


def _share_outside(details):
    ((loss, n),), delta, d = details["measured"]["outside"], details["delta"], _paid(details)
    allowed = 1 - details["coverage"]
    if "n_groups" not in details:
        k = details["allowed_outside"]
        assert loss <= k
        assert stats.binom.cdf(k, n, allowed) <= delta < stats.binom.cdf(k + 1, n, allowed)
        return 0, binomial(k, n, d)
    if d < delta:
        return _wherever_it_was_cut(details, loss, n, d, n)
    by_betting = _limits(details, "outside", loss, n, details["losses"]["outside"][0], d)[1]
    assert min(by_betting, hoeffding(loss, n, d)) <= allowed + 1e-12
    return 0, allowed
