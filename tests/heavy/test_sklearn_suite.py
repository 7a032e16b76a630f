"""scikit-learn's own tests of our functions, from its installed package, pointed at ours.

Their inputs, results and exception types stand. Our messages are our own, so wherever a test
expects a wording, `OUR_WORDING` gives the one that we must use for that same fault. As a script
this prints the counts; with `--verbatim`, without that substitution.
"""

import json
import re
import subprocess
import sys
from functools import partial

import pytest

import pymetrics as pm

SUITES = ["sklearn.metrics.tests.test_ranking", "sklearn.metrics.tests.test_classification"]

# Words that pick out one of their patterns, and the pattern for our message.
OUR_WORDING = {
    "x is neither": "x is neither increasing nor decreasing: it falls after index 0",
    "No negative samples": "no negative rows .* false positive rate is undefined",
    "No positive samples": "no positive rows .* true positive rate is undefined",
    "No positive class": "no positive rows .* (recall|average precision) is undefined",
    "y_true. ROC AUC": "only one class .* ROC AUC is undefined",
    "class is present in y_true$": r"exactly two classes for a DET curve, but has \[[01]\]",
    "average=None": "average=None does not go with multi_class='ovo'",
    "used on negative y_true": "y_true must be grades from 0",
    "more than 1 document": "a row for each query, of two or more items",
    "must be unique": "labels must list each class once",
    "must be ordered": "labels must ascend",
    "Number of classes in y_true": "a column for each of the 2 classes in y_true",
    "Number of classes in 'y_true' (4)": "a column for each of the 4 classes in y_true",
    "given labels, 2": "a column for each of the 2 classes in labels",
    "given labels, 4": "a column for each of the 4 classes in labels",
    "labels not in": "labels must list every class in y_true",
    "one of ('macro'": "average='samples' does not go with multi_class='ovo'",
    "one of ('micro'": "average='samples' does not go with multi_class='ovr'",
    "sample_weight is not": "sample_weight does not go with multi_class='ovo'",
    "Partial AUC": "max_fpr=0.5 does not go with more than two classes",
    "multi_class must": "multi_class must be 'ovr' .* or 'ovo'",
    "multiclass format": "y_true is multi-class .* pos_label must name",
    "takes value in": r"neither 0/1 nor -1/1 \('a', 'b'\), so pos_label must name",
    "as bytes": "holds bytes",
    "not a valid label": r"pos_label must be one of the classes \(0, 1\), but is 2",
    "1 for multilabel": "pos_label=0 does not go with a multi-label",
    "1 for multiclass": "pos_label=3 does not go with a multi-class",
    "needs to be of shape": "a column for each of the 3 classes in y_true",
    "^pos_label is not specified": "so pos_label must name",
    "multioutput format": "must be a multi-label matrix of 0 and 1, but holds 0, 1, 2",
    "inconsistent numbers": r"must have .* y_true's \d rows, but has the shape",
    "perfect score": "takes in all 4 classes",
    "given labels (4)": "a column for each of the 4 classes in labels",
    "got 'continuous'": "y_true must hold classes, .* 0.57 at index 1",
    "binary while y_score is 2d": "each of the 2 classes in y_true.* list them all in labels",
    "should contain at least one": "labels must list at least one class, but is empty",
    "label specified must be in": "at least one class that y_true has",
    "must be present in `y1`": "labels must be text, as y1 is",
    "A single label": "confusion matrix has only one class",
    "pos_label (set to 2)": "pos_label=2 has no effect with average='macro'",
    "pos_label (set to 3)": "pos_label=3 has no effect with average='micro'",
    "Target is multiclass": "average='binary' needs at most two classes",
    "Target is multilabel": "average='binary' does not go with multi-label",
    "All labels must be in": "labels must be column numbers from 0 to 2",
    "Got -1 < 0": "labels must be column numbers from 0 to 2, but has -1",
    "Got 4 > 2": "labels must be column numbers from 0 to 2, but has 4",
    "Sample weights must be 1D": "sample_weight must have one weight for each",
    "Samplewise metrics": "(samplewise=True|average='samples') needs multi-label matrices",
    "multioutput is not": r"must hold 0 and 1, but has 2 at index \(0, 2\)",
    "only one label in common": "fewer than two classes .* kappa is undefined",
    "`y2` contains no labels": "fewer than two classes .* kappa is undefined",
    "classes not in y_true": "balanced accuracy leaves out 1 of 2 classes",
    "labels size, 2": "target_names has 3 names for 2 classes in labels",
    "Number of classes, 2": "target_names has 3 names for 2 classes; list",
    "ordered lexicographically": "labels does not ascend.* 'eggs', 'ham', 'spam'",
    "classes in labels is different": "y_proba .* each of the 4 classes in labels",
    "different number of classes": "y_proba .* each of the 3 classes in y_true",
    "not belonging to": "labels must list every class in y_true, but lacks 'b'",
    "contains only one label": "y_true must have at least two classes",
    "should be binary according": "y_true must be a vector of at most two classes",
    "do not sum to one": "each row of y_proba should sum to 1",
    "^Use `zero_division`": "zero_division sets that value",
}
for metric, lacking in [
    ("Precision", "y_pred"),
    ("Recall", "y_true"),
    ("F-score", "y_true or y_pred"),
    ("Jaccard", "y_true or y_pred"),
]:
    for theirs, ours in [("due", ""), ("in labels", " for .* classes"), ("in samples", " .* rows")]:
        OUR_WORDING[f"{metric} is ill-defined and being set to 0.0 {theirs}"] = (
            f"{metric.lower()} is undefined{ours}, with no positives in {lacking}, and given as 0"
        )

# These compare `str(warning)` with a wording themselves, rather than through pytest.
COMPARE_TEXT = {
    "test_classification_report_zero_division_warning",
    "test_prf_warnings",
    "test_precision_warnings",
    "test_recall_warnings",
    "test_fscore_warnings",
}

REFUSED = {
    # We take deprecated arguments without scikit-learn's warning that they will be removed.
    "test_confusion_matrix_at_thresholds_positional_args_deprecation": "Failed",
    "test_log_loss_y_pred_deprecation": "Failed",
    # It wants a sum of integer weights to wrap around at 2**63.
    "test_confusion_matrix_dtype": "AssertionError",
}


def our_wording(theirs):
    """In a key, ^ and $ stand for the ends of their pattern."""
    plain = "^" + theirs.replace("\\", "") + "$"
    (pattern,) = (ours for key, ours in OUR_WORDING.items() if key in plain)
    return pattern


class Message(str):
    """One of ours, which equals or contains their wording if it has ours for that."""

    def __eq__(self, theirs):
        return bool(re.search(our_wording(theirs), self))

    __contains__ = __eq__


class Redirect:
    """A pytest plugin that swaps our functions in, and records the tests that reach them."""

    def __init__(self, verbatim):
        self.verbatim, self.calls, self.outcomes = verbatim, 0, {}

    def counted(self, function):
        def call(*args, **kwargs):
            self.calls += 1
            return function(*args, **kwargs)

        return call

    def reworded(self, expect):
        """`pytest.raises` or `pytest.warns`, wanting our wording if the block calls our code."""
        plugin = self

        class Expectation:
            def __init__(self, kind, match=None):
                self.kind, self.match = kind, match

            def __enter__(self):
                self.calls_before, self.inner = plugin.calls, expect(self.kind)
                self.caught = self.inner.__enter__()
                return self.caught

            def __exit__(self, kind, error, traceback):
                handled = self.inner.__exit__(kind, error, traceback)
                pattern = self.match
                if pattern and (error is None or handled):
                    if plugin.calls > self.calls_before:
                        pattern = our_wording(pattern)
                    messages = [error] if error else [w.message for w in self.caught]
                    assert any(re.search(pattern, str(m)) for m in messages), (pattern, messages)
                return handled

        return Expectation

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        self.calls = 0
        arguments = getattr(getattr(item, "callspec", None), "params", {})
        with pytest.MonkeyPatch.context() as patch:
            for name in set(pm.sklearn._OUR_NAMES) & set(vars(item.module)):
                theirs, ours = getattr(item.module, name), self.counted(getattr(pm.sklearn, name))
                patch.setattr(item.module, name, ours)
                for argument, value in arguments.items():
                    if value is theirs:
                        item.funcargs[argument] = ours
                    elif isinstance(value, partial) and value.func is theirs:
                        item.funcargs[argument] = partial(ours, *value.args, **value.keywords)
            if not self.verbatim:
                patch.setattr(pytest, "raises", self.reworded(pytest.raises))
                patch.setattr(pytest, "warns", self.reworded(pytest.warns))
                if item.originalname in COMPARE_TEXT:
                    patch.setattr(item.module, "str", Message, raising=False)
            return (yield)

    def pytest_runtest_makereport(self, item, call):
        if call.when == "call" and self.calls:
            error = call.excinfo and call.excinfo.value
            # `pytest.warns` replaces an exception in its block with a failure of its own.
            cause = error and (error.__context__ or error)
            self.outcomes[item.name] = type(cause).__name__ if error else "passed"


def test_scikit_learns_own_tests_pass(tmp_path):
    run = subprocess.run([sys.executable, __file__], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    summary = json.loads(run.stdout.splitlines()[-1])
    assert summary["failed"] == REFUSED, run.stdout
    assert summary["passed"] >= 391, "too few of the tests reached our functions"


if __name__ == "__main__":
    redirect = Redirect(verbatim="--verbatim" in sys.argv)
    pytest.main(["--pyargs", *SUITES, "-q", "--tb=short", "-pno:cacheprovider"], [redirect])
    failed = {name: why for name, why in redirect.outcomes.items() if why != "passed"}
    print(json.dumps({"passed": len(redirect.outcomes) - len(failed), "failed": failed}))
