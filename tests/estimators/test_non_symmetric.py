import numpy as np
import pytest
from estimators.samples import blobs, row_weights
from numpy.testing import assert_allclose

from pytsvm import SVC, NonSymmetricSVC


@pytest.mark.parametrize("rule", ["sqrt", "feng"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_intercept_moves_by_the_rule(rule, kernel):
    X, y = blobs()
    X[y == 0] *= 2
    weights = row_weights(len(y))
    g = SVC(kernel=kernel, tol=1e-7).fit(X, y, weights).decision_function(X)
    means = [np.average(g[y == label], weights=weights[y == label]) for label in (0, 1)]
    ratio = (-means[0] / means[1]) ** (0.5 if rule == "sqrt" else 1)
    shift = 2 * ratio / (1 + ratio) - 1
    model = NonSymmetricSVC(kernel=kernel, rule=rule, tol=1e-7).fit(X, y, weights)
    assert abs(shift) > 1e-3
    assert_allclose(model.decision_function(X), g - shift, atol=1e-5)


def test_the_intercept_stays_if_a_class_is_on_the_wrong_side():
    X, _ = blobs()
    y = np.arange(len(X)) < 5
    expected = SVC(C=0.01).fit(X, y).decision_function(X)
    assert expected.max() < 0
    assert_allclose(NonSymmetricSVC(C=0.01).fit(X, y).decision_function(X), expected)


def test_every_pair_of_classes_has_its_own_shift():
    X, y = blobs(90, n_classes=3)
    options = {"kernel": "linear", "tol": 1e-8}
    pairs = [y != left_out for left_out in (2, 1, 0)]
    expected = [-NonSymmetricSVC(**options).fit(X[p], y[p]).intercept_[0] for p in pairs]
    assert_allclose(NonSymmetricSVC(**options).fit(X, y).intercept_, expected, atol=1e-5)


def test_error_on_two_uniform_classes():
    t, L, n_trials = 20, 100, 1000
    generator, y = np.random.RandomState(0), np.repeat([1, -1], t)
    errors = []
    for _ in range(n_trials):
        X = (generator.uniform(size=2 * t) * np.where(y > 0, 1, -L))[:, None]
        model = NonSymmetricSVC(kernel="linear", C=np.inf).fit(X, y)
        threshold = -model.intercept_[0] / model.coef_[0, 0]
        errors.append(t * max(threshold / 2, -threshold / (2 * L)))
    # The SVM's figure is 0.238.
    assert np.mean(errors) == pytest.approx(0.137, abs=4 * np.std(errors) / np.sqrt(n_trials))
