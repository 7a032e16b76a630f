"""Torch tensors on a GPU or another device: which are shrunk there, and how results come back.

A large batch is reduced on its device to a small one that the kernel counts to the same bits.
`device_picks.py` finds each row's best classes, and `device_counts.py` counts equal rows. Where
that cannot be done exactly, or a value is bad, the caller copies the whole batch. Errors therefore
always come from the code that reads batches on the host.

Only torch's documented, deterministic operations are used, and nothing but `fetch` waits for the
device.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._inputs.foreign import dtypes_of_numpy, is_ordinary

if TYPE_CHECKING:
    from torch import Tensor
    from torch import device as Device
    from torch import dtype as DType


# Starting the operations has a fixed cost. `python -m bench device` shows from where they pay.
MIN_BYTES = 1 << 20
# The values that are worked on at a time, which bounds the temporary memory.
PIECE = 1 << 23


def torch() -> ModuleType:
    """The module, which whoever made a tensor has imported."""
    return sys.modules["torch"]


def large(data: object) -> Tensor | None:
    """`data` as a plain tensor, if it is on a device and worth shrinking there."""
    module = sys.modules.get("torch")
    if module is None or not isinstance(data, module.Tensor) or data.is_cpu:
        return None
    if data.numel() * data.itemsize < MIN_BYTES or not data.numel():
        return None
    return on(data.device, data)


def on(device: Device, data: Any) -> Tensor | None:
    """`data` as a plain tensor, if it is on this device and can be worked on there."""
    if not isinstance(data, torch().Tensor) or data.device != device:
        return None
    if data.layout != torch().strided or data.is_nested or data.dtype not in _dtypes():
        return None
    plain = _plain_type(device)
    if plain is None or not is_ordinary(data, plain) or data.is_neg():
        return None
    data = data.detach() if data.requires_grad else data
    return data if type(data) is plain else data.as_subclass(plain)


@cache
def _dtypes() -> frozenset[DType]:
    """Torch has few operations for the other types."""
    return dtypes_of_numpy(torch()) | {torch().bool, torch().bfloat16}


@cache
def _plain_type(device: Device) -> type | None:
    """The class of the device's tensors, or None unless it orders numbers as the kernel does.

    Some devices take subnormal numbers for zero, pass over NaN, or lack an operation.
    """
    rows = np.array([[0, 0, 0], [-0.0, 0, -1], [-1, 1, 1], [1, np.nan, 2]], np.float32)
    rows.view(np.uint32)[0, 1] = 1  # the least subnormal number
    tried = send(rows, device)
    best, has_nan = [1, 0, 1, 1], [False, False, False, True]
    try:
        # A device has separate code for each operation, so one does not vouch for another.
        extremes = tried.max(1).values, tried.amin(1), *tried.aminmax(dim=1)
        checks = [
            (tried.max(1).indices, best),
            (tried.argmax(1), best),
            ((tried[:3] + 0).sort(dim=1, descending=True, stable=True).indices[:, 0], best[:3]),
            (torch().searchsorted(tried[0, :2], tried[0]), [0, 1, 0]),
            *((extreme.isnan(), has_nan) for extreme in extremes),
        ]
    except NotImplementedError:
        return None
    agrees = all(result.cpu().tolist() == expected for result, expected in checks)
    return type(tried) if agrees else None


def send(array: Array, device: Device) -> Tensor:
    """Does not wait, so `array` must be kept as it is until the next `fetch`."""
    return torch().from_numpy(array).to(device, non_blocking=True)


def fetch(*given: Any) -> list[Any]:
    """Bring a tensor to the host, and in the same copy those after it that are on its device."""
    fetched = list(given)
    there = {
        place: tensor
        for place, data in enumerate(given)
        if (tensor := on(given[0].device, data)) is not None and tensor.numel()
    }
    if len(there) <= 1:
        return [given[0].cpu(), *given[1:]]
    # The widest items go first, so that each part stays aligned.
    places = sorted(there, key=lambda place: -there[place].itemsize)
    parts = [_as_bytes(there[place]) for place in places]
    arrived = torch().cat(parts).cpu().split([len(part) for part in parts])
    for place, part in zip(places, arrived, strict=True):
        fetched[place] = part.view(there[place].dtype).view(there[place].shape)
    return fetched


def _as_bytes(tensor: Tensor) -> Tensor:
    flat = tensor.reshape(-1)
    if flat.stride() != (1,):
        flat = flat.clone(memory_format=torch().contiguous_format)
    return flat.view(torch().uint8)


def cut_axis(shape: Sequence[int], load: int, whole_axis: int = -1) -> tuple[int, int]:
    """An axis, and the length along it of pieces that each have about a PIECE of `load`."""
    count = -(-load // PIECE)
    axes = [axis for axis in range(len(shape)) if axis != whole_axis]
    axis = max(axes, key=lambda axis: min(shape[axis], count))  # the first that is long enough
    return axis, -(-shape[axis] // count)


def pieces(tensors: Sequence[Tensor], axis: int, length: int) -> Iterator[Sequence[Tensor]]:
    if length >= tensors[0].shape[axis]:
        return iter([tensors])
    return zip(*(tensor.split(length, axis) for tensor in tensors), strict=True)
