"""Platt's sigmoids and pairwise coupling, for SVC and NuSVC."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from estimators.primal import gram
from estimators.samples import blobs, row_weights
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV

from pytsvm import SVC, NuSVC, WarmGridSearchCV, _core, load, save
from pytsvm._engine import fit_sigmoids
from pytsvm._engine._probability import _folds
from pytsvm._engine._problems import TrainingRows
from pytsvm.estimators import _probabilities

each_model = pytest.mark.parametrize("Model", [SVC, NuSVC])
each_count = pytest.mark.parametrize("n_classes", [2, 4])


def platt(values, is_earlier, weights):
    """Return (a, b) by logistic regression, with each row split between the two outcomes."""
    n_earlier, n_later = is_earlier.sum(), (~is_earlier).sum()
    targets = np.where(is_earlier, (n_earlier + 1) / (n_earlier + 2), 1 / (n_later + 2))
    shares = np.r_[weights * targets, weights * (1 - targets)]
    # scikit-learn 1.10 replaces C by its inverse.
    unpenalised = {"alpha": 1e-12} if hasattr(LogisticRegression(), "alpha") else {"C": 1e12}
    fitted = LogisticRegression(**unpenalised, tol=1e-10, solver="newton-cg").fit(
        np.tile(values, 2)[:, None], np.repeat([0, 1], len(values)), shares
    )
    return fitted.coef_[0, 0], fitted.intercept_[0]


@each_model
@each_count
def test_the_sigmoids_are_those_of_cold_fits_on_the_folds(Model, n_classes):
    (X, y), weights = blobs(100, n_classes=n_classes, apart=0.8), row_weights(100)
    parameters = {"gamma": 0.2, "tol": 1e-7, "decision_function_shape": "ovo"}
    model = Model(probability=True, random_state=3, **parameters).fit(X, y, weights)
    values = np.empty((100, len(model.probA_)))
    for rows in _folds(TrainingRows(X, y, weights), 3):
        rest = np.setdiff1d(np.arange(100), rows)
        fold = getattr(sklearn.svm, Model.__name__)(**parameters)
        scores = fold.fit(X[rest], y[rest], weights[rest]).decision_function(X[rows])
        values[rows] = -scores[:, None] if n_classes == 2 else scores
    for pair, classes in enumerate(itertools.combinations(range(n_classes), 2)):
        own = np.isin(y, classes)
        expected = platt(values[own, pair], y[own] == classes[0], weights[own])
        assert_allclose([model.probA_[pair], model.probB_[pair]], expected, atol=1e-3)


@pytest.mark.parametrize(("unit", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e6)])
def test_a_sigmoid_suits_separable_values_of_any_size(unit, offset):
    values, classes = np.r_[-3:-1:20j, 1:2:5j], np.repeat([0, 1], [20, 5])
    given = values * unit + offset
    a, b = _core.fit_sigmoids(np.c_[given, given], classes, np.ones(25))
    expected = platt(-values, classes == 0, np.ones(25))
    assert_allclose(-a * given + b, -expected[0] * values + expected[1], atol=1e-5)


@pytest.mark.parametrize("sharpness", [1, 100])
def test_coupling_finds_the_minimum(sharpness):
    values, n = sharpness * np.random.RandomState(0).normal(size=(30, 10)), 5
    found = _core.class_probabilities(values, np.full(10, -1.0), np.full(10, 0.2), n)
    assert found.min() > 0
    for row, probabilities in zip(values, found, strict=True):
        r = np.zeros((n, n))
        r[np.triu_indices(n, 1)] = expit(row - 0.2).clip(1e-7, 1 - 1e-7)
        r += np.tril(1 - r.T, -1)
        Q = np.diag((r**2).sum(axis=0)) - r * r.T
        system = np.block([[Q, np.ones((n, 1))], [np.ones(n), 0]])
        assert_allclose(probabilities, np.linalg.solve(system, np.eye(n + 1)[n])[:n], atol=1e-12)


@each_model
@each_count
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_it_is_close_to_scikit_learn(Model, n_classes):
    Theirs = getattr(sklearn.svm, Model.__name__)
    if "probability" not in Theirs().get_params():
        pytest.skip("this scikit-learn has no probability=True")
    (X, y), (new, labels) = (blobs(400, n_classes=n_classes, seed=s, apart=0.8) for s in (0, 1))
    ours, theirs = (
        Each(probability=True, random_state=0, tol=1e-6).fit(X, y) for Each in (Model, Theirs)
    )
    found, expected = ours.predict_proba(new), theirs.predict_proba(new)
    assert np.abs(found - expected).mean() < 0.02
    assert log_loss(labels, found) < log_loss(labels, expected) + 0.02
    assert_allclose(ours.predict_log_proba(new), np.log(found))
    assert_array_equal(ours.predict(new), Model(tol=1e-6).fit(X, y).predict(new))
    # Given their sigmoids, only their early stop in the coupling is left.
    ours._set_state(ours._get_state() | {"probA": theirs.probA_, "probB": theirs.probB_})
    assert_allclose(ours.predict_proba(new), expected, atol=6e-3)


def test_every_form_of_a_kernel_gives_the_same():
    X, y = blobs(n_classes=3)
    forms = [("rbf", sp.csr_matrix(X)), ("precomputed", gram(X, X)), (gram, X.tolist()), ("rbf", X)]
    *found, expected = (
        SVC(kernel=kernel, gamma=0.5, tol=1e-7, probability=True).fit(Z, y).predict_proba(Z)
        for kernel, Z in forms
    )
    assert_allclose(found, [expected] * 3, atol=1e-5)


def test_the_seed_draws_the_folds():
    X, y = blobs()
    first, again, other = (
        SVC(probability=True, random_state=seed).fit(X, y).probA_ for seed in (None, None, 1)
    )
    assert first == again != other


@each_model
def test_rows_and_classes_of_no_weight_take_no_part(Model):
    X, y = blobs(90, n_classes=3)
    kept = (y > 0) & (np.arange(90) % 9 > 0)
    model, alone = (Model(gamma=0.3, tol=1e-7, probability=True) for _ in range(2))
    found = model.fit(X, y, kept).predict_proba(X)
    assert found[:, 0].max() < 1e-6
    assert_allclose(found[:, 1:], alone.fit(X[kept], y[kept]).predict_proba(X), atol=1e-4)


def test_class_weights_leave_the_probabilities_true_to_the_data():
    X, y = blobs(400, n_classes=4, apart=0.5)
    model = SVC(probability=True, class_weight="balanced").fit(X, y == 0)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SVC(), [0, 1]),
        (SVC(), [0, 1, 2, 2, 2, 2]),
        (SVC(gamma=0), [0, 0, 0, 1, 1, 1]),
        (NuSVC(nu=0.5), [0, 1, 1, 1]),
        (NuSVC(nu=0.5), [0, 0, 1, 1, 1, 1, 1, 1]),
    ],
)
def test_classes_too_small_for_the_folds(model, y):
    X = np.arange(len(y))[:, None]
    found = model.set_params(probability=True).fit(X, y).predict_proba(X)
    assert found.min() > 0
    assert_allclose(found.sum(axis=1), 1)


@each_model
def test_files_and_pickles_keep_the_probabilities(Model, tmp_path):
    X, y = blobs(n_classes=3)
    model = Model(probability=True).fit(X, y)
    save(model, tmp_path / "model")
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="'probB' has shape"):
        model._set_state(model._get_state() | {"probB": np.zeros(2)})


def test_they_need_a_fit_with_probability():
    X, y = blobs()
    model = SVC(probability=True).fit(X, y).set_params(probability=False).fit(X, y)
    assert not hasattr(model, "predict_proba")
    assert model.probA_.shape == (0,)
    with pytest.raises(NotFittedError, match="fitted with probability=False"):
        model.set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize(
    ("scoring", "n_calibrated"),
    [
        ("neg_log_loss", 5),
        (make_scorer(roc_auc_score, response_method=("predict_proba", "decision_function")), 5),
        ("roc_auc", 1),
        (None, 1),
    ],
)
def test_a_search_fits_sigmoids_only_for_scorers_that_read_them(scoring, n_calibrated, monkeypatch):
    X, y = blobs(apart=0.5)
    arguments = (SVC(probability=True, tol=1e-7), {"C": [0.3, 3]})
    plain = GridSearchCV(*arguments, cv=2, scoring=scoring).fit(X, y)
    calls, fit = [], _core.fit_sigmoids
    monkeypatch.setattr(_core, "fit_sigmoids", lambda *given: calls.append(1) or fit(*given))
    warm = WarmGridSearchCV(*arguments, cv=2, scoring=scoring).fit(X, y)
    assert len(calls) == n_calibrated
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (warm, plain)), atol=1e-4)
    assert_array_equal(warm.predict_proba(X), plain.predict_proba(X))


def test_a_fold_that_stops_early_leaves_the_model_unconverged(monkeypatch):
    def fit_in_one_step(planes, backend, *others):
        options = backend.options._replace(max_iter=1)
        return fit_sigmoids(planes, dataclasses.replace(backend, options=options), *others)

    monkeypatch.setattr(_probabilities, "fit_sigmoids", fit_in_one_step)
    rows = np.random.default_rng(0).normal(size=(100, 2))
    with pytest.warns(ConvergenceWarning, match="A fold of SVC's probabilities"):
        model = SVC(probability=True).fit(rows, rows[:, 0] > 0)
    assert (model.converged_, model.fit_status_) == (False, 1)
    assert model.kkt_violation_ > model.tol
