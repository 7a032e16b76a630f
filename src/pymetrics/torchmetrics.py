"""A pymetrics counter as a `torchmetrics.Metric`.

The counter is no registered state: a tensor would have to be rewritten on every update, and could
be cast by a parent module or fused with a lookalike by a `MetricCollection`. So each method that
would handle registered state is overridden, and the counter becomes bytes only to be sent or saved.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Real
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from pymetrics._counters.counters import CurveCounter
from pymetrics._counters.per_class import PerClass
from pymetrics._counters.per_group import PerGroup
from pymetrics._counters.state import from_bytes
from pymetrics._counters.streaming import Streaming
from pymetrics._counts.by_threshold import OperatingPoint
from pymetrics._counts.figures import names_from, resolve_metric
from pymetrics._inputs.arrays import as_numbers
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    import torch
    import torchmetrics
else:
    torch, torchmetrics = require("torch", "torch"), require("torchmetrics", "torch")

__all__ = ["CounterMetric"]

_RANGES = ("roc_auc_bounds", "average_precision_bounds", "roc_auc_interval")
_STATE_KEY = "counter"


def _as_tensors(value: Any) -> Any:
    if isinstance(value, OperatingPoint):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _as_tensors(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_as_tensors, value))
    if value is None:  # from `best`, when no threshold qualifies
        value = math.nan
    if isinstance(value, (Real, list, np.ndarray, np.generic)):
        array = np.array(value)
        return torch.from_numpy(array) if array.dtype.kind in "biuf" else value
    return value


def _is_by_class(counter: Streaming) -> bool:
    return isinstance(counter.template if isinstance(counter, PerGroup) else counter, PerClass)


def _from_tensor(state: torch.Tensor) -> Any:
    return from_bytes(as_numbers(state.to(torch.uint8), "the state").tobytes())


class CounterMetric(torchmetrics.Metric):  # type: ignore[misc]
    """Counts with its own copy of the empty `counter`; `compute` gives `result` as tensors.

    `result` is a function of `counter.counts()`, or the name of one of its methods. A name gives a
    row for each class of a `PerClass`, and a dict for a `PerGroup`. Other keywords are those of
    `torchmetrics.Metric`.

    >>> import pymetrics as pm
    >>> metric = CounterMetric(pm.CurveCounter(), "roc_auc")
    >>> metric.update(torch.tensor([0.2, 0.3, 0.6, 0.9]), torch.tensor([0, 1, 0, 1]))
    >>> metric.compute()
    tensor(0.7500, dtype=torch.float64)
    """

    is_differentiable = False
    full_state_update = True  # makes wrappers that juggle registered state refuse this metric

    def __init__(
        self, counter: Streaming, result: str | Callable[[Any], Any], **kwargs: Any
    ) -> None:
        if not isinstance(counter, Streaming):
            raise TypeError(
                f"counter must be one of pymetrics' counters, but is {type(counter).__name__}"
            )
        if counter.rows:
            raise ValueError("counter must be empty; pass counter.empty()")
        plain: Any = getattr(counter, "_plain", counter)
        resolve_metric(result, names_from(*plain._sources) + _RANGES * ("curve" in plain._sources))
        if (
            _is_by_class(counter)
            and isinstance(plain, CurveCounter)
            and result in names_from("threshold")
        ):
            raise ValueError(
                f"each class's curve has its own thresholds, so {result!r} makes no one tensor; "
                f"use a ThresholdCounter as the template, or a function as the result"
            )
        # With a cache, a process that got no new batch would skip the sync the others wait in.
        super().__init__(**{"compute_with_cache": False, **kwargs})
        self._counter: Any = counter.empty()
        self._result = result
        self._in_state_dict = False
        self._own_update_count = 0

    @property
    def counter(self) -> Streaming:
        """A copy of the counter, with this process's rows or, while synced, those of all."""
        copy: Streaming = self._counter + self._counter.empty()
        return copy

    def update(self, preds: Any, target: Any, weights: Any = None, *, groups: Any = None) -> None:
        """Count a batch. `groups` is for a `PerGroup`. A refused batch changes no count."""
        self._refuse_while_synced()
        if isinstance(self._counter, PerGroup):
            self._counter.update(target, preds, weights, groups=groups)
        elif groups is None:
            self._counter.update(target, preds, weights)
        else:
            raise TypeError(f"groups needs a PerGroup, not a {type(self._counter).__name__}")

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        # torchmetrics counts a call before its arguments are bound, so ours must be counted there.
        wrapped = super()._wrap_update(update)

        @functools.wraps(update)
        def counted(*args: Any, **kwargs: Any) -> None:
            self._own_update_count += 1
            wrapped(*args, **kwargs)

        return counted

    def compute(self) -> Any:
        """The result over the rows of all processes, on the CPU. Every process must call it."""
        if self._update_count != self._own_update_count:
            raise RuntimeError(
                "this CounterMetric has missed batches, because it cannot share another metric's "
                "state; give it a group of its own in compute_groups, or leave that option out"
            )
        counts = self._counter.counts()
        if callable(self._result):
            return _as_tensors(self._result(counts))

        def of_group(own: Any) -> Any:
            method = methodcaller(str(self._result))
            return list(map(method, own.values())) if _is_by_class(self._counter) else method(own)

        if isinstance(self._counter, PerGroup):
            return _as_tensors({key: of_group(own) for key, own in counts.items()})
        return _as_tensors(of_group(counts))

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Count a batch, given as to `update`, and return the result for that batch alone."""
        self._refuse_while_synced()
        of_batch = {
            "_counter": self._counter.empty(),
            "_to_sync": self.dist_sync_on_step,
            "_update_count": 0,
            "_own_update_count": 0,
            "_computed": None,
            "_is_synced": False,
        }
        running = {name: self.__dict__[name] for name in of_batch}
        try:
            self.__dict__.update(of_batch)
            self.update(*args, **kwargs)
            value = self.compute()
        finally:
            self.__dict__.update(running)
        # Counting twice costs as much as the batch; a merge may cost as much as the whole state.
        self.update(*args, **kwargs)
        self._forward_cache = value
        return value

    def reset(self) -> None:
        """Forget all rows."""
        super().reset()
        self._counter = self._counter.empty()
        self._own_update_count = 0

    @property
    def metric_state(self) -> dict[str, torch.Tensor]:
        """The counter's `to_bytes()` as a uint8 tensor."""
        state = torch.frombuffer(bytearray(self._counter.to_bytes()), dtype=torch.uint8)
        return {_STATE_KEY: state}

    def merge_state(self, incoming_state: CounterMetric | dict[str, torch.Tensor]) -> None:
        """Add the rows of another `CounterMetric`, or of its `metric_state`."""
        self._refuse_while_synced()
        if isinstance(incoming_state, CounterMetric):
            self._counter.merge(incoming_state._counter)
        elif isinstance(incoming_state, dict) and _STATE_KEY in incoming_state:
            self._counter.merge(_from_tensor(incoming_state[_STATE_KEY]))
        else:
            raise TypeError("incoming_state must be a CounterMetric or its metric_state")
        self._note_new_rows()

    def persistent(self, mode: bool = False) -> None:
        """Choose whether `state_dict` holds the counter. By default it does not."""
        self._in_state_dict = mode

    def _refuse_while_synced(self) -> None:
        if self._is_synced:
            raise torchmetrics.utilities.exceptions.TorchMetricsUserError(
                "rows added while the metric is synced would be lost; call unsync() first"
            )

    def _note_new_rows(self) -> None:
        self._computed = None
        self._update_count += 1
        self._own_update_count += 1

    def _sum_of(self, states: list[torch.Tensor]) -> Any:
        total = self._counter.empty()
        for state in states:
            total.merge(_from_tensor(state))  # refuses other settings
        return total

    def _sync_dist(self, dist_sync_fn: Callable[..., Any], process_group: Any = None) -> None:
        own = self.metric_state[_STATE_KEY].to(self.device)
        total = self._sum_of(dist_sync_fn(own, group=process_group or self.process_group))
        self._cache = {"_counter": self._counter}  # what `unsync` puts back
        self._counter = total

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, *args: Any) -> None:
        super()._save_to_state_dict(destination, prefix, *args)
        if self._in_state_dict:
            destination[prefix + _STATE_KEY] = self.metric_state[_STATE_KEY]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if prefix + _STATE_KEY in state_dict:
            self._refuse_while_synced()
            self._counter = self._sum_of([state_dict.pop(prefix + _STATE_KEY)])
            self._note_new_rows()
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _filter_kwargs(self, **kwargs: Any) -> dict[str, Any]:
        # A collection offers every keyword to every member, and only some members want groups.
        if not isinstance(self._counter, PerGroup):
            kwargs.pop("groups", None)
        return dict(super()._filter_kwargs(**kwargs))

    def extra_repr(self) -> str:
        return f"{self._counter!r}, {self._result!r}"
