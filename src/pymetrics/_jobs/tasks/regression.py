"""The regression task: each score estimates a label that is a number."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.accumulate.accumulator import Column
from pymetrics._jobs.tasks.base import Source, Task


class Regression(Task):
    name, takes = "regression", "estimates of a number"
    options = ("scores", "find_slices")
    sources: ClassVar[Mapping[str, Source]] = {"estimates": Source()}
    searched_metric = "mae"

    def graded(self, labels: Column, predictions: Column) -> tuple[Array, Array]:
        return np.zeros(labels.shape, np.int8), np.abs(np.asarray(predictions) - labels)
