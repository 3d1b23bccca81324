"""Compiles examples/cython, as plain C, against the installed package."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from shipped import CASES, predictions_of, scores_of, shipped
from sklearn.base import is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import pytsvm
from pytsvm.cython_api import DecisionFunction


@pytest.fixture(scope="module")
def score(examples, build_cython):
    module = build_cython(examples / "cython" / "holdout.pyx")

    def scores_and_bound(fitted, X, y, delta=0.01):
        scores = np.empty(len(y))
        bound = module.score_and_bound(
            fitted, np.ascontiguousarray(X), y.astype(np.uint8), scores, delta
        )
        return scores, bound

    return scores_and_bound


@pytest.mark.parametrize(
    "model",
    [
        pytsvm.SVC(),
        pytsvm.SVC(kernel="linear"),
        pytsvm.SVC(kernel="sigmoid", gamma=0.01),
        pytsvm.NonSymmetricSVC(kernel="poly", coef0=1),
        pytsvm.TwinSVC(distance="perpendicular"),
        pytsvm.TwinSVC(rank=40, random_state=0),
        pytsvm.LeastSquaresTwinSVC(penalty="coef"),
        sklearn.svm.SVC(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix])
def test_loop_agrees_with_python(score, cancer, model, storage):
    X, y = cancer
    model.fit(storage(X[:300]), y[:300])
    scores, bound = score(model, X[300:], y[300:])
    rounding = 1e-12 if isinstance(model, sklearn.svm.SVC) else 0
    np.testing.assert_allclose(scores, model.decision_function(X[300:]), rtol=0, atol=rounding)
    m = len(scores)
    expected = pytsvm.kl_inverse(1 - model.score(X[300:], y[300:]), np.log(100) / m)
    assert bound == pytest.approx(expected, abs=1e-12)


def test_loops_on_several_threads(score, cancer):
    X, y = cancer
    model = pytsvm.TwinSVC().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        for scores, _ in pool.map(lambda _: score(model, X, y), range(8)):
            np.testing.assert_array_equal(scores, model.decision_function(X))


def test_bad_input_raises_from_a_loop_without_the_gil(score, cancer):
    X, y = cancer
    model = pytsvm.SVC().fit(X, y)
    with pytest.raises(ValueError, match=r"features|columns"):
        score(model, X[:, :5], y)
    with pytest.raises(ValueError, match=r"NaN|finite"):
        score(model, X * np.nan, y)
    with pytest.raises(ValueError, match="c "):
        score(model, X, y, delta=2)


@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (lambda X, y: pytsvm.SVC(), "not fitted"),
        (lambda X, y: pytsvm.SVC(kernel=lambda A, B: A @ B.T).fit(X, y), "callable"),
        (lambda X, y: make_pipeline(Normalizer(), pytsvm.SVC()).fit(X, y), "Normalizer"),
    ],
)
def test_models_that_need_python_are_refused(cancer, fit, cause):
    X, y = cancer
    model = fit(X[:60], y[:60])
    with pytest.raises(ValueError, match=cause):
        DecisionFunction(model)


@pytest.fixture(scope="module")
def call(build_cython):
    module = build_cython(Path(__file__).with_name("every_function.pyx"))

    def on_every_row(name, function, X, n_answers=1):
        out = np.empty((len(X), n_answers))
        module.fill(name, function, np.ascontiguousarray(X), out)
        return out

    return on_every_row


@pytest.mark.parametrize("name", CASES)
def test_every_model_that_cpp_loads(call, name):
    model, rows = shipped(name)
    function = DecisionFunction(model)
    X = function.encode(rows.iloc[:, ::-1] if hasattr(rows, "iloc") else rows)
    scores = call("values", function, X, function.n_scores)
    np.testing.assert_allclose(scores, scores_of(model, rows), rtol=0, atol=1e-9)
    if function.n_scores == 1:
        np.testing.assert_array_equal(call("value", function, X), scores)
    if not is_regressor(model):
        labels = np.asarray(getattr(model, "classes_", [-1, 1]))
        positions = call("class", function, X).ravel().astype(int)
        np.testing.assert_array_equal(labels[positions], predictions_of(model, rows))
    accepted = model.accepts(rows) if hasattr(model, "accepts") else True
    np.testing.assert_array_equal(call("accepts", function, X).ravel(), accepted)
    if hasattr(model, "predict_interval"):
        intervals = call("interval", function, X, 2)
        np.testing.assert_allclose(intervals, model.predict_interval(rows), rtol=0, atol=1e-9)


def test_a_loaded_predictor_outlives_its_name(call, tmp_path):
    model, rows = shipped("certified")
    pytsvm.save(model, tmp_path / "saved.model")
    function = DecisionFunction(pytsvm.load_predictor(tmp_path / "saved.model"))
    gc.collect()
    scores = call("values", function, function.encode(rows))
    np.testing.assert_allclose(scores, scores_of(model, rows), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "case", "cause"),
    [
        ("value", "svc_votes", "two classes, and this has 4 scores"),
        ("class", "svr", "no classes"),
        ("interval", "svr", "only a certified regressor"),
        ("values", "encoder", "column 0 holds text"),
    ],
)
def test_a_call_that_does_not_suit_the_model(call, name, case, cause):
    function = DecisionFunction(shipped(case).model)
    with pytest.raises(ValueError, match=cause):
        call(name, function, np.ones((1, function.n_features)), 4)
