"""How each column is written: its kind, its decimal mark or order of dates, and its unit."""

import re
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from pytsvm._columns import CLOCK, Kind, is_date, may_have_year_first, orders_of, quoted
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import EXCEL, Column, Notation, NumberColumn, Table, TextColumn

# Up to this many distinct numbers beside a recurring word are a scale such as 2, 3, 4, "more".
_MOST_LEVELS = 12
_FORMS = {"number": (",", "."), "date": ("dmy", "mdy"), "text": ()}
_NEARLY_A_NUMBER = re.compile(r"([<>~≈≤≥±]?) ?[+-]?\d[\d.,]* ?(\D{0,6})")
ASK_FOR_MARK = "may have decimals or thousands", "Say which with --decimal . or --decimal ,"
ASK_FOR_YEAR = "may have the year first or last", "Say --dates ymd, dmy or mdy"


def settle_kinds(columns: Iterable[Column], table: Table, reading: Reading) -> dict[Column, Kind]:
    """Return what each column holds: as stated, as declared, or as its cells show."""
    as_text = table.find_all(reading.options.text, "--text")
    kinds: dict[Column, Kind] = {}
    for column in columns:
        if column in as_text:
            kinds[column] = "text"
        elif declared := table.declared_notation(column):
            kinds[column] = declared.kind
        elif isinstance(column, NumberColumn):
            kinds[column] = "number"
        else:
            kinds[column] = _shown_kind(column)
            if kinds[column] == "text":
                _check_categories(column)
    return kinds


def _shown_kind(column: TextColumn) -> Kind:
    found, counts, n_words = column.numbers, column.counts, column.n_words
    n_numbers, units = counts @ found, set(column.units[found])
    # 17.03.24 is a date or a time of day, and the other cells tell which.
    dates = column.mask(is_date, column.words | (column.units == CLOCK))
    n_dates = counts @ dates
    if n_dates > (n_numbers + n_words) / 2 and (n_words or n_dates == n_numbers):
        return "date"
    if not n_numbers:
        return "text"
    is_scale, has_units = found.sum() <= min(_MOST_LEVELS, n_numbers / 2), "" not in units
    # A few recurring values with a minus behind are marks such as 2 and 2-, not amounts.
    if is_scale and column.mask(lambda text: text.endswith("-"), found).any():
        return "text"
    if not n_words and not (is_scale and len(units) > 1):
        return "text" if has_units and len(units) > 3 else "number"
    if has_units and len(units) == 1 and not is_scale and n_words < n_numbers / 5:
        return "number"  # and the odd word gets its message
    recurring = counts[column.words | (column.units != "")].min() > 1
    are_codes = column.words.sum() > _MOST_LEVELS and n_words > n_numbers / 5
    if (is_scale and (recurring or n_words >= n_numbers)) or are_codes or has_units:
        if n_numbers > n_words and not has_units:
            example = column.first(column.words if n_words else column.units != "")
            column.reading.remark(f"Read numbers as categories because of {example}")
        return "text"
    return "number" if n_numbers >= n_words or found.sum() > _MOST_LEVELS else "text"


def _check_categories(column: TextColumn) -> None:
    """Refuse measurements in an unknown unit, and say that free text teaches nothing."""
    if column.words.sum() <= _MOST_LEVELS:
        return
    name = quoted(column.name)
    matches = [_NEARLY_A_NUMBER.fullmatch(column.texts[i]) for i in np.flatnonzero(column.words)]
    # Codes such as the seat 12A have many endings, and measurements have one.
    if all(matches) and len({match[2] for match in matches if match}) == 1:
        way_out = f"Write plain numbers, or if these are categories, say --text {name}"
        column.refuse(column.words, "is not a number that can be read", way_out)
    if (column.words & (column.counts == 1)).sum() > column.n_filled / 2:
        column.reading.remark(
            f"Column {name} is free text: most of its values occur once, and nothing is learnt "
            f"from those. Turn it into features first, or say --drop {name}"
        )


def _stated_form(column: Column, kind: Kind, table: Table, reading: Reading) -> str | None:
    """Return the decimal mark or form of dates that the file declares, or that an option names."""
    declared = table.declared_notation(column)
    if declared and declared.kind == kind and declared.form:
        return declared.form
    return {"number": reading.options.decimal, "date": reading.options.dates}.get(kind)


def shown_forms(column: Column, kind: Kind) -> list[Any]:
    """Return the decimal marks or orders of dates that some cell must be in, the commoner first."""
    if isinstance(column, NumberColumn):
        return [column.mark] if kind == "number" and column.shows_mark else []
    masks = {}
    if kind == "number":
        masks = column.needing
    elif kind == "date":
        orders = [orders_of(text) for text in column.texts]
        masks = {order: np.array([each == {order} for each in orders]) for order in _FORMS[kind]}
    shown = [form for form, mask in masks.items() if mask.any()]
    return sorted(shown, key=lambda form: -(column.counts @ masks[form]))


def settle_notations(
    kinds: Mapping[Column, Kind], table: Table, reading: Reading
) -> dict[Column, Notation]:
    """Return each column's notation: as stated, as its cells show, or as the other columns show."""
    own = {column: shown_forms(column, kind) for column, kind in kinds.items()}
    shown = {form for forms in own.values() for form in forms}
    if "," in shown:
        reading.remark("Read commas in numbers as decimal marks")
    notations = {}
    for column, kind in kinds.items():
        form = _stated_form(column, kind, table, reading)
        if form is None and kind == "date" and isinstance(column, TextColumn):
            dates = column.mask(is_date)
            if may_have_year_first(compress(column.texts, dates)):
                column.refuse(dates, *ASK_FOR_YEAR)
        if form is None and own[column] and kind == "number" and isinstance(column, TextColumn):
            _check_mixed_marks(column, own[column][0])
        form = form or next(iter(own[column]), None)
        if form is None:
            others = [each for each in _FORMS[kind] if each in shown]
            form = others[0] if len(others) == 1 else None
            if kind == "number":
                _check_thousands(column, form, table)
                # Semicolons are what spreadsheets use where the decimal mark is a comma.
                form = _unshown_mark(column, form, not others and table.separator != ";")
        unit = usual_unit(column, table) if kind == "number" else None
        notations[column] = Notation(kind, form, unit)
    return notations


def _check_mixed_marks(column: TextColumn, mark: str) -> None:
    """Among 1.25 and 1.4, a pasted 1,377 is hardly over a thousand."""
    sizes = abs(column.under[mark])
    thousands = column.ambiguous & (sizes >= 1000)
    others = sizes[~thousands & ~np.isnan(sizes)]
    if len(others) >= _MOST_LEVELS and others.max() < 100:
        column.refuse(thousands, ASK_FOR_MARK[0], "Write all numbers alike")


def usual_unit(column: Column, table: Table) -> str:
    if isinstance(column, TextColumn) and column.numbers.any():
        units, counts = np.unique(column.units[column.numbers], return_counts=True)
        return units[counts.argmax()]
    declared = table.declared_notation(column)
    return (declared and declared.unit) or ""


def _unshown_mark(column: Column, mark: str | None, may_be_point: bool) -> str | None:
    """Return the mark of a column that shows none, given the `mark` that the others show."""
    assumed = mark or ("." if may_be_point else None)
    if isinstance(column, NumberColumn) and column.mark in (None, assumed):
        return mark or column.mark
    column = column.text
    thousands = column.ambiguous & (abs(column.under[mark or "."]) >= 1000)
    if not mark:
        column.refuse(thousands if may_be_point else column.ambiguous, *ASK_FOR_MARK)
    elif thousands.any():
        cell, value = column.first(thousands), column.under[mark][thousands][0]
        column.reading.remark(f"On {cell} is read as {value:.0f} (see --decimal)")
    return mark or ("." if column.ambiguous.any() else None)


def _check_thousands(column: Column, mark: str | None, table: Table) -> None:
    """Refuse cells such as 1.805 unless the `mark` that other columns show can be trusted."""
    if isinstance(column, NumberColumn) and column.mark is None:
        return
    text = column.text
    # A sheet's stored numbers have a point here, and show nothing of its texts.
    is_sheet = table.format.startswith(EXCEL) and mark != ","
    if is_sheet or (not mark and _may_group_thousands(text, table)):
        text.refuse(text.ambiguous, *ASK_FOR_MARK)
    if mark and _has_hundreds(text, mark):
        way_out = f"Write the numbers of all columns alike, or say --decimal {mark}"
        text.refuse(text.ambiguous, ASK_FOR_MARK[0], way_out)


def _may_group_thousands(text: TextColumn, table: Table) -> bool:
    """Three decimals in every cell are odd in euros, beside 676, or often between tabs or bars."""
    is_odd = (text.units == "€") | ((abs(text.under["."]) >= 100) & ~text.ambiguous)
    count = text.ambiguous.sum()
    return bool((count >= 5 and is_odd.any()) or (count >= 20 and table.separator in ("\t", "|")))


def _has_hundreds(text: TextColumn, mark: str) -> bool:
    """Several whole numbers such as 676 beside 1.805 outweigh the `mark` of other columns."""
    sizes = abs(text.under[mark])
    has_decimals = text.ambiguous & (sizes < 1000)
    is_hundreds = ~text.ambiguous & (sizes >= 100) & (sizes < 1000)
    return bool(min(has_decimals.sum(), is_hundreds.sum()) >= 5)


def stored_notations(
    kinds: Mapping[Column, Kind], stored: Mapping[str, Any], table: Table, reading: Reading
) -> dict[Column, Notation]:
    """Return each column's notation as it was settled before, unless an option overrides that."""
    notations = {}
    for column, kind in kinds.items():
        notation = Notation(*stored.get(column.name, [kind]))
        if notation.kind != kind:
            notation = Notation(kind)
        form = _stated_form(column, kind, table, reading) or notation.form
        notations[column] = notation._replace(form=form)
    return notations
