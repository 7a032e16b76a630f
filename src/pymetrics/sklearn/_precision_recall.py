"""Precision, recall, F-scores and Jaccard: a float, or with `average=None` one for each class."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypedDict, overload

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data, Floats
from pymetrics.sklearn._ratios import Ratios, ZeroDivision, check_zero_division
from pymetrics.sklearn._target import PosLabel

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Options(TypedDict, total=False):
    labels: Data | None
    pos_label: PosLabel
    sample_weight: Data | None
    zero_division: ZeroDivision


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Any]:
    """All four from one count: arrays by class, or with an `average` three floats and None.

    `labels` picks and orders the classes. `average="binary"` scores only `pos_label`. 0/0 is
    `zero_division`; "warn" gives 0, with a warning for the metrics named in `warn_for`.

    >>> precision_recall_fscore_support([0, 1, 1], [0, 0, 1], beta=0)
    (array([0.5, 1. ]), array([1. , 0.5]), array([0.5, 1. ]), array([1, 2]))
    """
    beta = options.real_number(beta, "beta", 0)
    if not isinstance(warn_for, (list, tuple, set, frozenset)):
        raise TypeError(f"warn_for must be a list, tuple or set of names, but is {warn_for!r}")
    ratios = Ratios.read(
        y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, warn_for
    )
    precision, recall, f_score = map(ratios.averaged, ratios.precision_recall_f_score(beta))
    support = None if average else ratios.support().astype(ratios.decisions.count_dtype())
    return precision, recall, f_score, support


@overload
def precision_score(
    y_true: Data, y_pred: Data, *, average: str = ..., **rest: Unpack[_Options]
) -> float: ...
@overload
def precision_score(
    y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[_Options]
) -> Floats: ...
def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """TP / (TP + FP). The options are those of `precision_recall_fscore_support`.

    >>> precision_score([0, 1, 1], [1, 1, 0])
    0.5
    """
    ratios = Ratios.read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return ratios.averaged(ratios.precision())


@overload
def recall_score(
    y_true: Data, y_pred: Data, *, average: str = ..., **rest: Unpack[_Options]
) -> float: ...
@overload
def recall_score(
    y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[_Options]
) -> Floats: ...
def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """TP / (TP + FN). The options are those of `precision_recall_fscore_support`.

    >>> recall_score(["ham", "spam", "spam"], ["ham", "spam", "ham"], average=None)
    array([1. , 0.5])
    """
    ratios = Ratios.read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return ratios.averaged(ratios.recall())


@overload
def f1_score(
    y_true: Data, y_pred: Data, *, average: str = ..., **rest: Unpack[_Options]
) -> float: ...
@overload
def f1_score(y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[_Options]) -> Floats: ...
def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """2 TP / (2 TP + FP + FN). The options are those of `precision_recall_fscore_support`.

    >>> f1_score([0, 1, 2, 2], [0, 2, 1, 2], average="macro")
    0.5
    """
    ratios = Ratios.read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return ratios.averaged(ratios.f_score(1))


@overload
def fbeta_score(
    y_true: Data, y_pred: Data, *, beta: float, average: str = ..., **rest: Unpack[_Options]
) -> float: ...
@overload
def fbeta_score(
    y_true: Data, y_pred: Data, *, beta: float, average: None, **rest: Unpack[_Options]
) -> Floats: ...
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """The F-score in which recall matters `beta` times as much as precision.

    >>> fbeta_score([0, 0, 0, 1], [1, 1, 1, 1], beta=2)
    0.625
    """
    beta = options.real_number(beta, "beta", 0)
    ratios = Ratios.read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return ratios.averaged(ratios.f_score(beta))


@overload
def jaccard_score(
    y_true: Data, y_pred: Data, *, average: str = ..., **rest: Unpack[_Options]
) -> float: ...
@overload
def jaccard_score(
    y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[_Options]
) -> Floats: ...
def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: PosLabel = 1,
    average: str | None = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """TP / (TP + FP + FN), the intersection over the union. `zero_division` may not be NaN.

    >>> jaccard_score([[1, 1], [0, 1]], [[1, 0], [0, 1]], average="samples")
    0.75
    """
    check_zero_division(zero_division, may_be_nan=False)
    ratios = Ratios.read(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return ratios.averaged(ratios.jaccard())
