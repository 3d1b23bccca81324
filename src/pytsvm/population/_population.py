"""The shares of the certifying rows in fixed bins, and the test of new rows against them."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._support import Floats, Indices, Rows, count_rows
from pytsvm.population._bins import Bins, Column, dense_columns
from pytsvm.population._digests import rough_hashes, row_digests
from pytsvm.population._sketch import Sketch

# A change of share that is proved to be larger than this is drift.
_LEAST_DRIFT = 0.05
_SCORE = -1  # the position of the bins of the model's score
_Places = tuple[Bins, np.ndarray]  # with each row's bin


@dataclasses.dataclass(frozen=True, eq=False)
class Counts:
    """How many rows lie in each bin of a `Population`. Those of several batches add up with ``+``.

    Attributes
    ----------
    n : int
        The number of rows, or of groups, each of which then counts once.
    totals : dict
        By the position of a column, an array with the count of each of its bins.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> population = CertifiedClassifier(SVC()).fit(X, y).population_
    >>> (population.count(X[:40]) + population.count(X[40:])).n
    150
    """

    n: int
    totals: Mapping[int, Floats]

    def __add__(self, other: "Counts") -> "Counts":
        totals = {position: own + other.totals[position] for position, own in self.totals.items()}
        return Counts(self.n + other.n, totals)


@dataclasses.dataclass(frozen=True, eq=False)
class Population:
    """What a certified model remembers of its rows. `pytsvm.check` compares new rows with it.

    It holds the shares of the certifying rows in bins that the prior rows fixed, for each column
    and for the model's score, in all and in each class, and hashes of some of the given rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> population = CertifiedClassifier(SVC()).fit(X, y).population_
    >>> in_millimetres = X.assign(**{"petal width (cm)": 10 * X["petal width (cm)"]})
    >>> population.drifted(population.count(in_millimetres))
    ('petal width (cm)',)
    """

    bins: Sequence[Bins]
    counts: Counts
    sketch: Sketch
    by_class: Sequence[Counts] = ()  # of a classifier's rows, if they have no groups

    @classmethod
    def of(
        cls,
        prior: Rows,
        certifying: Rows,
        groups: Indices | None,
        scores: tuple[Floats, Floats] | None,
        sketch: Sketch,
        classes: Sequence[Indices] = (),
    ) -> "Population":
        """Fix bins by the prior rows, and count the certifying ones.

        `scores` has those of both, and `classes` the positions of each class's certifying rows.
        """
        bins = [Bins.of(column) for column in dense_columns(prior)]
        if scores is not None:
            bins.append(Bins.of(_score_column(scores[0])))
        places = _places(bins, certifying, scores and scores[1])
        by_class = [
            _count([(each, own[rows]) for each, own in places], len(rows), None) for rows in classes
        ]
        return cls(bins, _count(places, count_rows(certifying), groups), sketch, by_class)

    def at_shares(self, shares: Sequence[float]) -> "Population | None":
        """Return the population at other shares of the classes, if each class was counted.

        A row of a class then weighs its share over its n. Hoeffding's inequality gives such rows
        the margin of 1 / Σ(share² / n) equal ones.
        """
        if len(shares) != len(self.by_class) or not all(own.n for own in self.by_class):
            return None
        parts = list(zip(shares, self.by_class, strict=True))
        n = max(int(1 / sum(share**2 / own.n for share, own in parts)), 1)
        totals = {
            at: np.sum([own.totals[at] * (n * share / own.n) for share, own in parts], axis=0)
            for at in self.counts.totals
        }
        return dataclasses.replace(self, counts=Counts(n, totals))

    def count(self, X: Rows, groups: Indices | None = None, scores: Floats | None = None) -> Counts:
        """Count new rows, which have the model's columns.

        `groups` names each row's group, and `scores` is the model's `decision_function`, or a
        regressor's prediction.
        """
        return _count(_places(self.bins, X, scores), count_rows(X), groups)

    def drifted(self, counts: Counts, delta: float = 0.01) -> tuple[str, ...]:
        """Name the columns in which a share has changed by more than 0.05, the furthest first.

        For rows from the certified source, the chance that this or `has_drifted_score` finds
        anything is at most `delta`.
        """
        changes = self._proved_changes(counts, delta)
        columns = [bins for bins in self.bins if bins.position in changes.keys() - {_SCORE}]
        columns.sort(key=lambda bins: -changes[bins.position])
        return tuple(bins.name for bins in columns)

    def has_drifted_score(self, counts: Counts, delta: float = 0.01) -> bool:
        """Return the same for the model's score, which sees how the columns go together."""
        return _SCORE in self._proved_changes(counts, delta)

    def has_given_rows(self, X: Rows) -> bool:
        """Return whether X holds more of the rows that the model was given than chance explains."""
        return self.sketch.has_given_rows(rough_hashes(row_digests(X)))

    def _proved_changes(self, counts: Counts, delta: float) -> dict[int, float]:
        """By Hoeffding's inequality, a change errs by t with a chance of exp(−2t²/(1/n + 1/m))."""

        def margin(chance: float) -> float:
            return math.sqrt(-math.log(chance) / 2 * (1 / counts.n + 1 / self.counts.n))

        if counts.n == 0 or not self.bins:
            return {}
        n_tests = 2 * sum(bins.n_bins + len(bins.edges) for bins in self.bins)
        # A change must be too large for chance among all the tests, and its own limit must pass.
        least = max(margin(delta / n_tests), margin(delta) + _LEAST_DRIFT)
        changes = {}
        for bins in self.bins:
            if bins.position in counts.totals:
                new = counts.totals[bins.position] / counts.n
                old = self.counts.totals[bins.position] / self.counts.n
                changes[bins.position] = float(np.abs(bins.events(new - old)).max())
        return {position: change for position, change in changes.items() if change > least}

    def to_dict(self) -> dict[str, Any]:
        """Return plain values, and one array."""
        bins = [
            {
                "name": each.name,
                "position": each.position,
                "edges": list(each.edges),
                "categories": list(each.categories),
                "counts": self.counts.totals[each.position].tolist(),
                "by_class": [own.totals[each.position].tolist() for own in self.by_class],
            }
            for each in self.bins
        ]
        sizes = [own.n for own in self.by_class]
        return {"n": self.counts.n, "class_sizes": sizes, "bins": bins, **vars(self.sketch)}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Population":
        """Rebuild a population from the result of `to_dict`."""
        try:
            bins, sizes = [], [max(int(n), 0) for n in fields.get("class_sizes", ())]
            totals: list[dict[int, Floats]] = [{} for _ in range(1 + len(sizes))]
            for entry in fields["bins"]:
                edges, categories = [*map(float, entry["edges"])], [*map(str, entry["categories"])]
                bins.append(Bins(str(entry["name"]), int(entry["position"]), edges, categories))
                counts = [entry["counts"], *entry.get("by_class", ())]
                for own, stored in zip(totals, counts, strict=True):
                    own[bins[-1].position] = np.reshape(stored, bins[-1].n_bins) * 1.0
            hashes = np.asarray(fields["hashes"], dtype=np.uint64)
            sketch = Sketch(hashes, float(fields["chance"]), int(fields["checksum"]))
            overall, *by_class = map(Counts, [max(int(fields["n"]), 1), *sizes], totals)
            return cls(bins, overall, sketch, by_class)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"The model's record of its rows is damaged: {error!r}.") from error


def _score_column(scores: Floats) -> Column:
    """Of a score for each class, take the second less the first, or among more the best's lead."""
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim == 2:
        ordered = values if values.shape[1] == 2 else np.sort(values, axis=1)
        values = ordered[:, -1] - ordered[:, -2]
    return Column("score", _SCORE, "number", values)


def _places(bins: Sequence[Bins], X: Rows, scores: Floats | None) -> list[_Places]:
    of_columns = [each for each in bins if each.position != _SCORE]
    columns = dense_columns(X, [each.position for each in of_columns]) if of_columns else []
    pairs = list(zip(of_columns, columns, strict=True))
    if scores is not None:
        pairs += [(each, _score_column(scores)) for each in bins if each.position == _SCORE]
    return [
        (each, each.places(column).astype(np.min_scalar_type(each.n_bins)))
        for each, column in pairs
    ]


def _count(places: list[_Places], n: int, groups: Indices | None) -> Counts:
    weights = None
    if groups is not None:
        _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        n, weights = len(sizes), 1 / sizes[codes]
    totals = {
        each.position: np.bincount(own, weights, each.n_bins).astype(np.float64)
        for each, own in places
    }
    return Counts(n, totals)
