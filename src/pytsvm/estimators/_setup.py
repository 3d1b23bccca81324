"""What an estimator's parameters say about a fit, apart from the problems of its planes."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from pytsvm._engine import FeatureMap, InMemory, Kernel, SolverOptions


class Setup(NamedTuple):
    kernel: Any  # like the next four, the parameter as it was given
    gamma: float | str
    degree: int
    coef0: float
    class_weight: dict[Any, float] | str | None
    penalty: str  # like the next two, as in `FeatureMap`
    rank: int | None
    seed: int
    options: SolverOptions
    is_hard_margin: bool  # C is infinite, and such a fit begins with a trial
    backend: type[InMemory] = InMemory

    def features(self, kernel: Kernel) -> FeatureMap:
        return FeatureMap(kernel, self.penalty, self.rank, self.seed)

    def sharing_key(self) -> Hashable:
        """Return a value that setups have in common if one batch can serve them."""
        kernel, weight = self.kernel, self.class_weight
        return (
            id(kernel) if callable(kernel) else kernel,
            self.gamma if kernel != "linear" else None,
            self.degree if kernel == "poly" else None,
            self.coef0 if kernel in ("poly", "sigmoid") else None,
            frozenset(weight.items()) if isinstance(weight, dict) else weight,
            self.penalty,
            self.rank,
            self.seed,
            self.options,
            self.is_hard_margin,
            self.backend.__name__,
        )
