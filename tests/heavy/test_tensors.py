"""Tensors of the deep-learning frameworks as input."""

import jax.numpy as jnp
import pytest
import torch

import pymetrics as pm

LABELS, SCORES = [[1, 0], [1, 1]], [[0.75, 0.5], [0.25, 0.5]]
EXPECTED = pm.count(LABELS, SCORES)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float8_e4m3fn"])
def test_torch_and_jax(dtype):
    scores = torch.tensor(SCORES, requires_grad=True).to(getattr(torch, dtype))
    assert pm.count(torch.tensor(LABELS).T, scores.T, weights=torch.tensor(1.0)) == EXPECTED
    assert pm.count(jnp.array(LABELS), jnp.array(SCORES, getattr(jnp, dtype))) == EXPECTED


def test_a_list_of_tensors():
    assert pm.count(LABELS, list(torch.tensor(SCORES, dtype=torch.bfloat16))) == EXPECTED


def test_bfloat16_is_borrowed_not_copied():
    from pymetrics._inputs.arrays import as_numbers

    tensor = torch.ones(4, 6, dtype=torch.bfloat16)[:, ::2]
    assert as_numbers(tensor, "scores").ctypes.data == tensor.data_ptr()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.bool])
def test_counting_leaves_a_tensor_resizable(dtype):
    buffer, counter = torch.empty(0, dtype=dtype), pm.CurveCounter()
    for rows in (0, 4, 8):
        counter.update(torch.arange(rows) % 2, buffer.resize_(rows).fill_(1))
    assert counter.rows == 12
