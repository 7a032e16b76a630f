"""Inputs that metric libraries are known to get wrong, each with its right answer."""

import math

import numpy as np
import pytest
import reference as ref

import pymetrics as pm


def curve_of(*batches):
    counter = pm.CurveCounter()
    for batch in batches:
        counter.update(*batch)
    return counter


def test_the_scale_of_scores_is_not_guessed_per_batch():
    whole = curve_of(([0, 0, 1, 1], [-1, -2, 1 / 8, 1 / 4]))
    halves = curve_of(([0, 0], [-1, -2]), ([1, 1], [1 / 8, 1 / 4]))
    assert whole.counts().roc_auc() == halves.counts().roc_auc() == 1


def test_logits_are_not_clipped():
    assert pm.count([0, 1, 0, 1], [-4, -2, 2, 4]).roc_auc() == 3 / 4
    with pytest.raises(
        ValueError, match=r"predictions must lie in \[0, 1\], but has -4 at index 0"
    ):
        pm.auc([0, 1, 0, 1], [-4, -2, 2, 4])[1]()


def test_counts_do_not_stall_like_float32():
    value, update_op = pm.true_positives()
    update_op([1], [1], 2.0**30)
    for _ in range(100):
        update_op(np.ones(32), np.ones(32))
    assert value() == 1_073_745_024


def test_one_negative_among_twenty_million_positives():
    labels, scores = np.ones(20_000_001, bool), np.full(20_000_001, 0.75, "f4")
    labels[0], scores[0] = False, 0.25
    assert pm.count(labels, scores).roc_auc() == 1


def test_rare_events_fall_between_even_thresholds():
    labels, scores = [0, 0, 1, 1], np.array([1, 2, 3, 4]) / 1024
    assert pm.count(labels, scores).roc_auc() == pm.auc(labels, scores)[1]() == 1
    gridded = pm.count(labels, scores, thresholds=np.linspace(0, 1, 200))
    assert gridded.roc_auc_bounds() == (0, 1)
    with pytest.warns(pm.MetricsWarning, match="between 0 and 1") as caught:
        assert gridded.roc_auc() == 0.5
    assert caught[0].filename == __file__


def test_no_first_point_is_invented():
    labels, scores = [1, 0, 0, 0], [0.5] * 4
    curve = pm.count(labels, scores)
    assert (curve.roc_auc(), curve.average_precision()) == (1 / 2, 1 / 4)
    assert pm.auc(labels, scores, curve="PR")[1]() == 1 / 4


def test_one_class_has_no_roc_auc():
    assert math.isnan(pm.count([1, 1, 1], [0.25, 0.5, 0.75]).roc_auc())


def test_soft_labels_are_refused():
    with pytest.raises(ValueError, match=r"0\.125 at index 0.*positive_label.*ignore_label"):
        pm.count([1 / 8, 1 / 8, 7 / 8, 7 / 8], [1, 2, 3, 4])
    assert pm.count([0.0, 0.0, 1.0, 1.0], [1, 2, 3, 4]).roc_auc() == 1


def test_ties():
    rows = [1, 1, 0, 0, 0], [1 / 2, 3 / 4, 1 / 2, 1 / 2, 1 / 4]
    assert ref.table(pm.count(*rows, thresholds=[0.5])) == [[1], [0], [1], [3]]
    assert ref.table(pm.count(*rows, thresholds=[0.5], inclusive=True)) == [[2], [2], [0], [1]]
    assert pm.count(*rows).roc_auc() == 5 / 6


@pytest.mark.parametrize("batch", [100, 60_000])
def test_half_precision_meets_the_threshold_in_float32(batch):
    counter = pm.ThresholdCounter([0.7])
    for _ in range(60_000 // batch):
        counter.update(np.ones(batch, bool), np.full(batch, 179 / 256, ref.BFLOAT16))
    assert ref.table(counter.counts()) == [[0], [0], [60_000], [0]]


def test_which_tenths_exceed_a_tenth():
    hits = [pm.count([1], np.array([0.1], dtype), thresholds=[0.1]).tp[0] for dtype in ref.FLOATS]
    assert hits == [0, 1, 0, 0]


def test_an_error_keeps_the_state():
    value, update_op = pm.recall_at_thresholds(thresholds=[0.5])
    update_op([1, 1, 1], [0.25, 0.25, 0.75])
    with pytest.raises(ValueError, match="nan"):
        update_op([1, 1], [0.75, math.nan])
    update_op([1], [0.75])
    assert value().tolist() == [0.5]


def test_shards_are_merged_not_averaged():
    shards = ([0, 1], [1 / 8, 1 / 4]), ([0, 1], [1 / 2, 3 / 4]), ([1], [7 / 8])
    assert sum(map(curve_of, shards)).counts().roc_auc() == 5 / 6
    labels, scores = (np.concatenate(column) for column in zip(*shards, strict=True))
    np.testing.assert_equal(pm.group_roc_auc(labels, scores, list("aabbc")).auc, [1, 1, math.nan])


def test_unlike_states_do_not_merge():
    with pytest.raises(ValueError, match=r"thresholds\[0\] is 0.25 in one and 0.75"):
        pm.ThresholdCounter([0.25]).merge(pm.ThresholdCounter([0.75]))


@pytest.mark.parametrize(("inclusive", "threshold"), [(False, 3 / 8), (True, 1 / 2)])
def test_a_chosen_threshold_delivers(inclusive, threshold):
    labels, scores = [1, 0, 1, 1, 0, 0], np.array([7, 6, 5, 4, 3, 2]) / 8
    curve = pm.count(labels, scores, inclusive=inclusive)
    assert curve.best("f1") == (threshold, inclusive, 3, 1, 0, 2, 3 / 4, 1, 6 / 7)
    assert curve.roc_auc() == 7 / 9
    low, high = curve.roc_auc_interval(0.5)
    assert ((high - low) / 2 / 0.6744897501960817) ** 2 == pytest.approx(5 / 81)
