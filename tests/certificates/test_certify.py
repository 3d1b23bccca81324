import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from certificates.samples import blobs
from scipy import sparse, stats
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, NonSymmetricSVC, TwinSVC, certify

X, y = blobs()


@pytest.mark.parametrize(
    ("params", "n_candidates", "n_paid"),
    [
        ({}, None, 2**63),
        ({}, 1, 2**63),
        ({"gamma": 0.3}, None, 2**63),
        ({"gamma": 0.3}, 7, 7),
        ({"kernel": "poly", "gamma": 0.3}, None, 2**63),
        ({"kernel": "linear"}, None, 1),
        ({"kernel": "linear"}, 4, 4),
    ],
)
@pytest.mark.parametrize("kind", [SVC, svm.SVC])
def test_what_gamma_costs(kind, params, n_candidates, n_paid):
    certificate = certify(kind(**params).fit(X, y), X, y, n_candidates=n_candidates)
    assert certificate.details["n_candidates"] == n_paid
    assert any("fixed in advance" in text for text in certificate.assumptions)
    assert (certificate.n_samples, certificate.n_certifying) == (200, 200)


@pytest.mark.parametrize("container", [np.float32, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_both_libraries_get_the_same_bound(container, kernel):
    labels, rows = np.array(["yes", "no"])[y], container(X)
    expected = certify(SVC(kernel=kernel).fit(X, y), X, y)
    for kind in (SVC, svm.SVC):
        model = kind(kernel=kernel).fit(rows, labels)
        before = pickle.dumps(model)
        certificate = certify(model, rows, labels)
        assert certificate.risk_bound == pytest.approx(expected.risk_bound, abs=2e-3)
        assert pickle.dumps(model) == before


def test_holdout_takes_a_pipeline_and_counts_unknown_labels_as_errors():
    model = make_pipeline(StandardScaler(), RidgeClassifier()).fit(X, y)
    rows, labels = blobs(100, seed=1, n_classes=3)
    k = np.sum(model.predict(rows) != labels)
    certificate = certify(model, rows, labels, "holdout", 0.05, n_candidates=5)
    assert certificate.risk_bound == pytest.approx(stats.beta.ppf(0.99, k + 1, 100 - k))
    assert (certificate.training_error, certificate.gibbs_bound) == (k / 100, None)


@pytest.mark.parametrize("model", [SVC(), svm.SVC(), TwinSVC()], ids=str)
def test_holdout_refuses_rows_that_the_model_evidently_holds(model):
    with pytest.raises(ValueError, match="rows that it was given"):
        certify(model.fit(X, y), X, y, "holdout")
    assert certify(model, *blobs(seed=1), "holdout").risk_bound < 0.2


class Contrarian(SVC):
    def predict(self, X):
        return 1 - super().predict(X)


class SelfTuning(SVC):
    def fit(self, X, y):
        self.coef0 = X.mean() ** 2
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("model", "method", "cause"),
    [
        (make_pipeline(StandardScaler(), SVC()), "pac-bayes", "Pipeline"),
        (make_pipeline(StandardScaler(), SVC()), "support-count", "Pipeline"),
        (SVC(kernel="sigmoid"), "pac-bayes", "sigmoid"),
        (svm.SVC(kernel="poly", coef0=-1), "support-count", "coef0"),
        (RidgeClassifier(), "pac-bayes", "RidgeClassifier"),
        (Contrarian(), "pac-bayes", "Contrarian"),
        (SelfTuning(kernel="poly"), "pac-bayes", "SelfTuning"),
        (TwinSVC(), "support-count", "TwinSVC"),
        (NonSymmetricSVC(), "support-count", "NonSymmetricSVC"),
        (SVC(), "pick-to-learn", "fitting itself"),
        (SVC(), "prior-pac-bayes", "fitting itself"),
    ],
)
def test_a_method_that_does_not_apply_names_one_that_does(model, method, cause):
    with pytest.raises(ValueError, match=f"{cause}.*holdout") as refusal:
        certify(model.fit(X, y), X, y, method, n_candidates=1)
    assert "CertifiedClassifier" in str(refusal.value)


def test_bad_arguments():
    model = SVC().fit(X, y)
    cases = [
        ((model, X, y, "bayes"), "'method'"),
        ((model, X, y, "pac-bayes", 1.0), "'delta'"),
        ((model, X, y, "pac-bayes", np.nan), "'delta'"),
        ((model, X, y, "pac-bayes", 0.01, 0), "'n_candidates'"),
        ((model, X, y[:-1]), "inconsistent"),
        ((model, X[:0], y[:0]), "no rows"),
        ((model, X[:, :2], y), "features"),
        ((model, X * np.nan, y), "NaN"),
        ((model, X, y + 1), "label 2"),
        ((model, X + 1, y.astype(str), "holdout"), "label '0'"),
        ((None, X, y), "'fitted'"),
        ((LinearRegression().fit(X, y), X, y, "holdout"), "classifier"),
        ((SVC().fit(*blobs(n_classes=3)), X, y), "two classes"),
        ((SVC(kernel="precomputed").fit(X @ X.T, y), X @ X.T, y), "precomputed"),
    ]
    for arguments, cause in cases:
        with pytest.raises(ValueError, match=cause):
            certify(*arguments)
    with pytest.raises(NotFittedError):
        certify(SVC(), X, y)


@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
@pytest.mark.parametrize(
    ("kind", "fitted_with", "changed_to"),
    [
        (SVC, {}, {"gamma": 0.3}),
        (svm.SVC, {}, {"gamma": 0.3}),
        (SVC, {}, {"kernel": "linear"}),
        (SVC, {"kernel": "poly", "coef0": -1e-3, "gamma": 0.1}, {"coef0": 0.0}),
    ],
)
def test_a_kernel_that_was_changed_after_the_fit_is_refused(kind, fitted_with, changed_to, method):
    model = kind(**fitted_with).fit(X, y).set_params(**changed_to)
    with pytest.raises(ValueError, match="changed after it was fitted"):
        certify(model, X, y, method, n_candidates=1)


class Wrapped(svm.SVC):
    @functools.wraps(svm.SVC.predict)
    def predict(self, X):
        return 1 - super().predict(X)


class Flipped(TwinSVC):
    def _apply(self, function, X):
        return 1 - super()._apply(function, X)


def test_a_model_that_predicts_in_its_own_way_is_refused():
    patched = SVC()
    patched.predict = lambda rows: 1 - SVC.predict(patched, rows)
    for model in (Wrapped(), Flipped(), patched):
        with pytest.raises(ValueError, match=r"own methods.*holdout"):
            certify(model.fit(X, y), X, y)


def test_a_subclass_that_only_adds_methods_is_certified():
    class Described(SVC):
        def describe(self):
            return "mine"

    assert certify(Described().fit(X, y), X, y).risk_bound < 1


def test_a_norm_that_underflows_never_lowers_the_bound():
    rows = np.r_[X[y == 0][:80], X[y == 1][:80]]
    labels = np.repeat([0, 1], 80)
    # With every multiplier at its limit, C only scales the plane.
    bounds = [
        certify(SVC(kernel="linear", C=C).fit(rows, labels), rows, labels).risk_bound
        for C in [1e-100, *np.geomspace(5e-164, 3e-165, 14)]
    ]
    assert 0.5 > min(bounds) == bounds[0]


@pytest.mark.parametrize("model", [SVC(), TwinSVC(), TwinSVC(distance="perpendicular")])
def test_pac_bayes_reports_the_training_error_of_predict(model):
    X, y = blobs(200)
    y = np.where(np.arange(200) % 7 == 0, y[::-1], y)
    model = clone(model).fit(X, y)
    wrong = np.mean(model.predict(X) != y)
    assert 0 < certify(model, X, y, method="pac-bayes").training_error == wrong
