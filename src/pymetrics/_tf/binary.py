"""Precision, recall and the four counts, for decisions and for scores at thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pymetrics._counters.counters import ThresholdCounter
from pymetrics._inputs.arrays import Data
from pymetrics._tf.counted import VARIABLES, Decided, FromCounts
from pymetrics._tf.stream import Names, Pair, start


def _at_thresholds(function: str, columns: tuple[str, ...], given: Mapping[str, Any]) -> Pair:
    if (thresholds := given["thresholds"]) is None:
        raise TypeError(
            f"{function} needs thresholds. Labels and predictions come first, so without a batch "
            f"the thresholds go by keyword: {function}(thresholds=[0.3, 0.7])"
        )
    counter = ThresholdCounter(thresholds)
    # The rates show all four counts as their variables, as in TensorFlow.
    metric = FromCounts(counter, columns, columns if len(columns) == 1 else tuple(VARIABLES))
    return start(function, metric, given, thresholds=counter.thresholds)


def precision(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """Streaming precision, tp / (tp + fp): of the rows predicted positive, the share that is.

    The call checks shapes and counts nothing. `update_op()` counts the batch given here, and
    `update_op(labels, predictions, weights=None)` any other; both return the running precision.

    >>> value, update_op = precision([1, 0, 1, 1], [1, 1, 1, 0], weights=[1, 2, 1, 5])
    >>> float(update_op())
    0.5
    >>> float(update_op([1, 1, 1, 1], [1, 1, 1, 1]))
    0.75
    >>> {name: float(total) for name, total in value.variables.items()}
    {'true_positives': 6.0, 'false_positives': 2.0}

    For a stream, leave the batch out: `value, update_op = precision()`.

    Args:
        labels: The truth, in any array of any rank. Cast to bool; values other than 0 and 1 warn.
        predictions: Decisions of the same shape, cast likewise. There is no cut at 0.5: for
            scores, use `precision_at_thresholds`.
        weights: Numbers in [0, 1e100]: a scalar, or axes that each equal the data's or are 1.
            With one axis less than the data they gain a last one, so a vector weights the rows
            of a matrix. A row of weight 0 is not looked at.
        metrics_collections: Names of collections that `value` joins.
        updates_collections: Names of collections that `update_op` joins.
        name: Becomes `value.name`.

    Returns:
        `(value, update_op)`. `value()` is a float64, and 0 while nothing is predicted positive.

    Raises:
        ValueError: For shapes that do not match and, from `update_op`, for NaN, nulls or a bad
            weight. A refused batch changes nothing.
    """
    return start("precision", Decided("tp", "fp"), locals())


def recall_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """Streaming recall, tp / (tp + fn), at each threshold: the share of positives scored above it.

    The call checks shapes and counts nothing. `update_op()` counts the batch given here, and
    `update_op(labels, predictions, weights=None)` any other; both return the running recalls.
    A batch is read once, however many thresholds there are.

    >>> value, update_op = recall_at_thresholds([1, 0, 1], [0.9, 0.4, 0.5], [0.1, 0.5, 0.9])
    >>> update_op()
    array([1. , 0.5, 0. ])
    >>> update_op([1, 0], [0.95, 0.2], weights=2)
    array([1.  , 0.75, 0.5 ])
    >>> value.variables["false_negatives"]
    array([0., 1., 2.])

    For a stream, leave the batch out: `recall_at_thresholds(thresholds=[0.1, 0.5, 0.9])`.

    Args:
        labels: The truth, in any array of any rank. Cast to bool; values other than 0 and 1 warn.
        predictions: Scores in [0, 1], of the same shape. For logits, use `ThresholdCounter`.
        thresholds: A list, tuple or array, in any order. Positive means `prediction > threshold`;
            for float32 and narrower scores, the threshold is rounded to float32 first.
        weights: Numbers in [0, 1e100]: a scalar, or axes that each equal the data's or are 1.
            With one axis less than the data they gain a last one, so a vector weights the rows
            of a matrix. A row of weight 0 is not looked at.
        metrics_collections: Names of collections that `value` joins.
        updates_collections: Names of collections that `update_op` joins.
        name: Becomes `value.name`.

    Returns:
        `(value, update_op)`. `value()` has one float64 for each threshold, all 0 while there are
        no positives.

    Raises:
        TypeError: If `thresholds` is a bare number.
        ValueError: For shapes that do not match and, from `update_op`, for a prediction outside
            [0, 1], NaN, nulls or a bad weight. A refused batch changes nothing.
    """
    return _at_thresholds("recall_at_thresholds", ("tp", "fn"), locals())


def recall(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """Streaming tp / (tp + fn), or 0 without positives. Arguments as for `precision`."""
    return start("recall", Decided("tp", "fn"), locals())


def precision_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """tp / (tp + fp) at each threshold, or 0. Arguments as for `recall_at_thresholds`."""
    return _at_thresholds("precision_at_thresholds", ("tp", "fp"), locals())


def true_positives(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weight of positives predicted positive. Arguments as for `precision`."""
    return start("true_positives", Decided("tp"), locals())


def true_positives_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`true_positives` at each threshold. Arguments as for `recall_at_thresholds`."""
    return _at_thresholds("true_positives_at_thresholds", ("tp",), locals())


def false_positives(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weight of negatives predicted positive. Arguments as for `precision`."""
    return start("false_positives", Decided("fp"), locals())


def false_positives_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`false_positives` at each threshold. Arguments as for `recall_at_thresholds`."""
    return _at_thresholds("false_positives_at_thresholds", ("fp",), locals())


def false_negatives(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weight of positives predicted negative. Arguments as for `precision`."""
    return start("false_negatives", Decided("fn"), locals())


def false_negatives_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`false_negatives` at each threshold. Arguments as for `recall_at_thresholds`."""
    return _at_thresholds("false_negatives_at_thresholds", ("fn",), locals())


def true_negatives(
    labels: Data | None = None,
    predictions: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """The weight of negatives predicted negative. Arguments as for `precision`."""
    return start("true_negatives", Decided("tn"), locals())


def true_negatives_at_thresholds(
    labels: Data | None = None,
    predictions: Data | None = None,
    thresholds: Data | None = None,
    weights: Data | None = None,
    metrics_collections: Names = None,
    updates_collections: Names = None,
    name: str | None = None,
) -> Pair:
    """`true_negatives` at each threshold. Arguments as for `recall_at_thresholds`."""
    return _at_thresholds("true_negatives_at_thresholds", ("tn",), locals())
