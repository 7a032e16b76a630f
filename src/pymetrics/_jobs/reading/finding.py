"""From files, folders and globs to the list of files to read."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from pymetrics._jobs.reading.input_file import InputFile, ask_each, local_version, partition_of
from pymetrics._jobs.reading.remote import Remote, version_of
from pymetrics._runtime.atomic import Path

_URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]+://")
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


def as_paths(source: object) -> list[Path] | None:
    """The paths that `source` gives, or None if it is some other kind of source."""
    if isinstance(source, str | os.PathLike):
        return [source]
    if isinstance(source, list | tuple | set | Iterator) and not hasattr(
        source, "__arrow_c_stream__"
    ):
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
    for given in (os.fspath(path).removeprefix("file://") for path in paths):
        found = (
            _in_store(Remote.at(given), given.endswith("/"))
            if _URL.match(given)
            else map(_describe, _expand(given))
        )
        for file in found:
            if files.setdefault(file.path, file).remote != file.remote:
                raise ValueError(f"{file.name}: two URLs differ only in their user or query")
            for path in () if file.remote else (os.path.abspath(file.name), file.path):
                _refuse_tables_above(path, plain_folders)
    _refuse_tables_in_stores([file.remote for file in files.values() if file.remote])
    if not files:
        raise FileNotFoundError("no data files were given")
    return list(files.values())


def _refuse_tables_above(path: str, plain_folders: set[str]) -> None:
    while (folder := os.path.dirname(path)) not in plain_folders:
        for log, kind in _TABLE_LOGS.items():
            if next(glob.iglob(log, root_dir=folder), None):
                raise _table_error(folder, kind)
        plain_folders.add(path := folder)


def _refuse_tables_in_stores(remotes: Sequence[Remote]) -> None:
    folders: dict[str, Remote] = {}
    for remote in (remote for remote in remotes if not remote.is_web):
        while (folder := remote.parent()) and folder.name not in folders:
            folders[folder.name] = remote = folder

    def refuse(folder: Remote) -> None:
        for log, kind in _TABLE_LOGS.items():
            with suppress(OSError):  # access may be granted to a lower folder alone
                if folder.glob(log):
                    raise _table_error(folder.name, kind)

    ask_each(refuse, folders.values(), bool(folders))


def _table_error(folder: str, kind: str) -> ValueError:
    return ValueError(
        f"{folder}: this is {kind} table, whose files may hold deleted rows; "
        "read it with its own library and pass the DataFrame or Arrow stream"
    )


def _in_store(given: Remote, as_folder: bool) -> list[InputFile]:
    root, pattern = given, list[str]()
    if not (info := given.info()):
        while not root.is_web and glob.has_magic(root.location) and (parent := root.parent()):
            pattern.insert(0, root.location.rpartition("/")[2])
            root = parent
        if not pattern:
            raise FileNotFoundError(f"{given.name}: no such file or folder")
    matches = {root.location: info} if info else root.glob("/".join(pattern))
    listed: dict[str, Any] = {}
    for location, facts in matches.items():
        # An object may share its name with a folder, and an empty one often marks that.
        is_folder = facts["type"] == "directory" or as_folder or not facts["size"]
        inside = root.below(location).find() if is_folder and not root.is_web else {}
        inside.pop(location, None)
        listed |= inside or ({} if facts["type"] == "directory" else {location: facts})

    files = []
    for location, facts in sorted(listed.items()):
        remote, below = root.below(location), location[len(root.location) :].split("/")
        unnamed = below[: -1 if location in matches and not below[-1].startswith(".") else None]
        hidden = any(_is_hidden(name) and name not in pattern for name in unnamed)
        # A console shows a folder by an empty object whose name ends in a slash.
        if hidden or _MARKER.fullmatch(below[-1]) or location.endswith("/"):
            continue
        if facts["size"] is None:
            raise ValueError(f"{remote.name}: the server does not tell its size; download it first")
        partition = partition_of(remote.name.split("/")[:-1])
        size, version = facts["size"], version_of(facts)
        files.append(InputFile(remote.name, remote.name, size, partition, version, remote))
    if not files:
        cause = "no file matches" if pattern else "the folder holds no data files"
        raise FileNotFoundError(f"{given.name}: {cause}")
    return files


def _expand(given: str) -> list[str]:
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
    partition = partition_of(PurePath(os.path.abspath(name)).parts[:-1])
    return InputFile(name, os.path.realpath(name), status.st_size, partition, local_version(status))
