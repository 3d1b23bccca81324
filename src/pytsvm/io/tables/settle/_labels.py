"""Classes, categories and groups, each of which may have several spellings."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import TRUTHS, listed, quoted, text_key
from pytsvm.exceptions import Option, Refusal
from pytsvm.io.tables._grammar import parse_number
from pytsvm.io.tables._reading import check_limit
from pytsvm.io.tables._table import Mask, TextColumn

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
# As SAS and Stata, pivot tables and database clients write a gap.
_GAP = re.compile(r"\.[a-z_]?|-{2,}|[(<\[](blank|null|empty|missing)[)>\]]", re.IGNORECASE)
_ANSWERS = dict.fromkeys(_YES, "1") | dict.fromkeys(_NO, "0")


def _commonest_first(column: TextColumn) -> list[int]:
    present = np.flatnonzero(~column.missing).tolist()
    return sorted(present, key=lambda i: (-column.counts[i], column.texts[i]))


def _usual_spellings(column: TextColumn) -> NDArray[np.object_]:
    """Return each text in the commonest of its spellings that differ in case or spaces alone."""
    texts, usual = np.array(column.texts, dtype=object), dict[str, str]()
    if not column.reading.exact_text:
        for i in _commonest_first(column):
            texts[i] = usual.setdefault(text_key(texts[i]), texts[i])
    return texts


def merge_categories(column: TextColumn) -> None:
    name = quoted(column.name)
    check_limit("categories", (~column.missing).sum(), f"They are in {name}: say --drop {name}")
    usual = _usual_spellings(column).tolist()
    pairs = zip(column.texts, usual, strict=True)
    if merged := listed([f"{quoted(a)} as {quoted(b)}" for a, b in pairs if a != b], 4):
        column.reading.remark(f"In column {name}, read {merged} (--exact-text keeps them apart)")
    column.texts = usual


def merge_none_with_gaps(column: TextColumn) -> None:
    """pandas reads None as a gap, so a model that told them apart would err on its frames."""
    if "None" in column.texts and column.missing.any() and not column.reading.exact_text:
        column.missing = column.missing | column.mask(lambda text: text == "None")
        column.reading.remark(
            f"In column {quoted(column.name)}, read 'None' as one of its gaps (--exact-text keeps "
            "them apart)"
        )


def mark_gaps_among_labels(target: TextColumn, classes: Sequence[Any] = ()) -> None:
    """Beside two classes a mark such as a point is a gap, and so is a dash beside numbers."""
    is_label = (target.words | target.numbers) & ~target.mask(_GAP.fullmatch)
    known = [*map(str, classes)] or [*compress(target.texts, is_label)]
    if len(known) < 2 or target.reading.exact_text:
        return
    are_numbers = None not in map(_whole_number, known)
    is_error = ~is_label & target.mask(lambda text: text.startswith("#"))
    marks = ~is_label if are_numbers else is_error | target.mask(_GAP.fullmatch)
    if any(set(text) == {"+"} for text in (*known, *target.texts)):  # a scale of signs
        marks = target.mask(lambda text: set(text) != {"-"}, marks)
    gaps = target.mask(lambda text: text not in known, marks)
    target.missing = target.missing | gaps


def _whole_number(text: str) -> int | None:
    # The digits are exact for long integers, and the value covers forms such as 1.0e+00.
    if digits := re.fullmatch(r"([+-]?\d{1,18})(?:\.0*|,00?)?", text):
        return int(digits[1])
    value, _, unit = parse_number(text)
    is_whole = abs(value) < 2**53 and value.is_integer()
    # "1-" and "(1)" are negative amounts, but as labels they are names.
    is_plain = not unit and re.fullmatch(r"[^(,]*\d", text)
    return int(value) if is_whole and is_plain else None


def read_labels(target: TextColumn, as_text: bool = False) -> NDArray[Any]:
    """Return each row's label, an integer or a boolean if all are. A row without one gets any."""
    reading, present = target.reading, _commonest_first(target)
    texts = [target.texts[i] for i in present]
    whole = [_whole_number(text) for text in texts]
    are_whole = None not in whole and not as_text
    if reading.options.exact_text and list(map(str, whole)) != texts:
        are_whole = False

    keys: Sequence[Any] = whole if are_whole else texts
    if not are_whole and not reading.exact_text:
        keys = [
            text_key(unicodedata.normalize("NFKC", text).rstrip(".,;") or text) for text in texts
        ]
        if set(keys) <= _ANSWERS.keys():
            keys = [_ANSWERS[key] for key in keys]
    spellings: dict[Any, list[int]] = {}
    for key, i in zip(keys, present, strict=True):
        spellings.setdefault(key, []).append(i)

    labels = np.zeros(len(target.texts), np.int64) if are_whole else np.array(target.texts, object)
    merged = reading.notes.merged_labels
    for key, places in spellings.items():
        labels[places] = label = key if are_whole else target.texts[places[0]]
        if len(places) > 1:
            _check_merge(target, places)
            merged[str(label)] = sorted((target.texts[i] for i in places), key=target.texts.index)
    if said := listed([" and ".join(map(quoted, each)) for each in merged.values()], 4):
        reading.remark(f"Read as one class the labels {said} (--exact-text keeps them apart)")
    classes = sorted({str(label) for label in labels[present]}, key=str.casefold)
    if [text.casefold() for text in classes] == list(TRUTHS) and not (
        as_text or reading.exact_text
    ):
        reading.spelt_labels = classes
        labels = labels == classes[1]
    return labels[target.codes]


def _check_merge(target: TextColumn, places: list[int]) -> None:
    """Refuse to merge spellings, the commonest first, of which two could be classes."""
    if target.reading.options.merge_labels:
        return
    usual, n_rows = target.texts[places[0]], target.counts[places].sum()
    for i in places[1:]:
        text, count = target.texts[i], target.counts[i]
        # In a code of a letter or two, as in the genotype Aa, case is more likely to be meant.
        is_stray = count < 3 or (count < n_rows / 20 and (len(text) > 2 or count < 10))
        if not is_stray and not _surely_same(text, usual):
            raise Refusal(
                f"the labels {quoted(usual)} ({target.counts[places[0]]:,} rows) and "
                f"{quoted(text)} ({count:,} rows) differ in letter case or spelling alone. If they "
                "are two classes, say --exact-text, and if they are one, ",
                Option("merge_labels", True),
            )


def _surely_same(one: str, other: str) -> bool:
    if one.replace(" ", "") == other.replace(" ", ""):
        return True
    if _whole_number(one) is not None and _whole_number(other) is not None:
        # 1 is 1.0, but 010 may be another code than 10.
        return not any(re.match(r"[+-]?0\d", text) for text in (one, other))
    return len(one) > 1 and one.casefold() == other.casefold() and one.casefold() in _ANSWERS


def match_labels(texts: Sequence[str], classes: Sequence[Any]) -> list[str | None]:
    """Return, for each text, the class that it spells.

    Parameters
    ----------
    texts : sequence of str
        Labels as a file or a user writes them.
    classes : sequence
        A model's classes.

    Returns
    -------
    list of str or None
        Each class as a string, or None where there is none. Letter case, spaces and a final period
        count only where they tell two classes apart.

    Examples
    --------
    >>> from pytsvm.io import match_labels
    >>> match_labels(["Yes.", "1.0", "maybe"], ["yes", 1])
    ['yes', '1', None]
    """

    def keys(text: str) -> tuple[Any, ...]:
        """Return what a text is known by, from the strictest to the loosest."""
        bare = text.rstrip(".,;")
        number = TRUTHS.get(text_key(bare), _whole_number(bare))
        return text, ("key", text_key(text)), ("bare", text_key(bare)), number

    known: dict[Any, str | None] = {None: None}
    for name in map(str, classes):
        known |= {key: None if key in known else name for key in keys(name)}
    return [next(filter(None, map(known.get, keys(text))), None) for text in texts]


def read_predicted_labels(column: TextColumn, y: NDArray[Any]) -> NDArray[Any]:
    """Return each row's predicted label: spelled as in `y`, or as text if it is no class of it."""
    classes = np.unique(y).tolist()
    matches = match_labels(column.texts, classes)
    texts = [match or text for match, text in zip(matches, column.texts, strict=True)]
    if y.dtype.kind == "b":
        odd = np.array([match is None for match in matches]) & ~column.missing
        column.refuse(odd, "is not true or false, as the labels are", "Write both columns alike")
        return np.array([match == "True" for match in matches])[column.codes]
    if y.dtype.kind != "i":
        return np.array(texts, dtype=object)[column.codes]
    whole = [_whole_number(text) for text in texts]
    odd = np.array([number is None for number in whole]) & ~column.missing
    column.refuse(odd, "is not a whole number, as the labels are", "Write both columns alike")
    return np.array([number or 0 for number in whole], dtype=np.int64)[column.codes]


def read_groups(column: TextColumn, needed: Mask | None = None) -> NDArray[np.object_]:
    """Return each row's group. The `needed` rows must have one."""
    if needed is not None and (gaps := needed & column.missing[column.codes]).any():
        cell = column.first(gaps, of_rows=True)
        raise ValueError(f"{cell} names no group. Give the row one, or see --skip-lines")
    return _usual_spellings(column)[column.codes]
