"""Values that can be read, but that may stand for something else."""

import re
import shlex
from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np

from pytsvm._columns import counted, has_short_year, is_birth_name, listed, on_lines, quoted
from pytsvm.exceptions import Option, Refusal
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Mask, TextColumn
from pytsvm.io.tables.settle._task import FEW_CLASSES

_CODES_FOR_A_GAP = (-99, -999, -9999, -99999)
_MARK_FOR_A_GAP = re.compile(r"[-–—*_]|-99+(\.0)?")
_FEW_UNLABELLED = 0.1  # of the rows
_YEARS_AHEAD = 15  # a card or a contract may end so much later


def _code_for_a_gap(values: Any) -> float | None:
    """Return -999 or the like, if a column has it far below its other values."""
    least = float(np.fmin.reduce(values))
    if least not in _CODES_FOR_A_GAP:
        return None
    is_code = np.isin(values, _CODES_FOR_A_GAP)
    return None if (values[~is_code] < values[is_code].max() / 2).any() else least


def _far_values(values: Any) -> list[float]:
    """Return the least and the greatest value, each if it is frequent and far from all others."""
    far = []
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        is_end = values == end
        if end == 0 or np.count_nonzero(is_end) < max(3, len(values) / 100):
            continue
        rest = values[~is_end & ~np.isnan(values)]
        if len(np.unique(rest[:1000])) >= 5:
            with np.errstate(over="ignore", invalid="ignore"):
                low, high = np.quantile(rest, [0.25, 0.75])
                if abs(rest - end).min() > (1 if end < 0 <= rest.min() else 3) * (high - low) > 0:
                    far.append(float(end))
    return far


def doubt_gap_codes(features: Mapping[Column, Any], lines: Any, reading: Reading) -> None:
    """Warn of numbers that may mark gaps. A bound holds either way, but the model is the worse."""
    columns_by_value: dict[float, list[Column]] = {}
    for column, values in features.items():
        code = _code_for_a_gap(values)
        for value in _far_values(values) if code is None else [code]:
            columns_by_value.setdefault(value, []).append(column)
    for value, columns in columns_by_value.items():
        if value in _CODES_FOR_A_GAP or len(columns) > 1:
            n_cells = sum(int((features[column] == value).sum()) for column in columns)
            line = min(lines[(features[column] == value).argmax()] for column in columns)
            reading.caution(
                f"{value:.15g} fills {counted(n_cells, 'cell')} of "
                f"{listed([quoted(column.name) for column in columns], 4)}, from line {line} on, "
                f"and lies far from the other values. If it stands for a gap, say "
                f"--missing={value:.15g}"
            )


def check_numeric_target(target: Column, y: Any) -> None:
    if (code := _code_for_a_gap(y)) is not None:
        raise ValueError(
            f"{target.text.first(y == code, of_rows=True)} may stand for a gap. If it does, say "
            f"--missing={code:.0f}, and if it is a value, --keep {quoted(target.name)}"
        )


def check_labels_for_gaps(target: TextColumn) -> None:
    """Refuse a label that people write for a gap, if it is unlike all of a few classes."""
    labels = [*compress(target.texts, ~target.missing)]
    is_odd = target.mask(_MARK_FOR_A_GAP.fullmatch, ~target.missing)
    if is_odd.sum() != 1 or not 2 < len(labels) <= FEW_CLASSES or target.reading.exact_text:
        return
    mark = target.texts[is_odd.argmax()]
    if all(label == mark or (label[0].isalnum() and "+" not in label) for label in labels):
        way_out = f"If it does, say --missing={shlex.quote(mark)}, and if it is a class, --keep"
        target.refuse(is_odd, "may stand for a gap", f"{way_out} {quoted(target.name)}")


def leave_out_unlabelled(
    target: Column, labelled: Mask, is_numeric: bool, reading: Reading
) -> None:
    """Say that rows have no label, and refuse if they are too many to pass for accidents."""
    n_unlabelled = reading.notes.n_unlabelled = int((~labelled).sum())
    if not n_unlabelled:
        return
    lines = on_lines(target.lines[~labelled].tolist())
    rows = f"{counted(n_unlabelled, 'row')} with no label ({lines})"
    hint = ""
    if not is_numeric:
        written = np.array(target.text.texts, dtype=object)[target.text.missing]
        if marks := [quoted(text) for text in written if text]:
            hint = f"; --exact-text makes a class of {listed(marks)}"
    check_unlabelled(rows, n_unlabelled, len(labelled), reading, hint)


def check_unlabelled(rows: str, count: int, n_rows: int, reading: Reading, hint: str = "") -> None:
    """`rows` describes the unlabelled rows, which are `count` among `n_rows`."""
    if count > max(4, _FEW_UNLABELLED * n_rows) and not reading.options.skip_unlabeled:
        raise Refusal(
            f"it has {rows}, among {n_rows:,}. They may be the hard ones, or a class of "
            "their own, and a bound would say nothing about rows like them. Label them, or to "
            "leave them out, say ",
            Option("skip_unlabeled", True),
            hint,
        )
    reading.caution(f"Left out {rows}{hint}")


def remark_on_single_rows(y: Any, lines: Any, reading: Reading) -> None:
    _, first_rows, counts = np.unique(y, return_index=True, return_counts=True)
    if counts.max() >= 10:
        for row in first_rows[counts == 1][:5]:
            reading.remark(f"Class {quoted(y[row])} has a single row, on line {lines[row]}")


def check_centuries(values: Mapping[Column, Any]) -> None:
    """Refuse what are likely past events in the future, where a year such as 55 lands."""
    for column, cells in values.items():
        if cells.dtype.kind != "M":
            continue
        is_birth, name = is_birth_name(column.name), quoted(column.name)
        years = 1 if is_birth else _YEARS_AHEAD
        late = cells[cells > np.datetime64("today") + np.timedelta64(366 * years, "D")]
        texts = column.texts if len(late) and isinstance(column, TextColumn) else ()
        if len(late) and (is_birth or any(map(has_short_year, texts))):
            raise ValueError(
                f"column {name} has {'dates of birth' if is_birth else 'dates'} in the future, "
                f"such as {late[0].astype('M8[D]')}. Write its years with four digits, or if they "
                f"are right, say --keep {name}"
            )
