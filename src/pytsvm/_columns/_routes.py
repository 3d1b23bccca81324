"""How the same cell looks after another program has read it: 01234 as 1234, NA as a gap.

A model learns such spellings with its categories, as further keys, so every runtime follows them.
"""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence

import numpy as np

from pytsvm._columns._categories import category_key, key_places
from pytsvm._columns._frames import Texts
from pytsvm._columns._text import MISSING, TRUTHS, listed, quoted

# Fewer texts than this may all be new categories.
ENOUGH_TEXTS = 20

# pandas reads "None" as a gap too.
_GAP_KEYS = frozenset(map(category_key, MISSING | {"none"}))
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MIDNIGHT = "00:00:00"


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
    for key, place in own.items():
        if _DAY.fullmatch(day := key.removesuffix(_MIDNIGHT)):
            aliases |= {day: place, day + _MIDNIGHT: place}

    truths = {word: f"{number:.0f}" for word, number in TRUTHS.items()}
    of_truth = {key for key in own if _type_of(key) in ("boolean", "number")}
    if of_truth and (of_truth <= set(truths) or of_truth <= set(truths.values())):
        for word, digit in truths.items():
            aliases[word] = aliases[digit] = own.get(word, own.get(digit, -1))

    # Where training had no gaps but one category such as NA, a gap is that category.
    like_gaps = [place for key, place in own.items() if key in _GAP_KEYS]
    gap = own.get("", like_gaps[0] if len(like_gaps) == 1 else -1)
    if gap >= 0:
        aliases |= dict.fromkeys(sorted(_GAP_KEYS), gap)
    aliases |= dict.fromkeys(key_places(list(marks)), gap)
    return {key: place for key, place in aliases.items() if key not in own}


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
    return "date" if _DAY.match(key) else "word"


def learnt_types(texts: Iterable[str], categories: Sequence[str]) -> list[str]:
    """Return the types of a column's texts, or none if its categories are at most a gap."""
    if not any(categories):
        return []
    types = {_type_of(category_key(text)) for text in texts} - {"gap"}
    if _are_codes(key_places(categories)):
        types.add("code")
    return sorted(types)


def check_types(name: object, column: Texts, types: Collection[str], known: Container[str]) -> None:
    """Refuse a column most of whose cells are unknown, and of a type that training did not have.

    `known` holds the categories and the keys that match one.
    """
    codes, texts, has_strings = column
    if not types or (has_strings and len(codes) < ENOUGH_TEXTS):
        return
    if "code" in types and not has_strings and any(map(_NUMBER.fullmatch, texts)):
        raise ValueError(
            f"Column {quoted(name)} holds numbers, but the model learnt codes that differ only as "
            "text, as 010 and 10 do. Read the column as text, in pandas with dtype=str."
        )
    keys = {text: category_key(text) for text in set(texts) if text not in known}
    found = {text: _type_of(key) for text, key in keys.items() if key not in known}
    foreign = {text for text, each in found.items() if each != "gap" and each not in types}
    if len(foreign) < (2 if has_strings else 1):
        return
    is_foreign = np.array([text in foreign for text in texts])[codes]
    is_filled = np.array([bool(text) for text in texts])[codes]
    if 2 * is_foreign.sum() > is_filled.sum() >= (ENOUGH_TEXTS if has_strings else 1):
        example = texts[codes[is_foreign.argmax()]]
        learnt = listed([f"{each}s" for each in types if each != "code"])
        raise ValueError(
            f"Column {quoted(name)} holds {found[example]}s such as {quoted(example)}, but its "
            f"categories were learnt from {learnt}, so they match none. Write its values as they "
            "were in training, or fit the model again on rows like these."
        )
