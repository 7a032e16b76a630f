"""The leaderboard, as the terminal and the page show it."""

from __future__ import annotations

from pymetrics._jobs.analysis.criteria import deciding_metric
from pymetrics._jobs.analysis.results import Results
from pymetrics._jobs.render import texts
from pymetrics._jobs.render.blocks import Listing
from pymetrics._jobs.render.parts import Cell
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.text import metric_text
from pymetrics._runtime.escaping import shortened

_TIED = {True: "yes", False: "no", None: "-"}


def leaderboard_listing(results: Results) -> Listing | None:
    if results.leaderboard is None:
        return None
    job, task = results.state.job, task_of(results.state.job)
    metric = deciding_metric(results.state)
    outcomes = {own.verdict.score: own.verdict.outcome for own in results.candidates}
    name = f"macro {metric.label}" if task.has_class_values(metric) else metric.label
    headings = {"rank": "rank", "name": "model", "value": name}
    headings |= {
        "interval": f"{texts.level_text(task)} interval",
        "tied": f"tied with the {'best' if metric.direction else 'highest'}",
    }
    if job.baseline is not None:
        headings["verdict"] = f"against {shortened(job.baseline, 14)}"
    lines = []
    for row in results.leaderboard.to_pylist():
        ends = {f"{metric.name}_{end}": row[end] for end in ("ci_low", "ci_high")}
        entries = {
            "rank": str(row["rank"] or "-"),
            "name": shortened(row["score"]),
            "value": metric_text(metric, row["value"]),
            "interval": texts.interval_text(ends | {metric.name: row["value"]}, metric.name),
            "tied": _TIED[row["tied_with_best"]],
            "verdict": outcomes.get(row["score"], ""),
        }
        lines.append({column: Cell(entries[column]) for column in headings})
    title = f"Leaderboard by {name}, the {'lowest' if metric.direction < 0 else 'highest'} first"
    return Listing(title, headings, lines, ("name", "tied", "verdict"), ("rank", "name"))
