"""What the search for slices found, as a table and in sentences."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from pymetrics._jobs.analysis.texts import value_text
from pymetrics._jobs.document.blocks import Lead
from pymetrics._jobs.search.found import HARD, MISCALIBRATED, WORSE, Found, Search
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import shortened

_HEADLINES = {
    WORSE: "{model} is worse in {slice}",
    MISCALIBRATED: "{model} is miscalibrated in {slice}",
    HARD: "For {model}, {slice} is harder to predict",
}
_MISCALIBRATED_AMONG = {"precision": " of the higher scores", "npv": " of the lower scores"}


def found_table(search: Search | None) -> pa.Table:
    if not search:
        raise ValueError("no slices were searched; evaluate with find_slices (--find-slices)")
    if search.obstacle:
        raise ValueError(f"no slices could be searched, since {search.obstacle}")
    types = [pa.string(), pa.string(), pa.int64(), pa.string(), *[pa.float64()] * 3, pa.string()]
    schema = pa.schema(zip(Found._fields, types, strict=True))
    return pa.Table.from_pylist([finding._asdict() for finding in search.found], schema)


def found_in(state: JobState, model: str) -> list[Found]:
    found = state.search.found if state.search else ()
    return [finding for finding in found if finding.score == model]


def search_sentences(state: JobState, model: str) -> Iterator[str]:
    if not (search := state.search):
        return
    task, name, slices = task_of(state.job), shortened(model), found_in(state, model)
    baseline = state.job.baseline and shortened(state.job.baseline)
    for one in slices:
        metric, place = task.metric(one.metric), f"{one.slice} ({counted(one.rows, 'row')})"
        value, reference = (value_text(metric, v) for v in (one.value, one.reference))
        if one.kind == MISCALIBRATED:
            yield (
                f"In {place}, the {metric.label}{_MISCALIBRATED_AMONG.get(one.metric, '')} is "
                f"{value}, but on the other rows the same scores of {name} give {reference}."
            )
        else:
            yield (
                f"In {place}, {'which is harder to predict, ' if one.kind == HARD else ''}the "
                f"{metric.label} of {name} is {value}, against {reference} "
                f"{f'for {baseline}' if baseline else 'on the other rows'}."
            )
    if slices:
        return
    if search.obstacle:
        yield f"No slices could be searched for {name}, since {search.obstacle}."
    else:
        yield (
            f"A search of {counted(len(search.columns), 'column')} found no slice in which {name} "
            f"{_sought(state)}; a small one may be missed."
        )


def _sought(state: JobState) -> str:
    task = task_of(state.job)
    metric = task.metric(str(task.searched_metric))
    if baseline := state.job.baseline:
        worse = "worse" if metric.direction else "lower"
        return f"is clearly {worse} than {shortened(baseline)}, beyond any loss on all rows"
    worse = f"has a {'higher' if metric.direction < 0 else 'lower'} {metric.label}"
    return f"is miscalibrated or {worse}" if metric.name == "roc_auc" else worse


def search_leads(state: JobState) -> Iterator[Lead]:
    """For a report without a verdict."""
    if not state.search:
        return
    for model in state.job.candidates:
        name = shortened(model)
        if slices := found_in(state, model):
            headline = _HEADLINES[slices[0].kind].format(model=name, slice=slices[0].slice)
        elif state.search.obstacle:
            headline = f"The search for slices has no result for {name}"
        else:
            headline = f"No slice was found in which {name} {_sought(state)}"
        yield Lead(headline, list(search_sentences(state, model)))
