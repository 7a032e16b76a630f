"""A report in a screenful: the verdict, and then the rows that matter most."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pymetrics._jobs.analysis.comparison import EQUIVALENT, IDENTICAL, TOO_FEW, UNCLEAR, WORSE
from pymetrics._jobs.analysis.found_slices import search_leads
from pymetrics._jobs.analysis.results import Candidate, Results
from pymetrics._jobs.render import texts
from pymetrics._jobs.render.blocks import Block, Lead, Line, Listing, note_blocks
from pymetrics._jobs.render.grid import weakest
from pymetrics._jobs.render.leaderboard import leaderboard_listing
from pymetrics._jobs.render.parts import Cell
from pymetrics._jobs.render.texts import Row, select
from pymetrics._jobs.render.views.registry import view_of
from pymetrics._jobs.slicing.keys import as_record
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import BEST_COLUMNS, Task
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric, find_metric
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import shortened

MOST_ROWS = 20  # of a slicing
_MOST_CLASSES = 40
_NAMES = ("model", "slice", "class", "metric", "verdict")
_KEYS = ("model", "slice", "class", "threshold", "metric")
_UNDECIDED = (UNCLEAR, EQUIVALENT, IDENTICAL, TOO_FEW)
_ALL_OF_IT = "--format csv and --out give every row."


def digest(results: Results) -> list[Block]:
    """Of several candidates, only the best has its verdict and differences here."""
    state, table = results.state, results.table and results.table.rows
    task, notes = task_of(state.job), results.beside_leads(results.notes)
    blocks: list[Block] = list(filter(None, [leaderboard_listing(results)]))
    blocks += [Lead(own.verdict.headline, own.verdict.sentences) for own in results.candidates[:1]]
    blocks += note_blocks(note for note in notes if note.blocks)
    has_best = results.min_precision is not None
    if results.candidates:
        blocks += [_best(task, table)] if has_best else []
        blocks += _differences(task, results.candidates[0])
    else:
        blocks += [*search_leads(state), *_table(task, state, table)]
    if has_best and state.job.weight is not None:
        blocks.append("What a threshold flags is a sum of weights, not a number of rows.")
    if not results.candidates and state.job.intervals:
        blocks.append(f"In brackets are {texts.level_text(task)} confidence intervals.")
    if results.candidates[1:] or any(isinstance(own, Listing) and own.footnotes for own in blocks):
        blocks.append(_ALL_OF_IT)
    return [*blocks, *note_blocks(note for note in notes if not note.blocks)]


def _listing(task: Task, columns: Sequence[str], lines: Sequence[Line]) -> Listing:
    headings = {name: texts.heading(task, name) for name in columns}
    return Listing("", headings, lines, _NAMES, _KEYS, [COLUMNS, ["support"]])


def _cells(task: Task, row: Row, columns: Sequence[str]) -> dict[str, Cell]:
    return {
        name: Cell(
            shortened(texts.value_text(task, row, name)), note=texts.interval_text(row, name)
        )
        for name in columns
    }


def _table(task: Task, state: JobState, table: pa.Table) -> Iterator[Listing]:
    layout = view_of(task).shown(state)
    columns = ["rows", *layout.terminal, *(n for n in BEST_COLUMNS if n in table.column_names)]
    varying = [name for name in columns if _varies(task, name)]
    lines: list[Line] = []
    totals, footnotes = [], list[str]()
    for model in state.job.models:
        lines += [{}] if lines else []
        names, own = {"model": Cell(shortened(model))}, select(table, score=model)
        for slicing in [(), *state.job.by]:
            rows = select(own, slice_by=as_record(slicing))
            rows = _fewer_classes(task, rows, varying, slicing, footnotes)
            rows = _fewer_slices(task.metric(layout.by_slice[0]), rows, slicing, footnotes)
            for _, group in groupby(rows.to_pylist(), itemgetter("slice_value")):
                first, *others = group
                names["slice"] = Cell(texts.slice_of_row(first))
                lines.append(names | _cells(task, first, columns))
                lines += [_cells(task, row, varying) for row in others if varying]
                if not slicing and all(first[name] is not None for name in layout.terminal_totals):
                    totals.append(names | _cells(task, first, layout.terminal_totals))
                names = {}
    main = _listing(task, ["model", "slice", *columns], lines)
    yield main._replace(footnotes=list(dict.fromkeys(footnotes)))
    if totals and layout.terminal_totals:
        yield _listing(task, ["model", "slice", *layout.terminal_totals], totals)


def _varies(task: Task, column: str) -> bool:
    """Among the rows of one slice."""
    metric = find_metric(column, task.sources)
    return task.source(metric).by_position if metric else column not in ("rows", *BEST_COLUMNS)


def _fewer_classes(
    task: Task, rows: pa.Table, varying: Sequence[str], slicing: Slicing, footnotes: list[str]
) -> pa.Table:
    """Without those that a slice lacks. Of many, the weakest on all rows, and none in slices."""
    if "class" not in varying:
        return rows
    metrics = [name for name in varying if find_metric(name, task.sources)]
    metric = task.metric("f1" if "f1" in metrics else metrics[0])
    is_average = rows["class"].is_null()
    is_present = pc.invert(pc.is_nan(rows[metric.name]).fill_null(False))
    classes, shown = rows.filter(pc.and_not(is_present, is_average)), pc.or_(is_present, is_average)
    if len(classes) <= (MOST_ROWS if slicing else _MOST_CLASSES):
        return rows.filter(shown)
    if slicing:
        footnotes.append(f"By {_named(slicing)}, only the macro averages are shown.")
        return select(rows, average="macro")
    footnotes.append(
        f"Past {_MOST_CLASSES} classes, only the {MOST_ROWS} with the worst {metric.label} on all "
        "rows are shown."
    )
    places = weakest(classes, metric, "support" if "support" in varying else "rows")[:MOST_ROWS]
    return pa.concat_tables([classes.take(places), rows.filter(is_average)])


def _fewer_slices(
    metric: Metric, rows: pa.Table, slicing: Slicing, footnotes: list[str]
) -> pa.Table:
    """If they do not all fit, the weakest, worst first."""
    codes = rows["slice_value"].combine_chunks().dictionary_encode("encode").indices.to_numpy()
    ranked = rows.append_column("code", pa.array(codes))
    if "average" in rows.column_names:
        ranked = select(ranked, average="macro")
    count = int(codes.max(initial=0)) + 1
    most = max(MOST_ROWS * count // max(len(ranked), 1), 1)
    if count <= most + 1:
        return rows
    worst = ranked["code"].take(weakest(ranked, metric, "rows")).unique().to_numpy()[:most]
    footnotes.append(
        f"By {_named(slicing)}, {counted(len(worst), 'slice')} with the "
        f"{'highest' if metric.direction < 0 else 'lowest'} {metric.label} "
        f"{'is' if len(worst) == 1 else 'are'} shown, and {count - len(worst):,} more are not."
    )
    return rows.take(np.concatenate([np.flatnonzero(codes == code) for code in worst]))


def _named(slicing: Slicing) -> str:
    return " and ".join(map(shortened, slicing))


def _best(task: Task, table: pa.Table) -> Listing:
    """The threshold that `--min-precision` chose for each model on all rows."""
    totals = {row["score"]: row for row in select(table, slice_by="").to_pylist()}
    lines = [
        {"model": Cell(shortened(model)), **_cells(task, row, BEST_COLUMNS)}
        for model, row in totals.items()
    ]
    return _listing(task, ["model", *BEST_COLUMNS], lines)


def _differences(task: Task, candidate: Candidate) -> Iterator[Listing]:
    """Every metric on all rows, and by slice the one that decides."""
    model = candidate.verdict.score
    whose = f"{shortened(model)}: " if len(task.job.candidates) > 1 else ""

    def listing(title: str, keys: Sequence[str], rows: Sequence[Row], kinds: list[str]) -> Listing:
        """`kinds` has the verdict of every row, shown or not."""
        columns = [*keys, "verdict", "baseline", "value", "difference", "interval", "p"]
        headings = dict(zip(columns, columns, strict=True))
        headings |= {"baseline": shortened(str(task.job.baseline), 14), "p": "adjusted p"}
        headings |= {"value": shortened(model, 14)}
        headings |= {"interval": f"{texts.level_text(task)} interval"}
        rest = Counter(kinds) - Counter(row["verdict"] for row in rows)
        more = [f"{count:,} {kind}" for kind, count in rest.items()]
        footnotes = [f"Not shown: {listed(more, most=len(more))}."] if more else []
        lines, spare = [_difference(task, row) for row in rows], [["p"], ["rows"]]
        title = f"{whose}{title}" if whose else title[0].upper() + title[1:]
        return Listing(title, headings, lines, _NAMES, _KEYS, spare, footnotes, "slice" in keys)

    if totals := candidate.totals:
        rows = totals
        if len(totals) > MOST_ROWS:  # many classes or thresholds
            places = [r for r in totals[1:] if r["class"] is not None or r["threshold"] is not None]
            clear = [row for row in places if row["verdict"] not in _UNDECIDED]
            clear.sort(key=lambda row: (row["verdict"] != WORSE, -abs(row["difference"])))
            plain = [r for r in totals[1:] if r["class"] is None and r["threshold"] is None]
            rows = [totals[0], *plain, *clear[:MOST_ROWS]]
        title = f"on all {counted(totals[0]['rows'], 'row')}"
        yield listing(title, ["metric"], rows, [row["verdict"] for row in totals])
    by_slicing = [(own, select(candidate.slices, slice_by=as_record(own))) for own in task.job.by]
    details = []
    for slicing, slices in (own for own in by_slicing if len(own[1])):
        kinds = slices["verdict"].to_pylist()
        if len(slices) > MOST_ROWS:
            slices = slices.filter(~pc.field("verdict").isin(_UNDECIDED))[:MOST_ROWS]
        title = f"by {_named(slicing)}, in {texts.metric_name(task, totals[0])}"
        own = listing(title, ["slice", "rows"], slices.to_pylist(), kinds)
        details.append(own._replace(is_detail=WORSE not in kinds))
    if harmed := candidate.other_losses:
        title, kinds = "slices that are worse in another metric", [WORSE] * len(harmed)
        own = listing(title, ["slice", "metric"], harmed[:MOST_ROWS], kinds)
        headings = {name: text for name, text in own.headings.items() if name != "verdict"}
        details.append(
            own._replace(headings=headings, spare=[["p"], ["interval"]], is_detail=False)
        )
    yield from sorted(details, key=lambda own: own.is_detail)


def _difference(task: Task, row: Row) -> Line:
    names = "value", "baseline", "difference", "interval"
    entries = dict(zip(names, texts.change_texts(row), strict=True))
    entries |= {"slice": texts.slice_of_row(row), "rows": f"{row['rows']:,}"}
    entries |= {"metric": texts.metric_name(task, row), "verdict": texts.verdict_text(task, row)}
    entries |= {"p": texts.p_value_text(row["p_adjusted"])}
    return {name: Cell(text) for name, text in entries.items()}
