import numpy as np
import pytest

import pymetrics as pm
from pymetrics import _core
from pymetrics._counters import counters


def _select(name):
    assert _core.select_simd(name)
    counters._prepare.cache_clear()


@pytest.fixture(params=_core.available_simd())
def simd(request):
    """Runs the test once on each instruction set that the machine has."""
    before = _core.simd()
    _select(request.param)
    yield request.param
    _select(before)


@pytest.fixture(autouse=True)
def _keep_thread_limit():
    before = pm.get_num_threads()
    yield
    pm.set_num_threads(before)


@pytest.fixture
def rng():
    return np.random.default_rng(20260101)
