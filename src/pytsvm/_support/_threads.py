"""How many threads a call may use."""

import os
from functools import cache
from numbers import Integral

from pytsvm.exceptions import Option, Refusal

# Far above any machine's cores, and far below what exhausts a process.
_MOST_THREADS = 1024


def usable_threads(n_threads: int | None) -> int:
    """Return the count asked for, or for None and −1 the cores that this process may use."""
    if n_threads is None or n_threads == -1:
        affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
        return _default_threads(affinity, os.environ.get("OMP_NUM_THREADS", ""))
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise Refusal(
            Option("n_threads"), f" must be None or a positive integer, not {n_threads!r}."
        )
    return min(int(n_threads), _MOST_THREADS)


@cache
def _default_threads(affinity: int, omp_num_threads: str) -> int:
    """Count the cores once for each affinity, since counting takes longer than a prediction."""
    import joblib

    cores = joblib.cpu_count()
    outermost = omp_num_threads.split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(cores, int(outermost))
    return cores
