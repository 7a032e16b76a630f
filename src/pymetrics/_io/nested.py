"""From a matched column to the values that its name means: a field, an item, or agreeing copies."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._io.casting import first_true, quoted
from pymetrics._io.chunk import Place
from pymetrics._io.columns import ITEM, SQL_RECIPES, Match, listing, match

Steps = tuple[str | int, ...]  # fields and items


def is_list(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_list(kind)
        or pa.types.is_large_list(kind)
        or pa.types.is_fixed_size_list(kind)
        or pa.types.is_list_view(kind)
        or pa.types.is_large_list_view(kind)
    )


def descend(kind: pa.DataType, rest: str) -> tuple[Steps, pa.DataType, str]:
    """Follows a path such as `.a[0]` as far as it can: the steps, the type there, and the rest."""
    steps: list[str | int] = []
    while rest:
        kind = getattr(kind, "storage_type", kind)
        if (item := ITEM.match(rest)) and is_list(kind):
            steps.append(int(item[1]))
            kind, rest = kind.value_type, rest[item.end() :]
        elif rest[0] == "." and pa.types.is_map(kind):
            key = re.split(r"[.\[]", rest[1:])[0] if kind.item_type.num_fields else rest[1:]
            steps.append(key)
            kind, rest = kind.item_type, rest[1 + len(key) :]
        elif rest[0] == "." and pa.types.is_struct(kind) and (named := _field(kind, rest[1:])):
            field = kind.field(named.positions[0])
            steps.append(field.name)
            kind, rest = field.type, named.rest
        else:
            break
    return tuple(steps), getattr(kind, "storage_type", kind), rest


def _field(kind: pa.StructType, name: str) -> Match | None:
    if (at := kind.get_field_index(name)) >= 0:  # without a look at every other field
        return Match([at])
    named = match(name, (field.name for field in kind))
    return named if named and len(named.positions) == 1 else None


def steps_into(kind: pa.DataType, rest: str, origin: str, name: str) -> Steps:
    """The fields and indices that `rest`, the end of `name`, selects in a value of type `kind`."""
    steps, kind, rest = descend(kind, rest)
    if not rest:
        return steps
    if pa.types.is_struct(kind):
        holds = f"has the fields {listing([field.name for field in kind])}"
    elif kind in (pa.binary(), pa.string(), pa.large_string(), pa.string_view()):
        holds = f"holds text. To take apart lists or JSON written as text, use {SQL_RECIPES}"
    else:
        holds = f"holds {kind}"
    raise ValueError(f"{origin}: there is no column {name!r}; {name[: -len(rest)]!r} {holds}")


def follow(column: pa.Array, steps: Steps) -> pa.Array:
    """Null where any step finds nothing."""
    for step in steps:
        column = getattr(column, "storage", column)
        if isinstance(step, int):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            places = np.cumsum(lengths, dtype=np.int64) - lengths + step
            column = column.flatten().take(pa.array(places, mask=lengths <= step))
        elif pa.types.is_map(column.type):
            column = pc.map_lookup(column, pa.scalar(step).cast(column.type.key_type), "last")
        elif not column.null_count:  # the kernel below takes time for every other field too
            column = column.field(step)
        else:
            column = pc.struct_field(column, [column.type.get_field_index(step)])
    return column


def one_of_copies(copies: Sequence[pa.Array], place: Place, name: str) -> pa.Array:
    first, *others = copies
    for other in (other for other in others if not other.equals(first)):
        repeated = f"{len(copies)} columns are named {name!r}"
        try:
            a, b = (pc.utf8_trim_whitespace(c.cast(pa.large_string())) for c in (first, other))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise ValueError(f"{place.origin}: {repeated}; rename all but one") from None
        differ = pc.coalesce(pc.not_equal(a, b), pc.xor(a.is_null(), b.is_null()))
        if (index := first_true(differ)) is not None:
            values = f"{quoted(a[index].as_py())} and {quoted(b[index].as_py())}"
            raise place.error(index, None, f"{repeated}, and hold {values}; rename all but one")
    return first
