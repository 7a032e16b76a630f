"""The arrays that formulas give, as the tensors that torchmetrics would."""

from __future__ import annotations

from typing import Any

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics.torchmetrics._libraries import torch

CPU = torch.device("cpu")


def _fit_float32(thresholds: Floats | list[Floats]) -> bool:
    every = np.concatenate(thresholds) if isinstance(thresholds, list) else np.asarray(thresholds)
    return bool(np.isnan(every[every.astype(np.float32) != every]).all())


def _tensors(part: object, is_wide: bool, device: torch.device | None, squeeze: bool) -> Any:
    if type(part) is list:
        return [_tensors(item, is_wide, device, squeeze) for item in part]
    array = np.asarray(part)
    if array.dtype.kind == "f":
        array = array.astype(np.float64 if is_wide else np.float32, order="C")
    tensor = torch.from_numpy(array.reshape(()) if squeeze and array.size == 1 else array)
    return tensor if device is None else tensor.to(device)


def as_result(
    value: object, dtype: torch.dtype, device: torch.device, squeeze: bool = False
) -> Any:
    """An array, or a tuple of arrays or lists of them whose last part holds thresholds.

    Floats become float32 unless `dtype` is float64. So do thresholds, unless that would move one
    off its score. With `squeeze`, a single number loses its axes, as it does in a `Metric`.
    """
    is_wide, elsewhere = dtype is torch.float64, None if device == CPU else device
    if type(value) is not tuple:
        return _tensors(value, is_wide, elsewhere, squeeze)
    *rates, thresholds = value
    needs_width = device.type != "mps" and not _fit_float32(thresholds)  # MPS lacks float64
    return (
        *(_tensors(part, is_wide, elsewhere, squeeze) for part in rates),
        _tensors(thresholds, is_wide or needs_width, elsewhere, squeeze),
    )
