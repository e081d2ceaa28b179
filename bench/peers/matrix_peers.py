"""Wishart matrices and CLT studies as an expert would write them in each Python library.

They have mvnsim's own shortcuts: Bartlett's decomposition, and a factor that is applied once for each sample and not
for each observation. On the CPU they work in pieces that stay in cache.
"""

import importlib
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from timing import Timer, Variants

OPERATIONS = ("wishart", "wishart_logpdf", "clt")
Shape = tuple[int, ...]
Work = Callable[["Source"], Any]


class Source:
    """One library's variates, under NumPy's names. This one is NumPy's or CuPy's."""

    def __init__(self, arrays: Any, dtype: Any, state: Any) -> None:
        self.arrays, self.dtype, self.state = arrays, dtype, state

    def normal(self, shape: Shape) -> Any:
        return self.state.standard_normal(shape, dtype=self.dtype)

    def uniform(self, shape: Shape) -> Any:
        return self.state.random(shape, dtype=self.dtype)

    def exponential(self, shape: Shape) -> Any:
        return self.state.standard_exponential(shape, dtype=self.dtype)

    def gamma(self, alpha: Any, shape: Shape) -> Any:
        return self.state.standard_gamma(alpha, shape, dtype=self.dtype)

    def integers(self, count: int, shape: Shape) -> Any:
        return self.state.integers(0, count, shape)

    def cast(self, values: Any) -> Any:
        return values.astype(self.dtype)

    def scattered(self, shape: Shape, places: Any, values: Any) -> Any:
        """Zeros, but for these columns."""
        out = self.arrays.zeros(shape, dtype=self.dtype)
        out[:, places] = values
        return out


class TorchSource(Source):
    """Its state is the device."""

    def empty(self, shape: Shape) -> Any:
        return self.arrays.empty(shape, dtype=self.dtype, device=self.state)

    def normal(self, shape: Shape) -> Any:
        return self.empty(shape).normal_()

    def uniform(self, shape: Shape) -> Any:
        return self.empty(shape).uniform_()

    def exponential(self, shape: Shape) -> Any:
        return self.empty(shape).exponential_()

    def gamma(self, alpha: Any, shape: Shape) -> Any:
        return self.arrays._standard_gamma(alpha.expand(shape))

    def integers(self, count: int, shape: Shape) -> Any:
        return self.arrays.randint(count, shape, device=self.state)

    def cast(self, values: Any) -> Any:
        return values.to(self.dtype)

    def scattered(self, shape: Shape, places: Any, values: Any) -> Any:
        return self.empty(shape).zero_().index_copy_(1, places, values)


class JaxSource(Source):
    """Its state is a key."""

    def draw(self, name: str, *arguments: Any) -> Any:
        random = importlib.import_module("jax.random")
        self.state, key = random.split(self.state)
        return getattr(random, name)(key, *arguments)

    def normal(self, shape: Shape) -> Any:
        return self.draw("normal", shape, self.dtype)

    def uniform(self, shape: Shape) -> Any:
        return self.draw("uniform", shape, self.dtype)

    def exponential(self, shape: Shape) -> Any:
        return self.draw("exponential", shape, self.dtype)

    def gamma(self, alpha: Any, shape: Shape) -> Any:
        return self.draw("gamma", alpha, shape, self.dtype)

    def integers(self, count: int, shape: Shape) -> Any:
        return self.draw("randint", shape, 0, count, np.int32)

    def scattered(self, shape: Shape, places: Any, values: Any) -> Any:
        return self.arrays.zeros(shape, self.dtype).at[:, places].set(values)


def unscaled_variates(source: Source, parent: str, shape: Shape) -> tuple[Any, float, float]:
    """With their mean and variance, which are taken out of the statistics afterwards."""
    name, _, text = parent.partition(":")
    a, exp = float(text or 0), source.arrays.exp
    if name == "t":  # Bailey's formula, which is faster than any of the libraries' own t.
        radius = source.arrays.sqrt(source.arrays.expm1(source.exponential(shape) * (2 / a)))
        return radius * source.arrays.cos(source.uniform(shape) * math.pi), 0, 1 / (a - 2)
    laws: dict[str, Callable[[], tuple[Any, float, float]]] = {
        "normal": lambda: (source.normal(shape), 0, 1),
        "uniform": lambda: (source.uniform(shape), 1 / 2, 1 / 12),
        "exponential": lambda: (source.exponential(shape), 1, 1),
        "lognormal": lambda: (exp(source.normal(shape)), math.sqrt(math.e), math.e * (math.e - 1)),
        "bernoulli": lambda: (source.cast(source.uniform(shape) < a), a, a * (1 - a)),
        "pareto": lambda: (exp(source.exponential(shape) / a), a / (a - 1), a / (a - 1) ** 2 / (a - 2)),
    }
    return laws[name]()


class MatrixCase:
    """The matrix has variances 2 and covariances 1. `text` is OPERATION:DTYPE:P, and for a study also :N:PARENT."""

    def __init__(self, peer: Any, text: str) -> None:
        self.peer = peer
        self.operation, dtype, dim, *study = text.split(":", 4)
        self.p, self.n, self.parent = int(dim), int(study[0]) if study else 0, study[1] if study else ""
        self.dtype = np.float32 if dtype == "f32" else np.float64
        self.cov = np.eye(self.p) + 1
        self.df = 2 * self.p + 2.5
        self.item_values = self.p * (self.n or self.p)
        self.timer = Timer(peer.wait, f"{peer.name}, {text}")

    def array(self, values: Any) -> Any:
        return self.peer.array(np.asarray(values, self.dtype))

    def wishart(self, count: int) -> Work:
        p, lower = self.p, self.array(np.linalg.cholesky(self.cov))
        alpha = self.array((self.df - np.arange(p)) / 2)
        off_diagonal = np.flatnonzero(np.tri(p, k=-1).T)
        places = self.peer.array(np.concatenate([off_diagonal, np.arange(p) * (p + 1)]))

        def work(source: Source) -> Any:
            xp = source.arrays
            entries = [source.normal((count, len(off_diagonal))), xp.sqrt(2 * source.gamma(alpha, (count, p)))]
            # The transposed factors of all draws are one tall matrix, so L is applied in a single product.
            bartlett = source.scattered((count, p * p), places, xp.concatenate(entries, 1))
            factors = (bartlett.reshape(count * p, p) @ lower.T).reshape(count, p, p)
            return factors.swapaxes(1, 2) @ factors

        return work

    def wishart_logpdf(self, count: int) -> Work:
        z = np.random.default_rng(1).standard_normal((min(count, 64), self.p, 2 * self.p + 2))
        matrices = self.array(np.resize(z @ z.swapaxes(1, 2), (count, self.p, self.p)))
        precision = self.array(np.linalg.inv(self.cov).ravel())

        def work(source: Source) -> Any:
            xp = source.arrays
            half_log_det = xp.log(xp.linalg.cholesky(matrices).reshape(count, -1)[:, :: self.p + 1]).sum(1)
            return (self.df - self.p - 1) * half_log_det - matrices.reshape(count, -1) @ precision / 2

        return work

    def clt(self, count: int) -> Work:
        p, n = self.p, self.n
        lower, cov = self.array(np.linalg.cholesky(self.cov)), self.array(self.cov)
        rows = np.random.default_rng(1).standard_normal((1000, p))
        table = self.array(np.linalg.qr(rows - rows.mean(0))[0] * math.sqrt(1000))
        ones = self.array(np.ones(n))

        def work(source: Source) -> Any:
            xp = source.arrays
            if self.parent == "data":
                x, centre, variance = table[source.integers(1000, (count, n))].swapaxes(1, 2), 0.0, 1.0
            else:
                x, centre, variance = unscaled_variates(source, self.parent, (count, p, n))
            mean = x @ ones / n
            s = (x @ x.swapaxes(1, 2) - n * mean[:, :, None] * mean[:, None, :]) / ((n - 1) * variance)
            mean = (mean - centre) / math.sqrt(variance)
            t2 = (xp.linalg.solve(s, mean[:, :, None])[:, :, 0] * mean).sum(1) if n > p else mean[:, 0]
            errors = [((mean @ lower.T) ** 2).sum(1), ((lower @ s @ lower.T - cov) ** 2).sum((1, 2))]
            return xp.stack([n * (mean * mean).sum(1), n * t2, *errors], 1)

        return work

    def is_right(self, pieces: list[Any]) -> bool:
        found = np.concatenate([self.peer.to_numpy(piece[:1024]) for piece in pieces[:16]])
        if self.operation == "wishart_logpdf":
            return bool(np.isfinite(found).all())
        if self.operation == "wishart":
            return bool(np.allclose(found.mean(0) / self.df, self.cov, atol=18 / np.sqrt(len(found) * self.df)))
        return bool(abs(found[:, 0].mean() / self.p - 1) < 12 / np.sqrt(len(found) * self.p))

    def runners(self, work: Work, pieces: int) -> Variants:
        """Each runs `work` that many times, and returns the results."""
        peer, dtype = self.peer, self.array(0).dtype
        if peer.module == "jax":
            compiled = peer.lib.jit(lambda key: work(JaxSource(peer.arrays, dtype, key)))

            def with_keys(kind: str) -> Callable[[], Any]:
                keys = list(peer.lib.random.split(peer.lib.random.key(7, impl=kind), pieces))
                return lambda: [compiled(key) for key in keys]

            return {f"jit, {kind}": with_keys(kind) for kind in ("threefry2x32", "rbg")}
        if peer.module == "torch":
            return {"eager": lambda: [work(TorchSource(peer.lib, dtype, peer.device)) for _ in range(pieces)]}
        if peer.module == "cupy":
            on_card = Source(peer.lib, dtype, peer.lib.random.default_rng(7))
            return {"eager": lambda: [work(on_card) for _ in range(pieces)]}

        threads = len(os.sched_getaffinity(0)) if "threads" in peer.name else 1
        pool = ThreadPoolExecutor(threads)

        def share(thread: int) -> list[Any]:
            source = Source(np, dtype, np.random.Generator(np.random.SFC64(thread)))
            return [work(source) for _ in range(thread, pieces, threads)]

        return {"SFC64": lambda: [result for part in pool.map(share, range(threads)) for result in part]}

    def by_scipy(self, values: int) -> dict[str, Any] | None:
        """It loops over the matrices in Python, so it gets fewer."""
        count = max(min(values // self.item_values // 8, 5000), 2)
        frozen = importlib.import_module("scipy.stats").wishart(self.df, self.cov)
        stacked = np.moveaxis(frozen.rvs(count, 7).reshape(count, self.p, self.p), 0, -1)

        def run() -> Any:
            return (
                frozen.rvs(count).reshape(count, self.p, -1) if self.operation == "wishart" else frozen.logpdf(stacked)
            )

        return self.timer.fastest({"frozen": lambda: [run()]}, self.is_right, count * self.item_values)

    def is_offered(self) -> bool:
        return self.peer.module != "scipy" or (self.operation != "clt" and self.dtype == np.float64)

    def measure(self, values: int) -> dict[str, Any] | None:
        if self.peer.module == "scipy":
            return self.by_scipy(values)
        on_cpu = self.peer.device == "cpu"
        items = floor_power_of_two(max(values // (4 if on_cpu else 1) // self.item_values, 2))
        variants = {}
        for piece_values in (2**16 if self.peer.module == "numpy" else 2**18, 2**21) if on_cpu else (values,):
            count = min(floor_power_of_two(piece_values // self.item_values), max(items // 2, 1) if on_cpu else items)
            runners = self.runners(getattr(self, self.operation)(count), items // count)
            variants.update({f"{name}, {count} at a time": run for name, run in runners.items()})
        return self.timer.fastest(variants, self.is_right, items * self.item_values)


def floor_power_of_two(value: int) -> int:
    return 1 << max(value.bit_length() - 1, 0)
