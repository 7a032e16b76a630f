"""The saved format's container: a JSON header and raw little-endian arrays under a checksum."""

from __future__ import annotations

import json
import struct
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAGIC = b"\x89PYMETR\n"
VERSION = 1
_PREFIX = struct.Struct("<8sII")  # magic, version, header length
_CHECKSUM = struct.Struct("<I")
_DTYPES = ("|u1", "<i8", "<u8", "<f8")


class Saved(NamedTuple):
    kind: str
    meta: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def array(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        found = self.arrays[name]
        if found.dtype != dtype:
            raise ValueError(f"{name} has the type {found.dtype}")
        return found


def pack(saved: Saved) -> bytes:
    arrays = {
        name: np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1)
        for name, array in saved.arrays.items()
    }
    listing = [[name, array.dtype.str, array.size] for name, array in arrays.items()]
    header = json.dumps(
        {"kind": saved.kind, "meta": saved.meta, "arrays": listing},
        separators=(",", ":"),
        sort_keys=True,
    ).encode()
    pieces: list[Any] = [_PREFIX.pack(MAGIC, VERSION, len(header)), header, *arrays.values()]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return b"".join([*pieces, _CHECKSUM.pack(checksum)])


def verified_body(data: bytes | bytearray | memoryview) -> memoryview:
    """Check the magic, version and checksum; return all that precedes the checksum."""
    view = memoryview(data).cast("B")
    if view[: len(MAGIC)] != MAGIC:
        raise ValueError("this is not a saved pymetrics state")
    if len(view) < _PREFIX.size + _CHECKSUM.size:
        raise ValueError("the saved state is cut short")
    version = _PREFIX.unpack_from(view)[1]
    if version != VERSION:
        raise ValueError(
            f"the saved state has format version {version}, and this pymetrics reads version "
            f"{VERSION}; it is damaged, or needs a newer pymetrics"
        )
    body = view[: -_CHECKSUM.size]
    if zlib.crc32(body) != _CHECKSUM.unpack_from(view, len(body))[0]:
        raise ValueError("the saved state is damaged or cut short: its checksum does not match")
    return body


def unpack(body: memoryview) -> Saved:
    offset = _PREFIX.size + _PREFIX.unpack_from(body)[2]
    header = json.loads(str(body[_PREFIX.size : offset], "utf-8"))
    arrays = {}
    for name, dtype, size in header["arrays"]:
        if dtype not in _DTYPES or type(size) is not int or not 0 <= size <= len(body):
            raise ValueError(f"the array {name!r} has a bad type or size")
        stored = np.frombuffer(body, dtype, size, offset)
        arrays[name] = np.require(stored, stored.dtype.newbyteorder("="), "A")
        offset += stored.nbytes
    if offset != len(body):
        raise ValueError("its length does not match its header")
    return Saved(header["kind"], header["meta"], arrays)
