"""Digests of rows and tables, which depend on their content and not on how it is stored."""

import hashlib
import itertools
import numbers
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import as_pandas, category_key, column_numbers, frame_numbers, is_frame
from pytsvm._support import Indices, Matrix, Rows, is_sparse

_DIGEST_BYTES = 16
# Arrays of this many values stay in the processor's cache, and need no fresh pages of memory.
_BLOCK_VALUES = 8192


class _Entries(NamedTuple):
    """The entries of some rows that are not zero, as a CSR matrix holds them."""

    offsets: Indices
    columns: Indices
    values: NDArray[np.float64]


def row_digests(X: Rows) -> NDArray[np.uint8]:
    """Return 24 bytes for each row, which are the same in whatever batch it comes.

    The first 16 are a digest of its content, and the others are its `rough_hashes`.
    """
    matrix = as_numbers(X)
    if matrix is None:
        digests = _digests(map(_object_content, X))
        return np.hstack([digests, digests[:, :8]])
    exact, rough = [np.empty((0, _DIGEST_BYTES), np.uint8)], [np.empty((0, 8), np.uint8)]
    has_texts = not is_sparse(X) and _has_texts(as_pandas(X))
    for entries in _matrix_entries(matrix):
        exact.append(_digests(_contents(entries)))
        if not has_texts:
            rough.append(_rough_digests(entries))
    if has_texts:
        rough += map(_rough_digests, _matrix_entries(as_numbers(X, category_key)))
    return np.hstack([np.concatenate(exact), np.concatenate(rough)])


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
    if column.dtype.kind in "biufmM":
        return column_numbers(column, "date" if column.dtype.kind == "M" else "number")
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


def _matrix_entries(X: Matrix) -> Iterator[_Entries]:
    if is_sparse(X):
        X = X.tocsr().astype(np.float64)
        X.sum_duplicates()
        X.eliminate_zeros()
        yield _Entries(X.indptr, X.indices, X.data)
        return
    step = max(1, _BLOCK_VALUES // max(1, X.shape[1]))
    for start in range(0, X.shape[0], step):
        block = X[start : start + step].astype(np.float64)
        is_entry = block != 0
        offsets = np.concatenate([[0], is_entry.sum(axis=1).cumsum()])
        columns = np.broadcast_to(np.arange(X.shape[1]), block.shape)
        yield _Entries(offsets, columns[is_entry], block[is_entry])


def _digests(contents: Iterable[bytes]) -> NDArray[np.uint8]:
    # Copying a hash is quicker than making one.
    empty, digests = hashlib.blake2b(digest_size=_DIGEST_BYTES), []
    for content in contents:
        own = empty.copy()
        own.update(content)
        digests.append(own.digest())
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, _DIGEST_BYTES)


def _rough_digests(entries: _Entries) -> NDArray[np.uint8]:
    """Add up each row's entries, each mixed with its column by SplitMix64's last step."""
    offsets, columns, values = entries
    with np.errstate(over="ignore", under="ignore"):
        rounded = np.where(np.isnan(values), np.nan, values).astype(np.float32)
    keys = rounded.view(np.uint32) + (columns.astype(np.uint64) << np.uint64(32))
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    totals = np.concatenate([np.zeros(1, np.uint64), keys.cumsum()])
    return np.diff(totals[offsets]).astype("<u8").view(np.uint8).reshape(-1, 8)


def _contents(entries: _Entries) -> Iterator[bytes]:
    """Yield each row's columns, and then its values."""
    offsets, columns, values = entries
    column_bytes = columns.astype("<i8").tobytes()
    # A NaN has many bit patterns.
    value_bytes = np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes()
    for start, stop in itertools.pairwise((8 * offsets.astype(np.int64)).tolist()):
        yield column_bytes[start:stop] + value_bytes[start:stop]


def _object_content(row: Any) -> bytes:
    """Return the content of a sample that is no row of a table: a text, an image, a dict."""
    if is_sparse(row) or (isinstance(row, np.ndarray) and row.dtype.kind in "biuf"):
        return next(_contents(next(_matrix_entries(row.reshape(1, -1)))))
    return repr(row).encode(errors="backslashreplace")
