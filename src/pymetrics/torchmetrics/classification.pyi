# Written by tests/heavy/torchmetrics_stub.py.
# fmt: off
# ruff: noqa: E501
from collections.abc import Callable
from typing import Any, Final, Generic, Literal, TypedDict, TypeVar

from torch import Tensor
from typing_extensions import Unpack

from pymetrics.torchmetrics._classifier import ClassificationMetric

_Result = TypeVar("_Result")

class _MetricOptions(TypedDict, total=False):
    compute_on_cpu: bool
    compute_with_cache: bool
    dist_sync_fn: Callable[..., object] | None
    dist_sync_on_step: bool
    distributed_available_fn: Callable[[], bool] | None
    process_group: object
    sync_on_compute: bool

class _Giving(ClassificationMetric, Generic[_Result]):
    def compute(self) -> _Result: ...
    ignore_index: Final[int | None]
    validate_args: Final[bool]
    from_logits: Final[bool]

class Accuracy(_Giving[Tensor]):
    """The share of predictions that are right."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryAccuracy(_Giving[Tensor]):
    """The share of predictions that are right."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassAccuracy(_Giving[Tensor]):
    """The share of predictions that are right."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelAccuracy(_Giving[Tensor]):
    """The share of predictions that are right."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class Precision(_Giving[Tensor]):
    """Precision: tp / (tp + fp)."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryPrecision(_Giving[Tensor]):
    """Precision: tp / (tp + fp)."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassPrecision(_Giving[Tensor]):
    """Precision: tp / (tp + fp)."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelPrecision(_Giving[Tensor]):
    """Precision: tp / (tp + fp)."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class Recall(_Giving[Tensor]):
    """Recall: tp / (tp + fn)."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryRecall(_Giving[Tensor]):
    """Recall: tp / (tp + fn)."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassRecall(_Giving[Tensor]):
    """Recall: tp / (tp + fn)."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelRecall(_Giving[Tensor]):
    """Recall: tp / (tp + fn)."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class F1Score(_Giving[Tensor]):
    """The harmonic mean of precision and recall."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    beta: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryF1Score(_Giving[Tensor]):
    """The harmonic mean of precision and recall."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    beta: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassF1Score(_Giving[Tensor]):
    """The harmonic mean of precision and recall."""
    num_classes: Final[int]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    beta: Final[float]
    def __init__(self, num_classes: int, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelF1Score(_Giving[Tensor]):
    """The harmonic mean of precision and recall."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    beta: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class FBetaScore(_Giving[Tensor]):
    """The weighted harmonic mean of precision and recall."""
    beta: Final[float]
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], beta: float = 1.0, threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryFBetaScore(_Giving[Tensor]):
    """The weighted harmonic mean of precision and recall."""
    beta: Final[float]
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, beta: float, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassFBetaScore(_Giving[Tensor]):
    """The weighted harmonic mean of precision and recall."""
    beta: Final[float]
    num_classes: Final[int]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, beta: float, num_classes: int, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelFBetaScore(_Giving[Tensor]):
    """The weighted harmonic mean of precision and recall."""
    beta: Final[float]
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, beta: float, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class Specificity(_Giving[Tensor]):
    """Specificity: tn / (tn + fp)."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinarySpecificity(_Giving[Tensor]):
    """Specificity: tn / (tn + fp)."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassSpecificity(_Giving[Tensor]):
    """Specificity: tn / (tn + fp)."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelSpecificity(_Giving[Tensor]):
    """Specificity: tn / (tn + fp)."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class NegativePredictiveValue(_Giving[Tensor]):
    """The negative predictive value: tn / (tn + fn)."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryNegativePredictiveValue(_Giving[Tensor]):
    """The negative predictive value: tn / (tn + fn)."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassNegativePredictiveValue(_Giving[Tensor]):
    """The negative predictive value: tn / (tn + fn)."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelNegativePredictiveValue(_Giving[Tensor]):
    """The negative predictive value: tn / (tn + fn)."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class HammingDistance(_Giving[Tensor]):
    """The share of predictions that are wrong."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryHammingDistance(_Giving[Tensor]):
    """The share of predictions that are wrong."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassHammingDistance(_Giving[Tensor]):
    """The share of predictions that are wrong."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelHammingDistance(_Giving[Tensor]):
    """The share of predictions that are wrong."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class StatScores(_Giving[Tensor]):
    """The counts tp, fp, tn and fn, and the support tp + fn."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    top_k: Final[int | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'micro', multidim_average: Literal['global'] = 'global', top_k: int | None = 1, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryStatScores(_Giving[Tensor]):
    """The counts tp, fp, tn and fn, and the support tp + fn."""
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassStatScores(_Giving[Tensor]):
    """The counts tp, fp, tn and fn, and the support tp + fn."""
    num_classes: Final[int | None]
    top_k: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_classes: int | None = None, top_k: int | None = 1, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelStatScores(_Giving[Tensor]):
    """The counts tp, fp, tn and fn, and the support tp + fn."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    multidim_average: Final[Literal['global']]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class JaccardIndex(_Giving[Tensor]):
    """Intersection over union: tp / (tp + fp + fn)."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    zero_division: Final[float]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryJaccardIndex(_Giving[Tensor]):
    """Intersection over union: tp / (tp + fp + fn)."""
    threshold: Final[float]
    zero_division: Final[float]
    def __init__(self, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassJaccardIndex(_Giving[Tensor]):
    """Intersection over union: tp / (tp + fp + fn)."""
    num_classes: Final[int]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    zero_division: Final[float]
    def __init__(self, num_classes: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelJaccardIndex(_Giving[Tensor]):
    """Intersection over union: tp / (tp + fp + fn)."""
    num_labels: Final[int]
    threshold: Final[float]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    zero_division: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, zero_division: float = 0, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MatthewsCorrCoef(_Giving[Tensor]):
    """The correlation of predictions and targets, from -1 to 1."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryMatthewsCorrCoef(_Giving[Tensor]):
    """The correlation of predictions and targets, from -1 to 1."""
    threshold: Final[float]
    def __init__(self, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassMatthewsCorrCoef(_Giving[Tensor]):
    """The correlation of predictions and targets, from -1 to 1."""
    num_classes: Final[int]
    def __init__(self, num_classes: int, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelMatthewsCorrCoef(_Giving[Tensor]):
    """The correlation of predictions and targets, from -1 to 1."""
    num_labels: Final[int]
    threshold: Final[float]
    def __init__(self, num_labels: int, threshold: float = 0.5, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class CohenKappa(_Giving[Tensor]):
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""
    threshold: Final[float]
    num_classes: Final[int | None]
    weights: Final[Literal['linear', 'quadratic', 'none'] | None]
    def __init__(self, task: Literal['binary', 'multiclass'], threshold: float = 0.5, num_classes: int | None = None, weights: Literal['linear', 'quadratic', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryCohenKappa(_Giving[Tensor]):
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""
    threshold: Final[float]
    weights: Final[Literal['linear', 'quadratic', 'none'] | None]
    def __init__(self, threshold: float = 0.5, ignore_index: int | None = None, weights: Literal['linear', 'quadratic', 'none'] | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassCohenKappa(_Giving[Tensor]):
    """Agreement beyond chance: 1 if it is perfect, and 0 if it is no better."""
    num_classes: Final[int]
    weights: Final[Literal['linear', 'quadratic', 'none'] | None]
    def __init__(self, num_classes: int, ignore_index: int | None = None, weights: Literal['linear', 'quadratic', 'none'] | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class ConfusionMatrix(_Giving[Tensor]):
    """The counts with true classes down and predicted ones across."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    normalize: Final[Literal['true', 'pred', 'all', 'none'] | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryConfusionMatrix(_Giving[Tensor]):
    """The counts with true classes down and predicted ones across."""
    threshold: Final[float]
    normalize: Final[Literal['true', 'pred', 'all', 'none'] | None]
    def __init__(self, threshold: float = 0.5, ignore_index: int | None = None, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassConfusionMatrix(_Giving[Tensor]):
    """The counts with true classes down and predicted ones across."""
    num_classes: Final[int]
    normalize: Final[Literal['true', 'pred', 'all', 'none'] | None]
    def __init__(self, num_classes: int, ignore_index: int | None = None, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelConfusionMatrix(_Giving[Tensor]):
    """The counts with true classes down and predicted ones across."""
    num_labels: Final[int]
    threshold: Final[float]
    normalize: Final[Literal['true', 'pred', 'all', 'none'] | None]
    def __init__(self, num_labels: int, threshold: float = 0.5, ignore_index: int | None = None, normalize: Literal['true', 'pred', 'all', 'none'] | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class ExactMatch(_Giving[Tensor]):
    """The share of rows that are right in every place. An ignored target counts as right."""
    threshold: Final[float]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    multidim_average: Final[Literal['global']]
    def __init__(self, task: Literal['multiclass', 'multilabel'], threshold: float = 0.5, num_classes: int | None = None, num_labels: int | None = None, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class MulticlassExactMatch(_Giving[Tensor]):
    """The share of rows that are right in every place. An ignored target counts as right."""
    num_classes: Final[int]
    multidim_average: Final[Literal['global']]
    def __init__(self, num_classes: int, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelExactMatch(_Giving[Tensor]):
    """The share of rows that are right in every place. An ignored target counts as right."""
    num_labels: Final[int]
    threshold: Final[float]
    multidim_average: Final[Literal['global']]
    def __init__(self, num_labels: int, threshold: float = 0.5, multidim_average: Literal['global'] = 'global', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class AUROC(_Giving[Tensor]):
    """The area under the ROC curve."""
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    max_fpr: Final[float | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', max_fpr: float | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryAUROC(_Giving[Tensor]):
    """The area under the ROC curve."""
    max_fpr: Final[float | None]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, max_fpr: float | None = None, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassAUROC(_Giving[Tensor]):
    """The area under the ROC curve."""
    num_classes: Final[int]
    average: Final[Literal['macro', 'weighted', 'none'] | None]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, average: Literal['macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelAUROC(_Giving[Tensor]):
    """The area under the ROC curve."""
    num_labels: Final[int]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class AveragePrecision(_Giving[Tensor]):
    """The mean precision over the steps of recall."""
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryAveragePrecision(_Giving[Tensor]):
    """The mean precision over the steps of recall."""
    thresholds: Final[int | list[float] | Tensor | None]
    normalization: Final[Literal['sigmoid']]
    def __init__(self, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, normalization: Literal['sigmoid'] = 'sigmoid', *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassAveragePrecision(_Giving[Tensor]):
    """The mean precision over the steps of recall."""
    num_classes: Final[int]
    average: Final[Literal['macro', 'weighted', 'none'] | None]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, average: Literal['macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelAveragePrecision(_Giving[Tensor]):
    """The mean precision over the steps of recall."""
    num_labels: Final[int]
    average: Final[Literal['micro', 'macro', 'weighted', 'none'] | None]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, average: Literal['micro', 'macro', 'weighted', 'none'] | None = 'macro', thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class ROC(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """The false and true positive rates, and their falling thresholds."""
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryROC(_Giving[tuple[Tensor, Tensor, Tensor]]):
    """The false and true positive rates, and their falling thresholds."""
    thresholds: Final[int | list[float] | Tensor | None]
    normalization: Final[Literal['sigmoid']]
    def __init__(self, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, normalization: Literal['sigmoid'] = 'sigmoid', *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassROC(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """The false and true positive rates, and their falling thresholds."""
    num_classes: Final[int]
    thresholds: Final[int | list[float] | Tensor | None]
    average: Final[Literal['micro', 'macro', 'none'] | None]
    def __init__(self, num_classes: int, thresholds: int | list[float] | Tensor | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelROC(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """The false and true positive rates, and their falling thresholds."""
    num_labels: Final[int]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class PrecisionRecallCurve(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryPrecisionRecallCurve(_Giving[tuple[Tensor, Tensor, Tensor]]):
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""
    thresholds: Final[int | list[float] | Tensor | None]
    normalization: Final[Literal['sigmoid']]
    def __init__(self, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, normalization: Literal['sigmoid'] = 'sigmoid', *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassPrecisionRecallCurve(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""
    num_classes: Final[int]
    thresholds: Final[int | list[float] | Tensor | None]
    average: Final[Literal['micro', 'macro', 'none'] | None]
    def __init__(self, num_classes: int, thresholds: int | list[float] | Tensor | None = None, average: Literal['micro', 'macro', 'none'] | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelPrecisionRecallCurve(_Giving[tuple[Tensor | list[Tensor], Tensor | list[Tensor], Tensor | list[Tensor]]]):
    """Precisions and recalls, which end in 1 and 0, and their rising thresholds."""
    num_labels: Final[int]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class RecallAtFixedPrecision(_Giving[tuple[Tensor, Tensor]]):
    """The highest recall with a precision of at least `min_precision`, and its threshold."""
    min_precision: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], min_precision: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryRecallAtFixedPrecision(_Giving[tuple[Tensor, Tensor]]):
    """The highest recall with a precision of at least `min_precision`, and its threshold."""
    min_precision: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassRecallAtFixedPrecision(_Giving[tuple[Tensor, Tensor]]):
    """The highest recall with a precision of at least `min_precision`, and its threshold."""
    num_classes: Final[int]
    min_precision: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelRecallAtFixedPrecision(_Giving[tuple[Tensor, Tensor]]):
    """The highest recall with a precision of at least `min_precision`, and its threshold."""
    num_labels: Final[int]
    min_precision: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, min_precision: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class PrecisionAtFixedRecall(_Giving[tuple[Tensor, Tensor]]):
    """The highest precision with a recall of at least `min_recall`, and its threshold."""
    min_recall: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], min_recall: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryPrecisionAtFixedRecall(_Giving[tuple[Tensor, Tensor]]):
    """The highest precision with a recall of at least `min_recall`, and its threshold."""
    min_recall: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassPrecisionAtFixedRecall(_Giving[tuple[Tensor, Tensor]]):
    """The highest precision with a recall of at least `min_recall`, and its threshold."""
    num_classes: Final[int]
    min_recall: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelPrecisionAtFixedRecall(_Giving[tuple[Tensor, Tensor]]):
    """The highest precision with a recall of at least `min_recall`, and its threshold."""
    num_labels: Final[int]
    min_recall: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, min_recall: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class SensitivityAtSpecificity(_Giving[tuple[Tensor, Tensor]]):
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""
    min_specificity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], min_specificity: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinarySensitivityAtSpecificity(_Giving[tuple[Tensor, Tensor]]):
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""
    min_specificity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassSensitivityAtSpecificity(_Giving[tuple[Tensor, Tensor]]):
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""
    num_classes: Final[int]
    min_specificity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelSensitivityAtSpecificity(_Giving[tuple[Tensor, Tensor]]):
    """The highest sensitivity with a specificity of at least `min_specificity`, and its threshold."""
    num_labels: Final[int]
    min_specificity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, min_specificity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class SpecificityAtSensitivity(_Giving[tuple[Tensor, Tensor]]):
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""
    min_sensitivity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    num_classes: Final[int | None]
    num_labels: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass', 'multilabel'], min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, num_classes: int | None = None, num_labels: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinarySpecificityAtSensitivity(_Giving[tuple[Tensor, Tensor]]):
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""
    min_sensitivity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassSpecificityAtSensitivity(_Giving[tuple[Tensor, Tensor]]):
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""
    num_classes: Final[int]
    min_sensitivity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_classes: int, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MultilabelSpecificityAtSensitivity(_Giving[tuple[Tensor, Tensor]]):
    """The highest specificity with a sensitivity of at least `min_sensitivity`, and its threshold."""
    num_labels: Final[int]
    min_sensitivity: Final[float]
    thresholds: Final[int | list[float] | Tensor | None]
    def __init__(self, num_labels: int, min_sensitivity: float, thresholds: int | list[float] | Tensor | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class CalibrationError(_Giving[Tensor]):
    """The gap between predicted and observed rates; for many classes, of the best class."""
    n_bins: Final[int]
    norm: Final[Literal['l1', 'l2', 'max']]
    num_classes: Final[int | None]
    def __init__(self, task: Literal['binary', 'multiclass'], n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', num_classes: int | None = None, ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Any) -> None: ...

class BinaryCalibrationError(_Giving[Tensor]):
    """The gap between predicted and observed rates; for many classes, of the best class."""
    n_bins: Final[int]
    norm: Final[Literal['l1', 'l2', 'max']]
    def __init__(self, n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

class MulticlassCalibrationError(_Giving[Tensor]):
    """The gap between predicted and observed rates; for many classes, of the best class."""
    num_classes: Final[int]
    n_bins: Final[int]
    norm: Final[Literal['l1', 'l2', 'max']]
    def __init__(self, num_classes: int, n_bins: int = 15, norm: Literal['l1', 'l2', 'max'] = 'l1', ignore_index: int | None = None, validate_args: bool = True, *, from_logits: bool = False, **kwargs: Unpack[_MetricOptions]) -> None: ...

def __getattr__(name: str) -> Any: ...
