"""Routing, gathering and the centres, against their definitions in NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from pytsvm import _core
from pytsvm.cells import Partition, find_centres, serving_cells


def squared_distances(X, centres):
    """Follow the stated rule: squared differences, summed in the order of the columns."""
    total = np.zeros((len(X), len(centres)))
    with np.errstate(over="ignore"):
        for column in range(X.shape[1]):
            total += (X[:, column, None] - centres[:, column]) ** 2
    return total


def nearest_three(X, centres):
    return np.argsort(squared_distances(X, centres), axis=1, kind="stable")[:, :3]


DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(0, 4, shape) / 10,
    "offset": lambda rng, shape: 1e9 + rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 8, shape),
    "two clumps": lambda rng, shape: 1e6 * (rng.random((shape[0], 1)) < 0.5) + rng.random(shape),
    "tiny": lambda rng, shape: 1e-22 * rng.normal(size=shape),
    "underflow": lambda rng, shape: 1e-162 * rng.normal(size=shape),
    "large": lambda rng, shape: 1e14 * rng.normal(size=shape),
    "overflow": lambda rng, shape: 1e154 * rng.normal(size=shape),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize(("n_cells", "n_columns"), [(3, 1), (64, 5), (65, 40), (700, 2), (700, 9)])
def test_the_router_follows_the_exact_rule(draw, n_cells, n_columns):
    rng = np.random.default_rng(0)
    centres = draw(rng, (n_cells, n_columns))
    # Midpoints are as near to two centres as rounding allows.
    pairs = nearest_three(centres, centres)[:200]
    X = np.vstack([draw(rng, (500, n_columns)), centres[pairs[:, :2]].mean(axis=1), centres[:9]])
    expected, router = nearest_three(X, centres), _core.Router(centres)
    assert_array_equal(router.route(X, 2), expected[:, 0])
    assert_array_equal(router.route(sp.csr_matrix(X)), expected[:, 0])
    assert_array_equal([router.route(row[None])[0] for row in X[::7]], expected[::7, 0])
    assert_array_equal(serving_cells(X, centres, np.full(n_cells, np.inf)), expected)


def test_a_cell_gains_the_nearest_rows_from_outside():
    X = np.random.default_rng(0).normal(size=(6000, 3))
    centres = find_centres(X, 500)
    partition, three = Partition.of(X, centres), nearest_three(X, centres)
    distances = np.sqrt(squared_distances(X, centres))
    excess = distances - distances.min(axis=1, keepdims=True)
    serving = serving_cells(X, centres, partition.margins)
    for cell in range(len(centres)):
        own = np.flatnonzero(three[:, 0] == cell)
        outside = np.flatnonzero((three[:, 1:] == cell).any(axis=1))
        gained = outside[np.argsort(excess[outside, cell])[: len(own) // 2]]
        assert_array_equal(partition.rows(cell), np.union1d(own, gained))
        assert_array_equal(partition.rows(cell), np.flatnonzero((serving == cell).any(axis=1)))


def test_margins_from_a_sample_suit_all_the_rows():
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    centres = find_centres(X[:2000], 2000, n_rows=len(X))
    margins = Partition.of(X[:2000], centres, n_rows=len(X)).margins
    assert 20 <= len(centres) <= 22
    assert (serving_cells(X, centres, margins) >= 0).sum() / len(X) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("n_columns", [1, 3, 30])
@pytest.mark.parametrize("name", ["normal", "offset", "skewed", "two clumps", "tiny"])
def test_no_cell_is_giant(name, n_columns):
    X = DRAWS[name](np.random.default_rng(0), (20_000, n_columns))
    centres = find_centres(X, 500)
    assert np.bincount(_core.Router(centres).route(X)).max() < 2.5 * 500
    assert len(centres) < 3 * 40


def test_centres_are_seeded_and_do_not_depend_on_threads_or_storage():
    X = np.random.default_rng(0).normal(size=(15_000, 4))
    centres = find_centres(X, n_threads=1)
    assert_array_equal(find_centres(sp.csr_matrix(X), n_threads=3), centres)
    assert not np.array_equal(find_centres(X, random_state=1), centres)


@pytest.mark.parametrize("X", [[[1.0]], np.ones((5000, 2)), [[1e308], [-1e308], [0.0]] * 9])
def test_odd_rows_have_finite_centres(X):
    assert np.isfinite(find_centres(X, 1)).all()


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_merging_copies_keeps_their_weight_and_the_mean_of_their_targets(storage):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.integers(0, 2, (3000, 2)), rng.normal(size=(100, 2))])
    labels, weights, targets = rng.integers(0, 2, 3100), rng.random(3100), rng.normal(size=3100)
    merged, means = _core.merge_copies(storage(X), labels, weights, targets, 10)
    groups = np.unique(np.c_[X, labels], axis=0, return_inverse=True)[1].ravel()
    assert_array_equal(np.bincount(groups, merged > 0), np.minimum(np.bincount(groups), 10))
    assert_allclose(np.bincount(groups, merged), np.bincount(groups, weights))
    assert_allclose(np.bincount(groups, merged * means), np.bincount(groups, weights * targets))
    # Bins at random would each have a mean near 0.
    assert means[:3000][merged[:3000] > 0].std() > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: find_centres([[np.nan]]), "NaN"),
        (lambda: find_centres([[0.0]], 0), "cell_rows"),
        (lambda: find_centres([[0.0], [1.0]], n_rows=1), "n_rows is 1"),
        (lambda: Partition.of([[0.0]], [[0.0, 1.0]]), "centres have 2 columns"),
        (lambda: Partition.of([[0.0]], [[np.inf]]), "centres contains infinity"),
        (lambda: serving_cells([[0.0]], [[0.0]], [1.0, 2.0]), "one margin for each centre"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
