"""`roc_auc_score` and `average_precision_score`: which task the arguments describe."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict, overload

import numpy as np

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Array, Data, Floats, to_numpy
from pymetrics._inputs.faults import BadValueError, first_index
from pymetrics._inputs.options import Label
from pymetrics.sklearn import _areas, _rows
from pymetrics.sklearn._target import Target, classes_of_columns, require_columns

if TYPE_CHECKING:
    from typing_extensions import Unpack

_AVERAGES = ("micro", "macro", "weighted", "samples")


class _RocOptions(TypedDict, total=False):
    sample_weight: Data | None
    max_fpr: float | None
    multi_class: str
    labels: Data | None


class _PrecisionOptions(TypedDict, total=False):
    pos_label: Label | bool
    sample_weight: Data | None


def _require_probabilities(scores: Array) -> None:
    with np.errstate(invalid="ignore", over="ignore"):
        sums = to_numpy(scores).sum(axis=1)
    if (bad := ~np.isclose(1, sums)).any():
        _rows.check_scores(scores)
        index = first_index(bad)
        need = "must be 1 for a multi-class ROC AUC"
        remedy = "apply a softmax first"
        raise BadValueError("the row sum of y_score", index, float(sums[index]), need, remedy)


def _multiclass_roc_auc(
    target: Target,
    scores: Array,
    average: str | None,
    sample_weight: Data | None,
    multi_class: str,
    labels: Data | None,
) -> float | Floats:
    if multi_class == "raise":
        raise ValueError(
            "multi_class must be 'ovr' (one against the rest) or 'ovo' (one against one) "
            "when y_true or y_score has more than two classes"
        )
    if average == "samples" or (average, multi_class) == ("micro", "ovo"):
        raise ValueError(f"average={average!r} does not go with multi_class={multi_class!r}")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("average=None does not go with multi_class='ovo'")
    if multi_class == "ovo" and sample_weight is not None:
        raise ValueError("sample_weight does not go with multi_class='ovo'")
    classes = classes_of_columns(target, scores, labels)
    _require_probabilities(scores)
    if multi_class == "ovo":
        return _areas.one_vs_one(target, classes, scores, average == "weighted")
    positives = _areas.one_vs_rest(target, classes)
    return _areas.over_columns(_areas.ROC_AUC, positives, scores, average, sample_weight)


@overload
def roc_auc_score(
    y_true: Data, y_score: Data, *, average: str = ..., **rest: Unpack[_RocOptions]
) -> float: ...
@overload
def roc_auc_score(
    y_true: Data, y_score: Data, *, average: None, **rest: Unpack[_RocOptions]
) -> float | Floats: ...
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Data | None = None,
) -> float | Floats:
    """The area under the ROC curve: a float, or with `average=None` an array with one per class.

    Of two classes, the greater is positive. A multi-class target needs `multi_class`, and rows of
    probabilities whose columns follow the sorted classes, or `labels`. `max_fpr` gives McClish's
    standardised partial area. With one class the area is NaN, with a warning.

    >>> roc_auc_score([0, 1, 0, 1], [0.2, 0.3, 0.6, 0.9], sample_weight=[1, 1, 3, 1])
    0.625
    """
    if average is not None:
        options.one_of(average, "average", _AVERAGES)
    options.one_of(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    metric = _areas.ROC_AUC
    if max_fpr is not None and max_fpr != 1:
        metric = _areas.partial_roc_auc(options.max_fpr(max_fpr))
    truth = _rows.read_labels(y_true, "y_true")
    scores = _rows.read_scores(y_score, truth.shape[0])
    if (area := _rows.try_as_binary(metric.one, truth, scores, sample_weight)) is not None:
        return area

    target = Target(truth)
    if target.multilabel:
        target.require_indicators()
        require_columns(scores, target.shape[1], "columns of y_true")
        return _areas.over_columns(metric, target.equals(1), scores, average, sample_weight)
    if target.multiclass or scores.shape[1:] > (2,):
        if metric is not _areas.ROC_AUC:
            raise ValueError(f"max_fpr={max_fpr} does not go with more than two classes")
        return _multiclass_roc_auc(target, scores, average, sample_weight, multi_class, labels)
    return metric.one(_rows.binary_batch(target.equals(target.classes[-1]), scores, sample_weight))


@overload
def average_precision_score(
    y_true: Data, y_score: Data, *, average: str = ..., **rest: Unpack[_PrecisionOptions]
) -> float: ...
@overload
def average_precision_score(
    y_true: Data, y_score: Data, *, average: None, **rest: Unpack[_PrecisionOptions]
) -> float | Floats: ...
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    pos_label: Label | bool = 1,
    sample_weight: Data | None = None,
) -> float | Floats:
    """The sum of precision times the gain in recall: a float, or with `average=None` one per class.

    A multi-class target is taken one class against the rest, and its columns of scores follow the
    sorted classes. With no positives the result is 0, with a warning.

    >>> average_precision_score(["ham", "spam", "ham"], [0.2, 0.3, 0.6], pos_label="spam")
    0.5
    """
    if average is not None:
        options.one_of(average, "average", _AVERAGES)
    positive = options.label(pos_label, "pos_label")
    if positive is None:
        raise TypeError("pos_label must be one number or string, but is None")
    metric = _areas.AVERAGE_PRECISION
    truth = _rows.read_labels(y_true, "y_true")
    scores = _rows.read_scores(y_score, truth.shape[0])
    if positive == 1:
        area = _rows.try_as_binary(metric.one, truth, scores, sample_weight)
        if area is not None:
            return area

    target = Target(truth)
    if not (target.multilabel or target.multiclass):
        if len(target.classes) == 2 and positive not in target.classes:
            raise ValueError(
                f"pos_label must be one of the classes ({target.listing()}), but is {pos_label!r}"
            )
        return metric.one(_rows.binary_batch(target.equals(positive), scores, sample_weight))
    if positive != 1:
        task = "multi-label" if target.multilabel else "multi-class"
        raise ValueError(f"pos_label={pos_label!r} does not go with a {task} y_true; leave it out")
    if target.multilabel:
        require_columns(scores, target.shape[1], "columns of y_true")
        positives = target.equals(1)
    else:
        require_columns(scores, len(target.classes), "classes in y_true")
        positives = _areas.one_vs_rest(target, target.classes)
    return _areas.over_columns(metric, positives, scores, average, sample_weight)
