"""For a category's key, the regular expression of all the texts that have that key.

ONNX cannot change a text, only match one. So this runs `category_key` backwards, in RE2's syntax.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

from pytsvm._predictor import Folding

# RE2 gives a pattern 8 MB. That is enough for several times this many characters with their blanks.
_MOST_CHARACTERS = 3000
_MOST_MARKS_IN_A_RUN = 4


class KeyPatterns:
    def __init__(self, folding: Folding | None) -> None:
        folds, self._marks = folding or ({}, {})
        self._sources: defaultdict[str, str] = defaultdict(str)
        for character, fold in folds.items():
            self._sources[fold] += character
        self._blanks = _one_of(self._sources.pop("", " ")) + "*"
        self._longest_fold = max(map(len, self._sources), default=1)

    def of(self, key: str) -> str:
        body = "".join(_either(map(self._spelt, orders)) for orders in self._pieces(key))
        if re.fullmatch("-?[0-9]+", key):
            plus, point, zero = map(self._spelt, "+.0")
            body = f"(?:{plus})?{body}(?:{point}(?:{zero})*)?"
        if body.count("*") > _MOST_CHARACTERS:
            raise _too_intricate(key)
        quote = self._spelt("'")
        forms = [quote + body + quote]
        # A text in quotes loses them, so a key in quotes comes only from a text in two pairs.
        if not (len(key) > 1 and key[0] == key[-1] == "'"):
            forms.append(body)
        return self._blanks + _either(forms)

    def _pieces(self, key: str) -> Iterable[list[str]]:
        """Cut the key where no fold can span the cut. Yield each piece in its orders of marks."""
        continuing = {character for fold in self._sources for character in fold[1:]}
        continuing.update(self._marks)
        cuts = [at for at, character in enumerate(key) if at == 0 or character not in continuing]
        for start, end in itertools.pairwise([*cuts, len(key)]):
            runs = itertools.groupby(key[start:end], self._marks.__contains__)
            choices = [
                self._unsorted("".join(run), key) if is_mark else ["".join(run)]
                for is_mark, run in runs
            ]
            orders = list(itertools.islice(itertools.product(*choices), _MOST_CHARACTERS + 1))
            yield ["".join(order) for order in orders]

    def _unsorted(self, marks: str, key: str) -> list[str]:
        """Return the orders of a run of marks that sorting by class turns into this one."""
        if len(marks) > _MOST_MARKS_IN_A_RUN:
            raise _too_intricate(key)
        orders = sorted({"".join(order) for order in itertools.permutations(marks)})
        return [
            each for each in orders if "".join(sorted(each, key=self._marks.__getitem__)) == marks
        ]

    def _spelt(self, text: str) -> str:
        """Match the characters whose folds, one after another, are this text.

        Some fold ends at a given place or else spans it. Splitting there, near the middle, keeps
        the pattern small even where folds overlap, as those of ß do in "sss".
        """
        if len(text) <= 1:
            return text and _one_of(text + self._sources.get(text, "")) + self._blanks
        middle = len(text) // 2
        nearby = range(max(1, middle - 2), min(len(text), middle + 3))
        cut = min(nearby, key=lambda at: (len(self._spanning(text, at)), abs(at - middle)))
        forms = [self._spelt(text[:cut]) + self._spelt(text[cut:])]
        for start, end in self._spanning(text, cut):
            whole = _one_of(self._sources[text[start:end]]) + self._blanks
            forms.append(self._spelt(text[:start]) + whole + self._spelt(text[end:]))
        if sum(form.count("*") for form in forms) > _MOST_CHARACTERS:
            raise _too_intricate(text)
        return _either(forms)

    def _spanning(self, text: str, cut: int) -> list[tuple[int, int]]:
        """Return where each fold of one character lies that has parts on both sides of the cut."""
        return [
            (start, end)
            for start in range(max(0, cut - self._longest_fold + 1), cut)
            for end in range(cut + 1, min(len(text), start + self._longest_fold) + 1)
            if text[start:end] in self._sources
        ]


def _one_of(characters: str) -> str:
    ranges, codes = [], sorted(map(ord, characters))
    for _, run in itertools.groupby(enumerate(codes), lambda entry: entry[1] - entry[0]):
        first, *others = (code for _, code in run)
        ranges.append(rf"\x{{{first:x}}}-\x{{{others[-1]:x}}}" if others else rf"\x{{{first:x}}}")
    return f"[{''.join(ranges)}]"


def _either(forms: Iterable[str]) -> str:
    first, *others = forms
    return f"(?:{'|'.join([first, *others])})" if others else first


def _too_intricate(key: str) -> ValueError:
    return ValueError(
        f"A category with {key[:30]!r} in it has more spellings than ONNX can match. Rename it, "
        "or use pytsvm.save and load the model in C++."
    )
