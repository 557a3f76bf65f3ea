"""What this machine offers."""

import os
import sys
from functools import cache
from pathlib import Path

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def usable_cores() -> int:
    """The cores that this process may run on, which under taskset or a batch scheduler are not all the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def total_memory() -> int:
    """In bytes: the machine's, or its container's if that is less."""
    if not hasattr(os, "sysconf"):
        return sys.maxsize  # Windows does not overcommit, so there the allocation itself fails at once.
    limits = [path.read_text().strip() for path in CONTAINER_LIMITS if path.exists()]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *map(int, filter(str.isdigit, limits))])
