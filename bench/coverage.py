"""Whether intervals, verdicts, the gate and chosen thresholds keep their promises.

Run alone with `python -m bench.coverage [PART ...]`. tests/stats/test_coverage.py runs some of it.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

import pymetrics as pm
from bench import harness
from bench.designs import NEAR_PERFECT, Design, Rows, samples
from pymetrics._jobs.analysis import gate
from pymetrics._jobs.analysis.gate_scope import Scope
from pymetrics._jobs.analysis.pairing import pairs_of
from pymetrics._jobs.analysis.rules import DROP, GAP, Rule
from pymetrics._jobs.state.store import JobState
from pymetrics._stats.differences import Contrast
from pymetrics._stats.intervals import estimate

RUNS, FAMILIES, SLICES, POPULATION = 1000, 200, 200, 8_000_000
SEED = 2  # the method was chosen with other seeds

PLAIN = "Plain, 400 positives"
DESIGNS = {
    PLAIN: Design(),
    "Plain, 100 positives": Design(base_rate=0.05),
    "Plain, 20 positives": Design(base_rate=0.01),
    "Lognormal(1.5) weights": Design(weight_sigma=1.5),
    "The same, 100 positives": Design(base_rate=0.05, weight_sigma=1.5),
    "5% of rows weigh 30": Design(heavy_share=0.05),
    "One negative in 20 sampled": Design(base_rate=0.5, negative_weight=20),
    "Lognormal clusters": Design(sizes="lognormal"),
    "Pareto(1.2) clusters": Design(sizes="pareto"),
    "Clustered and weighted": Design(sizes="lognormal", weight_sigma=1),
    "Overconfident": Design(slopes=(1.5, 1.3)),
    "Near-perfect": Design(base_rate=0.05, separations=NEAR_PERFECT),
    "Near-perfect, weighted": Design(weight_sigma=1.5, separations=NEAR_PERFECT),
    "Near-perfect, 1% wrong labels": Design(separations=NEAR_PERFECT, wrong_labels=0.01),
}
_ZIPF = tuple((1 / np.arange(1, 21) ** 1.5) / (1 / np.arange(1, 21) ** 1.5).sum())
CLASS_DESIGNS = {
    PLAIN: Design(),
    "Lognormal(1.5) weights": Design(weight_sigma=1.5),
    "Lognormal clusters": Design(sizes="lognormal"),
    "A class of 3 rows": Design(class_shares=(0.5, 0.3, 0.1985, 0.0015)),
    "20 classes, down to 10 rows": Design(class_shares=_ZIPF, separations=(3, 2.8)),
}
LABEL_DESIGNS = {
    "Four labels, down to 100 positives": Design(),
    "Down to 12 positives": Design(500, 0.1),
    "Lognormal(1.5) weights": Design(weight_sigma=1.5),
    "Lognormal clusters": Design(sizes="lognormal"),
}
QUERY_DESIGNS = {
    "200 queries": Design(200),
    "40 queries": Design(40),
    "200, near-perfect": Design(200, separations=(3.2, 3)),
    "500, lognormal(1.5) weights": Design(500, weight_sigma=1.5),
    "500, in lognormal clusters": Design(500, sizes="lognormal"),
}
GRADE_DESIGNS = {
    "Right or wrong": Design(200),
    "The same, near-perfect": Design(200, separations=NEAR_PERFECT),
    "The same, in lognormal clusters": Design(500, sizes="lognormal"),
    "1 to 5, mostly 5": Design(200, separations=(3.2, 3), grading="1 to 5"),
    "Lognormal": Design(200, grading="lognormal"),
}
METRICS = ("precision", "recall", "f1", "mcc", "roc_auc", "average_precision", "log_loss", "brier")
CLASS_METRICS = ("accuracy", "f1", "recall", "mcc")


def evaluated(columns: dict[str, Any], metrics: Sequence[str], **options: Any) -> pm.Report:
    options = {"label": "y"} | options
    options |= {"by": "slice", "unit": "unit", "metrics": metrics, "intervals": True}
    if options.pop("by_rows", False):
        del options["unit"]
    return pm.evaluate(pa.table(columns), weight="w" if "w" in columns else None, **options)


def _job_of(
    columns: dict[str, Any], kind: str, threshold: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns as a job takes them, and its options."""
    if kind == "labels":
        lists = {
            name: pa.FixedSizeListArray.from_arrays(columns[name].ravel(), columns[name].shape[1])
            for name in ("y", "new", "old")
        }
        models = {"new": "new", "old": "old"}
        return columns | lists, {"label": ["y"], "class_scores": models, "thresholds": threshold}
    if kind == "queries":
        queries, items = columns["y"].shape
        columns = columns | {"query": np.arange(queries)}
        columns = {
            n: own.ravel() if own.ndim > 1 else own.repeat(items) for n, own in columns.items()
        }
    return columns, {
        "binary": {"scores": "new", "thresholds": [threshold]},
        "classes": {"predicted": "new"},
        "queries": {"scores": "new", "query": "query"},
        "grades": {"label": None, "values": "new"},
    }[kind]


def intervals(
    design: Design, metrics: Sequence[str], runs: int, seed: int, kind: str
) -> dict[str, np.ndarray]:
    """The value, low and high of each metric and its difference, by run. A job counts all runs."""
    columns, models = _job_of(samples(design, runs, seed, kind), kind, 1.5 * design.base_rate)
    report = evaluated(columns, metrics, baseline="old", by_rows=not design.sizes, **models)
    (pair,), found = pairs_of(report._state, None), {}
    for new, old in pair.runs(("slice",) if runs > 1 else ()):
        new.wanted = old.wanted = list(map(pair.tasks[0].metric, metrics))
        for metric in new.wanted:
            # A run stands for all rows of a job, so it learns nothing from the others.
            _, ours, theirs, *_ = pair.sides(new, old, metric)
            results = estimate(ours, 0.95), Contrast(ours, theirs).difference(0.95)
            for name, result in zip((metric.name, f"Δ{metric.name}"), results, strict=True):
                found.setdefault(name, []).append(np.hstack(result[:3]))
    return {name: np.vstack(parts).T for name, parts in found.items()}


@cache
def truths(population: Design, metrics: Sequence[str], kind: str) -> dict[str, float]:
    found = intervals(population, metrics, 1, 999, kind)
    true = {name: float(own[0, 0]) for name, own in found.items()}
    if (population.slopes, population.wrong_labels, population.negative_weight) == ((1, 1), 0, 1):
        # The models are calibrated, which noise would hide even in so many rows.
        true |= dict.fromkeys(("ece", "Δece", "rms_error", "Δrms_error"), 0.0)
    return true


def coverage(
    design: Design,
    metrics: Sequence[str],
    runs: int,
    kind: str = "binary",
    population: int = POPULATION,
    alone: bool = False,
) -> dict[str, tuple[float, float]]:
    """The share of the given intervals that hold the truth, and the share that are withheld.

    A run is a slice, with 32 blocks. If `alone`, it is a job of its own, with the finer blocks.
    """
    true, shares = truths(design.population(population), metrics, kind), {}
    jobs = [(1, SEED * 1000 + run) for run in range(runs)] if alone else [(runs, SEED)]
    found = [intervals(design, metrics, *job, kind) for job in jobs]
    for name in found[0]:
        _, low, high = np.hstack([own[name] for own in found])
        given, held = np.sum(~np.isnan(low)), np.sum((low <= true[name]) & (true[name] <= high))
        shares[name] = held / given if given else np.nan, 1 - given / runs
    return shares


def _print_coverage(
    title: str, designs: dict[str, Design], metrics: Sequence[str], runs: int, **more: Any
) -> None:
    harness.heading(f"{title}: coverage of 95% intervals in {runs:,} runs (and % withheld)")
    for number, (name, design) in enumerate(designs.items()):
        found = coverage(design, metrics, runs, **more)
        if not number:
            print("| Rows |", " | ".join(found), "|")
        cells = (
            f"{100 * held:.1f} ({100 * out:.0f})" if out >= 0.005 else f"{100 * held:.1f}"
            for held, out in found.values()
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
        for metric, (held, _) in found.items():
            is_known_case = (metric == "log_loss" and design.wrong_labels) or (
                metric == "Δrecall" and design.heavy_share
            )
            if held < (0.9 if is_known_case else 0.93) or (name == PLAIN and held > 0.975):
                harness.missed.append(f"coverage of {metric}, {held:.1%}: {name}")


def run_coverage() -> None:
    _print_coverage("Binary", DESIGNS, METRICS, RUNS)
    _print_coverage(
        "Classes", CLASS_DESIGNS, CLASS_METRICS, RUNS, kind="classes", population=2_000_000
    )
    some = {name: DESIGNS[name] for name in (PLAIN, "Overconfident", "Lognormal(1.5) weights")}
    _print_coverage("Calibration", some, ("ece", "rms_error"), RUNS // 4)
    large = {"150,000 rows": Design(150_000)}
    areas = ("roc_auc", "average_precision")
    _print_coverage("Bounded curves", large, areas, RUNS // 10, population=3 * POPULATION)


def run_tasks() -> None:
    macro = ("f1", "roc_auc", "average_precision", "log_loss")
    _print_coverage("Labels", LABEL_DESIGNS, macro, RUNS // 2, kind="labels", population=1_000_000)
    of_queries = ("ndcg@10", "map", "mrr", "hit_rate@1", "group_auc")
    _print_coverage("Queries", QUERY_DESIGNS, of_queries, RUNS, kind="queries", population=500_000)
    # Each run is a job of its own, since the values' range is part of the method.
    _print_coverage("Grades", GRADE_DESIGNS, ("mean",), RUNS // 2, kind="grades", alone=True)


class Family(NamedTuple):
    """Slices in which two models are equally good."""

    design: Design
    growth: int | None = 1  # the new state's rows over the old one's; None for the same rows
    metrics: Sequence[str] = ("precision", "recall", "roc_auc")


_EQUAL = Design(500, separations=(1.6, 1.6))
_CLUSTERED = _EQUAL._replace(sizes="lognormal")
# These slopes give one log loss: the first model errs seldom but badly.
_UNEQUAL_ERRORS = _EQUAL._replace(correlation=1, slopes=(1.6, 0.5847))
FAMILY_DESIGNS = {
    "Plain, other rows": Family(_EQUAL),
    "Weighted, other rows": Family(_EQUAL._replace(weight_sigma=1.5)),
    "Clustered, other rows": Family(_CLUSTERED),
    "Clustered, same rows": Family(_CLUSTERED, None),
    "Clustered and weighted, same rows": Family(_CLUSTERED._replace(weight_sigma=1), None),
    "Weights of 30, samples 4:1": Family(_EQUAL._replace(heavy_share=0.05), 4),
    "Near-perfect, samples 4:1": Family(_EQUAL._replace(separations=(4.2, 4.2)), 4),
    "Unlike losses, plain": Family(_UNEQUAL_ERRORS, None, ("log_loss",)),
    "Unlike losses, clustered": Family(
        _UNEQUAL_ERRORS._replace(sizes="lognormal"), None, ("log_loss",)
    ),
}


def _reports(family: Family, seed: int, slices: int) -> tuple[pm.Report, pm.Report | None]:
    design, growth, metrics = family
    options: dict[str, Any] = {"thresholds": [0.3], "by_rows": not design.sizes}
    if growth is None:
        columns = samples(design, slices, 2 * seed)
        return evaluated(columns, metrics, scores="new", baseline="old", **options), None
    new = samples(design._replace(rows=growth * design.rows), slices, 2 * seed)
    old = samples(design, slices, 2 * seed + 1)
    return evaluated(new, metrics, scores="new", **options), evaluated(
        old, metrics, scores="old", **options
    )


def false_alarms(family: Family, runs: int, population: int = POPULATION) -> dict[str, float]:
    """The shares of runs in which some slice gets a verdict on each metric, or fails the gate.

    The gate's rules allow no drop, or require just what the new model truly has.
    """
    design, _, metrics = family
    true = truths(design.population(population), tuple(metrics), "binary")
    relations = {metric: "<=" if metric == "log_loss" else ">=" for metric in metrics}
    rules = {
        "--max-drop": [Rule(metric, DROP, 0) for metric in metrics],
        "--require": [Rule(metric, relations[metric], true[metric]) for metric in metrics],
    }
    found = []
    for seed in range(SEED * 1000, SEED * 1000 + runs):
        new, old = _reports(family, seed, SLICES)
        table = new.comparison(old, other_rows=True) if old else new.comparison()
        rows = table.select(["slice_by", "metric", "verdict"]).to_pylist()
        clear = {r["metric"] for r in rows if r["slice_by"] and r["verdict"] in ("better", "worse")}
        fails = (_fails_a_slice(new, old, own) for own in rules.values())
        found.append([*(metric in clear for metric in metrics), *fails])
    return dict(zip([*metrics, *rules], np.mean(found, axis=0), strict=True))


def _fails_a_slice(new: pm.Report, old: pm.Report | None, rules: list[Rule]) -> bool:
    outcome = gate.check(new._state, old and old._state, rules, Scope(other_rows=True))
    return any(breach.where[0] for breach in outcome.breaches)


def false_failures_at_the_limit(design: Design, runs: int) -> float:
    """The share of runs in which a slice fails, though each has dropped by just what is allowed."""
    worse = design._replace(separations=(1.3, 1.6))
    metrics = Family(worse).metrics
    true = truths(worse.population(POPULATION), tuple(metrics), "binary")
    rules = [Rule(metric, DROP, -true[f"Δ{metric}"]) for metric in metrics]
    reports = (_reports(Family(worse, None), SEED * 1000 + run, SLICES) for run in range(runs))
    return float(np.mean([_fails_a_slice(*both, rules) for both in reports]))


_APART = _EQUAL._replace(separations=(1.2, 1.2))
GAP_METRICS = ("precision", "recall", "roc_auc", "log_loss")
GAP_DESIGNS = {
    "Plain": [_EQUAL],
    "Plain, 20 positives": [_EQUAL._replace(rows=100)],
    "Sizes of 20:1": [_EQUAL._replace(rows=3000), _EQUAL._replace(rows=150)],
    "Weighted": [_EQUAL._replace(weight_sigma=1.5)],
    "Clustered": [_CLUSTERED],
    "Near-perfect": [_EQUAL._replace(separations=(4.2, 4.2))],
    "A gap of just the limit": [_EQUAL, _APART],
}


def false_gaps(
    designs: Sequence[Design], slices: int, runs: int, population: int = POPULATION
) -> dict[str, float]:
    """The shares of runs that fail a rule which allows just the true gap in each metric.

    The slices are shared evenly among the designs.
    """
    true = [truths(own.population(population), GAP_METRICS, "binary") for own in designs]
    rules = [Rule(m, "<=", float(np.ptp([own[m] for own in true])), GAP) for m in GAP_METRICS]
    failed = []
    for run in range(SEED * 10**4, SEED * 10**4 + runs):
        each = slices // len(designs)
        parts = [samples(own, each, 2 * run + at) for at, own in enumerate(designs)]
        parts[-1]["slice"] += slices
        columns = {name: np.concatenate([own[name] for own in parts]) for name in parts[0]}
        options = {"scores": "new", "thresholds": [0.3], "by_rows": not designs[0].sizes}
        state = evaluated(columns, GAP_METRICS, **options)._state
        failed.append([_fails_a_gap(state, rule) for rule in rules])
    return dict(zip(GAP_METRICS, np.nanmean(failed, axis=0), strict=True))


def _fails_a_gap(state: JobState, rule: Rule) -> float:
    """NaN if there are no two slices to judge."""
    try:
        return bool(gate.check(state, None, [rule], Scope()).breaches)
    except ValueError:
        return np.nan


def run_gaps() -> None:
    for slices, runs in ((2, RUNS), (20, FAMILIES)):
        harness.heading(f"Runs of {runs:,} in which a gap among {slices} slices fails falsely")
        for name, designs in GAP_DESIGNS.items():
            for metric, share in false_gaps(designs, slices, runs).items():
                harness.target(f"{name}: {metric}", 100 * share, 5, "%")


def macro_coverage(labels: int, positives: int, runs: int) -> float:
    """Of macro average precision, whose bias in each label no number of labels averages out."""
    rng = np.random.default_rng([SEED, labels, positives])
    y = rng.random(POPULATION) < 0.01
    truth, held = pm.count(y, rng.normal(size=len(y)) + 1.6 * y).average_precision(), []
    for _ in range(runs):
        y = rng.random(100 * positives * labels) < 0.01
        columns = {"y": y, "p": rng.normal(size=len(y)) + 1.6 * y}
        rows = {name: pa.FixedSizeListArray.from_arrays(c, labels) for name, c in columns.items()}
        options = {"label": ["y"], "class_scores": "p", "metrics": "average_precision"}
        _, low, high = _interval(pm.evaluate(pa.table(rows), **options, intervals=True))
        held.append(low <= truth <= high)
    return float(np.mean(held))


def macro_f1_coverage(classes: int, size: int, runs: int) -> float:
    """Errors are spread evenly, so the true macro F1 is the accuracy."""
    rng, held = np.random.default_rng([SEED, classes, size]), []
    for _ in range(runs):
        y, shifts = (
            rng.integers(classes, size=classes * size),
            rng.integers(1, classes, classes * size),
        )
        rows = pa.table({"y": y, "p": (y + shifts * (rng.random(len(y)) > 0.6)) % classes})
        _, low, high = _interval(
            pm.evaluate(rows, label="y", predicted="p", metrics="f1", intervals=True)
        )
        held.append(low <= 0.6 <= high)
    return float(np.mean(held))


def _interval(report: pm.Report) -> list[float]:
    [row] = report.leaderboard().select(["value", "ci_low", "ci_high"]).to_pylist()
    return list(row.values())


def run_macro() -> None:
    harness.heading("Runs of 100 in which the 95% interval of a macro average misses")
    for labels, positives in ((80, 20), (80, 50), (200, 15)):
        missed = 100 - 100 * macro_coverage(labels, positives, 100)
        harness.target(
            f"Average precision, {labels} labels of {positives} positives", missed, 10, "%"
        )
    for classes, size in ((100, 20), (1000, 20), (1000, 50)):
        missed = 100 - 100 * macro_f1_coverage(classes, size, 100)
        harness.target(f"F1, {classes:,} classes of {size} rows", missed, 10, "%")


def run_finer_blocks() -> None:
    names = PLAIN, "5% of rows weigh 30", "Lognormal clusters", "Near-perfect, 1% wrong labels"
    some = {name: DESIGNS[name] for name in names}
    _print_coverage(
        "1,024 blocks",
        some,
        ("precision", "recall", "roc_auc", "average_precision", "log_loss"),
        RUNS // 2,
        alone=True,
    )


def run_families() -> None:
    harness.heading(f"Runs of {FAMILIES} with a false alarm among {SLICES} slices of 500 rows")
    for name, family in FAMILY_DESIGNS.items():
        for what, share in false_alarms(family, FAMILIES).items():
            harness.target(f"{name}: {what}", 100 * share, 5 if "--" in what else 7, "%")
    for name, design in (("Plain", _EQUAL), ("Clustered", _CLUSTERED)):
        share = false_failures_at_the_limit(design, FAMILIES)
        harness.target(f"{name}: a drop of just the limit", 100 * share, 5, "%")


def power(design: Design, runs: int, same_rows: bool = True) -> dict[str, float]:
    """The share of slices whose p-value would pass Holm's correction among SLICES."""
    metrics = ("precision", "recall", "roc_auc", "log_loss")
    new, old = _reports(Family(design, None if same_rows else 1, metrics), SEED, runs)
    table = new.comparison(old, other_rows=True) if old else new.comparison()
    rows = [row for row in table.to_pylist() if row["slice_by"]]
    return {
        metric: float(
            np.mean([r["p_value"] <= 0.05 / SLICES for r in rows if r["metric"] == metric])
        )
        for metric in metrics
    }


def run_power() -> None:
    harness.heading(f"Power at 0.05 / {SLICES} in {RUNS:,} runs, in percent")
    for separations, same_rows in [((1.6, 1.4), True), ((1.6, 1.25), True), ((1.6, 1.2), False)]:
        found = power(Design(separations=separations), RUNS, same_rows)
        shares = ", ".join(f"{metric} {100 * share:.0f}" for metric, share in found.items())
        print(f"Separations {separations}, {'same' if same_rows else 'other'} rows: {shares}")


def counted(template: Any, columns: dict[str, Any], model: str = "new") -> pm.Jackknife:
    counter = pm.Jackknife(template)
    counter.update(columns["y"], columns[model], columns.get("w"), columns.get("unit"))
    return counter


def missed_precision(design: Design, runs: int, least: float = 0.9) -> tuple[float, float, float]:
    """Shares of runs that get a threshold and that get a bad one, and the mean true recall."""
    rate, separation, found, misses, recall = design.base_rate, 2.5, 0, 0, 0.0
    for seed in range(runs):
        columns = Rows(design._replace(separations=(separation,) * 2), SEED * 10**6 + seed).binary()
        if point := counted(pm.CurveCounter(), columns).best("recall", min_precision=least):
            odds = point.threshold / (1 - point.threshold) * (1 - rate) / rate
            cut = np.log(odds) / separation + separation / 2
            caught, alarms = NormalDist().cdf(separation - cut), NormalDist().cdf(-cut)
            flagged = rate * caught + (1 - rate) * alarms * design.negative_weight
            found, recall = found + 1, recall + caught
            misses += rate * caught < least * flagged
    return found / runs, misses / runs, recall / runs


def run_thresholds() -> None:
    harness.heading(f"A threshold for a precision of 0.9 in {RUNS // 2:,} runs")
    for rows in (1000, 10_000):
        for name in (
            PLAIN,
            "Lognormal(1.5) weights",
            "Lognormal clusters",
            "One negative in 20 sampled",
        ):
            given, missed, recall = missed_precision(DESIGNS[name]._replace(rows=rows), RUNS // 2)
            detail = f"found in {given:.0%}, recall {recall:.2f}"
            harness.target(
                f"{rows:,} rows: {name.partition(',')[0]}", 100 * missed, 6, "% miss", detail
            )


def error_against_delong(design: Design, runs: int) -> float:
    """The mean of our standard error of a paired AUC difference over DeLong's."""
    ratios = []
    for seed in range(runs):
        columns = Rows(design._replace(separations=(1.5, 1.5)), seed).binary()
        new, old = (counted(pm.CurveCounter(max_points=65_536), columns, m) for m in ("new", "old"))
        exact = pm.compare_roc_auc(columns["y"], columns["new"], columns["old"])
        ratios.append(new.difference(old, "roc_auc").standard_error * exact.z / exact.difference)
    return float(np.mean(ratios))


def p_values_by_order(shuffles: int) -> tuple[float, np.ndarray]:
    """DeLong's p-value on the first sample where it is near 0.02, and ours for each row order."""
    for seed in range(1000):
        columns = Rows(Design(separations=(1.5, 1.42)), SEED * 10**6 + seed).binary()
        exact = pm.compare_roc_auc(columns["y"], columns["new"], columns["old"]).p_value
        if 0.018 < exact < 0.024:
            break
    found = []
    for seed in range(shuffles):
        order = np.random.default_rng(seed).permutation(len(columns["y"]))
        shuffled = {name: column[order] for name, column in columns.items()}
        new, old = (counted(pm.CurveCounter(), shuffled, model) for model in ("new", "old"))
        found.append(new.difference(old, "roc_auc").p_value)
    return exact, np.array(found)


def run_delong() -> None:
    harness.heading("A paired AUC difference against DeLong's test")
    for design in (Design(2000), Design(500_000), Design(500_000, 0.01)):
        for correlation in (0.9, 0.999):
            ratio = error_against_delong(design._replace(correlation=correlation), 40)
            name = f"{design.rows:,} rows, {design.base_rate:.0%} positive, r {correlation}"
            harness.target(name, 100 * abs(ratio - 1), 15, "% off", f"errors {ratio:.3f}:1")
    exact, found = p_values_by_order(100)
    low, median, high = np.percentile(found, [5, 50, 95])
    detail = f"{low:.4f} to {high:.4f}; DeLong {exact:.4f}"
    harness.target("p over 100 shuffles, 95th percentile over 5th", high / low, 2, "x", detail)
    harness.target("Their median", 100 * abs(median / exact - 1), 25, "% off")


PARTS = {
    "coverage": run_coverage,
    "tasks": run_tasks,
    "macro": run_macro,
    "finer": run_finer_blocks,
    "families": run_families,
    "gaps": run_gaps,
    "power": run_power,
    "thresholds": run_thresholds,
    "delong": run_delong,
}


def run(parts: Sequence[str] = ()) -> None:
    for name in parts or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    run(sys.argv[1:])
    print("Missed:", "; ".join(harness.missed) or "none")
    raise SystemExit(bool(harness.missed))
