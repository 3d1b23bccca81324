"""Small seeded data sets, a quick learner, and checks that several tests share."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from certificates import reference
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from pytsvm import Certificate
from pytsvm.io import TableEncoder

METHODS = [
    "pac-bayes",
    "prior-pac-bayes",
    "support-count",
    "pick-to-learn",
    "holdout",
    "disagreement",
]
FOR_ANY_CLASSIFIER = METHODS[3:]


def blobs(n=200, seed=0, n_classes=2, n_features=3, gap=2.5):
    """Overlapping normal classes, whose centres lie `gap` from the origin."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, n_features)) + gap * np.eye(n_classes, n_features)[y], y


def certifying_rows(model):
    return np.setdiff1d(np.arange(model.certificate_.n_samples), model.prior_indices_)


def checks_that_cannot_pass(estimator):
    """Name those of scikit-learn's checks that ask for what a certificate must not do."""
    names = ["sample_weight_equivalence_on_dense_data", "sample_weight_equivalence_on_sparse_data"]
    failing = {f"check_{name}": "A copy of a row is not the same as a weight" for name in names}
    if estimator.method in ("pac-bayes", "support-count"):
        names = ["pandas_series", "not_an_array", "list", "shape", "not_overwritten"]
        names = [f"check_sample_weights_{name}" for name in names]
        names += [
            "check_all_zero_sample_weights_error",
            "check_classifiers_one_label_sample_weights",
        ]
        failing |= dict.fromkeys(names, "The method refuses row weights")
    return failing


def check_recomputes(certificate):
    """Every bound follows from the stored details, by code that the package does not share."""
    stored = json.loads(json.dumps(certificate.to_dict(), allow_nan=False))
    method, details = stored["method"], stored["details"]
    expected = {(*key, None): value for key, value in reference.all_bounds(method, details).items()}
    if "prevalence" not in details:
        expected |= reference.table_bounds(details, "subgroups")
    _check_limits(certificate.bounds, expected)

    def applying(table):
        return {k: v for k, v in table.items() if "prevalence" not in details or k[0] == "recall"}

    _check_limits(certificate.periods, applying(reference.table_bounds(details, "by_period")))
    if method == "holdout":
        _check_limits(certificate.weak_spots, applying(reference.weak_spots(details)))
        _check_shares_of_delta(details)
    assert certificate.risk_bound == certificate.bounds[0].high
    assert certificate.bounds[0].name in ("error", "outside", "false-alarm")
    if "pac-bayes" in method:
        gibbs = reference.bounds(method, details)[1]
        assert -1e-12 < certificate.gibbs_bound - gibbs < 1e-8
        assert certificate.risk_bound <= 2 * gibbs + 1e-6
    else:
        assert certificate.gibbs_bound is None
    assert Certificate.from_dict(stored) == certificate


def _check_limits(bounds, expected):
    assert len(bounds) == len(expected)
    for bound in bounds:
        low, high, delta = expected[bound.name, bound.label, bound.subgroup]
        assert -1e-12 < bound.high - high < 1e-8, bound
        assert -1e-12 < low - bound.low < 1e-8, bound
        assert bound.delta == pytest.approx(delta)


def _check_shares_of_delta(details):
    """Both sides of a table's entries hold together, and so does one side of the suspects'."""
    for table, n_sides in [("subgroups", 2), ("by_period", 2), ("suspects", 1)]:
        spent = n_sides * sum(entry["delta"] for entry in details.get(table, ()))
        assert spent <= details["delta"] * (1 + 1e-12)


class Cells(ClassifierMixin, BaseEstimator):
    """Learns the classes' frequencies in each cell that column 0 names. It is quick, its scores
    tie, and with many cells it learns its rows by heart."""

    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.counts_ = np.full((400, len(self.classes_)), 0.5)
        np.add.at(self.counts_, (X[:, 0].astype(int), codes), 1)
        return self

    def decision_function(self, X):
        scores = np.log(self.counts_[X[:, 0].astype(int)])
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X):
        return self.classes_[self.counts_[X[:, 0].astype(int)].argmax(axis=1)]


def rates(y, predicted, accepted=None, groups=None, costs=None):
    """Each rate from its definition, as (name, label) -> value. Each group counts once."""
    groups = np.arange(len(y)) if groups is None else groups
    accepted = np.ones(len(y), dtype=bool) if accepted is None else accepted
    is_right, classes = predicted == y, np.unique(y).tolist()

    def mean(values, where):
        sizes = np.bincount(groups[where])
        shares = values[where] / sizes[groups[where]]
        return shares.sum() / np.count_nonzero(sizes) if len(sizes) else None

    every = np.ones(len(y), dtype=bool)
    found = {("error", None): mean(~is_right, every), ("accepted", None): mean(accepted, every)}
    found["accepted-error", None] = mean(~is_right, accepted)
    for label in classes:
        found["recall", label] = mean(is_right, y == label)
        found["precision", label] = mean(is_right, predicted == label)
        found["accepted-in-class", label] = mean(accepted, y == label)
    found["balanced-error", None] = 1 - np.mean([found["recall", label] for label in classes])
    if isinstance(costs, dict):
        prices = np.array([costs.get(label, 1) for label in classes])[np.searchsorted(classes, y)]
        found["cost", None] = mean(~is_right * prices, every)
    return found


def in_subgroup(values, label):
    """Read which values a subgroup holds from its label alone, as a person would."""
    if not isinstance(label, str):
        return values == label
    low = re.fullmatch(r"(\S+) (to under \S+|or more)", label)
    high = re.search(r"under (\S+)", label)
    assert low or high, label
    return (values >= (float(low[1]) if low else -np.inf)) & (
        values < (float(high[1]) if high else np.inf)
    )


def ward(n=2000, seed=0, noise_if_young=0.05):
    """Return a frame, labels that follow its column 'u' but for noise, and a positive target."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.integers(18, 90, n), "sex": rng.choice(["F", "M"], n), "u": rng.normal(size=n)}
    )
    is_sick = (X["u"] > 0.3) ^ (rng.random(n) < np.where(X["age"] < 32, noise_if_young, 0.05))
    costs = np.exp(X["u"] + rng.normal(0, np.where(X["sex"] == "F", 0.1, 0.4)))
    return X, np.where(is_sick, "sick", "well"), costs.to_numpy()


def for_tables(final=None):
    """Return a quick model of a frame."""
    return make_pipeline(TableEncoder(), final or RidgeClassifier())
