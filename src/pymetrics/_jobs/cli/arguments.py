"""The command's options and help."""

from __future__ import annotations

import argparse
import csv
import re
from collections.abc import Sequence

from pymetrics import _core
from pymetrics._counters.refining import DEFAULT_POINTS

_EVALUATE_EXAMPLES = """\
examples:
  pymetrics evaluate predictions.csv --label y --score model
  pymetrics evaluate logs/ --label y --score old --score new --by country --out report.html
  pymetrics evaluate 'logs/day=*/*.parquet' --label y --score p --thresholds 0.1,0.5 --format csv
"""
_MERGE_EXAMPLES = """\
example:
  pymetrics evaluate monday/ --label y --score p --save monday.pym
  pymetrics evaluate tuesday/ --label y --score p --save tuesday.pym
  pymetrics merge monday.pym tuesday.pym --out week.html
"""


def parse(argv: Sequence[str]) -> argparse.Namespace:
    # argparse would take a value such as `-1,0,1` for an option.
    words: list[str] = []
    for word in argv:
        if words[-1:] == ["--thresholds"] and re.match(r"-([\d.]|inf)", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return _parser().parse_args(words)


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
    parser = argparse.ArgumentParser(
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
        "evaluate", "count files of predictions by score, slice and threshold", _EVALUATE_EXAMPLES
    )
    _add_job_options(evaluate)
    _add_output_options(evaluate)
    merge = command("merge", "add up the states that earlier runs saved", _MERGE_EXAMPLES)
    merge.add_argument("states", nargs="+", metavar="STATE", help="a file written by --save")
    _add_output_options(merge)
    return parser


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a file, folder or glob: Parquet, Arrow or CSV, also compressed or hive-partitioned",
    )
    add = parser.add_argument_group("columns").add_argument
    add("--label", required=True, metavar="COLUMN", help="the truth: 0 and 1, or true and false")
    add(
        "--score",
        required=True,
        action="append",
        metavar="COLUMN",
        help="a model's scores; repeat it for more models",
    )
    add("--weight", metavar="COLUMN", help="each row's weight (default: 1)")
    add(
        "--by",
        action="append",
        type=_fields,
        metavar="COLUMN[,COLUMN]",
        help="slice by a column, or by several together; repeat it for more slicings",
    )
    add("--positive-label", metavar="VALUE", help="this label is positive, all others negative")
    add("--ignore-label", metavar="VALUE", help="leave out the rows with this label")

    counting = parser.add_argument_group("counting")
    add = counting.add_argument
    add(
        "--thresholds",
        type=_numbers,
        action="extend",
        metavar="T[,T]",
        help="a row is predicted positive if its score is above T (default: 0.5)",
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


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "--min-precision",
        type=float,
        metavar="P",
        help="also find the threshold with the most recall at a precision of at least P",
    )
    add("--format", choices=["table", "json", "csv"], help="of standard output (default: table)")
    add(
        "--out",
        metavar="FILE",
        help="also write a .html report, or a .csv, .json or .parquet table",
    )
    add("--save", metavar="STATE", help="also save the counts, for `pymetrics merge`")
    add(
        "--force",
        action="store_true",
        help="let --out and --save replace a file that pymetrics did not write",
    )


def _fields(text: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([text], skipinitialspace=True))]


def _numbers(text: str) -> list[float]:
    try:
        return [float(field) for field in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list like 0.1,0.5") from None
