"""A short, seeded run of bench/coverage.py. Its limits are the full study's, widened for noise."""

import numpy as np
import pytest

import pymetrics as pm
from bench import coverage
from bench.designs import NEAR_PERFECT, Design, Rows


@pytest.mark.parametrize(
    "design", [Design(), Design(weight_sigma=1.5), Design(4000, sizes="lognormal")]
)
def test_intervals_cover(design):
    found = coverage.coverage(design, coverage.METRICS, runs=200, population=1_000_000)
    held = [share for share, _ in found.values()]
    assert min(held) >= 0.89
    assert 0.93 <= sum(held) / len(held) <= 0.98
    assert max(withheld for _, withheld in found.values()) < 0.05


def test_areas_and_losses_of_a_near_perfect_model_are_covered():
    design = Design(weight_sigma=1.5, separations=NEAR_PERFECT)
    found = coverage.coverage(design, ("roc_auc", "log_loss"), runs=200, population=1_000_000)
    assert all(held >= 0.93 and withheld < 0.05 for held, withheld in found.values())


@pytest.mark.parametrize("name", ["Weights of 30, samples 4:1", "Unlike losses, clustered"])
def test_unchanged_slices_raise_few_false_alarms(name):
    found = coverage.false_alarms(coverage.FAMILY_DESIGNS[name], runs=8, population=1_000_000)
    assert max(found.values()) <= 1 / 8


def test_a_gap_of_just_the_limit_seldom_fails():
    designs = coverage.GAP_DESIGNS["A gap of just the limit"]
    assert max(coverage.false_gaps(designs, 2, runs=40, population=1_000_000).values()) <= 0.1


def test_a_p_value_hardly_depends_on_the_order_of_the_rows():
    exact, found = coverage.p_values_by_order(20)
    assert found.max() / found.min() <= 2
    assert np.median(found) == pytest.approx(exact, rel=0.25)


@pytest.mark.parametrize("design", [Design(5000), Design(10_000, weight_sigma=1.5)])
def test_a_chosen_threshold_keeps_its_precision(design):
    _, missed, recall = coverage.missed_precision(design, runs=150)
    assert missed <= 0.08
    assert recall > 0.2


def test_the_error_of_a_paired_difference_is_delongs():
    ratio = coverage.error_against_delong(Design(200_000, correlation=0.999), runs=8)
    assert ratio == pytest.approx(1, abs=0.15)


def test_a_small_near_perfect_sample_does_not_make_a_large_one_look_worse():
    def counted(rows, seed):
        columns = Rows(Design(rows, separations=NEAR_PERFECT), seed).binary()
        return coverage.counted(
            pm.CurveCounter(), columns | {"unit": np.arange(rows) + seed * 10**6}
        )

    found = [
        counted(2500, 2 * k).difference(counted(500, 2 * k + 1), "roc_auc") for k in range(300)
    ]
    assert np.mean([difference.high < 0 for difference in found]) <= 0.04


def test_a_near_perfect_baseline_does_not_widen_a_difference_on_the_same_rows():
    found = []
    for seed in range(40):
        columns = Rows(Design(20_000, 0.5, separations=(3, 5.5), correlation=1), seed).binary()
        new, old = (coverage.counted(pm.CalibrationCounter(), columns, m) for m in ("new", "old"))
        found.append(new.difference(old, "log_loss"))
    values, lows, highs, _, _ = np.transpose(found)
    assert np.mean(highs - lows) / 4 == pytest.approx(values.std(), rel=0.3)


@pytest.mark.parametrize(
    ("design", "metric", "kind"),
    [
        (coverage.CLASS_DESIGNS["A class of 3 rows"], "recall", "classes"),
        (coverage.QUERY_DESIGNS["200, near-perfect"], "mrr", "queries"),
    ],
)
def test_a_difference_allows_for_errors_that_the_sample_lacks(design, metric, kind):
    held, _ = coverage.coverage(design, (metric,), 300, kind, population=300_000)[f"Δ{metric}"]
    assert held >= 0.92
