"""Print each workload beside its yardstick and its peers, after checking that the answers agree."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import re
from pathlib import Path

import numpy as np

import pymetrics as pm
from bench import harness

SECTIONS = [
    "thresholds",
    "curves",
    "many_curves",
    "running_curves",
    "classes",
    "classifiers",
    "means",
    "ranking",
    "text",
    "survey",
    "peers",
    "libraries",
    "drop_ins",
    "files",
    "jobs",
    "large_jobs",
    "tasks",
    "everyday",
    "formats",
    "pairing",
    "intervals",
    "coverage",
    "decisions",
    "search",
    "growth",
    "scaling",
    "threads",
    "device",
]


def processor() -> str:
    about = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", about.read_text() if about.exists() else "")
    return found[1] if found else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    print(f"{processor()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"NumPy {np.__version__}, pymetrics {pm.build_info()}")
    for section in sections:
        with harness.threads(2):
            importlib.import_module(f"bench.{section}").run()
    print("\nMissed:", "; ".join(harness.missed) or "none")


main()
