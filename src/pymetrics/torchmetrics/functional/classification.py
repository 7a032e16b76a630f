"""torchmetrics' classification functions on pymetrics' counters. Type checkers read the stub."""

from pymetrics._runtime.borrowing import borrowing
from pymetrics.torchmetrics._functions import FUNCTIONS as _FUNCTIONS

globals().update(_FUNCTIONS)
__getattr__ = borrowing(__name__, list(_FUNCTIONS))
