"""Which row of each side belongs to each of the job's rows, and the errors if that is unclear."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._io.columns import listing
from pymetrics._io.pairing.joins import NO_ROW, Engine, RowIds, engine_for
from pymetrics._io.pairing.keys import key_text, of_one_type, plainly_spelled
from pymetrics._io.pairing.sides import Read
from pymetrics._io.values import likeness

_MOST_NAMED, _MOST_COMPARED = 3, 100_000


class Matching(NamedTuple):
    """The job's rows are those of the first side, and then any that only others have."""

    rows: list[RowIds | range]  # by side
    keys: pa.Table | None = None
    doubts: Sequence[str] = ()


def by_position(sides: Sequence[Read]) -> Matching:
    if len({side.stored.rows for side in sides}) > 1:
        sizes = ", ".join(f"{s.side.input.origin} has {s.stored.rows:,}" for s in sides)
        raise ValueError(
            f"in_order (--in-order) needs the same number of rows in each source, but {sizes}"
        )
    _refuse_unclear_order([[file.name for file in side.side.input.files] for side in sides])
    return Matching([range(side.stored.rows) for side in sides])


def _refuse_unclear_order(by_side: Sequence[Sequence[str]]) -> None:
    """Folders and globs put part-10 before part-2, which is harmless only if all sides do."""

    def counts_down(a: str, b: str) -> bool:
        runs = zip(re.split(r"(\d+)", a), re.split(r"(\d+)", b), strict=False)
        ours, theirs = next(((x, y) for x, y in runs if x != y), ("", ""))
        return a < b and ours.isdecimal() and theirs.isdecimal() and int(ours) > int(theirs)

    steps = [[counts_down(*descents) for descents in pairwise(names)] for names in by_side]
    for names, descents in zip(by_side, steps, strict=True):
        if any(descents) and any(other != descents for other in steps):
            at = descents.index(True)
            raise ValueError(
                f"in_order (--in-order) would read {names[at]} before {names[at + 1]}; list the "
                "files in the order of their rows, pad their numbers with zeros, or pair by a key "
                "with on (--on)"
            )


def by_keys(sides: Sequence[Read], on: Sequence[str], outer: bool) -> Matching:
    """With `outer`, a row need not have a partner."""
    keys = of_one_type([side.keys for side in sides])
    with engine_for(max(map(len, keys))) as engine:
        match = _outer if outer else _one_to_one
        return match(engine, [_Keyed(*keyed, on) for keyed in zip(sides, keys, strict=True)])


class _Keyed(NamedTuple):
    read: Read
    keys: pa.Table
    on: Sequence[str]

    def refuse_repeats(self, engine: Engine) -> None:
        if self.keys.schema.types == [pa.int64()]:  # sorting takes a fraction of grouping's time
            values = np.sort(self.keys.column(0).to_numpy())
            if (values[1:] > values[:-1]).all():
                return
        if repeats := engine.repeats(self.keys):
            first, last = (c.to_pylist() for c in repeats.sort_by("first")[:_MOST_NAMED].columns)
            where = self.read.stored.source_of
            count = "1 key is" if len(repeats) == 1 else f"{len(repeats):,} keys are"
            raise ValueError(
                f"{where(last[0])}: the key {key_text(self.keys, last[0])} is also at "
                f"{where(first[0])}. {count} repeated: {self._some(first, len(repeats))}. Give "
                f"each row its own {listing(self.on)}, or add a column that tells them apart to "
                "on (--on)"
            )

    def lacking_in(self, other: _Keyed, rows: RowIds) -> str:
        count = "1 row has" if len(rows) == 1 else f"{len(rows):,} rows have"
        return (
            f"{self.read.stored.source_of(int(rows[0]))}: {count} no partner in "
            f"{other.read.side.input.origin}: {self._some(rows[:_MOST_NAMED].tolist(), len(rows))}"
        )

    def by_likeness(self, rows: RowIds) -> dict[tuple[str | None, ...], int]:
        keys = zip(
            *(column.to_pylist() for column in _picked(self.keys, rows).columns), strict=True
        )
        alike = (tuple(likeness(str(value)) for value in key) for key in keys)
        return dict(zip(alike, rows.tolist(), strict=True))

    def _some(self, rows: list[int], count: int) -> str:
        named = ", ".join(key_text(self.keys, row) for row in rows)
        return f"{named} and {count - len(rows):,} more" if count > len(rows) else named


def _picked(keys: pa.Table, rows: RowIds) -> pa.Table:
    """The `rows` ascend. Unlike `take`, this does not first copy all keys into one array."""
    mask = np.zeros(len(keys), bool)
    mask[rows] = True
    return keys.filter(mask)


def _unpicked(partners: RowIds, rows: int) -> RowIds:
    is_left = np.ones(rows + 1, bool)  # the last place is that of `NO_ROW`
    is_left[partners] = False
    return np.flatnonzero(is_left[:-1])


def _one_to_one(engine: Engine, sides: Sequence[_Keyed]) -> Matching:
    first, *others = sides
    rows: list[RowIds | range] = [range(len(first.keys))]
    for other in others:
        if other.keys.equals(first.keys):
            rows.append(rows[0])
            continue
        partners = engine.partners(first.keys, other.keys)
        # A pairing that uses each row once shows that no key is repeated.
        if (
            partners is None
            or len(partners) != len(other.keys)
            or len(_unpicked(partners, len(partners)))
        ):
            first.refuse_repeats(engine)
            other.refuse_repeats(engine)
            assert partners is not None
            raise ValueError(
                f"{_unpaired(first, other, partners)}. Every {listing(first.on)} must be in both, "
                "since leaving rows out can flatter a model; to choose rows, join the files in a "
                "query (--sql)"
            )
        rows.append(partners)
    if all(isinstance(side_rows, range) for side_rows in rows):
        first.refuse_repeats(engine)
    return Matching(rows)


def _unpaired(first: _Keyed, other: _Keyed, partners: RowIds) -> str:
    """Says which rows have no partner, and refuses them if that is only for their spelling."""
    alone = [
        (first, other, np.flatnonzero(partners == NO_ROW)),
        (other, first, _unpicked(partners, len(other.keys))),
    ]
    lacking = ". ".join(side.lacking_in(rest, rows) for side, rest, rows in alone if len(rows))
    ours, theirs = (side.by_likeness(rows[:_MOST_COMPARED]) for side, _, rows in alone)
    if alike := next((key for key in ours if key in theirs), None):
        raise ValueError(f"{lacking}. The {_alike(first, ours[alike], other, theirs[alike])}")
    return lacking


def _alike(first: _Keyed, row: int, other: _Keyed, its_row: int) -> str:
    return (
        f"keys {key_text(first.keys, row)} and {key_text(other.keys, its_row)} look alike, but "
        "pair only if they are spelled one way"
    )


def _refuse_respelled_keys(first: _Keyed, other: _Keyed, partners: RowIds) -> None:
    """Where rows need no partner, an id that lost its leading zeros would pass for a miss."""
    plain = [plainly_spelled(side.keys) for side in (first, other)]
    if plain[0].equals(first.keys) and plain[1].equals(other.keys):
        return
    alone = np.flatnonzero(partners == NO_ROW), _unpicked(partners, len(other.keys))
    ours, theirs = (
        _picked(keys, rows).append_column(name, pa.array(rows))
        for keys, rows, name in zip(plain, alone, "lr", strict=True)
    )
    if pairs := theirs.join(ours, first.keys.column_names, None, "inner"):
        pair = pairs.sort_by([("l", "ascending"), ("r", "ascending")])[:1].to_pylist()[0]
        raise ValueError(
            f"{first.read.stored.source_of(pair['l'])} and "
            f"{other.read.stored.source_of(pair['r'])}: "
            f"the {_alike(first, pair['l'], other, pair['r'])}"
        )


def _outer(engine: Engine, sides: Sequence[_Keyed]) -> Matching:
    for side in sides:
        side.refuse_repeats(engine)
    first, *others = sides
    keys, rows, doubts = first.keys, [np.arange(len(first.keys))], []
    for other in others:
        partners = engine.partners(keys, other.keys)
        assert partners is not None
        new = _unpicked(partners, len(other.keys))
        if (judged := partners[: len(first.keys)]).max() == NO_ROW:
            doubts.append(f"no key pairs; {_unpaired(first, other, judged)}")
        _refuse_respelled_keys(first, other, judged)
        rows = [np.append(side_rows, np.full(len(new), NO_ROW)) for side_rows in rows]
        rows.append(np.append(partners, new))
        keys = pa.concat_tables([keys, _picked(other.keys, new)])
    return Matching([*rows], keys, doubts)
