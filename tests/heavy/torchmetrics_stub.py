"""Prints src/pymetrics/torchmetrics/classification.pyi from the table."""

import inspect

from pymetrics.torchmetrics import classification
from pymetrics.torchmetrics._arguments import ARGUMENTS

HEAD = """\
# Written by tests/heavy/torchmetrics_stub.py.
# fmt: off
# ruff: noqa: E501
from typing import Any

from torch import Tensor

from pymetrics.torchmetrics._classifier import ClassificationMetric
"""


def stub():
    parts = [HEAD]
    for name in classification.__all__:
        kind = getattr(classification, name)
        made_by = kind.__init__ if hasattr(kind, "_task") else kind
        signature = inspect.signature(made_by)
        given = signature.replace(
            parameters=[p for p in signature.parameters.values() if p.name != "self"]
        )
        text = str(given)[1:]
        for annotation in {"Any", "int", *(annotation for annotation, _ in ARGUMENTS.values())}:
            text = text.replace(f": {annotation!r}", f": {annotation}")
        parts.append(
            f"class {name}(ClassificationMetric):\n    def __init__(self, {text} -> None: ...\n"
        )
    return "\n".join(parts)


if __name__ == "__main__":
    print(stub(), end="")
