"""Finding a job's columns among those a source has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

_MOST_LISTED = 60


class Layout(NamedTuple):
    positions: dict[str, int]
    constants: dict[str, str | None]  # from `key=value` folders


def candidates(name: str, available: Sequence[str]) -> list[int]:
    """Where `name` stands: as written if it does, else in any letter case and padding."""
    exact = [index for index, other in enumerate(available) if other == name]
    return exact or [index for index, other in enumerate(available) if _fold(other) == _fold(name)]


def locate(
    origin: str,
    wanted: Sequence[str],
    available: Sequence[str],
    partition: Mapping[str, str | None] | None = None,
) -> Layout:
    layout = Layout({}, {})
    keys, values = list(partition or {}), list((partition or {}).values())
    missing = []
    for name in wanted:
        in_data = candidates(name, available)
        found = in_data or candidates(name, keys)
        if len(found) > 1:
            raise ValueError(
                f"{origin}: {len(found)} columns are named {name!r}; rename all but one"
            )
        if in_data:
            layout.positions[name] = found[0]
        elif found:
            layout.constants[name] = values[found[0]]
        else:
            missing.append(name)
    if missing:
        raise ValueError(
            f"{origin}: there is no column {' or '.join(map(repr, missing))}; "
            f"the columns are {_listing([*available, *keys])}"
        )
    if not layout.positions:
        raise ValueError(f"{origin}: every named column is a folder's key, and none is in the file")
    return layout


def _fold(name: str) -> str:
    return normalize("NFC", name).strip().casefold()


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:_MOST_LISTED]) or "none"
    return shown + (f" and {len(names) - _MOST_LISTED} more" if names[_MOST_LISTED:] else "")
