"""The part of Unicode's tables that matching some categories needs, for C++ and for ONNX."""

import functools
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pytsvm._columns import BLANKS, fold

_BLOCK = 256
# Past its first three planes, Unicode has no character with a case or a decomposition.
_END = 0x30000


class Folding(NamedTuple):
    folds: dict[str, str]  # each character that `fold` changes, and what it becomes
    marks: dict[str, int]  # each combining mark, and its class


def folding_for(keys: Iterable[str]) -> Folding:
    """Return the entries for every character of a text whose `category_key` is one of these."""
    alphabet = set("".join(keys))
    folds = {old: new for old, new in _all_folds().items() if alphabet.issuperset(new)}
    marks = sorted(filter(unicodedata.combining, alphabet))
    return Folding(folds, {mark: unicodedata.combining(mark) for mark in marks})


@functools.cache
def _all_folds() -> dict[str, str]:
    folds = dict.fromkeys(BLANKS, "")
    characters = np.arange(_END, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for start in range(0, _END, _BLOCK):
        block = characters[start : start + _BLOCK]
        if block.casefold() != block or not unicodedata.is_normalized("NFD", block):
            folds |= {old: new for old in block if (new := fold(old)) != old}
    return folds
