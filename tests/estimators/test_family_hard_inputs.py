"""Awkward and bad input for SVR, NuSVR, NuSVC and OneClassSVM."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from estimators.samples import each_of_family, output, problem_for
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from pytsvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, load, save

X6, Y6 = np.arange(6.0)[:, None], np.array([0, 0, 0, 1, 1, 1])

each_regressor = pytest.mark.parametrize("Model", [SVR, NuSVR])
each_route = pytest.mark.parametrize("kernel", ["rbf", "linear"])
may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@each_of_family
def test_unscaled_rows_converge_or_warn(Model):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = Model(kernel="linear").fit(1e6 * X6[:4], [0, 1, 0, 1])
    assert model.converged_ == (not caught)
    assert all(each.category is ConvergenceWarning for each in caught)


@each_of_family
@pytest.mark.parametrize(
    ("X", "weights", "cause"),
    [
        (np.where(X6 == 2, np.nan, X6), None, "NaN"),
        (np.where(X6 == 2, np.inf, X6), None, "infinity"),
        (X6[:0], None, "0 sample"),
        (X6, np.zeros(6), "All weights are zero"),
        (X6, [1, 1, -1, 1, 1, 1], "negative"),
        (X6, [1, 1], "sample_weight has shape"),
    ],
)
def test_bad_rows_and_weights(Model, X, weights, cause):
    model = Model().fit(X6, Y6)
    before = output(model, X6)
    with pytest.raises(ValueError, match=cause):
        model.fit(X, Y6[: len(X)], weights)
    assert_array_equal(output(model, X6), before)


@each_regressor
@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "requires y"),
        (Y6[:5], "inconsistent numbers"),
        ([0, 1, np.nan, 1, 2, 3], "NaN"),
        ([0, 1, None, 1, 2, 3], "NaN"),
        (pd.Series([0, 1, None, 1, 2, 3], dtype="Int64"), "NaN|needs numbers"),
        (np.ma.masked_equal(Y6, 0), "masked"),
        (list("abcdef"), "needs numbers"),
        (Y6 * 1j, "Complex"),
        (np.c_[Y6, Y6], "1d array"),
        (sp.csr_matrix(Y6), "not sparse"),
        (1.7e308 * (2 * Y6 - 1), "too far apart"),
    ],
)
def test_bad_targets(Model, y, cause):
    with pytest.raises(ValueError, match=cause):
        Model().fit(X6, y)


@pytest.mark.parametrize(
    "model",
    [
        SVR(epsilon=-1),
        SVR(C=0),
        NuSVR(C=np.inf),
        NuSVR(nu=0),
        NuSVC(nu=1.5),
        OneClassSVM(nu=np.nan),
    ],
    ids=repr,
)
def test_bad_parameters(model):
    with pytest.raises(ValueError, match=f"parameter of {type(model).__name__} must be"):
        model.fit(X6, Y6)


def test_an_infeasible_nu_is_told_its_limit():
    with pytest.raises(ValueError, match=r"nu is infeasible: it can be at most 0\.333333"):
        NuSVC().fit(X6, X6[:, 0] > 4)
    assert np.isfinite(NuSVC(nu=0.333333).fit(X6, X6[:, 0] > 4).intercept_).all()


@each_of_family
def test_the_largest_nu(Model):
    model = Model(**({} if Model is SVR else {"nu": 1})).fit(X6, Y6)
    assert np.isfinite(output(model, X6)).all()


@may_not_converge
@each_of_family
@each_route
@pytest.mark.parametrize("X", [1e8 * np.c_[X6, X6], np.r_[X6[:3], X6[:3]], np.ones((6, 2))])
def test_degenerate_rows_give_a_finite_model(Model, kernel, X):
    assert np.isfinite(output(Model(kernel=kernel, max_iter=10_000).fit(X, Y6), X)).all()


@each_of_family
def test_a_far_origin_changes_nothing(Model):
    near, far = (output(Model().fit(X, Y6), X) for X in (X6, X6 + 1e9))
    assert_allclose(far, near, atol=1e-6)


@each_of_family
def test_rows_of_no_weight_take_no_part(Model):
    y, weights = np.array([0, 0, 1, 1, 2, 2]), [0, 0, 1, 1, 1, 1]
    y = y if Model is NuSVC else np.r_[1e300, -1e300, y[2:]]
    model, alone = Model(gamma=1).fit(X6, y, weights), Model(gamma=1).fit(X6[2:], y[2:])
    assert_allclose(model.predict(X6[2:]), alone.predict(X6[2:]), atol=1e-9)
    assert_array_equal(model.support_, alone.support_ + 2)


@each_of_family
@each_route
def test_untidy_sparse_rows_give_the_dense_model(Model, kernel):
    X, y = problem_for(Model)
    X[::7] = 0
    flipped = sp.csr_matrix(X[:, ::-1])
    untidy = sp.csr_matrix((flipped.data, 2 - flipped.indices, flipped.indptr))
    untidy.indices, untidy.indptr = untidy.indices.astype(np.int64), untidy.indptr.astype(np.int64)
    for array in untidy.data, untidy.indices, untidy.indptr, *([] if y is None else [y]):
        array.flags.writeable = False
    found, expected = (output(Model(kernel=kernel, tol=1e-7).fit(Z, y), Z) for Z in (untidy, X))
    assert_allclose(found, expected, atol=1e-5)


@each_of_family
def test_the_linear_kernel_on_many_rows(Model):
    X, y = problem_for(Model, 100_000)
    tracemalloc.start()
    try:
        model = Model(kernel="linear", n_threads=1).fit(X[:, :2], y)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert model.converged_


@each_regressor
@each_route
@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-9, 0), (1e-200, 0), (1e14, 0), (1e200, 0), (1, 1e11)]
)
def test_the_units_of_the_targets_do_not_matter(Model, kernel, unit, offset):
    X, y = problem_for(Model)

    def predict(unit, offset):
        tube = {"epsilon": 0.1 * unit} if Model is SVR else {}
        model = Model(kernel=kernel, C=unit, tol=1e-6, **tube).fit(X, y * unit + offset)
        return (model.predict(X) - offset) / unit, model.dual_coef_ / unit

    for found, expected in zip(predict(unit, offset), predict(1, 0), strict=True):
        assert_allclose(found, expected, atol=2e-3)


def test_tiny_targets_under_the_default_cost_end_with_a_warning():
    X, y = problem_for(NuSVR, 1200)
    with pytest.warns(ConvergenceWarning, match="max_iter=2240000"):
        NuSVR().fit(X[:, :1], 1e-8 * y)


@each_regressor
def test_one_wild_target_costs_no_accuracy(Model):
    X, y = problem_for(Model)
    mild, wild = (Model(tol=1e-6).fit(X, np.r_[odd, y[1:]]).predict(X) for odd in (100, 1e12))
    assert_allclose(wild, mild, atol=1e-3)


@each_regressor
@each_route
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(("n_rows", "value"), [(1, 3.0), (6, 0.0), (300, -1e300)])
def test_constant_targets(Model, kernel, storage, n_rows, value, tmp_path):
    X = storage(problem_for(Model, n_rows)[0])
    save(Model(kernel=kernel).fit(X, np.full(n_rows, value)), tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(X), value, atol=1e-3)


def test_a_tube_that_holds_every_row_has_no_support_vectors():
    model = SVR(epsilon=10).fit(X6, Y6)
    assert model.support_vectors_.shape == (0, 1)
    assert_allclose(model.predict(X6), 0.5)


def test_an_infinite_cost_keeps_every_row_in_the_tube():
    assert np.abs(SVR(C=np.inf).fit(X6, Y6).predict(X6) - Y6).max() < 0.101
    with pytest.raises(ValueError, match="no tube holds the targets"):
        SVR(C=np.inf).fit(np.ones((6, 1)), Y6)


@pytest.mark.parametrize(
    ("sizes", "weights", "limit"),
    [
        ([95, 5], None, "0.100000"),
        ([30, 30, 0, 10], None, "0.500000"),
        ([9, 9], [7, 1], "0.250000"),
    ],
)
def test_an_infeasible_nu_is_refused_before_any_kernel_value(sizes, weights, limit):
    y = np.repeat(np.arange(len(sizes)), sizes)
    model = NuSVC(nu=0.6, kernel=lambda A, B: pytest.fail("a kernel value was computed"))
    with pytest.raises(ValueError, match=f"nu is infeasible: it can be at most {limit}"):
        model.fit(np.eye(len(y)), y, sample_weight=None if weights is None else np.take(weights, y))


@pytest.mark.skipif(np.__version__ < "2", reason="StringDType came with NumPy 2")
@pytest.mark.parametrize("model", [SVC(class_weight={"née": 2}), TwinSVC()], ids=repr)
def test_labels_of_numpys_string_dtype(model, tmp_path):
    X, names = [[0.0], [0.1], [1.0], [1.1]], ["née", "née", "a", "a"]
    save(model.fit(X, np.array(names, np.dtypes.StringDType())), tmp_path / "model")
    assert load(tmp_path / "model").predict(X).tolist() == names
    with_gap = np.array([*names[:3], None], np.dtypes.StringDType(na_object=None))
    with pytest.raises(ValueError, match="missing label"):
        model.fit(X, with_gap)
