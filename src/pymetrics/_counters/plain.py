"""What the counters without classes or groups share. Each is also a template for the wrappers."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from pymetrics import _core
from pymetrics._counters.saved.format import Saved
from pymetrics._counters.state import kind_named
from pymetrics._counters.streaming import Handler, SavedSettings, Settings
from pymetrics._inputs.arrays import Array, Data, Indices
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.options import Label

if TYPE_CHECKING:  # which alone know a default before Python 3.13
    import typing_extensions

    R = typing_extensions.TypeVar("R", covariant=True, default=Any)
    K = typing_extensions.TypeVar("K", bound=_core.KernelState, default=Any)
    Scored = typing_extensions.TypeVar("Scored", bound=_core._ScoredState, default=Any)
else:
    R, K, Scored = TypeVar("R", covariant=True), TypeVar("K"), TypeVar("Scored")

KeyCodes = tuple[Array, Indices | None, int]  # codes, any table of them, and how many differ
# The rows' keys, the state's group for each of the batch's, and the integers that decide blocks.
Grouping = tuple[KeyCodes | None, Indices | None, Array | None]
UNGROUPED: Grouping = None, None, None


def nested(outer: Indices, size: int) -> Indices:
    """The numbers of the groups within each of `outer`, which has `size` of them."""
    if size == 1:
        return outer
    firsts = outer.astype(np.uint32) * np.uint32(size)
    return np.ravel(firsts[:, None] + np.arange(size, dtype=np.uint32))


class Template(Protocol[R]):
    """A counter whose `counts()` a wrapper gives in turn."""

    def counts(self) -> R: ...


class Counter(Handler[K], Generic[R, K]):
    """`K` is its state, and `R` what `counts()` gives, whose metrics `_sources` names."""

    _sources: ClassVar[tuple[str, ...]]
    # What wrappers call the arrays of a batch. The weights and any after them may be left out.
    _arguments: ClassVar[tuple[str, ...]] = ("labels", "scores", "weights")

    @property
    def _plain(self) -> Counter[R, K]:
        return self

    @abstractmethod
    def _read_batch(self, *arrays: Any, **options: Any) -> Any:
        """Convert one batch, which has an array for each of `_arguments`, and check its shapes."""

    def _by_position(
        self, arrays: tuple[Data | None, ...], named: dict[str, Data | None]
    ) -> list[Data | None]:
        """The arguments of `_read_batch`, from those of a wrapper's `update`."""
        names = self._arguments
        rest, required = names[len(arrays) :], names[: names.index("weights")]
        if len(arrays) > len(names) or not {*required[len(arrays) :]} <= named.keys() <= {*rest}:
            given = ", ".join([f"{len(arrays)} by position", *named])
            shown = ", ".join(name if name in required else f"{name}=None" for name in names)
            raise TypeError(f"a batch for a {self._kind} is ({shown}), but update got {given}")
        return [*arrays, *map(named.get, rest)]

    @abstractmethod
    def _count(self, core: K, batch: Any, by: Grouping = UNGROUPED) -> None:
        """Add a batch to any state of this kind."""

    @abstractmethod
    def _read(self, core: K, group: int) -> R: ...

    def _add(self, batch: Any) -> None:
        """Count a batch that has been read, perhaps under other rules."""
        with self._lock:
            self._count(self._core, batch)

    def counts(self) -> R:
        """The counts so far. Later updates do not change the result."""
        with self._lock:
            return self._read(self._core, 0)

    def _saved_settings(self) -> SavedSettings:
        settings = self._settings()
        arrays = {name: value for name, value in settings.items() if isinstance(value, np.ndarray)}
        plain = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in settings.items()
            if name not in arrays
        }
        return {"counter": self._kind, "settings": plain}, arrays

    @classmethod
    def _from_saved_settings(cls, saved: Saved) -> Counter:
        kind, settings = kind_named(saved.meta["counter"]), saved.meta["settings"]
        if not issubclass(kind, Counter):
            raise ValueError(f"a {kind.__name__} is no plain counter")
        arrays = {
            name: saved.array(name, np.float64)
            for name in ("thresholds", "edges")
            if name in saved.arrays
        }
        counter = kind(**arrays, **settings)
        meta, expected_arrays = counter._saved_settings()
        if meta["settings"] != settings or expected_arrays.keys() != arrays.keys():
            raise ValueError("some settings are missing")
        return counter


class BatchCounter(Counter[R, Scored]):
    """A counter whose state in the kernel takes a `Batch` as it is."""

    def _count(self, core: Scored, batch: Batch, by: Grouping = UNGROUPED) -> None:
        batch.run(core.update_groups, batch.class_axis, *by)

    def _add(self, batch: Batch) -> None:
        with self._lock:
            batch.run(self._core.update)

    def _saved_core(self, kind: str, core: Scored, groups: Indices) -> Saved:
        return Saved.of_core(kind, core.store(groups))

    def _restore_core(self, core: Scored, saved: Saved) -> None:
        saved.restore_into(core)


class ScoreCounter(BatchCounter[R, Scored]):
    """A counter of one label and one score for each row."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        super().__init__()

    def _settings(self) -> Settings:
        return {"positive_label": self.positive_label, "ignore_label": self.ignore_label}

    @property
    def positive_label(self) -> Label | None:
        return self._rules.positive

    @property
    def ignore_label(self) -> Label | None:
        return self._rules.ignore

    def _read_batch(self, labels: Data, predictions: Data, weights: Data | None) -> Batch:
        return self._rules.read(labels, predictions, weights)
