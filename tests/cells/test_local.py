"""Local models, against scikit-learn on each cell's rows."""

import _thread
import pickle
import threading
import time

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import pytsvm
from pytsvm import SVC, SVR, LeastSquaresTwinSVC, LocalSVC, LocalSVR, NuSVR, TwinSVC, TwinSVR
from pytsvm.cells import Partition, find_centres, fit_cell, serving_cells

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(-3, 3, (2, 1500, 2))
TARGET = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=len(X))
NOISY = np.sin(3 * X).sum(axis=1) + 0.5 * RNG.normal(size=len(X)) > 0
CENTRES = find_centres(X, 150)


def stripes(rows):
    """Return classes of which most cells lack one or more."""
    return np.array(["a", "b", "c", "d"])[np.digitize(rows[:, 0], [0.5, 2, 2.8])]


def scores(model, rows):
    return model.decision_function(rows) if is_classifier(model) else model.predict(rows)


def local(estimator, centres=CENTRES, **params):
    return (LocalSVC if is_classifier(estimator) else LocalSVR)(estimator, centres, **params)


def labels_for(estimator):
    return stripes(X) if is_classifier(estimator) else TARGET


KINDS = [
    SVC(kernel="laplace", gamma=0.5, C=10, probability=True),
    SVC(kernel="linear", C=10),
    TwinSVC(gamma=0.5),
    TwinSVC(gamma=0.5, multi_class="ovr", distance="perpendicular"),
    LeastSquaresTwinSVC(kernel="laplace", gamma=0.5),
    LeastSquaresTwinSVC(gamma=0.5, rank=40),
    SVR(kernel="laplace", gamma=0.5),
    NuSVR(gamma=0.5),
    TwinSVR(gamma=0.5),
]


@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_each_cell_is_scikit_learns_model_of_its_rows(name):
    y, weights = NOISY if name == "SVC" else TARGET, np.arange(len(X)) % 3
    ours, theirs = {"tol": 1e-8}, {"tol": 1e-8, "gamma": 1 / (2 * X.var())}
    if name == "SVC":
        ours["class_weight"] = "balanced"
        theirs["class_weight"] = dict(enumerate(len(y) / (2 * np.bincount(y))))
    model = local(getattr(pytsvm, name)(**ours)).fit(X, y, weights)
    partition, cells = Partition.of(X, CENTRES, weights), model.apply(NEW)
    found = scores(model, NEW)
    for cell in range(len(CENTRES)):
        rows = partition.rows(cell)
        expected = getattr(svm, name)(**theirs).fit(X[rows], y[rows], weights[rows])
        assert_allclose(found[cells == cell], scores(expected, NEW[cells == cell]), atol=1e-4)


@pytest.mark.parametrize("estimator", KINDS, ids=repr)
def test_every_way_to_a_model_gives_the_same_bits(estimator, tmp_path):
    y = labels_for(estimator)
    centres = np.vstack([CENTRES, [[100.0, 100.0]]])
    model = local(estimator, centres, n_threads=1).fit(X, y)
    expected = scores(model, NEW)
    assert model.converged_
    assert np.isfinite(expected).all()
    assert model.score(X, y) > 0.93

    serving = serving_cells(X, centres, model.margins_)
    members = [(serving == cell).any(axis=1) for cell in range(len(centres))]
    cells = [fit_cell(estimator, X[rows], y[rows], classes=np.unique(y)) for rows in members]
    assert cells[-1] is None
    pytsvm.save(model, tmp_path / "model")
    for other in (
        clone(model).assemble(cells, model.margins_),
        clone(model).set_params(n_threads=3).fit(X, y),
        pickle.loads(pickle.dumps(model)),
        pytsvm.load(tmp_path / "model"),
    ):
        assert_array_equal(scores(other, NEW), expected)
    assert_array_equal(scores(model, NEW[:1]), expected[:1])
    assert_allclose(scores(clone(model).fit(sp.csr_matrix(X), y), NEW), expected, atol=1e-2)


@pytest.mark.parametrize("estimator", [SVC(probability=True), TwinSVC()], ids=repr)
def test_cells_with_one_class_or_no_rows_score_like_the_others(estimator):
    centres = np.vstack([CENTRES, [[-100.0, 0.0]]])
    new = np.vstack([NEW, [[-90.0, 0.0]]])
    model = local(estimator, centres).fit(X, X[:, 0] > 2)
    assert model.apply(new)[-1] == len(CENTRES)
    assert_array_equal(model.decision_function(new)[new[:, 0] < -2.5], -2)
    assert_array_equal(model.decision_function(new) > 0, model.predict(new))

    model.fit(X, stripes(X))
    ranked = np.sort(model.decision_function(new), axis=1)
    # The winner has all three of its votes, however many classes its cell has seen.
    assert np.mean(np.round(ranked[:, -1]) == 3) > 0.99
    assert np.mean(model.predict(new) == stripes(new)) > 0.94


def test_probabilities_are_calibrated_across_cells():
    rng = np.random.default_rng(0)
    rows, new = rng.uniform(-3, 3, (2, 6000, 2))

    def chance(points):
        return 1 / (1 + np.exp(-3 * (points[:, 0] - 1)))

    model = LocalSVC(SVC(probability=True, gamma=0.1), find_centres(rows, 500))
    found = model.fit(rows, rng.random(6000) < chance(rows)).predict_proba(new)
    assert_allclose(found.sum(axis=1), 1)
    assert np.abs(found[:, 1] - chance(new)).mean() < 0.04
    # A few hundred rows cannot show that a class is impossible.
    assert 1e-4 < found[new[:, 0] < -2.5, 1].min() < 0.01
    assert not hasattr(LocalSVC(), "predict_proba")


@pytest.mark.parametrize("estimator", [SVC(gamma=0.5), TwinSVC(gamma=0.5), SVR(gamma=0.5)])
def test_a_refit_reuses_cells_and_equals_a_fresh_fit(estimator):
    y = NOISY if is_classifier(estimator) else TARGET
    first = local(estimator).fit(X[:-2], y[:-2])
    changed = np.where(np.arange(len(y)) == 5, y[y != y[5]][0], y)
    for model, labels, weights, least in [
        (local(estimator), y, None, 4),
        (local(estimator), changed, None, 1),
        (local(estimator), y, 1.0 + (np.arange(len(y)) == 5), 1),
        (local(clone(estimator).set_params(gamma=0.6)), y, None, 0),
    ]:
        fresh = clone(model).fit(X, labels, weights)
        model.fit(X, labels, weights, previous=first)
        assert_array_equal(scores(model, NEW), scores(fresh, NEW))
        n_reused = sum(a is b for a, b in zip(model.estimators_, first.estimators_, strict=True))
        assert least <= n_reused < len(CENTRES)


def test_copies_make_no_giant_cell_and_keep_their_say():
    rng = np.random.default_rng(0)
    rows = np.vstack([np.zeros((200_000, 2)), X])
    target = np.r_[rng.exponential(size=200_000), TARGET]
    regressor = LocalSVR(SVR(gamma=0.5, epsilon=0.0, C=0.01)).fit(rows, target)
    assert regressor.predict([[0.0, 0.0]]) == pytest.approx(np.log(2), abs=0.02)
    classifier = LocalSVC(SVC(gamma=0.5, C=0.01)).fit(rows, target > 0.6)
    assert classifier.predict([[0.0, 0.0]]).tolist() == [True]
    for model in (regressor, classifier):
        assert max(cell.shape_fit_[0] for cell in model.estimators_) <= len(X) + 256


def test_a_class_of_weight_zero_is_never_predicted():
    model = local(SVC(class_weight={"a": 0})).fit(X, stripes(X))
    assert set(model.predict(NEW)) == {"b", "c", "d"}


def test_a_frame_keeps_its_names():
    frame = pd.DataFrame(X, columns=["u", "v"])
    model = pickle.loads(pickle.dumps(local(SVC()).fit(frame, NOISY)))
    assert model.score(frame, NOISY) > 0.7
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["v", "u"]])


def test_unfinished_cells_give_one_warning():
    with pytest.warns(ConvergenceWarning, match="A cell's SVC") as caught:
        assert not local(SVC(max_iter=3), n_threads=2).fit(X, NOISY).converged_
    assert len(caught) == 1


def test_verbose_shows_progress(capsys):
    local(SVC(), verbose=True).fit(X, NOISY)
    assert "Fitting the cells" in capsys.readouterr().err


def test_ctrl_c_ends_the_cells_that_are_being_fitted():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(12_000, 3)), rng.random(12_000) < 0.5
    model = LocalSVC(SVC(C=1e7, tol=1e-9), [[-1.0, 0, 0], [1.0, 0, 0]], n_threads=2)
    before = set(threading.enumerate())
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(rows, y)
    timer.join()
    # Left alone, either cell would take a minute.
    assert time.monotonic() - started < 10
    # A thread of an earlier test may end meanwhile, so their number tells nothing.
    assert set(threading.enumerate()) <= before
    assert not hasattr(model, "estimators_")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LocalSVC(SVR()).fit(X, NOISY), "one of pytsvm's SVC"),
        (lambda: LocalSVC(SVC(kernel="precomputed")).fit(X, NOISY), "built-in kernel"),
        (lambda: LocalSVC(SVC(C=-1)).fit(X, NOISY), "'C'"),
        (lambda: LocalSVC(centres=[[0.0]]).fit(X, NOISY), "centres have 1 columns"),
        (lambda: LocalSVC().fit(X, NOISY, NOISY), "only one class"),
        (lambda: LocalSVR().fit(X, TARGET, 0 * TARGET), "weights are zero"),
        (lambda: fit_cell(SVR(), X, TARGET), "differ from cell to cell"),
        (lambda: fit_cell(SVC(gamma=1.0), X, NOISY), "needs `classes`"),
        (lambda: fit_cell(SVC(gamma=1.0), X, stripes(X), classes=["a", "b"]), "label c is not"),
        (lambda: LocalSVC(centres=[[0.0]]).assemble([None], [0.0]), "No cell has any rows"),
        (lambda: LocalSVC(centres=[[0.0]]).assemble([SVC()], [0.0]), "must be a fitted SVC"),
        (lambda: LocalSVC(centres=[[0.0]]).assemble([], [0.0]), "one cell and one margin"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@parametrize_with_checks([LocalSVC(SVC(gamma=0.1, tol=1e-10)), LocalSVR(SVR(gamma=0.1, tol=1e-10))])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
