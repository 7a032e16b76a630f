"""The rows that a model got most wrong, broke or fixed, as sections and as a table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

import pyarrow as pa

from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.results import JobResults
from pymetrics._jobs.analysis.texts import value_text
from pymetrics._jobs.document.blocks import Cell, Grid, Section
from pymetrics._jobs.examples import BROKEN, FIXED, WORST, Example, Examples, Value
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.metrics import metric_named
from pymetrics._runtime.escaping import shortened

_FIXED_COLUMNS = ("score", "kind", "count", "file", "row", "label", "prediction", "baseline")


def example_sections(results: JobResults, longest: int) -> Iterator[Section]:
    """They follow where a model is worse. Those of all candidates but the best are folded."""
    state, best = results.state, [each.verdict.score for each in results.candidates[:1]]
    if not (examples := state.examples):
        return
    what, baseline = task_of(state.job).counts_what, shortened(state.job.baseline or "")
    for model, kind in _groups(state):
        name, rows = shortened(model), examples.best.get((model, kind), [])
        count = examples.counts.get((model, kind))
        if kind == WORST:
            title = f"The worst {what} of {name}"
            title += "" if count is None else f", which gets {count:,} of {state.rows:,} wrong"
        else:
            verb = "broke" if kind == BROKEN else "fixed"
            title = f"Against {baseline}, {name} {verb} {count or 0:,} of {state.rows:,} {what}"
            title += "; the largest changes come first" if rows[1:] else ""
        if (thresholds := state.job.thresholds.get(model, ()))[1:]:
            title += f" (at the threshold {thresholds[0]:.6g})"
        grids = [_grid(state, model, _shown_names(state, examples), rows, longest)] if rows else []
        yield Section(title, [*grids], is_folded=bool(best) and model not in best)


def _grid(
    state: JobState, model: str, shown: Sequence[str], rows: Sequence[Example], longest: int
) -> Grid:
    def cell(value: Value) -> Cell:
        if isinstance(value, float):
            return Cell(value_text(metric_named("mean", "mean"), value), kind="number")
        return Cell("-" if value is None else shortened(value, longest), kind="name")

    job, files = state.job, [row.order[2] for row in rows]
    paths = state.ledger.by_path
    if len({*map(os.path.basename, paths)}) == len(paths):
        files = [*map(os.path.basename, files)]
    measure = f"{deciding_metric(state).label} of " if job.query else ""
    columns: dict[str, tuple[str, Sequence[Value]]] = {
        "file": ("file", files if len(paths) > 1 else [None]),
        "row": (
            " or ".join(sorted({row.order[4] for row in rows})),
            [str(row.order[3]) for row in rows],
        ),
        "label": (job.label or "labels", [row.label for row in rows]),
        "baseline": (f"{measure}{job.baseline}", [row.baseline for row in rows]),
        "prediction": (f"{measure}{model}", [row.prediction for row in rows]),
    }
    columns = {key: column for key, column in columns.items() if {*column[1]} != {None}}
    others = tuple(f"{other}: " for other in job.models if other not in (model, job.baseline))
    for at, name in enumerate(shown):
        if name.startswith(others):  # as each model's own file gives them
            continue
        values, plain = [row.shown[at] for row in rows], name.partition(": ")[2]
        twins = (
            key
            for key, own in columns.items()
            if own[0].endswith(f": {plain}") and own[1] == values
        )
        twin = next(twins, None)
        columns[twin or f"shown {at}"] = plain if twin else name, values
    lines = [{key: cell(own[at]) for key, (_, own) in columns.items()} for at in range(len(rows))]
    texts = [key for key, first in lines[0].items() if first.kind == "name" and key != "row"]
    return Grid({key: shortened(name) for key, (name, _) in columns.items()}, lines, texts=texts)


def _groups(state: JobState) -> list[tuple[str, str]]:
    """Each model and kind, in the order of every output."""
    kinds = (BROKEN, FIXED) if state.job.baseline else (WORST,)
    return [(model, kind) for model in state.job.candidates for kind in kinds]


def _shown_names(state: JobState, examples: Examples) -> list[str]:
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
        for which in _groups(state)
        for one in examples.best.get(which, ())
    ]
    shown = [f"{n} (shown)" if n in _FIXED_COLUMNS else n for n in _shown_names(state, examples)]
    text, whole = pa.string(), pa.int64()
    kinds = [text, text, whole, text, whole, None, None, None, *[text] * len(shown)]
    columns = (pa.array([row[at] for row in rows], kind) for at, kind in enumerate(kinds))
    table = pa.table(list(columns), names=[*_FIXED_COLUMNS, *shown])
    return table if state.job.baseline else table.drop_columns("baseline")
