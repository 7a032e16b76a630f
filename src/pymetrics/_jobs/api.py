"""`evaluate`: a whole job in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pymetrics._counters.counters import DEFAULT_POINTS
from pymetrics._inputs.options import Label
from pymetrics._jobs.option_values import By, Names
from pymetrics._jobs.options import PAIRING
from pymetrics._jobs.patterns import completed
from pymetrics._jobs.report import Report
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.spec import DEFAULT_LEVEL
from pymetrics._runtime.extras import require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def evaluate(
    source: Any,
    *,
    label: Names | None = None,
    scores: Names | None = None,
    predicted: Names | None = None,
    class_scores: Names | Mapping[str, Names] | None = None,
    values: Names | None = None,
    query: str | None = None,
    relevant_from: float | None = None,
    ascending: bool = False,
    skip_empty_queries: bool = False,
    better: str | None = None,
    task: str | None = None,
    metrics: Names | None = None,
    from_logits: bool = False,
    classes: Sequence[str | int] | int | None = None,
    weight: str | None = None,
    where: Mapping[str, Any] | Names | None = None,
    by: By = None,
    mean_over: str | None = None,
    bins: Mapping[str, ArrayLike | str] | None = None,
    thresholds: ArrayLike | Mapping[str, ArrayLike] | None = None,
    curves: bool = True,
    max_points: int | None = DEFAULT_POINTS,
    inclusive: bool = False,
    positive_label: Label | None = None,
    ignore_label: Label | None = None,
    skip_missing: bool = False,
    abstain: Label | None = None,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    truth: Any = None,
    on: Names | Mapping[str, str] | None = None,
    in_order: bool = False,
    truth_columns: Sequence[str] | None = None,
    intervals: bool = False,
    level: float = DEFAULT_LEVEL,
    unit: str | None = None,
    baseline: str | None = None,
    margin: Mapping[str, float] | None = None,
    choose: str | None = None,
    choose_on: Any = None,
    find_slices: Names | None = None,
    examples: int | None = None,
    show: Names | None = None,
) -> Report:
    """Count files or a table of any size, in chunks, for each model and slice.

    `source` is a file, folder, glob, URL or list of them (Parquet, Arrow IPC, CSV, JSON, NumPy or
    Excel, also compressed or hive-partitioned), or a table that exports an Arrow stream, as pandas,
    Polars and DuckDB do. `columns` names those of a file without a header, and `encoding` is that
    of text files. In a column's name, `a.b` is a nested field and `a[0]` a list's first item.

    The models are columns of `scores`, counted at `thresholds`: a list, [0.5] by default, or a list
    for each score. Or else they are columns of `predicted` classes, and `class_scores`: for each
    name, a column of lists or a column for each of `classes`. Without `classes`, labels are
    positions. The kind of model decides the `task`, unless that is named: "multiclass" also takes
    one-hot labels, and "regression" scores that estimate a number. With `from_logits`, scores go
    through a sigmoid, and class scores through a softmax.

    If `label` is a list, a row may have several labels: it names a 0/1 column for each, or one
    column of lists, and `thresholds` may give each label its own. In `label` and `class_scores`,
    "p_*" names several columns, and what `*` matches is each one's class.

    With `query`, `scores` rank the rows that share its value, highest first unless `ascending`, and
    each metric is a mean over the queries. The label is a grade, relevant above 0 or else from
    `relevant_from`. A query without a relevant item scores 0, unless `skip_empty_queries` is set.
    With `task="ranking"` and `predicted`, each row is a query, and both columns are lists of ids.

    Columns of `values` are already graded: they need no `label`, and the job gives their means.
    `better` says whether "higher" or "lower" is. With a `positive_label`, that grade is 1 and any
    other 0. With `query`, the rows that share its value are samples of one question.

    `truth` is a second source, which holds the label; `truth_columns` names its columns if it has
    no header. A `source` that is a dict has a model in each source, under one column name. Rows
    pair by the key columns `on`, or by position with `in_order`. As a dict, `on` gives each key's
    name in the truth.

    `where` keeps only some rows: {"split": "test"}, or texts such as "split!=train".

    `skip_missing` leaves out, for every model, a row whose label or any prediction is missing. The
    predicted class `abstain`, or a missing one if that is "null", counts as a miss and is no class;
    such a grade counts as 0. In a ranking, `skip_missing` takes a missing score as not retrieved.

    `metrics` names those of the table, the comparison and the page. The first decides the verdict.

    Each entry of `by` is a column to slice by, or a tuple of columns to slice by together. `bins`
    slices a column by ranges between edges, or by "hour", "day", "week" or "month", or at
    quantiles: "q5" gives five slices of about equal size. With `mean_over`, a metric of all rows is
    its mean over that column's slices.

    With `curves`, every score and slice also gets a curve of at most `max_points` points (`None`:
    exact), from which the areas come. By default, the source is read again if the scores cluster
    too tightly for those to be right. The other options are those of `ThresholdCounter`.

    `intervals` adds confidence intervals at `level`. Rows that share a value of `unit` need not be
    independent. `baseline` names the model with which `comparison()` compares the others. Either
    implies intervals. `margin` gives, by metric, a difference that is too small to matter.

    `choose` is a rule, such as "precision>=0.9" or "cost:fn=200,fp=10", that picks each model's
    threshold on `choose_on`: other files, a table, or a report of them. `find_slices` searches
    these columns, alone and in pairs, for slices in which a model goes wrong. `examples` keeps so
    many of the rows that it got most wrong, or most broke and fixed, with the columns in `show`.

    A bad value stops the job with its file, row and column. Needs the `files` extra.

    >>> import pyarrow as pa
    >>> import pymetrics as pm
    >>> rows = pa.table({"y": [0, 1, 0, 1], "p": [0.1, 0.4, 0.6, 0.9], "city": list("AABB")})
    >>> report = pm.evaluate(rows, label="y", scores="p", by=["city"])
    >>> report.curve("p").roc_auc()
    0.75
    >>> report.counts("p", {"city": "B"}).precision()
    array([0.5])
    """
    settings = {name: value for name, value in locals().items() if name != "source"}
    require("pyarrow", "files")
    if choose_on is source:
        settings["choose_on"] = None
    from pymetrics._io.inputs import Input
    from pymetrics._jobs.engine.passes import count_source

    pairing = {option.name: settings.pop(option.name) for option in PAIRING}
    if isinstance(source, Mapping) or any(pairing[o.name] is not o.default for o in PAIRING):
        from pymetrics._jobs.sources import Sources

        return Report._of(Sources(source, settings, **pairing).count())
    rows = Input(source)
    return Report._of(count_source(make_job(**completed(settings, rows.schemas)), rows))
