"""The classes with torchmetrics' names, against torchmetrics itself."""

import importlib
import inspect
import itertools
import pickle
import runpy
import warnings
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import torch
import torchmetrics
from torch.utils._pytree import tree_leaves
from torchmetrics import classification as theirs
from torchmetrics.functional import classification as their_functions

import pymetrics as pm
from pymetrics import torchmetrics as ours
from pymetrics.torchmetrics._table import FAMILIES
from pymetrics.torchmetrics._tallies import Tally

TASKS = ("binary", "multiclass", "multilabel")
NAMES = [name for name in ours.classification._CLASSES if name.lower().startswith(TASKS)]
CLASSES = 5
SETTINGS = {
    "average": ["macro", "micro", "weighted", "none"],
    "ignore_index": [None, -100, 0],
    "threshold": [0.5, 0.3],
    "top_k": [1, 2],
    "normalize": [None, "true", "pred", "all"],
    "thresholds": [None, 11],
    "max_fpr": [None, 0.2],
    "norm": ["l1", "l2", "max"],
    "n_bins": [15, 10],
    "zero_division": [0, 1],
    "weights": [None, "linear", "quadratic"],
}
REQUIRED = {
    "beta": 2.0,
    "min_precision": 0.43,
    "min_recall": 0.53,
    "min_specificity": 0.63,
    "min_sensitivity": 0.73,
}
CURVES = ("ROC", "PrecisionRecallCurve")


def task_of(name):
    return next(task for task in TASKS if name.lower().startswith(task))


def sized(name):
    by_task = {"multiclass": {"num_classes": CLASSES}, "multilabel": {"num_labels": CLASSES}}
    known = inspect.signature(getattr(ours, name)).parameters
    return by_task.get(task_of(name), {}) | {n: REQUIRED[n] for n in REQUIRED if n in known}


def family_of(name):
    return name[len(task_of(name)) :]


def function_of(library, name):
    return getattr(library, f"{task_of(name)}_{FAMILIES[family_of(name)].function}")


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, equal_nan=True)


def batch(name, seed, rows=60, extra=(), ignored=None, logits=False):
    """The last class never occurs. Scores are tied, and some lie on thresholds and bins' edges."""
    torch.manual_seed(seed)
    task = task_of(name)
    shape = (rows, *extra) if task == "binary" else (rows, CLASSES, *extra)
    preds = 2 * torch.randn(shape)
    if task == "multiclass":
        target = torch.randint(CLASSES - 1, (rows, *extra))
        preds[:, -1] -= 20
        preds = preds if logits else preds.softmax(1)
    else:
        target = (preds + 2 * torch.randn(shape) > 0).long()
        preds = preds if logits else (preds.sigmoid() * 9.4).round() / 10
        if task == "multilabel":
            target[:, -1] = 0
    if ignored is not None:
        target[torch.rand(target.shape) < 0.1] = ignored
    return preds, target


def settings_of(name):
    known = inspect.signature(getattr(ours, name)).parameters
    varied = [option for option in SETTINGS if option in known]
    if name.endswith(("Accuracy", "Specificity", "Distance", "StatScores")) and "At" not in name:
        varied.remove("zero_division")
    for values in itertools.product(*map(SETTINGS.get, varied)):
        chosen = dict(zip(varied, values, strict=True))
        is_multiclass = task_of(name) == "multiclass"
        if family_of(name) in CURVES:
            if chosen.get("average") == "weighted":
                continue
            if chosen.get("average") == "micro" and chosen["thresholds"]:
                continue  # their class fails on it, so only their function is compared
            if chosen.get("average") == "none":
                chosen["average"] = None
        elif is_multiclass and "thresholds" in chosen and chosen.get("average") == "micro":
            continue
        if is_multiclass or chosen["ignore_index"] != 0:
            yield chosen | sized(name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_the_results_are_torchmetrics(name):
    for seed, settings in enumerate(settings_of(name)):
        logits, extra = seed % 3 == 1, (3,) if seed % 5 == 2 else ()
        own = getattr(ours, name)(**settings, from_logits=logits)
        other = getattr(theirs, name)(**settings)
        for step in range(2):
            rows = batch(name, 2 * seed + step, 60, extra, settings["ignore_index"], logits)
            found, expected = own(*rows), other(*rows)
            assert_close(found, expected)
        assert_close(own.compute(), other.compute())
        function = function_of(ours.functional, name)
        assert_close(function(*rows, **settings, from_logits=logits), expected)


@pytest.mark.parametrize("name", ours.classification._CLASSES)
def test_the_arguments_are_torchmetrics(name):
    other = getattr(theirs, name)
    expected = inspect.signature(other.__init__ if name in NAMES else other.__new__).parameters
    expected = [(p.name, p.default) for p in expected.values()][1:-1]
    found = [
        (p.name, p.default) for p in inspect.signature(getattr(ours, name)).parameters.values()
    ]
    assert found[: len(expected)] == expected
    if name in NAMES and family_of(name) not in ("Specificity", "NegativePredictiveValue"):
        assert getattr(ours, name).higher_is_better is other.higher_is_better
    assert all(f"    {argument}: " in getattr(ours, name).__doc__ for argument, _ in found)


@pytest.mark.parametrize("name", ours.functional.classification._FUNCTIONS)
def test_the_functions_arguments_are_torchmetrics(name):
    function = getattr(ours.functional, name)
    expected = inspect.signature(getattr(their_functions, name)).parameters.values()
    found = list(inspect.signature(function).parameters.values())[: len(expected)]
    for own, other in zip(found, expected, strict=True):
        assert own.name == other.name
        assert other.default in (own.default, other.empty)
    assert pickle.loads(pickle.dumps(function)) is function


def test_other_names_are_torchmetrics_own():
    from pymetrics.torchmetrics import MeanMetric, Metric
    from pymetrics.torchmetrics.classification import BinaryHingeLoss
    from pymetrics.torchmetrics.functional import r2_score
    from pymetrics.torchmetrics.functional.classification import binary_hinge_loss

    assert (MeanMetric, Metric) == (torchmetrics.MeanMetric, torchmetrics.Metric)
    assert (BinaryHingeLoss, r2_score) == (theirs.BinaryHingeLoss, torchmetrics.functional.r2_score)
    assert binary_hinge_loss is their_functions.binary_hinge_loss
    assert not hasattr(ours, "Acuracy")


@pytest.mark.parametrize(
    "path", ["", ".classification", ".functional", ".functional.classification"]
)
def test_a_star_import_has_all_of_torchmetrics_names(path):
    our_names, library = {}, importlib.import_module(f"torchmetrics{path}")
    exec(f"from pymetrics.torchmetrics{path} import *", our_names)
    assert our_names.keys() >= set(library.__all__) & set(dir(library))
    assert our_names["accuracy" if "functional" in path else "Accuracy"] in (
        ours.Accuracy,
        ours.functional.accuracy,
    )


def test_deep_imports_give_our_objects():
    from pymetrics.torchmetrics.classification.accuracy import BinaryAccuracy
    from pymetrics.torchmetrics.collections import MetricCollection
    from pymetrics.torchmetrics.functional.classification.accuracy import accuracy
    from pymetrics.torchmetrics.functional.classification.hinge import hinge_loss
    from pymetrics.torchmetrics.utilities.checks import _check_same_shape
    from pymetrics.torchmetrics.wrappers import MinMaxMetric

    from pymetrics.torchmetrics.classification import f_beta

    assert (BinaryAccuracy, f_beta.F1Score) == (ours.BinaryAccuracy, ours.F1Score)
    assert MetricCollection is ours.MetricCollection
    assert accuracy is ours.functional.accuracy is ours.functional.classification.accuracy
    assert (hinge_loss, MinMaxMetric) == (their_functions.hinge_loss, torchmetrics.MinMaxMetric)
    assert _check_same_shape is torchmetrics.utilities.checks._check_same_shape
    with pytest.raises(ModuleNotFoundError):
        import pymetrics.torchmetrics.classification.accuracy.more  # noqa: F401


def test_checkpoints_name_logits_only_where_they_change_the_counts():
    plain = "task=multiclass, classes=3, top_k=1, ignore_index=None"
    for kind in (ours.MulticlassAccuracy, ours.MulticlassExactMatch, ours.MulticlassAUROC):
        assert kind(3, from_logits=True).counting == plain
    assert ours.BinaryAUROC(from_logits=True).counting.endswith("None, from_logits=True")
    assert ours.MultilabelExactMatch(3, from_logits=True).counting.endswith("None, threshold=0.5")


def test_the_stubs_are_the_tables():
    assert len(NAMES) == 66
    stubs = runpy.run_path(str(Path(__file__).with_name("torchmetrics_stub.py")))["stubs"]()
    assert {path: path.read_text() for path in stubs} == stubs


@pytest.mark.filterwarnings("ignore:.* positives", "ignore:__array__ implementation")
@pytest.mark.parametrize("name", NAMES)
def test_task_forms_weights_pickles_and_plots(name):
    family, task = family_of(name), task_of(name)
    metric, other = (getattr(library, family)(task, **sized(name)) for library in (ours, theirs))
    assert type(metric) is getattr(ours, name)
    preds, target = batch(name, 0)
    weights = torch.randint(4, (len(preds),))
    metric.update(preds, target, weights=weights)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = other(preds.repeat_interleave(weights, 0), target.repeat_interleave(weights, 0))
    assert_close(pickle.loads(pickle.dumps(metric)).compute(), expected)
    weighted = {"sample_weight" if family == "CohenKappa" else "weights": weights}
    function = getattr(ours.functional, FAMILIES[family].function)
    assert_close(function(preds, target, task, **sized(name), **weighted), expected)
    matplotlib.use("agg")
    figure, _ = metric.plot(score=True) if family in CURVES else metric.plot()
    assert figure.axes[0].has_data()
    matplotlib.pyplot.close(figure)
    assert {tensor.device.type for tensor in tree_leaves(metric.to("meta").compute())} == {"meta"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_without_rows_the_shape_is_the_same(name):
    known = inspect.signature(getattr(ours, name)).parameters
    more = {
        option: value for option, value in [("average", None), ("thresholds", 5)] if option in known
    }
    metric = getattr(ours, name)(**sized(name), **more)
    empty, fed = tree_leaves(metric.compute()), tree_leaves(metric(*batch(name, 0)))
    assert [part.shape for part in empty] == [part.shape for part in fed]
    if "average" in more and "thresholds" not in more:
        assert (empty[0] == ("Hamming" in name)).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_without_rows_nothing_is_made_up_where_torchmetrics_raises(name):
    metric = getattr(ours, name)(**sized(name))
    try:
        getattr(theirs, name)(**sized(name)).compute()
    except ValueError:
        if family_of(name) in CURVES:
            assert all(part.numel() == 1 for part in tree_leaves(metric.compute()[0]))
        else:
            assert all(part.isnan().all() for part in tree_leaves(metric.compute()))
    else:
        assert metric.compute().nan_to_num().abs().max() <= 1


@pytest.mark.parametrize("family", CURVES)
def test_a_pooled_curve_at_thresholds(family):
    name, options = f"Multiclass{family}", {"thresholds": 11, "average": "micro"}
    expected = function_of(their_functions, name)(*batch(name, 0), CLASSES, **options)
    assert_close(getattr(ours, name)(CLASSES, **options)(*batch(name, 0)), expected)


@pytest.mark.parametrize("name", [n for n in NAMES if n.endswith(("Accuracy", "Match", "Error"))])
def test_a_call_on_a_large_batch_counts_as_update_does(name):
    called, updated = (getattr(ours, name)(**sized(name)) for _ in range(2))
    for seed, rows in enumerate([70_000, 60, 70_000]):
        scored = batch(name, seed, rows)
        assert called(*scored) == function_of(ours.functional, name)(*scored, **sized(name))
        updated.update(*scored)
    assert called.counter.to_bytes() == updated.counter.to_bytes()


def test_f1_has_a_beta():
    assert ours.F1Score("binary").beta == ours.MulticlassF1Score(3).beta == 1


def test_a_threshold_keeps_the_precision_of_its_score():
    scores, target = torch.tensor([0.1, 0.3], dtype=torch.float64), torch.tensor([1, 0])
    recall, threshold = ours.functional.binary_recall_at_fixed_precision(scores, target, 0.5)
    assert (recall, threshold.item()) == (1, 0.1)  # in float32, it would lie above the score


def test_a_rate_that_equals_its_floor_qualifies():
    scores, target = torch.arange(11) / 10, torch.arange(11) == 1  # a specificity of 1 in 10
    assert ours.BinarySensitivityAtSpecificity(0.1)(scores, target) == (1, scores[1])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_an_exact_match_decides_as_the_other_metrics_do(dtype):
    for threshold in (0.1, 0.3, 0.7):
        rows = torch.tensor([[threshold]], dtype=dtype), torch.tensor([[1]])
        found = ours.MultilabelExactMatch(1, threshold)(*rows)
        assert found == ours.MultilabelAccuracy(1, threshold)(*rows)
    with pytest.raises(ValueError, match=r"threshold=0\.3"):
        ours.MultilabelExactMatch(1).merge_state(ours.MultilabelExactMatch(1, 0.3))


@pytest.mark.parametrize("name", NAMES)
def test_a_bad_value_is_refused_and_changes_nothing(name):
    metric = getattr(ours, name)(**sized(name))
    for place, value, argument in [(0, torch.nan, "preds"), (1, CLASSES, "target")]:
        rows = batch(name, 0)
        rows[place].view(-1)[-1] = value
        for call in (
            metric.update,
            metric,
            partial(function_of(ours.functional, name), **sized(name)),
        ):
            with pytest.raises(ValueError, match=f"^{argument} "):
                call(*rows)
    assert metric.counter.rows == metric.update_count == 0


def test_predicted_labels():
    target, preds = torch.tensor([[0, 1, 2], [2, 1, 1]]), torch.tensor([[0, 1, 1], [2, 0, 1]])
    assert ours.MulticlassAccuracy(3, average="micro")(preds, target) == 4 / 6
    assert ours.MulticlassAccuracy(average="micro")(preds, target) == 4 / 6
    assert ours.BinaryRecall(from_logits=True)(preds == 1, target == 1) == 2 / 3
    halved = ours.MulticlassConfusionMatrix(3)(preds, target, 0.5)
    assert halved.tolist() == [[0.5, 0, 0], [0.5, 1, 0], [0, 0.5, 0.5]]


@pytest.mark.parametrize(
    "name",
    [
        "BinaryF1Score",
        "MultilabelRecall",
        "MulticlassAUROC",
        "MulticlassCalibrationError",
        "BinaryROC",
        "MultilabelRecallAtFixedPrecision",
        "MultilabelExactMatch",
    ],
)
def test_logits_are_never_guessed(name):
    metric = getattr(ours, name)(**sized(name))
    with pytest.raises(ValueError, match=r"preds must lie in \[0, 1\].*from_logits=True"):
        metric.update(*batch(name, 0, logits=True))
    assert metric.counter.rows == metric.update_count == 0


def test_logits_that_look_like_probabilities_and_those_that_would_saturate():
    target = torch.tensor([1, 0])
    assert ours.BinaryAccuracy(from_logits=True)(torch.tensor([0.1, 0.2]), target) == 0.5
    assert ours.BinaryAUROC()(torch.tensor([40.0, 30.0]), target) == 1


@pytest.mark.filterwarnings("ignore:.* positives")
@pytest.mark.parametrize("name", NAMES)
def test_probabilities_given_as_logits_are_refused_wherever_they_would_be_wrong(name):
    preds, target = batch(name, 0, rows=120)
    function = partial(function_of(ours.functional, name), preds, target, **sized(name))
    metric = getattr(ours, name)(**sized(name), from_logits=True)
    for rows in zip(preds.split(7), target.split(7), strict=True):
        metric.update(*rows)
    try:
        # Where only the order of the scores matters, there is nothing to refuse.
        assert_close(metric.compute(), function())
        assert_close(function(from_logits=True), function())
    except ValueError:
        with pytest.raises(ValueError, match="pass from_logits=True"):
            getattr(ours, name)(**sized(name)).update(preds - 2, target)
        for read in (
            pickle.loads(pickle.dumps(metric)).compute,
            partial(function, from_logits=True),
        ):
            with pytest.raises(ValueError, match="look like probabilities"):
                read()


@pytest.mark.parametrize("in_collection", [False, True])
def test_all_scores_since_a_reset_are_judged_together(in_collection):
    metric = ours.BinaryAccuracy(from_logits=True)
    fed = (
        ours.MetricCollection([ours.BinaryRecall(from_logits=True), metric])
        if in_collection
        else metric
    )
    within, ones = torch.linspace(0.01, 1, 200), torch.ones(200, dtype=torch.long)
    with pytest.warns(pm.MetricsWarning, match="look like probabilities"):
        fed(within, ones)
    total = ours.BinaryAccuracy(from_logits=True)
    total.merge_state(metric)
    for refusing in (fed, total):
        with pytest.raises(ValueError, match="look like probabilities"):
            refusing.compute()
    fed(torch.tensor([1.5]), ones[:1])
    fed(within, ones)
    assert metric.compute() == 1
    fed.reset()
    fed.update(within, ones)
    with pytest.raises(ValueError, match="look like probabilities"):
        metric.compute()


def test_the_logits_of_an_untrained_model_are_not_refused():
    logits, ones = torch.linspace(0.02, 0.3, 2000), torch.ones(2000, dtype=torch.long)
    metric = ours.BinaryAccuracy(from_logits=True)
    assert metric(logits, ones) == 1
    with pytest.warns(pm.MetricsWarning, match="look like probabilities"):
        assert metric.compute() == 1
    assert ours.functional.binary_accuracy(0 * logits, ones, from_logits=True) == 0
    classes = torch.arange(400) % 5
    assert ours.functional.multiclass_auroc(logits.view(400, 5), classes, 5, from_logits=True) > 0


def test_a_binned_curve_is_closed_at_both_ends():
    assert ours.BinaryAUROC(thresholds=[0.5])(torch.tensor([0.9, 0.1]), torch.tensor([1, 0])) == 1


@pytest.mark.parametrize("name", ["BinaryAUROC", "MulticlassAveragePrecision"])
@pytest.mark.filterwarnings("ignore:.*needs positives")
def test_an_area_does_not_depend_on_the_order_of_its_thresholds(name):
    shuffled, rows = [0.9, 0.0, 0.5, 1.0, 0.25], batch(name, 0)
    expected = getattr(theirs, name)(**sized(name), thresholds=sorted(shuffled))(*rows)
    assert_close(getattr(ours, name)(**sized(name), thresholds=shuffled)(*rows), expected)


@pytest.mark.filterwarnings("ignore:.*no positives")
def test_the_recall_of_class_0_where_it_is_every_label():
    preds, target = torch.tensor([[0.25, 0.75], [0.75, 0.25]]), torch.tensor([0, 0])
    _, (first, second), _ = ours.MulticlassPrecisionRecallCurve(2)(preds, target)
    assert first.tolist() == [1, 0.5, 0]
    assert second[:-1].isnan().all()


@pytest.mark.filterwarnings("ignore:.* positives")
@pytest.mark.parametrize("task", TASKS)
def test_all_metrics_in_one_collection_with_weights_and_ignored_targets(task):
    def made():
        names = (name for name in NAMES if task_of(name) == task)
        return {name: getattr(ours, name)(**sized(name), ignore_index=-1) for name in names}

    together, alone = ours.MetricCollection(made()), made()
    for step in range(3):
        preds, target = batch(task, step, ignored=-1)
        weights = torch.randint(3, (len(preds),))
        repeated = preds.repeat_interleave(weights, 0), target.repeat_interleave(weights, 0)
        expected = {name: metric(*repeated) for name, metric in alone.items()}
        if step % 2:
            assert_close(together(preds, target, weights=weights), expected)
            together = together.clone()
        else:
            together.update(preds, target, weights)
    assert_close(together.compute(), {name: metric.compute() for name, metric in alone.items()})


def test_mcc_without_variety():
    ones = torch.ones(4).long()
    found = [ours.BinaryMatthewsCorrCoef()(ones, t) for t in (ones, 0 * ones, torch.arange(4) > 0)]
    assert found == [1, -1, 0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ours.BinaryRecall(multidim_average="samplewise"), "multidim_average"),
        (lambda: ours.BinaryAccuracy(zero_division=1), "zero_division"),
        (lambda: ours.AUROC("multiclass", num_classes=3, max_fpr=0.1), "max_fpr"),
        (lambda: ours.MulticlassAUROC(3, average="micro"), "average"),
        (lambda: ours.F1Score("multiclass"), "num_classes"),
        (lambda: ours.MulticlassRecall(3, top_k=4), "top_k"),
        (lambda: ours.CalibrationError("multilabel"), "task"),
        (lambda: ours.BinaryAUROC(treshold=1), "treshold"),
        (lambda: ours.BinaryRecall()([0.5], [2]), "target must be bool or 0/1.*ignore_index"),
        (lambda: ours.MultilabelRecall(2)([[0.5, 0.5]], [1]), "target must have the shape"),
        (lambda: ours.MulticlassAUROC(3)([[0.5, 0.5]], [1]), r"\(N, 3"),
        (lambda: ours.MulticlassRecall(3, 2)([[0.5, torch.nan, 0]], [1]), "NaN"),
        (lambda: ours.BinaryFBetaScore(0), "beta"),
        (lambda: ours.BinaryRecallAtFixedPrecision(90), "min_precision"),
        (lambda: ours.MulticlassStatScores(average="micro"), "num_classes"),
        (lambda: ours.MultilabelExactMatch(2)([[0, 1]], [[0, 1]], [[1, 2]]), "for each row"),
        (lambda: ours.functional.binary_cohen_kappa([1], [1], weights=[2]), "weights"),
        (lambda: ours.functional.accuracy([1], [1]), "accuracy: .*task"),
        (lambda: ours.BinaryRecall().add_state("n", torch.tensor(0)), "add_state"),
        (lambda: setattr(ours.BinaryRecall(), "threshold", 0.3), "setter|set attribute"),
    ],
)
def test_what_is_refused(make, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        make()


def members(library):
    kinds = ["Accuracy", "F1Score", "AUROC", "AveragePrecision"]
    made = {kind: getattr(library, f"Multiclass{kind}")(CLASSES) for kind in kinds}
    return made | {"top": library.MulticlassAccuracy(CLASSES, top_k=2)}


def assert_same(found, expected):
    torch.testing.assert_close(dict(found), dict(expected))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [torchmetrics.MetricCollection, ours.MetricCollection])
def test_a_collection_under_any_sequence_of_calls(kind):
    for seed in range(12):
        own = kind(members(ours))
        other = torchmetrics.MetricCollection(members(theirs), compute_groups=False)
        torch.manual_seed(seed)
        for step, action in enumerate(torch.randint(8, (25,)).tolist()):
            rows = batch("multiclass", step // 2, rows=20)
            if action == 0:
                own.reset(), other.reset()
            elif action == 1:
                own = pickle.loads(pickle.dumps(own.clone()))
            elif action == 2:
                own.persistent(True)
                own.load_state_dict(own.state_dict())
            elif action == 3:
                assert own["F1Score"].counter.rows == own["Accuracy"].counter.rows
            for _ in range(1 + action % 2):  # the very same tensors again
                if (action + seed) % 3:
                    own.update(*rows), other.update(*rows)
                else:
                    assert_same(own(*rows), other(*rows))
            if step % 3 == 0:
                assert_same(own.compute(), other.compute())


@pytest.mark.filterwarnings("ignore:.*needs positives")
@pytest.mark.parametrize(
    ("kind", "call", "counted"),
    [
        (torchmetrics.MetricCollection, "update", 5),
        (ours.MetricCollection, "update", 3),
        (ours.MetricCollection, "forward", 6),
    ],
)
def test_members_with_the_same_counts_count_once_in_our_collection(
    kind, call, counted, monkeypatch
):
    feed, calls, add = getattr(kind(members(ours)), call), [], Tally.add
    feed(*batch("multiclass", 0))
    monkeypatch.setattr(Tally, "add", lambda *arguments: calls.append(add(*arguments)))
    feed(*batch("multiclass", 1))
    assert len(calls) == counted


def test_members_with_other_rows_or_their_own_update_stay_apart():
    class Flipped(ours.BinaryRecall):
        def update(self, preds, target):
            super().update(1 - preds, target)

    hit, miss, one = torch.tensor([0.9]), torch.tensor([0.1]), torch.tensor([1])
    made = {
        "a": ours.BinaryRecall(),
        "b": ours.BinaryRecall(),
        "c": Flipped(),
        "d": ours.BinaryRecall(),
    }
    made["a"].update(hit, one), made["b"].update(miss, one)
    collection = ours.MetricCollection(made)
    for _ in range(3):
        collection.update(hit, one)
    assert collection.compute() == {"a": 1, "b": 0.75, "c": 0, "d": 1}


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_wrapper_by_class_in_a_collection_and_its_checkpoint(names):
    def made(library):
        by_class = torchmetrics.ClasswiseWrapper(library.MulticlassRecall(CLASSES, average=None))
        both = dict(zip(names, [by_class, library.MulticlassF1Score(CLASSES)], strict=True))
        return torchmetrics.MetricCollection(both, compute_groups=library is ours)

    own, other, restored = made(ours), made(theirs), made(ours)
    for seed, call in enumerate(["update", "update", "forward", "update"]):
        for collection in (own, other):
            getattr(collection, call)(*batch("multiclass", seed))
    own.persistent(True)
    restored.load_state_dict(own.state_dict())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the wrapper itself has had no update
        assert_same(restored.compute(), other.compute())


def test_counts_of_other_settings_are_refused():
    saved, metric = ours.MulticlassAccuracy(3, top_k=2), ours.MulticlassAccuracy(3)
    saved.persistent(True)
    with pytest.raises(ValueError, match="top_k=2"):
        metric.load_state_dict(saved.state_dict())
    for state in (saved, saved.metric_state):
        with pytest.raises(ValueError, match="top_k=2"):
            metric.merge_state(state)


@pytest.mark.filterwarnings("ignore")
def test_torchmetrics_wrappers_and_compiling():
    def results(library):
        by_class = torchmetrics.ClasswiseWrapper(library.MulticlassRecall(CLASSES, average=None))
        mean = (library.MulticlassRecall(CLASSES) + library.MulticlassF1Score(CLASSES)) / 2
        made = {"each": by_class, "mean": mean, **members(library)}
        collection = torchmetrics.MetricCollection(made).to("cpu")
        step = (
            torch.compile(collection.update, backend="eager")
            if library is ours
            else collection.update
        )
        for seed in range(3):
            step(*batch("multiclass", seed))
        return collection.compute()

    assert_same(results(ours), results(theirs))


@pytest.mark.filterwarnings("ignore")
def test_a_whole_models_distributed_checkpoint(tmp_path):
    from torch.distributed import checkpoint
    from torch.distributed.checkpoint.state_dict import get_model_state_dict, set_model_state_dict

    saved, fresh = (ours.MetricCollection(members(ours)) for _ in range(2))
    saved.persistent(True), fresh.persistent(True)
    saved.update(*batch("multiclass", 0))
    checkpoint.save(get_model_state_dict(saved), checkpoint_id=tmp_path, no_dist=True)
    state = get_model_state_dict(fresh)
    checkpoint.load(state, checkpoint_id=tmp_path, no_dist=True)
    set_model_state_dict(fresh, state)
    assert_same(fresh.compute(), saved.compute())


def test_a_curve_of_logits_does_not_take_probabilities():
    logits, probabilities = ours.BinaryAUROC(from_logits=True), ours.BinaryAUROC()
    probabilities.persistent(True), logits.persistent(True)
    with pytest.raises(ValueError, match="from_logits"):
        logits.merge_state(probabilities)
    with pytest.raises((ValueError, RuntimeError), match="from_logits"):
        logits.load_state_dict(probabilities.state_dict())


def test_logits_are_read_like_any_other_input():
    metric = ours.BinaryAccuracy(from_logits=True)
    with pytest.raises((ValueError, TypeError), match="mask"):
        metric.update(np.ma.array([3.0, -2], mask=[0, 1]), [1, 0])
    with pytest.raises(ValueError, match="give logits as floats"):
        metric.update(torch.tensor([3, -2]), [1, 0])
    assert metric([3.0, -2], [1, 1]) == 0.5


def test_a_formula_of_one_member_changes_no_other():
    precision, recall = ours.BinaryPrecision(), ours.BinaryRecall()
    collection, rows = ours.MetricCollection([precision, recall]), ([0.9, 0.2], [1, 1])
    collection.update(*rows), collection.update(*rows), (1 - precision).update(*rows)
    assert (precision.counter.rows, recall.counter.rows) == (6, 4)


def test_a_jackknife_of_classes_gives_a_row_for_each():
    metric = ours.CounterMetric(pm.Jackknife(pm.PerClass(pm.CurveCounter())), "roc_auc")
    metric.update([[0.9, 0.8], [0.2, 0.3]], [0, 1])
    assert metric.compute().tolist() == [1, 0]


def test_narrow_labels_do_not_round_the_ignored_index():
    scores, labels = torch.eye(2050)[[0, 0]], torch.tensor([2048, 0])
    for own in (labels, labels.half()):
        assert ours.MulticlassCalibrationError(2050, ignore_index=2049)(scores, own) == 0.5
