"""Times one piece of work, in a process of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Work is repeated until it has taken this long in all, so only the slowest runs just once.
ENOUGH_SECONDS = 6
MOST_RUNS = 5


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


def apart(function: Callable[..., Any], *arguments: object, simd: str | None = None) -> Any:
    """Calls the function in a new process, where no other library's threads are spinning."""
    environment = os.environ | ({"PYTSVM_SIMD": simd} if simd else {})
    with tempfile.TemporaryDirectory() as folder:
        message = Path(folder, "message")
        message.write_bytes(pickle.dumps((function, arguments)))
        subprocess.run([sys.executable, __file__, message], env=environment, check=True)
        return pickle.loads(message.read_bytes())


if __name__ == "__main__":
    message = Path(sys.argv[1])
    function, arguments = pickle.loads(message.read_bytes())
    message.write_bytes(pickle.dumps(function(*arguments)))
