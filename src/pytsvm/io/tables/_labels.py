"""Classes, categories and groups, each of which may have several spellings."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import listed, quoted, text_key
from pytsvm.io.tables._columns import Mask, TextColumn
from pytsvm.io.tables._records import check_limit
from pytsvm.io.tables._values import parse_number


def _usual_spellings(column: TextColumn) -> NDArray[np.object_]:
    """Each text in the commonest of the spellings that differ from it in case or spaces alone."""
    texts, usual = np.array(column.texts, dtype=object), dict[str, str]()
    present = np.flatnonzero(~column.missing & (not column.reading.exact_text))
    for i in sorted(present, key=lambda i: (-column.counts[i], texts[i])):
        texts[i] = usual.setdefault(text_key(texts[i]), texts[i])
    return texts


def merge_categories(column: TextColumn) -> None:
    name = quoted(column.name)
    check_limit("categories", (~column.missing).sum(), f"They are in {name}: say --drop {name}")
    pairs = zip(column.texts, usual := _usual_spellings(column).tolist(), strict=True)
    if merged := listed([f"{quoted(a)} as {quoted(b)}" for a, b in pairs if a != b], 4):
        column.reading.remark(f"In column {name}, read {merged} (--exact-text keeps them apart)")
    column.texts = usual


def _whole_number(text: str) -> int | None:
    # The digits are exact for long integers, and the value covers forms such as 1.0e+00.
    if digits := re.fullmatch(r"([+-]?\d{1,18})(?:\.0*|,00?)?", text):
        return int(digits[1])
    value, _, unit = parse_number(text)
    is_whole = abs(value) < 2**53 and value.is_integer()
    # "1-" and "(1)" are negative amounts, but as labels they are names.
    is_plain = not unit and re.fullmatch(r"[^(,]*\d", text)
    return int(value) if is_whole and is_plain else None


def read_labels(target: TextColumn) -> NDArray[Any]:
    """Each row's label, as an integer if all are whole. A row without one gets any."""
    reading, texts = target.reading, np.where(target.missing, "0", np.array(target.texts, object))
    whole, spellings = [_whole_number(text) for text in texts], dict[str, list[str]]()
    is_changed = reading.options.exact_text and list(map(str, whole)) != list(texts)
    labels = _usual_spellings(target) if None in whole or is_changed else np.array(whole, np.int64)
    for i in np.flatnonzero(~target.missing):
        spellings.setdefault(str(labels[i]), []).append(texts[i])
    merged = reading.notes.merged_labels = {k: v for k, v in spellings.items() if len(v) > 1}
    if said := listed([" and ".join(map(quoted, each)) for each in merged.values()], 4):
        reading.caution(f"Read as one class the labels {said} (--exact-text keeps them apart)")
    return labels[target.codes]


def match_labels(texts: Sequence[str], classes: Sequence[Any]) -> list[str | None]:
    """For each text, the class that it spells, if need be without a final period, or None."""

    def keys(text: str) -> tuple[Any, ...]:
        bare = text.rstrip(".,;")
        return text, (text_key(text),), (text_key(bare), ""), _whole_number(bare)

    known: dict[Any, str | None] = {None: None}
    for name in map(str, classes):
        known |= {key: None if key in known else name for key in keys(name)}
    return [next(filter(None, map(known.get, keys(text))), None) for text in texts]


def read_groups(column: TextColumn, needed: Mask | None = None) -> NDArray[np.object_]:
    """Each row's group. The `needed` rows must have one."""
    if needed is not None and (gaps := needed & column.missing[column.codes]).any():
        cell = column.first(gaps, of_rows=True)
        raise ValueError(f"{cell} names no group. Give the row one, or see --skip-lines")
    return _usual_spellings(column)[column.codes]
