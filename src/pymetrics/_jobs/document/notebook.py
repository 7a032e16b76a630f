"""Blocks as HTML for a notebook, which brings its own styles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape

from pymetrics._jobs.document.blocks import Block, Grid, Lead, Section
from pymetrics._runtime.escaping import printable


def as_html(blocks: Iterable[Block]) -> str:
    # These classes keep MathJax from typesetting what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_block, blocks))}</div>'


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(printable(text))}</{tag}>"


def _block(block: Block) -> str:
    match block:
        case Section(title, blocks, is_folded=True):
            return f"<details>{_element('summary', title)}{''.join(map(_block, blocks))}</details>"
        case Section(title, blocks):
            return "".join(map(_block, [title, *blocks]))
        case Lead(headline, sentences):
            items = "".join(_element("li", sentence) for sentence in sentences)
            return f"{_element('h4', headline)}<ul>{items}</ul>"
        case Grid(headings, lines) if lines:
            head = _row("th", block, headings)
            body = "".join(_row("td", block, line) for line in lines if line)
            return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        case str() if block:
            return _element("p", block)
    return ""


def _row(tag: str, grid: Grid, entries: Mapping[str, object]) -> str:
    def cell(column: str) -> str:
        side = "left" if column in grid.texts else "right"
        return _element(tag, str(entries.get(column, "")), f' style="text-align:{side}"')

    return f"<tr>{''.join(map(cell, grid.headings))}</tr>"
