"""What a search found. It is plain data, which is saved with the state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

WORSE, MISCALIBRATED, HARD = KINDS = "worse", "miscalibrated", "hard"


class Found(NamedTuple):
    score: str
    slice: str
    rows: int
    metric: str
    value: float
    reference: float  # the baseline's in this slice, or else the model's on the other rows
    p_value: float
    kind: str  # one of KINDS


class Search(NamedTuple):
    columns: Sequence[str]
    found: Sequence[Found]  # by model, and worst first
    obstacle: str = ""  # why some or all of it could not be done
    notes: Sequence[str] = ()

    def merged(self) -> Search:
        why = "reports were merged, and a search needs all rows at once; evaluate them in one job"
        return Search(self.columns, (), why)

    def dump(self) -> list[Any]:
        # JSON has no infinity.
        rows = [[*finding[:4], *map(repr, finding[4:7]), finding.kind] for finding in self.found]
        return [list(self.columns), rows, self.obstacle, list(self.notes)]

    @staticmethod
    def restore(saved: Any) -> Search:
        columns, rows, obstacle, notes = saved
        findings = [Found._make([*row[:4], *map(float, row[4:7]), *row[7:]]) for row in rows]
        texts = [*columns, obstacle, *notes, *(finding.slice for finding in findings)]
        if (
            not columns
            or {*map(type, texts)} != {str}
            or {type(finding.rows) for finding in findings} - {int}
        ):
            raise ValueError("its found slices are malformed")
        return Search(columns, findings, obstacle, notes)
