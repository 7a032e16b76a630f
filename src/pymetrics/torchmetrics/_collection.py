"""torchmetrics' collection, which counts a batch once for all members that count alike.

It first counts the batch for our metrics. Then torchmetrics' own code passes the batch to every
member as ever, and ours let it go by, however many formulas lead to them.
"""

from __future__ import annotations

import functools
import inspect
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from pymetrics._inputs.faults import BadValueError
from pymetrics.torchmetrics._libraries import torch, torchmetrics, uncompiled
from pymetrics.torchmetrics._rows import Counted
from pymetrics.torchmetrics._updating import (
    WEIGHTS,
    Args,
    Kwargs,
    UpdatingMetric,
    count_together,
    update_of,
)

if TYPE_CHECKING:
    from torch.nn import Module
    from torchmetrics import Metric

T = TypeVar("T")

# These hand a batch to their metrics as it is.
_TRANSPARENT = torchmetrics.metric.CompositionalMetric, torchmetrics.ClasswiseWrapper


def _metrics_within(module: Module) -> Iterator[Metric]:
    """The outermost metrics that a module holds, once for each place that holds them."""
    for child in module._modules.values():
        if isinstance(child, torchmetrics.Metric):
            yield child
        elif child is not None:
            yield from _metrics_within(child)


@functools.cache
def _update_spec(kind: Any) -> inspect.FullArgSpec:
    return inspect.getfullargspec(inspect.unwrap(kind.update))


@functools.cache
def _keywords_of(kind: Any) -> frozenset[str]:
    """Those that `update` names. Its `**kwargs` are taken to go to its base class."""
    spec = _update_spec(kind)
    bases = [base for base in kind.__bases__ if spec.varkw and hasattr(base, "update")]
    return frozenset(spec.args[1:] + spec.kwonlyargs).union(*map(_keywords_of, bases))


def _receivers(metric: Metric) -> list[Metric]:
    """The metrics whose signatures decide. Formulas and wrappers name nothing, and pass all on."""
    if _keywords_of(metric.__class__):
        return [metric]
    return [each for inner in _metrics_within(metric) for each in _receivers(inner)] or [metric]


def _require_taken(members: Iterable[tuple[str, Module]], args: Args, kwargs: Kwargs) -> None:
    """A member gets only the keywords that it takes: some must take each, and all the weights."""
    has_weights_by_position = len(args) > 2
    unused = {name for name, value in kwargs.items() if value is not None}
    if not (unused or has_weights_by_position):
        return
    weights = set(filter(WEIGHTS.fullmatch, unused))
    for key, member in members:
        for metric in _receivers(member):
            spec = _update_spec(metric.__class__)
            taken = _keywords_of(metric.__class__).intersection(metric._filter_kwargs(**kwargs))
            has_room = spec.varargs or len(args) < len(spec.args)
            if weights - taken or (has_weights_by_position and not has_room):
                raise TypeError(
                    f"the member {key!r} cannot take the weights; keep weighted and unweighted "
                    f"metrics in separate collections"
                )
            unused -= taken
    if unused:
        raise TypeError(
            f"no member of the collection takes {', '.join(sorted(unused))}; weights go by "
            f"weights=, and any other keyword must be a named parameter of some member's update"
        )


def _takes_batches_as_given(metric: Metric) -> bool:
    """What a subclass or a hook does to a batch is unknown."""
    kind = type(metric)
    return (
        kind.forward is UpdatingMetric.forward
        and kind.update.__module__.startswith(__package__)
        and not metric._forward_pre_hooks
    )


def _reached(module: Module, is_direct: bool = True) -> Iterator[tuple[Metric, bool]]:
    """Each metric that a batch reaches, and whether we can count the batch on its behalf."""
    for metric in _metrics_within(module):
        is_transparent = type(metric) in _TRANSPARENT
        if not is_transparent:
            yield metric, is_direct and _takes_batches_as_given(metric)
        if metric._modules:
            yield from _reached(metric, is_direct and is_transparent)


def _ours_within(collection: MetricCollection) -> list[UpdatingMetric]:
    seen: dict[int, tuple[Metric, bool]] = {}
    for metric, is_ours in _reached(collection):
        if id(metric) in seen and not (is_ours and seen[id(metric)][1]):
            raise ValueError(
                f"the collection holds one {type(metric).__name__} in several places, and each "
                f"would give it every batch; give each place its own clone()"
            )
        seen[id(metric)] = metric, is_ours
    return [metric for metric, is_ours in seen.values() if is_ours]


@uncompiled
def _feed(
    collection: MetricCollection,
    pass_on: Callable[..., T],
    is_call: bool,
    args: Args,
    kwargs: Kwargs,
) -> T:
    _require_taken(collection._modules.items(), args, kwargs)
    ours, groups = _ours_within(collection), defaultdict(list)
    for metric in ours:
        metric._prepare_for_rows()
        groups[metric._counting_key, metric._rows.version].append(metric)
    if is_call:
        batches: dict[str, Counted] = {}
        for metric in ours:  # not by group, as all processes must sync in the same order
            if metric._counting_key not in batches:
                batches[metric._counting_key] = metric._count_apart(
                    args, metric._filter_kwargs(**kwargs)
                )
            metric._cache_result_of(batches[metric._counting_key])
    for group in groups.values():
        count_together(group, args, group[0]._filter_kwargs(**kwargs), update_of(type(group[0])))
    try:
        for metric in ours:
            metric.__dict__["_has_this_batch"] = True
        return pass_on(*args, **kwargs)
    finally:
        for metric in ours:
            metric.__dict__["_has_this_batch"] = False


@contextmanager
def _naming_the_member(collection: MetricCollection) -> Iterator[None]:
    """torchmetrics' own loops call the members, so only the traceback tells whose error it is."""
    try:
        yield
    except (ValueError, TypeError, RuntimeError) as error:
        members = collection._modules.items()
        keys = {id(inner): key for key, member in members for inner in member.modules()}
        keys |= {id(member): key for key, member in members}
        owners = (
            id(frame.f_locals.get("self")) for frame, _ in traceback.walk_tb(error.__traceback__)
        )
        if key := next((keys[owner] for owner in owners if owner in keys), None):
            where = f"in the member {key!r}: "
            if isinstance(error, BadValueError):
                error.argument = where + error.argument
            elif len(error.args) == 1 and isinstance(error.args[0], str):
                error.args = (where + error.args[0],)
        raise


class MetricCollection(torchmetrics.MetricCollection):  # type: ignore[misc]
    """torchmetrics' `MetricCollection`, in which members that need the same counts share them.

    It refuses a keyword that no member takes, and weights that some member does not take. An error
    names the member that raised it.
    """

    __module__ = "pymetrics.torchmetrics"  # pickles name it
    _groups: dict[int, list[str]]

    def update(self, *args: Any, **kwargs: Any) -> None:
        """Count a batch for every member."""
        with _naming_the_member(self):
            _feed(self, super().update, False, args, kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Count a batch for every member, and return their results for that batch alone."""
        with _naming_the_member(self):
            values: dict[str, Any] = _feed(self, super().forward, True, args, kwargs)
        return values

    def compute(self) -> dict[str, Any]:
        """Every member's result."""
        with _naming_the_member(self):
            values: dict[str, Any] = super().compute()
        return values

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._groups:  # pymetrics 0.2 let torchmetrics group our metrics
            groups = list(self._groups.values())
            for name, member in self._modules.items():
                groups = _set_apart(groups, name, member)
            self._groups = dict(enumerate(groups))


def _set_apart(groups: list[list[str]], name: str, member: Module) -> list[list[str]]:
    """torchmetrics updates only the first of a group, and cannot hand a counter to the rest."""
    if not any(isinstance(module, UpdatingMetric) for module in member.modules()):
        return groups
    rest = ([other for other in group if other != name] for group in groups)
    return [*filter(None, rest), [name]]


def _on_registration(parent: Module, name: str, member: Module | None) -> None:
    """Takes a new member of any collection out of the `compute_groups` that the user gave.

    A metric inside a wrapper has no other way to learn of them, and would miss every batch.
    """
    if isinstance(parent, torchmetrics.MetricCollection) and member is not None:
        groups = getattr(parent, "_enable_compute_groups", None)
        if isinstance(groups, list):
            parent._enable_compute_groups = _set_apart(groups, name, member)


torch.nn.modules.module.register_module_module_registration_hook(_on_registration)
