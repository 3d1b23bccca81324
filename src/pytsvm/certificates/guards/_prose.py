"""Knows texts of many words, which chance does not repeat as it does a category."""

from typing import Any

import numpy as np

from pytsvm._columns import as_pandas, distinct_codes, is_frame
from pytsvm._support import Rows, is_sparse
from pytsvm.certificates._rows import first_of_each, take
from pytsvm.certificates.guards._examined import FEWEST_SETS, Examined

_SOME_ROWS, _FEWEST_TEXTS, _FEWEST_WORDS = 1000, 50, 4
_MOST_TRIED, _MOST_TWINS, _LEAST_SHARE = 500, 30, 0.2
_LEAST_OF_TWINS, _MOST_OF_STRANGERS = 0.6, 0.45  # cosines of the words' TF-IDF weights


def prose_columns(X: Rows) -> list[int]:
    """Return their places. Samples that are texts themselves count as one column."""
    if is_sparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind not in "OUT"):
        return []
    columns = _columns_of(take(X, np.arange(min(len(X), _SOME_ROWS))))
    return [at for at, column in enumerate(columns) if _is_prose(column)]


def _columns_of(X: Any) -> list[Any]:
    if is_frame(X):
        return [cells if cells.dtype.kind in "OU" else () for _, cells in as_pandas(X).items()]
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return list(X.T)
    if isinstance(X, list) and all(isinstance(row, dict) for row in X):
        keys = [key for key, cell in X[0].items() if isinstance(cell, str)]
        return [[row.get(key) for row in X] for key in keys]
    return [X]


def share_of_twins(X: Rows, at: int, rows: Examined) -> float:
    """Return the share of a column's texts that have a near twin, if that does harm, and else 0."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import, seldom needed

    cells = _columns_of(X)[at]
    texts = np.array([str(cell).casefold() for cell in cells], dtype=object)
    distinct = first_of_each(distinct_codes(texts)[1])  # copies are judged by themselves
    weights = TfidfVectorizer(analyzer=str.split).fit_transform(texts[distinct])
    tried = np.random.default_rng(0).permutation(len(distinct))[:_MOST_TRIED]
    cosines = (weights[tried] @ weights.T).toarray()
    cosines[rows.owners[distinct[tried], None] == rows.owners[distinct]] = -1
    n_twins = np.count_nonzero(cosines > _LEAST_OF_TWINS, axis=1)
    # Very many are a kind of text, such as a form letter.
    has_twins = (n_twins > 0) & (n_twins <= _MOST_TWINS)
    if has_twins.mean() < _LEAST_SHARE or has_twins.sum() < FEWEST_SETS:
        return 0
    cosines, tried = cosines[has_twins], tried[has_twins]
    twins = cosines.argmax(axis=1)
    strangers = np.where(cosines > _MOST_OF_STRANGERS, -1, cosines).argmax(axis=1)
    is_harmful = rows.kin_share_targets(*distinct[np.array([tried, twins, strangers])])
    return float(has_twins.mean()) if is_harmful else 0


def _is_prose(cells: Any) -> bool:
    texts = {cell for cell in cells if isinstance(cell, str)}
    lengths = [len(text.split(None, _FEWEST_WORDS)) for text in texts]
    return len(texts) >= _FEWEST_TEXTS and bool(np.median(lengths) >= _FEWEST_WORDS)
