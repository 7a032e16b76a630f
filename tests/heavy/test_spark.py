"""Jobs on a real Spark with two local executor threads. Needs Java."""

import sys
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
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
from pyspark import TaskContext
from pyspark.sql import SparkSession, functions

import pymetrics as pm
import pymetrics.spark
from pymetrics._jobs.accumulate.swept_curves import MOST_KEPT_ROWS

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

TABLE = predictions(40_000)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            # Far below the size of the rows, which therefore cannot be reaching the driver.
            "spark.driver.maxResultSize": "400k",
        }
        # Two threads, and two attempts at each task.
        session = SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def frame(spark, tmp_path):
    return spark.read.parquet(str(write_shards(TABLE, tmp_path, 4)))


def test_same_bits_as_one_machine(frame):
    report = pymetrics.spark.evaluate(frame.repartition(35), **OPTIONS)
    assert_matches_count(report, TABLE)
    assert report.to_bytes() == pm.evaluate(TABLE, **OPTIONS).to_bytes()


def test_a_retried_task_counts_once(frame, tmp_path):
    marker = tmp_path / "_failed"

    def fail_after_the_rows(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0:
            marker.touch()
            raise RuntimeError("the first attempt fails")

    report = pymetrics.spark.evaluate(
        frame.mapInArrow(fail_after_the_rows, frame.schema), **OPTIONS
    )
    assert marker.exists()
    assert_matches_count(report, TABLE)


def test_without_a_task_context(spark):
    def as_on_databricks(batches):
        TaskContext._setTaskContext(None)
        return batches

    class WithoutContext:
        """A DataFrame whose Python tasks have no `TaskContext`."""

        def __init__(self, frame):
            self.frame = frame

        def __getattr__(self, name):
            found = getattr(self.frame, name)
            if name in ("columns", "collect"):
                return found
            return lambda *arguments: WithoutContext(found(*arguments))

        def mapInArrow(self, task, schema):
            return WithoutContext(
                self.frame.mapInArrow(lambda batches: task(as_on_databricks(batches)), schema)
            )

    local = WithoutContext(spark.createDataFrame(TABLE[:3000].to_pandas()))
    assert_matches_count(pymetrics.spark.evaluate(local, **OPTIONS), TABLE[:3000])

    # Intervals know a row by its position, which a small partition's number would shift.
    few, options = TABLE[:300], {"label": "y", "scores": "a", "intervals": True}
    local = WithoutContext(spark.createDataFrame(few.to_pandas()))
    assert pymetrics.spark.evaluate(local, **options).rows == 300


def test_awkward_column_names(frame):
    renamed = frame.select("y", functions.col("a").alias("model.v`2"))
    options = {"label": "Y", "scores": "model.v`2", "curves": False}
    report = pymetrics.spark.evaluate(renamed, **options)
    rows = pa.table({"y": TABLE["y"], "model.v`2": TABLE["a"]})
    assert report.to_bytes() == pm.evaluate(rows, **options).to_bytes()


def test_errors_are_those_of_one_machine(frame):
    with pytest.raises(ValueError, match=r"^partition \d+, row \d+, column 'b': .* missing"):
        pymetrics.spark.evaluate(frame.withColumn("b", functions.expr("nullif(b, 0.5)")), **OPTIONS)
    with pytest.raises(ValueError, match="no column 'w'; the columns are"):
        pymetrics.spark.evaluate(frame.drop("w"), **OPTIONS)
    with pytest.raises(ValueError, match="there are no rows"):
        pymetrics.spark.evaluate(frame.where("day > 99"), **OPTIONS)


def test_clustered_scores_are_refined_with_the_bits_of_one_machine(spark, tmp_path):
    # Too many to be kept as rows; evenly spaced, so that their cells pack into the driver's limit.
    steps = np.arange(MOST_KEPT_ROWS // 2 + 10_000)
    scores = np.append(steps / 2**18, 0.3 + steps / 2**50)
    labels = np.random.default_rng(0).random(len(scores)) < np.tile(steps / len(steps), 2)
    table = pa.table({"y": labels, "p": scores})
    frame = spark.read.parquet(str(write_shards(table, tmp_path, 4))).repartition(18)
    report = pymetrics.spark.evaluate(frame, label="y", scores="p")
    assert report.to_bytes() == pm.evaluate(table, label="y", scores="p").to_bytes()
    assert report.curve("p").roc_auc() == pytest.approx(
        pm.count(labels, scores).roc_auc(), abs=1e-4
    )


def test_classes_and_nested_fields(spark, tmp_path):
    table = class_predictions()
    frame = spark.read.parquet(str(write_shards(table, tmp_path, 3)))
    options = CLASS_OPTIONS | {"label": "truth.y", "max_points": 64}
    nested = frame.withColumn("truth", functions.struct("y")).drop("y")
    expected = pm.evaluate(table.rename_columns({"y": "truth.y"}), **options)
    assert pymetrics.spark.evaluate(nested, **options).to_bytes() == expected.to_bytes()


def test_intervals_have_the_bits_of_one_machine(spark, tmp_path):
    options = {"label": "y", "scores": "new", "baseline": "old", "by": "k", "unit": "user"}
    rows = two_models()[::2]  # whose state, with its finer blocks, fits the driver's limit
    frame = spark.read.parquet(str(write_shards(rows, tmp_path, 3))).repartition(7)
    expected = pm.evaluate(rows, **options)
    assert pymetrics.spark.evaluate(frame, **options).to_bytes() == expected.to_bytes()


def test_a_shuffle_brings_each_query_together(spark, tmp_path):
    items = ranked_items(12_000)
    rows = items.take(np.random.default_rng(0).permutation(len(items)))
    frame = spark.read.parquet(str(write_shards(rows, tmp_path, 4)))
    report = pymetrics.spark.evaluate(frame, **RANKING_OPTIONS)
    assert report.to_bytes() == pm.evaluate(items, **RANKING_OPTIONS).to_bytes()


def test_settings_from_rows_and_found_slices(spark, tmp_path):
    rows, options = searched()
    report = pm.spark.evaluate(spark.read.parquet(str(write_shards(rows, tmp_path, 2))), **options)
    assert len(report.found_slices())
    assert report.to_bytes() == pm.evaluate(rows, **options).to_bytes()


def test_thresholds_are_chosen_on_a_frame(spark, tmp_path):
    rows, options = two_models(), {"label": "y", "scores": "new", "choose": "f1"}
    frame = spark.read.parquet(str(write_shards(rows, tmp_path, 2)))
    report = pm.spark.evaluate(frame, **options, choose_on=frame.where("k = 'a'"))
    expected = pm.evaluate(rows, **options, choose_on=rows.filter(rows["k"].to_numpy() == "a"))
    assert report.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize("options", TAG_JOBS)
def test_labels_and_means(spark, tmp_path, options):
    frame = spark.read.parquet(str(write_shards(tagged_rows(), tmp_path, 3)))
    report = pymetrics.spark.evaluate(frame, **options)
    assert report.to_bytes() == pm.evaluate(tagged_rows(), **options).to_bytes()


@pytest.mark.parametrize("job", JOB_OF_EACH_TASK)
def test_examples_filters_and_means_over_slices(spark, tmp_path, job, rng):
    rows = rows_of_every_task(rng)
    frame = spark.read.parquet(str(write_shards(rows.take(rng.permutation(900)), tmp_path, 3)))
    assert_same_with_examples(partial(pymetrics.spark.evaluate, frame), rows, job)
