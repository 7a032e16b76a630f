"""torchmetrics' classes on pymetrics' counters; see docs/reference/torchmetrics.md.

Any other name of `torchmetrics` can be imported from here too, and is torchmetrics' own.
"""

from typing import TYPE_CHECKING, Any

from pymetrics._runtime.borrowing import borrowing as _borrowing
from pymetrics.torchmetrics import classification as classification
from pymetrics.torchmetrics import functional as functional
from pymetrics.torchmetrics._collection import MetricCollection as MetricCollection
from pymetrics.torchmetrics._counter_metric import CounterMetric as CounterMetric

if TYPE_CHECKING:
    from pymetrics.torchmetrics.classification import *  # noqa: F403

    def __getattr__(name: str) -> Any: ...
else:
    globals().update(classification._CLASSES)
    __getattr__ = _borrowing(
        __name__, ["CounterMetric", "MetricCollection", *classification._CLASSES]
    )
