from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, overload, type_check_only

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Floats: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.uint32]
_Sink: TypeAlias = Callable[[bytes], object]
# The lowest limb, the limbs, short arrays, and long ones as (rows, columns, write).
_Stored: TypeAlias = tuple[
    int, int, dict[str, _Array], dict[str, tuple[int, int, Callable[[_Sink], None]]]
]
_Points: TypeAlias = tuple[_Floats, NDArray[np.bool_] | None, bool]
_Keys: TypeAlias = tuple[_Array, _Indices | None, int]
# Scores, marks, weights and units.
_Columns: TypeAlias = tuple[_Array, NDArray[np.uint8], _Array | None, NDArray[np.uint16] | None]
_S = TypeVar("_S")

BLOCKS: int
FIRST_NAMED_ID: int
version: str
compiler: str

class BadValue(ValueError):
    """args: the array's place among (labels, scores, weights), and the row in C order."""

class Rules:
    def __init__(self, labels: str, scores: str, positive: object, ignore: object, /) -> None: ...
    def repeated(self) -> Rules:
        """The weights are then uint32, and each stands for that many unweighted rows."""

class Thresholds:
    def __init__(self, values: _Floats, inclusive: bool, /) -> None: ...
    def method(self, wide: bool, /) -> str: ...
    def edges(self, wide: bool, unit_interval: bool, /) -> _Array:
        """Each is counted like all scores down to the one before. The first is no valid score."""
    def count(
        self, labels: _Array | None, scores: _Array, weights: _Array | None, rules: Rules, /
    ) -> _Floats: ...

@type_check_only
class KernelState(Protocol):
    """Sums for each of some groups: a state here, or a class in Python that is built on one."""
    @property
    def groups(self) -> int: ...
    def merge(self: _S, other: _S, targets: _Indices | None = None) -> None: ...
    @property
    def rows(self) -> int: ...
    @property
    def load(self) -> int: ...
    def rows_by_group(self) -> NDArray[np.uint64]: ...

class _State(KernelState):
    def store(self, groups: _Indices, /) -> _Stored: ...
    def restore(self, low: int, limbs: int, arrays: dict[str, _Array], /) -> None: ...

class _ScoredState(_State):
    def update(
        self, labels: _Array | None, scores: _Array, weights: _Array | None, rules: Rules, /
    ) -> None: ...
    def update_groups(
        self,
        labels: _Array | None,
        scores: _Array,
        weights: _Array | None,
        rules: Rules,
        class_axis: int,
        keys: _Keys | None,
        targets: _Indices | None,
        units: _Array | None,
        /,
    ) -> None: ...

class CalibrationState(_ScoredState):
    def __init__(self, edges: Thresholds, groups: int, /) -> None: ...
    def sums_of(self, groups: _Indices, /) -> _Floats: ...
    def totals_of(self, groups: _Indices, /) -> _Floats:
        """As if there were one bin."""

class MeanState(_ScoredState):
    def __init__(self, groups: int, /) -> None: ...
    def read(self, group: int, /) -> tuple[float, float, float]:
        """The mean, total and weight, which are also the columns of the next two."""
    def sums_of(self, groups: _Indices, /) -> _Floats: ...
    def rows_of(self, group: int, /) -> int: ...
    def without_each(self, groups: _Indices, /) -> _Floats:
        """For each block, the other blocks of its group."""

class Queries:
    @overload
    def __init__(self, ids: _Array, /) -> None: ...
    @overload
    def __init__(self, count: int, width: int, /) -> None: ...
    @property
    def count(self) -> int: ...
    def sizes(self) -> NDArray[np.int64]: ...
    def first_rows(self) -> NDArray[np.int64]: ...
    def score(
        self,
        grades: _Array,
        scores: _Array,
        skipped: NDArray[np.bool_] | None,
        measures: Sequence[tuple[str, int]],
        /,
    ) -> _Floats | None:
        """By measure and query, or None if a value is bad. A measure's k is 0 for all ranks."""
    def representatives(
        self, values: _Array, known: NDArray[np.bool_] | None, /
    ) -> tuple[NDArray[np.int64], tuple[int, int] | None]:
        """A row of each query, and any two rows of one query whose values differ."""

class ThresholdState(_ScoredState):
    def __init__(self, thresholds: Thresholds, groups: int, /) -> None: ...
    def counts(self, group: int, /) -> _Floats: ...
    def counts_of(self, groups: _Indices, /) -> _Floats: ...
    def share(self, part: int, rest: int, /) -> _Floats: ...

class CurveState(_ScoredState):
    @overload
    def __init__(self, max_points: int, groups: int, /) -> None: ...
    @overload
    def __init__(self, max_points_by_group: list[int], /) -> None: ...
    def points(self, group: int, inclusive: bool, /) -> _Points: ...
    @property
    def slotted_rows(self) -> int: ...
    @property
    def max_points(self) -> int: ...
    def areas(self, roc: bool, /) -> _Floats:
        """By group: the area, the weight of the positives, and the two bounds of the area."""
    def fine_enough(self) -> NDArray[np.bool_]: ...
    def to_refine(self, group: int, /) -> RefinedCurve: ...

class RefinedCurve:
    @property
    def rows(self) -> int: ...
    def points(self, inclusive: bool, /) -> _Points: ...
    def fine_enough(self) -> bool: ...
    def wide_cells(self) -> tuple[NDArray[np.uint64], _Floats, _Floats]:
        """Their places, their lowest and highest scores, and their shares of both classes."""
    def spliced(
        self, wide: NDArray[np.uint64], parts: CurveState, first_group: int, /
    ) -> RefinedCurve | None: ...
    def thinned(self, size: int, /) -> RefinedCurve: ...
    def store(self) -> _Stored: ...
    def restore(self, low: int, limbs: int, arrays: dict[str, _Array], /) -> None: ...

class CellMap:
    def __init__(self, starts: list[int], spans: _Floats, /) -> None: ...
    def locate(self, scores: _Floats, curves: _Indices, /) -> _Indices: ...

class StreamSummary:
    def __init__(self, size: int, focus: tuple[float | None, float | None], /) -> None: ...
    def update(
        self, labels: _Array, scores: _Array, weights: _Array | None, rules: Rules, /
    ) -> None: ...
    def merge(self, other: CurveState, outlines: Sequence[_Floats] | None, /) -> None: ...
    def area(self, roc: bool, /) -> float | None: ...
    def rate_at(self, of_specificity: bool, target: float, /) -> float | None: ...
    def curve(self) -> CurveState: ...
    def outlines(self) -> tuple[_Floats, _Floats]: ...
    def boxes(self) -> _Floats: ...

class PairState(_State):
    def __init__(self, groups: int, /) -> None: ...
    def update(
        self,
        labels: _Array,
        predictions: _Array,
        weights: _Array | None,
        rules: Rules,
        id_limit: int,
        keys: _Keys | None,
        targets: _Indices | None,
        units: _Array | None,
        true_ids: Sequence[int],
        predicted_ids: Sequence[int],
        /,
    ) -> None: ...
    def merge_renamed(
        self, other: PairState, targets: _Indices | None, ids: list[int], /
    ) -> None: ...
    def ids(self) -> _Indices: ...
    def fill_square(self, square: _Floats, /) -> None: ...
    def matrix(self, group: int, /) -> tuple[_Indices, _Indices, _Floats, _Floats]:
        """The ids, each pair's two places among them and its weight, and five sums for each id."""

class TextColumn:
    def encode(self, in_order: bool, /) -> tuple[_Indices, list[str]]: ...
    def mark(self, marks: Sequence[tuple[bytes, int]], /) -> NDArray[np.uint8]: ...
    def units(self) -> tuple[NDArray[np.int64], NDArray[np.int64], TextColumn]:
        """Each row's unit; then the rows that are not ASCII, and their texts."""

def text_of_array(array: _Array, /) -> TextColumn | None: ...
def text_of_arrow(stream: object, /) -> TextColumn: ...
def check_group_count(groups: int, /) -> None: ...
def check(
    labels: _Array | None, scores: _Array, weights: _Array | None, rules: Rules, /
) -> None: ...
def area_of_points(
    tp: _Floats, fp: _Floats, resolved: NDArray[np.bool_] | None, roc: bool, /
) -> tuple[float, float, float]: ...
def interpolated_precision_area(tp: _Floats, fp: _Floats, /) -> float: ...
def placement_gains(
    labels: _Array, scores: _Array, weights: None, rules: Rules, second_scores: _Array, /
) -> list[tuple[int, int, int, int]]: ...
def area_of_rows(
    labels: _Array, scores: _Array, weights: _Array | None, rules: Rules, roc: bool, /
) -> tuple[float, float, float]:
    """The ROC AUC or average precision, then the total weights of positives and negatives."""

def areas_of_groups(
    labels: _Array, scores: _Array, weights: _Array | None, rules: Rules, groups: _Array, /
) -> tuple[NDArray[np.int64], _Floats, _Floats]: ...
def finer_blocks_of(units: _Array, names: NDArray[np.uint16], /) -> NDArray[np.uint16]:
    """Gives each unit the entry of `names` for its block plus 32 times its second block."""

def split_rows(
    rows: _Columns, slices: _Indices, count: int, /
) -> tuple[NDArray[np.int64], _Columns]:
    """Each slice's size, and the rows by slice, without those of weight 0 or a mark above 1."""

def gather_rows(
    parts: Sequence[tuple[_Columns, NDArray[np.int64], NDArray[np.int64], _Indices]],
    count: int,
    sorts: bool,
    /,
) -> tuple[NDArray[np.int64], _Columns]:
    """The same from pieces, each with its start, size and slice."""

def sweep_rows(
    rows: _Columns, starts: NDArray[np.int64], sizes: NDArray[np.int64], by_block: bool, /
) -> _Floats:
    """By piece: both areas, or what `block_areas` gives and then the rows in each block."""

def add_by_cell(
    first: NDArray[np.uint8],
    second: NDArray[np.uint8],
    width: int,
    places: NDArray[np.uint16],
    amounts: NDArray[np.int64] | None,
    table: NDArray[np.int64],
    /,
) -> None:
    """Adds each row's amount, its two, or 1, from `table[first * width + second, place]` on."""

def block_areas(state: CurveState, groups: _Indices, /) -> _Floats:
    """By curve: both areas without each block, each block's negatives and positives, both gaps."""

def block_cells(
    state: CurveState, groups: _Indices, /
) -> tuple[NDArray[np.int64], NDArray[np.int64], _Floats, _Floats, _Floats, _Floats]:
    """Each entry's cell, block, negatives and positives; each cell's least and greatest score."""

def pack(values: NDArray[np.uint64], sink: _Sink, /) -> None: ...
def unpack(
    data: NDArray[np.uint8], rows: int, columns: int, /
) -> tuple[NDArray[np.uint64], int]: ...
def tabulate(keys: _Array, /) -> tuple[_Indices, NDArray[np.int64]] | None: ...
def encode(keys: _Array, /) -> tuple[_Indices, NDArray[np.int64]]: ...
def top_k(scores: _Array, k: int, /) -> NDArray[np.int64]: ...
def match_sets(
    ids: _Array, starts: _Array | None, among: _Array, among_starts: _Array | None, /
) -> NDArray[np.uint8]:
    """For each id: 1 if its row of `among` has it, 0 if not, and 2 if it is a repeat.

    Ids without starts are a matrix.
    """

def class_ranks(scores: _Array, classes: NDArray[np.int64], higher_wins: bool, /) -> _Indices: ...
def thread_limit() -> int: ...
def set_thread_limit(threads: int, /) -> None: ...
def simd() -> str: ...
def select_simd(name: str, /) -> bool: ...
def available_simd() -> list[str]: ...
