"""Each class or group has the bits of a plain counter fed its rows alone."""

import numpy as np
import pytest
import reference as ref

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("simd")

TEMPLATES = {
    "one threshold": lambda **options: pm.ThresholdCounter([0.5], **options),
    "grid": lambda **options: pm.ThresholdCounter(np.linspace(0, 1, 30), inclusive=True, **options),
    "exact": lambda **options: pm.CurveCounter(**options),
    "bounded": lambda **options: pm.CurveCounter(max_points=40, **options),
}


def plain(template, *data):
    counter = template.empty()
    counter.update(*data)
    return counter.counts()


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((7, 3), 1),
        ((3000, 5), -1),
        ((4, 3000), 0),
        ((3, 4, 40, 50), 1),
        ((3, 1500), 1),
        ((1, 4), 1),
    ],
)
def test_per_class(rng, template, shape, axis):
    template, classes = TEMPLATES[template](ignore_label=-1), shape[axis]
    for weight_shape in ("none", "float32", "mask", "whole range"):
        scores = ref.strided(rng, rng.random(shape).astype(ref.some(rng, ref.FLOATS)))
        ids = rng.integers(-1, classes, np.moveaxis(scores, axis, 0).shape[1:])
        weights = ref.WEIGHT_SHAPES[weight_shape](rng, ids.shape)
        hot = np.stack([np.where(ids < 0, -1, ids == c) for c in range(classes)], axis)
        results = []
        for labels in (
            ids.astype(ref.some(rng, ["i2", "i8", "f4"])),
            np.expand_dims(ids, axis),
            hot,
        ):
            counter = pm.PerClass(template, class_axis=axis)
            counter.update(ref.strided(rng, labels), scores, weights)
            results.append(counter.to_bytes())
        assert results[0] == results[1] == results[2]
        by_class = pm.from_bytes(results[0]).counts()
        assert list(by_class) == list(range(classes))
        for c in rng.permutation(classes)[:5]:
            assert by_class[c] == plain(template, hot.take(c, axis), scores.take(c, axis), weights)
        full = None if weights is None else np.expand_dims(weights, axis)
        assert counter.pooled() == plain(template, hot, scores, full)


KEYS = {
    "small": lambda codes: codes.astype("u1"),
    "negative": lambda codes: (codes - 3).astype("i1"),
    "near each other": lambda codes: codes * 100 + 20_260_101,
    "far apart": lambda codes: (codes - 3) * 2**60,
    "unsigned": lambda codes: codes.astype("u8") * np.uint64(2**61),
    "bool": lambda codes: codes > 2,
    "text": lambda codes: np.array(["", "é", "NA", "007", "a much longer key", "b", "B"])[codes],
    "objects": lambda codes: codes.astype(str).astype(object),
}


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("n", [300, 120_000])
def test_per_group(rng, template, keys, n):
    template, data = TEMPLATES[template](), ref.rows(rng, n)
    groups = KEYS[keys](rng.integers(0, 7, n))
    shards = [pm.PerGroup(template) for _ in range(3)]
    for piece in ref.pieces(rng, n, 3):
        ref.some(rng, shards).update(*ref.take(data, piece), groups=groups[piece])
    merged, whole = ref.merge_in_a_random_tree(rng, shards), pm.PerGroup(template)
    whole.update(*data, groups=groups)
    assert merged.to_bytes() == whole.to_bytes()
    counted = groups if data[2] is None else groups[data[2] != 0]
    distinct, rows = np.unique(counted, return_counts=True)
    assert list(merged.rows_by_group().items()) == list(zip(distinct.tolist(), rows, strict=True))
    for key, counts in pm.from_bytes(merged.to_bytes()).counts().items():
        assert counts == plain(template, *ref.take(data, groups == key))
    assert merged.pooled() == plain(template, *data)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("groups", [3, 40_000])
def test_threaded_batches_with_few_and_many_groups(rng, template, groups):
    n, template = 2_200_000, TEMPLATES[template]()
    data, keys = ref.rows(rng, n, "float32", "uniform"), rng.integers(0, groups, n) * 3
    pm.set_num_threads(3)
    counter = pm.PerGroup(template)
    counter.update(*data, groups=keys)
    assert counter.rows == n
    assert counter.counts()[6] == plain(template, *ref.take(data, keys == 6))


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("n", [0, 40, 20_000])
def test_group_roc_auc(rng, keys, n):
    for weights in ("none", "float32", "whole range", "mask"):
        labels, scores, w = data = ref.rows(rng, n, weights)
        groups = KEYS[keys](rng.integers(0, 7, n))
        result = pm.group_roc_auc(labels, scores, groups, w)
        assert result.groups.tolist() == np.unique(groups if w is None else groups[w != 0]).tolist()
        for key, auc, weight in zip(*result, strict=True):
            rows = ref.take(data, groups == key)
            np.testing.assert_equal(auc, plain(pm.CurveCounter(), *rows).roc_auc())
            assert [weight] == ref.counts(rows[0] | True, rows[1], [-np.inf], rows[2])[0]


def test_group_roc_auc_with_many_random_ids(rng):
    ids = rng.integers(-(2**63), 2**63, 60_000)
    groups = rng.choice(ids, 700_000)
    labels, scores, _ = ref.rows(rng, len(groups), "none", "tied")
    result = pm.group_roc_auc(labels, scores, groups)
    distinct, sizes = np.unique(groups, return_counts=True)
    assert np.array_equal(result.groups, distinct)
    assert np.array_equal(result.weight, sizes)
    for i in rng.integers(0, len(distinct), 30):
        rows = groups == distinct[i]
        np.testing.assert_equal(result.auc[i], ref.areas(labels[rows], scores[rows])[0])


@pytest.mark.parametrize("n", [50, 600_000])
def test_confusion_matrix(rng, n):
    labels, predictions = rng.integers(0, 6, (2, n))
    for weights in (None, rng.integers(0, 5, n) / 4):
        matrix = pm.mean_iou(labels.astype("u1"), predictions, 6, weights)[1]()
        assert np.array_equal(matrix.ravel(), np.bincount(labels * 6 + predictions, weights, 36))


@pytest.mark.parametrize("classes", [1, 5, 40, 1500])
def test_top_k_and_set_matching(rng, classes):
    for k in {1, classes // 2 + 1, classes}:
        scores = ref.strided(rng, rng.integers(-9, 9, (60, classes)).astype("f4"))
        labels = rng.integers(-1, classes + 1, (60, ref.some(rng, [1, 3, 50])))
        picks = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        hits = sum(len(set(a) & set(b)) for a, b in zip(picks, labels, strict=True))
        assert pm.precision_at_k(labels, scores, k)[1]() == hits / picks.size
        assert pm.recall_at_k(labels, scores, k)[1]() == hits / sum(map(len, map(set, labels)))
