"""Random combinations of a job's options, against plain NumPy."""

import math

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import write_shards

N = 600


def auc(y, p, w):
    wins = (p[y][:, None] > p[~y]) + (p[y][:, None] == p[~y]) / 2
    return w[y] @ wins @ w[~y] / (w[y].sum() * w[~y].sum())


def macro_f1(y, guess, w):
    sizes = {c: w[y == c].sum() + w[guess == c].sum() for c in range(3)}
    return np.mean([2 * w[(y == c) & (guess == c)].sum() / n for c, n in sizes.items() if n])


def over_queries(rows, of_query):
    each = [rows["query"] == query for query in np.unique(rows["query"])]
    return np.average([of_query(at) for at in each], weights=[rows["w"][at][0] for at in each])


def reciprocal_rank(flags):
    return 1 / (np.argmax(flags) + 1) if np.any(flags) else 0


def binary(rng):
    threshold, inclusive, logits = rng.choice([0.3, 0.5]), *map(bool, rng.integers(2, size=2))
    options = {"label": "word", "positive_label": "yes", "thresholds": [threshold]}
    options |= {"inclusive": inclusive, "from_logits": logits, "curves": rng.random() < 0.7}

    def values(r, model):
        p = 1 / (1 + np.exp(-r[model])) if logits else r[model]
        flagged = p >= threshold if inclusive else p > threshold
        recall = {"recall": np.average(flagged[r["y"]], weights=r["w"][r["y"]])}
        return recall | ({"roc_auc": auc(r["y"], p, r["w"])} if options["curves"] else {})

    return options, "scores", ("z", "z2") if logits else ("p", "p2"), values


def classes(rng):
    def values(r, model):
        accuracy = np.average(r["kind"] == r[model], weights=r["w"])
        return {"accuracy": accuracy, "f1": macro_f1(r["kind"], r[model], r["w"])}

    return {"label": "kind", "classes": rng.choice([None, 3])}, "predicted", ("c", "c2"), values


def labels(rng):
    def values(r, model):
        y, guess = (np.array(list(r[name]), bool) for name in ("tags", model))
        return {"recall": np.mean((r["w"] @ (y & guess)) / (r["w"] @ y))}

    return {"label": "tags"}, "predicted", ("t", "t2"), values


def grades(rng):
    def values(r, model):
        return {"mean": np.average(r[model], weights=r["w"])}

    return {"better": rng.choice(["higher", "lower"])}, "values", ("z", "z2"), values


def regression(rng):
    def values(r, model):
        errors, w = r[model] - r["kind"], r["w"]
        rmse = np.average(errors**2, weights=w) ** 0.5
        return {"mae": np.average(abs(errors), weights=w), "rmse": rmse}

    return {"label": "kind", "task": "regression"}, "scores", ("z", "z2"), values


def samples(rng):
    def values(r, model):
        def passes(at):
            return 1 - math.comb((r[model][at] != 1).sum(), 2) / math.comb(at.sum(), 2)

        return {"pass@2": over_queries(r, passes)}

    options = {"query": "query", "positive_label": 1, "metrics": ["pass@2"]}
    return options, "values", ("c", "c2"), values


def ranking(rng):
    sign = rng.choice([-1, 1])

    def values(r, model):
        def of_query(at):
            return reciprocal_rank(r["y"][at][np.argsort(sign * r[model][at])])

        return {"mrr": over_queries(r, of_query)}

    return (
        {"label": "y", "query": "query", "ascending": bool(sign > 0)},
        "scores",
        ("z", "z2"),
        values,
    )


def lists(rng):
    def values(r, model):
        ranks = [reciprocal_rank(np.equal(*row)) for row in zip(r[model], r["kind"], strict=True)]
        return {"mrr": np.average(ranks, weights=r["w"])}

    return {"label": "kind", "task": "ranking"}, "predicted", ("l", "l2"), values


def make_rows(rng):
    y, kind, query = rng.random(N) < 0.4, rng.integers(3, size=N), np.arange(N) // 4
    rows = {"y": y, "word": np.where(y, "yes", "no"), "kind": kind, "query": query}
    rows |= {
        name: rng.integers(size, size=N)[query]
        for name, size in (("k", 3), ("fold", 2), ("part", 5), ("w", 4))
    }
    rows |= {"id": np.arange(N), "tags": rng.integers(2, size=(N, 3))}
    for suffix in ("", "2"):
        z = rng.normal(size=N) + y
        rows |= {f"z{suffix}": z, f"p{suffix}": (1 / (1 + np.exp(-z))).round(1)}
        rows[f"c{suffix}"] = np.where(rng.random(N) < 0.6, kind, rng.integers(3, size=N))
        rows[f"t{suffix}"] = rng.integers(2, size=(N, 3))
        rows[f"l{suffix}"] = rng.random((N, 5)).argsort()[:, :3]
    return rows


TASKS = [binary, classes, labels, grades, regression, samples, ranking, lists]


@pytest.mark.filterwarnings("ignore::pymetrics.MetricsWarning")
@pytest.mark.parametrize("seed", range(96))
def test_any_options_give_what_numpy_gives(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows, (options, kind, (model, baseline), values) = make_rows(rng), TASKS[seed % 8](rng)
    choices = {
        "weight": "w", "by": "k", "mean_over": "fold", "where": ["part!=0", "part!=3"],
        "baseline": baseline, "unit": "query", "examples": 3,
    }  # fmt: skip
    options |= {name: value for name, value in choices.items() if rng.random() < 0.5}
    options |= {kind: model} | ({"show": "id"} if "examples" in options else {})
    table = pa.table({name: column.tolist() for name, column in rows.items()})
    is_kept = ~np.isin(rows["part"], [0, 3] if "where" in options else [])
    if "query" not in options and rng.random() < 0.5:
        is_missing = rng.random(N) < 0.05
        gaps = table[model].take(pa.array(rows["id"], mask=is_missing))
        table = table.drop_columns(model).append_column(model, gaps)
        options["skip_missing"] = True
        if "task" in options and kind == "predicted":  # such a list retrieves nothing
            rows[model] = np.where(is_missing[:, None], -1, rows[model])
        else:
            is_kept &= ~is_missing

    way = rng.integers(4)
    if way == 0:
        report = pm.evaluate(write_shards(table.take(rng.permutation(N)), tmp_path, 3), **options)
    elif way == 1 and "label" in options:
        truth = table.select([options["label"], "id"]).rename_columns([options["label"], "key"])
        others = table.drop_columns(options["label"])
        report = pm.evaluate(others, **options, truth=truth, on={"id": "key"})
    else:
        report = pm.evaluate(table[:240], **options) + pm.evaluate(table[240:], **options)
    if "examples" in options:
        assert is_kept[report.examples()["id"].cast("int64")].all()
    report = pm.from_bytes(report.to_bytes())

    rows["w"] = rows["w"] if "weight" in options else np.ones(N)
    is_kept &= rows["w"] > 0

    def expected(flags):
        return values({name: column[is_kept & flags] for name, column in rows.items()}, model)

    parts = (
        [expected(rows["fold"] == n) for n in (0, 1)]
        if "mean_over" in options
        else [expected(True)]
    )
    by_slice = {("", ""): {name: np.mean([part[name] for part in parts]) for name in parts[0]}}
    by_slice |= {("k", str(k)): expected(rows["k"] == k) for k in range(3 * ("by" in options))}
    found = {
        (row["slice_by"], row["slice_value"]): row
        for row in report.table().to_pylist()
        if row["score"] == model and row.get("average", "macro") == "macro"
    }
    for where, by_name in by_slice.items():
        assert {name: found[where][name] for name in by_name} == pytest.approx(by_name), options
    if "baseline" in options:
        first = report.comparison().to_pylist()[0]
        assert first["value"] == found["", ""][first["metric"]]
