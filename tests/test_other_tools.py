"""The guide's commands for other tools' files, on invented values in those tools' layouts."""

import json
import re
from math import log, log2
from pathlib import Path

import pytest
from doc_examples import ROOT, commands

_, *PIECES = re.split(
    r"^## (.*)", (ROOT / "docs" / "guide" / "other-tools.md").read_text("utf-8"), flags=re.M
)
COMMANDS = dict(zip(PIECES[::2], map(commands, PIECES[1::2]), strict=True))

# In query 1 the one retrieved relevant item is second, and another is missed. Query 2 is perfect.
RUN = "1 Q0 d1 1 9.5 bm25\n1 Q0 d2 2 7.0 bm25\n2 Q0 d3 1 4.0 bm25\n2 Q0 d1 2 3.5 bm25\n"
NDCG = (2 / log2(3) / (2 + 1 / log2(3)) + 1) / 2

HARNESS = [
    {"doc_id": n, "doc": {"question": "?"}, "filter": name, "exact_match": float(n < right)}
    for name, right in (("strict-match", 1), ("flexible-extract", 3))
    for n in range(4)
]
INSPECT = {
    "status": "success",
    "results": {"scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.625}}}]},
    "samples": [
        {"id": n // 2, "epoch": 1 + n % 2, "scores": {"match": {"value": grade}}}
        for n, grade in enumerate("CCIP")
    ],
}
HELM = [
    {
        "instance_id": f"id{n}",
        "stats": [
            {"name": {"name": "num_prompt_tokens", "split": "test"}, "count": 1, "mean": 30.0},
            {"name": {"name": "exact_match", "split": "test"}, "count": 1, "mean": float(n > 0)},
        ],
    }
    for n in range(4)
]

# By section: its files, and what each of its commands gives for all rows.
CASES = {
    "TREC": (
        {"run.txt": RUN, "qrels.txt": "1 0 d1 0\n1 0 d2 2\n1 0 d9 1\n2 0 d3 1\n"},
        [{"map": 0.625, "ndcg@10": NDCG, "mrr": 0.75}],
    ),
    "BEIR": (
        {
            "run.txt": RUN,
            "qrels/test.tsv": "query-id\tcorpus-id\tscore\n1\td2\t2\n1\td9\t1\n2\td3\t1\n",
        },
        [{"ndcg@10": NDCG, "recall@100": 0.75}],
    ),
    "Kaggle": (
        {
            "submission.csv": "id,target\n4,0.9\n3,0.4\n2,0.6\n1,0.1\n",
            "solution.csv": "id,target,Usage\n1,0,Public\n2,0,Private\n3,1,Public\n4,1,Private\n",
            "class_submission.csv": "id,cat,dog,owl\n3,.5,.25,.25\n2,.25,.5,.25\n1,.5,.25,.25\n",
            "class_solution.csv": "id,cat,dog,owl\n1,1,0,0\n2,0,1,0\n3,0,0,1\n",
        },
        [{"roc_auc": 0.75}, {"accuracy": 2 / 3, "log_loss": log(2 * 2 * 4) / 3}],
    ),
    "lm-evaluation-harness": (
        {"samples_gsm8k_2025-01-01T12-00-00.jsonl": "\n".join(map(json.dumps, HARNESS))},
        [{"rows": 4, "mean": 0.25}],
    ),
    "Inspect": ({"log.json": json.dumps(INSPECT, indent=2)}, [{"mean": 0.5}, {"mean": 0.625}]),
    "HELM": ({"per_instance_stats.json": json.dumps(HELM, indent=2)}, [{"rows": 4, "mean": 0.75}]),
    "PyCaret": (
        {
            "predicted.csv": "target,prediction_label,prediction_score_0,prediction_score_1\n"
            "0,0,0.9,0.1\n0,1,0.4,0.6\n1,0,0.6,0.4\n1,1,0.1,0.9\n"
        },
        [{"roc_auc": 0.75}, {"accuracy": 0.5}],
    ),
}


def test_every_section_with_a_command_has_a_case():
    assert {tool for tool, lines in COMMANDS.items() if lines} == set(CASES)


@pytest.mark.parametrize("tool", CASES)
def test_the_commands_give_the_right_values(command, tool, tmp_path, monkeypatch):
    if any("--sql" in line for line in COMMANDS[tool]):
        pytest.importorskip("duckdb")
    monkeypatch.chdir(tmp_path)
    files, results = CASES[tool]
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    for line, expected in zip(COMMANDS[tool], results, strict=True):
        status, out, err = command(f"{line} --format json")
        assert status == 0, err
        row = json.loads(out)[0]
        assert {name: row[name] for name in expected} == pytest.approx(expected)
