"""Each layer imports only those below it, and no modules import each other in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import states

import pymetrics as pm

ROOT = Path(pm.__file__).parent
LAYERS = [
    ["_core"],
    ["_runtime"],
    ["_inputs"],
    ["_stats", "_io"],
    ["_results"],
    ["_replicates"],
    ["_counters", "_counts"],
    ["_tf", "sklearn", "torchmetrics", "_jobs"],
    ["dask", "spark"],
    ["_cli"],
    ["__init__", "__main__"],
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}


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
    assert "_results.counts" in IMPORTS["_counters.counters"]
    for name, imported in IMPORTS.items():
        own = name.partition(".")[0]
        for other in {module.partition(".")[0] for module in imported} - {own}:
            assert HEIGHTS[other] < HEIGHTS[own], (name, other)


def test_no_circles():
    assert set(TopologicalSorter(IMPORTS).static_order()) == {*MODULES, "_core"}


def test_analysis_does_not_know_how_it_is_shown():
    for part, above in (("document", "analysis|render"), ("analysis", "render")):
        own = [imports for name, imports in IMPORTS.items() if name.startswith(f"_jobs.{part}.")]
        assert own
        assert not [name for name in set().union(*own) if re.match(rf"_jobs\.({above})\.", name)]


def test_what_a_report_is_shown_with_does_not_know_the_report():
    inner = set().union(*(own for name, own in IMPORTS.items() if re.match(r"_jobs\.\w+\.", name)))
    assert "_jobs.state.store" in inner
    assert "_jobs.report" not in inner


def attributes_of_others(name):
    """Those that a module reads from any object but `self`.

    Names that it defines itself count only on an object that is called a counter. The accumulators
    hold counters under any name, so there they count on all but another accumulator.
    """
    nodes = list(ast.walk(ast.parse(MODULES[name].read_text("utf-8"))))
    used, own = set(), {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    of_counters, may_be_counter = set(), r"counter(\.empty\(\))?$"
    if name.startswith("_jobs.accumulate."):
        may_be_counter = r"^(?!(self|super\(\)|other|twin)$)"
    for node in nodes:
        if isinstance(node, ast.Attribute):
            if re.search(may_be_counter, ast.unparse(node.value)):
                of_counters.add(node.attr)
            is_own = isinstance(node.ctx, ast.Store) or ast.unparse(node.value) in (
                "self",
                "super()",
            )
            (own if is_own else used).add(node.attr)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr"):
            used.add(getattr(node.args[1], "value", None))
    return used - own | of_counters


def test_only_counters_touch_their_private_parts():
    counters = [make() for make in states.KINDS.values()]
    private = {
        name for own in counters for name in dir(own) if re.fullmatch(r"_[a-z][a-z_]*", name)
    }
    assert {"_core", "_lock"} <= private & attributes_of_others("_counters.groups")
    outside = [name for name in MODULES if not name.startswith("_counters.")]
    assert {
        name: found for name in outside if (found := private & attributes_of_others(name))
    } == {}


def test_only_accumulators_read_counters_by_their_groups():
    users = {name for name, imported in IMPORTS.items() if "_counters.groups" in imported}
    assert {name.rpartition(".")[0] for name in users} == {"_jobs.accumulate"}


def test_only_tasks_and_their_views_know_what_kind_a_job_is():
    telling = {"scores", "predicted", "class_scores", "classes", "from_logits", "curves", "task"}
    assert telling & attributes_of_others("_jobs.tasks.multiclass.task")
    allowed = ("_jobs.tasks.", "_jobs.render.views.", "_jobs.spec", "_jobs.settings")
    for name in MODULES:
        if name.startswith(("_jobs.", "_cli.", "dask", "spark")) and not name.startswith(allowed):
            source = MODULES[name].read_text("utf-8")
            asked = re.findall(rf"job\.({'|'.join(telling)})\b|\b(Binary|Multiclass)\b", source)
            assert asked == [], name
            assert not any(re.match(r"_jobs\.tasks\.\w+\.", own) for own in IMPORTS[name]), name
