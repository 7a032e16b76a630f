import copy
import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm
from jobs.samples import OPTIONS, assert_matches_count, predictions, write_shards
from pymetrics._counters.saved.format import pack

TABLE = predictions()
SMALL = pa.table(
    {"y": [1, 0, 1, 1, 0, 0], "p": np.array([7, 6, 5, 4, 3, 2]) / 8, "k": list("aabbbc")}
)
SAVED = Path(__file__).parent.parent / "saved"


def small_report(**options):
    return pm.evaluate(SMALL, label="y", scores="p", by="k", **options)


def test_table():
    rows = small_report().table(min_precision=0.75).to_pylist()
    expected = {
        "score": "p", "slice_by": "", "slice_value": "", "rows": 6, "threshold": 0.5,
        "tp": 2, "fp": 1, "fn": 1, "tn": 2, "precision": 2 / 3, "recall": 2 / 3, "f1": 2 / 3,
        "roc_auc": 7 / 9, "roc_auc_low": 7 / 9, "roc_auc_high": 7 / 9,
        "average_precision": 29 / 36,
        "average_precision_low": 29 / 36, "average_precision_high": 29 / 36,
        "fpr": 1 / 3, "selection_rate": 0.5, "base_rate": 0.5,
        "log_loss": -math.log(7 * 2 * 5 * 4 * 5 * 6 / 8**6) / 6, "brier": 75 / 64 / 6,
        "calibration_ratio": 27 / 8 / 3,
        "best_threshold": 3 / 8, "best_precision": 0.75, "best_recall": 1, "best_flagged": 4,
    }  # fmt: skip
    assert list(rows[0]) == list(expected)
    assert rows[0] == pytest.approx(expected)
    assert [row["slice_value"] for row in rows] == ["", "a", "b", "c"]
    assert all(math.isnan(rows[3][name]) for name in ["recall", "roc_auc", "best_threshold"])


def test_table_keeps_the_order_of_thresholds():
    table = small_report(thresholds=[0.75, 0.5], inclusive=True).table()
    assert table["threshold"].to_pylist() == [0.75, 0.5] * 4
    assert table["recall"].to_pylist()[:6] == pytest.approx([1 / 3, 1, 1, 1, 0, 1])


def test_without_curves_areas_are_bounded():
    report = small_report(curves=False)
    row = report.table().to_pylist()[0]
    assert row["roc_auc"] is row["average_precision"] is None
    assert row["roc_auc_low"] < 7 / 9 < row["roc_auc_high"]
    with pytest.raises(ValueError, match="curves=False"):
        report.curve("p")


def test_lookups_say_what_exists():
    report = small_report()
    for arguments, message in [
        (["q"], r"the scores are \['p'\]"),
        (["p", {"m": 1}], r"but by \[\('k',\)\]"),
        (["p", {"k": "z"}], "no row that was counted"),
    ]:
        with pytest.raises(KeyError, match=message):
            report.counts(*arguments)
    with pytest.raises(ValueError, match="between 0 and 1"):
        report.table(min_precision=90)


def test_merging_shards_gives_the_bytes_of_one_job(tmp_path):
    write_shards(TABLE, tmp_path, 4)
    parts = [pm.evaluate(path, **OPTIONS) for path in sorted(tmp_path.iterdir())]
    before = [part.to_bytes() for part in parts]
    whole = pm.evaluate(tmp_path, **OPTIONS).to_bytes()
    assert sum(parts).to_bytes() == sum(reversed(parts)).to_bytes() == whole
    assert [part.to_bytes() for part in parts] == before


def test_a_file_is_never_counted_twice(tmp_path):
    folder = write_shards(TABLE, tmp_path / "logs", 2)
    (tmp_path / "link").symlink_to(folder)
    shutil.copytree(folder, tmp_path / "copy")
    report = pm.from_bytes(pm.evaluate(folder, **OPTIONS).to_bytes())
    before = report.to_bytes()
    for place in ["logs", "link", "copy"]:
        with pytest.raises(ValueError, match=r"part-1.parquet.*twice"):
            report.merge(pm.evaluate(tmp_path / place / "part-1.parquet", **OPTIONS))
    assert report.to_bytes() == before


def test_equal_files_of_different_partitions_merge(tmp_path):
    days = [write_shards(SMALL, tmp_path / f"day={day}", 1) for day in (1, 2)]
    assert sum(pm.evaluate(day, label="y", scores="p") for day in days).rows == 12


@pytest.mark.parametrize(
    "change", [{"thresholds": [0.4]}, {"max_points": 9}, {"inclusive": True}, {"ignore_label": 5}]
)
def test_unlike_reports_do_not_merge(change):
    with pytest.raises(ValueError, match=f"differ in {next(iter(change))}"):
        small_report().merge(small_report(**change))


def test_round_trips(tmp_path):
    report = pm.evaluate(TABLE, **OPTIONS)
    report.save(tmp_path / "state")
    for other in [
        pm.load(tmp_path / "state"),
        pickle.loads(pickle.dumps(report)),
        copy.copy(report),
    ]:
        assert other.to_bytes() == report.to_bytes()
        assert_matches_count(other, TABLE)
    assert pm.from_bytes(report.empty().to_bytes()).table()["rows"].to_pylist() == [0] * 6


def groups(template, keys):
    counter = pm.PerGroup(template)
    counter.update(SMALL["y"].to_numpy(), SMALL["p"].to_numpy(), groups=keys)
    return counter


def with_counters(*counters):
    def forge(saved):
        for accumulator, counter in zip(saved.parts, counters, strict=False):
            accumulator.parts[0] = counter._dump()

    return forge


def with_keys(keys):
    return with_counters(
        groups(pm.ThresholdCounter([0.5]), keys), groups(pm.CurveCounter(max_points=65_536), keys)
    )


FORGERIES = {
    "other thresholds": lambda saved: saved.arrays.update(thresholds=np.array([0.4])),
    "a counter less": lambda saved: saved.parts.pop(),
    "a counter more": lambda saved: saved.parts.append(saved.parts[-1]),
    "a report for a counter": with_counters(small_report()),
    "fewer rows": with_counters(pm.PerGroup(pm.ThresholdCounter([0.5]))),
    "other slices": with_counters(groups(pm.ThresholdCounter([0.5]), ['"z"'] * 6)),
    "keys of two columns": with_keys(['"a","b"'] * 6),
    "keys that are numbers": with_keys(["1"] * 6),
    "integer keys": with_keys([1] * 6),
    "a setting less": lambda saved: saved.meta["job"].pop("weight"),
    "a numeric column name": lambda saved: saved.meta["job"].update(label=3),
    "a numeric file name": lambda saved: saved.meta.update(files=[[1, "x", "", 9]]),
    "a file twice": lambda saved: saved.meta.update(files=[["a", "x", "", 9], ["a", "y", "", 9]]),
    "a numeric label": lambda saved: saved.meta.update(labels=[1]),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_inconsistent_states_are_refused(forge):
    saved = small_report()._dump()
    assert pm.from_bytes(pack(saved)).rows == 6
    forge(saved)
    with pytest.raises(ValueError, match="inconsistent"):
        pm.from_bytes(pack(saved))


@pytest.mark.parametrize("version", "12")
def test_a_report_saved_earlier_still_loads(version):
    """`small_report().save` wrote it, which is to be repeated only for a new format."""
    report = pm.load(SAVED / version / "report.pym")
    assert report.curve("p").roc_auc() == pytest.approx(7 / 9)
    assert report.counts("p", {"k": "b"}).fn.tolist() == [1]
    expected = without_calibration(small_report()) if version == "1" else small_report()
    assert str(report.table().to_pydict()) == str(expected.table().to_pydict())
    assert report.curve("p", {"k": "b"}) == expected.curve("p", {"k": "b"})


def without_calibration(report):
    """Format 1 has no such sums."""
    saved = report._dump()
    parts = [
        p._replace(meta={"names": ["curve"]}, parts=[p.parts[0], *p.parts[2:]])
        if "calibration" in p.meta["names"]
        else p
        for p in saved.parts
    ]
    return pm.from_bytes(pack(saved._replace(parts=parts)))


def test_a_weighted_report_of_format_1_merges_with_a_new_one():
    i = np.arange(600)
    columns = {"y": i * 7 % 11 < 4, "a": (i * 37 % 601 / 601).astype("f4"), "b": i % 50 - 20.0}
    rows = pa.table(columns | {"w": i % 9 * 0.1, "k": (i % 3).astype(str)})
    options = {"label": "y", "scores": ["a", "b"], "weight": "w", "by": ["k", ("k", "y")]}
    options |= {"thresholds": [0.7, 0.2], "max_points": 16}
    total = pm.load(SAVED / "1" / "weighted-report.pym") + pm.evaluate(rows, **options)
    whole = pm.evaluate(pa.concat_tables([rows, rows]), **options)
    assert str(total.table().to_pydict()) == str(without_calibration(whole).table().to_pydict())
    assert (
        total.table()["brier"].null_count == len(total.table()) > whole.table()["brier"].null_count
    )
    with pytest.raises(ValueError, match=r"counted by version 0\.1\.0"):
        total.calibration("a")


def test_sums_that_branch_keep_their_own_files_and_slices(tmp_path):
    for day in range(3):
        (tmp_path / f"{day}.csv").write_text(f"y,p,k\n1,0.5,{day}\n")
    a, b, c = (
        pm.evaluate(path, label="y", scores="p", by="k") for path in sorted(tmp_path.iterdir())
    )
    with_b, with_c = a + b, a + c
    assert (with_c + b).to_bytes() == (with_b + c).to_bytes()
    assert [len(report.files) for report in (a, with_b, with_c)] == [1, 2, 2]
    assert with_c.table()["slice_value"].to_pylist() == ["", "0", "2"]
