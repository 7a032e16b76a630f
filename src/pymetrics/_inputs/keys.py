"""Group keys: all integers, all booleans or all strings."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import count, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymetrics import _core
from pymetrics._inputs.arrays import Array, Data, as_stored, refuse_null_objects
from pymetrics._inputs.categories import Categories
from pymetrics._inputs.faults import refuse_missing

Key = int | bool | str


class Keys(NamedTuple):
    """Integers that broadcast over the data: the keys themselves, or codes into `names`."""

    ids: Array
    names: list[Key] | None

    def decode(self, ids: Array) -> list[Key]:
        """The keys for some of `ids`, which the kernel hands back as int64."""
        numbers: list[Any] = ids.astype(self.ids.dtype).tolist()
        return numbers if self.names is None else list(map(self.names.__getitem__, numbers))


class IndexedKeys(NamedTuple):
    """Each row's place in `keys` is its code, or the code's entry in `table`."""

    codes: Array
    table: NDArray[np.uint32] | None
    keys: list[Key]


def numbered(keys: Collection[Any], numbers: dict[Any, int]) -> NDArray[np.uint32]:
    """Their entries of `numbers`, in which each new one gets the next."""
    try:
        return np.fromiter(map(numbers.__getitem__, keys), np.uint32, len(keys))
    except KeyError:
        new = dict.fromkeys(filterfalse(numbers.__contains__, keys))
        numbers.update(zip(new, count(len(numbers))))
        return numbered(keys, numbers)


def _wrong_kind(name: str, kinds: str) -> TypeError:
    return TypeError(f"{name} must be all integers, all booleans or all strings, not {kinds}")


def read_keys(
    groups: Data, fit: Callable[[Array, str], Array], in_order: bool = False, name: str = "groups"
) -> Keys:
    """`fit` is that of their batch. With `in_order`, any names are distinct and ascend."""
    values = as_stored(groups, name)
    if not isinstance(values, Categories) and values.dtype == object:
        values = Categories.encode(values)
    if isinstance(values, Categories):
        kinds = values.kinds()
        if len(kinds) > 1 or not kinds <= {int, bool, str}:
            refuse_null_objects(values.decoded(), name, kinds)
            raise _wrong_kind(name, ", ".join(sorted(kind.__name__ for kind in kinds)))
        if in_order:
            values = values.in_order()
        ids, names = values.codes, values.values
    elif values.dtype.kind in "biu":
        ids, names = values, None
    elif values.size == 0:
        ids, names = np.zeros(values.shape, int), None
    else:
        refuse_missing(name, values != values, np.nan)  # how pandas marks a missing integer
        raise _wrong_kind(name, "floats")
    ids = fit(ids, name)
    if 0 in ids.strides:  # each repeated key is looked at once
        ids = ids[tuple(slice(None if stride else 1) for stride in ids.strides)]
    return Keys(ids, names)


def index_keys(keys: Keys) -> IndexedKeys:
    tabulated = _core.tabulate(keys.ids)
    if tabulated is not None:
        table, distinct = tabulated
        return IndexedKeys(keys.ids, table, keys.decode(distinct))
    codes, first_rows = _core.encode(keys.ids)
    return IndexedKeys(codes, None, keys.decode(keys.ids.flat[first_rows]))
