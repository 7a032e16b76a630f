"""The classes of a whole report, in which every model's and slice's confusion is given."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from pymetrics._counters.confusion import ConfusionCounter
from pymetrics._io.spelling import WORDS, is_whole
from pymetrics._jobs.slicing.keys import reading_order
from pymetrics._jobs.state.store import JobState, Slices
from pymetrics._results.confusion import Abstaining, Class, Confusion

# However the source spells it, the ignored label reaches the counters as one of these: the first
# beside class scores, where labels are positions, and the second beside predicted classes.
IGNORED_POSITION, IGNORED_NAME = -1, ""
CONFUSION = "confusion"  # the counter's name


class ClassOrder:
    """The counters take `abstain` for one more class, which `aligned` drops."""

    def __init__(
        self, given: Sequence[str] | None, counted: Iterable[Confusion], abstain: str | None
    ) -> None:
        self._is_given, self._abstain = given is not None, abstain
        met = set(given or (str(name) for confusion in counted for name in confusion.classes))
        met -= {abstain}
        # Labels that are true and false beside predictions that are 0 and 1.
        self._folds = not given and met & {*WORDS} and met & {"0", "1"}
        self.names = list(
            given or sorted(set(map(self._name, met)), key=lambda n: reading_order((n,)))
        )
        self._places = {name: place for place, name in enumerate(self.names)}
        self.classes: tuple[Class, ...] = tuple(self.names)
        if all(map(is_whole, self.names)):
            self.classes = tuple(map(int, self.names))
        elif met <= {*WORDS}:
            self.classes = tuple(bool(WORDS[name]) for name in self.names)

    def _name(self, counted_as: Class) -> str:
        return str(WORDS.get(str(counted_as), counted_as) if self._folds else counted_as)

    def place(self, counted_as: Class) -> int:
        """Of a column of class scores, or of a class that was found."""
        if counted_as == self._abstain:
            return len(self.names)
        return int(counted_as) if self._is_given else self._places[self._name(counted_as)]

    def aligned(self, confusion: Confusion) -> Confusion:
        if self._abstain is None or self._abstain not in confusion.classes:
            return self._among(self.classes, confusion)
        return Abstaining.without_last(self._among((*self.classes, self._abstain), confusion))

    def _among(self, classes: Sequence[Class], confusion: Confusion) -> Confusion:
        counted_as, table, (truth, prediction, weights) = confusion.__getstate__()
        if self._is_given:
            return Confusion._of(classes, table, (truth, prediction, weights))
        if not self._folds:
            return confusion._among(classes, self.place)
        places = np.fromiter(map(self.place, counted_as), np.intp, len(counted_as))
        counter = ConfusionCounter(len(classes))
        counter.update(places[truth], places[prediction], weights)
        return Confusion._of(classes, *counter.counts().__getstate__()[1:])


def class_order(state: JobState) -> ClassOrder:
    on_all_rows = (Slices(state, model)[CONFUSION].result() for model in state.job.models)
    given, abstain = state.job.classes, state.job.abstain
    return state.remember("classes", lambda: ClassOrder(given, on_all_rows, abstain))


def confusions(slices: Slices) -> list[Confusion]:
    def aligned() -> list[Confusion]:
        counted = map(slices[CONFUSION].result, range(len(slices.keys)))
        return list(map(class_order(slices.state).aligned, counted))

    return slices.remember("confusions", aligned)
