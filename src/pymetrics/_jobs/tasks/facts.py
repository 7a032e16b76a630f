"""What is known of all rows beyond their sums: by a pass for its checks, and by a state."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from pymetrics._jobs.spec import MAX_CLASSES
from pymetrics._jobs.state.store import Facts, JobState
from pymetrics._jobs.tasks.label_checks import NONE
from pymetrics._runtime import locks

_LOCK = locks.new_lock()
DOUBTS = "doubts"  # the topic of sentences that the state keeps as notes
CHECKSUMS = 2**32
KEPT_HASHES = 256  # two states that share 2% of their queries nearly always share one of these


class Seen:
    """A set of values for each topic. It pickles, and several threads may add to it at once."""

    def __init__(self) -> None:
        self._values: dict[Hashable, set[Any]] = {}
        self.facts: Facts | None = None

    def add(self, topic: Hashable, values: Iterable[Any]) -> None:
        if len(known := self._values.setdefault(topic, set())) <= MAX_CLASSES:
            known.update(values)

    def add_facts(self, facts: Facts) -> None:
        with _LOCK:
            self.facts = facts if self.facts is None else self.facts.merged(facts)

    def __getitem__(self, topic: Hashable) -> set[Any]:
        return self._values.get(topic, set())

    def merge(self, other: Seen) -> None:
        for topic, values in other._values.items():
            self.add(topic, values)
        if other.facts:
            self.add_facts(other.facts)


class Labels(Facts):
    """The names of the classes that a job found in its rows."""

    saved_as = "labels"
    most: ClassVar[int | None] = None

    def __init__(self, names: Iterable[str]) -> None:
        if self.most is not None:  # any sharding keeps the same ones
            names = sorted(names, key=lambda name: (name != NONE, name))[: self.most]
        self.names = frozenset(names)

    def merged(self, other: Labels) -> Labels:
        return type(self)(self.names | other.names)

    def dump(self) -> list[str]:
        return sorted(self.names)

    @classmethod
    def restore(cls, saved: Any) -> Labels:
        return cls(saved)


class FewLabels(Labels):
    most = 8  # as many as the checks and notes of a binary job need


def labels_in(state: JobState) -> frozenset[str]:
    return state.facts.names if isinstance(state.facts, Labels) else frozenset()


@dataclass(frozen=True)
class ValueRange(Facts):
    """Of all rows of all models."""

    low: float
    high: float
    is_binary: bool  # whether all values are 0 or 1

    def merged(self, other: ValueRange) -> ValueRange:
        low, high = min(self.low, other.low), max(self.high, other.high)
        return ValueRange(low, high, self.is_binary and other.is_binary)

    @classmethod
    def restore(cls, saved: Any) -> ValueRange:
        values, has_types = cls(*saved), list(map(type, saved)) == [float, float, bool]
        if not (has_types and -math.inf < values.low <= values.high < math.inf):
            raise ValueError("its range of values is malformed")
        return values


@dataclass(frozen=True)
class Checksum(Facts):
    """The sum of the bits of each row's label, as a float32."""

    total: int

    def merged(self, other: Checksum) -> Checksum:
        return Checksum((self.total + other.total) % CHECKSUMS)

    @classmethod
    def restore(cls, saved: Any) -> Checksum:
        if list(map(type, saved)) != [int]:
            raise ValueError("its checksum of the labels is malformed")
        return cls(*saved)


@dataclass(frozen=True)
class QueryFacts(Facts):
    """A ranking keeps no ids. These are over all queries, since a small slice's would tell one."""

    checksum: int  # the sum of a hash of each query's id and judgments, and of nothing a model did
    least_grade: float
    greatest_grade: float
    least_hashes: tuple[int, ...] | None  # of the ids; None in an older state

    def merged(self, other: QueryFacts) -> QueryFacts:
        hashes = sorted({*(self.least_hashes or ()), *(other.least_hashes or ())})
        return QueryFacts(
            (self.checksum + other.checksum) % CHECKSUMS,
            min(self.least_grade, other.least_grade),
            max(self.greatest_grade, other.greatest_grade),
            tuple(hashes[:KEPT_HASHES]),
        )

    @classmethod
    def restore(cls, saved: Any) -> QueryFacts:
        checksum, least, greatest, hashes = saved
        are_whole = {*map(type, [checksum, *(hashes or ())])} == {int}
        if not (
            are_whole and 0 <= checksum < CHECKSUMS and -math.inf < least <= greatest < math.inf
        ):
            raise ValueError("its checksum of the judgments is malformed")
        return cls(checksum, least, greatest, None if hashes is None else tuple(hashes))
