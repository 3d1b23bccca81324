"""Fits and scores one family of candidates on one fold."""

import copy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import _safe_split

from pytsvm._engine import Fit
from pytsvm._support import (
    Indices,
    apply_transformers,
    take_rows,
    transformers,
    with_final_step,
)
from pytsvm.estimators import (
    Batch,
    KernelEstimator,
    check_new_rows,
    check_training_data,
    group_by_input,
    solve_in_batches,
    warn_unless_converged,
)
from pytsvm.exceptions import Refusal
from pytsvm.search._candidates import Family, as_arguments, fresh_copy
from pytsvm.search._scoring import ScoredRows, Scoring

# One candidate's result on one fold, under the keys that scikit-learn's searches use.
FoldResult = dict[str, Any]

# 256 MB. Beyond it, the candidates of a batch are evaluated one at a time.
_MOST_VALUES = 1 << 25


@dataclass(frozen=True)
class SearchInput:
    """What is the same for every fold."""

    X: Any
    y: Any
    sample_weight: Any
    score_params: dict[str, Any]
    scoring: Scoring
    with_train_scores: bool
    sharing: frozenset[int]  # the positions of the candidates that can be solved in batches


def evaluate_fold(
    search: SearchInput,
    family: Family,
    train: Indices,
    test: Indices,
    advance: Callable[[int], None] | None,
) -> dict[int, FoldResult]:
    fold = _Fold(search, family, advance)
    fold.run(train, test)
    return fold.results


class _Fold:
    def __init__(
        self, search: SearchInput, family: Family, advance: Callable[[int], None] | None
    ) -> None:
        self.results: dict[int, FoldResult] = {}
        self._search = search
        self._family = family
        self._advance = advance or (lambda count: None)

    def run(self, train: Indices, test: Indices) -> None:
        search, members, template = self._search, self._family.members, self._family.template
        # Whatever reads the caller's X says whether it is a square kernel matrix.
        reader = template if transformers(template) else next(iter(members.values()))
        split = partial(_safe_split, reader, search.X, search.y)
        X, self._y = split(train)
        self._weights = _slice(search.sample_weight, train)

        started = perf_counter()
        with self._recording_failure(list(members)):
            self._template, self._X = self._family.fit_transformers(X, self._y)
        if self.results:
            return
        self._transformers_time = (perf_counter() - started) / len(members)

        self._scored = {"test_scores": self._scored_rows(partial(split, test, train), test)}
        if search.with_train_scores:
            self._scored["train_scores"] = self._scored_rows(partial(split, train), train)

        sharing = [position for position in members if position in search.sharing]
        for group in group_by_input([members[position] for position in sharing]):
            try:
                self._evaluate_together({sharing[at]: members[sharing[at]] for at in group})
            except Exception:
                # The candidates that are left go one by one, which finds those at fault.
                if search.scoring.error_score == "raise":
                    raise
        for position in members:
            if position not in self.results:
                self._evaluate_alone(position)

    def _scored_rows(self, take: Callable[[], tuple[Any, Any]], rows: Indices) -> ScoredRows:
        params = {name: _slice(value, rows) for name, value in self._search.score_params.items()}
        return ScoredRows(lambda: take()[0], take()[1], len(rows), params)

    def _evaluate_together(self, members: dict[int, KernelEstimator]) -> None:
        started, example = perf_counter(), next(iter(members.values()))
        data = check_training_data(example, self._X, self._y, self._weights)
        reads_values = all(map(self._search.scoring.can_use_values, members.values()))
        n_rows = sum(rows.count for rows in self._scored.values())
        checked: dict[str, Any] = {}
        for batch in solve_in_batches(members, data):
            for fit in batch.shared.fits:
                warn_unless_converged(
                    type(example).__name__, fit.planes.summary, fit.planes.problems
                )
            solved = perf_counter()
            if reads_values and n_rows * len(batch.shared.planes.problems) <= _MOST_VALUES:
                first = batch.positions[0]
                if not checked:
                    checked = self._check_rows(members[first], batch)
                scores = self._score_from_values(batch, checked, members[first].n_threads)
            else:
                pairs = zip(batch.positions, batch.shared.fits, strict=True)
                scores = [self._score(_fitted(members[at], fit, batch)) for at, fit in pairs]
            fit_time = (solved - started) / len(scores)
            started = perf_counter()
            for position, score in zip(batch.positions, scores, strict=True):
                self._record(position, score, fit_time, (started - solved) / len(scores))
            self._advance(len(scores))

    def _check_rows(self, member: KernelEstimator, batch: Batch) -> dict[str, Any]:
        """Return the rows to score as `predict` would take them, and their labels' positions."""
        fitted, classes = member._unfitted_copy(), batch.summary.classes
        fitted._set_fitted(batch.summary.column_attributes())
        return {
            name: (
                check_new_rows(fitted, apply_transformers(self._template, rows.take_X())),
                rows.positions_in(classes) if len(classes) else None,
            )
            for name, rows in self._scored.items()
        }

    def _score_from_values(
        self, batch: Batch, checked: dict[str, Any], n_threads: int | None
    ) -> list[FoldResult]:
        values = {name: batch.shared.values(X, n_threads) for name, (X, _) in checked.items()}
        score = partial(self._search.scoring.of_values, batch.summary.classes)
        return [
            {
                name: score(fit.rule, fit.values_from(values[name]), rows, checked[name][1])
                for name, rows in self._scored.items()
            }
            for fit in batch.shared.fits
        ]

    def _evaluate_alone(self, position: int) -> None:
        model = fresh_copy(self._family.members[position])
        weights = {} if self._weights is None else {"sample_weight": self._weights}
        started = perf_counter()
        with self._recording_failure([position]):
            # It may work in place, and the next candidate needs the same rows.
            model.fit(*copy.deepcopy((self._X, *as_arguments(self._y))), **copy.deepcopy(weights))
        if position not in self.results:
            fitted = perf_counter()
            scores = self._score(model)
            self._record(position, scores, fitted - started, perf_counter() - fitted)
            self._advance(1)

    def _score(self, final: BaseEstimator) -> FoldResult:
        model, score = with_final_step(self._template, final), self._search.scoring.of_model
        return {name: score(model, rows.take_X(), rows) for name, rows in self._scored.items()}

    def _record(
        self, position: int, scores: FoldResult, fit_time: float, score_time: float
    ) -> None:
        times = {"fit_time": self._transformers_time + fit_time, "score_time": score_time}
        self.results[position] = {**scores, **times, "fit_error": None}

    @contextmanager
    def _recording_failure(self, positions: list[int]) -> Iterator[None]:
        started = perf_counter()
        try:
            yield
        except Exception as error:
            error_score = self._search.scoring.error_score
            if error_score == "raise":
                raise
            for position in positions:
                self.results[position] = {
                    "test_scores": error_score,
                    "fit_time": (perf_counter() - started) / len(positions),
                    "score_time": 0.0,
                    "fit_error": _reason(error),
                }
                if self._search.with_train_scores:
                    self.results[position]["train_scores"] = error_score
            self._advance(len(positions))


def _reason(error: Exception) -> Refusal:
    """Bad input is explained by its message. Any other failure needs its traceback."""
    if isinstance(error, Refusal):
        return Refusal(*error.args)
    return Refusal(str(error) if isinstance(error, ValueError) else traceback.format_exc())


def _fitted(member: KernelEstimator, fit: Fit, batch: Batch) -> KernelEstimator:
    estimator = member._unfitted_copy()
    estimator._adopt(fit, batch.summary)
    return estimator


def _slice(column: Any, rows: Indices) -> Any:
    return column if np.ndim(column) == 0 else take_rows(column, rows)
