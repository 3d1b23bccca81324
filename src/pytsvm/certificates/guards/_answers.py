"""Sets rows apart by how many of their answers differ, be those words, ratings or yes and no."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats, Indices, cached_attribute
from pytsvm.certificates.guards._examined import FEWEST_MEASURED, Examined, ranks

_FEWEST_QUESTIONS, _MOST_TRIED = 8, 100
# With this many differences added, one more is never a wide gap.
_ADDED = 3


class Answers(Examined):
    """Its table numbers each column's values from 0. A squared distance counts differences."""

    @cached_attribute
    def measurements(self) -> Floats:
        """Another text is one difference, and so is each step along a scale."""
        blocks = []
        for codes, is_text in zip(self.table.T[:, :, None], self.is_text, strict=True):
            values = np.arange(codes.max() + 1)
            blocks.append((codes == values) / np.sqrt(2) if is_text else codes > values[:-1])
        return np.hstack(blocks, dtype=np.float64)

    @cached_attribute
    def are_mostly_zeros(self) -> bool:
        """Judge by the commonest answers, which among yes and no always are half."""
        shares = [np.bincount(codes.astype(np.intp)).max() / len(codes) for codes in self.table.T]
        return bool(np.mean(shares) > 0.75)

    def for_gaps(self, squares: Floats) -> Floats:
        return (squares + _ADDED) ** 2


def as_answers(rows: Examined) -> Iterator[Answers]:
    """Yield the lasting columns of few values, if they are many: as texts, and then as they are."""
    is_coarse = (rows.n_values > 1) & (rows.n_values < FEWEST_MEASURED)
    if is_coarse.sum() < _FEWEST_QUESTIONS:
        return
    codes = np.column_stack([*map(ranks, rows.table[:, is_coarse].T)])
    is_kept = are_lasting(codes)
    table = codes[:, is_kept].astype(np.float64)
    # Rows that agree in all of them have a sign of their own.
    if is_kept.sum() < _FEWEST_QUESTIONS or 2 * len(np.unique(table, axis=0)) < len(table):
        return
    is_scale = ~rows.is_text[is_coarse][is_kept] & (table.max(axis=0) > 1)
    for is_text in [np.ones_like(is_scale), ~is_scale][: 1 + int(is_scale.any())]:
        yield Answers(table, is_text, rows.y, rows.has_classes, rows.owners, rows.share)


def are_lasting(codes: Indices) -> NDArray[np.bool_]:
    """Mark the columns, but for those in which rows that are otherwise most alike often differ."""
    tried, columns = np.arange(min(len(codes), _MOST_TRIED)), codes.T.astype(np.int8)
    n_equal = np.zeros((len(tried), len(codes)), dtype=np.int8)
    for column in columns:
        n_equal += column[tried, None] == column
    n_equal[tried, tried] = -1
    shares = np.mean(codes[tried] != codes[n_equal.argmax(axis=1)], axis=0)
    return shares < 0.2 + 2 * np.median(shares)
