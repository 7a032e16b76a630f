"""A job's examples as a table."""

from __future__ import annotations

import pyarrow as pa

from pymetrics._jobs.examples import BROKEN, FIXED, WORST, Examples
from pymetrics._jobs.state.store import JobState

_FIXED_COLUMNS = ("score", "kind", "count", "file", "row", "label", "prediction", "baseline")


def groups_of(state: JobState, examples: Examples) -> list[tuple[str, str]]:
    """Each model and kind, in the order of every output."""
    kinds = (BROKEN, FIXED) if state.job.baseline else (WORST,)
    return [(model, kind) for model in state.job.candidates for kind in kinds]


def shown_names(state: JobState, examples: Examples) -> list[str]:
    """A query's id comes first."""
    return list(dict.fromkeys([*filter(None, [state.job.query]), *examples.show]))


def example_table(state: JobState) -> pa.Table:
    if (examples := state.examples) is None:
        raise ValueError(
            "this report has no examples; evaluate with examples (--examples). No saved or pickled "
            "report holds them, and a merged one only if all its parts have the same"
        )
    rows = [
        (*which, examples.counts.get(which), *one.order[2:4], *one[1:4], *one.shown)
        for which in groups_of(state, examples)
        for one in examples.best.get(which, ())
    ]
    shown = [f"{n} (shown)" if n in _FIXED_COLUMNS else n for n in shown_names(state, examples)]
    text, whole = pa.string(), pa.int64()
    kinds = [text, text, whole, text, whole, None, None, None, *[text] * len(shown)]
    columns = (pa.array([row[at] for row in rows], kind) for at, kind in enumerate(kinds))
    table = pa.table(list(columns), names=[*_FIXED_COLUMNS, *shown])
    return table if state.job.baseline else table.drop_columns("baseline")
