"""BLAS libraries with a limit for each thread."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from estimators.samples import blobs
from threadpoolctl import ThreadpoolController

from pytsvm import LeastSquaresTwinSVC
from pytsvm._support import _blas, single_threaded_blas


class Library:
    """Stands in for a BLAS whose limit is 8 in each thread, until that thread sets it."""

    user_api, filepath, threading_layer = "blas", "stand-in", "openmp"

    def __init__(self, internal_api):
        self.internal_api = internal_api
        self.limits = {}

    @property
    def num_threads(self):
        return self.limits.get(threading.get_ident(), 8)

    def set_num_threads(self, limit):
        self.limits[threading.get_ident()] = limit

    def info(self):
        return {"user_api": self.user_api}


@pytest.fixture(params=["mkl", "openblas"])
def limits(request, monkeypatch):
    library = Library(request.param)
    controller = ThreadpoolController().select(user_api="blas")
    controller.lib_controllers += [library, library]
    monkeypatch.setattr(_blas, "_controller", lambda: controller)
    return library.limits


def test_the_limit_reaches_the_workers_and_is_restored(limits):
    LeastSquaresTwinSVC(n_threads=2, ridge=1e-3).fit(*blobs(1500))
    assert limits.pop(threading.get_ident()) == 8
    assert set(limits.values()) == {1}


def test_fits_that_overlap_each_restore_their_own_limit(limits):
    with ThreadPoolExecutor(1) as other:
        other.submit(single_threaded_blas.__enter__).result()
        with single_threaded_blas:
            with single_threaded_blas:
                assert list(limits.values()) == [1, 1]
            other.submit(single_threaded_blas.__exit__).result()
            assert list(limits.values()) == [8, 1]
    assert list(limits.values()) == [8, 8]
