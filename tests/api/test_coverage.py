"""A short, seeded run of bench/coverage.py. Its limits are the full study's, widened for chance."""

import numpy as np
import pytest

import pymetrics as pm
from bench import coverage
from bench.coverage import Design


@pytest.mark.parametrize(
    "design", [Design(), Design(weight_spread=1.5), Design(4000, sizes="lognormal")]
)
def test_intervals_cover(design):
    found = coverage.coverage(design, coverage.WITH_TARGET, runs=200, population=1_000_000)
    held = [share for share, _ in found.values()]
    assert min(held) >= 0.89
    assert 0.93 <= sum(held) / len(held) <= 0.98
    assert max(withheld for _, withheld in found.values()) < 0.05


@pytest.mark.parametrize("design", [Design(5000), Design(10_000, weight_spread=1.5)])
def test_a_chosen_threshold_keeps_its_precision(design):
    _, missed, recall = coverage.missed_precision(design, runs=150)
    assert missed <= 0.08
    assert recall > 0.2


def test_the_error_of_a_paired_difference_is_delongs():
    assert coverage.error_against_delong(0.999, Design(200_000), runs=8) == pytest.approx(
        1, abs=0.15
    )


def test_a_small_near_perfect_sample_does_not_make_a_large_one_look_worse():
    def counted(rows, seed):
        made = coverage.Rows(Design(rows, separations=(4.2, 4)), seed)
        labels, (scores, _) = made.binary()
        counter = pm.Jackknife(pm.CurveCounter())
        counter.update(labels, scores, units=np.arange(rows) + seed * 10**6)
        return counter

    found = [
        counted(2500, 2 * k).difference(counted(500, 2 * k + 1), "roc_auc") for k in range(300)
    ]
    assert np.mean([difference.high < 0 for difference in found]) <= 0.04


def test_a_near_perfect_baseline_does_not_widen_a_difference_on_the_same_rows():
    found = []
    for seed in range(40):
        made = coverage.Rows(Design(20_000, 0.5), seed)
        labels, models = made.binary(1, (3, 5.5))
        new, old = (made.counted(pm.CalibrationCounter(), labels, own) for own in models)
        found.append(new.difference(old, "log_loss"))
    values, _, _, errors, _ = np.transpose(found)
    assert np.nanmean(errors) == pytest.approx(values.std(), rel=0.3)
