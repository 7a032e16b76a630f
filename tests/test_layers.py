"""Each layer imports only those below it, and no modules import each other in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pymetrics as pm

ROOT = Path(pm.__file__).parent
LAYERS = [
    ["_core"],
    ["_runtime"],
    ["_inputs"],
    ["_counts"],
    ["_counters"],
    ["_tf", "sklearn", "torchmetrics", "_jobs", "dask", "spark"],
    ["__init__", "__main__"],
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}
# The fronts that are one job's ways in.
JOBS = {"_jobs", "dask", "spark"}


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


MODULES = {module_of(path): path for path in ROOT.rglob("*.py")}


def imported_by(path):
    """Also within functions, and for type checkers."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            package, *parts = filter(None, f"{getattr(node, 'module', '')}.{alias.name}".split("."))
            if package == "pymetrics":
                ways = [parts, [*parts, "__init__"], parts[:-1], [*parts[:-1], "__init__"]]
                yield next(name for name in map(".".join, ways) if name in {*MODULES, "_core"})


IMPORTS = {name: set(imported_by(path)) for name, path in MODULES.items()}


def test_layers():
    assert "_counts.counts" in IMPORTS["_counters.counters"]
    for name, imported in IMPORTS.items():
        own = name.partition(".")[0]
        for other in {module.partition(".")[0] for module in imported} - {own}:
            assert HEIGHTS[other] < HEIGHTS[own] or {own, other} <= JOBS, (name, other)


def test_no_circles():
    assert set(TopologicalSorter(IMPORTS).static_order()) == {*MODULES, "_core"}


def test_what_a_report_is_shown_with_does_not_know_the_report():
    shown_with = [imported for name, imported in IMPORTS.items() if name.startswith("_jobs.output")]
    assert "_jobs.contents" in set().union(*shown_with)
    assert "_jobs.report" not in set().union(*shown_with)
