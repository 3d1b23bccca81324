"""The columns of a table, and the tables and matrices that files hold."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import Kind, clean, has_offset, is_missing, listed, name_key, quoted, text_key
from pytsvm._support import cached_attribute
from pytsvm.io.tables._grammar import parse_number
from pytsvm.io.tables._reading import Reading

Mask: TypeAlias = NDArray[np.bool_]

EXCEL = "Excel"  # how the format of a sheet starts


class Notation(NamedTuple):
    """How a column is written. `form` is None where the file does not show it."""

    kind: Kind
    form: str | None = None  # a decimal mark; or for dates an order such as "dmy", or a pattern
    unit: str | None = None


class TextColumn:
    """A column as its distinct texts. Masks run over those, and `codes` maps rows to them."""

    def __init__(
        self, codes: Any, cells: Sequence[str], lines: Any, reading: Reading, name: str = ""
    ) -> None:
        self.name, self.lines, self.reading = name, lines, reading
        self.written = (codes, cells)
        places: dict[str, int] = {}
        self.codes = np.array([places.setdefault(clean(c), len(places)) for c in cells])[codes]
        self.texts = list(places)
        self.counts = np.bincount(self.codes, minlength=len(places))

        gaps = self.mask(lambda text: not text)
        if keys := set(map(text_key, reading.missing)):
            gaps |= self.mask(lambda t: keys & {text_key(t), text_key(t.replace(",", "."))})
        parsed = np.array([parse_number(text) for text in self.texts], dtype=object)
        point, comma = np.where(gaps, np.nan, parsed[:, :2].T.astype(np.float64))
        self.under = {".": point, ",": comma}  # each text's value under a decimal mark, or NaN
        self.units = parsed[:, 2].copy()
        self.numbers = ~np.isnan(np.fmin(point, comma))
        self.needing = {".": self.numbers & np.isnan(comma), ",": self.numbers & np.isnan(point)}
        self.ambiguous = (point < comma) | (point > comma)
        self.words = self.mask(lambda text: not is_missing(text, True), ~self.numbers & ~gaps)
        self.missing = gaps if reading.exact_text else gaps | self.mask(is_missing, ~self.numbers)
        self.n_words = int(self.counts @ self.words)
        self.n_filled = int(self.counts @ ~self.missing)
        self.values = np.where(np.isnan(point), comma, point)[self.codes]

    @classmethod
    def of(cls, name: str, cells: Sequence[str], lines: Any, reading: Reading) -> "TextColumn":
        """Return the column that has these cells, one for each row."""
        places: dict[str, int] = {}
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells])
        return cls(codes, list(places), np.asarray(lines), reading, name)

    @property
    def text(self) -> "TextColumn":
        return self

    @cached_attribute
    def has_zone(self) -> bool:
        """Whether its dates state their offset from UTC."""
        return any(map(has_offset, self.texts))

    def take(self, rows: slice | Mask) -> "TextColumn":
        codes, cells = self.written
        used, codes = np.unique(codes[rows], return_inverse=True)
        kept = [cells[code] for code in used]
        return TextColumn(codes, kept, self.lines[rows], self.reading, self.name)

    def keep_categories(self, categories: Iterable[str]) -> None:
        """Take a text such as NA for no gap if it is one of these, unless --missing names it."""
        if self.missing.any():
            keys = set(map(text_key, categories)) - {"", *map(text_key, self.reading.missing)}
            self.missing = self.missing & ~self.mask(lambda t: text_key(t) in keys, self.missing)
            self.n_filled = int(self.counts @ ~self.missing)

    def cells(self) -> NDArray[np.object_]:
        """Return each row's text, or None for a gap."""
        texts = np.array(self.texts, dtype=object)
        texts[self.missing] = None
        return texts[self.codes]

    def mask(self, test: Callable[[str], Any], among: Mask | None = None) -> Mask:
        mask = np.ones(len(self.texts), dtype=bool) if among is None else among.copy()
        mask[mask] = [bool(test(self.texts[i])) for i in np.flatnonzero(mask)]
        return mask

    def first(self, mask: Mask, of_rows: bool = False) -> str:
        """Return where the first such cell is and what it holds, to start a message."""
        row = (mask if of_rows else mask[self.codes]).argmax()
        text = quoted(self.texts[self.codes[row]])
        return f"line {self.lines[row]}: {text} in column {quoted(self.name)}"

    def refuse(self, mask: Mask, problem: str, way_out: str = "") -> None:
        """Raise a ValueError for the first of these texts, if there is one."""
        if not mask.any():
            return
        if not way_out:
            way_out = "Correct it, or call it a gap with --missing"
            if not self.reading.schema:
                way_out += f", or say --text {quoted(self.name)} or --drop {quoted(self.name)}"
        raise ValueError(f"{self.first(mask)} {problem}. {way_out}")


@dataclass(eq=False)
class NumberColumn:
    """A column whose every cell is a gap or a plain number. Its texts are read only if asked."""

    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    reread: Callable[[], TextColumn]
    mark: str | None = None  # what it was parsed with; None where no cell has a decimal mark
    shows_mark: bool = False  # whether some cell is a number under that mark alone
    instants: NDArray[np.datetime64] | None = None  # if the file stores it as dates
    has_zone: bool = False  # whether those have one. They are then in UTC.
    name: str = ""
    n_words = 0

    @cached_attribute
    def n_filled(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    @cached_attribute
    def _text(self) -> TextColumn:
        return self.reread()

    @property
    def text(self) -> TextColumn:
        self._text.name = self.name
        return self._text

    def take(self, rows: slice | Mask) -> "NumberColumn":
        return dataclasses.replace(
            self,
            values=self.values[rows],
            lines=self.lines[rows],
            reread=lambda: self.text.take(rows),
            instants=None if self.instants is None else self.instants[rows],
        )


Column: TypeAlias = TextColumn | NumberColumn


def gap_rows(column: Column) -> Mask:
    """Return which rows have a gap, without reading the texts of plain numbers."""
    if isinstance(column, NumberColumn):
        return np.isnan(column.values)
    return column.missing[column.codes]


def has_fractions(column: Column) -> bool:
    return not column.n_words and bool((column.values > np.floor(column.values)).any())


@dataclass
class Table:
    """Named columns. The dictionaries say what a file declares of them, by their places."""

    format: str
    columns: list[Column]
    has_header: bool = False
    separator: str | None = None
    declared: dict[int, Notation] = field(default_factory=dict)
    declared_target: int | None = None
    declared_unused: dict[int, str] = field(default_factory=dict)  # with the reason
    unreadable: dict[int, str] = field(default_factory=dict)  # with the type
    hidden: set[Column] = field(default_factory=set)  # in a sheet
    past_empty: set[Column] = field(default_factory=set)  # those that follow an empty column
    is_last_part: bool = True

    @cached_attribute
    def places(self) -> dict[Column, int]:
        return {column: j for j, column in enumerate(self.columns)}

    @cached_attribute
    def _names(self) -> "Names":
        return Names(self.columns)

    def declared_notation(self, column: Column) -> Notation | None:
        return self.declared.get(self.places.get(column, -1))

    def find(self, wanted: str | int, flag: str) -> Column:
        """Return the column given by name, by Python index, or by a numeral counted from 1."""
        width = len(self.columns)
        if isinstance(wanted, int | np.integer):
            if -width <= wanted < width:
                return self.columns[wanted]
        elif re.fullmatch(r"-?\d{1,9}", str(wanted)) and wanted not in self._names.exact:
            number = int(wanted)
            if 1 <= abs(number) <= width:
                return self.columns[number - 1 if number > 0 else number]
        elif (column := self._names.match(str(wanted))) is not None:
            return column
        names = listed([quoted(column.name) for column in self.columns], 30)
        ways = f"a number from 1 to {width:,}, or one of {names}"
        raise ValueError(f"{flag} {quoted(wanted)} is not a column. Give {ways}")

    def find_all(self, wanted: Iterable[str | int], flag: str) -> set[Column]:
        return {self.find(each, flag) for each in wanted}

    def check_readable(self, columns: Iterable[Column]) -> None:
        for column in columns:
            if type_name := self.unreadable.get(self.places.get(column, -1)):
                name = quoted(column.name)
                raise ValueError(
                    f"column {name} holds {quoted(type_name)}, not numbers, dates or text. Make "
                    f"columns of its parts, or say --drop {name}"
                )


class Names:
    """Finds a column by its name, if need be apart from letter case, spaces and "_"."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.exact = {column.name: column for column in columns}
        self._alike: dict[str, Column | None] = {}
        for name, column in self.exact.items():
            key = name_key(name)
            self._alike[key] = None if key in self._alike else column

    def match(self, name: str) -> Column | None:
        return self.exact.get(name) or self._alike.get(name_key(name))


class NumericRows(NamedTuple):
    """Numbers whose columns have no names, as LIBSVM and .npz files hold them."""

    format: str
    X: Any
    labels: TextColumn | None
    groups: TextColumn | None
    first_index: int | None = None
