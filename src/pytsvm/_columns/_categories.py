"""The one rule by which a text matches a category. docs/reference/model-format.md states it.

It works a character at a time, so that C++ and ONNX can follow it from a small table.
"""

import re
import unicodedata
from collections.abc import Sequence

# Control characters, white space, and characters of no width.
BLANKS = (
    "".join(
        map(chr, [*range(0x21), 0x7F, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200C), 0x2028, 0x2029])
    )
    + "\u202f\u205f\u2060\u3000\ufeff"
)
_WITHOUT_BLANKS = str.maketrans("", "", BLANKS)
_WHOLE_NUMBER = re.compile(r"\+?(-?[0-9]+)(?:\.0*)?")
# ONNX matches a key by a regular expression, whose size is limited.
_LONGEST_KEY = 500


def fold(character: str) -> str:
    """Return a character without its case and with its accents apart, or nothing for a blank."""
    if character in BLANKS:
        return ""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", character).casefold())


def category_key(text: str) -> str:
    """Return what is left without letter case, spaces, the encoding of accents, and a last ".0"."""
    if text.isascii():
        key = text.lower().translate(_WITHOUT_BLANKS)
    else:
        # The folds are decomposed already, so this only sorts the marks.
        key = unicodedata.normalize("NFD", "".join(map(fold, text)))
    if len(key) > 1 and key[0] == key[-1] == "'":
        key = key[1:-1]
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def key_places(categories: Sequence[str]) -> dict[str, int]:
    """Return, for each key that a text may match, the place of the last category that has it."""
    places = {category_key(text): place for place, text in enumerate(categories)}
    return {key: place for key, place in places.items() if len(key) <= _LONGEST_KEY}
