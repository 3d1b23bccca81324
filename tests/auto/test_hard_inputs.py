"""Input that is awkward or wrong."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from auto.tables import two_matter
from estimators.test_concurrency import interrupt, needs_posix
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from pytsvm import AutoSVC, AutoSVR, ColumnWarper

X6 = np.arange(6.0)[:, None]
BOTH = pytest.mark.parametrize("model", [AutoSVC(), AutoSVR()], ids=repr)


@pytest.mark.parametrize(
    "y",
    [
        np.repeat([0, 1], 3),
        np.repeat(["no", "yes"], 3),
        np.repeat([False, True], 3),
        pd.Categorical(np.repeat(["b", "a"], 3)),
        np.repeat(np.array(["2020", "2021"], "datetime64[ns]"), 3),
    ],
)
def test_labels_come_back_as_they_were(y):
    assert_array_equal(AutoSVC(class_weight="balanced").fit(X6, y).predict(X6), np.asarray(y))


@BOTH
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.full((6, 1), np.inf)}, "infinity"),
        ({"X": np.empty((0, 1)), "y": []}, "no rows"),
        ({"X": np.empty((6, 0))}, "0 feature"),
        ({"X": X6.ravel()}, "2D"),
        ({"X": 5}, "table of rows"),
        ({"y": [0, 1]}, "inconsistent numbers"),
        ({"y": [0, 1, 0, 1, 0, np.nan]}, "NaN"),
        ({"sample_weight": np.zeros(6)}, "All weights are zero"),
        ({"sample_weight": [1, 1, 1, 1, 1, -1]}, "negative"),
        ({"groups": [1, 2, 3]}, "groups has shape"),
        ({"groups": pd.array([1, 2, 3, 4, 5, None])}, "missing values"),
        ({"time": list("abcdef")}, "time must hold numbers"),
        ({"X": pd.DataFrame(X6), "groups": pd.Series(range(6))[::-1]}, "in another order"),
    ],
)
def test_bad_input_is_named_and_leaves_the_fitted_model(model, change, message):
    model = clone(model).fit(X6, [0, 0, 0, 1, 1, 1])
    before = model.predict(X6)
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": X6, "y": [0, 1] * 3} | change)
    assert_array_equal(model.predict(X6), before)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (AutoSVC(), [1] * 6, "only one class"),
        (AutoSVC(class_weight={0: 0}), [0, 1] * 3, "at most one class"),
        (AutoSVC("forest"), [0, 1] * 3, "'svm', 'twin', 'ls-twin'"),
        (AutoSVC("twin", probability=True), [0, 1] * 3, "Use model='svm'"),
        (AutoSVC(model_params={"c": 1}), [0, 1] * 3, "SVC has no parameter 'c'"),
        (AutoSVC(model_params={"C": -1}), [0, 1] * 3, "'C' parameter"),
        (AutoSVC(model_params={"class_weight": None}), [0, 1] * 3, "Give class_weight by itself"),
        (AutoSVR(model_params={"kernel": "precomputed"}), [0, 1] * 3, "its own kernel"),
        (AutoSVR(cell_rows=0), [0, 1] * 3, "'cell_rows' parameter"),
    ],
)
def test_what_cannot_be_fitted_is_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X6, y)


def test_too_many_labels_are_refused_before_any_work():
    with pytest.raises(ValueError, match="50,000 distinct labels"):
        AutoSVC().fit(np.zeros((50_000, 1)), np.arange(50_000))


@pytest.mark.parametrize("model", [*map(AutoSVC, ["svm", "ls-twin"]), AutoSVR()], ids=repr)
@pytest.mark.parametrize(
    "X",
    [np.hstack([X6, X6]) * 1e8, np.repeat(X6[:3], 2, axis=0), np.ones((6, 2)), X6 * np.nan],
    ids=["large and identical", "opposite labels", "constant", "all gaps"],
)
@pytest.mark.filterwarnings("ignore:A twin plane collapsed")
def test_degenerate_rows_give_a_finite_model(model, X):
    model = clone(model).fit(X, [0, 1] * 3)
    assert np.isfinite(getattr(model, "decision_function", model.predict)(X)).all()
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_an_offset_changes_nothing():
    y = [0, 0, 1, 0, 1, 1]
    near, far = (AutoSVC().fit(X, y).decision_function(X) for X in (X6, X6 + 1e9))
    assert_allclose(far, near, atol=1e-3)


def test_a_class_with_no_weight_is_never_predicted():
    model = AutoSVC(class_weight="balanced").fit(X6, [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1])
    assert_array_equal(model.predict(X6), [1, 1, 1, 1, 2, 2])
    assert_array_equal(model.classes_, [0, 1, 2])


@BOTH
def test_two_rows_or_one_group_are_fitted_untuned(model):
    model = clone(model).fit(X6, [0, 0, 0, 1, 1, 1], groups=np.zeros(6))
    assert (model.cv_error_, model.out_of_fold_) == (None, None)
    assert_array_equal(np.round(model.fit(X6[:2], [0, 1]).predict(X6[:2])), [0, 1])


@pytest.mark.parametrize("y", [np.full(6, 7.0), X6.ravel() * 1e300, X6.ravel() * 1e-300])
def test_a_target_of_any_size_is_learnt(y):
    assert_allclose(AutoSVR().fit(X6, y).predict(X6), y, atol=0.1 * y.max())


def test_unsorted_sparse_rows_give_the_dense_result_and_stay_as_they_are():
    X, y = two_matter(100)
    X[np.abs(X) < 0.7], X[5] = 0, 0
    backwards = sp.csr_matrix(X[:, ::-1])
    parts = backwards.data, (9 - backwards.indices).astype(np.int64), backwards.indptr
    sparse = sp.csr_matrix(parts, shape=X.shape)
    indices = sparse.indices.copy()
    X.flags.writeable = False
    assert_allclose(AutoSVR().fit(sparse, y).predict(sparse), AutoSVR().fit(X, y).predict(X))
    assert_array_equal(sparse.indices, indices)


@needs_posix
@pytest.mark.parametrize("model", [ColumnWarper(n_threads=2), AutoSVR(n_threads=2)], ids=repr)
def test_ctrl_c_ends_a_fit(model):
    X, y = two_matter(600, n_noise=2000)
    interrupt(lambda: model.fit(X, y))
    assert not hasattr(model, "feature_importances_")
    assert model.fit(X[:100, :4], y[:100]).feature_importances_[:2].sum() > 0.8
