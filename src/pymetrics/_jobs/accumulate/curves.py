"""An accumulator of curves, which it refines in further passes where their cells are too wide."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import index as as_index
from operator import methodcaller
from typing import TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.counters import DEFAULT_POINTS, CurveCounter
from pymetrics._counters.groups import Groups, dump, restored_like
from pymetrics._counters.jackknife import Jackknife
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.plain import Template
from pymetrics._counters.saved.format import Saved
from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.accumulate.accumulator import Accumulator, LabelCounters, Rows
from pymetrics._jobs.accumulate.refining import (
    CurveId,
    RankedRows,
    WideCells,
    WideRows,
    cuts_of,
    ranked_blocks,
    thinned,
)
from pymetrics._jobs.accumulate.selection import Selection
from pymetrics._results.counts import Counts

C = TypeVar("C", bound="Curves")
CURVE = "curve"  # the counter's name
COARSE_REMEDY = (
    "the scores cluster too tightly for one pass. Evaluate all the rows in one job, from files or "
    "a table that can be read again, or keep exact curves with max_points=None (--exact)"
)


class Curves(Accumulator):
    """The template is a `CurveCounter`, or a `PerClass` of one.

    A refined curve stands for its slice only while it has all of that slice's rows. So merging
    needs no step that drops it: two that both have rows there fall back on their fixed cells.
    """

    def __init__(self, template: Template[object], sliced: bool) -> None:
        Accumulator.__init__(self, {CURVE: template}, sliced)
        curve = template.template if isinstance(template, PerClass) else template
        assert isinstance(curve, CurveCounter)
        self._curve = curve
        self._refined: Mapping[CurveId, _core.RefinedCurve] = {}
        self._ranked: Mapping[CurveId, Jackknife] = {}  # for some of those
        # For each counter that is read: by whether it is of all rows, and by its first column.
        self._facts: dict[tuple[bool, int], dict[str, Array]] = {}
        self._rows: dict[str | None, int] | None = None

    def update(self, rows: Rows) -> None:
        self._facts, self._rows = {}, None
        super().update(rows)

    def plus(self: C, other: C) -> C:
        twin = super().plus(other)
        twin._facts, twin._rows = {}, None
        if other._refined:
            twin._refined = {**other._refined, **self._refined}
            twin._ranked = {**other._ranked, **self._ranked}
        return twin

    def _valid(self, which: CurveId) -> _core.RefinedCurve | None:
        if (curve := self._refined.get(which)) is None:
            return None
        return curve if curve.rows == self._rows_in(which) else None

    def _rows_in(self, which: CurveId) -> int:
        if self._rows is None:
            sizes = self.rows_by_key(CURVE)
            self._rows = dict([(None, sum(sizes.values())), *sizes.items()])
        return self._rows.get(which[0], -1)

    def _valid_ranks(self, which: CurveId) -> Jackknife | None:
        curve, ranked = self._valid(which), self._ranked.get(which)
        return ranked if curve and ranked and ranked.rows == curve.rows else None

    def _reading(
        self, name: str, located: Groups, keys: Sequence[str] | None, first_column: int = 0
    ) -> Selection:
        if name != CURVE:
            return Selection(located)
        facts = self._facts.setdefault((keys is None, first_column), {})
        return _CurveSelection(self, located, keys or [None], first_column, facts)

    def _counted_keys(self) -> list[str]:
        return list(self.rows_by_key(CURVE))

    def refinement(self, of_all_rows: bool, needs_ranks: Callable[[CurveId], bool]) -> Refinement:
        """Of the slices' curves that are too coarse, and if asked of that of all rows."""
        coarse: dict[CurveId, _core.RefinedCurve] = {}
        wanted: list[list[str] | None] = [None] if of_all_rows else []
        if self._sliced and (counted := self._counted_keys()):
            wanted.append(counted)
        for keys in wanted if self._curve.max_points == DEFAULT_POINTS else ():
            for at, column, curve in self._selection(CURVE, keys).to_refine():
                coarse[keys[at] if keys else None, column] = curve
        return Refinement(self, coarse, list(filter(needs_ranks, coarse)))

    def dump(self) -> Saved:
        saved, parts = super().dump(), []
        for key, column in sorted(self._refined, key=lambda which: (which[0] or "", which[1])):
            if curve := self._valid((key, column)):
                part = Saved.of_core("RefinedCurve", curve.store())
                ranked = self._valid_ranks((key, column))
                meta = part.meta | {"key": key, "column": column}
                parts.append(part._replace(meta=meta, parts=[dump(ranked)] if ranked else []))
        return saved._replace(parts=[*saved.parts, *parts])

    def restore(self, saved: Saved) -> None:
        others = [part for part in saved.parts if part.kind != "RefinedCurve"]
        super().restore(saved._replace(parts=others))
        refined, ranked = {}, {}
        for part in saved.parts[len(others) :]:
            part.restore_into(curve := _core.RefinedCurve())
            refined[which := (part.meta["key"], as_index(part.meta["column"]))] = curve
            for blocks in part.parts:
                ranked[which] = restored_like(ranked_blocks(), blocks)
        self._refined, self._ranked = refined, ranked
        for key, column in refined:
            if not (
                self._curve.max_points == DEFAULT_POINTS
                and self._valid((key, column))
                and column in range(self.select(CURVE, key and [key]).columns)
            ):
                raise ValueError("a refined curve is not that of a slice")


class LabelCurves(LabelCounters, Curves):
    def _rows_in(self, which: CurveId) -> int:
        labels = self.locate(CURVE, None).numbers.shape[1]
        return super()._rows_in(which) * (labels if which[1] == labels else 1)


class _CurveSelection(Selection):
    def __init__(
        self,
        curves: Curves,
        located: Groups,
        keys: Sequence[str | None],
        first: int,
        facts: dict[str, Array],
    ) -> None:
        """`first` is the place of its first column among all."""
        super().__init__(located)
        self._curves, self._keys, self._first, self._facts = curves, keys, first, facts

    def of_column(self, column: int) -> Selection:
        located = self._located.among(np.s_[:, [column]])
        return _CurveSelection(self._curves, located, self._keys, self._first + column, self._facts)

    def _fact(self, name: str) -> Array:
        """By group: whether it is "fine", or the kernel's table of the area of that name."""

        def read(core: _core.CurveState) -> Array:
            return core.fine_enough() if name == "fine" else core.areas(name == "roc_auc").T

        if name not in self._facts:
            self._facts[name] = self._located.from_curves(read)
        return self._facts[name]

    def _is_coarse(self, groups: Array) -> Array:
        """Whether their fixed cells could make a default metric wrong."""
        if self._curves._curve.max_points != DEFAULT_POINTS:
            return np.zeros(np.shape(groups), bool)
        return ~self._fact("fine")[groups]

    def to_refine(self) -> Iterator[tuple[int, int, _core.RefinedCurve]]:
        groups, read = self._located.numbers, self._located.from_curves
        for at, column in np.argwhere(self._is_coarse(groups)).tolist():
            yield at, self._first + column, read(methodcaller("to_refine", groups[at, column]))

    def result(self, index: int = 0, column: int = 0) -> Counts:
        group, template = self._located.numbers[index, column], self._curves._curve
        inclusive, remedy = template.inclusive, None
        if refined := self._curves._valid((self._keys[index], self._first + column)):
            points, *facts = refined.points(inclusive)
        else:
            remedy = COARSE_REMEDY if self._is_coarse(group) else None
            points, *facts = self._located.from_curves(lambda core: core.points(group, inclusive))
        by_default = template.max_points == DEFAULT_POINTS
        return Counts._of_curve(points, inclusive, (*facts, by_default, remedy))

    def plain_areas(self, name: str) -> Floats:
        areas = self._fact(name)[self._located.numbers][..., [0, 2, 3]]
        areas[self._is_coarse(self._located.numbers)] = np.nan  # only a coarse curve is refined
        return areas

    def refined_blocks(self, index: int) -> Iterator[tuple[int, Selection]]:
        for column in range(self.columns if self._curves._ranked else 0):
            if ranked := self._curves._valid_ranks((self._keys[index], self._first + column)):
                yield column, Selection(Groups.of(ranked))


class Refinement:
    """Every choice follows from the counts of all rows, so any sharding gives the same bits."""

    def __init__(
        self, curves: Curves, coarse: dict[CurveId, _core.RefinedCurve], to_rank: Sequence[CurveId]
    ) -> None:
        self._curves, self._unfinished, self._to_rank = curves, coarse, to_rank
        self._ignore_label = curves._curve.ignore_label

    def next_pass(self) -> WideRows | RankedRows | None:
        """What is left to count. A curve that needs no more goes to its accumulator."""
        wide, finished = {}, {}
        for which, curve in list(self._unfinished.items()):
            if len((cells := curve.wide_cells())[0]):
                wide[which] = cells
            else:
                finished[which] = thinned(self._unfinished.pop(which))
        self._curves._refined = {**self._curves._refined, **finished}
        if wide:
            return WideRows(list(wide), WideCells.join(list(wide.values())), self._ignore_label)
        cuts = {
            (key, column): cuts_of(
                self._curves.select(CURVE, None if key is None else [key]).result(0, column)
            )
            for key, column in self._to_rank
        }
        return RankedRows(cuts, self._curves._curve.inclusive, self._ignore_label) if cuts else None

    def splice(self, counted: WideRows | RankedRows) -> bool:
        """False if these are not the rows that the wide cells hold."""
        if isinstance(counted, RankedRows):
            self._curves._ranked, self._to_rank = counted.counters, ()
            return True
        for number, which in enumerate(counted.ids):
            if (spliced := counted.spliced_into(self._unfinished[which], number)) is None:
                return False
            self._unfinished[which] = spliced
        return True
