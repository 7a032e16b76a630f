"""`ConfusionCounter`'s inputs, and the formulas of `Confusion`."""

import math
import pickle

import numpy as np
import pytest
from sklearn import metrics

import pymetrics as pm

RATES = {
    "precision": "precision_score",
    "recall": "recall_score",
    "f1": "f1_score",
    "iou": "jaccard_score",
}


def confusion(labels, predictions, weights=None, **options):
    counter = pm.ConfusionCounter(**options)
    counter.update(labels, predictions, weights)
    return counter.counts()


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("scale", [1, 1e-200, 1e90])
def test_formulas_are_those_of_scikit_learn(rng, scale):
    # Class 0 is never predicted, 5 is never a label, and 6 is neither.
    y, weights = rng.integers(5, size=500), rng.lognormal(size=500)
    p = np.where(rng.random(500) < 0.6, y, rng.integers(6, size=500)).clip(1)
    found = confusion(y, p, weights * scale, classes=7)
    for ours, theirs in RATES.items():
        for average in ("macro", "weighted", "micro"):
            expected = getattr(metrics, theirs)(
                y, p, average=average, sample_weight=weights, zero_division=0
            )
            assert getattr(found, ours)(average) == pytest.approx(expected, rel=1e-12)
    assert np.isnan([found.precision()[0], found.recall()[5], found.f1()[6]]).all()
    for ours, theirs in {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "mcc": metrics.matthews_corrcoef,
        "cohen_kappa": metrics.cohen_kappa_score,
    }.items():
        assert getattr(found, ours)() == pytest.approx(
            theirs(y, p, sample_weight=weights), rel=1e-12
        )
    expected = metrics.confusion_matrix(y, p, sample_weight=weights * scale, labels=range(7))
    np.testing.assert_allclose(found.matrix, expected)


def test_one_heavy_class_cancels_nothing():
    rows = [0, 0, 1, 1], [0, 1, 0, 1], [1e30, 1, 2, 5]
    assert confusion(*rows).mcc() == pytest.approx(
        pm.count(*rows[:2], thresholds=[0.5], weights=rows[2]).mcc()[0]
    )


def test_undefined_is_nan():
    nothing = pm.ConfusionCounter().counts()
    assert (nothing.classes, nothing.matrix.shape) == ((), (0, 0))
    values = [nothing.f1(average) for average in ("macro", "weighted", "micro")]
    assert np.isnan([*values, nothing.accuracy(), nothing.balanced_accuracy(), nothing.mcc()]).all()
    assert np.isnan([confusion([1], [1]).mcc(), confusion([1], [1]).cohen_kappa()]).all()


@pytest.mark.parametrize(
    ("labels", "predictions", "options", "classes", "matrix"),
    [
        ([True, False], [True, True], {}, (False, True), [[0, 1], [0, 1]]),
        ([True, False], [1, 1], {}, (0, 1), [[0, 1], [0, 1]]),
        ([-1.0, 1.0], np.int8([1, 1]), {}, (-1, 1), [[0, 1], [0, 1]]),
        (np.uint64([2**64 - 1]), [-(2**63)], {}, (-(2**63), 2**64 - 1), [[0, 0], [1, 0]]),
        (np.int8([-128, 127] * 200), np.int8([127] * 400), {}, (-128, 127), [[0, 200], [0, 200]]),
        (["b", "?"], ["a", "unseen"], {"ignore_label": "?"}, ("a", "b"), [[0, 0], [1, 0]]),
        ([-1, -100], [-1, np.nan], {"ignore_label": -100}, (-1,), [[1]]),
        ([9, 4], [9, 9], {"classes": [9, 4]}, (9, 4), [[1, 0], [1, 0]]),
        ([9], [[0.1, 0.9]], {"classes": [9, 4]}, (9, 4), [[0, 1], [0, 0]]),
        (["a"], [0], {"classes": ["b", "a"]}, ("b", "a"), [[0, 0], [1, 0]]),
        ([[0], [0]], [[5, 5, 1], [0, 7, 7]], {}, (0, 1, 2), [[1, 1, 0], [0, 0, 0], [0, 0, 0]]),
        ([0, 1], [[0], [1]], {}, (0, 1), [[1, 0], [0, 1]]),
        (1, [0.2, 0.8], {"class_axis": 0}, (0, 1), [[0, 0], [0, 1]]),
    ],
)
def test_kinds_of_classes(labels, predictions, options, classes, matrix):
    counter = pm.ConfusionCounter(**options)
    counter.update(labels, predictions)
    for found in (
        counter.counts(),
        pm.from_bytes(counter.to_bytes()).counts(),
        pickle.loads(pickle.dumps(counter.counts())),
    ):
        assert (found.classes, found.matrix.tolist()) == (classes, matrix)
        assert list(map(type, found.classes)) == list(map(type, classes))
        assert found.to_dict()["class"].tolist() == list(classes)


@pytest.mark.parametrize(
    ("options", "batch", "error", "message"),
    [
        (
            {},
            ([0, 1], [0.2, 0.9]),
            ValueError,
            r"whole numbers or text, but has 0\.2 at index 0; scores need",
        ),
        ({}, ([0, 1], [[0.2], [0.9]]), ValueError, r"has 0\.2 at index \(0, 0\)"),
        ({"class_axis": 1}, ([0, 1], [[1], [1]]), ValueError, "single score column"),
        ({"class_axis": -1}, (np.eye(2), np.eye(2)), ValueError, r"labels\.argmax\(-1\)"),
        ({}, ([-5, np.nan], [0, 1]), ValueError, "labels .* has nan at index 1"),
        ({}, ([-5, 0], [0, 1], [1, -1]), ValueError, "weights .* at index 1"),
        ({}, ([0, 2], [[0, 1], [0, 1]]), ValueError, "from 0 to 1, but has 2 at index 1"),
        ({}, ([0, 1], [[0, 1], [np.nan, 1]]), ValueError, r"has nan at index \(1, 0\)"),
        ({}, ([0], np.int64([[0, 2**60]])), ValueError, r"beyond 2\*\*53"),
        ({}, ([0, 1], [0, 1, 1]), ValueError, "labels' shape"),
        ({}, (["a"], ["a"]), TypeError, "all numbers or all text"),
        ({}, (["a"], [0]), TypeError, "both be numbers or both be text"),
        ({}, (["a"], [[0, 1]]), TypeError, "classes must name them"),
        (
            {"classes": 2},
            ([0, 1], [1, 2]),
            ValueError,
            "predictions .* from 0 to 1, but has 2 at index 1",
        ),
        ({"classes": 2}, ([0], [[0, 1, 2]]), ValueError, "has 2 classes, but predictions has 3"),
        (
            {"classes": ["a", "b"]},
            (["a", "c"], ["a", "a"]),
            ValueError,
            r"\('a', 'b'\), but has 'c' at index 1",
        ),
        ({"classes": [1, 0]}, ([0, 2], [0, 0]), ValueError, "has 2 at index 1"),
        ({"ignore_label": 9}, (["9"], ["9"]), TypeError, "labels are text"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(options, batch, error, message):
    counter = pm.ConfusionCounter(**options)
    counter.update([0, 1], [1, 1])
    before = counter.to_bytes()
    with pytest.raises(error, match=message):
        counter.update(*batch)
    assert counter.to_bytes() == before
    counter.update([0], [[1, 0]])
    assert counter.counts().matrix.sum() == 3


def test_too_many_classes_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="at most 10,000,000"):
        pm.ConfusionCounter(10**7 + 1)
    with pytest.raises(ValueError, match="at most 10,000,000"):
        confusion([0], np.broadcast_to(0.0, (1, 10**8)))
    monkeypatch.setattr("pymetrics._counters.pairs.MAX_CLASSES", 2)
    with pytest.raises(ValueError, match=r"may have at most .* classes, but has 'c' at index 2"):
        confusion(list("abc"), list("aaa"))


@pytest.mark.parametrize("classes", [["a", "a"], ["a", 1], [], "ab", {"a"}, 0, 2.0, [0.5]])
def test_bad_classes(classes):
    with pytest.raises((TypeError, ValueError), match="classes must"):
        pm.ConfusionCounter(classes)


def test_counters_of_other_classes_do_not_merge():
    def filled(*batch):
        counter = pm.ConfusionCounter()
        counter.update(*batch)
        return counter

    with pytest.raises(TypeError, match="all numbers or all text"):
        filled(["a"], ["a"]) + filled([1], [1])
    with pytest.raises(ValueError, match="have 2 and 3"):
        filled([0], [[0, 1]]) + filled([0], [[0, 1, 2]])
    assert (filled([True], [True]) + filled([2], [2])).counts().classes == (1, 2)
    assert (filled([1], [1], 0) + filled(["a"], ["a"])).counts().classes == ("a",)


def test_only_the_matrix_is_dense(rng):
    tokens = rng.integers(100_000, size=50_000)
    found = confusion(
        tokens, np.where(np.arange(50_000) % 4, tokens, 100_000 - 1 - tokens), classes=100_000
    )
    assert found.accuracy() == 0.75
    assert "99,950 rarer classes" in repr(found)
    with pytest.raises(ValueError, match="at most 20,000 classes"):
        found.matrix  # noqa: B018


def test_it_prints_as_a_report_of_plain_text():
    assert repr(confusion(["a\x1b", "b", "b"], ["b", "b", "b"])).splitlines() == [
        "Confusion of 2 classes, accuracy 0.6667",
        "                  precision  recall      F1     IoU  support",
        "a\\x1b                     -  0.0000  0.0000  0.0000        1",
        "b                    0.6667  1.0000  0.8000  0.6667        2",
        "",
        "macro average        0.3333  0.5000  0.4000  0.3333        3",
        "weighted average     0.4444  0.6667  0.5333  0.4444        3",
    ]


def test_means_over_groups():
    groups = pm.PerGroup(pm.ConfusionCounter())
    groups.update([0, 1, 0, 2], [0, 0, 0, 2], groups=list("aabb"))
    assert groups.macro("accuracy") == 0.75
    assert groups.macro("mcc") == 0.5
    assert math.isnan(groups.counts()["a"].mcc())
    with pytest.raises(ValueError, match="differ in their classes"):
        groups.macro("recall")
    nested = pm.PerGroup(pm.PerClass(pm.CurveCounter()))
    nested.update([0, 1, 0, 1], [[1, 0], [0, 1], [1, 1], [0, 0]], groups=list("aabb"))
    assert nested.macro("roc_auc").tolist() == [1, 0.5]
    with pytest.raises(ValueError, match="has 2 classes, but scores has 3"):
        nested.update([0], [[1, 0, 0]], groups="a")


def test_what_cannot_nest_is_refused():
    for inner in (
        pm.ConfusionCounter(),
        pm.PerClass(pm.CurveCounter()),
        pm.PerGroup(pm.CurveCounter()),
    ):
        with pytest.raises(TypeError, match="one score for each row"):
            pm.PerClass(inner)
    with pytest.raises(TypeError, match="any counter but a PerGroup"):
        pm.PerGroup(inner)


@pytest.mark.parametrize("classes", [0, 3, 80])
def test_the_plot_shows_shares_and_plain_names(classes):
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    names = [f"$\\{number}$" for number in range(classes)]
    assert confusion(names, names).plot(ax) is ax
    ax.figure.draw_without_rendering()
    assert len(ax.get_yticklabels()) == min(classes, 50)
    assert [image.get_array().trace() for image in ax.images] == [min(classes, 50)] * bool(classes)
