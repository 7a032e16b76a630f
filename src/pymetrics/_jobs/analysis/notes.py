"""The one list of notes, which every output shows. It is worked out from the states alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pymetrics._jobs.analysis.criteria import criteria_of, deciding_metric, shortfalls
from pymetrics._jobs.analysis.found_slices import search_sentences
from pymetrics._jobs.analysis.model_notes import model_notes
from pymetrics._jobs.analysis.pairing import Pair, pairs_of, row_counts
from pymetrics._jobs.note import BEYOND_NOISE, FOUND_SLICE, IN_SAMPLE, LACKING, WITHHELD, Note
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.measuring import has_hard_scores
from pymetrics._jobs.tasks.registry import task_of
from pymetrics._jobs.tasks.results import runs, summary
from pymetrics._results.text import counted, listed
from pymetrics._runtime.escaping import shortened

_THRESHOLDS, _INDEPENDENCE, _PAIRING = "thresholds", "independence", "pairing"
_MEAN_OVER = "mean over slices"
_LEAST_LACKING = 0.001  # of the rows


def notes_of(new: JobState, old: JobState | None = None, pairs: Sequence[Pair] = ()) -> list[Note]:
    """Those that block come first. `pairs` are the models that are set against `old`."""
    notes = list(_of_state(new))
    if old is not None:
        of_old = (note for note in _of_state(old) if note.kind not in (FOUND_SLICE, _INDEPENDENCE))
        notes += [note._replace(text=f"in the older report, {note}") for note in of_old]
        notes += [note for pair in pairs for note in _lacking_predictions(pair)]
        notes += _on_older(pairs) if pairs else ()
    notes += [note for pair in (pairs if old else _with_baseline(new)) for note in _on_pair(pair)]
    return sorted(
        dict.fromkeys(notes), key=lambda note: (not note.blocks, note.kind == _INDEPENDENCE)
    )


def blocking(state: JobState, model: str) -> list[Note]:
    return [note for note in _of_state(state) if note.blocks and note.model == model]


def blocking_in(pair: Pair) -> tuple[list[Note], list[Note]]:
    """The notes that block the numbers of the model, and those of what it is compared with."""
    ours = [*blocking(pair.new, pair.model), *_lacking_predictions(pair)]
    return ours, blocking(pair.old, pair.old_model)


def _with_baseline(state: JobState) -> list[Pair]:
    return pairs_of(state, None) if state.job.baseline is not None and state.rows else []


def _with_reference(state: JobState) -> list[Pair]:
    """Without a baseline, it is the model that lacks the fewest predictions."""
    reference = state.job.baseline or min(state.missing, key=state.missing.__getitem__, default="")
    return [Pair(state, model, state, reference) for model in state.missing]


def _of_state(state: JobState) -> Sequence[Note]:
    def make() -> Iterator[Note]:
        job, task = state.job, task_of(state.job)
        if state.rows:
            yield from (note for model in job.models for note in model_notes(state, model))
            yield from (*task.doubts(state), *state.doubts(), *task.notes(state))
        yield from (note for pair in _with_reference(state) for note in _lacking_predictions(pair))
        if job.skip_missing:
            rows = "1 row was" if state.skipped == 1 else f"{state.skipped:,} rows were"
            kept = task.all_rows(state)
            text = f"{rows} skipped for a missing label or prediction, and {kept:,} counted"
            yield Note("skipped rows", None, text)
        yield from (*_on_rows(state), *_on_choice(state), *_on_search(state))
        if (job.intervals or state.search) and job.unit is None:
            text = (
                f"the intervals take {task.counts_what} as independent; if several come from one "
                "user, patient or the like, name that column as unit (--unit)"
            )
            yield Note(_INDEPENDENCE, None, text)

    shown = state.job.metrics, frozenset(state.job.margin.items())  # in which its views differ
    return state.remember(("notes", shown), lambda: list(make()))


def _on_rows(state: JobState) -> Iterator[Note]:
    job, task = state.job, task_of(state.job)
    if job.where:
        yield Note("where", None, f"only rows with {listed(list(map(str, job.where)))} are counted")
    if not (job.mean_over and state.rows):
        return
    number = counted(len(state.keys((job.mean_over,))), "slice")
    text = (
        f"a metric of all rows is its mean over the {number} by {shortened(job.mean_over)}; "
        "counts, curves and other slices pool their rows"
    )
    yield Note(_MEAN_OVER, None, text)
    metric = deciding_metric(state)
    for model in (model for model in job.models if task.has_sums(state, model, metric)):
        slices = runs(task, state, model, (job.mean_over,))
        if lacking := sum(
            np.isnan(summary(task, run, metric)[0].value[:, 0]).sum() for run in slices
        ):
            text = (
                f"{metric.name} of {shortened(model)} is undefined in {lacking:,} of those slices; "
                "the mean leaves one out, or counts it as the worst if the model is the cause"
            )
            yield Note(_MEAN_OVER, model, text)


def _on_choice(state: JobState) -> Iterator[Note]:
    if not (job := state.job).choose:
        return
    if job.chosen_in_sample:
        text = (
            "the thresholds were chosen on these very rows, which flatters the rates at them; "
            "choose on other rows with choose_on (--choose-on)"
        )
        yield Note(IN_SAMPLE, None, text)
    each = []
    for model in job.chosen:
        thresholds, by_label = job.thresholds[model], job.label_thresholds.get(model, {})
        each += [
            f"{model[:60]} at {at!r} for {label[:60]}" for label, at in sorted(by_label.items())
        ]
        each += [f"{model[:60]} at {thresholds[0]!r}"] * (len(thresholds) == 1 and not by_label)
    chosen = f": {listed(each)}" if each else ""
    yield Note(_THRESHOLDS, None, f"thresholds were chosen by the rule {job.choose}{chosen}")
    for model in job.models if job.intervals and state.rows else ():
        misses = [
            f"{miss.value:.4g}{'' if miss.label is None else f' for {shortened(miss.label)}'}"
            for miss in shortfalls(state, model)
            if miss.is_clear_here
        ]
        if misses:
            text = f"on these rows {shortened(model)} misses {job.choose}, with {listed(misses)}; "
            if model in job.chosen:
                text += "choose on more rows, or on rows more like these"
            else:
                text += "its threshold was given, not chosen"
            yield Note("missed limit", model, text)


def _on_search(state: JobState) -> Iterator[Note]:
    for model in state.job.candidates:
        for sentence in search_sentences(state, model):
            yield Note(FOUND_SLICE, model, sentence.removesuffix("."))
    yield from (Note("search", None, text) for text in (state.search.notes if state.search else ()))


def _lacking_predictions(pair: Pair) -> Iterator[Note]:
    """Skipping the rows in which a model failed flatters it."""
    new, model, old, old_model = pair
    sizes = [state.rows + state.skipped for state in (new, old)]
    ours, theirs = new.missing.get(model, 0), old.missing.get(old_model, old.skipped)
    if not (ours and all(sizes)):
        return
    excess = ours / sizes[0] - theirs / sizes[1]
    noise = np.sqrt((ours + theirs) / sum(sizes) * (1 / sizes[0] + 1 / sizes[1]))
    if excess > max(BEYOND_NOISE * noise, _LEAST_LACKING):
        text = (
            f"{pair.names[0]} lacks {counted(ours, 'prediction')}, and {pair.names[1]} "
            f"{theirs:,}; those rows were skipped, which hides where it failed. Fill in what it "
            "would do without a prediction"
        )
        yield Note(LACKING, model, text, blocks=True)


def _on_pair(pair: Pair) -> Iterator[Note]:
    job, task = pair.new.job, pair.tasks[0]
    if not (job.intervals and pair.old.job.intervals):
        return
    criteria = criteria_of(pair)
    for name, why in criteria.left_out.items():
        yield Note(WITHHELD, pair.model, f"{name} is left out of the comparison, since {why}")
    if not any(map(task.is_rate, criteria.compared)):
        return
    texts = []
    if not (pair.has_chosen_thresholds() or has_hard_scores(pair.new, pair.model)):
        fate = "are compared" if "f1" in criteria.side_tests else "do not enter the verdict"
        of_labels = (
            ", but for each label's F1"
            if criteria.class_side_tests - criteria.side_tests and criteria.by_class
            else ""
        )
        texts.append(
            f"rates {fate} at the default threshold of 0.5{of_labels}; it may suit one model "
            "better than the other, so set thresholds (--thresholds), or a rule for them (--choose)"
        )
    if pair.has_rule_chosen_both() and pair.obstacle(task.metric("roc_auc")):
        texts.append(
            "without curves, a difference in rates may only show where the two thresholds fell"
        )
    unequal = [f"{a:.12g} against {b:.12g}" for a, b in pair.thresholds().items() if a != b]
    if unequal and not (job.choose and pair.old is pair.new):
        texts.append(f"rates are compared at each side's own thresholds: {listed(unequal)}")
    sides = pair, pair.reversed()
    if unpaired := [
        f"{threshold:.12g}" for side in sides for threshold in side.unpaired_thresholds()
    ]:
        texts.append(f"thresholds without a counterpart are left out: {listed(unpaired)}")
    yield from (Note(_THRESHOLDS, None, text) for text in texts)


def _on_older(pairs: Sequence[Pair]) -> Iterator[Note]:
    first = pairs[0]
    texts = [row_counts(first.new, first.old)]
    for side, side_pairs in (("older", pairs), ("new", [pair.reversed() for pair in pairs])):
        state, compared = side_pairs[0].new, [pair.model for pair in side_pairs]
        ours, theirs = side_pairs[0].tasks
        lacking = {
            "models": [model for model in state.job.candidates if model not in compared],
            "classes": sorted(
                ours.class_support(state).keys() - theirs.class_support(side_pairs[0].old)
            ),
        }
        for kind, names in lacking.items():
            if names:
                some = listed(list(map(shortened, names)))
                texts.append(f"{kind} that the {side} report lacks are left out: {some}")
        if slices := sum(len(side_pairs[0].appeared(slicing)) for slicing in state.job.by):
            texts.append(f"slices that the {side} report lacks are left out: {slices:,}")
    has_same_files = first.old.ledger and first.new.ledger.includes(first.old.ledger)
    if has_same_files and first.new.rows == first.old.rows and first.model == first.old_model:
        texts.append("both reports were counted from the same files, so a model meets itself")
    units = first.new.job.unit, first.old.job.unit
    if not first.new.job.label and first.new.rows == first.old.rows and None in units:
        texts.append(
            "nothing shows that the two reports graded the same questions; to check that, name "
            "the column of their ids as unit (--unit) in both"
        )
    if first.new.job.intervals and first.old.job.intervals and first.new.job.unit is None:
        weights = [
            by_class
            for task, slices in zip(first.tasks, next(first.runs(())), strict=True)
            for by_class in task.class_weights(slices)
        ]
        present = [by_class[by_class.any(axis=1)] for by_class in weights]
        if not np.array_equal(present[0], present[1]):
            texts.append(
                "the two reports do not hold the same rows in the same order, so the intervals "
                "are valid, but wider than a unit (--unit) that names each row would make them"
            )
    return (Note(_PAIRING, None, text) for text in texts)
