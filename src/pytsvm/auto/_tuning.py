"""Cross-validates the candidates for the last step, with the folds spread over threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    map_in_threads,
    progress_bar,
    row_chunks,
    usable_threads,
)
from pytsvm.auto._folds import Fold
from pytsvm.estimators import KernelEstimator, check_training_data, sharing_key, solve_in_batches


class OutOfFold(NamedTuple):
    """What the chosen candidate gave on each row while that row was left out.

    Attributes
    ----------
    rows : ndarray of int
        Positions among the rows that were given to `fit`, in order.
    folds : ndarray of int
        The fold that left each row out.
    predictions : ndarray
        Labels, or numbers in the target's own units.
    scores : ndarray or None
        A classifier's `decision_function`. A class that a fold lacks scores minus infinity.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import AutoSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> left_out = AutoSVC().fit(X, y).out_of_fold_
    >>> bool((left_out.predictions == y[left_out.rows]).mean() > 0.9)
    True
    """

    rows: Indices
    folds: Indices
    predictions: NDArray[Any]
    scores: Floats | None


@dataclass(frozen=True)
class Folded:
    """Rows as the last step sees them, and the folds that divide some of them."""

    X: Matrix
    weights: Floats  # of the rows' losses, with their classes' weights
    folds: list[Fold]
    n_threads: int | None
    verbose: bool

    @property
    def tested(self) -> Indices:
        return np.concatenate([fold.test for fold in self.folds])

    def mean_loss(self, losses: NDArray[Any]) -> float:
        """Return the weighted mean of a loss on each tested row."""
        weights = self.weights[self.tested]
        return float(np.sum(losses * (weights / weights.sum())))

    def out_of_fold(self, predictions: NDArray[Any], scores: Floats | None) -> OutOfFold:
        """Put the tested rows in order. A row that was tested twice keeps its first result."""
        rows, firsts = np.unique(self.tested, return_index=True)
        folds = np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])
        scores = None if scores is None else scores[firsts]
        return OutOfFold(rows, folds[firsts], predictions[firsts], scores)

    def predictions(
        self, candidates: Sequence[KernelEstimator], y: NDArray[Any], n_classes: int = 0
    ) -> list["Predicted"]:
        """Return what each candidate gives on the tested rows. Labels are numbered from 0."""
        by_kernel: dict[Any, list[int]] = {}
        for position, candidate in enumerate(candidates):
            by_kernel.setdefault(sharing_key(candidate), []).append(position)
        jobs = [(positions, fold) for positions in by_kernel.values() for fold in self.folds]

        def run(job: tuple[list[int], Fold]) -> list[Predicted]:
            results = self._predict_fold([candidates[at] for at in job[0]], job[1], y, n_classes)
            bar.advance()
            return results

        # A fit of this size gains nothing from a second thread, so the fits run side by side.
        with progress_bar("Tuning", len(jobs), self.verbose) as bar:
            of_jobs = map_in_threads(run, jobs, usable_threads(self.n_threads))
        parts: list[list[Predicted]] = [[] for _ in candidates]
        for (positions, _), results in zip(jobs, of_jobs, strict=True):
            for position, result in zip(positions, results, strict=True):
                parts[position].append(result)
        return [Predicted.joined(of_candidate) for of_candidate in parts]

    def _predict_fold(
        self, candidates: list[KernelEstimator], fold: Fold, y: NDArray[Any], n_classes: int
    ) -> list["Predicted"]:
        """The candidates share a kernel. One that fits badly loses, and gives no warning."""
        train = fold.train
        data = check_training_data(candidates[0], self.X[train], y[train], self.weights[train])
        (batch,) = solve_in_batches(dict(enumerate(candidates)), data)
        parts: list[list[Predicted]] = [[] for _ in candidates]
        for chunk in row_chunks(len(fold.test), len(batch.shared.planes.problems)):
            shared_values = batch.shared.values(self.X[fold.test[chunk]], 1)
            for fit, of_candidate in zip(batch.shared.fits, parts, strict=True):
                values = fit.values_from(shared_values)
                scores = fit.rule.score(values)
                if n_classes:
                    labels = data.classes[fit.rule.choose(values)]
                    of_candidate.append(
                        Predicted(labels, _widened(scores, data.classes, n_classes))
                    )
                else:
                    of_candidate.append(Predicted(scores, None))
        return [Predicted.joined(of_candidate) for of_candidate in parts]


class Predicted(NamedTuple):
    values: NDArray[Any]
    scores: Floats | None

    @classmethod
    def joined(cls, parts: list["Predicted"]) -> "Predicted":
        values = np.concatenate([part.values for part in parts])
        scores = [part.scores for part in parts if part.scores is not None]
        return cls(values, np.concatenate(scores) if scores else None)


def _widened(scores: Floats, present: Indices, n_classes: int) -> Floats:
    """Return the scores of a model of some classes as those of a model of all of them."""
    if len(present) == n_classes:
        return scores
    complete = np.full((len(scores), n_classes), -np.inf)
    complete[:, present] = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return complete
