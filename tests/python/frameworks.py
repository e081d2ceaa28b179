#!/usr/bin/env python3
"""Exchanges arrays with the real PyTorch, JAX and CuPy. Usage: frameworks.py cuda|cpu

It needs no test runner, so that the GPU bundle can run it. With `cpu` it exchanges host arrays, and leaves out streams.
"""

import os
import sys
import traceback

import mvnsim
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

DEVICE = sys.argv[1]
COV = np.eye(5) + 1
ROWS = 2_000_000 if DEVICE == "cuda" else 1000


def expected(normal):
    on_cpu = normal.to("cpu")
    draws = on_cpu.sample(ROWS, seed=7)
    return draws, on_cpu.logpdf(draws)


def with_pytorch():
    import torch

    normal = mvnsim.Normal(torch.ones(5, device=DEVICE), torch.tensor(COV, device=DEVICE))
    draws, densities = expected(normal)
    assert normal.device.startswith(DEVICE)
    ours = normal.sample(ROWS, seed=7)
    x = torch.from_dlpack(ours)
    assert x.data_ptr() == torch.from_dlpack(ours).data_ptr()
    assert_array_equal(torch.from_dlpack(normal.logpdf(x.reshape(10, -1, 5))).cpu().ravel(), densities)
    columns = torch.zeros(5, ROWS, dtype=torch.float64, device=DEVICE)
    normal.sample(seed=7, out=columns.T)
    assert_array_equal(columns.T.cpu(), draws)
    weights = torch.ones(5, ROWS, dtype=torch.float64, device=DEVICE, requires_grad=True)
    loss = (weights * columns).sum()
    normal.sample(out=columns.T)
    np.testing.assert_raises_regex(RuntimeError, "inplace", loss.backward)
    np.testing.assert_raises(TypeError, normal.sample, out=weights.T)
    if DEVICE == "cpu":
        return
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000_000)
        late = x.clone()
        assert_array_equal(np.asarray(normal.logpdf(late)), densities)
        torch.cuda._sleep(200_000_000)
        queued = normal.sample(ROWS, seed=7, stream=side)
    assert_array_equal(torch.from_dlpack(queued).cpu(), draws)


def with_jax():
    os.environ.update(JAX_PLATFORMS=DEVICE, JAX_ENABLE_X64="1", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    import jax.numpy as jnp

    normal = mvnsim.Normal(jnp.ones(5), jnp.asarray(COV))
    draws, densities = expected(normal)
    assert normal.device.startswith(DEVICE)
    x = jnp.from_dlpack(normal.sample(ROWS, seed=7))
    assert_array_equal(x, draws)
    assert_array_equal(np.asarray(normal.logpdf(x * 1)), densities)
    np.testing.assert_raises(TypeError, normal.sample, out=x)


def with_cupy():
    import cupy

    normal = mvnsim.Normal(cupy.ones(5), cupy.asarray(COV))
    draws, densities = expected(normal)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.from_dlpack(normal.sample(ROWS, seed=7, stream=stream))
        out = cupy.empty(2 * ROWS)[::2]
        normal.logpdf(x, out=out, stream=stream)
        assert_array_equal(out.get(), densities)
        assert_allclose(mvnsim.moments(x[::2]).cov, np.cov(draws[::2].T))


def main():
    failed = False
    for check in (with_pytorch, with_jax, with_cupy)[: 3 if DEVICE == "cuda" else 2]:
        try:
            check()
            print(f"{check.__name__}: passed")
        except Exception:
            failed = True
            print(f"{check.__name__}: FAILED\n{traceback.format_exc()}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
