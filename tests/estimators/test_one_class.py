"""At most the share nu of the training rows is flagged, whatever the size of the values."""

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from pytsvm import OneClassSVM, certify

CLOUD, NEW = np.random.default_rng(0).normal(size=(2, 300, 2))


@pytest.mark.parametrize("kernel", ["rbf", "laplace", "linear", "poly"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_the_commonest_row_is_not_flagged(kernel, form):
    for seed in range(10):
        others = np.random.default_rng(seed).normal(size=(20 + 10 * seed, 2))
        X = np.r_[np.zeros((180, 2)), others]
        X = X if kernel in ("rbf", "laplace") else abs(X) + 1
        flagged = OneClassSVM(nu=0.05, kernel=kernel).fit(form(X)).predict(form(X)) == -1
        assert not flagged[0]
        assert flagged.mean() <= 0.05


@pytest.mark.parametrize("nu", [0.01, 0.2, 0.7])
@pytest.mark.parametrize("rows", [CLOUD, CLOUD.round(), 1.0 * (CLOUD > 0), 0 * CLOUD])
def test_at_most_the_share_nu_of_the_weight_is_flagged(rows, nu):
    weights = np.random.default_rng(1).exponential(size=len(rows))
    model = OneClassSVM(nu=nu).fit(rows, sample_weight=weights)
    assert np.average(model.predict(rows) == -1, weights=weights) <= nu
    assert weights[model.support_].sum() >= nu * weights.sum() * (1 - 1e-9)


@pytest.mark.parametrize("weight", [1e-3, 1e-6, 1e-30, 1e6])
def test_a_common_weight_only_scales_the_scores(weight):
    exact = sklearn.svm.OneClassSVM(nu=0.1, tol=1e-9).fit(CLOUD).decision_function(NEW)
    model = OneClassSVM(nu=0.1).fit(CLOUD, sample_weight=np.full(300, weight))
    assert_allclose(model.decision_function(NEW) / weight, exact, atol=0.03)


@pytest.mark.parametrize("nu", [1e-4, 1e-6, 1e-12])
def test_a_nu_below_one_row_encloses_every_row(nu):
    # No multiplier meets its limit of 1 while their sum, nu times the rows, is at most 1.
    exact = sklearn.svm.OneClassSVM(nu=1 / 300, tol=1e-9).fit(CLOUD).decision_function(NEW)
    model = OneClassSVM(nu=nu).fit(CLOUD)
    assert_allclose(model.decision_function(NEW) / (300 * nu), exact, atol=2e-3)
    assert (model.predict(CLOUD) == 1).all()


def test_a_wide_kernel_flags_the_rows_furthest_from_the_centre():
    flagged = OneClassSVM(nu=0.1, gamma=1e-6).fit(CLOUD).predict(CLOUD) == -1
    distances = np.linalg.norm(CLOUD - CLOUD[flagged].mean(axis=0), axis=1)
    assert 27 <= flagged.sum() <= 30
    assert distances[flagged].min() > np.quantile(distances, 0.85)


def test_rows_around_the_origin_have_no_linear_boundary():
    with pytest.warns(ConvergenceWarning, match="terminated early"):
        assert not OneClassSVM(kernel="linear", nu=0.1).fit(CLOUD).converged_


def test_the_support_count_holds_every_copy_of_a_row_on_the_boundary():
    X = np.r_[np.zeros((180, 2)), CLOUD[:20]]
    model = OneClassSVM(nu=0.05, gamma=10).fit(X)
    assert 0 <= model.decision_function(X[:1])[0] < 2e-3
    assert certify(model, X, method="support-count", n_candidates=1).risk_bound > 0.9
