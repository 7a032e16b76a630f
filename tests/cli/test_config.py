"""Options from a TOML file."""

from pathlib import Path

import pytest

import pymetrics as pm

SETTINGS = """
[evaluate]
files = ["rows.csv"]
label = "y"
score = ["p"]
baseline = "q"
by = ["k", ["k", "split"]]
where = {split = ["a", "b"]}
thresholds = [-1, 0.3]
metrics = ["recall", "roc_auc"]
margin = {recall = 0.01}
inclusive = true
from_logits = false
max-points = 100
save = "state.pym"

[check]
state = "state.pym"
require = ["roc_auc>=0.99"]
overall-only = true
"""
LINE = (
    "job/rows.csv --label y --score p --baseline q --by k --by k,split --where split=a "
    "--where split=b --thresholds -1,0.3 --metrics recall,roc_auc --margin recall=0.01 "
    "--inclusive --max-points 100 --save typed.pym"
)


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    lines = (
        f"{n % 2},{n * 7 % 10 / 10},{n * 3 % 10 / 10},{n % 3},{'abc'[n % 5 % 3]}" for n in range(90)
    )
    Path("job/rows.csv").write_text("\n".join(["y,p,q,k,split", *lines]))
    Path("job/launch.toml").write_text(SETTINGS)


def test_it_gives_what_the_command_line_gives_with_paths_beside_the_file(command):
    assert command("evaluate --config job/launch.toml")[:2] == command(f"evaluate {LINE}")[:2]
    assert Path("job/state.pym").read_bytes() == Path("typed.pym").read_bytes()
    assert command("check --config job/launch.toml")[0] == 3
    assert command("check --config job/launch.toml --require roc_auc>=0.01")[0] == 0


def test_the_command_line_wins(command):
    Path("other.csv").write_text("y,p,q,k,split\n1,0.9,0.1,0,a\n0,0.2,0.3,1,b\n")
    status, *_ = command("evaluate other.csv --config job/launch.toml --by split --exact --save s")
    assert (status, pm.load("s").rows, pm.load("s").by) == (0, 2, (("split",),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[evaluate]\nlable = 'y'", "[evaluate] has no option 'lable'; try 'label'"),
        ("label = 'y'", "'label' is outside the tables"),
        ("[evalute]", "'evalute' is outside the tables"),
        ("[check]", "it has no table [evaluate]"),
        ("[evaluate]\nintervals = 'no'", "intervals must be true or false"),
        ("[evaluate]\nlabel = y", "line 2"),
    ],
)
def test_a_bad_file_is_named(command, text, cause):
    Path("bad.toml").write_text(text)
    status, _, error = command("evaluate --config bad.toml")
    assert (status, "bad.toml: " in error, cause in error) == (2, True, True)
