"""Many normal distributions of one dimension."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mvnsim import _core
from mvnsim._calls import Array, Calls, stream_handle
from mvnsim._inputs import epsilon_of, fetched, is_on_card, kept, readable
from mvnsim._seeds import Seed, give_back, place
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision, whole_number


class NormalBatch:
    """B distributions, from means (B, p) and covariances (B, p, p). Either may be one for all, and the means None.

    Each member follows Normal's rules, and an error names the first bad one. It computes in float64, whatever its `dtype`.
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
        self.means, self.covs = (
            np.broadcast_to(kept(centres), (*size, p)),
            np.broadcast_to(kept(matrices), (*size, p, p)),
        )
        on = open_device(device) if device is not None else card or other_card or CPU
        self._create(epsilon_of(covs, matrices), precision(dtype), on)

    def _create(self, epsilon: float, dtype: np.dtype[Any], device: _core.Device) -> None:
        self.dim, self.dtype, self.device, self._epsilon = self.means.shape[1], dtype, device.id, epsilon
        self._calls = Calls(device, dtype, (self.dim,))
        self._core = (_core.Batch32 if dtype == FLOAT32 else _core.Batch64).create(
            readable(self.means, FLOAT64), readable(self.covs.reshape(len(self), self.dim**2), FLOAT64), epsilon, device
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self.means, self.covs, self._epsilon, self.dtype.name, self.device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.means, self.covs, epsilon, dtype, device = state
        self._create(epsilon, np.dtype(dtype), open_device(device))

    def __len__(self) -> int:
        return len(self.means)

    def __repr__(self) -> str:
        return f"NormalBatch(size={len(self)}, dim={self.dim}, dtype={self.dtype.name!r}, device={self.device!r})"

    def sample(self, n: int, seed: Seed = None, first: int = 0, out: Any = None, stream: Any = None) -> Array:
        """Draws `first` to `first + n - 1` of every member, in the shape (B, n, p). The rest is as in `Normal.sample`."""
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
