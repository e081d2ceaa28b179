#!/usr/bin/env python3
"""Times one Python library at its best. Usage: python_peers.py PEER cpu|cuda VALUES OPERATION:DTYPE:P...

A peer offers several ways to do each operation: its own distribution class, and what an expert would write with the
factor made beforehand. Each is checked and tried, and the fastest is timed and printed as one line of JSON.
"""

import importlib
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import matrix_peers
import numpy as np
from numpy.typing import NDArray
from timing import Timer, Variants


@dataclass
class Problem:
    """Arrays of one library, in one precision. `inverse` is that of `lower`, and `peak` the log-density at the mean."""

    n: int
    p: int
    mean: Any
    cov: Any
    lower: Any
    inverse: Any
    peak: float
    points: Any = None


class Peer:
    name = ""
    module = ""
    array_module = ""

    def __init__(self, device: str) -> None:
        self.device = device
        self.lib: Any = importlib.import_module(self.module)
        self.arrays: Any = importlib.import_module(self.array_module or self.module)

    def array(self, values: NDArray[Any]) -> Any:
        return self.arrays.asarray(values)

    def to_numpy(self, values: Any) -> NDArray[Any]:
        return np.asarray(values)

    def tile(self, block: Any, times: int) -> Any:
        return self.arrays.tile(block, (times, 1))

    def wait(self, result: Any) -> None:
        """Returns when the result is ready."""

    def variants(self, operation: str, problem: Problem) -> Variants:
        offer: Callable[[Problem], Variants] = getattr(self, operation)
        return offer(problem)


def by_inverse(q: Problem, points: Any) -> Any:
    y = (points - q.mean) @ q.inverse.T
    return q.peak - 0.5 * (y * y).sum(1)


def by_product(q: Problem, points: Any) -> Any:
    centred = points - points.mean(0)
    return centred.T @ centred / (q.n - 1)


class NumPy(Peer):
    name, module = "NumPy", "numpy"

    def sample(self, q: Problem) -> Variants:
        generator = self.lib.random.default_rng(7)
        variants: Variants = {
            "standard_normal @ L.T": lambda: (
                generator.standard_normal((q.n, q.p), dtype=q.mean.dtype) @ q.lower.T + q.mean
            )
        }
        if self.device == "cpu" and q.mean.dtype == np.float64:
            variants["multivariate_normal"] = lambda: generator.multivariate_normal(
                q.mean, q.cov, q.n, method="cholesky"
            )
        return variants

    def logpdf(self, q: Problem) -> Variants:
        def by_einsum() -> Any:
            y = (q.points - q.mean) @ q.inverse.T
            return q.peak - 0.5 * self.lib.einsum("ij,ij->i", y, y)

        return {"product with the inverse": lambda: by_inverse(q, q.points), "the same, with einsum": by_einsum}

    def moments(self, q: Problem) -> Variants:
        return {
            "cov": lambda: self.lib.cov(q.points, rowvar=False, dtype=q.mean.dtype),
            "centre and multiply": lambda: by_product(q, q.points),
        }

    def factor(self, q: Problem) -> Variants:
        on_host = self.to_numpy(q.cov)
        return {"linalg.cholesky": lambda: self.lib.linalg.cholesky(self.array(on_host))}


class ThreadedNumPy(Peer):
    """NumPy's generators use one core, so this gives each thread its own, on pieces that stay in cache."""

    name, module = "NumPy on threads", "numpy"

    def sample(self, q: Problem) -> Variants:
        threads = len(os.sched_getaffinity(0))
        pool = ThreadPoolExecutor(threads)
        out = np.empty((q.n, q.p), q.mean.dtype)
        step = max(65536 // q.p, 256)

        def fill(thread: int) -> None:
            generator = np.random.Generator(np.random.SFC64(thread))
            for first in range(thread * step, q.n, threads * step):
                rows = out[first : first + step]
                np.matmul(generator.standard_normal(rows.shape, dtype=out.dtype), q.lower.T, out=rows)
                rows += q.mean

        return {"SFC64, one BLAS thread each": lambda: (list(pool.map(fill, range(threads))), out)[1]}


class CuPy(NumPy):
    name, module = "CuPy", "cupy"

    def to_numpy(self, values: Any) -> NDArray[Any]:
        return np.asarray(values.get())

    def wait(self, result: Any) -> None:
        self.lib.cuda.runtime.deviceSynchronize()

    def sample(self, q: Problem) -> Variants:
        def by_curand() -> Any:
            return self.lib.random.standard_normal((q.n, q.p), dtype=q.mean.dtype) @ q.lower.T + q.mean

        return {**super().sample(q), "cuRAND's standard_normal @ L.T": by_curand}


class SciPy(Peer):
    name, module, array_module = "SciPy", "scipy", "numpy"

    def logpdf(self, q: Problem) -> Variants:
        stats = importlib.import_module("scipy.stats")
        frozen = stats.multivariate_normal(q.mean, q.cov)
        factored = stats.multivariate_normal(q.mean, stats.Covariance.from_cholesky(q.lower))
        return {"frozen": lambda: frozen.logpdf(q.points), "frozen, from_cholesky": lambda: factored.logpdf(q.points)}


class PyTorch(Peer):
    name, module = "PyTorch", "torch"

    def array(self, values: NDArray[Any]) -> Any:
        return self.lib.as_tensor(values, device=self.device)

    def to_numpy(self, values: Any) -> NDArray[Any]:
        return np.asarray(values.cpu())

    def wait(self, result: Any) -> None:
        if self.device == "cuda":
            self.lib.cuda.synchronize()

    def distribution(self, q: Problem) -> Any:
        return self.lib.distributions.MultivariateNormal(q.mean, scale_tril=q.lower, validate_args=False)

    def sample(self, q: Problem) -> Variants:
        normal = self.distribution(q)
        z, out = (self.lib.empty(q.n, q.p, dtype=q.mean.dtype, device=self.device) for _ in range(2))
        return {
            "addmm": lambda: self.lib.addmm(q.mean, z.normal_(), q.lower.T, out=out),
            "MultivariateNormal": lambda: normal.sample((q.n,)),
        }

    def logpdf(self, q: Problem) -> Variants:
        normal = self.distribution(q)

        def by_norm() -> Any:
            return q.peak - 0.5 * self.lib.linalg.vector_norm((q.points - q.mean) @ q.inverse.T, dim=1) ** 2

        return {
            "product with the inverse": lambda: by_inverse(q, q.points),
            "the same, with vector_norm": by_norm,
            "log_prob": lambda: normal.log_prob(q.points),
        }

    def moments(self, q: Problem) -> Variants:
        return {"cov": lambda: self.lib.cov(q.points.T), "centre and multiply": lambda: by_product(q, q.points)}

    def factor(self, q: Problem) -> Variants:
        on_host = self.to_numpy(q.cov)
        return {"linalg.cholesky": lambda: self.lib.linalg.cholesky(self.array(on_host))}


class Jax(Peer):
    name, module, array_module = "JAX", "jax", "jax.numpy"

    def __init__(self, device: str) -> None:
        os.environ.update(JAX_PLATFORMS=device, JAX_ENABLE_X64="1")
        super().__init__(device)
        # Otherwise float32 products use TF32, which keeps ten bits.
        self.lib.config.update("jax_default_matmul_precision", "highest")

    def wait(self, result: Any) -> None:
        self.lib.block_until_ready(result)

    def sample(self, q: Problem) -> Variants:
        draw = self.lib.jit(lambda key: self.lib.random.normal(key, (q.n, q.p), q.mean.dtype) @ q.lower.T + q.mean)

        def with_key(kind: str) -> Callable[[], Any]:
            key = self.lib.random.key(7, impl=kind)
            return lambda: draw(key)

        return {f"jit, {kind}": with_key(kind) for kind in ("threefry2x32", "rbg")}

    def logpdf(self, q: Problem) -> Variants:
        evaluate = self.lib.jit(lambda points: by_inverse(q, points))
        return {"jit, product with the inverse": lambda: evaluate(q.points)}

    def moments(self, q: Problem) -> Variants:
        evaluate = self.lib.jit(lambda points: by_product(q, points))
        return {"jit, centre and multiply": lambda: evaluate(q.points)}


PEERS = {peer.name: peer for peer in (NumPy, ThreadedNumPy, SciPy, PyTorch, Jax, CuPy)}


class Case:
    """A distribution with mean 1, variances 2 and covariances 1, whose factor has no zero or subnormal entries."""

    def __init__(self, peer: Peer, text: str) -> None:
        self.peer = peer
        self.operation, self.dtype, dim = text.split(":")
        self.p = int(dim)
        self.timer = Timer(peer.wait, f"{peer.name}, {text}")
        self.cov = np.eye(self.p) + 1
        self.lower = np.linalg.cholesky(self.cov)
        self.inverse = np.linalg.inv(self.lower)
        self.peak = float(-np.log(np.sqrt(2 * np.pi) * np.diag(self.lower)).sum())

    def problem(self, n: int) -> Problem:
        dtype = np.float32 if self.dtype == "f32" else np.float64
        arrays = [self.peer.array(a.astype(dtype)) for a in (np.ones(self.p), self.cov, self.lower, self.inverse)]
        problem = Problem(n, self.p, arrays[0], arrays[1], arrays[2], arrays[3], self.peak)
        if self.operation in ("logpdf", "moments"):
            # Repeating a block on the device is much faster than making a billion bytes on the host.
            rows = min(n, max(2**18 // self.p, 1024))
            z = np.random.default_rng(1).standard_normal((rows, self.p + 1))
            block = self.peer.array((z[:, 1:] + z[:, :1] + 1).astype(dtype))
            problem.points = self.peer.tile(block, -(-n // rows))[:n]
        return problem

    def is_right(self, problem: Problem, result: Any) -> bool:
        if self.operation == "logpdf":
            y = (self.peer.to_numpy(problem.points[-50:]) - 1.0) @ self.inverse.T
            return bool(np.allclose(self.peer.to_numpy(result[-50:]), self.peak - (y * y).sum(1) / 2, rtol=1e-4))
        if self.operation == "factor":
            return bool(np.allclose(self.peer.to_numpy(result), self.lower, atol=1e-4))
        rows = min(problem.n, 1024)
        if self.operation == "sample":
            centred = self.peer.to_numpy(result[-rows:])[:, [0, -1]] - 1.0
            found, expected = centred.T @ centred / rows, self.cov[np.ix_([0, -1], [0, -1])]
        else:
            found, expected = self.peer.to_numpy(result), self.cov
        return bool(np.allclose(found, expected, atol=18 / np.sqrt(rows)))

    def is_offered(self) -> bool:
        return hasattr(self.peer, self.operation)

    def measure(self, values: int) -> dict[str, Any] | None:
        n = max(values // self.p, 2)
        problem = self.problem(n)
        variants = self.peer.variants(self.operation, problem)
        if self.peer.module == "torch":
            # Its distribution class can take minutes on a large array, so variants far behind on a small one drop out.
            small = self.problem(max(n // 32, 2))
            early = self.timer.trials(self.peer.variants(self.operation, small), lambda x: self.is_right(small, x))
            variants = {name: variants[name] for name, seconds in early.items() if seconds <= 3 * min(early.values())}
        values = (self.p if self.operation == "factor" else n) * self.p
        return self.timer.fastest(variants, lambda result: self.is_right(problem, result), values)


def main() -> None:
    if len(sys.argv) < 4 or sys.argv[1] not in PEERS:
        sys.exit(f"{__doc__}\nPeers: {', '.join(PEERS)}")
    try:
        peer = PEERS[sys.argv[1]](sys.argv[2])
    except ImportError as error:
        sys.exit(f"not installed: {error}")
    failed = []
    for text in sys.argv[4:]:
        operation, dtype, p, *study = text.split(":", 4)
        case = matrix_peers.MatrixCase(peer, text) if operation in matrix_peers.OPERATIONS else Case(peer, text)
        if not case.is_offered():
            continue
        if result := case.measure(int(sys.argv[3])):
            result.update(peer=peer.name, version=peer.lib.__version__, operation=operation, dtype=dtype, p=int(p))
            print(json.dumps(result | ({"n": int(study[0]), "parent": study[1]} if study else {})), flush=True)
        else:
            failed.append(text)
    if failed:
        sys.exit(f"no variant works for {', '.join(failed)}")


if __name__ == "__main__":
    main()
