"""What the recalls prove at other shares of the classes, which leave each recall as it is."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm.certificates._bounds import Bound, find
from pytsvm.certificates._limits import PROBABILITY, ROUND_UP
from pytsvm.certificates._risks import BALANCED_ERROR, COST, ERROR, PRECISION, RECALL
from pytsvm.certificates._terms import plain
from pytsvm.certificates.goals import Goal, position_of
from pytsvm.exceptions import Option, Refusal


@dataclasses.dataclass(frozen=True)
class Prevalence:
    """The share of each class among the rows that a certificate is for."""

    shares: Sequence[float]
    named: Sequence[int]  # the positions of the classes whose precision the sentence states

    @classmethod
    def stated(cls, table: Mapping[Any, float], goal: Goal) -> "Prevalence":
        option, n_classes = Option("prevalence"), len(goal.classes)
        table = dict(table) if hasattr(table, "keys") else {}  # a pandas Series is no Mapping
        if not (table and all(map(PROBABILITY.accepts, table.values()))):
            raise Refusal(option, " takes labels with shares strictly between 0 and 1.")
        named = [position_of(plain(label), goal.classes, option.parameter) for label in table]
        if len(set(named)) < max(n_classes - 1, len(named)):
            raise Refusal(
                option, f" needs one share for each of the {n_classes} classes, or all but one."
            )
        rest = 1 - sum(table.values())
        if not (abs(rest) < 1e-9 if len(named) == n_classes else rest > 0):
            raise Refusal(
                "The shares of ", option, f" add up to {1 - rest:g}, and all must make 1."
            )
        shares = np.full(n_classes, rest)
        shares[named] = list(table.values())
        return cls(shares.tolist(), named)

    def restated(self, bounds: Sequence[Bound], goal: Goal, delta: float) -> list[Bound]:
        """Derive the rates that depend on the shares, and drop those that cannot be derived."""
        recalls = [find(bounds, RECALL, goal.label_at(at)) for at in range(len(self.shares))]
        shares, lows = np.array(self.shares), np.array([recall.low for recall in recalls])
        missed, n = shares * (1 - lows), sum(recall.n for recall in recalls)
        error = Bound(ERROR.name, None, 0.0, min(1.0, missed.sum() * ROUND_UP), None, n, delta)
        derived = []
        for at, recall in enumerate(recalls):
            # At worst, every missed row of another class is put in this one.
            right, wrong = shares[at] * lows[at], np.delete(missed, at).sum()
            low = float(right / (right + wrong) / ROUND_UP) if right > 0 else 0.0
            precision = Bound(PRECISION.name, recall.label, low, 1.0, None, n, delta)
            derived.append(dataclasses.replace(precision, prevalence=self.shares[at]))
        if goal.costs is not None:
            cost = float(missed @ goal.costs * ROUND_UP)
            derived.append(Bound(COST.name, None, 0.0, cost, None, n, delta))
        kept = [bound for bound in bounds if bound.name in (RECALL.name, BALANCED_ERROR.name)]
        return [dataclasses.replace(error, high=float(error.high)), *kept, *derived]

    def claimed(self, bounds: Sequence[Bound], goal: Goal) -> list[Bound]:
        """All of these follow from the recalls, which hold together."""
        others = [at for at in range(len(self.shares)) if at not in self.named]
        recalls = [find(bounds, RECALL, goal.label_at(at)) for at in (*self.named, *others)]
        precisions = [find(bounds, PRECISION, goal.label_at(at)) for at in self.named[:2]]
        return [*recalls, *precisions, find(bounds, ERROR if goal.costs is None else COST)]

    def baseline(self, claimed: Sequence[Bound], goal: Goal) -> str | None:
        if goal.costs is not None:
            totals = np.array(goal.costs) * self.shares
            least, label = totals.sum() - totals.max(), goal.label_at(int(totals.argmax()))
            if find(claimed, COST).high >= least:
                return f"always predicting {label!r}, whose mean cost there is {least:.3g}"
        if sum(bound.low for bound in claimed if bound.name == RECALL.name) > 1:
            return None
        return "guessing, whose recalls add up to 100%"
