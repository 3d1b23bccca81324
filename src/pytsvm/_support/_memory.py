"""The machine's memory, and refusing work that cannot fit in it."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

from pytsvm.exceptions import Option, Refusal

MEGABYTE = 1 << 20

# Leaves room for the data, and for a few fits side by side.
_AUTOMATIC_SHARE = 0.25

# A budget that the machine cannot meet would get the process killed.
_LARGEST_SHARE = 0.8


@cache
def total_memory() -> int:
    """Return the bytes that the machine or this process's cgroup has, free or not."""
    return min(
        [_physical_memory(), *cgroup_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))]
    )


def cache_megabytes(cache_size: float | str) -> float:
    if isinstance(cache_size, str):
        return _AUTOMATIC_SHARE * total_memory() / MEGABYTE
    return min(float(cache_size), _LARGEST_SHARE * total_memory() / MEGABYTE)


def affordable_rows(n_columns: int) -> int:
    """Return how many dense rows fill a tenth of the memory."""
    return total_memory() // (80 * n_columns) + 1


def require_memory(n_bytes: float, what: str, *way_out: str | Option) -> None:
    if n_bytes > total_memory():
        raise Refusal(
            f"{what} would take {n_bytes / 2**30:,.1f} GB of memory, and this machine has "
            f"{total_memory() / 2**30:,.1f} GB. ",
            *way_out,
        )


def cgroup_limits(membership: Path, mount: Path) -> list[int]:
    """Return Linux's limits in bytes on this process's cgroup and on those above it."""
    limits = []
    for line in _read(membership).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # the second version of cgroups
            root, file = mount, "memory.max"
        elif "memory" in controllers.split(","):
            root, file = mount / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            text = _read(root / folder / file)
            if text.isdecimal():
                limits.append(int(text))
    return limits


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _physical_memory() -> int:
    if sys.platform == "win32":
        # MEMORYSTATUSEX is 64 bytes: it starts with its own size, and its second word is the total.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
