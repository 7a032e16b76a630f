"""torchmetrics' classification functions on pymetrics' counters. Type checkers read the stub."""

from pymetrics._runtime.borrowing import borrowing
from pymetrics.torchmetrics._functions import all_functions

_FUNCTIONS = all_functions()
globals().update(_FUNCTIONS)
__getattr__ = borrowing(__name__, list(_FUNCTIONS))
