"""Keeps BLAS from starting threads beside those of the core, which calls it from each of them."""

import os
import threading
from collections.abc import Callable, Iterable
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the controller looks for it)
from threadpoolctl import LibController, ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _has_limit_per_thread(library: LibController) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", None) == "openmp"


def _set_limits(limits: Iterable[tuple[LibController, int]]) -> None:
    # Once a thread has set OpenBLAS's limit, threadpoolctl 3.8 ignores all other threads until that
    # one leaves a `with` block. This block selects no library, so it does nothing else.
    with _controller().select(user_api=[]).limit():
        for library, limit in limits:
            library.set_num_threads(limit)


def _limit_new_thread() -> None:
    for library in filter(_has_limit_per_thread, _controller().lib_controllers):
        library.set_num_threads(1)


class _SingleThreadedBlas:
    """Holds BLAS at one thread for as long as any Python thread is inside the context.

    threadpoolctl's own context would not do for fits that overlap: the second would note the limit
    of 1 as the one to restore.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders: list[int] = []  # the thread of each entry that has not yet left
        self._original: list[tuple[LibController, int]] = []
        if hasattr(os, "register_at_fork"):
            # A fork waits for the lock, so that the child inherits none of threadpoolctl's either.
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_other_threads,
            )

    def __enter__(self) -> None:
        with self._lock:
            libraries = _controller().lib_controllers
            if not self._holders:
                self._original = [(library, library.num_threads) for library in libraries]
            _set_limits((library, 1) for library in libraries)
            self._holders.append(threading.get_ident())

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders.remove(threading.get_ident())
            if not self._holders:
                _set_limits(self._original)
            elif threading.get_ident() not in self._holders:
                _set_limits(pair for pair in self._original if _has_limit_per_thread(pair[0]))

    def for_new_threads(self) -> Callable[[], object] | None:
        """Return what a thread that is started inside the context must call first, if anything."""
        if self._holders and any(map(_has_limit_per_thread, _controller().lib_controllers)):
            return _limit_new_thread
        return None

    def _forget_other_threads(self) -> None:
        """In a child process, drop the entries of all threads but the one that forked."""
        self._lock.release()
        was_held = bool(self._holders)
        self._holders = [holder for holder in self._holders if holder == threading.get_ident()]
        if was_held and not self._holders:
            _set_limits(self._original)


single_threaded_blas = _SingleThreadedBlas()
