"""Any counter of predictions, and any metric of it, as a `torchmetrics.Metric`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from numbers import Real
from operator import methodcaller
from typing import Any

import numpy as np

from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.direct import layout_of
from pymetrics._counters.mean import MeanCounter
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.streaming import Streaming
from pymetrics._results.by_threshold import OperatingPoint
from pymetrics._results.metrics import Formula, names_from, resolve_metric
from pymetrics.torchmetrics._counting import CountingMetric
from pymetrics.torchmetrics._libraries import torch

_RANGES = ("roc_auc_bounds", "average_precision_bounds", "roc_auc_interval")


def _formula(result: str | Formula, sources: tuple[str, ...]) -> Formula:
    if isinstance(result, str) and result in _RANGES and "curve" in sources:
        return methodcaller(result)
    return resolve_metric(result, sources)


def _as_tensors(value: object, device: torch.device) -> object:
    if isinstance(value, OperatingPoint):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _as_tensors(item, device) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_as_tensors(item, device) for item in value)
    if value is None:  # from `best`, when no threshold qualifies
        value = math.nan
    if isinstance(value, (Real, list, np.ndarray, np.generic)):
        array = np.array(value)
        if device.type == "mps" and array.dtype == np.float64:  # which it lacks
            array = array.astype(np.float32)
        return torch.from_numpy(array).to(device) if array.dtype.kind in "biuf" else value
    return value


class CounterMetric(CountingMetric):
    """Counts with its own copy of the empty `counter`; `compute` gives `result` as tensors.

    `result` is a function of `counter.counts()`, or the name of one of its methods. A name gives a
    row for each class of a `PerClass`, and a dict for a `PerGroup`. Other keywords are those of
    `torchmetrics.Metric`.

    >>> import torch
    >>> import pymetrics as pm
    >>> metric = CounterMetric(pm.CurveCounter(), "roc_auc")
    >>> metric.update(torch.tensor([0.2, 0.3, 0.6, 0.9]), torch.tensor([0, 1, 0, 1]))
    >>> metric.compute()
    tensor(0.7500, dtype=torch.float64)
    """

    __module__ = "pymetrics.torchmetrics"  # pickles name it

    def __init__(
        self, counter: Streaming, result: str | Callable[[Any], Any], **kwargs: Any
    ) -> None:
        if not isinstance(counter, Streaming):
            raise TypeError(
                f"counter must be one of pymetrics' counters, but is {type(counter).__name__}"
            )
        if counter.rows:
            raise ValueError("counter must be empty; pass counter.empty()")
        innermost, sources, by_class = layout_of(counter)
        if issubclass(innermost, MeanCounter):
            raise TypeError(
                "counter must count preds against a target, but a MeanCounter takes values; "
                "for their mean, use torchmetrics.MeanMetric"
            )
        _formula(result, sources)
        if by_class and issubclass(innermost, CurveCounter) and result in names_from("threshold"):
            raise ValueError(
                f"each class's curve has its own thresholds, so {result!r} makes no one tensor; "
                f"use a ThresholdCounter as the template, or a function as the result"
            )
        super().__init__(counter, **kwargs)
        self._result = result

    def _way_of_computing(self) -> object:
        # The repr of a function holds its address, which differs between processes.
        return getattr(self._result, "__name__", None) if callable(self._result) else self._result

    def update(self, preds: Any, target: Any, weights: Any = None, *, groups: Any = None) -> None:
        """Count a batch. `groups` is for a `PerGroup`. A refused batch changes no count."""
        if isinstance(self._counter, PerGroup):
            self._counter.update(target, preds, weights, groups=groups)
        elif groups is None:
            self._counter.update(target, preds, weights)
        else:
            raise TypeError(f"groups needs a PerGroup, not a {type(self._counter).__name__}")

    def compute(self) -> Any:
        """The result over the rows of all processes. Every process must call it."""
        counts = self._counter.counts()
        if callable(self._result):
            return _as_tensors(self._result(counts), self.device)
        layout = layout_of(self._counter)
        method = _formula(self._result, layout.sources)

        def of_group(group: Any) -> Any:
            return list(map(method, group.values())) if layout.by_class else method(group)

        if isinstance(self._counter, PerGroup):
            return _as_tensors({key: of_group(group) for key, group in counts.items()}, self.device)
        return _as_tensors(of_group(counts), self.device)

    def _filter_kwargs(self, **kwargs: Any) -> dict[str, Any]:
        # A collection offers every keyword to every member, and only some members want groups.
        if not isinstance(self._counter, PerGroup):
            kwargs.pop("groups", None)
        return dict(super()._filter_kwargs(**kwargs))

    def extra_repr(self) -> str:
        return f"{self._counter!r}, {self._result!r}"
