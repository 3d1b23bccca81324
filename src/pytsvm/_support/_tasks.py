"""Spreads calls to the core over threads, in a way that Ctrl-C can end."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_this_thread = threading.local()


def map_in_threads(
    function: Callable[[_Item], _Result], items: Sequence[_Item], n_threads: int
) -> list[_Result]:
    """Return the function's result for each item. No thread outlives the call."""
    if n_threads == 1 or len(items) <= 1:
        return [function(item) for item in items]
    stop = threading.Event()

    def poll(share: float) -> None:
        if stop.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_this_thread, "poll", poll))
    try:
        futures = [pool.submit(function, item) for item in items]
        results = []
        for future in futures:
            # On Windows, Ctrl-C does not end a wait that has no timeout.
            while not future.done():
                wait([future], timeout=0.05)
            results.append(future.result())
        return results
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def task_poll() -> Callable[[float], None] | None:
    """Return what a long call must poll inside `map_in_threads`, where no signal arrives."""
    return getattr(_this_thread, "poll", None)
