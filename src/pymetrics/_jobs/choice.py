"""The rules by which `choose` picks a threshold."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pymetrics._inputs.arrays import Floats
from pymetrics._jobs.analysis.rules import NUMBER
from pymetrics._results.by_threshold import COLUMNS
from pymetrics._results.choosing import Goal
from pymetrics._results.counts import Counts
from pymetrics._results.rates import ratio

_LIMITS = ("precision>=", "recall>=", "fpr<=", "selection_rate<=")
_RULES = (
    "'precision>=0.9', 'recall>=0.8', 'fpr<=0.01', 'selection_rate<=0.05', 'f1' or "
    "'cost:fn=200,fp=10'"
)


class Choice(NamedTuple):
    kind: str  # one of _LIMITS, "f1" or "cost:"
    limit: float = math.nan
    costs: Mapping[str, float] = {}  # of a row, by its count

    @staticmethod
    def of(text: object) -> Choice:
        if not isinstance(text, str):
            raise TypeError(f"choose takes a rule such as 'f1', not {type(text).__name__}")
        rule = "".join(text.lower().split())
        if rule == "f1":
            return Choice(rule)
        if match := re.fullmatch(f"({'|'.join(_LIMITS)}){NUMBER}", rule):
            if not 0 <= float(match[2]) <= 1:
                raise ValueError(f"the limit of {text!r} must be a fraction between 0 and 1")
            return Choice(match[1], float(match[2]))
        parts = [re.fullmatch(f"({'|'.join(COLUMNS)})={NUMBER}", p) for p in rule[5:].split(",")]
        if not rule.startswith("cost:") or not all(parts):
            raise ValueError(f"choose (--choose) is {text!r}, which is not like {_RULES}")
        costs = {part[1]: float(part[2]) for part in parts if part}
        if len(costs) < len(parts) or not all(0 <= cost < math.inf for cost in costs.values()):
            raise ValueError(f"{text!r} must give each cost once, as a number of 0 or more")
        if not (
            costs.get("fn", 0) > costs.get("tp", 0) and costs.get("fp", 0) > costs.get("tn", 0)
        ):
            raise ValueError(
                f"by {text!r} it is best to flag all rows or none; give both fn and fp a cost, "
                "above that of tp and tn"
            )
        return Choice("cost:", costs={name: costs[name] for name in COLUMNS if costs.get(name)})

    def __str__(self) -> str:
        costs = ",".join(f"{name}={cost:.15g}" for name, cost in self.costs.items())
        return f"{self.kind}{self.limit:.15g}" if self.kind in _LIMITS else self.kind + costs

    @property
    def optimised(self) -> str:
        """The metric that the rule makes as good as it can."""
        if self.limited:
            return "precision" if self.limited == "recall" else "recall"
        return self.kind.rstrip(":")

    @property
    def limited(self) -> str | None:
        return self.kind[:-2] if self.kind in _LIMITS else None

    @property
    def sign(self) -> int:
        """1 if the limit is the least value that is allowed, and -1 if the greatest."""
        return 1 if self.kind.endswith(">=") else -1

    def cost(self, counts: Counts) -> Floats:
        """Of a row, on average."""
        total = sum(cost * getattr(counts, name) for name, cost in self.costs.items())
        return ratio(np.asarray(total), counts.tp + counts.fp + counts.fn + counts.tn)

    def _goal(self) -> Goal:
        def recall_within(counts: Counts) -> Floats:
            return np.where(counts.selection_rate() <= self.limit, counts.recall(), np.nan)

        formulas = {"selection_rate<=": recall_within, "cost:": lambda counts: -self.cost(counts)}
        limits = (self.limit if self.limited == n else None for n in ("precision", "recall", "fpr"))
        return Goal.of(formulas.get(self.kind, self.optimised), *limits)

    def threshold(self, curve: Counts, whose: str, doubt: Callable[[str], None]) -> float:
        """Among equals, the highest."""
        if not (curve.tp + curve.fn).any() or not (curve.fp + curve.tn).any():
            raise ValueError(f"no threshold of {whose} can be chosen on rows of only one class")
        point, hidden = curve._best(self._goal())
        remedy = "keep exact curves with max_points=None (--exact)"
        if point is None:
            more = "" if hidden is None else f" among those that its curve keeps; {remedy}"
            raise ValueError(f"no threshold of {whose} meets '{self}'{more}")
        if hidden is not None:
            doubt(f"a threshold of {whose} between the known ones could do better; {remedy}")
        return point.threshold
