"""Adds up, batch by batch, how predictions agree with the labels or targets in a file."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pytsvm import Predictor
from pytsvm._columns import counted, listed, quoted
from pytsvm.io import match_labels

# A rate that is so many standard errors past its limit is plainly not the certified one.
_PLAIN_EXCESS = 3
_MOST_UNKNOWN_LABELS = 100


class _Outcome(NamedTuple):
    truth: str | None  # None if the label is none of the model's classes
    said: str
    is_accepted: bool


class Scoreboard:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.n_rows = self._n_accepted = self._n_labelled = 0
        self._two_values: set[object] = set()  # enough to tell whether the labels vary
        # Of a classifier
        self._outcomes = Counter[_Outcome]()
        self._unknown_labels: set[str] = set()
        # Of a regressor
        self._total_error, self._n_outside = 0.0, 0

    def add(self, y: np.ndarray | None, answers: Any) -> None:
        self.n_rows += len(answers.predictions)
        if answers.accepted is not None:
            self._n_accepted += int(answers.accepted.sum())
        if y is None:
            return
        if self._predictor.classes is None:
            self._add_targets(y, answers)
        else:
            self._add_labels(y, answers, self._predictor.classes.tolist())

    def _add_targets(self, y: np.ndarray, answers: Any) -> None:
        known = ~np.isnan(y)
        self._n_labelled += int(known.sum())
        self._note_values(np.unique(y[known]).tolist())
        self._total_error += float(np.abs(y - answers.predictions)[known].sum())
        if answers.interval is not None:
            lower, upper = answers.interval.T
            self._n_outside += int(np.count_nonzero((y < lower) | (y > upper)))

    def _add_labels(self, y: np.ndarray, answers: Any, classes: list[Any]) -> None:
        given = sorted({label for label in y if label is not None})
        meant = dict(zip(given, match_labels(given, classes), strict=True))
        self._note_values(given)
        if len(self._unknown_labels) < _MOST_UNKNOWN_LABELS:
            self._unknown_labels.update(label for label in given if meant[label] is None)
        accepted = [True] * len(y) if answers.accepted is None else answers.accepted.tolist()
        rows = Counter(zip(y, answers.predictions.tolist(), accepted, strict=True))
        for (label, said, is_accepted), count in rows.items():
            if label is not None:
                self._outcomes[_Outcome(meant[label], str(said), is_accepted)] += count
                self._n_labelled += count

    def _note_values(self, values: list[Any]) -> None:
        if len(self._two_values) < 2:
            self._two_values.update(values[:2])

    def lines(self) -> list[str]:
        lines = []
        if self._predictor.may_abstain:
            share = _share(self._n_accepted, self.n_rows, "row")
            lines.append(f"Accepted {share}. The limit on the error is about those rows alone.")
        if self._n_labelled == 0:
            return lines
        if placeholder := self._placeholder():
            return [*lines, placeholder]
        if self._predictor.classes is None:
            return lines + self._lines_of_regressor()
        return lines + self._lines_of_classifier()

    def _placeholder(self) -> str | None:
        """Say why the column of labels holds no real ones, if so it seems."""
        if self._outcomes and all(outcome.truth is None for outcome in self._outcomes):
            return f"No error rate is given, since {self._about_unknown_labels()}."
        is_constant = len(self._two_values) == 1 and self._n_labelled > 1
        if is_constant and (self._total_error > 0 or self._losses("error")[0] > 0):
            (value,) = self._two_values
            return (
                f"Every label is {quoted(value)}, which may be a placeholder, so no error is given."
            )
        return None

    def _about_unknown_labels(self) -> str:
        labels = listed([quoted(label) for label in sorted(self._unknown_labels)], 5)
        return f"these labels are not among the model's classes: {labels}"

    def _lines_of_regressor(self) -> list[str]:
        n = self._n_labelled
        lines = [f"Mean absolute error: {self._total_error / n:.4g}, on {counted(n, 'row')}."]
        if self._predictor.has_interval:
            lines.append(f"Outside the interval: {_share(self._n_outside, n, 'row')}.")
        return lines

    def _lines_of_classifier(self) -> list[str]:
        lines = [f"Wrong on {_share(*self._losses('error'), 'labelled row')}."]
        n_wrong, n_accepted = self._losses("accepted-error")
        if self._predictor.may_abstain and n_accepted:
            lines.append(f"Wrong on {_share(n_wrong, n_accepted, 'accepted labelled row')}.")
        if self._unknown_labels:
            n_unknown = sum(n for outcome, n in self._outcomes.items() if outcome.truth is None)
            rows = counted(n_unknown, "row")
            lines.append(f"That counts {rows} as wrong, since {self._about_unknown_labels()}.")
        return lines

    def _losses(self, rate: str, label: object = None) -> tuple[int, int]:
        """Return the rows that count against a rate, and all that bear on it."""
        if rate == "outside":
            return self._n_outside, self._n_labelled
        n_wrong = n_rows = 0
        for outcome, count in self._outcomes.items():
            bears_on = {
                "error": True,
                "accepted-error": outcome.is_accepted,
                "recall": outcome.truth == str(label),
            }
            if bears_on.get(rate, False):
                n_rows += count
                n_wrong += count if outcome.truth != outcome.said else 0
        return n_wrong, n_rows

    def finding(self) -> str | None:
        """Say that the labels plainly belie the certificate, if they do. `check` is the test."""
        certificate = self._predictor.certificate
        if certificate is None or self._placeholder():
            return None
        bounds = certificate["bounds"]
        if "prevalence" in certificate["details"]:  # which need not be that of these rows
            bounds = [bound for bound in bounds if bound["name"] == "recall"]
        if any(map(self._is_plainly_past, bounds)):
            return "On these rows the model does worse than its limits allow."
        return None

    def _is_plainly_past(self, bound: Mapping[str, Any]) -> bool:
        if bound.get("subgroup") is not None:
            return False
        n_lost, n = self._losses(bound["name"], bound["label"])
        limit = 1 - bound["low"] if bound["name"] == "recall" else bound["high"]
        return n > 0 and n_lost > n * limit + _PLAIN_EXCESS * math.sqrt(n * limit * (1 - limit)) + 1


def _share(count: int, total: int, noun: str) -> str:
    return f"{count:,} of {counted(total, noun)} ({count / total:.1%})"
