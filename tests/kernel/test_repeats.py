"""A batch of repeats gives the state of that many unweighted rows."""

import numpy as np
import pytest

import pymetrics as pm
from pymetrics._inputs.batch import Batch, Rules
from pymetrics._inputs.predictions import BatchPart, PredictedBatch


def scored(labels, scores, repeats, class_axis=-1):
    arrays = labels, scores, repeats
    return Batch(Rules(repeats=True), arrays, arrays, class_axis)


@pytest.mark.parametrize("rows", [5, 100_000])
@pytest.mark.parametrize("most", [1, 4])
def test_repeats_are_rows(rng, rows, most):
    labels, picks = rng.integers(20, size=(2, rows))
    scores, repeats = rng.random((rows, 2)), rng.integers(most + 1, size=rows, dtype=np.uint32)
    flags = rng.random((rows, 2)) < 0.5

    classes, expected = (pm.PerClass(pm.ThresholdCounter([0.2, 0.7])) for _ in range(2))
    classes._add(scored(flags, scores, repeats[:, None], class_axis=1))
    expected.update(flags.repeat(repeats, 0), scores.repeat(repeats, 0))
    assert classes.to_bytes() == expected.to_bytes()

    pairs, expected = pm.ConfusionCounter(20), pm.ConfusionCounter(20)
    pairs._add(PredictedBatch(*(BatchPart(a, a) for a in (labels, picks, repeats)), repeats=True))
    expected.update(labels.repeat(repeats), picks.repeat(repeats))
    assert pairs.to_bytes() == expected.to_bytes()


def test_repeats_add_up_past_32_bits():
    counter = pm.ThresholdCounter([0.5])
    counter._add(scored(np.ones(3), np.ones(3), np.full(3, 2**32 - 1, np.uint32)))
    assert counter.rows == counter.counts().tp[0] == 3 * (2**32 - 1)


@pytest.mark.parametrize("counter", [pm.CurveCounter(), pm.CalibrationCounter()])
def test_other_states_refuse_repeats(counter):
    with pytest.raises(ValueError, match="no repeats"):
        counter._add(scored(np.ones(3), np.ones(3), np.ones(3, np.uint32)))
