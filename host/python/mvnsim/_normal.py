"""The multivariate normal distribution."""

import copy
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvnsim import _core
from mvnsim._calls import Array, Calls
from mvnsim._inputs import epsilon_of, fetched, readable
from mvnsim._labels import Labels, are_names, covariance_labels, in_order, labels_of, square_in_order
from mvnsim._results import SampleStatistics
from mvnsim._seeds import Seed, give_back, place
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision, whole_number

PICKLE_VERSION = 1


class Normal:
    """N(mean, cov). Immutable, and safe to share among threads.

    Args:
        mean: p numbers, or None for zeros.
        cov: p by p, and possibly singular. It is judged at the precision of its own type, and factored in float64. If
            pandas objects have names, the mean and later points are matched to the covariance by name.
        dtype: "float64" or "float32", for the arithmetic and the results.
        device: "cpu", "cuda", "cuda:N" or "auto". By default it is where the parameters are.

    Raises:
        ValueError: cov is not a covariance matrix. The message names the entry or eigenvalue.
    """

    def __init__(self, mean: Any, cov: Any, dtype: DTypeLike = "float64", device: object = None) -> None:
        names = covariance_labels(cov)
        matrix, card = fetched(square_in_order(cov, names, "cov"), "cov")
        if matrix.size == 1:
            matrix = matrix.reshape(1, 1)
        if matrix.ndim != 2:
            raise ValueError(f"cov must be a square matrix, but has the shape {matrix.shape}")
        centre, other_card = (
            (np.zeros(len(matrix)), None) if mean is None else fetched(in_order(mean, names, "mean"), "mean")
        )
        if centre.ndim > 1:
            raise ValueError(f"mean must be a vector, but has the shape {centre.shape}")
        if not are_names(names) and set(labels_of(mean) or ()) != set(names or ()):
            names = labels_of(mean) or names
        on = open_device(device) if device is not None else card or other_card or CPU
        self._create(centre.reshape(-1), matrix, epsilon_of(cov, matrix), precision(dtype), on, names)

    def _create(
        self,
        mean: NDArray[Any],
        cov: NDArray[Any],
        epsilon: float,
        dtype: np.dtype[Any],
        device: _core.Device,
        names: Labels | None,
    ) -> None:
        kind = _core.Normal32 if dtype == FLOAT32 else _core.Normal64
        self._core = kind.create(readable(mean, FLOAT64), readable(cov, FLOAT64), epsilon, device)
        self._calls = Calls(device, dtype, (self._core.dim,))
        self._epsilon, self._names = epsilon, names

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": PICKLE_VERSION,
            "mean": self.mean,
            "cov": self.cov,
            "epsilon": self._epsilon,
            "dtype": self.dtype.name,
            "device": self.device,
            "names": self._names,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this distribution was pickled by a later mvnsim")
        self._create(
            state["mean"],
            state["cov"],
            state["epsilon"],
            np.dtype(state["dtype"]),
            open_device(state["device"]),
            state["names"],
        )

    def __copy__(self) -> "Normal":
        same = object.__new__(type(self))
        same.__dict__.update(self.__dict__)
        return same

    def __repr__(self) -> str:
        return f"Normal(dim={self.dim}, rank={self.rank}, dtype={self.dtype.name!r}, device={self.device!r})"

    def to(self, device: object) -> "Normal":
        """The same distribution, with the very same factor, on another device."""
        moved, on = copy.copy(self), open_device(device)
        moved._core, moved._calls = self._core.on(on), Calls(on, self.dtype, (self.dim,))
        return moved

    @property
    def dim(self) -> int:
        return self._core.dim

    @property
    def rank(self) -> int:
        return self._core.rank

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

    @property
    def mean(self) -> NDArray[np.float64]:
        """Read-only and in host memory, like `cov` and `factor`."""
        return self._core.mean[:, 0]

    @property
    def cov(self) -> NDArray[np.float64]:
        return self._core.cov

    @property
    def factor(self) -> NDArray[np.float64]:
        """L with L @ L.T = cov: the Cholesky factor, unless the correlation matrix is singular."""
        return self._core.factor

    @property
    def log_det(self) -> float:
        """Of the covariance; if that is singular, of the product of its nonzero eigenvalues."""
        return self._core.log_det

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

    def logpdf(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The log-density of each point, where the last axis of x is a point and any others are kept.

        It is NaN for a point with a NaN, and -inf for one that is infinite or off the support. The result is on a card
        if x is. `out` and `stream` are as in `sample`.
        """
        return self._calls.evaluate(
            functools.partial(self._core.evaluate, False), in_order(x, self._names, "x"), out, stream
        )

    def mahalanobis2(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The squared Mahalanobis distance of each point; otherwise as `logpdf`."""
        return self._calls.evaluate(
            functools.partial(self._core.evaluate, True), in_order(x, self._names, "x"), out, stream
        )

    def _parent(self, law: str) -> _core.Parent64:
        if not isinstance(law, str):
            raise TypeError(f"parent must be a name such as 'exponential' or 't:5', not a {type(law).__name__}")
        return (_core.Parent32 if self._calls.float32 else _core.Parent64).create(self._core, law)

    def sample_statistics(
        self, n: int, replicates: int, seed: Seed = None, first: int = 0, parent: str = "normal"
    ) -> SampleStatistics:
        """The means and covariances (divisor n - 1) of many samples of n, which are never stored.

        For the normal parent they come from their exact law, at a cost that does not grow with n. The others are as in
        `clt_study`.
        """
        size, count, source = whole_number(n, "n"), whole_number(replicates, "replicates"), self._parent(parent)
        means, mean_tensor = self._calls.empty((count, self.dim), not self._calls.on_cpu)
        covariances, covariance_tensor = self._calls.empty((count, self.dim, self.dim), not self._calls.on_cpu)
        chosen, start = place(seed, first, count)
        try:
            source.statistics(size, mean_tensor, covariance_tensor, chosen, start)
        except BaseException:
            give_back(seed, start, count)
            raise
        return SampleStatistics(size, means, covariances, chosen)
