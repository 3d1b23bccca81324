"""What a certificate says in words."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, Decimal
from typing import Any

IID = (
    "The rows are independent draws from one source (i.i.d.), and new rows come from that same "
    "source. Repeated measurements, time series, resampled classes and drift all break this."
)
CHOSEN_BEFORE = (
    "The method, the model and the seed were chosen before any result was seen. Trying several "
    "and keeping the best is a choice that this certificate has not paid for."
)
NOT_PREPARED = (
    "Outside the certified model, X was not scaled, encoded, filtered or selected using these rows."
)
NOT_TUNED = (
    "No value among the estimator's parameters or in param_grid was computed from these rows "
    "beforehand."
)
ROW_BY_ROW = "The prediction for a row depends on that row alone, not on others in its batch."
FROZEN = "The frozen parts of the model were not fitted on any of the given rows."
TWO_CLASSES = "The source has no class other than the two that were seen."
CALLABLE_KERNEL = (
    "The kernel function is positive semi-definite, accurate to double precision, and was not "
    "built from these rows."
)
EXACT_OPTIMUM = (
    "The theorem is about the exact optimum of the SVM problem. The solver's result meets the "
    "optimality conditions only to a tolerance, and is taken to be that optimum."
)
UNLABELED = (
    "The unlabelled rows are further independent draws from the same source, and none of them is "
    "among the labelled rows."
)
UNSEEN = "The model was neither fitted nor tuned on the given rows, nor chosen by looking at them."
TRAINING_ROWS = "The given rows are exactly those that the model was fitted on."

_POSTERIOR = (
    "B = kl_inverse(empirical_loss + rounding, (kl + ln(2*sqrt(m)/d))/m), with m + 1 for "
    "2*sqrt(m) if m < 8; gibbs_bound = B of 'gibbs'; risk_bound = (B + rounding)/Phi(theta) of "
    "'risk'"
)
_COMPRESSION = "risk_bound = compression(n_compression, m, d), Campi and Garatti's limit"
_FORMULAS = {
    "pac-bayes": _POSTERIOR,
    "prior-pac-bayes": _POSTERIOR,
    "support-count": _COMPRESSION,
    "pick-to-learn": _COMPRESSION,
    "holdout": "risk_bound = binomial(n_errors, m, d), the Clopper-Pearson limit",
    "disagreement": (
        "risk_bound = binomial(n_errors, m, d/2) + binomial(n_disagreements, n_unlabeled, d/2), "
        "two Clopper-Pearson limits"
    ),
}


def formula(method: str) -> str:
    return f"{_FORMULAS[method]}; m = n_certifying; d = delta/(n_choices*n_compared)"


def provisos(method: str, details: Mapping[str, Any], n_samples: int) -> str:
    """The conditions without which the sentence, quoted alone, would claim too much."""
    rows = f"they and the {n_samples:,} given rows"
    if method == "disagreement":
        rows = (
            f"they, the {n_samples:,} given rows and the {details['n_unlabeled']:,} unlabelled rows"
        )
    conditions = [f"{rows} are independent draws from one source"]
    if details["seed"] is None:  # the model came fitted
        conditions.append(
            "the model was neither fitted nor tuned on the given rows"
            if method == "holdout"
            else "the given rows decided no setting of the model that the bound has not paid for"
        )
    if method == "support-count":
        conditions.append("the solver's result is taken as the exact optimum")
    return "provided that " + ", and that ".join(conditions)


def percent_up(bound: float) -> str:
    """A bound as a percentage, rounded up so that the printed figure is true as well."""
    step = Decimal("0.1") if bound >= 0.01 else Decimal("0.001")
    return f"{(Decimal(repr(float(bound))) * 100).quantize(step, ROUND_CEILING)}%"


def confidence(delta: float) -> str:
    if delta < 1e-9:
        return f"1 - {delta!r}"
    return f"{(100 - Decimal(repr(float(delta))) * 100).normalize():f}%"


def term_lines(terms: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each term's name and printed value."""
    for name, value in terms.items():
        yield name, _show(value)


def _show(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={text}" for name, text in term_lines(value)) or "none"
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
