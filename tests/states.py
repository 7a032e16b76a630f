"""One counter of each kind, filled with rows that are the same on every NumPy."""

import numpy as np

import pymetrics as pm

KINDS_OF_FORMAT_1 = {
    "thresholds": lambda: pm.ThresholdCounter([0.75, 0.25, np.inf], ignore_label=-1),
    "exact": lambda: pm.CurveCounter(inclusive=True),
    "bounded": lambda: pm.CurveCounter(max_points=8),
    "classes": lambda: pm.PerClass(pm.ThresholdCounter([0.5]), class_axis=1),
    "class-curves": lambda: pm.PerClass(pm.CurveCounter(max_points=4)),
    "groups": lambda: pm.PerGroup(pm.ThresholdCounter([0.5], positive_label=1)),
    "group-curves": lambda: pm.PerGroup(pm.CurveCounter()),
}
KINDS = KINDS_OF_FORMAT_1 | {
    "confusion": lambda: pm.ConfusionCounter(ignore_label=-1),
    "named-confusion": lambda: pm.ConfusionCounter(["x", "b", "a"], class_axis=-1),
    "calibration": lambda: pm.CalibrationCounter([0.2, 0.7]),
    "class-calibration": lambda: pm.PerClass(pm.CalibrationCounter([0.5])),
    "group-classes": lambda: pm.PerGroup(pm.PerClass(pm.ThresholdCounter([0.5]))),
    "group-class-curves": lambda: pm.PerGroup(pm.PerClass(pm.CurveCounter(max_points=4), 1)),
    "group-confusion": lambda: pm.PerGroup(pm.ConfusionCounter()),
    "group-calibration": lambda: pm.PerGroup(pm.CalibrationCounter([0.5], positive_label=1)),
    "jackknife": lambda: pm.Jackknife(pm.ThresholdCounter([0.5], ignore_label=-1)),
    "jackknife-curve": lambda: pm.Jackknife(pm.CurveCounter(max_points=8)),
    "jackknife-confusion": lambda: pm.Jackknife(pm.ConfusionCounter()),
    "jackknife-classes": lambda: pm.Jackknife(pm.PerClass(pm.CalibrationCounter([0.5]))),
    "group-jackknife": lambda: pm.PerGroup(
        pm.Jackknife(pm.PerClass(pm.CurveCounter(max_points=4)))
    ),
}


def feed(counter, seed, rows=10):
    steps = np.arange(3 * rows).reshape(rows, 3) + 7 * seed
    weights = None if seed % 2 else steps % 4 * 0.1
    keys = {"groups": (steps % 5 + seed).astype(str)} if isinstance(counter, pm.PerGroup) else {}
    labels, scores = steps % 7 < 3, steps * 37 % 101 / 101
    plain = getattr(counter, "template", counter)
    if pm.Jackknife in (type(counter), type(plain)):
        keys["units"] = steps[:, :1]
    if isinstance(plain, pm.ConfusionCounter) and plain.class_axis:
        labels, weights = steps[:, 0] % 3, None if weights is None else weights[:, 0]
    elif isinstance(plain, pm.ConfusionCounter):
        labels, scores = steps % 4 - seed, steps % 3 * 10 ** (seed % 9) - seed
    counter.update(labels, scores, weights, **keys)


def filled(kind, seed):
    counter = KINDS[kind]()
    feed(counter, seed)
    return counter
