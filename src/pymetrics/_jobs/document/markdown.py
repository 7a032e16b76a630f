"""Blocks as GitHub's Markdown, short enough for a comment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from pymetrics._jobs.document.blocks import Block, Grid, Lead, Section
from pymetrics._runtime.escaping import printable

OPENING = "<!-- pymetrics -->"  # by which a file or comment is known as ours

_MOST_CHARACTERS = 30_000  # GitHub takes 65,536, which a report and its check share
_CUT = "Some of this is left out to fit a comment; a page (--out report.html) has it all."
# GitHub finds links, mentions and emoji even in escaped text, though never in a code span. So any
# word is set as code, but for those that are known to be plain.
_PLAIN_WORD = re.compile(
    r"(?!.*(?i:www\.|gh-\d))[(\[]?(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+=.,%'])+[)\]]?[.,;:]?|/"
)
_OPENS_A_BLOCK = re.compile(r"[-+=]+|\d+[.)]")


def as_markdown(blocks: Iterable[Block]) -> str:
    """Only sections are cut to fit, so that the verdict and notes always stand, and folds close."""
    blocks = list(blocks)
    texts = ["" if isinstance(block, Section) else _block(block) for block in blocks]
    room, is_cut = _MOST_CHARACTERS - sum(map(len, texts)), False
    for at, block in enumerate(blocks):
        if isinstance(block, Section):
            while len(text := _block(block)) > room and (shorter := _halved(block)) != block:
                block, is_cut = shorter, True
            if len(text) <= room:
                texts[at], room = text, room - len(text)
    whole = "\n\n".join(filter(None, [OPENING, *texts]))
    if room < 0:  # then it has no section
        whole = whole[:_MOST_CHARACTERS].rpartition("\n")[0]
    return f"{whole}\n\n{_CUT}\n" if is_cut or room < 0 else f"{whole}\n"


def _halved(section: Section) -> Section:
    def half(grid: Grid) -> Grid:
        return grid._replace(lines=grid.lines[: len(grid.lines) // 2])

    return section._replace(blocks=[half(b) if isinstance(b, Grid) else b for b in section.blocks])


def _block(block: Block) -> str:
    match block:
        case Section(title, blocks, is_folded=is_folded):
            parts = [_text(title), *map(_block, blocks)]
            if is_folded:
                parts = ["<details><summary>", parts[0], "</summary>", *parts[1:], "</details>"]
            return "\n\n".join(filter(None, parts))
        case Lead(headline, sentences):
            items = (f"- {_text(sentence)}" for sentence in sentences)
            return "\n".join([f"### {_text(headline)}", "", *items]).rstrip()
        case Grid(headings, lines) if lines:
            rule = "|" + "".join(":--|" if name in block.texts else "--:|" for name in headings)
            rows = (_row(headings, line) for line in lines if line)
            return "\n".join([_row(headings, headings), rule, *rows])
    return _text(block) if isinstance(block, str) else ""


def _row(columns: Iterable[str], entries: Mapping[str, object]) -> str:
    texts = (_text(str(entries.get(column, "")), is_inline=True) for column in columns)
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def _text(text: str, is_inline: bool = False) -> str:
    words = printable(text).split()
    return " ".join(
        re.sub(r"[][]", r"\\\g<0>", word)
        if _PLAIN_WORD.fullmatch(word)
        and (place or is_inline or not _OPENS_A_BLOCK.fullmatch(word))
        else _code(word)
        for place, word in enumerate(words)
    )


def _code(word: str) -> str:
    inner = word.rstrip(".,") or word  # the sentence's own punctuation
    fence = "`" * (1 + max(map(len, re.findall("`+", inner)), default=0))
    padding = " " if "`" in inner else ""
    return f"{fence}{padding}{inner}{padding}{fence}{word[len(inner) :]}"
