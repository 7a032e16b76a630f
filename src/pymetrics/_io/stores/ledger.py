"""The files a report has counted, kept so that none is counted twice or written over."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pymetrics._io.stores.finding import without_format
from pymetrics._io.stores.input_file import InputFile, ask_each
from pymetrics._runtime.atomic import Path

_SAMPLE_BYTES = 1 << 16
_COMPARED_BYTES = 1 << 22
_MOST_ALIKE = 64  # files of one content whose names a merge compares
# Smaller shards, of a few hard predictions each, may be equal by chance.
_LEAST_TELLING_BYTES = 1 << 12


class Entry(NamedTuple):
    path: str
    # Both are of partition, size and ends, so they survive a move or another mount point.
    fingerprint: str  # of the name too
    content: str  # empty in what format 1 saved
    size: int | None  # None in what formats 1 and 2 saved


class Ledger:
    def __init__(self, entries: Iterable[Entry] = (), states: Iterable[str] = ()) -> None:
        self.by_path: dict[str, Entry] = {}
        self.states: set[str] = set()  # the digests of merged states that list no files
        self.doubts: list[str] = []  # for the state to keep as notes
        self._paths: dict[str, tuple[str, ...]] = {}  # by fingerprint, content and stem
        self.add(entries, states)

    def __bool__(self) -> bool:
        return bool(self.by_path or self.states)

    def add(self, entries: Iterable[Entry], states: Iterable[str]) -> None:
        self.states.update(states)
        for entry in entries:
            self.by_path[entry.path] = entry
            for mark in filter(None, (entry.fingerprint, entry.content, _stem(entry))):
                self._paths[mark] = (*self._paths.get(mark, ())[:_MOST_ALIKE], entry.path)

    def copy(self) -> Ledger:
        twin = Ledger(states=self.states)
        twin.by_path, twin._paths = self.by_path.copy(), self._paths.copy()
        return twin

    def includes(self, other: Ledger) -> bool:
        return other.states <= self.states and all(
            (ours := self.by_path.get(path)) and ours.fingerprint == entry.fingerprint
            for path, entry in other.by_path.items()
        )

    def require_apart(self, other: Ledger) -> list[str]:
        """Returns what is doubtful but allowed."""
        if not self.states.isdisjoint(other.states):
            raise ValueError(
                "a state is given twice, or beside a total that already holds it; merging them "
                "would count it twice"
            )
        alike = []
        for entry in other.by_path.values():
            path, twins = entry.path, self._paths.get(entry.fingerprint, ())
            if path in self.by_path:
                raise ValueError(f"both reports read {path}; merging them would count it twice")
            if converted := self._paths.get(_stem(entry)):
                raise ValueError(
                    f"{converted[0]} and {path} look like the same rows in two formats; merging "
                    "their reports would count them twice"
                )
            for twin in twins + self._paths.get(entry.content, ()):
                if _named_as_copies(twin, path):
                    raise ValueError(
                        f"{twin} and {path} are the same file in two places; merging their "
                        "reports would count it twice"
                    )
                if entry.size is None or entry.size >= _LEAST_TELLING_BYTES:
                    alike.append(f"{twin} and {path}")
        return [f"{both} seem to hold the same bytes, and both are counted" for both in alike[:1]]


def _stem(entry: Entry) -> str:
    """Empty for a file without rows."""
    return without_format(entry.path) if entry.fingerprint else ""


def ledger_of(inputs: Sequence[InputFile], has_rows: Callable[[InputFile], bool]) -> Ledger:
    """Refuses a run that holds a copy of one of its files."""

    def entry_for(file: InputFile) -> Entry:
        # Empty shards are all alike, and have nothing to count twice.
        is_empty = file.size < _LEAST_TELLING_BYTES and not has_rows(file)
        return Entry(file.path, "", "", file.size) if is_empty else _entry_for(file)

    entries = ask_each(entry_for, inputs, any(file.remote for file in inputs))
    by_content = defaultdict(list)
    for file, entry in zip(inputs, entries, strict=True):
        by_content[entry.content].append(file)
    twins = [files for files in by_content.values() if len(files) > 1 and has_rows(files[0])]
    for files in twins:
        _refuse_copies(files)
    ledger = Ledger(entries)
    for first, second, *_ in twins:
        if first.size >= _LEAST_TELLING_BYTES and _same_bytes(first, second):
            both = f"{first.name} and {second.name}"
            ledger.doubts.append(f"{both} hold the same bytes, and both are counted")
            break
    return ledger


def _entry_for(file: InputFile) -> Entry:
    with file.open() as stream:
        ends = stream.read(_SAMPLE_BYTES)
        stream.seek(max(file.size - _SAMPLE_BYTES, stream.tell()))
        ends += stream.read(_SAMPLE_BYTES)

    def mark(name: str) -> str:
        identity = ascii([name, sorted(file.partition.items()), file.size]).encode()
        return hashlib.sha256(identity + ends).hexdigest()[:32]

    return Entry(file.path, mark(_name(file.path)), mark(""), file.size)


def _name(path: str) -> str:
    """In a chained URL, that of the member and not of its archive."""
    return os.path.basename(re.sub(r"(://.*?)::.*", r"\1", path))


def _words(path: str) -> tuple[str, ...]:
    stem = os.path.splitext(_name(path))[0]
    return tuple(re.findall(r"[^\W_]+", stem.casefold()))


def _named_as_copies(a: str, b: str) -> bool:
    """A copy keeps the words of its name, and may gain some: `a (1).csv`, `a.csv.bak`."""
    ours, theirs = Counter(_words(a)), Counter(_words(b))
    return ours <= theirs or theirs <= ours


def _refuse_copies(alike: Sequence[InputFile]) -> None:
    first_named: dict[tuple[str, ...], InputFile] = {}
    shortest = min(alike, key=lambda file: len(_words(file.path)))
    for file in alike:
        for other in (first_named.setdefault(_words(file.path), file), shortest):
            if (
                other is not file
                and _named_as_copies(other.path, file.path)
                and _same_bytes(other, file)
            ):
                raise ValueError(
                    f"{other.name} and {file.name} are the same file in two places, which would "
                    "count it twice; leave one out, or if both are meant, name them apart"
                )


def _same_bytes(a: InputFile, b: InputFile) -> bool:
    with a.open() as first, b.open() as second:
        starts = range(0, max(a.size, b.size), _COMPARED_BYTES)
        return all(first.read(_COMPARED_BYTES) == second.read(_COMPARED_BYTES) for _ in starts)


def refuse_overwriting(output: Path, inputs: Iterable[str], role: str) -> None:
    if os.path.exists(output) and any(
        os.path.exists(path) and os.path.samefile(path, output) for path in inputs
    ):
        raise ValueError(f"{os.fspath(output)}: cannot write, since {role}")
