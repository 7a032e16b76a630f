import numpy as np
import pyarrow as pa
import pytest

import pymetrics as pm


def classes(labels, weights=None, **options):
    """The number of positives and of negatives."""
    rows = {"y": labels, "p": np.full(len(labels), 0.75), "w": weights or np.ones(len(labels))}
    counts = pm.evaluate(pa.table(rows), label="y", scores="p", weight="w", **options).counts("p")
    return counts.tp[0], counts.fp[0]


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ([True, False, False], {}, (1, 2)),
        ([1.0, 0.0, 0.0], {}, (1, 2)),
        (["TRUE", "0", "1.0", " false"], {}, (2, 2)),
        (["spam", "ham", "eggs"], {"positive_label": "spam"}, (1, 2)),
        (["spam", "ham", "?"], {"positive_label": "spam", "ignore_label": "?"}, (1, 1)),
        (["spam", "ham", "NA"], {"positive_label": "spam", "ignore_label": "NA"}, (1, 1)),
        ([1, -1, -1], {"positive_label": 1}, (1, 2)),
        ([1, -1, -1], {"positive_label": "-1"}, (2, 1)),
        ([1, 0, -1], {"ignore_label": -1}, (1, 1)),
        ([1, 0, 0], {"ignore_label": 0}, (1, 0)),
        ([True, False, False], {"positive_label": "false"}, (2, 1)),
        (np.array([1, 0, 255], np.uint8), {"ignore_label": 255}, (1, 1)),
        (np.array([1, 0, 0], np.uint8), {"ignore_label": -1}, (1, 2)),
        (["2.0", "2", "3"], {"positive_label": "2"}, (2, 1)),
        (["2.0", "2", "3"], {"positive_label": 2}, (2, 1)),
        (["1", "0", "-1.0"], {"ignore_label": "-1"}, (1, 1)),
        (["caf\xe9", "cafe\u0301", "tea"], {"positive_label": "cafe\u0301"}, (2, 1)),
        (["007", "7", "07"], {"positive_label": "7"}, (1, 2)),
        (["250.10", "250.1"], {"positive_label": "250.1"}, (1, 1)),
        (pa.array([2, 3, 3]).dictionary_encode(), {"positive_label": 3}, (2, 1)),
    ],
)
def test_meaning(labels, options, expected):
    assert classes(labels, **options) == expected


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2], {}, "label 2 is not 0, 1.*positive_label.*ignore_label"),
        ([1, -1], {"ignore_label": 9}, "label -1 is not 0, 1"),
        ([1, None], {}, "missing"),
        (["1", None], {}, "missing"),
        ([1, np.nan], {"positive_label": 1}, "missing"),
        (["spam", "NA"], {"positive_label": "spam"}, "missing"),
        (["spam", "Spam"], {"positive_label": "spam"}, "almost, but not quite"),
        ([">50K", ">50K."], {"positive_label": ">50K"}, "almost, but not quite"),
        (["a", "\uff41"], {"positive_label": "a"}, "almost, but not quite"),
        (["1", "spam"], {"positive_label": 1}, "is text, but positive_label is 1"),
    ],
)
def test_refused_with_its_row(labels, options, message):
    with pytest.raises(ValueError, match=f"row 2, column 'y': .*{message}"):
        classes(labels, **options)


def test_text_cannot_name_a_numeric_label():
    with pytest.raises(TypeError, match="labels are numbers, but positive_label is the text"):
        classes([0, 1], positive_label="spam")


@pytest.mark.parametrize("labels", [[1, 0, 7], ["1", "0", "padding"]])
def test_a_row_of_weight_zero_is_not_looked_at(labels):
    assert classes(labels, [1, 1, 0]) == (1, 1)


def test_a_positive_label_that_never_occurs_warns():
    with pytest.warns(pm.MetricsWarning, match="no row of 'y' has the positive label 'spma'"):
        assert classes(["spam", "ham"], positive_label="spma") == (0, 2)
