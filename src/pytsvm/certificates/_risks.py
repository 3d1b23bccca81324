"""What a certificate limits: the mean of a loss, over all rows or over some of them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._support import Floats, Indices
from pytsvm.certificates._tally import Tally


@dataclasses.dataclass(frozen=True)
class Predictions:
    """What a model says of some rows, beside the truth. Each field has an entry for each row."""

    y: np.ndarray
    predicted: np.ndarray
    groups: Indices | None = None  # the number of each row's group
    scores: Floats | None = None  # what a goal's threshold cuts
    accepted: np.ndarray | None = None  # for a model that may abstain
    interval: Floats | None = None  # its two ends

    @classmethod
    def of(
        cls, y: np.ndarray, predicted: ArrayLike, groups: Indices | None = None
    ) -> "Predictions":
        predicted = np.asarray(predicted)
        if predicted.shape == (len(y), 1):
            predicted = predicted[:, 0]
        if predicted.shape != y.shape:
            raise ValueError(f"predict gave shape {predicted.shape} for {len(y)} labelled rows.")
        return cls(y, predicted, groups)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Put rows together, with the fields that all parts have."""
        fields = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        shared = {
            name: np.concatenate(arrays)
            for name, arrays in fields.items()
            if all(array is not None for array in arrays)
        }
        return cls(**shared)

    def at(self, rows: np.ndarray) -> "Predictions":
        """Select rows, by their places or by a mask."""
        fields = {name: array[rows] for name, array in vars(self).items() if array is not None}
        return Predictions(**fields)

    @property
    def n_units(self) -> int:
        """The number of rows, or of their groups."""
        return len(self.y if self.groups is None else np.unique(self.groups))

    @property
    def given_scores(self) -> Floats:
        assert self.scores is not None
        return self.scores

    def cut_at(self, threshold: float, classes: np.ndarray) -> "Predictions":
        predicted = classes[(self.given_scores >= threshold).astype(int)]
        return dataclasses.replace(self, predicted=predicted)

    def accepting(self, min_lead: float) -> "Predictions":
        return dataclasses.replace(self, accepted=self.given_scores >= min_lead)


# Gives a value for each row. Its second argument is what the risk is about, such as a class.
RowFunction = Callable[[Predictions, Any], np.ndarray]


@dataclasses.dataclass(frozen=True)
class Risk:
    """The mean of a loss from 0 to 1, over the new rows that meet a condition.

    With groups it is the mean, over the groups that have such rows, of each group's own mean.
    """

    name: str
    title: str  # heads a line of a table
    claim: str  # follows "this model" in a sentence. Both may hold {label}, and this one {limit}
    loss: RowFunction
    condition: RowFunction | None = None
    is_success: bool = False  # whether the figure shown is 1 less the risk, as a recall is
    is_rate: bool = True  # whether a row's loss is 0 or 1

    def counted(self, rows: Predictions, about: Any) -> np.ndarray:
        """Return whether each row meets the condition."""
        if self.condition is None:
            return np.ones(len(rows.y), dtype=bool)
        return self.condition(rows, about)

    def measure(self, rows: Predictions, about: Any = None) -> Tally:
        is_counted = self.counted(rows, about)
        losses = self.loss(rows, about)[is_counted]
        if rows.groups is None and self.is_rate:
            return Tally(int(np.count_nonzero(losses)), len(losses))
        if rows.groups is None:
            return Tally.of_losses(losses)
        groups = rows.groups[is_counted]
        sizes, totals = np.bincount(groups), np.bincount(groups, losses)
        means = np.minimum(totals[sizes > 0] / sizes[sizes > 0], 1)
        return Tally.of_losses(means, float(losses.mean()) if len(losses) else None)


def _is_wrong(rows: Predictions, _: object) -> np.ndarray:
    return rows.predicted != rows.y


def _is_of_class(rows: Predictions, label: object) -> np.ndarray:
    return rows.y == label


def _cost(rows: Predictions, table: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    classes, costs = table
    return np.where(
        _is_wrong(rows, None), (costs / costs.max())[np.searchsorted(classes, rows.y)], 0
    )


def _is_accepted(rows: Predictions, _: object) -> np.ndarray:
    return np.ones(len(rows.y), dtype=bool) if rows.accepted is None else rows.accepted


def _is_refused(rows: Predictions, _: object) -> np.ndarray:
    return ~_is_accepted(rows, None)


def _is_outside(rows: Predictions, _: object) -> np.ndarray:
    assert rows.interval is not None
    low, high = rows.interval.T
    return ~((low <= rows.y) & (rows.y <= high))


ERROR = Risk("error", "Error rate", "misclassifies at most {limit} of new rows", _is_wrong)
RECALL = Risk(
    "recall",
    "Recall of {label!r}",
    "recognises at least {limit} of new rows of class {label!r}",
    _is_wrong,
    _is_of_class,
    is_success=True,
)
PRECISION = Risk(
    "precision",
    "Precision of {label!r}",
    "is right on at least {limit} of the new rows that it puts in class {label!r}",
    _is_wrong,
    lambda rows, label: rows.predicted == label,
    is_success=True,
)
# The mean over the classes of 1 less the recall. It is limited through those, and never measured.
BALANCED_ERROR = Risk(
    "balanced-error", "Balanced error", "has a balanced error of at most {limit}", _is_wrong
)
COST = Risk(
    "cost", "Mean cost", "has a mean cost of at most {limit} on new rows", _cost, is_rate=False
)
ACCEPTED = Risk(
    "accepted",
    "Share accepted",
    "accepts at least {limit} of new rows",
    _is_refused,
    is_success=True,
)
ACCEPTED_IN_CLASS = Risk(
    "accepted-in-class",
    "Share accepted of {label!r}",
    "accepts at least {limit} of new rows of class {label!r}",
    _is_refused,
    _is_of_class,
    is_success=True,
)
ACCEPTED_ERROR = Risk(
    "accepted-error",
    "Error among accepted rows",
    "misclassifies at most {limit} of the new rows that it accepts",
    _is_wrong,
    _is_accepted,
)
OUTSIDE = Risk(
    "outside",
    "Share outside the interval",
    "leaves at most {limit} of new rows outside its interval",
    _is_outside,
)
FALSE_ALARM = Risk(
    "false-alarm", "False alarms", "flags at most {limit} of new ordinary rows", _is_wrong
)

OF_CLASSIFIERS = (
    *(ERROR, RECALL, PRECISION, BALANCED_ERROR, COST),
    *(ACCEPTED, ACCEPTED_IN_CLASS, ACCEPTED_ERROR),
)
RISKS = {risk.name: risk for risk in (*OF_CLASSIFIERS, OUTSIDE, FALSE_ALARM)}
