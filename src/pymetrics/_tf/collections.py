"""Named lists of values and update ops, for the whole process."""

from __future__ import annotations

from typing import Any

_collections: dict[str, list[Any]] = {}


def names(given: object, argument: str) -> list[str]:
    if given is None:
        return []
    if not isinstance(given, (list, tuple)) or not all(isinstance(name, str) for name in given):
        raise ValueError(f"{argument} must be a list or tuple of names, but is {given!r}")
    return list(dict.fromkeys(given))


def add(homes: list[str], item: object) -> None:
    for name in homes:
        _collections.setdefault(name, []).append(item)


def get_collection(name: str) -> list[Any]:
    """What was added under `name` through `metrics_collections` or `updates_collections`."""
    return list(_collections.get(name, ()))


def clear_collection(name: str) -> None:
    """Empty the collection, which otherwise keeps its metrics and their batches alive."""
    _collections.pop(name, None)
