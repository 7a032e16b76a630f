"""The contract that every kind of counter keeps, and what classes and groups add to it."""

import copy
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from states import KINDS, feed, filled

import pymetrics as pm


@pytest.mark.parametrize("kind", KINDS)
def test_merging_adding_and_copying(kind):
    a, b, both = filled(kind, 1), filled(kind, 2), filled(kind, 1)
    feed(both, 2)
    before = a.to_bytes(), b.to_bytes()
    assert (a + b).to_bytes() == sum([a, b]).to_bytes() == both.to_bytes()
    for twin in (sum([a]), copy.copy(a), copy.deepcopy(a), pickle.loads(pickle.dumps(a))):
        twin.merge(b)
        assert twin.to_bytes() == both.to_bytes()
    assert (a.to_bytes(), b.to_bytes()) == before
    doubled = a + a
    a.merge(a)
    assert a.to_bytes() == doubled.to_bytes()
    assert a.rows == 2 * filled(kind, 1).rows > 0


@pytest.mark.parametrize("kind", KINDS)
def test_reset_and_empty(kind):
    counter = filled(kind, 1)
    empty = counter.empty()
    counter.reset()
    assert counter.rows == empty.rows == 0
    assert counter.to_bytes() == empty.to_bytes() == pm.from_bytes(empty.to_bytes()).to_bytes()
    assert "with 0 rows" in repr(counter)


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_does_not_follow_its_counter(kind):
    counter = filled(kind, 1)
    result = counter.counts()
    feed(counter, 2)
    later = counter.counts()
    counter.merge(filled(kind, 3))
    counter.reset()
    assert result == filled(kind, 1).counts() != later
    assert later == (filled(kind, 1) + filled(kind, 2)).counts()


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_and_settings_are_refused(kind):
    counter = filled(kind, 1)
    for other in set(KINDS) - {kind}:
        with pytest.raises(ValueError, match="cannot merge"):
            counter.merge(filled(other, 1))
    with pytest.raises(TypeError):
        counter.merge(counter.counts())
    assert counter.to_bytes() == filled(kind, 1).to_bytes()


@pytest.mark.parametrize(
    "option", [{"inclusive": True}, {"positive_label": 1}, {"ignore_label": 2}]
)
def test_every_option_must_agree(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        pm.CurveCounter().merge(pm.CurveCounter(**option))


def test_no_reference_to_the_callers_arrays_is_kept():
    thresholds, labels, scores = np.array([0.5]), np.ones(3), np.ones(3)
    counters = pm.ThresholdCounter(thresholds), pm.CurveCounter()
    before = sys.getrefcount(scores)
    for counter in counters:
        counter.update(labels, scores)
    assert sys.getrefcount(scores) == before
    thresholds[:], labels[:], scores[:] = 2, 0, 0
    assert [counter.counts().tp[0] for counter in counters] == [3, 3]


def test_too_many_rows_are_refused_not_wrapped():
    counter = pm.ThresholdCounter([0.5])
    counter.update([1], [1], 1e100)
    for _ in range(62):
        counter.merge(counter)
    with pytest.raises(OverflowError):
        counter.merge(counter)
    assert pm.from_bytes(counter.to_bytes()).counts().tp[0] == 1e100 * 2**62


@pytest.mark.parametrize("template", [pm.ThresholdCounter([0.5]), pm.CurveCounter()])
@pytest.mark.parametrize(
    ("labels", "shape", "message"),
    [
        ([0, 3], (2, 3), "from 0 to 2, but has 3 at index 1"),
        ([-1, 0], (2, 3), "has -1 at index 0"),
        ([0, 1.5], (2, 3), "has 1.5 at index 1"),
        ([0, 2**32], (2, 3), "at index 1"),
        ([0, 1], (2, 4), "has 3 classes, but scores has 4"),
        ([0, 1, 2], (2, 3), "class ids of shape"),
        ([0, 1], (2, 3, 1), "class_axis may be left out only"),
    ],
)
def test_bad_class_batches_lose_nothing(template, labels, shape, message):
    classes = pm.PerClass(template)
    with pytest.raises(ValueError, match="from 0 to 4"):
        classes.update([9], np.ones((1, 5)))
    classes.update([1], np.ones((1, 3)))
    before = classes.to_bytes()
    with pytest.raises(ValueError, match=message):
        classes.update(labels, np.ones(shape))
    assert classes.to_bytes() == before


@pytest.mark.parametrize("template", [pm.ThresholdCounter([0.5]), pm.CurveCounter()])
@pytest.mark.parametrize(
    ("keys", "score", "error"),
    [
        (["a", "b"], 1, TypeError),
        ([True, False], 1, TypeError),
        ([1, "a"], 1, TypeError),
        ([1, True], 1, TypeError),
        ([1.0, 2.0], 1, TypeError),
        ([1, None], 1, ValueError),
        (pd.Series([1, None]), 1, ValueError),
        ([5, 6, 7], 1, ValueError),
        ([5, 6], np.nan, ValueError),
    ],
)
def test_bad_group_batches_lose_nothing(template, keys, score, error):
    groups = pm.PerGroup(template)
    with pytest.raises(ValueError, match="nan"):
        groups.update([1], [np.nan], groups="a refused batch fixes no key type")
    groups.update([1, 0], [1, 0], groups=[2, 1])
    before = groups.to_bytes()
    with pytest.raises(error):
        groups.update([1, 1], [1, score], groups=keys)
    assert groups.to_bytes() == before
    groups.update([1], [1], groups=[8])
    assert groups.rows_by_group() == {1: 1, 2: 1, 8: 1}


def test_keys_broadcast_like_weights_and_only_counted_ones_appear():
    groups = pm.PerGroup(pm.ThresholdCounter([0.5]))
    groups.update(*np.ones((2, 3, 4)), weights=[1, 1, 0], groups=["a", "b", "unseen"])
    groups.update([1], [1], groups="a")
    groups.update([1], [1], groups=pd.Categorical(["b"], categories=["unused", "b"]))
    assert groups.rows_by_group() == {"a": 5, "b": 5}
    assert "unseen" not in groups.counts()


def test_macro_counts_a_class_that_is_never_predicted_as_0():
    classes = pm.PerClass(pm.ThresholdCounter([0.5]))
    classes.update([0, 1, 2], np.eye(4)[[0, 1, 1]])  # the last class does not occur at all
    assert classes.macro("precision") == classes.macro(lambda c: c.precision()) == 0.5
    assert classes.macro("mcc") == pytest.approx(0.5)
    assert np.isnan(classes.counts()[2].precision())
    groups = pm.PerGroup(pm.ThresholdCounter([0.5]))
    groups.update([0, 1, 0, 1], [0, 1, 1, 1], groups=list("aabb"))
    assert groups.macro("npv") == 0.5


def test_macro_skips_nan():
    classes = pm.PerClass(pm.ThresholdCounter([0.5, 2]))
    np.testing.assert_equal(classes.macro("recall"), [np.nan, np.nan])
    classes.update([0, 1, 1], [[1, 0, 0], [1, 0, 0], [0, 1, 0]])
    np.testing.assert_equal(classes.macro("recall"), [0.75, 0])
    np.testing.assert_equal(classes.macro("precision"), [0.75, 0])
    assert classes.macro(lambda counts: counts.tp[0]) == 2 / 3
    curves = pm.PerClass(pm.CurveCounter())
    curves.update([0, 1], [[1, 0, 0], [0, 0, 1]])
    assert curves.macro("roc_auc") == 0.75
    with pytest.raises(ValueError, match="own thresholds"):
        curves.macro("recall")


def test_group_means():
    result = pm.group_roc_auc(
        [0, 1, 1, 0, 1], [1, 2, 1, 2, 3], [1, 1, 2, 2, 3], [1, 2, 0.5, 0.5, 9]
    )
    assert (result.mean(), result.mean(weighted=False)) == (0.75, 0.5)


def test_size_limits_are_refused_before_any_work():
    def wide(classes):
        return [0], np.broadcast_to(np.float32(0), (1, classes))

    with pytest.raises(ValueError, match="10,000,000 classes"):
        pm.PerClass(pm.CurveCounter()).update(*wide(10**10))
    with pytest.raises(ValueError, match="use fewer thresholds"):
        pm.PerClass(pm.ThresholdCounter(np.arange(10**4))).update(*wide(10**6))
    with pytest.raises(ValueError, match="must be empty"):
        pm.PerGroup(filled("exact", 1))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("by_class", [False, True])
def test_the_mean_of_many_areas_has_the_bits_of_one_by_one(rng, metric, by_class):
    shape = (3000, 3) if by_class else 3000
    groups = pm.PerGroup(pm.PerClass(pm.CurveCounter()) if by_class else pm.CurveCounter())
    for keys in (rng.integers(200, 400, 3000), rng.integers(0, 900, 3000)):
        groups.update(rng.random(shape) < 0.3, rng.random(shape), keys % 7, groups=keys)

    def one(counts):
        return (
            [*map(one, counts.values())] if hasattr(counts, "values") else getattr(counts, metric)()
        )

    np.testing.assert_array_equal(groups.macro(metric), groups.macro(one))


def test_the_mean_of_coarse_areas_warns(rng):
    groups = pm.PerGroup(pm.CurveCounter(max_points=4))
    groups.update(rng.random(200) < 0.5, rng.random(200), groups=np.arange(200) % 2)
    with pytest.warns(pm.MetricsWarning, match="only known to lie between"):
        groups.macro("roc_auc")
