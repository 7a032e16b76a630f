"""Which models and slices of two reports, or of one with a baseline, are set against each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pymetrics._counts.intervals import Sampled
from pymetrics._jobs.contents import Contents
from pymetrics._jobs.job import JobSpec, Slicing
from pymetrics._jobs.measuring import SliceFigures, measured, metrics_of, slices_at_once
from pymetrics._jobs.slices import as_key, from_key
from pymetrics._jobs.spelling import class_name


class Pair(NamedTuple):
    new: Contents
    model: str
    old: Contents
    old_model: str

    def metrics(self) -> list[str]:
        theirs = metrics_of(self.old, self.old_model)
        return [name for name in metrics_of(self.new, self.model) if name in theirs]

    def _old_keys(self, slicing: Slicing) -> tuple[Slicing, dict[str, str]]:
        """The old slicing by these columns, and its keys by ours."""
        own = next((s for s in [(), *self.old.job.by] if set(s) == set(slicing)), None)
        if own is None:
            return (), {}
        if own == slicing:
            return own, {key: key for key in self.old.rows_by_key(own)}
        places = list(map(own.index, slicing))
        return own, {as_key(from_key(k)[at] for at in places): k for k in self.old.rows_by_key(own)}

    def runs(self) -> Iterator[tuple[SliceFigures, SliceFigures]]:
        """Of the slices that both have, all rows first."""
        at_once = min(map(slices_at_once, (self.new, self.old)))
        for slicing in [(), *self.new.job.by]:
            old_slicing, old_keys = self._old_keys(slicing)
            keys = [key for key in self.new.keys(slicing) if key in old_keys]
            new = measured(self.new, self.model, slicing, keys, at_once)
            old = measured(
                self.old, self.old_model, old_slicing, [old_keys[k] for k in keys], at_once
            )
            yield from zip(new, old, strict=True)

    def vanished(self) -> list[tuple[Slicing, str]]:
        return Pair(self.old, self.old_model, self.new, self.model).appeared()

    def appeared(self) -> list[tuple[Slicing, str]]:
        known = {slicing: self._old_keys(slicing)[1] for slicing in self.new.job.by}
        return [(s, key) for s in known for key in self.new.keys(s) if key not in known[s]]

    def thresholds(self) -> dict[float, float]:
        """Each of ours that has a counterpart, with that."""
        return counterparts(self.new.job, self.model, self.old.job, self.old_model)


def _places(ours: Sequence[float], theirs: Sequence[float]) -> list[int]:
    """The same thresholds if they have all of ours; else the first, the second and so on."""
    places = {threshold: place for place, threshold in enumerate(theirs)}
    if all(threshold in places for threshold in ours):
        return [places[threshold] for threshold in ours]
    return list(range(min(len(ours), len(theirs))))


def counterparts(new: JobSpec, model: str, old: JobSpec, old_model: str) -> dict[float, float]:
    ours, theirs = new.thresholds.get(model, ()), old.thresholds.get(old_model, ())
    return {own: theirs[at] for own, at in zip(ours, _places(ours, theirs), strict=False)}


def pairs_of(new: Contents, old: Contents | None) -> list[Pair]:
    job = new.job
    if old is None:
        if job.baseline is None:
            raise ValueError(
                "there is nothing to compare with; give the job a baseline (--baseline), or give "
                "an older report (--against)"
            )
        return [
            Pair(new, model, new, job.baseline) for model in job.models if model != job.baseline
        ]
    _require_comparable(new, old)
    ours, theirs = ([m for m in j.models if m != j.baseline] for j in (job, old.job))
    if len(ours) == len(theirs) == 1 and ours[0] not in old.job.models:
        return [Pair(new, ours[0], old, theirs[0])]
    return [Pair(new, model, old, model) for model in job.models if model in old.job.models]


def _require_comparable(new: Contents, old: Contents) -> None:
    def facts(contents: Contents) -> dict[str, object]:
        job = contents.job
        positive = class_name(str(1 if job.positive_label is None else job.positive_label))
        shared = set(new.job.slice_columns) & set(old.job.slice_columns)
        return {
            "their kind": "scores" if job.scores else "classes",
            "positive_label": "1" if positive == "true" else positive,
            "whether they have weights": job.weight is not None,
            "unit": job.unit if new.job.intervals and old.job.intervals else None,
            "bins": {name: bins for name, bins in job.bins.items() if name in shared},
        }

    for (name, ours), theirs in zip(facts(new).items(), facts(old).values(), strict=True):
        if ours != theirs:
            raise ValueError(
                f"cannot compare reports that differ in {name}: {ours!r} and {theirs!r}"
            )


def by_threshold(figure: Sampled) -> Sampled:
    """With a second axis, of one place if it has no thresholds."""
    return figure if figure.value.ndim > 1 else figure.at((slice(None), None))


def paired(new: SliceFigures, old: SliceFigures, metric: str) -> tuple[Sampled, Sampled]:
    """At the thresholds that have a counterpart."""
    ours, theirs = new.summary(metric), old.summary(metric)
    if ours.value.ndim == 1:
        return by_threshold(ours), by_threshold(theirs)
    places = _places(new.job.thresholds[new.model], old.job.thresholds[old.model])
    return ours.at((slice(None), slice(len(places)))), theirs.at((slice(None), places))
