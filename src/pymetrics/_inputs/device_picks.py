"""Each row's highest scores, found on the device. Among equal scores the lowest class wins.

Scores are floats with at least two axes, of which the last is that of the classes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from pymetrics._inputs.device import cut_axis, pieces, torch

if TYPE_CHECKING:
    from torch import Tensor

BAD = -1  # the pick of a row that has a bad score


def top_k(scores: Tensor, k: int, all_finite: bool = False) -> Tensor:
    """The best classes in order, as int32 of shape (..., k).

    A row is bad if it has a NaN or its highest score is infinite, or with `all_finite` any score.
    """

    def of_piece(piece: Tensor) -> tuple[Tensor]:
        if k == 1 and not all_finite:
            extreme, picks = piece.max(-1, keepdim=True)
        else:
            lowest, extreme = piece.aminmax(dim=-1, keepdim=True)
            extreme = extreme.maximum(-lowest) if all_finite else extreme
            picks = piece.argmax(-1, keepdim=True) if k == 1 else _ranked(piece, k)
        return (picks.int().where(extreme.abs() < math.inf, BAD),)

    return _by_pieces(of_piece, scores, 1 if k == 1 else _sorted_per_row(scores.shape[-1], k))[0]


def top_probability(
    scores: Tensor, to_probabilities: Callable[[Tensor], Tensor] | None = None
) -> list[Tensor]:
    """The best class and its probability, each of shape (..., 1).

    The probability is NaN unless all of its row lie in [0, 1].
    """

    def of_piece(piece: Tensor) -> tuple[Tensor, Tensor]:
        piece = to_probabilities(piece) if to_probabilities else piece
        highest, picks = piece.max(-1, keepdim=True)
        is_good = (piece.amin(-1, keepdim=True) >= 0) & (highest <= 1)
        return picks.int(), highest.masked_fill_(~is_good, math.nan)

    return _by_pieces(of_piece, scores, scores.shape[-1] if to_probabilities else 1)


def _by_pieces(
    work: Callable[[Tensor], tuple[Tensor, ...]], scores: Tensor, load_per_row: int
) -> list[Tensor]:
    rows = scores.shape[:-1]
    axis, length = cut_axis(rows, math.prod(rows) * load_per_row)
    results = [work(piece) for (piece,) in pieces([scores], axis, length)]
    if len(results) == 1:
        return list(results[0])
    return [torch().cat(parts, axis) for parts in zip(*results, strict=True)]


def _block_width(classes: int, k: int) -> int:
    """About the width with which `_ranked` sorts least, or 0 if blocks gain nothing."""
    width = 1 << (classes // k).bit_length() // 2
    return width if width >= 8 else 0


def _sorted_per_row(classes: int, k: int) -> int:
    width = _block_width(classes, k)
    return classes // width + (k + 1) * width if width else classes


def _ranked(scores: Tensor, k: int) -> Tensor:
    """`torch.topk` breaks ties as it likes, and a stable sort of whole rows is slow.

    The k best scores lie in the k blocks with the best maxima, so only those blocks are sorted,
    together with the columns that fill no block.
    """
    classes = scores.shape[-1]
    width = _block_width(classes, k)
    if not width:
        return _first_of_sorted(scores, k)
    end = classes - classes % width
    maxima = scores[..., :end].unflatten(-1, (-1, width)).amax(-1)
    blocks = _first_of_sorted(maxima, k).sort(-1).values
    columns = torch().arange(width, device=scores.device).add(blocks[..., None], alpha=width)
    columns = columns.flatten(-2)
    if end < classes:
        rest = torch().arange(end, classes, device=scores.device)
        columns = torch().cat([columns, rest.expand(*scores.shape[:-1], -1)], -1)
    return columns.gather(-1, _first_of_sorted(scores.gather(-1, columns), k))


def _first_of_sorted(scores: Tensor, k: int) -> Tensor:
    # Adding 0 turns -0.0 into 0.0, which a radix sort might tell apart.
    return (scores + 0).sort(dim=-1, descending=True, stable=True).indices[..., :k]
