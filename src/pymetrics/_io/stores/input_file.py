"""A file that a job reads, here or in an object store."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple, TypeVar
from urllib.parse import unquote

from pymetrics._io.stores.remote import Remote

T = TypeVar("T")
R = TypeVar("R")

_REQUESTS_AT_ONCE = 16


class InputFile(NamedTuple):
    name: str  # as the user would write it
    path: str  # absolute, with links resolved; or a URL without its credentials
    size: int
    partition: dict[str, str | None]
    version: tuple[object, ...]  # changes if the file is written to or replaced
    remote: Remote | None = None

    def open(self) -> io.RawIOBase | BinaryIO:
        return self.remote.open(self.size) if self.remote else open(self.path, "rb")

    def has_changed(self) -> bool:
        if self.remote:
            return self.remote.differs_from(self.version)
        return not os.path.exists(self.path) or local_version(os.stat(self.path)) != self.version


def local_version(status: os.stat_result) -> tuple[object, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def partition_of(folders: Iterable[str]) -> dict[str, str | None]:
    return {
        unquote(pair[1]): None if pair[2] == "__HIVE_DEFAULT_PARTITION__" else unquote(pair[2])
        for folder in folders
        if (pair := re.fullmatch(r"(?s)([^=]+)=(.*)", folder))
    }


def ask_each(question: Callable[[T], R], items: Iterable[T], remote: bool) -> list[R]:
    """Maps concurrently if each call waits for a remote store."""
    if not remote:
        return list(map(question, items))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE, "pymetrics") as pool:
        return list(pool.map(question, items))


@contextmanager
def unchanged(files: Sequence[InputFile]) -> Iterator[None]:
    """Raise if a file is no longer the one that was found, even over an error that this caused."""

    def check() -> None:
        changed = ask_each(InputFile.has_changed, files, any(file.remote for file in files))
        if any(changed):
            name = files[changed.index(True)].name
            raise ValueError(f"{name}: the file changed while it was read; run the job again")

    try:
        yield
    except Exception:
        check()
        raise
    check()
