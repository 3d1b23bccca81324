"""What every method is given, and what it gives back."""

import dataclasses
from typing import Any

import numpy as np

from pytsvm.certificates._rows import Split, take


@dataclasses.dataclass(frozen=True)
class Job:
    method: str
    estimator: Any
    candidates: list[dict[str, Any]]
    X: Any
    y: np.ndarray
    split: Split
    pairwise: bool  # whether the columns of X stand for its rows
    X_unlabeled: Any
    delta: float
    prior: str
    optimize: str
    max_tuning_rows: int | None
    seed: int
    n_jobs: int | None
    verbose: bool

    def rows(self, rows: np.ndarray, trained_on: np.ndarray | None = None) -> Any:
        """Rows of X, as a model takes them that is fitted on `trained_on` (by default, on them)."""
        return self.narrow(take(self.X, rows), rows if trained_on is None else trained_on)

    def narrow(self, X: Any, trained_on: np.ndarray) -> Any:
        return take(X, columns=trained_on) if self.pairwise else X

    @property
    def tuning_rows(self) -> np.ndarray:
        return self.split.prior[: self.max_tuning_rows]


@dataclasses.dataclass(frozen=True)
class Search:
    """The outcome of choosing among the candidates."""

    params: dict[str, Any]
    results: list[dict[str, Any]]
    terms: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Outcome:
    model: Any
    trained_on: np.ndarray  # the rows of the last fit, in order
    search: Search
    terms: dict[str, Any]
    assumptions: tuple[str, ...]
