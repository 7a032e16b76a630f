"""The signatures and docstrings that follow from the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from pymetrics.torchmetrics._arguments import ARGUMENTS, BINARY, MULTICLASS, MULTILABEL, literal
from pymetrics.torchmetrics._table import BY_TASK, CURVE, FAMILIES, POINT, TENSOR

_BATCHES = {
    BY_TASK: "`task` chooses among the binary, multi-class and multi-label forms that exist.",
    BINARY: "`preds` and `target` have one shape, and `target` holds 0 and 1.",
    MULTICLASS: "`preds` has the shape (N, C, ...), and `target` the classes in (N, ...).",
    MULTILABEL: "`preds` and `target` have the shape (N, L, ...), and `target` holds 0 and 1.",
}
_ROW_WEIGHTS = "A number, or the weights of the rows."


def tasks_of(metric: str) -> tuple[str, ...]:
    return tuple(task for task in FAMILIES[metric].arguments if task != BY_TASK)


def result_type(metric: str, task: str) -> str:
    part = "Tensor" if task == BINARY else "Tensor | list[Tensor]"
    by_kind = {
        TENSOR: "Tensor",
        POINT: "tuple[Tensor, Tensor]",
        CURVE: f"tuple[{part}, {part}, {part}]",
    }
    return by_kind[FAMILIES[metric].gives]


def _parameter(word: str, metric: str, task: str) -> Parameter:
    family, name = FAMILIES[metric], word.removesuffix("!")
    annotation, default, _ = ARGUMENTS[name]
    if name == "task":
        annotation = literal(*tasks_of(metric))
    elif name == "average":
        annotation = literal(*family.averages_for(task), "none") + " | None"
        default = family.task_average if task == BY_TASK else family.average
    if name != word:
        annotation, default = annotation.removesuffix(" | None"), Parameter.empty
    kind = Parameter.KEYWORD_ONLY if name == "from_logits" else Parameter.POSITIONAL_OR_KEYWORD
    return Parameter(name, kind, default=default, annotation=annotation)


def _parameters(words: str, metric: str, task: str) -> list[Parameter]:
    words = words.replace("...", "ignore_index validate_args")
    if task == BY_TASK:
        words = f"task! {words}"
    return [_parameter(word, metric, task) for word in [*words.split(), "from_logits"]]


@cache
def class_signature(metric: str, task: str) -> Signature:
    settings = _parameters(FAMILIES[metric].arguments[task], metric, task)
    return Signature([*settings, Parameter("kwargs", Parameter.VAR_KEYWORD, annotation="Any")])


def row_weights_name(metric: str) -> str:
    """In Cohen's kappa, `weights` already means the costs of disagreement."""
    return (
        "sample_weight" if "weights" in class_signature(metric, BY_TASK).parameters else "weights"
    )


@cache
def function_signature(metric: str, task: str) -> Signature:
    family = FAMILIES[metric]
    settings = _parameters(family.in_functions.get(task, family.arguments[task]), metric, task)
    batch = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation="Tensor")
        for name in ("preds", "target")
    ]
    weights = Parameter(
        row_weights_name(metric),
        Parameter.KEYWORD_ONLY,
        default=None,
        annotation="Tensor | ArrayLike | None",
    )
    return Signature([*batch, *settings, weights], return_annotation=result_type(metric, task))


def bound(
    name: str, signature: Signature, args: Sequence[object], kwargs: Mapping[str, object]
) -> dict[str, Any]:
    try:
        given = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    given.apply_defaults()
    return given.arguments


def for_task(metric: str, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The task that `task=` names, and those of the arguments that it uses."""
    task, tasks = arguments["task"], tasks_of(metric)
    task = task.lower() if isinstance(task, str) else task
    if task not in tasks:
        raise ValueError(f"Invalid task {task!r}: it must be one of {', '.join(map(repr, tasks))}")
    if task != BINARY and arguments.get("max_fpr") is not None:
        raise ValueError("max_fpr is only supported for task='binary'")
    wanted = class_signature(metric, task).parameters
    return task, {name: value for name, value in arguments.items() if name in wanted}


def docstring(metric: str, task: str, is_function: bool) -> str:
    signature = (function_signature if is_function else class_signature)(metric, task)
    meanings = {name: argument.meaning for name, argument in ARGUMENTS.items()}
    meanings["kwargs"] = "Those of `torchmetrics.Metric`."
    lines = [FAMILIES[metric].summary, "", _BATCHES[task]]
    if is_function:
        meanings[row_weights_name(metric)] = _ROW_WEIGHTS
    else:
        lines.append(
            "`update(preds, target, weights=None)` counts a batch, and `compute()` reads all."
        )
    if FAMILIES[metric].gives == CURVE and task != BINARY:
        lines.append(
            "For each class, an exact curve has an item in a list, and a binned one a row."
        )
    lines += ["", "Args:"]
    lines += [f"    {name}: {meanings[name]}" for name in signature.parameters if name in meanings]
    return "\n".join(lines)
