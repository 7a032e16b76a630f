"""What the classes with torchmetrics' names do, and how the table makes them."""

from __future__ import annotations

from inspect import Parameter, Signature
from itertools import starmap
from typing import Any, ClassVar

from pymetrics._counters.streaming import Streaming
from pymetrics._inputs.arrays import Data
from pymetrics.torchmetrics._arguments import BINARY, MULTICLASS
from pymetrics.torchmetrics._counting import CountingMetric
from pymetrics.torchmetrics._libraries import torch, torchmetrics
from pymetrics.torchmetrics._signatures import bound, class_signature, docstring, for_task
from pymetrics.torchmetrics._table import BY_TASK, CURVE, FAMILIES, FORMS, POINT, configured
from pymetrics.torchmetrics._tensors import as_result
from pymetrics.torchmetrics._updating import Args, Kwargs, count_together


class ClassificationMetric(CountingMetric):
    _metric: ClassVar[str]
    _task: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        signature = class_signature(self._metric, self._task)
        arguments = bound(type(self).__name__, signature, args, kwargs)
        rest = arguments.pop("kwargs")
        self._configure(arguments)
        super().__init__(self._tally.new_counter(), **rest)

    def _configure(self, arguments: dict[str, object]) -> None:
        self._arguments = arguments
        self._options, self._tally = configured(self._metric, self._task, arguments)

    def __getstate__(self) -> dict[str, Any]:
        # Without private classes, a pickle outlives their names.
        return {k: v for k, v in super().__getstate__().items() if k not in ("_options", "_tally")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._configure(state["_arguments"])
        super().__setstate__(state)

    def _way_of_counting(self) -> object:
        return self._tally.way_of_counting()

    def _way_of_computing(self) -> object:
        return self._options

    @property
    def counting(self) -> str:
        return self._tally.settings()

    def update(self, preds: Any, target: Any, weights: Any = None) -> None:
        """Count a batch. A refused one changes no count."""
        self._tally.add((self._rows.counter,), preds, target, weights)
        if self._tally.from_logits:
            self._note_logits(preds)

    def _note_logits(self, preds: Data) -> None:
        rows = self._rows
        if (spread := self._tally.spread_with(rows.spread, preds)) is not rows.spread:
            self.__dict__["_rows"] = rows._replace(spread=spread)

    def _result(self, counter: Streaming) -> Any:
        value = FAMILIES[self._metric].formula(counter, self._options)
        return as_result(value, self.dtype, self.device, squeeze=True)

    def compute(self) -> Any:
        """The result over the rows of all processes. Every process must call it."""
        self._rows.spread.check()
        return self._result(self._counter)

    def _gives_finished_results(self) -> bool:
        return type(self).compute is ClassificationMetric.compute

    def _count_and_cache(self, args: Args, kwargs: Kwargs) -> None:
        is_plain = type(self).update is ClassificationMetric.update
        if self.dist_sync_on_step or not (is_plain and self._gives_finished_results()):
            return super()._count_and_cache(args, kwargs)
        spares = self._tally.spares
        alone = spares.pop() if spares else self._counter.empty()

        def count(_: object, preds: Data, target: Data, weights: Data | None = None) -> None:
            if self._tally.is_quicker_to_merge(preds):
                self._tally.add((alone,), preds, target, weights)
                self._counter.merge(alone)
            else:
                self._tally.add((alone, self._counter), preds, target, weights)
            self._note_logits(preds)

        count_together((self,), args, kwargs, count)
        self.__dict__["_forward_cache"] = self._result(alone)
        alone.reset()
        spares.append(alone)
        return None

    def plot(self, val: Any = None, ax: Any = None, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """Draw `val`, or else the result, as torchmetrics does; return the figure and axes."""
        draw = self._plot
        if self._metric == "ConfusionMatrix":
            draw = torchmetrics.utilities.plot.plot_confusion_matrix
        if val is None:
            val = self.compute()[0] if FAMILIES[self._metric].gives == POINT else self.compute()
        figure, axes = draw(val, ax, *args, **kwargs)
        return figure, axes


def _area_under(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.trapezoid(y, x).abs()


def _plot_curve(
    self: ClassificationMetric, curve: Any = None, score: Any = None, ax: Any = None, **kwargs: Any
) -> tuple[Any, Any]:
    """Draw `curve`, or else the result; return the figure and axes.

    `score` is shown in the legend. True stands for the trapezoidal area.
    """
    x, y, thresholds = self.compute() if curve is None else curve
    names = "False positive rate", "True positive rate"
    if self._metric != "ROC":
        x, y, names = y, x, ("Recall", "Precision")
    if score is True:
        is_many = isinstance(x, list)
        score = torch.stack(list(map(_area_under, x, y))) if is_many else _area_under(x, y)
    elif score is False:
        score = None
    figure, axes = torchmetrics.utilities.plot.plot_curve(
        (x, y, thresholds), score, ax, names, name=type(self).__name__, **kwargs
    )
    return figure, axes


class ByTask(torchmetrics.Metric):  # type: ignore[misc]
    """Gives the class for its `task`. As in torchmetrics, arguments of other tasks are unused."""

    _metric: ClassVar[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        arguments = bound(cls.__name__, class_signature(cls._metric, BY_TASK), args, kwargs)
        rest = arguments.pop("kwargs")
        task, used = for_task(cls._metric, arguments)
        return CLASSES[task.title() + cls._metric](**used, **rest)


def _read_only(name: str) -> property:
    """The counts so far depend on it."""
    return property(lambda self: self._arguments[name])


def _class_of(metric: str, task: str) -> type:
    name, signature, family = task.title() + metric, class_signature(metric, task), FAMILIES[metric]
    members: dict[str, object] = {
        "__module__": "pymetrics.torchmetrics.classification",
        "__doc__": docstring(metric, task, is_function=False),
        "_metric": metric,
    }
    if task == BY_TASK:
        return type(name, (ByTask,), {**members, "__signature__": signature})

    def __init__(self: ClassificationMetric, *args: object, **kwargs: object) -> None:
        ClassificationMetric.__init__(self, *args, **kwargs)

    this = Parameter("self", Parameter.POSITIONAL_ONLY)
    __init__.__dict__["__signature__"] = Signature([this, *signature.parameters.values()])
    members |= {key: _read_only(key) for key in signature.parameters if key != "kwargs"}
    members |= {
        "__init__": __init__,
        "_task": task,
        "higher_is_better": family.higher_is_better,
        "plot_lower_bound": family.lowest,
        "plot_upper_bound": None if metric == "StatScores" else 1.0,
        "plot_legend_name": None if task == BINARY else "Class" if task == MULTICLASS else "Label",
    }
    if family.gives == CURVE:
        members["plot"] = _plot_curve
    if metric == "F1Score":
        members["beta"] = property(lambda _: 1.0)
    return type(name, (ClassificationMetric,), members)


CLASSES = {kind.__name__: kind for kind in starmap(_class_of, FORMS)}
