"""500 cases recorded from TensorFlow 2.22.1. Those with a `departure` differ from it on purpose."""

import builtins
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import pymetrics as pm

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))

pytestmark = pytest.mark.filterwarnings("ignore:.*cast to True:pymetrics.MetricsWarning")


def decode(value):
    if isinstance(value, list):
        return list(map(decode, value))
    return float(value) if value in ("nan", "inf", "-inf") else value


def arrays(batch):
    return {
        name: np.array(decode(spec["data"]), spec["dtype"]).reshape(spec["shape"])
        for name, spec in batch.items()
    }


def begin(case, **batch):
    options = {name: decode(value) for name, value in case["kwargs"].items()}
    return getattr(pm, case["function"])(**options, **batch)


def assert_close(got, recorded):
    want = np.array(decode(recorded), float)
    assert np.shape(got) == want.shape
    close = np.abs(got - want) <= 1e-5 * np.maximum(1, np.abs(want))
    assert (close | (np.isnan(got) & np.isnan(want))).all(), (got, want)


@pytest.mark.filterwarnings("ignore:auc is only known")  # TensorFlow's grids are coarse
@pytest.mark.parametrize("case", [c for c in CASES if "expected" in c], ids=lambda c: c["id"])
def test_values(case):
    first, *rest = map(arrays, case["batches"])
    value, update_op = begin(case, **first)
    running = [update_op(), *(update_op(**batch) for batch in rest)]
    for got, want in zip(running, case["expected"]["after_update"], strict=True):
        assert_close(got, want)
    assert_close(value(), case["expected"]["value"])

    merged, _ = begin(case)
    for batch in (*rest, first):
        shard, shard_update = pickle.loads(pickle.dumps(begin(case)))
        shard_update(**batch)
        merged.merge(pickle.loads(pickle.dumps(shard)))
    np.testing.assert_allclose(merged(), value(), rtol=1e-12, atol=1e-12)
    assert merged.variables.keys() == value.variables.keys()


@pytest.mark.filterwarnings("ignore:auc is only known")
@pytest.mark.parametrize("case", [c for c in CASES if "error" in c], ids=lambda c: c["id"])
def test_refusals(case):
    batches, bad = list(map(arrays, case["batches"])), case["error"]["batch"]
    refused = pytest.raises(getattr(builtins, case["error"]["type"]))
    if bad == 0:
        with refused:
            begin(case, **batches[0])[1]()
        return
    value, update_op = begin(case)
    for batch in batches[:bad]:
        update_op(**batch)
    before = value.variables
    with refused:
        update_op(**batches[bad])
    np.testing.assert_equal(value.variables, before)
