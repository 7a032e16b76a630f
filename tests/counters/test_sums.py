"""`a + b` may put off adding, which must never show."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import pytest

import pymetrics as pm

TEMPLATES = {
    "exact": pm.CurveCounter(),
    "bounded": pm.CurveCounter(max_points=3000),
    "groups": pm.PerGroup(pm.ThresholdCounter([0.5])),
}


def shard(template, seed, rows=200):
    rng, counter = np.random.default_rng(seed), template.empty()
    keys = {"groups": rng.integers(10**6, size=rows)} if isinstance(counter, pm.PerGroup) else {}
    counter.update(rng.random(rows) < 0.5, rng.random(rows), **keys)
    return counter


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_every_partial_sum_is_a_counter_of_its_own(template):
    shards = [shard(template, seed) for seed in range(40)]
    merged, expected = template.empty(), []
    for each in shards:
        merged.merge(each)
        expected.append(merged.to_bytes())
    sums = list(accumulate(shards))
    assert sum(total._addends is not None for total in sums) > 10
    assert [total.rows for total in sums] == list(range(200, 8001, 200))
    branch = sums[30] + shards[31]
    for each in shards[1:]:
        each.reset()
    sums[29].merge(sums[29])
    assert sums[29].rows == 12_000
    for index in (39, 28, 31, 30, 20):
        assert pickle.loads(pickle.dumps(sums[index])).to_bytes() == expected[index]
    assert branch.to_bytes() == expected[31]


def test_sum_copies_each_row_a_few_times(monkeypatch):
    shards = [shard(TEMPLATES["exact"], seed) for seed in range(500)]
    merge, merged = pm.CurveCounter.merge, []
    monkeypatch.setattr(pm.CurveCounter, "merge", lambda a, b: merged.append(b.rows) or merge(a, b))
    assert len(sum(shards).counts().thresholds) == 100_001
    assert sum(merged) < 8 * 100_000


def test_what_cannot_be_added_is_refused_at_once():
    groups, texts = shard(TEMPLATES["groups"], 0, 5000), TEMPLATES["groups"].empty()
    texts.update([1], [1], groups="a")
    with pytest.raises(TypeError, match="one type"):
        groups + shard(groups, 1) + texts
    wide, narrow = (pm.PerClass(pm.ThresholdCounter([0.5])) for _ in range(2))
    wide.update([0], np.zeros((1, 5000)))
    narrow.update([0], np.zeros((1, 2)))
    with pytest.raises(ValueError, match="5000 classes"):
        wide + narrow


def test_threads_may_race_to_use_a_sum():
    total = shard(TEMPLATES["exact"], 0, 200_000) + shard(TEMPLATES["exact"], 1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: total.update([1], [0.5]), range(8)))
    assert total.rows == 200_208
