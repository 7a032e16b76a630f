import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from pymetrics.__main__ import main


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """A working folder with a file in each layout that people have."""
    shutil.copytree(Path(__file__).with_name("cases"), tmp_path, dirs_exist_ok=True)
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
