"""Telling the row of column names from the titles above it and the data below it."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pytsvm._columns import category_key, clean, is_missing, name_key, quoted, text_key
from pytsvm.io.tables._dataset import Schema
from pytsvm.io.tables._fields import Row
from pytsvm.io.tables._grammar import is_number, is_value
from pytsvm.io.tables._reading import Reading

_TOP_ROWS = 100  # the header is looked for among these
_SAMPLE_COLUMNS = 60  # at each end
UNIT = re.compile(r"|[(\[].*[)\]]|[-%°$€£µ].{0,3}|\w{1,4}/\w{1,4}|[kmcµ]?[gmsl]|y(ea)?rs?|units?")


class Votes(NamedTuple):
    """How the cells of a row compare with the columns below them."""

    words: int  # words above numbers or dates
    known: int  # categories that occur again
    for_data: int  # those, and numbers or dates above such
    for_names: int  # the words, and texts that never occur again above a few categories


class Profile:
    """What each column usually holds, judged from a sample of the rows."""

    def __init__(self, rows: Sequence[Row], width: int, missing: Sequence[str]) -> None:
        self.width, self.fractional = width, False
        self._missing = {text_key(text) for text in missing}
        self._rows = [row.cells for row in rows if len(row.cells) == width]
        self._sampled = [j for j in range(width) if min(j, width - 1 - j) < _SAMPLE_COLUMNS]
        self.counts = functools.cache(self._counts)
        self.of_values: set[int] = set()
        few, n_filled = self._rows[:: len(self._rows) // 50 + 1], {}
        for j in self._sampled:
            texts = [text for row in few if not self._is_gap(text := clean(row[j]))]
            n_filled[j] = len(texts)
            # The later half is clear of titles and names, even in a short file.
            later = texts[len(texts) // 2 :]
            if later and sum(map(is_value, later)) >= len(later) / 2:
                self.of_values.add(j)
                self.fractional |= all(re.search(r"[.,]\d", text) for text in later)
        # Stray cells to the right do not widen the table.
        end = max((j for j in n_filled if n_filled[j] >= len(few) / 2), default=width)
        self.filled = {j for j in n_filled if n_filled[j] and j <= end}

    def _counts(self, j: int) -> Counter[str]:
        texts = (clean(row[j]) for row in self._rows if j < self.width)
        return Counter(text_key(text) for text in texts if not self._is_gap(text))

    def _is_gap(self, text: str) -> bool:
        return is_missing(text, True) or (bool(self._missing) and text_key(text) in self._missing)

    def votes(self, row: Row) -> Votes:
        values = words = known = unknown = 0
        for j in self._sampled:
            if j >= len(row.cells) or self._is_gap(text := clean(row.cells[j])):
                continue
            if j in self.of_values:
                if is_value(text):
                    values += 1
                else:
                    words += 1
            elif (counts := self.counts(j))[text_key(text)] > 1 and len(row.cells) == self.width:
                known += 1
            elif sum(count for count in counts.values() if count > 1) >= 0.6 * counts.total():
                unknown += 1
        return Votes(words, known, values + known, words + unknown)

    def is_full(self, row: Row) -> bool:
        """Return whether the row reaches across the table, as a title does not."""
        filled = [j for j in self.filled if j < len(row.cells) and row.cells[j].strip()]
        reaches_the_end = max(self.filled, default=0) in filled
        return len(filled) > len(self.filled) / 2 or (reaches_the_end and len(filled) > 1)

    def is_data(self, row: Row) -> bool:
        votes = self.votes(row)
        return self.is_full(row) and votes.for_data > 0 and votes.for_data >= votes.words


class Expected:
    """What a model's columns say about a row. What the model could read is never a header."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._gaps = set(map(text_key, reading.missing))
        self._schema = reading.schema or Schema(0)
        self._named = {
            name_key(name): self._schema.kind(j) for j, name in enumerate(reading.model_names)
        }

    def has_names(self, row: Row) -> bool:
        """Return whether the row has most of the names, or all of them if they are numbers."""
        found = self._named.keys() & (name_key(cell.lstrip("# ")) for cell in row.cells)
        is_most = len(found) > len(self._named) / 2
        return is_most and (len(found) == len(self._named) or not all(map(is_value, found)))

    def fits(self, row: Row) -> bool:
        """Return whether the row has enough cells, and enough that are not words."""
        texts = (t for t in map(clean, row.cells) if not is_value(t) and not is_missing(t, True))
        n_spare = len(row.cells) - self._schema.n_features
        n_words = sum(text_key(text) not in self._gaps for text in texts)
        return n_spare >= 0 and n_words <= n_spare + self._schema.count("text")

    def knows(self, row: Row) -> bool:
        """Return whether the names in the row could as well be numbers or known categories."""
        names = (clean(cell) for cell in row.cells if name_key(cell) in self._named)
        known = self._schema.categories
        return self.fits(row) and all(is_value(name) or text_key(name) in known for name in names)

    def value_columns(self, header: Row, profile: Profile) -> set[int]:
        """Return the places of the columns of numbers or dates."""
        if len(header.cells) != profile.width:  # it is not yet known which name is whose
            return profile.of_values
        names = enumerate(map(name_key, header.cells))
        found = {j for j, name in names if self._named.get(name, "text") != "text"}
        return found if self._named else profile.of_values

    def _has_labels(self, row: Row, profile: Profile) -> bool:
        """Return whether the row has the labels of the model's frame, such as years."""
        labels = set(map(category_key, self._schema.labels or ()))
        could_be_data = labels <= set(map(str, range(len(labels) + 1))) and not profile.fractional
        return bool(labels) and labels <= set(map(category_key, row.cells)) and not could_be_data

    def find_header(self, rows: Sequence[Row], profile: Profile) -> Row | None:
        for i, named in enumerate(rows[:_TOP_ROWS] if self._named else ()):
            if self.has_names(named) and (i == 0 or not self.knows(named)):
                return named
        row = next((row for row in rows[:-1] if len(row.cells) == profile.width), None)
        if row is None or not (self.fits(row) or any(is_value(clean(c)) for c in row.cells)):
            return row
        if self._has_labels(row, profile):
            return row
        if "columns" not in self._reading.source:  # the model has not seen a table
            return row if _has_numbers_as_names(row, profile, True) else None
        # pandas names the columns of an array 0, 1, 2. A shorter row may well hold such values.
        if row.cells[:4] == ["0", "1", "2", "3"] or (
            row.cells == ["0", "1", "2"][: profile.width] and profile.fractional
        ):
            raise ambiguous_header(row)
        return None


def find_header(rows: Sequence[Row], profile: Profile) -> Row | None:
    """Return the row of names, if there is one."""
    top = rows[:_TOP_ROWS]
    first_data = next((i for i, row in enumerate(top) if profile.is_data(row)), None)
    above = [row for row in top[:first_data] if profile.is_full(row)]
    if first_data is None:  # no numbers and no repeats: the file is tiny, or all free text
        if len(top) > 1 and above and profile.width > 1:
            raise ambiguous_header(above[0])
        return top[0] if len(top) == 1 else None
    if named := [row for row in above if profile.votes(row).for_names]:
        whole = [top.index(row) for row in named if len(row.cells) == profile.width]
        header = top[_best_of(top, whole)] if whole else named[-1]
        _check_later_names(header, rows, first_data, profile)
        return header
    if above and len(above[0].cells) == profile.width:
        raise ambiguous_header(above[0])
    row = top[first_data]
    if _has_categories_as_names(row, profile) or _has_numbers_as_names(row, profile, False):
        return row
    return None


def ambiguous_header(row: Row) -> ValueError:
    cells, ways = quoted(", ".join(row.cells)), f"--header {row.line} or --no-header"
    return ValueError(f"line {row.line} ({cells}) could be names or data. Say which with {ways}")


def _best_of(top: Sequence[Row], candidates: list[int]) -> int:
    """Choose among rows of words: export details, names of groups, column names and units."""

    def distinct_names(i: int) -> int:
        names = [clean(cell) for cell in top[i].cells]
        are_units = sum(bool(UNIT.fullmatch(name)) for name in names) > len(names) / 2
        return 0 if are_units and i != candidates[0] else len(set(names) - {""})

    most = max(map(distinct_names, candidates))
    best = [i for i in candidates if distinct_names(i) == most]
    # An empty line, or a first cell such as "Exported:", sets details apart from the table.
    while len(best) > 1 and (
        top[best[1]].line - top[best[0]].line > best[1] - best[0]
        or top[best[0]].cells[0].strip().endswith(":")
    ):
        best.pop(0)
    if len(best) > 1:
        raise _rival_headers(top[best[0]], top[best[1]])
    return best[0]


def _check_later_names(header: Row, rows: Sequence[Row], first_data: int, profile: Profile) -> None:
    """A summary with names of its own may stand above the table, apart from it."""
    for i in range(first_data + 1, min(len(rows) // 2, _TOP_ROWS)):
        row = rows[i]
        if row.line > rows[i - 1].line + 1 and profile.is_full(row):
            votes = profile.votes(row)
            are_names = votes.words and votes.for_names > 1 and votes.for_data == votes.known
            if are_names and [*map(name_key, row.cells)] != [*map(name_key, header.cells)]:
                raise _rival_headers(header, row)


def _rival_headers(one: Row, other: Row) -> ValueError:
    return ValueError(
        f"lines {one.line} and {other.line} could both be the names. Say which with --header"
    )


def _has_categories_as_names(row: Row, profile: Profile) -> bool:
    """Decide on a first row with only words above the numbers, and some known categories.

    A column's name may be one of its values. One odd cell may be a slip in a row of data, but
    several, and no fewer than the known ones, are names.
    """
    votes = profile.votes(row)
    has_values = votes.for_data > votes.known
    if has_values or not votes.words or len(row.cells) != profile.width:
        return False
    if votes.for_names >= max(2, votes.known):
        return True
    raise ambiguous_header(row)


def _has_numbers_as_names(row: Row, profile: Profile, for_model: bool) -> bool:
    """Decide on a first row that is mostly like data: names may be 0, 1, 2 or years."""
    votes = profile.votes(row)
    if len(row.cells) != profile.width or votes.known > votes.for_names:
        return False
    numbers = [text for cell in row.cells if is_number(text := clean(cell))]
    counting = [str(k) for k in range(len(numbers) + 1)]
    if len(numbers) > 1 and numbers in (counting[:-1], counting[1:]):
        last = profile.width - 1
        is_new_class = profile.counts(last)[text_key(row.cells[last])] == 1 and not for_model
        if votes.for_names or len(numbers) > 5 or (is_new_class and profile.fractional):
            return True
        if profile.fractional or is_new_class:
            raise ambiguous_header(row)
    if not for_model and (votes.words or votes.for_names > votes.known):
        raise ambiguous_header(row)
    return False
