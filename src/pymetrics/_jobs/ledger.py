"""The files a report has counted, kept so that none is counted twice or written over."""

from __future__ import annotations

import filecmp
import hashlib
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pymetrics._jobs.growing import GrowingMap
from pymetrics._jobs.reading.finding import InputFile
from pymetrics._runtime.atomic import Path
from pymetrics._runtime.warnings import warn

_SAMPLE_BYTES = 1 << 16
# Smaller shards, of a few hard predictions each, may be equal by chance.
_LEAST_TELLING_BYTES = 1 << 14


class Ledger(NamedTuple):
    # A fingerprint is of name, partition, size and both ends: it survives a move or another mount.
    fingerprint_by_path: GrowingMap[str, str] = GrowingMap()
    path_by_fingerprint: GrowingMap[str, str] = GrowingMap()

    @staticmethod
    def of(entries: Iterable[tuple[str, str]]) -> Ledger:
        by_path = dict(entries)
        return Ledger()._extended(by_path, {mark: path for path, mark in by_path.items()})

    def _extended(self, by_path: Mapping[str, str], by_fingerprint: Mapping[str, str]) -> Ledger:
        return Ledger(
            self.fingerprint_by_path.extended(by_path),
            self.path_by_fingerprint.extended(by_fingerprint),
        )

    def entries(self) -> list[tuple[str, str]]:
        return sorted(self.fingerprint_by_path.items())

    def joined(self, other: Ledger) -> Ledger:
        for path, fingerprint in other.entries():
            if path in self.fingerprint_by_path:
                raise ValueError(f"both reports read {path}; merging them would count it twice")
            if fingerprint in self.path_by_fingerprint:
                raise ValueError(
                    f"{self.path_by_fingerprint[fingerprint]} and {path} are the same file in two "
                    "places; merging their reports would count it twice"
                )
        return self._extended(*other)


def ledger_of(found: Sequence[InputFile], has_rows: Callable[[InputFile], bool]) -> Ledger:
    """Refuses a run that holds a copy of one of its files."""
    entries = []
    alike = defaultdict(list)
    for file in found:
        with open(file.path, "rb") as stream:
            ends = stream.read(_SAMPLE_BYTES)
            stream.seek(max(file.size - _SAMPLE_BYTES, stream.tell()))
            ends += stream.read(_SAMPLE_BYTES)
        partition = sorted(file.partition.items())
        identity = ascii([os.path.basename(file.path), partition, file.size]).encode()
        entries.append((file.path, hashlib.sha256(identity + ends).hexdigest()[:32]))
        alike[(*partition, file.size, zlib.crc32(ends))].append(file)
    twins = [files for files in alike.values() if len(files) > 1 and has_rows(files[0])]
    for files in twins:
        _refuse_copies(files)
    for first, second, *_ in twins:
        if first.size >= _LEAST_TELLING_BYTES and _same_bytes(first, second):
            warn(f"{first.name} and {second.name} hold the same bytes, and both are counted")
            break
    return Ledger.of(entries)


def _refuse_copies(alike: Sequence[InputFile]) -> None:
    """A copy keeps the words of its name, and may gain some: `a (1).csv`, `a.csv.bak`."""
    words = {
        file.path: frozenset(re.findall(r"[^\W_]+", os.path.basename(file.path))) for file in alike
    }
    first_named: dict[str, InputFile] = {}
    shortest = min(alike, key=lambda file: len(words[file.path]))
    for file in alike:
        original = first_named.setdefault(os.path.basename(file.path), file)
        if words[shortest.path] < words[file.path]:
            original = shortest
        if original is not file and _same_bytes(original, file):
            raise ValueError(
                f"{original.name} and {file.name} are the same file in two places, which would "
                "count it twice; leave one out"
            )


def _same_bytes(a: InputFile, b: InputFile) -> bool:
    return filecmp.cmp(a.path, b.path, shallow=False)


def refuse_overwriting(output: Path, inputs: Iterable[str], role: str) -> None:
    if os.path.exists(output) and any(
        os.path.exists(path) and os.path.samefile(path, output) for path in inputs
    ):
        raise ValueError(f"{os.fspath(output)}: cannot write, since {role}")
