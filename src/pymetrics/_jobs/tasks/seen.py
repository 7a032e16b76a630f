"""What a pass has seen of its rows, for the checks that need the whole data set."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from pymetrics._jobs.spec import MAX_CLASSES
from pymetrics._jobs.state.store import Facts
from pymetrics._runtime import locks

_LOCK = locks.new_lock()
DOUBTS = "doubts"  # the topic of sentences that the state keeps as notes


class Seen:
    """A set of values for each topic. It pickles, and several threads may add to it at once."""

    def __init__(self) -> None:
        self._values: dict[Hashable, set[Any]] = {}
        self.facts: Facts | None = None

    def add(self, topic: Hashable, values: Iterable[Any]) -> None:
        if len(own := self._values.setdefault(topic, set())) <= MAX_CLASSES:
            own.update(values)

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
