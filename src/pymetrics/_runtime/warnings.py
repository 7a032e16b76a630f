"""The package's warnings, reported at the caller's line."""

from __future__ import annotations

import sys
import warnings
from types import FrameType


class MetricsWarning(UserWarning):
    """A result is what was asked for, but probably not what was meant."""


def warn(message: str, category: type[MetricsWarning] = MetricsWarning) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "pymetrics":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
