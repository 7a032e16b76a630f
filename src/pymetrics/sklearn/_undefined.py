"""The warning for an undefined metric, which a program's filters for scikit-learn's also catch."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

from pymetrics._runtime.warnings import MetricsWarning, warn


@cache
def _also(theirs: type[Warning]) -> type[MetricsWarning]:
    def reduce(warning: Warning) -> tuple[object, ...]:
        return _rebuilt, (theirs, *warning.args)

    return type("MetricsWarning", (MetricsWarning, theirs), {"__reduce__": reduce})


def _rebuilt(theirs: Any, *args: object) -> MetricsWarning:
    """Pickle cannot find a class that is made at run time by its name."""
    return _also(theirs)(*args)


def warn_undefined(message: str) -> None:
    # A program can only filter by that class if it has imported it.
    exceptions = sys.modules.get("sklearn.exceptions")
    warn(message, _also(exceptions.UndefinedMetricWarning) if exceptions else MetricsWarning)
