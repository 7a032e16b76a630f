"""What the functions with torchmetrics' names do, and how the table makes them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import starmap

from pymetrics.torchmetrics._libraries import torch, uncompiled
from pymetrics.torchmetrics._logits import Spread
from pymetrics.torchmetrics._signatures import (
    bound,
    docstring,
    for_task,
    function_signature,
    row_weights_name,
)
from pymetrics.torchmetrics._table import BY_TASK, FAMILIES, FORMS, configured
from pymetrics.torchmetrics._tensors import CPU, as_result


def _function_of(metric: str, task: str) -> Callable[..., object]:
    family, signature = FAMILIES[metric], function_signature(metric, task)
    name = f"{task}_{family.function}".lstrip("_")
    batch = "preds", "target", row_weights_name(metric)

    @uncompiled
    def function(*args: object, **kwargs: object) -> object:
        arguments, chosen = bound(name, signature, args, kwargs), task
        preds, target, weights = map(arguments.pop, batch)
        if task == BY_TASK:
            chosen, arguments = for_task(metric, arguments)
        options, tally = configured(metric, chosen, arguments)
        counter = tally.new_counter()
        tally.add((counter,), preds, target, weights)
        tally.spread_with(Spread(), preds).check()
        device = preds.device if isinstance(preds, torch.Tensor) else CPU
        return as_result(family.formula(counter, options), torch.get_default_dtype(), device)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "pymetrics.torchmetrics.functional.classification"
    function.__doc__ = docstring(metric, task, is_function=True)
    function.__dict__["__signature__"] = signature
    return function


FUNCTIONS = {function.__name__: function for function in starmap(_function_of, FORMS)}
