"""Every example runs, every link leads somewhere, and the reference and the stub are complete."""

import ast
import doctest
import importlib
import re
from pathlib import Path

import pytest
from doc_examples import PAGES, ROOT, blocks, run_page

import pymetrics as pm

HEAVY_MODULES = ("pymetrics.dask", "pymetrics.spark", "pymetrics.torchmetrics")
MODULES = [
    ".".join(["pymetrics", *path.relative_to(pm.__path__[0]).with_suffix("").parts]).removesuffix(
        ".__init__"
    )
    for path in sorted(Path(pm.__path__[0]).rglob("*.py"))
]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    run_page(page, tmp_path, heavy=False)


def test_docstrings():
    names = [name for name in MODULES if not name.startswith(HEAVY_MODULES)]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 40


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_reference_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    classes = pm.Counts, pm.ThresholdCounter, pm.CurveCounter, pm.PerClass, pm.PerGroup, pm.Report
    classes += (
        pm.Confusion,
        pm.ConfusionCounter,
        pm.Calibration,
        pm.CalibrationCounter,
        pm.Jackknife,
    )
    members = [name for kind in classes for name in dir(kind) if not name.startswith("_")]
    assert [name for name in pm.__all__ + members if not re.search(rf"\b{name}\b", text)] == []


def test_the_stub_matches_the_extension():
    def public(thing):
        return {name for name in dir(thing) if not name.startswith("_")} - set(dir(ValueError))

    stub = ast.parse(Path(pm.__file__).with_name("_core.pyi").read_text())
    declared = {getattr(node, "name", None): node for node in stub.body}

    def members(name):
        node = declared.get(name)
        own = {getattr(member, "name", "_") for member in node.body} if node else set()
        return own.union(*(members(base.id) for base in node.bases)) if node else own

    names = {name for name in declared if name and not name.startswith("_")}
    assert names | {"BLOCKS", "FIRST_NAMED_ID", "version", "compiler"} == public(pm._core)
    for name in names:
        if isinstance(declared[name], ast.ClassDef):
            assert {m for m in members(name) if m[0] != "_"} == public(getattr(pm._core, name))
