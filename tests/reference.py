"""Slow, obvious answers to compare with, and the awkward inputs to compare on."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(code) for code in "?bBhHiIqQ"]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
DTYPES = INTEGERS + FLOATS
# Around the vector widths, the kernel's block, and the switch from listing rows to tables.
LENGTHS = [0, 1, 7, 8, 9, 31, 33, 63, 65, 1023, 1024, 1025, 2047, 2049, 3000, 5003]


def counted_rows(labels, scores, weights=None):
    weights = np.broadcast_to(1.0 if weights is None else weights, np.shape(scores)).astype("f8")
    keep = weights != 0
    return np.asarray(labels)[keep].astype("f8") == 1, np.asarray(scores)[keep], weights[keep]


def counts(labels, scores, thresholds, weights=None, inclusive=False):
    """Rows tp, fp, fn, tn."""
    positive, scores, weights = counted_rows(labels, scores, weights)
    precision = np.float32 if scores.dtype in FLOATS[:3] else np.float64
    scores = scores.astype(precision)
    with np.errstate(over="ignore"):
        thresholds = np.asarray(thresholds, "f8").astype(precision)
    table = []
    for threshold in thresholds:
        hit = scores >= threshold if inclusive else scores > threshold
        cells = hit & positive, hit & ~positive, ~hit & positive, ~hit & ~positive
        table.append([math.fsum(weights[cell].tolist()) for cell in cells])
    return np.reshape(table, (-1, 4)).T.tolist()


def table(result):
    return [column.tolist() for column in (result.tp, result.fp, result.fn, result.tn)]


def areas(labels, scores, weights=None):
    """ROC AUC and average precision from exact sums."""
    by_score = {}
    for positive, score, weight in zip(*counted_rows(labels, scores, weights), strict=True):
        by_score.setdefault(float(score), [0, 0])[int(positive)] += Fraction(weight)
    tp = fp = won = precision_sum = 0
    for _, (negatives, positives) in sorted(by_score.items(), reverse=True):
        won += negatives * (tp + Fraction(positives, 2))
        tp, fp = tp + positives, fp + negatives
        precision_sum += Fraction(float(tp / (tp + fp))) * positives
    return float(won / (tp * fp)) if tp and fp else math.nan, (
        float(precision_sum / tp) if tp else math.nan
    )


def sigmoid(z):
    return 0.5 + 0.5 * np.tanh(z / 2)


SCORE_SHAPES = {
    "uniform": lambda rng, n: rng.random(n),
    "logits": lambda rng, n: rng.normal(size=n) * 3,
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "constant": lambda rng, n: np.full(n, 0.25),
    "tied": lambda rng, n: np.round(rng.normal(size=n), 1),
    "crowded at both ends": lambda rng, n: sigmoid(rng.normal(size=n) * 20),
    "last bits": lambda rng, n: 0.5 + rng.integers(-40, 40, n) * 2.0**-53,
    "zeros and subnormals": lambda rng, n: rng.choice([0.0, -0.0, 5e-324, -5e-324, 1e-45], n),
    "any exponent": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-37, 37, n),
    "cluster among outliers": lambda rng, n: np.where(
        rng.random(n) < 0.02, rng.normal(size=n) * 1e9, 1e3 + rng.random(n) * 1e-2
    ),
}

WEIGHT_SHAPES = {
    "none": lambda rng, n: None,
    "float32": lambda rng, n: rng.lognormal(size=n).astype("f4"),
    "float64": lambda rng, n: rng.lognormal(size=n),
    "mask": lambda rng, n: rng.random(n) < 0.7,
    "whole range": lambda rng, n: np.clip(10.0 ** rng.uniform(-330, 101, n), 5e-324, 1e100),
    "float32 range": lambda rng, n: (10.0 ** rng.uniform(-46, 38, n)).astype("f4"),
    "subnormal": lambda rng, n: rng.integers(0, 9, n) * 5e-324,
    "halfway sums": lambda rng, n: rng.choice([2.0**53, 1, 2.0**-70, 2.0**-130], n),
    "large integers": lambda rng, n: rng.integers(0, 2**63, n),
}


def some(rng, choices):
    choices = list(choices.values() if isinstance(choices, dict) else choices)
    return choices[rng.integers(len(choices))]


def rows(rng, n, weights=None, scores=None):
    """Labels, scores and weights of random shapes, unless one is named."""
    make_scores = SCORE_SHAPES[scores] if scores else some(rng, SCORE_SHAPES)
    make_weights = WEIGHT_SHAPES[weights] if weights else some(rng, WEIGHT_SHAPES)
    labels = rng.random(n) < some(rng, [0.03, 0.5])
    return labels, make_scores(rng, n).astype(some(rng, ["f4", "f8"])), make_weights(rng, n)


def take(arrays, index):
    return [None if array is None else array[index] for array in arrays]


def pieces(rng, n, count):
    """A random order of n rows, cut into batches."""
    return np.split(rng.permutation(n), np.sort(rng.integers(0, n + 1, count - 1)))


def merge_in_a_random_tree(rng, counters):
    counters = list(counters)
    while len(counters) > 1:
        taken = counters.pop(rng.integers(len(counters)))
        some(rng, counters).merge(taken)
    return counters[0]


def strided(rng, array):
    """The same values in another layout."""
    layout = rng.integers(5)
    if layout == 0 or array.ndim == 0:
        return array
    if layout == 1:
        return np.asfortranarray(array)
    if layout == 2:
        return np.repeat(array, 3, axis=-1)[..., ::3]
    if layout == 3:
        return np.flip(np.flip(array).copy())
    unaligned = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)
    return unaligned.reshape(array.shape)
