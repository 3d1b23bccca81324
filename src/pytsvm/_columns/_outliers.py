"""Knows a column that tells a detector's ordinary rows from those that it should flag."""

from typing import Any

from numpy.typing import NDArray

from pytsvm._columns._text import name_words, quoted, word_set
from pytsvm._columns._values import is_present
from pytsvm.exceptions import Option, Refusal

_LABELS = word_set("label labels class target outcome result y")
_FILLERS = word_set("is flag type cat category")
_ORDINARY = word_set("normal inlier benign ordinary legitimate")
_OUTLIERS = word_set("anomaly anomalous outlier attack intrusion malicious fraud fraudulent")
# These may as well describe a part of an ordinary row, such as a patient's ECG.
_FAULTS = word_set("abnormal defect defective fault faulty bad fail failed failure yes true")
_UNMARKED = _ORDINARY | word_set("no n false none")
_MOST_CODES, _MOST_KINDS = 10, 40


def refuse_marked_outliers(name: str, values: NDArray[Any]) -> None:
    """Outliers among the rows change the share that is flagged."""
    if _marks_outliers(set(name_words(name)) - _FILLERS, values):
        raise Refusal(
            f"{quoted(name)} seems to mark some rows as outliers, and false alarms can be counted "
            "only among ordinary rows. Give those alone, or if all are ordinary, say ",
            Option("keep", [name]),
        )


def _marks_outliers(words: set[str], values: NDArray[Any]) -> bool:
    is_named = bool(words) and words <= _LABELS | _OUTLIERS | _FAULTS
    if not is_named and values.dtype.kind != "O":
        return False
    is_given = is_present(values)
    distinct = set(values[is_given].tolist())
    texts = {each.strip(" .").casefold() for each in distinct if isinstance(each, str)}
    if not is_named:
        return bool(texts & _ORDINARY and texts & _OUTLIERS)
    if len(distinct) == 1:  # a mark, or else a blank
        return not (is_given.all() or words <= _LABELS or texts & _UNMARKED or distinct == {0})
    # `y` may be a coordinate, `result` a reading, and `class` that of a ticket.
    most = 2 if words == {"y"} else _MOST_CODES if words <= _LABELS else _MOST_KINDS
    are_kinds = 1 < len(distinct) <= most and not (texts and words <= _LABELS)
    return are_kinds or bool(texts & (_ORDINARY | _OUTLIERS | _FAULTS))
