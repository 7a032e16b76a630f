"""`CalibrationCounter`'s inputs, and the formulas of `Calibration`."""

import math
import pickle

import numpy as np
import pytest

import pymetrics as pm


def calibration(*rows, **options):
    counter = pm.CalibrationCounter(**options)
    counter.update(*rows)
    return counter.counts()


def test_formulas_against_the_rows(rng):
    p, w = rng.random(2000), rng.lognormal(size=2000)
    y, bins = rng.random(2000) < p**2, np.ceil(p * 10).astype(int) - 1
    found = calibration(y, p, w, edges=np.linspace(0, 1, 11))
    weight, residual, weight2, residual2 = (
        np.bincount(bins, v) for v in (w, w * (y - p), w**2, (w * (y - p)) ** 2)
    )
    assert found.ece() == pytest.approx(abs(residual).sum() / w.sum(), rel=1e-12)
    squared = weight * (residual**2 - residual2) / (weight**2 - weight2)
    assert found.rms_error() == pytest.approx(math.sqrt(squared.sum() / w.sum()), rel=1e-12)
    base = np.full(2000, np.average(y, weights=w))
    assert found.normalized_entropy() == pytest.approx(
        found.log_loss() / calibration(y, base, w).log_loss(), rel=1e-12
    )
    columns = found.to_dict()
    np.testing.assert_allclose(columns["observed"] - columns["predicted"], residual / weight, 1e-10)
    assert pickle.loads(pickle.dumps(found)) == found != calibration(y, p)


def test_noise_inflates_ece_but_not_the_debiased_error(rng):
    p = rng.random((200, 100))
    found = [calibration(rng.random(100) < own, own, edges=np.linspace(0, 1, 11)) for own in p]
    assert np.median([each.ece() for each in found]) > 0.08
    assert np.median([each.rms_error() for each in found]) < 0.01


def test_twice_the_real_rate_of_a_rare_event_shows(rng):
    p = 1 / (1 + np.exp(7 - rng.normal(size=1_000_000)))
    found = calibration(rng.random(len(p)) < p / 2, p)
    assert found.ratio() == pytest.approx(2, rel=0.1)
    assert np.count_nonzero(found.to_dict()["weight"] > 1000) > 10
    np.testing.assert_allclose(np.diff(np.log(found.edges[1:-1] / (1 - found.edges[1:-1]))), 0.5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_bin_holds_its_upper_edge(dtype):
    for edges in ([0.1, 0.5], [0, 0.1, 0.5, 1]):
        found = calibration([0] * 5, np.array([0, 0.1, 0.2, 0.5, 1], dtype), edges=edges)
        assert found.edges.tolist() == [0, 0.1, 0.5, 1]
        assert found.to_dict()["weight"].tolist() == [2, 2, 1]


def test_labels_as_for_the_other_counters():
    found = calibration(["a", "b", "?"], [0.75, 0.25, 7], positive_label="a", ignore_label="?")
    assert found == calibration([1, 0], [0.75, 0.25])


def test_a_certain_and_wrong_row_of_any_weight_is_infinite():
    for weight in (5e-324, 1, 1e100):
        counter = pm.CalibrationCounter()
        counter.update([1, 0], [0.0, 0.5], [weight, 1])
        assert pm.from_bytes(counter.to_bytes()).counts().log_loss() == math.inf


def test_bins_of_one_row_do_not_dilute_the_debiased_error():
    assert calibration([0, 0, 0], [0.5, 0.5, 0.999], [1, 1, 100]).rms_error() == 0.5


def test_undefined_is_nan():
    nothing = pm.CalibrationCounter().counts()
    for name in ("log_loss", "brier", "ratio", "normalized_entropy", "ece", "rms_error"):
        assert math.isnan(getattr(nothing, name)()), name
    one = calibration([0], [0.5])
    assert np.isnan([one.ratio(), one.normalized_entropy(), one.rms_error()]).all()
    assert "Brier score           0.25" in repr(one)


@pytest.mark.parametrize("bad", [-1e-9, 1.5, np.nan, np.inf])
@pytest.mark.parametrize("by_class", [False, True])
def test_a_probability_outside_the_unit_interval_changes_nothing(bad, by_class):
    counter = pm.PerClass(pm.CalibrationCounter()) if by_class else pm.CalibrationCounter()
    with pytest.raises(ValueError, match=r"probabilities must lie in \[0, 1\].* at index \(0, 1\)"):
        counter.update([1] if by_class else [[0, 1]], [[0.5, bad]])
    assert counter.to_bytes() == counter.empty().to_bytes()


@pytest.mark.parametrize("edges", [[0.5, 0.5], [0.6, 0.4], [2], [np.nan], 10])
def test_bad_edges(edges):
    with pytest.raises((ValueError, TypeError), match="edges must"):
        pm.CalibrationCounter(edges)


@pytest.mark.parametrize(
    ("p", "scale"), [([], "linear"), ([0.3, 0.8], "linear"), ([0, 0.002], "symlog")]
)
def test_the_reliability_diagram_has_a_dot_for_each_filled_bin(p, scale):
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    calibration([0, 1][: len(p)], p).plot(ax).figure.draw_without_rendering()
    np.testing.assert_allclose(
        ax.collections[0].get_offsets().reshape(-1, 2), np.column_stack([p, [0, 1][: len(p)]])
    )
    assert ax.get_xscale() == scale
