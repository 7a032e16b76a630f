"""Scores in clusters within clusters, which cells cut by the bits of a score cannot tell apart."""

import numpy as np


def nested(seed, rows=250_000):
    """Labels, scores in [0, 1], and weights or None."""
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < rng.choice([0.5, 0.1, 0.01, 0.001])
    z = rng.normal(size=rows) + rng.uniform(-0.5, 3) * labels
    scores = 1 / (1 + np.exp(-z * rng.choice([1, 3, 10])))
    inside, centre, width = np.arange(rows), 0.5, 1.0
    for _ in range(rng.integers(1, 5)):
        share = np.where(labels[inside], rng.uniform(0.1, 1), rng.uniform(0.3, 0.7))
        inside = inside[rng.random(len(inside)) < share]
        centre, width = centre + width * rng.uniform(-0.4, 0.4), width * 10 ** -rng.uniform(1, 6)
        scores[inside] = centre + width * np.tanh(z[inside] / 3) / 2
    return labels, scores.clip(0, 1), rng.lognormal(size=rows) if seed % 3 == 0 else None


def near_a_prior(seed=0, rows=300_000):
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < 0.1
    z = rng.normal(size=rows) + 2 * labels
    return labels, np.where(rng.random(rows) < 0.3, 1 / (1 + np.exp(4 - 3 * z)), 0.3 + 1e-7 * z)


def in_percent(seed=0, rows=300_000):
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < 0.1
    return labels, 100 / (1 + np.exp(-10 * (rng.normal(size=rows) + 2 * labels - 1)))
