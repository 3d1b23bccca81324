"""Finds a class with rows that were interpolated between its other rows, as SMOTE makes them.

SMOTE spares the largest class, so each sign must be missing from some other class.
"""

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats, Indices
from pytsvm.certificates._rows import first_of_each
from pytsvm.certificates.guards._examined import Examined

_FEWEST_ROWS = 30
_MOST_CLASSES = 12
# Some rows are tried first, so that an honest table costs little.
_FIRST_TRIED, _MOST_TRIED = 5, 20
# This share of a class's rows must show a sign.
_LEAST_SHARE = 0.2
_DECIMALS = 4
_FEWEST_ON_LINES = 3
# A class that was filled up has between these multiples of the rows of the largest other one.
_LEAST_FILLED, _MOST_FILLED = 0.25, 1.1
_MOST_CLEANED = 2.2  # if hard rows of the others were then removed
# So many rounded rows are each sought between any two of so many neighbours.
_MOST_ROUNDED, _NEIGHBOURS = 120, 20
_LEAST_ODDS = 10
# Rounding leaves rows this close to their line, and other rows are so many times as far.
_STRAIGHT, _APART = 1e-5, 100


def find_interpolated(rows: Examined) -> int | None:
    """Return a row of such a class, if there is one."""
    sizes = np.bincount(rows.classes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
    # A patient's visits may well lie on a line, and a group is never divided.
    singles = first_of_each(rows.owners)
    members = [singles[rows.classes[singles] == each] for each in largest]
    members = [own for own in members if len(own) >= _FEWEST_ROWS]
    if len(members) < 2:
        return None
    is_usable = ~rows.is_text & np.all(abs(rows.table) < 1e9, axis=0)
    usable = rows.table if is_usable.all() else rows.table[:, is_usable]
    tables = [usable[own] for own in members]
    at = _with_more_decimals(tables)
    if at is None:
        at = _on_lines(tables, rows.share)
    if at is None and len(tables[1]) >= _LEAST_FILLED * len(tables[0]):
        at = _standing_out([_share_on_rounded_lines(table, may_stop=True) for table in tables])
        if at is not None:  # the others may have stopped early by luck
            at = _standing_out([_share_on_rounded_lines(table, may_stop=False) for table in tables])
        if at is not None and len(tables[at]) > _MOST_FILLED * len(tables[1]):
            return None  # the largest class is the likeliest to be dense by nature
    return None if at is None else int(members[at][0])


def _on_lines(tables: list[Floats], part: float) -> int | None:
    at = _standing_out([_share_on_lines(table, part) for table in tables])
    if at is None or part == 1:
        return at
    # A few rows on lines tell only of a class that may have been filled up.
    is_filled = _LEAST_FILLED * len(tables[0]) <= len(tables[at]) <= _MOST_CLEANED * len(tables[1])
    return at if is_filled else _on_lines(tables, 1)


def _standing_out(shares: list[float]) -> int | None:
    return int(np.argmax(shares)) if max(shares) >= max(_LEAST_SHARE, 4 * min(shares)) else None


def count_appended(y: np.ndarray) -> int:
    """Count the last rows, if they fill a rare class up to the size of another. Else return 0."""
    is_own = y == y[-1]
    n_added = int(np.argmin(is_own[::-1]))
    if n_added < max(_FEWEST_ROWS, _LEAST_SHARE * is_own.sum()):
        return 0
    before = is_own[:-n_added]
    # The class was scattered through the other rows, and no commoner towards their end.
    is_scattered = np.count_nonzero(np.diff(before)) >= max(10, before.sum() / 2)
    if not is_scattered or before[-len(before) // 10 :].mean() > min(0.6, 2 * before.mean() + 0.1):
        return 0
    size, largest = is_own.sum(), np.unique(y[~is_own], return_counts=True)[1].max()
    is_a_share = any(size == int(largest * twentieths / 20) for twentieths in range(1, 20))
    return n_added if is_a_share or largest / _MOST_FILLED <= size <= largest * _MOST_FILLED else 0


def _with_more_decimals(tables: list[Floats]) -> int | None:
    """Find a class with many decimals in columns that another class has all rounded."""
    # The first rows of a table may be the originals, and the last ones made.
    tables = [table[:: len(table) // 200 + 1] for table in tables]
    for plain in tables:
        columns = np.flatnonzero(_are_rounded(plain, _DECIMALS).all(0) & (np.ptp(plain, 0) > 0))
        rounded = plain[:, columns]
        # Smaller numbers may have more decimals, and yet as many digits.
        least = np.where(rounded == 0, np.inf, abs(rounded)).min(axis=0)
        is_whole = _are_rounded(rounded, 0).all(axis=0)
        for at, table in enumerate(tables):
            values = table[:, columns]
            is_long = ~_are_rounded(values, _DECIMALS + 1) & (is_whole | (abs(values) >= least))
            # A filled gap has one long value.
            signs = [
                j
                for j in np.flatnonzero(is_long.any(axis=0))
                if len(np.unique(values[is_long[:, j], j])) >= 5
            ]
            # One column alone may be a share that is 0 or 1 in the other class.
            is_clear = len(signs) > 1 or len(np.unique(rounded[:, signs])) >= 20
            if is_clear and is_long[:, signs].any(axis=1).mean() >= _LEAST_SHARE:
                return at
    return None


def _are_rounded(table: Floats, decimals: int) -> NDArray[np.bool_]:
    """A sum of rounded numbers may be off in its last bits."""
    return abs(table - table.round(decimals)) < 1e-13 * np.maximum(abs(table), 100)


def _share_on_lines(table: Floats, part: float) -> float:
    """Estimate the share of the rows that lie on a straight line with two others.

    These rows are that `part` of all, so a row still has both with its square for a chance.
    """
    # A frame's whole numbers are cut back to whole ones, which bends the line.
    some = table[:: len(table) // 200 + 1]
    spans = np.ptp(some, axis=0)
    is_used = np.any(some != np.floor(some), axis=0) & (spans > 0)
    if is_used.sum() < 3:
        return 0.0
    rng = np.random.default_rng(0)
    table = table if is_used.all() else table[:, is_used]
    shadows = rng.normal(size=(4, table.shape[1])) / spans[is_used] @ table.T
    n_found, most = 0, min(round(_MOST_TRIED / part**2), len(table))
    for n_tried, row in enumerate(rng.choice(len(table), most, replace=False), start=1):
        n_found += _is_on_a_line(table, shadows, row)
        if n_tried >= _FIRST_TRIED / part**2 and not n_found:
            break
    return n_found / (most * part**2 if n_found >= _FEWEST_ON_LINES else _MOST_TRIED)


def _share_on_rounded_lines(table: Floats, may_stop: bool) -> float:
    """Estimate the share of the rows that lie between two others, but for their last digit."""
    some = table[:: len(table) // 200 + 1]
    steps = np.zeros(table.shape[1])
    for decimals in range(_DECIMALS, -1, -1):
        steps[_are_rounded(some, decimals).all(axis=0)] = 10.0**-decimals
    is_used = (steps > 0) & (np.ptp(some, axis=0) > 4 * steps)
    if is_used.sum() < 3:
        return 0.0
    rng, found = np.random.default_rng(0), []
    for row in rng.permutation(len(table))[:_MOST_ROUNDED]:
        ways = table - table[row]
        near = np.argpartition(np.einsum("ij,ij->i", ways, ways), _NEIGHBOURS)[: _NEIGHBOURS + 1]
        ways = (ways[near][:, is_used] / steps[is_used]).round()
        # Where rows are dense, a point that is a little aside lies between two as often.
        ways, aside = ways[ways.any(axis=1)], rng.choice([-2, 2], is_used.sum())
        found.append(int(_is_between_two(ways, 0)) - _is_between_two(ways, aside))
        if may_stop and len(found) % 15 == 0 and np.mean(found) < _LEAST_SHARE / 2:
            break
    share, is_clear = sum(found) / len(found), sum(found) >= 4 * np.sqrt(np.count_nonzero(found))
    return share if is_clear else min(share, _LEAST_SHARE / 2)


def _is_between_two(ways: Floats, aside: Indices | int) -> bool:
    """`ways` lead from a row to its neighbours, in units of each column's last digit."""
    first, second = (ways[each] for each in np.triu_indices(len(ways), 1))
    spans = second - first + 1e-9
    first += aside * (abs(spans) > 4)
    # In each column, the stretch of the line that passes within one unit of the row.
    ends = (np.array([-0.999, 0.999])[:, None, None] - first) / spans
    start, stop = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    # A row within the box of the two would be so near by chance with these odds against it.
    widths = np.maximum(abs(spans) / 2, 1)
    odds = np.log(widths).sum(axis=1) - np.log(widths.max(axis=1))
    return bool(np.any((start < stop) & (start > 0) & (stop < 1) & (odds > np.log(_LEAST_ODDS))))


def _is_on_a_line(table: Floats, shadows: Floats, row: int) -> bool:
    """`shadows` has the rows' projections on a few directions, which keep a line straight."""
    ways = shadows - shadows[:, row, None]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        # Rows on one line through this row have the same slopes, and so sort next to each other.
        order = np.argsort(ways[1] / (ways[0] + 1e-300))
        # The area that two ways span in another plane rules out most pairs.
        across, up = ways[0, order], ways[2, order]
        areas = abs(across[:-1] * up[1:] - across[1:] * up[:-1])
        at = np.flatnonzero(areas < _STRAIGHT * _APART * (abs(across) + abs(up)).max())
        first, second = ways[:, order[at]], ways[:, order[at + 1]]
        # Measure how far the nearer of two rows is from the line to the farther one.
        is_nearer = np.sum(first**2 - second**2, axis=0) < 0
        near, far = np.where(is_nearer, first, second), np.where(is_nearer, second, first)
        ratios = np.sum(near * far, axis=0) / np.sum(far**2, axis=0)
        misses = np.maximum(abs(near - ratios * far).max(axis=0), 1e-12)
    misses[~near.any(axis=0)] = np.inf  # the row itself
    # By chance, near misses are as common as nearer ones. True lines stand apart from them.
    least = np.r_[np.sort(misses[misses < _STRAIGHT * _APART]), np.inf]
    is_last = (least[:-1] < _STRAIGHT) & (least[1:] > _APART * least[:-1])
    is_straight = misses <= least[:-1][is_last].max(initial=0)
    # Columns that are one measurement in several units put most rows on one line.
    if not 0 < is_straight.sum() < len(table) / 2:
        return False
    # On a grid rows are in line by chance, at distances that are in a simple ratio.
    multiples = ratios[is_straight, None] * np.arange(1, 25)
    is_simple = np.any(abs(multiples - multiples.round()) < 0.003, axis=1)
    n_changed = np.count_nonzero(table[order[at[is_straight]]] != table[row], axis=1)
    return bool(np.any(~is_simple & (n_changed >= 3)))
