"""Labels and classes as files spell them."""

from __future__ import annotations

import math
import re
from unicodedata import normalize

from pymetrics._inputs.options import Label

_SPREADSHEET_ERRORS = "#n/a #value! #ref! #div/0! #name? #num! #null! #spill! #calc! #error!"
SPELLINGS_OF_MISSING = ("", "na", "<na>", "n/a", "nan", "null", "\\n", *_SPREADSHEET_ERRORS.split())
WORDS = {"true": 1, "false": 0}


def caseless(text: str) -> str:
    """The form in which column names are compared. `x²` and `x2.` stay apart from `x2`."""
    return normalize("NFC", text).strip().casefold()


def folded(text: str) -> str:
    """Also drops the differences between labels that are more likely typos than classes."""
    return caseless(normalize("NFKC", text)).strip(" \t\r\n\u200b\ufeff").rstrip(".")


def words_in(name: str) -> list[str]:
    """The runs of letters and of digits, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


def spells(text: str, label: Label | None) -> bool:
    if label is None or text == label:
        return label is not None
    if not isinstance(label, str):
        return number_in(text) == label
    # `1.0` and `TRUE` are the label `1`; codes such as `007` and `250.10` are only themselves.
    number = number_in(label)
    padded = _is_padded(text) or _is_padded(label)
    return isinstance(number, int) and not padded and number_in(text) == number


def number_in(text: str) -> float | None:
    """An int if it is whole."""
    text = text.strip().casefold()
    if text in WORDS:
        return WORDS[text]
    if whole := re.fullmatch(r"([+-]?\d{1,20})(\.0*|,00?)?", text):
        return int(whole[1])
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text):
        return None
    number = float(text)
    return int(number) if math.isfinite(number) and number.is_integer() else number


def class_name(text: str) -> str:
    """One spelling for `1`, `1.0` and `1e+00`, and one for `true` and `TRUE`."""
    if (word := text.strip().casefold()) in WORDS:
        return word
    # Without its sign, an exponent is more likely part of a code, as in `12E3`.
    is_code = _is_padded(text) or re.search(r"e\d|\d{21}", word)
    return str(number) if isinstance(number := number_in(text), int) and not is_code else text


def is_whole(name: str) -> bool:
    return re.fullmatch(r"0|-?[1-9][0-9]{0,19}", name) is not None


def _is_padded(text: str) -> bool:
    return re.match(r"\s*0\d", text) is not None
