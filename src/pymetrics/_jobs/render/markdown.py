"""Blocks as GitHub's Markdown, short enough for a comment."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pymetrics._jobs.render.blocks import Block, Lead, Listing, cell_text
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
    """Only tables are cut to fit, so that the verdict and notes always stand, and folds close."""
    blocks = list(blocks)
    texts = ["" if isinstance(block, Listing) else _block(block) for block in blocks]
    room, is_cut = _MOST_CHARACTERS - sum(map(len, texts)), False
    for at, block in enumerate(blocks):
        while isinstance(block, Listing) and block.lines and len(_block(block)) > room:
            block, is_cut = block._replace(lines=block.lines[: len(block.lines) // 2]), True
        if isinstance(block, Listing) and len(text := _block(block)) <= room:
            texts[at], room = text, room - len(text)
    whole = "\n\n".join(filter(None, [OPENING, *texts]))
    if room < 0:  # then it has no table
        whole = whole[:_MOST_CHARACTERS].rpartition("\n")[0]
    return f"{whole}\n\n{_CUT}\n" if is_cut or room < 0 else f"{whole}\n"


def _block(block: Block) -> str:
    if isinstance(block, Listing):
        return _listing(block)
    if not isinstance(block, Lead):
        return _text(block)
    items = (f"- {_text(sentence)}" for sentence in block.sentences)
    return "\n".join([f"### {_text(block.headline)}", "", *items]).rstrip()


def _listing(listing: Listing) -> str:
    def row(texts: Iterable[str]) -> str:
        return "| " + " | ".join(_text(own, True).replace("|", "\\|") for own in texts) + " |"

    columns = listing.headings
    rule = "|" + "".join(":--|" if name in listing.names else "--:|" for name in columns)
    rows = (row(cell_text(line, name) for name in columns) for line in listing.lines if line)
    parts = ["\n".join([row(columns.values()), rule, *rows])] if listing.lines else []
    parts += map(_text, listing.footnotes)
    if listing.is_detail:
        summary = f"<details><summary>\n\n{_text(listing.title)}\n\n</summary>"
        return "\n\n".join([summary, *parts, "</details>"])
    return "\n\n".join(filter(None, [_text(listing.title), *parts]))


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
