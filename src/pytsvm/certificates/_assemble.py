"""Puts a method's terms and a summary of the model's predictions together as a certificate."""

import dataclasses
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm.certificates import _wording
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._formulas import bounds_of


@dataclasses.dataclass(frozen=True)
class Tally:
    """How a model does on all the given rows."""

    n_samples: int
    n_errors: int
    n_commonest: int  # rows of the commonest class
    n_predicted_classes: int

    @classmethod
    def of(cls, y: np.ndarray, predicted: np.ndarray) -> "Tally":
        n_commonest = np.unique(y, return_counts=True)[1].max()
        return cls(len(y), int(np.sum(predicted != y)), int(n_commonest), len(np.unique(predicted)))


def plain(value: Any) -> Any:
    """A value as JSON can hold it. Objects become their repr."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(name): plain(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    if value is None or isinstance(value, str | int):
        return value
    return getattr(value, "__qualname__", None) or repr(value)


def assemble(
    method: str,
    delta: float,
    model: str,
    tally: Tally,
    terms: Mapping[str, Any],
    assumptions: Sequence[str] = (),
) -> Certificate:
    """Compute the bounds from `terms`, and warn if the model predicts one class.

    `terms` holds `n_certifying` and whatever `bounds_of` reads for the method. `assumptions` are
    added to those that every certificate makes.
    """
    is_constant = tally.n_predicted_classes == 1 and tally.n_commonest < tally.n_samples
    details = plain(
        {
            "model": model,
            "delta": float(delta),
            "seed": None,
            "n_choices": 1,
            "n_compared": 1,
            **terms,
            "majority_error": 1 - tally.n_commonest / tally.n_samples,
            "predicts_one_class": is_constant,
            "formula": _wording.formula(method),
        }
    )
    if is_constant:
        warnings.warn(
            f"The certified {model} predicts one class for every given row. Its certificate "
            "holds, but the model has learnt nothing from X.",
            UserWarning,
            stacklevel=3,
        )
    risk_bound, gibbs_bound = bounds_of(method, details)
    return Certificate(
        risk_bound=risk_bound,
        gibbs_bound=gibbs_bound,
        delta=float(delta),
        method=method,
        n_samples=tally.n_samples,
        n_certifying=details["n_certifying"],
        training_error=tally.n_errors / tally.n_samples,
        details=details,
        assumptions=(
            _wording.IID,
            _wording.CHOSEN_BEFORE,
            _wording.NOT_PREPARED,
            *assumptions,
        ),
    )
