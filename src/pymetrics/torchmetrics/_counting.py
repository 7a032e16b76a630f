"""A `torchmetrics.Metric` whose state is a counter.

A tensor would have to be rewritten on every update, and could be cast by a parent module. So each
method that handles state is overridden, and the counter becomes bytes only to be sent or saved.
"""

from __future__ import annotations

import base64
import functools
import os
from collections.abc import Callable
from typing import Any

from pymetrics._counters.state import from_bytes
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import as_numbers
from pymetrics.torchmetrics._libraries import torch, torchmetrics
from pymetrics.torchmetrics._shared import (
    DIGEST_SIZE,
    NOT_RESTORED,
    SharedCounter,
    as_tensor,
    digest,
)

_STATE_KEY = "counter"  # in checkpoints
_SHARED = "_shared"  # the registered state


def _bytes_of(state: torch.Tensor | str) -> bytes:
    if isinstance(state, str):
        return base64.b64decode(state)
    return as_numbers(state.to(torch.uint8), "the state").tobytes()


class CountingMetric(torchmetrics.Metric):  # type: ignore[misc]
    is_differentiable = False
    full_state_update = True  # makes wrappers that juggle registered state refuse this metric
    _shared: SharedCounter

    def __init__(self, counter: Streaming, **kwargs: Any) -> None:
        # With a cache, a process that got no new batch would skip the sync the others wait in.
        super().__init__(**{"compute_with_cache": False, **kwargs})
        self._in_state_dict = False
        self._start(counter.empty())

    def _way_of_counting(self) -> object:
        """Beside the counter's settings, all that decides what a batch adds to it."""
        return None

    def _start(self, counter: Any) -> None:
        self._defaults[_SHARED], self._persistent[_SHARED] = [], False
        # What a subclass does to a batch is unknown.
        is_ours = type(self).update.__module__.startswith(__package__)
        way = repr(self._way_of_counting()).encode() if is_ours else os.urandom(DIGEST_SIZE)
        shared = SharedCounter(counter, way + counter.empty().to_bytes(), self._update_count)
        self.__dict__[_SHARED] = shared.make_unique() if counter.rows else shared

    def _holding(self, counter: Any, origin: bytes = NOT_RESTORED) -> SharedCounter:
        return SharedCounter(counter, self._shared.kind, self._update_count, origin)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_update_count" or name == "_computed":  # Module's own is slow
            self.__dict__[name] = value
        elif name != _SHARED:
            super().__setattr__(name, value)
        # Any other value is the fingerprint, which torchmetrics has moved to some device.
        elif isinstance(value, SharedCounter) and value is not self._shared:
            if value.kind != self._shared.kind:
                raise ValueError("these metrics count differently; fix compute_groups, or drop it")
            value.is_shared = True
            self.__dict__[name] = value

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        shared = state.pop(_SHARED)
        counter = shared.counter._copy() if shared.is_shared else shared.counter
        return state | {"_counter": counter, "_origin": shared.origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._start(self.__dict__.pop("_counter"))
        self._shared.origin = self.__dict__.pop("_origin", NOT_RESTORED)

    def __hash__(self) -> int:
        return id(self)

    @property
    def counter(self) -> Streaming:
        """A copy of the counter, with this process's rows or, while synced, those of all."""
        copy: Streaming = self._shared.counter._copy()
        return copy

    def _is_counted(self, arguments: tuple[object, ...]) -> bool:
        """Whether a member that shares the counter has just added this very batch."""
        self._refuse_while_synced()
        shared = self._shared
        if self._update_count == shared.updates:
            return False
        if self._update_count == shared.updates - 1 and shared.was_latest(arguments):
            return True
        raise RuntimeError(
            "this metric shares its counts with others of a MetricCollection, but gets other "
            "batches; update the collection, or give that compute_groups=False"
        )

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(update)
        def counted(*args: Any, **kwargs: Any) -> None:
            arguments = (*args, *kwargs.values())
            if not self._is_counted(arguments):
                with torch.no_grad():
                    update(*args, **kwargs)
                self._shared.note_batch(arguments)
            self.__dict__.update(_update_count=self._shared.updates, _computed=None)

        return _uncompiled(counted)

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        wrapped = super()._wrap_compute(compute)

        @functools.wraps(compute)
        def checked() -> Any:
            if self._update_count > self._shared.updates:
                raise RuntimeError(
                    "this metric has missed batches, because it cannot share the state of one of "
                    "torchmetrics' own; fix compute_groups, or drop it"
                )
            return wrapped()

        return _uncompiled(checked)

    def _forward(self, *args: Any, **kwargs: Any) -> Any:
        shared = self._shared
        alone = shared.of_batch if self._is_counted((*args, *kwargs.values())) else None
        of_batch = {
            _SHARED: alone or SharedCounter(shared.counter.empty(), shared.kind, 0),
            "_to_sync": self.dist_sync_on_step,
            "_update_count": 1 if alone else 0,
            "_computed": None,
            "_is_synced": False,
        }
        running = {name: self.__dict__[name] for name in of_batch}
        try:
            self.__dict__.update(of_batch)
            if not alone:
                self.update(*args, **kwargs)
            value = self.compute()
        finally:
            self.__dict__.update(running)
        # Counting twice costs as much as the batch; a merge may cost as much as the whole state.
        self.update(*args, **kwargs)
        shared.of_batch = of_batch[_SHARED] if shared.is_shared else None
        self._forward_cache = value
        return value

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Count a batch, given as to `update`, and return the result for that batch alone."""
        return _uncompiled_forward(self, *args, **kwargs)

    def reset(self) -> None:
        """Forget all rows."""
        super().reset()
        self.__dict__[_SHARED] = self._holding(self._shared.counter.empty())

    @property
    def metric_state(self) -> dict[str, torch.Tensor]:
        """The counter's `to_bytes()` as a uint8 tensor."""
        return {_STATE_KEY: as_tensor(self._shared.counter.to_bytes())}

    def merge_state(self, incoming_state: CountingMetric | dict[str, torch.Tensor]) -> None:
        """Add the rows of another such metric, or of its `metric_state`."""
        self._refuse_while_synced()
        if isinstance(incoming_state, CountingMetric):
            other = incoming_state._shared.counter
            if incoming_state._way_of_counting() != self._way_of_counting():
                raise ValueError("cannot merge metrics whose settings differ")
        elif isinstance(incoming_state, dict) and _STATE_KEY in incoming_state:
            other = from_bytes(_bytes_of(incoming_state[_STATE_KEY]))
        else:
            raise TypeError("incoming_state must be a metric of pymetrics, or its metric_state")
        shared = self._shared
        total = shared.counter._copy() if shared.is_shared else shared.counter
        total.merge(other)
        self._replace(total, shared.origin).make_unique()

    def persistent(self, mode: bool = False) -> None:
        """Choose whether `state_dict` holds the counter. By default it does not."""
        self._in_state_dict = mode

    def _refuse_while_synced(self) -> None:
        if self._is_synced:
            raise torchmetrics.utilities.exceptions.TorchMetricsUserError(
                "rows added while the metric is synced would be lost; call unsync() first"
            )

    def _replace(self, counter: Any, origin: bytes) -> SharedCounter:
        self.__dict__.update(_update_count=self._update_count + 1, _computed=None)
        self.__dict__[_SHARED] = self._holding(counter, origin)
        return self._shared

    def _sum_of(self, states: list[bytes]) -> Any:
        total = self._shared.counter.empty()
        for state in states:
            total.merge(from_bytes(state))  # refuses other settings
        return total

    def _sync_dist(self, dist_sync_fn: Callable[..., Any], process_group: Any = None) -> None:
        shared = self._shared
        own = as_tensor(shared.origin + shared.counter.to_bytes()).to(self.device)
        messages = list(
            map(_bytes_of, dist_sync_fn(own, group=process_group or self.process_group))
        )
        origins = [m[:DIGEST_SIZE] for m in messages if not m.startswith(NOT_RESTORED)]
        if len(set(origins)) < len(origins):
            raise RuntimeError(
                "several processes restored the same rows from a checkpoint, and a sync would "
                "count them more than once; save the state under sync_context(), and load it in "
                "one process only"
            )
        total = self._sum_of([message[DIGEST_SIZE:] for message in messages])
        self._cache = {_SHARED: shared}
        self.__dict__[_SHARED] = self._holding(total).make_unique()

    def unsync(self, should_unsync: bool = True) -> None:
        if should_unsync and self._is_synced:
            self.__dict__[_SHARED] = self._cache.pop(_SHARED)
        super().unsync(should_unsync)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, *args: Any) -> None:
        super()._save_to_state_dict(destination, prefix, *args)
        if self._in_state_dict:
            # Text, as torch.distributed.checkpoint refuses a tensor whose length varies, and not
            # every torch.load takes bytes.
            text = base64.b64encode(self._shared.counter.to_bytes()).decode()
            destination[prefix + _STATE_KEY] = text

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if prefix + _STATE_KEY in state_dict:
            self._refuse_while_synced()
            data = _bytes_of(state_dict.pop(prefix + _STATE_KEY))
            counter = self._sum_of([data])
            self._replace(counter, digest(data) if counter.rows else NOT_RESTORED)
        super()._load_from_state_dict(state_dict, prefix, *args)


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """torch.compile cannot trace the kernel, and runs this as it is."""
    wrapped: Callable[..., Any] = torch.compiler.disable(function)
    return wrapped


_uncompiled_forward = _uncompiled(CountingMetric._forward)
