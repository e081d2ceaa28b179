"""What the methods of all distributions do with their arrays and their stream."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from mvnsim import _core
from mvnsim._device_array import DeviceArray
from mvnsim._inputs import card_tensor, epsilon_of, host_array, is_on_card, readable
from mvnsim._seeds import Seed, give_back, place
from mvnsim._settings import FLOAT32, whole_number

Shape = tuple[int, ...]
# NDArray on the CPU, DeviceArray on a card, and `out` if that was given.
Array = Any


def stream_handle(stream: Any) -> int:
    """Takes a cudaStream_t as an integer, or a stream of PyTorch, CuPy or cuda-python."""
    if stream is None:
        return 0
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    return whole_number(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)), "stream", 2**64 - 1)


class Calls:
    """For one device and type. `row` is the shape of one draw."""

    def __init__(self, device: _core.Device, dtype: np.dtype[Any], row: Shape) -> None:
        self.device, self.dtype, self.row = device, dtype, row
        self.on_cpu, self.float32 = device.is_cpu, dtype == FLOAT32
        self.epsilon = 2.0**-23 if self.float32 else 2.0**-52

    def empty(self, shape: Shape, on_card: bool) -> tuple[Array, _core.Tensor]:
        if on_card:
            tensor = _core.Tensor.empty(shape, self.float32, self.device)
            return DeviceArray(tensor), tensor
        array = np.empty(shape, self.dtype)
        return array, _core.Tensor(array, True)

    def target(self, out: Any, handle: int) -> _core.Tensor:
        """`out` itself, or an error."""
        if type(out).__module__.startswith("jax") or hasattr(out, "iloc") or isinstance(out, np.ma.MaskedArray):
            raise TypeError(f"out cannot be a {type(out).__name__}, which is not written in place")
        torch = sys.modules.get("torch")
        is_tensor = torch is not None and isinstance(out, torch.Tensor)
        if is_tensor and (out.requires_grad or out.is_neg()):
            raise TypeError("out cannot be a tensor that requires grad, or a negated view")
        if is_on_card(out):
            tensor = card_tensor(out, handle, "out", writable=True)
        else:
            try:
                tensor = _core.Tensor(out, True)
            except TypeError as error:
                raise TypeError(f"out must be a writable, aligned array of native {self.dtype}: {error}") from None
        if tensor.is_float32 != self.float32:
            raise TypeError(f"out must hold {self.dtype}, the distribution's dtype; it is never converted")
        if not tensor.device.shares_memory_with(self.device):
            raise ValueError(f"out is on {tensor.device.id}, but the distribution is on {self.device.id}")
        if torch is not None and is_tensor and not out.is_inference():
            torch.autograd.graph.increment_version(out)  # So that autograd notices, as after any change in place.
        return tensor

    def finish(self, result: Array, stream: Any, handle: int) -> None:
        """Without a stream of the caller's, nothing else would tell other libraries when their arrays are free."""
        if stream is None:
            self.device.synchronize(handle)
        if isinstance(result, DeviceArray):
            result._busy_stream = None if stream is None else handle

    def room_for(self, n: Any, out: Any, handle: int) -> tuple[Array, _core.Tensor]:
        """The array of n draws: `out`, or a new one."""
        counts = (
            tuple(whole_number(each, "n") for each in (n if isinstance(n, tuple | list) else [n]))
            if n is not None
            else None
        )
        if out is None:
            if counts is None:
                raise TypeError("give the number of draws n, or an array out")
            return self.empty(counts + self.row, not self.on_cpu)
        tensor = self.target(out, handle)
        shape = (tensor.shape[: -len(self.row)] if counts is None else counts) + self.row
        if tensor.shape != shape:
            raise ValueError(f"out has the shape {tensor.shape}, but needs {shape}")
        return out, tensor

    def sample(self, draw: Callable[..., None], n: Any, seed: Seed, first: int, out: Any, stream: Any) -> Array:
        handle = 0 if stream is None else stream_handle(stream)
        if type(n) is int and n >= 0 and out is None and self.on_cpu:  # The usual small call, in which each step shows.
            rows, out = n, np.empty((n, *self.row), self.dtype)
            tensor = _core.Tensor(out, True)
        else:
            out, tensor = self.room_for(n, out, handle)
            rows = math.prod(tensor.shape[: -len(self.row)])
        chosen, start = place(seed, first, rows)
        try:
            draw(tensor, chosen, start, handle)
        except BaseException:
            give_back(seed, start, rows)
            raise
        if not self.on_cpu:
            self.finish(out, stream, handle)
        return out

    def leading_axes(self, shape: Shape, what: str) -> Shape:
        if shape[-len(self.row) :] != self.row:
            raise ValueError(f"{what} has the shape {shape}, but must end in {self.row}")
        return shape[: -len(self.row)]

    def evaluate(self, compute: Callable[..., None], x: Any, out: Any, stream: Any, each: Shape = ()) -> Array:
        """Calls compute(points, out, epsilon, stream). The result is where x is, and is `each` for a point."""
        if type(x) is np.ndarray and x.dtype == self.dtype and self.on_cpu and out is None and stream is None:
            axes = x.ndim - len(self.row)
            is_plain = axes == 1 or (axes == 0 and self.row[0] > 1)  # The usual small call, as in sample.
            if is_plain and x.shape[axes:] == self.row and x.flags.carray:
                result = np.empty(x.shape[:axes] + each, self.dtype)
                compute(_core.Tensor(x, False), _core.Tensor(result, True), self.epsilon, 0)
                return result if result.ndim else result[()]
        handle = stream_handle(stream)
        on_card = is_on_card(x)
        points, shape, epsilon = self.rows_of(x, handle, "x")
        shape += each

        if out is None:
            result, values = self.empty(shape, on_card)
        else:
            result, values = out, self.target(out, handle)
            if values.shape != shape:
                raise ValueError(f"out has the shape {values.shape}, but needs {shape}")
            if values.may_overlap(points):
                raise ValueError("out must not share memory with x")

        if self.on_cpu:
            compute(points, values, epsilon, handle)
        else:
            self.on_card(compute, points, values, epsilon, handle)
            self.finish(result, stream, handle)
        return result[()] if shape == () and out is None and not on_card else result

    def rows_of(self, x: Any, handle: int, what: str) -> tuple[_core.Tensor, Shape, float]:
        """The points as rows, the shape of their results, and their precision."""
        if is_on_card(x):
            tensor = card_tensor(x, handle, what)
            if not tensor.device.shares_memory_with(self.device):
                raise ValueError(
                    f"{what} is on {tensor.device.id}, but the distribution is on {self.device.id}; .to() moves it"
                )
            if tensor.is_float32 != self.float32:
                raise TypeError(f"{what} is on a card, where it is not converted, so it must hold {self.dtype}")
            return tensor, self.leading_axes(tensor.shape, what), 0.0
        points = host_array(x, what)
        if math.prod(self.row) == 1 and points.ndim < 2:  # Plain numbers, in one dimension.
            points = points.reshape(points.shape + self.row)
        shape = self.leading_axes(points.shape, what)
        rows = points.reshape(-1, math.prod(self.row)).reshape(-1, *self.row)
        return readable(rows, self.dtype), shape, epsilon_of(x, points)

    def on_card(
        self, compute: Callable[..., None], points: _core.Tensor, values: _core.Tensor, epsilon: float, handle: int
    ) -> None:
        """Arrays in host memory go there and back."""
        near = points
        if points.device.is_cpu:
            near = _core.Tensor.empty(points.shape, self.float32, self.device)
            points.copy_to(near, len(self.row), handle)
        made = _core.Tensor.empty(values.shape, self.float32, self.device) if values.device.is_cpu else values
        compute(near, made, epsilon, handle)
        if made is not values:
            made.copy_to(values, 0, handle)
