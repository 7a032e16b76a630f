"""Whether the verdict and the gate decide rightly, and as often as the textbook's tests.

Run alone with `python -m bench.decisions [PART ...]`. The tests run some of it.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

import pymetrics as pm
from bench import harness, textbook
from bench.scenarios import JOBS, PARTS, Job, binary, classes, grades, labels, ranking, trained

RUNS = 200
SEED = 29  # the method was chosen with other seeds
SKILL = 2.0  # of the baseline


def _generators(runs: int, part: int) -> Iterator[np.random.Generator]:
    return (np.random.default_rng([SEED, part, run]) for run in range(runs))


class Power(NamedTuple):
    """In shares of the runs."""

    ours: float
    textbook: float
    width: float  # the median of ours over the textbook's


def power(comparison: textbook.Comparison, runs: int, has_gain: bool = True) -> Power:
    """Without a gain, it counts verdicts in either direction."""
    results = []
    for rng in _generators(runs, has_gain):
        trial = comparison.draw(rng, comparison.gain * has_gain)
        report = pm.evaluate(pa.table(trial.columns), baseline="old", **trial.options)
        row = report.comparison().slice(0, 1).to_pylist()[0]
        ours = row["verdict"] == "better" or (row["verdict"] == "worse" and not has_gain)
        theirs = trial.p_value <= 0.05 and (trial.difference > 0 or not has_gain)
        results.append((ours, theirs, (row["ci_high"] - row["ci_low"]) / (trial.width or np.nan)))
    found, expected, widths = np.transpose(results)
    width = np.nanmedian(widths) if np.isfinite(widths).any() else np.nan
    return Power(found.mean(), expected.mean(), width)


def run_power() -> None:
    for title, comparisons in (("chosen on", textbook.TUNED), ("not tuned on", textbook.HELD_OUT)):
        harness.heading(f"Power in {2 * RUNS} runs of designs that the method was {title}")
        for name, comparison in comparisons.items():
            gain, none = power(comparison, 2 * RUNS), power(comparison, 2 * RUNS, has_gain=False)
            detail = (
                f"{gain.ours:.0%} against {comparison.textbook}'s {gain.textbook:.0%}; without a "
                f"gain {none.ours:.1%} against {none.textbook:.1%}"
            )
            harness.target(name, 100 * (gain.textbook - gain.ours), 8, "points less", detail)
            if comparison.has_plain_rows and np.isfinite(gain.width):
                harness.target(f"{name}: width", gain.width, 1.2, "x")


def better_outcomes(job: Job, runs: int, gain: float = 0.4) -> Counter[str]:
    skills = {"old": SKILL, "new": SKILL + gain}
    return Counter(job.run(rng, skills).verdict().outcome for rng in _generators(runs, 2))


def run_better() -> None:
    harness.heading(f"Runs of {RUNS} in which a uniformly better model is mixed")
    for name, job in JOBS.items():
        outcomes = better_outcomes(job, RUNS)
        detail = f"better in {outcomes['better'] / RUNS:.0%}"
        harness.target(name, 100 * outcomes["mixed"] / RUNS, 3, "%", detail)


def equal_outcomes(job: Job, models: int, runs: int) -> tuple[float, float, float]:
    """The shares of runs in which any model is better or worse; mixed; not tied with the best."""
    from pymetrics._jobs.analysis.results import JobResults

    results = []
    for rng in _generators(runs, 3):
        report = job.run(rng, {f"m{at}": SKILL for at in range(models + 1)})
        outcomes = {own.verdict.outcome for own in JobResults(report._state).candidates}
        is_split = not all(report.leaderboard()["tied_with_best"].to_pylist())
        results.append((bool(outcomes & {"better", "worse"}), "mixed" in outcomes, is_split))
    return tuple(np.mean(results, axis=0))


def _print_equal(name: str, decided: float, mixed: float, detail: str = "") -> None:
    harness.target(f"{name}: better or worse", 100 * decided, 6, "%", detail)
    harness.target(f"{name}: mixed", 100 * mixed, 4, "%")


def run_equal() -> None:
    harness.heading(f"Runs of {2 * RUNS} in which any of some equal models gets a verdict")
    many = ("Binary", "Binary, slices and thresholds", "Classes", "Ranking", "Grades and slices")
    for name, models in [*((name, 1) for name in JOBS), *((name, 20) for name in many)]:
        job = JOBS[name]._replace(rows=12_000) if models > 1 else JOBS[name]
        decided, mixed, split = equal_outcomes(job, models, 2 * RUNS)
        _print_equal(f"{name}, {models}", decided, mixed, f"not all tied in {split:.1%}")


def run_trained() -> None:
    harness.heading(f"Runs of {2 * RUNS} in which two seeds of one real model get a verdict")
    for data, kind in (
        ("breast_cancer", "forest"),
        ("breast_cancer", "extra trees"),
        ("digits", "forest"),
    ):
        jobs = [trained(data, kind, SEED * 1000 + run) for run in range(2 * RUNS)]
        outcomes = Counter(pm.evaluate(rows, **options).verdict().outcome for rows, options in jobs)
        decided = (outcomes["better"] + outcomes["worse"]) / len(jobs)
        expected = np.mean([textbook.p_value_of_two_models(rows) <= 0.05 for rows, _ in jobs])
        detail = f"the textbook's test in {expected:.1%}"
        _print_equal(f"{data}, {kind}", decided, outcomes["mixed"] / len(jobs), detail)


class Planted(NamedTuple):
    """One part loses, and the others gain."""

    job: Job
    skill: float  # of the new model in that part, which costs it four times its margin
    metric: str
    place: str  # as the verdict names it


PLANTED = {
    "A slice of a binary job": Planted(
        Job(binary, {"by": "part"}, 160_000), 1.86, "roc_auc", "in part=3"
    ),
    "A slice of a ranking": Planted(
        Job(ranking, {"by": "part"}, 400_000), 1.81, "ndcg@10", "in part=3"
    ),
    "A slice of grades": Planted(Job(grades, {"by": "part"}, 16_000), 1.83, "mean", "in part=3"),
    "A class": Planted(Job(classes, rows=40_000), 1.67, "f1", "for the class 3"),
    "A label": Planted(Job(labels, rows=20_000), 1.86, "roc_auc", "for the label 3"),
    "A label at a threshold": Planted(
        Job(labels, {"thresholds": 0.4}, 20_000), 1.86, "roc_auc", "for the label 3"
    ),
}


def named_first(planted: Planted, runs: int) -> tuple[float, float]:
    """The share of runs that name the part first, and its mean loss in margins."""
    skills = {"old": SKILL, "new": np.where(np.arange(PARTS) == 3, planted.skill, SKILL + 0.15)}
    results = []
    for rng in _generators(runs, 4):
        report = planted.job.run(rng, skills)
        [row] = (
            row
            for row in report.comparison().to_pylist()
            if row["metric"] == planted.metric and "3" in (row["slice_value"], row["class"])
        )
        verdict = report.verdict()
        is_named = verdict.outcome == "mixed" and verdict.headline.endswith(planted.place)
        results.append((is_named, -row["difference"] / row["margin"]))
    return tuple(np.mean(results, axis=0))


def run_planted() -> None:
    harness.heading(f"Runs of {RUNS // 2} that do not first name a loss of four times its margin")
    for name, planted in PLANTED.items():
        named, margins = named_first(planted, RUNS // 2)
        harness.target(name, 100 - 100 * named, 5, "%", f"it lost {margins:.1f} margins")


def _day(job: Job, rng: np.random.Generator, days: int, skill: float) -> pm.Report:
    """Its slices are of very unlike sizes, so that a day may lack some."""
    columns: dict[str, Any] = job.draw(rng, {"model": skill}, days * job.rows)
    groups = columns.get("query", np.arange(days * job.rows))
    shares = 1 / np.arange(1, 21) ** 2.5
    columns["part"] = rng.choice(20, groups[-1] + 1, p=shares / shares.sum())[groups]
    return pm.evaluate(pa.table(columns), **job.settings(["model"]), by="part", intervals=True)


DAYS = {
    "Binary": (Job(binary, rows=3000), {"roc_auc": 0.01, "precision": 0.02}),
    "Classes": (Job(classes, rows=1500), {"accuracy": 0.01, "f1": 0.01}),
    "Labels": (Job(labels, rows=1000), {"average_precision": 0.01, "precision": 0.02}),
    "Ranking": (Job(ranking, rows=6000), {"ndcg@10": 0.01}),
    "Grades": (Job(grades, rows=500), {"mean": 0.0}),
}


def failed_days(job: Job, drops: dict[str, float], runs: int, loss: float = 0) -> float:
    """The share of runs in which a day fails against a week, beyond noise."""
    options: dict[str, Any] = {"max_drop": drops, "other_rows": True, "beyond_noise": True}
    checks = (
        _day(job, rng, 1, SKILL - loss).check(against=_day(job, rng, 7, SKILL), **options)
        for rng in _generators(runs, 5)
    )
    return float(np.mean([not check.passed for check in checks]))


def run_days() -> None:
    harness.heading(f"Runs of {RUNS} in which a healthy day fails against a week, beyond noise")
    for name, (job, drops) in DAYS.items():
        caught = failed_days(job, drops, 50, loss=0.2)
        detail = f"a model that lost a tenth of its skill fails in {caught:.0%}"
        harness.target(name, 100 * failed_days(job, drops, RUNS), 5, "%", detail)


STUDIES = {
    "power": run_power,
    "better": run_better,
    "equal": run_equal,
    "trained": run_trained,
    "planted": run_planted,
    "days": run_days,
}


def run(parts: Sequence[str] = ()) -> None:
    for name in parts or STUDIES:
        STUDIES[name]()


if __name__ == "__main__":
    run(sys.argv[1:])
    print("Missed:", "; ".join(harness.missed) or "none")
    raise SystemExit(bool(harness.missed))
