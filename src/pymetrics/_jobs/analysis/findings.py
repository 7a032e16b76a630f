"""What stands out in a model's own slices: a gap between two, or a worse spell of dates."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pymetrics._inputs.arrays import Array, Floats
from pymetrics._jobs.analysis.by_slice import floats, times_of
from pymetrics._jobs.analysis.criteria import deciding_metric, margins
from pymetrics._jobs.analysis.rows import KEY
from pymetrics._jobs.analysis.texts import summary_label, value_text
from pymetrics._jobs.document.blocks import Lead
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._jobs.spec import Slicing
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.metrics import Metric
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import shortened
from pymetrics._stats import student
from pymetrics._stats.gaps import gap_interval
from pymetrics._stats.jackknife import MIN_UNITS

AUDITED = ("selection_rate", "recall", "fpr")  # in a job with thresholds
_LEAST_ROWS = 30  # behind a value, for its slice to be judged without an interval
_LEAST_OTHER_DATES = 5  # outside a spell
_MOST_CUTS = 400  # at which a spell may begin or end
_RECOVERY = 3**2  # in variances of a date


class Finding(NamedTuple):
    model: str
    slicing: Slicing
    metric: Metric
    name: str  # of the metric, with any threshold or average
    judged: pa.Table  # a row for each slice that has enough rows
    slices: int  # judged or not
    ends: Sequence[Mapping[str, Any]] = ()  # a gap's low and high row
    spell: range = range(0)  # the worse dates, as rows of `judged`
    values: Sequence[float] = ()  # at a gap's ends, or the averages outside and in a spell
    size: float = 0  # if it is clear, in margins; else roughly in standard errors
    is_clear: bool = False  # beyond noise, among all that was looked at, and beyond the margin
    interval: tuple[float, float] | None = None  # of a gap
    may_lead: bool = True  # unless a spell explains it
    also: Finding | None = None  # a clear one in another slicing

    @property
    def is_gain(self) -> bool:
        """Whether the worse dates are the first ones."""
        return bool(self.spell) and self.spell.start == 0

    @property
    def is_over(self) -> bool:
        return self.spell.stop < len(self.judged)


@np.errstate(all="ignore")
def findings_in(state: JobState, by_slice: Mapping[Slicing, Sequence[pa.Table]]) -> list[Finding]:
    """The most notable first. `by_slice` has a row for each slice, in a table for each model."""
    task, job, deciding = task_of(state.job), state.job, deciding_metric(state)
    has_thresholds = task.key_columns == ("threshold",)
    names = [deciding.name, *(AUDITED if has_thresholds else ())]
    names = [name for name in dict.fromkeys(names) if name in by_slice[()][0].column_names]
    places, findings = list(product(job.by, names, enumerate(job.models))), list[Finding]()
    for slicing, name, (at, model) in places:
        metric, total = task.metric(name), floats(by_slice[()][at], name)
        margin = margins(state, metric, total, metric.scale)[0]
        if len(judged := _large_enough(rows := by_slice[slicing][at], metric)) >= 2:
            label = summary_label(task, metric)
            if has_thresholds and task.is_rate(metric):
                label += f" at {judged['threshold'][0].as_py():.4g}"
            blank = Finding(model, slicing, metric, label, judged, len(rows))
            findings += _spell(blank, margin, (1 - job.level) / len(places))
            findings += _gap(blank, margin, job.level, len(places))

    # Two dates say less than a spell, and rates trade against each other when a model gains.
    spells = {(f.model, f.slicing) for f in findings if f.spell}
    gains = {(f.model, f.slicing) for f in findings if f.is_gain and f.metric.name == deciding.name}

    def may_lead(finding: Finding) -> bool:
        if (place := (finding.model, finding.slicing)) in gains:
            return finding.is_gain and finding.metric.name == deciding.name
        return not finding.is_gain and (bool(finding.spell) or place not in spells)

    def order(finding: Finding) -> tuple[bool, bool, bool, float]:
        decides = (finding.is_clear or job.intervals) and finding.metric.name == deciding.name
        return finding.is_clear, not finding.is_gain, decides, np.nan_to_num(finding.size)

    return sorted((f._replace(may_lead=may_lead(f)) for f in findings), key=order, reverse=True)


def _rows_behind(rows: pa.Table, metric: Metric) -> Floats:
    behind: Floats = 1.0 * rows["queries" if "queries" in rows.column_names else "rows"].to_numpy()
    if metric.denominator and {*COLUMNS} <= {*rows.column_names}:
        counts = np.array([floats(rows, column) for column in COLUMNS])
        behind = np.rint(behind * np.dot(metric.denominator, counts) / counts.sum(axis=0))
    return behind


def _large_enough(rows: pa.Table, metric: Metric) -> pa.Table:
    behind = _rows_behind(rows, metric)
    if (column := f"{metric.name}_ci_low") in rows.column_names:
        return rows.filter(np.isfinite(floats(rows, column)) & (behind >= MIN_UNITS))
    return rows.filter(np.isfinite(floats(rows, metric.name)) & (behind >= _LEAST_ROWS))


def _gap(blank: Finding, margin: float, level: float, tests: int) -> Iterator[Finding]:
    """The widest, unless a clear one hides behind the extremes of small slices."""
    rows, name = blank.judged, blank.metric.name
    values = floats(rows, name)

    def between(*ends: Any) -> Finding:
        sides, pair = values[[*ends]], rows.take([*ends]).to_pylist()
        # A margin grows as a rate's variance does, so this is roughly in standard errors.
        size = np.ptp(sides) * np.sqrt(min(row["rows"] for row in pair) / margin)
        return blank._replace(ends=pair, values=sides.tolist(), size=size)

    widest = np.argsort(values, kind="stable")[[0, -1]]
    if f"{name}_ci_low" not in rows.column_names:
        yield between(*widest)
        return
    sides = np.stack([values, *(floats(rows, f"{name}_ci_{end}") for end in ("low", "high"))], 1)
    clearest = np.argmin(2 * sides[:, 2] - values), np.argmax(2 * sides[:, 1] - values)
    slices = math.ceil(len(rows) * tests**0.5)  # which have as many pairs as all tests together
    gaps = []
    for low, high in (widest, clearest):
        interval = gap_interval(sides[low], sides[high], slices, level)
        gaps.append(gap := between(low, high)._replace(interval=interval))
        if interval[0] > margin:
            gaps[-1] = gap._replace(is_clear=True, size=np.ptp(gap.values) / margin)
    yield max(gaps, key=lambda gap: gap.is_clear)


def _spell(blank: Finding, margin: float, risk: float) -> Iterator[Finding]:
    """By Student's test of a run of dates against all others, corrected over all runs.

    The noise is how the dates themselves scatter. So it needs no intervals, and it allows for what
    the rows of one date share, such as a weekday.
    """
    rows, metric = blank.judged, blank.metric
    if blank.slicing[1:] or (times := times_of(rows[KEY].to_pylist())) is None:
        return
    rows = rows.take(np.argsort(times)[: np.count_nonzero(~np.isnan(times))])
    if (dates := len(rows)) <= _LEAST_OTHER_DATES:
        return
    cuts = np.linspace(0, dates, min(dates, _MOST_CUTS) + 1).round().astype(int)
    runs = starts, stops = cuts[np.array(np.triu_indices(len(cuts), 1))]
    is_step = (starts == 0) | (stops == dates)
    is_tried = dates - (stops - starts) >= np.where(is_step, 3, _LEAST_OTHER_DATES)
    is_tried &= (starts > 0) | (metric.direction != 0)  # else it is the other side of a step
    runs, is_step = runs[:, is_tried], is_step[is_tried]

    values, weights = floats(rows, metric.name), _rows_behind(rows, metric)
    outside, inside, explained, scatter = _against_the_rest(values, weights, runs)
    if 0 <= values.min() <= values.max() <= 1 and not metric.scale.has_long_tail:
        # A share varies as much as its rows allow, however alike the other dates happen to be.
        scatter = np.maximum(scatter, (inside + outside) / 2 * (1 - (inside + outside) / 2))
        fit = explained / scatter
    else:  # one row can carry off a date's mean, so it must also hold without the extremes
        tamed = values.clip(*np.sort(values)[[2, -3]])
        tamed = np.log(tamed) if tamed.min() > 0 else tamed
        *_, tamed_explained, tamed_scatter = _against_the_rest(tamed - tamed[0], weights, runs)
        fit = np.minimum(explained / scatter, tamed_explained / tamed_scatter)
    loss = metric.direction * (outside - inside) if metric.direction else np.abs(outside - inside)
    tails = student.upper_tail(np.sqrt(fit) * (1 - margin / loss), dates - 2)
    tries = 4 * np.where(is_step, is_step.sum(), (~is_step).sum())  # steps get half of the risk
    if not (is_clear := (loss > margin) & (tails * tries < risk)).any():
        return
    # A spell counts as over only if that fits clearly better than one that lasts.
    fits = np.where(is_clear, explained, -np.inf)
    at = int(np.argmax(fits + is_step * scatter[fits.argmax()] * _RECOVERY))
    found = blank._replace(judged=rows, spell=range(*runs[:, at]), is_clear=True)
    found = found._replace(values=(outside[at], inside[at]), size=loss[at] / margin)
    if found.is_over:  # then one that lasts matters more, and any matters more than a gain
        rest = blank._replace(judged=rows.take(np.delete(np.arange(dates), found.spell)))
        others = _spell(rest, margin, risk)
        found = next((f for f in others if not f.is_over or found.is_gain > f.is_gain), found)
    yield found


def _against_the_rest(values: Floats, weights: Floats, runs: Array) -> list[Floats]:
    """For each run: the means outside and in it, the squares that it explains, and the variance."""
    total, mean = weights.sum(), np.average(values, weights=weights)
    sums = np.pad(np.cumsum([weights, weights * (values - mean)], axis=1), [(0, 0), (1, 0)])
    weight, excess = sums[:, runs[1]] - sums[:, runs[0]]
    outside, inside = mean - excess / (total - weight), mean + excess / weight
    explained = (inside - outside) * excess
    rest = np.maximum(np.dot(weights, (values - mean) ** 2) - explained, 0)
    return [outside, inside, explained, rest / (len(values) - 2)]


def finding_lead(finding: Finding) -> Lead:
    """It has a headline only if the finding is beyond noise."""
    subject = f"The {finding.name} of {shortened(finding.model)}"
    values = [value_text(finding.metric, value) for value in finding.values]
    lead = (_of_spell if finding.spell else _of_gap)(finding, subject, values)
    if not finding.also:
        return lead
    also = finding_lead(finding.also).headline.removeprefix("The")
    return lead._replace(sentences=[*lead.sentences, f"Also, the{also}."])


def _of_spell(finding: Finding, subject: str, values: list[str]) -> Lead:
    dates = [slice_name(finding.slicing, key) for key in finding.judged[KEY].to_pylist()]
    spell, (usual, worse), is_lower = finding.spell, values, finding.values[1] < finding.values[0]
    first, last = dates[spell[0]], dates[spell[-1]]
    if finding.is_gain:
        headline = f"improved over time, most clearly from {dates[spell.stop]}"
        text = f"It averages {worse} before {dates[spell.stop]}, and {usual} from then on."
    elif not finding.is_over:
        headline = f"{'fell' if is_lower else 'rose'} over time, most clearly from {first}"
        text = f"It averages {usual} before {first}, and {worse} from then on."
    else:
        when = f"in {first}" if first == last else f"from {first} to {last}"
        headline = f"was {'lower' if is_lower else 'higher'} {when}, and has come back since"
        text = f"It averages {worse} then, and {usual} on the other dates."
    text += " That is beyond the noise from one date to the next."
    return Lead(f"{subject} {headline}", [text], "better" if finding.is_gain else "mixed")


def _of_gap(finding: Finding, subject: str, values: list[str]) -> Lead:
    step = -1 if finding.metric.direction < 0 else 1  # the worse end comes first
    here, there = [slice_name(finding.slicing, row[KEY]) for row in finding.ends][::step]
    text = f"{subject} is {values[::step][0]} in {here}, against {values[::step][1]} in {there}."
    if finding.is_clear:
        headline = f"{subject} is {'lower' if step > 0 else 'higher'} in {here} than in {there}"
        slices = counted(len(finding.judged), "slice")
        return Lead(headline, [f"{text} Among {slices}, that gap is beyond noise."], "mixed")
    if not finding.interval:
        return Lead("", [text, "That gap was not tested, and may be noise; --intervals tests it."])
    text = f"{subject} shows no gap between slices beyond noise and its margin"
    if few := finding.slices - len(finding.judged):
        text += f", though {few:,} of {finding.slices:,} had too few rows to judge"
    return Lead("", [f"{text}."])
