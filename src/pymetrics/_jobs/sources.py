"""A job whose labels and models lie in several sources: which gives what, and under which name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from pymetrics._inputs import options
from pymetrics._io import files
from pymetrics._io.chunk import Chunk
from pymetrics._io.columns import (
    ELSEWHERE,
    MissingColumnsError,
    NameIndex,
    Wanted,
    scored_against_itself,
)
from pymetrics._io.inputs import Input
from pymetrics._io.pairing import matching
from pymetrics._io.pairing.paired import Paired
from pymetrics._io.pairing.sides import NoRowsError, Read, Side, read_sides
from pymetrics._io.schema import Schema
from pymetrics._io.spelling import caseless
from pymetrics._io.stores.input_file import InputFile, unchanged
from pymetrics._io.stores.ledger import Ledger, ledger_of
from pymetrics._io.tables import is_read_once
from pymetrics._jobs.engine.local import Progress, read_pieces, readers
from pymetrics._jobs.engine.passes import count_table
from pymetrics._jobs.engine.scan import Pass, Plan, advising
from pymetrics._jobs.option_values import Names, checked_name, checked_names, class_models
from pymetrics._jobs.patterns import completed
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.slicing.where import kept_rows, why_none_kept
from pymetrics._jobs.spec import LISTED
from pymetrics._jobs.state.store import JobState
from pymetrics._jobs.tasks.base import MODEL_OPTIONS
from pymetrics._jobs.tasks.facts import Seen
from pymetrics._jobs.tasks.registry import task_of

_TRUTH_COLUMNS = "truth_columns (--truth-columns)"


class Sources:
    """Each column gets a name of its own in the job, so no task knows that rows were paired."""

    def __init__(
        self,
        source: Any,
        settings: Mapping[str, Any],
        truth: Any = None,
        on: Names | Mapping[str, str] | None = None,
        in_order: bool = False,
        truth_columns: Sequence[str] | None = None,
    ) -> None:
        self._truth = None if truth is None else Input(truth, "the truth")
        self._is_named = isinstance(source, Mapping)
        self._inputs = {"": Input(source)} if not self._is_named else _named(source)
        self._sources = [*filter(None, [self._truth]), *self._inputs.values()]
        self._on = checked_names("on", on)
        self._header = None if truth_columns is None else _header(truth_columns)
        self._check_pairing(options.flag(in_order, "in_order"))
        self._own_names: dict[str, str] = {}  # by the job's, where they differ
        settings = dict(settings)
        query = settings.get("query")
        self._on = tuple(
            query if caseless(key) == caseless(str(query)) and query else key for key in self._on
        )
        in_truth = on.values() if isinstance(on, Mapping) else self._on
        self._in_truth = {
            key: checked_name("on", name) for key, name in zip(self._on, in_truth, strict=True)
        }
        if truth is None and any(caseless(a) != caseless(b) for a, b in self._in_truth.items()):
            raise ValueError("on (--on) gives a key's name in the truth, but there is no truth")
        if truth is not None and query in self._on and settings.get("label") is None:
            settings["label"] = LISTED
        of_truth = None if truth is None else self._schemas_of_truth
        settings = completed(settings, self._schemas_of_models, of_truth, [*self._on, *in_truth])
        self.job = make_job(**self._with_unique_names(settings))
        self._owners: dict[str, str] = {}  # the model of each shown column that several have
        self.job = replace(self.job, show=(*chain(*map(self._for_each_model, self.job.show)),))

    def _having(self, column: str, sources: Iterable[Input]) -> list[Input]:
        """Under that very name."""
        sides = (self._with_any_of(source, [], [column]) for source in sources)
        return [side.input for side in sides if side.names.get(column) == column]

    def _for_each_model(self, shown: str) -> list[str]:
        """Unless the truth has the column, each model's file gives its own."""
        if len(self._inputs) < 2 or shown in self._on:
            return [shown]
        wanted = task_of(self.job).columns
        having = self._having(shown, self._sources)
        if self._truth in having or len(having) < 2 or shown in wanted.label_columns:
            return [shown]
        owners = {f"{m}: {shown}": m for m, source in self._inputs.items() if source in having}
        self._owners |= owners
        self._own_names |= dict.fromkeys(owners, shown)
        return [*owners]

    @property
    def files(self) -> list[InputFile]:
        return [file for source in self._sources for file in source.files]

    def _schemas_of_truth(self, wanted: Wanted) -> Iterator[Schema]:
        assert self._truth is not None
        return self._schemas(self._truth, wanted, wanted.label_columns)

    def _schemas_of_models(self, wanted: Wanted) -> Iterator[Schema]:
        for source in self._inputs.values():
            yield from self._schemas(source, wanted, wanted.predictions)

    def _schemas(self, source: Input, wanted: Wanted, certain: Iterable[str]) -> Iterator[Schema]:
        """Any but the `certain` columns may be in another source."""
        wanted = wanted._replace(optional=frozenset(wanted.names).difference(certain))
        return source.schemas(self._as_read_from(source, wanted))

    def _check_pairing(self, in_order: bool) -> None:
        if self._header is not None and self._truth is None:
            raise ValueError(f"{_TRUTH_COLUMNS} needs truth (--truth)")
        if len(self._sources) == 1:
            if self._on or in_order:
                raise ValueError(
                    "on (--on) and in_order (--in-order) pair the rows of several sources; give "
                    "the labels as truth (--truth), or a source for each model (--model)"
                )
        elif bool(self._on) == in_order:
            raise ValueError(
                "to pair the rows of several sources, give either their key as on (--on) or "
                "in_order=True (--in-order)"
            )

    def _with_unique_names(self, settings: dict[str, Any]) -> dict[str, Any]:
        single = {
            o: checked_names(o, settings.get(o)) for o in MODEL_OPTIONS if o != "class_scores"
        }
        by_class = class_models(settings.get("class_scores"))
        if self._is_named:
            columns = [name for names in single.values() for name in names]
            if len(columns) + len(by_class) > 1:
                raise ValueError(
                    "with a source for each model (--model), name one column of predictions, or "
                    "one set of class scores, that all of them have"
                )
            if settings.get("baseline") not in (None, *self._inputs):
                raise ValueError(
                    f"baseline is {settings['baseline']!r}, but the models are {[*self._inputs]}"
                )
            self._own_names |= {model: name for name in columns for model in self._inputs}
            single = {o: tuple(self._inputs) if names else () for o, names in single.items()}
            by_class = {
                model: class_columns
                for class_columns in by_class.values()
                for model in self._inputs
            }

        # Class scores keep their model's name, and other models are named by their column.
        labels = checked_names("label", settings.get("label"))
        for model, class_columns in by_class.items():
            if self._is_named or {*labels} & {*class_columns}:
                prefix = model if self._is_named else "predicted"
                by_class[model] = tuple(f"{prefix}: {name}" for name in class_columns)
                self._own_names |= dict(zip(by_class[model], class_columns, strict=True))
        models = {*(name for names in single.values() for name in names), settings.get("baseline")}
        if len(labels) == 1 and labels[0] in models - by_class.keys():
            settings["label"] = f"true {labels[0]}"
            self._own_names[settings["label"]] = labels[0]
        return settings | single | {"class_scores": by_class}

    def _keys(self, source: Input) -> tuple[str, ...]:
        return tuple(self._in_truth.values()) if source is self._truth else self._on

    def _side(self, source: Input, names: Sequence[str], model: str = "") -> Side:
        own_names = dict(zip(self._on, self._keys(source), strict=True)) | self._own_names
        renamed = {name: own_names.get(name, name) for name in names}
        wanted = task_of(self.job).columns.renamed(renamed)
        return Side(source, self._as_read_from(source, wanted), renamed, self._keys(source), model)

    def _as_read_from(self, source: Input, wanted: Wanted) -> Wanted:
        keys = self._keys(source)
        wanted = wanted._replace(
            categories=tuple(dict.fromkeys([*wanted.categories, *keys])),
            optional=wanted.optional - {*keys},
            keys=frozenset(keys[-1:]),  # of several, the first ones repeat, as a query does
            keeps_blank_rows=not keys and len(self._sources) > 1,
        )
        if source is self._truth:
            wanted = wanted._replace(header=self._header, header_option=_TRUTH_COLUMNS)
        return wanted

    def _with_any_of(
        self, source: Input, certain: Sequence[str], possible: Sequence[str], model: str = ""
    ) -> Side:
        side = self._side(source, [*certain, *possible], model)
        needed = {*side.keys, *(side.names[name] for name in certain)}
        lacking = {side.names[name] for name in possible} - needed
        # The first file with a needed column tells, since an empty one may have none.
        schemas = self._schemas(source, side.wanted, needed) if lacking else ()
        if first := next((s for s in schemas if not needed or any(map(s.has, needed))), None):
            lacking = {name for name in lacking if not first.has(name)}
        return self._side(
            source, [n for n, stored in side.names.items() if stored not in lacking], model
        )

    def _sides(self, filters: Sequence[str]) -> list[Side]:
        """A weight, unit or slice comes from the first source that has it.

        `filters` are the columns that decide on rows once they are paired.
        """
        job, wanted = self.job, task_of(self.job).columns
        labels = [name for name in wanted.label_columns if name != LISTED]
        needed = {*wanted.label_columns, *wanted.predictions}
        shared = [name for name in wanted.names if name not in needed]
        copied = self._labels_to_compare(labels, wanted.predictions)
        copied += [name for name in shared if name in {job.query, *filters} - {*self._on}]
        sides: list[Side] = []
        if self._truth is not None:
            self._refuse_ambiguous_names(self._truth, labels, wanted)
            sides.append(self._with_any_of(self._truth, labels, shared))
        for number, (model, source) in enumerate(self._inputs.items(), 1):
            given = {name for side in sides for name in side.names}
            certain = [*job.columns_of(model)] if model else [*wanted.predictions]
            possible = [*dict.fromkeys([*copied, *(n for n in shared if n not in given)])]
            possible = [name for name in possible if self._owners.get(name, model) == model]
            if number == len(self._inputs):  # so that its reader names what no source has
                certain += [name for name in possible if name not in given]
            sides.append(self._with_any_of(source, certain, possible, model or job.models[0]))
        if self._truth is not None:
            _refuse_the_truth_as_a_model(sides[0], sides[1:])
        return sides

    def _read(
        self, early: Sequence[str], ledger: Ledger, progress: Progress | None
    ) -> tuple[list[Read], Seen]:
        """The conditions on the columns `early` hold at once, in each source that has them."""
        sides, jobs, seen = [], {}, Seen()
        for side in self._sides([name for name in self.job.where_columns if name not in early]):
            columns = [column for column in early if self._having(column, [side.input])]
            conditions = tuple(one for one in self.job.where if one.column in columns)
            jobs[side.input] = replace(self.job, where=conditions)
            widened = self._side(side.input, [*side.names, *columns])
            sides.append(side._replace(wanted=widened.wanted))

        def kept_of(side: Side, chunk: Chunk) -> Chunk:
            ledger.doubts.extend(chunk.doubts)
            if progress:
                progress(len(chunk) if side is sides[0] else 0, chunk.file_bytes)
            return kept_rows(chunk, job, seen) if (job := jobs[side.input]).where else chunk

        try:
            return read_sides(sides, readers(), kept_of), seen
        except NoRowsError as error:
            why = f"; {why_none_kept(self.job, seen)}" if early else ""
            raise ValueError(f"{error}{why}") from None

    def _labels_to_compare(self, labels: Sequence[str], predictions: Sequence[str]) -> list[str]:
        """Those read from every source that has them. Without a key, only they show a bad order."""
        if self._truth is None:
            return [*labels]
        index = NameIndex(self._own_names.get(name, name) for name in labels)
        matches = (index.match(self._own_names.get(name, name)) for name in predictions)
        predicted = {at for match in matches if match for at in match.positions}
        return [] if self._on else [name for at, name in enumerate(labels) if at not in predicted]

    def _refuse_ambiguous_names(self, truth: Input, labels: Sequence[str], wanted: Wanted) -> None:
        job = self.job
        for name in {job.weight, job.unit, *job.slice_columns}.intersection(wanted.predictions):
            if (
                name
                and name not in self._own_names
                and name in self._with_any_of(truth, labels, [name]).names
            ):
                raise ValueError(
                    f"{name!r} is a prediction and a column of {truth.origin}, so as a slice, "
                    "weight or unit it could mean either; name the model with --model NAME=FILE, "
                    "or by giving source as a dict"
                )

    @contextmanager
    def _naming_all_sources(self) -> Iterator[None]:
        """A reader's advice on a missing column is for a job of one source."""
        try:
            yield
        except MissingColumnsError as error:
            earlier = [source.origin for source in self._sources[:-1]]
            shared = {self.job.weight, self.job.unit, *self.job.slice_columns} - {*self._on}
            nor = f". Nor is it in {', '.join(earlier)}" if earlier else ""
            message = str(error).removesuffix(f". {ELSEWHERE}")
            error.args = (message + (nor if shared.issuperset(error.missing) else ""),)
            raise

    def count(self, progress: Progress | None = None) -> JobState:
        with unchanged(self.files), self._naming_all_sources(), advising(task_of(self.job)):
            sources, ledger = self._sources, Ledger()
            for side in self._sides(()):
                of_side = ledger_of(side.input.files, partial(files.has_rows, wanted=side.wanted))
                ledger.add(of_side.by_path.values(), ())
                ledger.doubts += of_side.doubts
            # Only the rows that are kept need a key of their own, and a partner.
            filters = self.job.where_columns
            common = [name for name in filters if self._having(name, sources) == sources]
            read, seen = self._read(early := common if self._on else [], ledger, progress)
            # A ranking's items may lack their partners, but graded samples, without a label, not.
            outer = self.job.query in self._on and bool(self.job.label)
            may_read_again = not (outer or any(is_read_once(source.table) for source in sources))
            are_unequal = len({side.stored.rows for side in read}) > 1
            if are_unequal and may_read_again and len(early) < len(filters):
                read, seen = self._read(filters, ledger, None)
        rows = matching.by_keys(read, self._on, outer) if self._on else matching.by_position(read)
        ledger.doubts += rows.doubts
        pieces = Paired(read, rows, self._on, LISTED if self.job.label == LISTED else "").pieces()

        def read_paired(plan: Plan) -> Pass:
            (counted := read_pieces(pieces, plan)).seen.merge(seen)
            return counted

        return count_table(self.job, read_paired, False, sources[0].origin, ledger)


def _named(sources: Mapping[str, Any]) -> dict[str, Input]:
    if not sources:
        raise ValueError("source names no model")
    return {
        checked_name("source", name): Input(source, f"the table of {name!r}")
        for name, source in sources.items()
    }


def _header(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))


def _refuse_the_truth_as_a_model(truth: Side, others: Sequence[Side]) -> None:
    paths = {file.path for file in truth.input.files}
    labels = {caseless(name): name for name in truth.wanted.label_columns}
    for side in others:
        is_same = any(file.path in paths for file in side.input.files) or (
            not paths and side.input.table is truth.input.table
        )
        for name in side.wanted.predictions if is_same else ():
            if caseless(name) in labels:
                raise scored_against_itself(labels[caseless(name)], name)
