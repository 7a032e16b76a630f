"""The checks on a binary job's labels that need the whole data set."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.batch import IGNORED
from pymetrics._io import arrays
from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import listing
from pymetrics._io.spelling import class_name, number_in, spells
from pymetrics._io.values import as_text, likeness
from pymetrics._jobs.accumulate.accumulator import counted_rows
from pymetrics._jobs.spec import MAX_CLASSES, JobSpec
from pymetrics._jobs.tasks import label_checks
from pymetrics._jobs.tasks.facts import DOUBTS, Seen
from pymetrics._jobs.tasks.labels import why_refused


def has_plain_labels(job: JobSpec) -> bool:
    """Then any third label is refused, and `score > 0.5` is right for scores of 0 and 1."""
    return job.positive_label is None and job.ignore_label is None


def from_signs(
    labels: Array, weights: Array | None, chunk: Chunk, job: JobSpec, seen: Seen
) -> Array:
    """-1 is the negative class beside 1. In a job that has a 0 too, it is more likely a gap."""

    def counted_with(label: int, rows: int | None = None) -> Array:
        has_it: Array = labels[:rows] == label
        return has_it if weights is None else has_it & (weights[:rows] != 0)

    if counted_with(0, 64).any() or counted_with(0).any():
        seen.add("zero", [True])
    elif (negative := counted_with(-1)).any():
        cause = why_refused(-1, job)
        seen.add("minus one", [str(chunk.place.error(int(negative.argmax()), job.label, cause))])
        return np.where(negative, labels.dtype.type(0), labels)
    return labels


def note_rows(
    seen: Seen,
    job: JobSpec,
    chunk: Chunk,
    labels: Array,
    weights: Array | None,
    scores: Mapping[str, Array],
) -> None:
    counted = counted_rows(labels, weights)
    if job.ignore_label is not None and not seen["ignored"] and (labels == IGNORED).any():
        seen.add("ignored", [str(job.ignore_label)])
    for model in job.unthresholded:
        if None not in seen["whole", model]:
            seen.add(("whole", model), _whole_values(scores[model][counted]))
    codes, values = arrays.categories(chunk.categories[job.label], chunk.place, job.label)
    codes = codes[counted]
    # Comparing is several times as fast as a histogram, and most data has two labels.
    met = (
        [code for code in range(len(values)) if (codes == code).any()]
        if len(values) <= 4
        else np.flatnonzero(np.bincount(codes.astype(np.intp)))[:MAX_CLASSES].tolist()
    )
    names = {class_name(as_text(values[code]) or "") for code in met}
    seen.add("labels", names)
    seen.add("examples", label_checks.examples(chunk.place.origin, names))


def _whole_values(scores: Array) -> Collection[int | None]:
    """None stands for any fraction."""
    if scores.dtype.kind == "f" and any(
        (part != np.floor(part)).any() for part in (scores[:64], scores)
    ):
        return [None]
    return set(map(int, np.unique(scores)[: MAX_CLASSES + 1].tolist()))


def check_labels(seen: Seen, job: JobSpec) -> None:
    labels, positive = seen["labels"], 1 if job.positive_label is None else job.positive_label
    if job.classes:
        if unknown := sorted(labels.difference(job.classes)):
            raise ValueError(
                f"column {job.label!r}: {unknown[0][:60]!r} is not among the classes, which are "
                f"{listing(job.classes)}"
            )
    elif label_checks.has_stray_none(labels) and positive != label_checks.NONE:
        raise label_checks.stray_none_error(job.label)
    else:
        named = label_checks.examples("the positive label", [str(positive)])
        remedy = "spell the labels one way, or if they differ, list them in classes (--classes)"
        label_checks.refuse_ids_beside_names({*seen["examples"], *named}, job.label, remedy)

    numbers = set(map(number_in, labels | seen["ignored"]))
    for model in job.unthresholded:
        values = seen["whole", model]
        if (
            None not in values
            and values <= numbers
            and any((value > 0.5) != (value == number_in(str(positive))) for value in values)
        ):
            raise ValueError(
                f"column {model!r} holds only whole numbers that are also labels, so it looks "
                f"like predicted classes, for which `score > 0.5` does not mean the class "
                f"{positive}. Give it as predicted (--predicted) without a positive "
                "label, or if it is a score, set thresholds (--thresholds)"
            )
    negatives = {likeness(text) for text in labels if not spells(text, positive)}
    if job.ignore_label is not None and not seen["ignored"] and len(negatives) > 1:
        text = (
            f"no row of {job.label!r} has the ignored label {job.ignore_label!r}; its several "
            f"labels other than {job.positive_label!r} all count as negative"
        )
        seen.add(DOUBTS, [text])
