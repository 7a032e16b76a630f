"""Settings that only the sources' schemas complete: patterns like `p_*`, and labels in lists."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pymetrics._io.columns import Wanted, is_pattern, listing
from pymetrics._io.spelling import caseless, class_name, is_whole
from pymetrics._jobs.option_values import checked_classes, checked_names, class_models
from pymetrics._jobs.options import OPTIONS
from pymetrics._jobs.settings import settings_of
from pymetrics._jobs.tasks.registry import task_of

if TYPE_CHECKING:
    from pymetrics._io.schema import Schema

Schemas = Callable[[Wanted], Iterable["Schema"]]


def completed(
    given: Mapping[str, Any],
    of_models: Schemas,
    of_truth: Schemas | None = None,
    keys: Sequence[str] = (),
) -> dict[str, Any]:
    """The settings with the columns of each pattern, and a label that holds lists in a list."""
    settings = dict(given)
    models, task = class_models(given.get("class_scores")), given.get("task")
    may_be_labels = given.get("predicted") is not None and task in (None, "multilabel")
    if not (models or may_be_labels) or given.get("label") is None:
        return settings
    reading = {n: given[n] for n in OPTIONS if n in given and OPTIONS[n].names_columns}
    job = settings_of(**reading)
    wanted, labels = task_of(job).columns, checked_names("label", given.get("label"))
    named = {*labels, *(name for columns in models.values() for name in columns)}
    # With the labels in another file, their columns and the scores' may have the same names.
    taken = {*wanted.names, *keys} - (named if of_truth else set())

    def expanded(columns: Sequence[str], schemas: Schemas) -> Sequence[str]:
        if len(columns) > 1 or not is_pattern(pattern := columns[0]):
            return columns
        longer = [name for name in named if len(name) > len(pattern) and is_pattern(name)]
        by_class = _in_all(pattern, schemas(wanted), taken, longer)
        return _in_order(pattern, by_class, settings, given) if by_class else columns

    if (columns := expanded(labels, of_truth or of_models)) != labels:
        settings["label"] = columns
    elif isinstance(given["label"], str) and not (models and given.get("predicted")):
        # A missing file is reported when it is read, after any mistake in the options.
        with suppress(FileNotFoundError):
            having = (schema for schema in (of_truth or of_models)(wanted) if schema.has(labels[0]))
            if (first := next(having, None)) and first.holds_lists(labels[0]):
                settings["label"] = labels
    settings["class_scores"] = {
        model: expanded(names, of_models) for model, names in models.items()
    }
    return settings


def _in_all(
    pattern: str, schemas: Iterable[Schema], taken: Set[str], longer: Sequence[str]
) -> dict[str, str]:
    """Its columns by class. A file that has none of them is left for its reader to judge."""
    first_origin, first = "", dict[str, str]()
    for schema in schemas:
        if not (by_class := _columns(pattern, schema, taken, longer)):
            continue
        if not first:
            first_origin, first = schema.origin, by_class
        ours, theirs = ({caseless(n): n for n in each.values()} for each in (first, by_class))
        if differing := [
            n for key, n in (ours | theirs).items() if (key in ours) != (key in theirs)
        ]:
            raise ValueError(
                f"{pattern!r} matches {listing(differing)} in only one of {first_origin} and "
                f"{schema.origin}; give every file a column for each class, with 0 (or as a logit, "
                "-inf) for one that it does not know, or list the columns that you mean"
            )
    return first


def _columns(
    pattern: str, schema: Schema, taken: Set[str], longer: Sequence[str]
) -> dict[str, str]:
    """By class. It leaves out those that have another role, or that a `longer` pattern matches."""
    if schema.has(pattern):  # a column that is really named so
        return {}
    others = set(map(caseless, [*taken, *(n for other in longer for n in schema.matching(other))]))
    by_class: dict[str, str] = {}
    for column, part in schema.matching(pattern).items():
        if caseless(column) in others:
            continue
        if (twin := by_class.setdefault(class_name(part), column)) != column:
            raise ValueError(f"{twin!r} and {column!r} name the same class")
    if len(by_class) == 1:
        raise ValueError(
            f"{pattern!r} matches only {listing([*by_class.values()])}, not two or more"
        )
    return by_class


def _in_order(
    pattern: str, by_class: Mapping[str, str], settings: dict[str, Any], given: Mapping[str, Any]
) -> list[str]:
    """The columns in the order of the job's classes, which they name if nothing else has."""
    names = sorted(by_class, key=int) if all(map(is_whole, by_class)) else list(by_class)
    if settings.get("classes") is None:
        labels = list(map(class_name, checked_names("label", settings.get("label"))))
        settings["classes"] = labels if sorted(labels) == sorted(names) else names
    classes = checked_classes(settings["classes"])
    if sorted(classes) == sorted(names):
        names = list(classes)
    elif (
        given.get("classes") is None or not all(map(is_whole, names)) or len(names) != len(classes)
    ):
        raise ValueError(
            f"{pattern!r} names the classes {listing(names)}, but the job's are {listing(classes)}"
        )
    return [by_class[name] for name in names]
