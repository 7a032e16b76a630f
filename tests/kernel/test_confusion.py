"""The confusion matrix and its argmax, on every instruction set."""

import math
from collections import defaultdict

import numpy as np
import pytest
import reference as ref

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("simd")


def counted(labels, predictions, weights=None, **options):
    counter = pm.ConfusionCounter(**options)
    counter.update(labels, predictions, weights)
    return counter


def pairs_of(confusion):
    classes = confusion.classes
    return {
        (classes[t], classes[p]): weight for t, p, weight in zip(*confusion._pairs, strict=True)
    }


@pytest.mark.parametrize("weights", ref.WEIGHT_SHAPES)
@pytest.mark.parametrize(
    ("rows", "classes"), [(1, 3), (1500, 3), (1500, 400), (70_000, 20), (70_000, 300)]
)
def test_sums_are_those_of_fsum(rng, rows, classes, weights):
    w = ref.rows(rng, rows, weights)[2]
    labels, predictions = (
        np.sort(rng.integers(classes, size=rows)),
        rng.integers(classes // 2 + 1, size=rows),
    )
    by_pair, by_label = defaultdict(list), defaultdict(list)
    for label, prediction, weight in zip(
        labels, predictions, np.ones(rows) if w is None else w, strict=True
    ):
        if weight:
            by_pair[label, prediction].append(float(weight))
            by_label[label].append(float(weight))
    for given in (None, classes):
        confusion = counted(labels, predictions, w, classes=given).counts()
        assert pairs_of(confusion) == {pair: math.fsum(own) for pair, own in by_pair.items()}
        assert confusion.support.tolist() == [
            math.fsum(by_label[name]) for name in confusion.classes
        ]


@pytest.mark.parametrize(
    "names", [np.arange(30), np.arange(30) * 10**15 - 7, np.arange(30).astype(str)]
)
def test_any_order_batching_threads_and_merge_tree_give_the_same_bytes(rng, names):
    n = 600_000
    data = *names[rng.integers(30, size=(2, n))], rng.lognormal(size=n)
    pm.set_num_threads(3)
    whole = counted(*data)
    pm.set_num_threads(1)
    shards = [counted(*ref.take(data, piece)) for piece in ref.pieces(rng, n, 12)]
    assert ref.merge_in_a_random_tree(rng, shards).to_bytes() == whole.to_bytes()
    assert pm.from_bytes(whole.to_bytes()).counts() == whole.counts()
    assert whole.counts().classes == tuple(sorted(names.tolist()))


@pytest.mark.parametrize("dtype", ref.DTYPES, ids=str)
@pytest.mark.parametrize("classes", [2, 3, 7, 8, 9, 16, 17, 33, 64, 65, 100, 1024, 1025, 2500])
def test_argmax_of_any_dtype_strides_and_axis(rng, dtype, classes):
    for axis in range(3):
        shape = [2, 3000 // classes + 2]
        labels = rng.integers(classes, size=shape)
        shape.insert(axis, classes)
        # Few distinct values, so that the highest is often tied.
        values = rng.integers(min(classes, 120), size=shape).astype(dtype)
        expected = counted(labels, values.astype("f8").argmax(axis), classes=classes).counts()
        for scores in (values, ref.strided(rng, values), np.asfortranarray(values)):
            assert counted(labels, scores, class_axis=axis).counts() == expected


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("classes", [2, 8, 10, 25, 100, 2100])
def test_a_nan_anywhere_in_a_row_is_found_unless_the_row_is_skipped(rng, classes, order, dtype):
    for column in {0, classes - 1, *rng.integers(classes, size=6).tolist()}:
        for bad in (np.nan, np.inf):
            scores = np.asarray(rng.random((5, classes)).astype(dtype), order=order)
            scores[3, column] = bad
            with pytest.raises(ValueError, match=rf"has {bad} at index \(3, {column}\)"):
                counted([0] * 5, scores)
            assert counted([0, 0, 0, -100, 0], scores, ignore_label=-100).rows == 4
            assert counted([0] * 5, scores, [1, 1, 1, 0, 1]).rows == 4


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("classes", [3, 2100])
def test_masked_scores_lose_but_cannot_all_be_masked(classes, order):
    scores = np.full((2, classes), -np.inf, "f2", order)
    scores[:, -1] = -5
    assert pairs_of(counted([0, 0], scores).counts()) == {(0, classes - 1): 2}
    scores[1, -1] = -np.inf
    with pytest.raises(ValueError, match=r"finite highest score.*index \(1, 0\)"):
        counted([0, 0], scores)


def test_threads_share_few_long_rows(rng):
    pm.set_num_threads(3)
    scores, labels = rng.random((300, 5000), "f4"), rng.integers(5000, size=300)
    assert (
        counted(labels, scores).counts() == counted(labels, scores.argmax(1), classes=5000).counts()
    )


@pytest.mark.parametrize("rows", [50, 100_000])
def test_each_group_has_the_bits_of_its_rows_alone(rng, rows):
    labels, scores = rng.integers(-1, 4, rows), rng.random((rows, 4))
    weights, keys = rng.lognormal(size=rows), rng.integers(3, size=rows)
    groups = pm.PerGroup(pm.ConfusionCounter(ignore_label=-1))
    groups.update(labels, scores, weights, groups=keys)
    for key, confusion in groups.counts().items():
        own = counted(
            labels[keys == key], scores[keys == key], weights[keys == key], ignore_label=-1
        )
        assert (confusion, groups.rows_by_group()[key]) == (own.counts(), own.rows)
    assert groups.pooled() == counted(labels, scores, weights, ignore_label=-1).counts()
