# Written by tests/heavy/torchmetrics_stub.py.
# fmt: off
# ruff: noqa: E501
from typing import Any, Literal

from numpy.typing import ArrayLike
from torch import Tensor

def accuracy(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are right."""

def binary_accuracy(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are right."""

def multiclass_accuracy(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are right."""

def multilabel_accuracy(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are right."""

def precision(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Precision: tp / (tp + fp)."""

def binary_precision(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Precision: tp / (tp + fp)."""

def multiclass_precision(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Precision: tp / (tp + fp)."""

def multilabel_precision(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Precision: tp / (tp + fp)."""

def recall(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Recall: tp / (tp + fn)."""

def binary_recall(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Recall: tp / (tp + fn)."""

def multiclass_recall(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Recall: tp / (tp + fn)."""

def multilabel_recall(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Recall: tp / (tp + fn)."""

def f1_score(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The harmonic mean of precision and recall."""

def binary_f1_score(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The harmonic mean of precision and recall."""

def multiclass_f1_score(preds: Tensor, target: Tensor, num_classes: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The harmonic mean of precision and recall."""

def multilabel_f1_score(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The harmonic mean of precision and recall."""

def fbeta_score(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], beta: float = 1.0, threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The weighted harmonic mean of precision and recall."""

def binary_fbeta_score(preds: Tensor, target: Tensor, beta: float, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The weighted harmonic mean of precision and recall."""

def multiclass_fbeta_score(preds: Tensor, target: Tensor, beta: float, num_classes: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The weighted harmonic mean of precision and recall."""

def multilabel_fbeta_score(preds: Tensor, target: Tensor, beta: float, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The weighted harmonic mean of precision and recall."""

def specificity(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Specificity: tn / (tn + fp)."""

def binary_specificity(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Specificity: tn / (tn + fp)."""

def multiclass_specificity(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Specificity: tn / (tn + fp)."""

def multilabel_specificity(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Specificity: tn / (tn + fp)."""

def negative_predictive_value(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The negative predictive value: tn / (tn + fn)."""

def binary_negative_predictive_value(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The negative predictive value: tn / (tn + fn)."""

def multiclass_negative_predictive_value(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The negative predictive value: tn / (tn + fn)."""

def multilabel_negative_predictive_value(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The negative predictive value: tn / (tn + fn)."""

def hamming_distance(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are wrong."""

def binary_hamming_distance(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are wrong."""

def multiclass_hamming_distance(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are wrong."""

def multilabel_hamming_distance(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of predictions that are wrong."""

def stat_scores(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts tp, fp, tn and fn, and the support tp + fn."""

def binary_stat_scores(preds: Tensor, target: Tensor, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts tp, fp, tn and fn, and the support tp + fn."""

def multiclass_stat_scores(preds: Tensor, target: Tensor, num_classes: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', top_k: int | None = 1, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts tp, fp, tn and fn, and the support tp + fn."""

def multilabel_stat_scores(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts tp, fp, tn and fn, and the support tp + fn."""

def jaccard_index(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Intersection over union: tp / (tp + fp + fn)."""

def binary_jaccard_index(preds: Tensor, target: Tensor, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Intersection over union: tp / (tp + fp + fn)."""

def multiclass_jaccard_index(preds: Tensor, target: Tensor, num_classes: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Intersection over union: tp / (tp + fp + fn)."""

def multilabel_jaccard_index(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """Intersection over union: tp / (tp + fp + fn)."""

def matthews_corrcoef(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The correlation of predictions and targets, from -1 to 1."""

def binary_matthews_corrcoef(preds: Tensor, target: Tensor, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The correlation of predictions and targets, from -1 to 1."""

def multiclass_matthews_corrcoef(preds: Tensor, target: Tensor, num_classes: int, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The correlation of predictions and targets, from -1 to 1."""

def multilabel_matthews_corrcoef(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The correlation of predictions and targets, from -1 to 1."""

def cohen_kappa(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass'], threshold: float = 0.5, num_classes: int | None = None, weights: Literal['linear', 'quadratic', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, sample_weight: Tensor | ArrayLike | None = None) -> Tensor:
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""

def binary_cohen_kappa(preds: Tensor, target: Tensor, threshold: float = 0.5, weights: Literal['linear', 'quadratic', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, sample_weight: Tensor | ArrayLike | None = None) -> Tensor:
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""

def multiclass_cohen_kappa(preds: Tensor, target: Tensor, num_classes: int, weights: Literal['linear', 'quadratic', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, sample_weight: Tensor | ArrayLike | None = None) -> Tensor:
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""

def confusion_matrix(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts with true classes down and predicted ones across."""

def binary_confusion_matrix(preds: Tensor, target: Tensor, threshold: float = 0.5, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts with true classes down and predicted ones across."""

def multiclass_confusion_matrix(preds: Tensor, target: Tensor, num_classes: int, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts with true classes down and predicted ones across."""

def multilabel_confusion_matrix(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The counts with true classes down and predicted ones across."""

def exact_match(preds: Tensor, target: Tensor, task: Literal['multiclass', 'multilabel'], num_classes: int | None = None, num_labels: int | None = None, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of rows that are right in every place. An ignored target counts as right."""

def multiclass_exact_match(preds: Tensor, target: Tensor, num_classes: int, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of rows that are right in every place. An ignored target counts as right."""

def multilabel_exact_match(preds: Tensor, target: Tensor, num_labels: int, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The share of rows that are right in every place. An ignored target counts as right."""

def auroc(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', max_fpr: float | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The area under the ROC curve."""

def binary_auroc(preds: Tensor, target: Tensor, max_fpr: float | None = None, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The area under the ROC curve."""

def multiclass_auroc(preds: Tensor, target: Tensor, num_classes: int, average: Literal['macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The area under the ROC curve."""

def multilabel_auroc(preds: Tensor, target: Tensor, num_labels: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The area under the ROC curve."""

def average_precision(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The mean precision over the steps of recall."""

def binary_average_precision(preds: Tensor, target: Tensor, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The mean precision over the steps of recall."""

def multiclass_average_precision(preds: Tensor, target: Tensor, num_classes: int, average: Literal['macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The mean precision over the steps of recall."""

def multilabel_average_precision(preds: Tensor, target: Tensor, num_labels: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The mean precision over the steps of recall."""

def roc(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """The false and true positive rates, and their falling thresholds."""

def binary_roc(preds: Tensor, target: Tensor, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """The false and true positive rates, and their falling thresholds."""

def multiclass_roc(preds: Tensor, target: Tensor, num_classes: int, thresholds: int | list[float] | Tensor | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """The false and true positive rates, and their falling thresholds."""

def multilabel_roc(preds: Tensor, target: Tensor, num_labels: int, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """The false and true positive rates, and their falling thresholds."""

def precision_recall_curve(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""

def binary_precision_recall_curve(preds: Tensor, target: Tensor, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor, Tensor]:
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""

def multiclass_precision_recall_curve(preds: Tensor, target: Tensor, num_classes: int, thresholds: int | list[float] | Tensor | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""

def multilabel_precision_recall_curve(preds: Tensor, target: Tensor, num_labels: int, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]:
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""

def recall_at_fixed_precision(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], min_precision: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest recall with a precision of at least `min_precision`, and its threshold."""

def binary_recall_at_fixed_precision(preds: Tensor, target: Tensor, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest recall with a precision of at least `min_precision`, and its threshold."""

def multiclass_recall_at_fixed_precision(preds: Tensor, target: Tensor, num_classes: int, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest recall with a precision of at least `min_precision`, and its threshold."""

def multilabel_recall_at_fixed_precision(preds: Tensor, target: Tensor, num_labels: int, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest recall with a precision of at least `min_precision`, and its threshold."""

def precision_at_fixed_recall(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], min_recall: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest precision with a recall of at least `min_recall`, and its threshold."""

def binary_precision_at_fixed_recall(preds: Tensor, target: Tensor, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest precision with a recall of at least `min_recall`, and its threshold."""

def multiclass_precision_at_fixed_recall(preds: Tensor, target: Tensor, num_classes: int, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest precision with a recall of at least `min_recall`, and its threshold."""

def multilabel_precision_at_fixed_recall(preds: Tensor, target: Tensor, num_labels: int, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest precision with a recall of at least `min_recall`, and its threshold."""

def sensitivity_at_specificity(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], min_specificity: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""

def binary_sensitivity_at_specificity(preds: Tensor, target: Tensor, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""

def multiclass_sensitivity_at_specificity(preds: Tensor, target: Tensor, num_classes: int, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""

def multilabel_sensitivity_at_specificity(preds: Tensor, target: Tensor, num_labels: int, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""

def specificity_at_sensitivity(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass', 'multilabel'], min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""

def binary_specificity_at_sensitivity(preds: Tensor, target: Tensor, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""

def multiclass_specificity_at_sensitivity(preds: Tensor, target: Tensor, num_classes: int, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""

def multilabel_specificity_at_sensitivity(preds: Tensor, target: Tensor, num_labels: int, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> tuple[Tensor, Tensor]:
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""

def calibration_error(preds: Tensor, target: Tensor, task: Literal['binary', 'multiclass'], n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', num_classes: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The gap between predicted and observed rates; for many classes, of the best class."""

def binary_calibration_error(preds: Tensor, target: Tensor, n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The gap between predicted and observed rates; for many classes, of the best class."""

def multiclass_calibration_error(preds: Tensor, target: Tensor, num_classes: int, n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, weights: Tensor | ArrayLike | None = None) -> Tensor:
    """The gap between predicted and observed rates; for many classes, of the best class."""

def __getattr__(name: str) -> Any: ...
