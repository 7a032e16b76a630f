"""Writes the stubs of pymetrics.torchmetrics from its table, when run as a script."""

from pathlib import Path

from pymetrics import torchmetrics
from pymetrics.torchmetrics._signatures import class_signature, function_signature, result_type
from pymetrics.torchmetrics._table import FAMILIES

FOLDER = Path(torchmetrics.__file__).parent
HEAD = """\
# Written by tests/heavy/torchmetrics_stub.py.
# fmt: off
# ruff: noqa: E501
from typing import Any, {}Literal

{}from torch import Tensor
"""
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
    if metric == "F1Score":
        types["beta"] = "float"
    lines = [
        f"class {task.title()}{metric}(ClassificationMetric):",
        f'"""{FAMILIES[metric].summary}"""',
        *(f"{name}: Final[{annotation}]" for name, annotation in types.items()),
        f"def __init__(self, {listed(signature)}) -> None: ...",
        f"def compute(self) -> {result_type(metric, task)}: ...",
    ]
    return "\n    ".join(lines) + "\n"


def function_stub(metric, task):
    family, signature = FAMILIES[metric], function_signature(metric, task)
    name = f"{task}_{family.function}".lstrip("_")
    head = f"def {name}({listed(signature)}) -> {signature.return_annotation}:"
    return f'{head}\n    """{family.summary}"""\n'


def stubs():
    forms = [(metric, task) for metric, family in FAMILIES.items() for task in family.arguments]
    base = "from pymetrics.torchmetrics._classifier import ClassificationMetric\n"
    classes = [HEAD.format("Final, ", ""), base, *(class_stub(*form) for form in forms), TAIL]
    functions = [
        HEAD.format("", "from numpy.typing import ArrayLike\n"),
        *(function_stub(*form) for form in forms),
        TAIL,
    ]
    return {
        FOLDER / "classification.pyi": "\n".join(classes),
        FOLDER / "functional" / "classification.pyi": "\n".join(functions),
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
