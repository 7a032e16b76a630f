"""One counter of each kind, filled with rows that are the same on every NumPy."""

import numpy as np

import pymetrics as pm

KINDS = {
    "thresholds": lambda: pm.ThresholdCounter([0.75, 0.25, np.inf], ignore_label=-1),
    "exact": lambda: pm.CurveCounter(inclusive=True),
    "bounded": lambda: pm.CurveCounter(max_points=8),
    "classes": lambda: pm.PerClass(pm.ThresholdCounter([0.5]), class_axis=1),
    "class-curves": lambda: pm.PerClass(pm.CurveCounter(max_points=4)),
    "groups": lambda: pm.PerGroup(pm.ThresholdCounter([0.5], positive_label=1)),
    "group-curves": lambda: pm.PerGroup(pm.CurveCounter()),
}


def feed(counter, seed, rows=10):
    steps = np.arange(3 * rows).reshape(rows, 3) + 7 * seed
    weights = None if seed % 2 else steps % 4 * 0.1
    keys = {"groups": (steps % 5 + seed).astype(str)} if isinstance(counter, pm.PerGroup) else {}
    counter.update(steps % 7 < 3, steps * 37 % 101 / 101, weights, **keys)


def filled(kind, seed):
    counter = KINDS[kind]()
    feed(counter, seed)
    return counter
