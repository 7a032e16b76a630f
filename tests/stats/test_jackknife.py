"""Intervals against the same method done slowly: counting again without each block."""

import math

import numpy as np
import pyarrow as pa
import pytest
from scipy import optimize, stats

import pymetrics as pm
from pymetrics._counters.blocks import finer_blocks_of
from pymetrics._stats import student
from pymetrics._stats.intervals import holm
from pymetrics._stats.sign_flip import sign_flip_tail


def block_of(unit):
    x = (int(unit) + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return (x ^ x >> 31) % 32


RNG = np.random.default_rng(0)
ROWS = 1500
Y, UNITS, W = RNG.random(ROWS) < 0.3, RNG.integers(-200, 200, ROWS), RNG.lognormal(size=ROWS)
OLD, NEW = (np.round(1 / (1 + np.exp(0.7 - d * Y - RNG.normal(size=ROWS))), 3) for d in (1, 1.5))
CLASSES = RNG.integers(3, size=ROWS)
LOGITS = RNG.normal(size=(ROWS, 3)) + np.eye(3)[CLASSES]
BLOCKS = np.array(list(map(block_of, UNITS)))


def filled(counter, *columns, **more):
    counter.update(*columns, **more)
    return counter


def in_32_blocks(template, labels, scores, weights=W):
    """A key's rows have no finer blocks."""
    return filled(
        pm.PerGroup(pm.Jackknife(template)), labels, scores, weights, groups=0, units=UNITS
    )


def without_each(template, labels, scores, formula, weights=W, blocks=BLOCKS, count=32):
    kept = (weights * (block != blocks) for block in range(count))
    return np.array([formula(filled(template.empty(), labels, scores, w).counts()) for w in kept])


def error_and_freedom(others):
    d, n = others - others.mean(axis=0), len(others)
    freedom = 2 / np.maximum((d**4).sum(axis=0) / (d**2).sum(axis=0) ** 2 - 1 / n, 2 / (n - 1))
    return np.sqrt((n - 1) / n * (d**2).sum(axis=0)), freedom


def by_class(name):
    return lambda counts: np.array([getattr(own, name)() for own in counts.values()])


CASES = [
    *((pm.ThresholdCounter([0.6, 0.3]), Y, NEW, name) for name in ["precision", "f1", "fpr"]),
    (pm.ThresholdCounter([0.5]), Y, NEW, "mcc"),
    *((pm.CurveCounter(), Y, NEW, name) for name in ["roc_auc", "average_precision", "ks"]),
    (pm.CurveCounter(max_points=5000, inclusive=True), Y, NEW, "average_precision"),
    (pm.CurveCounter(), Y, NEW, lambda curve: curve.partial_roc_auc(0.2)),
    *((pm.CalibrationCounter(), Y, NEW, name) for name in ["log_loss", "brier", "ratio"]),
    (pm.CalibrationCounter([0.5]), Y, NEW, "ece"),
    *((pm.ConfusionCounter(), CLASSES, LOGITS, name) for name in ["recall", "accuracy"]),
    (pm.ConfusionCounter(), CLASSES, LOGITS, "cohen_kappa"),
    (
        pm.ConfusionCounter(),
        np.take([*"cab"], CLASSES),
        np.take([*"cab"], LOGITS.argmax(1)),
        lambda c: c.matrix[0] / c.support[0],
    ),
    (pm.PerClass(pm.CurveCounter()), CLASSES, LOGITS, "roc_auc"),
    (pm.PerClass(pm.ThresholdCounter([0, 1])), CLASSES, LOGITS, "recall"),
    (pm.PerClass(pm.CurveCounter()), CLASSES, LOGITS, lambda c: by_class("roc_auc")(c).mean()),
]


@pytest.mark.parametrize(("template", "labels", "scores", "metric"), CASES)
def test_estimate(simd, template, labels, scores, metric):
    counter = filled(pm.Jackknife(template), labels, scores, W, UNITS)
    plain, formula = filled(template.empty(), labels, scores, W).counts(), metric
    is_by_class = isinstance(template, pm.PerClass)
    if isinstance(metric, str):
        formula = by_class(metric) if is_by_class else lambda c: getattr(c, metric)()
    value = formula(plain)
    error, freedom = error_and_freedom(others := without_each(template, labels, scores, formula))
    q, bias = stats.t.ppf(0.95, freedom), 0
    if is_by_class and not np.ndim(value):  # an average, whose sample is the smallest class
        shares = (np.bincount(BLOCKS, W * (at == CLASSES)) for at in range(3))
        shares = max((own / own.sum() for own in shares), key=np.var)
        bias = 1.5 * (1 - shares) @ (others - value)
    found = in_32_blocks(template, labels, scores).estimate(metric, level=0.9)[0]
    assert dict(counter.counts()) == dict(plain) if is_by_class else counter.counts() == plain
    np.testing.assert_array_equal(found.value, value)
    np.testing.assert_allclose(found.standard_error, error, rtol=1e-5)
    assert isinstance(found.low, np.ndarray if np.ndim(value) else float)
    if callable(metric):  # of which nothing else is known
        ends = value - q * error - max(bias, 0), value + q * error - min(bias, 0)
        np.testing.assert_allclose(found[1:3], ends, rtol=1e-5)


@pytest.mark.parametrize(
    ("template", "name", "bounds", "error_size", "rows"),
    [
        (pm.ThresholdCounter([0.5]), "recall", (0, 1), 1, Y.sum()),
        (pm.ThresholdCounter([0.5]), "precision", (0, 1), 1, (NEW > 0.5).sum()),
        (pm.ThresholdCounter([0.5]), "mcc", (-1, 1), 0.5, Y.sum()),
        (pm.CurveCounter(), "average_precision", (0, 1), 0.5, Y.sum()),
        (pm.CalibrationCounter(), "brier", (0, 1), 0.5, ROWS),
        (pm.CalibrationCounter(), "log_loss", (0, np.inf), 2, ROWS),
    ],
)
def test_each_end_solves_the_score_equation(template, name, bounds, error_size, rows):
    others = without_each(template, Y, NEW, lambda c: np.ravel(getattr(c, name)())[0], 1)
    error, freedom = error_and_freedom(others)
    value, *ends, _ = np.ravel(in_32_blocks(template, Y, NEW, None).estimate(name, 0.9)[0])
    room = value - bounds[0], bounds[1] - value
    for end, ahead, behind in zip(ends, room, room[::-1], strict=True):
        x, step = abs(end - value), ahead if bounds[1] < np.inf else end > value
        slope = max(error**2 / behind, error_size * step / rows)
        t = x / np.sqrt((1 - x / ahead) * (error**2 + slope * x))
        growth = (error**2 + slope * x) / (error**2 + error**2 / behind * x)
        assert t == pytest.approx(stats.t.ppf(0.95, min(freedom * growth**2, 31)), rel=1e-3)


@pytest.mark.parametrize("extra", [0, 0.3])
def test_the_saddlepoint_is_near_the_exact_tail_of_sign_flips(rng, extra):
    signs = 1 - 2 * (np.arange(1 << 18)[:, None] >> np.arange(18) & 1)
    terms = rng.normal(size=(12, 18)) + np.linspace(0.1, 1, 12)[:, None]
    sums = signs @ terms.T - np.abs(terms.sum(axis=1))
    exact = (stats.norm.cdf(sums / math.sqrt(extra)) if extra else sums > -1e-9).mean(axis=0)
    assert exact.min() < 2e-3 < 0.1 < exact.max()
    np.testing.assert_allclose(sign_flip_tail(terms, np.full(12, extra)), exact, rtol=0.15)
    assert sign_flip_tail(np.ones((1, 18)), np.zeros(1)) == pytest.approx(2.0**-18, rel=1e-3)


@pytest.mark.parametrize(
    ("template", "name", "weights"),
    [(pm.CurveCounter(), "average_precision", W * Y), (pm.CalibrationCounter(), "brier", W)],
)
def test_a_difference_inverts_the_sign_flip_test(template, name, weights):
    new, old = (in_32_blocks(template, Y, scores) for scores in (NEW, OLD))
    ours, theirs = (without_each(template, Y, s, lambda c: getattr(c, name)()) for s in (NEW, OLD))
    value = new.estimate(name)[0].value - old.estimate(name)[0].value
    shares, others = np.bincount(BLOCKS, weights) / weights.sum(), ours - theirs
    residuals = (1 - shares) * ((1 - shares) @ others / 31 - others)

    def tail(null):
        terms = (residuals + (value - null) * shares)[None]
        return sign_flip_tail(terms, np.zeros(1))[0]

    ends = [optimize.brentq(lambda null: tail(null) - 0.05, value, far) for far in (-1, 1)]
    expected = value, *ends, error_and_freedom(others)[0], 2 * tail(0)
    assert new.difference(old, name, level=0.9)[0] == pytest.approx(expected, rel=1e-5)


FINER = np.array([block_of(unit ^ 0x5851F42D4C957F2D) for unit in UNITS.tolist()]) * 32 + BLOCKS


@pytest.mark.parametrize(("template", "labels", "scores", "metric"), CASES[4::5])
def test_few_rows_have_1024_blocks(template, labels, scores, metric):
    def formula(counts):
        if callable(metric):
            return metric(counts)
        return (
            by_class(metric)(counts)
            if labels is CLASSES and hasattr(counts, "values")
            else getattr(counts, metric)()
        )

    others = without_each(template, labels, scores, formula, W, FINER, 1024)
    found = filled(pm.Jackknife(template), labels, scores, W, UNITS).estimate(metric)
    np.testing.assert_allclose(found.standard_error, error_and_freedom(others)[0], rtol=1e-5)


@pytest.mark.parametrize("rows", [65_536, 65_537])
def test_finer_blocks_end_at_65536_rows_however_those_come(rng, rows):
    columns = rng.random(rows) < 0.3, rng.random(rows), np.ones(rows), rng.permutation(rows)
    whole = filled(pm.Jackknife(pm.CurveCounter()), *columns)
    parts = [filled(whole.empty(), *(c[at::3] for c in columns)) for at in range(3)]
    with pytest.raises(ValueError, match="finite"):
        parts[0].update([1], [np.nan], units=[1])
    assert pm.from_bytes(sum(parts).to_bytes()).to_bytes() == whole.to_bytes()
    by_key = filled(pm.PerGroup(whole.empty()), *columns[:2], groups=0, units=columns[3])
    assert (by_key.estimate("roc_auc")[0] == whole.estimate("roc_auc")) == (rows > 65_536)


def test_few_rows_stay_paired_with_many_that_include_them(rng):
    labels, units = rng.random(10_050) < 0.3, np.arange(10_050)
    scores = labels + rng.normal(size=10_050)
    few, many = (
        filled(pm.Jackknife(pm.CurveCounter()), labels[:n], scores[:n], units=units[:n])
        for n in (9950, 10_050)
    )
    found = few.difference(many, "roc_auc")
    assert found.low < 0 < found.high
    assert 0 < found.standard_error < many.estimate("roc_auc").standard_error / 5


def test_identical_models_differ_by_exactly_0():
    for template, name in [(pm.CurveCounter(), "roc_auc"), (pm.ThresholdCounter([0.5]), "recall")]:
        new, old = (filled(pm.Jackknife(template), Y, NEW) for _ in range(2))
        assert np.ravel(new.difference(old, name)).tolist() == [0, 0, 0, 0, 1]
    # These two differ, and may have flagged the same positives by luck.
    found = filled(old.empty(), Y, np.where(Y, NEW, OLD)).difference(old, "recall")
    assert found.low < found.value == 0 < found.high


def test_the_calibration_error_of_a_calibrated_model_may_be_0(rng):
    scores = rng.random(5000)
    labels = rng.random(5000) < scores
    for name in ("ece", "rms_error"):
        assert filled(pm.Jackknife(pm.CalibrationCounter()), labels, scores).estimate(name).low == 0
        assert (
            filled(pm.Jackknife(pm.CalibrationCounter()), labels, scores**2).estimate(name).low
            > 0.1
        )


def test_plain_shares_of_independent_rows_have_wilsons_interval():
    counter = filled(
        pm.Jackknife(pm.ThresholdCounter([0.5])), [1, 1, 1, 0], [0.9, 0.8, 0.1, 0.2], 1
    )
    expected = stats.binomtest(2, 3).proportion_ci(method="wilson")
    assert np.ravel(counter.estimate("recall")[1:3]) == pytest.approx(expected)
    assert np.isnan(counter.estimate("f1").low)


def test_too_little_data_gives_no_interval():
    for more in [{"units": UNITS % 5}, {"weights": np.where(np.arange(ROWS) < 9, 1e6, 1)}]:
        counter = filled(pm.Jackknife(pm.CurveCounter()), Y, NEW, **more)
        other = filled(counter.empty(), Y, OLD, **more)
        assert np.isnan(
            [*counter.estimate("roc_auc")[1:], *counter.difference(other, "roc_auc")[1:]]
        ).all()
    assert np.isnan(pm.Jackknife(pm.CurveCounter()).estimate("roc_auc")).all()
    assert np.isnan(pm.Jackknife(pm.ConfusionCounter()).estimate("accuracy")).all()
    assert pm.Jackknife(pm.CurveCounter()).best("recall", min_precision=0.5) is None


def test_metrics_without_any_variance():
    perfect, blind = (
        filled(pm.Jackknife(pm.ThresholdCounter([0.5])), Y, s, units=UNITS)
        for s in (Y * 1.0, Y * 0.0)
    )
    assert 0.9 < perfect.estimate("recall").low[0] < 0.995
    assert 0.9 < perfect.estimate("mcc").low[0] < 0.995
    assert np.isnan(perfect.estimate(lambda counts: counts.mcc()).low)
    fall = blind.difference(perfect, "recall")
    assert (fall.value, fall.low) == (-1, -1)
    assert fall.high < -0.9 and fall.p_value < 1e-6
    loose = filled(perfect.empty(), Y, np.maximum(Y, NEW), units=UNITS)
    same = perfect.difference(loose, "recall")
    assert same.low < 0 < same.high and same.p_value == 1


@pytest.mark.parametrize("area", [0, 0.5, 1])
def test_rounding_gives_a_weighted_area_no_variance(rng, area):
    counter = pm.Jackknife(pm.CurveCounter())
    counter.update(Y, Y * (area - 0.5), rng.lognormal(size=len(Y)))
    estimate = counter.estimate("roc_auc")
    assert (estimate.value, estimate.standard_error) == (area, 0)


def test_blocks_that_are_too_coarse_give_no_interval(rng):
    labels = rng.random(400_000) < 0.5
    scores = np.where(
        rng.random(len(labels)) < 0.5,
        0.3 + 1e-9 * (labels + rng.normal(size=len(labels))),
        rng.random(len(labels)),
    )
    counter = filled(pm.Jackknife(pm.CurveCounter(max_points=1 << 20)), labels, scores)
    assert math.isnan(counter.estimate("roc_auc").low)
    assert filled(pm.Jackknife(pm.CurveCounter()), labels, scores).estimate("roc_auc").low > 0.5
    with pytest.raises(ValueError, match="ThresholdCounter or an exact curve"):
        counter.estimate("precision")


def test_an_interval_holds_the_certain_bounds():
    counter = filled(pm.Jackknife(pm.CurveCounter(max_points=3)), Y, NEW)
    with pytest.warns(pm.MetricsWarning, match="only known to lie"):
        found = counter.estimate("roc_auc")
    low, high = counter.counts().roc_auc_bounds()
    assert found.low < low < high < found.high


@pytest.mark.parametrize(
    "spell",
    [
        float,
        str,
        lambda unit: f"{unit}.00",
        np.int16,
        lambda unit: str(unit).encode(),
        lambda u: [u, str(u)][u % 2],
    ],
)
def test_a_unit_is_the_same_in_any_type(spell):
    expected = filled(pm.Jackknife(pm.CurveCounter()), Y, NEW, units=UNITS)
    units = np.array([spell(unit) for unit in UNITS.tolist()], object)
    assert filled(expected.empty(), Y, NEW, units=units).to_bytes() == expected.to_bytes()


def test_the_hash_is_part_of_the_format():
    assert (finer_blocks_of(UNITS) % 32).tolist() == BLOCKS.tolist()
    text, number = (
        filled(pm.Jackknife(pm.CurveCounter()), [1], [0.5], units=u)
        for u in (["a"], [0xAF63DC4C8601EC8C])
    )
    assert text.to_bytes() == number.to_bytes()  # FNV-1a's published value


@pytest.mark.parametrize(
    "units",
    [[1, None], [1, np.nan], ["a", None], pa.array([1, None]), np.ma.array([1, 2], mask=[0, 1])],
)
def test_a_null_unit_is_an_error(units):
    counter = pm.Jackknife(pm.CurveCounter(max_points=4))
    with pytest.raises(ValueError, match=r"units .*missing.*index 1"):
        counter.update([0, 1], [0.1, 0.2], units=units)
    with pytest.raises(ValueError, match="finite"):
        counter.update([0, 1], [0.1, np.nan])
    assert counter.to_bytes() == counter.empty().to_bytes()


@pytest.mark.parametrize("by_group", [False, True])
def test_without_units_rows_are_known_by_position(by_group):
    def count(cuts, **more):
        counter = pm.Jackknife(pm.PerClass(pm.CurveCounter(max_points=50)))
        counter = pm.PerGroup(counter) if by_group else counter
        for rows in np.split(np.arange(ROWS), cuts):
            own = {name: column[rows] for name, column in more.items()}
            own |= {"groups": UNITS[rows] % 2} if by_group else {}
            counter.update(CLASSES[rows], LOGITS[rows], W[rows] * (rows > 10), **own)
            counter = pm.from_bytes(counter.to_bytes())
        return counter

    assert count([5, 700]).to_bytes() == count([]).to_bytes()
    found, named = (
        c.estimate(lambda counts: counts[0].tp[0])
        for c in (count([5]), count([], units=np.arange(ROWS)))
    )
    assert found == named


def test_groups_have_the_intervals_of_their_own_counters():
    template = pm.Jackknife(pm.CurveCounter())
    new, old = (
        filled(pm.PerGroup(template), Y, s, W, groups=CLASSES, units=UNITS) for s in (NEW, OLD)
    )
    ours, theirs = (in_32_blocks(pm.CurveCounter(), Y, s, W * (CLASSES == 2)) for s in (NEW, OLD))
    assert new.counts()[2] == ours.counts()[0]
    assert new.estimate("roc_auc")[2] == ours.estimate("roc_auc")[0]
    assert new.difference(old, "roc_auc")[2] == ours.difference(theirs, "roc_auc")[0]
    assert new.pooled() == pm.count(Y, NEW, weights=W)


def test_what_is_refused():
    by_unit = filled(pm.Jackknife(pm.CurveCounter()), Y, NEW, units=UNITS)
    by_row = filled(by_unit.empty(), Y, OLD)
    for mistake, message in [
        (lambda: by_unit + by_row, "given units with one that was not"),
        (lambda: by_unit.merge(pm.CurveCounter()), "cannot merge a CurveCounter"),
        (lambda: by_unit.update(Y, NEW), "every batch needs units"),
        (lambda: by_unit.difference(by_row, "roc_auc"), "given units with one that was not"),
        (lambda: by_row.difference(filled(by_row.empty(), Y, NEW), "recall"), "own thresholds"),
        (lambda: by_unit.estimate("log_loss"), "must be one of"),
        (lambda: by_unit.estimate("roc_auc", level=95), "between 0 and 1"),
        (lambda: pm.Jackknife(pm.PerGroup(pm.CurveCounter())), r"PerGroup\(Jackknife"),
        (lambda: pm.PerGroup(pm.CurveCounter()).update(Y, NEW, groups=1, units=UNITS), "Jackknife"),
        (lambda: pm.Jackknife(pm.ConfusionCounter()).best("f1"), "no one threshold"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            mistake()


@pytest.mark.parametrize(
    "template", [pm.CurveCounter(), pm.ThresholdCounter(np.linspace(1, 0, 41))]
)
@pytest.mark.parametrize("more", [{}, {"units": UNITS}])
@pytest.mark.filterwarnings("ignore:the best value is")
def test_best_keeps_each_limit_with_room_for_noise(template, more):
    counter = filled(pm.Jackknife(template), Y, NEW, **more)
    plain = counter.counts()
    for metric, limit in [
        ("recall", {"min_precision": 0.7}),
        ("precision", {"min_recall": 0.8}),
        ("recall", {"max_fpr": 0.2}),
    ]:
        lucky, safe, safer = (
            plain.best(metric, **limit),
            *(counter.best(metric, **limit, confidence=c) for c in (0.8, 0.99)),
        )
        assert safer.value < safe.value <= lucky.value
        assert safe[2:8] == plain.at(safe.threshold)[2:8]
    assert counter.best("recall", min_precision=0.7, min_recall=0.9) is None
    assert counter.best("f1") == plain.best("f1")


def test_best_takes_no_lucky_handful_but_finds_a_precise_top(rng):
    scores = rng.random(300_000)
    labels = (rng.random(len(scores)) < 0.3) | (scores >= np.sort(scores)[-8])
    assert pm.count(labels, scores).best("recall", min_precision=0.9).tp < 30
    template = pm.Jackknife(pm.CurveCounter(max_points=65_536))
    assert filled(template.empty(), labels, scores).best("recall", min_precision=0.9) is None
    point = filled(template.empty(), labels | (scores > 0.99), scores).best(
        "recall", min_precision=0.9
    )
    assert 3000 < point.tp + point.fp < 3600


def test_students_distribution():
    t, freedom = (
        np.array([[-3], [0], [0.3], [1.7], [6], [40], [np.inf]]),
        np.array([2, 3.7, 31, 150, 1023, np.inf]),
    )
    np.testing.assert_allclose(student.upper_tail(t, freedom), stats.t.sf(t, freedom), rtol=1e-10)
    for tail in (0.4, 0.025, 1e-4):
        np.testing.assert_allclose(
            student.quantile(tail, freedom), stats.t.isf(tail, freedom), rtol=1e-4
        )


def test_holm():
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06]
    )


@pytest.mark.parametrize("scores", ["tied", "spread"])
@pytest.mark.parametrize("weighted", [False, True])
def test_few_groups_counted_in_slots_have_the_bits_of_the_sort(rng, scores, weighted):
    rows = 3_000_000
    values = rng.normal(size=rows).astype(np.float32)
    values = values.round(1) if scores == "tied" else values
    labels, units = rng.random(rows) < 0.3, rng.integers(500, size=rows)
    weights = (
        np.where(units == 7, rng.integers(3, size=rows), 1).astype(np.float32)
        if weighted
        else np.ones(rows, "f4")
    )
    whole = filled(pm.Jackknife(pm.CurveCounter(max_points=4096)), labels, values, weights, units)
    parts = (
        filled(whole.empty(), *(a[at : at + 500_000] for a in (labels, values, weights, units)))
        for at in range(0, rows, 500_000)
    )
    assert whole.to_bytes() == sum(parts).to_bytes()


def wrapped(template, *batch, **more):
    counter = pm.Jackknife(template)
    counter.update(*batch, **more)
    return counter


AT_HALF = pm.ThresholdCounter([0.5])


@pytest.mark.parametrize("units", [None, np.arange(2000)])
def test_a_heavy_false_alarm_may_have_gone_unseen(units):
    labels, flagged = np.arange(2000) < 1000, np.arange(2000) < 300
    batch = labels, flagged, np.where(labels, 1, 100)
    counter = wrapped(AT_HALF, *batch, units=units)
    assert counter.estimate("precision").low < 300 / 400
    assert counter.best("recall", min_precision=0.9) is None
    assert wrapped(AT_HALF, labels, flagged, units=units).best("recall", min_precision=0.9)


def test_a_side_without_a_miss_is_still_unsure():
    few = wrapped(AT_HALF, np.ones(15), np.ones(15), units=np.arange(15))
    many = wrapped(AT_HALF, np.ones(5000), np.arange(5000) % 10 > 0, units=np.arange(5000) + 99)
    found = few.difference(many, "recall")
    assert found.low < 0 < found.high < 0.12
    assert found.p_value > 0.1


def test_a_rare_class_without_a_miss_is_still_unsure():
    labels = np.arange(20_015) < 15
    flagged = labels | (np.arange(20_015) % 20 == 0)
    for template in (AT_HALF, pm.ConfusionCounter(2)):
        found = wrapped(template, labels * 1, flagged * 1).estimate("balanced_accuracy")
        assert 0.85 < found.low < (0.82 + 0.95) / 2 + 0.01
    assert wrapped(AT_HALF, labels, flagged).estimate("youden").low < 0.78


def test_best_finds_a_precise_top_of_few_rows():
    labels = np.append(np.ones(200), np.arange(8500) % 10 == 0)
    counter = wrapped(pm.CurveCounter(), labels, -np.arange(len(labels)))
    assert counter.best("recall", min_precision=0.9).tp >= 200


def test_eight_units_are_never_enough():
    for first in range(0, 400, 8):
        units = first + np.arange(ROWS) % 8
        assert math.isnan(wrapped(pm.CurveCounter(), Y, NEW, units=units).estimate("roc_auc").low)


def test_no_metric_of_coarse_blocks_has_an_interval(rng):
    labels = rng.random(400_000) < 0.5
    z = rng.normal(size=len(labels)) + labels
    scores = np.where(np.arange(len(labels)) % 2, 0.5 + 1e-9 * z, 1 / (1 + np.exp(-z)))
    counter = wrapped(pm.CurveCounter(max_points=1 << 20), labels, scores)
    for metric in ("roc_auc", "ks", "eer", lambda counts: counts.roc_auc()):
        assert math.isnan(counter.estimate(metric).low)


def test_groups_with_other_kinds_of_keys_do_not_compare():
    numbers, texts = (pm.PerGroup(pm.Jackknife(AT_HALF)) for _ in range(2))
    numbers.update(Y, NEW, groups=0)
    texts.update(Y, NEW, groups="0")
    with pytest.raises(TypeError, match="all integers"):
        numbers.difference(texts, "recall")
