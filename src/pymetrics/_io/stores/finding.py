"""From files, folders and globs to the list of files to read."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePath

from pymetrics._io.stores.input_file import InputFile, ask_each, local_version, partition_of
from pymetrics._io.stores.remote import AccessDenied, Metadata, Remote, is_folder, local_path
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
_FORMAT_SUFFIXES = re.compile(
    r"(?i)(\.([ctp]sv|txt|(nd)?jsonl?|parquet|parq|pq|arrows?|feather|ipc|np[yz]|xls[xm]"
    r"|gz|gzip|bz2|zstd?|lz4|snappy))+$"
)

_Entry = tuple[Remote, Metadata]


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
    for given in (local_path(os.fspath(path)) for path in paths):
        named = (
            _in_store(Remote.at(given), given.endswith("/"))
            if _URL.match(given)
            else map(_describe, _expand(given))
        )
        for file in named:
            if files.setdefault(file.path, file).remote != file.remote:
                raise ValueError(f"{file.name}: two URLs differ only in their user or query")
            for path in () if file.remote else (os.path.abspath(file.name), file.path):
                _refuse_tables_above(path, plain_folders)
    _refuse_tables_in_stores([file.remote for file in files.values() if file.remote])
    if not files:
        raise FileNotFoundError("no data files were given")
    _refuse_conversions(list(files.values()))
    return list(files.values())


def origin_of(files: Sequence[InputFile]) -> str:
    return files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def without_format(path: str) -> str:
    """What `a.csv`, `a.csv.gz` and `a.parquet` have in common."""
    return _FORMAT_SUFFIXES.sub("", path)


def _refuse_conversions(files: Sequence[InputFile]) -> None:
    """Even among files that are named one by one, since a shell turns a glob into such a list."""
    first_with_stem: dict[tuple[str, str], InputFile] = {}
    for file in files:
        path = file.remote.url if file.remote else os.path.abspath(file.name)
        archive = file.remote.archive.name if file.remote and file.remote.archive else ""
        first = first_with_stem.setdefault((archive, without_format(path)), file)
        if first is not file:
            raise ValueError(
                f"{first.name} and {file.name} look like the same rows in two formats, which "
                "would count them twice; leave one out, or if both are meant, name them apart"
            )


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
            name, *inside = log.split("/")
            # Access may be granted to a lower folder alone.
            with suppress(AccessDenied):
                entry = folder.child(name)
                if (metadata := entry.info()) and _matches_in_store((entry, metadata), inside):
                    raise _table_error(folder.name, kind)

    ask_each(refuse, folders.values(), bool(folders))


def _table_error(folder: str, kind: str) -> ValueError:
    return ValueError(
        f"{folder}: this is {kind} table, whose files may hold deleted rows; "
        "read it with its own library and pass the DataFrame or Arrow stream"
    )


def _in_store(given: Remote, as_folder: bool) -> list[InputFile]:
    root, pattern = given, list[str]()
    if not (info := given.fresh_info()):
        while not root.is_web and glob.has_magic(root.location) and (parent := root.parent()):
            pattern.insert(0, root.location.rpartition("/")[2])
            root = parent
        if not pattern:
            raise FileNotFoundError(f"{given.name}: no such file or folder")
    # An object may share its name with a folder, and an empty one often marks that.
    if not info or (not root.is_web and (as_folder or not info["size"]) and root.listing()):
        info = {"type": "directory"}
    matches = _matches_in_store((root, info), pattern)

    def describe(entry: _Entry) -> InputFile:
        remote, metadata = entry
        if metadata["size"] is None:
            raise ValueError(f"{remote.name}: the server does not tell its size; download it first")
        partition, version = partition_of(remote.folders), remote.version(metadata)
        return InputFile(remote.name, remote.name, metadata["size"], partition, version, remote)

    entries = {
        remote.location: (remote, metadata)
        for remote, metadata in _with_descendants(matches)
        if not is_folder(metadata) and not _MARKER.fullmatch(remote.url.rpartition("/")[2])
    }
    if not entries:
        cause = "no file matches" if pattern else "the folder holds no data files"
        raise FileNotFoundError(f"{given.name}: {cause}")
    return [describe(entries[location]) for location in sorted(entries)]


def _matches_in_store(root: _Entry, pattern: Sequence[str]) -> list[_Entry]:
    def wanted(name: str, metadata: Metadata, part: str) -> bool:
        hidden = _is_hidden(name) if is_folder(metadata) else name.startswith(".")
        return name == part or (fnmatchcase(name, part) and not hidden)

    entries = [root]
    for part in [*pattern, "*"] if "**" in pattern[-1:] else pattern:
        if part == "**":
            entries = _with_descendants([entry for entry in entries if is_folder(entry[1])])
        else:
            entries = [entry for name, entry in _children(entries) if wanted(name, entry[1], part)]
    return entries


def _with_descendants(entries: list[_Entry]) -> list[_Entry]:
    tree = list(entries)
    while entries := [entry for name, entry in _children(entries) if not _is_hidden(name)]:
        tree += entries
    return tree


def _children(entries: Sequence[_Entry]) -> list[tuple[str, _Entry]]:
    folders = [remote for remote, metadata in entries if is_folder(metadata)]
    listings = ask_each(Remote.listing, folders, len(folders) > 1)
    return [
        (name, (folder.child(name), metadata))
        for folder, listing in zip(folders, listings, strict=True)
        for name, metadata in listing
    ]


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
        matched = PurePath(match).parts[fixed:]
        folders = matched if os.path.isdir(match) else matched[:-1]
        hidden = any(_is_hidden(folder) and folder not in parts for folder in folders)
        return not hidden and not _MARKER.fullmatch(os.path.basename(match))

    # `glob` passes over a folder that it cannot list or enter, and would lose its rows.
    for depth in range(fixed, len(parts)):
        folders = glob.glob(os.path.join(*parts[:depth] or ".", ""), recursive=True)
        for folder in filter(wanted, folders):
            os.scandir(os.path.join(folder, ".")).close()
    return sorted(filter(wanted, glob.glob(pattern, recursive=True)))


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or (
        name.startswith("_") and "=" not in name
    )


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
