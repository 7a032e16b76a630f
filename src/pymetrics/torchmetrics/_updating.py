"""How a metric takes a batch, alone or together with others that hold the same rows.

Metrics that take a batch together are left with one counter. It is copied on write: it changes in
place only when all that were given it take the next batch too.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pymetrics.torchmetrics._libraries import torch, torchmetrics, uncompiled
from pymetrics.torchmetrics._rows import Counted, Identity, digest

# A batch, as `update` was given it.
Args = Sequence[object]
Kwargs = Mapping[str, object]

WEIGHTS = re.compile(r"(sample_?)?weights?")  # the keywords by which libraries take them


def count_together(
    metrics: Sequence[UpdatingMetric], args: Args, kwargs: Kwargs, count: Callable[..., None]
) -> None:
    """Count a batch once for metrics with the same `_counting_key` and version of rows.

    `count(metric, *args, **kwargs)` adds it to the first one's counter.
    """
    first, *others = metrics
    rows = first._rows
    if rows.holders != len(metrics) or (
        others and any(other._rows.counter is not rows.counter for other in others)
    ):
        rows = rows.copied(len(metrics))
        for metric in metrics:
            metric._hold(rows)
    count(first, *args, **kwargs)
    rows = first._rows.changed()
    for metric in metrics:
        metric._hold(rows, 1)


def update_of(kind: type[UpdatingMetric]) -> Callable[..., None]:
    """A class's own `update`, without the instance's wrapper. Ours record no gradients anyway."""
    update: Callable[..., None] = kind.update
    return update if update.__module__.startswith(__package__) else torch.no_grad()(update)


class UpdatingMetric(torchmetrics.Metric):  # type: ignore[misc]
    """Attributes that change with each batch go straight to `__dict__`, as Module's way is slow."""

    _rows: Counted
    _batches: int  # `_update_count`, but torchmetrics' collection does not overwrite it
    # The rows of all processes as `compute` last synced them. It stands in for torchmetrics' cached
    # result, which a parent module may cast and the caller may change in place.
    _total: Counted | None
    _has_this_batch = False  # set by our collection, while it passes on a batch that it has counted

    @property
    def _counter(self) -> Any:
        return self._rows.counter

    def _way_of_counting(self) -> object:
        """Beside the counter's settings, all that decides what a batch adds to it."""
        return None

    def _start(self, rows: Counted, batches: int = 0) -> None:
        self._rows, self._batches, self._total, self._computed = rows, batches, None, None
        self._identity = Identity(type(self).__name__, self.sync_on_compute)
        self._counting_key = digest(
            repr(self._way_of_counting()).encode() + rows.counter.empty().to_bytes()
        )

    def _hold(self, rows: Counted, batches: int = 0) -> None:
        state = self.__dict__
        state["_rows"] = rows
        state["_batches"] += batches
        state["_update_count"] += batches

    def _prepare_for_rows(self) -> None:
        if self._is_synced:
            raise torchmetrics.utilities.exceptions.TorchMetricsUserError(
                "rows added while the metric is synced would be lost; call unsync() first"
            )
        # Even if this process's batch is refused, the others will want to sync theirs.
        self.__dict__["_total"] = None

    def _filter_kwargs(self, **kwargs: Any) -> dict[str, Any]:
        """Collections and formulas drop the keywords that this leaves out."""
        if kwargs.keys() <= self._update_signature.parameters.keys():
            return kwargs
        taken = dict(super()._filter_kwargs(**kwargs))
        for name in kwargs.keys() - taken.keys():
            if WEIGHTS.fullmatch(name) and kwargs[name] is not None:
                remedy = "" if name == "weights" else "; pymetrics' metrics take weights="
                raise TypeError(f"{type(self).__name__} does not take {name}={remedy}")
        return taken

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        alone, count = (self,), update_of(type(self))

        @functools.wraps(update)
        def counted(*args: object, **kwargs: object) -> None:
            if not self._has_this_batch:
                self._prepare_for_rows()
                count_together(alone, args, kwargs, count)

        return uncompiled(counted)

    def _gives_finished_results(self) -> bool:
        """True if `compute` makes new tensors, and squeezes those of one number."""
        return False

    def _rows_of_all_processes(self) -> Counted | None:
        """None if there is nothing to sync."""
        total = self._total
        if total is None and self._to_sync and self.distributed_available_fn():
            with self.sync_context(self.dist_sync_fn):
                total = self._rows
            self._total = total if self.compute_with_cache else None
        return total

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        wrapped = super()._wrap_compute(compute)

        def of_held_rows() -> Any:
            if self._update_count and self._gives_finished_results():
                return compute()  # torchmetrics' wrapper takes longer than most formulas
            value, self.__dict__["_computed"] = wrapped(), None
            return value

        @functools.wraps(compute)
        def checked() -> Any:
            if self._update_count != self._batches:
                raise RuntimeError(
                    f"this {type(self).__name__} has missed batches, because torchmetrics' "
                    f"MetricCollection was saved with compute_groups that hold it; load it again, "
                    f"and pass dict(loaded.items(keep_base=True)) to a new MetricCollection"
                )
            if (total := self._rows_of_all_processes()) is None:
                return of_held_rows()
            with self._holding_only(total, batches=0, syncs=False):
                return of_held_rows()

        return uncompiled(checked)

    @contextmanager
    def _holding_only(self, rows: Counted, batches: int, syncs: bool) -> Iterator[None]:
        running = dict(self.__dict__)
        self._hold(rows, batches)
        self.__dict__["_to_sync"], self.__dict__["_total"] = syncs, None
        try:
            yield
        finally:
            self.__dict__.update(running)

    def _count_apart(self, args: Args, kwargs: Kwargs) -> Counted:
        with self._holding_only(Counted(self._counter.empty()), batches=1, syncs=False):
            update_of(type(self))(self, *args, **kwargs)
            return Counted(self._counter)  # without its spread, as one batch alone is not judged

    def _cache_result_of(self, batch: Counted) -> None:
        with self._holding_only(batch, batches=1, syncs=self.dist_sync_on_step):
            value = self.compute()
        self.__dict__["_forward_cache"] = value

    def _count_and_cache(self, args: Args, kwargs: Kwargs) -> None:
        self._cache_result_of(self._count_apart(args, kwargs))
        # Counting twice costs as much as the batch; a merge may cost as much as the state.
        self.update(*args, **kwargs)

    def _forward(self, *args: object, **kwargs: object) -> Any:
        if not self._has_this_batch:
            self._prepare_for_rows()
            self._count_and_cache(args, kwargs)
        self._rows.spread.check(is_final=False)
        return self._forward_cache

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Count a batch, given as to `update`, and return the result for that batch alone."""
        return _uncompiled_forward(self, *args, **kwargs)

    def reset(self) -> None:
        """Forget all rows."""
        super().reset()
        self.__dict__.update(_rows=Counted(self._counter.empty()), _batches=0, _total=None)


_uncompiled_forward = uncompiled(UpdatingMetric._forward)
