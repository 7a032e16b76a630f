"""The settings of a job, checked once before any row is read."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from pymetrics._counters.counters import CurveCounter, ThresholdCounter
from pymetrics._counters.refining import DEFAULT_POINTS

Label = str | float
Slicing = tuple[str, ...]
By = str | Sequence[str | Sequence[str]] | None


@dataclass(frozen=True)
class JobSpec:
    label: str
    scores: tuple[str, ...]
    weight: str | None = None
    by: tuple[Slicing, ...] = ()
    thresholds: tuple[float, ...] = (0.5,)
    curves: bool = True
    max_points: int | None = DEFAULT_POINTS
    inclusive: bool = False
    positive_label: Label | None = None
    ignore_label: Label | None = None

    @property
    def default_curves(self) -> bool:
        """Whether the curves' figures must be right or withheld."""
        return self.max_points == DEFAULT_POINTS

    @property
    def number_columns(self) -> list[str]:
        return _distinct(self.scores if self.weight is None else [*self.scores, self.weight])

    @property
    def slice_columns(self) -> list[str]:
        return _distinct(name for slicing in self.by for name in slicing)

    @property
    def category_columns(self) -> list[str]:
        return _distinct([self.label, *self.slice_columns])

    @property
    def columns(self) -> list[str]:
        return _distinct([self.label, *self.number_columns, *self.slice_columns])


def make_job(
    *,
    label: str,
    scores: str | Sequence[str],
    weight: str | None = None,
    by: By = None,
    thresholds: Any = (0.5,),
    curves: bool = True,
    max_points: int | None = DEFAULT_POINTS,
    inclusive: bool = False,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
) -> JobSpec:
    """Check `evaluate`'s arguments and spell them one way, so that equal jobs compare equal."""
    for argument, flag in (("curves", curves), ("inclusive", inclusive)):
        if not isinstance(flag, bool | np.bool_):
            raise TypeError(f"{argument} must be True or False, not {flag!r}")
    # The counters own the rules for their settings.
    checked_thresholds = ThresholdCounter(thresholds).counts().thresholds
    CurveCounter(max_points=max_points)
    if not len(checked_thresholds):
        raise ValueError("thresholds must hold at least one value")

    slicings: dict[frozenset[str], Slicing] = {}
    for entry in [] if by is None else _listed("by", by):
        slicing = _names("by", entry)
        slicings.setdefault(frozenset(slicing), slicing)

    job = JobSpec(
        label=_name("label", label),
        scores=_names("scores", scores),
        weight=None if weight is None else _name("weight", weight),
        by=tuple(slicings.values()),
        thresholds=tuple(checked_thresholds.tolist()),
        curves=bool(curves),
        max_points=int(max_points) if curves and max_points is not None else None,
        inclusive=bool(inclusive),
        positive_label=_label("positive_label", positive_label),
        ignore_label=_label("ignore_label", ignore_label),
    )
    if job.positive_label is not None and job.positive_label == job.ignore_label:
        raise ValueError(f"positive_label and ignore_label are both {job.ignore_label!r}")
    return job


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _name(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    if not value:
        raise ValueError(f"{argument} has an empty column name")
    return str(value)


def _listed(argument: str, value: object) -> list[Any]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise TypeError(f"{argument} takes column names, not {type(value).__name__}")
    return list(value)


def _names(argument: str, value: object) -> tuple[str, ...]:
    names = _distinct(_name(argument, name) for name in _listed(argument, value))
    if not names:
        raise ValueError(f"{argument} needs at least one column name")
    return tuple(names)


def _label(argument: str, value: object) -> Label | None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None:
        return None
    if isinstance(value, str):
        return normalize("NFC", value)
    if not isinstance(value, int | float):
        raise TypeError(f"{argument} must be text or a number, not {type(value).__name__}")
    if not math.isfinite(value):
        raise ValueError(f"{argument} must be finite, not {value}")
    return int(value) if value == int(value) else value
