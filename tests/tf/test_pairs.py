"""How `(value, update_op)` behaves, and where the numbers depart from TensorFlow's."""

import inspect
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import pymetrics as pm


def test_the_call_counts_nothing_and_each_bare_update_counts_the_borrowed_batch():
    predictions = np.array([1, 1])
    value, update_op = pm.true_positives([1, 1], predictions)
    assert update_op() == 2
    predictions[0] = 0
    assert update_op() == value() == float(value) == np.asarray(value) == 3


def test_a_given_batch_cannot_be_lost_without_a_word():
    value, update_op = pm.precision([1], [1])
    other = pm.precision()[0]
    for action in (
        value, lambda: float(value), lambda: value.variables, lambda: update_op([1], [1]),
        lambda: value.merge(other), lambda: other.merge(value),
        pickle.loads(pickle.dumps(value)),
    ):  # fmt: skip
        with pytest.raises(RuntimeError, match=r"Call update_op\(\)"):
            action()
    assert "update_op" in repr(value)
    value.reset()
    assert (value(), update_op([0], [1]), update_op()) == (0, 0, 0.5)


def test_a_refused_given_batch_stays_uncounted():
    value, update_op = pm.recall([math.nan], [1])
    with pytest.raises(ValueError, match="NaN"):
        update_op()
    with pytest.raises(RuntimeError):
        value()


def test_weights_belong_to_their_batch():
    value, update_op = pm.true_positives([1], [1], weights=5)
    assert (update_op(), update_op(predictions=[1], labels=[1])) == (5, 6)
    for call in (
        lambda: update_op(weights=2),
        lambda: pm.recall(weights=2),
        lambda: update_op([1]),
    ):
        with pytest.raises(ValueError, match="a batch is given whole"):
            call()
    with pytest.raises(TypeError):
        update_op([1], [1], labels=[1])
    with pytest.raises(TypeError, match="None"):
        update_op(None, None)
    with pytest.raises(RuntimeError, match="no batch"):
        pm.recall()[1]()
    assert value() == 6


def test_variables_and_names():
    value, update_op = pm.precision_at_thresholds(
        [1, 0], [0.9, 0.6], np.array([0.5, 0.7]), name="p"
    )
    update_op()[:] = 99
    value.variables["true_positives"][:] = 99
    assert {name: counts.tolist() for name, counts in value.variables.items()} == {
        "true_positives": [1, 1], "false_positives": [1, 0],
        "false_negatives": [0, 0], "true_negatives": [0, 1],
    }  # fmt: skip
    assert (value.name, pm.recall()[0].name) == ("p", "recall")
    assert list(pm.recall()[0].variables) == ["true_positives", "false_negatives"]


def test_collections():
    value, update_op = pm.recall(metrics_collections=["a", "b"], updates_collections=("b",))
    with pytest.raises(ValueError, match="same shape"):
        pm.recall([1], [1, 0], metrics_collections=["a"])
    with pytest.raises(ValueError, match="list or tuple"):
        pm.recall(metrics_collections=["a"], updates_collections="b")
    assert (pm.get_collection("a"), pm.get_collection("b")) == ([value], [value, update_op])
    for name in "ab":
        pm.clear_collection(name)
        assert pm.get_collection(name) == []


def test_the_pair_pickles_as_a_pair():
    original = pm.recall_at_thresholds([1, 1], [0.2, 0.8], [0.5], name="r")
    value, update_op = pickle.loads(pickle.dumps(original))
    update_op()
    assert (value.name, value().tolist()) == ("r", [0.5])


def test_unlike_values_do_not_merge():
    for a, b in [
        (pm.precision(), pm.recall()),
        (pm.recall_at_thresholds(thresholds=[0.1]), pm.recall_at_thresholds(thresholds=[0.2])),
        (pm.precision_at_k(k=1), pm.precision_at_k(k=2)),
        (pm.auc(), pm.auc(curve="PR")),
    ]:
        with pytest.raises(ValueError, match="cannot merge"):
            a[0].merge(b[0])


def test_casting_warns_and_a_warning_turned_error_counts_nothing():
    value, update_op = pm.precision()
    with pytest.raises(pm.MetricsWarning):
        update_op([2], [1])
    with pytest.raises(ValueError, match="NaN"):
        update_op([2, 1], [1, math.nan])
    with pytest.warns(pm.MetricsWarning, match=r"predictions has 0.9 at index 0.*at_thresholds"):
        assert update_op([1, 0, 0, 0], [0.9, 0.1, 0.2, 0.01]) == 0.25
    assert value.variables["true_positives"] == 1
    with pytest.raises(TypeError, match="labels must be numbers"):
        update_op(["a"], [1])


def test_argument_order_is_tensorflows():
    collections = "metrics_collections updates_collections"
    for function, order in {
        pm.recall_at_thresholds: f"labels predictions thresholds weights {collections} name",
        pm.auc: f"labels predictions weights num_thresholds {collections} curve name "
        "summation_method thresholds",
        pm.recall_at_top_k: f"labels predictions_idx k class_id weights {collections} name",
    }.items():
        assert list(inspect.signature(function).parameters) == order.split()


def test_the_default_auc_is_accurate_on_rare_events(rng):
    labels = rng.random(400_000) < 0.001
    scores = 1 / (1 + np.exp(8 - rng.normal(size=len(labels)) - 1.35 * labels))
    exact = pm.count(labels, scores)
    assert pm.auc(labels, scores)[1]() == pytest.approx(exact.roc_auc(), abs=1e-5)
    assert pm.auc(labels, scores, curve="PR")[1]() == pytest.approx(
        exact.average_precision(), abs=5e-3
    )
    with pytest.warns(pm.MetricsWarning, match="only known to lie between"):
        assert pm.auc(labels, scores, num_thresholds=200)[1]() < exact.roc_auc() - 0.1


def test_target_rates_at_the_top_and_between_equally_near_rates():
    assert pm.specificity_at_sensitivity([0, 1], [1.0, 0.5], 0, num_thresholds=200)[1]() == 1
    labels, scores = [0, 1, 0, 1, 0], [0.1, 0.2, 0.3, 0.4, 0.5]
    assert pm.sensitivity_at_specificity(labels, scores, 0.5)[1]() == 1
    assert pm.specificity_at_sensitivity([1 - y for y in labels], scores, 0.5)[1]() == 1


def test_accuracy_compares_values():
    assert pm.accuracy([2**53 + 1, 1], [2.0**53, 1.0])[1]() == 0.5
    assert pm.accuracy(np.uint8([1]), [257])[1]() == 0
    with pytest.raises(TypeError, match="both be numbers or both be text"):
        pm.accuracy(["1"], [1])


def test_class_metrics_take_flat_weights_but_no_transposed_data():
    labels = [[0, 1, 1], [0, 0, 1]]
    for function in (pm.mean_iou, pm.mean_per_class_accuracy):
        value, update_op = function(labels, [[0, 1, 1], [0, 0, 0]], 2, [1, 1, 1, 1, 1, 0])
        update_op()
        assert value() == 1
        with pytest.raises(ValueError, match="same shape"):
            update_op(labels, np.transpose(labels))
    assert pm.mean_per_class_accuracy([0, 1], [0, -7], 2)[1]().tolist() == [1, 0]
    with pytest.raises(ValueError, match="predictions must be whole numbers from 0 to 1"):
        pm.mean_iou([0, 1], [0, 2], 2)[1]()


@pytest.mark.parametrize("scale", [5e-324, 1.0, 1e97])
@pytest.mark.parametrize("size", [1e-200, 1, 1e300])
def test_means_keep_their_digits_at_any_scale(rng, scale, size):
    values, weights = (1 + rng.random(400)) * size, rng.integers(0, 99, 400) * scale
    products = (Fraction(v) * Fraction(w) for v, w in zip(values, weights, strict=True))
    exact = pytest.approx(float(sum(products) / sum(map(Fraction, weights))), rel=1e-14, abs=0)
    assert pm.mean(values, weights)[1]() == exact
    value, update_op = pm.mean_tensor()
    for pair in zip(values, weights, strict=True):
        update_op(*pair)
    assert value() == exact


def test_errors_neither_wrap_nor_overflow_silently():
    assert pm.mean_squared_error(np.int32([0]), np.int32([50_000]))[1]() == 2.5e9
    with pytest.raises(ValueError, match="overflows"):
        pm.mean_squared_error([0], [1e200])[1]()


def test_mean_tensor_keeps_its_shape():
    value, update_op = pm.mean_tensor()
    update_op([1, 2], [1, 0])
    with pytest.raises(ValueError, match="keep the shape"):
        update_op([1, 2, 3])
    assert update_op([3, 6]).tolist() == [2, 6]
    assert value.variables["count_tensor"].tolist() == [2, 1]


def test_an_element_masked_for_a_long_time_still_counts_later():
    value, update_op = pm.mean_tensor()
    update_op([])
    for _ in range(5000):
        update_op([1, 5], [1, 0])
    update_op([])
    assert update_op([1, 7]).tolist() == [1, 7]
    assert value.variables["count_tensor"].tolist() == [5001, 1]


def test_means_are_exact_and_have_their_variables():
    value, update_op = pm.mean()
    assert (value(), value.variables) == (0, {"total": 0, "count": 0})
    update_op([1e100, 1])
    assert update_op([-1e100, math.nan], [1, 0]) == 1 / 3
    assert value.variables == {"total": 1, "count": 3}


@pytest.mark.parametrize(
    ("function", "arrays", "message"),
    [
        (pm.mean, [[1, math.inf]], "values must be finite, but has inf at index 1"),
        (pm.mean_absolute_error, [[[0], [math.inf]], [1, 1]], r"labels must be finite.*\(1, 0\)"),
        (pm.mean_squared_error, [[0, 1], [1, math.nan]], "predictions must be finite.*index 1"),
        (pm.mean_squared_error, [np.array([2**53 + 1]), [0]], "labels must hold no integer beyond"),
        (pm.mean_squared_error, [[0], [1], [-1]], "weights must lie"),
        (pm.mean_relative_error, [[0], [1], [1e-320]], "overflows"),
        (pm.accuracy, [[0, 1], [1, math.nan]], "predictions must not be NaN.*index 1"),
        (pm.accuracy, [[0], [1], [-1]], "weights must lie"),
    ],
)
def test_means_name_the_bad_argument(function, arrays, message):
    value, update_op = function()
    with pytest.raises(ValueError, match=message):
        update_op(*arrays)
    assert value.variables == {"total": 0, "count": 0}


def test_a_value_takes_a_format():
    one, update_one = pm.recall([1, 1, 1], [1, 0, 0])
    many, update_many = pm.recall_at_thresholds([1, 1, 1], [0.1, 0.5, 0.9], [0.3, 0.7])
    with pytest.raises(RuntimeError, match="update_op"):
        format(one, ".3f")
    update_one(), update_many()
    assert f"{one:.3f} {many:.1%} {one}" == f"0.333 [66.7% 33.3%] {one!r}"


def test_thresholds_in_the_place_of_labels():
    with pytest.raises(TypeError, match=r"by keyword: recall_at_thresholds\(thresholds="):
        pm.recall_at_thresholds([0.3, 0.7])


@pytest.mark.parametrize(
    "use",
    ["v[0]", "100 * v", "v + v", "1 - v", "-v", "v > 0.5", "v == 1", "v != 1.0", "round(v, 2)"],
)
def test_a_value_that_is_used_as_a_number_says_to_call_it(use):
    value, update_op = pm.recall()
    update_op([1], [1])
    with pytest.raises(TypeError, match=r"call it .* recall\(\)"):
        eval(use, {"v": value})


def test_numpy_and_containers_still_take_a_value():
    (value, update_op), (other, _) = pm.recall(), pm.recall()
    update_op([1, 1], [1, 0])
    assert np.array([value, other]).tolist() == [0.5, 0]
    assert value + np.ones(1) == np.ones(1) + value == 1.5
    assert not np.iterable(value)
    assert [other, value].index(value) == {value: 1}[value]


def test_a_symbolic_tensor_points_to_the_guide():
    class Placeholder:
        def __array__(self, dtype=None, copy=None):
            raise NotImplementedError("Cannot convert a symbolic tf.Tensor to a numpy array")

    with pytest.raises(TypeError, match=r"predictions is a symbolic tensor.*guide/training\.md"):
        pm.auc([0, 1], Placeholder())
