"""The gate's rules, as people write them."""

from __future__ import annotations

import re
from numbers import Real
from typing import NamedTuple

from pymetrics._io.spelling import class_name

DROP = "drop"
NUMBER = r"\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*"
GAP, RATIO, LOWEST, HIGHEST = "gap", "ratio", "min", "max"
_METRIC = r"\s*([\w@]+)\s*"
_RELATIONS = {GAP: "<", RATIO: "<", LOWEST: ">", HIGHEST: "<"}
_EXAMPLES = "'recall>=0.8', 'recall[cat]>=0.5', 'min(recall)>=0.2' or 'gap(recall)<=0.1'"


class Rule(NamedTuple):
    metric: str
    relation: str  # one of >=, >, <= and <, or DROP
    limit: float
    over: str | None = None  # GAP or RATIO of two slices; LOWEST or HIGHEST of the classes
    class_name: str | None = None

    @property
    def is_of_two_slices(self) -> bool:
        return self.over in (GAP, RATIO)

    @property
    def subject(self) -> str:
        return self.metric if self.class_name is None else f"{self.metric}[{self.class_name}]"

    def __str__(self) -> str:
        if self.relation == DROP:
            return f"{self.metric} worse by at most {self.limit:g}"
        name = f"{self.over}({self.subject})" if self.over else self.subject
        return f"{name} {self.relation} {self.limit:g}"


def requirement(text: str) -> Rule:
    if not isinstance(text, str):
        raise TypeError(f"a rule is text such as 'recall>=0.8', not {type(text).__name__}")
    if parts := re.fullmatch(rf"(?s){_METRIC}(?:\[(.+)\]\s*)?([<>]=?){NUMBER}", text):
        name = parts[2] and class_name(parts[2].strip())
        return Rule(parts[1], parts[3], float(parts[4]), class_name=name)
    parts = re.fullmatch(rf"\s*({'|'.join(_RELATIONS)})\s*\({_METRIC}\)\s*([<>]=?){NUMBER}", text)
    if not parts:
        raise ValueError(f"{text!r} is not like {_EXAMPLES}")
    if not parts[3].startswith(relation := _RELATIONS[parts[1]]):
        ratio = "; a ratio is the higher value over the lower, so >=0.8 is <=1.25"
        raise ValueError(
            f"in {text!r}, {parts[1]}() takes {relation} or {relation}="
            f"{ratio if parts[1] == RATIO else ''}"
        )
    return Rule(parts[2], parts[3], float(parts[4]), parts[1])


def drop(metric: str, limit: object) -> Rule:
    if not isinstance(metric, str) or not isinstance(limit, Real):
        raise TypeError(f"max_drop maps a metric's name to a number, not {metric!r} to {limit!r}")
    if not float(limit) >= 0:
        raise ValueError(f"the allowed drop of {metric} must be 0 or more, but is {limit}")
    return Rule(metric, DROP, float(limit))
