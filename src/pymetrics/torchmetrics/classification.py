"""torchmetrics' classification metrics on pymetrics' counters. Type checkers read the stub."""

from pymetrics._runtime.borrowing import borrowing
from pymetrics.torchmetrics._classifier import CLASSES as _CLASSES

globals().update(_CLASSES)
__getattr__ = borrowing(__name__, list(_CLASSES))
