"""Bad input is refused with its argument, value and index, and nothing is lost."""

import re

import numpy as np
import pytest
import reference as ref

import pymetrics as pm

COUNTERS = {
    "thresholds": lambda: pm.ThresholdCounter([0.2, 0.5]),
    "exact": pm.CurveCounter,
    "bounded": lambda: pm.CurveCounter(max_points=8),
}
BAD_VALUES = [
    ("labels", np.nan), ("labels", 2.0), ("labels", -1), ("labels", 0.5), ("labels", 2**32),
    ("scores", np.nan), ("scores", np.inf), ("scores", -np.inf),
    ("scores", 2**53 + 1), ("scores", -(2**53) - 1),
    ("weights", np.nan), ("weights", -1e-300), ("weights", np.inf), ("weights", -1),
    ("weights", np.nextafter(1e100, np.inf).item()),
]  # fmt: skip


def good_rows(shape, name=None, dtype=None):
    rows = {
        "labels": np.ones(shape, bool),
        "scores": np.ones(shape, "f4"),
        "weights": np.ones(shape),
    }
    return {key: array.astype(dtype) if key == name else array for key, array in rows.items()}


@pytest.mark.usefixtures("simd")
@pytest.mark.parametrize("counter", COUNTERS)
@pytest.mark.parametrize(("name", "value"), BAD_VALUES)
def test_each_bad_value_anywhere_in_a_block(counter, name, value):
    counter = COUNTERS[counter]()
    counter.update([1, 0], [0.3, 0.1], [0.1, 2])
    before = counter.to_bytes()
    for index in (0, 13, 1023, 1024, 2999):
        rows = good_rows(3000, name, type(value))
        rows[name][index] = rows[name][-1] = value
        with pytest.raises(
            ValueError, match=f"^{name} .* has {re.escape(str(value))} at index {index}\\b"
        ):
            counter.update(**rows)
    assert counter.to_bytes() == before


@pytest.mark.usefixtures("simd")
@pytest.mark.parametrize("dtype", ref.FLOATS, ids=str)
@pytest.mark.parametrize("name", ["labels", "scores", "weights"])
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf])
def test_non_finite_values_of_every_float_type(dtype, name, value):
    rows = good_rows(100, name, dtype)
    rows[name][77] = value
    with pytest.raises(ValueError, match=f"^{name} .* at index 77"):
        pm.count(**rows, thresholds=[0.5])


@pytest.mark.parametrize("counter", COUNTERS)
@pytest.mark.parametrize("name", ["labels", "scores", "weights"])
def test_the_last_row_of_a_huge_threaded_batch(counter, name):
    pm.set_num_threads(4)
    counter, n = COUNTERS[counter](), 2**23
    counter.update([1], [0.3])
    before, rows = counter.to_bytes(), good_rows(n, name, "f4")
    rows[name][-1] = np.nan
    with pytest.raises(ValueError, match=f"^{name} .* nan at index {n - 1}"):
        counter.update(**rows)
    assert counter.to_bytes() == before


def test_the_index_is_the_first_in_the_shape_that_was_given():
    scores = np.asfortranarray(np.ones((2000, 3)))
    scores[1500, 0] = scores[7, 2] = np.inf
    with pytest.raises(ValueError, match=r"inf at index \(7, 2\)"):
        pm.count(np.ones((2000, 3, 1)), scores)
    with pytest.raises(ValueError, match=r"-2 at index 1$"):
        pm.count(np.ones((2, 3)), np.ones((2, 3)), weights=[1, -2])
    with pytest.raises(ValueError, match=r"has 3 at index \(1, 0\)"):
        pm.count([[1], [3]], [0.5, 0.5])
    with pytest.raises(ValueError, match=r"but is -1$"):
        pm.count([1], [0.5], weights=-1)


@pytest.mark.usefixtures("simd")
@pytest.mark.parametrize("thresholds", [None, [0.5]])
def test_skipped_rows_may_hold_anything(thresholds):
    padded = pm.count(
        np.tile([1, np.nan, 7, 255, 255, 0], 500),
        np.tile([0.9, np.nan, np.inf, np.nan, 0.5, 0.1], 500),
        weights=np.tile([1, 0, -0.0, np.nan, -1, 1], 500),
        ignore_label=255,
        thresholds=thresholds,
    )
    assert padded == pm.count([1, 0] * 500, [0.9, 0.1] * 500, thresholds=thresholds)


def test_the_limits_themselves_are_accepted():
    counts = pm.count([1, 1], [2**53, -(2**53)], weights=[1e100, 5e-324], thresholds=[0])
    assert (counts.tp[0], counts.fn[0]) == (1e100, 5e-324)


@pytest.mark.parametrize(
    ("labels", "options", "tp_fp"),
    [
        ([-1, 1, 2], {"positive_label": 1}, (1, 2)),
        (np.uint8([255, 1, 0]), {"positive_label": -1}, (0, 3)),
        (np.int8([-1, 1, 0]), {"ignore_label": -1}, (1, 1)),
        (np.int8([-1, 1, 0]), {"positive_label": 255}, (0, 3)),
        ([2**62, 2**62 + 1, 0], {"positive_label": 2**62 + 1}, (1, 2)),
        (np.uint64([2**64 - 1, 1, 1]), {"positive_label": 2**64 - 1}, (1, 2)),
        ([0, 1, 1], {"positive_label": 0.5}, (0, 3)),
        ([True, False, False], {"positive_label": False}, (2, 1)),
        ([True, False, False], {"ignore_label": 0}, (1, 0)),
        (["a", "b", "?"], {"positive_label": "a", "ignore_label": "?"}, (1, 1)),
        (np.array([b"a", b"b", b"a"]), {"positive_label": "a"}, (2, 1)),
    ],
)
def test_label_options(labels, options, tp_fp):
    counts = pm.count(labels, [1, 1, 1], thresholds=[0], **options)
    assert (counts.tp[0], counts.fp[0]) == tp_fp


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pm.count(["1"], [1], positive_label=1), TypeError, "labels are text"),
        (lambda: pm.count([1], [1], positive_label="1"), TypeError, "labels are numbers"),
        (lambda: pm.count(["yes"], [1]), ValueError, "positive_label=v"),
        (lambda: pm.count([1], ["0.5"]), TypeError, "scores must be numbers"),
        (lambda: pm.count([1, "a"], [1, 2]), TypeError, "all numbers or all text"),
        (lambda: pm.count([1], [1j]), TypeError, "real numbers"),
        (lambda: pm.count([1], np.array([1], "M8[s]")), TypeError, "real numbers"),
        (lambda: pm.count(None, [1]), TypeError, "labels must be an array"),
        (lambda: pm.count([1], iter([1])), TypeError, "scores must be an array"),
        (lambda: pm.count([1, 0], [0.5, 2**53 + 1]), ValueError, "beyond 2..53.*index 1"),
        (lambda: pm.count([1], [10**30]), ValueError, "beyond 2..53"),
        (lambda: pm.count([[1], [1, 0]], [1, 2]), ValueError, "rows of one shape"),
        (lambda: pm.count([1, 0], [1]), ValueError, r"\(2,\) and \(1,\)"),
        (lambda: pm.count([[1, 0]], [[1], [2]]), ValueError, "same shape"),
        (lambda: pm.count([1], [1], weights=[1, 2]), ValueError, "cannot be broadcast"),
        (lambda: pm.count(*np.ones((2, 2, 3)), weights=[1, 2, 3]), ValueError, "last axis"),
        (lambda: pm.count([1], [1], thresholds=[0.5], max_points=4), ValueError, "max_points"),
        (lambda: pm.ThresholdCounter(0.5), TypeError, r"such as \[0.5\]"),
        (lambda: pm.ThresholdCounter([0.5, np.nan]), ValueError, "NaN.*index 1"),
        (lambda: pm.ThresholdCounter([[0.5]]), ValueError, "one axis"),
        (lambda: pm.ThresholdCounter(np.broadcast_to(0.5, 10**10)), ValueError, "10,000,000"),
        (lambda: pm.ThresholdCounter([0.5], inclusive="no"), TypeError, "True or False"),
        (lambda: pm.CurveCounter(max_points=0), ValueError, "at least 1"),
        (lambda: pm.CurveCounter(max_points=2.5), TypeError, "whole number"),
        (lambda: pm.CurveCounter(positive_label=1, ignore_label=True), ValueError, "differ"),
        (lambda: pm.CurveCounter(ignore_label=np.nan), ValueError, "finite"),
        (lambda: pm.CurveCounter(positive_label=[1]), TypeError, "one number"),
        (lambda: pm.count(np.float16([0.1]), [1], positive_label=0.1), ValueError, "float32 or"),
        (lambda: pm.PerClass(pm.CurveCounter()).update(["a"], [[1, 0]]), TypeError, "class ids"),
        (lambda: pm.precision_at_top_k([[1e30]], [[1]])[1](), ValueError, "beyond 2..53"),
        (lambda: pm.recall_at_top_k(np.uint64([2**63]), [[1]])[1](), ValueError, "beyond 2..53"),
        (lambda: bool(pm.recall()[0]), TypeError, "call it"),
        (lambda: pm.set_num_threads(0), ValueError, "between 1"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
