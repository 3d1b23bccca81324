"""A column of Arrow's, which keeps the type that it is stored with."""

import functools
from typing import Any

import numpy as np

from pytsvm._columns import CLOCK
from pytsvm.io.tables._grammar import parse_number
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Notation, NumberColumn, TextColumn

_NUMBER = Notation("number", ".")
_PER_DAY = {"s": 86400, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}


def arrow_column(array: Any, lines: Any, reading: Reading) -> tuple[Column, Notation | None]:
    """Return a column with its notation, which is None for lists, bytes and the like."""
    import pyarrow
    from pyarrow import types

    kind, instants = array.type, None
    marks_for_gaps = [parse_number(text)[0] for text in reading.missing]
    if types.is_float32(kind):
        array = _with_exact_marks(array, marks_for_gaps)
    as_text = functools.partial(_text_column, array, lines, reading)
    if types.is_string(kind) or types.is_large_string(kind) or str(kind) == "string_view":
        return as_text(), Notation("text")
    notation: Notation | None = _NUMBER
    if types.is_timestamp(kind) or types.is_date(kind):
        instants = array.cast(pyarrow.timestamp("us"), safe=False).to_numpy()
        values = (instants - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        notation = Notation("date")
    elif types.is_time(kind) or types.is_duration(kind):
        ticks = array.cast(pyarrow.int32() if types.is_time32(kind) else pyarrow.int64())
        values = _floats(ticks) / _PER_DAY[kind.unit]
        notation = Notation("number", ".", CLOCK)
    elif types.is_decimal(kind):  # its digits give the nearest float, and a direct cast may not
        values = _floats(array.cast(pyarrow.string()))
    elif types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        values = _floats(array)
    elif str(kind) == "extension<arrow.uuid>":
        return as_text(), Notation("text")
    elif "binary" in str(kind) and not types.is_nested(kind) and array.nbytes < 100 * len(array):
        return as_text(), None  # no model reads such bytes, but they may say whose each row is
    else:
        values = np.full(len(lines), np.nan)
        as_text = functools.partial(TextColumn.of, "", [""] * len(lines), lines, reading)
        notation = _NUMBER if types.is_null(kind) else None
    if notation == _NUMBER and np.isin(values, [np.inf, -np.inf, *marks_for_gaps]).any():
        return as_text(), notation
    has_zone = types.is_timestamp(kind) and kind.tz is not None
    return NumberColumn(values, lines, as_text, instants=instants, has_zone=has_zone), notation


def _with_exact_marks(singles: Any, marks: list[float]) -> Any:
    """Single precision has stored -999.9 as -999.900024."""
    from pyarrow import compute, scalar

    doubles = singles.cast("float64")
    for mark in marks:
        is_mark = compute.equal(singles, scalar(mark).cast("float32", safe=False))
        doubles = compute.if_else(is_mark, mark, doubles)
    return doubles


def _floats(array: Any) -> Any:
    return array.cast("float64", safe=False).to_numpy()


def _text_column(array: Any, lines: Any, reading: Reading) -> TextColumn:
    import pyarrow

    if pyarrow.types.is_decimal(array.type):
        array = array.cast(pyarrow.string())
    if isinstance(array.type, pyarrow.BaseExtensionType):
        array = pyarrow.chunked_array([[str(value or "") for value in array.to_pylist()]])
    encoded = array.combine_chunks().dictionary_encode(null_encoding="encode")
    texts = ["" if value is None else str(value) for value in encoded.dictionary.to_pylist()]
    return TextColumn(encoded.indices.to_numpy().astype(np.intp), texts, lines, reading)
