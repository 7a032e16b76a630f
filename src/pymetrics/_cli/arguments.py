"""The command's options and help."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

from pymetrics import _core
from pymetrics._jobs import option_texts
from pymetrics._jobs.analysis import rules
from pymetrics._jobs.options import (
    COLUMNS,
    COUNTING,
    EXAMPLES,
    INPUT,
    OPTIONS,
    PAIRING,
    SHOWING,
    UNCERTAINTY,
    Option,
)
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
  pymetrics evaluate p.csv --where split=test --label y --score p --examples 5 --show text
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
    parser, commands = _parsers()
    options = parser.parse_args(words)
    if (path := getattr(options, "config", None)) is not None:
        from pymetrics._cli.config import words_from

        try:
            configured = words_from(path, commands[options.command], options)
        except (ValueError, OSError) as error:
            parser.error(f"{path}: {getattr(error, 'strerror', None) or error}")
        options = parser.parse_args([words[0], *configured, *words[1:]])
    if options.command == "evaluate":
        if (options.class_scores or options.predicted) and "," in (options.label or ""):
            labels = option_texts.fields(options.label)
            options.label = labels if len(labels) > 1 else labels[0]
        if bool(options.files) + bool(options.model) + (options.sql is not None) != 1:
            parser.error("evaluate takes either files or --sql, or else --model")
        options.pairs = options.in_order or any(
            option is not None
            for option in (options.model, options.truth, options.on, options.truth_columns)
        )
        if options.pairs and (options.sql is not None or options.scheduler):
            parser.error(
                "--truth and --model pair files on this machine, not with --sql or --scheduler"
            )
        if not (options.scores or options.predicted or options.class_scores or options.values):
            parser.error("evaluate needs --score, --predicted or --class-scores, or else --value")
        if options.label is None and not (options.values or (options.query and options.truth)):
            parser.error("the following arguments are required: --label")
        has_page = (options.out or "").lower().endswith((".html", ".htm", ".md"))
        if options.examples and options.format in ("json", "csv") and not has_page:
            parser.error("--examples are shown only in a table, in Markdown and on the page")
        if options.sql is not None and (options.scheduler or options.columns):
            parser.error("--scheduler and --columns are for files, not for --sql")
    if options.command == "check" and options.state is None:
        parser.error("the following arguments are required: STATE")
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


def _parsers() -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    """With that of each command."""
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
    _add_config(evaluate, "evaluate")
    _add_job_options(evaluate)
    _add_output_options(evaluate)
    merge = command("merge", "add up the states that earlier runs saved", _MERGE_EXAMPLES)
    merge.add_argument("states", nargs="+", metavar="STATE", help="a file written by --save")
    _add_output_options(merge)
    _add_check_options(command("check", "fail if a saved state breaks a rule", _CHECK_EXAMPLES))
    command("metrics", "list the metrics of each kind of job", "")
    return parser, commands.choices


def _add(group: argparse._ArgumentGroup, options: Sequence[Option]) -> None:
    for option in (option for option in options if option.help):
        how: dict[str, Any] = {"action": "store_true"}
        if option.metavar:
            metavar = option.metavar.removesuffix("...")
            how = {"metavar": metavar, "type": _argument_type(option.parse)}
            how |= {"nargs": "+"} if metavar != option.metavar else {}
            how["action"] = {"never": None, "named": "append"}.get(option.repeats, option.repeats)
            how["default"] = option.default or None
        group.add_argument(option.flag, dest=option.name, help=option.help, **how)


def _argument_type(parse: Callable[[str], object]) -> Callable[[str], object]:
    """argparse would put a message of its own in place of a `ValueError`'s."""

    def parsed(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse if isinstance(parse, type) else parsed


def _add_config(parser: argparse.ArgumentParser, table: str) -> None:
    text = f"any long options, in its table [{table}]; those given here win"
    parser.add_argument("--config", metavar="FILE.toml", help=text)


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a file, folder, glob or URL: Parquet, Arrow, CSV, JSONL, JSON, .npy, .npz or .xlsx, "
        "also compressed or hive-partitioned",
    )
    group.add_argument(
        "--sql", metavar="QUERY", help="in place of files: the result of a DuckDB query"
    )
    _add(group, INPUT)

    group = parser.add_argument_group("labels or models in other files")
    group.add_argument(
        "--model",
        action="append",
        type=_model,
        metavar="NAME=FILE",
        help="in place of files: where this model's predictions are; repeat it for more models",
    )
    _add(group, PAIRING)

    nested = "In a name, a.b is a nested field and a[0] a list's first item. In --label and "
    nested += "--class-scores, 'p_*' names several columns, and what * matches is each one's class."
    _add(parser.add_argument_group("columns", nested), COLUMNS)

    _add(group := parser.add_argument_group("counting"), COUNTING)
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--max-points",
        type=int,
        default=OPTIONS["max_points"].default,
        metavar="N",
        help="the most points in the curve of each score and slice (default: %(default)s)",
    )
    add("--exact", action="store_true", help="exact curves; memory grows with the distinct scores")
    add(
        "--no-curves",
        action="store_false",
        dest="curves",
        help="count at the thresholds only: fastest and smallest, but areas are withheld",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _add(parser.add_argument_group("uncertainty"), UNCERTAINTY)
    _add(parser.add_argument_group("examples"), EXAMPLES)


def _add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("state", nargs="?", metavar="STATE", help="a file written by --save")
    _add_config(parser, "check")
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
        type=_argument_type(lambda text: rules.drop(*option_texts.size_of_metric(text))),
        metavar="METRIC=D",
        help="it may be this much worse than in --against, or else than the job's baseline",
    )
    add("--score", metavar="COLUMN", help="check only this model (default: all but the baseline)")
    add("--threshold", type=float, metavar="T", help="check rates only at this threshold")
    slices = parser.add_mutually_exclusive_group()
    slices.add_argument(
        "--by",
        action="append",
        type=option_texts.fields,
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
    _add(group := parser.add_argument_group("output"), SHOWING)
    add = group.add_argument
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


def _model(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not like v1=predictions.csv")
    return name, path


def _requirement(text: str) -> rules.Rule:
    try:
        return rules.requirement(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}; a shell needs the quotes") from None
