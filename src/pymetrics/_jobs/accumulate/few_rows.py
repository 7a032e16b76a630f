"""An accumulator of all rows together in the jackknife's finer blocks, while they are few."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from pymetrics._counters.blocks import MOST_FINER_ROWS
from pymetrics._counters.groups import has_finer_blocks
from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.saved.format import Saved
from pymetrics._inputs import options
from pymetrics._inputs.faults import BadValueError
from pymetrics._jobs.accumulate.accumulator import Accumulator, LabelCounters, Rows
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._runtime import locks

_LOCK = locks.new_lock()


class FewRows(Accumulator):
    """Skipped rows count towards its limit too, so that a large job drops it without counting."""

    def __init__(self, templates: Mapping[str, Jackknife]) -> None:
        super().__init__(templates, sliced=False, optional=templates)
        self._offered = 0

    def update(self, rows: Rows) -> None:
        """Another accumulator has checked the rows. A counter that refuses them drops out."""
        added = FewRows({})
        if rows.units is not None:
            for name, template in self._counters.items():
                with suppress(BadValueError):
                    counter = template.empty()
                    counter.update(*rows.derived.get(name, rows[:3]), units=rows.units)
                    added._counters[name] = counter
            added._offered = len(rows.units)
        self.merge(added)

    def merge(self, other: FewRows) -> None:
        with _LOCK:
            self._offered += other._offered
            if self._offered > MOST_FINER_ROWS:
                self.drop_optional()
            super().merge(other)
            self._counters = {n: c for n, c in self._counters.items() if _is_whole(c)}

    def select(self, name: str, keys: Sequence[str] | None) -> Selection:
        return Selection(self.locate(name, None), finest=True)

    def dump(self) -> Saved:
        saved = super().dump()
        return saved._replace(meta=saved.meta | {"offered": self._offered if self.names else 0})

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self._offered = options.whole_number(saved.meta["offered"], "offered", 0, MOST_FINER_ROWS)
        if not all(map(_is_whole, self._counters.values())):
            raise ValueError("a counter of few rows lacks its finer blocks")


class FewLabelRows(LabelCounters, FewRows):
    pass


def _is_whole(counter: Jackknife) -> bool:
    return has_finer_blocks(counter) or not counter.rows
