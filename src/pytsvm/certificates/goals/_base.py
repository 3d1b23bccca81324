"""The goal of a low error rate, which every other goal departs from."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import Floats, Rows, label_positions
from pytsvm.certificates._bounds import Bound, balanced_bound, measured_bound
from pytsvm.certificates._criteria import Criterion
from pytsvm.certificates._figures import percent_down
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import ERROR, PRECISION, RECALL, RISKS, Predictions, Risk
from pytsvm.certificates._scores import second_less_first, signed_scores
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._terms import Terms, plain
from pytsvm.exceptions import Option

# A sentence names at most this many classes.
MOST_NAMED = 4
# Up to this many classes, a subgroup's table has each one's recall though the sentence has not.
_MOST_TABULATED = 10

# By the name of a risk, its tally, or one for each class.
Measured = Mapping[str, Sequence[Tally]]


class Rate(NamedTuple):
    """A risk, with the position of the class that it is about, if any."""

    risk: Risk
    at: int | None = None

    def tally_in(self, measured: Measured) -> Tally:
        return measured[self.risk.name][self.at or 0]


@dataclasses.dataclass(frozen=True)
class Goal:
    """How a model is tuned, where its threshold goes, and how δ is shared among its bounds."""

    name: ClassVar[str] = ""  # empty for this class, which asks for nothing
    has_classes: ClassVar[bool] = True
    main_risk: ClassVar[Risk] = ERROR  # the one that `risk_bound` limits
    limited: ClassVar[str] = "predict's error"  # the same, in words
    assumptions: ClassVar[tuple[str, ...]] = ()

    classes: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0))
    at: int | None = None  # the position of the class that it is about
    required: float | None = None
    costs: Sequence[float] | None = None  # of missing a row of each class
    # What `settled` has set: the cut of the score, or the least lead that is accepted.
    threshold: float | None = None
    min_lead: float | None = None

    @classmethod
    def stated(cls, value: Any, classes: np.ndarray) -> "Goal":
        """Make the goal from the value of its parameter."""
        return cls(classes)

    @property
    def label(self) -> Any:
        return self.label_at(self.at)

    def label_at(self, at: int | None) -> Any:
        """Return a class as a certificate stores it."""
        return None if at is None else plain(self.classes[at])

    # Fitting

    def class_weight(self, y_prior: np.ndarray) -> str | Floats | None:
        """Return the weights for a model that was given none: "balanced", or one for each class."""
        return None

    def criterion(self, y_tuning: np.ndarray) -> Criterion | None:
        """Return what tuning minimises, or None to leave that to the model's class weights."""
        return None

    @property
    def needs_scores(self) -> bool:
        return False

    def scores(self, model: BaseEstimator, X: Rows) -> Floats:
        return signed_scores(model, X, self.classes)

    def scores_from(self, class_scores: Floats) -> Floats:
        """Return the same from a score for each class."""
        return second_less_first(class_scores)

    def settled(
        self, prior: Predictions, certifying: Predictions, delta: float, n_samples: int
    ) -> "Goal":
        """Return the goal with its threshold, or refuse if the rows cannot prove it."""
        return self

    def applied(self, rows: Predictions) -> Predictions:
        """Return what the model says once it has the settled threshold."""
        if self.threshold is not None:
            return rows.cut_at(self.threshold, self.classes)
        return rows if self.min_lead is None else rows.accepting(self.min_lead)

    def applied_to_prior(self, prior: Predictions) -> Predictions:
        """Return the same for the prior rows, which choose stakes and suspects.

        The certifying rows may have had a say in the threshold only if they picked it from a list,
        since every bound then pays for the whole list.
        """
        return self.applied(prior)

    def frozen(self) -> "Goal":
        """Return the goal for rows that had no say in the threshold, and so pay nothing for it."""
        return self

    # Bounds

    def rates(self) -> list[Rate]:
        """List the rates that a hold-out measures, starting with that of `risk_bound`."""
        positions = range(len(self.classes))
        of_classes = [Rate(risk, at) for risk in (RECALL, PRECISION) for at in positions]
        return [Rate(self.main_risk), *of_classes]

    def claimed_rates(self) -> list[Rate]:
        """List the measured rates that the sentence states."""
        return [Rate(self.main_risk)]

    def tabulated_rates(self) -> list[Rate]:
        """List the rates that are limited in each subgroup."""
        if self.name or len(self.classes) > _MOST_TABULATED:
            return self.claimed_rates()
        return [*self.claimed_rates(), *(Rate(RECALL, at) for at in range(len(self.classes)))]

    def about(self, rate: Rate) -> Any:
        """Return the second argument of the rate's loss and condition."""
        return None if rate.at is None else self.classes[rate.at]

    def tally(self, rate: Rate, rows: Predictions) -> Tally:
        return rate.risk.measure(rows, self.about(rate))

    def share(self, rate: Rate) -> float:
        """Return among how many bounds, which hold together, the rate's bound shares δ."""
        return len(self.classes) if rate.risk is RECALL else 1

    def limit(self, rate: Rate, tally: Tally, delta: float, n_paid: int) -> Bound:
        """Limit a rate on any rows that were fixed beforehand, and pay for the threshold."""
        return measured_bound(rate.risk, self.label_at(rate.at), tally, delta, n_paid)

    def bound(self, rate: Rate, measured: Measured, delta: float, n_paid: int) -> Bound:
        """Limit a rate on all rows, at its share of δ."""
        return self.limit(rate, rate.tally_in(measured), delta / self.share(rate), n_paid)

    def bounds(self, measured: Measured, delta: float, n_paid: int) -> list[Bound]:
        rates = [rate for rate in self.rates() if rate.risk.name in measured]
        bounds = [self.bound(rate, measured, delta, n_paid) for rate in rates]
        if recalls := [bound for bound in bounds if bound.name == RECALL.name]:
            bounds.insert(1 + 2 * len(recalls), balanced_bound(recalls, delta))
        return bounds

    def is_met(self, measured: Measured, delta: float) -> bool:
        """Return whether the tallies pass the rule on which a required rate's bound rests."""
        return True

    def formula(self, limit: str) -> str:
        """Say how `risk_bound` is computed, where `limit` is the formula at a share {d} of δ."""
        return limit.format(d="d")

    def grown(self, factor: int) -> "Goal":
        """Return the goal as it would be settled on that many times the rows."""
        return self

    # Words

    def claimed(self, bounds: Sequence[Bound]) -> list[Bound]:
        """Select the bounds that the sentence states, which hold together."""
        overall = {(b.name, repr(b.label)): b for b in bounds if b.subgroup is None}
        return [overall[risk.name, repr(self.label_at(at))] for risk, at in self.claimed_rates()]

    def statement(self, record: Record, claimed: Sequence[Bound]) -> str:
        """Put the claimed bounds in words that follow "With 99% confidence,"."""
        return f"this {record.model} {claims(claimed)}"

    def baseline(self, record: Record, claimed: Sequence[Bound]) -> str | None:
        """Name a rule that ignores X and does as well as the claim, if there is one."""
        assert record.majority_error is not None
        if claimed[0].high < record.majority_error:
            return None
        return (
            "always predicting the commonest class, which is wrong on "
            f"{record.majority_error:.1%} of {record.source_rows}"
        )

    @property
    def remedy(self) -> tuple[str | Option, ...]:
        """What to use if a class is mostly missed."""
        return (Option("cost", "balanced"), " or ", *self._option_for_one_class)

    @property
    def _option_for_one_class(self) -> tuple[str | Option, ...]:
        if len(self.classes) == 2:
            return (Option("min_recall"),)
        return ("a ", Option("cost"), " for each class")

    # Terms

    def terms(self) -> dict[str, Any]:
        terms: dict[str, Any] = {"classes": list(self.classes)}
        if self.name:
            stated = {"label": self.label, "required": self.required, "costs": self.costs}
            terms["goal"] = {"name": self.name, **stated}
        settled = {"threshold": self.threshold, "min_lead": self.min_lead}
        return terms | {name: value for name, value in settled.items() if value is not None}

    @classmethod
    def from_terms(cls, terms: Terms) -> "Goal":
        stated = terms.get("goal", {})
        label = stated.get("label")
        return cls(
            np.fromiter(terms.get("classes", ()), dtype=object),
            None if label is None else terms["classes"].index(label),
            stated.get("required"),
            stated.get("costs"),
            terms.get("threshold"),
            terms.get("min_lead"),
        )


def claims(bounds: Sequence[Bound]) -> str:
    """Return the claims, such as 'misclassifies at most 5% of new rows'."""
    recalls = [bound for bound in bounds if bound.name == RECALL.name]
    has_many = len(recalls) > MOST_NAMED
    texts = [_claim(bound) for bound in bounds if not (has_many and bound.name == RECALL.name)]
    if has_many:
        least = percent_down(min(recall.low for recall in recalls))
        texts.append(f"recognises at least {least} of new rows of every class")
    return texts[0] if len(texts) == 1 else f"{', '.join(texts[:-1])} and {texts[-1]}"


def _claim(bound: Bound) -> str:
    claim = RISKS[bound.name].claim.format(limit=bound.limit, label=bound.label)
    if bound.prevalence is not None:
        claim += f" (at a prevalence of {100 * bound.prevalence:.3g}%)"
    return claim


def position_of(label: Any, classes: np.ndarray, parameter: str) -> int:
    (position,) = label_positions([label], classes)
    if position is None:
        known = (classes.astype(str) if classes.dtype.kind in "mM" else classes)[:10].tolist()
        raise ValueError(
            f"{parameter} names {label!r}, which is not a class. The classes in y are {known}."
        )
    return position
