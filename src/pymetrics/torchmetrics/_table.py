"""The one table from which all classes and functions are made."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from pymetrics.torchmetrics import _curve_formulas as curves
from pymetrics.torchmetrics import _formulas as formulas
from pymetrics.torchmetrics._arguments import BINARY, MULTICLASS, MULTILABEL, Options, checked
from pymetrics.torchmetrics._tallies import (
    AtThreshold,
    Confidences,
    CurvePoints,
    Matches,
    Predicted,
    Tally,
)

OfCounter = Callable[[Any, Options], object]  # a formula over what the family's tally counts

BY_TASK = ""  # the form that takes `task=`
TASKS = BY_TASK, BINARY, MULTICLASS, MULTILABEL
# What a metric gives: a tensor, three that end in thresholds, or a value and its threshold.
TENSOR, CURVE, POINT = "tensor", "curve", "point"


def _decisions(options: Options) -> Tally:
    return Predicted(options) if options.task == MULTICLASS else AtThreshold(options)


def _points_for_area(options: Options) -> Tally:
    # An exact area needs only the scores' order, which a sigmoid keeps and a softmax does not.
    is_scaled = options.thresholds is not None or options.task == MULTICLASS
    return CurvePoints(options, needs_probabilities=is_scaled)


class Family(NamedTuple):
    """Arguments are by task, in torchmetrics' order.

    A "!" marks a required one, and "..." stands for ignore_index and validate_args.
    """

    function: str
    summary: str
    formula: OfCounter
    arguments: Mapping[str, str]
    in_functions: Mapping[str, str] = {}  # where a function's arguments differ from its class's
    tally: Callable[[Options], Tally] = _decisions
    gives: str = TENSOR
    higher_is_better: bool | None = True
    lowest: float = 0.0
    averages: tuple[str, ...] = ("micro", "macro", "weighted")
    multiclass_averages: tuple[str, ...] = ()  # where they are fewer
    average: str | None = "macro"  # the default
    task_average: str | None = "macro"  # that of the form that takes `task=`

    def averages_for(self, task: str) -> tuple[str, ...]:
        return (task == MULTICLASS and self.multiclass_averages) or self.averages


def _by_task(*arguments: str) -> dict[str, str]:
    return {task: words for task, words in zip(TASKS, arguments, strict=False) if words}


def _of_counts(
    function: str,
    summary: str,
    formula: str | OfCounter,
    num_classes: str = "num_classes",
    beta: str = "",
    higher_is_better: bool | None = True,
) -> Family:
    """Of tp, fp, fn and tn. `formula` may be the name of a rate."""
    rest, required = "... zero_division", beta and f"{beta}!"
    return Family(
        function,
        summary,
        partial(formulas.rate, formula) if isinstance(formula, str) else formula,
        _by_task(
            f"{beta} threshold num_classes num_labels average multidim_average top_k {rest}",
            f"{required} threshold multidim_average {rest}",
            f"{required} {num_classes} top_k average multidim_average {rest}",
            f"{required} num_labels! threshold average multidim_average {rest}",
        ),
        {MULTICLASS: f"{required} {num_classes} average top_k multidim_average {rest}"},
        higher_is_better=higher_is_better,
        task_average="micro",
    )


def _area(function: str, summary: str, is_roc: bool, by_task: str, binary: str) -> Family:
    arguments = _by_task(
        by_task, binary, "num_classes! average thresholds ...", "num_labels! average thresholds ..."
    )
    return Family(
        function,
        summary,
        partial(formulas.area, is_roc),
        arguments,
        {BINARY: binary.removesuffix(" normalization")},
        _points_for_area,
        multiclass_averages=("macro", "weighted"),
    )


def _curve(function: str, summary: str, is_roc: bool) -> Family:
    arguments = _by_task(
        "thresholds num_classes num_labels ...",
        "thresholds ... normalization",
        "num_classes! thresholds average ...",
        "num_labels! thresholds ...",
    )
    return Family(
        function,
        summary,
        partial(curves.whole_curves, is_roc),
        arguments,
        _by_task("thresholds num_classes num_labels average ...", "thresholds ..."),
        CurvePoints,
        CURVE,
        higher_is_better=None,
        averages=("micro", "macro"),
        average=None,
        task_average=None,
    )


def _point(function: str, highest: str, held: str) -> Family:
    arguments = _by_task(
        f"min_{held}! thresholds num_classes num_labels ...",
        f"min_{held}! thresholds ...",
        f"num_classes! min_{held}! thresholds ...",
        f"num_labels! min_{held}! thresholds ...",
    )
    summary = f"The highest {highest} with a {held} of at least `min_{held}`, and its threshold."
    formula = partial(curves.best_point, highest)
    return Family(
        function, summary, formula, arguments, {}, CurvePoints, POINT, higher_is_better=None
    )


FAMILIES = {
    "Accuracy": _of_counts("accuracy", "The share of predictions that are right.", "accuracy"),
    "Precision": _of_counts("precision", "Precision: tp / (tp + fp).", "precision"),
    "Recall": _of_counts("recall", "Recall: tp / (tp + fn).", "recall"),
    "F1Score": _of_counts(
        "f1_score", "The harmonic mean of precision and recall.", "f1", "num_classes!"
    ),
    "FBetaScore": _of_counts(
        "fbeta_score",
        "The weighted harmonic mean of precision and recall.",
        "f_beta",
        "num_classes!",
        beta="beta",
    ),
    "Specificity": _of_counts("specificity", "Specificity: tn / (tn + fp).", "specificity"),
    "NegativePredictiveValue": _of_counts(
        "negative_predictive_value", "The negative predictive value: tn / (tn + fn).", "npv"
    ),
    "HammingDistance": _of_counts(
        "hamming_distance",
        "The share of predictions that are wrong.",
        "hamming",
        higher_is_better=False,
    ),
    "StatScores": _of_counts(
        "stat_scores",
        "The counts tp, fp, tn and fn, and the support tp + fn.",
        formulas.stat_scores,
        higher_is_better=None,
    ),
    "JaccardIndex": Family(
        "jaccard_index",
        "Intersection over union: tp / (tp + fp + fn).",
        partial(formulas.rate, "iou"),
        _by_task(
            "threshold num_classes num_labels average ... zero_division",
            "threshold ... zero_division",
            "num_classes! average ... zero_division",
            "num_labels! threshold average ... zero_division",
        ),
    ),
    "MatthewsCorrCoef": Family(
        "matthews_corrcoef",
        "The correlation of predictions and targets, from -1 to 1.",
        formulas.matthews,
        _by_task(
            "threshold num_classes num_labels ...",
            "threshold ...",
            "num_classes! ...",
            "num_labels! threshold ...",
        ),
        lowest=-1.0,
    ),
    "CohenKappa": Family(
        "cohen_kappa",
        "Agreement beyond chance: 1 if it is perfect, and 0 if it is no better.",
        formulas.cohen_kappa,
        _by_task(
            "threshold num_classes weights ...",
            "threshold ignore_index weights validate_args",
            "num_classes! ignore_index weights validate_args",
        ),
        _by_task("", "threshold weights ...", "num_classes! weights ..."),
        lowest=-1.0,
    ),
    "ConfusionMatrix": Family(
        "confusion_matrix",
        "The counts with true classes down and predicted ones across.",
        formulas.confusion_matrix,
        _by_task(
            "threshold num_classes num_labels normalize ...",
            "threshold ignore_index normalize validate_args",
            "num_classes! ignore_index normalize validate_args",
            "num_labels! threshold ignore_index normalize validate_args",
        ),
        _by_task(
            "",
            "threshold normalize ...",
            "num_classes! normalize ...",
            "num_labels! threshold normalize ...",
        ),
        higher_is_better=None,
    ),
    "ExactMatch": Family(
        "exact_match",
        "The share of rows that are right in every place. An ignored target counts as right.",
        formulas.exact_match,
        _by_task(
            "threshold num_classes num_labels multidim_average ...",
            "",
            "num_classes! multidim_average ...",
            "num_labels! threshold multidim_average ...",
        ),
        _by_task("num_classes num_labels threshold multidim_average ..."),
        Matches,
    ),
    "AUROC": _area(
        "auroc",
        "The area under the ROC curve.",
        True,
        "thresholds num_classes num_labels average max_fpr ...",
        "max_fpr thresholds ...",
    ),
    "AveragePrecision": _area(
        "average_precision",
        "The mean precision over the steps of recall.",
        False,
        "thresholds num_classes num_labels average ...",
        "thresholds ... normalization",
    ),
    "ROC": _curve(
        "roc", "The false and true positive rates, and their falling thresholds.", is_roc=True
    ),
    "PrecisionRecallCurve": _curve(
        "precision_recall_curve",
        "Precisions and recalls, which end in 1 and 0, and their rising thresholds.",
        is_roc=False,
    ),
    "RecallAtFixedPrecision": _point("recall_at_fixed_precision", "recall", "precision"),
    "PrecisionAtFixedRecall": _point("precision_at_fixed_recall", "precision", "recall"),
    "SensitivityAtSpecificity": _point("sensitivity_at_specificity", "sensitivity", "specificity"),
    "SpecificityAtSensitivity": _point("specificity_at_sensitivity", "specificity", "sensitivity"),
    "CalibrationError": Family(
        "calibration_error",
        "The gap between predicted and observed rates; for many classes, of the best class.",
        formulas.calibration_error,
        _by_task("n_bins norm num_classes ...", "n_bins norm ...", "num_classes! n_bins norm ..."),
        tally=Confidences,
        higher_is_better=False,
    ),
}
FORMS = [(metric, task) for metric, family in FAMILIES.items() for task in family.arguments]


def configured(metric: str, task: str, arguments: Mapping[str, object]) -> tuple[Options, Tally]:
    family = FAMILIES[metric]
    options = checked(task, metric, family.averages_for(task), arguments)
    return options, family.tally(options)
