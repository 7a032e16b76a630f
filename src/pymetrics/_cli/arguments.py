"""The command's options and help."""

from __future__ import annotations

import argparse
import csv
import re
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from pymetrics import _core
from pymetrics._counters.refining import DEFAULT_POINTS
from pymetrics._jobs.analysis import rules
from pymetrics._runtime.credentials import without_credentials
from pymetrics._runtime.escaping import printable

_TAKE_NEGATIVES = ("--thresholds", "--threshold", "--classes", "--abstain")
_EVALUATE_EXAMPLES = """\
examples:
  pymetrics evaluate predictions.csv --label y --score model
  pymetrics evaluate logs/ --label y --score old --score new --by country --out report.html
  pymetrics evaluate 'logs/day=*/*.parquet' --label y --score p --thresholds 0.1,0.5 --format csv
  pymetrics evaluate s3://bucket/run.jsonl.gz --label truth.name --predicted guess --bins time=day
  pymetrics evaluate scores.csv --truth labels.csv --on id --label y --score p
  pymetrics evaluate --model v1=a.csv --model v2=b.csv --on id --label y --score p --baseline v1
  pymetrics evaluate --sql "from 'p.csv' where split = 'test'" --label y --score p
"""
_MERGE_EXAMPLES = """\
example:
  pymetrics evaluate monday/ --label y --score p --save monday.pym
  pymetrics evaluate tuesday/ --label y --score p --save tuesday.pym
  pymetrics merge monday.pym tuesday.pym --out week.html
"""
_CHECK_EXAMPLES = """\
examples:
  pymetrics check new.pym --require 'recall>=0.8' --require 'log_loss<=0.3'
  pymetrics check new.pym --against old.pym --max-drop roc_auc=0.01

The exit status is 3 if the check fails.
"""


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # argparse would take a value such as `-1,0,1` for an option.
    words: list[str] = []
    for word in argv:
        if words and words[-1] in _TAKE_NEGATIVES and re.match(r"-([\d.]|inf)", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    parser = _parser()
    options = parser.parse_args(words)
    if options.command == "evaluate":
        if options.class_scores and "," in (options.label or ""):
            labels = _fields(options.label)
            options.label = labels if len(labels) > 1 else labels[0]
        if bool(options.files) + bool(options.model) + (options.sql is not None) != 1:
            parser.error("evaluate takes either files or --sql, or else --model")
        options.pairs = options.in_order or any(
            own is not None
            for own in (options.model, options.truth, options.on, options.truth_columns)
        )
        if options.pairs and (options.sql is not None or options.scheduler):
            parser.error(
                "--truth and --model pair files on this machine, not with --sql or --scheduler"
            )
        if not (options.score or options.predicted or options.class_scores or options.value):
            parser.error("evaluate needs --score, --predicted or --class-scores, or else --value")
        if options.label is None and not (options.value or (options.query and options.truth)):
            parser.error("the following arguments are required: --label")
        if options.sql is not None and (options.scheduler or options.columns):
            parser.error("--scheduler and --columns are for files, not for --sql")
    if options.command == "check" and not (options.require or options.max_drop):
        parser.error("check needs a rule: --require or --max-drop")
    return options


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(without_credentials(message)))


class _Once(argparse.Action):
    """Refuses a second use, which argparse would let replace the first without a word."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not self.default:
            raise argparse.ArgumentError(self, "may be given only once")
        setattr(namespace, self.dest, values)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pymetrics",
        description="Exact classification metrics for files of predictions, of any size.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {_core.version}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, examples: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.register("action", None, _Once)
        return added

    evaluate = command(
        "evaluate", "count files of predictions by model and slice", _EVALUATE_EXAMPLES
    )
    _add_job_options(evaluate)
    _add_output_options(evaluate)
    merge = command("merge", "add up the states that earlier runs saved", _MERGE_EXAMPLES)
    merge.add_argument("states", nargs="+", metavar="STATE", help="a file written by --save")
    _add_output_options(merge)
    _add_check_options(command("check", "fail if a saved state breaks a rule", _CHECK_EXAMPLES))
    command("metrics", "list the metrics of each kind of job", "")
    return parser


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input").add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="a file, folder, glob or URL: Parquet, Arrow, CSV, JSONL, JSON, .npy, .npz or .xlsx, "
        "also compressed or hive-partitioned",
    )
    add("--sql", metavar="QUERY", help="in place of files: the result of a DuckDB query")
    add("--columns", type=_fields, metavar="A,B", help="names for a file that has no header")
    add("--encoding", metavar="NAME", help="of text files, such as cp1252 (default: UTF-8)")

    add = parser.add_argument_group("labels or models in other files").add_argument
    add(
        "--truth",
        action="append",
        metavar="FILE",
        help="a file, folder, glob or URL that holds the label; repeat it for more shards",
    )
    add("--truth-columns", type=_fields, metavar="A,B", help="names for a truth without a header")
    add(
        "--model",
        action="append",
        type=_model,
        metavar="NAME=FILE",
        help="in place of files: where this model's predictions are; repeat it for more models",
    )
    add("--on", type=_fields, metavar="KEY[,KEY]", help="pair the rows that have the same key")
    add("--in-order", action="store_true", help="in place of --on: pair the rows by position")

    nested = "In a name, a.b is a nested field and a[0] a list's first item. In --label and "
    nested += "--class-scores, 'p_*' names several columns, and what * matches is each one's class."
    add = parser.add_argument_group("columns", nested).add_argument
    add(
        "--label",
        metavar="COLUMN[,COLUMN]",
        help="the truth; with --class-scores and several labels a row, a 0/1 column for each or "
        "one of lists",
    )
    add(
        "--score",
        action="append",
        metavar="COLUMN",
        help="a model's scores for the positive class; repeat it for more models",
    )
    add(
        "--predicted",
        action="append",
        metavar="COLUMN",
        help="in place of --score: a model's predicted classes; repeat it for more models",
    )
    add(
        "--class-scores",
        action="append",
        type=_class_scores,
        metavar="[NAME=]COLUMN[,COLUMN]",
        help="in place of --score: a model's score for each class, in one list or a column each",
    )
    add(
        "--value",
        action="append",
        metavar="COLUMN",
        help="in place of --label and --score: a model's grades, whose mean is taken",
    )
    add("--better", choices=["higher", "lower"], help="which mean of --value is the better one")
    add(
        "--query",
        metavar="COLUMN",
        help="rank the rows that share this by their scores; labels are grades, and each metric is "
        "a mean over queries",
    )
    add(
        "--relevant-from",
        type=float,
        metavar="G",
        help="with --query: the least grade that is relevant (default: any above 0)",
    )
    add("--ascending", action="store_true", help="with --query: the lowest score comes first")
    add(
        "--skip-empty-queries",
        action="store_true",
        help="leave out a query that has no relevant item, which else scores 0",
    )
    add(
        "--classes",
        type=_fields,
        metavar="A,B",
        help="the classes, in the order of their scores (default: labels are positions)",
    )
    add(
        "--from-logits",
        action="store_true",
        help="apply a sigmoid to the scores, or a softmax to the class scores",
    )
    add("--task", metavar="NAME", help="the kind of job (default: by the kind of model)")
    add("--weight", metavar="COLUMN", help="each row's weight (default: 1)")
    add(
        "--by",
        action="append",
        type=_fields,
        metavar="COLUMN[,COLUMN]",
        help="slice by a column, or by several together; repeat it for more slicings",
    )
    add(
        "--bins",
        action="append",
        type=_bins,
        metavar="COLUMN=BINS",
        help="slice between edges, as in amount=10,100; at quantiles, as in amount=q5; or by hour, "
        "day, week or month: time=day",
    )
    add(
        "--find-slices",
        action="extend",
        type=_fields,
        metavar="A,B",
        help="search these columns, alone and in pairs, for slices where a model goes wrong",
    )
    add(
        "--positive-label",
        metavar="VALUE",
        help="this label, or grade of --value, is 1 and all others 0",
    )
    add("--ignore-label", metavar="VALUE", help="leave out the rows with this label")
    add(
        "--skip-missing",
        action="store_true",
        help="leave out, for every model, a row whose label or any prediction is missing; in a "
        "ranking, a missing score means not retrieved",
    )
    add(
        "--abstain",
        metavar="VALUE",
        help="this predicted class, or with `null` a missing one, is a miss and no class; "
        "such a grade is 0",
    )

    counting = parser.add_argument_group("counting")
    add = counting.add_argument
    add(
        "--thresholds",
        type=_thresholds,
        action="append",
        metavar="[SCORE=]T[,T]",
        help="a row is predicted positive if its score is above T (default: 0.5); with SCORE=, for "
        "that score or label alone",
    )
    add(
        "--choose",
        metavar="RULE",
        help="pick each model's threshold: 'precision>=0.9', 'recall>=0.8', 'fpr<=0.01', "
        "'selection_rate<=0.05', f1 or cost:fn=200,fp=10",
    )
    add(
        "--choose-on",
        action="extend",
        nargs="+",
        metavar="FILE",
        help="the rows on which to pick them, or a saved state of those (default: the job's own, "
        "which flatters them)",
    )
    add("--inclusive", action="store_true", help="a score equal to T is positive too")
    add = counting.add_mutually_exclusive_group().add_argument
    add(
        "--max-points",
        type=int,
        default=DEFAULT_POINTS,
        metavar="N",
        help="the most points in the curve of each score and slice (default: 65536)",
    )
    add("--exact", action="store_true", help="exact curves; memory grows with the distinct scores")
    add(
        "--no-curves",
        action="store_true",
        help="count at the thresholds only: fastest and smallest, but areas are withheld",
    )
    counting.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    add = parser.add_argument_group("uncertainty").add_argument
    add("--intervals", action="store_true", help="add confidence intervals")
    add("--level", type=float, default=0.95, metavar="L", help="of the intervals (default: 0.95)")
    add(
        "--unit",
        metavar="COLUMN",
        help="rows that share this, such as a user, are not independent; implies --intervals",
    )
    add(
        "--baseline",
        metavar="COLUMN",
        help="compare the other models with this one; implies --intervals",
    )


def _add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("state", metavar="STATE", help="a file written by --save")
    parser.add_argument("--against", metavar="STATE", help="an older state, for --max-drop")
    add = partial(parser.add_argument, action="append", default=[])
    add(
        "--require",
        type=_requirement,
        metavar="RULE",
        help="such as 'recall>=0.8'; for classes 'recall[cat]>=0.5' or 'min(recall)>=0.2'; between "
        "any two slices 'gap(fpr)<=0.1' or 'ratio(fpr)<=1.25'",
    )
    add(
        "--max-drop",
        type=_drop,
        metavar="METRIC=D",
        help="it may be this much worse than in --against, or else than the job's baseline",
    )
    add("--score", metavar="COLUMN", help="check only this model (default: all but the baseline)")
    add("--threshold", type=float, metavar="T", help="check rates only at this threshold")
    slices = parser.add_mutually_exclusive_group()
    slices.add_argument(
        "--by",
        action="append",
        type=_fields,
        metavar="COLUMN[,COLUMN]",
        help="check only this slicing, and all rows (default: every slicing)",
    )
    slices.add_argument(
        "--overall-only",
        action="store_true",
        help="check no slices, and no drops of single classes",
    )
    parser.add_argument(
        "--other-rows",
        action="store_true",
        help="allow the older state to hold other rows, such as last week's",
    )
    parser.add_argument(
        "--beyond-noise",
        action="store_true",
        help="let all rows, like a slice, fail only if they miss a limit beyond noise",
    )
    parser.add_argument("--format", choices=["text", "markdown"], help="(default: text)")


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "--metrics",
        type=_fields,
        metavar="A,B",
        help="the metrics to show, of which the first decides the verdict; `pymetrics metrics` "
        "lists them",
    )
    add(
        "--margin",
        action="append",
        type=_size_of_metric,
        metavar="METRIC=D",
        help="a difference this small does not matter (default, for side losses only: 5%% of the "
        "baseline's distance to the nearer bound)",
    )
    add(
        "--min-precision",
        type=float,
        metavar="P",
        help="also find the threshold with the most recall at a precision of at least P; with "
        "intervals, one that keeps it with their confidence",
    )
    add(
        "--format",
        choices=["table", "markdown", "json", "csv"],
        help="of standard output (default: table)",
    )
    add(
        "--out",
        metavar="FILE",
        help="also write a .html report, a .md summary, or a .csv, .json or .parquet table",
    )
    add(
        "--save",
        metavar="STATE",
        help="also save the state, for `pymetrics merge` and `check`. It can reveal single rows: "
        "their label, weight and slice, and with curves their score",
    )
    add(
        "--force",
        action="store_true",
        help="let --out and --save replace a file that pymetrics did not write, or a state whose "
        "rows a merge lacks; and merge rankings that share queries",
    )


def _fields(text: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([text], skipinitialspace=True), [])]


def _numbers(text: str) -> list[float]:
    try:
        return [float(field) for field in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list like 0.1,0.5") from None


def _thresholds(text: str) -> tuple[str, list[float]]:
    score, _, values = text.rpartition("=")
    return score, _numbers(values)


def _bins(text: str) -> tuple[str, str | list[float]]:
    column, _, bins = text.rpartition("=")
    if not column:
        raise argparse.ArgumentTypeError(f"{text!r} is not like amount=10,100 or time=day")
    return column, bins.strip().lower() if re.fullmatch(
        r"\s*([a-zA-Z]+|[qQ]\d+)\s*", bins
    ) else _numbers(bins)


def _model(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not like v1=predictions.csv")
    return name, path


def _class_scores(text: str) -> tuple[str, list[str]]:
    named = re.fullmatch(r'(?s)([^=,"]+)=(.*)', text)
    columns = _fields(named[2] if named else text)
    return named[1] if named else ",".join(columns), columns


def _requirement(text: str) -> rules.Rule:
    try:
        return rules.requirement(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}; a shell needs the quotes") from None


def _size_of_metric(text: str) -> tuple[str, float]:
    if not (parts := re.fullmatch(rf"\s*([\w@]+)\s*={rules.NUMBER}", text)) or float(parts[2]) < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not like roc_auc=0.01")
    return parts[1], float(parts[2])


def _drop(text: str) -> rules.Rule:
    return rules.drop(*_size_of_metric(text))
