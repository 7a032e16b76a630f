"""Which rows of a CSV file are data, and on which lines they stand."""

from __future__ import annotations

import re
from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from pymetrics._jobs.reading.casting import first_true
from pymetrics._jobs.reading.chunk import Place
from pymetrics._jobs.reading.csv_header import Header
from pymetrics._jobs.reading.csv_numbers import PADDING

_BLANK = r"^(?:[ \t\x1a]|\xc2\xa0)*$"
_TOTALS = re.compile(rb"\s*(grand |sub)?(totals?|sum):?\s*", re.IGNORECASE)


class RowTracker:
    """Follows the parser through one file. Cells are bytes, and every column is present."""

    def __init__(self, origin: str, header: Header, score_position: int) -> None:
        self._origin = origin
        self._header = header
        self._score_position = score_position
        self._records = 0  # that the parser has delivered
        self._skipped: list[int] = []  # for each line it skipped, the records before that line
        self._inner_breaks = 0

    def on_wrong_width(self, row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(PADDING + self._header.separator):
            self._skipped.append(row.number - 1 - len(self._skipped))
            return "skip"
        return "error"

    def data_rows(self, records: pa.RecordBatch) -> tuple[pa.RecordBatch, Place]:
        place = self._place(records)
        blank = self._blank_rows(records)
        if len(blank):
            keep = np.ones(len(records), bool)
            keep[blank] = False
            records = records.filter(keep)
            place = place._replace(numbers=np.asarray(place.numbers)[keep])
        return records, place

    def _place(self, records: pa.RecordBatch) -> Place:
        indices = np.arange(self._records, self._records + len(records), dtype=np.int64)
        self._records += len(records)
        lines = indices + (self._header.last_line + 1 + self._inner_breaks)
        if self._skipped:
            lines += np.searchsorted(self._skipped, indices, "right")
        place = Place(self._origin, lines, "line")
        multiline = {at: c for at, c in enumerate(records.columns) if _may_hold_line_break(c)}
        for entries in multiline.values():
            breaks = pc.count_substring_regex(entries, r"\r\n?|\n").to_numpy()
            lines += np.cumsum(breaks) - breaks
            self._inner_breaks += int(breaks.sum())
        for position, entries in multiline.items():
            self._refuse_swallowed_rows(entries, position, place)
        return place

    def _refuse_swallowed_rows(self, entries: pa.Array, position: int, place: Place) -> None:
        """To the parser, a stray quote opens one long entry that holds the rows after it."""
        separator = re.escape(self._header.separator)
        fields = [rf"[^{separator}\r\n]*"] * len(self._header.names)
        fields[self._score_position] = r" *[+-]?[.,]?\d[\d.,eE+-]* *"
        whole_row = rf"[\r\n]{separator.join(fields)}(?:[\r\n]|$)"
        # A quote in the same column of the next row closes it, and two rows pass for one.
        rest = "".join(separator + field for field in fields[position + 1 :])
        two_halves = rf"{rest}[\r\n]+{separator.join(fields[: position + 1])}$"
        index = first_true(pc.match_substring_regex(entries, f"{whole_row}|{two_halves}"))
        if index is not None:
            cause = "a quote opens here and takes in the rows below; close or remove it"
            raise place.error(index, None, cause)

    def _blank_rows(self, records: pa.RecordBatch) -> NDArray[np.intp]:
        scores = records.column(self._score_position)
        # A cheap first pass: a blank entry is empty, or starts with padding.
        offsets = np.frombuffer(scores.buffers()[1], np.int32, len(scores) + 1, 4 * scores.offset)
        suspect = offsets[1:] == offsets[:-1]
        if offsets[-1]:
            first_bytes = np.frombuffer(scores.buffers()[2], np.int8).take(
                offsets[:-1], mode="clip"
            )
            suspect |= first_bytes <= ord(" ")
        rows = np.flatnonzero(suspect)
        for entries in [scores, *records.columns]:
            if len(rows):
                blank = pc.match_substring_regex(entries.take(rows), _BLANK)
                rows = rows[blank.to_numpy(zero_copy_only=False)]
        return rows


def _may_hold_line_break(entries: pa.Array) -> bool:
    data = np.frombuffer(entries.buffers()[2] or b"", np.uint8)
    return bool(data.min(initial=255) <= ord("\r"))


def refuse_totals_row(records: pa.RecordBatch, place: Place, sliced: Container[int | None]) -> None:
    """Stop at a file's last row if it opens with a word like "Total", as no other row does.

    In the `sliced` columns, which the job slices by, that word is a value.
    """
    position, entries = next(pair for pair in enumerate(records.columns) if pair[1][-1].as_py())
    if position in sliced:
        return
    if _TOTALS.fullmatch(entries[-1].as_py()) and pc.equal(entries, entries[-1]).true_count == 1:
        raise place.error(len(records) - 1, None, "this is a totals row; remove it")
