"""Finds rows that are like those beside them, beyond what sorting a table makes them.

Such are the steps of a series, and the visits of one patient after another.
"""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import usual_distances
from pytsvm._support import Indices
from pytsvm.certificates._split import is_sorted_by
from pytsvm.certificates.guards._examined import FEWEST_MEASURED, FEWEST_SETS, Examined, ranks
from pytsvm.certificates.guards._neighbours import (
    FEWEST_ROWS,
    rows_to_try,
    squared_distances,
)

_MOST_TRIED = 320
_FEWEST_STATES = 4  # fewer may be the inner keys by which a table was sorted


def has_runs(rows: Examined) -> bool:
    """Some measurements or states must run, and with them the nearest rows or the target."""
    if len(rows.y) < FEWEST_ROWS:
        return False
    if not rows.has_classes and is_sorted_by(rows.y, has_classes=False):
        return False
    reach = len(rows.y) // FEWEST_SETS
    return _measurements_run(rows, reach) or _states_run(rows, reach)


def _states_run(rows: Examined, reach: int) -> bool:
    """A state, such as a mode or a level, mostly stays as it is from one row to the next."""
    table = rows.table[:, rows.n_values < FEWEST_MEASURED]
    beside, beyond = (np.mean(table[lag:] != table[:-lag], axis=0) for lag in (1, reach))
    states = table[:, beside < beyond / 2]
    if states.shape[1] < _FEWEST_STATES:
        return False
    tried = rows_to_try(rows, _MOST_TRIED)
    n_differing = sum((own[tried, None] != own).astype(np.int8) for own in states.T)
    # The next row is also near in a measurement by which the rows of each state were sorted.
    if rows.measurements.size and (is_running := _running_columns(rows, reach)).any():
        points = rows.measurements[:, is_running]
        n_differing = n_differing + squared_distances(points, tried, rows.owners)
    is_within_reach = abs(tried[:, None] - np.arange(len(table))) < reach
    strangers = np.where(is_within_reach, np.inf, n_differing).argmin(axis=1)
    return _target_runs(rows, tried, strangers, reach)


def _measurements_run(rows: Examined, reach: int) -> bool:
    if rows.measurements.shape[1] < 2:
        return False
    n_rows, is_running = len(rows.y), _running_columns(rows, reach)
    if not is_running.any():
        return False
    tried = rows_to_try(rows, _MOST_TRIED)
    is_within_reach = abs(tried[:, None] - np.arange(n_rows)) < reach
    squares = squared_distances(rows.measurements[:, is_running], tried, rows.owners)
    nearest = squares.argmin(axis=1)
    strangers = np.where(is_within_reach, np.inf, squares).argmin(axis=1)
    at = np.flatnonzero(abs(nearest - tried) < reach)
    if is_running.sum() >= max(2, len(is_running) / 3) and len(at) >= 2 / 3 * len(tried):
        kin = tried[at], nearest[at], strangers[at]
        if not rows.has_targets or rows.kin_share_targets(*kin, most=0.8):
            return True
    return _target_runs(rows, tried, strangers, reach)


def _target_runs(rows: Examined, tried: Indices, strangers: Indices, reach: int) -> bool:
    """Return whether the next row tells the target far better than a similar or a later row."""
    # A few kinds that came one after the other make a few runs, however many stray labels cut them.
    lasting = rows.classes[1:][np.diff(rows.classes) == 0]
    has_few_runs = rows.has_classes and np.count_nonzero(np.diff(lasting)) < FEWEST_SETS / 2
    if has_few_runs or is_sorted_by_a_column(rows):
        return False
    starts = np.r_[np.flatnonzero(np.diff(rows.owners)) + 1, len(rows.owners) - 1]
    following = starts[np.searchsorted(starts[:-1], tried, side="right")]  # of another owner
    at = np.flatnonzero(rows.owners[following] != rows.owners[tried])
    later = np.where(tried < reach, tried + reach, tried - reach)
    return all(
        rows.kin_share_targets(tried[at], following[at], others[at], most=0.4)
        for others in (strangers, later)
    )


def has_running_column(rows: Examined) -> bool:
    """Return whether some measurement is far more like the next row's than like a later row's."""
    rows = unsorted_block(rows)
    if (n_rows := len(rows.y)) < 2 * FEWEST_ROWS or not rows.measurements.shape[1]:
        return False
    places = np.column_stack([*map(ranks, rows.measurements.T)]).astype(np.float64)
    for each in np.unique(rows.classes):  # a table may be sorted by class
        places[rows.classes == each] -= places[rows.classes == each].mean(axis=0)
    reach = n_rows // FEWEST_SETS
    beside, beyond = (np.mean(places[lag:] * places[:-lag], axis=0) for lag in (1, reach))
    return bool(np.any(beside - np.maximum(beyond, 0) > 0.5 * places.var(axis=0) + 1))


def is_sorted_by_a_column(rows: Examined) -> bool:
    return bool(_sort_keys(rows).any())


def unsorted_block(rows: Examined) -> Examined:
    """Return the longest run of rows that agree in every column by which they are sorted."""
    while (is_key := _sort_keys(rows)).any():
        keys = rows.table[:, is_key]
        is_step = np.any((keys[1:] > keys[:-1]) | (keys[1:] < keys[:-1]), axis=1)
        ends = np.r_[0, np.flatnonzero(is_step) + 1, len(keys)]
        longest = np.diff(ends).argmax()
        own = slice(ends[longest], ends[longest + 1])
        rows = dataclasses.replace(
            rows, table=rows.table[own], y=rows.y[own], owners=rows.owners[own]
        )
    return rows


def _sort_keys(rows: Examined) -> NDArray[np.bool_]:
    """Mark the columns that only rise or fall, or have each value's rows together."""
    earlier, later = rows.table[:-1], rows.table[1:]
    n_rises, n_falls = (later > earlier).sum(axis=0), (later < earlier).sum(axis=0)
    is_together = (n_rises + n_falls < rows.n_values) & (rows.n_values <= len(later) / 2)
    is_sorted = is_together | (np.minimum(n_rises, n_falls) == 0)
    return is_sorted & (n_rises + n_falls > 0)


def runs_across_groups(rows: Examined) -> bool:
    """Return whether the measurements of a series run on from the end of a group into the next."""
    n_rows, ends = len(rows.y), np.flatnonzero(np.diff(rows.owners))
    if n_rows < FEWEST_ROWS or not FEWEST_SETS / 2 <= len(ends) <= n_rows / 2:
        return False
    if rows.measurements.shape[1] < 2:
        return False
    running = list(rows.measurements.T[_running_columns(rows, n_rows // FEWEST_SETS)])
    if not running:
        return False
    across, far = usual_distances(
        running, [(ends, ends + 1), (ends, np.roll(ends, len(ends) // 2))]
    )
    is_series = np.mean(across < far / 2) >= 0.5
    return bool(is_series and has_runs(dataclasses.replace(rows, owners=np.arange(n_rows))))


def stretch_length(rows: Examined) -> int:
    """Return how many rows in a row would make groups that are clear of these runs."""
    length, places = 5, np.arange(len(rows.y))
    while length < len(places) and has_runs(dataclasses.replace(rows, owners=places // length)):
        length *= 2
    return 2 * length  # those that just pass still lean on the next


def period_of(targets: Indices) -> int | None:
    """Return after how many rows the targets come round again, as in a panel stacked by waves."""
    n_rows, centred = len(targets), targets - targets.mean()
    products = np.fft.irfft(abs(np.fft.rfft(centred, 2 * n_rows)) ** 2)[: n_rows // 2 + 1]
    means = products / (n_rows - np.arange(len(products)))
    lags = np.flatnonzero(means[1:] > 0.6 * means[0]) + 1
    return int(lags[0]) if len(lags) and lags[0] >= FEWEST_SETS else None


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
    is_running = (beside < 0.85 * beyond) & (beyond > 0.6 * far)
    # A slow series has not got far within the reach. Nor has what follows from a sorted column.
    is_slow = beside < 0.5 * beyond
    if np.any(is_slow & ~is_running) and not is_sorted_by_a_column(rows):
        is_running |= is_slow
    return is_running & ~is_sort_key
