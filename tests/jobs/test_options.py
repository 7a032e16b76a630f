"""The typed signature and the typed settings follow the one table of options."""

import dataclasses
import inspect

import pytest

import pymetrics as pm
from pymetrics._jobs.options import OPTIONS, PAIRING
from pymetrics._jobs.settings import make_job
from pymetrics._jobs.spec import JobSpec

EVERY_OPTION = [*OPTIONS.values(), *PAIRING]


def test_evaluate_has_each_option_with_its_default():
    _, *keywords = inspect.signature(pm.evaluate).parameters.values()
    assert {keyword.name: keyword.default or None for keyword in keywords} == {
        option.name: option.default or None for option in EVERY_OPTION
    }


def test_a_job_keeps_each_option():
    assert OPTIONS.keys() - {field.name for field in dataclasses.fields(JobSpec)} == {"values"}


def test_the_command_has_each_option(command):
    text = command("evaluate --help")[1].replace("--no-curves", "--curves")
    assert [option.flag for option in EVERY_OPTION if f"  {option.flag}" not in text] == []


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="no option 'score'"):
        make_job(label="y", score="p")
