"""`Note`: what a reader of a report's numbers must know."""

from __future__ import annotations

from typing import NamedTuple

# The kinds that Python also gives as warnings: while a job counts, and when its table is made.
SPELLING, LABELS, INPUT = WARNED_IN_JOB = "spelling", "labels", "input"
REVERSED, CONFIDENCE, LACKING, WITHHELD, IN_SAMPLE = WARNED_IN_TABLE = (
    "reversed scores",
    "confidence",
    "missing predictions",
    "withheld",
    "in-sample thresholds",
)
FOUND_SLICE = "found slice"
BEYOND_NOISE = 3  # the standard errors that a note needs in order to block


class Note(NamedTuple):
    """One that `blocks` says that a number does not mean what it seems to.

    No model is then better by that number, and the gate refuses a rule that would pass on it.
    """

    kind: str
    model: str | None  # None if it is about all
    text: str
    blocks: bool = False

    def __str__(self) -> str:
        return self.text
