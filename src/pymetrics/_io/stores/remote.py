"""Object stores, through fsspec. A client's messages may quote credentials, so none is shown."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote

from pymetrics._runtime.credentials import url_without_credentials
from pymetrics._runtime.extras import require
from pymetrics._runtime.locks import new_lock

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

T = TypeVar("T")
Metadata = dict[str, Any]  # fsspec's record of a file or folder

# Each store has its own name for what changes when an object is replaced.
_VERSION_KEYS = (
    *("size", "ETag", "etag", "generation", "mtime", "last_modified", "created"),
    *("Last-Modified", "Content-MD5", "Digest"),
)
_SAMPLE_BYTES = 1 << 16
_WEB = re.compile(r"(?i)(\w+::)*https?://")
_HUB_REPOSITORY = re.compile(r"(\w+::)*hf://((datasets|spaces|buckets)/)?[^/]+/[^/]+")
# Stores that are not asynchronous, such as tar and FTP, serve all threads through one handle.
_ONE_AT_A_TIME = new_lock()


class StoreError(OSError):
    pass


class AccessDenied(StoreError):
    pass


@dataclass(frozen=True)
class Remote:
    """A file, folder or glob in a store. Only `url` and `name` are free of credentials."""

    url: str  # without its archive
    store: AbstractFileSystem = field(repr=False)
    location: str = field(repr=False)
    archive: Remote | None = None
    archive_version: tuple[object, ...] = ()  # when `store` read its list of members

    @staticmethod
    def at(given: str) -> Remote:
        fsspec, name = require("fsspec", "remote"), url_without_credentials(given)
        links = [_as_sent(local_path(link)) for link in given.split("::")]
        options = {}
        for link in links:
            if scheme := re.match(r"([\w+.-]+)://", link):
                kind = _store_class(fsspec, scheme[1], name)
                options[scheme[1]] = _options(scheme[1], fsspec.config.apply_config(kind, {}))
        if re.match(r"tar://.*?::[^?]*?\.tgz($|[?]|::)", given):
            options["tar"] = {"compression": "gzip"}  # fsspec knows only the suffix .tar.gz
        archive, version = None, tuple[object, ...]()
        if rest := _split_off_archive(given)[1]:
            archive = Remote.at(rest)
            if not (metadata := archive.fresh_info()):
                raise FileNotFoundError(f"{name}: no such file or folder")
            version = archive.version(metadata)
        store, location = _ask(name, fsspec.core.url_to_fs, "::".join(links), **options)
        url = re.sub(r"(?<![:/])/+$", "", _split_off_archive(name)[0])
        location = location if _WEB.match(url) else location.rstrip("/")
        # `tar cf a.tar .` puts `./` before the name of every member.
        if archive and location.partition("/")[0] != "." and _ask(name, _has_dot_root, store):
            location = f"./{location}".rstrip("/")
        return Remote(url, store, location, archive, version)

    @property
    def name(self) -> str:
        return f"{self.url}::{self.archive.name}" if self.archive else self.url

    @property
    def folders(self) -> list[str]:
        return [*(self.archive.folders if self.archive else ()), *self.url.split("/")[:-1]]

    @property
    def is_web(self) -> bool:
        """Such a URL names one file, and has no folders."""
        return bool(_WEB.match(self.url))

    def parent(self) -> Remote | None:
        scheme, mark, path = self.url.partition("://")
        path, location = path.rpartition("/")[0], self.location.rpartition("/")[0]
        # The top of an archive is a folder, but the list of buckets or repositories is none.
        exists = self.location not in ("", ".") if self.archive else path and location
        if not exists or _HUB_REPOSITORY.fullmatch(self.url):
            return None
        return replace(self, url=scheme + mark + path, location=location)

    def child(self, name: str) -> Remote:
        url = self.url + name if self.url.endswith("/") else f"{self.url}/{name}"
        return replace(self, url=url, location=f"{self.location}/{name}" if self.location else name)

    def info(self) -> Metadata | None:
        try:
            return dict(self._ask(self.store.info, self.location))
        except FileNotFoundError:
            return None

    def fresh_info(self) -> Metadata | None:
        self.store.invalidate_cache()
        return self.info()

    def listing(self) -> list[tuple[str, Metadata]]:
        """This folder's entries by name. fsspec's `glob` and `find` skip what they cannot list."""
        entries = [
            (metadata["name"].rstrip("/").rpartition("/")[2], metadata)
            for metadata in self._ask(self.store.ls, self.location, detail=True)
            if metadata["name"].strip("/") != self.location.strip("/")
        ]
        # An object may share its name with a folder, and an empty one only marks that.
        folders = {name for name, metadata in entries if is_folder(metadata)}
        return [(n, f) for n, f in entries if is_folder(f) or f["size"] or n not in folders]

    def version(self, metadata: Metadata) -> tuple[object, ...]:
        reported = (
            f.timestamp() if isinstance(f, datetime) else f
            for f in map(metadata.get, _VERSION_KEYS)
        )
        ends = None
        # A web server may tell no date, or one that is the same for two writes in a second.
        if self.is_web and "ETag" not in metadata and (size := metadata.get("size")):
            sample = min(size, _SAMPLE_BYTES)
            ends = hashlib.sha256(self.read(0, sample) + self.read(size - sample, size)).digest()
        return (*reported, ends)

    def differs_from(self, version: tuple[object, ...]) -> bool:
        """A listing may have fewer or other keys than a request for one object."""
        if self.archive and self.archive.differs_from(self.archive_version):
            return True
        if not (info := self.fresh_info()):
            return True
        pairs = zip(self.version(info), version, strict=True)
        return any(now != then for now, then in pairs if None not in (now, then))

    def read(self, start: int, end: int) -> bytes:
        data = self._ask(self.store.cat_file, self.location, start=start, end=end)
        if len(data) != end - start:
            raise StoreError(
                f"{self.name}: the store sent {len(data):,} bytes for a range of {end - start:,}"
            )
        return bytes(data)

    def open(self, size: int) -> io.RawIOBase:
        return _RangeReader(self, size)

    def _ask(self, request: Callable[..., T], *arguments: object, **options: object) -> T:
        with nullcontext() if type(self.store).async_impl else _ONE_AT_A_TIME:
            return _ask(self.name, request, *arguments, **options)


def is_folder(metadata: Metadata) -> bool:
    return bool(metadata["type"] == "directory")


def local_path(given: str) -> str:
    """The path that a `file:` URL names. Anything else stays as it is."""
    if not (url := re.fullmatch(r"(?is)file:(?://(?:localhost(?=/))?|(?=/))(.*)", given)):
        return given
    path = unquote(url[1], errors="surrogateescape")
    return re.sub(r"^/(?=\w:)", "", path) if os.name == "nt" else path


def _split_off_archive(url: str) -> tuple[str, str]:
    """`zip://a::s3://b` has an archive, but `simplecache::s3://b` has none."""
    scheme, mark, rest = url.partition("://")
    path, _, archive = rest.partition("::")
    return scheme + mark + path, archive


def _has_dot_root(store: AbstractFileSystem) -> bool:
    return [name.rstrip("/") for name in store.ls("", detail=False)] == ["."]


def _store_class(fsspec: ModuleType, protocol: str, name: str) -> Any:
    try:
        return fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        remedy = "the 'remote' extra of pymetrics covers s3://, gs:// and https://"
        raise ModuleNotFoundError(f"{name}: {error} ({remedy})") from None
    except ValueError:
        raise ValueError(f"{name}: fsspec knows no store called {protocol!r}") from None


def _as_sent(link: str) -> str:
    """A signature covers a web URL's escapes, so only what no request may hold gets new ones."""
    if not (site := re.match(r"https?://[^/?]*", link)):
        return link
    rest = re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", link[site.end() :])
    return site[0] + quote(rest, safe="%/:?#[]@!$&'()*+,;=")


def _options(protocol: str, configured: dict[str, Any]) -> dict[str, Any]:
    """Without `trust_env`, aiohttp goes past the proxy that `https_proxy` names."""
    if protocol in ("gs", "gcs"):
        return {"session_kwargs": {"trust_env": True, **configured.get("session_kwargs", {})}}
    if not _WEB.match(f"{protocol}://"):
        return {}
    client = {"trust_env": True, **configured.get("client_kwargs", {})}
    return {
        "encoded": True,
        "client_kwargs": {**client, "requote_redirect_url": False},
        # A range of a compressed reply is no range of the file.
        "headers": {**configured.get("headers", {}), "Accept-Encoding": "identity"},
    }


def _ask(name: str, request: Callable[..., T], *arguments: object, **options: object) -> T:
    try:
        return request(*arguments, **options)
    except MemoryError:
        raise
    except Exception as error:
        absent = isinstance(error, FileNotFoundError)
        # On the web, fsspec gives every failure as the cause of a "not found".
        wrapped = error.__cause__ if absent and _WEB.search(name) else None
        causes = list(dict.fromkeys(_causes(wrapped or error)))
        absent = absent and (not wrapped or "404" in causes)
        # gcsfs has only its text to tell a 403 by.
        denied = {"PermissionError", "401", "403"} & {*causes} or str(error).startswith("Forbidden")
    # Out here, so that the client's error is not even the context of ours.
    if absent:
        raise FileNotFoundError(f"{name}: no such file or folder")
    if {"ReadError", "BadZipFile", "BadGzipFile", "EOFError"} & {*causes} and "::" in name:
        raise StoreError(
            f"{name}: the archive is damaged, or its name does not match its format "
            f"({', '.join(causes)})"
        )
    raise (AccessDenied if denied else StoreError)(
        f"{name}: cannot be read from its store ({', '.join(causes)}); check the connection, the "
        "endpoint and the credentials"
    )


def _causes(error: BaseException | None) -> list[str]:
    """The kinds of error, and any status or code such as `AccessDenied`."""
    if error is None:
        return []
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    statuses = (getattr(error, name, None) for name in ("status", "status_code", "code"))
    code = str(code or next(filter(None, statuses), ""))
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
