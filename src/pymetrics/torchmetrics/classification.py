"""torchmetrics' classification metrics on pymetrics' counters. Type checkers read the stub."""

from pymetrics.torchmetrics._classifier import all_classes

_CLASSES = all_classes()
globals().update(_CLASSES)
__all__ = list(_CLASSES)
