"""A chunk's labels and scores as matrices, with a column for each label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._inputs.arrays import Array
from pymetrics._io import arrays
from pymetrics._io.casting import first_true
from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import listing, no_lists_error
from pymetrics._io.nested import is_list
from pymetrics._io.spelling import number_in
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.labels import BAD_LABEL, class_names, read_labels

_FLAGS, _NAMES = "lists of flags", "lists of names"


def has_weight(chunk: Chunk, weights: Array | None) -> Array:
    return np.ones(len(chunk), bool) if weights is None else weights != 0


def read_scores(chunk: Chunk, names: Sequence[str], width: int | None) -> Array:
    if len(names) == 1:
        return arrays.lists(chunk.numbers[names[0]], chunk.place, names[0], width)
    return np.stack([arrays.numbers(chunk.numbers[name], chunk.place, name) for name in names]).T


def are_narrow(chunk: Chunk, names: Sequence[str]) -> list[bool]:
    return [arrays.value_type(chunk.numbers[n]) in (pa.float16(), pa.float32()) for n in names]


def width_of(chunk: Chunk, name: str) -> int:
    """Of lists of flags, when nothing else tells how many labels there are."""
    if not is_list((column := chunk.numbers[name]).type):
        raise no_lists_error(chunk.place.origin, name)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    items = class_names(column.flatten(), chunk.place.of_items(lengths), name)
    used = sorted({items.values[code] for code in np.unique(items.codes).tolist()})
    width = int(lengths.max(initial=0))
    if width < 2 or any(number_in(text) not in (0, 1) for text in used):
        raise ValueError(
            f"{chunk.place.origin}, column {name!r}: its lists have items such as {listing(used)}; "
            "name all labels as classes (--classes), or if these are ids from the best down, pass "
            'task="ranking" (--task ranking)'
        )
    return width


def read_flags(
    chunk: Chunk, job: JobSpec, classes: Sequence[str], counted: Array, seen: Seen
) -> Array:
    """The job's labels. Each column stays in one piece, which is how the kernel reads fastest."""
    if len(job.labels) == 1:
        return read_lists(chunk, job.label, classes, counted, seen)
    return np.stack([read_labels(chunk, name, job) for name in job.labels]).T


def read_lists(
    chunk: Chunk, name: str, classes: Sequence[str], counted: Array, seen: Seen
) -> Array:
    """Each list has a 0 or 1 for each label, or else the labels that apply: by name or position."""
    column, place, width = chunk.numbers[name], chunk.place, len(classes)
    if not is_list(column.type):
        raise no_lists_error(place.origin, name)
    if column.null_count:
        raise place.error(first_true(column.is_null()) or 0, name, arrays.MISSING)
    lengths = pc.list_value_length(column).to_numpy()
    rows = np.arange(len(chunk), dtype=np.int32).repeat(lengths)
    items = column.flatten()
    items = items.cast(pa.int8()) if items.type == pa.bool_() else items
    texts = class_names(items, place.of_items(lengths), name)
    numbers = map(number_in, texts.values)
    flags = texts.look_up(
        [number if number in (0, 1) else BAD_LABEL for number in numbers], np.int8
    )

    def refuse(bad: Array, cause: str) -> None:
        if (bad := bad & counted).any():
            row = int(bad.argmax())
            raise place.error(row, name, f"the list {column[row].as_py()!r:.200} {cause}")

    def note(form: str, has_it: Array) -> None:
        if not seen[form, name]:
            seen.add((form, name), [place.compact().describe(int(has_it.argmax()), name)])

    def any_of(of_items: Array) -> Array:
        by_row = np.zeros(len(chunk), bool)
        by_row[rows[of_items]] = True
        return by_row

    # Three or more flags hold a repeat, which a list of names does not.
    has_others = any_of(flags == BAD_LABEL)
    are_flags = (lengths == width) & ~has_others & counted
    labels = np.zeros((len(chunk), width), np.int8)
    if are_flags.any():
        note(_FLAGS, are_flags)
        refuse(lengths != width, f"does not have a 0 or 1 for each of the {width} labels")
        refuse(has_others, "holds other values than 0 and 1, unlike other rows' lists")
        labels[are_flags] = flags[are_flags.repeat(lengths)].reshape(-1, width)
        return labels

    places = {label: at for at, label in enumerate(classes)}
    if not any(number_in(label) is not None for label in classes):
        places = {str(at): at for at in range(width)} | places
    columns = texts.look_up([places.get(text, -1) for text in texts.values], np.int32)
    refuse(
        any_of(columns < 0),
        f"has an item that is not among the labels, which are {listing(classes)}; name them in the "
        "order of their scores with classes (--classes)",
    )
    labels[rows, columns] = 1
    refuse(
        labels.sum(axis=1) < lengths,
        f"has a label twice; if it is meant to have a 0 or 1 for each label, it needs {width}",
    )
    if counted.any():
        note(_NAMES, counted)
        seen.add(("beyond flags", name), [bool((has_others & counted).any())])
        seen.add(("empty", name), [not lengths[counted].any()])
    return labels


def check_lists(seen: Seen, name: str) -> None:
    """A list that lacks some of its flags must not pass for the positions 0 and 1."""
    if not (of_names := min(seen[_NAMES, name], default="")):
        return
    if of_flags := min(seen[_FLAGS, name], default=""):
        raise ValueError(
            f"{of_names}: this list does not have a 0 or 1 for each label, as that at "
            f"{of_flags} has"
        )
    if not any(seen["beyond flags", name]) and not all(seen["empty", name]):
        raise ValueError(
            f"{of_names}: the lists hold only 0 and 1, but not one for each label. If those are "
            "positions, give the labels' names in their place"
        )
