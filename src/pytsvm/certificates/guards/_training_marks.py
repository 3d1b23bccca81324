"""Refuses rows for a fitted model if a column says that it has seen them."""

import numpy as np

from pytsvm._columns import TRUTHS, name_words, word_set
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._telling_columns import called, columns_beside
from pytsvm.exceptions import Refusal

_TRAINING = word_set("train training derivation development")
_TESTING = word_set("test testing val valid validation holdout hold eval dev oot")
_SPLIT_NAMES = word_set("split set subset dataset partition fold sample cohort role usage")
_FLAG_WORDS = word_set("is in was used for set flag")
_MOST_PARTS = 6


def refuse_training_rows(sample: Sample) -> None:
    """Refuse rows for a fitted model if a column says that some of them trained it."""
    for key, values in (columns_beside(sample) | sample.columns()).items():
        if _marks_training_rows(list(name_words(str(key))), values):
            raise Refusal(
                f"{called(key)} marks some rows as training rows. A bound holds only on rows that "
                "the model has not seen, so give the test rows alone. If it has seen none of them, "
                "remove that column."
            )


def _marks_training_rows(words: list[str], values: np.ndarray) -> bool:
    meaning = [word for word in words if word not in _FLAG_WORDS]
    # Alone, "training" and "test" may be a course and an assay.
    if words == ["train"] or (meaning != words and meaning in (["train"], ["training"], ["test"])):
        flags = {TRUTHS.get(str(cell).casefold(), cell) for cell in set(values.tolist())}
        return flags <= {0, 1} and int(meaning != ["test"]) in flags
    if values.dtype.kind != "O" or len(texts := set(values) - {None}) > _MOST_PARTS:
        return False
    parts = {next(iter(name_words(text)), "") for text in texts}
    if _SPLIT_NAMES.intersection(words):
        return bool(parts & _TRAINING and (parts & _TESTING or len(parts) == 1))
    return bool(parts & _TRAINING and parts & _TESTING and parts <= _TRAINING | _TESTING)
