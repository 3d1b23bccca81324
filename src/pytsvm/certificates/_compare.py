"""Several methods side by side."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from pytsvm.certificates import _wording
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._formulas import bounds_of
from pytsvm.certificates._methods import METHODS, obstacle


def applicable_methods(estimator: Any, n_classes: int, has_unlabeled: bool) -> list[str]:
    """The methods with which `CertifiedClassifier` takes this estimator."""
    return [
        method
        for method in METHODS
        if obstacle(method, estimator, n_classes) is None
        and (has_unlabeled or method != "disagreement")
    ]


def best_of(certificates: Sequence[Certificate], by: str = "risk") -> Certificate:
    """The certificate with the least "risk" or "gibbs" bound, once each has its share of δ.

    Its details say which one it is, as `compared_index`.
    """
    if not certificates:
        raise ValueError("best_of needs at least one certificate.")
    if len({certificate.delta for certificate in certificates}) > 1:
        raise ValueError("The certificates to compare must have the same delta.")
    if by not in ("risk", "gibbs"):
        raise ValueError(f"by must be 'risk' or 'gibbs', not {by!r}.")
    shared = [_share(each, len(certificates), index) for index, each in enumerate(certificates)]
    ranked = [each for each in shared if getattr(each, f"{by}_bound") is not None]
    if not ranked:
        raise ValueError("None of the certificates has a Gibbs bound.")
    return min(ranked, key=lambda each: getattr(each, f"{by}_bound"))


def _share(certificate: Certificate, n_compared: int, index: int) -> Certificate:
    details = certificate.to_dict()["details"]
    details |= {"n_compared": details["n_compared"] * n_compared, "compared_index": index}
    risk_bound, gibbs_bound = bounds_of(certificate.method, details)
    listed = (
        f"The {n_compared} certificates that were compared, with their methods, models and seeds, "
        "were listed before any result was seen."
    )
    assumptions = (listed if a == _wording.CHOSEN_BEFORE else a for a in certificate.assumptions)
    return dataclasses.replace(
        certificate,
        risk_bound=risk_bound,
        gibbs_bound=gibbs_bound,
        details=details,
        assumptions=tuple(assumptions),
    )
