"""Fast, exact, streaming classification metrics.

>>> import pymetrics as pm
>>> recall, update_op = pm.recall_at_thresholds(thresholds=[0.3, 0.7])
>>> update_op([1, 0, 1], [0.9, 0.4, 0.5])
array([1. , 0.5])
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from pymetrics import _core
from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.one_call import GroupRocAuc, count, group_roc_auc
from pymetrics._counters.state import from_bytes, load
from pymetrics._results.counts import Counts, OperatingPoint
from pymetrics._runtime import locks as _locks
from pymetrics._runtime import threadpoolctl_hook as _threadpoolctl_hook
from pymetrics._runtime import threads as _threads
from pymetrics._runtime.threads import build_info, get_num_threads, set_num_threads
from pymetrics._runtime.warnings import MetricsWarning

__version__ = _core.version

__all__ = [
    "Calibration",
    "CalibrationCounter",
    "Confusion",
    "ConfusionCounter",
    "Counts",
    "CurveCounter",
    "Difference",
    "Estimate",
    "GroupRocAuc",
    "Jackknife",
    "Mean",
    "MeanCounter",
    "MetricsWarning",
    "OperatingPoint",
    "PerClass",
    "PerGroup",
    "Ranking",
    "RankingCounter",
    "RocComparison",
    "ThresholdCounter",
    "accuracy",
    "auc",
    "average_precision_at_k",
    "build_info",
    "clear_collection",
    "compare_roc_auc",
    "count",
    "false_negatives",
    "false_negatives_at_thresholds",
    "false_positives",
    "false_positives_at_thresholds",
    "from_bytes",
    "get_collection",
    "get_num_threads",
    "group_roc_auc",
    "load",
    "mean",
    "mean_absolute_error",
    "mean_cosine_distance",
    "mean_iou",
    "mean_per_class_accuracy",
    "mean_relative_error",
    "mean_squared_error",
    "mean_tensor",
    "percentage_below",
    "precision",
    "precision_at_k",
    "precision_at_thresholds",
    "precision_at_top_k",
    "recall",
    "recall_at_k",
    "recall_at_thresholds",
    "recall_at_top_k",
    "root_mean_squared_error",
    "sensitivity_at_specificity",
    "set_num_threads",
    "specificity_at_sensitivity",
    "true_negatives",
    "true_negatives_at_thresholds",
    "true_positives",
    "true_positives_at_thresholds",
]

if _TYPE_CHECKING:
    from pymetrics import dask as dask
    from pymetrics import sklearn as sklearn
    from pymetrics import spark as spark
    from pymetrics import torchmetrics as torchmetrics
    from pymetrics._counters.calibration import CalibrationCounter
    from pymetrics._counters.compare import RocComparison, compare_roc_auc
    from pymetrics._counters.confusion import ConfusionCounter
    from pymetrics._counters.jackknife import Jackknife
    from pymetrics._counters.mean import MeanCounter
    from pymetrics._counters.per_class import PerClass
    from pymetrics._counters.per_group import PerGroup
    from pymetrics._counters.ranking import RankingCounter
    from pymetrics._jobs.api import evaluate as evaluate
    from pymetrics._jobs.report import Report as Report
    from pymetrics._results.calibration import Calibration
    from pymetrics._results.confusion import Confusion
    from pymetrics._results.mean import Mean
    from pymetrics._results.ranking import Ranking
    from pymetrics._stats.intervals import Difference, Estimate
    from pymetrics._tf.binary import (
        false_negatives,
        false_negatives_at_thresholds,
        false_positives,
        false_positives_at_thresholds,
        precision,
        precision_at_thresholds,
        recall,
        recall_at_thresholds,
        true_negatives,
        true_negatives_at_thresholds,
        true_positives,
        true_positives_at_thresholds,
    )
    from pymetrics._tf.classes import accuracy, mean_iou, mean_per_class_accuracy
    from pymetrics._tf.collections import clear_collection, get_collection
    from pymetrics._tf.curves import auc, sensitivity_at_specificity, specificity_at_sensitivity
    from pymetrics._tf.means import (
        mean,
        mean_absolute_error,
        mean_cosine_distance,
        mean_relative_error,
        mean_squared_error,
        mean_tensor,
        percentage_below,
        root_mean_squared_error,
    )
    from pymetrics._tf.ranked import (
        average_precision_at_k,
        precision_at_k,
        precision_at_top_k,
        recall_at_k,
        recall_at_top_k,
    )
else:
    # The rest of __all__ is imported on first use, to keep importing the package quick.
    _DEFERRED = (
        "_counters.per_class", "_counters.compare", "_tf.binary", "_tf.collections", "_tf.curves",
        "_counters.confusion", "_counters.calibration", "_counters.mean", "_counters.per_group",
        "_counters.ranking", "_tf.classes", "_tf.means", "_tf.ranked",
    )  # fmt: skip
    _importing = _locks.new_lock()  # a child forked in the middle of an import would hang

    def __getattr__(name: str) -> object:
        # Left out of __all__, so that a star import needs no optional library.
        if name in ("dask", "sklearn", "spark", "torchmetrics"):
            return _import_module(f"pymetrics.{name}")
        if name in ("evaluate", "Report"):
            return getattr(_import_module("pymetrics._jobs.api"), name)
        for path in _DEFERRED if name in __all__ else ():
            with _importing:
                module = _import_module(f"pymetrics.{path}")
            if exported := getattr(module, name, None):
                return globals().setdefault(name, exported)
        raise AttributeError(f"module 'pymetrics' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_threads.configure_from_environment()
_threadpoolctl_hook.install()
