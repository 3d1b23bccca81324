"""The cells of an Excel sheet, as text."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from pytsvm._columns import listed, quoted, text_key
from pytsvm.io.tables._fields import Row
from pytsvm.io.tables._grammar import TWO_READINGS
from pytsvm.io.tables._reading import Reading, check_limit
from pytsvm.io.tables.apply._cells import Batch

# A cell with a formula: its column, its row, its other attributes, and any stored result.
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_ASKS_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_MERGED_DOWN = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_COLUMN_FORMAT = re.compile(rb"<(?:\w+:)?col [^<>]*")
_LONGEST_GAP = 200  # more empty rows or columns than this are no part of a table
_TOP_ROWS = 200
_DAY_ZERO, _MONTH_ONE = datetime.datetime(1899, 12, 31), datetime.datetime(1900, 2, 1)


class _Filled(NamedTuple):
    """The cells of a row that hold a value."""

    line: int
    places: list[int]
    texts: list[str]


class Sheet:
    """The rows of the wanted sheet; by default, of the first that holds a table."""

    dialect = None

    def __init__(self, stream: IO[bytes], reading: Reading) -> None:
        try:
            import openpyxl
        except ImportError as error:
            raise ValueError("reading Excel needs openpyxl: pip install 'pytsvm[excel]'") from error
        with warnings.catch_warnings():
            # These are about styles and extensions, which do not change a value.
            warnings.filterwarnings("ignore", module="openpyxl")
            try:
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                sheet, rows = _choose_sheet(book.worksheets, reading)
                filled = [row for row in rows if row.line not in reading.options.skip_lines]
                source = sheet._get_source().read()
            except (KeyError, IndexError, TypeError, SyntaxError, OSError) as error:
                raise ValueError(f"it is a damaged Excel workbook ({error})") from error
        _check_formulas(source, zipfile.ZipFile(stream).read("xl/workbook.xml"))
        self.title: str = sheet.title
        self._rows, columns = _as_grid(_with_merged_cells(filled, source), reading)
        self.hidden = {columns[j] for j in _hidden_columns(source) if j in columns}

    def head(self, header: int) -> list[Row]:
        return self._rows

    def most_cells(self, start: int, width: int) -> int:
        return len(self._rows) * width

    def batches(self, start: int, width: int) -> Iterator[Batch]:
        yield Batch([row for row in self._rows if row.line >= start])


def _check_formulas(sheet: bytes, workbook: bytes) -> None:
    """Refuse formulas that a program has written, and nothing has calculated.

    Such a program stores no result, or stores 0 and asks that the workbook be calculated.
    """
    way_out = "Open the workbook in a spreadsheet program, recalculate it and save it again"
    first_rows: dict[bytes, bytes] = {}
    with_results = set()
    for match in _FORMULA.finditer(sheet):
        column, row, attributes, result = match.groups()
        if not result and b't="str"' not in attributes:  # that type marks the empty text
            raise ValueError(
                f"cell {(column + row).decode()} is a formula with no result. {way_out}"
            )
        first_rows.setdefault(column, row)
        if result not in (b"0", b"0.0"):
            with_results.add(column)
    zeros = [column + row for column, row in first_rows.items() if column not in with_results]
    if zeros and _ASKS_TO_BE_CALCULATED.search(workbook):
        cell = zeros[0].decode()
        raise ValueError(f"cell {cell} is a formula that nothing has calculated. {way_out}")


def _filled_rows(sheet: Any, reading: Reading) -> Iterator[_Filled]:
    sheet.reset_dimensions()  # the size that a sheet states is often wrong
    mark = reading.options.decimal or "."
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if n_filled := len(row) - row.count(None):
            # Formatting adds empty cells to the end of a row, which need not be looked at.
            filled = (j for j, value in enumerate(row) if value is not None)
            places = list(itertools.islice(filled, n_filled))
            yield _Filled(line, places, [_as_text(row[j], mark) for j in places])


def _with_merged_cells(rows: list[_Filled], sheet: bytes) -> list[_Filled]:
    """A cell that is merged down a column is stored once, and stands in each of those rows."""
    from openpyxl.utils import column_index_from_string

    ends = {
        (int(top), column_index_from_string(column.decode()) - 1): int(bottom)
        for column, top, bottom in _MERGED_DOWN.findall(sheet)
    }
    if not ends:
        return rows
    check_limit("cells", len(rows) * len({j for _, j in ends}))
    filled, above = [], dict[int, tuple[str, int]]()
    for line, places, texts in rows:
        own = dict(zip(places, texts, strict=True))
        above = {j: (text, end) for j, (text, end) in above.items() if line <= end}
        cells = {j: text for j, (text, _) in above.items()} | own
        above |= {j: (own[j], ends[line, j]) for j in own if (line, j) in ends}
        filled.append(_Filled(line, sorted(cells), [cells[j] for j in sorted(cells)]))
    return filled


def _hidden_columns(sheet: bytes) -> Iterator[int]:
    end = 0
    for tag in _COLUMN_FORMAT.findall(sheet):
        values = dict(re.findall(rb' (min|max|hidden)="(\d{1,5}|true)"', tag))
        if values.get(b"hidden", b"0") != b"0":
            start, end = max(end, int(values[b"min"]) - 1), max(end, int(values[b"max"]))
            yield from range(start, end)


def _as_grid(rows: list[_Filled], reading: Reading) -> tuple[list[Row], dict[int, int]]:
    """Return rows of one width, without long gaps or the stray cells beyond those.

    With them comes the place in those rows of each column of the sheet.
    """
    from openpyxl.utils import get_column_letter

    counts = Counter(itertools.chain.from_iterable(row.places for row in rows))
    columns: dict[int, int] = {}
    last, width = -1, 0
    for j in sorted(counts):
        if j - last <= _LONGEST_GAP:
            width += j - last
        elif not columns or counts[j] > len(rows) / 2:
            width += 1
        else:
            continue
        columns[j], last = width - 1, j
    check_limit("cells", len(rows) * width)

    grid: list[Row] = []
    strays = []
    for line, places, texts in rows:
        is_far = bool(grid) and line - grid[-1].line > _LONGEST_GAP
        is_stray = is_far and len(places) == 1 and width > 1
        cells = [""] * width
        for j, text in zip(places, texts, strict=True):
            if j in columns and not is_stray:
                cells[columns[j]] = text
            else:
                strays.append(f"{get_column_letter(j + 1)}{line}")
        if not any(cells):
            continue
        if grid and reading.schema and not is_far:  # to a model, an empty row is a row of gaps
            empty = sorted(set(range(grid[-1].line + 1, line)) - set(reading.options.skip_lines))
            check_limit("cells", (len(grid) + len(empty)) * width)
            grid += [Row(number, [""] * width) for number in empty]
        grid.append(Row(line, cells))
    if strays:
        reading.remark(f"Left out what stands far from the table, in {listed(strays, 5)}")
    return grid, columns


def _choose_sheet(sheets: list[Any], reading: Reading) -> tuple[Any, Iterator[_Filled]]:
    if (wanted := reading.options.sheet) is not None:
        for sheet in sheets:
            if text_key(sheet.title) == text_key(str(wanted)):
                return sheet, _filled_rows(sheet, reading)
        names = listed([quoted(sheet.title) for sheet in sheets])
        raise ValueError(f"--sheet {quoted(wanted)} is not one of {names}")

    tables, sizes = [], []
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            rows = _filled_rows(sheet, reading)
            top = list(itertools.islice(rows, _TOP_ROWS))
            if sum(len(row.places) > 1 for row in top) > 1:
                tables.append((sheet, itertools.chain(top, rows)))
                sizes.append(sum(len(row.places) for row in top))
    if not tables:
        return sheets[0], _filled_rows(sheets[0], reading)
    first, *others = (quoted(sheet.title) for sheet, _ in tables)
    if 2 * sizes[0] < max(sizes):  # the first may be a cover or a summary
        raise ValueError(f"its sheets {first}, {listed(others)} hold tables. Name one with --sheet")
    if others:
        reading.remark(f"Read sheet {first} and not {listed(others)} (see --sheet)")
    return tables[0]


def _as_text(value: object, mark: str) -> str:
    """A stored number gets the decimal `mark` that was stated for those among the texts."""
    # Under the format h:mm, a duration of over a day is stored as a time early in 1900.
    if isinstance(value, datetime.datetime) and _DAY_ZERO < value < _MONTH_ONE:
        value = value - _DAY_ZERO if value.hour or value.minute else value
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    text = str(value)
    if not isinstance(value, float):
        return text
    # A stored number has one meaning, and a fourth decimal keeps it from looking like thousands.
    return (text + "0" if TWO_READINGS.fullmatch(text) else text).replace(".", mark)
