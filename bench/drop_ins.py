"""Every class of `pymetrics.torchmetrics` beside torchmetrics' own, with that one's checks off.

Run alone with `python -m bench.drop_ins [pattern]`, where the pattern picks lines by their names.
"""

from __future__ import annotations

import inspect
import re
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from bench import harness

SHAPES = (64, 10), (256, 1000)
BATCHES = 10
TASKS = "Binary", "Multiclass", "Multilabel"
REQUIRED = {
    "beta": 2.0,
    "min_precision": 0.437,
    "min_recall": 0.537,
    "min_specificity": 0.637,
    "min_sensitivity": 0.737,
}
VARIANTS = [
    ("MulticlassAccuracy", {"average": "micro"}),
    ("MulticlassAccuracy", {"top_k": 5}),
    ("MulticlassAccuracy", {"ignore_index": -100}),
    ("BinaryAUROC", {"thresholds": 20}),
    ("MulticlassAUROC", {"thresholds": 20}),
    ("MultilabelPrecisionRecallCurve", {"thresholds": 20}),
]
# torchmetrics loops over every score in Python for this, so it gets only one large batch.
TOO_SLOW = "PrecisionAtFixedRecall"


def cases(classes: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    from pymetrics.torchmetrics import classification

    plain = [(name, {}) for name in classification._CLASSES if name.startswith(TASKS)]
    required = REQUIRED | {"num_classes": classes, "num_labels": classes}
    for name, options in plain + VARIANTS:
        known = inspect.signature(getattr(classification, name)).parameters
        title = " ".join([name, *(f"{option}={value}" for option, value in options.items())])
        yield title, name, options | {n: value for n, value in required.items() if n in known}


def batches_by_task(rows: int, classes: int) -> dict[str, list[Any]]:
    import torch

    torch.manual_seed(0)
    noise = torch.randn(BATCHES, rows, classes)
    true_classes = torch.randint(classes, (BATCHES, rows))
    labels = torch.randint(2, noise.shape)
    probabilities = (noise + 2 * torch.eye(classes)[true_classes]).softmax(2)
    of_labels = list(zip((noise + 1.5 * labels - 0.75).sigmoid(), labels, strict=True))
    of_classes = list(zip(probabilities, true_classes, strict=True))
    return dict(zip(TASKS, (of_labels, of_classes, of_labels), strict=True))


def epoch(metric: Any, call: str, batches: list[Any], results: dict[int, Any]) -> None:
    metric.reset()
    feed = metric.update if call == "update" else metric
    for batch in batches:
        feed(*batch)
    results[id(metric)] = metric.compute()


def compare(name: str, options: dict[str, Any], call: str, batches: list[Any]) -> tuple[float, ...]:
    """Our time and theirs. Where theirs gets only one batch, its time is a lower bound."""
    import torch
    from torchmetrics import classification

    from pymetrics import torchmetrics

    ours, theirs = (
        getattr(library, name)(**options, validate_args=False)
        for library in (torchmetrics, classification)
    )
    is_large, results = batches[0][0].numel() > 10_000, {}
    is_cut = is_large and name.endswith(TOO_SLOW)
    their_batches = batches[:1] if is_cut else batches
    jobs = {
        "ours": partial(epoch, ours, call, batches, results),
        "theirs": partial(epoch, theirs, call, their_batches, results),
    }
    times = harness.race(jobs, 1)
    if rounds := min(int(0.7 / times["theirs"]), 15):
        times = {job: min(time, times[job]) for job, time in harness.race(jobs, rounds).items()}
    if is_cut:
        epoch(ours, call, their_batches, results)
    # torchmetrics sums millions of terms in float32.
    torch.testing.assert_close(
        results[id(ours)], results[id(theirs)], rtol=1e-3, atol=1e-4, equal_nan=True
    )
    return tuple(times.values())


def run(pattern: str = "") -> None:
    harness.heading(
        f"Each torchmetrics class: {BATCHES} batches and compute, the slower of two calls"
    )
    if not harness.peer("torchmetrics"):
        return
    for rows, classes in SHAPES:
        batches = batches_by_task(rows, classes)
        for title, name, options in cases(classes):
            if not re.search(pattern, title := f"{title}, {rows} x {classes}"):
                continue
            own = next(batches[task] for task in TASKS if name.startswith(task))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                times = {call: compare(name, options, call, own) for call in ("update", "forward")}
            detail = ", ".join(
                f"{call} {1e3 * ours:.2f} ms, {theirs / ours:.1f} times as fast"
                for call, (ours, theirs) in times.items()
            )
            worst = max(ours / theirs for ours, theirs in times.values())
            harness.target(title, worst, 0.5, "x theirs", detail)


if __name__ == "__main__":
    run(*sys.argv[1:])
    raise SystemExit(bool(harness.missed))
