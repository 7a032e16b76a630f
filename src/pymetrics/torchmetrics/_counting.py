"""A `torchmetrics.Metric` whose state is a counter: how that is merged, synced and saved.

A tensor would have to be rewritten on every update, and could be cast by a parent module. So each
method that handles state is overridden, and the counter becomes bytes only to be sent or saved.
"""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from typing import Any

from pymetrics._counters.state import from_bytes
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import as_numbers
from pymetrics.torchmetrics._libraries import torch
from pymetrics.torchmetrics._shared import (
    DIGEST_SIZE,
    NO_ROWS,
    SharedCounter,
    as_tensor,
    digest,
)
from pymetrics.torchmetrics._sharing import SHARED, SharingMetric

_STATE_KEY, _SETTINGS_KEY = "counter", "counting"  # in checkpoints; torch wants attributes so named


def _bytes_of(state: torch.Tensor | str) -> bytes:
    if isinstance(state, str):
        return base64.b64decode(state)
    return as_numbers(state.to(torch.uint8), "the state").tobytes()


class CountingMetric(SharingMetric):
    is_differentiable = False
    full_state_update = True  # makes wrappers that juggle registered state refuse this metric

    def __init__(self, counter: Streaming, **kwargs: Any) -> None:
        # With a cache, a process that got no new batch would skip the sync the others wait in.
        super().__init__(**{"compute_with_cache": False, **kwargs})
        self._persistent[SHARED] = False
        self._start(counter.empty())

    def add_state(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("add_state is not supported by pymetrics; keep that in a metric of its own")

    @property
    def counting(self) -> str:
        """The settings that give the counts their meaning, and that the counter does not know."""
        return ""

    def _require_settings(self, theirs: str) -> None:
        if theirs != self.counting:
            raise ValueError(f"the metrics' settings differ: {self.counting!r} and {theirs!r}")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        own = state.pop(SHARED).detached()
        return state | {
            "_counter": own.counter,
            "_rows_version": own.version,
            "_origin": own.origin,
            "_counted": None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        own = self.__dict__
        # Pickles of 0.1.0 have neither a version nor an origin, and this flag of their own.
        self._persistent.setdefault(SHARED, own.pop("_in_state_dict", False))
        version = own.get("_rows_version") or os.urandom(DIGEST_SIZE)
        self._start(own.pop("_counter"), version, own.pop("_origin", NO_ROWS))

    def __hash__(self) -> int:
        return id(self)

    @property
    def counter(self) -> Streaming:
        """A copy of the counter, with this process's rows or, while synced, those of all."""
        copy: Streaming = self._shared.counter._copy()
        return copy

    @property
    def metric_state(self) -> dict[str, torch.Tensor]:
        """The counter's `to_bytes()` as a uint8 tensor, and likewise any further settings."""
        entries = {
            _STATE_KEY: self._shared.counter.to_bytes(),
            _SETTINGS_KEY: self.counting.encode(),
        }
        return {key: as_tensor(data) for key, data in entries.items() if data}

    def merge_state(self, incoming_state: CountingMetric | dict[str, torch.Tensor]) -> None:
        """Add the rows of another such metric, or of its `metric_state`."""
        self._refuse_while_synced()
        if isinstance(incoming_state, CountingMetric):
            other, origin = incoming_state._shared.counter, incoming_state._shared.origin
            self._require_settings(incoming_state.counting)
        elif isinstance(incoming_state, dict) and _STATE_KEY in incoming_state:
            other, origin = from_bytes(_bytes_of(incoming_state[_STATE_KEY])), NO_ROWS
            self._require_settings(_bytes_of(incoming_state.get(_SETTINGS_KEY, "")).decode())
        else:
            raise TypeError("incoming_state must be a metric of pymetrics, or its metric_state")
        total = self._shared.detached()
        total.counter.merge(other)
        total.note_rows()
        total.origin = origin if total.origin == NO_ROWS else total.origin
        self._hold(total, updates=1)

    def _sum_of(self, states: list[bytes]) -> Any:
        total = self._shared.counter.empty()
        for state in states:
            total.merge(from_bytes(state))  # refuses other settings
        return total

    def _sync_dist(self, dist_sync_fn: Callable[..., Any], process_group: Any = None) -> None:
        shared, settings = self._shared, digest(self.counting.encode())
        own = as_tensor(shared.origin + settings + shared.counter.to_bytes()).to(self.device)
        messages = list(
            map(_bytes_of, dist_sync_fn(own, group=process_group or self.process_group))
        )
        if not all(message.startswith(settings, DIGEST_SIZE) for message in messages):
            raise ValueError("the metric's settings differ between the processes")
        origins = [m[:DIGEST_SIZE] for m in messages if not m.startswith(NO_ROWS)]
        if len(set(origins)) < len(origins):
            raise RuntimeError(
                "several processes restored the same rows from a checkpoint, and a sync would "
                "count them more than once; save the state under sync_context(), and load it in "
                "one process only"
            )
        total = self._sum_of([message[2 * DIGEST_SIZE :] for message in messages])
        self._cache = {SHARED: shared}
        self._hold(SharedCounter(total, shared.kind, os.urandom(DIGEST_SIZE)))

    def unsync(self, should_unsync: bool = True) -> None:
        if should_unsync and self._is_synced:
            self._hold(self._cache.pop(SHARED))
        super().unsync(should_unsync)

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        state = super().state_dict(destination, prefix, keep_vars)
        if state.pop(prefix + SHARED, None) is not None:  # so it is persistent
            # Text, as torch.distributed.checkpoint refuses a tensor whose length varies, and not
            # every torch.load takes bytes.
            state[prefix + _STATE_KEY] = base64.b64encode(self._shared.counter.to_bytes()).decode()
            if settings := self.counting:
                state[prefix + _SETTINGS_KEY] = settings
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        settings = state_dict.pop(prefix + _SETTINGS_KEY, "")
        if prefix + _STATE_KEY in state_dict:
            self._refuse_while_synced()
            self._require_settings(settings)
            data = _bytes_of(state_dict.pop(prefix + _STATE_KEY))
            counter = self._sum_of([data])
            origin = digest(data) if counter.rows else NO_ROWS
            self._hold(SharedCounter(counter, self._shared.kind, origin, origin), updates=1)
        super()._load_from_state_dict(state_dict, prefix, *args)
