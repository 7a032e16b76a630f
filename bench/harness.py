"""Timing and printing. Every target is a ratio of two times taken side by side."""

from __future__ import annotations

import importlib
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import pymetrics as pm
from pymetrics import _core
from pymetrics._counters import counters

missed: list[str] = []


def race(jobs: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each job's best time in seconds. The jobs take turns, so noise hits them alike."""
    best = dict.fromkeys(jobs, math.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def repeated(job: Callable[[], object], times: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(times):
            job()

    return run


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = pm.get_num_threads()
    pm.set_num_threads(count)
    try:
        yield
    finally:
        pm.set_num_threads(before)


@contextmanager
def instruction_set(wanted: str) -> Iterator[None]:
    def select(name: str) -> None:
        _core.select_simd(name)
        counters._prepare.cache_clear()  # prepared thresholds keep their path

    before = _core.simd()
    select(wanted)
    try:
        yield
    finally:
        select(before)


def peer(module: str) -> ModuleType | None:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        note(module, "not installed, skipped")
        return None


def extra_memory(setup: str, job: str) -> int:
    """Bytes by which the statement `job` raises the peak memory of a fresh process. Linux only."""
    program = f"""
import re, numpy as np, pymetrics as pm
def status(field):
    return 1024 * int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
{setup}
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
{job}
print(status("VmHWM") - before)
"""
    root = Path(__file__).parent.parent
    return int(subprocess.check_output([sys.executable, "-c", program], cwd=root))


def heading(text: str) -> None:
    print(f"\n{text}\n{'-' * len(text)}", flush=True)


def note(name: str, text: str) -> None:
    print(f"{name:<52}{text}", flush=True)


def target(name: str, value: float, limit: float, unit: str, detail: str = "") -> None:
    """Print a measurement beside its upper limit."""
    verdict = "ok" if value <= limit else "MISSED"
    if value > limit:
        missed.append(name)
    note(name, f"{value:7.2f} {unit:<14} at most {limit:<5.3g} {verdict:<7}{detail}")
