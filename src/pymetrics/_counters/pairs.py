"""The state of a `ConfusionCounter`: the kernel's pairs of ids, and what those ids stand for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._counters.saved.format import Saved
from pymetrics._results.confusion import Class

MAX_CLASSES = 10_000_000
_TYPES = {"booleans": bool, "numbers": int, "text": str}


class SeenClasses(NamedTuple):
    """What the counted rows have shown about classes that were not given beforehand."""

    kind: str | None = None  # one of _TYPES
    columns: int = 0  # of scores, each of which is a class

    def joined(self, other: SeenClasses) -> SeenClasses:
        kinds = {self.kind, other.kind} - {None}
        if "text" in kinds and len(kinds) > 1:
            raise TypeError("the classes must be all numbers or all text, but there are both")
        if self.columns and other.columns and self.columns != other.columns:
            raise ValueError(
                f"the scores must keep their number of classes, "
                f"but have {self.columns} and {other.columns}"
            )
        return SeenClasses(
            "numbers" if len(kinds) > 1 else next(iter(kinds), None), self.columns or other.columns
        )


class PairCore:
    """A `KernelState` whose classes may be any whole numbers or texts.

    A class from 0 up to MAX_CLASSES is its own id. Any other is named: it takes the next id from
    FIRST_NAMED_ID on when it is first met, even in a row that is skipped.
    """

    def __init__(self, groups: int) -> None:
        self.pairs = _core.PairState(groups)
        self.seen = SeenClasses()
        self.names: list[Class] = []
        self._ids: dict[Class, int] = {}

    @property
    def groups(self) -> int:
        return self.pairs.groups

    @property
    def rows(self) -> int:
        return self.pairs.rows

    @property
    def load(self) -> int:
        return self.pairs.load + len(self.names)

    def rows_by_group(self) -> NDArray[np.uint64]:
        return self.pairs.rows_by_group()

    def id_of(self, name: int | str) -> int | None:
        """None if there is no room for another."""
        if not isinstance(name, str) and 0 <= name < MAX_CLASSES:
            return name
        if name not in self._ids and len(self.names) < MAX_CLASSES:
            self.names.append(name)
            self._ids[name] = _core.FIRST_NAMED_ID + len(self.names) - 1
        return self._ids.get(name)

    def name_of(self, class_id: int) -> Class:
        if class_id >= _core.FIRST_NAMED_ID:
            return self.names[class_id - _core.FIRST_NAMED_ID]
        return bool(class_id) if self.seen.kind == "booleans" else class_id

    @contextmanager
    def adding(self, seen: SeenClasses) -> Iterator[None]:
        """What `seen` says holds only if the block adds rows."""
        before, rows, named = self.seen, self.rows, len(self.names)
        try:
            self.seen = before.joined(seen)
            yield
        finally:
            if self.rows == rows:
                self.seen = before
                while len(self.names) > named:
                    self._ids.pop(self.names.pop(), None)

    def merge(self, other: PairCore, targets: NDArray[np.uint32] | None = None) -> None:
        with self.adding(other.seen):
            ids = [class_id for name in list(other.names) if (class_id := self.id_of(name))]
            if len(ids) < len(other.names):
                raise ValueError(f"a counter holds at most {MAX_CLASSES:,} classes")
            self.pairs.merge_renamed(other.pairs, targets, ids)

    def _in_order(self) -> PairCore:
        """With only the names that occur, sorted, so that the same rows give the same bytes."""
        if not self.names:
            return self
        ids = self.pairs.ids()
        used = sorted(map(self.name_of, ids[ids >= _core.FIRST_NAMED_ID].tolist()))
        if used == self.names:
            return self
        ordered = PairCore(0)
        ordered.seen = self.seen
        id_by_name = {name: ordered.id_of(name) or 0 for name in used}
        ordered.pairs.merge_renamed(
            self.pairs, None, [id_by_name.get(name, 0) for name in self.names]
        )
        return ordered

    def saved(self, kind: str, groups: NDArray[np.uint32]) -> Saved:
        ordered = self._in_order()
        saved = Saved.of_core(kind, ordered.pairs.store(groups))
        return saved._replace(meta=saved.meta | {"found": ordered.seen, "names": ordered.names})

    def restore(self, saved: Saved, given: int | None) -> None:
        """`given` is the number of classes, if they were given beforehand."""
        saved.restore_into(self.pairs)
        seen, names = SeenClasses(*saved.meta["found"]), saved.meta["names"]
        ids = self.pairs.ids()
        unnamed, named = ids[ids < _core.FIRST_NAMED_ID], ids[ids >= _core.FIRST_NAMED_ID]
        if given is not None or not self.rows:
            sound = seen == SeenClasses() and names == [] and (ids < (given or 0)).all()
        else:
            limit = {"text": 0, "booleans": 2, "numbers": MAX_CLASSES}[seen.kind or ""]
            sound = (
                type(seen.columns) is int
                and 0 <= seen.columns <= limit
                and (unnamed < limit).all()
                and all(type(name) is _TYPES[seen.kind or ""] for name in names)
                and names == sorted(set(names))
                and list(map(self.id_of, names)) == named.tolist()
            )
        if not sound:
            raise ValueError("its classes do not match its pairs")
        self.seen = seen
