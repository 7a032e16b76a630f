"""Each option that an error names is taken by that job, and mends what the error is about."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
JOBS = {
    "binary": "--label y --score p",
    "predicted": "--label kind --predicted guess",
    "class scores": "--label y --class-scores q,p",
    "multilabel": "--label y,z --class-scores p,q",
    "ranking": "--label y --score p --query query",
    "mean": "--value p",
}
LABELS = {
    "binary": "y",
    "predicted": "kind",
    "class scores": "y",
    "multilabel": "z",
    "ranking": "y",
}
FOR_MISSING = {"--skip-missing": "--skip-missing", "--abstain": "--abstain null"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path="rows.csv", **changed):
    """The last row has the changed values."""
    rows = [
        {"y": at % 2, "z": at % 3 // 2, "p": 0.2 + at % 2 / 2, "q": 0.8 - at % 2 / 2, "w": 1}
        | {"kind": "ab"[at % 2], "guess": "ab"[at % 2], "query": at // 4}
        for at in range(24)
    ]
    rows[-1] |= changed
    lines = [rows[0], *(row.values() for row in rows)]
    Path(path).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def follow(command, job, remedies):
    """Returns the options that were named. A remedy adds to the job, or is a whole job."""
    error = command.error(f"rows.csv {job}")
    named = set(re.findall(r"--[a-z-]+", error)) - {"--sql"}
    for option in named:
        remedy = remedies[option]
        line = f"{job} {remedy}" if remedy.startswith("--") else remedy.removeprefix("only ")
        status, _, again = command(f"evaluate rows.csv {line}")
        assert status == 0, (error, again)
    return named


@pytest.mark.parametrize("spelling", ["", "NA", "nan"])
@pytest.mark.parametrize("task", JOBS)
def test_a_missing_prediction(command, task, spelling):
    write(**{"guess" if task == "predicted" else "p": spelling})
    named = follow(command, JOBS[task], FOR_MISSING | {"--classes": f"--classes a,b,{spelling}"})
    assert "--skip-missing" in named
    assert ("--abstain" in named) == (task in ("predicted", "mean"))


@pytest.mark.parametrize("task", LABELS)
def test_a_missing_label(command, task):
    write(**{LABELS[task]: ""})
    assert follow(command, JOBS[task], FOR_MISSING) == (
        set() if task == "ranking" else {"--skip-missing"}
    )


@pytest.mark.parametrize("task", JOBS)
def test_a_missing_weight_cannot_be_skipped(command, task):
    write(w="")
    assert follow(command, f"{JOBS[task]} --weight w", {}) == set()


@pytest.mark.parametrize(
    ("job", "changed", "remedies"),
    [
        (
            JOBS["binary"],
            {"y": 2},
            {
                "--positive-label": "--positive-label 1",
                "--ignore-label": "--ignore-label 2",
                "--predicted": "only --label y --predicted z",
            },
        ),
        (
            "--value guess",
            {},
            {
                "--positive-label": "--positive-label a",
                "--value": "--positive-label a",
                "--predicted": "only --label kind --predicted guess",
            },
        ),
        ("--label kind --class-scores q,p", {}, {"--classes": "--classes a,b"}),
        ("--label kind --predicted y", {}, {"--classes": "--classes a,b"}),
        (
            "--label y --predicted p",
            {},
            {"--score": f"only {JOBS['binary']}", "--classes": "--classes 0,1,0.2,0.7"},
        ),
        (
            f"{JOBS['class scores']} --metrics log_loss",
            {"p": 3},
            {"--from-logits": "--from-logits"},
        ),
        (
            f"{JOBS['mean']} --label y",
            {},
            {
                "--value": f"only {JOBS['mean']}",
                "--label": f"only {JOBS['mean']}",
                "--score": f"only {JOBS['binary']}",
                "--predicted": "only --label y --predicted z",
            },
        ),
        (
            f"{JOBS['binary']} --task ranking",
            {},
            {"--query": "--query query"},
        ),
        (
            f"{JOBS['multilabel']} --metrics cost",
            {},
            {"--choose": "--choose cost:fn=2,fp=1"},
        ),
    ],
)
def test_other_slips(command, job, changed, remedies):
    write(**changed)
    assert follow(command, job, remedies) == {*remedies}


@pytest.mark.parametrize(
    ("job", "rule", "evaluating", "checking"),
    [
        ("binary", "--require recall>0.1", "--intervals", "--overall-only"),
        ("predicted", "--against old --max-drop recall=0.1", "--intervals", "--overall-only"),
        ("multilabel", "--against old --max-drop f1=0.1", "--intervals", "--overall-only"),
    ],
)
def test_the_gates_refusals(command, job, rule, evaluating, checking):
    write()
    header, rows = Path("rows.csv").read_text().split("\n", 1)
    Path("rows.csv").write_text(f"{header}\n{rows * 10}")

    def check(evaluate_with="", check_with=""):
        sliced = "--by w" if job == "binary" else ""
        for name in ("old", "new"):
            command(f"evaluate rows.csv {JOBS[job]} {sliced} {evaluate_with} --save {name}")
        return command(f"check new {rule} {check_with}")

    assert set(re.findall(r"--[a-z-]+", check()[2])) == {evaluating, checking}
    assert check(evaluate_with=evaluating)[0] == check(check_with=checking)[0] == 0


CONVERSIONS = re.findall(
    r"^\| (?!To)[A-Z].* \| `(.*)` \|$",
    (ROOT / "docs/reference/sql.md")
    .read_text()
    .partition("## Converting")[2]
    .partition("\n## ")[0],
    re.M,
)


def test_the_conversions_that_errors_point_to(command):
    pytest.importorskip("duckdb")
    Path("rows.csv").write_text(
        "y,grade,logit,distances,day,answer\n"
        '1,good,900,"[3, 1]",31.01.2024,"{""score"": 0.25}"\n'
        '0,fair,0,"[1, 2]",01.02.2024,"{""score"": 0.75}"\n'
    )
    expected = [
        ("--value x", "mean", 0.75),
        ("--value x", "mean", 0.5),
        ("--value x", "mean", 0.75),
        ("--value x", "mean", 11),
        ("--label y --class-scores x", "accuracy", 1),
        ("--value y --bins x=month", "slice_value", "2024-02"),
        ("--value x", "mean", 0.5),
    ]
    for expression, (job, column, value) in zip(CONVERSIONS, expected, strict=True):
        query = f"select *, {expression} as x from 'rows.csv'"
        assert command.rows(f'--sql "{query}" {job}')[-1][column] == value, expression
