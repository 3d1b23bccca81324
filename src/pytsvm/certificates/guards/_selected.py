"""Refuses columns that were selected, or projected, with the targets of all the given rows.

A column's score, its link with the target in standard errors, has a noise of about 1. So the
weakest columns of a table straggle, however alike their worth is. A selection cuts them off at one
score, and leaves them crowded there.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import bdtrc, ndtr

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats, Indices, is_sparse, select_columns
from pytsvm.certificates._assumptions import UNSELECTED
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._telling_columns import called
from pytsvm.exceptions import Option, Refusal

_MOST_ROWS = 20_000  # among more, noise cannot pass for much
_FEWEST_COLUMNS, _MOST_COLUMNS = 6, 500
# A cut below these scores selects hardly anything, and one above them leaves no noise.
_LOWEST_CUT, _HIGHEST_CUT = 0.7, 6
_WIDE_GAP, _MOST_ALIKE, _NO_ACCIDENT = 0.7, 0.6, 5e-4
_REMEDY = (
    " No bound holds then, since the certifying rows have had a say. Give the original columns, "
    "and put that step into the model, as a Pipeline. If no target of these rows had a say, say ",
    Option("assume", [UNSELECTED]),
    ".",
)


def refuse_supervised_columns(sample: Sample, has_classes: bool) -> None:
    if sample.whole is not None or (sample.groups is None and len(sample.y) > _MOST_ROWS):
        return
    columns = _columns(sample)
    _refuse_among(columns, sample.y, has_classes)
    if sample.groups is None:
        return
    # Each group's luck counts once, however many rows it has.
    units, target = ranks(sample.groups), ranks(sample.y) if has_classes else sample.y
    means = {key: _means(own, units) for key, own in columns.items() if own.dtype.kind == "f"}
    if has_classes and target.max() > 1:
        counts = sparse.csr_matrix((np.ones(len(units)), (units, target)))
        _refuse_among(means, np.ravel(counts.argmax(axis=1)), has_classes=True)
    else:  # a group's share of a class is a number, unless each group has one class
        shares = _means(target, units)
        _refuse_among(means, shares, has_classes and len(np.unique(shares)) == 2)


def _means(values: np.ndarray, units: Indices) -> Floats:
    return np.bincount(units, values) / np.bincount(units)


def _refuse_among(columns: dict[Any, np.ndarray], y: np.ndarray, has_classes: bool) -> None:
    if not ENOUGH_VALUES <= len(y) <= _MOST_ROWS:
        return
    columns = {key: own for key, own in columns.items() if _is_spread(own)}
    target = ranks(y)
    if not columns or not 0 < target.max() < (len(y) / 3 if has_classes else np.inf):
        return
    table = np.column_stack(list(columns.values()))
    means = np.nanmean(table, axis=0)
    table = np.nan_to_num(table - means)
    if has_classes:
        sums = np.zeros((target.max() + 1, table.shape[1]))
        np.add.at(sums, target, table)
        explained, n_means = (sums / np.bincount(target)[:, None])[target], len(sums)
    else:
        centred = (y - y.mean()) / np.ptp(y)
        explained, n_means = np.outer(centred, centred @ table / (centred @ centred)), 2
    rest = table - explained
    between, within = np.sum(explained**2, axis=0), np.sum(rest**2, axis=0)
    if has_classes:
        # A discriminant analysis scales its projections to a variance of 1 within the classes.
        # Single precision blurs that, and a mean of 0 bears it out.
        room = np.where(abs(means) < 1e-4, 1e-4, 1e-7) * len(y)
        is_one = np.minimum(abs(within - len(y)), abs(within - len(y) + n_means)) < room
        for at in np.flatnonzero(is_one & (between > within / 10)):
            if len(np.unique(table[:, at])) > len(y) / 2:  # whole numbers have it by chance
                raise Refusal(
                    f"{called(list(columns)[at])} has a variance of exactly 1 within the classes, "
                    "as if a discriminant analysis of these rows had made it.",
                    *_REMEDY,
                )
    if within.all():
        scores = np.sqrt((len(y) - n_means) * np.log1p(between / within))
        # With more classes a score is the length of a vector, which varies less.
        noise = 1 if n_means == 2 else 0.7
        # So does the root of a count, which is the score of an indicator that fixes the class.
        if np.mean(table == np.median(table, axis=0), axis=0).max() > 0.8:
            noise = 0.5
        if _are_cut_off(scores, rest / np.sqrt(within), noise):
            raise Refusal(
                "The weakest columns all follow the target equally well, far beyond chance, as if "
                "they had been selected from more by the targets of these rows.",
                *_REMEDY,
            )


def _columns(sample: Sample) -> dict[Any, np.ndarray]:
    """Words are selected too, though few rows have each."""
    if not is_sparse(sample.X) or len(sample.y) > _MOST_ROWS:
        return sample.columns()
    first = np.arange(min(sample.X.shape[1], _MOST_COLUMNS))
    return dict(enumerate(select_columns(sample.X, first).toarray().T.astype(np.float64)))


def _is_spread(values: np.ndarray) -> bool:
    """One far value would fix a column's score."""
    if values.dtype.kind != "f" or np.isnan(values).mean() > 0.2:
        return False
    if not 1e-100 < np.nanmax(abs(values)) < 1e100:
        return False
    squares = (values - np.nanmean(values)) ** 2
    return bool(np.nanmax(squares) < max(0.3, 15 / len(values)) * np.nansum(squares))


def _are_cut_off(scores: Floats, rest: Floats, noise: float) -> bool:
    """`rest` has what the target leaves of each column, with a length of 1."""
    # The indicators of a design share a few scores, which count once. Words share many.
    order = np.unique(scores.round(9), return_index=True)[1]
    if len(order) >= 2 * ENOUGH_VALUES:
        order = np.argsort(scores, kind="stable")
    # A few columns, such as age and sex, may have been added to the selected ones.
    gaps = np.flatnonzero(np.diff(scores[order[: len(order) // 5 + 1]]) > _WIDE_GAP)
    order = order[gaps.max(initial=-1) + 1 :][:_MOST_COLUMNS]
    if len(order) < _FEWEST_COLUMNS or not _LOWEST_CUT < scores[order[0]] < _HIGHEST_CUT:
        return False
    # Columns that go together have much the same score by nature.
    alike = abs(rest[:, order].T @ rest[:, order]) - np.eye(len(order))
    kept: list[int] = []
    for at in range(len(order)):
        if alike[at, kept].max(initial=0) < _MOST_ALIKE:
            kept.append(at)
    noise *= np.sqrt(1 - alike[np.ix_(kept, kept)].max(axis=1).mean())
    spans = (scores[order[kept]] - scores[order[0]]) / noise
    return len(kept) >= _FEWEST_COLUMNS and any(
        _chance_of_crowding(count, spans[count - 1], len(kept)) < _NO_ACCIDENT
        for count in (len(kept) // 2, len(kept) * 9 // 10)
    )


def _chance_of_crowding(count: int, span: float, n_scores: int) -> float:
    """Return the chance that the lowest `count` lie within the span, if all have one mean."""
    lowest = np.linspace(-7, 4, 221)
    above = ndtr(-lowest)
    weights = -np.diff(above**n_scores)
    chances = bdtrc(count - 2, n_scores - 1, 1 - ndtr(-lowest - span) / above)
    return float(weights @ chances[1:])
