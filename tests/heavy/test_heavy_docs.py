"""The examples that need torch, Keras, LightGBM, Dask or Spark, against the real libraries."""

import doctest
import importlib

import pytest
from doc_examples import PAGES, blocks, name_of, run_page

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(heavy for _, heavy in blocks(page))],
    ids=name_of,
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    run_page(page, tmp_path, heavy=True)


def test_docstrings():
    names = "dask", "spark", "torchmetrics"
    modules = [importlib.import_module(f"pymetrics.{n}") for n in names]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 0
