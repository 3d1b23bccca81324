"""Digests of rows and tables, which depend on their content and not on how it is stored."""

import hashlib
import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._columns import (
    as_pandas,
    category_key,
    column_kind,
    column_numbers,
    frame_numbers,
    is_frame,
)
from pytsvm._support import Indices, Matrix, Rows, is_sparse, row_chunks

_DIGEST_BYTES = 16


def row_digests(X: Rows) -> NDArray[np.uint8]:
    """Return 24 bytes for each row, which are the same in whatever batch it comes.

    The first 16 are a digest of its content, and the others are its `rough_hashes`.
    """
    matrix = as_numbers(X)
    if matrix is None:
        joined = b"".join(map(_object_digest, X))
        digests = np.frombuffer(joined, np.uint8).reshape(-1, _DIGEST_BYTES)
        return np.hstack([digests, digests[:, :8]])
    digests = _matrix_digests(matrix)
    if not is_sparse(X) and _has_texts(as_pandas(X)):
        folded = _matrix_digests(as_numbers(X, category_key))
        digests[:, _DIGEST_BYTES:] = folded[:, _DIGEST_BYTES:]
    return digests


def _has_texts(table: Any) -> bool:
    """Return whether a table may hold any."""
    kinds = table.dtypes if is_frame(table) else [getattr(table, "dtype", np.dtype(object))]
    return any(kind.kind not in "biufmM" for kind in kinds)


def short_hashes(digests: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Return one number for each of `row_digests`, which is quick to sort and to compare."""
    return np.ascontiguousarray(digests).view("<u8")[:, 0].copy()


def rough_hashes(digests: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Return the same for the rows in single precision, and their texts in any letter case."""
    return np.ascontiguousarray(digests).view("<u8")[:, -1].copy()


def table_digest(digests: NDArray[np.uint8], *columns: NDArray[Any] | None) -> str:
    """Return the SHA-256 of the rows, and of numbers beside them such as labels and groups."""
    digest = hashlib.sha256(np.ascontiguousarray(digests[:, :_DIGEST_BYTES]).data)
    for column in columns:
        digest.update(b"none" if column is None else (column + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


def first_appearances(labels: NDArray[Any]) -> Indices:
    """Replace each label by the first row that has it, which no renaming of the labels changes."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first[codes]


def as_numbers(X: Rows, spell: Callable[[str], str] = str) -> Matrix | None:
    """Return a table with a number in place of each text, or None if X has no columns."""
    if is_sparse(X):
        return X
    table = as_pandas(X)
    if is_frame(table):
        if (matrix := frame_numbers(table)) is not None:
            return matrix
        return np.column_stack([_column_as_numbers(column, spell) for _, column in table.items()])
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object) if _is_rectangular(table) else None
    if not isinstance(table, np.ndarray) or table.ndim != 2 or table.dtype.kind == "c":
        return None
    if table.dtype.kind in "biuf":
        return np.asarray(table)
    import pandas as pd

    return as_numbers(pd.DataFrame(table).infer_objects(), spell)


def _is_rectangular(rows: list[Any] | tuple[Any, ...]) -> bool:
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    return len(set(map(len, rows))) == 1


def _column_as_numbers(column: Any, spell: Callable[[str], str]) -> NDArray[np.float64]:
    if column.dtype.kind in "biufmM" or column.dtype.name.startswith("period"):
        return column_numbers(column, column_kind(column))
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError):  # cells such as lists have no hash
        codes, distinct = column.map(repr).factorize()
    return np.array([*(_cell_as_number(value, spell) for value in distinct), np.nan])[codes]


def _cell_as_number(value: object, spell: Callable[[str], str]) -> float:
    if isinstance(value, numbers.Real | Decimal | np.bool_):
        return float(value)
    text = spell(str(value)).encode(errors="backslashreplace")
    digest = hashlib.blake2b(text, digest_size=8).digest()
    return int.from_bytes(digest, "little") / 2**64


def _matrix_digests(X: Matrix) -> NDArray[np.uint8]:
    if is_sparse(X):
        X = X.tocsr().astype(np.float64)
        X.sum_duplicates()
        words = _core.digest_rows(X)
    else:
        words = np.empty((X.shape[0], 3), np.uint64)
        for rows in row_chunks(*X.shape):  # the core reads float64, so each chunk may be a copy
            words[rows] = _core.digest_rows(X[rows])
    return words.astype("<u8", copy=False).view(np.uint8)


def _object_digest(row: Any) -> bytes:
    """Return the digest of a sample that is no row of a table: a text, an image, a dict."""
    if is_sparse(row) or (isinstance(row, np.ndarray) and row.dtype.kind in "biuf"):
        return _matrix_digests(row.reshape(1, -1))[0, :_DIGEST_BYTES].tobytes()
    row = row.item() if isinstance(row, np.generic) else row  # NumPy's texts name their type
    content = repr(row).encode(errors="backslashreplace")
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()
