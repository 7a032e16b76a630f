"""What a metric has counted, and how that is added up over processes."""

from __future__ import annotations

import hashlib
import json
import os
import platform
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, ClassVar, NamedTuple

from pymetrics._counters.state import from_bytes
from pymetrics._counters.streaming import Streaming
from pymetrics._runtime.warnings import warn
from pymetrics.torchmetrics._libraries import torch
from pymetrics.torchmetrics._logits import Spread

_Gather = Callable[[torch.Tensor], list[torch.Tensor]]

_SAME_ORDER = (
    "make and compute the same metrics in the same order in every process. A metric that only "
    "some processes use needs sync_on_compute=False, and one that only some update between two "
    "reads needs compute_with_cache=False"
)


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def _unique_name() -> str:
    return os.urandom(16).hex()


def as_tensor(data: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


def as_bytes(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.to("cpu", torch.uint8).numpy().tobytes())


class Counted(NamedTuple):
    """A counter, and where its rows came from."""

    counter: Any
    # Metrics that count alike and have the same version hold the same rows.
    version: Hashable = ""
    # The first rows get a name that stays with every copy, so a sync can tell if two overlap.
    origins: frozenset[str] = frozenset()
    # How many metrics were given this counter, or 0 if that is unknown.
    holders: int = 1
    spread: Spread = Spread()

    @classmethod
    def restored(cls, counter: Streaming, name: str) -> Counted:
        return cls(counter, name, frozenset([name] if counter.rows else []))

    @classmethod
    def of_plain_tuple(cls, plain: tuple[Any, ...]) -> Counted:
        return cls(*plain[:4])._replace(spread=Spread(*plain[4:]))

    def as_plain_tuple(self) -> tuple[object, ...]:
        """For pickles, which must name no private class. Older ones end before the spread."""
        return *self[:4], *self.spread

    def changed(self) -> Counted:
        """The record for the counter after rows were added to it."""
        counter, _, origins, holders, spread = self
        origins = origins or frozenset([_unique_name()] if counter.rows else [])
        return Counted(counter, object(), origins, holders, spread)

    def copied(self, holders: int = 1) -> Counted:
        copy = self.counter.empty()
        copy.merge(self.counter)
        return self._replace(counter=copy, holders=holders)


def device_of_group(group: object, preferred: torch.device) -> torch.device:
    """A device whose tensors the process group can send. NCCL, for one, takes none on the CPU."""
    distributed = torch.distributed
    is_torchs = distributed.is_available() and distributed.is_initialized()
    if not (is_torchs and isinstance(group, distributed.ProcessGroup | None)):
        return preferred  # the user's dist_sync_fn has a transport of its own
    backends = distributed.get_backend_config(group)  # such as "cpu:gloo,cuda:nccl"
    types = [backend.partition(":")[0] for backend in backends.split(",")]
    if "cpu" in types:
        return torch.device("cpu")
    return preferred if preferred.type in types else torch.device(types[0])


def _gather_bytes(data: bytes, gather: _Gather, device: torch.device) -> list[bytes]:
    """`all_gather` needs equal shapes, so the lengths go first and the data is padded."""
    lengths = [int(length) for length in gather(torch.tensor([len(data)], device=device))]
    padded = gather(as_tensor(data.ljust(max(lengths), b"\0")).to(device))
    return [as_bytes(tensor[:length]) for tensor, length in zip(padded, lengths, strict=True)]


class Identity:
    """Tells whether the processes are syncing the same metric, even among equal ones.

    Two equal metrics differ at first only in the order in which each process made them. From its
    first sync on, a metric knows its partners.
    """

    _made: ClassVar[Counter[tuple[str, bool]]] = Counter()

    def __init__(self, kind: str, syncs: bool) -> None:
        # Those that do not sync are numbered apart, as one process may make them alone.
        self._made[kind, syncs] += 1
        self._kind, self._number = kind, self._made[kind, syncs]
        # A digest of their numbers, for each group of processes.
        self._partners: dict[str, str] = {}

    def message(self) -> list[object]:
        return [self._kind, f"{platform.node()}:{os.getpid()}", self._number, self._partners]

    def meet(self, messages: list[list[Any]]) -> None:
        kinds, processes, numbers, partners = zip(*messages, strict=True)
        group = digest(repr(processes).encode())
        if len(set(kinds)) > 1 or any(p.get(group) != partners[0].get(group) for p in partners):
            raise RuntimeError(
                f"the processes are syncing different metrics ({', '.join(sorted(set(kinds)))}); "
                f"{_SAME_ORDER}"
            )
        # No error, since one process may just have made more metrics than another.
        if group not in self._partners and len(set(numbers)) > 1 and len(set(processes)) > 1:
            warn(
                f"the processes may be syncing different metrics, since this {self._kind} has "
                f"another place among those that each of them made; {_SAME_ORDER}"
            )
        self._partners[group] = digest(repr(numbers).encode())


def sum_over_processes(
    local: Counted,
    identity: Identity,
    settings: str,
    gather: _Gather,
    device: torch.device,
) -> Counted:
    """Every process sees every message, so either all of them raise or none does."""
    sent = {
        "identity": identity.message(),
        "settings": settings,
        "origins": list(local.origins),
        "spread": local.spread,
    }
    messages = _gather_bytes(
        json.dumps(sent).encode() + b"\n" + local.counter.to_bytes(), gather, device
    )
    headers = [json.loads(message[: message.index(b"\n")]) for message in messages]
    identity.meet([header["identity"] for header in headers])
    total, origins, spread = local.counter.empty(), set[str](), Spread()
    for header, message in zip(headers, messages, strict=True):
        if header["settings"] != settings:
            raise ValueError(f"the metric's settings differ between the processes; {_SAME_ORDER}")
        if not origins.isdisjoint(header["origins"]):
            raise RuntimeError(
                "several processes restored the same rows from a checkpoint, a pickle or a fork, "
                "and a sync would count them more than once; call reset() in all processes but "
                "one, or save the state under sync_context() and load it in one process only"
            )
        origins.update(header["origins"])
        spread = spread.joined(Spread(*header["spread"]))
        total.merge(from_bytes(message.partition(b"\n")[2]))  # refuses other settings
    return Counted(total, object(), frozenset(origins), spread=spread)
