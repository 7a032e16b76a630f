"""The search for slices: how often it is right, and how long it takes."""

from __future__ import annotations

import re
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import pymetrics as pm
from bench import harness

RUNS, ROWS, SEED = 200, 200_000, 7000
# The classes' distance in standard deviations. With what a model knows of the base rates, the first
# gives an AUC of 0.90. In the planted slice it knows none of that, and the second gives 0.58.
GOOD, WEAK = 1.65, 0.286
LEVELS = (3, 4, 6, 8, 12, 20)
_CONDITION = re.compile(r"(?:(.*)<=)?(\w+)(?:<(.*)|>=(.*)|=(.*))")
_TIME = re.compile(r"\d{4}-\d\d-\d\d( [\d:]+)?")


class Design(NamedTuple):
    """Half of the columns are text and half numbers. The base rate depends on three of them."""

    log_odds: float = -3.7  # about 3% are positive
    is_clustered: bool = False  # and weighted
    columns: int = 10

    def sample(self, rows: int, seed: int) -> tuple[pa.Table, np.ndarray]:
        """With the planted slice. `old` and `same` are equally good, and `new` fails there."""
        rng, half = np.random.default_rng(seed), self.columns // 2
        units = rows // 5 if self.is_clustered else rows
        unit = rng.integers(units, size=rows) if self.is_clustered else np.arange(rows)
        codes = [rng.integers(n, size=units, dtype=np.int8)[unit] for n in LEVELS[:half]]
        numbers = rng.standard_normal((half, rows), np.float32)
        by_level = rng.normal(0, 0.5, LEVELS[1])[codes[1]] + rng.normal(0, 0.5, LEVELS[2])[codes[2]]
        log_odds = self.log_odds + by_level + 0.4 * numbers[0]
        labels = rng.random(rows) < 1 / (1 + np.exp(-log_odds))

        text, number, share = rng.integers(1, 5), rng.integers(half), rng.uniform(0.01, 0.02)
        tail = rng.choice([-1, 1]) * numbers[number]
        is_in_tail = tail < np.quantile(tail[:100_000], share * LEVELS[text])
        planted = (codes[text] == rng.integers(LEVELS[text])) & is_in_tail

        def noise() -> np.ndarray:
            own = rng.standard_normal(rows, np.float32)
            shared = rng.standard_normal(units, np.float32)[unit] if self.is_clustered else own
            return (own + shared) / (2**0.5 if self.is_clustered else 2)

        def scores(prior: np.ndarray, distance: float, errors: np.ndarray) -> np.ndarray:
            """They are calibrated."""
            logits = prior + distance * (errors + distance * (labels - 0.5))
            return (1 / (1 + np.exp(-logits))).astype(np.float32)

        first = noise()
        second = 0.9 * first + (1 - 0.9**2) ** 0.5 * noise()
        table = {
            "y": labels,
            "old": scores(log_odds, GOOD, first),
            "same": scores(log_odds, GOOD, second),
        }
        rate = np.mean(1 / (1 + np.exp(-log_odds[planted])))
        weak = scores(np.log(rate / (1 - rate)), WEAK, second)
        table["new"] = np.where(planted, weak, table["same"])
        if self.is_clustered:
            table |= {"user": unit, "w": rng.lognormal(0, 0.7, units)[unit]}
        for at, own in enumerate(codes):
            names = [f"v{level}" for level in range(LEVELS[at])]
            table[f"t{at}"] = pa.DictionaryArray.from_arrays(own, names)
        return pa.table(table | {f"x{at}": own for at, own in enumerate(numbers)}), planted

    @property
    def searched(self) -> list[str]:
        return [f"{kind}{at}" for kind in "tx" for at in range(self.columns // 2)]

    def found(self, source: object, score: str, baseline: str | None = None) -> list[str]:
        more = {"unit": "user", "weight": "w"} if self.is_clustered else {}
        options = {"baseline": baseline, "find_slices": self.searched, "curves": False, **more}
        report = pm.evaluate(source, label="y", scores=score, **options)
        return report.found_slices()["slice"].to_pylist()


def rows_in(name: str, table: pa.Table) -> np.ndarray:
    inside = np.ones(len(table), bool)
    for condition in name.split(", "):
        low, column, high, least, level = _CONDITION.fullmatch(condition).groups()
        values = table[column].combine_chunks()
        if level:
            inside &= values.indices.to_numpy() == values.dictionary.index(level).as_py()
        else:
            inside &= values.to_numpy() >= float(low or least or "-inf")
            inside &= values.to_numpy() < float(high or "inf")
    return inside


def is_first(names: list[str], table: pa.Table, planted: np.ndarray) -> bool:
    """Whether the first shares at least half of their rows together with the planted slice."""
    inside = rows_in(names[0], table) if names else np.zeros(len(table), bool)
    return (inside & planted).sum() >= (inside | planted).sum() / 2


def study(design: Design, runs: int, seed: int = SEED) -> np.ndarray:
    """By run and without or with a baseline: whether it was missed, and a false report."""
    found = []
    for run in range(runs):
        table, planted = design.sample(ROWS, seed + run)
        found.append(
            [
                [
                    not is_first(design.found(table, "new", baseline), table, planted),
                    bool(design.found(table, "same", baseline)),
                ]
                for baseline in (None, "old")
            ]
        )
    return np.array(found)


def run_study(runs: int = RUNS) -> None:
    harness.heading(f"The search for slices, in {runs} runs of {ROWS:,} rows and 10 columns")
    designs = {"3% positive": Design(), "10%, weights, clusters": Design(-2.5, is_clustered=True)}
    for name, design in designs.items():
        shares = 100 * study(design, runs).mean(axis=0)
        for mode, (missed, false) in zip(("alone", "baseline"), shares, strict=True):
            harness.target(f"{name}, {mode}: not first", missed, 10, "% of runs")
            harness.target(f"{name}, {mode}: false reports", false, 5, "% of runs")


class World(NamedTuple):
    """A model knows each row's true log-odds, on which `channel` and `region` have no effect."""

    log_odds: float = -3  # about 21% are positive
    spread: float = 1  # of the log-odds; 1 gives an AUC of 0.82
    regions: int = 6
    is_clustered: bool = False  # and weighted
    negatives_kept: float = 1  # their weight makes up for the others
    are_logits: bool = False
    distortion: float = 1  # it multiplies the log-odds of all scores

    def found(
        self, seed: int, odds_off: float = 1, is_noise: bool = False, rows: int = 100_000
    ) -> list[dict[str, Any]]:
        """In region 2 the scores' odds are `odds_off` times the truth, or those of other rows."""
        rng = np.random.default_rng(seed)
        units = rows // 5 if self.is_clustered else rows
        unit = rng.integers(units, size=rows) if self.is_clustered else np.arange(rows)
        hour, age = rng.integers(24, size=rows), rng.integers(18, 80, units)[unit]
        region = rng.integers(self.regions, size=units)[unit]
        backlog = rng.exponential(0.6 + hour / 24)  # a feature that is not searched
        known = 1.2 * backlog + 0.015 * (age - 45) + 0.5 * rng.normal(size=rows)
        log_odds = self.log_odds + self.spread * known
        # Half of a unit's rows share their luck, which leaves each row's probability as it is.
        luck = np.where(rng.random(rows) < 0.5, rng.random(units)[unit], rng.random(rows))
        faulty = (rng.permutation(log_odds) if is_noise else log_odds) + np.log(odds_off)
        logits = self.distortion * np.where(region == 2, faulty, log_odds)
        columns = {"hour": hour, "age": age, "region": _named(region)}
        columns["channel"] = _named(rng.integers(3, size=rows))
        table = columns | {"y": luck < _sigmoid(log_odds), "user": unit}
        table |= {"p": logits if self.are_logits else _sigmoid(logits)}
        kept = np.where(table["y"], 1, self.negatives_kept)
        table["w"] = (rng.lognormal(0, 0.7, units)[unit] if self.is_clustered else 1) / kept
        source = pa.table(table).filter(rng.random(rows) < kept)
        options = {"label": "y", "scores": "p", "find_slices": [*columns], "curves": False}
        options["unit"] = "user" if self.is_clustered else None
        options["weight"] = "w" if self.is_clustered or self.negatives_kept < 1 else None
        return pm.evaluate(source, **options).found_slices().to_pylist()

    def false_share(self, runs: int, seed: int = SEED, **options: Any) -> float:
        """Of the runs that call any slice miscalibrated."""
        each = (self.found(seed + run, **options) for run in range(runs))
        return np.mean([any(row["kind"] == "miscalibrated" for row in rows) for rows in each])

    def found_share(self, runs: int, seed: int = SEED, **options: Any) -> float:
        """Of the runs whose first slice is just the faulty region, and is called miscalibrated."""
        firsts = (self.found(seed + run, **options)[:1] for run in range(runs))
        named = [[(row["slice"], row["kind"]) for row in first] for first in firsts]
        return named.count([("region=v2", "miscalibrated")]) / runs


def _named(codes: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes, [f"v{code}" for code in range(codes.max() + 1)])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


WORLDS = {
    "21% positive": World(),
    "weights, clusters": World(is_clustered=True),
    "a tenth of the negatives": World(-5, negatives_kept=0.1),
    "2% positive": World(-7),
    "90% positive": World(1.4),
    "a slice of 2%": World(regions=50),
    "a weak model": World(spread=0.5),
    "a very weak model": World(spread=0.3),
    "a strong model, logits": World(-12, spread=4, are_logits=True),
    "overconfident everywhere": World(distortion=2),
    "ranks backwards, logits": World(distortion=-1, are_logits=True),
}


def drift_is_found(seed: int, form: str, rows: int = 270_000) -> bool:
    """In the last 30 of 90 days the AUC falls from 0.85 to 0.77. It is judged as in `is_first`."""
    rng, start = np.random.default_rng(seed), np.datetime64("2026-10-01")
    seconds, labels = rng.integers(90 * 86400, size=rows), rng.random(rows) < 0.03
    scores = rng.normal(size=rows) + labels * (1.45 - 0.4 * (seconds >= 60 * 86400))
    times = pa.array(start + seconds.astype("m8[s]"))
    days = times.cast(pa.date32())
    forms = {"timestamps": times, "dates": days, "dates as text": days.cast(pa.string())}
    numbers = pa.table({"time": seconds / 86400, "shop": _named(rng.integers(3, size=rows))})
    columns = {"time": forms.get(form, numbers["time"]), "shop": numbers["shop"]}
    table = pa.table(columns | {"y": labels, "p": scores})
    report = pm.evaluate(table, label="y", scores="p", find_slices=[*columns], curves=False)

    def as_number(time: re.Match[str]) -> str:
        return str((np.datetime64(time[0]) - start) / np.timedelta64(1, "D"))

    names = [_TIME.sub(as_number, name) for name in report.found_slices()["slice"].to_pylist()]
    return is_first(names, numbers, seconds >= 60 * 86400)


def run_kinds(runs: int = RUNS // 2) -> None:
    harness.heading(f"The search for miscalibrated slices, in {runs} runs of 100,000 rows")
    for name, world in WORLDS.items():
        harness.target(f"{name}: false reports", 100 * world.false_share(runs), 5, "% of runs")
        for fault, odds_off in (("low", 1 / 20), ("high", 20)):
            missed = 100 - 100 * world.found_share(runs, odds_off=odds_off)
            harness.target(f"{name}, odds 20 times too {fault}: not first", missed, 10, "% of runs")
    false = 100 * World().false_share(runs, odds_off=1.25)
    harness.target("Odds 1.25 times too high: false reports", false, 5, "% of runs")
    for name, fault in (("Odds twice too high", {"odds_off": 2}), ("Noise", {"is_noise": True})):
        missed = 100 - 100 * World().found_share(runs, **fault)
        harness.target(f"{name}: not first", missed, 10, "% of runs")
    missed = {
        form: 100 - 100 * np.mean([drift_is_found(SEED + run, form) for run in range(runs)])
        for form in ("numbers", "timestamps", "dates", "dates as text")
    }
    harness.note(
        "Drift in numbered days: not first", f"{(usual := missed.pop('numbers')):.0f}% of runs"
    )
    for form, share in missed.items():
        harness.target(f"Drift in {form}: not first", share, usual + 5, "% of runs")


def run_speed(rows: int = 10_000_000, rounds: int = 3) -> None:
    harness.heading(f"The search for slices in {rows:,} rows and 12 columns of Parquet")
    design = Design(columns=12)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        pq.write_table(design.sample(rows, SEED)[0].drop_columns("same"), path)
        for mode, baseline in (("alone", None), ("against a baseline", "old")):
            options = {"label": "y", "scores": "new", "baseline": baseline}
            options["find_slices"] = design.searched
            assert len(pm.evaluate(path, **options).found_slices())
            columns = ["y", "new", *filter(None, [baseline]), *design.searched]
            jobs = {
                "scan": lambda columns=columns: pq.read_table(path, columns=columns),
                "job": lambda options=options: pm.evaluate(path, **options),
            }
            times = harness.race(jobs, rounds)
            ratio = times["job"] / times["scan"]
            harness.target(f"The whole job, {mode}", ratio, 10, "x scan", f"{times['job']:.2f} s")
        extra = harness.extra_memory("", f"pm.evaluate({str(path)!r}, **{options!r})")
        harness.target("Its memory", extra / 1e9, 2, "GB")


def run_sliceline(rows: int = 200_000) -> None:
    """It gets its columns ready cut, and each row's log loss."""
    if not (sliceline := harness.peer("sliceline.slicefinder")):
        return
    design = Design(columns=12)
    table, planted = design.sample(rows, SEED)
    columns = [table[name].combine_chunks() for name in design.searched]
    codes = np.column_stack(
        [
            own.indices
            if pa.types.is_dictionary(own.type)
            else np.digitize(own, np.quantile(own, np.arange(1, 8) / 8))
            for own in columns
        ]
    )
    for score in ("new", "same"):
        losses = -np.log(np.abs(table[score].to_numpy() - ~table["y"].to_numpy()))
        start = time.perf_counter()
        finder = sliceline.Slicefinder(alpha=0.95, k=1, max_l=2, min_sup=100, verbose=False)
        finder.fit(codes, losses)
        middle = time.perf_counter()
        ours = design.found(table, score)
        times = f"{middle - start:.2f} s against our {time.perf_counter() - middle:.2f} s"
        theirs = [
            {name: v for name, v in zip(design.searched, own, strict=True) if v is not None}
            for own in finder.top_slices_
        ]
        kind = f"planted in {planted.mean():.1%}" if score == "new" else "nothing planted"
        harness.note(f"SliceLine, {rows:,} rows, {kind}", f"{times}; {theirs} against {ours}")


def run() -> None:
    run_speed()
    run_sliceline()
    run_study()
    run_kinds()
