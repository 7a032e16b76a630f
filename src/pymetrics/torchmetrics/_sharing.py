"""Updating and calling a metric whose counter may be shared; `_shared` has the plan."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from pymetrics.torchmetrics._libraries import torch, torchmetrics
from pymetrics.torchmetrics._shared import DIGEST_SIZE, NO_ROWS, Call, SharedCounter, digest

SHARED = "_shared"  # the registered state
_UPDATE, _FORWARD = "update", "forward"
# Before that, a collection does not hand the state over after every batch.
_CAN_SHARE = torch.torch_version.TorchVersion(torchmetrics.__version__) >= "1.6.3"
_MISSED = (
    "this metric has missed batches, because its MetricCollection gave them only to a member "
    "whose counts it cannot share; pass compute_groups=False"
)


def uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """torch.compile cannot trace the kernel, and runs this as it is."""
    wrapped: Callable[..., Any] = torch.compiler.disable(function)
    return wrapped


def _is_for_a_formula() -> bool:
    """Whether `_filter_kwargs` was called for one such as `1 - metric`, which feeds it alone."""
    if torch._dynamo.is_compiling():
        return False
    frame = sys._getframe(1)
    while frame.f_code.co_name == "_filter_kwargs" and frame.f_back:
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__") == "torchmetrics.metric")


class SharingMetric(torchmetrics.Metric):  # type: ignore[misc]
    """Attributes that change with each batch go straight to `__dict__`, as Module's way is slow."""

    _shared: SharedCounter
    _rows_version: bytes  # of the rows that this member has had
    _asked: str | None = None  # what a collection is calling
    _offered: bytes | None = None  # the version last handed over
    _counted: Call | None = None  # the collection's batch that this one has had since
    _expects_count = _has_missed = False

    def _way_of_counting(self) -> object:
        """Beside the counter's settings, all that decides what a batch adds to it."""
        return None

    def _start(self, counter: Any, version: bytes = NO_ROWS, origin: bytes = NO_ROWS) -> None:
        self._defaults[SHARED] = []
        # What a subclass does to a batch is unknown.
        methods = type(self).update, type(self).forward
        is_ours = _CAN_SHARE and all(
            method.__module__.startswith(__package__) for method in methods
        )
        way = repr(self._way_of_counting()).encode() if is_ours else os.urandom(DIGEST_SIZE)
        self._hold(
            SharedCounter(counter, digest(way + counter.empty().to_bytes()), version, origin)
        )

    def _hold(self, shared: SharedCounter, updates: int = 0) -> None:
        count = self._update_count + updates
        self.__dict__.update(
            _shared=shared, _rows_version=shared.version, _update_count=count, _computed=None
        )

    def _filter_kwargs(self, **kwargs: Any) -> dict[str, Any]:
        """A collection calls this right before `update` or `forward`."""
        if not _is_for_a_formula():
            self.__dict__["_asked"] = _UPDATE
        return dict(super()._filter_kwargs(**kwargs)) if kwargs else kwargs

    def __setattr__(self, name: str, value: Any) -> None:
        if name == SHARED:
            if isinstance(value, SharedCounter):  # else its one tensor, moved to some device
                self._consider(value)
        elif name == "_update_count" and SHARED in self.__dict__:
            # A collection sets it after the state. If none came, the group's first is not ours.
            missed = self._has_missed or (value > 0 and not self._expects_count)
            self.__dict__.update(_has_missed=missed, _expects_count=False)
        elif name == "_computed":
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    def _consider(self, offer: SharedCounter) -> None:
        own, counted = self._shared, self._counted
        if offer.kind != own.kind:
            raise ValueError("these metrics count differently; fix compute_groups, or drop it")
        has_latest = counted and offer.latest and counted.identity == offer.latest.identity
        due = offer.is_due and not has_latest and offer.version != self._offered
        self.__dict__.update(_offered=offer.version, _counted=None, _expects_count=True)
        if (
            own.version == offer.version
            or (due and own.version == offer.previous)
            or (has_latest and offer.came_from(own.previous, own.latest))
        ):
            offer.is_shared = True
            self._hold(offer, updates=int(due))
        elif due:
            arguments = offer.latest.arguments() if offer.latest else None
            if arguments is None:
                self.__dict__["_has_missed"] = True
            else:
                self.update(*arguments[0], **arguments[1])

    def _refuse_while_synced(self) -> None:
        if self._is_synced:
            raise torchmetrics.utilities.exceptions.TorchMetricsUserError(
                "rows added while the metric is synced would be lost; call unsync() first"
            )

    def _was_just_added(self, call: Call | None) -> bool:
        """By a member that shares the counter."""
        return self._shared.came_from(self._rows_version, call) and self._shared.is_shared

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(update)
        def counted(*args: Any, **kwargs: Any) -> None:
            asked = self.__dict__.pop("_asked", None)
            self._refuse_while_synced()
            call, shared = Call(args, kwargs) if asked else None, self._shared
            if not self._was_just_added(call):
                if shared.is_shared and not asked:
                    self._hold(shared := shared.detached())
                with torch.no_grad():
                    update(*args, **kwargs)
                shared.note_rows(call, is_due=asked == _UPDATE)
            self._hold(shared, updates=1)
            self.__dict__["_counted"] = call

        return uncompiled(counted)

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        wrapped = super()._wrap_compute(compute)

        @functools.wraps(compute)
        def checked() -> Any:
            if self._has_missed:
                raise RuntimeError(_MISSED)
            return wrapped()

        return uncompiled(checked)

    def _forward(self, *args: Any, **kwargs: Any) -> Any:
        asked, shared = self.__dict__.pop("_asked", None), self._shared
        self._refuse_while_synced()
        alone = shared.of_latest if asked and self._was_just_added(Call(args, kwargs)) else None
        running = dict(self.__dict__)
        try:
            self.__dict__["_to_sync"] = self.dist_sync_on_step
            self._hold(alone or SharedCounter(shared.counter.empty(), shared.kind, NO_ROWS), 1)
            if not alone:
                self.update(*args, **kwargs)
            value, alone = self.compute(), self._shared
        finally:
            self.__dict__.update(running)
        # Counting twice costs as much as the batch; a merge may cost as much as the whole state.
        self.__dict__["_asked"] = asked and _FORWARD
        self.update(*args, **kwargs)
        self._shared.of_latest = alone if self._shared.is_shared else None
        self._forward_cache = value
        return value

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Count a batch, given as to `update`, and return the result for that batch alone."""
        return _uncompiled_forward(self, *args, **kwargs)

    def reset(self) -> None:
        """Forget all rows."""
        super().reset()
        self.__dict__.update(_update_count=0, _has_missed=False, _counted=None)
        self._hold(SharedCounter(self._shared.counter.empty(), self._shared.kind, NO_ROWS))


_uncompiled_forward = uncompiled(SharingMetric._forward)
