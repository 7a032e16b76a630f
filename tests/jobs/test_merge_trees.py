"""Any tree of merges of any shards gives the table of one run."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from pymetrics._jobs.accumulate import swept_curves

MODELS = [
    {"label": "y", "scores": "p", "baseline": "q", "thresholds": [0.3, 0.6]},
    {"label": "y", "scores": "p", "curves": False},
    {"label": "y", "scores": "p", "max_points": 64},
    {"label": "kind", "predicted": "guess", "class_scores": {"m": ["p", "q", "r"]}},
]


def week(rng, rows):
    """Its slices end up on both sides of the limit of kept rows, and many cross it on the way."""
    y, kind = rng.random(rows) < 0.3, rng.integers(3, size=rows)
    p, q, r = 1 / (1 + np.exp(1 - y - rng.normal(size=(3, rows))))
    columns = {"y": y, "p": p.round(rng.choice([2, 9])).astype("f4"), "q": q, "r": r, "kind": kind}
    return pa.table(
        {
            **columns,
            "guess": np.where(q > 0.6, 0, kind),
            "w": rng.integers(4, size=rows) / 3,
            "day": np.sort(rng.integers(7, size=rows)),
            "device": rng.choice([*"abcde"], rows, p=[0.6, 0.25, 0.1, 0.045, 0.005]),
            "user": rng.integers(rows, size=rows),
        }
    )


@pytest.mark.filterwarnings("ignore:.*withheld:pymetrics.MetricsWarning")
@pytest.mark.parametrize("seed", range(35))
def test_any_merge_tree_gives_one_runs_table(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    if 16 <= seed < 32:
        monkeypatch.setattr(swept_curves, "MOST_KEPT_ROWS", 1500)
    # The last have one device on each side of the real limit, and too many rows for finer blocks.
    rows = week(rng, int(rng.choice([3600, 9000, 21_000])) if seed < 32 else 640_000)
    options = MODELS[seed % 4] | {
        "by": [["day", "device"], [("device", "day")], None, ["device"]][seed // 4 % 4],
        "weight": [None, "w"][rng.integers(2)],
        "unit": "user" if seed % 4 == 0 or rng.random() < 0.8 else None,
    }
    whole = pm.evaluate(rows, **options)
    if rng.random() < 0.3:
        rows = rows.take(rng.permutation(len(rows)))
    cuts = [0, *np.sort(rng.choice(np.arange(20, len(rows), 20), 7, replace=False)), len(rows)]
    reports = [pm.evaluate(rows[a:b], **options) for a, b in itertools.pairwise(cuts)]
    while len(reports) > 1:
        first, second = (reports.pop(rng.integers(len(reports))) for _ in range(2))
        way = rng.integers(4)
        if way == 0:
            first.merge(second)
        else:
            first = sum([first, second]) if way == 1 else first + second
        reports.append(pm.from_bytes(first.to_bytes()) if way == 3 else first)
    assert str(reports[0].table().to_pydict()) == str(whole.table().to_pydict())
    assert reports[0].to_bytes() == whole.to_bytes()
