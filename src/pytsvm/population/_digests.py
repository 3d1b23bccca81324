"""Digests of rows and tables, which depend on their content and not on how it is stored."""

import hashlib
import itertools
import numbers
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import as_pandas, column_numbers, is_frame
from pytsvm._support import Indices, Matrix, Rows, is_sparse, row_chunks

_DIGEST_BYTES = 16


def row_digests(X: Rows) -> NDArray[np.uint8]:
    """Return 16 bytes for each row, which are the same in whatever batch it comes."""
    matrix = as_numbers(X)
    contents = map(_object_content, X) if matrix is None else _matrix_contents(matrix)
    joined = b"".join(
        hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest() for content in contents
    )
    return np.frombuffer(joined, np.uint8).reshape(-1, _DIGEST_BYTES)


def short_hashes(digests: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Return one number for each of `row_digests`, which is quick to sort and to compare."""
    return np.ascontiguousarray(digests).view("<u8")[:, 0].copy()


def table_digest(digests: NDArray[np.uint8], *columns: NDArray[Any] | None) -> str:
    """Return the SHA-256 of the rows, and of numbers beside them such as labels and groups."""
    digest = hashlib.sha256(np.ascontiguousarray(digests).data)
    for column in columns:
        digest.update(b"none" if column is None else (column + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


def first_appearances(labels: NDArray[Any]) -> Indices:
    """Replace each label by the first row that has it, which no renaming of the labels changes."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first[codes]


def as_numbers(X: Rows) -> Matrix | None:
    """Return a table with a number in place of each text, or None if X has no columns."""
    if is_sparse(X):
        return X
    table = as_pandas(X)
    if is_frame(table):
        if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in table.dtypes):
            return table.to_numpy(dtype=np.float64)
        return np.column_stack([_column_as_numbers(column) for _, column in table.items()])
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object) if _is_rectangular(table) else None
    if not isinstance(table, np.ndarray) or table.ndim != 2 or table.dtype.kind == "c":
        return None
    if table.dtype.kind in "biuf":
        return np.asarray(table)
    import pandas as pd

    return as_numbers(pd.DataFrame(table).infer_objects())


def _is_rectangular(rows: list[Any] | tuple[Any, ...]) -> bool:
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    return len(set(map(len, rows))) == 1


def _column_as_numbers(column: Any) -> NDArray[np.float64]:
    if column.dtype.kind in "biufmM":
        return column_numbers(column, "date" if column.dtype.kind == "M" else "number")
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError):  # cells such as lists have no hash
        codes, distinct = column.map(repr).factorize()
    return np.array([*map(_cell_as_number, distinct), np.nan])[codes]


def _cell_as_number(value: object) -> float:
    if isinstance(value, numbers.Real | Decimal | np.bool_):
        return float(value)
    digest = hashlib.blake2b(str(value).encode(errors="backslashreplace"), digest_size=8).digest()
    return int.from_bytes(digest, "little") / 2**64


def _matrix_contents(X: Matrix) -> Iterator[bytes]:
    """Yield the columns and then the values of each row's entries that are not zero."""
    if is_sparse(X):
        X = X.tocsr().astype(np.float64)
        X.sum_duplicates()
        X.eliminate_zeros()
        yield from _entries(X.indptr, X.indices, X.data)
        return
    for rows in row_chunks(*X.shape):
        block = X[rows].astype(np.float64)
        is_entry = block != 0
        offsets = np.r_[0, is_entry.sum(axis=1).cumsum()]
        yield from _entries(offsets, np.nonzero(is_entry)[1], block[is_entry])


def _entries(offsets: Indices, columns: Indices, values: NDArray[np.float64]) -> Iterator[bytes]:
    column_bytes = columns.astype("<i8").tobytes()
    # A NaN has many bit patterns.
    value_bytes = np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes()
    for start, stop in itertools.pairwise((8 * offsets.astype(np.int64)).tolist()):
        yield column_bytes[start:stop] + value_bytes[start:stop]


def _object_content(row: Any) -> bytes:
    """Return the content of a sample that is no row of a table: a text, an image, a dict."""
    if is_sparse(row) or (isinstance(row, np.ndarray) and row.dtype.kind in "biuf"):
        return next(_matrix_contents(row.reshape(1, -1)))
    return repr(row).encode(errors="backslashreplace")
