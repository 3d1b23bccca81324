"""Refuses a hold-out on just the rows to which a scaler or a vocabulary was fitted.

Such a step is fitted to the training rows, or to the whole table, and leaves its mark on them
alone. So the rows show it, whatever the model is.
"""

import numpy as np

from pytsvm._columns import ENOUGH_VALUES
from pytsvm._support import Floats, Indices, is_sparse
from pytsvm.certificates._assumptions import UNSEEN
from pytsvm.certificates._sample import Sample
from pytsvm.exceptions import Option, Refusal

_NO_ACCIDENT = 1e-3  # standard errors, within which a mean counts as 0
_ROUNDING = 1e-6
_FEWEST_EXTREMES, _FEWEST_MISSED = 8, 20


def refuse_prepared_rows(sample: Sample) -> None:
    if len(sample.y) < ENOUGH_VALUES:
        return
    columns = [own for own in sample.columns().values() if _is_measured(own)]
    if _are_centred(columns, sample.groups):
        sign = "Their columns have a mean of exactly 0, so a scaler"
    elif _span_the_unit(columns):
        sign = "Their columns run from exactly 0 to exactly 1, so a scaler"
    elif is_sparse(sample.X) and _lacks_rare_columns(sample.X.indices, sample.X.shape[1]):
        sign = "They lack the rare and the unused columns that new rows have, so a vocabulary"
    else:
        return
    raise Refusal(
        f"A hold-out needs rows that the model has not seen. {sign} was fitted to just these. "
        "Give other rows, as the step that was fitted to the training rows transforms them. If "
        "the model has learnt from none of these, say ",
        Option("assume", [UNSEEN]),
        ".",
    )


def _is_measured(values: np.ndarray) -> bool:
    if values.dtype.kind != "f" or np.isinf(values).any():
        return False
    present = values[~np.isnan(values)]
    return len(np.unique(present[:1000])) > 2 and 1e-50 < np.ptp(present) < 1e50


def _are_centred(columns: list[Floats], groups: Indices | None) -> bool:
    centred = [own for own in columns if _is_centred(own)]
    if groups is not None:  # each subject may have been scaled by itself
        is_of_one = groups == np.bincount(groups).argmax()
        centred = [own for own in centred if not _is_centred(own[is_of_one])]
    # A design may lay out its values evenly about 0.
    n_uneven = sum(abs(np.nanmean((own / np.nanstd(own)) ** 3)) > _ROUNDING for own in centred)
    return n_uneven >= max(2, len(columns) / 2)


def _is_centred(values: Floats) -> bool:
    return bool(abs(np.nansum(values)) <= _NO_ACCIDENT * np.sqrt(np.nansum(values**2)))


def _span_the_unit(columns: list[Floats]) -> bool:
    """A part of a scaled table lacks some of the single rows that set its columns' ends."""
    extremes = set()
    for values in columns:
        if max(abs(np.nanmin(values)), abs(np.nanmax(values) - 1)) > _ROUNDING:
            return False
        for end in (np.nanmin(values), np.nanmax(values)):
            if len(rows := np.flatnonzero(values == end)) == 1:
                extremes.add(rows[0])
    return len(extremes) >= _FEWEST_EXTREMES


def _lacks_rare_columns(indices: Indices, n_columns: int) -> bool:
    """Return whether the columns' counts of rows stop short, as at a vocabulary's `min_df`.

    For independent rows they are a mixture of Poisson counts. If n(k) columns have the count k,
    then n(k - 1) is expected to be at least k·n(k)² / ((k + 1)·n(k + 1)) (Chao, 1984).
    """
    if len(indices) < n_columns:
        return False
    n = np.bincount(np.bincount(indices, minlength=n_columns))
    k = n.argmax()
    # Words thin out slowly. Columns that a design fills, or that all rows do, have one count.
    if n[k + 2 : 3 * k + 3].sum() <= 2 + n[k] / 100:
        return False
    expected = min(k * n[k] ** 2 / ((k + 1) * (n[k + 1] + 1)), n[k])
    return bool(expected >= max(_FEWEST_MISSED, 5 * n[:k].sum()))
