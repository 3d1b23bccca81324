"""Finds rows that depend on each other though no two are equal, by each row's nearest ones.

Visits of one patient and jittered copies lie in tight clumps. That does harm if such kin share
their target more than the nearest strangers do.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats, Indices
from pytsvm.certificates.guards._answers import Answers
from pytsvm.certificates.guards._examined import FEWEST_SETS, Examined, places_among_equals
from pytsvm.population import row_digests, short_hashes

Mask = NDArray[np.bool_]

# Some rows are tried first, so that an honest table costs little.
_FIRST_TRIED, _LAST_TRIED = 96, 1200
FEWEST_ROWS = 60
# This share of the tried rows must show the sign, or this of those of one class.
_LEAST_SHARE, _LEAST_OF_A_CLASS = 0.2, 1 / 3
# Half the first share is enough if each has so many kin, of which the prior part surely has one.
_MANY_KIN = 4
_LEAST_IF_SPARSE = 0.5
# It takes this share where no target bears the sign out.
_LEAST_ALONE = 0.5
# A clump ends where the distance jumps by this factor, and by so many times the usual jump.
_LEAST_JUMP, _LEAST_SURPRISE = 1.3, 6
_FEWEST_SHARED, _LEAST_SHARED = 4, 0.9  # cells, and of as many as the row usually shares


class Clumps(NamedTuple):
    share: float  # of the rows that were tried
    row: int | None  # one of the class that lies in clumps, if the others do not


def find_clumps(rows: Examined, by_class: bool = True) -> Clumps | None:
    """Look for tight clumps of rows with one target, in all classes or `by_class` in one."""
    if rows.measurements.shape[1] < 2 or len(rows.y) < FEWEST_ROWS:
        return None
    if clumps := search_clumps(rows, by_class, heeds_gaps=False):
        return clumps
    # Kin that have their gaps in different columns lie far apart once those are filled.
    if not rows.ranked.has_many_gaps:
        return None
    return search_clumps(rows.ranked, by_class, heeds_gaps=True)


def search_clumps(rows: Examined, by_class: bool, heeds_gaps: bool) -> Clumps | None:
    """Search once, in the measurements as they are."""
    points = rows.measurements
    n_neighbours = max(min(128, len(points) // 8), len(points) // 16)
    for n_tried in (_FIRST_TRIED, _LAST_TRIED):
        tried = rows_to_try(rows, n_tried)
        neighbours, squares = _nearest(squares_from(rows, tried, heeds_gaps), n_neighbours)
        n_kin = _clump_sizes(rows.for_gaps(squares))
        parts = _parts(rows, tried)[: None if by_class else 1]
        # Rows that have one value of a rounded column are close in the others by nature.
        is_near = np.count_nonzero(points[tried] != points[neighbours[:, 0]], axis=1) > 1
        is_near |= isinstance(rows, Answers)
        is_clumped = is_near & _lies_among_kin(points, tried, neighbours, n_kin)
        # A class that lies apart from all others is a clump too, and an honest one.
        is_clumped &= 5 * (n_kin + 1) <= np.bincount(rows.classes)[rows.classes[tried]]
        least = _least_shares(rows, len(parts), by_class)
        strung = None if heeds_gaps else _strung_class(rows, tried, squares, is_near, parts[1:])
        shares = np.array([is_clumped[part].mean() for part in parts])
        if by_class:
            shares[0] = max(shares[0], 2 * np.mean(is_clumped & (n_kin >= _MANY_KIN)))
        if strung is None and np.all(shares < 0.6 * least):
            return None
    if strung is not None:
        return strung

    strangers = neighbours[np.arange(len(tried)), n_kin]
    is_kin = np.arange(neighbours.shape[1]) < n_kin[:, None]
    clumps = np.where(is_kin, neighbours, tried[:, None]).min(axis=1).clip(max=tried)
    for part, is_enough in zip(parts, shares >= least, strict=True):
        at, is_whole = np.flatnonzero(part & is_clumped), part is parts[0]
        share, fewest = len(at) / part.sum(), FEWEST_SETS if is_whole else FEWEST_SETS // 2
        if not is_enough or len(np.unique(clumps[at])) < fewest:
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


def _least_shares(rows: Examined, n_parts: int, by_class: bool) -> Floats:
    """Return the share of clumped rows that it takes among all rows, and then in each class."""
    if rows.are_mostly_zeros:
        return np.full(n_parts, _LEAST_IF_SPARSE)
    least = np.full(n_parts, _LEAST_OF_A_CLASS)
    if by_class:
        # Honest tables have a tenth of their rows in loose clumps.
        least[0] = _LEAST_SHARE * max(rows.share, 0.6)
    return least


def _lies_among_kin(points: Floats, tried: Indices, neighbours: Indices, n_kin: Indices) -> Mask:
    """A row beside another patient's visits also has some near rows and then a gap."""
    nearest, last = points[neighbours[:, 0]], points[neighbours[np.arange(len(tried)), n_kin - 1]]
    away, across = (np.linalg.norm(nearest - other, axis=1) for other in (points[tried], last))
    return (n_kin == 1) | ((n_kin > 1) & (away <= 1.5 * across))


def rows_to_try(rows: Examined, n_tried: int) -> Indices:
    """Draw equally many from each class, so that a rare one is judged too."""
    order = np.random.default_rng(0).permutation(len(rows.classes))
    classes = rows.classes[order]
    return order[np.lexsort((classes, places_among_equals(classes)))[:n_tried]]


def _parts(rows: Examined, tried: Indices) -> list[Mask]:
    """Mark all the tried rows, and then those of each class that has a fair share of them."""
    classes = rows.classes[tried]
    sizes = np.bincount(classes)
    common = np.flatnonzero((sizes >= min(len(tried) / 12, 2 * FEWEST_SETS)) & (sizes < len(tried)))
    return [np.ones(len(tried), dtype=bool), *(classes == each for each in common)]


def squared_distances(points: Floats, tried: Indices, owners: Indices) -> Floats:
    """Rows of one group, and rows with the same measurements, count as infinitely far apart."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = (-2 * points[tried]) @ points.T
    squares += norms
    squares += norms[tried, None]
    # Rounding hides less than this, such as what parts a row from its copy in single precision.
    np.maximum(squares, 1e-12 * (1 + norms[tried, None]), out=squares)
    hashes = short_hashes(row_digests(points))
    squares[(hashes[tried, None] == hashes) | (owners[tried, None] == owners)] = np.inf
    return squares


def squares_from(rows: Examined, tried: Indices, heeds_gaps: bool) -> Floats:
    """A pair can be judged by the cells that both have, unless so few may agree by chance."""
    points, gaps = rows.measurements, rows.gaps
    squares = squared_distances(points, tried, rows.owners)
    if not heeds_gaps:
        return squares
    known, own_squares = 1.0 * ~gaps, points**2
    n_shared = known[tried] @ known.T
    of_gaps = own_squares[tried] @ (1 - known).T + (1 - known[tried]) @ own_squares.T
    shared = np.maximum(squares - of_gaps, 1e-9) * points.shape[1] / np.maximum(n_shared, 1)
    fewest = np.maximum(n_shared.mean(axis=1, keepdims=True) * _LEAST_SHARED, _FEWEST_SHARED)
    return np.where(n_shared >= fewest, shared, 2 * points.shape[1] + squares)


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
    rows: Examined, tried: Indices, squares: Floats, is_near: Mask, classes: list[Mask]
) -> Clumps | None:
    """Find a class that was filled up towards another's size with rows along lines.

    Along a line the eighth neighbour is about eight times as far as the first. In d dimensions it
    is the d-th root of that.
    """
    if len(classes) < 2 or squares.shape[1] < 8 or not np.isfinite(squares[:, 7]).all():
        return None
    ratios = np.log(squares[:, 7] / squares[:, 0]) / 2
    usual = [np.median(ratios[each]) for each in classes]
    ratios[~is_near] = 0  # rows that share a value, such as a gap, lie along a line by nature
    strung = [np.median(ratios[each]) for each in classes]
    thin, full = classes[np.argmax(strung)], classes[np.argmin(usual)]
    size, other = np.bincount(rows.classes)[rows.classes[[tried[thin][0], tried[full][0]]]]
    if max(strung) < max(0.7, 3 * min(usual)) or not other / 2 <= size <= 1.05 * other:
        return None
    return Clumps(float(np.mean(ratios[thin] > 2 * min(usual))), int(tried[thin][0]))
