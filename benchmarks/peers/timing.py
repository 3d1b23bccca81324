"""Times one piece of work, in a process of its own."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

# Work is repeated until it has taken this long in all, so only the slowest runs just once.
ENOUGH_SECONDS = 2
MOST_RUNS = 5

# With a new interpreter for each measurement, most of the time would go on imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["pytsvm.certificates", "sklearn.datasets"])


def best_time(
    work: Callable[[], object], n_calls: int = 1, enough_seconds: float = ENOUGH_SECONDS
) -> float:
    """The least time of one call, in seconds."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < enough_seconds:
        start = time.perf_counter()
        for _ in range(n_calls):
            work()
        times.append(time.perf_counter() - start)
    return min(times) / n_calls


@cache
def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls the function in a new process, where no other library's threads are spinning.

    Each measurement is made once, so all tables that quote it agree.
    """
    with ProcessPoolExecutor(1, _PROCESSES) as pool:
        return pool.submit(function, *arguments).result()


@cache
def whole_process(*arguments: str) -> tuple[float, str]:
    """The least time of a Python process from its start to its end, and what it prints."""
    # An installed package has its bytecode, so the first run may write it.
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    outputs = []

    def run() -> None:
        program = [sys.executable, *arguments]
        done = subprocess.run(program, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr}")
        outputs.append(done.stdout)

    return best_time(run, enough_seconds=6), outputs[-1]
