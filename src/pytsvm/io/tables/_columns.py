"""The columns of a table, and the tables and matrices that files hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import clean, is_missing, quoted, text_key
from pytsvm._support import cached_attribute
from pytsvm.io.tables._records import Notation, Reading
from pytsvm.io.tables._values import parse_number

Mask: TypeAlias = NDArray[np.bool_]


class TextColumn:
    """A column as its distinct texts. Masks run over those, and `codes` maps rows to them."""

    def __init__(self, codes: Any, cells: Sequence[str], lines: Any, reading: Reading) -> None:
        self.name, self.lines, self.reading, self.written = "", lines, reading, (codes, cells)
        places: dict[str, int] = {}
        self.codes = np.array([places.setdefault(clean(c), len(places)) for c in cells])[codes]
        self.texts, self.counts = list(places), np.bincount(self.codes)
        gaps = self.mask(lambda text: not text)
        if keys := set(map(text_key, reading.missing)):
            gaps |= self.mask(lambda t: keys & {text_key(t), text_key(t.replace(",", "."))})
        parsed = np.array([parse_number(text) for text in self.texts], dtype=object)
        point, comma = np.where(gaps, np.nan, parsed[:, :2].T.astype(np.float64))
        self.under = {".": point, ",": comma}  # each text's value under a decimal mark, or NaN
        self.units, self.numbers = parsed[:, 2].copy(), ~np.isnan(np.fmin(point, comma))
        self.needing = {".": self.numbers & np.isnan(comma), ",": self.numbers & np.isnan(point)}
        self.ambiguous = (point < comma) | (point > comma)
        self.words = self.mask(lambda text: not is_missing(text, True), ~self.numbers & ~gaps)
        self.missing = gaps | self.mask(is_missing, ~self.numbers & (not reading.exact_text))
        self.n_words, self.n_filled = (int(self.counts @ m) for m in (self.words, ~self.missing))
        self.values = np.where(np.isnan(point), comma, point)[self.codes]

    @property
    def text(self) -> "TextColumn":
        return self

    def mask(self, test: Callable[[str], Any], among: Mask | None = None) -> Mask:
        mask = np.ones(len(self.texts), dtype=bool) if among is None else among.copy()
        mask[mask] = [bool(test(self.texts[i])) for i in np.flatnonzero(mask)]
        return mask

    def first(self, mask: Mask, of_rows: bool = False) -> str:
        """Where the first such cell is and what it holds, to start a message."""
        row = (mask if of_rows else mask[self.codes]).argmax()
        text = quoted(self.texts[self.codes[row]])
        return f"line {self.lines[row]}: {text} in column {quoted(self.name)}"

    def refuse(self, mask: Mask, problem: str, way_out: str = "") -> None:
        if mask.any():
            name = quoted(self.name)
            others = "" if self.reading.schema else f", or say --text {name} or --drop {name}"
            way_out = way_out or f"Correct it, or call it a gap with --missing{others}"
            raise ValueError(f"{self.first(mask)} {problem}. {way_out}")


@dataclass(eq=False)
class NumberColumn:
    """A column whose every cell is a gap or a plain number. Its texts are read only if asked."""

    values: NDArray[np.float64]
    mark: str | None  # what it was parsed with; None where every cell is an integer
    shows_mark: bool  # whether some cell is a number under that mark alone
    position: int
    reread: Callable[[int], TextColumn]
    name: str = ""
    n_words = 0

    @cached_attribute
    def n_filled(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def text(self) -> TextColumn:
        column = self.reread(self.position)
        column.name = self.name
        return column


Column: TypeAlias = TextColumn | NumberColumn


@dataclass
class Table:
    """Named columns, as a delimited file, a sheet or an ARFF file holds them."""

    format: str
    columns: list[Column]
    has_header: bool = False
    separator: str | None = None
    declared: dict[Column, Notation] = field(default_factory=dict)
    declared_target: Column | None = None
    declared_unused: Sequence[Column] = ()


class NumericRows(NamedTuple):
    """Numbers whose columns have no names, as LIBSVM and .npz files hold them."""

    format: str
    X: Any
    labels: TextColumn | None
    groups: TextColumn | None
    first_index: int | None = None


def text_column(name: str, cells: Sequence[str], lines: Any, reading: Reading) -> TextColumn:
    column = TextColumn(np.arange(len(cells)), cells, np.asarray(lines), reading)
    column.name = name
    return column
