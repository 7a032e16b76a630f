"""A `torchmetrics.Metric` whose state is a counter: how that is merged, synced and saved.

A tensor would have to be rewritten on every update, and could be cast by a parent module. So each
method that handles state is overridden, and the counter becomes bytes only to be sent or saved.
"""

from __future__ import annotations

import base64
from collections.abc import Callable
from functools import partial
from typing import Any

from pymetrics._counters.state import from_bytes
from pymetrics._counters.streaming import Streaming
from pymetrics.torchmetrics._libraries import torch
from pymetrics.torchmetrics._logits import Spread
from pymetrics.torchmetrics._rows import (
    Counted,
    as_bytes,
    as_tensor,
    device_of_group,
    digest,
    sum_over_processes,
)
from pymetrics.torchmetrics._updating import UpdatingMetric

_STATE_KEY, _SETTINGS_KEY = "counter", "counting"  # in checkpoints; torch wants attributes so named
_OLD_STATE = "_shared"  # the state that pymetrics 0.2 registered with torchmetrics


def _bytes_of(state: torch.Tensor | str) -> bytes:
    return base64.b64decode(state) if isinstance(state, str) else as_bytes(state)


class CountingMetric(UpdatingMetric):
    is_differentiable = False
    full_state_update = True  # makes wrappers that juggle registered state refuse this metric

    def __init__(self, counter: Streaming, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._persistent[_STATE_KEY] = False
        self._start(Counted(counter.empty()))

    def add_state(self, *args: object, **kwargs: object) -> None:
        raise TypeError("add_state is not supported by pymetrics; keep that in a metric of its own")

    @property
    def counting(self) -> str:
        """The settings that give the counts their meaning, and that the counter does not know."""
        return ""

    def _way_of_computing(self) -> object:
        """Beside the class and the counts, what decides the result. Its repr is sent in a sync."""
        return None

    def _require_settings(self, theirs: str) -> None:
        if theirs != self.counting:
            raise ValueError(f"the metrics' settings differ: {self.counting!r} and {theirs!r}")

    def __getstate__(self) -> dict[str, Any]:
        # Without private classes, a pickle outlives their names.
        state = dict(super().__getstate__())
        del state["_total"], state["_identity"]  # a copy is another metric, and syncs for itself
        counter, version, origins, _, spread = state.pop("_rows")
        state |= {"_counter": counter, "_version": version, "_origins": origins}
        return state | {"_spread": tuple(spread)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state) if "_origins" in state else _upgraded(state)
        counter, version, origins = map(state.pop, ("_counter", "_version", "_origins"))
        spread = Spread(*state.pop("_spread", ()))
        super().__setstate__(state)
        # Other metrics of the pickle may have the same counter.
        self._start(Counted(counter, version, origins, holders=0, spread=spread), state["_batches"])

    @property
    def counter(self) -> Streaming:
        """A copy of the counter, with this process's rows or, while synced, those of all."""
        copy: Streaming = self._rows.copied().counter
        return copy

    @property
    def metric_state(self) -> dict[str, torch.Tensor]:
        """The counter's `to_bytes()` as a uint8 tensor, and likewise any further settings."""
        entries = {
            _STATE_KEY: self._counter.to_bytes(),
            _SETTINGS_KEY: self.counting.encode(),
        }
        return {key: as_tensor(data) for key, data in entries.items() if data}

    def merge_state(self, incoming_state: CountingMetric | dict[str, torch.Tensor]) -> None:
        """Add the rows of another such metric, or of its `metric_state`."""
        self._prepare_for_rows()
        if isinstance(incoming_state, CountingMetric):
            other = incoming_state._rows
            self._require_settings(incoming_state.counting)
        elif isinstance(incoming_state, dict) and _STATE_KEY in incoming_state:
            other = Counted(from_bytes(_bytes_of(incoming_state[_STATE_KEY])))
            self._require_settings(_bytes_of(incoming_state.get(_SETTINGS_KEY, "")).decode())
        else:
            raise TypeError("incoming_state must be a metric of pymetrics, or its metric_state")
        total = self._rows if self._rows.holders == 1 else self._rows.copied()
        total.counter.merge(other.counter)
        origins, spread = total.origins | other.origins, total.spread.joined(other.spread)
        self._hold(total._replace(origins=origins, spread=spread).changed(), batches=1)

    def _sync_dist(
        self, dist_sync_fn: Callable[..., list[torch.Tensor]], process_group: object = None
    ) -> None:
        group = process_group or self.process_group
        gather, device = partial(dist_sync_fn, group=group), device_of_group(group, self.device)
        settings = digest(repr((self.counting, self._way_of_computing())).encode())
        total = sum_over_processes(self._rows, self._identity, settings, gather, device)
        self._cache = {_STATE_KEY: self._rows.as_plain_tuple()}
        self._hold(total)

    def unsync(self, should_unsync: bool = True) -> None:
        if should_unsync and self._is_synced:
            self._hold(Counted.of_plain_tuple(self._cache.pop(_STATE_KEY)))
        super().unsync(should_unsync)

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        state = super().state_dict(destination, prefix, keep_vars)
        if self._persistent[_STATE_KEY]:
            # Text, as torch.distributed.checkpoint refuses a tensor whose length varies, and not
            # every torch.load takes bytes.
            state[prefix + _STATE_KEY] = base64.b64encode(self._counter.to_bytes()).decode()
            if settings := self.counting:
                state[prefix + _SETTINGS_KEY] = settings
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        settings = state_dict.pop(prefix + _SETTINGS_KEY, "")
        if prefix + _STATE_KEY in state_dict:
            self._prepare_for_rows()
            self._require_settings(settings)
            data, counter = _bytes_of(state_dict.pop(prefix + _STATE_KEY)), self._counter.empty()
            counter.merge(from_bytes(data))  # refuses other settings
            self._hold(Counted.restored(counter, digest(data)), batches=1)
        super()._load_from_state_dict(state_dict, prefix, *args)
        # A ClasswiseWrapper around this metric saved the old state too, which holds no counts.
        *_, unexpected_keys, _errors = args
        if (key := prefix.removesuffix("metric.") + _OLD_STATE) in unexpected_keys:
            unexpected_keys.remove(key)


def _upgraded(old: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickle that pymetrics 0.1 or 0.2 wrote, in today's form."""
    # These dicts change in place, because a ClasswiseWrapper holds them too.
    old["_defaults"].pop(_OLD_STATE, None)
    persistent, cache = old["_persistent"], old["_cache"]
    persistent[_STATE_KEY] = persistent.pop(_OLD_STATE, old.get("_in_state_dict", False))
    if cache and _OLD_STATE in cache:
        local = cache.pop(_OLD_STATE).counter
        cache[_STATE_KEY] = Counted.restored(local, digest(local.to_bytes())).as_plain_tuple()
    rows = Counted.restored(old["_counter"], digest(old["_counter"].to_bytes()))
    batches = -1 if old.get("_has_missed") else old["_update_count"]
    return old | {"_version": rows.version, "_origins": rows.origins, "_batches": batches}
