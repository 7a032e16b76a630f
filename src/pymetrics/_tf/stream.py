"""The `(value, update_op)` pair that every TF-style function returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from importlib import import_module
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pymetrics._inputs.arrays import Array, Data, Floats
from pymetrics._runtime import locks
from pymetrics._tf import collections

Names = list[str] | tuple[str, ...] | None
BatchArrays = tuple[Data | None, ...]  # the arrays of a batch, of which the weights come last
Reading = np.float64 | Floats  # one number, or one for each threshold, class or element


class StreamMetric(ABC):
    """A function's state and formula. Its `Stream` holds a lock around every call."""

    arguments: tuple[str, ...] = ("labels", "predictions", "weights")
    # What an update_op returns, where that is not the result.
    update_result: Callable[[], Reading] | None = None

    @abstractmethod
    def read(self, *arrays: Any, **_: Any) -> Any:
        """Convert one batch and check its shapes, without looking at every row."""

    @abstractmethod
    def add(self, batch: Any) -> None:
        """Count what `read` returned: all of it, or on any error none."""

    @abstractmethod
    def result(self) -> Reading: ...

    @abstractmethod
    def variables(self) -> dict[str, Reading]: ...

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def dump(self) -> object:
        """A copy of the state in built-in types and arrays. Pickles hold it, so its form lasts."""

    @abstractmethod
    def absorb(self, dumped: Any) -> None:
        """Add a dumped state."""


class Stream:
    """What a value and its update_op share. `options` are the function's settings by name."""

    def __init__(
        self, function: str, metric: StreamMetric, options: dict[str, Any], name: str
    ) -> None:
        self.function, self.metric, self.options, self.name = function, metric, options, name
        self.given: BatchArrays | None = None
        self.pending = False
        self.lock = locks.new_lock()

    def require_counted(self, action: str) -> None:
        if self.pending:
            raise RuntimeError(
                f"cannot {action}: the batch given to {self.function}() has not been counted yet. "
                f"Call update_op() to count it, or value.reset() to leave it out"
            )

    def whole_batch(self, arrays: BatchArrays) -> BatchArrays | None:
        """`arrays` if they are a batch, None if there are none at all."""
        for array in arrays[:-1]:
            if array is None:
                break
        else:
            return arrays
        if all(array is None for array in arrays):
            return None
        *required, _ = zip(self.metric.arguments, arrays, strict=True)
        missing = [name for name, array in required if array is None]
        raise IncompleteBatchError(
            f"{self.function} needs {' and '.join(missing)} too: a batch is given whole, and "
            f"weights belong to the batch that they come with"
        )

    def __reduce__(self) -> tuple[object, ...]:
        with self.lock:
            state = self.metric.dump(), self.given, self.pending
        return restore, (self.function, {**self.options, "name": self.name}, *state)


class IncompleteBatchError(TypeError, ValueError):
    """Both a missing argument and a batch that cannot be counted."""


def restore(
    function: str, options: dict[str, Any], dumped: object, given: BatchArrays | None, pending: bool
) -> Stream:
    stream: Stream = getattr(import_module("pymetrics"), function)(**options)[0]._stream
    stream.metric.absorb(dumped)
    stream.given, stream.pending = given, pending
    return stream


class Value:
    """Call it for the metric so far, which changes nothing. `float` and `np.asarray` work too."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __call__(self) -> Any:
        with self._stream.lock:
            self._stream.require_counted("read the value")
            return self._stream.metric.result()

    def __float__(self) -> float:
        result = np.asarray(self())
        if result.size != 1:
            raise TypeError(f"{self.name} has {result.size} values; use np.asarray to read them")
        return float(result.item())

    def __format__(self, spec: str) -> str:
        """A format such as `.3f` applies to each number."""
        if not spec:
            return str(self)
        result = np.asarray(self())
        if result.size == 1:
            return format(result.item(), spec)
        return np.array2string(result, formatter={"all": lambda number: format(number, spec)})

    def _refuse(self, *operands: object) -> Any:
        if operands and isinstance(operands[0], np.ndarray | np.generic):
            return NotImplemented  # NumPy's own operator reads it through `__array__`
        raise TypeError(f"call it to read the metric: {self.name}()")

    __bool__ = __int__ = __round__ = __neg__ = __abs__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = _refuse
    __iter__ = None  # or `__getitem__` would make other libraries take it for a sequence
    __hash__ = object.__hash__

    def __getitem__(self, index: object) -> Any:
        return self._refuse()

    def __eq__(self, other: object) -> Any:
        return self._refuse(other) if isinstance(other, int | float) else NotImplemented

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self(), dtype)

    @property
    def name(self) -> str:
        return self._stream.name

    @property
    def variables(self) -> dict[str, Any]:
        """The current values of what TensorFlow calls the local variables."""
        with self._stream.lock:
            self._stream.require_counted("read the variables")
            return self._stream.metric.variables()

    def reset(self) -> None:
        """Forget all rows."""
        with self._stream.lock:
            self._stream.metric.reset()
            self._stream.pending = False

    def merge(self, other: Value) -> None:
        """Add the rows of another value of the same function and settings."""
        if not isinstance(other, Value):
            raise TypeError(f"can only merge another metric's value, not {type(other).__name__}")
        ours, theirs = self._stream, other._stream
        if ours.function != theirs.function:
            raise ValueError(f"cannot merge {theirs.function} into {ours.function}")
        for option, setting in ours.options.items():
            if not np.array_equal(setting, theirs.options[option]):
                raise ValueError(
                    f"cannot merge values whose settings differ: {option} is {setting} in one "
                    f"and {theirs.options[option]} in the other"
                )
        with locks.both(ours.lock, theirs.lock):
            ours.require_counted("merge")
            theirs.require_counted("merge")
            ours.metric.absorb(theirs.metric.dump())

    def __reduce__(self) -> tuple[object, ...]:
        return Value, (self._stream,)

    def __repr__(self) -> str:
        with self._stream.lock:
            shown = (
                "call update_op() first" if self._stream.pending else self._stream.metric.result()
            )
        return f"<{self.name}: {shown}>"


class UpdateOp:
    """Call it to count a batch and get the running value.

    It takes the function's array arguments, by position or name. Without any, it counts the batch
    that was given to the function.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __call__(self, *arrays: Data | None, **named: Data | None) -> Any:
        stream = self._stream
        metric = stream.metric
        fed = stream.whole_batch(self._by_position(arrays, named))
        with stream.lock:
            if fed is not None:
                stream.require_counted("count another batch")
            elif stream.given is None or arrays or named:
                call = f"update_op({', '.join(metric.arguments[:-1])})"
                if arrays or named:
                    raise TypeError(f"the batch is None; call {call} with arrays")
                raise RuntimeError(f"{stream.function}() was given no batch to count; call {call}")
            metric.add(metric.read(*(fed or stream.given or ())))
            stream.pending = False
            return (metric.update_result or metric.result)()

    def _by_position(self, arrays: BatchArrays, named: Mapping[str, Data | None]) -> BatchArrays:
        names = self._stream.metric.arguments
        rest = names[len(arrays) :]
        if len(arrays) > len(names) or (named and not named.keys() <= set(rest)):
            raise TypeError(f"this update_op takes ({', '.join(names)}), each at most once")
        return arrays + (tuple(map(named.get, rest)) if named else (None,) * len(rest))

    def __reduce__(self) -> tuple[object, ...]:
        return UpdateOp, (self._stream,)

    def __repr__(self) -> str:
        return f"<update_op of {self._stream.name}>"


Pair = tuple[Value, UpdateOp]


def start(function: str, metric: StreamMetric, given: Mapping[str, Any], **options: object) -> Pair:
    """`given` is the function's `locals()`, with the `arguments` that the metric names."""
    name = given["name"]
    if name is not None and not isinstance(name, str):
        raise TypeError(f"name must be a string, but is {name!r}")
    value_homes = collections.names(given["metrics_collections"], "metrics_collections")
    update_homes = collections.names(given["updates_collections"], "updates_collections")
    stream = Stream(function, metric, options, name or function)
    stream.given = stream.whole_batch(itemgetter(*metric.arguments)(given))
    if stream.given is not None:
        metric.read(*stream.given)
        stream.pending = True
    value, update_op = Value(stream), UpdateOp(stream)
    if value_homes or update_homes:
        collections.add(value_homes, value)
        collections.add(update_homes, update_op)
    return value, update_op
