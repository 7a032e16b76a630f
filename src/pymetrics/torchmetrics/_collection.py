"""torchmetrics' collection, whose members also share counts if it is only ever called."""

from __future__ import annotations

from typing import Any

from pymetrics.torchmetrics._counting import CountingMetric
from pymetrics.torchmetrics._libraries import torchmetrics


class MetricCollection(torchmetrics.MetricCollection):  # type: ignore[misc]
    """torchmetrics' own looks for members that can share counts only in `update`."""

    __module__ = "pymetrics.torchmetrics"  # pickles name it
    _groups_checked: bool

    def forward(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        values: dict[str, Any] = super().forward(*args, **kwargs)
        # Other metrics are joined by their counts so far, and those may be equal by chance.
        if (
            self._enable_compute_groups
            and not self._groups_checked
            and all(isinstance(member, CountingMetric) for member in self._modules.values())
        ):
            self._merge_compute_groups()
            self._groups_checked = True
            self._compute_groups_create_state_ref()
        return values
