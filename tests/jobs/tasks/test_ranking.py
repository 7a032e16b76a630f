"""Jobs of items that are ranked within queries."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from jobs.samples import RANKING_OPTIONS, ranked_items

import pymetrics as pm
from pymetrics._io.stores.finding import find_files
from pymetrics._jobs.engine import distributed
from pymetrics._jobs.engine.scan import Plan
from pymetrics._jobs.settings import make_job

pytestmark = pytest.mark.usefixtures("cases")

TREC = (
    "run.txt --columns q,_,doc,rank,s,tag --truth judged.txt --truth-columns q,_,doc,grade "
    "--on q,doc --query q --score s"
)
ITEMS = ranked_items(300)


def write(**files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text("\n".join(text.split()) + "\n")


def table_and_notes(command, line):
    status, out, err = command(f"evaluate {line} --format json")
    assert status == 0, err
    return json.loads(out), err


def test_a_trec_run_against_its_judgments(command):
    [row] = command.rows(f"{TREC} --label grade --metrics map,ndcg,mrr")
    assert [row[name] for name in ("rows", "map", "ndcg", "mrr")] == pytest.approx(
        [10, 1 / 3, 0.486211, 0.75], abs=1e-6
    )
    [row], notes = table_and_notes(command, f"{TREC} --metrics recall@10")
    assert row["recall@10"] == pytest.approx((3 / 5 + 2 / 3) / 2)
    assert "every item of the truth counts as relevant" in notes


def test_the_auc_of_each_fold(command):
    assert command.rows("folds.csv --label y --score p --query fold") == [
        {
            "score": "p",
            "slice_by": "",
            "slice_value": "",
            "rows": 8,
            "queries": 2,
            "ndcg@10": pytest.approx((1 + 1.5 / (1 + 1 / np.log2(3))) / 2),
            "map": pytest.approx((1 + 5 / 6) / 2),
            "mrr": 1,
            "group_auc": 0.875,
        }
    ]


def test_queries_that_only_one_side_has(command):
    write(
        truth="q,doc,y,topic,w a,1,1,x,3 a,2,0,x,3 lost,1,1,y,1",
        run="q,doc,s,lang a,1,0.5,de a,3,0.9,de new,1,0.1,fr",
    )
    job = "run.csv --truth truth.csv --on q,doc --query q --label y --score s"
    for more in ("", "--skip-missing"):
        rows, notes = table_and_notes(command, f"{job} --weight w --by topic {more}")
        assert [(row["slice_value"], row["queries"], row["mrr"]) for row in rows] == [
            *[("", 3, 0.375), ("x", 1, 0.5), ("y", 1, 0), (None, 1, None)],
        ]
        assert "the queries that the truth lacks: 1 of 3" in notes
        assert "s scores 0 in 1 of 3 queries, for which it has no results" in notes
        assert "group_auc of s leaves out 2 of 3 queries" in notes
    # In the missing slice, a query without results would leave its own looking unharmed.
    assert "truth.csv, line 4: this query has no slice" in command.error(f"{job} --by lang")
    write(run="q,doc,s,v a,1,0.5,2")
    assert "truth.csv, line 4: this query has no weight" in command.error(f"{job} --weight v")
    write(run="q,doc,s a,1,0.5 a,2,")
    assert "run.csv, line 3, column 's'" in command.error(job)
    write(run="q,doc,s a,1,0.5 a,1,0.2")
    assert "is repeated" in command.error(job)


def test_models_that_retrieve_other_items(command):
    write(a="q,doc,y,s 1,d,1,2 1,e,0,3", b="q,doc,y,s 1,d,true,2 1,f,true,1")
    job = "--model a=a.csv --model b=b.csv --on q,doc --query q --label y --score s --metrics map"
    assert [row["map"] for row in command.rows(job)] == [0.25, 1]
    write(b="q,doc,y,s 1,d,0,2 1,f,1,1")
    assert "the copies of a label must agree" in command.error(job)


def test_each_slice_has_the_counters_results():
    report = pm.evaluate(ITEMS, **RANKING_OPTIONS, skip_empty_queries=True)
    for where in (None, {"site": "b"}):
        own = ITEMS.filter(pa.compute.field("site") == "b") if where else ITEMS
        counter = pm.RankingCounter(["ndcg@10", "map", "mrr", "group_auc", "recall@3"])
        counter.update(own["grade"], own["new"], own["w"], own["q"])
        assert report.counts("new", where) == counter.counts()
    assert report.rows == np.count_nonzero(ITEMS["w"]) == report.table()["rows"][0].as_py()


def test_rows_in_any_order_and_any_shard_give_the_same_bits():
    expected = pm.evaluate(ITEMS, **RANKING_OPTIONS)
    rows = ITEMS.take(np.random.default_rng(0).permutation(len(ITEMS)))
    assert pm.evaluate(rows, **RANKING_OPTIONS).to_bytes() == expected.to_bytes()
    Path("shards").mkdir()
    pq.write_table(rows[:500], "shards/a.parquet")
    pyarrow.csv.write_csv(rows[500:900], "shards/b.csv")
    Path("shards/c.jsonl").write_text("\n".join(map(json.dumps, rows[900:].to_pylist())))
    found = pm.from_bytes(pm.evaluate("shards", **RANKING_OPTIONS).to_bytes())
    assert found.table().to_pylist() == expected.table().to_pylist()
    assert found.comparison().to_pylist() == expected.comparison().to_pylist()


def test_the_parts_that_a_cluster_shuffles_keep_their_files_and_rows():
    write(a="q,y,s,w 7,1,1,1 8,,1,1 9,1,1,1")
    Path("b.jsonl").write_text('\n{"q": "9", "y": 0, "s": 2, "w": 5}\n')
    plan = Plan(make_job(label="y", scores="s", query="q", weight="w", skip_missing=True))
    sent = [
        part
        for file in find_files(["a.csv", "b.jsonl"])
        for part in distributed.count_shares([distributed.Share(file, 0, 1)], plan)[0]
    ]
    [shard] = {
        s for s, part in sent if isinstance(held := pickle.loads(part), list) and 9 in held[0].ids
    }
    with pytest.raises(ValueError, match=r"b.jsonl, line 2, field 'w': .* at a.csv, line 4"):
        distributed.count_shards([part for own, part in sent if own == shard], plan)


def test_a_code_is_another_query_than_its_number(command):
    write(rows="q,y,s 7,1,1 7.0,0,2 007,1,1 +7,1,1 07,1,1")
    assert table_and_notes(command, "rows.csv --label y --score s --query q")[0][0]["queries"] == 4


def test_reports_that_share_a_query_merge_only_with_force():
    days = [pa.table({"q": [1, 1], "y": [1, 0], "s": scores}) for scores in ([9, 8], [1, 2])]
    week, other = (pm.evaluate(day, label="y", scores="s", query="q") for day in days)
    with pytest.raises(ValueError, match=r"both reports have some values of 'q'.*--force"):
        week.merge(other)
    week.merge(other, force=True)
    assert "share queries were merged" in str(pm.from_bytes(week.to_bytes()).check("mrr>0.1"))
    assert (week.counts("s").queries, week.counts("s")["mrr"], week.rows) == (2, 0.75, 4)


def test_a_ranker_that_is_better_only_across_queries_is_worse(command):
    rng = np.random.default_rng(1)
    q = np.arange(400).repeat(20)
    ease = rng.normal(size=400)[q]
    y, noise = rng.normal(size=8000) + ease > 1, rng.normal(size=8000)
    columns = {"q": q, "y": y, "old": y + noise, "new": 0.6 * y + noise + 3 * ease}
    pq.write_table(pa.table(columns), "rows")
    job = "evaluate rows --label y --score new --baseline old"
    assert "new is better than old" in command(job)[1]
    _, out, err = command(f"{job} --query q")
    assert "new is worse than old" in out
    assert "take queries as independent" in err


def test_reports_compare_only_if_their_judgments_are_the_same():
    def report(rows, **pairing):
        return pm.evaluate(rows, label="y", scores="s", query="q", intervals=True, **pairing)

    def table(q=(1, 2), y=(2, 0, 1), keep=slice(None)):
        columns = {"q": np.repeat(q, 3), "doc": [0, 1, 2] * 2, "y": y * 2, "s": [1, 3, 2] * 2}
        return pa.table(columns)[keep]

    whole, without_a_hard_row = table(), table().take([0, 2, 3, 4, 5])
    for other in (without_a_hard_row, table(q=(1, 3)), table(y=(1, 0, 1)), table(y=(2, 0, 0))):
        with pytest.raises(ValueError, match=r"2 queries.* ids, judged items or grades differ"):
            report(other).comparison(report(whole))
        assert report(other).comparison(report(whole), other_rows=True)
    halves = report(table(keep=slice(3, 6))) + report(table(keep=slice(3))) + report(whole).empty()
    assert pm.from_bytes(halves.to_bytes()).comparison(report(whole))["difference"][0].as_py() == 0

    # Beside a truth, what a run retrieves is its own affair.
    judged = {"truth": whole, "on": ["q", "doc"]}
    unjudged = pa.table({"q": [1, 2], "doc": [7, 0], "y": [0, 0], "s": [5, 1]})
    for run in (without_a_hard_row, unjudged):
        assert report(run, **judged).comparison(report(whole))


def test_an_id_that_lost_its_zeros_is_no_miss(command):
    job = "run.csv --truth truth.csv --on q,doc --query q --label y --score s --metrics map"
    for judged, found in (("051,a", "51,a"), ("5,0123", "5,123"), ("5,123", "5,123.0")):
        write(truth=f"q,doc,y 100,b,1 {judged},1", run=f"q,doc,s 100,b,1 100,c,0 {found},1")
        assert re.search("truth.csv, line 3 and run.csv, line 4: .* look alike", command.error(job))
    write(truth="q,doc,y 1,07,1 1,7,0 1,08,1 2,9,0", run="q,doc,s 1,07,3 1,7,2 1,09,1 2,8,1")
    assert table_and_notes(command, job)[0][0]["map"] == 0.25


def test_the_copies_of_a_query_must_agree(command):
    job = "run.csv --truth truth.csv --in-order --query q --label y --score s --metrics map"
    write(truth="q,y 1,1 1,0 2,1 2,0", run="q,s 2,2 2,1 1,0 1,1")
    assert "run.csv, line 2, column 'q': the value is '2', but '1' at truth" in command.error(job)
    for run in ("q,s 1,0 1,1 2.0,2 2,1", "s 0 1 2 1"):
        write(run=run)
        assert command.rows(job)[0]["map"] == 0.75


def test_the_command_merges_split_queries_only_with_force(command):
    write(a="q,y,s 1,1,1", b="q,y,s 1,0,2")
    for name in "ab":
        command(f"evaluate {name}.csv --label y --score s --query q --save {name}.pym")
    assert command("merge a.pym b.pym")[:2] == (1, "")
    assert "share queries were merged" in command("merge a.pym b.pym --force")[1]
    assert "share queries" not in command("merge a.pym")[1]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("1,1e101,2,1,a", "", "line 3, column 'y': labels must be grades from 0"),
        ("1,1,nan,1,a", "", "line 3, column 's': scores must be finite"),
        ("1,1,inf,1,a", "", "line 3, column 's': scores must be finite"),
        (",1,2,1,a", "", "line 3, column 'q': the query is missing"),
        ("1,1,2,-1,a", "--weight w", "line 3, column 'w': weights must lie in"),
        ("1,1,2,2,a", "--weight w", "line 3, column 'w': a query has one weight"),
        ("1,1,2,1,b", "--by k", "line 3, column 'k': a query has one slice"),
        ("1,1,2,1,", "--by k", "line 3, column 'k': a query has one slice"),
        ("1,1,2,1,b", "--unit k", "same 'q' at bad.csv, line 2"),
        ("1,1,2,1,a", "--thresholds 0.5", "only for a job of scores"),
        ("1,1,2,1,a", "--metrics roc_auc", "it has ndcg, ndcg@K"),
    ],
)
def test_bad_input(command, row, options, message):
    write(bad=f"q,y,s,w,k 1,0,1,1,a {row}")
    assert message in command.error(f"bad.csv --label y --score s --query q {options}")


def test_a_query_of_weight_0_is_not_looked_at(command):
    write(rows="q,y,s,w 1,-1,nan,0 2,1,2,1 2,0,1,1")
    [row] = command.rows("rows.csv --label y --score s --query q --weight w")
    assert (row["rows"], row["queries"], row["map"]) == (2, 1, 1)
