"""Sets rows apart by how many of their answers differ, be those words, ratings or yes and no."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats, Indices, cached_attribute
from pytsvm.certificates.guards._examined import FEWEST_MEASURED, Examined, ranks

Mask = NDArray[np.bool_]

_MOST_TRIED = 100
# With this many differences added, one more is never a wide gap. One change of a category may
# differ in several indicators, so it takes more where no target bears the sign out.
_ADDED, _ADDED_ALONE = 3, 8
# Of a chi-squared statistic over its degrees of freedom: the most that counts, and a clear mean.
_MOST_EXCESS, _CLEAR_EXCESS = 5, 1.4
_BY_NATURE = 12  # beyond this the two are related, as a make and a body are


class Answers(Examined):
    """Its table numbers each column's values from 0. A squared distance counts differences."""

    are_mostly_zeros = False

    @cached_attribute
    def _blocks(self) -> list[Floats]:
        """Another text is one difference, and so is each step along a scale."""
        blocks = []
        for codes, is_text in zip(self.table.T[:, :, None], self.is_text, strict=True):
            values = np.arange(np.nanmax(codes) + 1)
            blocks.append((codes == values) / np.sqrt(2) if is_text else codes > values[:-1])
        return blocks

    @cached_attribute
    def measurements(self) -> Floats:
        return np.hstack(self._blocks, dtype=np.float64)

    @cached_attribute
    def gaps(self) -> Mask:
        return np.repeat(np.isnan(self.table), [own.shape[1] for own in self._blocks], axis=1)

    def for_gaps(self, squares: Floats) -> Floats:
        return (squares + (_ADDED if self.has_targets else _ADDED_ALONE)) ** 2


class Profiles(Examined):
    """Its table has the points themselves: some answers, beside some ranked measurements."""

    are_mostly_zeros = False

    @cached_attribute
    def measurements(self) -> Floats:
        return np.nan_to_num(self.table)


def as_answers(rows: Examined, fewest: int) -> Iterator[Answers]:
    """Yield the lasting columns of few values, if so many: as texts, and then as they are."""
    is_coarse = (rows.n_values > 1) & (rows.n_values < FEWEST_MEASURED)
    if is_coarse.sum() < fewest:
        return
    codes = np.column_stack([*map(ranks, rows.table[:, is_coarse].T)])
    for is_kept in lasting_columns(codes, fewest):
        table = np.where(np.isnan(rows.table[:, is_coarse]), np.nan, codes)[:, is_kept]
        is_scale = ~rows.is_text[is_coarse][is_kept] & (np.nanmax(table, axis=0) > 1)
        for is_text in [np.ones_like(is_scale), ~is_scale][: 1 + int(is_scale.any())]:
            yield Answers(table, is_text, rows.y, rows.has_classes, rows.owners, rows.share)


def lasting_columns(codes: Indices, fewest: int) -> Iterator[Mask]:
    """Yield guesses at the columns that stay the same from visit to visit, if they are so many."""
    first = _agree_in_near_rows(codes)
    if first.sum() >= fewest:
        yield first
    # Where most columns vary, the nearest rows are strangers.
    if (second := _go_together(codes)).sum() >= fewest:
        second[second] = _agree_in_near_rows(codes[:, second])
        if second.sum() >= fewest and not np.array_equal(first, second):
            yield second


def _go_together(codes: Indices) -> Mask:
    """Even unrelated traits seem related if each subject is counted several times."""
    sizes = codes.max(axis=0) + 1
    starts = np.cumsum(sizes) - sizes
    indicators = np.zeros((len(codes), sizes.sum()), dtype=np.float32)
    np.put_along_axis(indicators, codes + starts, 1, axis=1)
    counts = (indicators.T @ indicators).astype(np.float64)
    expected = np.outer(counts.diagonal(), counts.diagonal()) / len(codes)
    terms = (counts - expected) ** 2 / expected
    squares = np.add.reduceat(np.add.reduceat(terms, starts, axis=0), starts, axis=1)
    excess = squares / np.outer(sizes - 1, sizes - 1)
    excess = np.where(excess > _BY_NATURE, 1, np.minimum(excess, _MOST_EXCESS))
    means = (excess.sum(axis=1) - excess.diagonal()) / (len(sizes) - 1)
    return np.asarray(means > max(_CLEAR_EXCESS, (1 + means.max()) / 2.3))


def _agree_in_near_rows(codes: Indices) -> Mask:
    """Mark the columns, but for those in which rows that are otherwise most alike often differ."""
    tried, columns = np.arange(min(len(codes), _MOST_TRIED)), codes.T.astype(np.int8)
    n_equal = np.zeros((len(tried), len(codes)), dtype=np.int8)
    for column in columns:
        n_equal += column[tried, None] == column
    n_equal[tried, tried] = -1
    shares = np.mean(codes[tried] != codes[n_equal.argmax(axis=1)], axis=0)
    return shares < 0.2 + 2 * np.median(shares)
