"""What distributions of vectors have in common."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from mvnsim import _core
from mvnsim._calls import Array, Calls
from mvnsim._estimates import Average, Risk, average, by_variable, on_chunks, risk_from
from mvnsim._labels import Labels, are_names, in_order
from mvnsim._seeds import Seed, place
from mvnsim._settings import whole_number

if TYPE_CHECKING:
    from mvnsim._core import Drawn


class Distribution:
    _core: "Drawn"
    _calls: Calls
    _names: Labels | None

    @property
    def dim(self) -> int:
        return self._core.dim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._calls.dtype

    @property
    def device(self) -> str:
        return self._calls.device.id

    @property
    def names(self) -> Labels | None:
        """The variables' names, if the parameters had any."""
        return self._names if are_names(self._names) else None

    def sample(self, n: Any = None, seed: Seed = None, first: int = 0, out: Any = None, stream: Any = None) -> Array:
        """Rows `first` to `first + n - 1` of the seed's sequence: NumPy on the CPU, and a DeviceArray on a card.

        Args:
            n: A count, which gives the shape (n, p), or a tuple of leading axes. It may be left out beside `out`.
            seed: A number from 0 to 2**64 - 1, a Generator, or None for a fresh one.
            out: An array to fill and return. It needs the result's shape, type and device, and may be strided.
            stream: On a card, only queues the work on this CUDA stream. By default the call waits.
        """
        return self._calls.sample(self._core.sample, n, seed, first, out, stream)

    def chunks(self, n: int, seed: Seed = None, first: int = 0, rows: int | None = None) -> Iterator[Array]:
        """The rows of `sample(n, seed, first)` as new arrays of up to `rows` each, in bounded memory."""
        total = whole_number(n, "n")
        chunk_values = 2**19 if self._calls.on_cpu else 2**25
        step = max(chunk_values // self.dim, 1) if rows is None else whole_number(rows, "rows")
        if step == 0:
            raise ValueError("rows must be 1 or more")
        chosen, start = place(seed, first, total)
        return (self.sample(min(step, total - done), chosen, start + done) for done in range(0, total, step))

    def expect(
        self,
        f: Callable[[Any], Any],
        n: Any = None,
        seed: int | None = None,
        method: str = "plain",
        tolerance: float | None = None,
    ) -> Average:
        """The mean of f over the draws, with its standard error, in bounded memory.

        Args:
            f: Maps m rows, in float64 on the distribution's device, to m numbers.
            n: How many values to average, 2**20 by default. With a tolerance it is the most, and 2**30 by default.
            method: "plain", or for a Normal "antithetic" or "sobol". The last rounds n up to a power of two.
            tolerance: Stops once three standard errors are within this, and warns if they never are.
        """
        dense = isinstance(self._core, _core.Normal64 | _core.Normal32)
        return average(self._core.in_float64() if dense else self._core.scenarios(), f, n, seed, method, tolerance)

    def risk(self, loss: Any, level: float = 0.99, n: int = 1_000_000, seed: int | None = None) -> Risk:
        """The value at risk and expected shortfall of n scenarios, in bounded memory.

        Args:
            loss: A function as in `expect`, or the weights w of a portfolio, whose loss is -w @ x.
        """
        if callable(loss):
            return risk_from(
                functools.partial(_core.risk, self._core.scenarios(), on_chunks(loss, "loss")), level, n, seed
            )
        weights = by_variable(loss, 0, self._names, self.dim, "the weights")
        if weights.ndim > 1 or loss is None:
            raise ValueError(f"loss must be a function, or {self.dim} weights")
        if isinstance(self._core, _core.Normal64 | _core.Normal32 | _core.StudentT64 | _core.StudentT32):
            return risk_from(
                functools.partial(_core.portfolio_risk, self._core.in_float64(), weights.tolist()), level, n, seed
            )
        return self.risk(lambda x: np.asarray(x) @ -weights, level, n, seed)


class WithDensity(Distribution):
    def logpdf(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The log-density of each point, where the last axis of x is a point and any others are kept.

        It is NaN for a point with a NaN, and -inf for one that is infinite or off the support. The result is on a card
        if x is. `out` and `stream` are as in `sample`.
        """
        return self._calls.evaluate(self._core.logpdf, in_order(x, self._names, "x"), out, stream)


class Gaussian(WithDensity):
    @property
    def rank(self) -> int:
        return self._core.rank

    @property
    def log_det(self) -> float:
        """Of the covariance; if that is singular, of the product of its nonzero eigenvalues."""
        return self._core.log_det

    def mahalanobis2(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The squared Mahalanobis distance of each point; otherwise as `logpdf`."""
        return self._calls.evaluate(self._core.mahalanobis2, in_order(x, self._names, "x"), out, stream)

    def grad_logpdf(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The gradient of the log-density at each point. If singular, only its part along the support has a meaning."""
        return self._calls.evaluate(self._core.gradient, in_order(x, self._names, "x"), out, stream, (self.dim,))

    def entropy(self) -> float:
        """In nats; if singular, within the support."""
        return (self.rank * math.log(2 * math.pi * math.e) + self.log_det) / 2
