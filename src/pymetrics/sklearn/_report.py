"""`classification_report`: the metrics of each class and their means, as text or a dict."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, overload

from pymetrics._inputs import options
from pymetrics._inputs.arrays import Data
from pymetrics._inputs.categories import plain
from pymetrics._inputs.options import Label
from pymetrics._runtime.warnings import warn
from pymetrics.sklearn import _decisions
from pymetrics.sklearn._decisions import Decisions, MultiLabel
from pymetrics.sklearn._ratios import Ratios, ZeroDivision, check_zero_division, mean

if TYPE_CHECKING:
    from typing_extensions import Unpack

_COLUMNS = ("precision", "recall", "f1-score", "support")


class _ReportOptions(TypedDict, total=False):
    labels: Data | None
    target_names: Iterable[object] | None
    sample_weight: Data | None
    digits: int
    zero_division: ZeroDivision


class _Line(NamedTuple):
    """`metrics` are precision, recall and F1, or on the line for accuracy just that."""

    name: Hashable
    metrics: Sequence[float]
    support: float

    def entry(self) -> float | dict[str, float]:
        if len(self.metrics) == 1:
            return self.metrics[0]
        return dict(zip(_COLUMNS, [*self.metrics, float(self.support)], strict=True))

    def cells(self, digits: int) -> list[str]:
        cells = [f"{value:.{digits}f}" for value in self.metrics]
        return [str(self.name), *[""] * (3 - len(cells)), *cells, str(self.support)]


def _names(
    decisions: Decisions, classes: list[Label], listed: bool, target_names: Iterable[object] | None
) -> list[Hashable]:
    if target_names is None:
        return list(map(str, classes if listed else decisions.as_given()))
    if isinstance(target_names, str):
        raise TypeError(f"target_names must be a list of names, but is {target_names!r}")
    names = list(map(plain, target_names))
    if len(names) != len(classes):
        mismatch = f"target_names has {len(names)} names for {len(classes)} classes"
        if not listed:
            raise ValueError(f"{mismatch}; list the classes that they name in labels")
        warn(f"{mismatch} in labels, so only the first {min(len(names), len(classes))} are shown")
    return names


def _lines(
    decisions: Decisions, classes: list[Label], names: list[Hashable], zero_division: ZeroDivision
) -> tuple[list[_Line], list[_Line]]:
    """The lines of the classes, and of the means."""

    def averaged(average: str) -> list[float]:
        pooled = Ratios(decisions, classes, average, zero_division)
        return [float(pooled.averaged(values)) for values in pooled.precision_recall_f_score()]

    by_class = Ratios(decisions, classes, None, zero_division)
    metrics, shares = by_class.precision_recall_f_score(), by_class.support()
    means = {
        "micro avg": averaged("micro"),
        "macro avg": [mean(values, None) for values in metrics],
        "weighted avg": [mean(values, shares) for values in metrics],
    }
    if isinstance(decisions, MultiLabel):
        means["samples avg"] = averaged("samples")
    elif set(classes) >= set(decisions.classes):  # then the three micro averages are all accuracy
        means = {"accuracy": means.pop("micro avg")[:1], **means}
    support = shares.astype(decisions.count_dtype())
    rows = zip(*(values.tolist() for values in metrics), strict=True)
    total = support.sum().item()
    return (
        list(map(_Line, names, rows, support.tolist())),
        [_Line(name, values, total) for name, values in means.items()],
    )


def _text(classes: list[_Line], means: list[_Line], digits: int) -> str:
    width = max(digits, *(len(str(line.name)) for line in classes + means))

    def row(cells: Sequence[str]) -> str:
        return f"{cells[0].rjust(width)}  {' '.join(cell.rjust(9) for cell in cells[1:])}\n"

    blocks = ("".join(row(line.cells(digits)) for line in lines) for lines in (classes, means))
    return "\n".join([row(["", *_COLUMNS]), *blocks])


@overload
def classification_report(
    y_true: Data, y_pred: Data, *, output_dict: Literal[False] = ..., **rest: Unpack[_ReportOptions]
) -> str: ...
@overload
def classification_report(
    y_true: Data, y_pred: Data, *, output_dict: Literal[True], **rest: Unpack[_ReportOptions]
) -> dict[str, Any]: ...
@overload
def classification_report(
    y_true: Data, y_pred: Data, *, output_dict: bool, **rest: Unpack[_ReportOptions]
) -> str | dict[str, Any]: ...
def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    target_names: Iterable[object] | None = None,
    sample_weight: Data | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[Any, Any]:
    """Precision, recall, F1 and support by class and averaged: a table, or an unrounded dict.

    >>> classification_report([0, 1, 1, 1], [0, 0, 1, 1], output_dict=True)["1"]["f1-score"]
    0.8
    """
    digits = options.whole_number(digits, "digits", 0)
    output_dict = options.flag(output_dict, "output_dict")
    check_zero_division(zero_division)
    decisions = _decisions.read(y_true, y_pred, sample_weight)
    classes = decisions.listed(labels)
    names = _names(decisions, classes, labels is not None, target_names)
    by_class, means = _lines(decisions, classes, names, zero_division)
    if output_dict:
        return {line.name: line.entry() for line in by_class + means}
    return _text(by_class, means, digits)
