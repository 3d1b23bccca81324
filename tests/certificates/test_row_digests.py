"""The digests by which a model knows its rows, against hashlib."""

import hashlib

import numpy as np
import pytest
from scipy import sparse

from pytsvm.population import row_digests


def rows(n_columns):
    rng = np.random.default_rng(n_columns)
    X = rng.normal(size=(40, n_columns))
    X[20:] *= rng.random((20, n_columns)) < 0.6
    X[:6, 0] = [np.nan, -np.nan, np.inf, 1e300, 1e-300, -0.0]
    X[6] = 0
    return X


# Eight entries fill one block of the hash.
@pytest.mark.parametrize("n_columns", [1, 7, 8, 9, 16, 100])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, sparse.coo_matrix])
def test_a_digest_is_blake2b_of_the_columns_and_values_that_are_not_zero(n_columns, form):
    X = rows(n_columns)
    for row, digest in zip(X, row_digests(form(X)), strict=True):
        columns = np.flatnonzero(row)
        values = np.where(np.isnan(row), np.nan, row)[columns]
        content = columns.astype("<i8").tobytes() + values.astype("<f8").tobytes()
        assert digest[:16].tobytes() == hashlib.blake2b(content, digest_size=16).digest()


def test_the_rough_hash_outlasts_single_precision_and_tells_rows_apart():
    X = rows(5)[7:20]
    exact, single, swapped = map(row_digests, (X, X.astype(np.float32), X[:, ::-1]))
    assert np.array_equal(exact[:, 16:], single[:, 16:])
    assert (exact[:, :16] != single[:, :16]).any(axis=1).all()
    assert len({*map(bytes, exact[:, 16:]), *map(bytes, swapped[:, 16:])}) == 2 * len(X)
