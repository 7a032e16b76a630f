"""Finding a slice on one half of the blocks, and confirming it on the other, again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from pymetrics._inputs.arrays import Array
from pymetrics._jobs.search.calibration import Miscalibration
from pymetrics._jobs.search.criteria import Criterion, LowAuc, criterion_of
from pymetrics._jobs.search.features import MOST_ALONE, features_within
from pymetrics._jobs.search.found import HARD, MISCALIBRATED, WORSE, Found, Search
from pymetrics._jobs.search.surveys import Profile, Round, Suspect
from pymetrics._jobs.tasks.base import Task
from pymetrics._stats import discovery

_MOST_FOUND, _MOST_TRIED = 5, 10  # for a model; each takes a pass
_SCREEN = 0.01  # the p-value that a candidate needs on the seeking half
_RESCREEN = 0.1  # and there again for its ROC AUC in fine bins
_CLEAR = 0.001  # smaller p-values of 16 blocks say little about which fault is larger
_CALIBRATION_STAKE = 0.2  # the share of the risk left at which a miscalibrated candidate is tested
_MOST_BYTES = 160 << 20  # of a round's sums
_TOO_FEW = "there are too few rows or units, or too few of one class"

Test = tuple[discovery.Measure, float]  # with its p-value on the confirming half


def search(task: Task, profile: Profile, read: Callable[[Round], Round]) -> Search:
    job, findings, obstacle = task.job, list[Found](), ""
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
        criterion = criterion_of(task.metric(str(task.searched_metric)), models, profile.values)
        most_cells = _MOST_BYTES // (8 * discovery.HALF * criterion.slots)
        features = features_within(profile.columns, most_cells)
        first = read_same_rows(Round(criterion, features))
        if first.seeking and discovery.has_enough_rows(first.seeking[(0,)], criterion):
            findings += islice(_confirmed_slices(first, risk, read_same_rows), _MOST_FOUND)
        else:
            obstacle = _TOO_FEW
    findings.sort(key=lambda one: (job.candidates.index(one.score), one.kind == HARD))
    notes = [
        f"of the {len(column.levels):,} values of {column.name[:60]!r}, only the {MOST_ALONE} most "
        "frequent were searched"
        for column in profile.columns
        if column.levels and not column.quantiles and len(column.levels) > MOST_ALONE
    ]
    return Search(job.find_slices, findings, obstacle, notes)


def _confirmed_slices(first: Round, risk: float, read: Callable[[Round], Round]) -> Iterator[Found]:
    """The seeking half alone fixes the sequence of candidates, and of the tests of each.

    A test that fails uses up the risk that it was made at. That bounds the risk of any false slice.
    """
    criterion, features, tables = first.criterion, first.features, first.seeking
    groups, taken = list(tables), list[Suspect]()
    members = [[features[at].members for at in group] for group in groups]
    while risk > 0 and len(taken) < _MOST_TRIED:
        seek = partial(discovery.most_promising, [*tables.values()], members)
        if criterion.miscalibration and (best := seek(criterion.miscalibration.parts(), _SCREEN)):
            stake = risk * _CALIBRATION_STAKE
        elif best := seek([criterion], _SCREEN):
            stake = risk
        else:
            return
        candidate = Suspect(groups[best[0]], best[1])
        later = read(Round(criterion, features, tuple(taken), candidate))
        if (table := later.confirming.get(candidate.group)) is None:
            return
        if isinstance(criterion, LowAuc):
            tests = _tests_in_fine_bins(criterion, later, tables[candidate.group], table)
        else:
            sums = discovery.inside(table, members[best[0]], best[1])
            totals = discovery.totals_by_block(table)
            tests = [(criterion, discovery.p_value(sums, totals, table, criterion))]
        passed = next((at for at, (_, p) in enumerate(tests) if not p <= stake), len(tests))
        if passed:
            name = ", ".join(features[at].names[one] for at, one in zip(*candidate, strict=True))
            yield _described(name, later, criterion, *tests[passed - 1])
        if passed < len(tests):
            risk -= stake
        taken.append(candidate)
        for group, inside in later.seeking.items():
            np.subtract(tables[group], inside, out=tables[group])


def _tests_in_fine_bins(
    criterion: LowAuc, later: Round, seeking: Array, confirming: Array
) -> list[Test]:
    """Of the measures that pass the screen again, which crowded scores may have misled.

    A low ROC AUC is tested only if it is clearer than any miscalibration, and then first, so that
    the slice is not lost for want of proof of its kind.
    """
    sums = criterion.in_fine_bins([*later.counters.values()])[:-1]
    sums = sums.reshape(2, discovery.HALF, 2, -1)  # by half, block, side and slot
    inside, totals = sums[:, :, 1], sums.sum(axis=2)

    def screened(measure: discovery.Measure) -> float:
        return max(discovery.p_value(inside[0], totals[0], seeking, measure), _CLEAR)

    coarse = criterion.miscalibration
    parts = coarse.for_fine_bins(criterion.fine_middle, totals[0]).parts() if coarse else []
    p_values = [screened(part) for part in parts]
    least = min(p_values, default=1.0)
    measures: list[discovery.Measure] = [parts[p_values.index(least)]] if least <= _SCREEN else []
    if screened(criterion) < (least if measures else _RESCREEN):
        measures.insert(0, criterion)
    return [(one, discovery.p_value(inside[1], totals[1], confirming, one)) for one in measures]


def _described(
    name: str, later: Round, criterion: Criterion, measure: discovery.Measure, p_value: float
) -> Found:
    model, *baseline = criterion.models
    counter = later.counters[model]
    rows = sum(size for group, size in counter.rows_by_group().items() if group % 2)
    if isinstance(criterion, LowAuc) and isinstance(measure, Miscalibration):
        sums = criterion.in_fine_bins([counter])
        inside, others = sums[:, 1].sum(axis=0).ravel(), sums[:-1, 0].sum(axis=0).ravel()
        positives, expected, weight = map(float, measure.outcomes(inside, inside + others))
        value, reference = positives / weight, expected / weight
        if measure.metric == "npv":
            value, reference = 1 - value, 1 - reference
        return Found(model, name, rows, measure.metric, value, reference, p_value, MISCALIBRATED)
    values = criterion.values(counter)
    reference = criterion.values(later.counters[baseline[0]])[1] if baseline else values[0]
    kind = WORSE if baseline else HARD
    return Found(
        model, name, rows, criterion.metric, float(values[1]), float(reference), p_value, kind
    )
