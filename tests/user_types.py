"""The types that a user's program gets. `make lint` checks this file with mypy; nothing runs it."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import assert_type

import pymetrics as pm
from pymetrics import sklearn
from pymetrics.torchmetrics import BinaryAccuracy
from pymetrics.torchmetrics.functional import binary_accuracy

Floats = NDArray[np.float64]


def counters(counter: pm.CurveCounter, others: list[pm.CurveCounter]) -> None:
    counter.update([0, 1], [0.2, 0.7], weights=[1, 2])
    assert_type(sum(others, counter.empty()).counts(), pm.Counts)
    assert_type(pm.PerClass(counter).counts()[0], pm.Counts)
    assert_type(pm.Jackknife(pm.MeanCounter()).counts(), pm.Mean)
    assert_type(pm.PerGroup(counter).counts()["DE"], pm.Counts)
    assert_type(pm.PerGroup(pm.ConfusionCounter()).pooled(), pm.Confusion)
    nested = pm.PerGroup(pm.Jackknife(pm.PerClass(counter)))
    assert_type((nested + nested).counts()["DE"], Mapping[int, pm.Counts])


def rates_of_classes(confusion: pm.Confusion, average: str | None) -> None:
    assert_type(confusion.precision(), Floats)
    assert_type(confusion.recall("macro"), float)
    assert_type(confusion.f1(average=None), Floats)
    assert_type(confusion.iou(average), Floats | float)


def a_wrapper_needs_no_type_argument(groups: pm.PerGroup) -> None:
    assert_type(groups.counts()["DE"], Any)


def loading(data: bytes) -> None:
    assert_type(pm.from_bytes(data).to_bytes(), bytes)
    unknown = pm.load("counts.pym")
    unknown.no_such_method()  # type: ignore[attr-defined]
    if isinstance(unknown, pm.CurveCounter):
        assert_type(unknown.counts(), pm.Counts)


def scikit_learn(labels: list[int], scores: list[float]) -> None:
    assert_type(sklearn.f1_score(labels, labels, sample_weight=[1, 2]), float)
    assert_type(sklearn.f1_score(labels, labels, average=None), Floats)
    assert_type(sklearn.fbeta_score(labels, labels, beta=2, average="macro"), float)
    assert_type(sklearn.precision_score(labels, labels, zero_division=0), float)
    assert_type(sklearn.recall_score(labels, labels, average=None), Floats)
    assert_type(sklearn.jaccard_score(labels, labels), float)
    assert_type(sklearn.roc_auc_score(labels, scores, max_fpr=0.1), float)
    assert_type(sklearn.average_precision_score(labels, scores), float)
    assert_type(sklearn.classification_report(labels, labels), str)
    assert_type(sklearn.classification_report(labels, labels, output_dict=True), dict[str, Any])
    sklearn.f1_score(labels, labels, weights=[1, 2])  # type: ignore[call-overload]


def torchmetrics(preds: Any, target: Any) -> None:
    binary_accuracy(preds, target, weights=[1, 2])
    BinaryAccuracy(sync_on_compute=False)
    BinaryAccuracy(sync_on_computing=False)  # type: ignore[call-arg]


class Column:
    """As in pandas, Polars, Arrow and torch."""

    def __array__(self, dtype: None = None) -> Floats:
        raise NotImplementedError


class Sparse:
    shape: tuple[int, int]


def arrays(
    data: Floats | ArrayLike | Column | Sparse | Sequence[Decimal] | list[list[int]] | range,
) -> None:
    _, update_op = pm.precision(data, data, weights=2)
    update_op(data, data, weights=None)
    sklearn.f1_score(data, data, labels=data, sample_weight=data)
    pm.Counts(data, data, data, data, data)
    pm.precision({0, 1}, data)  # type: ignore[arg-type]
