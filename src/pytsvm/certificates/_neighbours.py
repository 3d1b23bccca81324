"""Finds rows that depend on each other though no two are equal, by each row's nearest ones.

Visits of one patient and jittered copies lie in tight clumps. Steps of a series are like the rows
beside them in the table. Either does harm if such kin share their target more than the nearest
strangers do.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import usual_distances
from pytsvm._support import Floats, Indices
from pytsvm.certificates._examined import FEWEST_SETS, Examined, ranks

# Some rows are tried first, so that an honest table costs little.
_FIRST_TRIED, _MOST_TRIED = 24, 320
_FEWEST_ROWS = 60
# This share of the tried rows, or of those of one class, must show the sign.
_LEAST_SHARE = 1 / 3
# It takes this share where there is no target, and for runs, which collected tables often have.
_LEAST_ALONE = 2 / 3
# A clump ends where the distance jumps by this factor, and by so many times the usual jump.
_LEAST_JUMP, _LEAST_SURPRISE = 1.3, 6


class Clumps(NamedTuple):
    share: float  # of the rows that were tried
    row: int | None  # one of the class that lies in clumps, if the others do not


def find_clumps(rows: Examined) -> Clumps | None:
    """Look for tight clumps of rows with one target, in all classes or in one."""
    points = rows.measurements
    if points.shape[1] < 2 or len(points) < _FEWEST_ROWS:
        return None
    n_neighbours = max(min(128, len(points) // 8), len(points) // 16)
    for n_tried in (_FIRST_TRIED, _MOST_TRIED):
        tried = _rows_to_try(rows, n_tried)
        squares = _squared_distances(points, tried, rows.owners)
        neighbours, squares = _nearest(squares, n_neighbours)
        n_kin, parts = _clump_sizes(squares), _parts(rows, tried)
        # Rows that have one value of a rounded column are close in the others by nature.
        is_near = np.count_nonzero(points[tried] != points[neighbours[:, 0]], axis=1) > 1
        strung = _strung_class(rows, tried, np.where(is_near[:, None], squares, 1), parts[1:])
        is_suspect = max(np.mean(n_kin[part] > 0) for part in parts) >= 0.75 * _LEAST_SHARE
        if strung is None and not is_suspect:
            return None
    if strung is not None:
        return strung

    # A class that lies apart from all others is a clump too, and an honest one.
    is_clumped = (n_kin > 0) & (5 * (n_kin + 1) <= np.bincount(rows.classes)[rows.classes[tried]])
    is_clumped &= is_near
    strangers = neighbours[np.arange(len(tried)), n_kin]
    is_kin = np.arange(neighbours.shape[1]) < n_kin[:, None]
    clumps = np.where(is_kin, neighbours, tried[:, None]).min(axis=1).clip(max=tried)
    for part in parts:
        at, is_whole = np.flatnonzero(part & is_clumped), part is parts[0]
        share, fewest = len(at) / part.sum(), FEWEST_SETS if is_whole else FEWEST_SETS // 2
        if share < _LEAST_SHARE or len(np.unique(clumps[at])) < fewest:
            continue
        if not rows.has_targets and share >= _LEAST_ALONE:
            return Clumps(share, None)
        if rows.kin_share_targets(tried[at], neighbours[at, 0], strangers[at]):
            # One class is at fault only if it has far more than its share of the clumps.
            commonest = np.bincount(rows.classes[tried[at]]).argmax()
            is_own = rows.classes[tried] == commonest
            if is_own.all() or 3 * is_clumped[~is_own].mean() > is_clumped[is_own].mean():
                return Clumps(share, None)
            return Clumps(is_clumped[is_own].mean(), int(tried[is_own][0]))
    return None


def _rows_to_try(rows: Examined, n_tried: int) -> Indices:
    """Draw equally many from each class, so that a rare one is judged too."""
    order = np.random.default_rng(0).permutation(len(rows.classes))
    order = order[np.argsort(rows.classes[order], kind="stable")]
    places = np.arange(len(order)) - np.searchsorted(rows.classes[order], rows.classes[order])
    return order[np.argsort(places, kind="stable")[:n_tried]]


def _parts(rows: Examined, tried: Indices) -> list[NDArray[np.bool_]]:
    """Mark all the tried rows, and then those of each class that has a fair share of them."""
    classes = rows.classes[tried]
    sizes = np.bincount(classes)
    common = np.flatnonzero((sizes >= len(tried) / 12) & (sizes < len(tried)))
    return [np.ones(len(tried), dtype=bool), *(classes == each for each in common)]


def _squared_distances(points: Floats, tried: Indices, owners: Indices) -> Floats:
    """Rows of one group, and rows with the same measurements, count as infinitely far apart."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = (-2 * points[tried]) @ points.T
    squares += norms
    squares += norms[tried, None]
    is_same = squares < 1e-12 * (1 + norms[tried, None])
    is_same |= owners[tried, None] == owners
    squares[is_same] = np.inf
    return squares


def _nearest(squares: Floats, n_neighbours: int) -> tuple[Indices, Floats]:
    some = np.argpartition(squares, n_neighbours, axis=1)[:, :n_neighbours]
    neighbours = np.take_along_axis(some, np.take_along_axis(squares, some, 1).argsort(axis=1), 1)
    return neighbours, np.take_along_axis(squares, neighbours, 1)


def _clump_sizes(squares: Floats) -> Indices:
    """Return how many neighbours come before the first wide gap, or 0 if there is none.

    Among independent draws, j·log(distance[j + 1] / distance[j]) is exponential with one mean.
    """
    with np.errstate(invalid="ignore"):
        jumps = np.nan_to_num(np.diff(np.log(squares), axis=1) / 2, posinf=0)
    gaps = jumps * np.arange(1, squares.shape[1])
    usual = (gaps.sum(axis=1, keepdims=True) - gaps) / (gaps.shape[1] - 1)
    is_wide = (jumps > np.log(_LEAST_JUMP)) & (gaps > _LEAST_SURPRISE * usual)
    return np.where(is_wide.any(axis=1), is_wide.argmax(axis=1) + 1, 0)


def _strung_class(
    rows: Examined, tried: Indices, squares: Floats, classes: list[NDArray[np.bool_]]
) -> Clumps | None:
    """Find a class that was filled up towards another's size with rows along lines.

    Along a line the eighth neighbour is about eight times as far as the first. In d dimensions it
    is the d-th root of that.
    """
    if len(classes) < 2 or squares.shape[1] < 8 or not np.isfinite(squares[:, 7]).all():
        return None
    ratios = np.log(squares[:, 7] / squares[:, 0]) / 2
    usual = [np.median(ratios[each]) for each in classes]
    thin, full = classes[np.argmax(usual)], classes[np.argmin(usual)]
    size, other = np.bincount(rows.classes)[rows.classes[[tried[thin][0], tried[full][0]]]]
    if max(usual) < max(0.7, 3 * min(usual)) or not other / 2 <= size <= 1.05 * other:
        return None
    return Clumps(float(np.mean(ratios[thin] > 2 * min(usual))), int(tried[thin][0]))


def has_runs(rows: Examined) -> bool:
    """Return whether rows are like the next ones, beyond what sorting a table makes them."""
    n_rows = len(rows.classes)
    if n_rows < _FEWEST_ROWS or rows.measurements.shape[1] < 2:
        return False
    reach = n_rows // FEWEST_SETS
    is_running = _running_columns(rows, reach)
    if is_running.sum() < max(2, len(is_running) / 3):
        return False
    tried = _rows_to_try(rows, _MOST_TRIED)
    squares = _squared_distances(rows.measurements[:, is_running], tried, rows.owners)
    apart = abs(tried[:, None] - np.arange(n_rows))
    nearest, strangers = squares.argmin(axis=1), np.where(apart < reach, np.inf, squares).argmin(1)
    at = np.flatnonzero(abs(nearest - tried) < reach)
    share, kin = len(at) / len(tried), (tried[at], nearest[at], strangers[at])
    if share >= _LEAST_ALONE:
        return not rows.has_targets or rows.kin_share_targets(*kin, most=0.8)
    # Fewer count if they all but fix the target, which rows that are sorted by class always do.
    changes = np.flatnonzero(np.diff(rows.classes))
    is_mixed = (
        len(changes) > 2 * rows.classes.max()
        and np.diff(np.r_[0, changes, n_rows]).max() < n_rows / 4
    )
    return share >= _LEAST_SHARE and is_mixed and rows.kin_share_targets(*kin, most=0.1)


def stretch_length(rows: Examined) -> int:
    """Return how many rows in a row would make groups that are clear of these runs."""
    length, places = 5, np.arange(len(rows.y))
    while has_runs(dataclasses.replace(rows, owners=places // length)):
        length *= 2
    return 2 * length  # those that just pass still lean on the next


def _running_columns(rows: Examined, reach: int) -> NDArray[np.bool_]:
    """Mark the columns that change little from row to row, and freely over `reach` rows."""
    n_rows, rng = len(rows.classes), np.random.default_rng(0)
    first = rng.choice(n_rows - reach, min(n_rows - reach, 300), replace=False)
    used = np.r_[first, first + 1, first + reach, rng.integers(n_rows, size=len(first))]
    points, classes = rows.measurements[used], ranks(rows.classes[used])
    # A table that is sorted by class has runs in whatever tells the classes apart.
    means = np.array([np.bincount(classes, column) for column in points.T]) / np.bincount(classes)
    own, *others = np.split(np.arange(len(used)), 4)
    columns = list(points.T - means[:, classes])
    beside, beyond, far = usual_distances(columns, [(own, other) for other in others])
    steps = points[others[0]] - points[own]
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    is_sort_key = abs(rises - falls) > (rises + falls) / 2
    return (beside < 0.85 * beyond) & (beyond > 0.6 * far) & ~is_sort_key
