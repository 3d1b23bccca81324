"""How often the bounds for regression and novelty fail, on sources whose true rates are known.

Each method is also run with a flaw, which must fail too often.
"""

import numpy as np
from certificates import reference
from scipy import special, stats
from sklearn.base import BaseEstimator, OutlierMixin, RegressorMixin
from sklearn.frozen import FrozenEstimator

from pytsvm import SVR, CertifiedRegressor, OneClassSVM, certify

DELTA = 0.2
COUNT = "support-count"


def is_too_often(failures):
    return stats.binom.sf(np.sum(failures) - 1, len(failures), DELTA) < 1e-3


class NearestRow(RegressorMixin, BaseEstimator):
    """Predicts the target of the nearest training row, so it is never wrong on one of those."""

    def fit(self, X, y):
        self.x_, self.y_ = X[:, 0], y
        return self

    def predict(self, X):
        return self.y_[np.abs(X - self.x_).argmin(axis=1)]


class Fence(OutlierMixin, BaseEstimator):
    """Flags the rows above its largest training row."""

    def fit(self, X, y=None):
        self.limit_ = X.max()
        return self

    def predict(self, X):
        return np.where(X[:, 0] > self.limit_, -1, 1)


GRID = (np.arange(300)[:, None] + 0.5) / 300


def share_outside(model, half_width):
    """Give the true share where x is uniform on [0, 1], and y is standard normal whatever x is."""
    middles = model.predict(GRID)
    return np.mean(special.ndtr(middles - half_width) + special.ndtr(-middles - half_width))


def test_the_hold_out_interval():
    failures, with_training_rows = [], []
    k = np.flatnonzero(stats.binom.cdf(np.arange(60), 60, 0.3) <= DELTA).max()
    for seed in range(150):
        random = np.random.RandomState(seed)
        X, y = random.rand(60, 1), random.randn(60)
        model = CertifiedRegressor(NearestRow(), coverage=0.7, delta=DELTA).fit(X, y)
        limit = model.certificate_.risk_bound
        failures.append(share_outside(model, model.half_width_) > limit)
        flawed = np.sort(np.abs(y - model.predict(X)))[::-1][k]
        with_training_rows.append(share_outside(model, flawed) > 0.3)
    # With continuous residuals the chance of failure is exactly δ.
    assert not is_too_often(failures)
    assert np.mean(failures) > DELTA / 2
    assert is_too_often(with_training_rows)


def test_the_hold_out_interval_with_tied_residuals():
    """The residuals are 0, 1 or 2, and a quarter are 2, which is just too many to leave out."""
    chances, failures = np.array([0.45, 0.3, 0.25]), []
    zero = FrozenEstimator(NearestRow().fit(GRID[:1], np.zeros(1)))
    for seed in range(100):
        y = np.random.RandomState(seed).choice(3, 22, p=chances)
        model = CertifiedRegressor(zero, coverage=0.76, delta=DELTA).fit(GRID[:22], y)
        truth = chances[np.arange(3) > model.half_width_].sum()
        failures.append(truth > model.certificate_.risk_bound)
    assert any(failures)
    assert not is_too_often(failures)


def test_the_interval_with_groups():
    """Each group has one target, and groups with large targets are small."""
    failures, ignoring_groups = [], []
    for seed in range(50):
        random = np.random.RandomState(seed)
        targets = random.randn(60)
        groups = np.repeat(np.arange(60), np.where(np.abs(targets) < 1, 6, 1))
        X, y = random.rand(len(groups), 1), targets[groups]
        model = CertifiedRegressor(NearestRow(), coverage=0.7, delta=DELTA)
        for results, given in [(failures, groups), (ignoring_groups, None)]:
            model.fit(X, y, groups=given)
            results.append(share_outside(model, model.half_width_) > model.certificate_.risk_bound)
    assert not is_too_often(failures)
    assert is_too_often(ignoring_groups)


def test_the_tube_of_an_svr():
    """A narrow kernel bends the tube to its rows, so that few are strictly outside."""
    failures, outside_alone = [], []
    for seed in range(50):
        random = np.random.RandomState(seed)
        X, y = random.rand(50, 1), random.randn(50)
        model = CertifiedRegressor(SVR(C=30, gamma=3e3, epsilon=1.3), method=COUNT, delta=DELTA)
        truth, limit = share_outside(model.fit(X, y), 1.3), model.certificate_.risk_bound
        failures.append(truth > limit)
        assert limit < 0.7
        n_outside = np.sum(np.abs(y - model.predict(X)) > 1.31)
        outside_alone.append(truth > reference.compression(n_outside, 50, DELTA))
    assert not is_too_often(failures)
    assert is_too_often(outside_alone)


def test_the_boundary_of_a_one_class_svm():
    failures, outside_alone = [], []
    square = np.stack(np.meshgrid(GRID[3::6], GRID[3::6]), axis=-1).reshape(-1, 2)
    for seed in range(50):
        X = np.random.RandomState(seed).rand(80, 2)
        model = OneClassSVM(nu=0.05, gamma=10).fit(X)
        truth = np.mean(model.predict(square) == -1)
        limit = certify(model, X, method=COUNT, delta=DELTA, n_candidates=1).risk_bound
        failures.append(truth > limit)
        assert limit < 0.5
        n_outside = np.sum(model.decision_function(X) < -0.01)
        outside_alone.append(truth > reference.compression(n_outside, 80, DELTA))
    assert not is_too_often(failures)
    assert is_too_often(outside_alone)


def test_false_alarms_on_unseen_rows_and_groups():
    detector, truth = Fence().fit(np.ones((1, 1))), special.ndtr(-1)
    failures = {"rows": [], "groups": [], "groups ignored": []}
    groups = np.repeat(np.arange(20), 30)
    for seed in range(200):
        X = np.random.RandomState(seed).randn(20, 1)
        given = [(X, None), (X[groups], groups), (X[groups], None)]
        for results, (rows, by) in zip(failures.values(), given, strict=True):
            limit = certify(detector, rows, method="holdout", delta=DELTA, groups=by).risk_bound
            results.append(truth > limit)
    assert list(map(is_too_often, failures.values())) == [False, False, True]
    assert any(failures["rows"])
