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
KINDS_OF_FORMAT_2 = KINDS_OF_FORMAT_1 | {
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
KINDS = KINDS_OF_FORMAT_2 | {
    "mean": pm.MeanCounter,
    "group-mean": lambda: pm.PerGroup(pm.MeanCounter()),
    "jackknife-mean": lambda: pm.Jackknife(pm.MeanCounter()),
    "ranking": pm.RankingCounter,
    "group-ranking": lambda: pm.PerGroup(pm.Jackknife(pm.RankingCounter(["map@2", "group_auc"]))),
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
    elif isinstance(getattr(plain, "template", plain), pm.RankingCounter):
        weights = None if weights is None else weights[:, 0]
        keys = {name: own[:, 0] for name, own in keys.items()}
    arrays = [scores - labels] if isinstance(plain, pm.MeanCounter) else [labels, scores]
    counter.update(*arrays, weights, **keys)


def filled(kind, seed):
    counter = KINDS[kind]()
    feed(counter, seed)
    return counter


def scored_rows(rows=1500):
    """Slice `a` is large, and the others keep their rows."""
    i = np.arange(rows)
    y, noise = i * 7 % 11 < 4, i * 37 % 101 / 101
    return {
        "y": y,
        "p": (0.3 * y + 0.7 * noise).astype("f4"),
        "q": 0.2 * y + 0.7 * (i * 53 % 103 / 103),
        "w": 1 + i % 4 * 0.5,
        "k": np.take([*"aaaabc"], i % 6),
        "odd": i % 2,
        "user": i // 2,
        "search": i // 60 * 6 + i % 6,
        "kind": i % 3,
        "guess": (i + (noise > 0.8)) % 3,
        "chances": (
            np.eye(3)[i % 3] * 0.2 + np.stack([noise, 1 - noise, noise / 2], 1) / 2
        ).tolist(),
    }


REPORTS = {
    "sliced": {"label": "y", "scores": "p", "baseline": "q", "weight": "w", "unit": "user"},
    "no-curves": {"label": "y", "scores": "p", "curves": False, "intervals": True},
    "class": {"label": "kind", "class_scores": "chances", "predicted": "guess", "unit": "user"},
    "ranking": {"label": "y", "scores": "p", "baseline": "q", "query": "search"},
    "multilabel": {"label": ["y", "odd"], "class_scores": ["p", "q"], "thresholds": {"odd": 0.4}},
    "mean": {"values": "p", "weight": "w", "intervals": True},
}


def report(kind, **options):
    import pyarrow as pa

    return pm.evaluate(pa.table(scored_rows()), by="k", **REPORTS[kind], **options)


def mean_pairs():
    """TF-style means, with sums at both ends of their range. The last has no rows."""
    pairs = [
        pm.mean([1, -4.5], [0.25, 2]),
        pm.mean([-(2.0**1023)] * 3, 2.0**332),
        pm.mean([5e-324, 1.5e-323], 5e-324),
        pm.mean_absolute_error([1, 2], [1, 2]),
        pm.root_mean_squared_error([1, 2], [4, 6]),
        pm.mean_relative_error([1, 2], [4, 6], [2, 0]),
        pm.mean_cosine_distance([[1, 0]], [[0.5, 0.5]], 1),
        pm.average_precision_at_k([[1]], [[0.7, 0.3]], 2),
        pm.accuracy([1, 2], [1, 3], [1, 3]),
    ]
    for _, update_op in pairs:
        update_op()
    return [*pairs, pm.mean_squared_error()]


def results():
    """One of each kind of result that users can pickle."""
    jackknife, curve = filled("jackknife", 1), filled("exact", 1).counts()
    labels, scores = np.arange(20) % 2, np.arange(20) * 7 % 20
    return [
        curve,
        curve.best("f1"),
        filled("confusion", 1).counts(),
        filled("calibration", 1).counts(),
        filled("groups", 1).counts(),
        jackknife.estimate("roc_auc"),
        jackknife.difference(filled("jackknife", 3), "roc_auc"),
        pm.compare_roc_auc(labels, scores, scores % 7),
        pm.group_roc_auc(labels, scores, scores % 3),
    ]
