"""The one table of a job's options, for `evaluate`, the command and saving."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from pymetrics._counters.counters import DEFAULT_POINTS
from pymetrics._inputs import options
from pymetrics._jobs import option_texts as texts
from pymetrics._jobs import option_values as values
from pymetrics._jobs.choice import Choice
from pymetrics._jobs.spec import DEFAULT_LEVEL
from pymetrics._stats.intervals import checked_level

Check = Callable[[str, Any], object]

MOST_EXAMPLES = 10_000


class Option(NamedTuple):
    name: str  # the keyword of `evaluate`
    metavar: str  # empty for a flag
    help: str  # empty if the command has it in another form
    check: Check | None = None  # None if it can be checked only together with others
    default: object = None
    parse: Callable[[str], object] = str  # of its text on the command line
    # What a second use there does. A "named" one gives a name and a value each time.
    repeats: Literal["never", "append", "extend", "named"] = "never"
    spelling: str = ""  # there, if that is not its name
    names_columns: bool = False  # or says how to read them, alike for one label a row or several

    @property
    def flag(self) -> str:
        return f"--{self.spelling or self.name.replace('_', '-')}"


def _flag(name: str, text: str, default: bool = False, names_columns: bool = False) -> Option:
    def check(argument: str, value: object) -> bool:
        return options.flag(value, argument)

    return Option(name, "", text, check, default, names_columns=names_columns)


_reading = partial(Option, names_columns=True)
_column = partial(_reading, metavar="COLUMN", check=values.checked_name)
_models = partial(
    Option, metavar="COLUMN", check=values.checked_names, default=(), repeats="append"
)

INPUT = (
    _reading(
        "columns", "A,B", "names for a file that has no header", values.header, parse=texts.fields
    ),
    _reading("encoding", "NAME", "of text files, such as cp1252 (default: UTF-8)", values.encoding),
)
PAIRING = (
    Option(
        "truth",
        "FILE",
        "a file, folder, glob or URL that holds the label; repeat it for more shards",
        repeats="append",
    ),
    Option("truth_columns", "A,B", "names for a truth without a header", parse=texts.fields),
    Option(
        "on",
        "KEY[,KEY]",
        "pair the rows that have the same key; KEY=NAME if the truth has another name for it",
        parse=texts.keys,
    ),
    _flag("in_order", "in place of --on: pair the rows by position"),
)
COLUMNS = (
    _reading(
        "label",
        "COLUMN[,COLUMN]",
        "the truth; with --class-scores and several labels a row, a 0/1 column for each or "
        "one of lists",
    ),
    _models(
        "scores",
        help="a model's scores for the positive class; repeat it for more models",
        spelling="score",
    ),
    _models(
        "predicted",
        help="in place of --score: a model's predicted classes, list of labels, or with --task "
        "ranking list of ids; repeat it for more models",
        names_columns=True,
    ),
    _reading(
        "class_scores",
        "[NAME=]COLUMN[,COLUMN]",
        "in place of --score: a model's score for each class, in one list or a column each",
        lambda _, given: values.class_models(given),
        {},
        texts.class_scores,
        "named",
    ),
    _models(
        "values",
        help="in place of --label and --score: a model's grades, whose mean is taken",
        spelling="value",
    ),
    Option(
        "better",
        "higher|lower",
        "which mean of --value is the better one",
        lambda name, given: options.one_of(given, name, ("higher", "lower")),
    ),
    Option(
        "query",
        "COLUMN",
        "rank the rows that share this by their scores, with grades as labels; with --value, they "
        "are samples of one question. Each metric is a mean over these",
        values.checked_name,
    ),
    Option(
        "relevant_from",
        "G",
        "with --query: the least grade that is relevant (default: any above 0)",
        values.least_relevant,
        parse=float,
    ),
    _flag("ascending", "with --query: the lowest score comes first"),
    _flag("skip_empty_queries", "leave out a query that has no relevant item, which else scores 0"),
    _reading(
        "classes",
        "A,B",
        "the classes, in the order of their scores (default: labels are positions)",
        lambda _, given: values.checked_classes(given),
        parse=texts.classes,
    ),
    _flag("from_logits", "apply a sigmoid to the scores, or a softmax to the class scores"),
    _reading("task", "NAME", "the kind of job, such as regression (default: by the kind of model)"),
    _column("weight", help="each row's weight (default: 1)"),
    _reading(
        "where",
        "A=X",
        "keep only the rows with this value, or with A!=X the others; repeat it for more values "
        "or columns",
        values.conditions,
        (),
        repeats="append",
    ),
    _reading(
        "by",
        "COLUMN[,COLUMN]",
        "slice by a column, or by several together; repeat it for more slicings",
        parse=texts.fields,
        repeats="append",
    ),
    _column(
        "mean_over",
        help="for all rows, take the mean over this column's slices, such as benchmarks or folds",
    ),
    _reading(
        "bins",
        "COLUMN=BINS",
        "slice between edges, as in amount=10,100; at quantiles, as in amount=q5; or by "
        "hour, day, week or month: time=day",
        values.column_bins,
        {},
        texts.bins,
        "named",
    ),
    _reading(
        "find_slices",
        "A,B",
        "search these columns, alone and in pairs, for slices where a model goes wrong",
        values.checked_names,
        (),
        texts.fields,
        "extend",
    ),
    Option(
        "positive_label",
        "VALUE",
        "this label, or grade of --value, is 1 and all others 0",
        values.label_value,
    ),
    Option("ignore_label", "VALUE", "leave out the rows with this label", values.label_value),
    _flag(
        "skip_missing",
        "leave out, for every model, a row whose label or any prediction is missing; in a "
        "ranking, a missing score means not retrieved",
        names_columns=True,
    ),
    Option(
        "abstain",
        "VALUE",
        "this predicted class, or with `null` a missing one, is a miss and no class; such a "
        "grade is 0",
        values.abstained_class,
    ),
)
COUNTING = (
    Option(
        "thresholds",
        "[SCORE=]T[,T]",
        "a row is predicted positive if its score is above T (default: 0.5); with SCORE=, "
        "for that score or label alone",
        parse=texts.thresholds,
        repeats="append",
    ),
    Option(
        "choose",
        "RULE",
        "pick each model's threshold: 'precision>=0.9', 'recall>=0.8', 'fpr<=0.01', "
        "'selection_rate<=0.05', f1 or cost:fn=200,fp=10",
        lambda _, rule: str(Choice.of(rule)),
    ),
    Option(
        "choose_on",
        "FILE...",
        "the rows on which to pick them, or a saved state of those (default: the job's own, "
        "which flatters them)",
        repeats="extend",
    ),
    _flag("inclusive", "a score equal to T is positive too"),
    _flag("curves", "", default=True),
    Option("max_points", "N", "", default=DEFAULT_POINTS),
)
UNCERTAINTY = (
    _flag("intervals", "add confidence intervals"),
    Option(
        "level",
        "L",
        "of the intervals (default: 0.95)",
        lambda _, level: checked_level(level),
        DEFAULT_LEVEL,
        float,
    ),
    _column(
        "unit",
        help="rows that share this, such as a user, are not independent; implies --intervals",
    ),
    Option(
        "baseline",
        "COLUMN",
        "compare the other models with this one; implies --intervals",
        values.checked_name,
    ),
)
EXAMPLES = (
    Option(
        "examples",
        "N",
        "show the N rows that each model got most wrong, or that it most broke and fixed against "
        "the baseline",
        lambda name, count: options.whole_number(count, name, 1, MOST_EXAMPLES),
        parse=int,
    ),
    Option(
        "show",
        "A,B",
        "further columns of those rows; no saved state holds them",
        values.checked_names,
        (),
        texts.fields,
        "extend",
    ),
)
# A merge may set these anew.
SHOWING = (
    Option(
        "metrics",
        "A,B",
        "the metrics to show, of which the first decides the verdict; `pymetrics metrics` "
        "lists them",
        parse=texts.fields,
    ),
    Option(
        "margin",
        "METRIC=D",
        "a difference this small does not matter (default, for side losses only: 5%% of the "
        "baseline's distance to the nearer bound)",
        parse=texts.size_of_metric,
        repeats="named",
    ),
)
OPTIONS = {
    option.name: option
    for option in (*INPUT, *COLUMNS, *COUNTING, *UNCERTAINTY, *EXAMPLES, *SHOWING)
}


def alike(name: str) -> str:
    """The advice for two reports that differ in this setting, if it is an option."""
    has_flag = name in OPTIONS and OPTIONS[name].help
    return f"; evaluate both alike in {OPTIONS[name].flag}" if has_flag else ""
