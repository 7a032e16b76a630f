"""Other libraries' arrays count like NumPy's, and their nulls are refused, not cast."""

import array
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymetrics as pm

LABELS, SCORES, WEIGHTS = [1, 0, 1, 1], [0.75, 0.5, 0.25, 0.5], [1, 2, 0, 3]
EXPECTED = pm.count(LABELS, SCORES, weights=WEIGHTS)

NULLABLE = {
    "list": list,
    "objects": lambda values: np.array(values, object),
    "masked": lambda values: np.ma.array(
        [v or values[0] * 0 for v in values], mask=pd.isna(values)
    ),
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "pandas array": pd.array,
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "pandas on Arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "Polars": pl.Series,
    "Arrow": pa.array,
    "Arrow slice": lambda values: pa.array([None, *values])[1:],
    "Arrow chunks": lambda values: pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]]),
    "Arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "null in a dictionary": lambda values: pa.array(values).dictionary_encode("encode"),
}
OTHERS = {
    "tuple": tuple,
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas frame": lambda values: pd.DataFrame({"a": pd.array(values)}),
    "Polars frame": lambda values: pl.DataFrame({"a": values}),
    "Arrow table": lambda values: pa.table({"a": values}),
    "other byte order": lambda values: np.array(values, np.dtype("f8").newbyteorder()),
    "long double": lambda values: np.array(values, np.longdouble),
    "buffer": lambda values: array.array("d", values),
    "decimals": lambda values: list(map(Decimal, values)),
    "NumPy scalars": lambda values: list(np.array(values)),
}
TEXT = {
    **{name: make for name, make in NULLABLE.items() if name != "masked"},
    "pandas": pd.Series,
    "pandas objects": lambda values: pd.Series(values, dtype=object).fillna(np.nan),
    "Polars categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
    "Polars enum": lambda values: pl.Series(values, dtype=pl.Enum(["unused", "b", "a"])),
}


@pytest.mark.parametrize("kind", {**NULLABLE, **OTHERS})
def test_same_counts(kind):
    make = {**NULLABLE, **OTHERS}[kind]
    assert pm.count(make(LABELS), make(SCORES), weights=make(WEIGHTS)) == EXPECTED
    assert pm.count(make(list(map(bool, LABELS))), SCORES, weights=WEIGHTS) == EXPECTED


@pytest.mark.parametrize("kind", NULLABLE)
@pytest.mark.parametrize("name", ["labels", "scores", "weights"])
def test_a_null_is_refused_even_at_weight_zero(kind, name):
    rows = {"labels": list(map(bool, LABELS)), "scores": SCORES.copy(), "weights": WEIGHTS.copy()}
    rows[name][2] = None
    rows[name] = NULLABLE[kind](rows[name])
    with pytest.raises(ValueError, match=f"^{name} must have no missing.*index 2"):
        pm.count(**rows)
    with pytest.raises(ValueError, match="must have no missing"):
        pm.recall_at_thresholds(rows["labels"], rows["scores"], [0.5], rows["weights"])


@pytest.mark.parametrize(
    "scores",
    [
        [np.ma.array([1.0, 2], mask=[0, 1]), [1, 2]],
        [[1.0, np.ma.masked], [1, 2]],
        [[1.0, pd.NA], [1, 2]],
        pd.DataFrame({"a": [1.0, 2], "b": pd.array([None, 2.5])}),
        pl.DataFrame({"a": [1.0, 2], "b": [None, 2.5]}),
        pl.Series([[1.0, None], [1.0, 2.0]], dtype=pl.Array(pl.Float64, 2)),
        pa.array([[1.0, None], [1, 2]], pa.list_(pa.float64(), 2)),
        pa.array([[1.0, None], [1, 2]]),
        pl.Series([[1.0, None], [1.0, 2.0]]),
        pl.Series([{"a": 1.0, "b": None}, {"a": 1.0, "b": 2.0}]),
        pa.RunEndEncodedArray.from_arrays([1, 2], [1.0, None]),
    ],
    ids=lambda scores: type(scores).__module__,
)
def test_nulls_inside_matrices(scores):
    with pytest.raises(ValueError, match="must have no missing"):
        pm.count(np.ones((2, 2)), scores, weights=0)


def test_matrices():
    rows = [[0.25, 0.5], [0.75, 1.0]]
    for scores in (
        pd.DataFrame(rows),
        pd.Series(rows),
        pl.Series(rows),
        pa.array([[9], *rows])[1:],
        pl.DataFrame(rows, orient="row"),
        pl.Series(rows, dtype=pl.Array(pl.Float64, 2)),
        pa.array([[9, 9], *rows], pa.list_(pa.float64(), 2))[1:],
    ):
        assert pm.count([[0, 1], [0, 0]], scores) == pm.count([[0, 1], [0, 0]], rows)


@pytest.mark.parametrize("kind", TEXT)
def test_text_as_labels_and_keys(kind):
    text = TEXT[kind](["a", "b", "a", "a"])
    assert pm.count(text, SCORES, weights=WEIGHTS, positive_label="a") == EXPECTED
    groups = pm.PerGroup(pm.CurveCounter())
    groups.update(LABELS, SCORES, groups=text)
    with pytest.raises(ValueError, match=r"^groups must have no missing.*index 1"):
        groups.update(LABELS, SCORES, groups=TEXT[kind](["a", None, "b", "a"]))
    assert groups.rows_by_group() == {"a": 3, "b": 1}


@pytest.mark.parametrize(
    "make", [pd.Series, pd.array, pl.Series, pa.array, np.ma.array, memoryview]
)
def test_buffers_are_read_in_place(make):
    labels, scores = make(np.ones(10**6, "u1")), make(np.ones(10**6))
    tracemalloc.start()
    counts = pm.count(labels, scores, weights=scores, thresholds=[0.5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts.tp[0] == 10**6
    assert peak < 10**5


def test_encoded_float32_is_still_compared_as_float32():
    tenths = np.float32([0.1, 0.1])
    for scores in (pd.Categorical(tenths), pa.array(tenths).dictionary_encode()):
        assert pm.count([1, 1], scores, thresholds=[0.1]).tp[0] == 0


@pytest.mark.parametrize("make", [lambda d: list(d.values()), pd.DataFrame, pl.DataFrame, pa.table])
def test_large_integers_beside_floats_are_not_rounded(make):
    with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
        pm.count([[0, 1], [0, 1]], make({"a": [2**53 + 1, 2**53], "b": [0.5, 0.5]}))


def test_memory_mapped(tmp_path):
    np.save(tmp_path / "scores.npy", SCORES)
    scores = np.load(tmp_path / "scores.npy", mmap_mode="r")
    assert pm.count(LABELS, scores, weights=WEIGHTS) == EXPECTED


def test_odd_ml_dtypes_are_read_right_or_refused():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    scores = np.array([0.1, 0.4, 0.6, 0.9]).astype(ml_dtypes.bfloat16)
    swapped = scores.byteswap().view(scores.dtype.newbyteorder())
    assert pm.count([0, 1, 0, 1], swapped) == pm.count([0, 1, 0, 1], scores)
    for name in {"complex32", "bcomplex32"} & set(dir(ml_dtypes)):
        with pytest.raises(TypeError, match="real numbers"):
            pm.count([0, 1], np.zeros(2, getattr(ml_dtypes, name)))


def test_whole_decimals_are_not_rounded_into_ties():
    with pytest.raises(ValueError, match=r"beyond 2\*\*53.* at index 1"):
        pm.count([0, 1], [Decimal(2**53), Decimal(2**53 + 1)])
