"""What a sync sends, and that it counts no row twice. Threads stand in for the processes."""

import contextlib
import multiprocessing
import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from processes import run_in_two_processes

import pymetrics as pm
from pymetrics.torchmetrics import (
    BinaryAccuracy,
    BinaryAUROC,
    BinaryF1Score,
    BinaryFBetaScore,
    CounterMetric,
    MetricCollection,
)
from pymetrics.torchmetrics._rows import device_of_group


def fed(metric, rows):
    metric.update(torch.arange(rows) / rows, torch.arange(rows) % 2)
    return metric


def synced_rows(*metrics):
    """With a plain `all_gather`, which takes only equal shapes."""
    sent, meeting = [None] * len(metrics), threading.Barrier(len(metrics), timeout=60)

    def sync(rank):
        def all_gather(tensor, group):
            sent[rank] = tensor
            meeting.wait()
            gathered = list(sent)
            meeting.wait()
            return torch.stack(gathered)

        with metrics[rank].sync_context(all_gather, distributed_available=lambda: True):
            return metrics[rank].counter.rows

    with ThreadPoolExecutor(len(metrics)) as pool:
        return list(pool.map(sync, range(len(metrics))))


def test_states_of_any_lengths_pass_through_a_plain_all_gather():
    assert synced_rows(fed(BinaryAUROC(), 3), BinaryAUROC(), fed(BinaryAUROC(), 1000)) == [1003] * 3


def test_equal_rows_that_were_counted_apart_add_up():
    empty = pickle.dumps(BinaryAUROC())
    assert synced_rows(*(fed(pickle.loads(empty), 4) for _ in range(2))) == [8, 8]


@pytest.mark.parametrize(
    ("first", "second", "error"),
    [
        (BinaryAccuracy(), BinaryF1Score(), r"different metrics \(BinaryAccuracy, BinaryF1Score"),
        (BinaryFBetaScore(1), BinaryFBetaScore(2), "settings differ"),
        (*(CounterMetric(pm.CurveCounter(), name) for name in ("ks", "eer")), "settings differ"),
    ],
)
def test_metrics_that_count_alike_are_not_mixed(first, second, error):
    with pytest.raises((RuntimeError, ValueError), match=error):
        synced_rows(fed(first, 4), fed(second, 4))


def read_again_in_one_process(rank, folder):
    target = torch.arange(10) % 2
    train, valid = BinaryAccuracy(), MetricCollection({"accuracy": BinaryAccuracy()})
    train.update(target if rank else 1 - target, target)
    valid.update(1 - target, target)
    train.compute().zero_()
    with train.sync_context():
        assert train.counter.rows == 20
    if rank == 0:
        assert torch.nn.Sequential(train).to(torch.bfloat16)[0].compute() == 0.5
        assert train.counter.rows == 10
    assert valid.compute() == {"accuracy": 0}
    if rank == 1:
        assert valid.compute() == {"accuracy": 0}

    # Whatever changes the rows ends the cache.
    right = BinaryAccuracy()
    right.persistent(True)
    right.update(target.repeat(rank + 1), target.repeat(rank + 1))
    for change, expected in [
        (lambda: train.update(target, target), 3 / 4),
        (lambda: train(1 - target, target), 3 / 6),
        (lambda: train.merge_state(right), 6 / 9),
        (lambda: train.load_state_dict(right.state_dict()), 1),
    ]:
        change()
        assert train.compute() == expected
    for feed, expected in (valid.update, 1 / 2), (valid, 2 / 3):
        feed(target, target)
        assert valid.compute() == {"accuracy": expected}
    train.reset()
    with pytest.warns(UserWarning, match="before") if rank == 0 else contextlib.nullcontext():
        assert train.compute() == 0
    with contextlib.suppress(ValueError):  # the batch of rank 0 is refused
        train.update(target, target if rank else target + 5)
    with pytest.warns(UserWarning, match="before") if rank == 0 else contextlib.nullcontext():
        assert train.compute() == 1

    of_logits = BinaryAccuracy(from_logits=True)
    of_logits.update(torch.linspace(0, 1, 50), target.repeat(5))
    with pytest.raises(ValueError, match="look like probabilities"):  # only all together do
        of_logits.compute()
    of_logits.update(torch.tensor([3.0 if rank else 0.5]), target[:1])
    assert 0 < of_logits.compute() < 1

    twins = [fed(BinaryAccuracy(compute_with_cache=False), 4) for _ in range(4)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if rank == 0:
            BinaryAccuracy(sync_on_compute=False)
        for metric in (twins[0], fed(BinaryAccuracy(), 4)):
            metric.compute()
    alone = [torch.distributed.new_group([member]) for member in (0, 1)][rank]
    with twins[0].sync_context(process_group=alone):  # other partners in another group
        assert twins[0].counter.rows == 4
    twins[0].compute()
    with pytest.raises(RuntimeError, match="syncing different metrics"):
        twins[rank].compute()
    with pytest.warns(pm.MetricsWarning, match="may be syncing different metrics"):
        twins[2 + rank].compute()


def test_one_process_may_read_again_and_equal_metrics_are_told_apart(tmp_path):
    run_in_two_processes(read_again_in_one_process, tmp_path)


def merged(metric):
    total = fed(BinaryAUROC(), 2)
    total.merge_state(metric)
    return total


def forked(metric):
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe()
    child = context.Process(target=lambda: writer.send_bytes(pickle.dumps(fed(metric, 2))))
    child.start()
    child.join(60)
    assert child.exitcode == 0
    return pickle.loads(reader.recv_bytes())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("copy", [lambda m: pickle.loads(pickle.dumps(m)), merged, forked])
def test_rows_that_two_processes_inherited_do_not_count_twice(copy):
    parent = fed(MetricCollection({"a": BinaryAUROC(), "b": BinaryAUROC()}), 10)["b"]
    first, second = fed(copy(parent), 4), fed(copy(parent), 6)
    with pytest.raises(RuntimeError, match="restored the same rows"):
        synced_rows(first, second)
    second.reset()
    assert synced_rows(first, fed(second, 6)) == [first.counter.rows + 6] * 2


@pytest.mark.parametrize(
    ("backends", "own", "expected"),
    [
        ("cuda:nccl", "cpu", "cuda"),
        ("cuda:nccl", "cuda:1", "cuda:1"),
        ("cpu:gloo,cuda:gloo", "mps", "cpu"),
        ("cpu:gloo,cuda:nccl", "cuda:1", "cpu"),
    ],
)
def test_a_sync_uses_a_device_of_the_process_group(backends, own, expected, monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_backend_config", lambda group: backends)
    assert device_of_group(None, torch.device(own)) == torch.device(expected)


def test_a_counter_metric_gives_tensors_on_its_device():
    metric = CounterMetric(pm.CurveCounter(), lambda c: {"a": c.roc_auc(), "b": (c.tp, c.fp)})
    values = fed(metric.to("meta"), 4).compute()
    assert {value.device.type for value in (values["a"], *values["b"])} == {"meta"}
