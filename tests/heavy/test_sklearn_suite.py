"""scikit-learn's own tests of the five functions, from its installed package, pointed at ours.

Their inputs, figures and exception types stand. Our messages are our own, so wherever a test
expects a wording, `OUR_WORDING` gives the one that we must use for that same fault. As a script
this prints the counts; with `--verbatim`, without that substitution.
"""

import json
import re
import subprocess
import sys

import pytest

import pymetrics as pm

SUITE = "sklearn.metrics.tests.test_ranking"

# Words that pick out one of their patterns, and the pattern for our message.
OUR_WORDING = {
    "No negative samples": "no negative rows .* false positive rate is undefined",
    "No positive samples": "no positive rows .* true positive rate is undefined",
    "No positive class": "no positive rows .* (recall|average precision) is undefined",
    "Only one class": "only one class .* ROC AUC is undefined",
    "average=None": "average=None does not go with multi_class='ovo'",
    "must be unique": "labels must list each class once",
    "must be ordered": "labels must ascend",
    "Number of classes": "a column for each of the 2 classes in y_true",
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
    "not a valid label": r"pos_label must be one of y_true's classes \(0, 1\), but is 2",
    "1 for multilabel": "pos_label=0 does not go with a multi-label",
    "1 for multiclass": "pos_label=3 does not go with a multi-class",
    "needs to be of shape": "a column for each of the 3 classes in y_true",
}

# We refuse the deprecated positional `pos_label`, where scikit-learn 1.9 still only warns.
REFUSED = {"test_confusion_matrix_at_thresholds_positional_args_deprecation": "TypeError"}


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
                        plain = pattern.replace("\\", "")
                        (pattern,) = (ours for key, ours in OUR_WORDING.items() if key in plain)
                    messages = [error] if error else [w.message for w in self.caught]
                    assert any(re.search(pattern, str(m)) for m in messages), (pattern, messages)
                return handled

        return Expectation

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        self.calls = 0
        arguments = getattr(getattr(item, "callspec", None), "params", {})
        with pytest.MonkeyPatch.context() as patch:
            for name in pm.sklearn.__all__:
                theirs, ours = getattr(item.module, name), self.counted(getattr(pm.sklearn, name))
                patch.setattr(item.module, name, ours)
                for argument, value in arguments.items():
                    if value is theirs:
                        item.funcargs[argument] = ours
            if not self.verbatim:
                patch.setattr(pytest, "raises", self.reworded(pytest.raises))
                patch.setattr(pytest, "warns", self.reworded(pytest.warns))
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
    assert summary["passed"] >= 95, "too few of the tests reached our functions"


if __name__ == "__main__":
    redirect = Redirect(verbatim="--verbatim" in sys.argv)
    pytest.main(["--pyargs", SUITE, "-q", "--tb=short", "-pno:cacheprovider"], [redirect])
    failed = {name: why for name, why in redirect.outcomes.items() if why != "passed"}
    print(json.dumps({"passed": len(redirect.outcomes) - len(failed), "failed": failed}))
