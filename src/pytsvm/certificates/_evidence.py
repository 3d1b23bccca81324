"""What each method's bounds are computed from."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

from pytsvm.certificates._bounds import Bound, balanced_bound, derived_limits, upper_bound
from pytsvm.certificates._limits import compression_bound
from pytsvm.certificates._risks import PRECISION, RECALL
from pytsvm.certificates._terms import Terms, from_terms, terms_of
from pytsvm.certificates.goals import Goal


@dataclasses.dataclass(frozen=True, kw_only=True)
class Evidence(abc.ABC):
    """The terms of a proof. With the goal they give every bound, so a reader can recompute it."""

    method: ClassVar[str]
    # What the sentence must state of a model that came fitted, and of any model.
    fitted_proviso: ClassVar[str] = ""
    provisos: ClassVar[tuple[str, ...]] = ()

    delta: float
    n_certifying: int
    n_groups: int | None = None  # among the certifying rows
    n_choices: int = 1
    n_compared: int = 1

    @property
    def n_paid(self) -> int:
        """Among how many choices, all made with the certifying rows, δ is shared."""
        return self.n_choices * self.n_compared

    @property
    def gibbs_bound(self) -> float | None:
        return None

    @abc.abstractmethod
    def bounds(self, goal: Goal) -> list[Bound]:
        """Limit each risk that there is a proof for, rounding up. The first is `risk_bound`."""

    @abc.abstractmethod
    def formula(self, goal: Goal) -> str:
        """Say how, in the names of the terms, with m rows and the share d of δ."""

    def weak_spots(self, goal: Goal) -> list[Bound]:
        return []

    def periods(self, goal: Goal) -> list[Bound]:
        return []

    def grown(self, factor: int) -> "Evidence | None":
        """Return the terms of so many times the rows, if they would grow in proportion."""
        return None

    def terms(self) -> dict[str, Any]:
        return terms_of(self)

    @classmethod
    def from_terms(cls, terms: Terms) -> "Evidence":
        return from_terms(cls, terms)

    def _only_bound(self, goal: Goal, limit: float) -> list[Bound]:
        return [upper_bound(goal.main_risk, None, limit, self.n_certifying, self.delta)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompressionEvidence(Evidence):
    """The model is decided by `n_compression` certifying rows, which include its errors."""

    n_compression: int
    by_class: Sequence[Sequence[int]] = ()  # of each class, the rows in it and all certifying rows
    weight_peak: int | None = None
    class_peaks: Sequence[int | None] = ()

    @property
    def risk_bound(self) -> float:
        paid = self.delta / self.n_paid
        return compression_bound(self.n_compression, self.n_certifying, paid, self.weight_peak)

    def bounds(self, goal: Goal) -> list[Bound]:
        bounds = self._only_bound(goal, self.risk_bound)
        if not self.by_class:
            return bounds

        def miss_limit(at: int, paid: float) -> float:
            k, m = self.by_class[at]
            return compression_bound(k, m, paid, self.class_peaks[at] if self.class_peaks else None)

        sizes, each = [m for _, m in self.by_class], self.delta / len(self.by_class)
        recalls = [
            upper_bound(RECALL, goal.label_at(at), miss_limit(at, each / self.n_paid), m, each)
            for at, m in enumerate(sizes)
        ]
        precisions = []
        if len(sizes) == 2:
            limits = derived_limits(sizes, miss_limit, self.delta / self.n_paid)[1]
            precisions = [
                upper_bound(PRECISION, goal.label_at(at), limit, self.n_certifying, self.delta)
                for at, limit in enumerate(limits)
            ]
        return [*bounds, *recalls, *precisions, balanced_bound(recalls, self.delta)]

    def terms(self) -> dict[str, Any]:
        terms = terms_of(self, but=("by_class",))
        if self.by_class:
            terms["measured"] = {RECALL.name: self.by_class}
        return terms

    @classmethod
    def from_terms(cls, terms: Terms) -> Evidence:
        return from_terms(cls, terms, by_class=terms.get("measured", {}).get(RECALL.name, ()))
