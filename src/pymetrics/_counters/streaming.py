"""What every counter does with its state in the kernel."""

from __future__ import annotations

import reprlib
import weakref
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from pymetrics._counters.saved.format import Packed, Saved, Sink
from pymetrics._counters.state import State
from pymetrics._inputs.arrays import Floats, Indices
from pymetrics._runtime import locks

if TYPE_CHECKING:
    from pymetrics._core import KernelState

S = TypeVar("S", bound="Streaming")
K = TypeVar("K", bound="KernelState")

Settings = dict[str, Any]  # keyword arguments
SavedSettings = tuple[Settings, dict[str, Floats]]  # for the header, and the arrays among them

_LEAST_LOAD = 1024  # copying less is cheaper than putting a sum off
_MOST_ROWS = 2**62


def _difference(name: str, ours: Any, theirs: Any) -> str | None:
    if isinstance(ours, np.ndarray):
        if ours is theirs or np.array_equal(ours, theirs):
            return None
        if len(ours) != len(theirs):
            return _difference(f"the number of {name}", len(ours), len(theirs))
        at = np.argmax(ours != theirs)
        return _difference(f"{name}[{at}]", ours[at].item(), theirs[at].item())
    return (
        None
        if ours == theirs
        else f"{name} is {ours!r:.200} in one and {theirs!r:.200} in the other"
    )


def _shown(setting: object) -> str:
    if isinstance(setting, np.ndarray):
        return np.array2string(setting, threshold=8)
    return reprlib.repr(setting) if isinstance(setting, tuple) else repr(setting)


class Streaming(State):
    """Every use of `_core` holds `_lock`."""

    _kind: str
    _core: KernelState
    _by_class = False  # whether it is or wraps a `PerClass`
    # In a sum that is still put off, these stand in for the state. Taking `_lock` adds them.
    _addends: Addends | None = None

    def __init__(self) -> None:
        self._lock = locks.new_lock()
        self._clear()

    @property
    @abstractmethod
    def _handler(self) -> Handler[Any]:
        """The counter whose type of state this one has."""

    @abstractmethod
    def _clear(self) -> None:
        """Replace the state with an empty one."""

    def _settings(self) -> Settings:
        """The arguments that make an empty counter with the same settings."""
        return {}

    @abstractmethod
    def _saved_settings(self) -> SavedSettings: ...

    @classmethod
    @abstractmethod
    def _from_saved_settings(cls, saved: Saved) -> Streaming: ...

    def _require_same_keys(self: S, other: S) -> None:
        """Raise if the classes or groups of the two cannot be in one counter."""
        self._handler._require_alike(self._core, other._core)

    def _writable_core(self) -> KernelState:
        return self._core

    def _absorb(self: S, other: S) -> None:
        self._writable_core().merge(other._core)

    @property
    def rows(self) -> int:
        """The rows counted so far, leaving out those of weight 0 or with the ignored label."""
        if addends := self._addends:
            return addends.rows
        with self._lock:
            return self._core.rows

    def empty(self: S) -> S:
        """A new one with the same settings and no rows."""
        return type(self)(**self._settings())

    def reset(self) -> None:
        """Forget all rows."""
        with self._lock:
            self._clear()

    def merge(self: S, other: S) -> None:
        """Add the rows of `other`, which must have the same settings and is left unchanged."""
        self._require_same_settings(other)
        with locks.both(self._lock, other._lock):
            self._require_same_keys(other)
            self._absorb(other)

    def _load(self) -> int:
        """A measure of what a copy costs."""
        with self._lock:
            return self._core.load + self._core.groups

    def __add__(self: S, other: S) -> S:
        if not isinstance(other, Streaming):
            return super().__add__(other)
        self._require_same_settings(other)
        large, small = (other, self) if other._addends and not self._addends else (self, other)
        addends = large._addends
        if addends is None:
            large, small = sorted((self, other), key=Streaming._load, reverse=True)
            if not (large.rows and large._load() > max(_LEAST_LOAD, 3 * small._load())):
                return super().__add__(other)
            first = large._copy()
            addends = Addends(first, first, None, first.rows, first._load())
        small = small._copy()
        addends.first._require_same_keys(small)
        addends = addends.plus(small)
        total = large.empty()
        if addends.room < 0 or addends.rows > _MOST_ROWS:
            addends.add_to(total)
        else:
            del total._core  # so that a use without the lock fails rather than see no rows
            total._addends, total._lock = addends, LockOfSum(total)
        return total

    def _require_same_settings(self: S, other: object) -> S:
        if not isinstance(other, Streaming) or other._kind != self._kind:
            raise UnlikeKindsError(f"cannot merge a {type(other).__name__} into a {self._kind}")
        theirs = other._settings()
        for name, setting in self._settings().items():
            if isinstance(setting, Streaming):
                setting._require_same_settings(theirs[name])
            elif difference := _difference(name, setting, theirs[name]):
                raise ValueError(f"cannot merge counters whose settings differ: {difference}")
        return other  # type: ignore[return-value]  # it is of the same kind

    def _dump(self) -> Saved:
        with self._lock:
            return self._saved(np.arange(self._core.groups, dtype=np.uint32))

    @classmethod
    def _restore(cls: type[S], saved: Saved) -> S:
        counter = cls._from_saved_settings(saved)
        counter._handler._restore_core(counter._core, saved)
        if not isinstance(counter, cls) or not (counter._by_class or counter._core.groups == 1):
            raise ValueError(f"it does not hold one {saved.kind}")
        return counter

    def _saved(self, groups: Indices) -> Saved:
        def locked(table: Packed) -> Packed:
            def write(sink: Sink) -> None:
                with self._lock:
                    table.write(sink)

            return table._replace(write=write)

        def guarded(saved: Saved) -> Saved:
            safe = {n: locked(a) if isinstance(a, Packed) else a for n, a in saved.arrays.items()}
            return saved._replace(arrays=safe, parts=list(map(guarded, saved.parts)))

        meta, arrays = self._saved_settings()
        saved = guarded(self._handler._saved_core(self._kind, self._core, groups))
        return saved._replace(meta=meta | saved.meta, arrays=arrays | saved.arrays)

    def __repr__(self) -> str:
        settings = [
            f"{name}={_shown(value)}"
            for name, value in self._settings().items()
            if value is not None and value is not False
        ]
        return f"<{self._kind}({', '.join(settings)}) with {self.rows:,} rows>"


class Handler(Streaming, Generic[K]):
    """A counter with its own type of state, which it also handles for those that wrap it."""

    _core: K

    @property
    def _handler(self) -> Handler[K]:
        return self

    def _clear(self) -> None:
        self._core = self._new_core(0 if self._by_class else 1)

    @abstractmethod
    def _new_core(self, groups: int) -> K: ...

    @abstractmethod
    def _read(self, core: K, group: int) -> Any:
        """The counts of one group."""

    @abstractmethod
    def _saved_core(self, kind: str, core: K, groups: Indices) -> Saved: ...

    @abstractmethod
    def _restore_core(self, core: K, saved: Saved) -> None: ...

    def _require_alike(self, core: K, other: K) -> None:
        """Raise if what the rows of the two have fixed keeps them from merging."""


class Addends(NamedTuple):
    """A sum that is put off, so that `sum()` does not copy its total at every step.

    A large counter plus a small one keeps a private copy of each in this linked list, which the
    next sum shares. They are added up when the sum is first used, or once the small ones together
    are as large as the first.
    """

    first: Streaming
    last: Streaming
    earlier: Addends | None
    rows: int
    room: int

    def plus(self, counter: Streaming) -> Addends:
        room = self.room - max(counter._load(), _LEAST_LOAD // 16)
        return Addends(self.first, counter, self, self.rows + counter.rows, room)

    def add_to(self, total: Streaming) -> None:
        total.merge(self.first)
        node = self
        while node.earlier is not None:
            total.merge(node.last)
            node = node.earlier


class LockOfSum:
    """The lock of a sum that is put off. Whoever takes it first does the adding."""

    def __init__(self, counter: Streaming) -> None:
        self._counter, self._lock = weakref.ref(counter), counter._lock

    def __enter__(self) -> None:
        with self._lock:
            if (counter := self._counter()) is not None and counter._addends is not None:
                counter._addends.add_to(total := counter.empty())
                vars(counter).update(vars(total), _lock=self, _addends=None)
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


class UnlikeKindsError(TypeError, ValueError):
    """Another kind of counter is both the wrong kind of object and one with other settings."""
