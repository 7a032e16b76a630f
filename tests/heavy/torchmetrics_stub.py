"""Writes the stubs of pymetrics.torchmetrics from its table, when run as a script."""

from pathlib import Path

from pymetrics import torchmetrics
from pymetrics.torchmetrics._signatures import class_signature, function_signature, result_type
from pymetrics.torchmetrics._table import FAMILIES, FORMS

FOLDER = Path(torchmetrics.__file__).parent
HEAD = """\
# Written by tests/heavy/torchmetrics_stub.py.
# fmt: off
# ruff: noqa: E501
{}from typing import Any, {}

{}from torch import Tensor
"""
# What all classes have, and the keywords of torchmetrics' own Metric.
SHARED = {"ignore_index": "int | None", "validate_args": "bool", "from_logits": "bool"}
BASES = """\
from typing_extensions import Unpack

from pymetrics.torchmetrics._classifier import ClassificationMetric

_Result = TypeVar("_Result")

class _MetricOptions(TypedDict, total=False):
    compute_on_cpu: bool
    compute_with_cache: bool
    dist_sync_fn: Callable[..., object] | None
    dist_sync_on_step: bool
    distributed_available_fn: Callable[[], bool] | None
    process_group: object
    sync_on_compute: bool

class _Giving(ClassificationMetric, Generic[_Result]):
    def compute(self) -> _Result: ...
""" + "".join(f"    {name}: Final[{annotation}]\n" for name, annotation in SHARED.items())
TAIL = "def __getattr__(name: str) -> Any: ...\n"


def listed(signature):
    parts = []
    for p in signature.parameters.values():
        if p.kind is p.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        stars = "**" if p.kind is p.VAR_KEYWORD else ""
        default = "" if p.default is p.empty else f" = {p.default!r}"
        parts.append(f"{stars}{p.name}: {p.annotation}{default}")
    return ", ".join(parts)


def class_stub(metric, task):
    signature = class_signature(metric, task)
    types = {p.name: p.annotation for p in signature.parameters.values()}
    del types["kwargs"]
    types.pop("task", None)
    assert {name: types.pop(name) for name in SHARED} == SHARED
    parameters = listed(signature)
    if task:  # the form with `task=` also hands on keywords that only its tasks' classes name
        parameters = parameters.replace("**kwargs: Any", "**kwargs: Unpack[_MetricOptions]")
    if metric == "F1Score":
        types["beta"] = "float"
    lines = [
        f"class {task.title()}{metric}(_Giving[{result_type(metric, task)}]):",
        f'"""{FAMILIES[metric].summary}"""',
        *(f"{name}: Final[{annotation}]" for name, annotation in types.items()),
        f"def __init__(self, {parameters}) -> None: ...",
    ]
    return "\n    ".join(lines) + "\n"


def function_stub(metric, task):
    family, signature = FAMILIES[metric], function_signature(metric, task)
    name = f"{task}_{family.function}".lstrip("_")
    head = f"def {name}({listed(signature)}) -> {signature.return_annotation}:"
    return f'{head}\n    """{family.summary}"""\n'


def stubs():
    names = "Final, Generic, Literal, TypedDict, TypeVar"
    head = HEAD.format("from collections.abc import Callable\n", names, "") + BASES
    classes = [head, *(class_stub(*form) for form in FORMS), TAIL]
    functions = [
        HEAD.format("", "Literal", "from numpy.typing import ArrayLike\n"),
        *(function_stub(*form) for form in FORMS),
        TAIL,
    ]
    return {
        FOLDER / "classification.pyi": "\n".join(classes),
        FOLDER / "functional" / "classification.pyi": "\n".join(functions),
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
