"""How many cores this process may keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

CONTROL_GROUP = Path("/sys/fs/cgroup")
"""Where Linux shows a container its own limits."""


def usable_cores() -> int:
    """Return the cores that the process may run on, within a container's quota. A worker process has one."""
    import multiprocessing  # slow to import, and only large jobs ask

    if multiprocessing.parent_process():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _quota() or cores)


def _quota() -> int | None:
    """Return the cores' worth of time that the container has, by version 2 or version 1 of control groups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # With no limit, the time is "max" or -1.
        with suppress(OSError, ValueError):
            fields = " ".join((CONTROL_GROUP / name).read_text(encoding="ascii") for name in names).split()
            time, period = map(int, fields)
            if time > 0:
                return math.ceil(time / period)
    return None
