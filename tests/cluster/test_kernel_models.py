"""Work on a cluster of processes gives the result of one machine."""

import itertools
import os

import numpy as np
import pytest
import scipy.sparse as sp
from estimators.samples import blobs, row_weights
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, CertifiedClassifier, LeastSquaresTwinSVC, TwinSVC, WarmGridSearchCV, certify
from pytsvm._support import _memory

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

X, y = blobs(600, 4, apart=0.7)
CHUNKS = (130, 0, 1, 269, 200)


def only_on_workers(X):
    """A Dask array that cannot be read in this process."""
    parent = os.getpid()

    def read(chunk):
        assert os.getpid() != parent
        return chunk

    return da.from_array(X, chunks=(CHUNKS, 3)).map_blocks(read, meta=X[:0, :0])


def assert_same_model(chunked, whole, X):
    assert chunked.converged_
    assert_array_equal(chunked.classes_, whole.classes_)
    assert_allclose(chunked.decision_function(X), whole.decision_function(X), atol=1e-5)
    assert_allclose(chunked.plane_norms_, whole.plane_norms_, rtol=1e-5)


@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"rank": 40}])
def test_a_fit_on_the_cluster(on_cluster, options):
    model = LeastSquaresTwinSVC(tol=1e-8, **options)
    chunked = clone(model).fit(only_on_workers(X), da.from_array(y, chunks=77))
    assert_same_model(chunked, model.fit(X, y), X)
    predicted = chunked.predict(only_on_workers(X))
    assert isinstance(predicted, da.Array)
    assert_array_equal(predicted.compute(), model.predict(X))
    assert chunked.score(only_on_workers(X), y) == model.score(X, y)


def test_a_search_on_the_cluster(client):
    search = WarmGridSearchCV(TwinSVC(), {"C1": [0.1, 1], "gamma": [0.1, 1]}, cv=3)
    expected = clone(search).fit(X, y).cv_results_["mean_test_score"]
    with parallel_config(backend="dask", client=client):
        assert_array_equal(search.fit(X, y).cv_results_["mean_test_score"], expected)
        search.set_params(scoring=lambda model, X, y: os.getpid(), verbose=True).fit(X, y)
    assert set(search.cv_results_["split0_test_score"]) <= set(client.run(os.getpid).values())


@pytest.mark.parametrize("method", ["holdout", "pac-bayes"])
def test_tuning_for_a_certificate_on_the_cluster(client, method):
    model = CertifiedClassifier(TwinSVC(), method=method, param_grid={"gamma": [0.1, 1]})
    expected = clone(model).fit(X, y).certificate_.risk_bound
    with distributed.get_task_stream(client) as tasks, parallel_config("dask", client=client):
        assert model.fit(X, y).certificate_.risk_bound == pytest.approx(expected)
    assert tasks.data


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (LeastSquaresTwinSVC(kernel="linear"), None),
        (
            make_pipeline(StandardScaler(), LeastSquaresTwinSVC(rank=30, class_weight="balanced")),
            "auto",
        ),
    ],
)
def test_a_small_array_gives_the_certificate_of_its_rows(on_cluster, estimator, grid):
    model = CertifiedClassifier(estimator, method="holdout", param_grid=grid)
    whole = clone(model).fit(X, y)
    model.fit(only_on_workers(X), da.from_array(y, chunks=250))
    found, expected = (each.certificate_.to_dict() for each in (model, whole))
    for fields in (found, expected):
        # The fits differ by rounding, and rows in chunks are not searched for weak spots.
        del fields["details"]["model_digest"]
        fields["details"].pop("suspects", None)
    assert found == expected
    assert_array_equal(model.prior_indices_, whole.prior_indices_)
    assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("model", [TwinSVC(), LogisticRegression()])
def test_certifying_a_fitted_model_on_the_cluster(on_cluster, model, monkeypatch):
    model.fit(*blobs(100, 4, seed=1, apart=0.7))
    expected = certify(model, X, y, method="holdout")
    monkeypatch.setattr(_memory, "total_memory", lambda: X.nbytes // 2)
    found = certify(model, only_on_workers(X), da.from_array(y, chunks=250), method="holdout")
    assert found.to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear", "penalty": "coef", "multi_class": "ovr", "C2": 3},
        {"kernel": "linear", "distance": "perpendicular", "class_weight": "balanced"},
        {"rank": 25, "kernel": "poly", "coef0": 1, "class_weight": {"b": 0}, "random_state": 3},
        {"rank": 25, "penalty": "coef", "ridge": 0.1},
    ],
)
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_every_option_in_chunks(options, storage):
    X, y = blobs(600, 4, n_classes=3)
    # In order of class, so that no chunk holds them all.
    X, y = X[np.argsort(y)], np.array(list("abc"))[np.sort(y)]
    weights = row_weights(600) * (np.arange(600) % 5 > 0)
    model = LeastSquaresTwinSVC(tol=1e-8, **options)
    lazy = da.from_array(X, chunks=(70, 4)).map_blocks(storage)
    assert_same_model(clone(model).fit(lazy, y, weights), model.fit(X, y, weights), X)


def test_chunks_of_unknown_size_and_a_large_offset():
    lazy, labels = da.from_array(X + 1e7, chunks=(100, 4)), da.from_array(y, chunks=100)
    kept = X[:, 0] > 0
    mask = da.from_array(kept, chunks=100)
    model = LeastSquaresTwinSVC(kernel="linear")
    chunked = clone(model).fit(lazy[mask], labels[mask])
    assert_allclose(chunked.coef_, model.fit(X[kept], y[kept]).coef_, atol=1e-7)


def test_bad_dask_arrays(monkeypatch):
    lazy, model = da.from_array(X, chunks=(100, 4)), LeastSquaresTwinSVC(kernel="linear")
    for rows, labels, cause in [
        (lazy, y[1:], "600 rows"),
        (lazy, 0 * y, "one class"),
        (lazy * np.nan, y, "NaN"),
        (lazy[:, 0], y, "2D"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(rows, labels)
    with pytest.raises(ValueError, match="rank=1000"):
        LeastSquaresTwinSVC().fit(lazy, y)
    with pytest.raises(ValueError, match="3 features"):
        SVC().fit(lazy, y).predict(lazy[:, :3])
    monkeypatch.setattr(_memory, "total_memory", lambda: X.nbytes // 2)
    with pytest.raises(ValueError, match=r"Loading this Dask array.*LeastSquaresTwinSVC"):
        SVC().fit(lazy, y)
    with pytest.raises(ValueError, match="Loading this Dask array"):
        SVC().fit(lazy[lazy[:, 0] < 1e9], y)


@pytest.mark.parametrize("changing", ["X", "y"])
def test_an_array_that_gives_other_rows_each_time_is_refused(changing):
    given = {"X": np.arange(40.0).reshape(20, 2), "y": np.arange(20) % 2}
    reads, first = itertools.count(), given[changing]
    lazy = {name: da.from_array(values) for name, values in given.items()}
    lazy[changing] = lazy[changing].map_blocks(lambda block: block + next(reads), meta=first[:0])
    with pytest.raises(ValueError, match="other rows when it was read again"):
        LeastSquaresTwinSVC(kernel="linear").fit(lazy["X"], lazy["y"])
