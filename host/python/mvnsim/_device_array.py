"""Results that are on a card."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._settings import FLOAT32, FLOAT64

# DLPack's numbers for CUDA's default stream, whose handle is 0, and for "do not synchronise".
DEFAULT_STREAM = 1
NO_STREAM = -1


class DeviceArray:
    """An array on a card. The `from_dlpack` of PyTorch, CuPy and JAX takes it without a copy."""

    def __init__(self, tensor: _core.Tensor) -> None:
        self._tensor = tensor
        self._busy_stream: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return FLOAT32 if self._tensor.is_float32 else FLOAT64

    @property
    def device(self) -> str:
        return self._tensor.device.id

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory, once the work that fills the array is done."""
        copy = np.empty(self.shape, self.dtype)
        self._tensor.copy_to(_core.Tensor(copy, True), 0, self._busy_stream or 0)
        return copy

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} cannot become a NumPy array without a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, ordinal = self._tensor.exporter().__dlpack_device__()
        return kind, ordinal

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        """Waits for the work that fills the array, unless that is on the consumer's own `stream`."""
        if self._busy_stream is not None and (stream or DEFAULT_STREAM) not in (
            NO_STREAM,
            self._busy_stream or DEFAULT_STREAM,
        ):
            self._tensor.device.synchronize(self._busy_stream)
            self._busy_stream = None
        return self._tensor.exporter().__dlpack__(**options)

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an array on a card cannot be pickled; pickle its .numpy()")

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"
