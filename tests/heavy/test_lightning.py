"""A real fit in two processes, stopped within an epoch and resumed."""

import re
from pathlib import Path

import lightning
import pytest
import torch
from processes import run_in_two_processes
from torch.utils.data import DataLoader, TensorDataset

import pymetrics as pm
from pymetrics.torchmetrics import BinaryAUROC, BinaryF1Score, BinaryRecall, MetricCollection

ROOT = Path(__file__).parents[2]
torch.manual_seed(0)
TARGET = torch.randint(2, (400,))
LOGITS = torch.randn(400) + TARGET - 0.5


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.zeros(1)), []
        self.auc = BinaryAUROC()
        self.auc.persistent(True)
        rates = {"f1": BinaryF1Score(from_logits=True), "recall": BinaryRecall(from_logits=True)}
        self.rates = MetricCollection(rates)

    def training_step(self, batch):
        [rows] = batch
        self.auc.update(LOGITS[rows], TARGET[rows])
        self.seen += rows.tolist()
        return self.weight.sum()

    def validation_step(self, batch):
        self.rates(LOGITS[batch[0]], TARGET[batch[0]])
        self.log_dict(self.rates)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def documented_model():
    """With the hooks that the docs give."""
    page = (ROOT / "docs" / "reference" / "torchmetrics.md").read_text("utf-8")
    [code] = re.findall(r"^class Resumable.*?(?=^```)", page, re.M | re.S)
    names = {"Classifier": Model}
    exec(code, names)
    return names["Resumable"]


def fit(model, steps, resume=None):
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_steps=steps,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    rows = DataLoader(TensorDataset(torch.arange(400)), 20)
    trainer.fit(model, rows, rows, ckpt_path=resume)
    return trainer


def run_rank(rank, folder):
    for kind in (Model, documented_model()):
        stopped, resumed = kind(), kind()
        fit(stopped, 4).save_checkpoint(folder / f"{kind.__name__}.ckpt")
        trainer = fit(resumed, 10, folder / f"{kind.__name__}.ckpt")
        if kind is Model:
            with pytest.raises(RuntimeError, match="restored the same rows"):
                resumed.auc.compute()
            continue
        rows = resumed.all_gather(torch.tensor(stopped.seen + resumed.seen)).flatten()
        assert resumed.auc.compute() == pm.count(TARGET[rows], LOGITS[rows]).roc_auc()
        expected = pm.count(TARGET, LOGITS, thresholds=[0])
        assert trainer.callback_metrics == {"f1": expected.f1()[0], "recall": expected.recall()[0]}


def test_a_fit_in_two_processes_and_a_resume(tmp_path):
    run_in_two_processes(run_rank, tmp_path)
