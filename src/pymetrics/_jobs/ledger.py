"""The files a report has counted, kept so that no merge counts one twice."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from pymetrics._jobs.reading.finding import InputFile

_SAMPLE_BYTES = 1 << 16


class Entry(NamedTuple):
    path: str
    # Of the file's name, partition, size and both ends: it survives a move or another mount point.
    fingerprint: str


def entry_for(file: InputFile) -> Entry:
    identity = [os.path.basename(file.path), sorted(file.partition.items()), file.size]
    digest = hashlib.sha256(ascii(identity).encode())
    with open(file.path, "rb") as stream:
        digest.update(stream.read(_SAMPLE_BYTES))
        stream.seek(max(file.size - _SAMPLE_BYTES, stream.tell()))
        digest.update(stream.read(_SAMPLE_BYTES))
    return Entry(file.path, digest.hexdigest()[:32])


def joined(ours: Sequence[Entry], theirs: Sequence[Entry]) -> tuple[Entry, ...]:
    paths = {entry.path for entry in ours}
    path_by_fingerprint = {entry.fingerprint: entry.path for entry in ours}
    for path, fingerprint in theirs:
        if path in paths:
            raise ValueError(f"both reports read {path}; merging them would count it twice")
        if fingerprint in path_by_fingerprint:
            raise ValueError(
                f"{path_by_fingerprint[fingerprint]} and {path} are the same file in two places; "
                "merging their reports would count it twice"
            )
    return tuple(sorted([*ours, *theirs]))
