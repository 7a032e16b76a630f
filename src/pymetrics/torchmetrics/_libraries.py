"""torch and torchmetrics, or an error that names the extra."""

from typing import TYPE_CHECKING

from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    import torch
    import torchmetrics
else:
    torch, torchmetrics = require("torch", "torch"), require("torchmetrics", "torch")

__all__ = ["torch", "torchmetrics"]
