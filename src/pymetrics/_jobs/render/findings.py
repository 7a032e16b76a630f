"""What stands out in a model's own slices, in words."""

from __future__ import annotations

from pymetrics._jobs.analysis.findings import Finding
from pymetrics._jobs.analysis.rows import KEY
from pymetrics._jobs.analysis.texts import value_text
from pymetrics._jobs.document.blocks import Lead
from pymetrics._jobs.slicing.names import slice_name
from pymetrics._results.text import counted
from pymetrics._runtime.escaping import shortened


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
