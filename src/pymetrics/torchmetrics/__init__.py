"""torchmetrics' classes on pymetrics' counters; see docs/torchmetrics.md."""

from typing import TYPE_CHECKING

from pymetrics.torchmetrics import classification as classification
from pymetrics.torchmetrics._collection import MetricCollection as MetricCollection
from pymetrics.torchmetrics._counter_metric import CounterMetric as CounterMetric
from pymetrics.torchmetrics.classification import *  # noqa: F403

if not TYPE_CHECKING:  # which cannot follow a list that is computed
    __all__ = ["CounterMetric", "MetricCollection", *classification.__all__]
