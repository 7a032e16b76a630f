"""Charts over time, for slices that are dates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.analysis.by_slice import floats, times_of
from pymetrics._jobs.document.blocks import Block, Plot, Plots, Section
from pymetrics._jobs.render.grids import heading
from pymetrics._jobs.render.page.plots import Axis, Trace, plot_of
from pymetrics._jobs.render.views.base import View
from pymetrics._jobs.slicing.keys import Values, from_keys
from pymetrics._jobs.slicing.names import conditions
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.tasks.base import Task
from pymetrics._runtime.escaping import shortened

_MOST_LINES = 6  # the page has as many colours

Series = tuple[Floats, pa.Table]  # times that ascend, and a row for each


def over_time(
    view: View, slicing: Slicing, columns: Sequence[str], shaded: Sequence[str] = ()
) -> list[Block]:
    """A line for each model, or with other columns a chart for each and a line for their values.

    `shaded` holds the keys of dates to draw the eye to.
    """
    tables, values = view.by_slice[slicing], from_keys(slices := view.state.keys(slicing))
    by_column = ((at, times_of(slices, at)) for at in range(len(slicing)))
    at, times = next((column for column in by_column if column[1] is not None), (0, None))
    if times is None:
        return []
    order = np.argsort(times)[: np.count_nonzero(~np.isnan(times))]
    marks = np.searchsorted(times[order], np.linspace(times[order[0]], times[order[-1]], 3))
    marked = dict.fromkeys(order[marks.clip(max=len(order) - 1)].tolist())
    ticks = [(times[row], str(values[row][at])[:16]) for row in marked]
    across = Axis("", times[order[0]], max(times[order[-1]], times[order[0]] + 1), ticks)
    if shaded:
        middles = times[order][np.isin(slices, shaded)[order]]
        reach = np.diff(times[order]).min() / 2
        across = across._replace(shaded=[(time - reach, time + reach) for time in middles])

    def charts(series: Sequence[Series], keys: Sequence[str]) -> Plots:
        return Plots([_chart(view.task, across, series, c, not slicing[1:]) for c in columns], keys)

    if not slicing[1:]:
        return [charts([(times[order], table.take(order)) for table in tables], view.job.models)]
    lines: dict[Values, list[int]] = {}  # the rows of each, by the values of the other columns
    for row in order.tolist():
        lines.setdefault((*values[row][:at], *values[row][at + 1 :]), []).append(row)
    sizes = tables[0]["rows"].to_numpy()
    shown = sorted(lines, key=lambda line: -sizes[lines[line]].sum())[:_MOST_LINES]
    keys = [conditions([*slicing[:at], *slicing[at + 1 :]], line) for line in shown]
    text = f"The {len(shown)} of {len(lines):,} with the most rows." if lines.keys() - shown else ""
    sections: list[Block] = []
    for model, table in zip(view.job.models, tables, strict=True):
        plots = charts([(times[lines[line]], table.take(lines[line])) for line in shown], keys)
        sections.append(Section(f"{shortened(model)} over time", [text, plots], level=3))
    return sections


def _chart(
    task: Task, across: Axis, series: Sequence[Series], column: str, with_intervals: bool
) -> Plot:
    traces = []
    for number, (times, table) in enumerate(series):
        if with_intervals and f"{column}_ci_low" in table.column_names:
            ends = np.stack([floats(table, f"{column}_ci_{end}") for end in ("low", "high")], 1)
            traces.append(Trace(number, "spans", (times.repeat(2), ends.ravel())))
        kinds = ("line", "dots") if len(times) <= 60 else ("line",)
        traces += [Trace(number, kind, (times, floats(table, column))) for kind in kinds]
    heights = np.concatenate([trace.line[1] for trace in traces])
    heights = heights[np.isfinite(heights)]
    name = heading(task, column)
    up = Axis.around("", *((heights.min(), heights.max()) if len(heights) else ()))
    change = "is worse" if task.metric(column).direction else "differs"
    shade = f", shaded where it {change}" * bool(across.shaded)
    return plot_of(f"{name[0].upper()}{name[1:]} over time{shade}", across, up, traces)
