"""Many normal distributions of one dimension."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvnsim import _core
from mvnsim._calls import Array, Calls, stream_handle
from mvnsim._inputs import epsilon_of, fetched, is_on_card, readable
from mvnsim._seeds import Seed, give_back, place
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision, whole_number


class NormalBatch:
    """B distributions, from means (B, p) and covariances (B, p, p). Either may be one for all, and the means None.

    Each member follows Normal's rules, and an error names the first bad one. It computes in float64.
    """

    def __init__(self, means: Any, covs: Any, dtype: DTypeLike = "float64", device: object = None) -> None:
        matrices, card = fetched(covs, "covs")
        centres, other_card = (np.zeros(matrices.shape[-1:]), None) if means is None else fetched(means, "means")
        p = centres.shape[-1] if centres.ndim else 0
        sizes = {centres.shape[:-1], matrices.shape[:-2]} - {()}
        if matrices.shape[-2:] != (p, p) or len(sizes) != 1 or len(size := sizes.pop()) != 1:
            raise ValueError(
                f"means and covs need the shapes (B, p) and (B, p, p), not {centres.shape} and {matrices.shape}"
            )
        on = open_device(device) if device is not None else card or other_card or CPU
        whole = np.broadcast_to(centres, (*size, p)), np.broadcast_to(matrices, (*size, p, p))
        self.__setstate__((*whole, epsilon_of(covs, matrices), dtype, on.id))

    def __getstate__(self) -> tuple[Any, ...]:
        return self.means, self.covs, self._epsilon, self.dtype.name, self.device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        means, covs, self._epsilon, dtype, self.device = state
        (self._size, self.dim), self.dtype = means.shape, precision(dtype)
        self._calls = Calls(open_device(self.device), self.dtype, (self.dim,))
        self._core = (_core.Batch32 if self.dtype == FLOAT32 else _core.Batch64).create(
            readable(means, FLOAT64),
            readable(covs.reshape(self._size, self.dim**2), FLOAT64),
            self._epsilon,
            self._calls.device,
        )

    @property
    def means(self) -> NDArray[np.float64]:
        """A copy, like `covs`."""
        return self._core.means()

    @property
    def covs(self) -> NDArray[np.float64]:
        covs, (i, j) = np.empty((len(self), self.dim, self.dim)), np.tril_indices(self.dim)
        covs[:, i, j] = covs[:, j, i] = self._core.triangles()
        return covs

    def __len__(self) -> int:
        return int(self._size)

    def __repr__(self) -> str:
        return f"NormalBatch(size={len(self)}, dim={self.dim}, dtype={self.dtype.name!r}, device={self.device!r})"

    def sample(self, n: int, seed: Seed = None, first: int = 0, out: Any = None, stream: Any = None) -> Array:
        """Draws `first` to `first + n - 1` of every member, in the shape (B, n, p). Otherwise as `Normal.sample`."""
        count, handle = whole_number(n, "n"), stream_handle(stream)
        result, tensor = self._calls.room_for((len(self), count), out, handle)
        chosen, start = place(seed, first, count)
        try:
            self._core.sample(tensor, chosen, start, handle)
        except BaseException:
            give_back(seed, start, count)
            raise
        if not self._calls.on_cpu:
            self._calls.finish(result, stream, handle)
        return result

    def logpdf(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """Of each member's own points: the shape (B, ..., p) gives (B, ...)."""
        shape = tuple(x.shape) if is_on_card(x) else np.shape(x)
        if len(shape) < 2 or shape[0] != len(self):
            raise ValueError(f"x has the shape {shape}, but needs ({len(self)}, ..., {self.dim})")
        return self._calls.evaluate(self._core.logpdf, x, out, stream)
