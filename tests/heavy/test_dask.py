"""Jobs on a real Dask cluster of two worker processes."""

import os
import signal
import subprocess
import sys
from datetime import date
from decimal import Decimal
from functools import partial

import clusters
import dask
import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from jobs.samples import (
    CLASS_OPTIONS,
    JOB_OF_EACH_TASK,
    OPTIONS,
    RANKING_OPTIONS,
    TAG_JOBS,
    assert_matches_count,
    assert_same_with_examples,
    class_predictions,
    predictions,
    ranked_items,
    rows_of_every_task,
    searched,
    tagged_rows,
    two_models,
    write_shards,
)

import pymetrics as pm
import pymetrics.dask
from pymetrics._io.stores.finding import find_files
from pymetrics._jobs.engine import distributed as cluster
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.tasks.registry import task_of

TABLE = predictions(40_000)


@pytest.fixture(scope="module")
def client():
    # The scheduler serves HTTP even with the dashboard off, so that gets an address too.
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local) as connected,
    ):
        yield connected


@pytest.fixture
def logs(tmp_path):
    return write_shards(TABLE, tmp_path / "logs", 23)


def test_files(client, logs):
    report = pymetrics.dask.evaluate(logs, **OPTIONS)
    assert_matches_count(report, TABLE)
    assert report.to_bytes() == pm.evaluate(logs, **OPTIONS).to_bytes()


def test_one_large_file_is_shared_out(client, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_LEAST_SHARE_BYTES", 1)
    path = tmp_path / "large.parquet"
    pq.write_table(pa.concat_tables([TABLE] * 60), path, row_group_size=400_000)
    assert len(cluster.plan_tasks(find_files([path]), task_of(make_job(**OPTIONS)).columns, 2)) == 4
    expected = pm.evaluate(path, **OPTIONS)
    assert pymetrics.dask.evaluate(path, **OPTIONS).to_bytes() == expected.to_bytes()


def test_dataframe(client):
    frame = dd.from_pandas(TABLE.to_pandas().set_index("day"), npartitions=9)
    report = pymetrics.dask.evaluate(frame, **OPTIONS)
    assert report.to_bytes() == pm.evaluate(TABLE, **OPTIONS).to_bytes()


def test_empty_partitions(client):
    frame = dd.from_pandas(TABLE.to_pandas().assign(row=range(len(TABLE))), npartitions=9)
    report = pymetrics.dask.evaluate(frame[frame.row < 5000], **OPTIONS)
    assert report.to_bytes() == pm.evaluate(TABLE[:5000], **OPTIONS).to_bytes()


def test_a_worker_killed_mid_job_changes_nothing(client, logs, tmp_path):
    marker = tmp_path / "killed"

    class KillOnce(WorkerPlugin):
        """Kills the first worker to finish counting a task, whose result is lost with it."""

        def transition(self, key, start, finish, **_):
            if finish == "memory" and "count_shares" in str(key):
                try:
                    with open(marker, "x") as file:
                        file.write(str(os.getpid()))
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    workers = set(client.run(os.getpid).values())
    client.register_plugin(KillOnce(), name="kill")
    report = pymetrics.dask.evaluate(logs, **OPTIONS)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("kill")
    assert int(marker.read_text()) in workers - set(client.run(os.getpid).values())
    assert_matches_count(report, TABLE)


def test_a_bad_value_comes_back_with_its_place(client, logs):
    (logs / "bad.csv").write_text("y,a,b,w,country,day\n1,0.5,,1,DE,9\n")
    with pytest.raises(ValueError, match=r"bad.csv, line 2, column 'b': the value is empty"):
        pymetrics.dask.evaluate(logs, **OPTIONS)


def test_progress_adds_up(client, logs):
    steps, found = [], find_files([logs])
    job = pm.evaluate(TABLE, **OPTIONS)._job
    report = pymetrics.dask._evaluate_files(found, job, lambda *step: steps.append(step))
    assert sum(rows for rows, _ in steps) == report.rows
    assert sum(size for _, size in steps) == sum(file.size for file in found)


def test_command_line(client, logs):
    command = [sys.executable, "-m", "pymetrics", "evaluate", "logs", "--label", "y"]
    command += ["--score", "a", "--by", "country", "--format", "csv"]
    here = subprocess.check_output(command, cwd=logs.parent)
    tasks_before = client.cluster.scheduler.n_tasks
    command += ["--scheduler", client.scheduler.address]
    assert subprocess.check_output(command, cwd=logs.parent) == here
    assert client.cluster.scheduler.n_tasks > tasks_before


def test_clustered_scores_are_refined_with_the_bits_of_one_machine(client, tmp_path):
    labels, scores = clusters.near_a_prior(rows=600_000)
    table = pa.table({"y": labels, "p": scores, "k": np.arange(len(labels)) % 2})
    options = {"label": "y", "scores": "p", "by": "k"}
    expected = pm.evaluate(table, **options)
    assert expected.curve("p").roc_auc() == pytest.approx(
        pm.count(labels, scores).roc_auc(), abs=1e-4
    )
    frame = dd.read_parquet(write_shards(table, tmp_path, 6))
    assert pymetrics.dask.evaluate(frame, **options).to_bytes() == expected.to_bytes()
    assert pymetrics.dask.evaluate(tmp_path, **options).table() == expected.table()


def test_typed_slices_are_those_of_one_machine(client, tmp_path):
    columns = {
        "flag": [True, None, False, True],
        "count": [1, None, 2, 1],
        "day": [date(2024, 1, 2), None, date(2024, 1, 3), date(2024, 1, 2)],
        "wait": pa.array([1, 2, None, 1], pa.duration("s")),
        "time": pa.array([1, 2, None, 1], pa.timestamp("ms", "UTC")),
        "price": [Decimal("1.50"), None, Decimal("2.00"), Decimal("1.50")],
        "share": pa.array([0.1, 1e-4, None, 0.1], pa.float32()),
    }
    write_shards(pa.table({"y": [0, 1, 0, 1], "p": [0.5] * 4, **columns}), tmp_path, 2)
    options = {"label": "y", "scores": "p", "by": list(columns)}
    expected = pm.evaluate(tmp_path, **options).table()["slice_value"].to_pylist()
    for source in (tmp_path, dd.read_parquet(tmp_path)):
        assert (
            pymetrics.dask.evaluate(source, **options).table()["slice_value"].to_pylist()
            == expected
        )


def test_classes_have_the_bits_of_one_machine(client, tmp_path):
    table = class_predictions()
    folder = write_shards(table, tmp_path, 5)
    for options in (CLASS_OPTIONS, {"label": "y", "predicted": "guess", "bins": {"w": [1]}}):
        on_dask = pymetrics.dask.evaluate(folder, **options)
        assert on_dask.to_bytes() == pm.evaluate(folder, **options).to_bytes()


def test_missing_values_have_the_bits_of_one_machine(client, tmp_path):
    labels, guesses = np.random.default_rng(0).choice(np.array(["a", "b", None]), (2, 3000))
    folder = write_shards(pa.table({"y": labels, "guess": guesses}), tmp_path, 5)
    options = {"label": "y", "predicted": "guess", "skip_missing": True, "abstain": "null"}
    on_dask = pymetrics.dask.evaluate(folder, **options)
    assert on_dask.skipped == labels.tolist().count(None)
    assert on_dask.to_bytes() == pm.evaluate(folder, **options).to_bytes()
    with pytest.raises(TypeError, match="join the DataFrames first"):
        pymetrics.dask.evaluate(folder, truth=folder, on="id", **options)


def test_classes_as_scores_are_found_across_tasks(client, tmp_path):
    write_shards(pa.table({"y": [0, 1, 2], "p": [2, 0, 1]}), tmp_path, 3)
    with pytest.raises(ValueError, match="--predicted"):
        pymetrics.dask.evaluate(tmp_path, label="y", scores="p", positive_label=1)


def test_intervals_have_the_bits_of_one_machine(client, tmp_path):
    options = {"label": "y", "scores": "new", "baseline": "old", "by": "k", "unit": "user"}
    rows = two_models()
    on_dask = pymetrics.dask.evaluate(dd.from_pandas(rows.to_pandas(), npartitions=9), **options)
    assert on_dask.to_bytes() == pm.evaluate(rows, **options).to_bytes()


def test_a_shuffle_brings_each_query_together(client, tmp_path):
    items = ranked_items(3000)
    rows = items.take(np.random.default_rng(0).permutation(len(items)))
    expected = pm.evaluate(items, **RANKING_OPTIONS)
    frame = dd.from_pandas(rows.to_pandas(), npartitions=5)
    assert pymetrics.dask.evaluate(frame, **RANKING_OPTIONS).to_bytes() == expected.to_bytes()
    logs = write_shards(rows, tmp_path / "logs", 7)
    assert pymetrics.dask.evaluate(logs, **RANKING_OPTIONS).table() == expected.table()
    with pytest.raises(ValueError, match=r"parquet, row \d+, column 'new': a query has one slice"):
        pymetrics.dask.evaluate(logs, **RANKING_OPTIONS | {"by": "new"})


def test_settings_from_rows_and_found_slices(client, tmp_path):
    rows, options = searched()
    shards = write_shards(rows, tmp_path / "rows", 5)
    expected = pm.evaluate(shards, **options)
    assert len(expected.found_slices())
    assert pm.dask.evaluate(shards, **options).to_bytes() == expected.to_bytes()
    found = pm.dask.evaluate(dd.read_parquet(shards), **options).found_slices()
    assert found == expected.found_slices()


def test_thresholds_are_chosen_on_a_frame(client):
    rows, options = two_models(), {"label": "y", "scores": "new", "choose": "f1"}
    test, other = (dd.from_pandas(own.to_pandas(), npartitions=2) for own in (rows, rows[::3]))
    expected = pm.evaluate(rows, **options, choose_on=rows[::3]).to_bytes()
    assert pm.dask.evaluate(test, **options, choose_on=other).to_bytes() == expected
    assert "flatters" in str(pm.dask.evaluate(test, **options, choose_on=test))


@pytest.mark.parametrize("options", TAG_JOBS)
def test_labels_and_means(client, tmp_path, options):
    logs = write_shards(tagged_rows(), tmp_path / "logs", 5)
    report = pymetrics.dask.evaluate(logs, **options)
    assert report.to_bytes() == pm.evaluate(logs, **options).to_bytes()


@pytest.mark.parametrize("job", JOB_OF_EACH_TASK)
def test_examples_filters_and_means_over_slices(client, tmp_path, job, rng):
    rows = rows_of_every_task(rng)
    shuffled = rows.take(rng.permutation(len(rows)))
    with dask.config.set({"dataframe.convert-string": False}):  # or older Dask prints the lists
        for source in (write_shards(shuffled, tmp_path, 5), dd.read_parquet(tmp_path)):
            assert_same_with_examples(partial(pymetrics.dask.evaluate, source), rows, job)
