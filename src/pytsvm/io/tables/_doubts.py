"""Cautions about columns that can be read, but perhaps not as their author meant."""

import re
import unicodedata
from typing import Any

import numpy as np

from pytsvm._columns import listed, quoted, text_key
from pytsvm.io.tables._columns import Column, Mask
from pytsvm.io.tables._notation import MOST_LEVELS
from pytsvm.io.tables._records import Kind, Reading
from pytsvm.io.tables._roles import ENOUGH_ROWS, IDENTIFIER_NAME, match_name

_CODES_FOR_A_GAP = (-99, -999, -9999, -99999)
_NEARLY_A_NUMBER = re.compile(r"[<>~≈≤≥±]? ?[+-]?\d[\d.,]* ?\D{0,6}")
_SAME_ANSWER = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")
_SUBJECT_NAME = re.compile(
    r"(?i)(pat(ient)?|subj(ect)?|participant|person|individual|respondent|cust(omer)?|client|user"
    r"|member|student|employee|speaker|writer|author|household|family|donor|animal|mouse|account"
    r"|device|session|query|mrn|ssn|medical.?record|(p|q|s|u|uu|gu|pt|usubj)id)"
    r"[ _.-]?(id|identifier|no\.?|nr\.?|nbr|num|number|code|name|key|#)?"
)


def doubt_feature(column: Column, kind: Kind, is_first: bool, kept: bool, reading: Reading) -> None:
    name, values = quoted(column.name), column.values
    if kind == "text" and (text := column.text).words.sum() > MOST_LEVELS:
        if text.mask(_NEARLY_A_NUMBER.fullmatch).mean() > 0.5 and not kept:
            reading.caution(f"Read numbers as categories because of {text.first(text.words)}")
        elif (text.words & (text.counts == 1)).sum() > text.n_filled / 2:
            (reading.remark if kept else reading.caution)(
                f"Column {name} is free text: most of its values occur once, and nothing is "
                f"learnt from those. Turn it into features first, or say --drop {name}"
            )
    if kind != "number" or kept:
        return
    if (least := float(np.fmin.reduce(values))) in _CODES_FOR_A_GAP:
        is_code = np.isin(values, _CODES_FOR_A_GAP)
        if not (values[~is_code] < values[is_code].max() / 2).any():
            cell = column.text.first(is_code, of_rows=True)
            reading.caution(f"On {cell} is read as a number. For a gap, say --missing={least:.0f}")
    # In a file sorted by class, row numbers give the class away, and the bound looks excellent.
    is_rising = is_first and len(values) >= ENOUGH_ROWS and (values[1:] > values[:-1]).all()
    if is_rising and (values == np.floor(values)).all():
        reading.caution(f"Column {name} rises with every row. If it counts them, say --drop {name}")


def doubt_identifier(column: Column, labelled: Mask, groups: Any, reading: Reading) -> None:
    """Rows that share an identifier depend on one another, whether or not it is a feature."""
    is_subject, name = _SUBJECT_NAME.fullmatch(column.name), quoted(column.name)
    if not (is_subject or IDENTIFIER_NAME.fullmatch(column.name)):
        return
    rows = ~column.text.missing[codes := column.text.codes[labelled]]
    # A few values of something like region_id are categories, and a few patients are not.
    repeats = (2 if is_subject else MOST_LEVELS) < (count := len(set(codes[rows]))) < rows.sum()
    if repeats and (groups is None or len({*zip(codes[rows], groups[rows], strict=True)}) > count):
        reading.notes.repeated_identifiers[column.name] = count
        if not any(match_name(str(kept), [column.name]) for kept in reading.options.keep):
            reading.caution(
                f"Column {name} looks like an identifier, but repeats. Rows of one person or "
                f"thing are not independent, and no bound holds for them: say --group {name}"
            )


def doubt_classes(y: Any, lines: Any, may_have_totals: bool, reading: Reading) -> None:
    """Classes of one row, and classes that may be two spellings of one."""
    classes, first_rows, counts = np.unique(y, return_index=True, return_counts=True)
    for row in first_rows[(counts == 1) & (counts.max() >= 10)][:5]:
        said = f"Class {quoted(y[row])} has a single row, on line {lines[row]}"
        if row == len(y) - 1 and may_have_totals:
            reading.caution(f"{said}. If that is a total, say --skip-lines {lines[row]}")
        else:
            reading.remark(said)
    alike: dict[str, list[str]] = {}
    for label in map(str, classes if len(classes) <= MOST_LEVELS else ()):
        key = text_key(unicodedata.normalize("NFKC", label).rstrip(".,;"))
        alike.setdefault(_SAME_ANSWER.get(key, key), []).append(label)
    # Labels that differ in letter case alone are apart because the user has asked for it.
    for labels in (each for each in alike.values() if len(set(map(text_key, each))) > 1):
        said = listed([*map(quoted, labels)])
        reading.caution(f"Read {said} as different classes. If they are one, spell them alike")
