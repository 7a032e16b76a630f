"""Rows of labels that differ in length, against sets in plain Python."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymetrics as pm


@pytest.mark.parametrize("kind", [list, pa.array, pd.Series, pl.Series])
@pytest.mark.parametrize("class_id", [None, 0])
def test_ragged_labels(rng, kind, class_id):
    labels = [rng.integers(-1, 7, rng.integers(5)).tolist() for _ in range(200)]
    scores, weights = rng.random((200, 6)), rng.integers(4, size=200)
    picks = np.argsort(-scores, axis=1)[:, :3]

    def total(sets):
        return np.dot(weights, [len(own if class_id is None else own & {0}) for own in sets])

    hits = total(set(own) & set(top) for own, top in zip(labels, picks, strict=True))
    more = {"weights": weights, "class_id": class_id}
    for found in (
        pm.precision_at_k(kind(labels), scores, 3, **more),
        pm.precision_at_top_k(kind(labels), picks, **more),
    ):
        assert found[1]() == hits / total(map(set, picks))
    for found in (
        pm.recall_at_k(kind(labels), scores, 3, **more),
        pm.recall_at_top_k(kind(labels), picks, **more),
    ):
        assert found[1]() == hits / total(map(set, labels))


def test_a_row_without_labels_has_no_average_precision():
    scores = [[0.5, 0.4, 0.1]] * 3
    assert pm.average_precision_at_k([[1], [], [0, 2]], scores, 2)[1]() == (0.5 + 0 + 0.5) / 3
    for empty in ([[], [], []], pa.array([[]] * 3, pa.list_(pa.int64()))):
        assert pm.precision_at_k(empty, scores, 2)[1]() == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0], [1, 0.5]], r"0.5 at index \(1, 1\)"),
        ([[0], [1, None]], "missing"),
        ([[0], [1, 2], []], "must have the shape"),
        ([[[0], [1, 2]], [[0], [1]]], "rows of one shape"),
    ],
)
def test_bad_ragged_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        pm.recall_at_k(labels, [[0.5, 0.4, 0.1]] * 2, 1)[1]()
