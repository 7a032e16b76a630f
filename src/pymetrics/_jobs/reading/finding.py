"""From files, folders and globs to the list of files to read."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from pymetrics._runtime.atomic import Path

_MARKER = re.compile(
    r"_SUCCESS|_(common_)?metadata|_temporary|_(started|committed)_.*|.*\.crc|.*_\$folder\$"
    r"|Thumbs\.db|desktop\.ini"
)
# These tables keep replaced and deleted rows in their folders; only the log tells which.
_TABLE_LOGS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "a Hudi",
    "metadata/[v0-9][0-9]*.metadata.json*": "an Iceberg",
}


class InputFile(NamedTuple):
    name: str  # as the user would write it
    path: str  # absolute, with links resolved
    size: int
    partition: dict[str, str | None]
    version: tuple[int, ...]  # changes if the file is written to or replaced


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def unchanged(found: Sequence[InputFile]) -> Iterator[None]:
    """Raise if a file is no longer the one that was found, even over an error that this caused."""

    def check() -> None:
        for file in found:
            if not os.path.exists(file.path) or _version(os.stat(file.path)) != file.version:
                raise ValueError(
                    f"{file.name}: the file changed while it was read; run the job again"
                )

    try:
        yield
    except Exception:
        check()
        raise
    check()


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
    plain_folders: set[str] = set()
    for given in paths:
        for name in _expand(os.fspath(given)):
            file = _describe(name)
            for path in (os.path.abspath(name), file.path):
                _refuse_tables_above(path, plain_folders)
            files.setdefault(file.path, file)
    if not files:
        raise FileNotFoundError("no data files were given")
    return list(files.values())


def _refuse_tables_above(path: str, plain_folders: set[str]) -> None:
    while (folder := os.path.dirname(path)) not in plain_folders:
        for log, kind in _TABLE_LOGS.items():
            if next(glob.iglob(log, root_dir=folder), None):
                raise ValueError(
                    f"{folder}: this is {kind} table, whose files may hold deleted rows; "
                    "read it with its own library and pass the DataFrame or Arrow stream"
                )
        plain_folders.add(path := folder)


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
    return InputFile(name, os.path.realpath(name), status.st_size, partition, _version(status))
