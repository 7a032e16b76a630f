"""The saved format's container: a JSON header and little-endian arrays under a checksum."""

from __future__ import annotations

import io
import json
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pymetrics import _core
from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array

MAGIC = b"\x89PYMETR\n"
VERSION = 4
_PREFIX = struct.Struct("<8sII")  # magic, version, header length
_CHECKSUM = struct.Struct("<I")
_DTYPES = ("|u1", "<i8", "<u8", "<f8")
_PACKED = "bits"
_SIGN = np.uint64(1 << 63)

Sink = Callable[[bytes | memoryview], object]


class Packed(NamedTuple):
    """A table of uint64 that `write(sink)` packs piece by piece. It loads as a flat array."""

    rows: int
    columns: int
    write: Callable[[Sink], None]


class Saved(NamedTuple):
    kind: str
    meta: dict[str, Any]
    arrays: dict[str, Any]
    parts: Sequence[Saved] = ()

    def array(self, name: str, dtype: type[np.generic]) -> Array:
        array: Array = self.arrays[name]
        if array.dtype != dtype:
            raise ValueError(f"{name} has the type {array.dtype}")
        return array

    @staticmethod
    def of_core(kind: str, stored: _core._Stored) -> Saved:
        """From what the `store` of a state in the kernel gives."""
        low, limbs, arrays, tables = stored
        packed = {name: Packed(*table) for name, table in tables.items()}
        return Saved(kind, {"window": [low, limbs]}, arrays | packed)

    def restore_into(self, core: _core._State | _core.RefinedCurve) -> None:
        low, limbs = (options.whole_number(n, "window", -99, 99) for n in self.meta["window"])
        core.restore(low, limbs, self.arrays)


def ordered_bits(scores: Array) -> Array:
    """Integers that order like the scores, and whose differences pack well."""
    bits = scores.astype(np.float64).view(np.uint64)
    return np.where(bits & _SIGN, -bits, bits | _SIGN)


def scores_of_bits(keys: Array) -> Array:
    return np.where(keys & _SIGN, keys ^ _SIGN, -keys).view(np.float64)


def write(saved: Saved, sink: Sink) -> None:
    checksum = 0

    def checked_sink(piece: bytes | memoryview) -> None:
        nonlocal checksum
        checksum = zlib.crc32(piece, checksum)
        sink(piece)

    header = json.dumps(_header(saved), separators=(",", ":"), sort_keys=True).encode()
    checked_sink(_PREFIX.pack(MAGIC, VERSION, len(header)))
    checked_sink(header)
    for part in _all_parts(saved):
        for array in map(_as_stored, part.arrays.values()):
            array.write(checked_sink) if isinstance(array, Packed) else checked_sink(array.data)
    sink(_CHECKSUM.pack(checksum))


def pack(saved: Saved) -> bytes:
    write(saved, (stream := io.BytesIO()).write)
    return stream.getvalue()


def _as_stored(array: Array | Packed) -> Array | Packed:
    if isinstance(array, Packed):
        return array
    flat = np.ascontiguousarray(array).reshape(-1)
    return Packed(flat.size, 1, partial(_core.pack, flat)) if flat.dtype == np.uint64 else flat


def _header(saved: Saved) -> dict[str, Any]:
    listing = [
        [name, _PACKED, *array[:2]]
        if isinstance(array, Packed)
        else [name, array.dtype.str, array.size]
        for name, array in zip(saved.arrays, map(_as_stored, saved.arrays.values()), strict=True)
    ]
    parts = {"parts": list(map(_header, saved.parts))} if saved.parts else {}
    return {"kind": saved.kind, "meta": saved.meta, "arrays": listing, **parts}


def _all_parts(saved: Saved) -> Iterator[Saved]:
    yield saved
    for part in saved.parts:
        yield from _all_parts(part)


def verified(data: bytes | bytearray | memoryview) -> tuple[int, memoryview]:
    """Check the magic, version and checksum; return the version and all before the checksum."""
    view = memoryview(data).cast("B")
    if view[: len(MAGIC)] != MAGIC:
        raise ValueError("this is not a saved pymetrics state")
    if len(view) < _PREFIX.size + _CHECKSUM.size:
        raise ValueError("the saved state is cut short")
    version = _PREFIX.unpack_from(view)[1]
    if not 1 <= version <= VERSION:
        raise ValueError(
            f"the saved state has format version {version}, and this pymetrics reads up to "
            f"{VERSION}; it is damaged, or needs a newer pymetrics"
        )
    body = view[: -_CHECKSUM.size]
    if zlib.crc32(body) != _CHECKSUM.unpack_from(view, len(body))[0]:
        raise ValueError("the saved state is damaged or cut short: its checksum does not match")
    return version, body


def unpack(body: memoryview) -> Saved:
    offset = _PREFIX.size + _PREFIX.unpack_from(body)[2]

    def read_array(name: str, dtype: str, *shape: int) -> Array:
        nonlocal offset
        if not all(type(size) is int and size >= 0 for size in shape):
            raise ValueError(f"the array {name!r} has a bad size")
        if dtype == _PACKED and len(shape) == 2:
            values, size = _core.unpack(np.frombuffer(body[offset:], np.uint8), *shape)
            offset += size
            return values
        if dtype not in _DTYPES or len(shape) != 1 or shape[0] > len(body):
            raise ValueError(f"the array {name!r} has a bad type or size")
        stored = np.frombuffer(body, dtype, shape[0], offset)
        offset += stored.nbytes
        return np.require(stored, requirements="A")

    def read(header: dict[str, Any]) -> Saved:
        arrays = {entry[0]: read_array(*entry) for entry in header["arrays"]}
        return Saved(header["kind"], header["meta"], arrays, [*map(read, header.get("parts", []))])

    saved = read(json.loads(str(body[_PREFIX.size : offset], "utf-8")))
    if offset != len(body):
        raise ValueError("its length does not match its header")
    return saved
