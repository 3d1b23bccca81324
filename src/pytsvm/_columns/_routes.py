"""How the same cell looks after another program has read it: 01234 as 1234, NA as a gap.

A model learns such spellings with its categories, as further keys, so every runtime follows them.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._columns._categories import category_key, key_places
from pytsvm._columns._dates import CLOCK
from pytsvm._columns._frames import (
    Texts,
    as_pandas,
    column_numbers,
    column_texts,
    have_zones,
    holds_durations,
    is_frame,
)
from pytsvm._columns._text import MISSING, TRUTHS, listed, quoted, text_key

# Fewer texts than this may all be new categories.
ENOUGH_TEXTS = 20
_FEW_WORDS = 12

# pandas reads "None" as a gap too.
_GAP_KEYS = frozenset(map(category_key, MISSING | {"none"}))
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_BYTES = re.compile(r"""b(?:'(.*)'|"(.*)")""")  # as `str` writes them
_TIME = re.compile(r"([0-9]{1,2}):([0-9]{2})(:[0-9]{2})?")
_AMOUNT = re.compile(r"(?=.*[,%$€£¥₹])[$€£¥₹]?[+-]?[0-9][0-9.,]*[%$€£¥₹]?")
_MEMBER = re.compile(r"[A-Za-z_]\w*\.[A-Za-z_]\w*")  # of an enum
_PAIRS = (("yes", "no"), ("male", "female"))  # as often written by their first letters
_MIDNIGHT = "00:00:00"
_CONVERSIONS = {
    "%": ("percentages, with 12% as 0.12", "Divide it by 100"),
    CLOCK: ("durations, in days", "Convert it with pandas.to_timedelta and its unit"),
}


def alias_places(categories: Sequence[str], marks: Iterable[str] = ()) -> dict[str, int]:
    """Return keys that are no category's own, each with the place that it stands for, or -1.

    `marks` are the user's further marks for a gap.
    """
    own = key_places(categories)
    aliases = {}
    if not _are_codes(own):
        width = max([2, *(len(key) for key in own if key.isdecimal())])
        for key, place in own.items():
            if _NUMBER.fullmatch(key):
                aliases[_as_number(key)] = place
            if key.isdecimal():
                aliases[key.zfill(width)] = place
        aliases |= _in_other_precision(own)
    for key, place in own.items():
        if _DAY.fullmatch(day := key.removesuffix(_MIDNIGHT)):
            aliases |= {day: place, day + _MIDNIGHT: place}
        elif match := _TIME.fullmatch(key):
            ends = ["", ":00"] if match[3] in (None, ":00") else [match[3]]
            for hours in (f"{int(match[1])}", f"{int(match[1]):02}"):
                aliases |= {f"{hours}:{match[2]}{end}": place for end in ends}
        elif match := _BYTES.fullmatch(key):
            aliases[category_key(match[1] or match[2] or "")] = place

    truths = {word: f"{number:.0f}" for word, number in TRUTHS.items()}
    of_truth = {key for key in own if _type_of(key) in ("boolean", "number")}
    if of_truth and (of_truth <= set(truths) or of_truth <= set(truths.values())):
        for word, digit in truths.items():
            aliases[word] = aliases[digit] = own.get(word, own.get(digit, -1))

    aliases |= _long_and_short(own)

    # Where training had no gaps but one category such as NA, a gap is that category.
    like_gaps = [place for key, place in own.items() if key in _GAP_KEYS]
    gap = own.get("", like_gaps[0] if len(like_gaps) == 1 else -1)
    if gap >= 0:
        aliases |= dict.fromkeys(sorted(_GAP_KEYS), gap)
    aliases |= dict.fromkeys(key_places(list(marks)), gap)
    return {key: place for key, place in aliases.items() if key not in own}


def _long_and_short(places: Mapping[str, int]) -> dict[str, int]:
    """Return M for male and F for female, or the reverse, if no other category starts so."""
    aliases: dict[str, int] = {}
    for words in _PAIRS:
        letters = tuple(word[0] for word in words)
        found = {key for key in places if key.startswith(letters)} - _GAP_KEYS
        for own, other in [(words, letters), (letters, words)]:
            if found == set(own):
                aliases |= {alias: places[key] for key, alias in zip(own, other, strict=True)}
    return aliases


def _in_other_precision(places: Mapping[str, int]) -> dict[str, int]:
    """Return 0.10000000149011612, which is 0.1 in single precision, for 0.1; and the reverse."""
    fractions = [key for key in places if _NUMBER.fullmatch(key) and float(key) % 1 > 0]
    singles = _in_single_precision(fractions)
    counts = Counter(singles)
    aliases = {}
    for key, single in zip(fractions, singles, strict=True):
        if counts[single] == 1 and single % 1 > 0:
            aliases[repr(float(single))] = places[key]
            if float(single) == float(key):
                aliases[repr(float(str(single)))] = places[key]
    return aliases


def _in_single_precision(numerals: Sequence[str]) -> list[np.float32]:
    return list(np.clip(list(map(float, numerals)), -1e38, 1e38).astype(np.float32))


def _as_number(key: str) -> str:
    """Return the key that a numeral has once it was read as a number."""
    return str(int(key)) if key.lstrip("-").isdecimal() else category_key(repr(float(key)))


def _are_codes(keys: Iterable[str]) -> bool:
    """Return whether two are one number, as 010 and 10 are."""
    counts = Counter(_as_number(key) for key in keys if _NUMBER.fullmatch(key))
    return max(counts.values(), default=0) > 1


def _type_of(key: str) -> str:
    if key in _GAP_KEYS:
        return "gap"
    if key in TRUTHS:
        return "boolean"
    if _NUMBER.fullmatch(key):
        return "number"
    if _DAY.match(key):
        return "date"
    if _AMOUNT.fullmatch(key):
        return "amount"
    return "byte string" if _BYTES.fullmatch(key) else "word"


def learnt_types(texts: Iterable[str], categories: Sequence[str]) -> list[str]:
    """Return the types of a column's texts, or none if its categories are at most a gap."""
    if not any(categories):
        return []
    types = {_type_of(category_key(text)) for text in texts} - {"gap"}
    if _are_codes(key_places(categories)):
        types.add("code")
    return sorted(types)


def check_types(
    name: object, column: Texts, types: Collection[str], known: Collection[str]
) -> None:
    """Refuse a column many of whose cells are unknown, and of a type that training did not have.

    `known` holds the categories and the keys that match one.
    """
    codes, texts, has_strings = column
    if "word" in types:
        _check_words(name, texts, known)
    if not types or (has_strings and len(codes) < ENOUGH_TEXTS):
        return
    if "code" in types and not has_strings and any(map(_NUMBER.fullmatch, texts)):
        raise ValueError(
            f"Column {quoted(name)} holds numbers, but the model learnt codes that differ only as "
            "text, as 010 and 10 do. Read the column as text, in pandas with dtype=str."
        )
    keys = {text: category_key(text) for text in set(texts) if text not in known}
    found = {text: _type_of(key) for text, key in keys.items() if key not in known}
    if not has_strings and found:
        _check_digits(name, texts, found, known)
        if texts[0] and all(text in found and _MEMBER.fullmatch(text) for text in texts[:-1]):
            raise ValueError(
                f"Column {quoted(name)} holds objects such as {texts[0]}, which match "
                "none of the categories that the model learnt. Give their values as strings."
            )
    foreign = {text for text, each in found.items() if each != "gap" and each not in types}
    if len(foreign) < (2 if has_strings else 1):
        return
    is_foreign = np.array([text in foreign for text in texts])[codes]
    is_filled = np.array([bool(text) for text in texts])[codes]
    # 5% for 0.05, or the reverse, may stand among many words that are known.
    is_respelt = {"number", "amount"} <= {*types, *(found[text] for text in foreign)}
    most = is_filled.sum() / (10 if is_respelt and is_filled.sum() >= ENOUGH_TEXTS else 2)
    if is_foreign.sum() > most and is_filled.sum() >= (ENOUGH_TEXTS if has_strings else 1):
        example = texts[codes[is_foreign.argmax()]]
        learnt = listed([f"{each}s" for each in types if each != "code"])
        raise ValueError(
            f"Column {quoted(name)} holds {found[example]}s such as {quoted(example)}, but its "
            f"categories were learnt from {learnt}, so they match none. Write its values as they "
            "were in training, or fit the model again on rows like these."
        )


def _check_words(name: object, texts: Sequence[str], known: Collection[str]) -> None:
    """Refuse a few unknown texts that between them shorten or continue every category."""
    if any(text and text in known for text in texts) or len(set(texts)) > _FEW_WORDS:
        return
    keys = {category_key(text): text for text in dict.fromkeys(texts)}
    given = [key for key in keys if _type_of(key) != "gap"]
    if len(given) < 2 or any(key in known or not key.isalpha() for key in given):
        return
    words = {key for key in map(category_key, known) if key.isalpha()} - _GAP_KEYS
    if len(words) > _FEW_WORDS:  # among many names, one may well begin another
        return
    kin = [{own for own in words if own.startswith(key) or key.startswith(own)} for key in given]
    if all(kin) and len(set(map(min, kin))) >= 2 and set().union(*kin) == words:
        raise ValueError(
            f"Column {quoted(name)} holds {listed([quoted(keys[key]) for key in given])}, which "
            "match no category, and look like other spellings of those that the model learnt. "
            "Write them as they were in training."
        )


def _check_digits(
    name: object, texts: Sequence[str], unknown: Iterable[str], known: Collection[str]
) -> None:
    """Refuse floats that are known codes after rounding, and no longer tell which."""
    floats = [
        text for text in unknown if _NUMBER.fullmatch(text) and not text.lstrip("-").isdigit()
    ]
    if not floats:
        return
    codes, given = ([*filter(_NUMBER.fullmatch, each)] for each in (known, texts))
    rounded = set(map(float, codes))
    if list(map(float, _in_single_precision(given))) == list(map(float, given)):
        rounded.update(map(float, _in_single_precision(codes)))
    if lost := [text for text in floats if float(text) in rounded]:
        raise ValueError(
            f"Column {quoted(name)} holds floats such as {lost[0]}, which have lost digits of the "
            "codes that the model learnt. Read the column as integers or as text."
        )


def check_durations(column: Any) -> None:
    """Refuse plain numbers, whose unit is unknown, for a column that was learnt from durations."""
    if not holds_durations(column) and len(present := column.dropna()):
        first = present.iloc[0]
        raise ValueError(
            f"Column {quoted(column.name)} must hold durations, as it did in training, and "
            f"has the {'text' if isinstance(first, str) else 'value'} {quoted(first)}. Convert it "
            "with pandas.to_timedelta, giving a number its unit, or in a file write it as 27:15:00."
        )


def check_zone(column: Any, had_zone: bool) -> None:
    """Refuse dates with a time zone for those without, or the reverse: they may be hours apart."""
    if have_zones(column) <= {had_zone}:
        return
    if had_zone:
        raise ValueError(
            f"Column {quoted(column.name)} has dates without a time zone, and was learnt from "
            "dates with one. Give them theirs with .dt.tz_localize(zone), or in a file write "
            "their offset, as in 2024-03-17 09:30+01:00."
        )
    raise ValueError(
        f"Column {quoted(column.name)} has dates with a time zone, and was learnt from dates "
        "without one. Give them on the clock of the training rows, as "
        ".dt.tz_convert(zone).dt.tz_localize(None) does, and in a file without an offset."
    )


def converted_columns(source: Mapping[str, Any] | None, names: Sequence[str]) -> dict[int, str]:
    """Return the unit of each column whose numbers the training file's reader converted."""
    notations = (source or {}).get("notation") or {}
    units = {at: notations[name][-1] for at, name in enumerate(names) if name in notations}
    return {at: unit for at, unit in units.items() if unit in _CONVERSIONS}


def check_converted(name: str, unit: str, values: Any, mean: float, deviation: float) -> None:
    """Refuse 36.7 for a column that was learnt from 36.7%, or seconds for one learnt as days."""
    is_unconverted = (abs(values) > 1) | (abs(values / 100 - mean) < 4 * deviation)
    is_far = is_unconverted & (abs(values - mean) > 10 * deviation)
    if 2 * np.count_nonzero(is_far) > np.count_nonzero(~np.isnan(values)):
        learnt, remedy = _CONVERSIONS[unit]
        raise ValueError(
            f"Column {quoted(name)} was learnt from {learnt}, and {values[is_far][0]:g} is far "
            f"from them all. {remedy}."
        )


def column_labels(X: Any) -> list[str] | None:
    """Return the labels of a pandas frame's columns as texts, unless they all are texts."""
    if not is_frame(X) or all(isinstance(label, str) for label in X.columns):
        return None
    return list(map(str, X.columns))


def check_column_order(X: Any, labels: Sequence[str] | None) -> None:
    """Refuse a frame that has these `column_labels` in another order.

    pandas numbers the columns of any array from 0, so such labels may or may not be meant as names.
    """
    if labels:
        check_label_order(list(map(str, getattr(X, "columns", ()))), labels)


def check_label_order(given: list[str], labels: Sequence[str] | None) -> None:
    if not labels or given == list(labels):
        return
    own, learnt = (list(map(category_key, each)) for each in (given, labels))
    if own != learnt and sorted(own) == sorted(learnt):
        raise ValueError(
            f"The table has its columns in the order {listed(given)}, and the model was fitted on "
            f"{listed(labels)}. Labels that are not texts do not count as names. Put the columns "
            "in that order, or if they are in their places already, give them those labels."
        )


def with_marked_gaps(X: Any, source: Mapping[str, Any]) -> Any:
    """Return a frame with a gap for each mark, such as 999, as the model's file was read."""
    marks, codes = set(map(text_key, source.get("missing", ()))), source.get("gap_codes", {})
    if not (marks or codes) or not is_frame(table := as_pandas(X)):
        return X
    table = table.copy(deep=False)
    for name in {*codes, *source.get("notation", ())}.intersection(table.columns):
        column = table[name]
        is_text = source.get("notation", {}).get(name, ["number"])[0] == "text"
        if is_text or column.dtype.kind not in "biufmM":
            places, texts, _ = column_texts(column)
            column = column.mask(np.array([text_key(text) in marks for text in texts])[places])
        if name in codes and not holds_durations(column):
            numbers = column_numbers(column, "number")
            column = np.where(np.isin(numbers, codes[name]), np.nan, numbers)
        table[name] = column
    return table
