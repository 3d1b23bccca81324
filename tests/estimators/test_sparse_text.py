"""Linear models of word counts take few passes, and end at the optimum."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from pytsvm import SVC, TwinSVC


def word_counts(seed, n_rows=600, n_words=1500):
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(5, n_words + 5)
    X = rng.poisson(rng.uniform(3, 30, (n_rows, 1)) * shares / shares.sum()).astype(float)
    # Copies of a long row pull against each other, and settle last.
    X[:3] = X[3:9].sum(axis=0)
    y = X @ rng.normal(size=n_words) + rng.normal(size=n_rows) > 0
    y[:3] = y[0]
    return sp.csr_matrix(X), y


@pytest.mark.parametrize("seed", range(3))
def test_a_twin_is_that_of_its_kernel_matrix(seed):
    X, y = word_counts(seed)
    K = (X @ X.T).toarray()
    model, exact = TwinSVC(kernel="linear").fit(X, y), TwinSVC(kernel="precomputed", tol=1e-8)
    assert_allclose(model.plane_values(X), exact.fit(K, y).plane_values(K), atol=5e-3)
    assert model.n_iter_.max() < 80


@pytest.mark.parametrize("C", [1e-2, 1e-3, 1e-4, 1e-6])
@pytest.mark.parametrize("seed", range(3))
def test_the_bias_settles_under_a_small_cost(seed, C):
    X, y = word_counts(seed)
    X = X / 10
    K = (X @ X.T).toarray()
    model, exact = SVC(kernel="linear", C=C).fit(X, y), SVC(kernel="precomputed", C=C, tol=1e-8)
    assert_allclose(model.decision_function(X), exact.fit(K, y).decision_function(K), atol=2e-3)
    assert model.n_iter_.max() < 200
