"""Knows a column that tells a detector's ordinary rows from those that it should flag."""

from typing import Any

from numpy.typing import NDArray

from pytsvm._columns._text import name_words, quoted, word_set
from pytsvm._columns._values import is_present

_LABELS = word_set("label labels class target outcome y")
_FILLERS = word_set("is flag type")
_ORDINARY = word_set("normal inlier benign ordinary")
_OUTLIERS = word_set(
    "anomaly anomalous outlier abnormal attack intrusion malicious fraud fraudulent defective"
)


def refuse_marked_outliers(name: str, values: NDArray[Any]) -> None:
    """Outliers among the rows change the share that is flagged."""
    words = set(name_words(name)) - _FILLERS
    if not words or not words <= _LABELS | _OUTLIERS:
        return
    distinct = set(values[is_present(values)].tolist())
    texts = {" ".join(name_words(each)) for each in distinct if isinstance(each, str)}
    if len(distinct) == 2 or (len(distinct) > 2 and texts & (_ORDINARY | _OUTLIERS)):
        raise ValueError(
            f"{quoted(name)} seems to mark some rows as outliers, and false alarms can be counted "
            "only among ordinary rows. Give those alone, or if all are ordinary, remove that column"
        )
