"""Which character sets a text's fields apart, judged from its first lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytsvm._columns import is_missing
from pytsvm.io.tables._fields import SEPARATOR_NAMES, Line, Row, split, usual_width
from pytsvm.io.tables._grammar import is_number
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables.settle._header import Expected

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED_LINE = re.compile(r'"[^"]*(?:""[^"]*)*"')
_BY_NAME = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_known: bool  # from an option, the file or a model, and not by a guess
    first_line: int  # 2 after Excel's "sep=;"
    is_padded: bool  # the lines end in semicolons that set no fields apart
    is_wrapped: bool  # each whole line is in quotation marks
    quotes_first_column: bool
    keeps_empty_lines: bool  # where a row has one field, an empty line is a row with a gap


def settle_dialect(top: list[Line], reading: Reading) -> Dialect:
    known, first_line = reading.options.separator, 1
    if top and top[0][0] == 1 and (hint := _EXCEL_HINT.fullmatch(top[0][1])):
        known, first_line, top = known or hint[1], 2, top[1:]
    is_padded = ";" not in (known, reading.source.get("separator")) and _is_padded(top)
    if is_padded:
        top = list(unpadded(top))
    is_one_column = reading.schema is not None and reading.schema.n_features == 1
    # A spreadsheet that took each line for one cell puts the whole line in quotes on saving.
    # One separator may be part of a single value, such as "1,5".
    has_fields = bool(top) and not is_one_column and len(re.findall("[,;\t]", top[0][1])) > 1
    is_wrapped = has_fields and all(_QUOTED_LINE.fullmatch(line) for _, line in top)
    if is_wrapped:
        top = list(unwrapped(top))

    known = known or _models_separator(top, reading)
    separator = _BY_NAME.get(known, known) if known else _likeliest_separator(top)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"--separator takes one character, 'tab' or 'space', not {known!r}")
    return Dialect(
        separator,
        is_known=bool(known),
        first_line=first_line,
        is_padded=is_padded,
        is_wrapped=is_wrapped,
        quotes_first_column=all(line.startswith('"') for _, line in top[-5:]),
        keeps_empty_lines=is_one_column and not any(separator in line for _, line in top),
    )


def _is_padded(top: list[Line]) -> bool:
    """A spreadsheet that splits at semicolons pads each line, on saving, to the widest one."""
    fits = [line.endswith(";") and ";" not in line.rstrip(";") for _, line in top]
    return bool(fits) and fits[0] and "," in top[0][1] and sum(fits) >= 0.8 * len(fits)


def unpadded(blocks: Iterable[Line]) -> Iterator[Line]:
    for number, block in blocks:
        yield number, "\n".join(line.rstrip(";") for line in block.split("\n"))


def unwrapped(lines: Iterable[Line]) -> Iterator[Line]:
    for number, line in lines:
        yield number, line[1:-1].replace('""', '"') if line.startswith('"') else line


def _trial(sample: list[Line], separator: str) -> list[Row]:
    try:
        return list(split(sample, separator))
    except ValueError:  # a fault in the quotation marks is reported once the separator is settled
        return list(split(((n, re.sub('"[^"]*"|"', "x", s)) for n, s in sample), separator))


def _models_separator(sample: list[Line], reading: Reading) -> str | None:
    """Return the one that sets a model's names apart, or else the training file's, if it fits."""
    stored, expected = reading.source.get("separator"), Expected(reading)
    if reading.model_names:
        for separator in filter(None, (stored, *SEPARATOR_NAMES)):
            if any(map(expected.has_names, _trial(sample[:100], separator))):
                return separator
    return stored if stored and any(map(expected.fits, _trial(sample, stored))) else None


@dataclass
class _Candidate:
    """A separator, the lines that it splits into the usual number of fields, and some fields."""

    mark: str
    lines: set[int]
    cells: list[str]


def _likeliest_separator(sample: list[Line]) -> str:
    candidates = []
    for mark in SEPARATOR_NAMES:
        rows = _trial(sample, mark) if any(mark in line for _, line in sample) else []
        width = usual_width([row for row in rows if len(row.cells) > 1])
        regular = [row for row in rows if len(row.cells) == width]
        if width > 1 and len(regular) >= len(rows) / 4:
            cells = [cell.strip() for row in regular[-20:] for cell in row.cells[:200]]
            candidates.append(_Candidate(mark, {row.line for row in regular}, cells))
    outer = [c for c in candidates if not any(_is_inside(c, other) for other in candidates)]
    if not outer:
        return ","
    most = max(len(candidate.lines) for candidate in outer)
    close = [candidate for candidate in outer if len(candidate.lines) >= 0.6 * most]
    return max(close, key=lambda c: (_share_of_numbers(c.cells), len(c.lines))).mark


def _share_of_numbers(cells: list[str]) -> float:
    return sum(map(is_number, cells)) / len(cells)


def _is_inside(inner: _Candidate, outer: _Candidate) -> bool:
    """Return whether one mark occurs only within the fields that the other sets apart."""
    if inner is outer or len(outer.lines) < 0.6 * len(inner.lines):
        return False
    if inner.mark == " " and outer.mark == "\t":
        if len(outer.lines) == len(inner.lines):
            return not any(map(_is_several_numbers, outer.cells))
        return len(outer.lines) > len(inner.lines)
    if inner.mark == " ":
        return any(outer.mark in cell and not is_number(cell) for cell in inner.cells)
    if inner.mark == "," and all(is_number(cell) for cell in outer.cells if "," in cell):
        return True
    return outer.mark not in ", " and inner.lines < outer.lines


def _is_several_numbers(cell: str) -> bool:
    parts = cell.split()
    are_numbers = all(is_number(part) or is_missing(part) for part in parts)
    return len(parts) > 1 and are_numbers and not is_number(cell)
