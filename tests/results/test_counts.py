"""The formulas over `Counts`."""

import copy
import math
import pickle
import warnings

import matplotlib.figure
import numpy as np
import pyarrow as pa
import pytest
import reference as ref
import scipy.stats
from sklearn import metrics

import pymetrics as pm
from pymetrics._results.metrics import LOWER, METRICS, Metric, metric_named, names_from
from pymetrics._results.rates import ratio

PER_THRESHOLD = [name for name in names_from("threshold") if hasattr(pm.Counts, name)]


def sample(rng, n=300):
    labels = rng.random(n) < 0.4
    return labels, np.round(rng.normal(size=n) + labels, 1), rng.lognormal(size=n)


def test_rates_agree_with_scikit_learn(rng):
    labels, scores, weights = sample(rng)
    counts = pm.count(labels, scores, thresholds=[0.35], weights=weights)

    def peer(function, **options):
        return function(labels, scores > 0.35, sample_weight=weights, **options)

    pairs = [
        (counts.precision(), peer(metrics.precision_score)),
        (counts.recall(), peer(metrics.recall_score)),
        (counts.specificity(), peer(metrics.recall_score, pos_label=0)),
        (counts.fpr(), 1 - peer(metrics.recall_score, pos_label=0)),
        (counts.npv(), peer(metrics.precision_score, pos_label=0)),
        (counts.accuracy(), peer(metrics.accuracy_score)),
        (counts.balanced_accuracy(), peer(metrics.balanced_accuracy_score)),
        (counts.f1(), peer(metrics.f1_score)),
        (counts.f_beta(0.5), peer(metrics.fbeta_score, beta=0.5)),
        (counts.f_beta(0), peer(metrics.precision_score)),
        (counts.mcc(), peer(metrics.matthews_corrcoef)),
        (counts.iou(), peer(metrics.jaccard_score)),
    ]
    for (got,), want in pairs:
        assert got == pytest.approx(want, abs=1e-14)


@pytest.mark.parametrize("scale", [5e-324, 2.0**-700, 2.0**320])
def test_the_scale_of_the_weights_does_not_matter(rng, scale):
    labels, scores, _ = sample(rng)
    plain, scaled = pm.count(labels, scores), pm.count(labels, scores, weights=scale)
    for name in (*PER_THRESHOLD, "roc_auc", "average_precision", "ks"):
        np.testing.assert_equal(getattr(scaled, name)(), getattr(plain, name)(), name)
    np.testing.assert_equal(scaled.f_beta(0.3), plain.f_beta(0.3))


def test_classes_of_vastly_different_weight():
    counts = pm.count([1, 0], [1, 0], weights=[1e100, 5e-324], thresholds=[0.5])
    assert counts.mcc()[0] == pytest.approx(1)
    assert counts.balanced_accuracy()[0] == counts.roc_auc() == 1


@pytest.mark.parametrize("thresholds", [None, [0.5]])
def test_undefined_is_nan(thresholds):
    nothing = pm.count([], [], thresholds=thresholds)
    for name in (*PER_THRESHOLD, "roc_auc", "average_precision", "ks", "roc_auc_bounds"):
        assert np.isnan(getattr(nothing, name)()).all(), name
    assert math.isnan(nothing.partial_roc_auc(0.5))
    assert nothing.best("f1") is None
    assert math.isnan(pm.count([0, 1], [0, 1], thresholds=[]).roc_auc())


def test_whole_curve_metrics_agree_with_peers(rng):
    labels, scores, weights = sample(rng)
    curve = pm.count(labels, scores, weights=weights)
    for max_fpr in (0.01, 0.3, 1):
        want = metrics.roc_auc_score(labels, scores, sample_weight=weights, max_fpr=max_fpr)
        assert curve.partial_roc_auc(max_fpr, standardize=True) == pytest.approx(want, abs=1e-13)
    want = scipy.stats.ks_2samp(scores[labels], scores[~labels], method="asymp").statistic
    assert pm.count(labels, -scores).ks() == pytest.approx(want)


def test_given_thresholds_are_sorted_and_get_both_ends():
    counts = pm.count([0, 1, 0, 1], [1, 2, 3, 4], thresholds=[3.5, 1.5, 2.5, 1.5])
    assert counts.roc_auc_bounds() == (counts.roc_auc(), 0.75)
    assert counts.ks() == 0.5


def test_each_area_warns_when_its_bounds_are_wide(rng):
    labels, scores, _ = sample(rng)
    coarse = pm.count(labels, scores, thresholds=[0.5])
    for area in (coarse.roc_auc, coarse.average_precision, lambda: coarse.partial_roc_auc(0.5)):
        with pytest.warns(pm.MetricsWarning, match="only known to lie between"):
            area()


def test_the_interval_needs_an_exact_unweighted_curve(rng):
    labels, scores, weights = sample(rng)
    masked = pm.count(labels, scores, weights=weights > 1, max_points=1000).roc_auc_interval()
    assert masked == pm.count(labels[weights > 1], scores[weights > 1]).roc_auc_interval()
    for options in ({"thresholds": [0.5]}, {"max_points": 4}, {"weights": 2}):
        with pytest.raises(ValueError, match="roc_auc_interval needs"):
            pm.count(labels, scores, **options).roc_auc_interval()
    with pytest.raises(ValueError, match="every counted weight"):
        pm.count([1, 1, 0, 0], [1, 1, 0, 0], weights=[0.5, 1.5, 1, 1]).roc_auc_interval()


def test_the_paired_test_against_all_pairs(rng):
    labels, a, _ = sample(rng, 60)
    b = np.round(a + rng.normal(size=60)).astype("f2")
    wins = [(np.sign(s[labels, None] - s[~labels]).astype("f8") + 1) / 2 for s in (a, b)]
    gap = wins[0] - wins[1]
    error = math.sqrt(sum(gap.mean(k).var(ddof=1) / gap.shape[1 - k] for k in (0, 1)))
    text = np.append(np.where(labels, "yes", "no"), "?")
    padded = np.append(a, np.nan), np.append(b, b[:1])
    result = pm.compare_roc_auc(text, *padded, 0.9, positive_label="yes", ignore_label="?")
    assert result == pm.compare_roc_auc(labels, a, b, 0.9)
    assert (result.difference, result.z) == pytest.approx((gap.mean(), gap.mean() / error))
    assert result.interval == pytest.approx(scipy.stats.norm.interval(0.9, gap.mean(), error))
    assert pm.compare_roc_auc(labels, a, 2 * a) == (0, (0, 0), 0, 1)
    assert math.isnan(pm.compare_roc_auc([1, 1], [1, 2], [2, 1]).p_value)
    with pytest.raises(ValueError, match=r"^scores_b must be finite"):
        pm.compare_roc_auc([0, 1], [1, 2], [1, np.nan])


@pytest.mark.filterwarnings("ignore:.*a point between two thresholds")
@pytest.mark.parametrize("inclusive", [False, True])
def test_the_best_threshold_gives_what_it_promises(rng, inclusive):
    for _ in range(20):
        labels, scores, weights = ref.rows(rng, 500)
        options = {"weights": weights, "inclusive": inclusive}
        curve = pm.count(labels, scores, max_points=ref.some(rng, [None, 30]), **options)
        point = curve.best(ref.some(rng, ["f1", "iou", "accuracy"]), max_fpr=0.5)
        applied = pm.count(labels, scores, thresholds=[point.threshold], **options)
        assert ref.table(applied) == [[point.tp], [point.fp], [point.fn], [point.tn]]


@pytest.mark.filterwarnings("ignore:.*a point between two thresholds")
def test_best_has_inclusive_limits_and_prefers_high_thresholds():
    counts = pm.Counts([0.1, 0.9, 0.5], tp=[9, 0, 9], fp=[5, 0, 1], fn=[1, 10, 1], tn=[5, 10, 9])
    assert counts.best("recall").threshold == 0.5
    assert counts.best("recall", min_precision=0.9, min_recall=0.9, max_fpr=0.1).threshold == 0.5
    assert counts.best("recall", min_precision=0.91) is None
    assert counts.best(lambda c: c.fp).value == 5
    with pytest.raises(ValueError, match="metric must be one of"):
        counts.best("roc_auc")
    with pytest.raises(ValueError, match="one value per threshold"):
        counts.best(lambda c: 1)


def test_counts_are_immutable_and_own_their_arrays():
    tp = np.array([2.0])
    made = pm.Counts([0.5], tp, [1], [0], [3])
    tp[0] = 99
    made.to_dict()["tp"][0] = 99
    assert list(made.to_dict()) == ["threshold", "tp", "fp", "fn", "tn"]
    assert made.tp[0] == 2
    curve = pm.count([0, 0, 1, 1], [1, 3, 2, 4])
    for counts in (made, curve, pickle.loads(pickle.dumps(curve)), copy.deepcopy(made)):
        for name in ("thresholds", "tp", "fp", "fn", "tn"):
            with pytest.raises(ValueError, match="read-only"):
                getattr(counts, name)[0] = 1
        with pytest.raises(AttributeError):
            counts.inclusive = True
    assert pickle.loads(pickle.dumps(curve)).roc_auc_interval() == curve.roc_auc_interval()


def test_totals_from_elsewhere_are_checked():
    with pytest.raises(ValueError, match=r"fp must lie in.*-1.0 at index 0"):
        pm.Counts([0.5], [1], [-1], [1], [1])
    with pytest.raises(ValueError, match="tn must have the thresholds' shape"):
        pm.Counts([0.5], [1], [1], [1], [1, 2])
    with pytest.raises(ValueError, match="not one curve"):
        pm.Counts([0.1, 0.9], [1, 2], [1, 1], [1, 0], [1, 1]).roc_auc()


def test_repr_shows_the_rule():
    assert "score >= 0.2" in repr(pm.count([1], [1], thresholds=[0.2], inclusive=True))
    assert len(repr(pm.count(np.ones(999), np.arange(999))).splitlines()) == 13


@pytest.mark.parametrize("kind", ["roc", "pr", "thresholds"])
def test_plots_keep_the_shape_of_a_large_curve_in_few_points(rng, kind):
    labels = rng.random(200_000) < 0.3
    curve = pm.count(labels, rng.normal(size=200_000) + labels)
    ax = matplotlib.figure.Figure().subplots()
    assert curve.plot(kind, ax) is ax
    x, y = ax.lines[0].get_data()
    assert 100 < len(x) < 50_000
    if kind != "thresholds":
        area = curve.roc_auc() if kind == "roc" else curve.average_precision()
        assert (-np.diff(x) * y[:-1]).sum() == pytest.approx(area, abs=1e-3)
    pm.count([], []).plot(kind, ax)


@pytest.mark.parametrize("options", [{"thresholds": [0.95, 0.05]}, {"max_points": 2}])
def test_best_and_ks_warn_where_a_step_could_hide_much_more(options):
    coarse = pm.count([0, 0, 0, 1, 1, 1], [0.0, 0.1, 0.3, 0.32, 0.9, 1.0], **options)
    with pytest.warns(pm.MetricsWarning, match="a point between two thresholds could reach 1;"):
        assert coarse.best("f1").value < 1
    with pytest.warns(pm.MetricsWarning, match="KS is only known to lie between 0.* and 1,"):
        assert coarse.ks() < 1


def test_best_warns_when_only_a_hidden_point_could_meet_the_limits():
    coarse = pm.count([0, 1], [0.1, 0.2], thresholds=[0.5])
    with pytest.warns(pm.MetricsWarning, match="no threshold meets the limits, but"):
        assert coarse.best("recall", min_precision=0.9) is None


def test_best_and_ks_are_quiet_on_a_fine_grid(rng):
    labels = rng.random(100_000) < 0.5
    scores = rng.normal(size=len(labels)) + labels
    counts = pm.count(labels, scores, thresholds=rng.permutation(np.linspace(-5, 6, 2000)))
    assert counts.ks() == pytest.approx(pm.count(labels, scores).ks(), abs=1e-3)
    assert counts.best("f1").value > 0.7


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("metric", ["f1", "iou", "precision", lambda counts: counts.f_beta(2)])
def test_without_positives_the_best_point_flags_nothing(metric, inclusive):
    point = pm.count([0, 0, 0], [0.15, 0.35, 0.85], inclusive=inclusive).best(metric)
    assert (point.fp, point.tn) == (0, 3)


def test_delong_claims_nothing_without_spread():
    labels, perfect = [0, 0, 1, 1], np.array([0.2, 0.3, 0.7, 0.8])
    for scores in (perfect, [0.5] * 4):
        assert np.isnan(pm.count(labels, scores).roc_auc_interval()).all()
    for other, difference in (([0.5] * 4, 0.5), ([0.3, 0.2, 0.7, 0.8], 0)):
        test = pm.compare_roc_auc(labels, perfect, other)
        assert test.difference == difference
        assert np.isnan([*test.interval, test.z, test.p_value]).all()
    for alike in (perfect, 10 * perfect):
        assert pm.compare_roc_auc(labels, perfect, alike) == (0, (0, 0), 0, 1)


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "options", [{}, {"max_points": 8}, {"thresholds": [0.9, 0.3, 0.301, 2, -1]}]
)
def test_at_gives_the_counts_of_that_threshold_or_refuses(rng, options, dtype, inclusive):
    labels, scores = rng.random(200) < 0.5, rng.random(200).round(2).astype(dtype)
    counts, refused = pm.count(labels, scores, inclusive=inclusive, **options), 0
    for threshold in [-np.inf, -5, 0.3005, *np.arange(101) / 100, *counts.thresholds, 5, np.inf]:
        try:
            point = counts.at(threshold)
        except ValueError:
            refused += 1
            continue
        for cut in (threshold, point.threshold):
            applied = pm.count(labels, scores, thresholds=[cut], inclusive=inclusive)
            assert ref.table(applied) == [[point.tp], [point.fp], [point.fn], [point.tn]]
    assert 50 < refused < 102 if options else refused == 0


def test_at_tells_a_score_from_its_neighbours():
    curve = pm.count([0, 1, 1, 0], [1, 2, 3, 4])
    assert [curve.at(cut).tp for cut in (np.nextafter(3, 0), 2.9999999, 3)] == [1, 1, 0]
    assert pm.count([0, 1], [0, 1], inclusive=True).at(1e-50).fp == 0


def test_at_names_the_nearest_known_thresholds():
    counts = pm.count([0, 1], [0.2, 0.6], thresholds=[0.9, 0.1, 0.5])
    with pytest.raises(ValueError, match=r"threshold 0\.7 gives; the nearest known: 0\.5 and 0\.9"):
        counts.at(0.7)
    with pytest.raises(ValueError, match="threshold must"):
        counts.at(np.nan)


def test_equal_error_rate_youden_and_selection_rate():
    curve = pm.count([0, 0, 0, 1, 0, 1], [1, 2, 3, 3, 4, 5])
    assert curve.eer() == pytest.approx(1 / 3)  # a third of the way along the tie
    assert [pm.count([0, 1], scores).eer() for scores in ([0, 1], [1, 1], [1, 0])] == [0, 0.5, 1]
    assert math.isnan(pm.count([1], [1]).eer())
    assert curve.youden().tolist() == [0, 0.25, 0.5, 0.25, 0.5, 0]
    assert curve.best("youden").threshold == 4
    assert curve.base_rate().tolist() == [1 / 3] * 6
    assert curve.selection_rate().tolist() == [n / 6 for n in (6, 5, 4, 2, 1, 0)]
    with pytest.warns(pm.MetricsWarning, match="equal error rate is only known"):
        assert pm.count([0, 1], [0.1, 0.2], thresholds=[0.5]).eer() == 0.5


def test_every_metric_has_a_formula_or_is_a_method_of_its_results():
    results = {
        "threshold": pm.Counts,
        "curve": pm.Counts,
        "class": pm.Confusion,
        "confusion": pm.Confusion,
        "calibration": pm.Calibration,
    }
    for source, result in results.items():
        metrics = [metric_named(name, source) for name in names_from(source)]
        assert all(callable(own.formula or getattr(result, own.method)) for own in metrics)


@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("f8", "f2"), ("i4", "f4")])
def test_delongs_test_of_many_tied_and_signed_scores(rng, dtypes):
    labels = rng.random(80_000) < 0.3
    a, b = ((300 * rng.normal(size=len(labels)) + 200 * labels).astype(t) for t in dtypes)
    gains = []
    for own, sign in ((labels, 1), (~labels, -1)):
        ranks = [
            scipy.stats.rankdata(s)[own] - scipy.stats.rankdata(s[own])
            for s in (a.astype("f8"), b.astype("f8"))
        ]
        gains.append(sign * (ranks[0] - ranks[1]) / (~own).sum())
    error = math.sqrt(sum(gain.var(ddof=1) / len(gain) for gain in gains))
    test = pm.compare_roc_auc(labels, a, b[:, None])
    assert (test.difference, test.z) == pytest.approx((gains[0].mean(), gains[0].mean() / error))


@pytest.mark.parametrize(
    "template", [pm.CurveCounter(), pm.ThresholdCounter(np.arange(-99, 99) / 10)]
)
def test_the_best_false_positive_rate_is_the_lowest(rng, template):
    labels, scores, _ = sample(rng, 2000)
    counter = pm.Jackknife(template)
    counter.update(labels, scores)
    counts = counter.counts()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pm.MetricsWarning)  # of what the grid could hide
        point, mirrored = (counts.best(name, min_recall=0.9) for name in ("fpr", "specificity"))
    assert point.value == counts.fpr()[counts.recall() >= 0.9].min()
    assert point.threshold == mirrored.threshold
    safe = counter.best("fpr", min_recall=0.9)
    assert safe.threshold == counter.best("specificity", min_recall=0.9).threshold
    assert point.value <= safe.value < 0.8
    assert counter.best("fpr").value == 0


def test_best_warns_of_a_much_lower_value_between_thresholds():
    counts = pm.Counts([0.2, 0.8], tp=[10, 5], fp=[8, 1], fn=[0, 5], tn=[2, 9])
    with pytest.warns(pm.MetricsWarning, match=r"best value is 0\.8, .* could reach 0\.1;"):
        assert counts.best("fpr", min_recall=0.9).threshold == 0.2
    with pytest.warns(pm.MetricsWarning, match=r"no threshold meets .* could reach 0\.1;"):
        assert counts.best("fpr", min_recall=0.9, max_fpr=0.5) is None


def test_a_metric_without_a_better_side_needs_a_limit_that_holds_it_back():
    curve = pm.count([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9])
    assert curve.best("selection_rate", min_precision=0.6).value == 0.75
    with pytest.raises(ValueError, match=r"lambda counts: -counts\.selection_rate\(\)"):
        curve.best("selection_rate", min_recall=0.5)
    assert curve.best(lambda counts: -counts.selection_rate(), min_recall=0.5).value == -0.25


@pytest.fixture
def false_discoveries():
    def formula(counts):
        return ratio(counts.fp, counts.tp + counts.fp)

    metric = Metric("false_discoveries", "FD", ("threshold", "class"), formula, direction=LOWER)
    METRICS.append(metric)
    yield metric.name
    METRICS.remove(metric)


def test_a_class_that_is_never_predicted_is_the_worst_where_lower_is_better(false_discoveries):
    labels, predicted = [0, 0, 1, 2], [0, 0, 0, 2]
    classes = pm.PerClass(pm.ThresholdCounter([0.5]))
    classes.update(labels, np.eye(4)[predicted])  # the last class never occurs, and is left out
    assert classes.macro(false_discoveries) == pytest.approx([(1 / 3 + 1 + 0) / 3])

    groups = pm.PerGroup(pm.ConfusionCounter(4))
    groups.update([*labels, 1], [*predicted, 1], groups=[0, 0, 0, 0, 1])
    np.testing.assert_allclose(groups.macro(false_discoveries), [1 / 3, 0.5, 0, np.nan])
    rows = pa.table({"y": labels, "p": predicted})
    report = pm.evaluate(rows, label="y", predicted="p", metrics=false_discoveries)
    by_average = {row["average"]: row[false_discoveries] for row in report.table().to_pylist()}
    assert (by_average["macro"], by_average["weighted"]) == pytest.approx((4 / 9, 5 / 12))


def test_without_positives_the_lowest_point_flags_nothing(false_discoveries):
    assert pm.count([0, 0], [0.2, 0.7]).best(false_discoveries).fp == 0
