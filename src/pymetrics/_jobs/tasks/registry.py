"""The only list of tasks."""

from __future__ import annotations

from collections.abc import Sequence

from pymetrics._inputs.options import one_of
from pymetrics._jobs.options import OPTIONS
from pymetrics._jobs.spec import JobSpec
from pymetrics._jobs.tasks.base import MODEL_OPTIONS, Task
from pymetrics._jobs.tasks.binary.task import Binary
from pymetrics._jobs.tasks.mean import Graded
from pymetrics._jobs.tasks.multiclass.task import Multiclass
from pymetrics._jobs.tasks.multilabel.task import Multilabel
from pymetrics._jobs.tasks.ranking.lists import RankedLists
from pymetrics._jobs.tasks.ranking.task import Ranked
from pymetrics._jobs.tasks.regression import Regression
from pymetrics._jobs.tasks.samples import Samples

# A job that names no task gets the first one that takes its kind of models, and these.
_OPTIONS_THAT_SELECT_A_TASK = ("query", "thresholds", "choose")
TASKS: dict[str, type[Task]] = {
    task.name: task
    for task in (Binary, Multiclass, Multilabel, Ranked, RankedLists, Graded, Samples, Regression)
}


def task_of(job: JobSpec) -> Task:
    return TASKS[job.task](job)


def choose_task(name: str | None, given: Sequence[str]) -> type[Task]:
    """`given` are the options that the job sets."""
    given = [name for name in given if any(name in task.options for task in TASKS.values())]
    models = set(given).intersection(MODEL_OPTIONS)
    fitting = [task for task in TASKS.values() if models and models <= set(task.options)]
    if not fitting:
        raise ValueError(
            "a job needs scores (--score), or else predicted (--predicted) or class_scores "
            "(--class-scores), or else values (--value)"
        )
    selecting = [option for option in _OPTIONS_THAT_SELECT_A_TASK if option in given]
    if "predicted" not in models:  # with which none of those has a meaning
        fitting.sort(key=lambda task: [option not in task.options for option in selecting])
    if "labels" in given:  # one-hot labels are taken only on request
        fitting.sort(key=lambda task: not task.has_several_labels)
    task = fitting[0] if name is None else TASKS[one_of(name, "task", tuple(TASKS))]
    # Users name these two by the task whose metrics they have.
    if task is Ranked and "predicted" in models:
        task = RankedLists
    elif task is Graded and "query" in given:
        task = Samples
    takes_lists = "class_scores" in given or (task.has_several_labels and "predicted" in given)
    for option in given:
        if option == "labels" and (option not in task.options or not takes_lists):
            raise TypeError(
                f"a {task.name} job has one label column; several labels a row need a score for "
                "each, as class_scores (--class-scores), or a list as predicted (--predicted)"
            )
        if option not in task.options:
            takers = " or ".join(other.takes for other in TASKS.values() if option in other.options)
            flag = OPTIONS[option].flag + (", --exact" if option == "max_points" else "")
            raise ValueError(
                f"{option} ({flag}) is only for a job of {takers}, not a {task.name} one"
            )
    return task
