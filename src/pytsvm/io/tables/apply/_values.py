"""From columns and their notations to floats, instants and texts.

A row's values depend on that row and the notations alone. Other rows can only get it refused.
"""

import itertools
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from pytsvm._columns import (
    CLOCK,
    HALF_CONVERTED,
    TRUTHS,
    are_half_converted,
    as_times,
    column_kind,
    has_offset,
    is_date,
    orders_of,
    parse_dates,
    quoted,
    text_key,
)
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Mask, Notation, NumberColumn, Table, TextColumn
from pytsvm.io.tables.settle._notation import ASK_FOR_MARK, ASK_FOR_YEAR, shown_forms, usual_unit

_OTHER_MARK = {".": ",", ",": ".", None: ","}
_DITTO = re.compile(r"""(-+ ?)?(["“”„〃]|,,)( ?-+)?|ditto|do\.|dto\.|idem|(same )?as above""")


def apply_notations(
    notations: Mapping[Column, Notation],
    table: Table,
    reading: Reading,
    kept: Collection[Column] = (),
) -> dict[Column, Any]:
    """Return each column's values, with NaN, NaT or None for a gap.

    The numbers of a `kept` column are taken as they stand, in any unit.
    """
    marks = {
        _parsed_with(column, notation.form, table): notation.form
        for column, notation in notations.items()
        if notation.kind == "number"
    }
    commas = None
    if "notation" in reading.source and not reading.options.decimal:
        commas = _rows_with_commas(marks, table, reading)

    values: dict[Column, Any] = {}
    for column, (kind, form, unit) in notations.items():
        if kind == "text":
            check_ditto_marks(column, table, reading)
            values[column] = column.text.cells()
        elif isinstance(column, NumberColumn) and column.instants is not None:
            if kind == "number":
                raise ValueError(f"column {quoted(column.name)} holds dates, and not numbers")
            values[column] = column.instants
        elif kind == "date":
            values[column] = _dates(column.text, form)
        else:
            parsed = _parsed_with(column, form, table)
            if not (reading.schema and column in kept):
                _check_unit(parsed, unit, table, reading)
            if isinstance(parsed, NumberColumn) and (commas is None or not parsed.mark):
                values[column] = parsed.values
            else:
                values[column] = _numbers(parsed.text, form, commas)
        if unit is None and kind == "number":
            unit = usual_unit(column, table)
        if unit in ("%", CLOCK) or (values[column].dtype.kind == "M" and column.has_zone):
            reading.notes.converted[column.name] = unit or "UTC"
    return values


def check_ditto_marks(column: Column, table: Table, reading: Reading) -> None:
    """Refuse a cell that stands for the one above, and would become a category of its own."""
    if not column.n_words or table.declared or reading.exact_text:
        return
    text, known = column.text, reading.schema.categories if reading.schema else ()
    marks = text.mask(lambda t: _DITTO.fullmatch(t.casefold()) and text_key(t) not in known)
    way_out = "Write each value out, or if it is a category, say --exact-text"
    text.refuse(marks & ~text.missing, "may stand for the value above it", way_out)


def _parsed_with(column: Column, mark: str | None, table: Table) -> Column:
    """Return the column itself if pandas has parsed it with this mark, and else its texts."""
    if mark is None and table.separator != ";":
        mark = "."
    return (
        column if isinstance(column, NumberColumn) and column.mark in (None, mark) else column.text
    )


def _rows_with_commas(
    marks: Mapping[Column, str | None], table: Table, reading: Reading
) -> Mask | None:
    """Return which new rows have decimal commas, or None if the model's marks hold for all.

    They do not if a cell contradicts them, or if a cell needs a mark that is not known.
    """
    if not reading.goes_by_row:
        reading.goes_by_row = _doubts_marks(marks, table, reading)
    texts = (
        [c.text for c in marks if isinstance(c, TextColumn) or c.mark]
        if reading.goes_by_row
        else []
    )
    if not texts:
        return None
    point, comma = (np.any([c.needing[mark][c.codes] for c in texts], axis=0) for mark in ".,")
    for column in texts:
        if (unclear := column.ambiguous[column.codes] & (point == comma)).any():
            raise ValueError(f"{column.first(unclear, of_rows=True)} {'. '.join(ASK_FOR_MARK)}")
    return comma


def _doubts_marks(marks: Mapping[Column, str | None], table: Table, reading: Reading) -> bool:
    # Semicolons go with decimal commas, so a change to or from them casts doubt on a stored mark.
    has_semicolons = table.separator == ";"
    suspect = None
    if table.separator and has_semicolons != (reading.source.get("separator") == ";"):
        suspect = "." if has_semicolons else ","
        # The first rows often show the mark, which spares reading the columns again as text.
        texts = (c.text for c in marks if isinstance(c, TextColumn) or c.mark)
        if any(suspect in shown_forms(c, "number") for c in itertools.chain(marks, texts)):
            suspect = None

    for column, mark in marks.items():
        is_suspect = mark is not None and mark == suspect
        if isinstance(column, NumberColumn) and not (is_suspect and column.mark):
            continue
        column = column.text
        odd = column.needing[_OTHER_MARK[mark]]
        if odd.any():
            if mark and table.separator:
                reading.remark(
                    f"On {column.first(odd)} does not have the decimal mark {mark!r} of the file "
                    "that the model learnt from. Read each row by its own (see --decimal)"
                )
            return True
        unclear = column.ambiguous
        if not is_suspect and not has_semicolons:
            unclear = unclear & (abs(column.under["."]) >= 1000)
        if (mark is None or is_suspect) and unclear.any():
            return True
    return False


def _check_unit(column: Column, unit: str | None, table: Table, reading: Reading) -> None:
    if unit is None or not column.n_filled:
        return
    # A sheet or a typed file holds 12% as 0.12 and noon as 0.5, which is how they are read.
    same = {unit}
    if table.separator is None and unit in ("", "%", CLOCK) and reading.schema:
        same = {"", CLOCK, unit}
    if isinstance(column, NumberColumn):
        if "" in same or table.separator is None:
            return
    elif set(column.units[column.numbers]) <= same:
        return
    column, name = column.text, quoted(column.name)
    odd = column.numbers & ~np.isin(column.units, list(same))
    if not reading.schema:
        column.refuse(odd, "is not in the unit of the others")
    problem = f"is not in the unit that the model learnt ({quoted(unit) if unit else 'none'})"
    # A unit that is merely left off, or a currency that is merely added, changes no number.
    harmless = [""] if unit not in ("", "%", CLOCK) else []
    if not unit:
        harmless = list("$€£¥₹")
    meant = "read 12% as 0.12" if "%" in column.units[odd] else "take its numbers as they stand"
    way_out = f"Convert it, or to {meant}, say --keep {name}"
    column.refuse(odd & ~np.isin(column.units, harmless), problem, way_out)
    reading.remark(f"On {column.first(odd)} is taken as it stands, though it {problem}")


def check_percentages(column: Column) -> None:
    """For a model that does not say how its training rows were written."""
    if isinstance(column, TextColumn):
        column.refuse(
            column.numbers & (column.units == "%"),
            "may not be in the unit that the model learnt",
            "If it learnt 12% as 12, remove the signs. If as 0.12, say "
            f"--keep {quoted(column.name)}",
        )


def _numbers(column: TextColumn, mark: str | None, commas: Mask | None) -> Any:
    if column.n_words and not column.numbers.any() and column.reading.schema:
        # A model that was fitted on a frame has its booleans as numbers.
        truths = np.array([TRUTHS.get(text.casefold(), np.nan) for text in column.texts])
        column.refuse(column.words & np.isnan(truths), "is not a number")
        return truths[column.codes]
    column.refuse(column.words, "is not a number")
    column.refuse(np.isinf(column.under["."]) | np.isinf(column.under[","]), "is infinite")
    _check_clock(column)
    if commas is not None:
        is_comma = commas & column.ambiguous[column.codes]
        return np.where(is_comma, column.under[","][column.codes], column.values)
    problem = f"lacks the decimal mark {mark!r} that the others have or --decimal names"
    column.refuse(column.needing[_OTHER_MARK[mark]], problem, "Write all numbers alike")
    return column.under[mark or "."][column.codes]


def _check_clock(column: TextColumn) -> None:
    """Refuse 59:30 beside 1:02:10, where it means minutes and seconds."""
    times = column.units == CLOCK
    short = column.mask(lambda text: text.count(":") == 1, times)
    if (times & ~short).any():
        problem = "may be minutes and seconds, or hours and minutes"
        column.refuse(short & (column.under["."] > 1), problem, "Write all times as h:mm:ss")


def _dates(column: TextColumn, form: str | None) -> Any:
    filled = loose = column.words | column.numbers
    if not form and (first_days := _first_days(column)) is not None:
        return first_days
    values = parse_dates(np.where(filled, column.texts, "").tolist(), form)
    if form and "%" in form:  # a date that is not in the declared pattern must have one meaning
        loose, form = filled & np.isnat(values), None
        values[loose] = parse_dates([column.texts[i] for i in np.flatnonzero(loose)], None)
    column.refuse(loose & ~column.mask(is_date, loose), "is not a date")

    if are_half_converted(column.texts):
        raise ValueError(f"the dates in {quoted(column.name)} {HALF_CONVERTED}. Write them alike")

    if column.has_zone:
        is_local = column.mask(lambda text: ":" in text and not has_offset(text), filled)
        column.refuse(is_local, "lacks the offset from UTC that others have", "Write all alike")

    ask_for_order = "may have the day or the month first", "Say --dates dmy or --dates mdy"
    if form is None:
        column.refuse(column.mask(lambda text: len(orders_of(text)) > 1, loose), *ask_for_order)
        # Training showed no order, so nothing says where a year of two digits stands.
        short = column.mask(lambda text: bool(orders_of(text)), loose)
        if short.any():
            year_first = parse_dates(np.where(short, column.texts, "").tolist(), "ymd")
            column.refuse(~np.isnat(year_first), *ASK_FOR_YEAR)
    order = f" in the order {form} (see --dates)" if form else ""
    column.refuse(loose & np.isnat(values), f"is not a real date{order}")
    if form == "mdy" and not column.reading.options.dates:  # with points, the day comes first
        column.refuse(column.mask(lambda text: orders_of(text) == {"dmy"}, loose), *ask_for_order)
    return values[column.codes]


def _first_days(column: TextColumn) -> Any:
    """Read months or quarters, as pandas writes the periods that a model took for dates."""
    import pandas as pd

    if not column.words.any() or is_date(column.texts[column.words.argmax()]):
        return None
    times = as_times(pd.Series(column.cells(), name=column.name))
    return times.to_numpy("M8[us]") if times.dtype.kind == "M" else None


def as_frame(values: Mapping[Column, Any], n_rows: int) -> Any:
    import pandas as pd

    if values and all(cells.dtype == np.float64 for cells in values.values()):
        # pandas takes one block far faster than its columns one by one.
        block, names = np.array([*values.values()]), [column.name for column in values]
        return pd.DataFrame(block.T, columns=names, copy=False)
    columns = {}
    for column, cells in values.items():
        if cells.dtype == object:
            # Left to itself, pandas would choose a type for text that depends on its version.
            cells = pd.Series(cells, dtype=object)
            if column_kind(cells) == "date":  # and was stated to be text, as it must remain
                cells = cells.astype("category")
        elif cells.dtype.kind == "M" and column.has_zone:
            cells = pd.Series(cells).dt.tz_localize("UTC")
        columns[column.name] = cells
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows))
