"""torchmetrics' functions on pymetrics' counters; see docs/reference/torchmetrics.md.

Any other name of `torchmetrics.functional` can be imported from here too, and is torchmetrics' own.
"""

from typing import TYPE_CHECKING, Any

from pymetrics._runtime.borrowing import borrowing as _borrowing
from pymetrics.torchmetrics.functional import classification as classification

if TYPE_CHECKING:
    from pymetrics.torchmetrics.functional.classification import *  # noqa: F403

    def __getattr__(name: str) -> Any: ...
else:
    globals().update(classification._FUNCTIONS)
    __getattr__ = _borrowing(__name__, list(classification._FUNCTIONS))
