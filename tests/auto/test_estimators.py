"""`AutoSVC` and `AutoSVR`: what they learn, and what they show of it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.svm
from auto.tables import customers, patients, two_matter
from numpy.testing import assert_allclose, assert_array_equal
from runtimes import run_onnx, start_onnx
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm import AutoSVC, AutoSVR
from pytsvm.auto import _features, with_last_step
from pytsvm.exceptions import Refusal

EVERY_MODEL = [*map(AutoSVC, ["svm", "twin", "ls-twin"]), *map(AutoSVR, ["svr", "twin-svr"])]


def targets_for(model, y):
    return np.where(y > 1.5, "high", "low") if isinstance(model, AutoSVC) else y


def error(model, X, y):
    if isinstance(model, AutoSVC):
        return 1 - model.score(X, y)
    return np.abs(model.predict(X) - y).mean()


@pytest.mark.parametrize("model", EVERY_MODEL, ids=repr)
def test_it_learns_a_frame_as_it_is(model):
    (X, y), (X_new, y_new) = customers(400), customers(1000, seed=1)
    before = X.copy()
    model = clone(model).fit(X, targets_for(model, y))
    assert model.score(X_new, targets_for(model, y_new)) > 0.9
    importances = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert importances.sum() == pytest.approx(1)
    assert importances[["town", "shoe"]].sum() < 0.1
    pd.testing.assert_frame_equal(X, before)


def test_it_beats_a_tuned_rbf_kernel_among_useless_columns():
    (X, y), (X_new, y_new) = two_matter(300), two_matter(2000, seed=1)
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1]}
    plain = make_pipeline(StandardScaler(), GridSearchCV(sklearn.svm.SVC(), grid)).fit(X, y > 0)
    assert (
        error(AutoSVC().fit(X, y > 0), X_new, y_new > 0) < (1 - plain.score(X_new, y_new > 0)) / 2
    )


@pytest.mark.parametrize(
    "model", [*EVERY_MODEL, AutoSVC(class_weight="balanced", cell_rows=60)], ids=repr
)
def test_the_last_step_can_be_fitted_again_by_itself(model):
    X, y = customers(150)
    y = targets_for(model, y)
    model = clone(model).fit(X, y)
    last = model.pipeline_[-1]
    settings = getattr(last, "estimator", last).get_params()
    assert model.best_params_.items() <= settings.items()
    assert isinstance(settings["gamma"], float)
    assert not isinstance(settings.get("class_weight"), str)

    rows = model.pipeline_[:-1].transform(X)
    mapped = model.target_map_.forward(y) if isinstance(model, AutoSVR) else y
    predictions = model.predict(X)
    assert_array_equal(with_last_step(model, clone(last).fit(rows, mapped)).predict(X), predictions)
    other = with_last_step(model, clone(last).fit(rows, mapped[::-1]))
    assert not np.array_equal(other.predict(X), predictions)
    assert_array_equal(model.predict(X), predictions)


@pytest.mark.parametrize("model", [AutoSVC(), AutoSVR()], ids=repr)
def test_the_out_of_fold_predictions_are_those_of_the_best_candidate(model):
    X, y = customers(200)
    y, weights = targets_for(model, y), np.arange(200) % 4
    model = clone(model).fit(X, y, weights)
    best = min(model.search_results_, key=lambda result: result["cv_error"])
    assert (best["params"], best["cv_error"]) == (model.best_params_, model.cv_error_)
    rows, folds, predictions, scores = model.out_of_fold_
    assert_array_equal(rows, np.flatnonzero(weights))

    train, test = rows[folds != 0], rows[folds == 0]
    features, last = model.pipeline_[:-1].transform(X), clone(model.pipeline_[-1])
    if isinstance(model, AutoSVC):
        losses = predictions != y[rows]
        last.fit(features[train], y[train], weights[train])
        assert_allclose(scores[folds == 0], last.decision_function(features[test]), atol=0.02)
    else:
        losses = np.abs(predictions - y[rows])
        last.fit(features[train], model.target_map_.forward(y[train]), weights[train])
        again = model.target_map_.inverse(last.predict(features[test]))
        assert_allclose(predictions[folds == 0], again, atol=0.02)
    assert model.cv_error_ == pytest.approx(np.average(losses, weights=weights[rows]))


def test_a_fold_divides_no_group_and_no_copies():
    X, y, groups = patients()
    folds = AutoSVC().fit(X, y > 0, groups=[f"patient {at}" for at in groups]).out_of_fold_.folds
    assert (np.ptp(folds.reshape(60, 6), axis=1) == 0).all()
    folds = AutoSVR().fit(np.tile(X[::6], (3, 1)), np.tile(y[::6], 3)).out_of_fold_.folds
    assert (np.ptp(folds.reshape(3, 60), axis=0) == 0).all()


def test_with_times_each_row_is_predicted_from_earlier_ones():
    X, y = two_matter(210)
    times = np.random.RandomState(0).permutation(210)
    y = y + 100 * (times >= 180)
    model = AutoSVR().fit(X, y, time=np.datetime64("2024-01-01") + times)
    rows, _, predictions, _ = model.out_of_fold_
    assert_array_equal(np.sort(times[rows]), np.arange(60, 210))
    assert predictions.max() < 10


def test_balanced_weights_find_a_rare_class():
    def draw(n_rows, seed):
        random = np.random.RandomState(seed)
        y = random.rand(n_rows) < 0.05
        return random.normal(size=(n_rows, 5)) + 1.5 * np.outer(y, [1, 0, 0, 0, 0]), y

    (X, y), (X_new, y_new) = draw(800, 0), draw(5000, 1)
    plain, balanced = (
        balanced_accuracy_score(y_new, AutoSVC(class_weight=weight).fit(X, y).predict(X_new))
        for weight in (None, "balanced")
    )
    # The best possible is 0.77.
    assert plain < 0.65 < 0.7 < balanced


def test_the_scale_of_the_weights_does_not_matter():
    X, y = two_matter(200)
    light, heavy = (AutoSVR().fit(X, y, np.full(200, each)).predict(X) for each in (1e-3, 1e6))
    assert_allclose(light, heavy, atol=0.01)


@pytest.mark.parametrize("model", [AutoSVC(cell_rows=300), AutoSVR(cell_rows=300)], ids=repr)
def test_cells_learn_as_well_whatever_the_threads(model):
    (X, y), (X_new, y_new) = two_matter(1500, n_noise=2), two_matter(2000, seed=1, n_noise=2)
    y, y_new = targets_for(model, y), targets_for(model, y_new)
    one, two = (clone(model).set_params(n_threads=count).fit(X, y) for count in (1, 2))
    assert len(one.pipeline_[-1].centres_) > 2
    assert_array_equal(one.predict(X_new), two.predict(X_new))
    whole = clone(model).set_params(cell_rows=None).fit(X, y)
    assert error(one, X_new, y_new) < 1.3 * error(whole, X_new, y_new)


def test_fixed_parameters_are_not_tuned():
    X, y = two_matter(100)
    model = AutoSVC(model_params={"C": 7, "tol": 1e-4}).fit(X, y > 0)
    assert {(each["params"]["C"], each["params"]["tol"]) for each in model.search_results_} == {
        (7, 1e-4)
    }
    model = AutoSVC(model_params={"kernel": "linear", "C": 2}).fit(X, y > 0)
    assert [each["params"] for each in model.search_results_] == [{"kernel": "linear", "C": 2}]
    assert AutoSVR(model_params={"gamma": "scale"}).fit(X, y).pipeline_[-1].gamma > 0


def test_probabilities_are_calibrated():
    (X, y), (X_new, y_new) = two_matter(400), two_matter(2000, seed=1)
    assert not hasattr(AutoSVC(), "predict_proba")
    chances = AutoSVC(probability=True).fit(X, y > 1).predict_proba(X_new)[:, 1]
    assert chances.mean() == pytest.approx(np.mean(y_new > 1), abs=0.03)
    assert np.mean((chances - (y_new > 1)) ** 2) < 0.05


def test_a_multiplicative_target_is_learnt_by_its_logarithm():
    (X, y), (X_new, y_new) = two_matter(300, n_noise=1), two_matter(1000, seed=1, n_noise=1)
    auto, identity = (AutoSVR(target=how).fit(X, np.exp(y)) for how in ("auto", "identity"))
    assert (auto.target_map_.log, identity.target_map_.log) == (True, False)
    assert error(auto, X_new, np.exp(y_new)) < error(identity, X_new, np.exp(y_new))
    assert not AutoSVR().fit(X, y + 10).target_map_.log
    assert np.isfinite(auto.target_map_.forward([0, -1])).all()
    with pytest.raises(Refusal, match="Use target='identity'"):
        AutoSVR(target="log").fit(X, y)


def test_warp_curves_are_in_the_columns_own_units():
    X, y = customers(400)
    model = AutoSVR().fit(X, y)
    curves = {curve.name: curve for curve in model.warp_curves()}
    assert list(curves) == list(X.columns[np.argsort(-model.feature_importances_)])
    assert_allclose(curves["income"].x[[0, -1]], X["income"].agg(["min", "max"]))
    assert curves["plan"].x[curves["plan"].values.argmax()] == "pro"
    _, kind, _, days, values = curves["joined"]
    slopes = np.diff(values) / (np.diff(days) / np.timedelta64(1, "D"))
    assert kind == "date"
    assert abs(days[slopes.argmax()] - np.datetime64("2021-05-15")) < np.timedelta64(50, "D")


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("model", [AutoSVC(), AutoSVR()], ids=repr)
def test_gaps_that_tell_of_the_target_are_marked_in_every_runtime(model, as_frame, tmp_path):
    X, y = customers(500)
    is_lost = np.arange(500) % 10 == 0
    X.loc[is_lost, "joined"], X.loc[is_lost[::-1], "shoe"] = None, None
    y = targets_for(model, y + 9 * is_lost - 9 * is_lost[::-1])
    X = X if as_frame else X[["income", "shoe"]].to_numpy()
    model = clone(model).fit(X, y)
    assert model.pipeline_["encoder"].marked_ == ([3, 4] if as_frame else [1])

    pytsvm.save(model, tmp_path / "model")
    method = "decision_function" if isinstance(model, AutoSVC) else "predict"
    expected = getattr(model, method)(X)
    predictor = pytsvm.load_predictor(tmp_path / "model")
    assert_allclose(predictor.decision_function(X), expected, atol=1e-9)
    assert predictor.count_unseen(X) == {}
    for other in (pytsvm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_allclose(getattr(other, method)(X), expected, atol=1e-9)
        assert other.search_results_ == model.search_results_
    assert_allclose(
        np.ravel(run_onnx(start_onnx(model, tmp_path), X)["scores"]), expected, atol=1e-6
    )


@pytest.mark.parametrize("widest", [20_000, 600])
def test_sparse_text_stays_sparse(widest, monkeypatch):
    monkeypatch.setattr(_features, "WIDEST_WARPED", widest)
    random = np.random.RandomState(0)
    y = random.rand(700) < 0.5
    words = sp.random(700, 1500, 0.004, random_state=random, data_rvs=np.ones)
    X = sp.hstack([words, (random.rand(700, 5) < 0.7) & y[:, None]], format="csr")
    model = AutoSVC().fit(X[:200], y[:200])
    assert sp.issparse(model.pipeline_[:-1].transform(X))
    assert ("warper" in model.pipeline_.named_steps) == (widest == 20_000)
    assert model.score(X[200:], y[200:]) > 0.95
    assert model.feature_importances_.argmax() >= 1500
