"""Threads, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from estimators.samples import CLASSIFIERS, blobs, each_classifier
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from pytsvm import GEPSVC, SVC, LeastSquaresTwinSVC, NuSVR, TwinSVC, WarmGridSearchCV, _core
from pytsvm._support import progress_bar, single_threaded_blas, usable_threads

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@each_classifier
def test_fits_repeat_and_barely_depend_on_the_threads(Classifier):
    X, y = blobs(700, 5, apart=0.5)
    first, again, alone = (
        Classifier(n_threads=count, tol=1e-5).fit(X, y).decision_function(X) for count in (2, 2, 1)
    )
    assert_array_equal(first, again)
    assert_allclose(first, alone, atol=1e-4)


def test_fits_in_python_threads_equal_those_one_by_one():
    def fit(job):
        Classifier, kernel = job
        X, y = blobs(400, 5)
        return Classifier(kernel=kernel).fit(X, y).decision_function(X)

    jobs = [(Classifier, kernel) for Classifier in CLASSIFIERS for kernel in ("rbf", "linear")]
    before = blas_threads()
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fit, jobs)), list(map(fit, jobs)))
    assert blas_threads() == before


def interrupt(work):
    """Sends SIGINT from a Python thread, which can run only if the work has released the GIL."""
    sent = []

    def send():
        sent.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    before, timer = set(threading.enumerate()), threading.Timer(0.3, send)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        timer.join()
    # Processor time, which a busy machine does not stretch: one second on each of two threads.
    assert time.process_time() - sent[0] < 2
    assert set(threading.enumerate()) <= before


@needs_posix
@pytest.mark.parametrize(
    "model",
    [
        SVC(C=1000, n_threads=2),
        TwinSVC(n_threads=2),
        LeastSquaresTwinSVC(n_threads=2, cache_size=10, ridge=1e-3),
        TwinSVC(n_threads=2, rank=1500),
        GEPSVC(n_threads=2, rank=800),
        WarmGridSearchCV(SVC(n_threads=2), {"C": [100, 1000]}),
    ],
    ids=["svm", "factored", "little memory", "rank", "eigenvectors", "search"],
)
def test_ctrl_c_during_a_fit(model):
    X, y = blobs(24_000, 20, apart=0.05)
    before = blas_threads()
    interrupt(lambda: model.fit(X, y))
    assert blas_threads() == before
    assert not hasattr(model, "classes_")
    X, y = blobs()
    assert model.fit(X, y).score(X, y) > 0.9


@needs_posix
def test_ctrl_c_during_a_regression():
    model, (X, y) = NuSVR(C=1000, n_threads=2), blobs(24_000, 20, apart=0.05)
    interrupt(lambda: model.fit(X, y))
    assert not hasattr(model, "support_")
    assert model.fit(X[:60], y[:60]).score(X[:60], y[:60]) > 0.9


@needs_posix
def test_ctrl_c_during_a_prediction():
    model = SVC(C=0.01, n_threads=2).fit(*blobs(6000, 2, apart=0))
    rows = np.ones((4_000_000, 2))
    interrupt(lambda: model.predict(rows))


def fit_in_child(expected):
    X, y = blobs(1500)
    assert_array_equal(TwinSVC(n_threads=2).fit(X, y).decision_function(X), expected)


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit_even_if_another_thread_held_the_locks():
    X, y = blobs(1500)
    expected = TwinSVC(n_threads=2).fit(X, y).decision_function(X)
    holding, release = threading.Event(), threading.Event()

    def hold():
        with single_threaded_blas:
            with single_threaded_blas._lock:
                holding.set()
                time.sleep(0.2)
            release.wait()

    holder = threading.Thread(target=hold)
    holder.start()
    holding.wait()
    child = multiprocessing.get_context("fork").Process(target=fit_in_child, args=(expected,))
    child.start()
    release.set()
    holder.join()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_predict_while_another_thread_prepares_a_model(monkeypatch):
    X, y = blobs()
    first, second = SVC().fit(X, y), SVC().fit(X, y)
    inside, release, make = threading.Event(), threading.Event(), _core.Expansion

    def make_slowly(*arguments):
        if not inside.is_set():
            inside.set()
            release.wait()
        return make(*arguments)

    monkeypatch.setattr(_core, "Expansion", make_slowly)
    other = threading.Thread(target=first.predict, args=(X,))
    other.start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=second.predict, args=(X,))
    child.start()
    release.set()
    other.join()
    child.join(30)
    child.kill()
    assert child.exitcode == 0


def test_the_last_to_leave_restores_blas():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with single_threaded_blas:
            with single_threaded_blas:
                assert blas_threads() <= {1}
            assert blas_threads() <= {1}
        assert blas_threads() == before


def test_one_thread_may_limit_blas_and_another_restore_it():
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        for _ in range(2):
            other.submit(single_threaded_blas.__enter__).result()
            assert blas_threads() <= {1}
            with single_threaded_blas:
                other.submit(single_threaded_blas.__exit__).result()
                assert blas_threads() <= {1}
            assert blas_threads() == before


def test_usable_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = usable_threads(None)
    assert 1 <= cores <= os.cpu_count()
    for setting, expected in [("1", 1), ("1,4", 1), ("9999", cores), ("many", cores), ("0", cores)]:
        monkeypatch.setenv("OMP_NUM_THREADS", setting)
        assert usable_threads(None) == expected
    assert usable_threads(3) == 3
    with pytest.raises(ValueError, match="n_threads"):
        usable_threads(0)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_usable_threads_follow_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert usable_threads(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)


@each_classifier
def test_progress_goes_to_standard_error_and_only_on_request(Classifier, capfd):
    Classifier().fit(*blobs())
    assert capfd.readouterr() == ("", "")
    Classifier(verbose=True).fit(*blobs())
    out, err = capfd.readouterr()
    assert out == ""
    assert f"Fitting {Classifier.__name__}" in err
    assert "100%" in err


def test_bars_nest_and_show_text_as_it_is(capfd):
    with progress_bar("[red]outer", 2, True) as outer:
        with progress_bar("inner", 5, True) as inner:
            inner.update(3)
        outer.advance()
    err = capfd.readouterr().err
    assert "[red]outer" in err
    assert "inner" not in err
