"""From files, folders and globs to the list of files to read."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

Path = str | os.PathLike[str]

_MARKER = re.compile(
    r"_SUCCESS|_(common_)?metadata|_temporary|_(started|committed)_.*|.*\.crc|.*_\$folder\$"
    r"|Thumbs\.db|desktop\.ini"
)
# These tables keep replaced and deleted rows in their folders; only the log tells which.
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class InputFile(NamedTuple):
    name: str  # as the user would write it
    path: str  # absolute, with links resolved
    size: int
    partition: dict[str, str | None]


def as_paths(source: object) -> list[Path] | None:
    """The paths that `source` gives, or None if it is some other kind of source."""
    if isinstance(source, str | os.PathLike):
        return [source]
    if isinstance(source, list | tuple | set | Iterator) and not hasattr(source, "schema"):
        paths = list(source)
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise TypeError(f"a list of sources must hold paths, not {type(path).__name__}")
        return paths
    return None


def find_files(paths: Sequence[Path]) -> list[InputFile]:
    """Every data file that `paths` name, once each."""
    files: dict[str, InputFile] = {}
    for given in paths:
        for name in _expand(os.fspath(given)):
            file = _describe(name)
            files.setdefault(file.path, file)
    if not files:
        raise FileNotFoundError("no data files were given")
    return list(files.values())


def _expand(given: str) -> list[str]:
    if re.match(r"[A-Za-z][\w+.-]+://", given):
        raise ValueError(
            f"{given}: only paths are read, not URLs; mount or copy the data, or pass pyarrow's "
            "dataset(url).scanner().to_reader() or a Dask or Spark DataFrame"
        )
    path = os.path.expanduser(given)
    if os.path.lexists(path):
        if _MARKER.fullmatch(os.path.basename(path)):
            return []  # the shell expanded `folder/*`
        matches = [path]
    elif glob.escape(path) != path:
        matches = _matches(path)
    else:
        raise FileNotFoundError(f"{given}: no such file or folder")
    names = [name for match in matches for name in _walk(match, set())]
    if not names:
        cause = "the folder holds no data files" if os.path.isdir(path) else "no file matches"
        raise FileNotFoundError(f"{given}: {cause}")
    return names


def _matches(pattern: str) -> list[str]:
    parts = PurePath(pattern).parts
    fixed = next(index for index, part in enumerate(parts) if glob.escape(part) != part)

    def wanted(match: str) -> bool:
        found = PurePath(match).parts[fixed:]
        folders = found if os.path.isdir(match) else found[:-1]
        hidden = any(_is_hidden(folder) and folder not in parts for folder in folders)
        return not hidden and not _MARKER.fullmatch(os.path.basename(match))

    return sorted(filter(wanted, glob.glob(pattern, recursive=True)))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _walk(path: str, visited: set[str]) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    if os.path.realpath(path) in visited:
        return
    visited.add(os.path.realpath(path))
    for name in sorted(os.listdir(path)):
        if name in _TABLE_LOGS:
            raise ValueError(
                f"{path}: this is a {_TABLE_LOGS[name]} table, whose files may hold deleted rows; "
                "read it with its own library and pass the DataFrame or Arrow stream"
            )
        if not _is_hidden(name) and not _MARKER.fullmatch(name):
            yield from _walk(os.path.join(path, name), visited)


def _describe(name: str) -> InputFile:
    status = os.stat(name)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{name}: this is a pipe or device; save its data to a file first")
    partition: dict[str, str | None] = {}
    for folder in PurePath(os.path.abspath(name)).parts[:-1]:
        key, equals, value = folder.partition("=")
        if key and equals:
            missing = value == "__HIVE_DEFAULT_PARTITION__"
            partition[unquote(key)] = None if missing else unquote(value)
    return InputFile(name, os.path.realpath(name), status.st_size, partition)
