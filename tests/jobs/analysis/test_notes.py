"""What a job notices reaches every output, and no ordinary slip flatters a model."""

import html
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymetrics as pm

pytestmark = pytest.mark.filterwarnings("ignore::pymetrics.MetricsWarning")
JOB = {"label": "y", "scores": "new", "baseline": "old"}
ROWS = 4000


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows(rng):
    y = rng.random(ROWS) < 0.3
    old, new = (1 / (1 + np.exp(2 - gap * y - rng.normal(size=ROWS))) for gap in (1.5, 2.5))
    return {"y": y, "old": old, "new": new, "q": np.arange(ROWS) // 20}


def blocking(report):
    return [(note.kind, note.model) for note in report.notes if note.blocks]


def test_one_list_of_notes_is_in_every_output_after_saving_and_merging(command, rows):
    table = pa.table(rows | {"old": 1 - rows["old"], "k": np.where(rows["q"] % 2, "a", "A ")})
    for name, part in (("a", table[:2000]), ("b", table[2000:])):
        pm.evaluate(part, **JOB, by="k").save(name)
    _, terminal, errors = command("merge a b --save total --out page.html")
    report = pm.load("total")
    assert {"reversed scores", "spelling", "independence"} <= {note.kind for note in report.notes}
    assert report.verdict().notes == report.check("roc_auc>0.99").notes == report.notes
    outputs = [
        *(terminal, errors, str(report), str(report.verdict())),
        command("check total --require roc_auc>0.99")[1],
        re.sub(r"[`\\]", "", command("merge total --format markdown")[1]),
        *map(html.unescape, (Path("page.html").read_text(), report._repr_html_())),
        *(own.schema.metadata[b"notes"].decode() for own in (report.table(), report.comparison())),
    ]
    for note in report.notes:
        assert [note.text in output for output in outputs] == [True] * len(outputs)


def test_a_reversed_baseline_makes_no_model_better(rows):
    report = pm.evaluate(pa.table(rows | {"old": 1 - rows["old"]}), **JOB)
    assert blocking(report) == [("reversed scores", "old")]
    assert report.verdict().outcome == "unclear"
    assert "no verdict on new against old, because of reversed scores" in report.verdict().headline
    assert "better" not in report.comparison()["verdict"].to_pylist()
    assert report.check("roc_auc>=0.8")
    with pytest.raises(ValueError, match=r"cannot be judged .* positives score lower"):
        report.check(max_drop={"roc_auc": 0.01})


def test_a_reversed_candidate_is_not_better_by_a_two_sided_metric(rows):
    table = pa.table(rows | {"new": 1 - rows["new"], "third": rows["old"] ** 2})
    report = pm.evaluate(table, **JOB | {"scores": ["new", "third"]}, metrics=["ks"])
    assert report.verdict("new").outcome == "unclear"
    assert report.leaderboard().to_pylist()[-1].items() >= {"score": "new", "rank": None}.items()
    with pytest.raises(ValueError, match="positives score lower"):
        report.check("ks>=0.3")
    assert not report.check("ks>=0.99")
    assert report.with_metrics(["roc_auc"]).verdict("new").outcome == "worse"


def test_an_older_report_that_is_reversed_blocks_too(rows):
    new, old = (
        pm.evaluate(pa.table(rows | {"p": p}), label="y", scores="p", intervals=True)
        for p in (rows["new"], -rows["old"])
    )
    assert new.verdict(older=old).outcome == "unclear"
    with pytest.raises(ValueError, match="positives score lower"):
        new.check(max_drop={"roc_auc": 0.01}, against=old)


@pytest.mark.parametrize("label", ["y", ["is_0", "is_1", "is_2"]])
def test_class_scores_that_are_distances_block(rng, label):
    y = rng.integers(3, size=600)
    flags = (np.eye(3)[y] > 0) | (rng.random((600, 3)) < 0.1)
    scores = rng.normal(size=(600, 3)) + 2 * flags
    columns = {"y": y} | {f"is_{at}": flags[:, at] for at in range(3)}
    for sign, notes in ((1, []), (-1, [("reversed scores", "m")])):
        table = pa.table(columns | {"m": (sign * scores).tolist()})
        assert blocking(pm.evaluate(table, label=label, class_scores="m")) == notes


def test_ranks_block_until_they_are_taken_as_ascending(rows):
    ranks = {m: (-rows[m].reshape(-1, 20)).argsort().argsort().ravel() + 1 for m in ("old", "new")}
    report = pm.evaluate(pa.table(rows | ranks), **JOB, query="q")
    assert blocking(report) == [("reversed scores", "old"), ("reversed scores", "new")]
    assert report.verdict().outcome == "unclear" and "--ascending" in report.notes[0].text
    right = pm.evaluate(pa.table(rows | ranks), **JOB, query="q", ascending=True)
    assert right.metrics() == pm.evaluate(pa.table(rows), **JOB, query="q").metrics()
    assert (right.verdict().outcome, blocking(right)) == ("better", [])


@pytest.mark.parametrize(
    ("lacking", "blocks"), [((300, 0), True), ((300, 280), False), ((3, 0), False)]
)
def test_a_candidate_that_lacks_clearly_more_predictions_is_not_better(rows, lacking, blocks):
    at = np.arange(ROWS)
    rows |= {"new": pa.array(rows["new"], mask=at < lacking[0])}
    rows |= {"old": pa.array(rows["old"], mask=at[::-1] < lacking[1])}
    halves = (pa.table(rows).take(at[start::2]) for start in (0, 1))
    report = sum(pm.from_bytes(pm.evaluate(h, **JOB, skip_missing=True).to_bytes()) for h in halves)
    assert blocking(report) == [("missing predictions", "new")] * blocks
    assert report.verdict().outcome == ("unclear" if blocks else "better")


def test_in_a_ranking_a_skipped_score_is_an_item_that_was_not_retrieved(rows):
    lost = rows["y"] & (np.arange(ROWS) % 3 > 0)
    gaps, filled = pa.array(rows["new"], mask=lost), np.where(lost, -np.inf, rows["new"])
    report = pm.evaluate(pa.table(rows | {"new": gaps}), **JOB, query="q", skip_missing=True)
    expected = pm.evaluate(pa.table(rows | {"new": filled}), **JOB, query="q")
    assert (report.counts("new"), report.skipped) == (expected.counts("new"), 0)
    assert report.verdict().outcome == "worse"


def test_a_confidence_given_as_a_score_gets_a_note(rows):
    for scores, kinds in ((np.maximum(rows["new"], 1 - rows["new"]), 1), (rows["new"], 0)):
        report = pm.evaluate(pa.table({"y": rows["y"], "p": scores}), label="y", scores="p")
        assert [note.kind for note in report.notes].count("confidence") == kinds


@pytest.mark.parametrize(
    ("better", "outcome", "passes"),
    [(None, "higher", True), ("higher", "better", True), ("lower", "worse", False)],
)
def test_graded_values_have_no_direction_until_they_are_given_one(rng, better, outcome, passes):
    rows = pa.table({"old": rng.random(2000) < 0.02, "new": rng.random(2000) < 0.2})
    report = pm.evaluate(rows, values="new", baseline="old", better=better)
    report = pm.from_bytes(report.to_bytes())
    assert report.verdict().outcome == outcome
    check = report.check(max_drop={"mean": 0.01})
    assert (check.passed, "--better" in str(check)) == (passes, better is None)
    with pytest.raises(ValueError, match="write a percentage as a fraction"):
        report.check(max_drop={"mean": 2})


def test_the_search_follows_the_direction_of_graded_values(rng):
    k = rng.choice([*"abcd"], 20_000)
    rows = pa.table(
        {"k": k, "v": rng.random(20_000) < np.select([k == "a", k == "b"], [0.5, 0.1], 0.3)}
    )
    for better, name in (("lower", "k=a"), ("higher", "k=b")):
        report = pm.evaluate(rows, values="v", better=better, find_slices="k")
        assert report.found_slices()["slice"][0].as_py() == name


@pytest.mark.parametrize(
    ("grades", "options", "mean"),
    [
        ("C I C P", "--positive-label C", 0.5),
        ("C NA C I", "--positive-label C --abstain null", 0.5),
        ("1 NA 0.5 NA", "--abstain null", 0.375),
        ("1 error 0.5 true", "--abstain error", 0.625),
    ],
)
def test_grades_in_words_and_missing_ones(command, grades, options, mean):
    Path("a.csv").write_text(
        "".join(f"{g},1\n" for g in ["v", *grades.split()]).replace("1\n", "k\n", 1)
    )
    assert command.rows(f"a.csv --value v {options}")[0]["mean"] == mean


def test_graded_states_of_other_questions_do_not_pass_for_the_same(rng):
    def report(first, **options):
        ids = np.arange(first, first + 500)
        rows = pa.table({"id": ids, "topic": ids // 300, "v": rng.random(500) < 0.5})
        return pm.evaluate(rows, values="v", intervals=True, **options)

    drop = {"max_drop": {"mean": 0.5}}
    assert report(0, unit="id").check(**drop, against=report(0, unit="id"))
    for options in ({"unit": "id"}, {"by": "topic"}):
        with pytest.raises(ValueError, match=r"differ.*--other-rows"):
            report(0, **options).check(**drop, against=report(50, **options))
    assert "nothing shows that the two" in str(report(0).check(**drop, against=report(50)))


def test_a_state_is_not_checked_against_itself(command, rows):
    pm.evaluate(pa.table(rows), label="y", scores="new").save("state")
    status, _, error = command("check state --against ./state --max-drop roc_auc=0.01")
    assert (status, "against itself" in error) == (1, True)


def test_a_check_prints_a_name_as_text(rows):
    name = "a\x1b[2Jb"
    table = pa.table(rows | {name: rows["q"] % 2})
    report = pm.evaluate(table, label="y", scores="new", by=[[name]], intervals=True)
    assert r"a\x1b[2Jb" in (text := str(report.check("recall>=0.99"))) and "\x1b" not in text


@pytest.mark.parametrize("label", ["y_*", "listed"])
def test_one_hot_labels_need_a_task_and_then_give_the_classes_metrics(command, rng, label):
    y, chances = rng.integers(4, size=200), rng.dirichlet(np.ones(4), 200)
    columns = {"listed": np.eye(4)[y].tolist()}
    columns |= {f"y_{name}": y == at for at, name in enumerate("abcd")}
    columns |= {f"p_{name}": chances[:, at] for at, name in enumerate("abcd")}
    pq.write_table(pa.table(columns), "rows")
    job = f"rows --label {label} --class-scores p_* --metrics accuracy,log_loss"
    assert re.search("exactly one label.*--task multiclass.*--task multilabel", command.error(job))
    row = command.rows(f"{job} --task multiclass --save state")[0]
    expected = np.mean(chances.argmax(axis=1) == y), -np.log(chances[np.arange(200), y]).mean()
    assert (row["accuracy"], row["log_loss"]) == pytest.approx(expected)
    assert pm.load("state").confusion("p_*").classes == (*"abcd",)
    assert command.rows(f"{job} --task multilabel")[0]["class"] == "a"
    columns["y_a"][7], columns["y_b"][7], columns["listed"][7] = True, True, [1.0, 1, 0, 0]
    pq.write_table(pa.table(columns), "rows")
    assert "row 8: one-hot labels have a single 1" in command.error(f"{job} --task multiclass")


def test_named_metrics_keep_what_they_cannot_be_read_without(command, rows):
    pq.write_table(pa.table(rows | {"odd": rows["q"] % 2, "guess": rows["new"] > 0.5}), "rows")
    chosen = "rows --label y,odd --class-scores new,old --choose f1 --format csv"
    plain, named = (command(f"evaluate {chosen} {more}")[1] for more in ("", "--metrics f1"))
    assert plain.splitlines()[1].split(",")[:8] == named.splitlines()[1].split(",")[:8]
    assert '"threshold"' in named
    assert "queries" in command("evaluate rows --label y --score new --query q --metrics map")[1]
    out = command("evaluate rows --label y --predicted guess --metrics recall,accuracy")[1]
    assert out.splitlines()[0].split()[-3:] == ["accuracy", "class", "recall"]


def test_if_every_item_is_relevant_only_ndcg_is_defined(rng):
    stars = rng.integers(1, 6, 600)
    rows = pa.table({"y": stars, "s": rng.random(600), "q": np.arange(600) // 20})
    report = pm.evaluate(rows, label="y", scores="s", query="q")
    for values in (report.counts("s"), report.table().to_pylist()[0]):
        assert np.isnan([values[name] for name in ("ndcg@10", "map", "mrr")]).tolist() == [0, 1, 1]
    assert "--relevant-from" in str(report)
    with pytest.raises(ValueError, match="--relevant-from"):
        report.check("mrr>=0.9")
    assert not pm.evaluate(rows, label="y", scores="s", query="q", relevant_from=4).check(
        "mrr>=0.9"
    )


def test_shards_that_split_a_few_queries_do_not_merge(rng):
    def report(first, end):
        queries = np.arange(first, end).repeat(2)
        rows = {"q": queries, "y": np.arange(len(queries)) % 2, "s": rng.random(len(queries))}
        return pm.evaluate(pa.table(rows), label="y", scores="s", query="q")

    total = report(0, 5000) + report(5000, 10_000)
    assert (total + report(10_000, 15_000)).counts("s").queries == 15_000
    with pytest.raises(ValueError, match="--force"):
        total.merge(report(9500, 15_000))


@pytest.mark.parametrize("level", [1, 2])
def test_a_ranking_has_the_results_of_trec_eval_with_every_judged_query(rng, level):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    judged = {
        f"q{q}": {f"d{d}": int(rng.choice([-1, 0, 0, 0, 0, 1, 2, 3])) for d in range(1 + q % 9)}
        for q in range(60)
    }
    run = {f"q{q}": {f"d{d}": rng.random() for d in rng.permutation(12)[:7]} for q in range(5, 70)}
    truth, results = (
        pa.Table.from_pylist(
            [{"q": q, "d": d, name: value} for q, own in side.items() for d, value in own.items()]
        )
        for side, name in ((judged, "y"), (run, "s"))
    )
    names = {"map": "map", "mrr": "recip_rank", "ndcg@5": "ndcg_cut_5", "precision@5": "P_5"}
    names |= {"recall@5": "recall_5", "hit_rate@5": "success_5"}
    options = {"truth": truth, "on": ["q", "d"], "query": "q", "metrics": [*names]}
    options |= {"relevant_from": 2} if level == 2 else {}
    ours = pm.evaluate(results, label="y", scores="s", **options).counts("s")
    theirs = pytrec_eval.RelevanceEvaluator(judged, {*names.values()}, level).evaluate(run)
    for name, theirs_name in names.items():  # -c divides by all judged queries
        total = sum(values[theirs_name] for values in theirs.values())
        assert ours[name] == pytest.approx(total / len(judged)), name


@pytest.mark.parametrize("queries", [8, 43])
def test_reversed_ranks_are_noticed_in_few_long_lists(rng, queries):
    y = rng.random(100 * queries) < 0.1
    rows = {"q": np.arange(len(y)) // 100, "y": y, "s": rng.normal(size=len(y)) + 0.8 * y}
    for ascending in (False, True):
        report = pm.evaluate(pa.table(rows), label="y", scores="s", query="q", ascending=ascending)
        assert bool(blocking(report)) == ascending


def test_without_curves_class_scores_that_are_reversed_block(rng):
    y = rng.integers(3, size=600)
    rows = pa.table({"y": y, "m": (rng.normal(size=(600, 3)) - 2 * np.eye(3)[y]).tolist()})
    assert blocking(pm.evaluate(rows, label="y", class_scores="m", curves=False))


def test_a_model_that_lacks_predictions_has_no_rank_without_a_baseline(rows):
    rows["new"] = pa.array(rows["new"], mask=np.arange(ROWS) < 1000)
    options = {"label": "y", "scores": ["new", "old"], "intervals": True, "skip_missing": True}
    report = pm.evaluate(pa.table(rows), **options)
    assert report.leaderboard().select(["score", "rank"]).to_pydict() == {
        "score": ["old", "new"],
        "rank": [1, None],
    }
    older = pm.evaluate(pa.table(rows)[1000:], **options)
    older._state.missing = {}  # as in format 3
    assert blocking(report + older) == [("missing predictions", "new")]


def test_where_lower_is_better_a_missing_grade_is_not_counted_as_0(command):
    Path("a.csv").write_text("v,k\n1,a\n,a\n")
    assert "--abstain" not in command.error("a.csv --value v --better lower")
    assert "would flatter" in command.error("a.csv --value v --better lower --abstain null")


def test_the_gate_says_which_way_a_drop_of_a_mean_goes():
    new, old = (pm.evaluate(pa.table({"v": [0, own]}), values="v") for own in (1, 0))
    assert "that limits a fall" in str(new.check(max_drop={"mean": 0.01}, against=old))


def test_equal_grades_leave_no_metric_defined(rng):
    rows = pa.table({"y": np.ones(60), "s": rng.random(60), "q": np.arange(60) // 20})
    with pytest.raises(ValueError, match="any order would be perfect"):
        pm.evaluate(rows, label="y", scores="s", query="q").check("ndcg@10>=0.95")


def test_a_skipped_query_is_in_no_mean():
    rows = pa.table({"q": [1, 1, 2, 2], "y": [2, 0, 1, 0], "s": [2, 1, 1, 2]})
    options = {"relevant_from": 2, "skip_empty_queries": True}
    assert (
        pm.evaluate(rows, label="y", scores="s", query="q", **options).counts("s")["ndcg@10"] == 1
    )


def test_lists_of_one_name_are_classes():
    rows = pa.table({"y": [["b"], ["a"]], "p_a": [0.2, 0.4], "p_b": [0.8, 0.6]})
    report = pm.evaluate(rows, label="y", class_scores="p_*", task="multiclass")
    assert report.confusion("p_*").accuracy() == 0.5


def test_a_readers_doubts_are_saved_as_notes():
    Path("a.csv").write_text("kind,guess\n" + "a,a\nb,b\n" * 3)
    report = pm.evaluate("a.csv", columns=["y", "p"], label="y", predicted="p")
    truth, run = (
        pa.table({"q": [1], "d": ["a"], "y": [1]}),
        pa.table({"q": [2], "d": ["b"], "s": [1]}),
    )
    unpaired = pm.evaluate(run, truth=truth, on=["q", "d"], query="q", label="y", scores="s")
    for own, text in ((report, "if this is a header"), (unpaired, "no key pairs")):
        assert any(text in note.text for note in pm.from_bytes(own.to_bytes()).notes)
