"""Counts at thresholds against math.fsum, with ==, on every instruction set."""

import numpy as np
import pytest
import reference as ref

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("simd")

GRIDS = {
    "none": [],
    "one": [0.5],
    "few": [0.9, 0.1, 0.5, 0.5, 0.0],
    "even": np.linspace(0, 1, 200),
    "even, offset": np.linspace(-3.3, 7.1, 57),
    "even, float32": np.linspace(0.01, 0.99, 99, dtype="f4"),
    "TensorFlow's": [-1e-7, *(np.arange(1, 49) / 49), 1 + 1e-7],
    "even and tiny": np.arange(20) * 5e-324,
    "even and huge": np.linspace(-1, 1, 21) * 1.7e308,
    "even, finer than float32": 1 + np.arange(40) * 1e-8,
    "log-spaced": np.logspace(-6, 0, 80),
    "both signs": np.random.default_rng(1).normal(size=60),
    "infinite and repeated": [np.inf, -np.inf, 0.0, -0.0, 0.3, 0.3, 0.3, 1e300, -1e300, np.inf],
    "ulps apart": [0.0, *(0.5 + np.arange(30) * 2.0**-53), *(0.25 + np.arange(30) * 2.0**-25), 9],
}


def check(labels, scores, thresholds, weights=None, inclusive=False):
    got = pm.count(labels, scores, thresholds=thresholds, weights=weights, inclusive=inclusive)
    assert ref.table(got) == ref.counts(labels, scores, thresholds, weights, inclusive)
    assert got.thresholds.tolist() == np.asarray(thresholds, "f8").tolist()


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("dtype", ref.FLOATS, ids=str)
@pytest.mark.parametrize("grid", GRIDS)
def test_scores_on_and_beside_every_threshold(rng, grid, dtype, inclusive):
    with np.errstate(all="ignore"):
        on = np.concatenate([GRIDS[grid], rng.normal(size=20), [0, -0.0, 1, 3e38, -3e38]])
        on = on.astype(dtype)
        beside = [np.nextafter(on, np.array(end, dtype)) for end in (-np.inf, np.inf)]
    scores = np.concatenate([on, *beside])
    scores = scores[np.isfinite(scores)]
    for n in (len(scores), 2500):
        check(rng.random(n) < 0.5, np.resize(scores, n), GRIDS[grid], inclusive=inclusive)


def test_the_grids_reach_every_ranking_method(simd):
    methods = {pm.ThresholdCounter(grid)._prepared.method(False) for grid in GRIDS.values()}
    assert methods == {"compare", "even formula", "even", "packed", "search"}


@pytest.mark.parametrize("weights", ref.WEIGHT_SHAPES)
def test_weights_at_every_block_edge(rng, weights):
    for n in ref.LENGTHS:
        labels, scores, w = ref.rows(rng, n, weights)
        check(labels, scores, np.asarray(ref.some(rng, GRIDS))[:12], w, bool(rng.integers(2)))


@pytest.mark.parametrize("dtype", ref.DTYPES, ids=str)
@pytest.mark.parametrize("argument", range(3), ids=["labels", "scores", "weights"])
def test_dtypes_and_strides(rng, argument, dtype):
    for shape in [(), (5,), (2500,), (3, 1100), (700, 3), (4, 1, 9, 70)]:
        arrays = [rng.integers(0, 2, shape), rng.random(shape) * 100, rng.random(shape) * 100]
        arrays = list(map(np.asarray, arrays))
        arrays[argument] = arrays[argument].astype(dtype)
        labels, scores, weights = (ref.strided(rng, array) for array in arrays)
        check(labels, scores, [0, 1 - 1e-12, 50, 33.3], weights)


def test_every_float16_and_bfloat16():
    for dtype in ref.FLOATS[:2]:
        scores = np.arange(2**16, dtype="u2").view(dtype)
        with np.errstate(invalid="ignore"):
            scores = scores[np.isfinite(scores)]
        thresholds = pm.count(np.zeros(len(scores), bool), scores).thresholds[1:]
        assert thresholds.tolist() == np.unique(scores.astype("f8")).tolist()


def test_broadcast_weights_and_data(rng):
    shape = (6, 50, 11)
    for _ in range(40):

        def reduced():
            return tuple(size if rng.random() < 0.5 else 1 for size in shape)

        labels = np.broadcast_to(rng.random(reduced()) < 0.5, shape)
        scores = np.broadcast_to(ref.strided(rng, rng.random(reduced())), shape)
        check(labels, scores, [0.3, 0.6], rng.integers(0, 4, reduced()) * 0.1)


@pytest.mark.parametrize("weights", ref.WEIGHT_SHAPES)
def test_any_order_batching_and_merging(rng, weights):
    data = ref.rows(rng, 20_000, weights, "uniform")
    thresholds = np.linspace(0, 1, 9)
    shards = [pm.ThresholdCounter(thresholds) for _ in range(4)]
    for piece in ref.pieces(rng, 20_000, 15):
        ref.some(rng, shards).update(*ref.take(data, piece))
    merged = ref.merge_in_a_random_tree(rng, shards)
    assert ref.table(merged.counts()) == ref.counts(*data[:2], thresholds, data[2])
    whole = merged.empty()
    whole.update(*data)
    assert merged.to_bytes() == whole.to_bytes()


@pytest.mark.parametrize("weights", ["none", "float32", "float64", "mask", "whole range"])
@pytest.mark.parametrize("thresholds", [[0.5], np.linspace(0, 1, 7)], ids=len)
def test_threads(rng, weights, thresholds):
    labels, scores, w = ref.rows(rng, 800_001, weights, "uniform")
    results = []
    for threads in (1, 2, 5):
        pm.set_num_threads(threads)
        results.append(pm.count(labels, scores, thresholds=thresholds, weights=w))
    assert results[0] == results[1] == results[2]
    middle = len(thresholds) // 2
    got = [[column[middle]] for column in ref.table(results[0])]
    assert got == ref.counts(labels, scores, [thresholds[middle]], w)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_one_bucket_with_the_largest_significand_at_every_shift(dtype):
    rows = 70_000
    for exponent in range(-3, 67):
        weight = np.nextafter(np.array(2.0**exponent, dtype), np.array(0, dtype))
        got = pm.count(np.ones(rows, bool), np.ones(rows), thresholds=[0.5], weights=weight)
        assert got.tp[0] == float(weight) * rows


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_weights_that_drift_across_the_whole_range(rng, dtype):
    n, (low, high) = 300_000, (-45, 38) if dtype == "f4" else (-323, 100)
    for exponents in (np.linspace(low, high, n), np.repeat(rng.uniform(low, high, 100), n // 100)):
        weights = (rng.random(n) * 10**exponents).astype(dtype)
        # The bucket follows the weight, so that a lost small weight is not rounded away.
        check(rng.random(n) < 0.5, exponents, np.linspace(low, high, 8), weights)


def test_a_million_thresholds(rng):
    scores = rng.random(50_000).astype("f4")
    for thresholds in (np.linspace(0, 1, 10**6), rng.random(10**6)):
        got = pm.count(np.ones(len(scores), bool), scores, thresholds=thresholds)
        below = np.searchsorted(np.sort(scores), thresholds.astype("f4"), "right")
        assert np.array_equal(got.fn, below)
        assert np.array_equal(got.tp, len(scores) - below)


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("ends", [[], [-np.inf, -3, 0, 1, 7, np.inf]])
def test_thresholds_that_crowd_near_1(ends, dtype, inclusive):
    thresholds = np.sort([*1 / (1 + np.exp(-np.linspace(-16, 16, 200))), *ends])
    cuts = thresholds.astype(dtype)
    down, up = (np.nextafter(cuts, cuts.dtype.type(end)) for end in (-np.inf, np.inf))
    scores = np.concatenate([down, cuts, up, np.nextafter(up, up + 1), np.array([-9, 9], dtype)])
    scores = scores[np.isfinite(scores)]
    above = scores[:, None] >= cuts if inclusive else scores[:, None] > cuts
    counts = pm.count(np.ones(len(scores)), scores, thresholds=thresholds, inclusive=inclusive)
    assert counts.tp.tolist() == above.sum(axis=0).tolist()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("inclusive", [False, True])
def test_rows_in_order_with_a_few_out_of_place(rng, dtype, inclusive):
    scores = np.sort(rng.integers(-3, 24, 120_000) / 20).astype(dtype)
    scores[rng.integers(len(scores), size=30)] = rng.integers(21, size=30) / 20
    labels, thresholds = rng.random(len(scores)) < 0.3, np.linspace(0, 1, 11)
    for step in (1, -1):
        check(labels[::step].copy(), scores[::step].copy(), thresholds, inclusive=inclusive)
