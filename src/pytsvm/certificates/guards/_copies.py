"""Tells copies of rows, as oversampling makes them, from rows that repeat by nature.

A copy among the certifying rows tests the model on a row that it has learnt. Rows that repeat by
nature do no harm, since new rows will repeat them as often.

By nature it is the rows of common values that repeat. So the test looks at the rarer half of a
class's distinct rows, and compares their repeats with what their values make likely.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats, Indices, Rows
from pytsvm.certificates.guards._empty_rows import refuse_empty_rows
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._prose import prose_columns
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import as_numbers, first_appearances, row_digests, short_hashes

# Collected tables repeat rows beyond any simple estimate: the same mail, the same small program.
# So beyond chance, repeats may be this share of the rarer rows,
_MOST_REPEATS = 0.6
# and this share of the distinct ones may repeat,
_MOST_REPEATED = 0.25
# and repeats of rows that have no near variant, which nature would also give, may be this share.
_MOST_LONE_REPEATS = 1 / 9
_FEWEST_COPIES, _SHORTEST_BLOCK = 8, 20
# The chance of a repeat is a rough estimate, so repeats must pass this many times what it gives.
_ALLOWANCE = 4
# A column in which fewer of the distinct rows than this are zero, or a gap, holds measurements.
_RARELY_BLANK = 0.2
# One column follows from another if they would go together so well with less than this chance.
_NO_ACCIDENT = 1e-4
# Within groups, one class must have its rows so many times as often as another.
_LEAST_TILT = 1.3
MOST_ROWS = 20_000
_MOST_COLUMNS = 64
_MOST_EXAMINED = 200


class Repeats(NamedTuple):
    """How often the rows of one class repeat. A regressor's rows have the label None."""

    label: Any
    rows: Indices  # one of each kind, for the kinds with the least hashes
    counts: Indices  # how often each of those occurs
    size: float
    n_repeats: float


def refuse_copies(
    rows_at: Callable[[Indices], Rows],
    hashes: NDArray[np.uint64],
    y: np.ndarray,
    has_classes: bool,
    groups: Indices | None,
) -> None:
    """Raise a `Refusal` if the rows of some class, or else all rows, repeat beyond chance."""
    if len(np.unique(hashes)) + _FEWEST_COPIES > len(hashes):
        return
    refuse_empty_rows(rows_at, hashes, y)
    labels, codes = np.unique(y, return_inverse=True)
    keys = hashes + codes.astype(np.uint64)
    rows = np.arange(len(y))
    if groups is not None and has_classes and tilt_their_groups(hashes, codes, groups):
        some = np.sort(np.argsort(groups, kind="stable")[:MOST_ROWS])
        _refuse_copies_within(rows_at(some), y[some], groups[some])
    if groups is not None:  # a group is never divided, so other copies within one do no harm
        rows = np.unique(np.column_stack([keys, groups.astype(np.uint64)]), True, axis=0)[1]
        rows.sort()
    _, first, kinds, counts = np.unique(
        keys[rows], return_index=True, return_inverse=True, return_counts=True
    )
    distinct = rows[first]
    if n_copied := _repeated_block(first[kinds], counts[kinds]):
        raise copies_refusal(f"{n_copied:,} consecutive rows", groups, False)

    parts = codes[distinct] if has_classes else np.zeros(len(distinct), dtype=np.intp)
    sizes = np.bincount(parts, counts)
    repeats = []
    for part, size in enumerate(sizes):
        own = np.flatnonzero(parts == part)  # in the order of their hashes
        label = labels[part : part + 1].tolist()[0] if has_classes else None
        first = own[:MOST_ROWS]
        repeats.append(Repeats(label, distinct[first], counts[first], size, size - len(own)))
    refuse_repeats(repeats, lambda rows: (rows_at(rows), y[rows]), groups)


def tilt_their_groups(kinds: NDArray[Any], classes: Indices, groups: Indices) -> bool:
    """Return whether, within a group, one class has each kind of row more often than another has.

    Such copies change the group's mixture of classes, and with it the rates.
    """
    n_classes = classes.max() + 1
    is_mixed = np.bincount(np.unique(groups * n_classes + classes) // n_classes)[groups] > 1
    groups, classes = groups[is_mixed], classes[is_mixed]
    pairs = ranks(ranks(kinds[is_mixed]) * len(is_mixed) + groups)
    counts = np.bincount(pairs)[pairs]
    shares = counts * np.bincount(groups)[groups] / np.bincount(groups, counts)[groups]
    sizes = np.bincount(classes)
    is_large = sizes >= ENOUGH_VALUES
    means = np.bincount(classes, shares)[is_large] / sizes[is_large]
    return bool(len(means) > 1 and means.max() > _LEAST_TILT * means.min())


def _refuse_copies_within(X: Rows, y: np.ndarray, groups: Indices) -> None:
    """A group's own traits repeat by nature, so only the columns that vary in it are judged."""
    table = as_numbers(X)
    if not isinstance(table, np.ndarray):
        table = _narrow_table(X)
    plain = np.nan_to_num(table)
    table = table[:, np.any(plain != plain[first_appearances(groups)], axis=0)]
    if not table.shape[1]:
        return
    hashes = short_hashes(row_digests(table))
    kinds = ranks(hashes)
    # Rows that other groups have too, as the products of a catalogue are, repeat by nature.
    if kinds.max() + 1 > 0.9 * len(np.unique(kinds * (groups.max() + 1) + groups)):
        refuse_copies(table.__getitem__, hashes, y, True, None)


def _repeated_block(first: Indices, counts: Indices) -> int:
    """Return the length of a stretch that stands twice, as where two exports overlap, or 0.

    Each row is given by where its equal first stands, and by how often it occurs.
    """
    shifts = np.arange(len(first)) - first
    # Rows of common values have earlier equals anywhere, so they neither count nor interrupt.
    shifts = shifts[counts <= 2]
    starts = np.flatnonzero(np.diff(shifts, prepend=-1))
    longest = int(np.diff(starts, append=len(shifts))[shifts[starts] > 0].max(initial=0))
    return longest if longest >= max(_SHORTEST_BLOCK, len(first) / 100) else 0


def refuse_repeats(
    repeats: list[Repeats],
    rows_at: Callable[[Indices], tuple[Rows, np.ndarray]],
    groups: Indices | None = None,
) -> None:
    """Raise a `Refusal` if any of these are beyond chance. `rows_at` gives rows and targets."""
    n_fine = max((each.size for each in repeats if each.n_repeats < each.size / 4), default=0)
    for label, rows, counts, size, n_repeats in repeats:
        # Copies of the rarer half alone would be half of this share.
        if n_repeats < max(_MOST_LONE_REPEATS / 2 * size, _FEWEST_COPIES):
            continue
        X, y = rows_at(rows)
        table = _narrow_table(X)
        # One column cannot show how rare a value is, but as large a class in which they differ can.
        has_fine_values = n_fine >= max(100, size / 2)
        if table.shape[1] == 1 and has_fine_values and ENOUGH_VALUES <= len(rows) < size / 2:
            table = np.tile(table, 4)
        # A target that follows from the features makes no row rarer.
        if label is None and len(np.unique(short_hashes(row_digests(X)))) < len(y):
            table = np.column_stack([table, y])
        if are_copies(table, counts, size) or _fills_up(table, counts, repeats):
            kind = "rows" if label is None else f"rows of class {label!r}"
            raise copies_refusal(
                f"{n_repeats:,.0f} of the {size:,.0f} {kind}", groups, len(repeats) > 1
            )


def _fills_up(table: Floats, counts: Indices, classes: list[Repeats]) -> bool:
    """Return whether a class has just another's size, but far fewer kinds and hardly a single row.

    On coarse scales, its rows repeat no more than some class might by nature.
    """
    if len(counts) < 2 * ENOUGH_VALUES or np.mean(counts == 1) > 0.1:
        return False
    # A class of few possible rows has most of them. One that was drawn from a few has few.
    codes = np.column_stack([*map(ranks, table.T)])
    if np.exp(_log_chances(codes, np.zeros(codes.shape, dtype=bool))).sum() > 0.8:
        return False
    return any(
        other.size == counts.sum()
        and len(other.counts) > 2 * len(counts)
        and np.mean(other.counts == 1) > 0.25
        for other in classes
    )


def are_copies(table: Floats, counts: Indices, n_rows: float) -> bool:
    """`table` has a class's distinct rows, and `counts` says how often each occurs."""
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T])
    is_blank = (table == 0) | np.isnan(table)
    free = _free_columns(codes)
    means = np.maximum(n_rows * np.exp(_log_chances(codes[:, free], is_blank[:, free])), 1e-9)
    # One row can be copied so often that it counts among the common ones.
    is_heavy = counts > np.maximum(_MOST_LONE_REPEATS * n_rows, 20 * means + _FEWEST_COPIES)
    is_heavy &= np.count_nonzero(codes.any(axis=0)) > 1  # or it may be the ceiling of a scale
    heavy = np.flatnonzero(is_heavy & (is_blank.mean(axis=1) < 0.5))
    if len(heavy) and len(counts) > _MOST_EXAMINED / 4 and _are_lone(codes, heavy).any():
        return True
    rarer = np.argsort(means, kind="stable")[: (len(means) + 1) // 2]
    repeats, n_rarer = counts[rarer] - 1, counts[rarer].sum()
    # A row's count is Poisson, and is known to be at least 1.
    mean_counts = means[rarer] / -np.expm1(-means[rarer])
    by_chance = np.sum(mean_counts - 1)
    excess = repeats.sum() - _ALLOWANCE * by_chance
    if excess < _FEWEST_COPIES / 2 + 3 * np.sqrt(by_chance):
        return False

    repeated_by_chance = np.sum(1 - mean_counts * np.exp(-means[rarer]))
    n_repeated = np.count_nonzero(repeats) - _ALLOWANCE * repeated_by_chance
    if excess > _MOST_REPEATS * n_rarer or n_repeated > _MOST_REPEATED * len(rarer):
        return True
    examined = np.sort(rarer[repeats > 0])[:_MOST_EXAMINED]
    is_lone = _are_lone(codes, examined)
    n_lone = repeats.sum() * np.average(is_lone, weights=counts[examined] - 1)
    return bool(n_lone - _ALLOWANCE * by_chance > _MOST_LONE_REPEATS * n_rarer)


def _free_columns(codes: Indices) -> NDArray[np.bool_]:
    """Mark the columns that follow from no other, as a description does from its code."""
    n_rows, n_columns = codes.shape
    agreement = np.array([np.sum((np.bincount(column) / n_rows) ** 2) for column in codes.T])
    is_free = np.ones(n_columns, dtype=bool)
    for at in range(n_columns):
        if is_free[at]:
            order = np.argsort(codes[:, at], kind="stable")
            ties = np.flatnonzero(np.diff(codes[order, at]) == 0)
            first, second = order[ties], order[ties + 1]
            # A few of the pairs rule out most columns.
            step = len(ties) // 300 + 1
            follows = np.all(codes[first[::step]] == codes[second[::step]], axis=0)
            for other in np.flatnonzero(follows):
                follows[other] = np.array_equal(codes[first, other], codes[second, other])
            is_free &= ~(follows & (agreement ** len(ties) < _NO_ACCIDENT))
            is_free[at] = True
    return is_free


def _log_chances(codes: Indices, is_blank: NDArray[np.bool_]) -> Floats:
    """Estimate each distinct row's chance, column by column, and err on the high side.

    A value is as likely as it is common among the distinct rows, or among those that agree with
    the row so far. The second allows for columns that follow from others, as indicators do.
    Among measurements a zero or a gap stands for "none", which any share of the rows may have.
    """
    n_rows = len(codes)
    log_chances, blocks = np.zeros(n_rows), np.zeros(n_rows, dtype=np.intp)
    n_collisions = n_rows * (n_rows - 1) / 2
    for at in np.argsort(codes.max(axis=0), kind="stable"):
        column = codes[:, at]
        finer = np.unique(blocks * n_rows + column, return_inverse=True)[1]
        n_alike, n_agreeing = np.bincount(blocks)[blocks] - 1, np.bincount(finer)[finer] - 1
        among_all = np.bincount(column)[column] / n_rows
        among_all[is_blank[:, at] & (among_all < _RARELY_BLANK)] = 1
        log_chances += np.log(np.maximum(among_all, n_agreeing / np.maximum(n_alike, 1)))
        blocks = finer
        # If rows never agree in these columns alone, though many should, the rest follow from them.
        n_collisions *= np.mean(np.bincount(column)[column] - 1) / max(n_rows - 1, 1)
        if blocks.max() + 1 == n_rows and n_collisions > -np.log(_NO_ACCIDENT):
            break
    return log_chances


def _are_lone(codes: Indices, rows: Indices) -> NDArray[np.bool_]:
    """Return whether no other row has half of each of these rows' information."""
    information = np.column_stack(
        [-np.log(np.bincount(column)[column[rows]] / len(column)) for column in codes.T]
    )
    # Most rows have a near variant, which a small part of the table already shows.
    blocks = np.array_split(codes, len(codes) // 500 + 1)

    def is_lone(row: int, own: Floats) -> bool:
        half, n_near = max(own.sum(), 1e-9) / 2, 0
        for block in blocks:
            n_near += int(np.sum((block == codes[row]) @ own >= half))
            if n_near > 1:  # the row itself is one
                return False
        return True

    return np.array([*map(is_lone, rows, information)])


def _narrow_table(X: Rows) -> Floats:
    """Return X as numbers. The columns of a wide table are folded into a few random sums."""
    matrix: Any = as_numbers(X)
    if matrix is None:  # samples such as texts have no columns, so each is taken to be rare
        return np.column_stack([short_hashes(row_digests(X)).astype(np.float64)] * 4)
    if not sparse.issparse(matrix) and matrix.shape[1] <= _MOST_COLUMNS:
        return np.column_stack([matrix, matrix[:, 3 * prose_columns(X)]])  # as rare as those
    entries = sparse.coo_matrix(matrix)
    used, columns = np.unique(entries.col, return_inverse=True)
    weights = np.random.default_rng(0).uniform(1, 2, len(used))
    values = np.nan_to_num(entries.data.astype(np.float64), nan=0.1, posinf=0.2, neginf=0.3)
    places = (entries.row, columns % _MOST_COLUMNS)
    shape = (matrix.shape[0], _MOST_COLUMNS)
    return sparse.coo_matrix((np.arcsinh(values) * weights[columns], places), shape).toarray()


def copies_refusal(repeats: str, groups: Indices | None, has_classes: bool) -> Refusal:
    where = "" if groups is None else " of another group"
    weights = ("; for a rare class, use ", Option("cost", "balanced"), " in place of oversampling")
    return Refusal(
        f"{repeats} repeat an earlier row{where}, which is far more than chance gives for such "
        "columns. No bound holds for copies, since the model would be tested on rows that it has "
        "learnt. Start again from the original rows, also to fit a model that has learnt from "
        "copies",
        *(weights if has_classes else ()),
        ". If they are separate observations that happen to agree, say ",
        Option("allow_copies", True),
        ".",
    )
