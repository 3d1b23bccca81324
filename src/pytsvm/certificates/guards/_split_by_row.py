"""Refuses the test rows of a table that was split by row, though its rows had kin.

Most of their kin then went to the model, and only a few are left to show it.
"""

import dataclasses

import numpy as np
from scipy.stats import hypergeom

from pytsvm._columns import ENOUGH_VALUES
from pytsvm.certificates._assumptions import UNSEEN
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._excerpts import Excerpts
from pytsvm.certificates.guards._neighbours import squared_distances
from pytsvm.certificates.guards._runs import is_sorted_by_a_column
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import short_hashes

_USUAL_SHARE, _LEAST_SHARE = 0.25, 0.2
_FEWEST_COLUMNS, _MOST_PAIRS = 3, 500
_MOST_HOLES = 0.5  # of the steps within groups. A filter of rows seldom leaves more
_NO_ACCIDENT = 1e-5
_IF_MEANT = (". If the model has seen none of them, say ", Option("assume", [UNSEEN]), ".")


def share_of_table(sample: Sample) -> float:
    """Return it by the holes in their index, or else take it to be that of a usual split."""
    labels = _row_numbers(sample)
    if labels is None or np.ptp(labels) < len(labels):
        return _USUAL_SHARE
    return max(len(labels) / np.ptp(labels), _LEAST_SHARE)


def _row_numbers(sample: Sample) -> np.ndarray | None:
    index = sample.index
    if index is None or index.name is not None or index.dtype.kind != "i":
        return None
    return index.to_numpy(np.float64) if index.is_unique and not index.hasnans else None


def refuse_parted_groups(sample: Sample) -> None:
    """Each group had a run of rows, and the index shows that they were drawn one by one."""
    labels = _row_numbers(sample)
    if labels is None or sample.groups is None:
        return
    order = np.argsort(labels)
    groups, steps = sample.groups[order], np.diff(labels[order])
    is_within = groups[1:] == groups[:-1]
    are_runs = np.count_nonzero(~is_within) == len(np.unique(groups)) - 1
    if not are_runs or is_within.sum() < ENOUGH_VALUES:
        return
    if _were_drawn_singly(steps / np.gcd.reduce(steps.astype(np.int64)), is_within):
        raise Refusal(
            "The index shows that rows are missing from within the groups, as after a split by "
            "row. No bound holds for a model that has learnt from those. Split the table by "
            "group, and fit the model again",
            *_IF_MEANT,
        )


def _were_drawn_singly(steps: np.ndarray, is_within: np.ndarray) -> bool:
    """`steps` lead from each row's number to the next one's, within a group or not."""
    holes = np.mean(steps[is_within] > 1)
    if holes > _MOST_HOLES:
        return True
    share = 1 / steps.mean()
    # `GroupKFold` deals the groups out in turn, which makes the steps more even than chance does.
    if share > 0.6 or not (holes or steps.std() * share > 0.85 * np.sqrt(1 - share)):
        return False
    # Had whole groups been drawn, a row's next one would be here that much more often.
    error = np.sqrt(share * (1 - share) / len(steps))
    would_show = is_within.mean() * (1 - share) > 4 * error
    return bool(would_show and np.mean(steps == 1) < share + 2.5 * error)


def refuse_parted_visits(sample: Sample, has_classes: bool) -> None:
    """Rows that stood side by side, as the index shows, are each other's nearest."""
    labels = _row_numbers(sample)
    if labels is None or sample.groups is not None or np.ptp(labels) < len(labels):
        return
    # As its own group, each row keeps its number among the examined ones.
    excerpts = Excerpts.of(dataclasses.replace(sample, groups=labels.astype(np.intp)), has_classes)
    if excerpts is None or len(excerpts.columns) < _FEWEST_COLUMNS:
        return
    rows = excerpts.first(np.argsort(labels))
    pairs = np.flatnonzero(np.diff(rows.owners) == 1)[:_MOST_PAIRS]
    if len(pairs) < ENOUGH_VALUES or rows.measurements.shape[1] < _FEWEST_COLUMNS:
        return
    squares = squared_distances(rows.measurements, pairs, rows.owners)
    nearest, second = np.argpartition(squares, [0, 1])[:, :2].T
    is_kin = nearest == pairs + 1
    if is_kin.sum() < max(ENOUGH_VALUES, len(pairs) / 4) or is_sorted_by_a_column(rows):
        return
    kin = pairs[is_kin], nearest[is_kin], second[is_kin]
    if not rows.has_targets or rows.kin_share_targets(*kin, clarity=2.5):
        raise Refusal(
            "Rows that the index puts side by side are much alike, as one "
            "person's are, and most of those went to the other side of a split. Split the table by "
            "person, fit the model again, and say whose each row is, as ",
            Option("groups"),
            *_IF_MEANT,
        )


def refuse_parted_copies(sample: Sample, predicted: np.ndarray, has_classes: bool) -> None:
    """Where each row stood twice, the model knows the single ones here, and not the pairs."""
    kinds = ranks(short_hashes(sample.row_digests))
    _, first, counts = np.unique(kinds, return_index=True, return_counts=True)
    is_repeated = counts > 1
    if sample.groups is not None or is_repeated.sum() < ENOUGH_VALUES / 2:
        return
    # Rows that repeat by nature often stand thrice, or if they are hard, differ in their targets.
    if np.sum(counts > 2) > is_repeated.sum() / 20:
        return
    if np.sum(sample.y != sample.y[first][kinds]) > np.sum(counts - 1) / 20:
        return
    y, said = sample.y[first], predicted[first]
    is_wrong = y != said if has_classes else abs(y - said) > np.quantile(abs(y - said), 0.75)
    of_repeated, of_single = is_wrong[is_repeated], is_wrong[~is_repeated]
    chance = hypergeom.sf(of_repeated.sum() - 1, len(y), is_wrong.sum(), len(of_repeated))
    if chance < _NO_ACCIDENT and of_repeated.mean() > 2 * of_single.mean():
        raise Refusal(
            "The model does far worse on the rows that repeat here than on the others, as if it "
            "had learnt from copies of those others. Take the copies out of the whole table, "
            "split it, and fit the model again",
            *_IF_MEANT,
        )
