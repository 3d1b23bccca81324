"""The cells of an Excel sheet, as text."""

import datetime
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import IO, Any

from pytsvm._columns import listed, quoted, text_key
from pytsvm.io.tables._records import Reading, Row, check_limit
from pytsvm.io.tables._values import TWO_READINGS

# A workbook written by a program has formulas that nothing has calculated yet, which openpyxl
# shows as empty cells. A formula whose result is the empty text has the type "str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v></v>|</c>)'
)


def read_sheet(stream: IO[bytes], reading: Reading) -> tuple[list[Row], str]:
    """The rows and the name of the wanted sheet; by default, of the first that holds a table."""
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
            cells, formula = dict(rows), _UNCALCULATED.search(sheet._get_source().read())
        except (KeyError, IndexError, TypeError, SyntaxError, OSError) as error:
            raise ValueError(f"it is a damaged Excel workbook ({error})") from error
    if formula:
        way_out = "Open the workbook in a spreadsheet program and save it again"
        raise ValueError(f"cell {formula[1].decode()} is a formula with no result. {way_out}")
    width = max(map(len, cells.values()), default=0)
    check_limit("cells", len(cells) * width)
    numbers = range(min(cells), max(cells) + 1) if cells and reading.schema else cells
    kept = (n for n in numbers if n not in reading.options.skip_lines)
    return [Row(n, (cells.get(n, []) + [""] * width)[:width]) for n in kept], sheet.title


def _rows(sheet: Any, reading: Reading) -> Iterator[Row]:
    """The rows that hold a value, each without the empty cells that formatting adds to its end."""
    # A model that has learnt times of day as categories is given them as it knows them.
    as_days = not (reading.schema and any(":" in text for text in reading.schema.categories))
    sheet.reset_dimensions()  # the size that a sheet states is often wrong
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if n_filled := len(row) - row.count(None):
            places = (j for j, value in enumerate(row, 1) if value is not None)
            end = max(itertools.islice(places, n_filled))
            yield Row(number, [_as_text(value, as_days) for value in row[:end]])


def _choose_sheet(sheets: list[Any], reading: Reading) -> tuple[Any, Iterator[Row]]:
    if (wanted := reading.options.sheet) is not None:
        for sheet in (s for s in sheets if text_key(s.title) == text_key(str(wanted))):
            return sheet, _rows(sheet, reading)
        names = listed([quoted(sheet.title) for sheet in sheets])
        raise ValueError(f"--sheet {quoted(wanted)} is not one of {names}")
    tables = []
    for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
        top = list(itertools.islice(rows := _rows(sheet, reading), 200))
        if sum(sum(map(bool, row.cells)) > 1 for row in top) > 1:
            tables.append((sheet, itertools.chain(top, rows)))
    if len(tables) > 1:
        first, *others = (quoted(sheet.title) for sheet, _ in tables)
        reading.caution(f"Read sheet {first} and not {listed(others)} (see --sheet)")
    return tables[0] if tables else (sheets[0], _rows(sheets[0], reading))


def _as_text(value: object, as_days: bool) -> str:
    if as_days and isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if as_days and isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    text = "" if value is None else str(value)
    # A stored number has one meaning, and a fourth decimal keeps it from looking like thousands.
    return text + "0" if isinstance(value, float) and TWO_READINGS.fullmatch(text) else text
