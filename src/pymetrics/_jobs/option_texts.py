"""Options' values as they are typed on the command line."""

from __future__ import annotations

import csv
import re

from pymetrics._jobs.analysis.rules import NUMBER


def fields(text: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([text], skipinitialspace=True), [])]


def keys(text: str) -> dict[str, str]:
    """Each with its name in the truth."""
    pairs = (field.partition("=") for field in fields(text))
    return {key.strip(): (name or key).strip() for key, _, name in pairs}


def numbers(text: str) -> list[float]:
    try:
        return [float(field) for field in text.split(",")]
    except ValueError:
        raise ValueError(f"{text!r} is not a list like 0.1,0.5") from None


def thresholds(text: str) -> tuple[str, list[float]]:
    score, _, values = text.rpartition("=")
    return score, numbers(values)


def bins(text: str) -> tuple[str, str | list[float]]:
    column, _, cuts = text.rpartition("=")
    if not column:
        raise ValueError(f"{text!r} is not like amount=10,100 or time=day")
    is_word = re.fullmatch(r"\s*([a-zA-Z]+|[qQ]\d+)\s*", cuts)
    return column, cuts.strip().lower() if is_word else numbers(cuts)


def class_scores(text: str) -> tuple[str, list[str]]:
    named = re.fullmatch(r'(?s)([^=,"]+)=(.*)', text)
    columns = fields(named[2] if named else text)
    return named[1] if named else ",".join(columns), columns


def size_of_metric(text: str) -> tuple[str, float]:
    if not (parts := re.fullmatch(rf"\s*([\w@]+)\s*={NUMBER}", text)) or float(parts[2]) < 0:
        raise ValueError(f"{text!r} is not like roc_auc=0.01")
    return parts[1], float(parts[2])


def classes(text: str) -> list[str] | int:
    names = fields(text)
    return int(names[0]) if len(names) == 1 and names[0].isdecimal() else names
