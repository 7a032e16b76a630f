import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import pymetrics as pm
from pymetrics import _core
from pymetrics.__main__ import main
from pymetrics._counters import counters


def _select(name):
    assert _core.select_simd(name)
    counters._prepare.cache_clear()


@pytest.fixture(params=_core.available_simd())
def simd(request):
    """Runs the test once on each instruction set that the machine has."""
    before = _core.simd()
    _select(request.param)
    yield request.param
    _select(before)


@pytest.fixture(autouse=True)
def _keep_thread_limit():
    before = pm.get_num_threads()
    yield
    pm.set_num_threads(before)


@pytest.fixture
def rng():
    return np.random.default_rng(20260101)


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """A working folder with a file in each layout that people have."""
    shutil.copytree(Path(__file__).parent / "jobs" / "cases", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return status, *self._capsys.readouterr()

    def rows(self, line):
        status, out, err = self(f"evaluate {line} --format json")
        expected = "pymetrics: note: .*( against the rest, | is infinite, since | counts as 0).*\n"
        assert (status, re.sub(expected, "", err)) == (0, "")
        return json.loads(out)

    def error(self, line):
        status, out, err = self(f"evaluate {line}")
        assert (status, out) == (1, "")
        return err


@pytest.fixture
def command(capsys):
    return Command(capsys)


@pytest.fixture(autouse=True)
def no_terminal_width(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
