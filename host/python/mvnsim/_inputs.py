"""From lists, pandas objects and anyone's arrays to numbers that the library can read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._device_array import DEFAULT_STREAM
from mvnsim._settings import FLOAT32, FLOAT64

EPSILONS = {2: 2.0**-10, 4: 2.0**-23}  # By the bytes of a float.
CUDA_MEMORY = (2, 13)  # DLPack's numbers for plain and for managed memory.


def is_on_card(values: Any) -> bool:
    return (
        type(values) is not np.ndarray
        and hasattr(values, "__dlpack_device__")
        and values.__dlpack_device__()[0] in CUDA_MEMORY
    )


def card_tensor(values: Any, stream: int, what: str, writable: bool = False) -> _core.Tensor:
    """The producer makes `stream` wait for the work that fills the array."""
    try:
        try:
            capsule = values.__dlpack__(stream=stream or DEFAULT_STREAM, max_version=(1, 0))
        except TypeError:  # A producer from before DLPack 1.0.
            capsule = values.__dlpack__(stream=stream or DEFAULT_STREAM)
        return _core.Tensor(capsule, writable)
    except (BufferError, TypeError) as error:
        raise TypeError(f"{what}: {error}") from None


def host_array(values: Any, what: str) -> NDArray[Any]:
    """Real numbers in their own type, in place where that is possible. What is masked or missing becomes NaN."""
    if values is None:
        raise TypeError(f"{what} must be an array of numbers, not None")
    if type(values) is not np.ndarray:
        try:
            values = converted(values)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise TypeError(f"{what} is not an array of numbers: {error}") from None
    if values.dtype.kind == "O":
        try:
            values = np.vectorize(to_real, otypes=[float])(values)
        except (OverflowError, TypeError) as error:
            raise TypeError(f"{what} must hold real numbers: {error}") from None
    if values.dtype.kind not in "fiub":
        raise TypeError(f"{what} must hold real numbers, not {values.dtype}")
    array: NDArray[Any] = values
    return array


def to_real(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError(f"{value!r} is text")
    return float("nan") if value is None or type(value).__name__ == "NAType" else float(value)


def converted(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        return np.array([converted(each) for each in values])
    return np.asarray(values)


def real_number(value: Any, what: str) -> float:
    array = host_array(value, what)
    if array.ndim > 0:
        raise TypeError(f"{what} must be a single number, but has the shape {array.shape}")
    return float(array)


def fetched(values: Any, what: str) -> tuple[NDArray[Any], _core.Device | None]:
    """A parameter in host memory, and the card that it came from, if any."""
    if not is_on_card(values):
        return host_array(values, what), None
    tensor = card_tensor(values, 0, what)
    copy = np.empty(tensor.shape, FLOAT32 if tensor.is_float32 else FLOAT64)
    tensor.copy_to(_core.Tensor(copy, True), min(copy.ndim, 1), 0)
    return copy, tensor.device


def kept(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy in float64, which the caller's later changes cannot reach."""
    copy = np.array(array, FLOAT64, order="C")
    copy.flags.writeable = False
    return copy


def readable(array: NDArray[Any], dtype: np.dtype[Any]) -> _core.Tensor:
    """Copies only to convert or to align."""
    return _core.Tensor(array if array.dtype == dtype and array.flags.aligned else array.astype(dtype), False)


def epsilon_of(values: Any, array: NDArray[Any]) -> float:
    """The relative precision of the coarsest numbers in `values`, of which `array` was made."""
    if not hasattr(values, "iloc"):
        return EPSILONS.get(array.itemsize if array.dtype.kind == "f" else 8, 2.0**-52)
    types = list(values.dtypes) if values.ndim == 2 else [values.dtype]
    sizes = [getattr(each, "itemsize", 8) for each in types if each.kind == "f"]
    return EPSILONS.get(min(sizes, default=8), 2.0**-52)
