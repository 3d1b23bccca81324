"""Knows texts of many words, which chance does not repeat as it does a category."""

from typing import Any

import numpy as np

from pytsvm._columns import as_pandas, is_frame
from pytsvm._support import Rows, is_sparse
from pytsvm.certificates._rows import take

_SOME_ROWS, _FEWEST_TEXTS, _FEWEST_WORDS = 1000, 50, 5


def prose_columns(X: Rows) -> list[int]:
    """Return their places. Samples that are texts themselves count as one column."""
    if is_sparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind not in "OUT"):
        return []
    first: Any = take(X, np.arange(min(len(X), _SOME_ROWS)))
    if not is_frame(first):
        return [0] if _is_prose(first) else []
    columns = enumerate(column for _, column in as_pandas(first).items())
    return [at for at, column in columns if column.dtype.kind in "OU" and _is_prose(column)]


def _is_prose(cells: Any) -> bool:
    texts = {cell for cell in cells if isinstance(cell, str)}
    lengths = [len(text.split(None, _FEWEST_WORDS)) for text in texts]
    return len(texts) >= _FEWEST_TEXTS and bool(np.median(lengths) >= _FEWEST_WORDS)
