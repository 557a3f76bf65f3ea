"""What this machine offers."""

import os


def usable_cores() -> int:
    """The cores that this process may run on, which under taskset or a batch scheduler are not all the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
