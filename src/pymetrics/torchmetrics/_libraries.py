"""torch and torchmetrics, or an error that names the extra."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    import torch
    import torchmetrics
else:
    torch, torchmetrics = require("torch", "torch"), require("torchmetrics", "torch")

P = ParamSpec("P")
T = TypeVar("T")

__all__ = ["torch", "torchmetrics", "uncompiled"]


def uncompiled(function: Callable[P, T]) -> Callable[P, T]:
    """torch.compile cannot trace the kernel, and runs this as it is."""
    wrapped: Callable[P, T] = torch.compiler.disable(function)
    return wrapped
