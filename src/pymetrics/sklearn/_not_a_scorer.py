"""Has scikit-learn refuse our metrics as `scoring=`, as it does its own.

It would otherwise fit every model, call the metric with (estimator, X, y), and turn each error into
a score of NaN. Its only test is `function.__module__.startswith("sklearn.metrics.")`. A function
that really had such a module could not be pickled for `n_jobs`, so only that one answer changes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import SupportsIndex


class _ModuleOfMetric(str):
    def startswith(self, prefix: str | tuple[str, ...], *bounds: SupportsIndex | None) -> bool:
        return prefix == "sklearn.metrics." or super().startswith(prefix, *bounds)

    def __reduce__(self) -> tuple[object, ...]:
        return str, (str(self),)  # pickle looks a function up only by a plain string


def mark_as_metric(function: Callable[..., object]) -> None:
    function.__module__ = _ModuleOfMetric(function.__module__)
