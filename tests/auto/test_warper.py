"""`ColumnWarper`. tests/cpp/test_warp.cpp checks its loss and its gradient."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from auto.tables import patients, two_matter
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from pytsvm import ColumnWarper
from pytsvm.auto import _warper
from pytsvm.auto._units import find_units


def test_it_is_the_interpolation_of_its_knots():
    X, y = two_matter(300)
    warper = ColumnWarper().fit(X, y)
    new = 3 * two_matter(200, seed=1)[0]
    curves = list(zip(warper.knots_, warper.values_, strict=True))
    expected = [np.interp(column, *curve) for column, curve in zip(new.T, curves, strict=True)]
    assert_allclose(warper.transform(new), np.transpose(expected), atol=1e-14)
    for knots, values in curves:
        assert (np.diff(knots) > 0).all()
        assert (np.diff(values) > 0).all()


def test_warped_rows_have_a_mean_squared_distance_of_one():
    X, y = two_matter(300)
    warper = ColumnWarper().fit(X, y)
    warped = warper.transform(X)
    assert np.mean(pdist(warped, "sqeuclidean")) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_linear_effect_is_the_most_important(seed):
    random = np.random.RandomState(seed)
    X = random.normal(size=(280, 5))
    y = X[:, 0] + random.normal(size=280)
    assert ColumnWarper().fit(X, y).feature_importances_[0] > 0.6
    assert ColumnWarper().fit(X, y > 0).feature_importances_[0] > 0.6


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_it_finds_the_columns_that_matter(n_classes):
    X, y = two_matter(500)
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    assert ColumnWarper().fit(X, y).feature_importances_[:2].sum() > 0.85


def test_it_is_steep_where_the_target_changes():
    random = np.random.RandomState(0)
    X = random.uniform(size=(500, 2))
    y = np.clip(X[:, 0], 0.6, 0.8) * 5 + X[:, 1] + 0.05 * random.normal(size=500)
    heights = ColumnWarper().fit(X, y).transform([[x, 0] for x in (0.1, 0.3, 0.6, 0.8)])[:, 0]
    # Before it learns, the two stretches are about equally steep.
    assert heights[3] - heights[2] > 1.5 * (heights[1] - heights[0])


def test_the_seed_decides_and_the_threads_do_not():
    X, y = two_matter(600, n_noise=1)
    one, two, other = (
        ColumnWarper(n_threads=n_threads, random_state=seed).fit_transform(X, y)
        for n_threads, seed in [(1, 5), (3, 5), (2, 6)]
    )
    assert_array_equal(one, two)
    assert not np.array_equal(one, other)


def test_units_of_measurement_do_not_matter():
    X, y = two_matter(200)
    rescaled = X * np.logspace(-200, 200, X.shape[1])
    distances = [pdist(ColumnWarper().fit_transform(rows, y)) for rows in (X, rescaled, X + 1e6)]
    assert_allclose(distances[1], distances[0], atol=0.02)
    assert_allclose(distances[2], distances[0], atol=0.02)


def test_sparse_rows_stay_sparse_and_give_the_dense_result():
    X, y = two_matter(300)
    X[np.abs(X) < 1] = 0
    sparse = sp.csr_matrix(X)
    warped = ColumnWarper().fit_transform(sparse.tocsc(), y)
    assert warped.nnz == sparse.nnz
    assert_array_equal(warped.toarray(), ColumnWarper().fit_transform(X, y))


def test_rows_of_weight_zero_take_no_part():
    X, y = two_matter(400)
    weights = np.arange(400) % 4 > 0
    spoilt = np.where(weights[:, None], X, 1e9)
    weighted = ColumnWarper().fit(spoilt, np.where(weights, y, -1e9), 7.0 * weights)
    assert_array_equal(
        weighted.transform(X), ColumnWarper().fit(X[weights], y[weights]).transform(X)
    )


@pytest.mark.parametrize("n_rows", [200, 1000])
def test_it_serves_the_heavier_rows(n_rows):
    X = np.random.RandomState(0).normal(size=(n_rows, 2))
    is_odd = np.arange(n_rows) % 2 == 1
    y = np.sin(2 * np.where(is_odd, X[:, 0], X[:, 1]))
    assert ColumnWarper().fit(X, y, np.where(is_odd, 100, 1)).feature_importances_[0] > 0.8
    assert ColumnWarper().fit(X, y, np.where(is_odd, 1, 100)).feature_importances_[1] > 0.8


def test_it_does_not_learn_to_recognise_a_group():
    X, y, groups = patients()
    assert ColumnWarper().fit(X, y).feature_importances_[3] < 0.1
    assert ColumnWarper().fit(X, y, groups=groups).feature_importances_[3] > 0.4


def test_it_does_not_learn_to_recognise_a_copy():
    X, y = two_matter(80)
    assert (
        ColumnWarper().fit(np.tile(X, (3, 1)), np.tile(y, 3)).feature_importances_[:2].sum() > 0.7
    )


def test_a_unit_joins_groups_that_share_a_row():
    X = np.random.RandomState(0).normal(size=(7, 8))
    X[2], X[6] = X[1], X[5]
    units = find_units(X, np.array([0, 0, 1, 1, 2, 3, 3]))
    assert_array_equal(np.unique(units, return_inverse=True)[1], [0, 0, 0, 0, 1, 2, 2])


def test_rows_that_are_equal_by_chance_are_no_copies():
    X = np.random.RandomState(0).randint(3, size=(500, 4)).astype(float)
    assert len(set(find_units(X, None))) == 500


def test_a_sample_of_a_large_table_keeps_a_heavy_rare_class():
    is_rare = np.arange(20_000) < 40
    rows, weights = _warper._sample(np.where(is_rare, 1, 40 / 19_960), 500, 0)
    assert (len(rows), is_rare[rows].sum()) == (500, 40)
    assert weights[~is_rare[rows]].sum() == pytest.approx(40, rel=0.15)


@pytest.mark.parametrize(
    "column",
    [
        np.zeros(40),
        np.full(40, 3.0),
        np.r_[np.zeros(39), 1],
        np.tile([-1.7e308, 1.7e308], 20),
        np.arange(40) * 5e-324,
        np.r_[np.arange(39) * 1e-280, 1e300],
        np.tile([0.3, 0.1 + 0.2, 0.3, 7], 10),
    ],
)
def test_an_awkward_column_gives_finite_rows(column):
    X, y = two_matter(40, n_noise=0)
    for rows in (column[:, None], np.column_stack([X, column])):
        warper = ColumnWarper().fit(rows, y)
        assert np.abs(warper.transform(rows)).max() < 100
        assert warper.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("y", "holds_classes"),
    [
        (["a", "b"] * 50, True),
        ([True, False] * 50, True),
        (np.arange(100) % 10, True),
        (np.arange(1000) % 26, True),
        (np.arange(100) % 26, False),
        ([0.5, 1.5] * 50, False),
    ],
)
def test_it_tells_classes_from_numbers(y, holds_classes):
    assert _warper._holds_classes(y) == holds_classes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": None}, "requires y"),
        ({"y": np.arange(9.5)}, "inconsistent numbers"),
        ({"y": ["a"] * 20}, "only one class"),
        ({"X": np.full((20, 2), np.nan)}, "NaN"),
        ({"sample_weight": np.zeros(20)}, "All weights are zero"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"groups": [1.0] * 19 + [np.nan]}, "groups has missing values"),
    ],
)
def test_bad_input_is_named_and_leaves_the_fitted_warp(change, message):
    X, y = two_matter(20)
    warper = ColumnWarper().fit(X, y)
    before = warper.transform(X)
    with pytest.raises(ValueError, match=message):
        warper.fit(**{"X": X[:, :2], "y": y} | change)
    assert_array_equal(warper.transform(X), before)


def test_a_pickle_gives_the_same_rows():
    X, y = two_matter(50)
    warper = ColumnWarper().fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(warper)).transform(X), warper.transform(X))


@pytest.mark.parametrize(
    ("key", "spoil", "message"),
    [
        ("offsets", lambda offsets: offsets[::-1], "does not give each column a knot"),
        ("knots", lambda knots: -knots, "does not rise"),
        ("values", lambda values: values + 1, "is not 0 at 0"),
        ("values", lambda values: values[1:], "has shape"),
    ],
)
def test_an_inconsistent_state_is_refused(key, spoil, message):
    state = ColumnWarper().fit(*two_matter(20))._get_state()
    with pytest.raises(ValueError, match=message):
        ColumnWarper()._set_state(state | {key: spoil(state[key])})
