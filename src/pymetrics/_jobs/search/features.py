"""From a column's values to the few levels and conditions that the search tries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk, Place
from pymetrics._io.values import as_text
from pymetrics._jobs.slicing.bins import PERIODS, Bins, binned
from pymetrics._jobs.slicing.grouping import as_texts
from pymetrics._jobs.slicing.keys import reading_order
from pymetrics._jobs.slicing.names import condition, range_condition
from pymetrics._jobs.slicing.quantiles import Quantiles
from pymetrics._runtime import locks

MOST_LEVELS = 10_000  # of a column that is not of numbers or times
MOST_ALONE, _MOST_PAIRED, _LEAST_PAIRED = 255, 64, 8  # the levels that are searched
_MOST_ORDERED = 12  # past so many values, numbers are cut at quantiles
# Finer towards both ends, where a small slice would else be diluted.
_QUANTILES = np.array([1, 2, 4, 8, 12, 16, 20, 24, 28, 30, 31]) / 32
_SLACK, _POINTS = 0.1, 4096
_PEEK = 1 << 15
_LOCK = locks.new_lock()

Reader = Callable[[pa.Array, Place, str], tuple[Array, Array | slice]]


def _column(chunk: Chunk, name: str, rows: Array | None) -> tuple[pa.Array, Place, str]:
    column = chunk.categories[name]
    if rows is None:
        return column, chunk.place, name
    return column.take(rows), chunk.place.picked(len(rows), rows.__getitem__), name


def _levels(
    column: pa.Array, place: Place, name: str, bins: Bins
) -> tuple[Array, Sequence[object]]:
    if bins in PERIODS:
        return binned(arrays.times(column, place, name), bins)
    return arrays.categories(column, place, name)


def _seconds(column: pa.Array, place: Place, name: str) -> tuple[Array, Array]:
    """The times that are not missing, and their rows."""
    if arrays.is_text(arrays.value_type(column)):  # each date is parsed only once
        coded = column.cast(pa.large_string()).dictionary_encode(null_encoding="encode")
        times = arrays.times(coded.dictionary, place, name).take(coded.indices.to_numpy())
    else:
        times = arrays.times(column, place, name)
    present = ~np.isnat(times)
    return times[present].astype("M8[s]").view(np.int64), present


def _time_text(seconds: float) -> str:
    return str(np.datetime_as_string(np.datetime64(int(seconds), "s"), "auto")).replace("T", " ")


class Feature(NamedTuple):
    """One way to code a column. Each condition is a set of its codes."""

    column: str
    bins: Bins  # edges, a period, or neither
    levels: Mapping[str | None, int]  # unless it has edges; any other value has the next code
    names: Sequence[str]  # by condition
    members: Array  # by condition and code
    is_paired: bool = True
    are_times: bool = False  # then its edges are in seconds

    @property
    def width(self) -> int:
        return int(self.members.shape[1])

    def codes(self, chunk: Chunk, rows: Array | None) -> Array:
        column = _column(chunk, self.column, rows)
        if self.levels:
            codes, values = _levels(*column, self.bins)
            texts = as_texts(values, chunk.place, self.column)
            by_value = [self.levels.get(text, len(self.levels)) for text in texts]
            return np.array(by_value, np.uint8).take(codes)
        numbers, present = (_seconds if self.are_times else arrays.present_numbers)(*column)
        codes = np.full(len(column[0]), len(self.bins) + 1, np.uint8)
        codes[present] = binned(numbers, self.bins)[0]
        return codes


class ColumnProfile:
    """Its levels, until they are too many, and its quantiles, if it has only numbers or times."""

    def __init__(self, name: str, bins: Bins) -> None:
        self.name, self.period = name, bins if bins in PERIODS else ()
        self.levels: Counter[str | None] | None = Counter()
        self.quantiles: Quantiles | None = Quantiles(_POINTS)
        self.readers: set[Reader] = set()  # those that its chunks needed
        self.has_missing = False

    def add(self, chunk: Chunk, rows: Array | None) -> None:
        column, place, name = _column(chunk, self.name, rows)
        arrays.refuse_nested(column, place, name)
        is_typed = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        most, levels, repeats = MOST_ALONE if is_typed else MOST_LEVELS, None, None
        if self.levels is not None and (self.period or _distinct(column[:_PEEK]) <= most):
            codes, values = _levels(column, place, name, self.period)
            sizes = np.bincount(codes.astype(np.intp, copy=False))
            if len(used := np.flatnonzero(sizes)) <= most:
                levels = Counter[str | None]()
                texts = as_texts(map(values.__getitem__, used.tolist()), place, name)
                for text, size in zip(texts, sizes[used].tolist(), strict=True):
                    levels[text] += size
        self._add_levels(levels)
        if levels is not None and not self.period:
            column, repeats = pa.array(levels, pa.string()), np.array([*levels.values()])
        if quantiles := self.quantiles:
            for reader in (arrays.present_numbers, _seconds):
                try:
                    numbers, present = reader(column, place, name)
                except (ValueError, TypeError):
                    continue
                quantiles.add(numbers, None if repeats is None else repeats[present])
                if len(numbers):
                    self.readers.add(reader)
                if len(numbers) < len(column) or (numbers != numbers).any():
                    self.has_missing = True
                break
            else:
                self.quantiles = None
        self.check()

    def _add_levels(self, levels: Counter[str | None] | None) -> None:
        with _LOCK:
            if self.levels is not None and levels is not None:
                self.levels.update(levels)
            if levels is None or len(self.levels or ()) > MOST_LEVELS:
                self.levels = None

    def check(self) -> None:
        if len(self.readers) > 1:
            self.quantiles = None
        if self.levels is None and self.quantiles is None:
            raise ValueError(
                f"column {self.name!r} has too many values to search: over {MOST_LEVELS:,}, and "
                "they are neither all numbers nor all times like 2024-01-31 14:05. Leave it out "
                "of find_slices (--find-slices)"
            )

    def merge(self, other: ColumnProfile) -> None:
        self._add_levels(other.levels)
        self.has_missing |= other.has_missing
        self.readers |= other.readers
        if self.quantiles and other.quantiles:
            self.quantiles.merge(other.quantiles)
        else:
            self.quantiles = None

    def features(self, most_paired: int) -> Iterator[Feature]:
        levels = self.levels or Counter()
        by_size = sorted(levels, key=lambda text: (-levels[text], reading_order((text,))))
        if not self.quantiles or (levels and _seconds in self.readers):
            if len(levels) > most_paired:
                yield self._of_levels(by_size[:MOST_ALONE])._replace(is_paired=False)
            yield self._of_levels(by_size[:most_paired])
            if self.quantiles:
                yield self._of_ranges(self.quantiles)
        elif 0 < len(levels) <= _MOST_ORDERED:
            yield self._of_few_numbers(by_size)
        else:
            yield self._of_ranges(self.quantiles)
            if 0 < len(levels) <= MOST_ALONE:  # they may be ids, whose order means nothing
                yield self._of_levels(by_size)._replace(is_paired=False)

    def _of_levels(self, texts: Sequence[str | None]) -> Feature:
        members = np.eye(len(texts), len(texts) + (len(texts) < len(self.levels or ())), dtype=bool)
        codes, names = (
            {t: at for at, t in enumerate(texts)},
            [condition(self.name, t) for t in texts],
        )
        return Feature(self.name, self.period, codes, names, members)

    def _of_few_numbers(self, texts: Sequence[str | None]) -> Feature:
        column, place = pa.array(texts, pa.string()), Place("", range(len(texts)))
        present_numbers, present = arrays.present_numbers(column, place, self.name)
        numbers = np.full(len(texts), np.nan)
        numbers[present] = present_numbers
        order = np.argsort(numbers, kind="stable")
        feature = self._of_levels([texts[at] for at in order])
        edges = numbers[order][1 : np.count_nonzero(numbers == numbers)]
        return self._with_tails(feature, [str(as_text(edge)) for edge in edges])

    def _of_ranges(self, quantiles: Quantiles) -> Feature:
        are_times = _seconds in self.readers
        edges = quantiles.edges(_QUANTILES, _SLACK, are_times)
        texts = [_time_text(edge) if are_times else str(as_text(edge)) for edge in edges]
        names = [range_condition(self.name, *ends) for ends in pairwise(["-inf", *texts, "inf"])]
        names += [condition(self.name, None)] * self.has_missing
        members = np.eye(len(names), dtype=bool)
        feature = Feature(self.name, edges, {}, names, members, are_times=are_times)
        return self._with_tails(feature, texts)

    def _with_tails(self, feature: Feature, edges: Sequence[str]) -> Feature:
        """The lowest or highest two or more levels, up to half of them."""
        codes, count = np.arange(feature.width), len(edges) + 1
        names, members = list(feature.names), list(feature.members)
        for size in range(2, count // 2 + 1):
            names.append(range_condition(self.name, "-inf", edges[size - 1]))
            names.append(range_condition(self.name, edges[-size], "inf"))
            members += [codes < size, (count - size <= codes) & (codes < count)]
        return feature._replace(names=names, members=np.array(members))


def _distinct(column: pa.Array) -> int:
    return len((column.view(pa.uint16()) if column.type == pa.float16() else column).unique())


def groups_of(features: Sequence[Feature]) -> list[tuple[int, ...]]:
    """The features alone, and then the pairs."""
    paired = [at for at, feature in enumerate(features) if feature.is_paired and feature.width > 1]
    pairs = [(a, b) for a, b in combinations(paired, 2) if features[a].column != features[b].column]
    return [*((at,) for at in range(len(features))), *pairs]


def features_within(profiles: Sequence[ColumnProfile], most_cells: int) -> list[Feature]:
    """With as many levels in pairs as fit."""
    for most in (_MOST_PAIRED, 48, 32, 24, 16, 12, _LEAST_PAIRED):
        features = [feature for profile in profiles for feature in profile.features(most)]
        widths = ([features[at].width for at in group] for group in groups_of(features))
        if sum(map(np.prod, widths)) <= most_cells:
            break
    return features
