"""Fitting again and again leaves nothing behind, in the C heap or in Python's."""

import ctypes
import gc
import itertools
import sys

import numpy as np
import pytest
from scipy import sparse

from pytsvm import SVC, LeastSquaresTwinSVC, NonSymmetricSVC, TwinSVC

N_FITS = 10_000


class HeapInfo(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("_0", "_1", "_2", "_3", "mapped", "_5", "_6", "in_use", "_8", "_9")
    ]


@pytest.fixture(scope="module")
def libc():
    if sys.platform != "linux" or not hasattr(ctypes.CDLL(None), "mallinfo2"):
        pytest.skip("counting the bytes in use needs glibc 2.33 or later")
    library = ctypes.CDLL(None)
    library.mallinfo2.restype = HeapInfo
    library.malloc.restype = ctypes.c_void_p
    return library


def check_no_growth(libc, step):
    def in_use_after(n_steps):
        for _ in range(n_steps):
            step()
        gc.collect()
        heap = libc.mallinfo2()
        return np.array([heap.in_use + heap.mapped, sys.getallocatedblocks()])

    with_caches_filled = in_use_after(500)
    n_bytes, n_objects = in_use_after(N_FITS) - with_caches_filled
    # malloc's smallest block has 32 bytes.
    assert n_bytes < 8 * N_FITS
    assert n_objects < N_FITS / 10


def test_memory_does_not_grow_over_many_fits(libc):
    dense = np.random.default_rng(0).normal(size=(24, 3))
    y = np.arange(len(dense)) % 2
    dense[y == 1] += 1
    models = [
        model(kernel=kernel)
        for model in (SVC, TwinSVC, LeastSquaresTwinSVC, NonSymmetricSVC)
        for kernel in ("rbf", "linear")
    ]
    cases = itertools.cycle(itertools.product(models, [dense, sparse.csr_matrix(dense)]))

    def fit_and_predict():
        model, X = next(cases)
        model.fit(X, y).predict(X)

    check_no_growth(libc, fit_and_predict)


def test_the_smallest_leaks_are_caught(libc):
    with pytest.raises(AssertionError):
        check_no_growth(libc, lambda: libc.malloc(1))
    with pytest.raises(AssertionError):
        check_no_growth(libc, lambda: ctypes.pythonapi.Py_IncRef(ctypes.py_object(object())))
