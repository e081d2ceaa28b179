"""Devices, threads, types and counts."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mvnsim import _core

CPU = _core.Device.parse("cpu")
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
OTHER_NAMES: dict[str, Any] = {"f32": FLOAT32, "torch.float32": FLOAT32, "f64": FLOAT64, "torch.float64": FLOAT64}


def devices() -> list[str]:
    """The devices that can be opened: "cpu", then "cuda:0" and so on."""
    return [device.id for device in _core.devices()]


def set_num_threads(count: int) -> None:
    """Sets how many threads the CPU uses; 0 restores the default. Results do not depend on it."""
    _core.set_num_threads(whole_number(count, "the number of threads", 2**31 - 1))


def num_threads() -> int:
    """How many threads the CPU uses."""
    return _core.num_threads()


def open_device(device: object) -> _core.Device:
    """Takes a name, or anything that prints as one, such as a torch.device."""
    name = str(device).lower()
    return _core.Device.parse({"cuda-emulated": "cuda", "cpu:0": "cpu"}.get(name, name))


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    """Takes NumPy's types, PyTorch's, and the command line's names."""
    if dtype is FLOAT64 or dtype is FLOAT32:  # Printing one takes microseconds.
        return dtype
    found: np.dtype[Any] = np.dtype(OTHER_NAMES.get(str(dtype), dtype))
    if found not in (FLOAT32, FLOAT64):
        raise ValueError(f"dtype must be float64 or float32, not {found}")
    return found


def whole_number(value: Any, what: str, largest: int = 2**63 - 1) -> int:
    """Takes an integer, or a float such as 1e6 that is exactly one."""
    if type(value) is not int:
        if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
            value = int(value)
        elif isinstance(value, bool) or not hasattr(value, "__index__") or np.ndim(value) > 0:
            raise TypeError(f"{what} must be a whole number, not {value!r}")
        value = operator.index(value)
    if not 0 <= value <= largest:
        raise ValueError(f"{what} must be from 0 to {largest}, not {value}")
    return int(value)
