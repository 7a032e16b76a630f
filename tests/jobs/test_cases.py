"""Files in the layouts that people publish, from the command line, with their right values."""

import pickle
import re
import zipfile
from pathlib import Path

import pytest
from doc_examples import ROOT

import pymetrics as pm

pytestmark = pytest.mark.usefixtures("cases")

BASE = {"tp": 3, "fp": 1, "fn": 1, "tn": 3, "roc_auc": 0.8125, "average_precision": 0.854167}
TREES = {"average": "macro", "accuracy": 7 / 9, "f1": 0.774603, "roc_auc": 0.879630}


def assert_has(row, expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("line", "differences"),
    [
        ("base.csv --label truth --score p", {"brier": 0.1676, "log_loss": 0.498321}),
        ("flat.jsonl --label truth --positive-label late --score p_late", {}),
        ("nested.json --label truth.code --score model.chances.wet", {}),
        (
            "trials.txt --columns clip,truth,score --label truth --positive-label live "
            "--score score --thresholds 0",
            {"brier": None},
        ),
        ("twice.csv --label outcome --score band --thresholds 4", {"average_precision": 0.830357}),
        (
            "same_name_scores.csv --truth same_name_truth.csv --on part --label rust --score rust",
            {},
        ),
        ("sheet.xlsx --label vrai --score p", {}),
        ("row_names.txt --label vrai --score p", {}),
        ("latin1.csv --encoding cp1252 --label vrai --score p", {}),
    ],
)
def test_scores(command, line, differences):
    [row] = command.rows(f"{line} --save state")
    assert_has(row, BASE | {"fpr": 0.25, "selection_rate": 0.5, "base_rate": 0.5} | differences)
    assert pm.load("state").curve(row["score"]).eer() == 0.25


@pytest.mark.parametrize(
    "model", ["ids.csv --predicted guess", "lists.jsonl --class-scores logits"]
)
def test_three_classes(command, model):
    *classes, macro, weighted = command.rows(f"{model} --label truth")
    assert [(row["class"], row["average"]) for row in classes] == [(c, None) for c in "012"]
    assert [row["precision"] for row in classes] == [1, 2 / 3, 3 / 4]
    assert [row["recall"] for row in classes] == [2 / 3, 2 / 3, 1]
    assert_has(macro, {"class": None, "average": "macro", "f1": 0.774603, "accuracy": 7 / 9})
    assert_has(weighted, {"average": "weighted", "support": 9, "recall": 7 / 9})
    if "logits" in model:
        areas = [8 / 9, 7 / 9, 17 / 18]
        assert [row["roc_auc"] for row in [*classes, macro]] == pytest.approx([*areas, 47 / 54])


def test_a_model_in_each_file(command):
    files = "--model a=two_models_a.csv --model b=two_models_b.csv"
    rows = command.rows(f"{files} --on part --label rust --score p --thresholds 0.4")
    assert [(row["score"], row["roc_auc"]) for row in rows] == [("a", 0.5), ("b", 0.8125)]


@pytest.mark.parametrize(("metric", "gap"), [("recall", 0.5), ("fpr", 0.25)])
def test_a_gap_between_small_groups_is_stated_but_not_passed(command, metric, gap):
    command("evaluate groups.csv --label y --score p --by site --intervals --save state")
    status, _, err = command(f"check state --require gap({metric})<=0.1")
    assert status == 1 and f"may be noise, is {gap}, from site=south to site=north" in err


def test_arrays_paired_by_position(command):
    job = "chances.npy --truth truth.npy --in-order --label truth --class-scores chances"
    assert_has(command.rows(job)[3], TREES)


def test_one_class_against_the_rest(command):
    [row] = command.rows("lists.jsonl --label truth --positive-label 1 --score logits[1]")
    assert row["roc_auc"] == pytest.approx(7 / 9)


def test_hard_predictions(command):
    assert_has(
        command.rows("hard01.csv --label cracked --predicted guess")[0],
        {"class": "0", "precision": 2 / 3, "recall": 1},
    )
    assert command.rows("hard01.csv --label cracked --score guess")[0]["precision"] == 1
    assert command.rows("hard01.csv --label cracked --score guess --positive-label 1")[0]["tp"] == 2


@pytest.mark.parametrize(
    "line",
    [
        "hard01.csv --label cracked --score guess --positive-label 0",
        "ids.csv --label truth --score guess --positive-label 1",
        "ids.csv --label truth --score guess --positive-label 2.0",
        "ids.csv --label truth --score guess --ignore-label 2",
    ],
)
def test_classes_are_not_scores(command, line):
    assert re.search("--predicted.*--thresholds", command.error(line))
    assert len(command.rows(f"{line} --thresholds 0.5")) == 1
    assert len(command.rows(f"{line} --thresholds guess=1")) == 1


def test_whether_scores_are_classes_is_judged_over_all_shards(command):
    job = "--label truth --score guess --positive-label 1"
    Path("a.csv").write_text("truth,guess\n0,2\n1,1\n")
    Path("b.csv").write_text("truth,guess\n2,0\n")
    Path("c.csv").write_text("truth,guess,w\n2,0.5,0\n")
    assert command.rows(f"a.csv {job}")
    assert "--predicted" in command.error(f"a.csv b.csv {job}")
    assert command.rows(f"a.csv b.csv c.csv {job}")


def test_scores_that_rank_backwards(command):
    job = "lower.csv --label hit --score p_value"
    assert command.rows(job)[0]["roc_auc"] == 0.1875  # eight rows could do that by chance
    header, *rows = Path("lower.csv").read_text().splitlines(keepends=True)
    Path("lower.csv").write_text(header + "".join(rows * 10))
    status, out, err = command(f"evaluate {job}")
    assert (status, "0.1875" in out) == (0, True)
    assert re.search("note: for p_value .*negate its column.*--sql", err)


RECIPES = re.findall(
    r"```sh\npymetrics evaluate (--sql .*?)\n```",
    (ROOT / "docs/reference/sql.md").read_text(),
    re.S,
)


NOT_BASE = {
    "clicks.csv": {"roc_auc": 0.765252, "log_loss": 0.190791},
    "draws.csv": {"log_loss": 0.542147},
    "matrix.csv": {"accuracy": 0.75, "f1": 0.758371},
    "printed.csv": TREES,
}


TAGS_AS_SLICES = (
    "--sql \"select unnest(['cat', 'dog']) as tag, unnest([is_cat, is_dog]) as y, "
    "unnest([p_cat, p_dog]) as p from 'pets.csv'\" --label y --score p --by tag"
)


@pytest.mark.parametrize("recipe", [*RECIPES, TAGS_AS_SLICES])
def test_each_recipe_in_the_docs(command, recipe):
    pytest.importorskip("duckdb")
    assert len(RECIPES) == 11
    rows = command.rows(recipe.replace("\\\n", ""))
    chosen = (row for row in rows if row["slice_value"] == "cat" or row.get("average") == "macro")
    expected = next((own for name, own in NOT_BASE.items() if name in recipe), BASE)
    assert_has(next(chosen, rows[0]), expected)


def test_a_joined_label_is_not_scored_against_itself(command):
    pytest.importorskip("duckdb")
    query = "from 'same_name_truth.csv' full join 'same_name_scores.csv' using (part)"
    error = command.error(f'--sql "{query}" --label rust --score rust')
    assert re.search("scored against itself.*--truth", error)


def test_a_full_join_makes_an_unmatched_row_an_error(command):
    pytest.importorskip("duckdb")
    with open("join_scores.csv", "a") as file:
        file.write("i9,0.5\n")
    query = "from 'join_scores.csv' full join 'join_labels.csv' using (item)"
    error = command.error(f'--sql "{query}" --label dent --score p_dent')
    assert re.search(r"the query, row \d, column 'dent': the value is missing", error)


@pytest.mark.parametrize(
    "source",
    [
        "'late.csv'",
        "'late.jsonl'",
        "read_csv_auto('late.csv', header = true /* ) */)",
        "read_csv('late.csv', union_by_name = true)",
        "read_json('late.jsonl', union_by_name = true)",
        "READ_JSON(['late.jsonl'])",
        "'part*.csv'",
        "'part*.parquet'",
    ],
)
def test_a_query_rounds_no_score_that_comes_late(command, source):
    duckdb = pytest.importorskip("duckdb")
    Path("late.csv").write_text("y,p\n" + "1,0\n" * 30_000 + "1,0.75\n")
    Path("late.jsonl").write_text('{"y":1,"p":0}\n' * 30_000 + '{"y":1,"p":0.75}\n')
    for number, score in enumerate([0] * 12 + [0.75] if "part" in source else []):
        Path(f"part{number:02}.csv").write_text(f"y,p\n1,{score}\n")
        duckdb.sql(f"copy (from 'part{number:02}.csv') to 'part{number:02}.parquet'")
    query = f"select *, 'é' as other from {source} -- read_csv("
    rows = command.rows(f'--sql "{query}" --label y --score p --thresholds 0.7,0.8')
    assert [row["tp"] for row in rows] == [1, 0]


def test_mistakes_in_a_query(command):
    pytest.importorskip("duckdb")
    job = "--label truth --score p"
    assert "the query failed: Parser Error" in command.error(f"--sql 'selec 1' {job}")
    assert "gives no rows" in command.error(f"--sql '' {job}")
    late = "select 1 as truth, if(range < 3000000, 0.5, error('late')) as p from range(4000000)"
    assert "late" in command.error(f'--sql "{late}" {job}')
    secret = "create secret (type s3, key_id 'AKIAXX', secret 'hunter22' 'hunter23')"
    assert "hunter" not in command.error(f'--sql "{secret}" {job}')
    Path("grown.csv").write_text("truth,p\n" + "1,0.5\n" * 10 + "truth,p,z\n1,0.5,1\n0,0.2,1\n")
    assert command.error(f"--sql \"from 'grown.csv'\" {job}")
    over_input = f"--sql \"from 'base.csv'\" {job} --out base.csv --force"
    assert "also an input" in command.error(over_input)
    assert command(f"evaluate base.csv --sql 'from t' {job}")[0] == 2


@pytest.mark.parametrize(
    ("line", "way_out"),
    [
        ("ids.csv --label truth --score guess", "--predicted"),
        ("pets.csv --label p_dog --score p_cat", "cut-off.*--sql"),
        ("flat.jsonl --label truth --positive-label late --score key", "--predicted"),
        ("base.csv --label truth --predicted p", "line 2, column 'p'.*--score"),
        ("trials.txt --label truth --score score", "--columns"),
        ("same.txt --label truth --score score", "--columns"),
        ("trials.txt --columns a,b --label a --score b", "2 names, but this row has 3"),
        ("join_scores.csv --label dent --score p_dent", "no column 'dent'.*--sql"),
        ("list_cells.csv --label truth --score chances", "line 2.*lists written as text.*--sql"),
        ("list_cells.csv --label truth --score chances[1]", "written as text.*--sql"),
        ("list_cells.csv --label truth --class-scores chances", "written as text.*--sql"),
        ("lists.jsonl --label logits --score n", "not single values.*--sql"),
        ("lists.jsonl --label truth --score logits", r"logits\[1\].*--class-scores"),
        ("nested.json --label truth.code --score model.wet", "'model.chances.wet'"),
    ],
)
def test_an_error_names_the_way_out(command, line, way_out):
    assert re.search(way_out, command.error(line))


def test_other_formats_are_refused_by_name(command):
    for name in ("a.zip", "a.ods"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.write("base.csv")
    Path("a.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(30))
    Path("a.pkl").write_bytes(pickle.dumps({"y": 1}, 0))
    Path("pickled").write_bytes(pickle.dumps({"y": 1}))
    for name, kind in {
        "a.zip": "ZIP archive; unpack it",
        "a.ods": "spreadsheet.*save it as .xlsx or CSV",
        "a.xls": "spreadsheet.*save it as .xlsx or CSV",
        "a.pkl": "pickle.*Parquet",
        "pickled": "pickle.*Parquet",
    }.items():
        assert re.search(f"{name}: this is a {kind}", command.error(f"{name} --label y --score p"))
    Path("base.csv").rename("text.xls")
    assert_has(command.rows("text.xls --label truth --score p")[0], BASE)


def test_thresholds_for_each_score(command):
    Path("two.csv").write_text("y,a,b,c\n1,0.6,0.6,0.6\n")
    job = "two.csv --label y --score a --score b --score c --thresholds b=0.7,-1"

    def found(line):
        return [(row["score"], row["threshold"], row["tp"]) for row in command.rows(line)]

    of_b = [("b", 0.7, 0), ("b", -1, 1)]
    assert found(f"{job} --save state --out a.html") == [("a", 0.5, 1), *of_b, ("c", 0.5, 1)]
    assert found(f"{job} --thresholds 0.9") == [("a", 0.9, 0), *of_b, ("c", 0.9, 0)]
    assert pm.load("state").counts("b").thresholds.tolist() == [0.7, -1]
    assert "thresholds names 'd'" in command.error(f"{job} --thresholds d=1")
