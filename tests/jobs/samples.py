"""Seeded predictions, and the check that a report has the bits of `count` on the same rows."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import pymetrics as pm

OPTIONS = {
    "label": "y",
    "scores": ["a", "b"],
    "weight": "w",
    "by": ["country", ("country", "day")],
    "thresholds": [0.5, 0.1, 0.9],
    "max_points": 64,
}


def predictions(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    return pa.table(
        {
            "y": y,
            "a": (1 / (1 + np.exp(-rng.normal(size=rows) - y))).astype(np.float32),
            "b": np.round(rng.random(rows) * 0.7 + 0.3 * y, 2),
            "w": rng.lognormal(size=rows) * (rng.random(rows) > 0.05),
            "country": rng.choice(["DE", "NA", "007", "a,b"], rows),
            "day": rng.integers(9, 12, rows),
        }
    )


NAMES = ["owl", "<b>", "cat", "dog"]
CLASS_OPTIONS = {
    "label": "y",
    "predicted": "guess",
    "class_scores": {"listed": "logits", "wide": NAMES},
    "classes": NAMES,
    "weight": "w",
    "by": "country",
    "ignore_label": "?",
}


def class_predictions(rows=2000):
    rng = np.random.default_rng(0)
    y = rng.choice(len(NAMES), rows, p=[0.1, 0.2, 0.3, 0.4])
    logits = rng.normal(size=(rows, len(NAMES))) + 1.5 * np.eye(len(NAMES))[y]
    return pa.table(
        {
            "y": np.where(rng.random(rows) < 0.05, "?", np.take(NAMES, y)),
            "guess": np.take(NAMES, (logits + rng.normal(size=logits.shape)).argmax(1)),
            "logits": logits.tolist(),
            **dict(zip(NAMES, logits.T.copy(), strict=True)),
            "w": rng.lognormal(size=rows) * (rng.random(rows) > 0.05),
            "country": rng.choice(["DE", "FR"], rows),
        }
    )


def two_models():
    """`new` is better in slice a, worse in b and the same in c; d has few rows."""
    rng = np.random.default_rng(1)
    k = np.repeat([*"abcd"], [5000, 1200, 400, 8])
    y, noise = rng.random(len(k)) < 0.3, rng.normal(size=(3, len(k)))

    def chances(gap, own):
        return 1 / (1 + np.exp(0.85 - gap * (0.9 * noise[0] + 0.44 * own + gap * (y - 0.5))))

    new = chances(np.select([k == "a", k == "b"], [2, 0.7], 1.4), noise[1])
    columns = {"y": y, "old": chances(1.4, noise[2]), "new": new, "k": k}
    return pa.table(columns | {"w": rng.lognormal(0, 0.5, len(k)), "user": np.arange(len(k)) // 2})


def write_shards(table, folder, shards):
    folder.mkdir(exist_ok=True)
    size = -(-len(table) // shards)
    for index in range(shards):
        pq.write_table(table.slice(index * size, size), folder / f"part-{index}.parquet")
    return folder


def assert_same_bits(found, expected):
    assert found.inclusive == expected.inclusive
    for name, values in expected.to_dict().items():
        assert found.to_dict()[name].tobytes() == values.tobytes(), name


def assert_matches_count(report, table):
    """For a report made with `OPTIONS`: all rows, and every slice."""
    columns = {name: table[name].to_numpy() for name in table.column_names}
    slices = [{}]
    for country in np.unique(columns["country"]):
        slices.append({"country": country})
        slices += [{"day": day, "country": country} for day in np.unique(columns["day"])]
    assert report.rows == np.count_nonzero(columns["w"])
    assert len(report.table()) == 2 * len(slices) * 3
    for where in slices:
        rows = np.ones(len(table), bool)
        for name, value in where.items():
            rows &= columns[name] == value
        for score in OPTIONS["scores"]:
            y, s, w = (columns[name][rows] for name in ("y", score, "w"))
            at_thresholds = pm.count(y, s, thresholds=OPTIONS["thresholds"], weights=w)
            assert_same_bits(report.counts(score, where), at_thresholds)
            curve = pm.count(y, s, weights=w, max_points=OPTIONS["max_points"])
            assert_same_bits(report.curve(score, where), curve)


RANKING_OPTIONS = {
    "label": "grade",
    "scores": "new",
    "baseline": "old",
    "query": "q",
    "weight": "w",
    "by": "site",
    "metrics": ["ndcg@10", "recall@3"],
}


def ranked_items(queries):
    """In the order of their queries, with ties."""
    rng = np.random.default_rng(queries)
    q = np.arange(queries).repeat(rng.integers(1, 15, queries))
    grade, noise = rng.choice([0, 0, 0, 1, 3], len(q)), rng.normal(size=len(q))
    scores = {"new": (noise + grade / 2).round(1), "old": (noise + grade / 3).round(1)}
    return pa.table(
        {"q": q, "grade": grade, **scores, "w": q % 5 / 2, "site": np.take([*"abc"], q % 3)}
    )


def searched():
    """With the options that each take passes of their own. The scores are coarse, to stay small."""
    rows = two_models()
    columns = {name: np.round(rows[name].to_numpy(), 2) for name in ("old", "new", "w")}
    options = {"label": "y", "scores": "new", "baseline": "old", "unit": "user", "curves": False}
    options |= {"find_slices": ["k", "w"], "bins": {"w": "q3"}, "choose": "f1"}
    return pa.table(columns | {name: rows[name] for name in ("y", "k", "user")}), options


TAG_JOBS = [
    {"label": "y_*", "class_scores": "p_*", "thresholds": {"b": 0.3}, "by": "site", "unit": "id"},
    {"label": "tags", "class_scores": "p_*"},
    {"values": "p_a", "baseline": "p_b", "by": "site", "unit": "id"},
]


def tagged_rows(rows=600):
    rng = np.random.default_rng(rows)
    (y_a, y_b), (p_a, p_b) = rng.random((2, rows)) < 0.3, rng.random((2, rows)).round(2)
    tags = [["a"] * a + ["b"] * b for a, b in zip(y_a.tolist(), y_b.tolist(), strict=True)]
    columns = {"y_a": y_a, "y_b": y_b, "p_a": p_a, "p_b": p_b, "tags": tags}
    return pa.table(columns | {"id": np.arange(rows), "site": np.arange(rows) % 2})


def assert_close_tables(ours, theirs, rtol=1e-9):
    assert ours.schema == theirs.schema
    for name, one, other in zip(ours.column_names, ours.columns, theirs.columns, strict=True):
        if pa.types.is_floating(one.type):
            assert one.is_null() == other.is_null(), name
            np.testing.assert_allclose(one, other, rtol, atol=rtol / 1000, err_msg=name)
        else:
            assert one == other, name


SECRET = "=<b>secret</b>\x1b[31m"
JOB_OF_EACH_TASK = {
    "binary": {"label": "y", "scores": "p"},
    "hard": {"label": "y", "scores": "hit"},
    "classes": {"label": "kind", "predicted": "guess"},
    "class scores": {"label": "kind", "class_scores": ["p", "q", "r"]},
    "labels": {"label": ["y", "hit"], "class_scores": ["p", "q"]},
    "mean": {"values": "hit", "better": "higher"},
    "regression": {"label": "r", "scores": "p", "task": "regression"},
    "ranking": {"label": "y", "scores": "p", "query": "query"},
    "samples": {"values": "hit", "query": "query", "metrics": "pass@2"},
    "lists": {"label": "kind", "predicted": "found", "task": "ranking"},
}


def rows_of_every_task(rng):
    y, kind = rng.random(900) < 0.4, rng.integers(3, size=900)
    p, q, r = 1 / (1 + np.exp(0.5 - y - rng.normal(size=(3, 900))))
    columns = {"y": y, "p": p, "q": q, "r": r, "hit": q > 0.5, "kind": kind}
    columns |= {
        "guess": np.where(r > 0.6, 0, kind),
        "id": np.arange(900),
        "w": rng.integers(3, size=900),
    }
    columns |= {"part": np.arange(900) // 5 % 4, "fold": np.arange(900) // 5 % 3}
    found = [rng.permutation(5)[:2].tolist() for _ in y]
    return pa.table(
        columns | {"query": np.arange(900) // 5, "found": found, "text": [SECRET] * 900}
    )


def assert_same_with_examples(evaluate, rows, job):
    """`evaluate` runs a job on these rows, on a cluster."""
    options = JOB_OF_EACH_TASK[job] | {"examples": 5, "where": "part!=3", "mean_over": "fold"}
    options |= {"show": [] if "query" in options else ["id", "text"], "intervals": True}
    options |= {} if "query" in options else {"unit": "id"}
    report, expected = evaluate(**options), pm.evaluate(rows, **options)
    np.testing.assert_equal(report.table().to_pydict(), expected.table().to_pydict())
    ours, theirs = (own.examples().drop_columns(["file", "row"]) for own in (report, expected))
    assert len(ours) == 5
    assert ours == theirs
