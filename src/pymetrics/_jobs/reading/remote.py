"""Object stores, through fsspec. A client's messages may quote credentials, so none is shown."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from pymetrics._runtime.credentials import url_without_credentials
from pymetrics._runtime.extras import require

T = TypeVar("T")

# Each store has its own name for what changes when an object is replaced.
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime", "last_modified", "created")


class StoreError(OSError):
    pass


@dataclass(frozen=True)
class Remote:
    """A file, folder or glob in a store. Only `name` is free of credentials."""

    name: str
    store: Any = field(repr=False)
    location: str = field(repr=False)

    @staticmethod
    def at(url: str) -> Remote:
        fsspec, name = require("fsspec", "remote"), url_without_credentials(url)
        protocol = url.partition("://")[0]
        try:
            fsspec.get_filesystem_class(protocol)
        except ImportError as error:
            remedy = "the 'remote' extra of pymetrics covers s3:// and gs://"
            raise ModuleNotFoundError(f"{name}: {error} ({remedy})") from None
        except ValueError:
            raise ValueError(f"{name}: fsspec knows no store called {protocol!r}") from None
        store, location = _ask(name, fsspec.core.url_to_fs, url)
        return Remote(name.rstrip("/"), store, location.rstrip("/"))

    @property
    def is_web(self) -> bool:
        """Such a URL names one file, and has no folders."""
        return self.name.lower().startswith(("http://", "https://"))

    def parent(self) -> Remote | None:
        name, location = self.name.rpartition("/")[0], self.location.rpartition("/")[0]
        return Remote(name, self.store, location) if name.partition("://")[2] and location else None

    def below(self, location: str) -> Remote:
        """What a listing of this folder, or this file, calls `location`."""
        return Remote(self.name + location[len(self.location) :], self.store, location)

    def info(self) -> dict[str, Any] | None:
        self.store.invalidate_cache()
        try:
            return dict(_ask(self.name, self.store.info, self.location))
        except FileNotFoundError:
            return None

    def find(self) -> dict[str, dict[str, Any]]:
        """Every file under this folder, by location."""
        return dict(_ask(self.name, self.store.find, self.location, detail=True))

    def glob(self, pattern: str) -> dict[str, dict[str, Any]]:
        """The files and folders that match below this folder."""
        return dict(_ask(self.name, self.store.glob, f"{self.location}/{pattern}", detail=True))

    def differs_from(self, version: tuple[object, ...]) -> bool:
        """A listing may tell fewer facts than a look at one object, or others."""
        info = self.info()
        pairs = zip(version_of(info or {}), version, strict=True)
        return not info or any(now != then for now, then in pairs if None not in (now, then))

    def read(self, start: int, end: int) -> bytes:
        data = _ask(self.name, self.store.cat_file, self.location, start=start, end=end)
        if len(data) != end - start:
            raise StoreError(
                f"{self.name}: the store sent {len(data):,} bytes for a range of {end - start:,}"
            )
        return bytes(data)

    def open(self, size: int) -> io.RawIOBase:
        return _RangeReader(self, size)


def version_of(info: dict[str, Any]) -> tuple[object, ...]:
    facts = map(info.get, _VERSION_KEYS)
    return tuple(fact.timestamp() if isinstance(fact, datetime) else fact for fact in facts)


def _ask(name: str, request: Callable[..., T], *arguments: Any, **options: Any) -> T:
    try:
        return request(*arguments, **options)
    except MemoryError:
        raise
    except Exception as error:
        causes = ", ".join(dict.fromkeys(_causes(error)))
        # A web server that is not reached is "not found" too.
        absent = isinstance(error, FileNotFoundError) and "Connect" not in causes
    # Out here, so that the client's error is not even the context of ours.
    if absent:
        raise FileNotFoundError(f"{name}: no such file or folder")
    raise StoreError(
        f"{name}: cannot be read from its store ({causes}); check the connection, the endpoint "
        "and the credentials"
    )


def _causes(error: BaseException | None) -> list[str]:
    """The kinds of error, and any status or code such as `AccessDenied`."""
    if error is None:
        return []
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    code = str(code or getattr(error, "status", None) or getattr(error, "code", None) or "")
    shown = [code] if re.fullmatch(r"\d{3}|([A-Z][a-z]+)+", code) else []
    return [type(error).__name__, *shown, *_causes(error.__cause__)]


class _RangeReader(io.RawIOBase):
    """Asks for just the bytes that are read, and gets them all or raises."""

    def __init__(self, remote: Remote, size: int) -> None:
        self._remote, self._size, self._position = remote, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        data = self._remote.read(start, end) if start < end else b""
        self._position += len(data)
        return data
