"""Finding a slice on one half of the blocks, and confirming it on the other, until that fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from pymetrics._jobs.search.criteria import Criterion, LowAuc, criterion_of
from pymetrics._jobs.search.features import MOST_ALONE, Feature, features_within
from pymetrics._jobs.search.found import HARD, WORSE, Found, Search
from pymetrics._jobs.search.surveys import Candidate, Profile, Round
from pymetrics._jobs.tasks.base import Task
from pymetrics._stats import discovery

_MOST_FOUND, _MOST_TRIED = 5, 10  # for a model; each takes a pass
_RESCREEN = 0.1  # the p-value that a candidate needs again in bins of its own
_MOST_BYTES = 160 << 20  # of a round's sums
_TOO_FEW = "there are too few rows or units, or too few of one class"


class TooFewError(Exception):
    pass


def search(task: Task, profile: Profile, read: Callable[[Round], Round]) -> Search:
    job, found, obstacle = task.job, list[Found](), ""
    for column in profile.columns:
        column.check()

    def read_same_rows(survey: Round) -> Round:
        if sum((survey := read(survey)).checksums) != sum(profile.checksums):
            raise ValueError(
                "the search for slices read other rows than the job, or the same in another order; "
                "write them to files first, or name a column of ids as unit (--unit)"
            )
        return survey

    risk = (1 - job.level) / len(job.candidates)
    for model in job.candidates:
        models = [model, *filter(None, [job.baseline])]
        criterion = criterion_of(str(task.searched_metric), models, profile.values)
        most_cells = _MOST_BYTES // (8 * discovery.HALF * criterion.slots)
        features = features_within(profile.columns, most_cells)
        try:
            found += islice(_weak_slices(criterion, features, risk, read_same_rows), _MOST_FOUND)
        except TooFewError:
            obstacle = _TOO_FEW
    notes = [
        f"of the {len(own.levels):,} values of {own.name[:60]!r}, only the {MOST_ALONE} most "
        "frequent were searched"
        for own in profile.columns
        if own.levels and not own.quantiles and len(own.levels) > MOST_ALONE
    ]
    return Search(job.find_slices, found, obstacle, notes)


def _weak_slices(
    criterion: Criterion, features: Sequence[Feature], risk: float, read: Callable[[Round], Round]
) -> Iterator[Found]:
    """Tests in a fixed sequence, up to the first that fails, keep the risk of any false one."""
    tables, taken = read(Round(criterion, features)).seeking, list[Candidate]()
    if not tables or not discovery.has_enough_rows(tables[(0,)], criterion):
        raise TooFewError
    groups = list(tables)
    members = [[features[at].members for at in group] for group in groups]
    while len(taken) < _MOST_TRIED:
        if not (best := discovery.most_promising([*tables.values()], members, criterion)):
            return
        candidate = Candidate(groups[best[0]], best[1])
        later = read(Round(criterion, features, tuple(taken), candidate))
        if (table := later.confirming.get(candidate.group)) is None:
            return
        sums, is_real = discovery.inside(table, members[best[0]], best[1]), True
        if isinstance(criterion, LowAuc):
            curves = [own.counts() for own in later.curves.values()]
            seeking, sums = np.split(criterion.in_own_bins(curves), 2)
            # Only the seeking half decides this, so it is not one of the tests.
            is_real = discovery.p_value(seeking, tables[candidate.group], criterion) <= _RESCREEN
        if is_real:
            if not (p_value := discovery.p_value(sums, table, criterion)) <= risk:
                return
            yield _described(candidate, later, criterion, features, p_value)
        taken.append(candidate)
        for group, inside in later.seeking.items():
            np.subtract(tables[group], inside, out=tables[group])


def _described(
    candidate: Candidate, later: Round, criterion: Criterion, features: Sequence[Feature], p: float
) -> Found:
    model, *baseline = criterion.models
    results = {name: counter.counts() for name, counter in later.counters.items()}
    sides = results[model][True], results[baseline[0]][True] if baseline else results[model][False]
    value, reference = (float(getattr(own, criterion.result)()) for own in sides)
    name = ", ".join(features[at].names[own] for at, own in zip(*candidate, strict=True))
    rows = later.counters[model].rows_by_group()[True]
    return Found(
        model, name, rows, criterion.metric, value, reference, p, WORSE if baseline else HARD
    )
