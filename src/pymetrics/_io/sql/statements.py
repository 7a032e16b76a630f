"""A query's text, as DuckDB's tokenizer sees it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

from pymetrics._io.spelling import caseless

PARQUET_READERS = ("read_parquet", "parquet_scan")
CSV_READERS = ("read_csv", "read_csv_auto")
JSON_READERS = ("read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto")
_WORKBOOK = re.compile(r"(?i)'([^']|'')*\.xls[xm]'")
_TEXT_TYPES = ("varchar", "text", "string", "char", "bpchar")
_FORMATTERS = ("concat", "concat_ws", "format", "printf")
_KEYED_CLAUSES = ("using", "on", "group", "partition", "distinct")
_OTHER_CLAUSES = ("select", "from", "where", "having", "qualify", "order")


class Statement(NamedTuple):
    tokens: list[str]  # each with the spaces and comments after it
    words: list[str]  # caseless names and keywords, and the first character of other tokens

    @property
    def text(self) -> str:
        return "".join(self.tokens) + "\n"  # ends a last comment

    def creates(self, *kinds: str) -> bool:
        modifiers = ("or", "replace", "temp", "temporary", "persistent", "recursive")
        rest = [word for word in self.words[1:] if word not in modifiers]
        return self.words[0] == "create" and bool(rest) and rest[0] in kinds

    def used_as_text(self) -> Iterator[str]:
        """The names in `a::varchar`, `cast(a as varchar)`, `a || b` and `concat(a, b)`."""
        padded = ["", *self.words, "", "", ""]
        callers = [""]
        for at, word in enumerate(self.words):
            before, after = padded[at], padded[at + 2 : at + 4]
            if word == "(":
                callers.append(before)
            elif word == ")" and len(callers) > 1:
                callers.pop()
            is_cast = after[0] in (":", "as") and after[1] in _TEXT_TYPES
            if is_cast or "|" in (before, after[0]) or callers[-1] in ("concat", "concat_ws"):
                yield word

    def without_text_conversions(self) -> Statement:
        """Its result shows the types that went into casts to text, `concat` and `format`."""
        tokens, words = list(self.tokens), [*self.words, "", ""]
        opened: list[int] = []
        for at, word in enumerate(self.words):
            if word == "(":
                opened.append(at)
            elif word == ")" and opened:
                start = opened.pop()
                is_cast = words[start - 1] in ("cast", "try_cast") and words[at - 1] in _TEXT_TYPES
                if is_cast:
                    tokens[start - 1] = tokens[at - 2] = tokens[at - 1] = " "
                # A pattern with a precision rounds on purpose.
                elif words[start - 1] in _FORMATTERS and not re.search(
                    r"[%:]\d*\.\d", tokens[start + 1]
                ):
                    tokens[start - 1] = "row"
            elif word in _TEXT_TYPES and tokens[at - 1].startswith("::"):
                tokens[at - 1] = tokens[at] = " "
        return Statement(tokens, self.words)

    def comparing_copy(self, at: int) -> Iterator[Statement]:
        """Spellings in which the column at token `at` raises where it differs from `name_1`."""
        start = at - 2 if self.words[at - 1] == "." else at
        table, name = "".join(self.tokens[start:at]), self.words[at]
        first, copy = table + self.tokens[at] + "\n", table + identifier(f"{name}_1")
        cause = literal(f"2 columns are named {name!r}, and they differ; rename all but one")
        checked = f" if({first} is not distinct from {copy}, {first}, error({cause})) "
        for text in (f"{checked}as {self.tokens[at]}", checked):
            tokens = list(self.tokens)
            tokens[start : at + 1] = [*[""] * (at - start), text]
            yield Statement(tokens, self.words)

    def used_as_keys(self) -> Iterator[str]:
        """The names beside `=` or `in`, and those that rows are joined or grouped by."""
        padded, clause = ["", *self.words, ""], ""
        for at, word in enumerate(self.words):
            clause = word if word in (*_KEYED_CLAUSES, *_OTHER_CLAUSES) else clause
            if clause in _KEYED_CLAUSES or {padded[at], padded[at + 2]} & {"=", "!", "in", "not"}:
                yield word


def statements_of(query: str, duckdb: ModuleType) -> list[Statement]:
    data = query.encode()
    starts = [start for start, kind in duckdb.tokenize(query) if kind.name != "comment"]
    statements = [Statement([], [])]
    for start, end in zip(starts, [*starts[1:], len(data)], strict=False):
        token = data[start:end].decode()
        first = re.match(r'"((?:[^"]|"")*)"|\w+|\S|', token)
        assert first
        if first[0] == ";":
            statements.append(Statement([], []))
        else:
            statements[-1].tokens.append(token)
            statements[-1].words.append(
                caseless(first[1].replace('""', '"') if first[1] else first[0])
            )
    return [_calling_macros(statement) for statement in statements if statement.tokens]


def _calling_macros(statement: Statement) -> Statement:
    """With each call of a reader in the form that the macros of `readers` take."""
    tokens, words = list(statement.tokens), statement.words
    opened: list[tuple[int, list[int]]] = []  # each bracket, and the commas directly inside it
    workbooks: list[int] = []
    for at, word in enumerate(words):
        if word == "read_xlsx" and words[at + 1 : at + 2] == ["("]:
            tokens[at] = words[at] = "read_csv"  # which tells a workbook by its first bytes
            workbooks.append(at)
        elif (book := _WORKBOOK.match(tokens[at])) and _is_table(words, at):
            # DuckDB would download an extension for it, which stops at the first blank row.
            tokens[at] = f"read_csv({book[0]}){tokens[at][book.end() :]}"
        elif word in ("(", "[", "{"):
            opened.append((at, []))
        elif word == "," and opened:
            opened[-1][1].append(at)
        elif word in (")", "]", "}") and opened:
            start, commas = opened.pop()
            name = words[start - 1] if word == ")" else ""
            if commas and start - 1 in workbooks:
                raise ValueError(
                    "read_xlsx takes no options here; select from the file by its name"
                )
            if name in (*CSV_READERS, *JSON_READERS):
                for comma in commas:
                    if re.match(r"=(?!>)", tokens[min(comma + 2, at)]):
                        tokens[comma + 2] = ":" + tokens[comma + 2].replace("=", "= ", 1)
            elif name in PARQUET_READERS:
                if words[start - 2] != ".":
                    tokens[start - 1] = f"system.main.{tokens[start - 1]}"  # past the macro
                # By default, the first file's types hold, and a later 0.75 is rounded to 1.
                if not {"schema", "union_by_name"} & set(words[start:at]):
                    tokens[at] = f", union_by_name = true{tokens[at]}"
                first_end = [*commas, at][0]
                tokens[start] += "pymetrics_guarded("
                tokens[first_end] = f"){tokens[first_end]}"
    return Statement(tokens, words)


def _is_table(words: list[str], at: int) -> bool:
    return words[at - 1] in ("from", "join") and words[at - 2 : at - 1] != ["distinct"]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
