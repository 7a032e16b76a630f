"""The ranking metrics of `pymetrics.sklearn` against scikit-learn, on seeded awkward inputs."""

import inspect
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn import metrics as theirs
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import cross_validate

import pymetrics as pm
from pymetrics import sklearn as ours

pytest.importorskip("sklearn", minversion="1.9")  # which needs Python 3.11

CURVES = ["roc_curve", "precision_recall_curve", "confusion_matrix_at_thresholds"]
AREAS = ["roc_auc_score", "average_precision_score"]
RANKING = [*AREAS, *CURVES, "det_curve"]

SCORES = {
    "float32": lambda rng, shape: rng.random(shape, np.float32),
    "float16": lambda rng, shape: rng.normal(size=shape).astype(np.float16),
    "negative": lambda rng, shape: -np.exp(rng.normal(0, 20, shape)),
    "tied": lambda rng, shape: rng.integers(-2, 3, shape) / 2 * rng.choice([-1, 1], shape),
    "constant": lambda rng, shape: np.full(shape, 0.3),
    "last bits": lambda rng, shape: 0.7 + rng.integers(-9, 9, shape) * np.spacing(0.7),
    "integer": lambda rng, shape: rng.integers(-50, 50, shape),
    "bool": lambda rng, shape: rng.random(shape) < 0.5,
}
WEIGHTS = {
    "none": lambda rng, rows: None,
    "whole": lambda rng, rows: rng.integers(1, 4, rows),
    "zeros": lambda rng, rows: np.append(1, rng.integers(0, 3, rows - 1) / 4),
    "lognormal": lambda rng, rows: rng.lognormal(0, 2, rows),
    "float32": lambda rng, rows: rng.lognormal(0, 1, rows).astype(np.float32),
}


def outcome(module, name, *args, **kwargs):
    """The result or the refusal, and whether there was a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = getattr(module, name)(*args, **kwargs)
        except (ValueError, TypeError, NotImplementedError) as error:
            return error, False
    assert module is theirs or all(issubclass(w.category, pm.MetricsWarning) for w in caught)
    return result, bool(caught)


def assert_agree(name, *args, may_refuse=False, **kwargs):
    expected, they_warned = outcome(theirs, name, *args, **kwargs)
    found, we_warned = outcome(ours, name, *args, **kwargs)
    call = f"{name}{args} {kwargs}" if len(args[0]) < 9 else f"{name} {kwargs.keys()}"
    if may_refuse and isinstance(expected, Exception):
        assert isinstance(found, Exception), call
        return
    for result in (expected, found):
        if isinstance(result, Exception):
            raise AssertionError(call) from result
    # Where no class has a positive, scikit-learn's weighted mean is 0 without a word.
    assert we_warned == they_warned or (kwargs.get("average") == "weighted" and found == 0), call
    if name in AREAS:
        assert type(found) is (np.ndarray if np.ndim(expected) else float)
        np.testing.assert_allclose(found, expected, 0, 1e-10, err_msg=call)
        return
    for own, other in zip(found, expected, strict=True):
        assert (own.dtype, own.shape, own.flags.writeable) == (other.dtype, other.shape, True)
    for own, other in zip(found[:-1], expected[:-1], strict=True):
        np.testing.assert_allclose(own, other, 0, 1e-10, err_msg=call)
    np.testing.assert_array_equal(found[-1], expected[-1], err_msg=call)


@pytest.mark.parametrize("name", ours._OUR_NAMES)
def test_signatures_are_scikit_learns(name):
    def parameters(module):
        listed = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in listed]

    expected = parameters(theirs)
    if name == "log_loss":  # whose y_pred has the default "deprecated"
        expected[-1] = (*expected[-1][:2], None)
    if name == "confusion_matrix_at_thresholds":  # whose decorator takes options by position too
        expected = [(n, inspect.Parameter.POSITIONAL_OR_KEYWORD, value) for n, _, value in expected]
    assert parameters(ours) == expected


def test_deprecated_ways_to_pass_arguments_still_work():
    assert ours.log_loss(y_true=[0, 1], y_pred=[0.25, 0.75]) == pytest.approx(-np.log(0.75))
    with pytest.raises(ValueError, match="only one"):
        ours.log_loss([0, 1], [0.25, 0.75], y_pred=[0.25, 0.75])
    with pytest.raises(TypeError, match="y_proba"):
        ours.log_loss([0, 1])
    *_, tp, _ = ours.confusion_matrix_at_thresholds(["a", "b"], [0.2, 0.7], "a", [3, 1])
    assert tp.tolist() == [0, 3]


def test_scikit_learn_is_not_imported():
    program = (
        "import sys, pymetrics as pm; pm.sklearn.roc_auc_score(['a', 'b'], [0, 1]); "
        "print({'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("scores", SCORES)
def test_binary_targets(rng, scores, weights):
    for rows in (1, 2, 5, 300):
        data = rng.random(rows) < rng.choice([0.1, 0.5]), SCORES[scores](rng, rows)
        weight = WEIGHTS[weights](rng, rows)
        for name in [*AREAS, "confusion_matrix_at_thresholds"]:
            assert_agree(name, *data, sample_weight=weight)
        assert_agree("roc_auc_score", *data, sample_weight=weight, max_fpr=rng.uniform(0.05, 1))
        for name in CURVES[:2]:
            for drop in (False, True):
                assert_agree(name, *data, sample_weight=weight, drop_intermediate=drop)
        for drop in (False, True):
            options = {"sample_weight": weight, "drop_intermediate": drop}
            assert_agree("det_curve", *data, **options, may_refuse=len(set(data[0])) == 1)


@pytest.mark.parametrize("weights", ["none", "zeros"])
@pytest.mark.parametrize("scores", ["float32", "negative", "last bits"])
def test_enough_rows_for_threads(rng, scores, weights):
    rows = 150_000
    data = rng.integers(2, size=rows), SCORES[scores](rng, rows)
    for name in [*AREAS, "roc_curve"]:
        assert_agree(name, *data, sample_weight=WEIGHTS[weights](rng, rows))


@pytest.mark.parametrize(
    "classes",
    [
        (False, True), (0, 1), (0.0, 1.0), (-1, 1), (-1.0, 1.0), (1, 2), (-1, 0), (0, 2**40), (0,),
        (1,), (-1,), (7,), ("no", "yes"), ("yes",), (0, 1, 2), ("a", "b", "yes"), (0, 0.5),
        (0, 1, np.nan), (0, np.inf), (b"no", b"yes"),
    ],
    ids=str,
)  # fmt: skip
def test_label_rules(rng, classes):
    labels, scores = np.resize(classes, 6), rng.random(6)
    # A class whose rows all have weight 0 still decides what kind of target this is.
    for weight in (None, np.resize([1, 1, 0][-len(classes) :], 6) + (len(classes) == 1)):
        assert_agree("roc_auc_score", labels, scores, sample_weight=weight, may_refuse=True)
        for name in ["average_precision_score", *CURVES, "det_curve"]:
            for positive in (None, 1, 0, 2.0, "yes"):
                options = {"pos_label": positive, "sample_weight": weight}
                assert_agree(name, labels, scores, **options, may_refuse=True)


@pytest.mark.parametrize("weights", ["none", "zeros", "lognormal"])
@pytest.mark.parametrize("scores", ["float32", "tied", "last bits"])
def test_multi_label_targets(rng, scores, weights):
    for shape in ((3, 2), (12, 9)):
        data = (rng.random(shape) < 0.4).astype(np.uint8), SCORES[scores](rng, shape)
        weight = WEIGHTS[weights](rng, shape[0])
        for average in (None, "micro", "macro", "weighted", "samples"):
            for name in AREAS:
                assert_agree(name, *data, average=average, sample_weight=weight)
        if weights != "zeros":  # scikit-learn fails on a partial area if no negative has weight
            assert_agree("roc_auc_score", *data, average=None, sample_weight=weight, max_fpr=0.4)


@pytest.mark.parametrize("weights", ["none", "zeros", "lognormal"])
@pytest.mark.parametrize("classes", [(0, 1, 2), (-5.0, 3.0, 4.0, 1e9), ("ant", "bee", "cat")])
def test_multi_class_targets(rng, classes, weights):
    labels = rng.permutation(np.resize(classes, 14))
    votes = rng.integers(1, 4, (14, len(classes)))
    scores, weight = votes / votes.sum(axis=1, keepdims=True), WEIGHTS[weights](rng, 14)
    lacking = np.where(labels == classes[1], classes[0], labels)
    for average in (None, "micro", "macro", "weighted"):
        options = {"average": average, "sample_weight": weight}
        assert_agree("average_precision_score", labels, votes, **options)
        for scheme in ("ovr", "ovo"):
            options |= {"multi_class": scheme, "may_refuse": scheme == "ovo"}
            assert_agree("roc_auc_score", labels, scores, **options)
            assert_agree("roc_auc_score", lacking, scores, labels=classes, **options)
    assert_agree("average_precision_score", labels, votes, average="samples", sample_weight=weight)


@pytest.mark.parametrize("name", RANKING)
def test_lists_and_single_columns(name):
    labels, scores, weights = [0, 1, 1, 0], [0.1, 0.5, 0.3, 0.4], [1, 2, 3, 4]
    assert_agree(name, labels, scores, sample_weight=weights)
    columns = [np.array(values)[:, None] for values in (labels, scores, weights)]
    assert_agree(name, *columns[:2], sample_weight=columns[2])


def test_dictionary_encoded_labels_count_only_the_classes_in_use():
    arrow = pytest.importorskip("pyarrow")
    labels = arrow.DictionaryArray.from_arrays([0, 2, 3, 2], ["no", "zebra", "yes", "no"])
    assert ours.roc_auc_score(labels, [0.2, 0.3, 0.6, 0.9]) == 0.75


def test_the_weighted_mean_weighs_each_class_by_its_positives():
    labels, scores = np.array([[1, 0], [1, 1], [0, 0]]), [[3, 3], [2, 2], [1, 1]]
    expected = pytest.approx((2 * 1 + 1 * 0.5) / 3)
    assert ours.roc_auc_score(2 * labels - 1, scores, average="weighted") == expected
    tiny = np.full(3, 1e-30)
    assert ours.roc_auc_score(labels, scores, average="weighted", sample_weight=tiny) == expected


@pytest.mark.parametrize("weights", [[0, 1], [1, 0]])
def test_a_partial_area_is_undefined_when_a_class_has_no_weight(weights):
    with pytest.warns(pm.MetricsWarning, match="only one class"):
        assert np.isnan(ours.roc_auc_score([0, 1], [1, 2], sample_weight=weights, max_fpr=0.5))


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="long double is float64 here")
def test_long_doubles_are_not_rounded_into_ties():
    assert ours.roc_auc_score([0, 1], np.array([1, 2], np.longdouble)) == 1
    with pytest.raises(ValueError, match="float64"):
        ours.roc_auc_score([0, 1], 1 + np.array([0, 2.0**-60], np.longdouble))


def test_warnings_point_at_the_caller():
    with pytest.warns(pm.MetricsWarning, match="only one class") as caught:
        assert np.isnan(ours.roc_auc_score([[1, 1], [1, 1]], [[0, 1], [1, 0]]))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("name", RANKING)
@pytest.mark.parametrize("labels", [[0, 1, 1], [-1, 1, 1]])
@pytest.mark.parametrize(
    ("scores", "weights", "message"),
    [
        ([1, np.nan, 2], None, "y_score must be finite, but has nan at index 1"),
        ([1, np.inf, 2], [1, 0, 1], "y_score must be finite, but has inf at index 1"),
        ([1, 2, 2**53 + 1], None, "y_score must hold no integer beyond 2"),
        ([1, 2], None, r"y_score must .* 3 rows, but has the shape \(2,\)"),
        ([[1, 2]] * 3, None, r"y_score must have one score per row.*\[:, 1\]"),
        ([1, 2, 3], [1, 1, -1], "sample_weight must lie in .* has -1 at index 2"),
        ([1, 2, 3], [1, np.nan, 1], "sample_weight must lie in .* has nan at index 1"),
        ([1, 2, 3], [0, 0, 0], "sample_weight must not be 0 in every row"),
        ([1, 2, 3], [1], "sample_weight must have one weight for each"),
        ([1, 2, 3], 2.0, "sample_weight must have one weight for each"),
    ],
)
def test_bad_scores_and_weights_are_refused(name, labels, scores, weights, message):
    with pytest.raises(ValueError, match=message):
        getattr(ours, name)(labels, scores, sample_weight=weights)


@pytest.mark.parametrize("name", RANKING)
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([], "not be empty"),
        ([[[0]], [[1]]], "one or two axes"),
        ([0, 0.25], "whole numbers or text, but has 0.25 at index 1"),
        (["a", None], "no missing"),
        (np.ma.array([0, 1], mask=[0, 1]), "no missing"),
        ([[0, 1], [2, 1]], "multi-label matrix of 0 and 1, but holds 0, 1, 2"),
    ],
)
def test_bad_labels_are_refused(name, labels, message):
    with pytest.raises(ValueError, match=f"y_true .*{message}"):
        getattr(ours, name)(labels, np.zeros(len(labels)))


@pytest.mark.parametrize("name", AREAS)
@pytest.mark.parametrize("average", [None, "micro", "samples"])
def test_bad_matrices_are_refused(name, average):
    function, labels = getattr(ours, name), np.eye(3)
    with pytest.raises(ValueError, match=r"y_score .* nan at index \(2, 1\)"):
        function(labels, [[1, 2, 3], [1, 2, 3], [1, np.nan, 3]], average=average)
    with pytest.raises(ValueError, match="a column for each of the 3 columns of y_true"):
        function(labels, np.ones((3, 2)), average=average)
    with pytest.raises(ValueError, match="sample_weight must lie in"):
        function(labels, labels, average=average, sample_weight=[1, -1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"average": "mean"}, "average must be one of"),
        ({"multi_class": "all"}, "multi_class must be one of"),
        ({"max_fpr": 0}, r"max_fpr must lie in \(0, 1\]"),
        ({}, "multi_class must be 'ovr'"),
        ({"multi_class": "ovr"}, "row sum of y_score must be 1.* has 2.0 at index 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ours.roc_auc_score([0, 1, 2], np.diag([1, 2, 1]), **options)


def test_a_filter_for_their_warning_catches_ours():
    with pytest.warns(UndefinedMetricWarning, match="only one class"):
        ours.roc_auc_score([1, 1], [0.1, 0.2])


def test_the_warning_crosses_processes():
    from sklearn.exceptions import UndefinedMetricWarning

    with pytest.warns(UndefinedMetricWarning) as caught:
        pm.sklearn.roc_auc_score([1, 1], [0.1, 0.9])
    copy = pickle.loads(pickle.dumps(caught[0].message))
    assert (type(copy), copy.args) == (caught[0].category, caught[0].message.args)


def test_the_area_under_given_points(rng):
    x, y = np.sort(rng.random(50)).round(1), rng.standard_normal(50)
    for points in ((x, y), (x[::-1], y), (x[:, None], list(y)), ([1, 1], [0, 1])):
        assert ours.auc(*points) == pytest.approx(theirs.auc(*points), abs=1e-14)
    assert ours.auc(np.uint8([2, 0]), np.uint8([200, 200])) == 400
    assert np.isnan(ours.auc([np.nan, np.nan], [0, 1]))  # the ROC curve of one class
    for points in (([0], [1]), ([0, 1], [0, 1, 2]), ([0, 2, 1], [1, 1, 1]), (np.eye(2), [0, 1])):
        with pytest.raises(ValueError, match=r"^x "):
            ours.auc(*points)


def test_other_names_are_scikit_learns_own():
    from pymetrics.sklearn import ConfusionMatrixDisplay, r2_score

    assert (r2_score, ConfusionMatrixDisplay) == (theirs.r2_score, theirs.ConfusionMatrixDisplay)
    with pytest.raises(AttributeError, match=r"'r3_score', nor has sklearn\.metrics"):
        ours.r3_score  # noqa: B018


def test_a_star_import_has_all_of_scikit_learns_names():
    names = {}
    exec("from pymetrics.sklearn import *", names)
    assert names.keys() >= set(theirs.__all__)
    assert (names["f1_score"], names["r2_score"]) == (ours.f1_score, theirs.r2_score)


def test_deeper_modules_can_be_imported():
    from pymetrics.sklearn._ranking import roc_auc_score
    from pymetrics.sklearn.pairwise import cosine_similarity

    assert roc_auc_score is ours.roc_auc_score
    assert cosine_similarity is theirs.pairwise.cosine_similarity
    with pytest.raises(ModuleNotFoundError, match=r"pymetrics\.sklearn\.tripletwise"):
        import pymetrics.sklearn.tripletwise  # noqa: F401


def test_a_star_import_works_without_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from pymetrics.sklearn import *; f1_score"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", ours._OUR_NAMES)
def test_a_metric_is_refused_as_a_scorer_and_still_pickles(name):
    metric = getattr(ours, name)
    for scoring in (metric, {"own": metric}):
        with pytest.raises(ValueError, match="make_scorer"):
            cross_validate(DummyClassifier(), np.eye(10), np.arange(10) % 2, scoring=scoring)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(metric, protocol)) is metric


def test_a_scorer_of_our_metric():
    scorer = pickle.loads(pickle.dumps(ours.make_scorer(ours.accuracy_score)))
    found = cross_validate(DummyClassifier(), np.eye(10), np.arange(10) % 2, scoring=scorer)
    assert found["test_score"].tolist() == [0.5] * 5
