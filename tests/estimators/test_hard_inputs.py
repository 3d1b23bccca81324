"""Inputs that are wrong, or merely awkward."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from estimators.samples import blobs, each_classifier, each_twin, planes_may_collapse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from pytsvm import GEPSVC, SVC, LeastSquaresTwinSVC, TwinSVC
from pytsvm._support import _memory

pytestmark = planes_may_collapse

each_kernel = pytest.mark.parametrize("kernel", ["linear", "rbf"])
X6, LABELS6 = np.arange(6.0)[:, None], np.array([0, 0, 0, 1, 1, 1])


def known_to(Classifier, variants):
    return [options for options in variants if options.keys() <= Classifier().get_params().keys()]


@each_classifier
def test_a_badly_scaled_problem_ends_and_says_how(Classifier, recwarn):
    model = Classifier(kernel="linear").fit([[0], [1e6], [2e6], [3e6]], [0, 1, 0, 1])
    messages = [str(each.message) for each in recwarn if each.category is ConvergenceWarning]
    assert model.converged_ == (not messages)
    assert all("scaling" in message for message in messages)
    assert np.isfinite(model.decision_function([[5e5]])).all()


@pytest.mark.parametrize("Classifier", [SVC, TwinSVC])
@each_kernel
def test_the_iteration_limit_is_reported(Classifier, kernel):
    with pytest.warns(ConvergenceWarning, match="max_iter.*scaling") as caught:
        model = Classifier(kernel=kernel, max_iter=1).fit(*blobs(200, apart=0.5))
    assert caught[0].filename == __file__
    assert not model.converged_
    assert model.kkt_violation_ > model.tol


@each_classifier
@pytest.mark.parametrize(
    "y",
    [
        LABELS6,
        LABELS6 * 7.0 - 3,
        LABELS6 == 0,
        LABELS6.astype(object),
        ["b", "b", "b", "a", "a", "a"],
        pd.Series(list("xxxyyy"), dtype="category"),
        pd.Series(list("xxxyyy"), dtype="string"),
        pd.Series(LABELS6 == 1, dtype="boolean"),
        LABELS6.astype("datetime64[D]"),
    ],
    ids=lambda y: str(getattr(y, "dtype", "list")),
)
def test_labels_come_back_as_given(Classifier, y):
    predicted = Classifier().fit(X6, y).predict(X6)
    assert_array_equal(predicted, np.asarray(y), strict=True)


def malformed():
    X = sp.csr_matrix(X6 + 1)
    X.indices[2] = 10**6
    return X


@each_classifier
@pytest.mark.parametrize(
    ("X", "y", "weights", "cause"),
    [
        (X6, [1] * 6, None, "one class"),
        (np.where(X6 == 2, np.nan, X6), LABELS6, None, "NaN"),
        (np.where(X6 == 2, np.inf, X6), LABELS6, None, "infinity"),
        (sp.csr_matrix(np.where(X6 == 2, np.nan, X6)), LABELS6, None, "NaN"),
        (np.ma.masked_equal(X6, 2), LABELS6, None, "masked"),
        (X6 * 1e200, LABELS6, None, "large values"),
        (X6[:0], [], None, "0 sample"),
        (X6[:, :0], LABELS6, None, "0 feature"),
        (X6.ravel(), LABELS6, None, "2D"),
        ([["a"]] * 6, LABELS6, None, "string"),
        (malformed(), LABELS6, None, "malformed"),
        (X6, LABELS6[:5], None, "6 rows and y has 5"),
        (X6, [0, 0, np.nan, 1, 1, 1], None, "NaN"),
        (X6, ["a", "a", None, "b", "b", "b"], None, "missing"),
        (X6, pd.Series(["a", "a", None, "b", "b", "b"], dtype="string"), None, "missing"),
        (X6, pd.Series(["a", "a", 1, 1, 1, 1]), None, "cannot be sorted"),
        (X6, X6.ravel() / 4, None, "continuous"),
        (X6, np.eye(6), None, "1d"),
        (X6, LABELS6, [0] * 6, "zero"),
        (X6, LABELS6, LABELS6, "one class"),
        (X6, LABELS6, [1, 1, -1, 1, 1, 1], "negative for row 2"),
        (X6, LABELS6, [1, 1, np.nan, 1, 1, 1], "sample_weight contains NaN"),
        (X6, LABELS6, [1, 1], "sample_weight has shape"),
        (X6, LABELS6, list("abcdef"), "real numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays(Classifier, X, y, weights, cause):
    model = Classifier()
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y, weights)
    with pytest.raises(NotFittedError):
        model.predict(X6)


@each_classifier
@pytest.mark.parametrize("value", [np.nan, -2, "wrong", [1.0, 2.0], 1j])
def test_every_bad_parameter_is_named(Classifier, value):
    for name in set(Classifier().get_params()) - ({"coef0"} if value == -2 else set()):
        with pytest.raises(ValueError, match=f"'{name}' parameter"):
            Classifier(**{name: value}).fit(X6, LABELS6)


@each_classifier
@pytest.mark.parametrize(
    "options", [{"kernel": "linear"}, {"gamma": 1.0, "kernel": "poly", "degree": 9}]
)
def test_values_that_overflow_are_refused(Classifier, options):
    with pytest.raises(ValueError, match=r"large|overflow"):
        Classifier(**options).fit(X6 * 1e200, LABELS6)
    with pytest.raises(ValueError, match=r"large|overflow"):
        Classifier(**options).fit(X6 / 100, LABELS6, [1e6] * 6).predict([[1.7e308]])


@each_classifier
def test_a_failed_fit_keeps_the_model(Classifier):
    frame = pd.DataFrame({"size": X6.ravel()})
    model = Classifier().fit(frame, LABELS6)
    with pytest.raises(ValueError, match="one class"):
        model.fit(pd.DataFrame(np.eye(3), columns=list("abc")), [1, 1, 1])
    assert_array_equal(model.predict(frame), LABELS6)
    assert not hasattr(model.fit(X6, LABELS6), "feature_names_in_")


@each_classifier
@each_kernel
@pytest.mark.parametrize(
    "X",
    [np.hstack([X6, X6]) * 1e8, X6 % 3, np.ones((6, 2)), np.zeros((6, 2)), sp.csr_matrix((6, 2))],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_degenerate_rows_give_a_finite_model(Classifier, kernel, X):
    variants = [
        {},
        {"distance": "perpendicular"},
        {"rank": 3},
        {"penalty": "coef"},
        {"epsilon": 0.2},
    ]
    for options in known_to(Classifier, variants):
        model = Classifier(kernel=kernel, **options).fit(X, LABELS6)
        assert np.abs(model.decision_function(X)).max() < 1e12


@each_classifier
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_the_rbf_kernel_ignores_an_offset(Classifier, storage):
    variants = [{}, {"rank": 4}, {"penalty": "coef"}, {"epsilon": 0.2}]
    for options in known_to(Classifier, variants):
        near, far = (
            Classifier(tol=1e-8, **options).fit(storage(X), LABELS6).decision_function(storage(X))
            for X in (X6, X6 + 1e9)
        )
        assert_allclose(far, near, atol=1e-6)


def awkward_forms(X):
    """Matrices that all equal X."""
    wide, unsorted = sp.csr_matrix(X), sp.csr_matrix(X[:, ::-1])
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert unsorted.has_canonical_format
    unsorted.indices = X.shape[1] - 1 - unsorted.indices
    halves = (wide.data.repeat(2) / 2, wide.indices.repeat(2), 2 * wide.indptr)
    return [
        wide,
        unsorted,
        sp.csr_array(halves, shape=X.shape),
        sp.csc_matrix(X.astype(np.float32)),
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        X.astype(">f8"),
        X.copy(),
    ]


@each_classifier
@each_kernel
def test_storage_does_not_matter_and_is_never_changed(Classifier, kernel):
    X, y = blobs(40, 6)
    X = np.round(4 * X) / 4 * (np.abs(X) > 1)
    X[[0, 7, -1]] = 0
    y.flags.writeable = False
    expected = Classifier(kernel=kernel, tol=1e-8).fit(X, y).decision_function(X)
    for form in awkward_forms(X):
        arrays = [form.data, form.indices, form.indptr] if sp.issparse(form) else [form]
        before = [array.copy() for array in arrays]
        for array in arrays:
            array.flags.writeable = False
        model = Classifier(kernel=kernel, tol=1e-8).fit(form, y)
        assert_allclose(model.decision_function(form), expected, atol=1e-5)
        assert_allclose(model.decision_function(X), expected, atol=1e-5)
        for array, copy in zip(arrays, before, strict=True):
            assert_array_equal(array, copy)


@each_classifier
def test_the_model_does_not_follow_the_callers_array(Classifier):
    X, y = blobs()
    model, new = Classifier().fit(X, y), X.copy()
    X[:] = 0
    assert_array_equal(
        model.decision_function(new), Classifier().fit(new, y).decision_function(new)
    )


@each_classifier
def test_a_long_linear_problem(Classifier):
    # Its kernel matrix would take 80 GB.
    X, y = blobs(100_000, 2, apart=4)
    model = Classifier(kernel="linear").fit(X, y)
    assert model.converged_
    assert model.score(X, y) > 0.9


@each_classifier
def test_hashed_features_cost_only_the_columns_in_use(Classifier):
    X, y = blobs(n_classes=3)
    narrow = sp.csr_matrix(X)
    columns = narrow.indices * (2**29 + 1)
    wide = sp.csr_matrix((narrow.data, columns, narrow.indptr), shape=(len(X), 2**31 - 1))
    expected = Classifier(kernel="linear").fit(narrow, y).decision_function(narrow)
    model = Classifier(kernel="linear").fit(wide, y)
    assert model.coef_.shape[1] == wide.shape[1]
    assert_allclose(model.decision_function(wide), expected, atol=1e-9)


def test_svc_makes_no_copy_of_its_input():
    X, y = blobs(4000, 200)
    tracemalloc.start()
    try:
        SVC().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 3


@each_classifier
def test_too_many_labels(Classifier):
    with pytest.raises(ValueError, match=r"50,000 distinct labels.*regressor"):
        Classifier().fit(np.zeros((50_000, 1)), np.arange(50_000))


@each_twin
@pytest.mark.parametrize(
    ("options", "n_classes", "way_out"),
    [
        ({"penalty": "coef"}, 2, "smaller rank"),
        ({"kernel": np.inner}, 2, "built-in kernel"),
        ({"rank": 1000}, 2, "smaller rank"),
        ({}, 500, "fewer classes"),
    ],
)
def test_too_large_for_memory(Twin, options, n_classes, way_out, monkeypatch):
    monkeypatch.setattr(_memory, "total_memory", lambda: 2**29)
    with pytest.raises(ValueError, match=rf"would take [\d.,]+ GB.*has 0.5 GB.*{way_out}"):
        Twin(**options).fit(*blobs(100_000, 10, n_classes))


def test_the_budget_stays_within_the_machine(monkeypatch):
    monkeypatch.setattr(_memory, "total_memory", lambda: 1000 * 2**20)
    assert list(map(_memory.cache_megabytes, ["auto", 500, 1e9])) == [250, 500, 800]


def test_memory_limits_of_both_cgroup_layouts(tmp_path):
    limits = {
        "a/b/memory.max": "max",
        "a/memory.max": "1000",
        "memory/c/memory.limit_in_bytes": "70",
    }
    for name, limit in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(limit + "\n")
    (tmp_path / "cgroup").write_text("3:cpu:/a\n2:memory:/c\n0::/a/b\n")
    assert sorted(_memory.cgroup_limits(tmp_path / "cgroup", tmp_path)) == [70, 1000]
    assert _memory.cgroup_limits(tmp_path / "absent", tmp_path) == []


@pytest.mark.parametrize(
    ("function", "cause"),
    [(lambda X, Z: X, "one value for each pair"), (lambda X, Z: X @ Z.T * np.nan, "NaN")],
)
def test_a_faulty_kernel_function(function, cause):
    with pytest.raises(ValueError, match=cause):
        SVC(kernel=function).fit(X6, LABELS6)


@each_classifier
def test_a_kernel_function_gets_the_rows_as_given(Classifier):
    X, y = blobs()
    K, numbers = X @ X.T, np.arange(len(X))[:, None]
    frame = pd.DataFrame(X, columns=list("abc")).assign(unused=np.nan)
    expected = Classifier(kernel="precomputed").fit(K, y).decision_function(K)
    for rows, function in [
        (numbers, lambda A, B: K[np.ix_(A[:, 0], B[:, 0])]),
        (frame, lambda A, B: A[list("abc")] @ B[list("abc")].T),
    ]:
        model = Classifier(kernel=function).fit(rows, y)
        assert_allclose(model.decision_function(rows), expected, atol=1e-2)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("abc")])


@each_classifier
def test_a_kernel_matrix_that_is_not_symmetric(Classifier):
    if Classifier is GEPSVC:
        pytest.skip("kernel values are only its features, and need no symmetry")
    X, y = blobs(200)
    K, noise = X @ X.T, np.random.RandomState(0).uniform(size=(200, 200))
    for wrong in K + noise, K[:, np.argsort(noise[0])]:
        with pytest.raises(ValueError, match=r"not symmetric.*same order"):
            Classifier(kernel="precomputed").fit(wrong, y)
    rounded = K * (1 + 1e-7 * noise)
    assert Classifier(kernel="precomputed").fit(rounded, y).score(K, y) > 0.9


@pytest.mark.parametrize("Classifier", [SVC, TwinSVC, LeastSquaresTwinSVC])
def test_distances_are_not_taken_for_a_kernel(Classifier):
    X, y = blobs(200)
    with pytest.raises(ValueError, match="matrix of distances"):
        Classifier(kernel=cdist).fit(X, y)
    # Their negative is a kernel for any model with a free bias.
    assert Classifier(kernel=lambda A, B: -cdist(A, B)).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("Classifier", [TwinSVC, LeastSquaresTwinSVC])
def test_a_twin_refuses_an_indefinite_matrix_but_not_a_rounded_one(Classifier):
    X, y = blobs(200)
    with pytest.raises(ValueError, match="negative eigenvalues"):
        Classifier(kernel="precomputed").fit((1 + cdist(X, X)) / 1000, y)
    K = np.exp(-0.1 * cdist(X, X) ** 2).round(3)
    assert Classifier(kernel="precomputed").fit(K, y).score(K, y) > 0.9


@each_classifier
def test_a_kernel_on_strings(Classifier):
    def shared_letters(words, others):
        return np.array([[len(set(word) & set(other)) for other in others] for word in words])

    model = Classifier(kernel=shared_letters).fit(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1])
    assert model.predict(["ba", "zyx"]).tolist() == [0, 1]


@pytest.mark.parametrize("C", [1e11, 1e12, 1e13, 1e15])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_small_multipliers_survive_beside_huge_ones(C):
    X = np.random.default_rng(0).normal(size=(100, 10))
    y = X[:, 0] > 0
    X[-10:], y[-10:] = X[:10], ~y[:10]  # contradictions, whose multipliers are C
    model = SVC(C=C, gamma=1.0, max_iter=100_000).fit(X, y)
    assert model.converged_ or C > 1e12
    assert not model.converged_ or model.score(X[10:-10], y[10:-10]) == 1
