"""What the counters without classes or groups share. Each is also a template for the wrappers."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from pymetrics._counters.format import Saved
from pymetrics._counters.state import kind_named
from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.options import Label

if TYPE_CHECKING:  # which alone know a default before Python 3.13
    import typing_extensions

    R = typing_extensions.TypeVar("R", covariant=True, default=Any)
else:
    R = TypeVar("R", covariant=True)
C = TypeVar("C", bound="Counter[Any]")

Indices = NDArray[np.uint32]
KeyCodes = tuple[NDArray[Any], Indices | None, int]  # codes, any table of them, and how many differ


def nested(outer: NDArray[Any], size: int) -> Indices:
    """The numbers of the groups within each of `outer`, which has `size` of them."""
    if size == 1:
        return outer
    firsts = outer.astype(np.uint32) * np.uint32(size)
    return np.ravel(firsts[:, None] + np.arange(size, dtype=np.uint32))


class Template(Protocol[R]):
    """A counter whose `counts()` a wrapper gives in turn."""

    def counts(self) -> R: ...


class Counter(Streaming, Generic[R]):
    """`R` is what `counts()` gives, and `_sources` says which metrics that has."""

    _sources: ClassVar[tuple[str, ...]]
    # What wrappers call the arrays of a batch. The weights and any after them may be left out.
    _arguments: ClassVar[tuple[str, ...]] = ("labels", "scores", "weights")

    @abstractmethod
    def _new_core(self, groups: int) -> Any: ...

    @abstractmethod
    def _read_batch(self, *arrays: Any, **options: Any) -> Any:
        """Convert one batch, which has an array for each of `_arguments`, and check its shapes."""

    def _by_position(self, arrays: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """The arguments of `_read_batch`, from those of a wrapper's `update`."""
        names = self._arguments
        rest, required = names[len(arrays) :], names[: names.index("weights")]
        if len(arrays) > len(names) or not {*required[len(arrays) :]} <= named.keys() <= {*rest}:
            given = ", ".join([f"{len(arrays)} by position", *named])
            shown = ", ".join(name if name in required else f"{name}=None" for name in names)
            raise TypeError(f"a batch for a {self._kind} is ({shown}), but update got {given}")
        return (*arrays, *map(named.get, rest))

    @abstractmethod
    def _count(
        self,
        core: Any,
        batch: Any,
        keys: KeyCodes | None = None,
        targets: Indices | None = None,
        units: Any = None,
    ) -> None:
        """Add a batch to any core of this kind. `targets` maps its groups to the core's.

        With `units`, which are integers, each group is split into blocks.
        """

    @abstractmethod
    def _read(self, core: Any, group: int) -> R: ...

    def _clear(self) -> None:
        self._core = self._new_core(1)

    def counts(self) -> R:
        """The counts so far. Later updates do not change the result."""
        with self._lock:
            return self._read(self._core, 0)

    def _saved_settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        settings = self._settings()
        arrays = {name: value for name, value in settings.items() if isinstance(value, np.ndarray)}
        plain = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in settings.items()
            if name not in arrays
        }
        return {"counter": self._kind, "settings": plain}, arrays

    @staticmethod
    def _from_saved_settings(saved: Saved) -> Counter[Any]:
        kind, settings = kind_named(saved.meta["counter"]), saved.meta["settings"]
        if not issubclass(kind, Counter):
            raise ValueError(f"a {kind.__name__} is no plain counter")
        arrays = {
            name: saved.array(name, np.float64)
            for name in ("thresholds", "edges")
            if name in saved.arrays
        }
        counter: Counter[Any] = kind(**arrays, **settings)
        meta, own_arrays = counter._saved_settings()
        if meta["settings"] != settings or own_arrays.keys() != arrays.keys():
            raise ValueError("some settings are missing")
        return counter

    def _dump(self) -> Saved:
        with self._lock:
            return self._saved(*self._saved_settings(), np.arange(1))

    @classmethod
    def _restore(cls: type[C], saved: Saved) -> C:
        counter = cls._from_saved_settings(saved)
        counter._restore_core(counter._core, saved)
        if not isinstance(counter, cls) or counter._core.groups != 1:
            raise ValueError(f"it does not hold one {saved.kind}")
        return counter

    def _restore_core(self, core: Any, saved: Saved) -> None:
        saved.restore_into(core)


class BatchCounter(Counter[R]):
    """A counter whose state in the kernel takes a `Batch` as it is."""

    def _count(
        self,
        core: Any,
        batch: Batch,
        keys: KeyCodes | None = None,
        targets: Indices | None = None,
        units: Any = None,
    ) -> None:
        batch.run(core.update_groups, batch.class_axis, keys, targets, units)

    def _add(self, batch: Batch) -> None:
        """Count a batch that has been read, perhaps under other rules."""
        with self._lock:
            batch.run(self._core.update)


class ScoreCounter(BatchCounter[R]):
    """A counter of one label and one score for each row."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        super().__init__()

    def _settings(self) -> dict[str, Any]:
        return {"positive_label": self.positive_label, "ignore_label": self.ignore_label}

    @property
    def positive_label(self) -> Label | None:
        return self._rules.positive

    @property
    def ignore_label(self) -> Label | None:
        return self._rules.ignore

    def _read_batch(self, labels: Any, predictions: Any, weights: Any) -> Batch:
        return self._rules.read(labels, predictions, weights)
