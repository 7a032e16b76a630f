"""A counter that is written as docs/internals/architecture.md says works in the wrappers."""

import math
from typing import NamedTuple

import numpy as np
import pytest

import pymetrics as pm
from pymetrics import _core
from pymetrics._counters import state
from pymetrics._counters.mean import read_values
from pymetrics._counters.plain import BatchCounter
from pymetrics._inputs.batch import Rules
from pymetrics._results import metrics


class Logs(NamedTuple):
    mean_log: float

    def geometric_mean(self):
        return math.exp(self.mean_log)


class LogCounter(BatchCounter):
    _kind, _sources, _arguments = "LogCounter", ("logs",), ("values", "weights")

    def _read_batch(self, values, weights):
        return read_values(Rules(score_mode="number"), np.log(values), weights)

    def update(self, values, weights=None):
        self._add(self._read_batch(values, weights))

    def _new_core(self, groups):
        return _core.MeanState(groups)

    def _read(self, core, group):
        return Logs(core.read(group)[0])


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    record = metrics.Metric("geometric_mean", "geometric mean", ("logs",), bounds=metrics.REAL)
    monkeypatch.setattr(metrics, "METRICS", [*metrics.METRICS, record])
    monkeypatch.setattr(state, "_KINDS", (*state._KINDS, "LogCounter"))
    monkeypatch.setattr(pm, "LogCounter", LogCounter, raising=False)


def of_mean(counts):
    return math.exp(counts.mean())


@pytest.mark.parametrize("rows", [2000, 20_000], ids=["finer blocks", "32 blocks"])
def test_a_jackknife_agrees_with_that_of_a_built_in_counter(rng, rows):
    values = rng.lognormal(size=(2, rows))
    new, old = pm.Jackknife(LogCounter()), pm.Jackknife(LogCounter())
    new_logs, old_logs = pm.Jackknife(pm.MeanCounter()), pm.Jackknife(pm.MeanCounter())
    for counter, column in zip(
        (new, old, new_logs, old_logs), [*values, *np.log(values)], strict=True
    ):
        counter.update(column)
    expected = new_logs.estimate(of_mean)
    assert expected.low < expected.value < expected.high
    assert new.estimate("geometric_mean") == pytest.approx(expected)
    assert new.estimate(Logs.geometric_mean) == pytest.approx(expected)
    difference = new.difference(old, Logs.geometric_mean)
    assert difference == pytest.approx(new_logs.difference(old_logs, of_mean))
    assert pm.from_bytes(new.to_bytes()).estimate("geometric_mean") == new.estimate(
        "geometric_mean"
    )


def test_groups_of_jackknives_merge_and_save(rng):
    values, keys, units = rng.lognormal(size=3000), np.arange(3000) % 3, np.arange(3000) // 6
    halves = [pm.PerGroup(pm.Jackknife(LogCounter())) for _ in range(2)]
    for half, rows in zip(halves, (slice(1500), slice(1500, None)), strict=True):
        half.update(values[rows], groups=keys[rows], units=units[rows])
    logs = pm.PerGroup(pm.Jackknife(pm.MeanCounter()))
    logs.update(np.log(values), groups=keys, units=units)
    total = pm.from_bytes(sum(halves).to_bytes())
    for key, expected in logs.estimate(of_mean).items():
        assert total.estimate(Logs.geometric_mean)[key] == pytest.approx(expected)
    assert total.macro("geometric_mean") == pytest.approx(logs.macro(of_mean))
