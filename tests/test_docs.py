"""Every example runs, every link leads somewhere, and the reference and the stub are complete."""

import ast
import doctest
import importlib
import inspect
import re
import shlex
from pathlib import Path

import pytest
from doc_examples import PAGES, ROOT, blocks, commands, name_of, run_page

import pymetrics as pm
from pymetrics._cli import arguments as command_line

HEAVY_MODULES = ("pymetrics.dask", "pymetrics.spark", "pymetrics.torchmetrics")
MODULES = [
    ".".join(["pymetrics", *path.relative_to(pm.__path__[0]).with_suffix("").parts]).removesuffix(
        ".__init__"
    )
    for path in sorted(Path(pm.__path__[0]).rglob("*.py"))
]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name_of)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    run_page(page, tmp_path, heavy=False)


def test_docstrings():
    names = [name for name in MODULES if not name.startswith(HEAVY_MODULES)]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 40


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md"], ids=name_of
)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_pages_that_the_code_names_exist():
    sources = [path for kind in ("py", "?pp") for path in ROOT.glob(f"src/**/*.{kind}")]
    text = "".join(path.read_text("utf-8") for path in [*sources, *ROOT.glob("bench/*.py")])
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_every_command_has_valid_options():
    lines = [line for page in PAGES for line in commands(page.read_text("utf-8"))]
    assert len(lines) > 40
    for line in lines:
        command_line.parse(shlex.split(line, comments=True))


def test_the_reference_names_every_option(command):
    page = (ROOT / "docs" / "reference" / "options.md").read_text("utf-8")
    flags, keywords = set(re.findall(r"--[a-z-]+", page)), set(re.findall(r"`(\w+)=", page))
    for name in ("evaluate", "merge", "check"):
        offered = re.findall(r"^  (--[a-z-]+)", command(f"{name} --help")[1], re.M)
        assert offered
        assert set(offered) - flags == set()
    keywords |= {flag[2:].replace("-", "_") for flag in flags}
    assert set(inspect.signature(pm.evaluate).parameters) - keywords == set()


COUNTERS = "ThresholdCounter CurveCounter ConfusionCounter CalibrationCounter PerClass PerGroup"
CLASSES_BY_SECTION = {
    "Counters": [*COUNTERS.split(), "MeanCounter", "RankingCounter", "Jackknife"],
    "Counts": ["Counts"],
    "Other results": ["Confusion", "Calibration", "Mean", "Ranking"],
    "Files and clusters": ["Report"],
}


def reference():
    """By section: each name that is set as code, with the arguments that it is shown with."""
    page = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    _, *pieces = re.split(r"^## (.*)", page, flags=re.M)
    return {
        title: re.findall(r"`(?:pm\.)?(\w+)(\(.*?\))?`", text)
        for title, text in zip(pieces[::2], pieces[1::2], strict=True)
    }


def test_the_reference_names_everything_public_in_its_place():
    sections = {title: {name for name, _ in found} for title, found in reference().items()}
    assert set(pm.__all__) - set().union(*sections.values()) == set()
    for title, kinds in CLASSES_BY_SECTION.items():
        members = {name for kind in kinds for name in dir(getattr(pm, kind)) if name[0] != "_"}
        assert members - sections[title] == set(), title


def test_the_reference_shows_the_real_arguments():
    def shown(function):
        parameters = inspect.signature(function).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        return str(inspect.Signature(bare))

    checked, wrong = 0, []
    for title, found in reference().items():
        owners = [pm, *(getattr(pm, kind) for kind in CLASSES_BY_SECTION.get(title, []))]
        for name, arguments in found:
            if arguments and "..." not in arguments:
                real = [shown(getattr(owner, name)) for owner in owners if hasattr(owner, name)]
                wrong += [(name, arguments, real)] * (arguments not in real)
                checked += 1
    assert wrong == []
    assert checked > 60


def test_the_stub_has_the_extensions_arguments():
    """`make lint` runs stubtest, which cannot see the signatures in pybind11's docstrings."""
    stub = ast.parse(Path(pm.__file__).with_name("_core.pyi").read_text())
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}

    def functions(node):
        bases = [classes[base.id] for base in getattr(node, "bases", []) if base.id in classes]
        own = [member for member in node.body if isinstance(member, ast.FunctionDef)]
        return own + [function for base in bases for function in functions(base)]

    def declared(function):
        arguments = function.args
        names = [None] * len(arguments.posonlyargs) + [each.arg for each in arguments.args]
        return [None if name == "self" else name for name in names], len(arguments.defaults)

    def bound(function):
        for arguments in re.findall(r"^(?:\d\. )?\w+\((?!\*)(.*)\) ->", function.__doc__, re.M):
            names = re.findall(r"(?:^|, )(\w+): ", arguments)
            named = [None if re.fullmatch(r"self|arg\d+", name) else name for name in names]
            yield named, arguments.count(" = ")

    exists = {n: node for n, node in classes.items() if n[0] != "_" and n != "KernelState"}
    public = {getattr(pm._core, name): node for name, node in exists.items()}
    checked = 0
    for owner, node in {pm._core: stub, **public}.items():
        for function in functions(node):
            if not isinstance(real := getattr(owner, function.name), property):
                assert declared(function) in list(bound(real)), function.name
                checked += 1
    assert checked > 60
