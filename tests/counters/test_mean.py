"""`MeanCounter`, alone and in the wrappers."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pymetrics as pm
from pymetrics._counters.blocks import finer_blocks_of
from pymetrics._replicates.sampling import blocks_of
from pymetrics._results.metrics import metric_named
from pymetrics._stats.intervals import estimate
from pymetrics._stats.jackknife import Measurement


def test_the_result():
    counter = pm.MeanCounter()
    empty = counter.counts()
    assert math.isnan(empty.mean())
    assert (empty.total, empty.weight) == (0, 0)
    counter.update(pd.Series([1, -4, 7]), weights=[1, 2, 0])
    result = counter.counts()
    assert (result.mean(), result.total, result.weight, counter.rows) == (-7 / 3, -7, 3, 2)
    assert pickle.loads(pickle.dumps([empty, result])) == [empty, result] != [result, result]
    assert repr(result) == "<Mean -2.33333 with weight 3>"
    with pytest.raises(AttributeError):
        result.total = 0


def test_infinities_are_values():
    groups = pm.PerGroup(pm.MeanCounter())
    groups.update([1, np.inf, -np.inf, 2, np.inf], [1, 5e-324, 1, 1, 0], groups=[*"aabcc"])
    for own in (groups, pm.from_bytes(groups.to_bytes())):
        assert [result.mean() for result in own.counts().values()] == [np.inf, -np.inf, 2]
        assert math.isnan(own.pooled().mean())
    counter = pm.MeanCounter()
    counter.update([1, -np.inf])
    assert (counter.counts().mean(), counter.counts().total) == (-np.inf, -np.inf)


def test_bad_rows_are_named_and_count_nothing():
    counter, values = pm.MeanCounter(), np.ones(200_000)
    values[[5, -1]] = np.inf, np.nan
    for arrays, message in [
        ([values], "values must not be NaN, but has nan at index 199999"),
        ([[1, 2], [1, -1]], r"weights must lie in \[0, 1e100\], but has -1 at index 1"),
        ([[1, 2], [1, 2, 3]], "cannot be broadcast"),
        ([np.array([2**53 + 1])], "no integer beyond"),
    ]:
        with pytest.raises(ValueError, match=message):
            counter.update(*arrays)
    assert counter.to_bytes() == counter.empty().to_bytes()
    counter.update(values, np.isfinite(values))
    assert (counter.rows, counter.counts().mean()) == (199_998, 1)


def test_wrappers_take_the_arrays_of_their_template():
    means, rates = pm.Jackknife(pm.MeanCounter()), pm.Jackknife(pm.ConfusionCounter())
    means.update(values=[1], weights=[3], units=[0])
    means.update([5], units=[1])
    assert means.counts().mean() == 2
    rates.update(labels=[1], scores=[1], units=[0])
    rates.update([1], [0], [3], [1])
    assert rates.counts().accuracy() == 0.25
    for call in (
        lambda: means.update([1], [1], [1]),
        lambda: means.update([1], [1], [1], [1]),
        lambda: means.update([1], values=[1]),
        lambda: pm.PerGroup(means.empty()).update(labels=[1], scores=[1], groups=[1]),
    ):
        with pytest.raises(TypeError, match=r"MeanCounter is \(values, weights=None\)"):
            call()
    with pytest.raises(TypeError, match=r"\(labels, scores, weights=None\)"):
        rates.update([1], units=[1])
    with pytest.raises(TypeError, match="one score for each row"):
        pm.PerClass(pm.MeanCounter())


def test_estimates_differences_and_macro(rng):
    values, keys, units = rng.normal(size=4000), np.arange(4000) % 2, np.arange(4000) // 4
    new, old = (pm.PerGroup(pm.Jackknife(pm.MeanCounter())) for _ in range(2))
    new.update(values + keys, None, groups=keys, units=units)
    old.update(values * 0.99, None, groups=keys, units=units)
    own, blocks = (values + keys)[1::2], finer_blocks_of(units[1::2]) % 32
    others = np.array([own[blocks != block].mean() for block in range(32)])
    found = new.estimate("mean")[1]
    assert found.value == pytest.approx(own.mean())
    assert found.standard_error == pytest.approx(math.sqrt(31 * others.var()))
    assert new.estimate(lambda result: result.total / result.weight)[1] == pytest.approx(found)
    difference = new.difference(old, "mean")[1]
    assert 0.99 < difference.low < difference.high < 1.01
    assert new.macro("mean") == pytest.approx(values.mean() + 0.5)


def replicates(counter, metric):
    return blocks_of(counter._core, [0], not counter._core.by_unit).replicates(metric)


@pytest.mark.parametrize("share", [0, 0.7, 0.998, 1])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("units", [None, np.arange(900) // 3])
def test_a_proportion_has_the_replicates_of_accuracy(rng, share, weighted, units):
    labels, hits = rng.integers(3, size=900), rng.random(900) < share
    weights = rng.integers(9, size=900) / 4 if weighted else None
    means, pairs = pm.Jackknife(pm.MeanCounter()), pm.Jackknife(pm.ConfusionCounter())
    means.update(hits, weights, units=units)
    pairs.update(labels, (labels + ~hits) % 3, weights, units=units)
    ours = replicates(means, metric_named("accuracy@2", "class scores"))
    theirs = replicates(pairs, metric_named("accuracy", "confusion"))
    # Only the confusion matrix knows whether some class has heavier rows.
    assert ours.least_kish >= theirs.least_kish
    np.testing.assert_equal(ours._replace(least_kish=0), theirs._replace(least_kish=0))


def test_a_loss_that_few_rows_make_up_has_a_wide_interval():
    counter, loss = pm.Jackknife(pm.MeanCounter()), metric_named("log_loss", "class probabilities")
    counter.update(np.where(np.arange(5000) < 3, 50, 1e-6))
    found = replicates(counter, loss)
    _, low, high, _ = estimate(Measurement(np.array([0.03]), loss.scale, found), 0.95)
    assert 0 < low < 0.01 and high > 0.09  # as for a Poisson count of 3
    doubled = replicates(counter, replace(loss, formula=lambda result: 2 * result.mean()))
    np.testing.assert_equal(doubled.leave_one_out, 2 * found.leave_one_out)


def test_few_rows_have_finer_blocks(rng):
    values, counter = rng.normal(size=3000), pm.Jackknife(pm.MeanCounter())
    counter.update(values)
    assert counter.estimate("mean").standard_error == pytest.approx(
        values.std() / 3000**0.5, rel=0.07
    )


@pytest.mark.parametrize("level", [0.001, 0.95])
@pytest.mark.parametrize("size", [2.0**-900, 2.0**900])
def test_a_difference_scales_with_its_values(rng, level, size):
    def difference(factor):
        new, old = (pm.Jackknife(pm.MeanCounter()) for _ in range(2))
        new.update(factor * (values[0] + 0.1))
        old.update(factor * values[1])
        return new.difference(old, "mean", level)

    values = rng.normal(size=(2, 2000))
    *plain, p_value = difference(1)
    assert plain[2] - plain[1] < 5 * level * plain[3]
    np.testing.assert_allclose(difference(size), [*np.multiply(plain, size), p_value], rtol=1e-6)
