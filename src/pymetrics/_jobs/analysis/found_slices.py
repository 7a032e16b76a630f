"""What the search for slices found, as a table and in sentences."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from pymetrics._jobs.render.blocks import Lead
from pymetrics._jobs.render.parts import counted
from pymetrics._jobs.search.found import Found, Search
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import metric_text
from pymetrics._runtime.escaping import shortened


def found_table(search: Search | None) -> pa.Table:
    if not search:
        raise ValueError("no slices were searched; evaluate with find_slices (--find-slices)")
    if search.obstacle:
        raise ValueError(f"no slices could be searched, since {search.obstacle}")
    types = [pa.string(), pa.string(), pa.int64(), pa.string(), *[pa.float64()] * 3, pa.string()]
    schema = pa.schema(zip(Found._fields, types, strict=True))
    return pa.Table.from_pylist([own._asdict() for own in search.found], schema)


def found_in(state: JobState, model: str) -> list[Found]:
    return [own for own in state.search.found if own.score == model] if state.search else []


def search_sentences(state: JobState, model: str) -> Iterator[str]:
    if not (search := state.search):
        return
    task, baseline = task_of(state.job), state.job.baseline
    for own in found_in(state, model):
        metric = task.metric(own.metric)
        value, reference = (metric_text(metric, v) for v in (own.value, own.reference))
        yield (
            f"In {own.slice} ({counted(own.rows, 'row')}), its {metric.label} is {value}, against "
            f"{reference} {f'for {shortened(baseline)}' if baseline else 'on the other rows'}."
        )
    if found_in(state, model):
        return
    if search.obstacle:
        yield f"No slices could be searched, since {search.obstacle}."
    else:
        yield (
            f"A search of {counted(len(search.columns), 'column')} found no slice in which it is "
            f"clearly worse than {shortened(baseline) if baseline else 'elsewhere'}"
            f"{', beyond any loss on all rows' if baseline else ''}; a small one may be missed."
        )


def search_leads(state: JobState) -> Iterator[Lead]:
    """For a report without a verdict."""
    for model in state.job.models if state.search else ():
        found, name = found_in(state, model), shortened(model)
        headline = (
            f"{name} is weak in {found[0].slice}" if found else f"No weak slice of {name} is known"
        )
        yield Lead(headline, list(search_sentences(state, model)))
