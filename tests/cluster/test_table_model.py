"""AutoSVC and AutoSVR on Dask collections."""

import os
import signal
import threading
import time

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from cluster.lazy_rows import QUICK, lazy, only_on_workers, rings, table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import pytsvm
from pytsvm import AutoSVC, AutoSVR
from pytsvm._support import _memory
from pytsvm.cells import _cluster, fit_cell, serving_cells

X, y = rings(4000)
X_new, y_new = rings(2000, seed=1)


@pytest.fixture(scope="module")
def expected():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pytsvm.auto._sampling.SAMPLE_ROWS", 300)
        return AutoSVC(**QUICK).fit(lazy(X, 4000), y)


def test_every_row_reaches_the_cells_that_it_serves(expected):
    local, features = expected.pipeline_[-1], expected.pipeline_[:-1].transform(X)
    served = serving_cells(features, local.centres_, local.margins_)
    assert len(local.centres_) > 8
    for cell, model in enumerate(local.estimators_):
        rows = (served == cell).any(axis=1)
        alone = fit_cell(local.estimator, features[rows], y[rows], classes=[0, 1])
        assert_array_equal(model.decision_function(features), alone.decision_function(features))


def test_it_is_an_ordinary_model_that_errs_like_one_fitted_in_memory(expected, tmp_path):
    in_memory = AutoSVC(**QUICK).fit(X, y)
    assert expected.score(X_new, y_new) > in_memory.score(X_new, y_new) - 0.015
    assert set(vars(expected)) == set(vars(in_memory))
    assert np.mean(expected.out_of_fold_.predictions == y[expected.out_of_fold_.rows]) > 0.7
    pytsvm.save(expected, tmp_path / "model")
    assert_array_equal(pytsvm.load(tmp_path / "model").predict(X_new), expected.predict(X_new))


def test_neither_the_chunks_nor_the_order_of_delivery_matter(expected, monkeypatch):
    unpack = _cluster._unpack
    monkeypatch.setattr(_cluster, "_unpack", lambda frame, at: unpack(frame.iloc[::-1], at))
    monkeypatch.setattr(_cluster, "_MOST_CELLS_IN_A_BATCH", 3)
    model = AutoSVC(**QUICK).fit(lazy(X, (1000, 0, 1, 2999)), lazy(y, 777))
    assert_array_equal(model.decision_function(X_new), expected.decision_function(X_new))


def test_on_a_cluster_that_loses_a_worker(expected, on_cluster, monkeypatch, tmp_path):
    mark = str(tmp_path / "killed")

    def fit_or_die(recipe, batch, cell):
        from pytsvm.cells._cluster import _fit as fit  # a worker's is not patched

        if cell == 5 and not os.path.exists(mark):
            os.mkdir(mark)
            os._exit(1)
        return fit(recipe, batch, cell)

    monkeypatch.setattr(_cluster, "_fit", fit_or_die)
    monkeypatch.setattr(_cluster, "_MOST_CELLS_IN_A_BATCH", 3)
    model = AutoSVC(**QUICK).fit(only_on_workers(lazy(X, 900)), only_on_workers(lazy(y, 900)))
    assert os.path.exists(mark)
    assert_array_equal(model.decision_function(X_new), expected.decision_function(X_new))


def test_a_class_of_two_rows_and_balanced_weights():
    labels = np.array(["in", "out"], dtype=object)[y]
    rows, labels[[7, 3999]] = X.copy(), "rare"
    rows[[7, 3999]] = [[0.5, 0.5], [0.501, 0.5]]
    model = AutoSVC(class_weight="balanced", **QUICK).fit(lazy(rows, 900), lazy(labels, 900))
    assert model.classes_.tolist() == ["in", "out", "rare"]
    assert model.predict(rows[[7]]).tolist() == ["rare"]
    assert model.pipeline_[-1].estimator.class_weight["rare"] == pytest.approx(4000 / 3 / 2)
    assert model.decision_function(lazy(rows, 900)).shape == (4000, 3)


def test_rows_without_weight_take_no_part_and_rows_may_be_sparse():
    weights = lazy((np.arange(4000) % 2).astype(float), 500)
    rows = lazy(X, 900).map_blocks(sp.csr_matrix)
    spoilt = np.where(np.arange(4000) % 2, y, 1 - y)
    first, second = (AutoSVC(**QUICK).fit(rows, labels, weights) for labels in (y, spoilt))
    assert_array_equal(first.decision_function(X_new), second.decision_function(X_new))
    assert first.score(X_new, y_new) > 0.9


def test_a_frame_with_text_dates_and_gaps(capsys):
    frame, target = table(3000)
    rows = lazy(frame.assign(target=np.exp(target)), 700)
    rows = rows.map_partitions(lambda part: part[part.index // 700 != 1])  # one is left empty
    model = AutoSVR(verbose=True, **QUICK).fit(rows.drop(columns="target"), rows["target"])
    assert "Fitting the cells" in capsys.readouterr().err
    new, truth = table(500, seed=1)
    assert np.median(np.abs(np.log(model.predict(new)) - truth)) < 0.05
    assert_allclose(model.predict(rows).compute(), model.predict(rows.compute()))


def test_a_frame_of_one_column_is_a_target():
    frame, target = table(300)
    rows = lazy(frame.assign(target=target), 70)
    found = AutoSVR().fit(rows[list(frame)], rows[["target"]]).predict(frame)
    assert_allclose(found, AutoSVR().fit(rows[list(frame)], rows["target"]).predict(frame))


def test_predicting_computes_nothing(expected):
    def fail(chunk):
        raise AssertionError("computed")

    predicted = expected.predict(lazy(X, 900).map_blocks(fail, meta=X[:0]))
    assert isinstance(predicted, da.Array)
    assert (predicted.shape, predicted.dtype) == (y.shape, y.dtype)
    assert expected.score(lazy(X_new, 900), y_new) == expected.score(X_new, y_new)


def test_a_small_collection_gives_the_result_in_memory():
    found = AutoSVC().fit(lazy(X[:200], 70), lazy(y[:200], 50)).decision_function(X_new)
    assert_array_equal(found, AutoSVC().fit(X[:200], y[:200]).decision_function(X_new))


def test_bad_collections(monkeypatch):
    rows, (frame, target) = lazy(X, 900), table(1000)
    reversed_target = lazy(target, 500).map_partitions(lambda part: part.iloc[::-1])
    for model, given, cause in [
        (AutoSVC(), (rows, y[1:]), "4000 rows"),
        (AutoSVC(), (rows, 0 * y), "one class"),
        (AutoSVC(), (rows, X[:, 0]), "continuous"),
        (AutoSVC(), (rows[:, 0], y), "2D"),
        (AutoSVC(), (rows, y, 0.0 * y), "All weights are zero"),
        (AutoSVR(), (rows, np.r_[y[1:], np.nan]), "NaN"),
        (AutoSVR(target="log"), (rows, np.r_[y[1:] + 1, -1]), "no logarithm"),
        (AutoSVR(), (lazy(frame, 500), reversed_target), "another order"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.set_params(**QUICK).fit(*given)
    monkeypatch.setattr(_memory, "total_memory", lambda: X.nbytes // 2)
    with pytest.raises(ValueError, match="With groups all rows must be in memory"):
        AutoSVC().fit(rows, y, groups=np.arange(4000) // 2)


def test_a_table_past_memory_is_refused_before_it_is_read():
    rows = np.broadcast_to(np.zeros(1), (1000, 10**10))
    with pytest.raises(ValueError, match="Give them as a Dask array"):
        AutoSVC().fit(rows, y[:1000])


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_leaves_the_other_cells_undone(expected, monkeypatch):
    started = []

    def fit_slowly(recipe, batch, cell):
        started.append(cell)
        if len(started) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)

    monkeypatch.setattr(_cluster, "_fit", fit_slowly)
    model = clone(expected).set_params(n_threads=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(lazy(X, 900), y)
    assert len(started) <= 4
    assert not hasattr(model, "pipeline_")
