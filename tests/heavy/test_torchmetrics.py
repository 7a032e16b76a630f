"""`CounterMetric` in torchmetrics' own machinery."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
import torchmetrics
from processes import run_in_two_processes
from torchmetrics.utilities.exceptions import TorchMetricsUserError

import pymetrics as pm
from pymetrics.torchmetrics import CounterMetric, MetricCollection

GRID = [0.2, 0.5, 0.8]

# A counter, a result, and the same metric taken straight from the counts.
CASES = {
    "thresholds": (pm.ThresholdCounter(GRID), "f1", lambda counts: counts.f1()),
    "curve": (pm.CurveCounter(), "roc_auc", lambda counts: counts.roc_auc()),
    "bounded": (
        pm.CurveCounter(max_points=64),
        "average_precision_bounds",
        lambda counts: counts.average_precision_bounds(),
    ),
    "function": (pm.ThresholdCounter(GRID), lambda counts: counts.tp, lambda counts: counts.tp),
    "classes": (
        pm.PerClass(pm.ThresholdCounter(GRID)),
        "recall",
        lambda counts: [counts[index].recall() for index in range(3)],
    ),
    "groups": (
        pm.PerGroup(pm.CurveCounter()),
        "roc_auc",
        lambda counts: {str(key): counts[key].roc_auc() for key in counts},
    ),
}
every_case = pytest.mark.parametrize("case", CASES)


def make_metric(case, **kwargs):
    return CounterMetric(*CASES[case][:2], **kwargs)


def make_batch(case, seed, rows=200):
    rng = np.random.default_rng(seed)
    batch = {
        "preds": rng.random((rows, 3) if case == "classes" else rows, np.float32),
        "target": rng.integers(3 if case == "classes" else 2, size=rows),
        "weights": rng.lognormal(0, 5, rows),
    }
    if case == "groups":
        batch["groups"] = rng.integers(seed, seed + 3, rows)
    return {name: torch.from_numpy(array) for name, array in batch.items()}


def assert_counts(value, case, *batches):
    """`value` has the bits that a bare counter gives for the batches."""
    counter = CASES[case][0].empty()
    for batch in batches:
        rest = {name: batch[name] for name in ("weights", "groups") if name in batch}
        counter.update(batch["target"], batch["preds"], **rest)
    expected = CASES[case][2](counter.counts())
    if isinstance(expected, dict):
        assert list(value) == list(expected)
        value, expected = tuple(value.values()), tuple(expected.values())
    value = torch.stack(value) if isinstance(value, tuple) else value
    np.testing.assert_array_equal(value.numpy(), np.array(expected), strict=True)


@every_case
def test_update_forward_and_reset(case):
    metric, (a, b, c) = make_metric(case), (make_batch(case, seed) for seed in range(3))
    metric.update(**a)
    assert_counts(metric.compute(), case, a)
    assert_counts(metric(**b), case, b)
    assert_counts(metric.compute(), case, a, b)
    assert metric.update_count == 2
    metric.reset()
    metric.update(**c)
    assert_counts(metric.compute(), case, c)
    assert CASES[case][0].rows == 0


@every_case
def test_clones_and_merges_are_independent(case):
    metric, a, b = make_metric(case), make_batch(case, 0), make_batch(case, 1)
    metric.update(**a)
    clone, merged = metric.clone(), make_metric(case)
    clone.update(**b)
    merged.merge_state(metric)
    merged.merge_state(clone.metric_state)
    metric.counter.reset()
    assert_counts(metric.compute(), case, a)
    assert_counts(clone.compute(), case, a, b)
    assert_counts(merged.compute(), case, a, a, b)


def test_pickle():
    metric, batch = make_metric("curve"), make_batch("curve", 0)
    metric.update(**batch)
    assert_counts(pickle.loads(pickle.dumps(metric)).compute(), "curve", batch)


@every_case
def test_a_checkpoint_of_the_parent_holds_the_counter_once_persistent(case, tmp_path):
    def model():
        return torch.nn.ModuleDict({"net": torch.nn.Linear(2, 2), "metric": make_metric(case)})

    saved, resumed, a, b = model(), model(), make_batch(case, 0), make_batch(case, 1)
    saved.metric.update(**a)
    assert list(saved.state_dict()) == ["net.weight", "net.bias"]
    saved.metric.persistent(True)
    torch.save(saved.state_dict(), tmp_path / "checkpoint")
    resumed.metric.update(**b)
    resumed.load_state_dict(torch.load(tmp_path / "checkpoint", weights_only=True))
    assert_counts(resumed.metric.compute(), case, a)
    resumed.metric.update(**b)
    assert_counts(resumed.metric.compute(), case, a, b)


def test_a_state_with_other_settings_is_refused():
    metric, batch = make_metric("thresholds"), make_batch("thresholds", 0)
    other = CounterMetric(pm.ThresholdCounter(GRID, inclusive=True), "f1")
    other.persistent(True)
    metric.update(**batch)
    with pytest.raises(ValueError, match="inclusive"):
        metric.load_state_dict(other.state_dict())
    with pytest.raises(ValueError, match="inclusive"):
        metric.merge_state(other)
    assert_counts(metric.compute(), "thresholds", batch)


@every_case
def test_casting_the_parent_changes_nothing(case):
    metric, batch = make_metric(case), make_batch(case, 0)
    metric.update(**batch)
    metric.compute()
    torch.nn.Sequential(metric).to(torch.bfloat16).half()
    assert_counts(metric.compute(), case, batch)


def test_bfloat16_scores_that_need_a_gradient():
    scores = torch.tensor([0.1, 0.9], dtype=torch.bfloat16, requires_grad=True)
    metric = CounterMetric(pm.ThresholdCounter([0.1, 0.5]), "recall")
    assert metric(scores, torch.tensor([True, True])).tolist() == [1, 0.5]


def test_a_collection_keeps_lookalikes_apart():
    collection = torchmetrics.MetricCollection(
        {
            "low": CounterMetric(pm.ThresholdCounter([0.3]), "recall"),
            "high": CounterMetric(pm.ThresholdCounter([0.7]), "recall"),
            "twin": CounterMetric(pm.ThresholdCounter([0.7]), "recall"),
            "sliced": CounterMetric(pm.PerGroup(pm.ThresholdCounter([0.7])), "recall"),
            "theirs": torchmetrics.classification.BinaryRecall(0.7),
        }
    )
    one = torch.tensor([1])
    collection.update(torch.tensor([0.9]), one, groups=["DE"])  # all have the same counts now
    collection.update(torch.tensor([0.5]), one, groups=["DE"])
    assert collection(torch.tensor([0.5]), one, groups=["FR"])["low"] == 1
    collection.update(torch.tensor([0.1]), one, groups=["FR"])
    expected = {"low": 0.75, "high": 0.25, "twin": 0.25, "theirs": 0.25, "DE": 0.5, "FR": 0}
    for each in (collection, collection.clone()):
        assert {name: value.item() for name, value in each.compute().items()} == expected
    collection.reset()
    assert collection["low"].counter.rows == 0


def test_machinery_that_needs_other_state_is_refused():
    with pytest.raises(ValueError, match="full_state_update"):
        torchmetrics.wrappers.Running(make_metric("curve"))


@every_case
def test_a_refused_batch_loses_nothing(case):
    metric, good = make_metric(case), make_batch(case, 0)
    bad = copy.deepcopy(good)
    bad["preds"][-1] = torch.nan
    metric.update(**good)
    for feed in (metric.update, metric):
        with pytest.raises(ValueError, match="must be finite"):
            feed(**bad)
    assert_counts(metric.compute(), case, good)


@every_case
def test_batches_do_not_serialise_or_copy_the_state(case, monkeypatch):
    metric, batch = make_metric(case), make_batch(case, 0)
    for method in ("to_bytes", "merge"):
        monkeypatch.setattr(type(CASES[case][0]), method, None)
    metric.update(**batch)
    metric(**batch)
    assert_counts(metric.compute(), case, batch, batch)


def test_an_operating_point_becomes_a_dict():
    metric = CounterMetric(pm.CurveCounter(), lambda counts: counts.best("f1", min_precision=1))
    assert metric([0.2, 0.7], [1, 0]).isnan()
    point = metric([0.2, 0.7], [0, 1])
    assert (point["threshold"].item(), point["recall"].item()) == (0.2, 1)


def test_class_names_stay_text():
    metric = CounterMetric(pm.ConfusionCounter(["a", "b"]), lambda counts: counts.to_dict())
    metric.update(torch.tensor([0, 0]), torch.tensor([0, 1]))
    columns = metric.compute()
    assert (list(columns["class"]), columns["recall"].tolist()) == (["a", "b"], [1, 0])


def test_bad_arguments():
    used = pm.CurveCounter()
    used.update([1], [1])
    with pytest.raises(ValueError, match="must be empty"):
        CounterMetric(used, "roc_auc")
    with pytest.raises(TypeError, match="counter must be"):
        CounterMetric(GRID, "roc_auc")
    with pytest.raises(ValueError, match="must be one of"):
        CounterMetric(pm.CurveCounter(), "auroc")
    with pytest.raises(ValueError, match="its own thresholds"):
        CounterMetric(pm.PerClass(pm.CurveCounter()), "recall")
    for means in (pm.MeanCounter(), pm.PerGroup(pm.Jackknife(pm.MeanCounter()))):
        with pytest.raises(TypeError, match=r"takes values.*MeanMetric"):
            CounterMetric(means, "mean")
    with pytest.raises(TypeError, match="groups needs a PerGroup"):
        make_metric("curve").update([1], [1], groups=[1])


def run_rank(rank, folder):
    for case in CASES:
        shards = [make_batch(case, 0, 500), make_batch(case, 1, 37), make_batch(case, 2, 90)]
        metric = make_metric(case, compute_with_cache=False)
        if rank == 0:  # the other has nothing at all
            metric.update(**shards[0])
        assert_counts(metric.compute(), case, shards[0])
        if rank == 1:
            assert_counts(metric(**shards[1]), case, shards[1])
            metric.update(**shards[2])
        for _ in range(2):  # a sync must not stick
            assert_counts(metric.compute(), case, *shards)

        own, alone = metric.counter.to_bytes(), make_metric(case)
        for shard in reversed(shards):
            alone.update(**shard)
        with metric.sync_context():
            assert metric.counter.to_bytes() == alone.counter.to_bytes()
            with pytest.raises(TorchMetricsUserError, match="unsync"):
                metric.update(**shards[0])
        assert metric.counter.to_bytes() == own

        stepwise = make_metric(case, dist_sync_on_step=True)
        assert_counts(stepwise(**shards[rank]), case, *shards[:2])
        assert_counts(stepwise.compute(), case, *shards[:2])

    saved, batch = make_metric("curve"), make_batch("curve", 0)
    saved.persistent(True)
    empty = saved.state_dict()
    saved.update(**batch)
    for state in (empty, saved.state_dict()):
        resumed = make_metric("curve")
        resumed.load_state_dict(state)
        resumed.update(**make_batch("curve", 1 + rank))
        if state is not empty:
            with pytest.raises(RuntimeError, match="restored the same rows"):
                resumed.compute()
            resumed.reset()
            resumed.update(**make_batch("curve", 1 + rank))
        assert_counts(resumed.compute(), "curve", make_batch("curve", 1), make_batch("curve", 2))

    unlike = CounterMetric(pm.ThresholdCounter([rank]), "f1")
    unlike.update([1], [1])
    with pytest.raises(ValueError, match="settings differ"):
        unlike.compute()

    # The members hold the same rows in one process only, and must still sync in one order.
    cases = {"a": "curve", "b": "thresholds", "c": "curve"}
    stepwise = MetricCollection(
        {k: make_metric(c, dist_sync_on_step=True) for k, c in cases.items()}
    )
    if rank == 0:
        stepwise["c"].update(**batch)
    values = stepwise(**make_batch("curve", rank))
    for key, case in cases.items():
        assert_counts(values[key], case, make_batch(case, 0), make_batch(case, 1))


def test_two_processes_give_the_bits_of_one(tmp_path):
    run_in_two_processes(run_rank, tmp_path)


def test_a_mistyped_call_leaves_the_metric_usable():
    metric = CounterMetric(pm.CurveCounter(), "roc_auc")
    scores, labels = torch.tensor([0.1, 0.9]), torch.tensor([0, 1])
    for call in (metric.update, metric):
        with pytest.raises(TypeError):
            call(scores, labels, weight=labels)
    metric.update(scores, labels)
    assert metric.compute() == 1


@pytest.mark.parametrize("call", ["update", "forward"])
def test_inside_a_compiled_step(call):
    metric, batches = make_metric("curve"), [make_batch("curve", seed) for seed in range(3)]
    step = torch.compile(lambda p, y, w: getattr(metric, call)(p * 1, y, w), backend="eager")
    for batch in batches:
        step(*batch.values())
    assert_counts(torch.compile(lambda: metric.compute(), backend="eager")(), "curve", *batches)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
def test_a_distributed_checkpoint(tmp_path):
    from torch.distributed import checkpoint

    saved, fresh, batch = make_metric("curve"), make_metric("curve"), make_batch("curve", 0)
    saved.persistent(True), fresh.persistent(True)
    saved.update(**batch)
    checkpoint.save(
        saved.state_dict(), storage_writer=checkpoint.FileSystemWriter(tmp_path), no_dist=True
    )
    state = fresh.state_dict()
    # Before torch 2.3, `load` needs a process group.
    checkpoint.load_state_dict(
        state, storage_reader=checkpoint.FileSystemReader(tmp_path), no_dist=True
    )
    fresh.load_state_dict(state)
    assert_counts(fresh.compute(), "curve", batch)


def test_what_the_first_release_saved():
    """Both hold the rows (0.2, 0), (0.3, 1), (0.6, 0) and (0.9, 1)."""
    saved = Path(__file__).parents[1] / "saved" / "1"
    metric = make_metric("curve")
    metric.load_state_dict(torch.load(saved / "metric-checkpoint.pt", weights_only=True))
    for restored in (metric, pickle.loads((saved / "metric.pickle").read_bytes())):
        assert restored.compute() == 0.75
        restored(torch.tensor([0.1, 1.0]), torch.tensor([0, 1]))
        assert restored.compute() == 8 / 9


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
def test_a_distributed_checkpoint_of_the_first_release(tmp_path):
    from torch.distributed import checkpoint

    utilities = pytest.importorskip("torch.distributed.checkpoint.format_utils")
    saved = torch.load(
        Path(__file__).parents[1] / "saved/1/metric-checkpoint.pt", weights_only=True
    )
    checkpoint.save(saved, checkpoint_id=tmp_path / "folder", no_dist=True)
    utilities.dcp_to_torch_save(tmp_path / "folder", tmp_path / "file")
    metric = make_metric("curve")
    metric.load_state_dict(torch.load(tmp_path / "file", weights_only=True))
    assert metric.compute() == 0.75


@pytest.mark.filterwarnings("ignore:The ``compute`` method")
@pytest.mark.parametrize("kind", [torchmetrics.MetricCollection, MetricCollection])
def test_members_that_share_counts_behave_as_if_each_had_its_own(kind):
    names = "abc"
    for seed in range(60):
        rng = np.random.default_rng(seed)
        members = {
            name: CounterMetric(pm.ThresholdCounter([0.5]), lambda c: c.tp) for name in names
        }
        collection, expected = kind(members), dict.fromkeys(names, 0)
        batch = torch.ones(1), torch.ones(1)
        for _ in range(40):
            action, name = rng.integers(13), names[rng.integers(3)]
            if rng.random() < 0.7:  # else the very same tensors again
                batch = (torch.ones(rng.integers(1, 1000)),) * 2
            member = collection[name] if rng.random() < 0.3 else getattr(collection, name)
            if action < 5:
                if action < 3:
                    collection.update(*batch)
                else:
                    assert collection(*batch) == dict.fromkeys(names, len(batch[0]))
                expected = {key: rows + len(batch[0]) for key, rows in expected.items()}
            elif action < 7:
                (member.update if action == 5 else member)(*batch)
                expected[name] += len(batch[0])
            elif action == 7:
                member.reset()
                expected[name] = 0
            elif action == 8:
                collection.reset()
                expected = dict.fromkeys(names, 0)
            elif action == 9:
                collection = collection.clone()
            elif action == 10:
                collection.a.persistent(True)
                member.load_state_dict(collection.a.state_dict())
                expected[name] = expected["a"]
            elif action == 11:
                member.merge_state(collection.a)
                expected[name] += expected["a"]
            if action == 12:
                assert collection.compute() == expected
        assert collection.compute() == expected
