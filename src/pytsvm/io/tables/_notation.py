"""The two steps from columns to values: settle how each is written, and apply that."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pytsvm._columns import quoted
from pytsvm.io.tables._columns import Column, Mask, NumberColumn, Table, TextColumn
from pytsvm.io.tables._records import Kind, Notation, Reading
from pytsvm.io.tables._values import is_date, orders_of, parse_dates

# Up to this many distinct numbers beside a recurring word are a scale such as 2, 3, 4, "more".
MOST_LEVELS = 12
_FORMS = {"number": (",", "."), "date": ("dmy", "mdy"), "text": ()}
_ASK_FOR_MARK = "may have decimals or thousands", "Say which with --decimal . or --decimal ,"


def infer_kind(column: Column) -> Kind:
    if isinstance(column, NumberColumn):
        return "number"
    found, counts, n_words = column.numbers, column.counts, column.n_words
    n_numbers, units = counts @ found, set(column.units[found])
    if counts @ column.mask(is_date, column.words) > (n_numbers + n_words) / 2:
        return "date"
    is_scale, has_units = found.sum() <= min(MOST_LEVELS, n_numbers / 2), "" not in units
    # A few recurring values with a minus behind are marks such as 2 and 2-, not amounts.
    if not n_numbers or (is_scale and column.mask(lambda text: text.endswith("-"), found).any()):
        return "text"
    if not n_words and not (is_scale and len(units) > 1):
        return "text" if has_units and len(units) > 3 else "number"
    recurring = counts[column.words | (column.units != "")].min() > 1
    are_codes = column.words.sum() > MOST_LEVELS and n_words > n_numbers / 5
    if (is_scale and (recurring or n_words >= n_numbers)) or are_codes or has_units:
        if n_numbers > n_words and not has_units:
            example = column.first(column.words if n_words else column.units != "")
            column.reading.caution(f"Read numbers as categories because of {example}")
        return "text"
    return "number" if n_numbers >= n_words or found.sum() > MOST_LEVELS else "text"


def stated_form(column: Column, kind: Kind, table: Table, reading: Reading) -> str | None:
    """The decimal mark or form of dates that the file declares, or that an option names."""
    declared = table.declared.get(column, Notation(kind))
    option = {"number": reading.options.decimal, "date": reading.options.dates}.get(kind)
    return declared.form if declared.kind == kind and declared.form else option


def _shown_forms(column: Column, kind: Kind) -> list[Any]:
    """The decimal marks or the orders of dates that some cells must be in, the commoner first."""
    if isinstance(column, NumberColumn):
        return [column.mark] if kind == "number" and column.shows_mark else []
    masks = column.needing if kind == "number" else {}
    for order in _FORMS["date"] if kind == "date" else ():
        masks[order] = np.array([orders_of(text) == {order} for text in column.texts])
    return sorted((f for f in masks if masks[f].any()), key=lambda f: -(column.counts @ masks[f]))


def settle(kinds: Mapping[Column, Kind], table: Table, reading: Reading) -> dict[Column, Notation]:
    """Each column's notation: as stated, or as its cells show, or as the other columns show."""
    own = {column: _shown_forms(column, kind) for column, kind in kinds.items()}
    shown, notations = {form for forms in own.values() for form in forms}, {}
    if "," in shown:
        reading.remark("Read commas in numbers as decimal marks")
    for column, kind in kinds.items():
        others, unit = [f for f in _FORMS[kind] if f in shown], "" if kind == "number" else None
        sure = stated_form(column, kind, table, reading) or next(iter(own[column]), None)
        form = sure or (others[0] if len(others) == 1 else None)
        if kind == "number" and not sure:
            # Semicolons are what spreadsheets use where the decimal mark is a comma.
            form = _unshown_mark(column, form, not others and table.separator != ";")
        if kind == "number" and isinstance(column, TextColumn) and column.numbers.any():
            units, counts = np.unique(column.units[column.numbers], return_counts=True)
            unit = units[counts.argmax()]
        notations[column] = Notation(kind, form, unit)
    return notations


def _unshown_mark(column: Column, mark: str | None, may_be_point: bool) -> str | None:
    if isinstance(column, NumberColumn) and column.mark in (None, mark or (may_be_point and ".")):
        return mark or column.mark
    column = column.text
    thousands = column.ambiguous & (abs(column.under[mark or "."]) >= 1000)
    if not mark:
        column.refuse(thousands if may_be_point else column.ambiguous, *_ASK_FOR_MARK)
    elif thousands.any():
        cell, value = column.first(thousands), column.under[mark][thousands][0]
        column.reading.remark(f"On {cell} is read as {value:.0f} (see --decimal)")
    return mark or ("." if column.ambiguous.any() else None)


def apply(notations: Mapping[Column, Notation], table: Table, reading: Reading) -> dict[str, Any]:
    """Each column's floats, instants or texts, with NaN, NaT and None for the gaps.

    A row's values depend on that row and the notations alone. Other rows can only get it refused.
    """
    columns: dict[Column, Notation] = {}
    for column, (kind, form, unit) in notations.items():
        marks = (None, form or (table.separator != ";" and "."))
        is_parsed = kind == "number" and getattr(column, "mark", None) in marks
        columns[column if is_parsed else column.text] = Notation(kind, form, unit)
    marks_by_column = {c: form for c, (kind, form, _) in columns.items() if kind == "number"}
    is_free = "notation" in reading.source and not reading.options.decimal
    commas, values = _rows_with_commas(marks_by_column, table) if is_free else None, {}
    for column, (kind, form, unit) in columns.items():
        if kind == "text":
            texts = np.array(column.text.texts, dtype=object)
            texts[column.text.missing] = None
            values[column.name] = texts[column.text.codes]
        elif kind == "date":
            values[column.name] = _dates(column.text, form)
        else:
            _check_unit(column, unit, reading)
            is_plain = isinstance(column, NumberColumn) and (commas is None or not column.mark)
            values[column.name] = column.values if is_plain else _numbers(column.text, form, commas)
    return values


def _rows_with_commas(marks: Mapping[Column, str | None], table: Table) -> Mask | None:
    """If new rows contradict a model's decimal marks, or need one that it lacks, go by each row."""
    for column, mark in ((c, m) for c, m in marks.items() if isinstance(c, TextColumn)):
        odd = column.needing["." if mark == "," else ","]
        unclear = column.ambiguous & ((abs(column.under["."]) >= 1000) | (table.separator == ";"))
        if odd.any() and mark and table.separator:
            column.reading.caution(
                f"On {column.first(odd)} does not have the decimal mark {mark!r} of the file that "
                "the model learnt from. Read each row by its own (--decimal settles it)"
            )
        if odd.any() or (not mark and unclear.any()):
            break
    else:
        return None
    texts = [column.text for column in marks if getattr(column, "mark", ".")]
    point, comma = (np.any([c.needing[mark][c.codes] for c in texts], axis=0) for mark in ".,")
    for column in texts:
        if (unclear := column.ambiguous[column.codes] & (point == comma)).any():
            raise ValueError(f"{column.first(unclear, of_rows=True)} {'. '.join(_ASK_FOR_MARK)}")
    return comma


def _check_unit(column: Column, unit: str | None, reading: Reading) -> None:
    units = set(column.units[column.numbers]) if isinstance(column, TextColumn) else {""}
    if unit is None or units <= {unit} or not column.n_filled:
        return
    odd = column.text.numbers & (column.text.units != unit)
    if not reading.schema:
        column.text.refuse(odd, "is not in the unit of the others")
    problem = f"is not in the unit that the model learnt ({quoted(unit) if unit else 'none'})"
    # Where one side names no unit, both may mean the same.
    column.text.refuse(odd & (column.text.units != "") & bool(unit), problem, "Convert it")
    reading.caution(f"On {column.text.first(odd)} {problem}")


def _numbers(column: TextColumn, mark: str | None, commas: Mask | None) -> Any:
    column.refuse(column.words, "is not a number")
    column.refuse(np.isinf(column.under["."]) | np.isinf(column.under[","]), "is infinite")
    if commas is not None:
        is_comma = commas & column.ambiguous[column.codes]
        return np.where(is_comma, column.under[","][column.codes], column.values)
    problem = f"lacks the decimal mark {mark!r} that the others have or --decimal names"
    column.refuse(column.needing["." if mark == "," else ","], problem, "Write all numbers alike")
    return column.under[mark or "."][column.codes]


def _dates(column: TextColumn, form: str | None) -> Any:
    filled = loose = column.words | column.numbers
    values = parse_dates(np.where(filled, column.texts, "").tolist(), form)
    if form and "%" in form:  # a date that is not in the declared pattern must have one meaning
        loose, form = filled & np.isnat(values), None
        values[loose] = parse_dates([column.texts[i] for i in np.flatnonzero(loose)], None)
    column.refuse(loose & ~column.mask(is_date, loose), "is not a date")
    unclear = column.mask(lambda text: not form and len(orders_of(text)) > 1, loose)
    column.refuse(unclear, "may have the day or the month first", "Say --dates dmy or --dates mdy")
    order = f" in the order {form} (see --dates)" if form else ""
    column.refuse(loose & np.isnat(values), f"is not a real date{order}")
    dotted = column.mask(lambda text: form == "mdy" and orders_of(text) == {"dmy"}, loose)
    if dotted.any() and not column.reading.options.dates:
        column.reading.caution(f"On {column.first(dotted)} is read{order}")
    return values[column.codes]


def as_frame(values: Mapping[str, Any]) -> Any:
    import pandas as pd

    texts = {name: pd.Series(v, dtype=object) for name, v in values.items() if v.dtype == object}
    return pd.DataFrame({**values, **texts})
