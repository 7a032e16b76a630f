"""torchmetrics' arguments: their types, defaults, meanings and checks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

from pymetrics._inputs import options as check
from pymetrics._inputs.arrays import Data
from pymetrics.torchmetrics._libraries import torch

BINARY, MULTICLASS, MULTILABEL = "binary", "multiclass", "multilabel"


class Argument(NamedTuple):
    annotation: str
    default: object  # unless a signature gives another
    meaning: str


def literal(*choices: str) -> str:
    return f"Literal[{', '.join(map(repr, choices))}]"


def _optional(*choices: str) -> str:
    return literal(*choices, "none") + " | None"


_NORMALIZE, _NORMS = ("true", "pred", "all"), ("l1", "l2", "max")
_COSTS = ("linear", "quadratic")
_FLOORS = ("min_precision", "min_recall", "min_specificity", "min_sensitivity")
ARGUMENTS = {
    "task": Argument("str", None, "The kind of problem. Arguments of other tasks are unused."),
    "num_classes": Argument("int | None", None, "The number of classes."),
    "num_labels": Argument("int | None", None, "The number of labels."),
    "threshold": Argument("float", 0.5, "A probability above it predicts a positive."),
    "thresholds": Argument(
        "int | list[float] | Tensor | None",
        None,
        "None for the exact curve, the number of even thresholds, or their values.",
    ),
    "top_k": Argument("int | None", 1, "A row is right if its class is among this many best."),
    "average": Argument("str | None", "macro", "How classes are combined. None keeps them apart."),
    "multidim_average": Argument(literal("global"), "global", "Further axes hold further rows."),
    "normalize": Argument(
        _optional(*_NORMALIZE), None, "Divide by the total of each row, of each column, or of all."
    ),
    "normalization": Argument(literal("sigmoid"), "sigmoid", "What `from_logits` applies."),
    "max_fpr": Argument(
        "float | None", None, "Give the standardized area up to this false positive rate."
    ),
    "n_bins": Argument("int", 15, "The number of even bins of probability."),
    "norm": Argument(literal(*_NORMS), "l1", "The mean, root mean square or largest of the gaps."),
    "beta": Argument("float", 1.0, "Recall weighs this many times as much as precision."),
    "weights": Argument(
        _optional(*_COSTS), None, "How a disagreement's cost grows with the classes' distance."
    ),
    **{
        name: Argument("float", None, f"The lowest {name[4:]} that a threshold may have.")
        for name in _FLOORS
    },
    "ignore_index": Argument("int | None", None, "Targets with this value are skipped."),
    "validate_args": Argument("bool", True, "Has no effect, since checks are always on."),
    "zero_division": Argument("float", 0, "The value of a ratio of 0 / 0."),
    "from_logits": Argument("bool", False, "The scores are logits. This is never guessed."),
}
_DEFAULTS = {name: argument.default for name, argument in ARGUMENTS.items()}
_ONLY_DEFAULT = ("multidim_average", "normalization")
_WITHOUT_ZERO_DIVISION = ("Accuracy", "Specificity", "HammingDistance", "StatScores")
_POOLING = ("Accuracy", "Precision", "Recall", "HammingDistance")  # need no `num_classes` for it


class Options(NamedTuple):
    task: str
    classes: int | None
    threshold: float
    thresholds: tuple[float, ...] | None
    top_k: int
    average: str | None
    normalize: str | None
    max_fpr: float | None
    n_bins: int
    norm: str
    beta: float
    costs: str | None  # the `weights` of Cohen's kappa
    floor: float  # `min_precision` or its like
    ignore_index: int | None
    zero_division: float
    from_logits: bool


def _choice(value: object, name: str, *choices: str) -> str | None:
    return None if value in (None, "none") else check.one_of(value, name, (*choices, "none"))


def _thresholds(given: Data | None) -> tuple[float, ...] | None:
    if given is None:
        return None
    if isinstance(given, Integral):
        steps = check.whole_number(given, "thresholds", 2, check.MAX_THRESHOLDS)
        given = torch.linspace(0, 1, steps, device="cpu")
    values = check.threshold_array(given)
    if not len(values) or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("thresholds must be one or more numbers in [0, 1]")
    return tuple(values.tolist())


def checked(
    task: str, metric: str, averages: tuple[str, ...], arguments: Mapping[str, Any]
) -> Options:
    given: dict[str, Any] = {**_DEFAULTS, **arguments}
    for name in _ONLY_DEFAULT:
        if given[name] != _DEFAULTS[name]:
            raise ValueError(f"{name}={given[name]!r} is not supported by pymetrics")
    average = _choice(arguments.get("average"), "average", *averages)

    name = "num_classes" if task == MULTICLASS else "num_labels"
    classes, top_k = given[name], check.whole_number(given["top_k"], "top_k", 1)
    pools = average == "micro" and top_k == 1 and metric in _POOLING
    if task != BINARY and not (classes is None and task == MULTICLASS and pools):
        classes = check.whole_number(classes, name, 2 if task == MULTICLASS else 1)
        check.whole_number(top_k, "top_k", 1, classes)

    max_fpr, ignore_index, undefined = map(given.get, ("max_fpr", "ignore_index", "zero_division"))
    if max_fpr is not None:
        check.max_fpr(max_fpr)
    if undefined != 0 and metric in _WITHOUT_ZERO_DIVISION:
        raise ValueError(f"zero_division={undefined!r} is not supported for {metric}")
    if not check.real_number(given["beta"], "beta", 0, 1e100):
        raise ValueError("beta must be above 0")
    floors = [check.real_number(arguments[n], n, 0, 1) for n in _FLOORS if n in arguments]
    return Options(
        task,
        classes,
        check.real_number(given["threshold"], "threshold", 0, 1),
        _thresholds(given["thresholds"]),
        top_k,
        average,
        _choice(given["normalize"], "normalize", *_NORMALIZE),
        max_fpr,
        check.whole_number(given["n_bins"], "n_bins", 1, check.MAX_THRESHOLDS),
        check.one_of(given["norm"], "norm", _NORMS),
        float(given["beta"]),
        _choice(given["weights"], "weights", *_COSTS),
        max(floors, default=0),
        None if ignore_index is None else check.whole_number(ignore_index, "ignore_index"),
        math.nan if undefined != undefined else check.real_number(undefined, "zero_division"),
        check.flag(given["from_logits"], "from_logits"),
    )
