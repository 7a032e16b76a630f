"""`CounterMetric` against torchmetrics' own binned curve, with that one's input checks off.

Run alone with `python -m bench.libraries`.
"""

from __future__ import annotations

import numpy as np

import pymetrics as pm
from bench import harness

THRESHOLDS = np.linspace(0, 1, 200, dtype=np.float32)


def compare(rows: int, calls: int, limit: float) -> None:
    import torch
    from torchmetrics.classification import BinaryPrecisionRecallCurve

    from pymetrics.torchmetrics import CounterMetric

    rng = np.random.default_rng(0)
    labels = rng.random(rows) < 0.5
    logits = rng.standard_normal(rows, np.float32) + np.float32(1.5) * labels - np.float32(0.75)
    preds, target = torch.from_numpy(logits).sigmoid(), torch.from_numpy(labels).long()

    ours = CounterMetric(
        pm.ThresholdCounter(THRESHOLDS, inclusive=True),
        lambda counts: [counts.tn, counts.fp, counts.fn, counts.tp],
    )
    theirs = BinaryPrecisionRecallCurve(torch.from_numpy(THRESHOLDS), validate_args=False)
    for metric in (ours, theirs):
        metric.update(preds, target)
    np.testing.assert_array_equal(ours.compute().T, theirs.confmat.reshape(-1, 4))

    times = harness.race(
        {
            "ours": harness.repeated(lambda: ours.update(preds, target), calls),
            "theirs": harness.repeated(lambda: theirs.update(preds, target), calls),
        }
    )
    own, other = (1e6 * times[name] / calls for name in ("ours", "theirs"))
    detail = f"{own:,.0f} us against {other:,.0f} us: {other / own:.0f} times as fast"
    name = f"CounterMetric.update, {rows:,} rows"
    harness.target(name, 100 * own / other, 100 * limit, "% of theirs", detail)


def run() -> None:
    harness.heading("Under other libraries: 200 thresholds")
    if harness.peer("torchmetrics"):
        compare(rows=100_000, calls=10, limit=1 / 30)
        compare(rows=256, calls=500, limit=1)


if __name__ == "__main__":
    run()
    raise SystemExit(bool(harness.missed))
