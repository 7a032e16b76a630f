"""How many threads the kernel uses, and on which instruction set."""

from __future__ import annotations

import math
import operator
import os
from typing import Any

from pymetrics import _core
from pymetrics._runtime.warnings import warn

MAX_THREADS = 1024


def set_num_threads(n: int) -> None:
    """Limit the threads that all calls in this process use together. No result depends on it."""
    if not 1 <= operator.index(n) <= MAX_THREADS:
        raise ValueError(f"n must be between 1 and {MAX_THREADS}, but is {n}")
    _core.set_thread_limit(n)


def get_num_threads() -> int:
    """The thread limit: by default, the cores that this process may use."""
    return _core.thread_limit()


def build_info() -> dict[str, Any]:
    """The version, the compiler, the instruction set in use (`"simd"`) and the thread limit."""
    return {
        "version": _core.version,
        "compiler": _core.compiler,
        "simd": _core.simd(),
        "available_simd": _core.available_simd(),
        "threads": get_num_threads(),
    }


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:  # a container's quota
        with open("/sys/fs/cgroup/cpu.max", "rb") as file:
            quota, period = file.read().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1


def _default_threads() -> int:
    for variable in ("PYMETRICS_NUM_THREADS", "OMP_NUM_THREADS"):
        # OpenMP allows a list, for nested regions.
        value = os.environ.get(variable, "").partition(",")[0].strip()
        if value.isdecimal() and int(value) > 0:
            return int(value)
        if value and variable.startswith("PYMETRICS"):
            warn(f"{variable}={value} is not a positive whole number, and is ignored")
    return _usable_cores()


def configure_from_environment() -> None:
    set_num_threads(min(_default_threads(), MAX_THREADS))
    simd = os.environ.get("PYMETRICS_SIMD")
    if simd and not _core.select_simd(simd):
        warn(f"PYMETRICS_SIMD={simd} is ignored; this machine can run {_core.available_simd()}")
