"""Options from a TOML file, as the words that would give them on the command line."""

from __future__ import annotations

import argparse
import csv
import difflib
import glob
import io
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from pymetrics._cli.streams import say

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_TABLES = ("evaluate", "check")
_PATHS = ("files", "model", "truth", "choose_on", "out", "save", "state", "against")
_GLOBBED = _PATHS[:4]
# The command line wins over all that its own options rule out, too.
_RIVALS = (
    {"files", "sql", "model"},
    {"max_points", "exact", "curves"},
    {"on", "in_order"},
    {"by", "overall_only"},
)


def words_from(path: str, parser: argparse.ArgumentParser, given: argparse.Namespace) -> list[str]:
    """Of the options in the command's table that are not `given` already. Files come first."""
    with open(path, encoding="utf-8-sig") as file:
        try:
            tables = tomllib.loads(file.read())
        except ValueError as error:
            advice = "TOML must be saved as UTF-8, with any backslash between single quotes"
            raise ValueError(f"{error}. {advice}") from None
    for name, table in tables.items():
        if name not in _TABLES or not isinstance(table, dict):
            raise ValueError(f"{name!r} is outside the tables [evaluate] and [check]")
    if given.command not in tables:
        raise ValueError(f"it has no table [{given.command}]")
    actions = {
        (action.option_strings or [action.dest])[-1].removeprefix("--"): action
        for action in parser._actions
        if action.dest not in ("help", "config")
    }
    taken = {a.dest for a in actions.values() if getattr(given, a.dest) not in ([], None)}
    taken -= {a.dest for a in actions.values() if getattr(given, a.dest) is a.default}
    taken = taken.union(*(rivals for rivals in _RIVALS if rivals & taken))
    files, words = list[str](), list[str]()
    for key, value in tables[given.command].items():
        if (action := actions.get(name := key.replace("_", "-"))) is None:
            alike = "".join(f"; try {n!r}" for n in difflib.get_close_matches(name, actions, 1))
            raise ValueError(f"[{given.command}] has no option {key!r}{alike}")
        if action.dest in taken:
            if given.command == "check":  # a rule that is dropped unseen could let a model pass
                say(f"note: the command line replaces {key} of {path}")
            continue
        if action.nargs == 0:
            if not isinstance(value, bool):
                raise ValueError(f"{key} must be true or false, but is {value!r:.99}")
            words += [f"--{name}"] * value
        elif action.option_strings:
            words += [f"--{name}={text}" for text in _texts(action, value, os.path.dirname(path))]
        else:
            files += _texts(action, value, os.path.dirname(path))
    return [*files, *words]


def _texts(action: argparse.Action, value: Any, folder: str) -> Iterator[str]:
    """One for each use of the option. A table gives NAME=VALUE."""

    def text(item: Any) -> str:
        if isinstance(item, list):
            csv.writer(record := io.StringIO(), lineterminator="").writerow(map(text, item))
            return record.getvalue()
        if isinstance(item, Mapping):
            raise ValueError(f"{action.dest} cannot hold a table within another value")
        written = str(item).lower() if isinstance(item, bool) else str(item)
        if action.dest not in _PATHS or "://" in written:
            return written
        is_glob = action.dest in _GLOBBED and any(sign in written for sign in "*?[")
        return os.path.join(glob.escape(folder) if is_glob else folder, os.path.expanduser(written))

    repeats = action.nargs == "*" or isinstance(action, argparse._AppendAction)
    items = value if isinstance(value, list) and repeats else [value]
    if action.dest == "model" and not isinstance(value, Mapping):
        items = [dict([str(item).partition("=")[::2]]) for item in items]
    if action.dest == "class_scores" and not any("=" in str(item) for item in items):
        items = [value]  # the columns of one model
    for item in items:
        if not isinstance(item, Mapping):
            yield text(item)
            continue
        if [] in item.values() or not item:
            raise ValueError(f"{action.dest} needs a value for each name")
        pairs = [
            f"{name}={text(one)}"
            for name, each in item.items()
            for one in (each if isinstance(each, list) and action.dest == "where" else [each])
        ]
        yield from pairs if repeats else [text(pairs)]
